//! A run as a person reads it: what matters about the device first, and examples after.

use super::text::{Text, listed};
use crate::device::{DeviceInfo, Executor};
use crate::float::{Format, Scalar};
use crate::report::{
    Applied, DIFFERENCE_GROUPS, FalseNote, Finding, Report, ReportKind, RewriteUse, Tool,
};
use crate::terms::{Cause, Mode, Outcome, Variant, Verdict};
use crate::words::{count, counted, join};
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;

pub fn device_block(device: &DeviceInfo, tool: &Tool) -> Text {
    let mut text = Text::default();
    text.wrapped(0, &device.headline());
    text.wrapped(0, &format!("{}; {tool}", device.versions()));
    device.note.iter().for_each(|note| text.wrapped(0, note));
    text
}

impl RewriteUse {
    pub(super) fn inputs(&self) -> String {
        if self.differs.is_empty() { "no value".into() } else { join(&self.differs, ", ") }
    }
}

impl Finding {
    /// Such as "the driver's folder: correct-result".
    pub(crate) fn charge(&self) -> String {
        let what = self
            .rule
            .filter(|_| self.outcome != Outcome::NotWritten)
            .map_or(self.outcome.to_string(), |rule| rule.to_string());
        format!("{}: {what}", self.blame.map_or("the device", |blame| blame.phrase()))
    }
}

impl Report {
    pub(crate) fn totals(&self) -> String {
        let (summary, predicted) = (
            &self.summary,
            if self.device.executor() == Executor::ConstantReader { "predicted " } else { "" },
        );
        let [results, folded, violations, splits] =
            [summary.results, summary.folded_results, summary.violations, summary.splits]
                .map(count);
        let (emulated, approximate) = match self.device.emulated {
            true => ("emulated ", format!(", {} approximate", count(summary.approximate))),
            false => Default::default(),
        };
        format!(
            "{results} {emulated}results ({folded} folded{approximate}): {violations} violations, \
             {splits} {predicted}splits"
        )
    }

    /// Violations by stage and rule, each group's plainest example first.
    pub(crate) fn violation_groups(&self) -> BTreeMap<String, Vec<&Finding>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.violations()
            .for_each(|finding| groups.entry(finding.charge()).or_default().push(finding));
        for group in groups.values_mut() {
            let operands = |finding: &Finding| finding.example.operands.len();
            group.sort_by_key(|f| {
                (
                    f.held_alone == Some(false),
                    f.ty.scalar != Scalar::F32,
                    f.ty.lanes,
                    f.probe.len(),
                    operands(f),
                )
            });
        }
        groups
    }

    pub(crate) fn show(&self, all: bool) -> Text {
        let mut text = device_block(&self.device, &self.tool);
        if !self.complete {
            text.line("INCOMPLETE: this covers only what was checked before it stopped.");
        }
        if self.summary.disagreements.is_none() {
            text.wrapped(0, &self.totals());
        }
        if !self.functions.is_empty() && self.is_of_files() {
            self.show_incidents(&mut text);
            self.show_functions(all, &mut text);
            self.show_second_device(all, &mut text);
            return text;
        }
        let groups = self.violation_groups();
        if self.kind == ReportKind::Run {
            if !groups.is_empty() {
                text.blank();
                text.line("Violations");
            }
            for (charge, findings) in &groups {
                text.wrapped(
                    2,
                    &format!(
                        "{charge} in {}",
                        listed(findings.iter().map(|finding| &finding.probe), 3)
                    ),
                );
            }
            if self.summary.results > 0 {
                self.show_habits(&mut text);
            }
        }
        self.sweeps
            .iter()
            .filter(|_| self.kind == ReportKind::Sweep || all)
            .for_each(|sweep| sweep.show(self, all, &mut text));
        self.show_gaps(&mut text);
        self.show_false_notes(&mut text);
        self.show_compiler(all, &mut text);
        self.show_claims(&mut text);
        let detailed: Vec<_> = if all {
            self.findings.iter().collect()
        } else {
            groups.values().map(|group| group[0]).collect()
        };
        detailed.into_iter().for_each(|finding| self.show_finding(finding, &mut text));
        if !self.functions.is_empty() {
            self.show_functions(all, &mut text);
        }
        if !all && self.kind == ReportKind::Run {
            text.blank();
            text.line(format!(
                "--all shows each of the {} findings, and -o FILE saves them.",
                count(self.findings.len() as u64)
            ));
        }
        text
    }

    fn show_habits(&self, text: &mut Text) {
        text.blank();
        let title = format!("Probes that differ from {} (run time / folded)", self.settings.model);
        text.line(format!(
            "{title:<50}{}",
            join(Format::VARIANTS.iter().map(|format| format!("{format:>10}")), "")
        ));
        for (label, differences) in DIFFERENCE_GROUPS {
            let probes = |format, variant| match self.covers(format, variant) {
                true => self
                    .findings_with(differences, format, variant)
                    .iter()
                    .map(|finding| &finding.probe)
                    .collect::<BTreeSet<_>>()
                    .len()
                    .to_string(),
                false => "-".into(),
            };
            let cell = |&format: &Format| {
                format!(
                    "{:>10}",
                    format!(
                        "{} / {}",
                        probes(format, Variant::Runtime),
                        probes(format, self.device.folded_variant())
                    )
                )
            };
            text.line(format!("  {label:<48}{}", join(Format::VARIANTS.iter().map(cell), "")));
        }
    }

    fn show_gaps(&self, text: &mut Text) {
        let lacking = self.findings.iter().filter(|finding| {
            finding.outcome == Outcome::Unsupported && !finding.variant.by_naga()
        });
        let reasons: BTreeSet<_> =
            lacking.filter_map(|finding| finding.example.note.as_ref()).collect();
        let unexplained =
            self.findings.iter().filter(|finding| finding.verdict == Some(Verdict::Unexplained));
        let flaky = self.findings.iter().filter(|finding| finding.cause() == Cause::Flaky);
        let names = |findings: &mut dyn Iterator<Item = &Finding>| {
            listed(findings.map(|finding| &finding.probe), 5)
        };
        let causes = |outcome| {
            let own = self.findings.iter().filter(|finding| finding.outcome == outcome);
            listed(own.filter_map(|finding| finding.example.note.as_ref()), 3)
        };
        let lines = [
            ("Unsupported", listed(reasons, 3)),
            ("Not executed", causes(Outcome::NotExecuted)),
            ("foldcheck's own errors", causes(Outcome::InternalError)),
            ("Unexplained", names(&mut { unexplained })),
            ("Flaky between two tries", names(&mut { flaky })),
        ];
        for (title, list) in lines.iter().filter(|(_, list)| !list.is_empty()) {
            text.wrapped(0, &format!("{title}: {list}"));
        }
        self.show_incidents(text);
    }

    fn show_incidents(&self, text: &mut Text) {
        for incident in &self.incidents {
            let how = if incident.flaky {
                "flaky, as a second try passed"
            } else {
                "only when compiled together"
            };
            text.wrapped(
                0,
                &format!(
                    "A {} ({how}) in {}: {}",
                    incident.outcome,
                    listed(incident.cells.iter().map(|cell| cell.as_str()), 2),
                    incident.message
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

    fn show_compiler(&self, all: bool, text: &mut Text) {
        let narrow = all || self.probes.len() <= 24;
        let applied: Vec<_> =
            self.rewrites.iter().filter(|rewrite| rewrite.applied == Applied::Yes).collect();
        if !applied.is_empty() {
            text.blank();
            text.line("Rewrites that the compiler applies");
        }
        for &mode in Mode::VARIANTS.iter().filter(|_| !narrow) {
            for (forbidden, word) in [(false, "may"), (true, "may NOT")] {
                let group = applied.iter().filter(|rewrite| {
                    rewrite.mode == mode && (rewrite.verdict == Verdict::Violation) == forbidden
                });
                let names = listed(group.map(|rewrite| rewrite.from.name()), 6);
                if !names.is_empty() {
                    text.wrapped(2, &format!("{mode}, where it {word}: {names}"));
                }
            }
        }
        for rewrite in applied.iter().filter(|_| narrow) {
            let is_refuted = self
                .false_notes
                .iter()
                .any(|note| note.probe == rewrite.from && note.to == rewrite.to);
            let inputs =
                if is_refuted { "more than its note says".into() } else { rewrite.inputs() };
            text.wrapped(
                2,
                &format!(
                    "{} becomes {} in {}: {}; they differ on {inputs}",
                    rewrite.from, rewrite.to, rewrite.mode, rewrite.verdict
                ),
            );
        }
        if narrow && !self.code.is_empty() {
            text.blank();
            text.line("Machine code of the unfolded forms");
        }
        for code in
            self.code.iter().filter(|code| narrow && (all || code.mode == self.first_mode()))
        {
            let infinities = if code.infinities.is_empty() {
                "no infinity".into()
            } else {
                code.infinities.join(" ")
            };
            let floats = listed(&code.float_instructions, 4);
            text.wrapped(
                2,
                &format!(
                    "{} {}: {}; materializes {infinities}; {floats}",
                    code.probe,
                    code.mode,
                    counted(code.instructions as u64, "instruction")
                ),
            );
        }
    }

    fn show_claims(&self, text: &mut Text) {
        if !self.claims.is_empty() {
            text.blank();
            let basis =
                if self.device.emulated { ", against the emulator and no card" } else { "" };
            text.line(format!("Claims of {}{basis}", self.settings.model));
        }
        for check in &self.claims {
            let status = match (check.confirming, check.refuting) {
                (0, 0) => "untested ",
                (_, 0) if self.device.emulated => "agrees   ",
                (_, 0) => "confirmed",
                _ => "REFUTED  ",
            };
            let measured = match &check.measured_on[..] {
                [] => "no published measurement".into(),
                chips => format!("others measured it on {}", chips.join(", ")),
            };
            text.labelled(
                &format!("  {status} "),
                &format!(
                    "{} ({} of {}; {measured})",
                    check.claim,
                    check.confirming,
                    check.confirming + check.refuting
                ),
            );
            check.counterexample.iter().for_each(|command| text.command(12, command));
        }
    }

    pub(crate) fn show_finding(&self, finding: &Finding, text: &mut Text) {
        text.blank();
        text.line(&finding.id);
        let mut facts = vec![counted(finding.count, "case")];
        facts.extend(finding.verdict.map(|verdict| match verdict {
            Verdict::Violation => counted(finding.violations, "violation"),
            verdict => verdict.to_string(),
        }));
        facts.extend(finding.max_ulp.map(|ulp| format!("up to {ulp} ULP")));
        facts.extend(finding.blame.map(|blame| format!("points to {}", blame.phrase())));
        facts.extend(finding.held_alone.map(|held| {
            if held { "held when run alone" } else { "did NOT hold when run alone" }.into()
        }));
        text.wrapped(2, &facts.join("; "));
        finding.rule.iter().for_each(|rule| {
            text.labelled("  rule      ", &format!("{} ({})", rule.text(), rule.section()))
        });
        for (label, value) in self
            .probes
            .get(&finding.probe_id())
            .iter()
            .flat_map(|info| info.lines(&finding.example))
        {
            text.labelled(&format!("  {label:<9} "), &value);
        }
        text.command(2, &self.replay_finding(finding, &finding.example));
    }
}
