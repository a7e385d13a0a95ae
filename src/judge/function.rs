//! Judging the results of a function in LLVM IR, where poison promises nothing.

use super::llvm::FunctionContract;
use super::{Judge, Judgement, Ruling};
use crate::float::Lanes;
use crate::llvm::Definedness;
use crate::terms::{Answer, Difference, Outcome, Rule, Verdict};

impl Judge {
    /// An answer with zero in each lane that is promised no value. Where none is, it has its first try's bits.
    pub fn settled(&self, case: &[u64], answer: Answer) -> Answer {
        if self.result.lanes == 1 && !matches!(answer, Answer::Flaky(..)) {
            return answer;
        }
        let Some(Ok(evaluation)) = self.evaluator().evaluate_function(case) else { return answer };
        let defined = |lanes| evaluation.defined_part(lanes);
        match answer {
            Answer::Flaky(once, _) if evaluation.is_open() => Answer::Bits(once),
            _ if evaluation.is_open() => answer,
            Answer::Flaky(once, again) if defined(once) != defined(again) => {
                Answer::missing(Outcome::NotExecuted, Answer::UNSET)
            }
            Answer::Bits(bits) | Answer::Flaky(bits, _) => Answer::Bits(defined(bits)),
            Answer::Approximate(bits, others) => {
                Answer::Approximate(defined(bits), others.into_iter().map(defined).collect())
            }
            _ => answer,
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
        let permitted = std::cell::LazyCell::new(|| contract.permitted(case));
        let lane = |lane: usize| {
            let (difference, ulp) = self.model.name(case, lane, &judgement.reference, got);
            let (verdict, rule) = match &permitted[lane] {
                Err(Rule::Untraceable) => (Verdict::Unexplained, Rule::Untraceable),
                Err(rule) => (Verdict::Unspecified, *rule),
                Ok(set) if set.contains(self.result.scalar.rank(got[lane])) => {
                    (Verdict::Allowed, contract.rule(difference))
                }
                Ok(_) => (Verdict::Violation, contract.rule(difference)),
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

    /// For two functions: a result that `target` may give and this one may not, if one is found.
    /// `None` within stands for poison. Wherever this one is promised no value, anything may replace it.
    pub fn unrefined(&self, target: &Self, case: &[u64]) -> Option<Option<Lanes>> {
        let (own, other) = (self.function.as_ref()?, target.function.as_ref()?);
        let (Ok(source), Ok(new)) = (
            self.evaluator().evaluate_function(case)?,
            target.evaluator().evaluate_function(case)?,
        ) else {
            return None;
        };
        let (scalar, mut witness) = (self.result.scalar, new.lanes);
        let is_nan = |bits| scalar.format().is_some_and(|format| format.is_nan(bits));
        let promised: Vec<_> = (0..self.result.lanes)
            .filter(|&lane| source.definedness[lane] == Definedness::Defined)
            .collect();
        let is_settled = |&lane: &usize| {
            new.definedness[lane] == Definedness::Defined
                && source.lanes[lane] == new.lanes[lane]
                && !is_nan(new.lanes[lane])
        };
        if promised.is_empty() || (other.is_exact() && promised.iter().all(is_settled)) {
            return None;
        }
        let (permitted, possible) = (own.permitted(case), other.permitted(case));
        for lane in promised {
            let Ok(set) = &permitted[lane] else { continue };
            if new.definedness[lane] != Definedness::Defined {
                return Some(None);
            }
            // An error bound is only an outer one, so what lies within the target's proves nothing against another.
            let is_sharp = set
                .spans()
                .iter()
                .all(|&(first, last)| last.abs_diff(first) <= 1 || is_nan(scalar.at_rank(first)));
            let ends = possible[lane]
                .iter()
                .filter(|_| is_sharp)
                .flat_map(|own| own.spans())
                .flat_map(|&(first, last)| [first, last]);
            match [scalar.rank(new.lanes[lane])]
                .into_iter()
                .chain(ends)
                .find(|&rank| !set.contains(rank))
            {
                Some(rank) => {
                    witness[lane] = scalar.at_rank(rank);
                    return Some(Some(witness));
                }
                None if is_sharp
                    && matches!(possible[lane], Err(Rule::LlvmApproximate | Rule::LlvmPoison)) =>
                {
                    return Some(None);
                }
                None => {}
            }
        }
        None
    }
}
