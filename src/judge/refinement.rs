//! Checks that one function refines another under LLVM's rules: it gives only what the other may.

use super::difference::Classifier;
use super::rules::Rulebook;
use super::rules::llvm::LlvmRules;
use super::set::{Set, Span};
use crate::eval::{Definedness, Evaluator};
use crate::float::Lanes;
use crate::probe::Probe;
use crate::softfloat::Policy;
use crate::vocabulary::{Difference, Mode, Rule};
use itertools::chain;
use std::cell::LazyCell;

/// How one function fails to stand for another.
#[derive(Clone, Copy)]
pub enum Counterexample {
    /// It may give this, which the other may not.
    Value(Lanes),
    /// It promises less.
    Poison,
    /// It gives this, far from the other's value, but the other sets no bound.
    Unbounded(Lanes),
}

pub struct Refinement {
    source: Classifier,
    target: Evaluator,
    rules: [LlvmRules; 2],
}

impl Refinement {
    /// `None` unless both state their own arithmetic, which is what says how much they promise.
    pub fn new(probes: [&Probe; 2], mode: Mode) -> Option<Self> {
        probes.iter().all(|probe| probe.traits().states_arithmetic).then_some(())?;
        let [source, target] =
            probes.map(|probe| Evaluator::of(&probe.body, mode, |_| Policy::IEEE));
        let rules = [&source, &target].map(|evaluator| LlvmRules::new(&evaluator.function, mode));
        Some(Self { source: Classifier::new(source, probes[0].result()), target, rules })
    }

    /// How the target does what the source may not, if it is found to.
    pub fn counterexample(&self, case: &[u64]) -> Option<Counterexample> {
        let [source_rules, target_rules] = &self.rules;
        let source = self.source.reference.evaluation(case).ok()?;
        let new = self.target.evaluation(case).ok()?;
        let crate::float::Type { scalar, lanes } = self.target.function.result();
        let mut found = None;
        let is_nan = |bits| scalar.is_nan(bits);
        let is_far =
            |lane| self.source.name(case, lane, &source.lanes, &new.lanes).0 == Difference::Value;
        let permitted = LazyCell::new(|| source_rules.permitted(case));
        let possible = LazyCell::new(|| target_rules.permitted(case));
        for lane in 0..lanes {
            let before = source.definedness[lane];
            let after = new.definedness[lane];
            let is_same = source.lanes[lane] == new.lanes[lane] && !is_nan(new.lanes[lane]);
            let set = match before {
                Definedness::Frozen | Definedness::Arbitrary if after > before => {
                    return Some(Counterexample::Poison);
                }
                Definedness::Arbitrary | Definedness::Poison => continue,
                Definedness::Frozen => None,
                _ if after == before && is_same && target_rules.is_exact() => continue,
                _ if matches!(permitted[lane], Err(Rule::LlvmPoison)) => continue,
                _ if after > before => return Some(Counterexample::Poison),
                _ => permitted[lane].as_ref().ok(),
            };
            let Some(set) = set else {
                found = found.or(is_far(lane).then_some(Counterexample::Unbounded(new.lanes)));
                continue;
            };
            // An error bound is only an outer one, so what lies within the target's proves nothing against another.
            let is_narrow =
                |&(first, last): &Span| last.abs_diff(first) <= 1 || is_nan(scalar.at_rank(first));
            let is_sharp = set.spans().iter().all(is_narrow);
            let spans =
                is_sharp.then(|| &possible[lane]).into_iter().flatten().flat_map(Set::spans);
            let ends = spans.flat_map(|&(first, last)| [first, last]);
            if let Some(rank) =
                chain!([scalar.rank(new.lanes[lane])], ends).find(|&rank| !set.contains(rank))
            {
                let mut witness = new.lanes;
                witness[lane] = scalar.at_rank(rank);
                return Some(Counterexample::Value(witness));
            } else if is_sharp
                && matches!(
                    possible[lane],
                    Err(Rule::LlvmApproximate | Rule::LlvmIntrinsic | Rule::LlvmPoison)
                )
            {
                return Some(Counterexample::Poison);
            }
        }
        found
    }
}
