//! This module shows where two forms differ, and says whether they are equal on the inputs tried.

use super::layout::Text;
use crate::device::{DeviceInfo, Executor};
use crate::render::wording::shown;
use crate::report::{Equality, ProbeInfo};
use crate::words::{and_list, count, counted};

impl Equality {
    pub(super) fn show_kinds(&self, info: &ProbeInfo, text: &mut Text) {
        let about = if self.is_estimated { "about " } else { "" };
        let kinds = self.kinds.iter().map(|kind| {
            (format!("{}: {about}{}", kind.difference, counted(kind.count, "input")), &kind.example)
        });
        let seen = if self.is_estimated { " that was seen" } else { "" };
        let largest = self.largest.iter().map(|largest| {
            (format!("The largest difference{seen}: {} ULP", count(largest.ulp)), &largest.example)
        });
        for (heading, example) in kinds.chain(largest) {
            text.blank();
            text.line(heading);
            for (name, value) in info.named_operands(&example.operands) {
                text.row(9, &name, &value);
            }
            if example.results == [None, None] {
                text.detail("The forms differ here only when they are compiled together.");
                continue;
            }
            for (label, bits) in ["first", "second"].iter().zip(&example.results) {
                let value = bits.as_ref().map(|bits| shown(bits, info.result));
                text.row(9, label, value.as_deref().unwrap_or("poison, or promised no value"));
            }
        }
    }

    /// `inputs` says which were tried.
    pub(super) fn show_conclusion(&self, inputs: &str, device: &DeviceInfo, text: &mut Text) {
        let source = match device.executor() {
            Executor::Device => "on this device",
            Executor::Emulator => "emulated",
            Executor::ConstantReader | Executor::None => "by the reference",
        };
        let but = if self.ignores_nan_bits { ", NaN bits aside" } else { "" };
        let verdict = match &self.equal_given {
            _ if self.undecided > 0 => format!("Undecided: on {}, only a real chip can tell whether the forms agree", counted(self.undecided, "input")),
            _ if self.is_undecided() => "Undecided: the forms are far apart where the first sets no bound, as under afn or freeze".into(),
            None if self.is_refinement => "The second form may not replace the first: they are not equal, even given nnan, ninf, nsz and flushing".into(),
            None => "The forms are not equal, even given nnan, ninf, nsz and flushing".into(),
            Some(none) if none.is_empty() && self.is_refinement => format!("The second form may replace the first: they are equal wherever the first is defined{but}"),
            Some(none) if none.is_empty() => format!("The forms are equal{but}"),
            Some(given) => format!("The forms are equal given {}{but}", and_list(given)),
        };
        let mut conclusion = format!("{verdict} ({inputs}, {source}).");
        if self.is_estimated {
            let differing = count(self.kinds.iter().map(|kind| kind.count).sum());
            conclusion +=
                &format!(" Of the {differing} that differ, only some were sorted into kinds.");
        }
        text.blank();
        text.paragraph(conclusion);
    }
}
