//! This module finds what changed between a baseline, or an older report, and a new report.
//!
//! Only results for the same probe and operands are compared. A finding is in at most one list.

use super::baseline::has_lost;
use super::functions::function_changes;
use super::{Baseline, BitsChange, FunctionChange, Sides};
use crate::files::FORMAT;
use crate::report::records::{Applied, Cell, Report, ShaderFailure};
use crate::vocabulary::{Cause, CellId, Difference, FindingId, Outcome, Variant};
use itertools::Itertools;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// How many of a change's cells are searched for a case whose old bits are known.
const MOST_SEARCHED: usize = 12;

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub format: u32,
    pub old: BTreeMap<String, String>,
    pub new: BTreeMap<String, String>,
    /// For an emulated device, what a reader must know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Whether the new side's results are emulated.
    pub emulated: bool,
    /// How many cells were compared.
    pub compared: usize,
    /// Findings' ids.
    pub new_violations: Vec<FindingId>,
    pub known_violations: Vec<FindingId>,
    pub fixed: Vec<FindingId>,
    /// Violations that have come or gone though the bits are the same, since foldcheck now judges
    /// them by other rules. They fail nothing.
    pub newly_judged: Vec<FindingId>,
    pub no_longer_violations: Vec<FindingId>,
    /// Cells that the new side should have run, and lacks. They are among `changed` too.
    pub lost: Vec<CellId>,
    /// How many of the old side's cells the new one did not set out to run.
    pub left_out: usize,
    /// Whether the two sides are of different devices, whatever their drivers' versions.
    pub other_device: bool,
    /// Cells' ids, under a sentence that names the cause.
    pub changed: BTreeMap<String, Vec<CellId>>,
    /// One case with its old and new bits, under a sentence of `changed` or the id of a new or
    /// fixed violation.
    pub bits: BTreeMap<String, BitsChange>,
    /// Cells that the old side lacks, or ran with other operands.
    pub new_coverage: Vec<CellId>,
    /// Violations that fail nothing: in new coverage of the built-in catalogue, or beside a known one and from another seed.
    pub unjudged_violations: Vec<FindingId>,
    /// Cells that were flaky on either side, or in a shader that crashed or hung only once.
    pub flaky: Vec<CellId>,
    /// Faults of shaders that belong to no cell, which no baseline can excuse.
    #[serde(rename = "incidents")]
    pub shader_failures: usize,
    /// Between two reports, the user's functions whose results, verdict or code changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionChange>,
}

/// When a variant's results are computed, as the end of a sentence.
pub fn stage(variant: Variant) -> &'static str {
    match variant {
        Variant::Runtime | Variant::Uniform => "at run time",
        Variant::Literal | Variant::Override => "when the front end folds it",
        Variant::Constant | Variant::Specialized => "when folded",
        Variant::Undef => "with an undefined operand",
        _ => "with one constant operand",
    }
}

const OTHER_BITS: &str = "results differ as before, but in other bits";
const STILL_WRONG: &str = "known violations give other results";

/// What is said of a cause that has appeared, or vanished.
fn phrase(cause: Cause, appeared: bool) -> String {
    use Difference::*;
    let when = if appeared { "now" } else { "no longer" };
    match cause {
        Cause::Difference(InputFlush | OutputFlush) => format!("subnormals {when} flush"),
        Cause::Difference(NanSign | NanPayload | NanQuieting) => {
            format!("NaN bits {when} differ from the reference")
        }
        Cause::Difference(ZeroSign) => format!("zero signs {when} differ from the reference"),
        Cause::Difference(Contraction) => format!("fusion {when} differs from the reference"),
        Cause::Difference(Rounding | Value) => format!("values {when} differ from the reference"),
        Cause::NotRefused => format!("compile errors are {when} missing"),
        other => format!("cases are {when} {other}"),
    }
}

fn sentences(old: &Cell, new: &Cell) -> BTreeSet<String> {
    let kinds = |cell: &Cell, appeared| {
        cell.causes.keys().map(|&cause| phrase(cause, appeared)).collect::<BTreeSet<_>>()
    };
    let mut found =
        &(&kinds(new, true) - &kinds(old, true)) | &(&kinds(old, false) - &kinds(new, false));
    if found.is_empty() {
        found.insert(OTHER_BITS.into());
    }
    found
}

/// How many of a cell's cases were not put to the test. One that a compiler accepts and nothing
/// executes has been tested for a crash.
fn untested(cell: &Cell) -> u64 {
    let outcomes = [Outcome::Unsupported, Outcome::InternalError, Outcome::NotFolded];
    outcomes
        .map(|outcome| cell.count(Cause::Outcome(outcome)))
        .into_iter()
        .fold(0, u64::saturating_add)
}

/// Whether a violation has gone only because nothing could look for it.
fn is_unchecked(cause: Cause, cell: &Cell, report: &Report) -> bool {
    if cause == Cause::Rewrite {
        let hidden = (&cell.id.probe(), cell.id.mode, Applied::CannotTell);
        let mut rewrites = report.run.rewrites.iter();
        return rewrites.any(|rewrite| (&rewrite.from, rewrite.mode, rewrite.applied) == hidden);
    }
    // A compile-only target gives no value for an unfolded form, even when all is well.
    let owes_values = report.device.emulated || cell.id.variant.all_constant();
    owes_values
        && cell.values == 0
        && cell.causes.contains_key(&Cause::Outcome(Outcome::NotExecuted))
}

impl Changes {
    pub fn between(old: &Baseline, report: &Report) -> Self {
        let mut changes = Self::by_digests(old, report);
        changes.add_bits(&Sides { baseline: old, old: None, new: report });
        changes
    }

    /// An old report knows more than its baseline does: its examples, and its functions' code.
    pub fn between_reports(baseline: &Baseline, old: &Report, new: &Report) -> Self {
        let mut changes = Self::by_digests(baseline, new);
        changes.add_bits(&Sides { baseline, old: Some(old), new });
        changes.functions = function_changes(old, new);
        changes
    }

    fn add_bits(&mut self, sides: &Sides) {
        for id in self.new_violations.iter().chain(&self.fixed) {
            if let Some(change) = sides.of_finding(id) {
                self.bits.insert(id.to_string(), change);
            }
        }
        for (sentence, cells) in &self.changed {
            let plainest =
                cells.iter().sorted_by_key(|cell| (cell.ty.lanes, cell.mode, cell.name().len()));
            let is_general = [OTHER_BITS, STILL_WRONG].iter().any(|end| sentence.contains(end));
            let is_meant = |cause: Cause| {
                is_general
                    || [true, false].iter().any(|&now| sentence.contains(&phrase(cause, now)))
            };
            let mut searched = plainest.take(MOST_SEARCHED);
            if let Some(change) = searched.find_map(|cell| sides.simplest(cell, is_meant)) {
                self.bits.insert(sentence.clone(), change);
            }
        }
    }

    fn by_digests(old: &Baseline, report: &Report) -> Self {
        let new = Baseline::of(report);
        let is_inexcusable = |failure: &&ShaderFailure| report.failure_ids(failure).is_empty();
        let flaky = report.shader_failures.iter().filter(|failure| failure.flaky);
        let mut changes = Self {
            format: FORMAT,
            old: old.headers.clone(),
            new: new.headers.clone(),
            other_device: !old.is_of(&report.device),
            note: if report.device.emulated { report.device.note.clone() } else { None },
            emulated: report.device.emulated,
            shader_failures: report.lasting_failures().filter(is_inexcusable).count(),
            flaky: flaky.flat_map(|failure| failure.cells.clone()).collect(),
            ..Self::default()
        };
        for cell in &report.cells {
            changes.compare(cell, new.violations(&cell.id), old, report);
        }
        for id in old.cells().map(|cell| &cell.id).filter(|id| report.cell(id).is_none()) {
            if has_lost(report, id) {
                changes.compared += 1;
                changes.lost.push(id.clone());
                changes.note(id, "probes no longer run");
            } else {
                changes.left_out += 1;
            }
        }
        changes
    }

    /// `is` holds the violations that the cell has now.
    fn compare(&mut self, cell: &Cell, is: BTreeSet<FindingId>, old: &Baseline, report: &Report) {
        let id = &cell.id;
        let Some(before) = old.cell(id).filter(|before| before.input_digest == cell.input_digest)
        else {
            self.new_coverage.push(id.clone());
            // A probe that a later foldcheck adds is no change of the device's. A user's new code is judged.
            let is_users = report.probes.get(&id.probe()).is_some_and(|info| !info.is_built_in());
            let list =
                if is_users { &mut self.new_violations } else { &mut self.unjudged_violations };
            return list.extend(is);
        };
        let was = old.violations(id);
        let (come, gone) = (&is - &was, &was - &is);
        let same_seed = old.header("seed") == report.settings.seed.to_string();
        let flaky = before.is_flaky() || cell.is_flaky();
        let same = flaky || before.result_digest == cell.result_digest;
        self.compared += 1;
        self.known_violations.extend(&is & &was);
        if flaky {
            self.flaky.push(id.clone());
        } else if same && old.rules_of(id) != report.tool.rules {
            // A crash is one under any rules, and the same digest says nothing of other operands.
            let is_unpinned = |cause| {
                report.findings_of(id).any(|finding| finding.cause() == cause && finding.unpinned)
            };
            for violation in come {
                let cause = violation.cause;
                let is_new =
                    cause.is_fault() || (is_unpinned(cause) && (same_seed || was.is_empty()));
                let list = if is_new { &mut self.new_violations } else { &mut self.newly_judged };
                list.push(violation);
            }
            if same_seed {
                self.no_longer_violations.extend(gone);
            }
            return;
        }
        // Another seed can show a known fault under another cause, though no fixed case moved.
        let are_all_new = !same || was.is_empty() || (same_seed && !cell.is_flaky());
        let (fresh, unjudged): (Vec<_>, Vec<_>) =
            come.into_iter().partition(|id| are_all_new || id.cause.is_fault());
        // A violation that has only changed its cause is not fixed, and nor is one that no longer runs.
        let is_unchecked = gone.iter().any(|id| is_unchecked(id.cause, cell, report));
        let checks_less = is_unchecked || untested(cell) > untested(before);
        if is_unchecked {
            self.note(id, "known violations can no longer be checked");
        }
        if fresh.is_empty() && !checks_less && !flaky && (same_seed || !same) {
            self.fixed.extend(gone);
        }
        self.new_violations.extend(fresh);
        self.unjudged_violations.extend(unjudged);
        if same {
            return;
        }

        let total = |cell: &Cell| cell.causes.values().copied().fold(0, u64::saturating_add);
        let crashed = before.causes.keys().any(|cause| cause.is_fault());
        let only_fixed = !was.is_empty()
            && is.is_empty()
            && !checks_less
            && (crashed || total(cell) <= total(before));
        if !was.is_disjoint(&is) {
            self.note(id, STILL_WRONG);
        } else if !only_fixed {
            sentences(before, cell).iter().for_each(|sentence| self.note(id, sentence));
        }
    }

    fn note(&mut self, cell: &CellId, what: &str) {
        let sentence = format!("{} {what} {}", cell.ty.scalar, stage(cell.variant));
        self.changed.entry(sentence).or_default().push(cell.clone());
    }

    pub fn fails(&self) -> bool {
        !self.new_violations.is_empty() || !self.changed.is_empty() || self.shader_failures > 0
    }
}
