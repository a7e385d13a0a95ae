//! What a job's results say of one function of a user's file.

use super::batching::listings;
use super::examine::{Examined, Examiner};
use crate::device::{Device, Fault};
use crate::error::Result;
use crate::operands::complexity;
use crate::probe::{FunctionName, Probe};
use crate::report::{Code, Finding, FunctionResult, FunctionStatus, ProbeInfo, Report};
use crate::shader::Batch;
use crate::vocabulary::{Mode, Outcome, Variant, Verdict};
use std::sync::Arc;

/// Counts of one probe's results.
#[derive(Clone, Copy, Default)]
pub struct Proof {
    pub judged: u64,
    /// Poison or `undef`.
    pub open: u64,
    /// Those that no value could have made wrong, though they are defined.
    pub unbounded: u64,
    /// Those of `judged` for which not every operand was constant.
    pub unfolded: u64,
}

/// WGSL's judge calls the reference's own bits exact without asking whether any others were forbidden.
fn could_fail(examiner: &Examiner, case: &[u64], examined: &Examined) -> bool {
    match examined.judgement.verdict {
        Some(Verdict::Exact) if examiner.probe.ir.is_none() => examiner.judge.is_bounded(case),
        verdict => verdict != Some(Verdict::Unspecified),
    }
}

impl Proof {
    pub fn add(&mut self, examiner: &Examiner, case: &[u64], examined: &Examined) {
        let variant = examiner.variant;
        if variant == Variant::Undef || examined.actual.bits().is_none() {
            return;
        }
        if examined.is_open {
            self.open += 1;
        } else if !could_fail(examiner, case, examined) {
            self.unbounded += 1;
        } else {
            self.judged += 1;
            self.unfolded += u64::from(!variant.all_constant());
        }
    }
}

/// The machine code of each function as it was written, by which `diff` sees what a patch changed.
pub fn function_code(
    probes: &[&Arc<Probe>],
    mode: Mode,
    device: &mut dyn Device,
) -> Result<Vec<Code>> {
    let listings = probes.iter().zip(listings(device, probes, mode)?);
    Ok(listings
        .filter_map(|(probe, listing)| Some(Code::new(probe, mode, &listing.ok()?)))
        .collect())
}

/// Why nothing can be said of a function that has no violation, if that is so.
fn why_skipped(findings: &[&Finding], proof: Proof, must_execute: bool) -> Option<String> {
    if proof.unfolded > 0 || (proof.judged > 0 && !must_execute) {
        return None;
    }
    let missing = findings.iter().filter(|finding| finding.outcome != Outcome::Value);
    let first = missing.min_by_key(|finding| (finding.variant, std::cmp::Reverse(finding.count)));
    let is_open = proof.open + proof.unbounded > 0
        && first.is_none_or(|finding| finding.variant != Variant::Runtime);
    let first = if is_open { None } else { first };
    Some(match first {
        Some(finding) => finding.example.note.clone().unwrap_or(finding.outcome.to_string()),
        None if proof.unbounded > 0 => {
            "it ran, but no bound is set on its results, as for afn or a determinant".into()
        }
        None => "every result is poison or undefined".into(),
    })
}

/// `report` is the job's, and `executes` says whether unfolded code was to be run.
pub fn function_result(
    (of, probe): (&FunctionName, &Arc<Probe>),
    info: &ProbeInfo,
    (proof, executes): (Proof, bool),
    report: &Report,
    device: &mut dyn Device,
) -> Result<FunctionResult> {
    let findings: Vec<_> =
        report.findings.iter().filter(|finding| finding.probe == probe.name).collect();
    let case = |finding: &Finding| info.case(&finding.example).unwrap_or_default();
    let violations = findings.iter().filter(|finding| finding.violations > 0);
    // What shows with no constant at all is the plainest.
    let worst = violations.min_by_key(|finding| {
        (
            finding.variant != Variant::Runtime,
            finding.held_alone == Some(false),
            std::cmp::Reverse(finding.difference),
            complexity(probe, &case(finding)),
        )
    });
    let why = if worst.is_none() { why_skipped(&findings, proof, executes) } else { None };
    let mut code = None;
    if let Some(finding) = worst.filter(|finding| finding.outcome == Outcome::Value) {
        match device.listings(&Batch::of(probe, finding.variant, finding.mode, vec![case(finding)]))
        {
            Err(Fault::Fatal(error)) => return Err(error),
            listings => code = listings.unwrap_or_default().pop().map(|listing| listing.text),
        }
    }
    Ok(FunctionResult {
        file: of.file.clone(),
        name: of.name.clone(),
        status: match (worst, &why) {
            (Some(_), _) => FunctionStatus::Violation,
            (_, Some(_)) => FunctionStatus::Skipped,
            _ => FunctionStatus::Passed,
        },
        why,
        probes: vec![probe.id()],
        results: proof.judged,
        poison: proof.open,
        unbounded: proof.unbounded,
        finding: worst.map(|finding| finding.id.clone()),
        code,
    })
}
