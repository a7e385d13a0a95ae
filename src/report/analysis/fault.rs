//! This module gathers a report's violations into faults, and says whether the report fails.
//!
//! Each violation is in exactly one fault. A known fault is gathered as our findings say. Any other
//! takes in the probes that break the same rule at the same stage and contain its operations.

use super::known::{KnownFault, known_fault, listed_fault};
use crate::device::DeviceKind;
use crate::float::Scalar;
use crate::ir::Op;
use crate::probe::Origin;
use crate::report::records::{Finding, Report};
use crate::vocabulary::{Blame, Cause, Difference, FailOn, Mode, Outcome, ProbeId, Variant};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub struct ReportedFault<'a> {
    /// Never empty, and the plainest first.
    pub findings: Vec<&'a Finding>,
    pub known: Option<&'static KnownFault>,
}

impl<'a> ReportedFault<'a> {
    /// The finding that shows it most plainly.
    pub fn plainest(&self) -> &'a Finding {
        self.findings[0]
    }

    /// Whether docs/findings.md describes it.
    pub fn is_known(&self) -> bool {
        self.known.is_some()
    }
}

/// From the most harmful to the least.
fn harm(finding: &Finding) -> u8 {
    match finding.cause() {
        cause if cause.is_fault() => 0,
        Cause::Outcome(Outcome::NotWritten | Outcome::BadCode) => 1,
        Cause::Difference(Difference::Value) => 2,
        Cause::Difference(Difference::ZeroSign) => 4,
        Cause::Difference(difference) if difference.is_of_nan_bits() => 5,
        _ => 3,
    }
}

/// A driver that dies comes first, then what any application can meet, the device's before naga's.
fn rank(fault: &ReportedFault) -> impl Ord + use<> {
    let finding = fault.plainest();
    let is_nagas = matches!(finding.blame, Some(Blame::NagaFolding | Blame::NagaSpirv));
    (
        !finding.cause().is_fault() || is_nagas,
        finding.held_alone == Some(false),
        finding.mode != Mode::Default,
        is_nagas,
        harm(finding),
        finding.ty.scalar != Scalar::F32,
        Reverse(fault.findings.iter().map(|finding| u128::from(finding.violations)).sum::<u128>()),
    )
}

/// The operations of each probe with a violation. A function that is compiled apart stands alone.
fn operations(report: &Report) -> BTreeMap<ProbeId, Vec<Op>> {
    let operations = |id: &ProbeId| {
        let info = report.probes.get(id)?;
        let is_apart = info.origin.language().traits().compiles_functions_apart;
        if is_apart { None } else { Some(info.rebuilt()?.ops().collect()) }
    };
    let probes = report.violations().map(Finding::probe_id).unique();
    probes.map(|id| (id.clone(), operations(&id).unwrap_or_default())).collect()
}

pub fn faults(report: &Report) -> Vec<ReportedFault<'_>> {
    let operations = operations(report);
    let operations = |finding: &Finding| &operations[&finding.probe_id()];
    let mut violations: Vec<_> = report.violations().collect();
    violations.sort_by_cached_key(|finding| {
        (
            finding.held_alone == Some(false),
            finding.mode != Mode::Default,
            operations(finding).len(),
            harm(finding),
            finding.ty.scalar != Scalar::F32,
            finding.ty.lanes,
            finding.mode,
            // The table of operations starts with the most familiar.
            operations(finding).clone(),
            finding.variant,
            finding.probe.len(),
        )
    });
    let shares_cause = |plain: &Finding, other: &Finding| {
        let needed = operations(plain);
        let contains_it =
            !needed.is_empty() && needed.iter().all(|op| operations(other).contains(op));
        (plain.outcome, plain.blame) == (other.outcome, other.blame)
            && (plain.probe == other.probe || (plain.rule == other.rule && contains_it))
    };
    let mut faults: Vec<ReportedFault> = vec![];
    for finding in violations {
        let known = report.known_as(finding);
        let is_its = |fault: &&mut ReportedFault| {
            fault.known == known && (known.is_some() || shares_cause(fault.plainest(), finding))
        };
        match faults.iter_mut().find(is_its) {
            Some(fault) => fault.findings.push(finding),
            None => faults.push(ReportedFault { findings: vec![finding], known }),
        }
    }
    faults.sort_by_cached_key(rank);
    faults
}

impl Report {
    /// A user's probe may go by a built-in one's name, and is known only if it has been marked so.
    pub(crate) fn known_as(&self, finding: &Finding) -> Option<&'static KnownFault> {
        match self.probe_of(finding)?.origin {
            Origin::Catalogue(_) => known_fault(finding, &self.device),
            _ => listed_fault(finding, &self.device),
        }
    }

    /// naga is the same on every device, so a fault of its that the findings list says nothing of one.
    pub(crate) fn is_excused(&self, finding: &Finding) -> bool {
        self.device.kind != DeviceKind::None
            && finding.listed.is_none()
            && self.known_as(finding).is_some_and(|known| known.family == "naga")
    }

    /// Whether the device failed a run.
    pub(crate) fn fails(&self, rule: FailOn) -> bool {
        let has_failed_whole =
            self.lasting_failures().any(|failure| failure.outcome != Outcome::InternalError);
        (has_failed_whole && rule != FailOn::Never)
            || self.findings.iter().any(|finding| finding.fails(rule) && !self.is_excused(finding))
    }

    /// What keeps a report with no violation from passing: results that are neither right nor proved
    /// wrong, and run-time code that the emulator could not execute.
    pub(crate) fn undecided(&self) -> impl Iterator<Item = &Finding> {
        let is_unexecuted = |finding: &Finding| {
            self.device.emulated
                && finding.outcome == Outcome::NotExecuted
                && finding.variant == Variant::Runtime
                && self.cell(&finding.cell_id()).is_some_and(|cell| cell.values == 0)
        };
        self.findings.iter().filter(move |finding| finding.is_undecided() || is_unexecuted(finding))
    }
}
