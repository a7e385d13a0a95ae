//! Runs some programs on a device, and tells which of them break a rule.

use super::pattern::Pattern;
use super::program::Program;
use super::suspect::Suspect;
use crate::device::Device;
use crate::error::Result;
use crate::float::Scalar;
use crate::ir::Case;
use crate::judge::Judgement;
use crate::lang::Language;
use crate::model::Model;
use crate::operands::{complexity, crossed_classes, crossed_hints, telling_cases};
use crate::probe::Probe;
use crate::run::{ControlRuns, Examined, Experiment, Setup, Subject};
use crate::vocabulary::{Outcome, Rule, Variant, Verdict};
use std::sync::Arc;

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
#[derive(Default)]
pub struct Tried {
    /// `None` if its language refuses it.
    pub probe: Option<Arc<Probe>>,
    pub results: u64,
    /// With the simplest case that breaks a rule, if any does.
    pub suspect: Option<Suspect>,
    /// The cases on which foldcheck itself went wrong.
    pub internal_errors: u64,
    /// Why the emulator could not execute its code, if it could not.
    pub unexecuted: Option<String>,
    /// Whether only the chip could tell if some result is right.
    pub is_undecided: bool,
}

impl Tried {
    /// Whether the compiler or the emulator cannot take it at all.
    pub fn is_unsupported(&self) -> bool {
        self.results == 0 && self.suspect.is_none()
    }

    /// Whether it is supported, and crashed nothing.
    pub fn has_run(&self) -> bool {
        self.suspect.as_ref().map_or(self.results > 0, |suspect| !suspect.has_crashed)
    }
}

/// A result that is nowhere near counts too, though no rule bounds it, unless a flag asks for a
/// rough one.
pub fn is_fault(program: &Program, examined: &Examined) -> bool {
    let is_rough = || program.steps.iter().any(|step| matches!(step.flag, Some("afn" | "fast")));
    examined.is_violation() || (examined.judgement.rule == Some(Rule::NowhereNear) && !is_rough())
}

pub struct Trial<'a> {
    pub language: Language,
    pub setup: Setup,
    pub effort: Effort,
    pub hints: &'a [(Scalar, u64)],
}

impl Trial<'_> {
    fn cases(&self, probe: &Probe, position: usize) -> Vec<Case> {
        let (variant, _) = self.setup;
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

    pub fn run(&self, programs: &[Program], device: &mut dyn Device) -> Result<Vec<Tried>> {
        let Self { language, setup: setup @ (variant, mode), .. } = *self;
        let probes = programs.iter().map(|program| program.probe(language).ok().map(Arc::new));
        let mut all: Vec<_> = probes.map(|probe| Tried { probe, ..Tried::default() }).collect();
        let subject = |(position, probe)| {
            Subject::new(probe, &[variant], &self.cases(probe, position), ControlRuns::None)
        };
        let subjects: &Vec<_> =
            &all.iter().flat_map(|tried| &tried.probe).enumerate().map(subject).collect();
        let mut taken: Vec<_> =
            programs.iter().zip(&mut all).filter(|(_, tried)| tried.probe.is_some()).collect();
        Experiment { subjects, mode, model: &Model::ieee() }.run(device, |results, device| {
            let (program, tried) = &mut taken[results.subject];
            let executes = device.info().executes();
            // A program that crashes is taken for that fault, so its witness must crash too.
            let rank =
                |crashes: bool, case: &Case| (!crashes, complexity(&results.examiner.probe, case));
            for (case, examined) in results.examined {
                let Judgement { outcome, verdict, difference, rule, .. } = examined.judgement;
                tried.results += u64::from(outcome == Outcome::Value);
                tried.internal_errors += u64::from(outcome == Outcome::InternalError);
                tried.is_undecided |= verdict == Some(Verdict::Undecided);
                if outcome == Outcome::NotExecuted && executes && tried.unexecuted.is_none() {
                    tried.unexecuted = examined.actual.note();
                }
                let has_crashed = matches!(outcome, Outcome::Crash | Outcome::Timeout);
                let is_better = |known: &Suspect| {
                    rank(has_crashed, case) < rank(known.has_crashed, &known.witness)
                };
                if is_fault(program, &examined) && tried.suspect.as_ref().is_none_or(is_better) {
                    tried.suspect = Some(Suspect {
                        pattern: Pattern { program: program.clone(), setup },
                        language,
                        witness: case.clone(),
                        has_crashed,
                        difference,
                        rule,
                        actual: examined.actual.bits(),
                    });
                }
            }
            Ok(())
        })?;
        Ok(all)
    }
}
