//! Devices against behaviours: the table that the page, Markdown and CSV all show.
//!
//! Every row has two entries for each device, run time and then folded. An entry without an
//! value says why it has none.

use super::page::{self, Column, Exhibit, Fault, Gap};
use super::profile::SETTINGS;
use super::text::listed;
use crate::float::Format;
use crate::report::{DIFFERENCE_GROUPS, Finding, Profile, Report, Stored};
use crate::vocabulary::{Difference, Mode, Variant};
use crate::words::{count, counted, join};
use std::collections::BTreeSet;
use strum::VariantArray;

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Section {
    Behaviour,
    Differences,
    Violations,
}

impl Section {
    /// Scripts find rows of the CSV by these.
    pub fn title(self) -> &'static str {
        match self {
            Self::Behaviour => "Measured behaviour",
            Self::Differences => "Differences from the reference",
            Self::Violations => "Violations",
        }
    }
}

#[derive(Default)]
pub struct Shown {
    /// What is compared between devices.
    pub value: String,
    /// Short enough for a table.
    pub detail: String,
    /// The whole of it, in sentences.
    pub notes: Vec<String>,
    /// Whether some operations do otherwise.
    pub has_exceptions: bool,
    pub exhibit: Option<Exhibit>,
}

pub type Entry = Result<Shown, Gap>;

pub struct Row {
    pub section: Section,
    /// A name for links, which is unique at its width.
    pub key: String,
    /// A width, or empty.
    pub width: String,
    pub label: String,
    pub about: &'static str,
    pub entries: Vec<[Entry; 2]>,
}

pub struct Matrix<'a> {
    pub columns: Vec<Column<'a>>,
    pub rows: Vec<Row>,
    pub faults: Vec<Fault<'a>>,
}

impl<'a> Matrix<'a> {
    pub fn new(files: &'a [Stored]) -> Self {
        let columns = page::columns(files);
        let faults = page::faults(&columns);
        let mut rows = behaviour_rows(&columns);
        rows.extend(difference_rows(&columns));
        rows.retain(|row| row.entries.iter().flatten().any(Result::is_ok));
        rows.extend(faults.iter().map(|fault| violation_row(&columns, fault)));
        Self { columns, rows, faults }
    }
}

fn entries(columns: &[Column], entry: impl Fn(&Column, bool) -> Entry) -> Vec<[Entry; 2]> {
    columns.iter().map(|column| [entry(column, false), entry(column, true)]).collect()
}

fn behaviour_rows(columns: &[Column]) -> Vec<Row> {
    let mut rows = vec![];
    for format in [Format::F32, Format::F16, Format::F64] {
        for (setting, label, _) in SETTINGS {
            let label = page::setting_label(setting).unwrap_or(label);
            let row = |mode, key, label| Row {
                section: Section::Behaviour,
                key,
                width: format.to_string(),
                label,
                about: page::about_setting(setting),
                entries: entries(columns, |column, folded| {
                    behaviour(column, format, mode, column.variant(folded), setting)
                }),
            };
            let usual = row(Mode::Default, setting.into(), label.into());
            // Another mode gets a row only where it changes something.
            let others: Vec<_> = Mode::VARIANTS[1..]
                .iter()
                .map(|&mode| row(mode, format!("{setting}.{mode}"), format!("{label} ({mode})")))
                .filter(|other| departs(other, &usual))
                .collect();
            rows.push(usual);
            rows.extend(others);
        }
        rows.push(Row {
            section: Section::Behaviour,
            key: "advertised".into(),
            width: format.to_string(),
            label: "advertised modes".into(),
            about: "The float controls that the driver says it has.",
            entries: entries(columns, |column, _| {
                Ok(Shown { value: profile_of(column)?.advertised(format), ..Shown::default() })
            }),
        });
    }
    rows
}

fn departs(row: &Row, usual: &Row) -> bool {
    row.entries.iter().flatten().zip(usual.entries.iter().flatten()).any(|pair| match pair {
        (Ok(own), Ok(usual)) => own.value != usual.value,
        (own, _) => own.is_ok(),
    })
}

fn profile_of<'a>(column: &Column<'a>) -> Result<&'a Profile, Gap> {
    column.profile.ok_or_else(|| Gap::no_data("no profile"))
}

fn behaviour(
    column: &Column,
    format: Format,
    mode: Mode,
    variant: Variant,
    setting: &str,
) -> Entry {
    if let Some(gap) = column.cannot_run(format, mode, variant) {
        return Err(gap);
    }
    let profile = profile_of(column)?;
    let mut groups = profile.consensus(format, mode, variant, setting);
    if groups.is_empty() {
        let mut behaviours = profile.behaviours.iter();
        if behaviours
            .any(|known| (known.format, known.mode, known.variant) == (format, mode, variant))
        {
            return Err(Gap::not_applicable("no result depends on it"));
        }
        return Err(Gap::no_data("not in the profile"));
    }

    let mut details = vec![];
    let mut notes = vec![];
    for group in &mut groups {
        if let Some(words) = page::setting_value(setting, &group.members[0].1.value) {
            group.value = words.into();
        }
        let probes = || group.members.iter().map(|(behaviour, _)| &behaviour.probe);
        let evidence = group.evidence;
        if details.is_empty() {
            details.push(format!("{}/{}", evidence.matching, evidence.total));
        } else {
            details.push(format!("{} in {}", group.value, listed(probes(), 2)));
        }
        notes.push(format!(
            "{}: {}. The best rule fits {} of the {} that tell the rules apart.",
            group.value,
            listed(probes(), usize::MAX),
            count(evidence.matching),
            counted(evidence.total, "case")
        ));
    }
    let exhibit = groups[0].members.iter().find_map(|(behaviour, claim)| {
        Exhibit::of_profile(profile, behaviour, claim.example.as_ref()?)
    });
    Ok(Shown {
        value: groups[0].value.clone(),
        detail: join(details, "; "),
        notes,
        has_exceptions: groups.len() > 1,
        exhibit,
    })
}

fn difference_rows(columns: &[Column]) -> Vec<Row> {
    let mut rows = vec![];
    for &format in Format::VARIANTS {
        for (label, differences) in DIFFERENCE_GROUPS {
            rows.push(Row {
                section: Section::Differences,
                key: differences[0].to_string(),
                width: format.to_string(),
                label: label.into(),
                about: "",
                entries: entries(columns, |column, folded| {
                    difference(column, format, column.variant(folded), differences)
                }),
            });
        }
    }
    rows
}

fn difference(
    column: &Column,
    format: Format,
    variant: Variant,
    differences: &[Difference],
) -> Entry {
    if let Some(gap) = column.cannot_run(format, Mode::Default, variant) {
        return Err(gap);
    }
    let run = column.run.ok_or_else(|| Gap::no_data("no run"))?;
    if !run.covers(format, variant) {
        return Err(Gap::not_run("the run left it out"));
    }
    let findings = run.findings_with(differences, format, variant);
    let probes: BTreeSet<_> = findings.iter().map(|finding| finding.probe.as_str()).collect();
    let mut shown = counted_probes(&probes);
    let mode = run.first_mode();
    if mode != Mode::Default {
        shown.value += &format!(" in {mode} mode");
    }
    shown.exhibit = simplest(run, &findings);
    Ok(shown)
}

fn simplest(run: &Report, findings: &[&Finding]) -> Option<Exhibit> {
    let finding = findings.iter().min_by_key(|finding| (finding.ty.lanes, finding.probe.len()))?;
    Exhibit::of_finding(run, finding)
}

fn counted_probes(probes: &BTreeSet<&str>) -> Shown {
    if probes.is_empty() {
        return Shown { value: "none".into(), ..Shown::default() };
    }
    Shown {
        value: counted(probes.len() as u64, "probe"),
        detail: listed(probes, 2),
        notes: vec![format!("In {}.", join(probes, ", "))],
        ..Shown::default()
    }
}

fn violation_row(columns: &[Column], fault: &Fault) -> Row {
    let entry = |at: usize, folded: bool| {
        let found = &fault.devices[at];
        let mut probes = BTreeSet::new();
        for (_, finding) in &found.findings {
            if finding.variant.is_folded() == folded {
                probes.insert(finding.probe.as_str());
            }
        }
        for id in found.crashes.iter().flat_map(|crash| &crash.cells) {
            if id.variant.is_folded() == folded {
                probes.insert(id.name());
            }
        }
        if probes.is_empty()
            && let Some(gap) = fault.gap(&columns[at], folded)
        {
            return Err(gap);
        }
        Ok(Shown { detail: join(&probes, ", "), ..counted_probes(&probes) })
    };
    Row {
        section: Section::Violations,
        key: fault.title.clone(),
        width: String::new(),
        label: fault.title.clone(),
        about: "",
        entries: (0..columns.len()).map(|at| [entry(at, false), entry(at, true)]).collect(),
    }
}
