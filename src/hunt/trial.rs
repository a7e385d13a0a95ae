//! Running some programs on a device, and telling which of them break a rule.

use super::operators::Language;
use super::pattern::Way;
use super::program::Program;
use crate::device::Device;
use crate::error::Result;
use crate::float::{Lanes, Scalar};
use crate::model::Model;
use crate::operands::{complexity, crossed_classes, crossed_hints, telling_cases};
use crate::probe::{Case, Probe};
use crate::run::{ControlRuns, Examined, Experiment, Subject};
use crate::vocabulary::{Difference, Outcome, Rule, Variant, Verdict};
use std::sync::Arc;

/// Values on which a program like these has failed.
pub type Hints = Vec<(Scalar, u64)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Only the hints, as one case.
    Given,
    /// Each class with each other for two operands, and a sample for more.
    Usual,
    /// Each class with each other for three operands too.
    Thorough,
}

/// What came of one program.
#[derive(Clone, Debug, Default)]
pub struct Tried {
    pub results: u64,
    /// The simplest case that breaks a rule, if any does.
    pub witness: Option<Case>,
    /// How its result differs from the reference.
    pub difference: Option<Difference>,
    pub rule: Option<Rule>,
    pub actual: Option<Lanes>,
    /// The cases on which foldcheck itself went wrong.
    pub internal_errors: u64,
    pub has_crashed: bool,
    /// Whether the compiler or the emulator cannot take it at all.
    pub is_unsupported: bool,
    /// Why the emulator could not execute its code, if it could not.
    pub unexecuted: Option<String>,
    /// Whether only the chip could tell if some result is right.
    pub is_undecided: bool,
}

/// A result that is nowhere near counts too, though no rule bounds it, unless a flag asks for a
/// rough one.
pub fn is_fault(program: &Program, examined: &Examined) -> bool {
    let is_rough = || program.steps.iter().any(|step| matches!(step.flag(), Some("afn" | "fast")));
    examined.is_violation() || (examined.judgement.rule == Some(Rule::NowhereNear) && !is_rough())
}

pub struct Trial<'a> {
    pub language: Language,
    pub way: Way,
    pub effort: Effort,
    pub hints: &'a [(Scalar, u64)],
}

impl Trial<'_> {
    fn cases(&self, probe: &Probe, position: usize) -> Vec<Case> {
        let (variant, _) = self.way;
        if self.effort == Effort::Given {
            return vec![self.hints.iter().map(|&(_, bits)| bits).collect()];
        }
        let mut cases =
            crossed_hints(probe, self.hints, if variant.all_constant() { 12 } else { 200 });
        let mut usual = telling_cases(probe, if probe.params.len() == 1 { 150 } else { 340 });
        if variant.all_constant() && self.effort == Effort::Usual {
            // Each case is compiled by itself, so each program takes its own few.
            let step = usual.len().div_ceil(if variant.by_front_end() { 40 } else { 8 });
            usual = usual.into_iter().skip(position % step).step_by(step).collect();
        } else if variant.all_constant() && !self.hints.is_empty() {
            // The hints may be for another width or another operator.
            usual = usual.iter().step_by(usual.len().div_ceil(20)).cloned().collect();
        } else if variant == Variant::Uniform && self.effort == Effort::Usual {
            usual = usual.into_iter().skip(position % 3).step_by(3).collect();
        } else if self.effort == Effort::Thorough
            && probe.params.len() == 3
            && !variant.all_constant()
        {
            cases.extend(crossed_classes(probe));
        }
        cases.extend(usual);
        cases
    }

    /// Returns the probes too. A program that its language refuses has none.
    pub fn run(
        &self,
        programs: &[Program],
        device: &mut dyn Device,
    ) -> Result<Vec<(Option<Arc<Probe>>, Tried)>> {
        let (variant, mode) = self.way;
        let probes: Vec<_> = programs
            .iter()
            .map(|program| program.probe(self.language).ok().map(Arc::new))
            .collect();
        let subject = |(position, probe)| {
            Subject::new(probe, &[variant], &self.cases(probe, position), ControlRuns::None)
        };
        let subjects: Vec<_> = probes.iter().flatten().enumerate().map(subject).collect();
        let taken: Vec<_> = programs.iter().zip(&probes).filter(|(_, own)| own.is_some()).collect();
        let executes = device.info().executes();
        let mut all = vec![Tried::default(); subjects.len()];
        Experiment { subjects: &subjects, mode, model: &Model::ieee() }.run(
            device,
            |results, _| {
                let probe = &results.examiner.probe;
                let tried = &mut all[results.subject];
                for (case, examined) in results.examined {
                    let outcome = examined.judgement.outcome;
                    tried.results += u64::from(outcome == Outcome::Value);
                    tried.internal_errors += u64::from(outcome == Outcome::InternalError);
                    tried.is_undecided |= examined.judgement.verdict == Some(Verdict::Undecided);
                    if outcome == Outcome::NotExecuted && executes && tried.unexecuted.is_none() {
                        tried.unexecuted = examined.actual.note();
                    }
                    let crashes = matches!(outcome, Outcome::Crash | Outcome::Timeout);
                    // A program that crashes is taken for that fault, so its witness must crash too.
                    if crashes && !tried.has_crashed {
                        tried.has_crashed = true;
                        tried.witness = None;
                    }
                    if is_fault(taken[results.subject].0, &examined)
                        && crashes == tried.has_crashed
                        && tried
                            .witness
                            .as_ref()
                            .is_none_or(|known| complexity(probe, case) < complexity(probe, known))
                    {
                        tried.witness = Some(case.clone());
                        tried.difference = examined.judgement.difference;
                        tried.rule = examined.judgement.rule;
                        tried.actual = examined.actual.bits();
                    }
                }
                tried.is_unsupported = tried.results == 0 && tried.witness.is_none();
                Ok(())
            },
        )?;
        let mut all = all.into_iter();
        let refused = Tried { is_unsupported: true, ..Tried::default() };
        let paired = |probe: Option<Arc<Probe>>| {
            let tried = probe.as_ref().and_then(|_| all.next()).unwrap_or(refused.clone());
            (probe, tried)
        };
        Ok(probes.into_iter().map(paired).collect())
    }
}
