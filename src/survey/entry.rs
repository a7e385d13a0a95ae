//! What a survey's directory keeps of one device.

use crate::report::{Profile, Report, json};
use crate::vocabulary::Mode;

pub struct Entry {
    /// Abridged.
    pub report: Report,
    pub profile: Option<Profile>,
    /// What the whole run and the whole profile printed.
    pub summary: String,
    pub behaviours: String,
    /// The name and text of what `card` found out about an AMD chip. They go into `chip/`.
    pub chip_files: Vec<(&'static str, String)>,
}

impl Entry {
    pub fn new(mut report: Report, mut profile: Option<Profile>) -> Self {
        let summary = report.show(false).0;
        let mut behaviours = String::new();
        if let Some(profile) = &mut profile {
            behaviours = format!("\n{}", profile.show(false).0);
            if report.device.emulated {
                // Five modes would make the file too long to review. The fitted model keeps them all.
                profile.behaviours.retain(|own| own.mode <= Mode::Strict);
            }
        }
        report.abridge();
        Self { report, profile, summary, behaviours, chip_files: vec![] }
    }

    /// The name and text of each file in the device's directory.
    pub fn files(&self) -> Vec<(&'static str, String)> {
        let profile = self.profile.as_ref().map(|profile| ("profile.json", json(profile)));
        let others = [
            ("run.json", json(&self.report)),
            ("summary.txt", self.summary.clone() + &self.behaviours),
        ];
        others.into_iter().chain(profile).collect()
    }
}
