//! A report as a person reads it: the details, and then the summary, which stays on the screen.
//!
//! Without `--all` there is one example of each fault.

use super::terminal::device_block;
use super::text::{Text, listed};
use crate::report::{FalseNote, Finding, Report, ReportKind};
use crate::vocabulary::{Cause, Outcome, Rule, Variant, Verdict};
use crate::words::join;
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
        if let Some(faults) = &self.faults {
            let mut text = device_block(&self.device, &self.tool);
            self.show_if_incomplete(&mut text);
            self.show_hunt(faults, all, &mut text);
            return text;
        } else if !self.functions.is_empty() && self.is_of_files() {
            let mut text = self.heading();
            self.show_shader_failures(&mut text);
            self.show_functions(all, &mut text);
            self.show_second_device(all, &mut text);
            return text;
        }
        let mut faults = self.faults();
        faults.retain(|fault| !self.is_excused(fault.plainest()));
        let examples: Vec<_> = if all {
            self.findings.iter().collect()
        } else {
            let far = self.findings.iter().filter(|own| own.rule == Some(Rule::NowhereNear));
            let mut probes = BTreeSet::new();
            let far =
                far.filter(|own| own.variant == Variant::Runtime && probes.insert(&own.probe));
            faults.iter().map(|fault| fault.plainest()).chain(far.take(MOST_FAR)).collect()
        };
        let details = self.details(&examples, all);
        if self.kind == ReportKind::Sweep {
            let mut text = self.heading();
            text.append(details);
            return text;
        }
        let mut text = Text::default();
        if !details.0.is_empty() || self.device.note.is_some() {
            text = device_block(&self.device, &self.tool);
            text.append(details);
            text.blank();
        }
        text.append(self.last_screen(&faults, file));
        text
    }

    fn heading(&self) -> Text {
        let mut text = device_block(&self.device, &self.tool);
        self.show_if_incomplete(&mut text);
        if self.summary.disagreements.is_none() {
            text.wrapped(0, &self.totals());
        }
        text
    }

    fn details(&self, examples: &[&Finding], all: bool) -> Text {
        let mut text = Text::default();
        if self.kind == ReportKind::Sweep || all {
            self.sweeps.iter().for_each(|sweep| sweep.show(self, all, &mut text));
        }
        self.show_gaps(&mut text);
        self.show_shader_failures(&mut text);
        self.show_false_notes(&mut text);
        self.show_compiler(all, &mut text);
        self.show_claims(&mut text);
        examples.iter().for_each(|finding| self.show_finding(finding, &mut text));
        if !self.functions.is_empty() {
            self.show_functions(all, &mut text);
        }
        text
    }

    fn show_gaps(&self, text: &mut Text) {
        let notes = |outcome| {
            let own = self.findings.iter().filter(|finding| {
                // Every run has cases that naga's variants cannot spell.
                finding.outcome == outcome
                    && !(outcome == Outcome::Unsupported && finding.variant.by_front_end())
            });
            let notes: BTreeSet<_> = own.filter_map(|own| own.example.note.as_ref()).collect();
            listed(notes, 3)
        };
        let probes = |is_meant: fn(&Finding) -> bool| {
            listed(self.findings.iter().filter(|own| is_meant(own)).map(|own| &own.probe), 5)
        };
        let lines = [
            ("Unsupported", notes(Outcome::Unsupported)),
            ("Not executed", notes(Outcome::NotExecuted)),
            ("foldcheck's own errors", notes(Outcome::InternalError)),
            (
                "Unexplained, though not proved wrong",
                probes(|own| own.verdict == Some(Verdict::Unexplained)),
            ),
            (
                "Undecided, since only a real chip can tell",
                probes(|own| own.verdict == Some(Verdict::Undecided)),
            ),
            ("Flaky between two tries", probes(|own| own.cause() == Cause::Flaky)),
        ];
        for (title, list) in lines.iter().filter(|(_, list)| !list.is_empty()) {
            text.wrapped(0, &format!("{title}: {list}"));
        }
    }

    fn show_shader_failures(&self, text: &mut Text) {
        for failure in &self.shader_failures {
            let how = if failure.flaky {
                "flaky, as a second try passed"
            } else {
                "only when compiled together"
            };
            text.wrapped(
                0,
                &format!(
                    "A {} ({how}) in {}: {}",
                    failure.outcome,
                    listed(failure.cells.iter().map(|cell| cell.as_str()), 2),
                    failure.message
                ),
            );
        }
    }

    pub(crate) fn show_false_notes(&self, text: &mut Text) {
        for FalseNote { probe, to, declared, operands, results: [own, other] } in &self.false_notes
        {
            let operands = join(operands, " ");
            text.wrapped(0, &format!(
                "False note: `@rewrite {to} differs={declared}` on {probe}. For the operands {operands}, \
                 the probe gives {own} and {to} gives {other}."
            ));
        }
    }
}
