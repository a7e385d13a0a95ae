//! One result with everything known about it: judgement, split and blame.

use super::predict::Prediction;
use crate::device::{DeviceInfo, Executor};
use crate::float::{Lanes, Value};
use crate::judge::{Controls, Judge, Judgement, blame};
use crate::model::Model;
use crate::probe::Probe;
use crate::report::Example;
use crate::terms::{Answer, Blame, Cause, Difference, Mode, Outcome, Variant, Verdict};
use std::sync::Arc;

pub struct Examiner {
    pub probe: Arc<Probe>,
    pub variant: Variant,
    pub mode: Mode,
    pub judge: Judge,
    only_constants: bool,
    prediction: Option<Prediction>,
}

#[derive(Clone, Debug)]
pub struct Examined {
    pub judgement: Judgement,
    pub answer: Answer,
    pub blame: Option<Blame>,
    /// The unfolded result, if the folded one splits from it.
    pub split_from: Option<Lanes>,
    /// The unfolded answer on which the blame rests.
    pub unfolded: Option<Box<Answer>>,
}

impl Examiner {
    pub fn new(
        probe: &Arc<Probe>,
        variant: Variant,
        mode: Mode,
        model: &Model,
        device: &DeviceInfo,
    ) -> Self {
        Self {
            probe: probe.clone(),
            variant,
            mode,
            judge: Judge::new(probe, model, variant, mode, device.standard()),
            only_constants: device.executor() == Executor::ConstantReader,
            prediction: None,
        }
    }

    pub fn predicting(self, prediction: Option<Prediction>) -> Self {
        Self { prediction: prediction.filter(|_| self.variant.is_folded()), ..self }
    }

    /// `runtime` and `opaque` are the unfolded forms' answers for the same operands.
    pub fn examine(
        &self,
        case: &[u64],
        answer: Answer,
        runtime: Option<&Answer>,
        opaque: Option<&Answer>,
    ) -> Examined {
        let judgement = self.judge.judge(case, &answer);
        let predicted = answer.bits().and_then(|_| self.prediction.as_ref()?.of(case));
        let runtime = runtime
            .filter(|runtime| runtime.outcome() != Outcome::NotExecuted)
            .or(predicted.as_ref());
        let controls = Controls {
            scalar: self.probe.result().scalar,
            runtime,
            opaque,
            only_constants: self.only_constants,
        };
        let split_from =
            runtime.and_then(Answer::bits).filter(|_| controls.splits(self.variant, &answer));
        let mut examined = Examined { judgement, answer, blame: None, split_from, unfolded: None };
        if examined.cause().is_some() {
            examined.blame = blame(self.variant, &examined.answer, &judgement, controls);
            examined.unfolded = runtime.filter(|_| self.variant.is_folded()).cloned().map(Box::new);
        }
        examined
    }

    pub fn example(&self, case: &[u64], examined: &Examined) -> Example {
        let hex = |lanes| Value { ty: self.probe.result(), lanes }.hex();
        let second_try = if let Answer::Flaky(_, again) = examined.answer {
            Some(format!("a second try gave {}", hex(again)))
        } else {
            None
        };
        Example {
            operands: self.probe.operands(case).iter().map(Value::hex).collect(),
            reference: hex(examined.judgement.reference),
            bits: examined.answer.bits().map(hex),
            runtime: examined.split_from.map(hex),
            approximate: examined.answer.is_approximate(),
            note: examined.answer.note().or(second_try),
        }
    }
}

impl Examined {
    /// The last part of its finding's id, or `None` if there is nothing to report.
    pub fn cause(&self) -> Option<Cause> {
        let Judgement { outcome, difference, rule, .. } = self.judgement;
        match difference {
            None => Some(Cause::Outcome(outcome)),
            _ if matches!(self.answer, Answer::Flaky(..)) => Some(Cause::Flaky),
            _ if rule == Some(crate::terms::Rule::ConstError) => Some(Cause::NotRefused),
            Some(Difference::None) if !self.is_violation() => self.split_from.map(|_| Cause::Split),
            Some(difference) => Some(Cause::Difference(difference)),
        }
    }

    pub fn is_violation(&self) -> bool {
        self.judgement.verdict == Some(Verdict::Violation)
    }
}
