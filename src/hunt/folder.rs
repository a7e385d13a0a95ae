//! Writes a hunt's directory. A second hunt there adds to what the first left, and removes nothing.

use super::forms::language_of;
use super::known::KnownFaults;
use crate::device::DeviceInfo;
use crate::error::{Result, bad_input};
use crate::files::{self, JSON_LIMIT};
use crate::report::{Report, Shard, json};
use std::path::{Path, PathBuf};

pub struct Folder {
    pub path: PathBuf,
    report: PathBuf,
    /// Where the report lies until the hunt has finished.
    unfinished: PathBuf,
    known: PathBuf,
    unexplained: PathBuf,
    earlier: Option<Report>,
}

fn earlier_report(path: &Path, device: &DeviceInfo) -> Result<Report> {
    let text = files::read_own(path, JSON_LIMIT)?;
    let report: Report = files::parse_json(&text, &files::kind_of(&text, path)?, path, &["hunt"])?;
    let earlier = &report.device;
    if (&earlier.name, earlier.versions()) != (&device.name, device.versions()) {
        return Err(bad_input!(
            "{} is of a hunt on {} ({}), whose faults would be taken for this one's; name another \
             directory",
            path.display(),
            earlier.headline(),
            earlier.versions()
        ));
    }
    Ok(report)
}

impl Folder {
    /// Shards may share a directory, so each has files of its own.
    pub fn open(path: &Path, shard: Option<Shard>, device: &DeviceInfo) -> Result<Self> {
        let suffix = shard.map_or(String::new(), |shard| format!("-{}", shard.index));
        let [report, known] = [format!("hunt{suffix}.json"), format!("known{suffix}.txt")]
            .map(|name| path.join(name));
        files::create_folder(path)?;
        files::reserve_output(&report)?;
        files::reserve_output(&known)?;
        if files::has_content(&known) {
            KnownFaults::parse(&known, &files::read_own(&known, JSON_LIMIT)?)?;
        }
        let extension = language_of(device).traits().extensions[0];
        let unexplained = (1..).map(|number| match number {
            1 => path.join(format!("unexplained{suffix}.{extension}")),
            _ => path.join(format!("unexplained{suffix}.{number}.{extension}")),
        });
        Ok(Self {
            path: path.into(),
            earlier: files::has_content(&report)
                .then(|| earlier_report(&report, device))
                .transpose()?,
            unfinished: files::place_for_unfinished(&report),
            unexplained: { unexplained }.find(|file| !file.exists()).unwrap_or_default(),
            report,
            known,
        })
    }

    /// `unexplained` is the text of the programs that failed for no known cause.
    pub fn save(
        &self,
        report: &Report,
        known: KnownFaults,
        unexplained: Option<String>,
    ) -> Result<()> {
        let mut whole = report.clone();
        self.earlier.iter().for_each(|earlier| whole.keep_faults_of(earlier));
        files::write(if report.complete { &self.report } else { &self.unfinished }, json(&whole))?;
        if report.complete && self.unfinished != self.report {
            files::remove(&self.unfinished)?;
        }
        files::update(&self.known, |text| {
            let there = KnownFaults::parse(&self.known, &text.unwrap_or_default())?;
            Ok(there.joined(known).to_string())
        })?;
        unexplained.map_or(Ok(()), |text| files::write(&self.unexplained, text))
    }
}
