//! Which of the catalogue's rewrites a compiler applies, and whether it may.
//!
//! On a device, a rewrite is applied if the probe gives the other form's bits where the two should
//! differ, and does not once its constants and repeated operands are hidden. On a compile-only
//! target, it is applied if both forms compile to the same code.

use super::batching::{listings, run_parts};
use super::examine::Examiner;
use super::tally::BestExample;
use crate::device::Device;
use crate::error::Result;
use crate::float::{Kind, Lanes};
use crate::judge::Judgement;
use crate::model::{Evaluator, Model};
use crate::probe::{Case, Entry, Probe, Rewrite};
use crate::report::{Applied, Code, Example, Finding, RewriteUse, ShaderFailure};
use crate::shader::Part;
use crate::vocabulary::{Blame, CaseResult, Cause, Mode, Outcome, Variant, Verdict};
use std::sync::Arc;

/// A scalar probe with its fixed cases, and its unfolded results for them if it is wanted.
pub struct Trial<'a> {
    pub entry: &'a Entry,
    pub probe: &'a Arc<Probe>,
    pub cases: &'a [Case],
    pub runtime: &'a [CaseResult],
    pub opaque: &'a [CaseResult],
    pub wanted: bool,
}

struct Pair<'a> {
    trial: &'a Trial<'a>,
    rewrite: &'a Rewrite,
    to: Arc<Probe>,
}

fn pairs<'a>(trials: &'a [Trial], device: &dyn Device, mode: Mode) -> Result<Vec<Pair<'a>>> {
    let mut pairs = vec![];
    for trial in trials {
        for rewrite in &trial.entry.rewrites {
            let to = Arc::new(trial.entry.rewritten(rewrite, trial.probe.ty)?);
            let can_run = [trial.probe, &to]
                .iter()
                .all(|probe| device.info().obstacle(probe, Variant::Runtime, mode).is_none());
            pairs.extend(can_run.then_some(Pair { trial, rewrite, to }));
        }
    }
    Ok(pairs)
}

#[derive(Default)]
pub struct RewriteResults {
    pub rewrites: Vec<RewriteUse>,
    pub code: Vec<Code>,
    /// The rewrites that the code shows and the rules forbid, one for each probe. On a device, the
    /// results that show such a rewrite are findings already.
    pub findings: Vec<Finding>,
    /// The compiler's crashes on the other forms, which leave their rewrites unchecked.
    pub shader_failures: Vec<ShaderFailure>,
}

/// A rewrite with its worst result.
struct Judged {
    rewrite: RewriteUse,
    judgement: Option<Judgement>,
}

impl Judged {
    fn finding(&self, probe: &Probe) -> Option<Finding> {
        let RewriteUse { applied, verdict, mode, ref example, ref to, .. } = self.rewrite;
        (applied == Applied::Yes && verdict == Verdict::Violation).then_some(())?;
        let judgement = self.judgement?;
        let note = Some(format!("it compiles to the same code as {to}"));
        Some(Finding {
            id: probe.id().cell(Variant::Runtime, mode).finding(Cause::Rewrite).to_string(),
            probe: probe.name.clone(),
            ty: probe.ty,
            variant: Variant::Runtime,
            mode,
            outcome: judgement.outcome,
            difference: judgement.difference,
            verdict: judgement.verdict,
            rule: judgement.rule,
            blame: Some(Blame::DriverRewrite),
            count: 1,
            splits: 0,
            violations: 1,
            undecided: 0,
            max_ulp: judgement.ulp,
            // Each form was compiled by itself.
            held_alone: Some(true),
            unpinned: false,
            example: Example { note, ..example.clone()? },
        })
    }
}

pub fn study(trials: &[Trial], mode: Mode, device: &mut dyn Device) -> Result<RewriteResults> {
    let pairs = pairs(trials, device, mode)?;
    if !device.info().shows_code() {
        let parts: Vec<_> = pairs
            .iter()
            .map(|pair| Part { probe: pair.to.clone(), cases: pair.trial.cases.into() })
            .collect();
        let case_results =
            run_parts(device, (Variant::Runtime, mode), &parts, |at| pairs[at].trial.wanted)?;
        let wanted = pairs.iter().zip(case_results).filter(|(pair, _)| pair.trial.wanted);
        let rewrites =
            wanted.map(|(pair, case_results)| pair.by_results(&case_results, mode, device));
        return Ok(RewriteResults { rewrites: rewrites.collect(), ..RewriteResults::default() });
    }
    let mut study = RewriteResults::default();
    let trials: Vec<_> = trials.iter().filter(|trial| trial.wanted).collect();
    let pairs: Vec<_> = pairs.iter().filter(|pair| pair.trial.wanted).collect();
    let before =
        listings(device, &trials.iter().map(|trial| trial.probe).collect::<Vec<_>>(), mode)?;
    let after = listings(device, &pairs.iter().map(|pair| &pair.to).collect::<Vec<_>>(), mode)?;
    for (trial, own) in trials.into_iter().zip(before) {
        let Ok(own) = own else { continue };
        let mut finding = None;
        study.code.push(Code::new(trial.probe, mode, &own));
        for (pair, other) in
            pairs.iter().zip(&after).filter(|(pair, _)| std::ptr::eq(pair.trial, trial))
        {
            let same = other.as_ref().ok().map(|other| other.text == own.text);
            if let Err((outcome @ (Outcome::Crash | Outcome::Timeout), why)) = other {
                study.shader_failures.push(ShaderFailure {
                    cells: vec![trial.probe.id().cell(Variant::Runtime, mode)],
                    outcome: *outcome,
                    message: format!("on {}, the other form of a rewrite: {why}", pair.to.name),
                    flaky: false,
                });
            }
            let judged = pair.by_code(same, mode, device);
            finding = finding.or_else(|| judged.finding(trial.probe));
            study.rewrites.push(judged.rewrite);
        }
        study.findings.extend(finding);
    }
    Ok(study)
}

impl Pair<'_> {
    /// The cases on which the forms' references differ, with both references.
    fn witnesses(&self, mode: Mode) -> Vec<(usize, Lanes, Lanes)> {
        let [from, to] = [self.trial.probe, &self.to]
            .map(|probe| Evaluator::new(probe, &Model::ieee(), Variant::Runtime, mode));
        let both = self
            .trial
            .cases
            .iter()
            .enumerate()
            .map(|(at, case)| (at, from.evaluate(case), to.evaluate(case)));
        both.filter(|(_, from, to)| from != to).collect()
    }

    /// The worst of some results, taken as results of `probe`.
    fn worst(
        &self,
        probe: &Arc<Probe>,
        results: impl Iterator<Item = (usize, CaseResult)>,
        mode: Mode,
        device: &dyn Device,
    ) -> Judged {
        let examiner = Examiner::new(probe, Variant::Runtime, mode, &Model::ieee(), device.info());
        let mut best_example = BestExample::default();
        for (at, actual) in results {
            let case = &self.trial.cases[at];
            best_example.offer(&examiner, case, &examiner.examine(case, actual, None, None), true);
        }
        let differs = match &self.rewrite.flushing {
            Some(flushing) if mode == Mode::Flush => flushing,
            _ => &self.rewrite.differs,
        };
        let judgement = best_example.best.as_ref().map(|(_, examined)| examined.judgement);
        let rewrite = RewriteUse {
            from: self.trial.probe.id(),
            to: self.to.name.clone(),
            mode,
            applied: Applied::CannotTell,
            differs: differs.iter().copied().collect(),
            verdict: judgement.and_then(|judgement| judgement.verdict).unwrap_or(Verdict::Exact),
            example: best_example.best.map(|(case, examined)| examiner.example(&case, &examined)),
        };
        Judged { rewrite, judgement }
    }

    fn by_code(&self, same: Option<bool>, mode: Mode, device: &dyn Device) -> Judged {
        let witnesses = self.witnesses(mode);
        // What the code gave where it was executed, and otherwise what the other form means.
        let executed = |at: usize| {
            self.trial
                .runtime
                .get(at)
                .filter(|actual| same == Some(true) && actual.bits().is_some())
        };
        let results = witnesses
            .iter()
            .map(|&(at, _, to)| (at, executed(at).cloned().unwrap_or(CaseResult::Bits(to))));
        let mut forward = self.worst(self.trial.probe, results, mode, device);
        let RewriteUse { applied, verdict, .. } = &mut forward.rewrite;
        *applied =
            same.map_or(Applied::CannotTell, |same| if same { Applied::Yes } else { Applied::No });
        // Equal code does not say which form became the other, so either direction excuses it,
        // unless the other form is one intrinsic or less and so cannot have grown into this one.
        let is_settled = self.to.ops().count() == 0
            || self.to.needs_llvm()
            || witnesses.iter().all(|&(at, ..)| executed(at).is_some());
        if same == Some(true) && *verdict == Verdict::Violation && !is_settled {
            let results = witnesses.iter().map(|&(at, from, _)| (at, CaseResult::Bits(from)));
            if self.worst(&self.to, results, mode, device).rewrite.verdict != Verdict::Violation {
                *applied = Applied::CannotTell;
            }
        }
        forward
    }

    fn by_results(&self, other: &[CaseResult], mode: Mode, device: &dyn Device) -> RewriteUse {
        let Trial { probe, cases, runtime, opaque, .. } = self.trial;
        let format = probe.result().scalar.format();
        let alike = |a: Lanes, b: Lanes| {
            a == b || format.is_some_and(|format| format.is_nan(a[0]) && format.is_nan(b[0]))
        };
        let witnesses = self.witnesses(mode);
        let mut evidence = vec![];
        let mut refuted = false;
        for &(at, reference, _) in &witnesses {
            let Some((got, rewritten)) = runtime[at].bits().zip(other[at].bits()) else { continue };
            // Without a twin, a flush or a NaN's bits could be the instructions' own doing.
            let is_compilers = match opaque.get(at).and_then(CaseResult::bits) {
                Some(control) => control != got && got != reference,
                None => !alike(got, reference) && probe.kind_of(&cases[at]) != Kind::Subnormal,
            };
            refuted |= !alike(got, rewritten) || (got == reference && got != rewritten);
            evidence
                .extend((got == rewritten && is_compilers).then_some((at, CaseResult::Bits(got))));
        }
        match (refuted, evidence.is_empty()) {
            (false, false) => RewriteUse {
                applied: Applied::Yes,
                ..self.worst(probe, evidence.into_iter(), mode, device).rewrite
            },
            _ => {
                let applied = if refuted { Applied::No } else { Applied::CannotTell };
                RewriteUse {
                    applied,
                    example: None,
                    ..self
                        .worst(
                            probe,
                            witnesses.iter().map(|&(at, _, to)| (at, CaseResult::Bits(to))),
                            mode,
                            device,
                        )
                        .rewrite
                }
            }
        }
    }
}
