//! Compares two forms, and marks each input on which they differ with one bit.

use super::job::{BLOCKS_A_TASK, SweepJob};
use super::tally::SweepTally;
use crate::device::{BlockCode, BlockResults, Fault};
use crate::eval::{BLOCK, BlockEvaluator, Column, Evaluator};
use crate::float::Format;
use crate::operands::Space;
use crate::probe::Probe;
use crate::vocabulary::Outcome;
use rayon::prelude::*;
use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering};

const WORDS_A_BLOCK: usize = BLOCK / 32;

/// Tallies marks, one bit for each input from `start`. Those past the end of the space are ignored.
/// `distinct` has the same marks without those of repeated samples, which count only in the digest.
pub fn tally_marks(
    space: &Space,
    start: u64,
    marks: &[u32],
    distinct: Option<&[u32]>,
) -> SweepTally {
    let task = |(task, marks): (usize, &[u32])| {
        let mut tally = SweepTally::default();
        let firsts = (start + (task * BLOCKS_A_TASK * BLOCK) as u64..space.count).step_by(BLOCK);
        for (first, marks) in firsts.zip(marks.as_chunks::<WORDS_A_BLOCK>().0) {
            let mut marks = *marks;
            let count = (space.count - first).min(BLOCK as u64);
            (count as usize..BLOCK).for_each(|past| marks[past / 32] &= !(1 << (past % 32)));
            tally.checked += count;
            if marks != [0; WORDS_A_BLOCK] {
                let hash =
                    xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(&marks), first);
                tally.digest = tally.digest.wrapping_add(hash);
                if let Some(distinct) = distinct {
                    let kept = &distinct[(first - start) as usize / 32..];
                    marks.iter_mut().zip(kept).for_each(|(word, kept)| *word &= kept);
                }
                tally.disagreements.block(space, first, &marks);
            }
        }
        tally
    };
    marks
        .par_chunks(BLOCKS_A_TASK * WORDS_A_BLOCK)
        .enumerate()
        .map(task)
        .reduce(SweepTally::default, SweepTally::then)
}

/// Marks for `count` inputs from `start`. `task` makes what one task marks each of its blocks with.
fn mark_blocks<F: FnMut(&[Column], usize, &mut [u32]) -> Result<(), E>, E: Send>(
    space: &Space,
    (start, count): (u64, usize),
    task: impl Fn() -> F + Sync,
) -> Result<Vec<u32>, E> {
    let blocks = count.min((space.count - start) as usize).div_ceil(BLOCK);
    let mut marks = vec![0; blocks * WORDS_A_BLOCK];
    let tasks = marks.par_chunks_mut(BLOCKS_A_TASK * WORDS_A_BLOCK).enumerate();
    tasks.try_for_each(|(number, marks)| {
        let mut mark = task();
        let mut inputs = space.columns();
        let first = start / BLOCK as u64 + (number * BLOCKS_A_TASK) as u64;
        (first..).zip(marks.chunks_mut(WORDS_A_BLOCK)).try_for_each(|(block, marks)| {
            space.fill(block, &mut inputs);
            mark(&inputs, (space.count - block * BLOCK as u64).min(BLOCK as u64) as usize, marks)
        })
    })?;
    Ok(marks)
}

/// Without a device: marks where the two forms' references differ.
pub fn mark_references(job: &SweepJob, other: &Probe, start: u64, count: usize) -> Vec<u32> {
    let forms = [&*job.probe, other]
        .map(|probe| BlockEvaluator::new(Evaluator::new(probe, &job.model, job.variant, job.mode)));
    let Ok(marks) = mark_blocks(&job.space, (start, count), || {
        let mut forms = forms.clone();
        move |inputs: &[Column], _, marks: &mut [u32]| {
            forms.iter_mut().for_each(|form| form.run(inputs, BLOCK));
            for lane in 0..other.result().lanes {
                let [left, right] = forms.each_ref().map(|form| form.result(lane, inputs));
                mark_columns(left, right, job.equal_nans(), marks);
            }
            Ok::<_, Infallible>(())
        }
    });
    marks
}

/// Marks where two forms' code gives results that no last bits could make equal. Also counts the
/// inputs that last bits could decide either way.
pub fn mark_emulated(
    job: &SweepJob,
    forms: &[BlockCode],
    start: u64,
    count: usize,
) -> Result<(Vec<u32>, u64), Fault> {
    let ty = job.probe.result();
    let undecided = &AtomicU64::new(0);
    let marks = mark_blocks(&job.space, (start, count), || {
        let mut machine = forms[0].machine();
        let mut columns = [0, 1].map(|_| vec![Column::new(ty.scalar.width()); ty.lanes]);
        move |inputs: &[Column], cases: usize, marks: &mut [u32]| {
            let both = [forms[0].run(&mut machine, inputs)?, forms[1].run(&mut machine, inputs)?];
            both.iter().zip(&mut columns).for_each(|(results, lanes)| results.fill(lanes));
            for (left, right) in columns[0].iter().zip(&columns[1]) {
                mark_columns(left, right, job.equal_nans(), marks);
            }
            if both.iter().any(BlockResults::is_doubtful) {
                return Err(Fault::new(Outcome::NotExecuted, "one form gives no value"));
            }
            let has_approximations = both.iter().any(BlockResults::has_approximations);
            let mut open = 0;
            // The same code gives the same bits on any chip.
            if has_approximations && !forms[0].is_same_as(&forms[1]) {
                for at in 0..cases {
                    let word = &mut marks[at / 32];
                    let bit = 1 << (at % 32);
                    if *word & bit != 0
                        && both[0].case_result(at).may_equal(&both[1].case_result(at), ty.scalar)
                    {
                        *word ^= bit;
                    }
                    open += u64::from(
                        *word & bit == 0
                            && both.iter().any(|form| form.is_approximate(at))
                            && !both[0].case_result(at).must_equal(&both[1].case_result(at)),
                    );
                }
            }
            undecided.fetch_add(open, Ordering::Relaxed);
            Ok(())
        }
    })?;
    Ok((marks, undecided.load(Ordering::Relaxed)))
}

fn mark_columns(left: &Column, right: &Column, equal_nans: Option<Format>, marks: &mut [u32]) {
    if let Some(format) = equal_nans {
        let differs = |a, b| a != b && !(format.is_nan(a) && format.is_nan(b));
        return (0..BLOCK).for_each(|at| {
            marks[at / 32] |= u32::from(differs(left.get(at), right.get(at))) << (at % 32)
        });
    }
    for (left, right) in [(&left.low, &right.low), (&left.high, &right.high)] {
        if left != right {
            mark(left, right, marks);
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn mark(left: &[u32], right: &[u32], marks: &mut [u32]) {
    for ((left, right), word) in
        left.as_chunks::<32>().0.iter().zip(right.as_chunks::<32>().0).zip(marks)
    {
        *word |= (0..32).fold(0, |word, bit| word | u32::from(left[bit] != right[bit]) << bit);
    }
}
