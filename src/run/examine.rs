//! Examines one result: judges it, sets it beside the unfolded result, and lays the blame.

use super::batching::Setup;
use super::predict::Prediction;
use crate::device::{Device, DeviceInfo, DeviceKind, Executor, Fault, Optimiser};
use crate::float::Lanes;
use crate::judge::{Controls, Judge, Judgement, blame};
use crate::model::Model;
use crate::probe::Probe;
use crate::report::Example;
use crate::shader::{Batch, ConstEvaluator};
use crate::vocabulary::{
    Blame, CaseResult, Cause, Difference, FrontEnd, Mode, Outcome, Rule, Variant, Verdict,
};
use crate::words::join;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

pub struct Examiner {
    pub probe: Arc<Probe>,
    pub variant: Variant,
    pub mode: Mode,
    pub judge: Judge,
    only_constants: bool,
    is_emulated: bool,
    front_end: FrontEnd,
    /// The device, if it has `spirv-opt` before it.
    optimised: Option<DeviceInfo>,
    optimisers_causes: Mutex<BTreeMap<Option<Cause>, bool>>,
    /// Stands in for the unfolded result where nothing is executed.
    pub(super) prediction: Option<Prediction>,
}

#[derive(Clone, Debug)]
pub struct Examined {
    pub judgement: Judgement,
    pub actual: CaseResult,
    pub blame: Option<Blame>,
    /// The unfolded result, if the folded one differs from it.
    pub split_from: Option<Lanes>,
    /// The unfolded result on which the blame rests.
    pub unfolded: Option<Box<CaseResult>>,
    /// Whether it is poison or undefined in a user's LLVM IR, so that its bits mean nothing.
    pub is_open: bool,
}

impl Examiner {
    pub fn new(probe: &Arc<Probe>, setup: Setup, model: &Model, device: &DeviceInfo) -> Self {
        let (variant, mode) = setup;
        Self {
            probe: probe.clone(),
            variant,
            mode,
            judge: Judge::new(probe, model, variant, mode, device.standard()),
            only_constants: device.executor() == Executor::ConstantReader,
            is_emulated: device.emulated,
            front_end: device.front_end(),
            optimised: device.optimiser.is_some().then(|| device.clone()),
            optimisers_causes: Mutex::default(),
            prediction: None,
        }
    }

    pub fn setup(&self) -> Setup {
        (self.variant, self.mode)
    }

    /// Of a flaky result's two tries, the one with the worse verdict comes first.
    fn worse_try(&self, case: &[u64], actual: CaseResult) -> (CaseResult, Judgement) {
        let judgement = self.judge.judge(case, &actual);
        if let CaseResult::Flaky(once, again) = actual {
            let swapped = CaseResult::Flaky(again, once);
            let other = self.judge.judge(case, &swapped);
            if other.verdict > judgement.verdict {
                return (swapped, other);
            }
        }
        (actual, judgement)
    }

    /// Whether naga's IR holds a sound constant, for which the device gave something else.
    fn is_drivers_doing(&self, case: &[u64], actual: &CaseResult, judgement: &Judgement) -> bool {
        let is_off =
            judgement.verdict > Some(Verdict::Exact) && actual.outcome() != Outcome::Refused;
        // A browser folds a result down to its bits, and so leaves the driver no float to change.
        if !self.variant.by_front_end() || self.front_end != FrontEnd::Naga || !is_off {
            return false;
        }
        let folded = ConstEvaluator::new(&self.probe, self.variant).fold(case);
        folded.bits().is_some()
            && folded != *actual
            && self.judge.judge(case, &folded).verdict != Some(Verdict::Violation)
    }

    /// Whether the optimised module is wrong already, before any driver. That is asked once for each cause.
    fn is_optimisers_doing(&self, case: &[u64], examined: &Examined) -> bool {
        let Some(device) = &self.optimised else { return false };
        let ask = || {
            let results = Optimiser::like(device).run(&Batch::of(
                &self.probe,
                self.variant,
                self.mode,
                vec![case.into()],
            ));
            match results {
                Ok(results) => {
                    self.judge.judge(case, &results[0][0]).verdict == Some(Verdict::Violation)
                }
                Err(fault) => matches!(fault, Fault::Batch(Outcome::Crash, _)),
            }
        };
        let mut known =
            self.optimisers_causes.lock().expect("no thread panics while it holds this");
        device.kind == DeviceKind::Optimiser
            || (examined.is_violation() && *known.entry(examined.cause()).or_insert_with(ask))
    }

    /// `runtime` and `opaque` are the unfolded forms' results for the same operands.
    pub fn examine(
        &self,
        case: &[u64],
        actual: CaseResult,
        runtime: Option<&CaseResult>,
        opaque: Option<&CaseResult>,
    ) -> Examined {
        let (actual, mut judgement) = self.worse_try(case, self.judge.settled(case, actual));
        let is_open = judgement.rule == Some(Rule::SpirvUndefined)
            || (self.probe.traits().states_arithmetic
                && matches!(judgement.rule, Some(Rule::LlvmPoison | Rule::LlvmUndefined)));
        let settled =
            runtime.filter(|_| !is_open).map(|runtime| self.judge.settled(case, runtime.clone()));
        let runtime = settled.as_ref();
        let predicted = actual.bits().and_then(|_| self.prediction.as_ref()?.of(case));
        let runtime = runtime
            .filter(|runtime| runtime.outcome() != Outcome::NotExecuted)
            .or(predicted.as_ref());
        let controls = Controls {
            scalar: self.probe.result().scalar,
            runtime,
            opaque,
            only_constants: self.only_constants,
            front_end: self.front_end,
            is_drivers_doing: self.is_drivers_doing(case, &actual, &judgement),
        };
        if controls.is_drivers_doing && judgement.rule == Some(Rule::ConstError) {
            judgement.rule = Some(Rule::CorrectResult);
        }
        let is_split = controls.splits(self.variant, &actual);
        let split_from = runtime.and_then(CaseResult::bits).filter(|_| is_split);
        let mut examined =
            Examined { judgement, actual, blame: None, split_from, unfolded: None, is_open };
        if examined.cause().is_some() {
            examined.blame = blame(self.variant, &examined.actual, &judgement, controls).map(
                |blame| match blame {
                    Blame::NagaSpirv if self.probe.traits().is_spirv => Blame::Runtime,
                    Blame::DriverFolding | Blame::DriverRewrite | Blame::Runtime
                        if self.is_optimisers_doing(case, &examined) =>
                    {
                        Blame::SpirvOpt
                    }
                    // Each instruction does what its manual says, so the compiler chose the wrong ones.
                    Blame::Runtime
                        if self.is_emulated
                            && examined.is_violation()
                            && examined.actual.bits().is_some() =>
                    {
                        Blame::DriverRewrite
                    }
                    other => other,
                },
            );
            if self.variant.is_folded() {
                examined.unfolded = runtime.cloned().map(Box::new);
            }
        }
        examined
    }

    pub fn example(&self, case: &[u64], examined: &Examined) -> Example {
        let hex = |lanes| self.probe.hex_result(lanes);
        let other_tries = match &examined.actual {
            CaseResult::Flaky(_, again) => Some(format!("the other try gave {}", hex(*again))),
            CaseResult::Approximate(_, tries) if tries.is_refuted && examined.is_violation() => Some(
                "an approximate instruction gives one value for one operand, and each value within \
                 its error makes this case, or another with that operand, wrong"
                    .into(),
            ),
            actual if examined.judgement.verdict == Some(Verdict::Undecided) && actual.is_approximate() => {
                let values: BTreeSet<_> = actual.tries().map(|bits| hex(bits).to_string()).collect();
                Some(format!("a real chip may give {}", join(values.iter().take(4), " or ")))
            }
            _ => None,
        };
        Example {
            operands: self.probe.hex_operands(case),
            reference: hex(examined.judgement.reference),
            bits: examined.actual.bits().map(hex),
            runtime: examined.split_from.map(hex),
            approximate: examined.actual.is_approximate(),
            permitted: (examined.is_violation()
                || examined.judgement.verdict == Some(Verdict::Undecided))
            .then(|| self.judge.permitted(case, &examined.actual, examined.judgement.rule)),
            note: examined.actual.note().or(other_tries),
        }
    }
}

impl Examined {
    /// The last part of its finding's id, or `None` if there is nothing to report.
    pub fn cause(&self) -> Option<Cause> {
        let Judgement { outcome, difference, rule, .. } = self.judgement;
        match difference {
            None => Some(Cause::Outcome(outcome)),
            _ if matches!(self.actual, CaseResult::Flaky(..)) => Some(Cause::Flaky),
            _ if rule == Some(Rule::ConstError) => Some(Cause::NotRefused),
            Some(Difference::None) if self.judgement.is_undecided() => Some(Cause::Undecided),
            Some(Difference::None) if !self.is_violation() => self.split_from.map(|_| Cause::Split),
            Some(difference) => Some(Cause::Difference(difference)),
        }
    }

    pub fn is_violation(&self) -> bool {
        self.judgement.verdict == Some(Verdict::Violation)
    }
}
