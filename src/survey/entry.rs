//! Says what a survey's directory keeps of one device, and in which files.

use crate::report::{Profile, Report, json};
use crate::vocabulary::Mode;
use std::path::{Path, PathBuf};

pub struct SurveyEntry {
    /// Abridged.
    pub report: Report,
    pub profile: Option<Profile>,
    /// What the whole run and the whole profile printed.
    pub summary: String,
    pub behaviours: String,
    /// The name and text of what `card` found out about an AMD chip. They go into `chip/`.
    pub chip_files: Vec<(&'static str, String)>,
}

impl SurveyEntry {
    pub fn new(mut report: Report, mut profile: Option<Profile>) -> Self {
        let summary = report.show(false).0;
        let mut behaviours = String::new();
        if let Some(profile) = &mut profile {
            behaviours = format!("\n{}", profile.show(false).0);
            if report.device.emulated {
                // Five modes would make the file too long to review. The fitted model keeps them all.
                profile.behaviours.retain(|behaviour| behaviour.mode <= Mode::Strict);
            }
        }
        report.abridge();
        Self { report, profile, summary, behaviours, chip_files: vec![] }
    }

    pub fn folder(&self, survey: &Path) -> PathBuf {
        survey.join(self.report.device.slug())
    }

    /// The name and text of each file in the device's directory.
    pub fn files(&self) -> Vec<(&'static str, String)> {
        let profile = self.profile.as_ref().map(profile_file);
        let others = [
            ("run.json", json(&self.report)),
            ("summary.txt", self.summary.clone() + &self.behaviours),
        ];
        others.into_iter().chain(profile).collect()
    }
}

pub fn profile_file(profile: &Profile) -> (&'static str, String) {
    ("profile.json", json(profile))
}
