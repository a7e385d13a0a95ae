//! A compiler without a card has its code emulated or only read, and its description says which.

use crate::amd::{Generation, Reach};
use crate::device::DeviceInfo;

impl DeviceInfo {
    pub(super) fn offline(mut self, generation: Generation, emulate: bool) -> Self {
        let basis = if emulate {
            // The name is what baselines and the survey's folders know a device by.
            (self.name, self.emulated) = (format!("emulated {}", self.name), true);
            format!("Results are emulated from machine code. {}", generation.caveat())
        } else {
            "Nothing ran on hardware: results were read from machine code.".into()
        };
        self.note = Some(crate::words::join([basis].into_iter().chain(self.note), " "));
        self
    }

    /// What its headline does not say of how far its results can be trusted.
    pub(crate) fn caveat(&self) -> Option<&str> {
        let note = self.note.as_deref()?;
        match self.emulated {
            true => note
                .split_inclusive(". ")
                .find(|sentence| sentence.starts_with("No measurement"))
                .map(str::trim),
            false => Some(note),
        }
    }

    pub(super) fn reach(&self) -> Reach {
        if self.emulated { Reach::Everything } else { Reach::Constants }
    }
}
