//! Checks a chunk of results against the reference, a block at a time on every core.

use super::job::{BLOCKS_A_TASK, SweepJob};
use super::plane::{Plane, digest};
use super::tally::{EXACT, SlotKey, Specimen, SweepTally};
use crate::amd::Machine;
use crate::device::{BlockCode, BlockResults, Chunk, DeviceInfo, Fault};
use crate::eval::{BLOCK, BlockEvaluator, Column};
use crate::float::{Format, Lanes, MOST_LANES};
use crate::ir::Case;
use crate::judge::{Judgement, Shortcut};
use crate::operands::case_at;
use crate::run::{Examined, Examiner};
use crate::vocabulary::{CaseResult, Difference, Outcome};
use rayon::prelude::*;
use smallvec::SmallVec;
use std::convert::Infallible;

pub struct Checker<'a> {
    job: &'a SweepJob,
    examiner: Examiner,
    shortcut: Option<Shortcut>,
    /// The entry of a case whose exponent the errors are charted by.
    charted: Option<(usize, Format)>,
}

/// One block's inputs, and the evaluators that have run on them.
struct References {
    inputs: Vec<Column>,
    model: BlockEvaluator,
    ieee: Option<BlockEvaluator>,
}

/// What one task uses again for each of its blocks.
struct Scratch {
    references: References,
    spare: Vec<Column>,
    /// Made when emulated code first needs it.
    machine: Option<Machine>,
}

/// One block's results.
struct ResultBlock<'a> {
    number: u64,
    /// The result's lanes and then, for a folded variant, the unfolded result's.
    planes: &'a [Plane<'a>],
    /// Whether some case may have no value, whatever its planes hold.
    is_doubtful: bool,
    /// Whether a real chip may give other bits for some case, which must then be judged too.
    is_approximate: bool,
    /// For a form and a case, its result if there is more to that than its bits.
    special: &'a dyn Fn(usize, usize) -> Option<CaseResult>,
}

/// Neighbouring results that are alike and have one exponent, so that they are tallied together.
struct Streak {
    key: SlotKey,
    exponent: Option<i32>,
    count: u64,
    ulp: Option<u64>,
    /// Of the largest distance.
    at: usize,
}

impl<'a> Checker<'a> {
    pub fn new(job: &'a SweepJob, device: &DeviceInfo) -> Self {
        let examiner = Examiner::new(&job.probe, (job.variant, job.mode), &job.model, device);
        let mut swept = job.space.fields.iter().enumerate().filter(|(_, field)| !field.is_pinned());
        let charted = swept.find_map(|(at, field)| Some((at, field.scalar.format()?)));
        Self { job, shortcut: examiner.judge.shortcut(), examiner, charted }
    }

    /// The blocks from `start`, for at most `count` inputs.
    fn blocks<E: Send>(
        &self,
        start: u64,
        count: usize,
        each: impl Fn(&mut Scratch, u64, usize, &mut SweepTally) -> Result<(), E> + Sync,
    ) -> Result<SweepTally, E> {
        let end = self.job.space.count.min(start + count as u64);
        let result = self.job.probe.result();
        let task = |first: &u64| {
            let mut tally = SweepTally::default();
            let references = References {
                inputs: self.job.space.columns(),
                model: BlockEvaluator::new(self.examiner.judge.evaluator().clone()),
                ieee: self.examiner.judge.ieee_evaluator().cloned().map(BlockEvaluator::new),
            };
            let spare = vec![Column::new(result.scalar.width()); 2 * result.lanes];
            let mut scratch = Scratch { references, spare, machine: None };
            for start in (*first..end).step_by(BLOCK).take(BLOCKS_A_TASK) {
                let block = start / BLOCK as u64;
                let count = BLOCK.min((end - start) as usize);
                let References { inputs, model, ieee } = &mut scratch.references;
                self.job.space.fill(block, inputs);
                std::iter::once(model)
                    .chain(ieee)
                    .for_each(|evaluator| evaluator.run(inputs, count));
                each(&mut scratch, block, count, &mut tally)?;
                tally.checked += count as u64;
            }
            Ok(tally)
        };
        let firsts: Vec<_> = (start..end).step_by(BLOCK * BLOCKS_A_TASK).collect();
        firsts.par_iter().map(task).try_reduce(SweepTally::default, |a, b| Ok(a.then(b)))
    }

    /// Without a device, the model's values stand in for results.
    pub fn reference(&self, start: u64, count: usize) -> SweepTally {
        let each = |scratch: &mut Scratch, number, count, tally: &mut SweepTally| {
            let References { inputs, model, .. } = &scratch.references;
            let planes: SmallVec<[_; 4]> = (0..self.job.probe.result().lanes)
                .map(|lane| Plane::of(model.result(lane, inputs), count))
                .collect();
            let (planes, special) = (&planes, &|_, _| None);
            let block =
                ResultBlock { number, planes, is_doubtful: false, is_approximate: false, special };
            self.compare(&scratch.references, block, tally);
            Ok::<_, Infallible>(())
        };
        let Ok(tally) = self.blocks(start, count, each);
        tally
    }

    /// `forms` is the variant's code and then, if that is folded, the unfolded code.
    pub fn emulated(
        &self,
        forms: &[BlockCode],
        start: u64,
        count: usize,
    ) -> Result<SweepTally, Fault> {
        let lanes = self.job.probe.result().lanes;
        self.blocks(start, count, |scratch, number, count, tally| {
            let mut results = SmallVec::<[BlockResults; 2]>::new();
            for (form, columns) in forms.iter().zip(scratch.spare.chunks_mut(lanes)) {
                let machine = scratch.machine.get_or_insert_with(|| form.machine());
                let result = form.run(machine, &scratch.references.inputs)?;
                result.fill(columns);
                results.push(result);
            }
            let columns = scratch.spare.iter().take(lanes * forms.len());
            let planes: SmallVec<[_; 8]> = columns.map(|column| Plane::of(column, count)).collect();
            let approximate = results[0].approximate_cases(count);
            let block = ResultBlock {
                number,
                planes: &planes,
                is_doubtful: results.iter().any(BlockResults::is_doubtful),
                is_approximate: approximate > 0,
                special: &|form, at| Some(results[form].case_result(at)),
            };
            self.compare(&scratch.references, block, tally);
            tally.approximate += approximate;
            Ok(())
        })
    }

    /// `cases` is how many the chunk has room for. `None` asks for a second try.
    pub fn chunk(&self, chunk: Chunk, cases: usize) -> Option<SweepTally> {
        let result = self.job.probe.result();
        let width = result.scalar.width();
        let planes = result.lanes * (1 + usize::from(self.job.variant.is_folded()));
        let checked = self.blocks(chunk.start, cases, |scratch, number, count, tally| {
            let first =
                |plane: usize| plane * cases + (number * BLOCK as u64 - chunk.start) as usize;
            let spare = scratch.spare.iter_mut().take(planes).enumerate();
            let planes: SmallVec<[_; 8]> = spare
                .map(|(plane, spare)| Plane::read(chunk.output, width, first(plane), count, spare))
                .collect();
            let sentinel = [chunk.sentinel as u32, (chunk.sentinel >> 32) as u32];
            let is_doubtful = planes.iter().any(|plane| plane.holds(sentinel));
            let retried = if is_doubtful { chunk.retried.ok_or(())? } else { &[] };
            // lavapipe can drop just one word of a 64-bit store.
            let unwritten = |plane: usize, at: usize| {
                let size = width as usize / 8;
                let [once, filled] = [planes[plane].get(at), chunk.sentinel].map(u64::to_le_bytes);
                let is_kept = |byte: usize| {
                    once[byte] == filled[byte]
                        && retried[(first(plane) + at) * size + byte] == !filled[byte]
                };
                is_doubtful
                    && (0..size).step_by(4).any(|word| (word..size.min(word + 4)).all(is_kept))
            };
            let special = &|form: usize, at: usize| {
                let mut lanes = form * result.lanes..(form + 1) * result.lanes;
                let is_missing = lanes.any(|plane| unwritten(plane, at));
                is_missing.then(|| CaseResult::missing(Outcome::NotWritten, ""))
            };
            let planes = &planes;
            let block = ResultBlock { number, planes, is_doubtful, is_approximate: false, special };
            self.compare(&scratch.references, block, tally);
            Ok::<_, ()>(())
        });
        checked.ok()
    }

    fn compare(&self, references: &References, block: ResultBlock, tally: &mut SweepTally) {
        let References { inputs, model, ieee } = references;
        let ResultBlock { number, planes, is_doubtful, is_approximate, special } = block;
        let lanes = self.job.probe.result().lanes;
        let count = planes[0].0.len();
        let (got, unfolded) = planes.split_at(lanes);
        tally.digest = tally.digest.wrapping_add(digest(number, got));
        let references = std::iter::once(model).chain(ieee).flat_map(|evaluator| {
            (0..lanes).map(move |lane| Plane::of(evaluator.result(lane, inputs), count))
        });
        // A result needs no judging if it equals the model, the default model and the unfolded form.
        let expected: SmallVec<[_; 12]> = references.chain(unfolded.iter().copied()).collect();
        let pairs = || got.iter().cycle().zip(&expected);
        let sample = |at: usize| {
            let case_result = |form: usize| {
                let bits = |lane: usize| {
                    if lane < lanes { planes[form * lanes + lane].get(at) } else { 0 }
                };
                special(form, at).unwrap_or_else(|| CaseResult::Bits(std::array::from_fn(bits)))
            };
            Specimen {
                case: case_at(inputs, at),
                actual: case_result(0),
                runtime: unfolded.first().map(|_| case_result(1)),
            }
        };
        let exponent = |at: usize| {
            self.charted.and_then(|(input, format)| exponent(format, inputs[input].get(at)))
        };
        tally.note_exponent(exponent(0), 0);
        if !is_doubtful && !is_approximate && pairs().all(|(got, expected)| got.equals(*expected)) {
            return tally.add(EXACT, count as u64, None, || sample(0));
        }
        let simple = expected.len() == 1 && !is_doubtful && !is_approximate;
        let is_charted = |shortcut: &Shortcut| {
            self.charted.is_some_and(|(input, _)| shortcut.inputs.contains(&input))
        };
        let shortcut = self.shortcut.filter(|shortcut| simple && is_charted(shortcut));
        let sorted = shortcut.and_then(|shortcut| {
            let operands = shortcut.inputs.map(|input| &inputs[input].low[..count]);
            shortcut.judge_block(operands, expected[0].0, got[0].0)
        });
        if let Some((verdict, [near, far])) = sorted {
            let off_by = |ulp: u32| {
                let distance = |at| Format::F32.ulp_distance(expected[0].get(at), got[0].get(at));
                sample((0..count).find(|&at| distance(at) == u64::from(ulp)).unwrap_or(0))
            };
            for (difference, counted) in [(Difference::Rounding, near), (Difference::Value, far)] {
                if counted.count > 0 {
                    let key = SlotKey::of_value(difference, verdict);
                    let ulp = counted.ulp.into();
                    tally.add(key, counted.count.into(), Some(ulp), || off_by(counted.ulp));
                    tally.note_exponent(exponent(0), ulp);
                }
            }
            let exact = count as u64 - u64::from(near.count + far.count);
            if exact > 0 {
                tally.add(EXACT, exact, None, || off_by(0));
            }
            return;
        }
        let mut streak: Option<Streak> = None;
        let close = |tally: &mut SweepTally, Streak { key, exponent, count, ulp, at }| {
            tally.add(key, count, ulp, || sample(at));
            if let Some(ulp) = ulp {
                tally.note_exponent(exponent, ulp);
            }
        };
        let mut exact = 0;
        let mut an_exact = 0;
        for at in 0..count {
            let bits = got[0].get(at);
            let reference = expected[0].get(at);
            let operands = |shortcut: &Shortcut| shortcut.inputs.map(|input| inputs[input].get(at));
            let is_surely_permitted = |other: Lanes| {
                self.shortcut.is_some_and(|shortcut| {
                    other[0] == reference
                        || shortcut.judge(operands(&shortcut), reference, other[0]).is_some()
                })
            };
            let plain = !(is_doubtful || is_approximate)
                || special(0, at).is_none_or(|actual| {
                    actual.bits().is_some() && actual.tries().skip(1).all(is_surely_permitted)
                });
            if bits == reference
                && (simple
                    || (plain && pairs().all(|(got, expected)| got.get(at) == expected.get(at))))
            {
                (exact, an_exact) = (exact + 1, at);
                continue;
            }
            let same_unfolded = unfolded.first().is_none_or(|plane| plane.get(at) == bits);
            let shortcut = if plain && same_unfolded { self.shortcut.as_ref() } else { None };
            let judged = shortcut.and_then(|quick| quick.judge(operands(quick), reference, bits));
            let (key, ulp) = match judged {
                Some((difference, verdict)) => (
                    SlotKey::of_value(difference, verdict),
                    self.distance(difference, &[reference], &[bits]),
                ),
                None => {
                    let Specimen { case, actual, runtime } = sample(at);
                    self.classify(&self.examiner.examine(&case, actual, runtime.as_ref(), None))
                }
            };
            match &mut streak {
                Some(open) if open.key == key && open.exponent == exponent(at) => {
                    open.count += 1;
                    if ulp > open.ulp {
                        (open.ulp, open.at) = (ulp, at);
                    }
                }
                other => other
                    .replace(Streak { key, exponent: exponent(at), count: 1, ulp, at })
                    .into_iter()
                    .for_each(|done| close(tally, done)),
            }
        }
        streak.into_iter().for_each(|done| close(tally, done));
        if exact > 0 {
            tally.add(EXACT, exact, None, || sample(an_exact));
        }
    }

    /// The largest distance between finite lanes, unless a flush explains it.
    #[inline]
    fn distance(&self, difference: Difference, reference: &[u64], got: &[u64]) -> Option<u64> {
        if difference < Difference::Contraction {
            return None;
        }
        let format = self.job.probe.result().scalar.format()?;
        let lanes = reference.iter().zip(got);
        let finite = lanes.filter(|&(&a, &b)| format.is_finite(a) && format.is_finite(b) && a != b);
        finite.map(|(&a, &b)| format.ulp_distance(a, b)).max()
    }

    fn classify(&self, examined: &Examined) -> (SlotKey, Option<u64>) {
        let Examined { judgement, actual, split_from, .. } = examined;
        let ulp = judgement
            .difference
            .zip(actual.bits())
            .and_then(|(difference, bits)| self.distance(difference, &judgement.reference, &bits));
        let Judgement { outcome, difference, verdict, rule, .. } = *judgement;
        let splits = split_from.is_some();
        let is_flaky = matches!(actual, CaseResult::Flaky(..));
        (SlotKey { outcome, difference, verdict, rule, splits, is_flaky }, ulp)
    }

    /// One block of a variant that is run in batches.
    pub fn samples(&self, block: u64, cases: Vec<Case>, results: Vec<Examined>) -> SweepTally {
        let count = cases.len();
        let result = self.job.probe.result();
        let mut tally = SweepTally { checked: count as u64, ..SweepTally::default() };
        let mut columns = vec![Column::new(result.scalar.width()); result.lanes];
        for (at, (case, examined)) in cases.into_iter().zip(results).enumerate() {
            let (key, ulp) = self.classify(&examined);
            let runtime = examined.unfolded.map(|actual| *actual);
            let sample = Specimen { case, actual: examined.actual, runtime };
            tally.add(key, 1, ulp, || sample.clone());
            tally.approximate += u64::from(sample.actual.is_approximate());
            let charted =
                self.charted.and_then(|(input, format)| exponent(format, sample.case[input]));
            tally.note_exponent(charted, ulp.unwrap_or(0));
            let bits = sample.actual.bits().unwrap_or([!(key.outcome as u64); MOST_LANES]);
            columns.iter_mut().zip(bits).for_each(|(column, bits)| column.set(at, bits));
        }
        let planes: Vec<_> = columns.iter().map(|column| Plane::of(column, count)).collect();
        tally.digest = digest(block, &planes);
        tally
    }
}

#[inline]
fn exponent(format: Format, bits: u64) -> Option<i32> {
    format.is_finite(bits).then(|| format.exponent_field(bits) - format.bias())
}
