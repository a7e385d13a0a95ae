//! The lines that every account of a run starts from: its device, its totals, who is at fault.
//!
//! Each says so if its results are emulated or predicted.

use super::text::{Text, WARNING};
use crate::device::{DeviceInfo, Executor};
use crate::report::{Finding, Report, Tool};
use crate::vocabulary::{Outcome, Rule};
use crate::words::{count, counted};

pub fn device_block(device: &DeviceInfo, tool: &Tool) -> Text {
    let mut text = Text::default();
    text.wrapped(0, &device.headline());
    text.wrapped(0, &format!("{}; {tool}", device.versions()));
    if let Some(note) = &device.note {
        text.wrapped(0, note);
    }
    text
}

/// What is wrong where a rule is broken.
fn breach(rule: Rule) -> String {
    let words = match rule {
        Rule::CorrectResult | Rule::Definition | Rule::LlvmIeee => "a wrong result",
        Rule::CorrectlyRounded => "wrong rounding",
        Rule::ErrorBound | Rule::Inherited | Rule::OpenclBound | Rule::LlvmFpmath => {
            "too large an error"
        }
        Rule::ConstError => "a missing or wrong compile error",
        Rule::SpecialsPreserved => "a lost NaN, infinity or zero sign",
        Rule::DenormFlush => "a subnormal that was not flushed",
        Rule::DenormPreserve | Rule::KeepsSubnormals => "a lost subnormal",
        Rule::LlvmDenormal => "wrong flushing",
        Rule::RoundTowardZero => "rounding that is not toward zero",
        Rule::NoContraction => "forbidden fusion",
        Rule::RearrangementBound => "a result that no rearrangement gives",
        Rule::LlvmFastMath | Rule::LlvmFlags => "a change that its flags do not allow",
        Rule::ValidSpirv => "an invalid module",
        other => return format!("a breach of `{other}`"),
    };
    words.into()
}

impl Finding {
    /// Such as "the driver's constant folding: a wrong result".
    pub(crate) fn charge(&self) -> String {
        let what = match (self.outcome, self.rule) {
            (Outcome::NotWritten, _) => "a result that is never stored".into(),
            (Outcome::Crash, _) => "a crash".into(),
            (Outcome::Timeout, _) => "a hang".into(),
            (_, Some(rule)) => breach(rule),
            (outcome, None) => outcome.to_string(),
        };
        format!("{}: {what}", self.blame.map_or("the device", |blame| blame.phrase()))
    }
}

impl Report {
    pub(super) fn show_if_incomplete(&self, text: &mut Text) {
        if !self.complete {
            text.styled(WARNING, |text| {
                text.line("INCOMPLETE: this covers only what was checked before it stopped.")
            });
        }
    }

    pub(crate) fn totals(&self) -> String {
        let summary = &self.summary;
        let results = count(summary.results);
        let folded = count(summary.folded_results);
        let results = if self.device.emulated {
            let approximate = count(summary.approximate);
            format!("{results} emulated results ({folded} folded, {approximate} approximate)")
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
}
