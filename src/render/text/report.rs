//! This module shows a report: the details, and then the summary, which stays on the screen.
//!
//! Without `--all` there is one example of each fault.

use super::blocks::{device_block, show_if_incomplete};
use super::compiler::{show_claims, show_compiler};
use super::functions::{show_functions, show_widest_gaps};
use super::hunt::show_hunt;
use super::layout::Text;
use super::summary::last_screen;
use super::sweep::show_sweep;
use crate::probe::Origin;
use crate::render::wording::listed;
use crate::report::{FalseNote, Finding, Report, ReportKind, ShaderFailure, Stored, faults};
use crate::vocabulary::{Cause, Outcome, Rule, Variant, Verdict};
use crate::words::{counted, join};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::path::Path;

/// So many probes whose results are nowhere near get an example, beside the faults.
const MOST_FAR: usize = 3;

impl Report {
    pub(crate) fn show(&self, all: bool) -> Text {
        self.show_saved(all, None)
    }

    /// `file` is where the report lies, if it does, for the commands that are suggested.
    pub(crate) fn show_saved(&self, all: bool, file: Option<&Path>) -> Text {
        if let Some(faults) = &self.hunt.faults {
            let mut text = device_block(&self.device, &self.tool);
            show_if_incomplete(self, &mut text);
            show_hunt(self, faults, all, &mut text);
            return text;
        } else if !self.check.functions.is_empty() && is_of_files(self) {
            let mut text = opening(self);
            show_shader_failures(self, &mut text);
            show_functions(self, all, &mut text);
            if let Some(second) = &self.check.second {
                text.blank();
                text.append(second.show(all));
                show_widest_gaps(self, &second.device, &mut text);
            }
            return text;
        }
        let (excused, faults): (Vec<_>, Vec<_>) =
            faults(self).into_iter().partition(|fault| self.is_excused(fault.plainest()));
        let examples: Vec<_> = if all {
            self.findings.iter().collect()
        } else {
            let far = self.findings.iter().filter(|finding| {
                finding.rule == Some(Rule::NowhereNear) && finding.variant == Variant::Runtime
            });
            let far = far.unique_by(|finding| &finding.probe);
            faults.iter().map(|fault| fault.plainest()).chain(far.take(MOST_FAR)).collect()
        };
        let details = details(self, &examples, all);
        if self.kind == ReportKind::Sweep {
            let mut text = opening(self);
            text.append(details);
            return text;
        }
        let mut text = Text::default();
        if !details.0.is_empty() || self.device.caveat().is_some() {
            text = device_block(&self.device, &self.tool);
            text.append(details);
            text.blank();
        }
        text.append(last_screen(self, &faults, &excused, file));
        text
    }

    pub(crate) fn show_false_notes(&self, text: &mut Text) {
        for FalseNote { probe, to, declared, operands, results: [first, other] } in
            &self.run.false_notes
        {
            let operands = join(operands, " ");
            text.paragraph(format!(
                "False note: `@rewrite {to} differs={declared}` on {probe}. For the operands {operands}, \
                 the probe gives {first} and {to} gives {other}."
            ));
        }
    }

    /// How the model's claims fared, with each one that is refuted.
    pub(crate) fn show_claims_briefly(&self, text: &mut Text) {
        let claims = &self.run.claims;
        let refuted: Vec<_> = claims.iter().filter(|check| check.refuting > 0).collect();
        let untested = claims.iter().filter(|check| check.confirming + check.refuting == 0).count();
        text.paragraph(format!(
            "Of the {} of {}, {} held, {} did not and {untested} went untested.",
            counted(claims.len() as u64, "claim"),
            self.settings.model,
            claims.len() - refuted.len() - untested,
            refuted.len()
        ));
        refuted.iter().for_each(|check| text.detail(format!("Refuted: {}", check.claim)));
    }
}

fn opening(report: &Report) -> Text {
    let mut text = device_block(&report.device, &report.tool);
    show_if_incomplete(report, &mut text);
    if report.summary.disagreements.is_none() {
        text.paragraph(report.totals());
    }
    text
}

fn details(report: &Report, examples: &[&Finding], all: bool) -> Text {
    let mut text = Text::default();
    if report.kind == ReportKind::Sweep || all {
        report.sweeps.iter().for_each(|sweep| show_sweep(sweep, report, all, &mut text));
    }
    show_gaps(report, &mut text);
    show_shader_failures(report, &mut text);
    report.show_false_notes(&mut text);
    show_compiler(report, all, &mut text);
    show_claims(report, &mut text);
    examples.iter().for_each(|finding| report.show_finding(finding, &mut text));
    if !report.check.functions.is_empty() {
        show_functions(report, all, &mut text);
    }
    text
}

fn show_gaps(report: &Report, text: &mut Text) {
    let notes = |outcome| {
        let findings = report.findings.iter().filter(|finding| {
            // Every run has cases that naga's variants cannot spell.
            finding.outcome == outcome
                && !(outcome == Outcome::Unsupported && finding.variant.by_front_end())
        });
        let notes: BTreeSet<_> =
            findings.filter_map(|finding| finding.example.note.as_ref()).collect();
        listed(notes, 3)
    };
    let probes = |is_meant: &dyn Fn(&&Finding) -> bool| {
        listed(report.findings.iter().filter(is_meant).map(|finding| &finding.probe), 5)
    };
    let judged = |verdict| probes(&|finding| finding.verdict == Some(verdict));
    text.list("Unsupported", &notes(Outcome::Unsupported));
    text.list("Not executed", &notes(Outcome::NotExecuted));
    text.list("foldcheck's own errors", &notes(Outcome::InternalError));
    text.list("Unexplained, though not proved wrong", &judged(Verdict::Unexplained));
    text.list("Undecided, since only a real chip can tell", &judged(Verdict::Undecided));
    text.list("Flaky between two tries", &probes(&|finding| finding.cause() == Cause::Flaky));
}

fn show_shader_failures(report: &Report, text: &mut Text) {
    for ShaderFailure { cells, outcome, message, flaky } in &report.shader_failures {
        let how =
            if *flaky { "flaky, as a second try passed" } else { "only when compiled together" };
        let cells = listed(cells.iter().map(|cell| cell.as_str()), 2);
        text.paragraph(format!("A {outcome} ({how}) in {cells}: {message}"));
    }
}

/// Whether every probe is a function of a user's file, as with `check`.
fn is_of_files(report: &Report) -> bool {
    report.probes.values().all(|probe| matches!(probe.origin, Origin::File { .. }))
}

impl Stored {
    /// `file` is where it lies.
    pub fn show(&self, all: bool, file: &Path) -> Text {
        match self {
            Self::Report(report) => report.show_saved(all, Some(file)),
            Self::Profile(profile) => profile.show(all),
        }
    }
}
