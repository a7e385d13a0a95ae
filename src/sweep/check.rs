//! Checking a chunk of results against the reference, a block at a time on every core.

use super::job::{BLOCKS_A_TASK, SweepJob};
use super::tally::{EXACT, Key, Sample, SweepTally};
use crate::device::{Chunk, DeviceInfo};
use crate::float::Format;
use crate::judge::Shortcut;
use crate::model::{BLOCK, BlockEvaluator, Column};
use crate::operands::Source;
use crate::probe::Case;
use crate::run::{Examined, Examiner};
use crate::terms::{Answer, Difference, Outcome};
use rayon::prelude::*;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One lane of a block's results: the low words, and the high ones of a 64-bit type.
#[derive(Clone, Copy)]
struct Plane<'a>(&'a [u32], &'a [u32]);

impl<'a> Plane<'a> {
    fn of(column: &'a Column, count: usize) -> Self {
        Self(&column.low[..count], &column.high[..count.min(column.high.len())])
    }

    /// 32-bit results are read where they lie, and the others by way of `spare`.
    fn read(
        output: &'a [u8],
        width: u32,
        first: usize,
        count: usize,
        spare: &'a mut Column,
    ) -> Self {
        let size = width as usize / 8;
        let bytes = &output[first * size..][..count * size];
        match width {
            32 => return Self(bytemuck::cast_slice(bytes), &[]),
            16 => spare
                .low
                .iter_mut()
                .zip(bytemuck::cast_slice::<_, u16>(bytes))
                .for_each(|(word, &half)| *word = half.into()),
            _ => bytes
                .as_chunks()
                .0
                .iter()
                .enumerate()
                .for_each(|(at, &bits)| spare.set(at, u64::from_le_bytes(bits))),
        }
        Self::of(spare, count)
    }

    #[inline]
    fn get(self, at: usize) -> u64 {
        u64::from(self.0[at]) | self.1.get(at).map_or(0, |&high| u64::from(high) << 32)
    }

    fn equals(self, other: Self) -> bool {
        self.0 == other.0 && self.1 == other.1
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn holds(words: &[u32], wanted: u32) -> bool {
    // No early exit, so that it vectorises.
    words.iter().fold(false, |found, &word| found | (word == wanted))
}

fn digest(block: u64, planes: &[Plane]) -> u64 {
    let words =
        planes.iter().flat_map(|plane| [plane.0, plane.1]).filter(|words| !words.is_empty());
    words.fold(block, |seed, words| xxh3_64_with_seed(bytemuck::cast_slice(words), seed))
}

pub struct Checker<'a> {
    job: &'a SweepJob,
    examiner: Examiner,
    shortcut: Option<Shortcut>,
    /// The entry of a case whose exponent the errors are charted by.
    charted: Option<(usize, Format)>,
}

/// A task's own columns.
struct Bench {
    inputs: Vec<Column>,
    model: BlockEvaluator,
    ieee: Option<BlockEvaluator>,
    spare: Vec<Column>,
}

/// Neighbouring results that are alike and have one exponent, so that they are tallied together.
struct Streak {
    key: Key,
    exponent: Option<i32>,
    count: u64,
    ulp: Option<u64>,
    /// Of the largest distance.
    at: usize,
}

impl<'a> Checker<'a> {
    pub fn new(job: &'a SweepJob, device: &DeviceInfo) -> Self {
        let examiner = Examiner::new(&job.probe, job.variant, job.mode, &job.model, device);
        let mut swept = job
            .space
            .fields
            .iter()
            .enumerate()
            .filter(|(_, field)| !matches!(field.source, Source::Pinned(_)));
        Self {
            job,
            shortcut: examiner.judge.shortcut(),
            examiner,
            charted: swept.find_map(|(at, field)| Some((at, field.scalar.format()?))),
        }
    }

    /// The blocks from `start`, for at most `count` inputs. `None` if any task gives `None`.
    fn blocks(
        &self,
        start: u64,
        count: usize,
        each: impl Fn(&mut Bench, u64, usize, &mut SweepTally) -> Option<()> + Sync,
    ) -> Option<SweepTally> {
        let end = self.job.space.count.min(start + count as u64);
        let task = |first: &u64| {
            let mut tally = SweepTally::default();
            let mut bench = Bench {
                inputs: self.job.space.columns(),
                model: BlockEvaluator::new(self.examiner.judge.evaluator().clone()),
                ieee: self.examiner.judge.ieee_evaluator().cloned().map(BlockEvaluator::new),
                spare: vec![
                    Column::new(self.job.probe.result().scalar.width());
                    2 * self.job.probe.result().lanes
                ],
            };
            for start in (*first..end).step_by(BLOCK).take(BLOCKS_A_TASK) {
                let (block, count) = (start / BLOCK as u64, BLOCK.min((end - start) as usize));
                self.job.space.fill(block, &mut bench.inputs);
                std::iter::once(&mut bench.model)
                    .chain(&mut bench.ieee)
                    .for_each(|evaluator| evaluator.run(&bench.inputs, count));
                each(&mut bench, block, count, &mut tally)?;
                tally.checked += count as u64;
            }
            Some(tally)
        };
        let firsts: Vec<_> = (start..end).step_by(BLOCK * BLOCKS_A_TASK).collect();
        firsts.par_iter().map(task).try_reduce(SweepTally::default, |a, b| Some(a.then(b)))
    }

    /// Without a device, the model's own values stand in for results.
    pub fn reference(&self, start: u64, count: usize) -> SweepTally {
        let each = |bench: &mut Bench, block, count, tally: &mut SweepTally| {
            let planes: SmallVec<[_; 4]> = (0..self.job.probe.result().lanes)
                .map(|lane| Plane::of(bench.model.result(lane, &bench.inputs), count))
                .collect();
            self.compare(
                (&bench.inputs, &bench.model, bench.ieee.as_ref()),
                block,
                &planes,
                &|_, _| false,
                false,
                tally,
            );
            Some(())
        };
        self.blocks(start, count, each).unwrap_or_default()
    }

    /// `cases` is how many the chunk has room for. `None` asks for a second try.
    pub fn chunk(&self, chunk: Chunk, cases: usize) -> Option<SweepTally> {
        let result = self.job.probe.result();
        let (width, planes) =
            (result.scalar.width(), result.lanes * (1 + usize::from(self.job.variant.is_folded())));
        self.blocks(chunk.start, cases, |bench, block, count, tally| {
            let first =
                |plane: usize| plane * cases + (block * BLOCK as u64 - chunk.start) as usize;
            let spare = bench.spare.iter_mut().take(planes).enumerate();
            let planes: SmallVec<[_; 8]> = spare
                .map(|(plane, spare)| Plane::read(chunk.output, width, first(plane), count, spare))
                .collect();
            let doubtful = planes.iter().any(|plane| holds(plane.0, chunk.sentinel as u32));
            let retried = if doubtful { chunk.retried? } else { &[] };
            let unwritten = |plane: usize, at: usize| {
                let size = width as usize / 8;
                let again = || {
                    retried[(first(plane) + at) * size..][..size.min(4)]
                        .iter()
                        .zip(chunk.sentinel.to_le_bytes())
                        .all(|(&byte, filled)| byte == !filled)
                };
                doubtful && planes[plane].0[at] == chunk.sentinel as u32 && again()
            };
            self.compare(
                (&bench.inputs, &bench.model, bench.ieee.as_ref()),
                block,
                &planes,
                &unwritten,
                doubtful,
                tally,
            );
            Some(())
        })
    }

    /// `planes` has the result's lanes and then, for a folded variant, the unfolded result's.
    fn compare(
        &self,
        (inputs, model, ieee): (&[Column], &BlockEvaluator, Option<&BlockEvaluator>),
        block: u64,
        planes: &[Plane],
        unwritten: &dyn Fn(usize, usize) -> bool,
        doubtful: bool,
        tally: &mut SweepTally,
    ) {
        let (lanes, count) = (self.job.probe.result().lanes, planes[0].0.len());
        let (got, unfolded) = planes.split_at(lanes);
        tally.digest = tally.digest.wrapping_add(digest(block, got));
        let references = std::iter::once(model).chain(ieee).flat_map(|evaluator| {
            (0..lanes).map(move |lane| Plane::of(evaluator.result(lane, inputs), count))
        });
        // A result needs no judging if it equals the model, the default model and the unfolded form.
        let expected: SmallVec<[_; 12]> = references.chain(unfolded.iter().copied()).collect();
        let pairs = || got.iter().cycle().zip(&expected);
        let sample = |at: usize| {
            let answer =
                |first: usize| match (first..first + lanes).any(|plane| unwritten(plane, at)) {
                    true => Answer::missing(Outcome::NotWritten, ""),
                    false => Answer::Bits(std::array::from_fn(|lane| {
                        if lane < lanes { planes[first + lane].get(at) } else { 0 }
                    })),
                };
            Sample {
                case: inputs.iter().map(|column| column.get(at)).collect(),
                answer: answer(0),
                runtime: unfolded.first().map(|_| answer(lanes)),
            }
        };
        let exponent = |at: usize| {
            self.charted.and_then(|(input, format)| exponent(format, inputs[input].get(at)))
        };
        exponent(0).into_iter().for_each(|exponent| tally.note_exponent(exponent, 0));
        if !doubtful && pairs().all(|(got, expected)| got.equals(*expected)) {
            return tally.add(EXACT, count as u64, None, || sample(0));
        }
        let simple = expected.len() == 1 && !doubtful;
        let is_charted =
            |quick: &Shortcut| self.charted.is_some_and(|(input, _)| quick.inputs.contains(&input));
        let sorted = self.shortcut.filter(|quick| simple && is_charted(quick)).and_then(|quick| {
            let operands = quick.inputs.map(|input| &inputs[input].low[..count]);
            quick.judge_block(operands, expected[0].0, got[0].0)
        });
        if let Some((verdict, [near, far])) = sorted {
            let off_by = |ulp: u32| {
                let distance = |at| Format::F32.ulp_distance(expected[0].get(at), got[0].get(at));
                sample((0..count).find(|&at| distance(at) == u64::from(ulp)).unwrap_or(0))
            };
            for (difference, lot) in [(Difference::Rounding, near), (Difference::Value, far)] {
                if lot.count > 0 {
                    let key = (Outcome::Value, Some(difference), Some(verdict), false);
                    tally.add(key, lot.count.into(), Some(lot.ulp.into()), || off_by(lot.ulp));
                    exponent(0).into_iter().for_each(|at| tally.note_exponent(at, lot.ulp.into()));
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
            exponent
                .zip(ulp)
                .into_iter()
                .for_each(|(exponent, ulp)| tally.note_exponent(exponent, ulp));
        };
        let (mut exact, mut an_exact) = (0, 0);
        for at in 0..count {
            let (bits, reference) = (got[0].get(at), expected[0].get(at));
            let plain = simple || !(0..lanes).any(|plane| unwritten(plane, at));
            if bits == reference
                && (simple
                    || (plain && pairs().all(|(got, expected)| got.get(at) == expected.get(at))))
            {
                (exact, an_exact) = (exact + 1, at);
                continue;
            }
            let same_unfolded = unfolded.first().is_none_or(|plane| plane.get(at) == bits);
            let shortcut = self.shortcut.as_ref().filter(|_| plain && same_unfolded);
            let (key, ulp) = match shortcut.and_then(|quick| {
                quick.judge(quick.inputs.map(|input| inputs[input].get(at)), reference, bits)
            }) {
                Some((difference, verdict)) => (
                    (Outcome::Value, Some(difference), Some(verdict), false),
                    self.distance(difference, &[reference], &[bits]),
                ),
                None => {
                    let Sample { case, answer, runtime } = sample(at);
                    self.classify(&self.examiner.examine(&case, answer, runtime.as_ref(), None))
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
        let format = self
            .job
            .probe
            .result()
            .scalar
            .format()
            .filter(|_| difference >= Difference::Contraction)?;
        let finite = reference
            .iter()
            .zip(got)
            .filter(|&(&a, &b)| format.is_finite(a) && format.is_finite(b) && a != b);
        finite.map(|(&a, &b)| format.ulp_distance(a, b)).max()
    }

    fn classify(&self, examined: &Examined) -> (Key, Option<u64>) {
        let Examined { judgement, answer, split_from, .. } = examined;
        let ulp = judgement
            .difference
            .zip(answer.bits())
            .and_then(|(difference, bits)| self.distance(difference, &judgement.reference, &bits));
        ((judgement.outcome, judgement.difference, judgement.verdict, split_from.is_some()), ulp)
    }

    /// One block of a variant that is run in batches.
    pub fn samples(&self, block: u64, cases: Vec<Case>, results: Vec<Examined>) -> SweepTally {
        let count = cases.len();
        let result = self.job.probe.result();
        let mut tally = SweepTally { checked: count as u64, ..SweepTally::default() };
        let mut columns = vec![Column::new(result.scalar.width()); result.lanes];
        for (at, (case, examined)) in cases.into_iter().zip(results).enumerate() {
            let (key, ulp) = self.classify(&examined);
            let runtime = examined.unfolded.map(|answer| *answer);
            let sample = Sample { case, answer: examined.answer, runtime };
            tally.add(key, 1, ulp, || sample.clone());
            let charted =
                self.charted.and_then(|(input, format)| exponent(format, sample.case[input]));
            charted
                .into_iter()
                .for_each(|exponent| tally.note_exponent(exponent, ulp.unwrap_or(0)));
            let bits = sample.answer.bits().unwrap_or([!(key.0 as u64); 4]);
            columns.iter_mut().zip(bits).for_each(|(column, bits)| column.set(at, bits));
        }
        tally.digest = digest(
            block,
            &columns.iter().map(|column| Plane::of(column, count)).collect::<Vec<_>>(),
        );
        tally
    }
}

#[inline]
fn exponent(format: Format, bits: u64) -> Option<i32> {
    format.is_finite(bits).then(|| format.exponent_field(bits) - format.bias())
}
