//! Writes the `.tar.gz` of `card`, and reads one that a stranger sent.
//!
//! Nothing is unpacked to disk. The names in an archive only say which of its files belong together.

use super::saved::sha256;
use crate::device::DeviceInfo;
use crate::error::{Result, bad_input, cannot_run, excerpt, printable};
use crate::files::{kind_of, limited, parse_json, text_of};
use crate::report::{Profile, Report, json};
use crate::survey::SurveyEntry;
use crate::words::join;
use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// Lists every other file, as `sha256sum` does.
const SUMS: &str = "SHA256SUMS";
/// Its archives have no such list.
const VERSION_WITHOUT_SUMS: &str = "0.1.0";
const MOST_UNPACKED: u64 = 256 << 20;
const MOST_DEVICES: usize = 16;

const GZIP: &[u8] = &[0x1f, 0x8b];
/// What `card` writes of an AMD chip, beside its report and its profile.
const CHIP_FILES: [&str; 3] = ["claims.json", "emulator.json", "chip.json"];

/// Some browsers unzip what they download.
pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(GZIP) || bytes.get(257..262) == Some(b"ustar")
}

/// By path.
#[derive(Default)]
pub struct Archive(BTreeMap<String, Vec<u8>>);

impl Archive {
    pub fn add(&mut self, path: &str, text: String) {
        self.0.insert(path.into(), text.into());
    }

    fn sums(&self) -> String {
        let line = |(path, bytes): (&String, &Vec<u8>)| format!("{}  {path}\n", sha256(bytes));
        self.0.iter().map(line).collect()
    }

    /// It holds no owner's name or time.
    pub fn write(mut self, path: &Path) -> Result<()> {
        self.add(SUMS, self.sums());
        let pack = || {
            let zipper = flate2::write::GzEncoder::new(vec![], Default::default());
            let mut builder = tar::Builder::new(zipper);
            for (path, bytes) in &self.0 {
                let mut header = tar::Header::new_gnu();
                header.set_size(bytes.len() as u64);
                header.set_mode(0o644);
                builder.append_data(&mut header, path, &bytes[..])?;
            }
            builder.into_inner()?.finish()
        };
        let packed = pack().map_err(|error| cannot_run!("cannot pack {}: {error}", path.display()));
        crate::files::write(path, packed?)
    }

    fn unpack(packed: &[u8]) -> Result<Self> {
        let unzipped = || limited(GzDecoder::new(packed), "what it holds", MOST_UNPACKED);
        let bytes = if packed.starts_with(GZIP) { unzipped() } else { Ok(packed.into()) }
            .map_err(|why| bad_input!("it is truncated, damaged or too large: {why}"))?;
        let mut files = BTreeMap::new();
        let mut unpack = || {
            let mut archive = tar::Archive::new(&bytes[..]);
            for entry in archive.entries()? {
                let mut entry = entry?;
                if entry.header().entry_type().is_file() {
                    let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                    let contents: &mut Vec<u8> = files.entry(path).or_default();
                    std::io::copy(&mut entry, contents)?;
                }
            }
            Ok::<_, std::io::Error>(())
        };
        unpack().map_err(|_| bad_input!("it is compressed, but no archive of `card`"))?;
        Ok(Self(files))
    }

    fn json<T: serde::de::DeserializeOwned>(&self, path: &str, kind: &str) -> Result<Option<T>> {
        let Some(text) = self.0.get(path).map(|bytes| text_of(bytes)) else { return Ok(None) };
        let name = excerpt(path);
        let name = Path::new(&name);
        parse_json(&text, &kind_of(&text, name)?, name, &[kind]).map(Some)
    }

    fn entry(&self, folder: &str) -> Result<Option<SurveyEntry>> {
        let Some(report) = self.json::<Report>(&format!("{folder}/run.json"), "run")? else {
            return Ok(None);
        };
        let profile = self.json::<Profile>(&format!("{folder}/profile.json"), "profile")?;
        if profile.as_ref().is_some_and(|profile| profile.device != report.device) {
            return Err(bad_input!("its report and its profile are of different devices"));
        }
        // The report is abridged, and cannot give this again.
        let summary = self.0.get(&format!("{folder}/summary.txt")).map(|bytes| text_of(bytes));
        let summary = join(summary.unwrap_or_default().lines().map(printable), "\n") + "\n";
        let chip_files = CHIP_FILES.into_iter().filter_map(|name| self.about(&report.device, name));
        let chip_files = chip_files.collect();
        Ok(Some(SurveyEntry { report, profile, summary, behaviours: String::new(), chip_files }))
    }

    /// The file of this name that is about a device, written out afresh.
    fn about(&self, device: &DeviceInfo, name: &'static str) -> Option<(&'static str, String)> {
        let named = self.0.iter().filter(|(path, _)| path.rsplit('/').next() == Some(name));
        let mut files = named.filter_map(|(_, bytes)| serde_json::from_slice::<Value>(bytes).ok());
        let is_about =
            |file: &Value| DeviceInfo::deserialize(&file["device"]).is_ok_and(|of| of == *device);
        Some((name, json(&files.find(is_about)?)))
    }
}

pub fn read(packed: &[u8]) -> Result<Vec<SurveyEntry>> {
    let mut archive = Archive::unpack(packed)?;
    let sums = archive.0.remove(SUMS);
    let edited = || bad_input!("it was changed after `card` wrote it; ask for it again");
    if sums.as_ref().is_some_and(|sums| *sums != archive.sums().as_bytes()) {
        return Err(edited());
    }
    let folders = archive.0.keys().filter_map(|path| path.strip_suffix("/run.json"));
    let folders: Vec<_> = folders.filter(|folder| folder.starts_with("results/")).collect();
    if folders.is_empty() && archive.0.contains_key("verdict.txt") {
        return Err(bad_input!("its run failed, so it has no report; verdict.txt in it says why"));
    } else if folders.is_empty() || folders.len() > MOST_DEVICES {
        return Err(bad_input!("it is no archive of `card`"));
    }
    let entries = folders.iter().filter_map(|folder| archive.entry(folder).transpose());
    let entries = entries.collect::<Result<Vec<_>>>()?;
    let is_old = |entry: &SurveyEntry| entry.report.tool.foldcheck == VERSION_WITHOUT_SUMS;
    if sums.is_none() && !entries.iter().all(is_old) {
        return Err(edited());
    }
    Ok(entries)
}
