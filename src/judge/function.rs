//! Judging the results of a function in LLVM IR, where poison promises nothing.

use super::llvm::FunctionContract;
use super::set::{Permitted, Set};
use super::{Judge, Judgement, Ruling};
use crate::float::Lanes;
use crate::llvm::Definedness;
use crate::vocabulary::{CaseResult, Difference, Rule, Verdict};
use std::cell::LazyCell;

/// How one function fails to stand for another.
#[derive(Clone, Copy)]
pub enum Breach {
    /// It may give this, which the other may not.
    Value(Lanes),
    /// It promises less.
    Poison,
    /// It gives this, far from the other's value, but the other sets no bound.
    Unbounded(Lanes),
}

impl Judge {
    /// A result with zero in each lane that is promised no value. Where none is, it has its first try's bits.
    pub fn settled(&self, case: &[u64], actual: CaseResult) -> CaseResult {
        if self.result.lanes == 1 && !matches!(actual, CaseResult::Flaky(..)) {
            return actual;
        }
        let Some(Ok(evaluation)) = self.evaluator().evaluate_function(case) else { return actual };
        let defined = |lanes| evaluation.defined_part(lanes);
        match actual {
            CaseResult::Flaky(once, _) if evaluation.is_open() => CaseResult::Bits(once),
            _ if evaluation.is_open() => actual,
            CaseResult::Flaky(once, again) if defined(once) != defined(again) => {
                CaseResult::BadCode(Rule::Returns, CaseResult::UNSET.into())
            }
            CaseResult::Bits(bits) | CaseResult::Flaky(bits, _) => CaseResult::Bits(defined(bits)),
            CaseResult::Approximate(bits, mut approximation) => {
                approximation.others.iter_mut().for_each(|other| *other = defined(*other));
                CaseResult::Approximate(defined(bits), approximation)
            }
            _ => actual,
        }
    }

    pub(super) fn function_value(
        &self,
        contract: &FunctionContract,
        case: &[u64],
        got: &Lanes,
        judgement: &mut Judgement,
    ) -> Ruling {
        judgement.difference = Some(Difference::None);
        let Some(Ok(evaluation)) = self.evaluator().evaluate_function(case) else {
            return (Verdict::Unexplained, Some(Rule::Untraceable));
        };
        if evaluation.is_open() {
            let is_poison = evaluation.definedness.contains(&Definedness::Poison);
            return (
                Verdict::Unspecified,
                Some(if is_poison { Rule::LlvmPoison } else { Rule::LlvmUndefined }),
            );
        }
        let permitted = LazyCell::new(|| contract.permitted(case));
        let near = LazyCell::new(|| contract.near(case));
        // A result that could not have been wrong must not count as a right one.
        if contract.may_be_unbounded()
            && got == &judgement.reference
            && permitted.iter().all(Result::is_err)
            && near.iter().all(Result::is_err)
        {
            return (Verdict::Unspecified, permitted[0].as_ref().err().copied());
        }
        let lane = |lane: usize| {
            let (difference, ulp) = self.model.name(case, lane, &judgement.reference, got);
            let holds = |set: &Set| set.contains(self.result.scalar.rank(got[lane]));
            let (verdict, rule) = match &permitted[lane] {
                Err(Rule::Untraceable) => (Verdict::Unexplained, Rule::Untraceable),
                Err(Rule::LlvmApproximate | Rule::LlvmIntrinsic)
                    if near[lane].as_ref().is_ok_and(|set| !holds(set)) =>
                {
                    (Verdict::Unexplained, Rule::NowhereNear)
                }
                Err(rule) => (Verdict::Unspecified, *rule),
                Ok(set) if holds(set) => {
                    (Verdict::Allowed, contract.permitting_rule(lane, difference))
                }
                Ok(set) => (Verdict::Violation, contract.broken_rule(case, lane, difference, set)),
            };
            (verdict, difference, ulp, rule)
        };
        let differing =
            (0..self.result.lanes).filter(|&lane| got[lane] != judgement.reference[lane]);
        let Some((verdict, difference, ulp, rule)) = differing.map(lane).max() else {
            return (Verdict::Exact, None);
        };
        (judgement.difference, judgement.ulp) = (Some(difference), ulp);
        (verdict, Some(rule))
    }

    /// Whether some result would be reported for a case of a function in LLVM IR.
    pub(super) fn is_function_bounded(contract: &FunctionContract, case: &[u64]) -> bool {
        let has_bound = |lanes: Vec<Permitted>| lanes.iter().any(Result::is_ok);
        has_bound(contract.permitted(case)) || has_bound(contract.near(case))
    }

    /// For two functions: how `target` does what this one may not, if it is found to.
    pub fn unrefined(&self, target: &Self, case: &[u64]) -> Option<Breach> {
        let own = self.function.as_ref()?;
        let other = target.function.as_ref()?;
        let source = self.evaluator().evaluate_function(case)?.ok()?;
        let new = target.evaluator().evaluate_function(case)?.ok()?;
        let scalar = self.result.scalar;
        let mut found = None;
        let is_nan = |bits| scalar.format().is_some_and(|format| format.is_nan(bits));
        let is_far =
            |lane| self.model.name(case, lane, &source.lanes, &new.lanes).0 == Difference::Value;
        let permitted = LazyCell::new(|| own.permitted(case));
        let possible = LazyCell::new(|| other.permitted(case));
        for lane in 0..self.result.lanes {
            let before = source.definedness[lane];
            let after = new.definedness[lane];
            let is_same = source.lanes[lane] == new.lanes[lane] && !is_nan(new.lanes[lane]);
            let set = match before {
                Definedness::Frozen | Definedness::Arbitrary if after > before => {
                    return Some(Breach::Poison);
                }
                Definedness::Arbitrary | Definedness::Poison => continue,
                Definedness::Frozen => None,
                _ if after == before && is_same && other.is_exact() => continue,
                _ if matches!(permitted[lane], Err(Rule::LlvmPoison)) => continue,
                _ if after > before => return Some(Breach::Poison),
                _ => permitted[lane].as_ref().ok(),
            };
            let Some(set) = set else {
                found = found.or(is_far(lane).then_some(Breach::Unbounded(new.lanes)));
                continue;
            };
            // An error bound is only an outer one, so what lies within the target's proves nothing against another.
            let is_sharp = set
                .spans()
                .iter()
                .all(|&(first, last)| last.abs_diff(first) <= 1 || is_nan(scalar.at_rank(first)));
            let sharp = if is_sharp { Some(&possible[lane]) } else { None };
            let ends = sharp
                .into_iter()
                .flatten()
                .flat_map(|own| own.spans())
                .flat_map(|&(first, last)| [first, last]);
            if let Some(rank) = [scalar.rank(new.lanes[lane])]
                .into_iter()
                .chain(ends)
                .find(|&rank| !set.contains(rank))
            {
                let mut witness = new.lanes;
                witness[lane] = scalar.at_rank(rank);
                return Some(Breach::Value(witness));
            } else if is_sharp
                && matches!(
                    possible[lane],
                    Err(Rule::LlvmApproximate | Rule::LlvmIntrinsic | Rule::LlvmPoison)
                )
            {
                return Some(Breach::Poison);
            }
        }
        found
    }
}
