//! This module opens a file whose kind is known only once it is read.
//!
//! A file of any other kind is refused by name, with the kinds that would do.

use super::compare::StoredEval;
use super::profiles::Profile;
use super::records::Report;
use crate::device::DeviceInfo;
use crate::error::Result;
use crate::files::{FORMAT, JSON_LIMIT, kind_of, parse_json, read_text};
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
            kind => parse_json(&text, kind, path, &["run", "sweep", "hunt", "profile"])
                .map(Self::Report),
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

/// A file that `diff` can compare with another of its kind.
pub enum Comparable {
    Report(Box<Report>),
    Profile(Box<Profile>),
    Eval(Box<StoredEval>),
}

impl Comparable {
    pub fn read(path: &Path) -> Result<Self> {
        const KINDS: [&str; 4] = ["run", "sweep", "profile", "eval"];
        let text = read_text(path, JSON_LIMIT)?;
        let kind = match kind_of(&text, path) {
            Ok(kind) => kind,
            // The first release wrote no `kind` in the JSON of `eval`.
            Err(error) => match serde_json::from_str::<Box<StoredEval>>(&text) {
                Ok(eval) if eval.format == FORMAT => return Ok(Self::Eval(eval)),
                _ => return Err(error),
            },
        };
        match &*kind {
            "profile" => parse_json(&text, &kind, path, &KINDS).map(Self::Profile),
            "eval" => parse_json(&text, &kind, path, &KINDS).map(Self::Eval),
            _ => parse_json(&text, &kind, path, &KINDS).map(Self::Report),
        }
    }

    /// Such as "a profile".
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Report(_) => "a report",
            Self::Profile(_) => "a profile",
            Self::Eval(_) => "the JSON of `eval`",
        }
    }
}
