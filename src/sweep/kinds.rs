//! Sorts the inputs that `--against` marked into kinds of difference, by looking at them again.

use super::against::tally_marks;
use super::job::SweepJob;
use super::tally::SweepTally;
use crate::device::{Device, Executor, Fault};
use crate::eval::BLOCK;
use crate::ir::Case;
use crate::operands::{FieldSource, telling_cases};
use crate::probe::Probe;
use crate::run::{Disagreement, Equivalence, Forms, Kinds};
use rayon::prelude::*;
use std::collections::HashSet;

/// How many marked inputs are each looked at: with the references, and on a device. After that, one
/// stands for all in its block, or in its chunk.
const MOST_BY_REFERENCE: u64 = 1 << 24;
const MOST_ON_DEVICE: u64 = 1 << 18;
/// Samples past this many that disagree may count again when they come again.
const MOST_REMEMBERED: usize = 1 << 23;
const TELLING_CASES: usize = 6000;

pub struct Sorter<'a> {
    job: &'a SweepJob,
    forms: Forms,
    is_on_device: bool,
    looked_at: u64,
    /// The hashes of the samples that have disagreed.
    seen: HashSet<u64>,
    /// For the device, which is busy with the sweep: cases, and how many each stands for.
    waiting: Vec<(Case, u64)>,
}

fn marked(marks: &[u32]) -> impl Iterator<Item = usize> {
    (0..32 * marks.len()).filter(|at| marks[at / 32] >> (at % 32) & 1 == 1)
}

impl<'a> Sorter<'a> {
    pub fn new(job: &'a SweepJob, other: &Probe, device: &dyn Device) -> Self {
        let probes = [job.probe.clone(), other.clone().into()];
        let info = device.info();
        let setup = (job.variant, job.mode);
        let forms = Forms::new(probes, setup, &job.model, info, job.ignores_nan_bits);
        let is_on_device = info.executor() != Executor::None;
        Self { job, forms, is_on_device, looked_at: 0, seen: HashSet::new(), waiting: vec![] }
    }

    fn is_new(&mut self, case: &[u64]) -> bool {
        let hash = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(case));
        if self.seen.len() < MOST_REMEMBERED {
            self.seen.insert(hash)
        } else {
            !self.seen.contains(&hash)
        }
    }

    /// Random samples rarely meet an edge, and almost never each other.
    pub fn telling_cases(&mut self, device: &mut dyn Device) -> Result<SweepTally, Fault> {
        let space = &self.job.space;
        let mut tally = SweepTally::default();
        if !space.is_sampled() {
            return Ok(tally);
        }
        let within = |mut case: Case| {
            for (field, bits) in space.fields.iter().zip(&mut case) {
                match field.source {
                    FieldSource::Pinned(pinned) => *bits = pinned,
                    FieldSource::Sampled(Some((first, last)))
                        if !(first..=last).contains(&field.scalar.rank(*bits)) =>
                    {
                        return None;
                    }
                    _ => {}
                }
            }
            Some(case)
        };
        let cases = self.job.forms().flat_map(|form| telling_cases(form, TELLING_CASES));
        let cases: Vec<_> = cases.filter_map(within).collect();
        let agreements = self.forms.compare(&cases, device)?;
        for (case, agreement) in cases.iter().zip(agreements) {
            tally.kinds.undecided += u64::from(matches!(agreement, Equivalence::Undecided));
            if let Some(disagreement) = agreement.disagreement()
                && self.is_new(case)
            {
                tally.disagreements.add_case(space, case);
                tally.kinds.add(&self.job.probe, case, disagreement, 1);
            }
        }
        Ok(tally)
    }

    /// Marks for `count` inputs from `start`, for forms that no one shader can compare, and how many
    /// of them are undecided.
    pub fn mark(
        &self,
        start: u64,
        count: usize,
        device: &mut dyn Device,
    ) -> Result<(Vec<u32>, u64), Fault> {
        let cases = self.job.space.cases_from(start, count);
        let agreements = self.forms.compare(&cases, device)?;
        let mut marks = vec![0; cases.len().next_multiple_of(BLOCK) / 32];
        let mut undecided = 0;
        for (at, agreement) in agreements.iter().enumerate() {
            marks[at / 32] |=
                u32::from(matches!(agreement, Equivalence::Different(_))) << (at % 32);
            undecided += u64::from(matches!(agreement, Equivalence::Undecided));
        }
        Ok((marks, undecided))
    }

    /// The marks without those of samples that have come before.
    fn without_repeats(&mut self, start: u64, marks: &[u32]) -> Vec<u32> {
        let mut marks = marks.to_vec();
        let blocks = (start / BLOCK as u64..).zip(marks.chunks_mut(BLOCK / 32));
        for (block, marks) in blocks.filter(|(_, marks)| marks.iter().any(|&word| word != 0)) {
            let places: Vec<_> = marked(marks).collect();
            for (at, case) in places.iter().zip(self.job.space.cases(block, places.iter().copied()))
            {
                marks[at / 32] &= !(u32::from(!self.is_new(&case)) << (at % 32));
            }
        }
        marks
    }

    /// Tallies the marks of the inputs from `start`.
    pub fn tally(&mut self, start: u64, marks: &[u32]) -> SweepTally {
        let space = &self.job.space;
        let distinct = space.is_sampled().then(|| self.without_repeats(start, marks));
        let mut tally = tally_marks(space, start, marks, distinct.as_deref());
        let most = if self.is_on_device { MOST_ON_DEVICE } else { MOST_BY_REFERENCE };

        // Each block with marks, with how many its first stands for, or `None` if all are looked at.
        let mut picks: Vec<(u64, &[u32], Option<u64>)> = vec![];
        let marks = distinct.as_deref().unwrap_or(marks);
        let blocks = (start..space.count).step_by(BLOCK).zip(marks.chunks(BLOCK / 32));
        for (first, marks) in blocks.filter(|(_, marks)| marks.iter().any(|&word| word != 0)) {
            let count = match space.count - first {
                left if left < BLOCK as u64 => {
                    marked(marks).filter(|&at| (at as u64) < left).count() as u64
                }
                _ => marks.iter().map(|word| u64::from(word.count_ones())).sum(),
            };
            let is_whole = self.looked_at < most;
            self.looked_at += count;
            tally.is_estimated |= !is_whole;
            match picks.last_mut() {
                Some((_, _, Some(weight))) if self.is_on_device => *weight += count,
                _ => picks.push((first / BLOCK as u64, marks, (!is_whole).then_some(count))),
            }
        }
        let weighed = |&(block, marks, weight): &(u64, &[u32], Option<u64>)| {
            let places = marked(marks).take(if weight.is_some() { 1 } else { BLOCK });
            space.cases(block, places).into_iter().map(move |case| (case, weight.unwrap_or(1)))
        };
        if self.is_on_device {
            self.waiting.extend(picks.iter().flat_map(weighed));
            return tally;
        }
        let sort = |mut kinds: Kinds, pick| {
            weighed(pick).for_each(|(case, count)| {
                self.add(&mut kinds, &case, self.forms.by_reference(&case), count)
            });
            kinds
        };
        let sorted: Vec<_> = picks.par_iter().fold(Kinds::default, sort).collect();
        sorted.into_iter().for_each(|kinds| tally.kinds.append(kinds));
        tally
    }

    /// A marked case on which the forms agree when each is compiled alone is a separate kind.
    fn add(&self, kinds: &mut Kinds, case: &[u64], disagreement: Option<Disagreement>, count: u64) {
        kinds.add(&self.job.probe, case, disagreement.unwrap_or(Disagreement::UNSEEN), count);
    }

    /// Asks the device for both results of the cases that are waiting.
    pub fn finish(mut self, device: &mut dyn Device) -> Result<SweepTally, Fault> {
        let (cases, counts): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.waiting).into_iter().unzip();
        let per_case = self.forms.compare(&cases, device)?;
        let mut tally = SweepTally::default();
        for ((case, disagreement), count) in cases.iter().zip(per_case).zip(counts) {
            self.add(&mut tally.kinds, case, disagreement.disagreement(), count);
        }
        Ok(tally)
    }
}
