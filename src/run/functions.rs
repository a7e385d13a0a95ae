//! Decides the status of one function of a user's file, such as `passed`, from a job's results.

use super::batching::{listing, listings};
use super::examine::{Examined, Examiner};
use crate::device::Device;
use crate::error::Result;
use crate::eval::TooLong;
use crate::operands::{Reached, complexity};
use crate::probe::{FunctionName, Probe};
use crate::report::{Code, Finding, FunctionResult, FunctionStatus, ProbeInfo, Report};
use crate::vocabulary::{CaseResult, Mode, Outcome, Rule, Variant, Verdict};
use crate::words::counted;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Counts of one probe's results.
#[derive(Clone, Default)]
pub struct ResultCounts {
    pub judged: u64,
    /// Poison or `undef`.
    pub open: u64,
    /// Those that no value could have made wrong, though they are defined.
    pub unbounded: u64,
    pub undecided: u64,
    /// Cases for which the source does not end within the limit of steps, and the words for that.
    endless: u64,
    why_endless: String,
    /// Those of `judged` for which not every operand was constant.
    pub unfolded: u64,
    /// For each variant in which some case gave nothing to judge, the first one's outcome and cause.
    pub missing: BTreeMap<Variant, (Outcome, String)>,
    reach: Reached,
}

/// The reference's own bits are exact whether or not any others were forbidden, and a result with
/// no error bound is tested if it could have been nowhere near.
fn could_fail(examiner: &Examiner, case: &[u64], examined: &Examined) -> bool {
    match (examined.judgement.verdict, examined.judgement.rule) {
        (Some(Verdict::Exact), _) => examiner.judge.is_exact_bounded(case),
        (
            Some(Verdict::Unspecified),
            Some(Rule::LlvmIntrinsic | Rule::LlvmApproximate | Rule::OutsideDomain),
        ) => examiner.judge.is_bounded(case),
        (verdict, rule) => verdict != Some(Verdict::Unspecified) && rule != Some(Rule::Untraceable),
    }
}

/// Whether the source itself never ends for a case, as far as it is followed.
fn is_endless(examiner: &Examiner, case: &[u64], examined: &Examined) -> bool {
    examined.actual.note() == Some(TooLong::UNROLLING.to_string())
        || (examiner.probe.workgroup().is_none()
            && examiner.judge.evaluator().evaluation(case).is_err())
}

impl ResultCounts {
    pub fn new(reach: Reached) -> Self {
        Self { reach, ..Self::default() }
    }
    pub fn add(&mut self, examiner: &Examiner, case: &[u64], examined: &Examined) {
        let variant = examiner.variant;
        let outcome = examined.judgement.outcome;
        if examined.judgement.verdict.is_none() && outcome != Outcome::NotFolded {
            if examined.actual.note().is_some_and(|why| why == CaseResult::ASTRAY) {
                self.unbounded += 1;
            } else if outcome == Outcome::NotExecuted && is_endless(examiner, case, examined) {
                self.endless += 1;
                self.why_endless = examined.actual.note().unwrap_or_default();
            } else if outcome == Outcome::NotExecuted && examiner.judge.evaluator().is_open(case) {
                self.open += u64::from(variant != Variant::Undef);
            } else {
                let why = || (outcome, examined.actual.why_no_value());
                self.missing.entry(variant).or_insert_with(why);
            }
        } else if examined.judgement.is_undecided() {
            self.undecided += 1;
        } else if variant != Variant::Undef && examined.actual.bits().is_some() {
            self.add_value(examiner, case, examined);
        }
    }

    fn add_value(&mut self, examiner: &Examiner, case: &[u64], examined: &Examined) {
        if examined.is_open {
            self.open += 1;
        } else if !could_fail(examiner, case, examined) {
            self.unbounded += 1;
        } else {
            self.judged += 1;
            self.unfolded += u64::from(!examiner.variant.all_constant());
        }
    }

    /// The status of a function that has no violation, and why if it has not passed.
    fn status(
        &self,
        probe: &Probe,
        undecided: Option<&Finding>,
    ) -> (FunctionStatus, Option<String>) {
        let has_run = self.judged + self.open + self.unbounded + self.undecided > 0;
        // Code that was compiled and not executed counts in any variant.
        let is_unexecuted = |(variant, (outcome, _)): &(&Variant, &(Outcome, String))| {
            *outcome == Outcome::NotExecuted && **variant != Variant::Undef
        };
        let unfolded = self
            .missing
            .get(&Variant::Runtime)
            .or_else(|| self.missing.iter().find(is_unexecuted).map(|(_, why)| why))
            .or_else(|| self.missing.values().next().filter(|_| self.unfolded == 0));
        let why = match (unfolded, undecided) {
            (Some((Outcome::Unsupported, why)), _) if !has_run => {
                return (FunctionStatus::Skipped, Some(why.clone()));
            }
            (Some((_, why)), _) => format!("its run-time code was not judged: {why}"),
            (_, Some(finding)) => format!("{} {}", count_of(self.undecided), doubt(finding)),
            _ if self.unfolded > 0
                && self.reach.unreached.len() == self.reach.operations.max(1) =>
            {
                "no case gets to any of its float operations".into()
            }
            _ if self.unfolded > 0 => return (FunctionStatus::Passed, None),
            _ if self.judged > 0 => {
                "only its folded forms were judged, and no run-time code".into()
            }
            _ if self.unbounded > 0 => "it ran, but nothing bounds its results".into(),
            _ if self.endless > 0 => self.why_endless.clone(),
            _ if self.open > 0 && probe.body.has_indexing() => {
                "every case is undefined, or reaches past the elements that it is given".into()
            }
            _ if self.open > 0 => "every result is poison or undefined".into(),
            _ => "no variant gave a value".into(),
        };
        (FunctionStatus::Undecided, Some(why))
    }
}

fn doubt(finding: &Finding) -> &'static str {
    match finding.rule {
        Some(Rule::NowhereNear) => "nowhere near the true value, though no error bound is promised",
        Some(Rule::Untraceable) => {
            "far from the reference, with too many permitted values to follow"
        }
        _ => "right or wrong by bits that only a real chip can tell",
    }
}

fn count_of(results: u64) -> String {
    format!("{} {}", counted(results, "result"), if results == 1 { "is" } else { "are" })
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

/// `report` is the job's, and `dropped` has the variants that could not be made.
pub fn function_result(
    (of, probe): (&FunctionName, &Arc<Probe>),
    info: &ProbeInfo,
    (counts, mut dropped): (ResultCounts, BTreeMap<Variant, String>),
    report: &Report,
    device: &mut dyn Device,
) -> Result<FunctionResult> {
    let findings: Vec<_> =
        report.findings.iter().filter(|finding| finding.probe == probe.name).collect();
    let case = |finding: &Finding| info.case(&finding.example).unwrap_or_default();
    // What shows with no constant at all is the plainest.
    let plainest = |is_meant: fn(&Finding) -> bool| {
        findings.iter().copied().filter(|finding| is_meant(finding)).min_by_key(|finding| {
            (
                finding.variant != Variant::Runtime,
                finding.held_alone == Some(false),
                std::cmp::Reverse(finding.difference),
                complexity(probe, &case(finding)),
            )
        })
    };
    let violation = plainest(|finding| finding.violations > 0);
    let worst = violation.or_else(|| plainest(Finding::is_undecided));
    let (status, why) = match violation {
        Some(_) => (FunctionStatus::Violation, None),
        None => counts.status(probe, worst),
    };
    if counts.endless > 0 {
        let cases = counted(counts.endless, "case");
        dropped.insert(Variant::Runtime, format!("{} for {cases}", counts.why_endless));
    }
    dropped.extend(counts.missing.into_iter().map(|(variant, (_, why))| (variant, why)));
    let mut code = None;
    if let Some(finding) =
        worst.filter(|finding| matches!(finding.outcome, Outcome::Value | Outcome::BadCode))
    {
        let found = listing(device, (finding.variant, finding.mode), probe, &case(finding))?;
        code = found.unwrap_or_default().map(|listing| listing.text);
    }
    Ok(FunctionResult {
        file: of.file.clone(),
        name: of.name.clone(),
        status,
        why,
        probes: vec![probe.id()],
        results: counts.judged,
        poison: counts.open,
        unbounded: counts.unbounded,
        undecided: counts.undecided,
        dropped,
        unreached: counts.reach.unreached,
        refining_cases: None,
        finding: worst.map(|finding| finding.id.clone()),
        code,
    })
}
