//! This module writes a bug report in Markdown, which is enough alone to reproduce a finding.

use super::evidence::{self, Opinion};
use super::recipe::Recipe;
use super::title::{component, operations};
use crate::device::{DeviceInfo, DeviceKind, Explanation};
use crate::error::printable;
use crate::judge::Judgement;
use crate::render::wording::{
    fenced, listing_note, operand_values, plain_markdown, sentence, sentence_about, was_and_is,
};
use crate::report::{Baseline, Example, Finding, ProbeInfo, Report, Sides, Tool};
use crate::vocabulary::{Blame, Cause, Mode, Outcome, Rule, Verdict};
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
    pub explanation: Explanation,
    /// The result without the first bad pass.
    pub without_pass: Option<Opinion>,
    pub opinions: Vec<Opinion>,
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

/// A command with each path of this machine cut down to its last name.
fn without_local_paths(command: &str) -> String {
    let word = |word: &str| {
        let start =
            ["-I", "--link="].iter().find(|flag| word.starts_with(**flag)).map(|flag| flag.len());
        let start = start.or(word.find('@').map(|at| at + 1)).unwrap_or(0);
        let (flag, path) = word.split_at(start);
        match std::path::Path::new(path) {
            path if path.is_absolute()
                && let Some(name) = path.file_name() =>
            {
                format!("{flag}path/to/{}", name.display())
            }
            _ => word.into(),
        }
    };
    let words: Vec<_> =
        shlex::split(command).unwrap_or_default().iter().map(|own| word(own)).collect();
    crate::words::shell_words(&words)
}

impl BugReport<'_> {
    pub fn markdown(&self) -> String {
        let Self { report, finding, example, .. } = self;
        let mut text = format!("# {}\n\n{}", self.title(), self.opening());
        text += &format!("## Source\n\n{}", self.recipe.source_block());
        text += &format!("## Expected and actual\n\n{}{}", self.results(), self.rule());
        if let Some(baseline) = self.baseline {
            text += &format!("## Since the baseline\n\n{}\n\n", with_code(&self.change(baseline)));
        }
        let steps = self.recipe.steps(finding, self.device);
        text += &format!("## To see it without foldcheck\n\n{steps}");
        text += &self.evidence();
        if let Some(known) = report.known_as(finding) {
            text += &format!("## Known\n\n{}\n\n", listing_note(known));
        }
        text += &format!("## Versions\n\n{}", self.versions());
        text + &format!(
            "## Replay with foldcheck\n\n    {}\n\nBeside this file: {}.\n",
            without_local_paths(&report.replay_finding(finding, example)),
            join(self.attached.iter().map(|name| format!("`{name}`")), ", ")
        )
    }

    fn evidence(&self) -> String {
        let (explanation, ty) = (&self.explanation, self.probe.result);
        let walk = explanation.walk.as_ref().filter(|walk| !walk.steps.is_empty());
        let code = self.code.as_ref().filter(|_| {
            walk.is_none_or(|walk| walk.is_cut) && !matches!(self.recipe, Recipe::Constant(_))
        });
        let code = walk.map(evidence::walk).into_iter().chain(code.map(|code| fenced("", code)));
        let pass = evidence::first_bad_pass(explanation, self.without_pass.as_ref(), ty);
        let sections = [
            ("Machine code", code.collect()),
            (
                "Within the compiler",
                pass.map_or(String::new(), |pass| pass + "\n\n") + &evidence::stages(explanation),
            ),
            (
                "Elsewhere",
                if self.opinions.is_empty() {
                    String::new()
                } else {
                    evidence::opinions(&self.opinions, ty)
                },
            ),
        ];
        let filled = sections.into_iter().filter(|(_, text)| !text.is_empty());
        filled.map(|(heading, text)| format!("## {heading}\n\n{text}")).collect()
    }

    fn is_llvm(&self) -> bool {
        matches!(self.recipe, Recipe::Llvm(_))
    }

    /// Whether the fault lies beyond naga.
    fn needs_device(&self) -> bool {
        !matches!(self.recipe, Recipe::Constant(_)) && self.finding.cause() != Cause::InvalidSpirv
    }

    fn title(&self) -> String {
        let Self { finding, example, probe, device, .. } = self;
        if self.confirmed {
            let ir = self.is_llvm().then(|| self.recipe.source());
            let symptom = match operations(probe, ir.as_deref()) {
                Some(names) => {
                    let mut subject = join(
                        names.iter().map(|name| format!("`{}`", name.replace('`', "'"))),
                        " then ",
                    );
                    if !example.operands.is_empty()
                        && !finding.cause().is_fault()
                        && finding.outcome != Outcome::BadCode
                    {
                        let values = operand_values(example, probe);
                        subject += &if names.len() == 1 {
                            format!(" of {values}")
                        } else {
                            format!(", for {values},")
                        };
                    }
                    sentence_about(&subject, finding, example, probe, device)
                }
                None => sentence(finding, example, probe, device),
            };
            // The component says who did it.
            let symptom = ["LLVM", "the driver"].iter().fold(symptom, |text, who| {
                text.replace(&format!(" once {who} has rewritten it"), "")
            });
            let symptom = symptom.replace(" at run time:", ":");
            return format!(
                "{} {}",
                component(finding, device, self.explanation.bisection.as_ref()),
                with_code(&symptom)
            );
        }
        let first = sentence(self.finding, &self.finding.example, self.probe, &self.report.device);
        format!("Not reproduced: {}", with_code(&first))
    }

    fn opening(&self) -> String {
        let device = format!("{}, {}", self.device.headline(), self.device.versions());
        let needs_device = self.needs_device();
        let mut opening = if self.confirmed && !needs_device {
            format!("This shows in naga {} alone, with no driver.", Tool::this().naga)
        } else if self.confirmed
            && let Some(chip) = self.device.chip.as_ref().filter(|_| !self.device.is_gpu())
        {
            let does = if self.finding.cause().is_fault() { "fails on" } else { "miscompiles" };
            format!("{}, for {chip}, {does} the source below.", self.device.versions())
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
            && !self.is_llvm()
            && !self.finding.cause().is_fault()
        {
            opening += &format!(" It points to {}.", blame.phrase());
        }
        if self.device.emulated && needs_device && !self.finding.cause().is_fault() {
            opening += " Nothing ran on hardware: the result is an emulator's. ";
            let measured = "It follows AMD's manuals and published measurements.";
            opening += self.device.caveat().unwrap_or(measured);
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
        if self.is_llvm() && seen.outcome == Outcome::Crash && !self.finding.variant.is_folded() {
            rows.drain(..self.probe.operands.len());
            rows.iter_mut()
                .filter(|(label, _)| label == "expected")
                .for_each(|(_, value)| *value = "machine code".into());
            return table(["", ""], &rows);
        }
        table(["", "Bits (value, class)"], &rows)
    }

    fn rule(&self) -> String {
        let words = match (self.judgement.verdict, self.judgement.rule) {
            (Some(Verdict::Violation), Some(Rule::LlvmIeee)) => {
                "The LLVM Language Reference defines this result, and no flag or attribute here permits another.".into()
            }
            (Some(Verdict::Violation), Some(rule)) => {
                format!(
                    "This breaks the rule that {} ({}).",
                    rule.text(),
                    rule.section_for(self.probe.is_spirv)
                )
            }
            (Some(Verdict::Violation), None) if self.is_llvm() => "The IR is valid, so llc should not hang, crash or end in a fatal error.".into(),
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
        let tool = Tool::this();
        let has_naga = !self.is_llvm() && !self.probe.is_spirv && !device.webgpu;
        let has_device = self.needs_device() && finding.blame != Some(Blame::SpirvOpt);
        let rows = [
            ("Device", has_device.then(|| device.headline())),
            ("Compiler", self.needs_device().then(|| device.versions())),
            ("WGSL compiled by", has_naga.then(|| format!("naga {}", tool.naga))),
            (
                "Float controls",
                (self.needs_device() && !self.is_llvm())
                    .then(|| format!("{}: {}", finding.mode, controls(finding.mode))),
            ),
            ("Found by", Some(format!("foldcheck {}", tool.foldcheck))),
        ];
        let mut rows: Vec<_> =
            rows.into_iter().filter_map(|(label, value)| Some((label, value?))).collect();
        #[cfg(target_arch = "x86_64")]
        if device.kind == DeviceKind::Software && has_device {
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
