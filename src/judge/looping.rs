//! Judging a function whose loops depend on its operands, by unrolling it for each case.
//!
//! Where a permitted error could take a branch or a loop either way, both ways are kept.

use super::contract::Ways;
use super::semantics::{Leniency, Order, Semantics, Standard};
use super::{Judge, Judgement};
use crate::model::{CaseEvaluator, Model};
use crate::probe::{Oracle, Probe};
use crate::softfloat::{OutputFlush, Policy};
use crate::vocabulary::{CaseResult, Difference, Mode, Outcome, Rule, Variant, Verdict};

pub struct Looping {
    pub probe: Probe,
    pub model: Model,
    pub variant: Variant,
    pub mode: Mode,
    pub standard: Standard,
}

/// An oracle that leaves open each way that the most generous reading lets a case take.
pub fn every_way<'a>(
    probe: &Probe,
    case: &'a [u64],
    standard: Standard,
    mode: Mode,
) -> impl Oracle + use<'a> {
    let semantics = Semantics::new(standard, mode).with(Leniency::Hull);
    Ways::new(probe, case, Semantics { order: Order::Any, ..semantics })
}

/// Whether a case can be given to a device: it must end with subnormals kept and with them flushed.
/// A compiler may assume that there is no NaN or infinity, so with one it must end on every way.
pub fn ends(probe: &Probe, case: &[u64], standard: Standard, mode: Mode) -> bool {
    let flushing =
        Policy { flush_inputs: true, flush_outputs: OutputFlush::AfterRounding, ..Policy::IEEE };
    let mut is_finite = true;
    for policy in [Policy::IEEE, flushing] {
        let mut case_evaluator = CaseEvaluator::new(probe, case, |_| policy);
        if probe.for_one_case(&mut case_evaluator).is_none() {
            return false;
        }
        is_finite &= case_evaluator.is_finite;
    }
    is_finite || probe.for_one_case(&mut every_way(probe, case, standard, mode)).is_some()
}

impl Looping {
    /// `None` if some permitted way goes over the step limit.
    pub fn judge_of(&self, case: &[u64]) -> Option<Judge> {
        let unrolled =
            self.probe.for_one_case(&mut every_way(&self.probe, case, self.standard, self.mode))?;
        Some(Judge::new(&unrolled, &self.model, self.variant, self.mode, self.standard))
    }

    /// `blank` has the outcome and the reference.
    pub fn judge(&self, case: &[u64], actual: &CaseResult, blank: Judgement) -> Judgement {
        let is_same = actual.bits().map(|bits| bits == blank.reference);
        let difference =
            is_same.map(|is_same| if is_same { Difference::None } else { Difference::Value });
        let untraced = Judgement {
            difference,
            verdict: Some(Verdict::Unexplained),
            rule: Some(Rule::Untraceable),
            ..blank
        };
        match blank.outcome {
            Outcome::Value
                if is_same == Some(true) && !actual.is_approximate() && self.model.is_ieee() =>
            {
                Judgement { difference, verdict: Some(Verdict::Exact), ..blank }
            }
            // A permitted error may have kept one case of the shader in its loop.
            Outcome::Timeout => untraced,
            Outcome::Unsupported | Outcome::NotExecuted | Outcome::InternalError => blank,
            Outcome::Crash | Outcome::BadCode => {
                Judgement { verdict: Some(Verdict::Violation), ..blank }
            }
            _ => self.judge_of(case).map_or(untraced, |judge| judge.judge(case, actual)),
        }
    }
}
