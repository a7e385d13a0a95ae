//! A baseline is a sorted text file of what a device is known to do.
//!
//! Every earlier release's file still parses, and a save keeps what people wrote in it.

use crate::device::{DeviceInfo, Identity};
use crate::error::{Result, bad_input, excerpt, printable};
use crate::files::{FORMAT, read_text, update};
use crate::report::records::{Cell, Finding, Report, ReportKind, ResultDigest, first_rules};
use crate::vocabulary::{Cause, CellId, FindingId};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::iter::zip;
use std::path::Path;

const MAGIC: &str = "foldcheck-baseline";
const HEADERS: [&str; 6] = ["device", "driver", "tool", "level", "model", "seed"];
/// The header that only a GPU's baseline has.
const PCI: &str = "pci";

#[derive(Clone, Debug, Default, PartialEq)]
struct BaselineEntry {
    /// For a cell. An entry without one is a known violation.
    cell: Option<Cell>,
    /// For a cell, the version of the rules that it was judged by, if that is not the baseline's.
    rules: Option<u32>,
    /// What people wrote after the entry, and on comment lines above it.
    reason: Option<String>,
    comments: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    pub headers: BTreeMap<String, String>,
    /// Comment lines that belong to no entry.
    pub comments: Vec<String>,
    /// The version of the rules that its cells were judged by.
    rules: u32,
    entries: BTreeMap<EntryKey, BaselineEntry>,
}

/// A cell, or with a cause one of its known violations, which then sort right after it.
type EntryKey = (CellId, Option<Cause>);

impl Baseline {
    pub fn of(report: &Report) -> Self {
        let values = [
            report.device.name.clone(),
            report.device.versions(),
            report.tool.to_string(),
            report.settings.level.to_string(),
            report.settings.model.clone(),
            report.settings.seed.to_string(),
        ];
        let cells = report.cells.iter().map(|cell| {
            (
                (cell.id.clone(), None),
                BaselineEntry { cell: Some(cell.clone()), ..BaselineEntry::default() },
            )
        });
        let failures = report.lasting_failures().flat_map(|failure| report.failure_ids(failure));
        let violations = report.violations().map(Finding::finding_id).chain(failures);
        let violations = violations.map(|id| ((id.cell, Some(id.cause)), BaselineEntry::default()));
        let headers =
            zip(HEADERS, values).map(|(key, value)| (key.into(), printable(&value).trim().into()));
        Self {
            headers: headers.chain(report.device.pci().map(|pci| (PCI.into(), pci))).collect(),
            comments: vec![],
            rules: report.tool.rules,
            entries: cells.chain(violations).collect(),
        }
    }

    pub fn cell(&self, id: &CellId) -> Option<&Cell> {
        self.entries.get(&(id.clone(), None))?.cell.as_ref()
    }

    /// The version of the rules that a cell was judged by.
    pub fn rules_of(&self, id: &CellId) -> u32 {
        self.entries.get(&(id.clone(), None)).and_then(|entry| entry.rules).unwrap_or(self.rules)
    }

    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.entries.values().filter_map(|entry| entry.cell.as_ref())
    }

    pub fn violations(&self, cell: &CellId) -> BTreeSet<FindingId> {
        let keys = self.entries.range((cell.clone(), None)..).map(|(key, _)| key);
        let keys = keys.take_while(|(id, _)| id == cell);
        keys.filter_map(|(_, cause)| Some(cell.finding((*cause)?))).collect()
    }

    pub fn header(&self, key: &str) -> &str {
        self.headers.get(key).map_or("", String::as_str)
    }

    /// Whatever the driver's version.
    pub fn is_of(&self, device: &DeviceInfo) -> bool {
        let pci = self.headers.get(PCI).map(String::as_str);
        device.is(Identity { name: self.header("device"), driver: self.header("driver"), pci })
    }

    /// Refuses another device, whose results say nothing of what has changed on this one.
    pub fn check_device(&self, name: &str, device: &DeviceInfo) -> Result<()> {
        let saved = self.header("device");
        let advice = match () {
            _ if self.is_of(device) => return Ok(()),
            _ if device.name.strip_prefix("emulated ") == Some(saved) => {
                "it was made without executing anything, so add --no-emulate, or save a new one"
            }
            _ if saved.strip_prefix("emulated ") == Some(&device.name) => "leave out --no-emulate",
            _ => "that is another chip or driver, so check --device, or name another file",
        };
        Err(bad_input!(
            "{name} is the baseline of {} ({}), not of {} ({}); {advice}",
            excerpt(saved),
            excerpt(self.header("driver")),
            device.name,
            device.versions()
        ))
    }

    /// Refuses a run whose results could not be compared with these.
    pub fn check_settings(&self, name: &str, level: &str, model: &str) -> Result<()> {
        for (key, value) in [("level", level), ("model", model)] {
            if self.header(key) != printable(value).trim() {
                return Err(bad_input!(
                    "{name} was made with --{key} {}, but this run has {}; use the same, or start a \
                     new baseline",
                    excerpt(self.header(key)),
                    excerpt(value)
                ));
            }
        }
        Ok(())
    }

    /// This baseline with a run's part replaced. Reasons survive, and so does what the run left out.
    pub fn updated(self, report: &Report) -> Self {
        let mut new = Self::of(report);
        let other_seed = self.header("seed") != new.header("seed");
        for (id, old) in self.entries.clone() {
            let cell = &id.0;
            let before = self.cell(cell);
            // A violation that only another seed's cases showed is not known to be fixed.
            let is_settled = |now: &Cell| {
                !other_seed || before.is_none_or(|before| before.result_digest != now.result_digest)
            };
            match new.entries.get_mut(&id) {
                Some(entry) => (entry.reason, entry.comments) = (old.reason, old.comments),
                None if report.cell(cell).map_or_else(|| has_lost(report, cell), is_settled) => {}
                None => {
                    let version = self.rules_of(cell);
                    let rules = (version != new.rules && old.cell.is_some()).then_some(version);
                    new.entries.insert(id, BaselineEntry { rules, ..old });
                }
            }
        }
        Self { comments: self.comments, ..new }
    }

    /// The same for a file, which others may be updating too. `absent` stands in if it is empty.
    pub fn update_file(path: &Path, absent: Self, report: &Report) -> Result<()> {
        update(path, |text| {
            let name = path.display().to_string();
            let previous = text.map_or(Ok(absent), |text| Self::parse(&name, &text))?;
            Ok(previous.updated(report).to_string())
        })
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &read_text(path, 256 << 20)?)
    }

    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let mut baseline = Self { rules: first_rules(), ..Self::default() };
        let mut comments = vec![];
        let mut started = false;
        let mut ended = false;
        for (number, line) in
            (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
        {
            let fail = |why: &str| bad_input!("{name}:{number}: {why}");
            if line.starts_with('#') {
                comments.push(line.to_string());
                continue;
            }
            let (body, reason) = line
                .split_once('#')
                .map_or((line, None), |(body, reason)| (body, Some(reason.trim().to_string())));
            match body.split_whitespace().collect::<Vec<_>>()[..] {
                [MAGIC, version] if !started && version.parse() == Ok(FORMAT) => started = true,
                [MAGIC, version] if !started => {
                    return Err(fail(&format!(
                        "baseline format {} is newer than this foldcheck reads ({FORMAT}); \
                         upgrade foldcheck",
                        excerpt(version)
                    )));
                }
                _ if !started => {
                    return Err(fail(
                        "this is not a foldcheck baseline; make one with `run --save-baseline`",
                    ));
                }
                ["end"] => ended = true,
                ["rules", version] if let Ok(version) = version.parse() => baseline.rules = version,
                [key, ..] if HEADERS.contains(&key) || key == PCI => {
                    drop(baseline.headers.insert(key.into(), line[key.len()..].trim().into()))
                }
                [mark, ..] if ["<<<<<<<", "=======", ">>>>>>>"].contains(&mark) => {
                    return Err(fail("a merge conflict is not resolved"));
                }
                [id, ref fields @ ..] => {
                    let rules =
                        fields.last().and_then(|last| last.strip_prefix("rules=")?.parse().ok());
                    let fields = &fields[..fields.len() - usize::from(rules.is_some())];
                    let (key, cell) = parse_entry(id, fields).ok_or_else(|| {
                        fail(
                            "expected `PROBE/TYPE/VARIANT/MODE DIGEST DIGEST CAUSE=COUNT ...` or \
                             `FINDING violation`, then an optional `# reason`",
                        )
                    })?;
                    let entry = BaselineEntry {
                        cell,
                        rules,
                        reason,
                        comments: std::mem::take(&mut comments),
                    };
                    if baseline.entries.insert(key, entry).is_some() {
                        return Err(fail(&format!("{} is listed twice", excerpt(id))));
                    }
                }
                [] => {}
            }
            baseline.comments.append(&mut comments);
        }
        baseline.comments.append(&mut comments);
        match HEADERS.iter().find(|key| !baseline.headers.contains_key(**key)) {
            _ if !ended => {
                Err(bad_input!("{name} is empty or truncated: a baseline's last line is `end`"))
            }
            Some(key) => Err(bad_input!("{name} lacks its `{key}` line")),
            None => Ok(baseline),
        }
    }
}

fn parse_entry(id: &str, fields: &[&str]) -> Option<(EntryKey, Option<Cell>)> {
    let is_digest =
        |text: &str| text.len() >= 8 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    match fields {
        ["violation"] => {
            let id: FindingId = id.parse().ok()?;
            Some(((id.cell, Some(id.cause)), None))
        }
        [input_digest, result_digest, rest @ ..]
            if is_digest(input_digest)
                && (is_digest(result_digest) || *result_digest == ResultDigest::FLAKY) =>
        {
            let mut cell = Cell {
                id: id.parse().ok()?,
                input_digest: input_digest.to_lowercase(),
                result_digest: result_digest.to_lowercase(),
                departures: Default::default(),
                values: 0,
                causes: BTreeMap::new(),
                samples: BTreeMap::new(),
            };
            for field in rest {
                if let Some((cause, sample)) = field.split_once('@') {
                    cell.samples.insert(cause.parse().ok()?, sample.parse().ok()?);
                } else {
                    let (cause, count) = field.split_once('=')?;
                    cell.causes.insert(cause.parse().ok()?, count.parse().ok()?);
                }
            }
            Some(((cell.id.clone(), None), Some(cell)))
        }
        _ => None,
    }
}

impl std::fmt::Display for Baseline {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.comments.iter().try_for_each(|comment| writeln!(f, "{comment}"))?;
        writeln!(f, "{MAGIC} {FORMAT}")?;
        HEADERS.iter().try_for_each(|key| writeln!(f, "{key} {}", self.header(key)))?;
        self.headers.get(PCI).iter().try_for_each(|pci| writeln!(f, "{PCI} {pci}"))?;
        if self.rules != first_rules() {
            writeln!(f, "rules {}", self.rules)?;
        }
        for ((id, cause), entry) in &self.entries {
            entry.comments.iter().try_for_each(|comment| writeln!(f, "{comment}"))?;
            if let Some(cell) = &entry.cell {
                write!(f, "{id} {} {}", cell.input_digest, cell.result_digest)?;
                cell.causes.iter().try_for_each(|(cause, count)| write!(f, " {cause}={count}"))?;
                cell.samples.iter().try_for_each(|(cause, case)| write!(f, " {cause}@{case}"))?;
                entry.rules.iter().try_for_each(|version| write!(f, " rules={version}"))?;
            } else if let Some(cause) = cause {
                write!(f, "{} violation", id.finding(*cause))?;
            }
            entry.reason.iter().try_for_each(|reason| write!(f, "  # {reason}"))?;
            f.write_char('\n')?;
        }
        writeln!(f, "end")
    }
}

/// Whether a cell that a report lacks should have been in it, as when a driver drops a mode
/// or the catalogue a probe.
pub(super) fn has_lost(report: &Report, cell: &CellId) -> bool {
    report.complete
        && !report.abridged
        && report.settings.shard.is_none()
        && (report.kind == ReportKind::Run || report.probes.contains_key(&cell.probe()))
        && report.settings.selection.selects(cell)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    const SAMPLE: &str = "# rack 3\n\
        foldcheck-baseline 1\n\
        device GPU #2\n\
        driver d 1\n\
        tool t\n\
        level standard\n\
        model ieee\n\
        seed 1\n\
        mul/f32/runtime/default 0123abcd 0123456789abcdef nan-sign=4 nan-sign@7f800000,0:7fc00000:ffc00000\n\
        # see the bug tracker\n\
        mul/f32/runtime/default/value violation  # known # twice\n\
        end\n";

    #[test]
    fn printing_and_parsing_agree() {
        let baseline = Baseline::parse("b", SAMPLE).unwrap();
        assert_eq!(baseline.to_string(), SAMPLE);
        assert_eq!(
            baseline.entries.values().last().unwrap().reason.as_deref(),
            Some("known # twice")
        );
    }

    #[test]
    fn a_damaged_baseline_is_refused_or_survives_a_round_trip() {
        for length in 0..SAMPLE.len() - 1 {
            assert!(Baseline::parse("b", &SAMPLE[..length]).is_err(), "cut at {length}");
        }
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..5000 {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            bytes[rng.random_range(0..SAMPLE.len())] = b" \n#=/a0"[rng.random_range(0..7)];
            if let Ok(parsed) = Baseline::parse("b", std::str::from_utf8(&bytes).unwrap()) {
                assert_eq!(Baseline::parse("b", &parsed.to_string()).unwrap(), parsed);
            }
        }
    }
}
