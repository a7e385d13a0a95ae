//! This module writes a bug report in Markdown, which is enough alone to reproduce a finding.

use super::recipe::Recipe;
use crate::device::{DeviceInfo, DeviceKind};
use crate::error::printable;
use crate::judge::Judgement;
use crate::render::wording::{fenced, plain_markdown, sentence, was_and_is};
use crate::report::{Baseline, Example, Finding, ProbeInfo, Report, Sides, Tool};
use crate::vocabulary::{Cause, Mode, Verdict};
use crate::words::join;

pub struct BugReport<'a> {
    pub report: &'a Report,
    pub finding: &'a Finding,
    pub probe: &'a ProbeInfo,
    /// The device that was asked again, its result for the shrunk case, and the ruling on that.
    pub device: &'a DeviceInfo,
    pub example: Example,
    pub judgement: Judgement,
    /// Whether the finding showed in a shader of its own.
    pub confirmed: bool,
    pub recipe: Recipe,
    /// The machine code, where the compiler shows it.
    pub code: Option<String>,
    /// For a nightly run, what it was compared with.
    pub baseline: Option<&'a Baseline>,
    /// The names of the files beside it.
    pub attached: Vec<&'static str>,
}

/// Text in which only its `code` is Markdown.
fn with_code(text: &str) -> String {
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 1 && !part.trim().is_empty() {
            format!("`{}`", printable(part))
        } else {
            plain_markdown(part)
        }
    };
    // Two spans with nothing between them would not close.
    join(text.replace("``", "` `").split('`').enumerate().map(part), "")
}

fn table(heads: [&str; 2], rows: &[(impl AsRef<str>, String)]) -> String {
    let mut table = format!("| {} | {} |\n|---|---|\n", heads[0], heads[1]);
    for (label, value) in rows {
        table += &format!("| {} | {} |\n", plain_markdown(label.as_ref()), plain_markdown(value));
    }
    table + "\n"
}

fn controls(mode: Mode) -> &'static str {
    match mode {
        Mode::Default => "none",
        Mode::Strict => "signed zeros, infinities and NaNs preserved, and no contraction",
        Mode::Preserve => "those of strict, and subnormals preserved",
        Mode::Flush => "those of strict, and subnormals flushed to zero",
        Mode::Rtz => "those of strict, and rounding toward zero",
    }
}

impl BugReport<'_> {
    pub fn markdown(&self) -> String {
        let Self { report, finding, example, .. } = self;
        let mut text = format!("# {}\n\n{}", with_code(&self.title()), self.opening());
        text += &format!("## Source\n\n{}", self.recipe.source_block());
        text += &format!("## Expected and actual\n\n{}{}", self.results(), self.rule());
        if let Some(baseline) = self.baseline {
            text += &format!("## Since the baseline\n\n{}\n\n", with_code(&self.change(baseline)));
        }
        let steps = self.recipe.steps(finding, self.device);
        text += &format!("## To see it without foldcheck\n\n{steps}");
        if let Some(code) = &self.code
            && !matches!(self.recipe, Recipe::Constant(_))
        {
            text += &format!("## Machine code\n\n{}", fenced("", code));
        }
        text += &format!("## Versions\n\n{}", self.versions());
        text + &format!(
            "## Replay with foldcheck\n\n    {}\n\nBeside this file: {}.\n",
            report.replay_finding(finding, example),
            join(self.attached.iter().map(|name| format!("`{name}`")), ", ")
        )
    }

    fn title(&self) -> String {
        if self.confirmed {
            return sentence(self.finding, &self.example, self.probe, self.device);
        }
        let first = sentence(self.finding, &self.finding.example, self.probe, &self.report.device);
        format!("Not reproduced: {first}")
    }

    fn opening(&self) -> String {
        let device = format!("{}, {}", self.device.headline(), self.device.versions());
        let needs_device = !matches!(self.recipe, Recipe::Constant(_))
            && self.finding.cause() != Cause::InvalidSpirv;
        let mut opening = if self.confirmed && !needs_device {
            format!("This shows in naga {} alone, with no driver.", Tool::this().naga)
        } else if self.confirmed {
            format!("This shows in a shader that holds nothing else, on {device}.")
        } else {
            format!(
                "A run saw this, but it did NOT show again in a shader that holds nothing else, on \
                 {device}. The results below are those of that second try."
            )
        };
        if !self.confirmed && self.finding.held_alone == Some(true) {
            opening += " In that run it did show alone, so this machine or driver may differ.";
        }
        if self.device.kind == DeviceKind::Software && needs_device {
            opening += " A software device's results can depend on the CPU's instruction set.";
        }
        if let Some(blame) = self.finding.blame
            && self.confirmed
            && !self.finding.cause().is_fault()
        {
            opening += &format!(" It points to {}.", blame.phrase());
        }
        if let Some(note) = &self.device.note
            && needs_device
        {
            opening += &format!(" {note}");
        }
        plain_markdown(&opening) + "\n\n"
    }

    fn results(&self) -> String {
        // The device may have given another outcome this time.
        let seen = Finding { outcome: self.judgement.outcome, ..self.finding.clone() };
        let mut rows = self.probe.marked_lines(&seen, &self.example, self.device);
        for (label, _) in rows.iter_mut().skip(self.probe.operands.len()) {
            *label = match &**label {
                "reference" => "expected",
                "got" => "actual",
                "got about" => "actual, approximately",
                "run time" => "with operands loaded at run time",
                _ => continue,
            }
            .into();
        }
        table(["", "Bits (value, class)"], &rows)
    }

    fn rule(&self) -> String {
        let words = match (self.judgement.verdict, self.judgement.rule) {
            (Some(Verdict::Violation), Some(rule)) => {
                format!(
                    "This breaks the rule that {} ({}).",
                    rule.text(),
                    rule.section_for(self.probe.is_spirv)
                )
            }
            (Some(Verdict::Violation), None) => {
                "A compiler or a driver must give a result or an error, and not crash or hang."
                    .into()
            }
            (Some(verdict), Some(rule)) => {
                format!("The result is {}.", rule.cited(verdict, self.probe.is_spirv))
            }
            (Some(verdict), None) => format!("The result is {verdict}."),
            (None, _) => "There is no result to judge.".into(),
        };
        plain_markdown(&words) + "\n\n"
    }

    fn change(&self, baseline: &Baseline) -> String {
        let saved = format!("The baseline was saved with {}.", baseline.header("driver"));
        let sides = Sides { baseline, old: None, new: self.report };
        match sides.of_finding(&self.finding.finding_id()) {
            Some(change) => format!("{saved} {}.", was_and_is(&change, self.device.emulated)),
            None => format!("{saved} It holds no old bits that differ for a case of this finding."),
        }
    }

    fn versions(&self) -> String {
        let Self { report, finding, device, .. } = self;
        let mut rows = vec![
            ("Device", device.headline()),
            ("Driver", device.versions()),
            ("Tools", Tool::this().to_string()),
            ("Float controls", format!("{}: {}", finding.mode, controls(finding.mode))),
            ("Finding", finding.id.clone()),
        ];
        #[cfg(target_arch = "x86_64")]
        if device.kind == DeviceKind::Software {
            let has = |is_there| if is_there { "with" } else { "without" };
            let avx2 = has(is_x86_feature_detected!("avx2"));
            let avx512 = has(is_x86_feature_detected!("avx512f"));
            rows.push(("CPU", format!("x86-64, {avx2} AVX2 and {avx512} AVX-512")));
        }
        if report.device != **device {
            let first = format!("{}, {}", report.device.name, report.device.versions());
            rows.push(("First seen on", first));
        }
        table(["", ""], &rows)
    }
}
