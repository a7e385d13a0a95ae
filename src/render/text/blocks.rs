//! This module writes blocks that several outputs share: a device, the totals and a finding.

use super::layout::{STRONG, Text, WARNING};
use crate::device::{DeviceInfo, DeviceKind, Executor};
use crate::render::wording::{cause_name, listing_note, sentence_of};
use crate::report::{Finding, Report, Tool};
use crate::vocabulary::{Cause, Rule, Verdict};
use crate::words::{count, counted};

pub fn device_block(device: &DeviceInfo, tool: &Tool) -> Text {
    let mut text = Text::default();
    text.paragraph(device.headline());
    text.paragraph(versions(device, tool));
    device.caveat().into_iter().for_each(|note| text.paragraph(note));
    text
}

/// Neither wgpu nor naga takes part in what llc does.
pub fn versions(device: &DeviceInfo, tool: &Tool) -> String {
    match device.kind {
        DeviceKind::Llc => format!("{}; foldcheck {}", device.versions(), tool.foldcheck),
        _ => format!("{}; {tool}", device.versions()),
    }
}

pub fn show_if_incomplete(report: &Report, text: &mut Text) {
    if !report.complete {
        text.styled(WARNING, |text| {
            text.line("INCOMPLETE: this covers only what was checked before it stopped.")
        });
    }
}

impl Report {
    pub(crate) fn totals(&self) -> String {
        let summary = &self.summary;
        let results = count(summary.results);
        let folded = count(summary.folded_results);
        let results = if self.device.emulated {
            let approximate = match summary.approximate {
                0 => String::new(),
                some => format!(", {} approximate", count(some)),
            };
            format!("{results} emulated results ({folded} folded{approximate})")
        } else {
            format!("{results} results ({folded} folded)")
        };
        let is_predicted = self.device.executor() == Executor::ConstantReader;
        format!(
            "{results}: {}, and {} where folding differs from {}run time",
            counted(summary.violations, "violation"),
            count(summary.splits),
            if is_predicted { "the predicted " } else { "" }
        )
    }

    /// A finding in full. The command at its end runs its example again.
    pub(crate) fn show_finding(&self, finding: &Finding, text: &mut Text) {
        text.blank();
        text.styled(STRONG, |text| text.line(&finding.id));
        // With `--all` there are thousands of others, whose bits say enough.
        if finding.verdict == Some(Verdict::Violation) || finding.rule == Some(Rule::NowhereNear) {
            text.labelled("  ", &format!("{}.", sentence_of(self, finding)));
        }
        let mut facts = vec![counted(finding.count, "case")];
        facts.extend(finding.verdict.map(|verdict| match verdict {
            Verdict::Violation => counted(finding.violations, "violation"),
            verdict => verdict.to_string(),
        }));
        // Its id ends in `split`, which does not explain itself.
        if finding.cause() == Cause::Split {
            facts.push(cause_name(Cause::Split).into());
        }
        facts.extend(finding.max_ulp.map(|ulp| format!("up to {ulp} ULP")));
        facts.extend(finding.blame.map(|blame| format!("points to {}", blame.phrase())));
        facts.extend(finding.held_alone.map(|held_alone| match held_alone {
            true => "also fails when compiled alone".into(),
            false => "does NOT fail when compiled alone".into(),
        }));
        text.detail(facts.join("; "));
        if let Some(rule) = finding.rule {
            let is_spirv = self.probe_of(finding).is_some_and(|info| info.is_spirv);
            text.row(9, "rule", &format!("{} ({})", rule.text(), rule.section_for(is_spirv)));
        }
        if let Some(info) = self.probe_of(finding) {
            for (label, value) in info.marked_lines(finding, &finding.example, &self.device) {
                text.row(9, &label, &value);
            }
        }
        if let Some(known) = self.known_as(finding).filter(|_| finding.violations > 0) {
            text.row(9, "known", &listing_note(known));
        }
        text.command(2, &self.replay_finding(finding, &finding.example));
    }
}
