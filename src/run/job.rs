//! Runs one job: chooses its probes' cases, runs them, and writes its part of the report.

use super::declarations::false_notes;
use super::examine::{Examined, Examiner};
use super::experiment::{
    Company, ControlRuns, Experiment, MOST_ROWS, Results, Subject, examine_alone,
};
use super::fold::{FoldVerdict, check_fold};
use super::functions::{ResultCounts, function_code, function_result};
use super::plan::{Job, Plan};
use super::rewrites::{self, RewriteSubject};
use super::tally::{BestExample, Tally};
use super::trace::Tracer;
use super::unfolded::misfolded;
use super::validity::invalid_spirv;
use crate::device::Device;
use crate::error::Result;
use crate::float::Kind;
use crate::ir::Case;
use crate::operands::{Cases, Reached, boundary_cases, function_cases, reach};
use crate::probe::{Entry, Probe};
use crate::report::{ClassTally, ProbeInfo, Report};
use crate::vocabulary::{Difference, Level, Mode, Outcome, Variant, Verdict};
use foldhash::{HashSet, HashSetExt};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::sync::Arc;

/// What a job keeps about one probe beside its [`Subject`].
pub(super) struct ProbeTally<'a> {
    entry: &'a Entry,
    /// How many of each variant's cases are fixed. Those come first.
    fixed: BTreeMap<Variant, usize>,
    classes: BTreeMap<Kind, (ClassTally, BestExample)>,
    counts: ResultCounts,
}

/// Each variant's cases. Those of `runtime` include every other's, so that each has a control.
fn cases_of(
    plan: &Plan,
    (at, probe): (usize, &Probe),
    mode: Mode,
    device: &dyn Device,
) -> (BTreeMap<Variant, Cases>, Reached) {
    let entry = &plan.catalogue.entries[at];
    let settings = &plan.settings;
    let level = |variant| match &entry.found {
        Some(function)
            if function.is_incidental
                && variant != Variant::Runtime
                && settings.level == Level::Standard =>
        {
            Level::Quick
        }
        _ => settings.level,
    };
    let of = |variant| match &entry.found {
        Some(function) => {
            (variant, function_cases(&function.probe, variant, level(variant), settings.seed))
        }
        None => (variant, Cases::new(entry, probe, variant, settings.level, settings.seed)),
    };
    let mut cases: BTreeMap<_, _> = plan.variants(at, probe, mode).into_iter().map(of).collect();
    let mut reached = Reached::default();
    if entry.is_users() && cases.keys().any(|&variant| plan.selects(probe, variant, mode)) {
        let mut boundaries = boundary_cases(probe, settings.level);
        let usual = cases.values().flat_map(|listed| &listed.fixed);
        reached = reach(probe, usual.interleave(&boundaries), settings.level);
        boundaries.splice(..0, reached.cases.iter().cloned());
        for (&variant, listed) in &mut cases {
            let most = most_boundaries(variant, level(variant));
            listed.extra.extend(boundaries.iter().take(most).cloned());
        }
    }
    if let Some(witness) = entry.witness()
        && let Some(listed) = cases.get_mut(&witness.variant)
    {
        listed.extra.extend(witness.case(probe));
    }
    // A page of another version may have run cases that this one would not.
    for (&variant, listed) in &mut cases {
        let Some(recorded) = device.recorded_cases(probe, variant) else { continue };
        let planned: HashSet<_> = listed.random.iter().collect();
        listed.extra.extend(recorded.into_iter().filter(|case| !planned.contains(case)));
    }
    for Cases { fixed, random, extra } in cases.values_mut().filter(|_| !probe.bounds.is_empty()) {
        for listed in [fixed, random, extra] {
            *listed = listed.drain(..).map(|case| probe.confined(case)).unique().collect();
        }
    }
    for Cases { fixed, extra, .. } in cases.values_mut().filter(|listed| !listed.extra.is_empty()) {
        let mut seen: HashSet<_> = fixed.iter().cloned().collect();
        extra.retain(|case| seen.insert(case.clone()));
    }
    let mut seen = HashSet::new();
    let mut all = |kind: fn(&Cases) -> &Vec<Case>| {
        cases.values().flat_map(kind).filter(|case| seen.insert(*case)).cloned().collect()
    };
    let runtime = Cases {
        fixed: all(|listed| &listed.fixed),
        random: all(|listed| &listed.random),
        extra: all(|listed| &listed.extra),
    };
    cases.entry(Variant::Runtime).and_modify(|listed| *listed = runtime);
    (cases, reached)
}

/// A case costs a copy of the probe's code where one of its operands is a constant.
fn most_boundaries(variant: Variant, level: Level) -> usize {
    let counts = match variant {
        Variant::Runtime => return usize::MAX,
        Variant::Uniform => [256, 512, 4000],
        Variant::Undef => return 0,
        _ if variant.all_constant() => [8, 24, 200],
        _ => [6, 12, 100],
    };
    counts[level as usize]
}

pub(super) fn prepare<'a>(
    plan: &'a Plan,
    &(at, ref probe): &(usize, Arc<Probe>),
    mode: Mode,
    device: &dyn Device,
) -> (Subject, ProbeTally<'a>) {
    let (cases, reach) = cases_of(plan, (at, probe), mode, device);
    let probe_tally = ProbeTally {
        entry: &plan.catalogue.entries[at],
        fixed: cases.iter().map(|(&variant, cases)| (variant, cases.fixed.len())).collect(),
        classes: BTreeMap::new(),
        counts: ResultCounts::new(reach),
    };
    let rounds = |(variant, Cases { fixed, random, extra })| {
        let rounds = match variant {
            Variant::Runtime => vec![[fixed, random, extra].concat()],
            // Compiled apart, so that nothing else can change what the driver folds beside a fixed case.
            Variant::Constant => vec![fixed, random, extra],
            Variant::Uniform => {
                [fixed, random, extra].concat().chunks(MOST_ROWS).map(Vec::from).collect()
            }
            _ => vec![[fixed, random].concat(), extra],
        };
        (variant, rounds)
    };
    let subject = Subject {
        probe: probe.clone(),
        wanted: cases.keys().copied().filter(|&each| plan.selects(probe, each, mode)).collect(),
        cases: cases.into_iter().map(rounds).collect(),
        controls: match probe.ty.lanes {
            1 => ControlRuns::UnfoldedAndOpaque,
            _ => ControlRuns::Unfolded,
        },
        company: match () {
            // llc compiles each function by itself anyway.
            _ if !plan.device.takes_shaders() => Company::Shared,
            _ if probe_tally.entry.found.is_some() => Company::Alone,
            _ if plan.device.executes() => Company::Both,
            _ => Company::Shared,
        },
    };
    (subject, probe_tally)
}

impl ProbeTally<'_> {
    fn record(
        &mut self,
        plan: &Plan,
        Results { examiner, examined, .. }: Results,
        device: &mut dyn Device,
        report: &mut Report,
    ) -> Result<()> {
        let Examiner { probe, variant, mode, .. } = examiner;
        let is_charted = *mode == Mode::Default
            && self.entry.found.is_none()
            && *variant != Variant::Undef
            && probe.ty.lanes == self.entry.types[0].lanes;
        let mut tally = Tally::new(examiner);
        tally.keeps_departures = self.entry.found.is_some();
        let fixed_cases = self.fixed[variant];
        for (index, (case, examined)) in examined.enumerate() {
            let fixed = index < fixed_cases;
            tally.add(case, &examined, fixed, 1);
            if fixed {
                tally.pin(index, case, &examined);
            }
            if self.entry.found.is_some() {
                self.counts.add(examiner, case, &examined);
            }
            if is_charted
                && matches!(examined.judgement.outcome, Outcome::Value | Outcome::NotWritten)
            {
                self.chart(examiner, case, &examined, fixed);
            }
        }
        tally.finish(report, &mut |cases| {
            // A recording would only repeat itself, which confirms nothing.
            if device.recorded_cases(probe, *variant).is_some() {
                return Ok(vec![]);
            }
            examine_alone(probe, (*variant, *mode), &plan.model, cases, ControlRuns::None, device)
        })
    }

    /// Counts a result for the class of its operands.
    fn chart(&mut self, examiner: &Examiner, case: &[u64], examined: &Examined, fixed: bool) {
        let class = examiner.probe.kind_of(case);
        let (tally, best_example) = self.classes.entry(class).or_insert_with(|| {
            let (probe, verdict) = (examiner.probe.id(), Verdict::Exact);
            let blank =
                ClassTally { probe, class, results: 0, differing: 0, verdict, example: None };
            (blank, BestExample::default())
        });
        tally.results += 1;
        if examined.judgement.difference != Some(Difference::None) || examined.is_violation() {
            tally.differing += 1;
            if best_example.offer(examiner, case, examined, fixed) {
                tally.verdict = examined.judgement.verdict.unwrap_or(Verdict::Exact);
                tally.example = Some((examiner.variant, examiner.example(case, examined)));
            }
        }
    }
}

/// Traces each compound result that is wrong or unexplained with no operand constant.
fn blame_steps(
    plan: &Plan,
    probe: &Arc<Probe>,
    entry: &Entry,
    report: &mut Report,
    device: &mut dyn Device,
) -> Result<()> {
    if !probe.body.blocks.is_empty() || probe.needs_subgroups() || probe.ops().count() < 2 {
        return Ok(());
    }
    let info = ProbeInfo::new(probe, entry.origin());
    for finding in &mut report.findings {
        let is_own = finding.variant == Variant::Runtime && finding.probe_id() == probe.id();
        if is_own
            && finding.outcome == Outcome::Value
            && finding.verdict >= Some(Verdict::Unexplained)
        {
            let case = &info.case(&finding.example)?;
            let (origin, mode) = (entry.origin(), finding.mode);
            let tracer = Tracer { probe, origin, case, mode, model: &plan.model };
            // The finding stands whether or not its steps can be run one by one.
            drop(tracer.blame(finding, device));
        }
    }
    Ok(())
}

pub fn run(plan: &Plan, job: &Job, device: &mut dyn Device) -> Result<Report> {
    let mode = job.mode;
    let mut report = plan.empty_report();
    let (subjects, mut probe_tallies): (Vec<_>, Vec<_>) =
        job.subjects.iter().map(|listed| prepare(plan, listed, mode, device)).unzip();
    let experiment = Experiment { subjects: &subjects, mode, model: &plan.model };
    let unfolded = experiment.run(device, |results, device| {
        probe_tallies[results.subject].record(plan, results, device, &mut report)
    })?;

    for (subject, probe_tally) in subjects.iter().zip(&probe_tallies) {
        blame_steps(plan, &subject.probe, probe_tally.entry, &mut report, device)?;
    }

    let mut trials = vec![];
    for ((subject, probe_tally), unfolded) in subjects.iter().zip(&probe_tallies).zip(&unfolded) {
        let Some(&fixed) = probe_tally.fixed.get(&Variant::Runtime) else { continue };
        if subject.probe.ty.lanes == 1 && probe_tally.entry.found.is_none() {
            trials.push(RewriteSubject {
                entry: probe_tally.entry,
                probe: &subject.probe,
                cases: &subject.cases[&Variant::Runtime][0][..fixed],
                runtime: &unfolded.runtime,
                opaque: &unfolded.opaque,
                wanted: subject.wanted.contains(&Variant::Runtime),
            });
        }
    }
    let study = rewrites::study(&trials, mode, device)?;
    report.summary.add_violations(study.findings.len() as u64);
    report.findings.extend(study.findings);
    report.summary.violations += study.shader_failures.len() as u64;
    report.shader_failures.extend(study.shader_failures);
    (report.run.rewrites, report.run.code) = (study.rewrites, study.code);
    report.run.claims = super::claims::check(plan, &trials, mode);

    let mut compiled = vec![];
    for (Subject { probe, wanted, .. }, probe_tally) in subjects.iter().zip(probe_tallies) {
        if let Some(finding) =
            wanted.iter().find_map(|&variant| invalid_spirv(probe, variant, mode, &plan.device))
        {
            report.summary.add_violations(1);
            report.findings.push(finding);
        }
        if !wanted.is_empty() {
            let info = ProbeInfo::new(probe, probe_tally.entry.origin());
            if let Some(function) = &probe_tally.entry.found {
                let counts = (probe_tally.counts, plan.left_out(probe_tally.entry, probe, mode));
                let mut result =
                    function_result((&function.of, probe), &info, counts, &report, device)?;
                if let Some(source) = &function.source {
                    let check = |source: &Arc<Probe>| {
                        let (forms, setup) = ([&**source, &function.probe], (wanted[0], mode));
                        match source.traits().is_spirv {
                            true => misfolded(forms, setup, &plan.settings)
                                .map(|finding| FoldVerdict::Violation(finding.into())),
                            false => Some(check_fold(forms, setup, &plan.settings)),
                        }
                    };
                    let verdict = source
                        .as_ref()
                        .map_or_else(|why| Some(FoldVerdict::Undecided(why.clone())), check);
                    verdict
                        .into_iter()
                        .for_each(|verdict| verdict.record(&mut result, &mut report));
                }
                if probe.traits().compiles_functions_apart && result.results + result.unbounded > 0
                {
                    compiled.push(probe);
                }
                report.check.functions.push(result);
            }
            report.probes.insert(probe.id(), info);
            // The tests do this for the built-in catalogue.
            if probe_tally.entry.is_users() {
                report.run.false_notes.extend(false_notes(probe_tally.entry, probe)?);
            }
            report.run.classes.extend(probe_tally.classes.into_values().map(|(tally, _)| tally));
        }
    }
    report.run.code.extend(function_code(&compiled, mode, device)?);
    Ok(report)
}
