//! Finds out which of the catalogue's rewrites a compiler applies, and whether it may.
//!
//! On a device, a rewrite is applied if the probe gives the other form's bits where the two should
//! differ, and does not once its constants and repeated operands are hidden. On a compile-only
//! target, it is applied if both forms compile to the same code.

use super::batching::{listings, run_parts};
use super::examine::Examiner;
use super::tally::{BestExample, lone_violation};
use crate::device::{Device, DeviceInfo};
use crate::error::Result;
use crate::eval::Evaluator;
use crate::float::{Kind, Lanes};
use crate::ir::Case;
use crate::judge::Judgement;
use crate::model::Model;
use crate::probe::{Entry, Probe, Rewrite};
use crate::report::{Applied, Code, Example, Finding, RewriteUse, ShaderFailure};
use crate::shader::Part;
use crate::vocabulary::{Blame, CaseResult, Cause, Mode, Outcome, Variant, Verdict};
use std::sync::Arc;

/// A scalar probe with its fixed cases, and its unfolded results for them if it is wanted.
pub struct RewriteSubject<'a> {
    pub entry: &'a Entry,
    pub probe: &'a Arc<Probe>,
    pub cases: &'a [Case],
    pub runtime: &'a [CaseResult],
    pub opaque: &'a [CaseResult],
    pub wanted: bool,
}

impl<'a> RewriteSubject<'a> {
    /// One that has not been run, so that only its code can tell.
    pub fn by_code(entry: &'a Entry, probe: &'a Arc<Probe>, cases: &'a [Case]) -> Self {
        Self { entry, probe, cases, runtime: &[], opaque: &[], wanted: true }
    }
}

struct Pair<'a> {
    trial: &'a RewriteSubject<'a>,
    rewrite: &'a Rewrite,
    to: Arc<Probe>,
    mode: Mode,
    device: &'a DeviceInfo,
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
        let note = Some(format!("it compiles to the same code as {to}"));
        let example = Example { note, ..example.clone()? };
        let finding = lone_violation(
            probe,
            (Variant::Runtime, mode),
            Cause::Rewrite,
            self.judgement?,
            example,
        );
        Some(Finding { blame: Some(Blame::DriverRewrite), ..finding })
    }
}

pub fn study(
    trials: &[RewriteSubject],
    mode: Mode,
    device: &mut dyn Device,
) -> Result<RewriteResults> {
    let info = &device.info().clone();
    let mut pairs = vec![];
    for trial in trials {
        for rewrite in &trial.entry.rewrites {
            let to = Arc::new(trial.entry.rewritten(rewrite, trial.probe.ty)?);
            let can_run = |probe| info.obstacle(probe, Variant::Runtime, mode).is_none();
            if can_run(trial.probe) && can_run(&to) {
                pairs.push(Pair { trial, rewrite, to, mode, device: info });
            }
        }
    }
    if !info.shows_code() {
        let parts: Vec<_> = pairs
            .iter()
            .map(|pair| Part { probe: pair.to.clone(), cases: pair.trial.cases.into() })
            .collect();
        let results =
            run_parts(device, (Variant::Runtime, mode), &parts, |at| pairs[at].trial.wanted)?;
        let wanted = pairs.iter().zip(results).filter(|(pair, _)| pair.trial.wanted);
        let rewrites = wanted.map(|(pair, results)| pair.by_results(&results));
        return Ok(RewriteResults { rewrites: rewrites.collect(), ..RewriteResults::default() });
    }
    let mut study = RewriteResults::default();
    let trials: Vec<_> = trials.iter().filter(|trial| trial.wanted).collect();
    let pairs: Vec<_> = pairs.iter().filter(|pair| pair.trial.wanted).collect();
    let before =
        listings(device, &trials.iter().map(|trial| trial.probe).collect::<Vec<_>>(), mode)?;
    let after = listings(device, &pairs.iter().map(|pair| &pair.to).collect::<Vec<_>>(), mode)?;
    for (trial, code) in trials.into_iter().zip(before) {
        let Ok(code) = code else { continue };
        let mut finding = None;
        study.code.push(Code::new(trial.probe, mode, &code));
        for (pair, other) in
            pairs.iter().zip(&after).filter(|(pair, _)| std::ptr::eq(pair.trial, trial))
        {
            let same = other.as_ref().ok().map(|other| other.text == code.text);
            if let Err((outcome @ (Outcome::Crash | Outcome::Timeout), why)) = other {
                study.shader_failures.push(ShaderFailure {
                    cells: vec![trial.probe.id().cell(Variant::Runtime, mode)],
                    outcome: *outcome,
                    message: format!("on {}, the other form of a rewrite: {why}", pair.to.name),
                    flaky: false,
                });
            }
            let judged = pair.by_code(same);
            finding = finding.or_else(|| judged.finding(trial.probe));
            study.rewrites.push(judged.rewrite);
        }
        study.findings.extend(finding);
    }
    Ok(study)
}

impl Pair<'_> {
    /// The cases on which the forms' references differ, with both references.
    fn witnesses(&self) -> Vec<(usize, Lanes, Lanes)> {
        let [from, to] = [self.trial.probe, &self.to]
            .map(|probe| Evaluator::new(probe, &Model::ieee(), Variant::Runtime, self.mode));
        let cases = self.trial.cases.iter().enumerate();
        let both = cases.map(|(at, case)| (at, from.evaluate(case), to.evaluate(case)));
        both.filter(|(_, from, to)| from != to).collect()
    }

    /// The worst of some results, taken as results of `probe`.
    fn worst(&self, probe: &Arc<Probe>, results: Vec<(usize, CaseResult)>) -> Judged {
        let Self { mode, device, .. } = *self;
        let examiner = Examiner::new(probe, (Variant::Runtime, mode), &Model::ieee(), device);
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

    fn by_code(&self, same: Option<bool>) -> Judged {
        let witnesses = self.witnesses();
        // What the code gave where it was executed, and otherwise what the other form means.
        let runtime = if same == Some(true) { self.trial.runtime } else { &[] };
        let executed = |at: usize| runtime.get(at).filter(|actual| actual.bits().is_some());
        let result = |at, to| executed(at).cloned().unwrap_or(CaseResult::Bits(to));
        let results = witnesses.iter().map(|&(at, _, to)| (at, result(at, to)));
        let mut forward = self.worst(self.trial.probe, results.collect());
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
            if self.worst(&self.to, results.collect()).rewrite.verdict != Verdict::Violation {
                *applied = Applied::CannotTell;
            }
        }
        forward
    }

    fn by_results(&self, other: &[CaseResult]) -> RewriteUse {
        let RewriteSubject { probe, cases, runtime, opaque, .. } = self.trial;
        let scalar = probe.result().scalar;
        let alike = |a: Lanes, b: Lanes| a == b || (scalar.is_nan(a[0]) && scalar.is_nan(b[0]));
        let witnesses = self.witnesses();
        let mut evidence = vec![];
        let mut refuted = false;
        for &(at, reference, _) in &witnesses {
            let Some((got, rewritten)) = runtime[at].bits().zip(other[at].bits()) else { continue };
            // Without an opaque form, a flush or a NaN's bits could be the instructions' own doing.
            let is_compilers = match opaque.get(at).and_then(CaseResult::bits) {
                Some(control) => control != got && got != reference,
                None => !alike(got, reference) && probe.kind_of(&cases[at]) != Kind::Subnormal,
            };
            refuted |= !alike(got, rewritten) || (got == reference && got != rewritten);
            evidence
                .extend((got == rewritten && is_compilers).then_some((at, CaseResult::Bits(got))));
        }
        if !refuted && !evidence.is_empty() {
            let shown = self.worst(probe, evidence).rewrite;
            return RewriteUse { applied: Applied::Yes, ..shown };
        }
        let results = witnesses.iter().map(|&(at, _, to)| (at, CaseResult::Bits(to)));
        let applied = if refuted { Applied::No } else { Applied::CannotTell };
        RewriteUse { applied, example: None, ..self.worst(probe, results.collect()).rewrite }
    }
}
