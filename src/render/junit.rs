//! JUnit XML: a test case for each probe, type and mode.
//!
//! Whatever fails a run fails a test case here, and the XML holds no colour.

use super::text::Text;
use crate::error::{Result, cannot_run};
use crate::report::{Changes, Finding, FunctionStatus, Report, ShaderFailure};
use crate::vocabulary::{CellId, Outcome};
use crate::words::join;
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

fn suite(report: &Report, changes: Option<&Changes>) -> TestSuite {
    let key = |id: &CellId| (id.name().to_string(), format!("{}/{}", id.ty, id.mode));
    let mut tests = BTreeMap::<_, Test>::new();
    for cell in &report.cells {
        tests.entry(key(&cell.id)).or_default().ran |= cell.values > 0;
    }
    let fresh: Option<HashSet<_>> = changes.map(|changes| changes.new_violations.iter().collect());
    let fault =
        |finding: &Finding| report.faults.iter().flatten().find(|own| own.finding == finding.id);
    let fails = |finding: &&Finding| match (fault(finding), &fresh) {
        (Some(fault), _) => fault.is_new(),
        (_, Some(fresh)) => fresh.contains(&finding.finding_id()),
        _ => finding.violations > 0 && !report.is_excused(finding),
    };
    for finding in report.findings.iter().filter(fails) {
        tests.entry(key(&finding.cell_id())).or_default().violations.push(finding);
    }
    for finding in
        report.undecided().filter(|finding| changes.is_none() && fault(finding).is_none())
    {
        tests.entry(key(&finding.cell_id())).or_default().undecided.push(finding);
    }
    for (sentence, cells) in changes.iter().flat_map(|changes| &changes.changed) {
        for cell in cells {
            tests.entry(key(cell)).or_default().changes.push(format!("{cell}: {sentence}"));
        }
    }
    let mut suite = TestSuite::new(report.device.headline());
    for function in &report.functions {
        let mut status = match function.status {
            FunctionStatus::Undecided if changes.is_none() => {
                TestCaseStatus::non_success(NonSuccessKind::Error)
            }
            FunctionStatus::Undecided | FunctionStatus::Skipped => TestCaseStatus::skipped(),
            FunctionStatus::Passed | FunctionStatus::Violation => continue,
        };
        // It stands once, with its cause, unless it has changed since the baseline.
        for probe in &function.probes {
            let first = (probe.name().to_string(), String::new());
            let own = tests.range(first..).take_while(|(key, _)| key.0 == probe.name());
            let unchanged: Vec<_> = own
                .filter(|(_, test)| test.changes.is_empty())
                .map(|(key, _)| key.clone())
                .collect();
            unchanged.iter().for_each(|key| drop(tests.remove(key)));
        }
        status.set_message(function.why.clone().unwrap_or_default());
        suite.add_test_case(TestCase::new(format!("{}:{}", function.file, function.name), status));
    }
    suite.add_properties([
        ("driver", &*report.device.versions()),
        ("tool", &report.tool.to_string()),
        ("seed", &report.settings.seed.to_string()),
    ]);
    suite.add_properties(report.device.note.as_deref().map(|note| ("note", note)));
    for ((probe, name), test) in tests {
        let mut status =
            if test.ran { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
        if let Some(first) = test
            .violations
            .first()
            .map(|finding| format!("{}: {}", finding.id, report.sentence(finding)))
            .or(test.changes.first().cloned())
        {
            let mut text = Text::default();
            test.changes.iter().for_each(|change| text.line(change));
            test.violations.iter().for_each(|finding| report.show_finding(finding, &mut text));
            status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_message(first).set_description(text.0);
        } else if let Some(first) = test.undecided.first() {
            let mut text = Text::default();
            test.undecided.iter().for_each(|finding| report.show_finding(finding, &mut text));
            status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(format!("{}: undecided", first.id)).set_description(text.0);
        }
        let mut case = TestCase::new(format!("{probe}/{name}"), status);
        case.set_classname(format!("foldcheck.{probe}"));
        suite.add_test_case(case);
    }
    for failure in report.shader_failures.iter().filter(|failure| failure.flaky) {
        let mut case =
            TestCase::new(format!("flaky {}", failure.outcome), TestCaseStatus::success());
        case.set_system_out(format!("{}: {}", join(&failure.cells, " "), failure.message));
        suite.add_test_case(case);
    }
    let is_new = |failure: &ShaderFailure| {
        fresh.as_ref().is_none_or(|fresh| {
            let ids = report.failure_ids(failure);
            ids.is_empty() || ids.iter().any(|id| fresh.contains(id))
        })
    };
    let errors = report
        .shader_failures
        .iter()
        .filter(|failure| !failure.flaky && is_new(failure))
        .map(|failure| ("shader that failed as a whole", failure.message.as_str()));
    let ours = report.findings.iter().filter(|finding| finding.outcome == Outcome::InternalError);
    let errors = errors.chain(ours.map(|finding| ("internal error", &*finding.id)));
    let errors =
        errors.chain(report.false_notes.iter().map(|note| ("false @rewrite note", &*note.to)));
    let errors =
        errors.chain((report.unexplained() > 0).then_some(("hunt", "some failures have no cause")));
    let errors = errors.chain(report.unexecuted.iter().map(|why| ("not executed", why.as_str())));
    for (name, message) in
        errors.chain((!report.complete).then_some(("complete", "the run was cut short")))
    {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(message);
        suite.add_test_case(TestCase::new(name, status));
    }
    suite
}
