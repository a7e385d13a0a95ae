//! This module writes JUnit XML, with a test case for each probe, type and mode.
//!
//! Whatever fails a run fails a test case here, and the XML holds no colour.

use crate::error::{Result, cannot_run};
use crate::render::text::Text;
use crate::render::wording::sentence_of;
use crate::report::{Changes, Finding, FunctionStatus, Report, ShaderFailure};
use crate::vocabulary::{CellId, Outcome};
use crate::words::join;
use quick_junit::NonSuccessKind::{Error, Failure};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
struct Test<'a> {
    ran: bool,
    violations: Vec<&'a Finding>,
    undecided: Vec<&'a Finding>,
    changes: Vec<String>,
}

/// With `changes`, a test fails on what is new against the baseline, and not on known violations.
pub fn junit(reports: &[(&Report, Option<Changes>)]) -> Result<String> {
    let mut xml = quick_junit::Report::new("foldcheck");
    xml.add_test_suites(reports.iter().map(|(report, changes)| suite(report, changes.as_ref())));
    xml.to_string().map_err(|error| cannot_run!("cannot write JUnit: {error}"))
}

fn failed(kind: NonSuccessKind, message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(message);
    status
}

impl Test<'_> {
    fn status(&self, report: &Report) -> TestCaseStatus {
        let (kind, message, findings) = if let Some(first) = self.violations.first() {
            (Failure, format!("{}: {}", first.id, sentence_of(report, first)), &self.violations)
        } else if let Some(first) = self.changes.first() {
            (Failure, first.clone(), &self.violations)
        } else if let Some(first) = self.undecided.first() {
            (Error, format!("{}: undecided", first.id), &self.undecided)
        } else {
            return if self.ran { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
        };
        let mut text = Text::default();
        self.changes.iter().for_each(|change| text.line(change));
        findings.iter().for_each(|finding| report.show_finding(finding, &mut text));
        let mut status = failed(kind, &message);
        status.set_description(text.0);
        status
    }
}

fn suite(report: &Report, changes: Option<&Changes>) -> TestSuite {
    let key = |id: &CellId| (id.name().to_string(), format!("{}/{}", id.ty, id.mode));
    let mut tests = BTreeMap::<_, Test>::new();
    for cell in &report.cells {
        tests.entry(key(&cell.id)).or_default().ran |= cell.values > 0;
    }
    let fresh: Option<HashSet<_>> = changes.map(|changes| changes.new_violations.iter().collect());
    let fault = |finding: &Finding| {
        report.hunt.faults.iter().flatten().find(|fault| fault.finding == finding.id)
    };
    let fails = |finding: &&Finding| match (fault(finding), &fresh) {
        (Some(fault), _) => fault.fails(),
        (_, Some(fresh)) => fresh.contains(&finding.finding_id()),
        _ => finding.violations > 0 && !report.is_excused(finding),
    };
    for finding in report.findings.iter().filter(fails) {
        tests.entry(key(&finding.cell_id())).or_default().violations.push(finding);
    }
    let undecided =
        report.undecided().filter(|finding| changes.is_none() && fault(finding).is_none());
    for finding in undecided {
        tests.entry(key(&finding.cell_id())).or_default().undecided.push(finding);
    }
    for (sentence, cells) in changes.iter().flat_map(|changes| &changes.changed) {
        for cell in cells {
            tests.entry(key(cell)).or_default().changes.push(format!("{cell}: {sentence}"));
        }
    }
    let mut suite = TestSuite::new(report.device.headline());
    let mut replaced = HashSet::new();
    for function in &report.check.functions {
        let mut status = match function.status {
            FunctionStatus::Undecided if changes.is_none() => TestCaseStatus::non_success(Error),
            FunctionStatus::Undecided | FunctionStatus::Skipped => TestCaseStatus::skipped(),
            FunctionStatus::Passed | FunctionStatus::Violation => continue,
        };
        replaced.extend(function.probes.iter().map(|probe| probe.name()));
        status.set_message(function.why.clone().unwrap_or_default());
        suite.add_test_case(TestCase::new(format!("{}:{}", function.file, function.name), status));
    }
    // Such a function stands once, with its cause, unless it has changed since the baseline.
    tests.retain(|(probe, _), test| !replaced.contains(&**probe) || !test.changes.is_empty());
    suite.add_properties([
        ("driver", &*report.device.versions()),
        ("tool", &report.tool.to_string()),
        ("seed", &report.settings.seed.to_string()),
    ]);
    suite.add_properties(report.device.note.as_deref().map(|note| ("note", note)));
    for ((probe, name), test) in tests {
        let mut case = TestCase::new(format!("{probe}/{name}"), test.status(report));
        case.set_classname(format!("foldcheck.{probe}"));
        suite.add_test_case(case);
    }
    for failure in report.shader_failures.iter().filter(|failure| failure.flaky) {
        let mut case =
            TestCase::new(format!("flaky {}", failure.outcome), TestCaseStatus::success());
        case.set_system_out(format!("{}: {}", join(&failure.cells, " "), failure.message));
        suite.add_test_case(case);
    }
    let is_new = |failure: &&ShaderFailure| {
        fresh.as_ref().is_none_or(|fresh| {
            let ids = report.failure_ids(failure);
            ids.is_empty() || ids.iter().any(|id| fresh.contains(id))
        })
    };
    let mut error = |name, message: &str| {
        suite.add_test_case(TestCase::new(name, failed(Error, message)));
    };
    for failure in report.lasting_failures().filter(is_new) {
        error("shader that failed as a whole", &failure.message);
    }
    let ours = report.findings.iter().filter(|finding| finding.outcome == Outcome::InternalError);
    ours.for_each(|finding| error("internal error", &finding.id));
    report.run.false_notes.iter().for_each(|note| error("false @rewrite note", &note.to));
    if report.hunt.unexplained() > 0 {
        error("hunt", "some failures have no cause");
    }
    report.hunt.unexecuted.iter().for_each(|why| error("not executed", why));
    if !report.complete {
        error("complete", "the run was cut short");
    }
    suite
}
