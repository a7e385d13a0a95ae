//! One job, from its probes' cases to its part of the report.

use super::batching::{answer, ask};
use super::examine::{Examined, Examiner};
use super::plan::{Job, Plan};
use super::predict::Prediction;
use super::rewrites::{self, Trial};
use super::tally::{Exemplar, Tally};
use crate::device::Device;
use crate::error::Result;
use crate::float::Kind;
use crate::operands::Cases;
use crate::probe::{Case, Entry, Origin, Probe};
use crate::report::{ClassTally, ProbeInfo, Report};
use crate::shader::Part;
use crate::terms::{Answer, Difference, Mode, Outcome, Variant, Verdict};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

/// Which of a variant's cases go into one round of shaders.
type Pick = fn(&Cases) -> Vec<Case>;

/// One probe of a job.
struct Subject<'a> {
    entry: &'a Entry,
    probe: &'a Arc<Probe>,
    selected: Vec<Variant>,
    /// Those of `runtime` include every other variant's, so that each has an unfolded result.
    cases: BTreeMap<Variant, Cases>,
    /// The `runtime` cases, fixed and then random, and each one's position among them.
    unfolded: Vec<Case>,
    position: HashMap<Case, usize>,
    runtime: Vec<Answer>,
    opaque: Vec<Answer>,
    prediction: Option<Prediction>,
    classes: BTreeMap<Kind, ClassCount>,
}

#[derive(Default)]
struct ClassCount {
    results: u64,
    differing: u64,
    exemplar: Exemplar,
    shown: Option<(Variant, crate::report::Example)>,
}

impl<'a> Subject<'a> {
    fn new(plan: &'a Plan, (at, probe): &'a (usize, Arc<Probe>), mode: Mode) -> Self {
        let (entry, variants) = (&plan.catalogue.entries[*at], plan.variants(*at, probe, mode));
        let of = |&variant: &Variant| {
            (variant, Cases::new(entry, probe, variant, plan.settings.level, plan.settings.seed))
        };
        let (mut cases, mut all): (BTreeMap<_, _>, _) =
            (variants.iter().map(of).collect(), Cases::default());
        let mut seen = HashSet::new();
        all.fixed.extend(
            cases
                .values()
                .flat_map(|cases| &cases.fixed)
                .filter(|case| seen.insert(*case))
                .cloned(),
        );
        all.random.extend(
            cases
                .values()
                .flat_map(|cases| &cases.random)
                .filter(|case| seen.insert(*case))
                .cloned(),
        );
        let unfolded = if cases.contains_key(&Variant::Runtime) {
            [&all.fixed[..], &all.random].concat()
        } else {
            vec![]
        };
        cases.entry(Variant::Runtime).and_modify(|own| *own = all);
        Self {
            entry,
            probe,
            selected: variants
                .into_iter()
                .filter(|&variant| plan.selects(probe, variant, mode))
                .collect(),
            cases,
            position: unfolded.iter().cloned().zip(0..).collect(),
            unfolded,
            runtime: vec![],
            opaque: vec![],
            prediction: None,
            classes: BTreeMap::new(),
        }
    }

    fn part(&self, variant: Variant, pick: Pick) -> Part {
        Part {
            probe: self.probe.clone(),
            cases: self.cases.get(&variant).map(pick).unwrap_or_default(),
        }
    }

    /// `answers` has those of the fixed cases and then those of the random ones.
    fn record(
        &mut self,
        examiner: &Examiner,
        answers: Vec<Answer>,
        device: &mut dyn Device,
        report: &mut Report,
    ) -> Result<()> {
        let (variant, mode, mut tally) = (examiner.variant, examiner.mode, Tally::new(examiner));
        let cases = &self.cases[&variant];
        for (index, (case, answer)) in
            cases.fixed.iter().chain(&cases.random).zip(answers).enumerate()
        {
            let at = self.position.get(case).copied().unwrap_or(usize::MAX);
            let (examined, fixed) = (
                examiner.examine(case, answer, self.runtime.get(at), self.opaque.get(at)),
                index < cases.fixed.len(),
            );
            tally.add(case, &examined, fixed, 1);
            if fixed {
                tally.pin(case, &examined);
            }
            if mode == Mode::Default
                && variant != Variant::Undef
                && self.probe.ty.lanes == self.entry.types[0].lanes
            {
                self.classes
                    .entry(self.probe.kind_of(case))
                    .or_default()
                    .add(examiner, case, &examined, fixed);
            }
        }
        tally.finish(report, |case| {
            let again = ask(device, self.probe, variant, mode, std::slice::from_ref(case))?;
            Ok(again
                .first()
                .map(|again| examiner.judge.judge(case, again).verdict == Some(Verdict::Violation)))
        })
    }
}

impl ClassCount {
    fn add(&mut self, examiner: &Examiner, case: &[u64], examined: &Examined, fixed: bool) {
        if matches!(examined.judgement.outcome, Outcome::Value | Outcome::NotWritten) {
            self.results += 1;
            if examined.judgement.difference != Some(Difference::None) || examined.is_violation() {
                self.differing += 1;
                if self.exemplar.offer(examiner, case, examined, fixed) {
                    self.shown = Some((examiner.variant, examiner.example(case, examined)));
                }
            }
        }
    }

    fn finish(self, probe: &Probe, class: Kind) -> Option<ClassTally> {
        let verdict = self
            .exemplar
            .best
            .and_then(|(_, examined)| examined.judgement.verdict)
            .unwrap_or(Verdict::Exact);
        let Self { results, differing, shown: example, .. } = self;
        (results > 0).then(|| ClassTally {
            probe: probe.id(),
            class,
            results,
            differing,
            verdict,
            example,
        })
    }
}

pub fn run(plan: &Plan, job: &Job, device: &mut dyn Device) -> Result<Report> {
    let (mode, mut report) = (job.mode, plan.empty_report());
    let mut subjects: Vec<_> =
        job.subjects.iter().map(|subject| Subject::new(plan, subject, mode)).collect();
    run_unfolded(&mut subjects, mode, device)?;
    let variants: std::collections::BTreeSet<_> =
        subjects.iter().flat_map(|subject| subject.selected.clone()).collect();
    for variant in variants {
        let mut answers: Vec<_> = subjects
            .iter()
            .map(
                |subject| {
                    if variant == Variant::Runtime { subject.runtime.clone() } else { vec![] }
                },
            )
            .collect();
        let picks: &[Pick] = match variant {
            Variant::Runtime => &[],
            // Compiled apart, so that a seed cannot change what the driver folds beside a fixed case.
            Variant::Constant => &[|cases| cases.fixed.clone(), |cases| cases.random.clone()],
            _ => &[|cases| [&cases.fixed[..], &cases.random].concat()],
        };
        for &pick in picks {
            let parts: Vec<_> =
                subjects.iter().map(|subject| subject.part(variant, pick)).collect();
            let more = answer(device, (variant, mode), &parts, |at| {
                subjects[at].selected.contains(&variant)
            })?;
            answers.iter_mut().zip(more).for_each(|(answers, more)| answers.extend(more));
        }
        for (subject, answers) in subjects
            .iter_mut()
            .zip(answers)
            .filter(|(subject, _)| subject.selected.contains(&variant))
        {
            let examiner = Examiner::new(subject.probe, variant, mode, &plan.model, &plan.device)
                .predicting(subject.prediction.clone());
            subject.record(&examiner, answers, device, &mut report)?;
        }
    }
    let mut trials = vec![];
    for subject in &subjects {
        let (entry, probe, cases) = (subject.entry, subject.probe, &subject.unfolded);
        let fixed = subject
            .cases
            .get(&Variant::Runtime)
            .filter(|_| probe.ty.lanes == 1)
            .map_or(0, |cases| cases.fixed.len());
        let wanted = subject.selected.contains(&Variant::Runtime);
        trials.extend((fixed > 0).then(|| Trial {
            entry,
            probe,
            cases: &cases[..fixed],
            runtime: &subject.runtime,
            opaque: &subject.opaque,
            wanted,
        }));
    }
    (report.rewrites, report.code) = rewrites::study(&trials, mode, device)?;
    report.claims = super::claims::check(plan, &trials, mode);
    for subject in subjects.into_iter().filter(|subject| !subject.selected.is_empty()) {
        let probe = subject.probe;
        report
            .probes
            .insert(probe.id(), ProbeInfo::new(probe, Origin::Catalogue(probe.name.clone())));
        report.classes.extend(
            subject.classes.into_iter().filter_map(|(class, count)| count.finish(probe, class)),
        );
    }
    Ok(report)
}

/// Gets the controls: `runtime` or its prediction, and each scalar probe's opaque twin.
fn run_unfolded(subjects: &mut [Subject], mode: Mode, device: &mut dyn Device) -> Result<()> {
    let plain = subjects
        .iter()
        .map(|subject| Part { probe: subject.probe.clone(), cases: subject.unfolded.clone() });
    let runs_twins = !device.info().compile_only;
    let twins = subjects.iter().map(|subject| match subject.probe.opaque_twin() {
        // A probe of many integer tests has nothing to gain from one, and much to load.
        Some(twin)
            if runs_twins && subject.probe.ty.lanes == 1 && twin.probe.params.len() <= 16 =>
        {
            Part {
                cases: subject.unfolded.iter().map(|case| twin.case(case)).collect(),
                probe: twin.probe.into(),
            }
        }
        _ => Part { probe: subject.probe.clone(), cases: vec![] },
    });
    let wanted = |at: usize| !subjects[at].selected.is_empty();
    let runtime = answer(device, (Variant::Runtime, mode), &plain.collect::<Vec<_>>(), wanted)?;
    let opaque = answer(device, (Variant::Runtime, mode), &twins.collect::<Vec<_>>(), wanted)?;
    for ((subject, runtime), opaque) in subjects.iter_mut().zip(runtime).zip(opaque) {
        (subject.runtime, subject.opaque) = (runtime, opaque);
        if subject.selected.iter().any(|variant| variant.is_folded()) {
            subject.prediction = Prediction::new(subject.probe, mode, device)?;
        }
    }
    Ok(())
}
