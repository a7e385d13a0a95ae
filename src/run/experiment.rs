//! Runs probes through their variants, and examines each result beside the unfolded one.

use super::batching::{Setup, run_cases, run_parts};
use super::examine::{Examined, Examiner};
use super::predict::Prediction;
use super::refutation::refute;
use crate::device::Device;
use crate::error::Result;
use crate::ir::Case;
use crate::model::Model;
use crate::probe::Probe;
use crate::shader::Part;
use crate::vocabulary::{CaseResult, Mode, Variant};
use foldhash::{HashMap, HashMapExt};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// `uniform` takes a workgroup for each row, and every device allows 65,535 of those.
pub const MOST_ROWS: usize = 32_768;
/// `constant-a` and its like cross every constant with every row, so few cases go at once.
const MOST_CROSSED: usize = 256;
/// An opaque form with more operands is of many integer tests: it has nothing to show, and much to load.
const MOST_OPAQUE_OPERANDS: usize = 16;

/// What is run beside the variants that are wanted, to see where folding changes a result and to lay blame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ControlRuns {
    None,
    /// The `runtime` variant or, where nothing is executed, a prediction of it.
    Unfolded,
    /// Also the probe with its constants and repeated operands hidden from the compiler.
    UnfoldedAndOpaque,
}

/// Whether a subject shares its shaders with others. That is faster, but what a compiler makes of
/// one probe can depend on the code around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Company {
    Shared,
    Alone,
    /// Shared, and then its `runtime` variant again alone. Any result that this changes comes last.
    Both,
}

/// A variant's cases, in groups that never share a shader.
pub type Rounds = Vec<Vec<Case>>;

/// One probe, and what is asked of it.
pub struct Subject {
    pub probe: Arc<Probe>,
    /// A control needs a case to be among those of `runtime`. A variant that is not wanted still
    /// takes its room in the shaders, so that a selection does not change what is compiled.
    pub cases: BTreeMap<Variant, Rounds>,
    pub wanted: Vec<Variant>,
    pub controls: ControlRuns,
    pub company: Company,
}

/// The results for a subject's `runtime` cases, and its opaque form's.
#[derive(Default)]
pub struct Unfolded {
    pub runtime: Vec<CaseResult>,
    pub opaque: Vec<CaseResult>,
}

/// One subject's results in one variant, in the order of its cases.
pub struct Results<'a> {
    /// Its place among the subjects.
    pub subject: usize,
    pub examiner: &'a Examiner,
    pub examined: &'a mut dyn Iterator<Item = (&'a Case, Examined)>,
}

/// Subjects that share their shaders, in one mode.
pub struct Experiment<'a> {
    pub subjects: &'a [Subject],
    pub mode: Mode,
    pub model: &'a Model,
}

impl Subject {
    /// The same cases for each variant.
    pub fn new(
        probe: &Arc<Probe>,
        variants: &[Variant],
        cases: &[Case],
        controls: ControlRuns,
    ) -> Self {
        let rounds = |&variant: &Variant| {
            let most = if variant.constant_operand().is_some() { MOST_CROSSED } else { MOST_ROWS };
            (variant, cases.chunks(most).map(Vec::from).collect())
        };
        let control = (controls > ControlRuns::None).then_some(&Variant::Runtime);
        Self {
            probe: probe.clone(),
            cases: variants.iter().chain(control).map(rounds).collect(),
            wanted: variants.into(),
            controls,
            company: Company::Shared,
        }
    }

    fn rounds(&self, variant: Variant) -> &[Vec<Case>] {
        self.cases.get(&variant).map_or(&[], Vec::as_slice)
    }

    /// The subject of the opaque form's run, which has no cases if there is no opaque to run.
    fn opaque(&self, device: &dyn Device) -> Self {
        let is_wanted = self.controls == ControlRuns::UnfoldedAndOpaque && device.info().executes();
        let opaque = is_wanted.then(|| crate::probe::OpaqueForm::of(&self.probe)).flatten();
        let mut subject = Self::new(&self.probe, &[], &[], ControlRuns::None);
        if let Some(opaque) =
            opaque.filter(|opaque| opaque.probe.params.len() <= MOST_OPAQUE_OPERANDS)
        {
            let hidden = |round: &Vec<Case>| round.iter().map(|case| opaque.case(case)).collect();
            let rounds = self.rounds(Variant::Runtime).iter().map(hidden).collect();
            subject.cases.insert(Variant::Runtime, rounds);
            subject.probe = opaque.probe.into();
            if self.company == Company::Alone {
                subject.company = Company::Alone;
            }
        }
        subject
    }
}

impl Experiment<'_> {
    /// Gives `each` the results of every subject and variant that is wanted, with the device for
    /// any further run. Returns each subject's unfolded results.
    pub fn run(
        &self,
        device: &mut dyn Device,
        mut each: impl FnMut(Results, &mut dyn Device) -> Result<()>,
    ) -> Result<Vec<Unfolded>> {
        let Self { subjects, mode, model } = *self;
        let unfolded = self.unfolded(device)?;
        let mut positions = vec![];
        let mut predictions = vec![];
        for subject in subjects {
            let cases = subject.rounds(Variant::Runtime).iter().flatten();
            let is_folded = subject.wanted.iter().any(|variant| variant.is_folded());
            positions.push(
                match subject.wanted.iter().all(|&variant| variant == Variant::Runtime) {
                    true => HashMap::new(),
                    false => cases.zip(0..).collect::<HashMap<_, usize>>(),
                },
            );
            predictions.push(match is_folded && subject.controls > ControlRuns::None {
                true => Prediction::new(&subject.probe, mode, device)?,
                false => None,
            });
        }

        let variants: BTreeSet<_> = subjects.iter().flat_map(|subject| &subject.wanted).collect();
        for &variant in variants {
            let is_wanted = |at: usize| subjects[at].wanted.contains(&variant);
            let case_results = match variant {
                Variant::Runtime => unfolded.iter().map(|known| known.runtime.clone()).collect(),
                _ => self.case_results(subjects, variant, is_wanted, device)?,
            };
            for (at, mut case_results) in
                case_results.into_iter().enumerate().filter(|(at, _)| is_wanted(*at))
            {
                let subject = &subjects[at];
                let Unfolded { runtime, opaque } = &unfolded[at];
                let mut examiner =
                    Examiner::new(&subject.probe, (variant, mode), model, device.info());
                examiner.prediction = predictions[at].clone().filter(|_| variant.is_folded());
                let cases = subject.rounds(variant).iter().flatten();
                refute(&examiner, cases.clone(), &mut case_results, device)?;
                let changed = match (variant, subject.company) {
                    (Variant::Runtime, Company::Both) => {
                        self.changed_alone(subject, runtime, device)?
                    }
                    _ => vec![],
                };
                let cases = cases.zip(case_results).enumerate().chain(changed);
                let examined = &mut cases.map(|(index, (case, actual))| {
                    let position = match variant {
                        Variant::Runtime => Some(index),
                        _ => positions[at].get(case).copied(),
                    };
                    let [runtime, opaque] =
                        [runtime, opaque].map(|case_results| case_results.get(position?));
                    (case, examiner.examine(case, actual, runtime, opaque))
                });
                each(Results { subject: at, examiner: &examiner, examined }, device)?;
            }
        }
        Ok(unfolded)
    }

    /// The `runtime` results that are not the `shared` ones when the subject has a shader to itself,
    /// each with its place and its case.
    fn changed_alone<'s>(
        &self,
        subject: &'s Subject,
        shared: &[CaseResult],
        device: &mut dyn Device,
    ) -> Result<Vec<(usize, (&'s Case, CaseResult))>> {
        let alone =
            self.case_results(std::slice::from_ref(subject), Variant::Runtime, |_| true, device)?;
        let results =
            subject.rounds(Variant::Runtime).iter().flatten().zip(alone.concat()).enumerate();
        let seen = |result: &CaseResult| (result.outcome(), result.bits());
        Ok(results.filter(|(at, (_, actual))| seen(actual) != seen(&shared[*at])).collect())
    }

    fn unfolded(&self, device: &mut dyn Device) -> Result<Vec<Unfolded>> {
        let is_wanted = |at: usize| !self.subjects[at].wanted.is_empty();
        let opaque_forms: Vec<_> =
            self.subjects.iter().map(|subject| subject.opaque(device)).collect();
        let runtime = self.case_results(self.subjects, Variant::Runtime, is_wanted, device)?;
        let opaque = self.case_results(&opaque_forms, Variant::Runtime, is_wanted, device)?;
        Ok(std::iter::zip(runtime, opaque)
            .map(|(runtime, opaque)| Unfolded { runtime, opaque })
            .collect())
    }

    /// For each subject that is wanted, the results of all its rounds.
    fn case_results(
        &self,
        subjects: &[Subject],
        variant: Variant,
        is_wanted: impl Fn(usize) -> bool,
        device: &mut dyn Device,
    ) -> Result<Vec<Vec<CaseResult>>> {
        let mut case_results = vec![vec![]; subjects.len()];
        let rounds = subjects.iter().map(|subject| subject.rounds(variant).len()).max();
        for round in 0..rounds.unwrap_or(0) {
            let part = |subject: &Subject| Part {
                probe: subject.probe.clone(),
                cases: subject.rounds(variant).get(round).cloned().unwrap_or_default(),
            };
            let mut parts: Vec<_> = subjects.iter().map(part).collect();
            let setup = (variant, self.mode);
            for at in (0..subjects.len()).filter(|&at| subjects[at].company == Company::Alone) {
                let (probe, cases) =
                    (parts[at].probe.clone(), std::mem::take(&mut parts[at].cases));
                if is_wanted(at) {
                    case_results[at].extend(run_cases(device, setup, probe, cases)?);
                }
            }
            let more = run_parts(device, setup, &parts, &is_wanted)?;
            case_results.iter_mut().zip(more).for_each(|(all, more)| all.extend(more));
        }
        Ok(case_results)
    }
}

/// Some cases of one probe in one variant, in shaders that hold nothing else.
pub fn examine_alone(
    probe: &Arc<Probe>,
    (variant, mode): Setup,
    model: &Model,
    cases: &[Case],
    controls: ControlRuns,
    device: &mut dyn Device,
) -> Result<Vec<Examined>> {
    let subjects = &[Subject::new(probe, &[variant], cases, controls)];
    let mut all = vec![];
    Experiment { subjects, mode, model }.run(device, |results, _| {
        all.extend(results.examined.map(|(_, examined)| examined));
        Ok(())
    })?;
    Ok(all)
}

impl ControlRuns {
    /// What it takes to tell whether a variant's result differs from the unfolded one.
    pub fn for_splits(variant: Variant) -> Self {
        if variant.is_folded() { Self::Unfolded } else { Self::None }
    }
}
