//! Tallies the inputs on which two forms disagree, as counts, classes and ranges.

use super::job::SweepJob;
use crate::eval::BLOCK;
use crate::float::{Class, Kind};
use crate::operands::{Space, case_at};
use crate::report::{Disagreements, Equality, InputRange};
use crate::words::join;
use serde::{Deserialize, Serialize};

const MOST_RANGES: usize = 1000;

/// The classes of the float operands that are swept.
type Classes = Vec<Class>;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    first: u64,
    count: u64,
    /// Runs join only if this is equal. It tells finite values, infinities and NaNs apart.
    tag: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DisagreementTally {
    classes: Vec<(Classes, u64)>,
    /// One more than is shown, to tell whether the list is cut short.
    runs: Vec<Run>,
}

fn classes(space: &Space, case: &[u64]) -> Classes {
    let swept = space.fields.iter().zip(case).filter(|(field, _)| !field.is_pinned());
    let classes = swept.filter_map(|(field, &bits)| Some(Class::of(field.scalar.format()?, bits)));
    // Past four operands there would be too many combinations to keep.
    classes.take(4).collect()
}

impl DisagreementTally {
    /// Adds a case that has no number in the space.
    pub fn add_case(&mut self, space: &Space, case: &[u64]) {
        self.count(classes(space, case), 1);
    }

    fn count(&mut self, classes: Classes, count: u64) {
        match self.classes.binary_search_by(|(known, _)| known.cmp(&classes)) {
            Ok(at) => self.classes[at].1 += count,
            Err(at) => self.classes.insert(at, (classes, count)),
        }
    }

    fn extend(&mut self, run: Run) {
        let is_full = self.runs.len() > MOST_RANGES;
        match self.runs.last_mut() {
            _ if is_full => {}
            Some(last) if last.first + last.count == run.first && last.tag == run.tag => {
                last.count += run.count
            }
            _ => self.runs.push(run),
        }
    }

    pub fn append(&mut self, next: Self) {
        next.classes.into_iter().for_each(|(classes, count)| self.count(classes, count));
        next.runs.into_iter().for_each(|run| self.extend(run));
    }

    /// Adds the marked inputs of one block.
    pub fn block(&mut self, space: &Space, first: u64, marks: &[u32]) {
        let classes = |case: &[u64]| classes(space, case);
        let tag = |classes: &Classes| {
            classes.iter().fold(0, |tag, class| 8 * tag + class.kind().max(Kind::Subnormal) as u64)
        };
        let last = (first + BLOCK as u64).min(space.count) - 1;
        let uniform = (!space.is_sampled())
            .then(|| classes(&space.case(first)))
            .filter(|at_first| *at_first == classes(&space.case(last)));
        let marked = (first..)
            .step_by(32)
            .zip(marks)
            .flat_map(|(base, &word)| ones(word).map(move |(at, count)| (base + at, count)));
        if let Some(classes) = uniform {
            let tag = tag(&classes);
            let room = self.runs.len() <= MOST_RANGES;
            self.count(classes, marks.iter().map(|word| u64::from(word.count_ones())).sum());
            return marked
                .take_while(|_| room)
                .for_each(|(first, count)| self.extend(Run { first, count, tag }));
        }
        let columns = space.block(first / BLOCK as u64);
        for number in marked.flat_map(|(first, count)| first..first + count) {
            let classes = classes(&case_at(&columns, (number - first) as usize));
            // Samples that follow each other are not neighbours.
            let tag = if space.is_sampled() { number } else { tag(&classes) };
            self.extend(Run { first: number, count: 1, tag });
            self.count(classes, 1);
        }
    }

    pub fn describe(&self, job: &SweepJob, against: &str, equality: Equality) -> Disagreements {
        let operands = |number| job.probe.hex_operands(&job.space.case(number));
        let range = |run: &Run| InputRange {
            first: operands(run.first),
            last: operands(run.first + run.count - 1),
            count: run.count,
        };
        let name =
            |classes: &Classes| if classes.is_empty() { "any".into() } else { join(classes, ",") };
        Disagreements {
            probe: against.into(),
            count: self.classes.iter().map(|(_, count)| count).sum(),
            classes: self.classes.iter().map(|(classes, count)| (name(classes), *count)).collect(),
            ranges: self.runs.iter().take(MOST_RANGES).map(range).collect(),
            truncated: self.runs.len() > MOST_RANGES,
            equality: Some(equality),
        }
    }
}

/// The position and length of each run of ones.
fn ones(word: u32) -> impl Iterator<Item = (u64, u64)> {
    let mut rest = u64::from(word);
    std::iter::from_fn(move || {
        let at = (rest != 0).then(|| rest.trailing_zeros())?;
        let count = (rest >> at).trailing_ones();
        rest &= u64::MAX << (at + count);
        Some((at.into(), count.into()))
    })
}
