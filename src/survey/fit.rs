//! Finds the policy under which one operation gives the bits that were observed.

use super::observe::CaseBits;
use crate::eval::Evaluator;
use crate::float::Lanes;
use crate::ir::Case;
use crate::softfloat::{Patch, Policy};
use rayon::prelude::*;

pub fn patched(evaluator: &Evaluator, patches: &[Patch]) -> Evaluator {
    evaluator.adjusted(|policy| *policy = patches.iter().fold(*policy, Policy::with))
}

pub fn misses<'a>(
    evaluator: &'a Evaluator,
    results: &'a [(Case, Lanes)],
) -> impl Iterator<Item = &'a (Case, Lanes)> {
    results.iter().filter(|(case, bits)| evaluator.evaluate(case) != *bits)
}

/// The settings to change, starting from `start`. It climbs by single changes, and by pairs when
/// those no longer help, since settings such as quieting and payloads mask each other.
pub fn fit(start: &Evaluator, results: &CaseBits) -> Patch {
    let singles = Policy::choices().concat();
    let pairs = (0..singles.len()).flat_map(|first| (0..first).map(move |second| (first, second)));
    let pairs: Vec<_> = pairs.map(|(first, second)| singles[first].and(&singles[second])).collect();
    let mut found = Patch::default();
    loop {
        let current = patched(start, &[found]);
        let wrong: CaseBits = misses(&current, results).cloned().collect();
        let witnesses: CaseBits = wrong.iter().step_by(wrong.len() / 24 + 1).cloned().collect();
        let best = |moves: &[Patch]| {
            let score = |(at, change): (usize, &Patch)| {
                let moved = patched(&current, &[*change]);
                // Most moves mend nothing, and that shows on a few cases.
                let mends = misses(&moved, &witnesses).count() < witnesses.len();
                mends
                    .then(|| (misses(&moved, results).take(wrong.len()).count(), at))
                    .filter(|(left, _)| *left < wrong.len())
            };
            moves.par_iter().enumerate().filter_map(score).min().map(|(_, at)| moves[at])
        };
        match (!wrong.is_empty()).then(|| best(&singles).or_else(|| best(&pairs))).flatten() {
            Some(change) => found = found.and(&change),
            None => return found,
        }
    }
}
