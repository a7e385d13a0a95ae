//! Comparing two forms, with one bit for each input.

use super::job::{BLOCKS_A_TASK, SweepJob};
use super::tally::SweepTally;
use crate::model::{BLOCK, BlockEvaluator, Column, Evaluator};
use crate::operands::Space;
use crate::probe::Probe;
use rayon::prelude::*;

const WORDS_A_BLOCK: usize = BLOCK / 32;

/// Tallies marks, one bit for each input from `start`. Those past the end of the space are ignored.
pub fn tally_marks(space: &Space, start: u64, marks: &[u32]) -> SweepTally {
    let task = |(task, marks): (usize, &[u32])| {
        let mut tally = SweepTally::default();
        let firsts = (start + (task * BLOCKS_A_TASK * BLOCK) as u64..space.count).step_by(BLOCK);
        for (first, marks) in firsts.zip(marks.as_chunks::<WORDS_A_BLOCK>().0) {
            let (mut marks, count) = (*marks, (space.count - first).min(BLOCK as u64));
            (count as usize..BLOCK).for_each(|past| marks[past / 32] &= !(1 << (past % 32)));
            tally.checked += count;
            if marks != [0; WORDS_A_BLOCK] {
                tally.digest = tally.digest.wrapping_add(xxhash_rust::xxh3::xxh3_64_with_seed(
                    bytemuck::cast_slice(&marks),
                    first,
                ));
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

/// Without a device: marks where the two forms' references differ, for `count` inputs from `start`.
pub fn mark_references(job: &SweepJob, other: &Probe, start: u64, count: usize) -> Vec<u32> {
    let forms = [&*job.probe, other]
        .map(|probe| BlockEvaluator::new(Evaluator::new(probe, &job.model, job.variant, job.mode)));
    let mut marks =
        vec![0; count.min((job.space.count - start) as usize).div_ceil(BLOCK) * WORDS_A_BLOCK];
    marks.par_chunks_mut(BLOCKS_A_TASK * WORDS_A_BLOCK).enumerate().for_each(|(task, marks)| {
        let (mut forms, mut inputs) = (forms.clone(), job.space.columns());
        for (block, marks) in (start / BLOCK as u64 + (task * BLOCKS_A_TASK) as u64..)
            .zip(marks.chunks_mut(WORDS_A_BLOCK))
        {
            job.space.fill(block, &mut inputs);
            forms.iter_mut().for_each(|form| form.run(&inputs, BLOCK));
            for lane in 0..other.result().lanes {
                let [left, right]: [&Column; 2] =
                    [0, 1].map(|form| forms[form].result(lane, &inputs));
                for (left, right) in [(&left.low, &right.low), (&left.high, &right.high)]
                    .into_iter()
                    .filter(|(left, right)| left != right)
                {
                    mark(left, right, marks);
                }
            }
        }
    });
    marks
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn mark(left: &[u32], right: &[u32], marks: &mut [u32]) {
    for ((left, right), word) in
        left.as_chunks::<32>().0.iter().zip(right.as_chunks::<32>().0).zip(marks)
    {
        *word |= (0..32).fold(0, |word, bit| word | u32::from(left[bit] != right[bit]) << bit);
    }
}
