//! The lines that every account of a run starts from: its device and its totals.
//!
//! Each says so if its results are emulated or predicted.

use super::text::{Text, WARNING};
use crate::device::{DeviceInfo, Executor};
use crate::report::{Report, Tool};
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
