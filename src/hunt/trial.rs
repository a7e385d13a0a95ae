//! Runs some programs on a device, and tells which of them break a rule.

use super::marks::Marks;
use super::pattern::Pattern;
use super::program::Program;
use super::suspect::{Suspect, last_words};
use crate::device::Device;
use crate::error::Result;
use crate::float::Scalar;
use crate::ir::Case;
use crate::judge::Judgement;
use crate::lang::Language;
use crate::model::Model;
use crate::operands::{
    crossed_classes, crossed_hints, generator, plainness, random_cases, telling_cases,
};
use crate::probe::Probe;
use crate::run::{ControlRuns, Examined, Experiment, Setup, Subject};
use crate::vocabulary::{CaseResult, Outcome, Rule, Variant, Verdict};
use crate::worker::Session;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Only the hints, as one case.
    Given,
    /// Only the hints, crossed.
    Hinted,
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
    /// Whether it failed, and the other build does not get it right either.
    pub is_shared: bool,
    has_crashed: bool,
}

impl Tried {
    /// Whether the compiler or the emulator cannot take it at all.
    pub fn is_unsupported(&self) -> bool {
        self.results == 0 && self.suspect.is_none() && !self.is_shared
    }

    /// Whether it is supported, and crashed nothing.
    pub fn has_run(&self) -> bool {
        self.suspect
            .as_ref()
            .map_or(self.results > 0 && !self.has_crashed, |suspect| !suspect.has_crashed)
    }
}

/// A result that is nowhere near counts too, though no rule bounds it, unless a flag asks for a
/// rough one.
pub fn is_fault(program: &Program, examined: &Examined) -> bool {
    let is_rough = || program.marks().contains(Marks::AFN);
    examined.is_violation() || (examined.judgement.rule == Some(Rule::NowhereNear) && !is_rough())
}

pub struct Trial<'a> {
    pub language: Language,
    pub setup: Setup,
    pub effort: Effort,
    pub hints: &'a [(Scalar, u64)],
    /// Another build. A program that fails there too is no suspect.
    pub control: Option<&'a Session>,
}

impl Trial<'_> {
    fn cases(&self, program: &Program, probe: &Probe, position: usize) -> Vec<Case> {
        let (variant, _) = self.setup;
        if self.effort == Effort::Given {
            return vec![self.hints.iter().map(|&(_, bits)| bits).collect()];
        }
        let mut cases =
            crossed_hints(probe, self.hints, if variant.all_constant() { 12 } else { 200 });
        if self.effort == Effort::Hinted {
            return cases;
        }
        let most = if probe.params.len() == 1 { 150 } else { 340 };
        // Most programs are right, and a wide vector tries several values at once.
        let lanes = probe.inputs().count().div_ceil(probe.params.len().max(1));
        let most =
            if self.effort == Effort::Usual { most / if lanes > 2 { 4 } else { 2 } } else { most };
        let mut usual = telling_cases(probe, most);
        // Each case then takes a whole wave.
        let is_uniform = variant == Variant::Uniform
            || program.marks().intersects(Marks::INREG | Marks::KERNELS);
        if variant.all_constant() && self.effort == Effort::Usual {
            // Each case is compiled by itself, so each program takes its own few.
            let step = usual.len().div_ceil(if variant.by_front_end() { 40 } else { 8 });
            usual = usual.into_iter().skip(position % step).step_by(step).collect();
        } else if variant.all_constant() && !self.hints.is_empty() {
            // The hints may be for another width or another operator.
            usual = usual.iter().step_by(usual.len().div_ceil(20)).cloned().collect();
        } else if is_uniform && self.effort == Effort::Usual {
            usual = usual.into_iter().skip(position % 3).step_by(3).collect();
        } else if self.effort == Effort::Thorough
            && probe.params.len() == 3
            && !variant.all_constant()
        {
            cases.extend(crossed_classes(probe));
        }
        if self.effort == Effort::Thorough && !variant.all_constant() {
            // A fault that was met on a special value may need none.
            cases.extend(random_cases(probe, &mut generator(0, "ordinary"), 200));
        }
        cases.extend(usual);
        cases
    }

    pub fn run(&self, programs: &[Program], device: &mut dyn Device) -> Result<Vec<Tried>> {
        let mut all = self.run_on(programs, device)?;
        let Some(control) = self.control else { return Ok(all) };
        let failed = programs.iter().zip(&mut all).filter(|(_, tried)| tried.suspect.is_some());
        let (programs, failed): (Vec<_>, Vec<_>) =
            failed.map(|(program, tried)| (program.clone(), tried)).unzip();
        let hints: Vec<_> =
            failed.iter().flat_map(|tried| &tried.suspect).flat_map(Suspect::hints).collect();
        let again = Trial { effort: Effort::Thorough, hints: &hints, ..*self };
        let there = control.with_device(|control| again.run_on(&programs, control))?;
        for (tried, there) in failed.into_iter().zip(there) {
            if there.suspect.is_some() || there.results == 0 {
                tried.is_shared = true;
                tried.has_crashed = tried.suspect.take().is_some_and(|suspect| suspect.has_crashed);
            }
        }
        Ok(all)
    }

    fn run_on(&self, programs: &[Program], device: &mut dyn Device) -> Result<Vec<Tried>> {
        let Self { language, setup: setup @ (variant, mode), .. } = *self;
        let probes = programs.iter().map(|program| program.probe(language).ok().map(Arc::new));
        let mut all: Vec<_> = probes.map(|probe| Tried { probe, ..Tried::default() }).collect();
        let subject = |(position, (program, tried)): (usize, (&Program, &Tried))| {
            let probe = tried.probe.as_ref()?;
            Some(Subject::new(
                probe,
                &[variant],
                &self.cases(program, probe, position),
                ControlRuns::None,
            ))
        };
        let subjects: &Vec<_> =
            &programs.iter().zip(&all).enumerate().filter_map(subject).collect();
        let mut taken: Vec<_> =
            programs.iter().zip(&mut all).filter(|(_, tried)| tried.probe.is_some()).collect();
        Experiment { subjects, mode, model: &Model::ieee() }.run(device, |results, device| {
            let (program, tried) = &mut taken[results.subject];
            let executes = device.info().executes();
            // A program that crashes is taken for that fault, so its witness must crash too.
            let rank =
                |crashes: bool, case: &Case| (!crashes, plainness(&results.examiner.probe, case));
            for (case, examined) in results.examined {
                let Judgement { outcome, verdict, difference, rule, .. } = examined.judgement;
                tried.results += u64::from(outcome == Outcome::Value);
                tried.internal_errors += u64::from(outcome == Outcome::InternalError);
                tried.is_undecided |= verdict == Some(Verdict::Undecided);
                if outcome == Outcome::NotExecuted && executes && tried.unexecuted.is_none() {
                    tried.unexecuted =
                        examined.actual.note().filter(|why| why != CaseResult::UNDEFINED);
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
                        last_words: examined
                            .actual
                            .note()
                            .filter(|_| has_crashed)
                            .and_then(|note| last_words(&note)),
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
