//! A file that may be a report or a profile.

use super::{Profile, Report};
use crate::device::DeviceInfo;
use crate::error::Result;
use crate::files::{JSON_LIMIT, kind_of, parse_json, read_text};
use std::path::Path;

/// A file that `report` can show.
pub enum Stored {
    Report(Box<Report>),
    Profile(Box<Profile>),
}

impl Stored {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, JSON_LIMIT)?;
        match &*kind_of(&text, path)? {
            "profile" => parse_json(&text, "profile", path, &["profile"]).map(Self::Profile),
            kind => parse_json(&text, kind, path, &["run", "sweep", "profile"]).map(Self::Report),
        }
    }

    pub fn report(&self) -> Option<&Report> {
        if let Self::Report(report) = self { Some(report) } else { None }
    }

    pub fn device(&self) -> &DeviceInfo {
        match self {
            Self::Report(report) => &report.device,
            Self::Profile(profile) => &profile.device,
        }
    }
}
