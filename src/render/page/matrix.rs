//! The [`Matrix`] sets devices against behaviours, and the page, Markdown and CSV all show it.
//!
//! Every row has two entries for each device, run time and then folded. An entry without a value
//! says why it has none.

use super::column::{Absence, DeviceColumn, columns};
use super::exhibit::Exhibit;
use super::faults::{SurveyFault, survey_faults};
use super::glossary::{about_setting, setting_label, setting_value};
use crate::float::Format;
use crate::render::wording::{SETTINGS, listed};
use crate::report::{Cell, DIFFERENCE_GROUPS, Finding, Profile, Stored};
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
pub struct MatrixValue {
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

pub type MatrixEntry = Result<MatrixValue, Absence>;

#[derive(serde::Serialize)]
pub struct MatrixRow {
    pub section: Section,
    /// A name for links, which is unique at its width.
    pub key: String,
    /// A width, or empty.
    pub width: String,
    pub label: String,
    pub about: &'static str,
    #[serde(skip)]
    pub entries: Vec<[MatrixEntry; 2]>,
}

pub struct Matrix<'a> {
    pub columns: Vec<DeviceColumn<'a>>,
    pub rows: Vec<MatrixRow>,
    pub faults: Vec<SurveyFault<'a>>,
}

impl<'a> Matrix<'a> {
    pub fn new(files: &'a [Stored]) -> Self {
        let columns = columns(files);
        let faults = survey_faults(&columns);
        let mut rows = behaviour_rows(&columns);
        rows.extend(difference_rows(&columns));
        rows.retain(|row| row.entries.iter().flatten().any(Result::is_ok));
        rows.extend(faults.iter().map(|fault| violation_row(&columns, fault)));
        Self { columns, rows, faults }
    }
}

fn entries(
    columns: &[DeviceColumn],
    entry: impl Fn(&DeviceColumn, bool) -> MatrixEntry,
) -> Vec<[MatrixEntry; 2]> {
    columns.iter().map(|column| [entry(column, false), entry(column, true)]).collect()
}

fn behaviour_rows(columns: &[DeviceColumn]) -> Vec<MatrixRow> {
    let mut rows = vec![];
    for format in [Format::F32, Format::F16, Format::F64] {
        for (setting, label, _) in SETTINGS {
            let label = setting_label(setting).unwrap_or(label);
            let row = |mode, key, label| MatrixRow {
                section: Section::Behaviour,
                key,
                width: format.to_string(),
                label,
                about: about_setting(setting),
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
        rows.push(MatrixRow {
            section: Section::Behaviour,
            key: "advertised".into(),
            width: format.to_string(),
            label: "advertised modes".into(),
            about: "The float controls that the driver says it has.",
            entries: entries(columns, |column, _| {
                Ok(MatrixValue {
                    value: profile_of(column)?.advertised(format),
                    ..MatrixValue::default()
                })
            }),
        });
    }
    rows
}

fn departs(row: &MatrixRow, usual: &MatrixRow) -> bool {
    row.entries.iter().flatten().zip(usual.entries.iter().flatten()).any(|pair| match pair {
        (Ok(other), Ok(usual)) => other.value != usual.value,
        (other, _) => other.is_ok(),
    })
}

fn profile_of<'a>(column: &DeviceColumn<'a>) -> Result<&'a Profile, Absence> {
    column.profile.ok_or_else(|| Absence::no_data("no profile"))
}

fn behaviour(
    column: &DeviceColumn,
    format: Format,
    mode: Mode,
    variant: Variant,
    setting: &str,
) -> MatrixEntry {
    if let Some(gap) = column.cannot_run(format, mode, variant) {
        return Err(gap);
    }
    let profile = profile_of(column)?;
    let mut groups = profile.consensus(format, mode, variant, setting);
    if groups.is_empty() {
        if profile.behaviours_in(format, mode, variant).next().is_some() {
            return Err(Absence::not_applicable("no result depends on it"));
        }
        return Err(Absence::no_data("not in the profile"));
    }

    let mut details = vec![];
    let mut notes = vec![];
    for group in &mut groups {
        if let Some(words) = setting_value(setting, &group.members[0].1.value) {
            group.value = words.into();
        }
        let evidence = group.evidence;
        if details.is_empty() {
            details.push(format!("{}/{}", evidence.matching, evidence.total));
        } else {
            details.push(format!("{} in {}", group.value, listed(group.probes(), 2)));
        }
        notes.push(format!(
            "{}: {}. The best rule fits {} of the {} that tell the rules apart.",
            group.value,
            listed(group.probes(), usize::MAX),
            count(evidence.matching),
            counted(evidence.total, "case")
        ));
    }
    let exhibit = groups[0].members.iter().find_map(|(behaviour, claim)| {
        Exhibit::of_profile(profile, behaviour, claim.example.as_ref()?)
    });
    Ok(MatrixValue {
        value: groups[0].value.clone(),
        detail: join(details, "; "),
        notes,
        has_exceptions: groups.len() > 1,
        exhibit,
    })
}

fn difference_rows(columns: &[DeviceColumn]) -> Vec<MatrixRow> {
    let mut rows = vec![];
    for &format in Format::OF_SHADERS {
        for (label, differences) in DIFFERENCE_GROUPS {
            rows.push(MatrixRow {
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
    column: &DeviceColumn,
    format: Format,
    variant: Variant,
    differences: &[Difference],
) -> MatrixEntry {
    if let Some(gap) = column.cannot_run(format, Mode::Default, variant) {
        return Err(gap);
    }
    let run = column.run.ok_or_else(|| Absence::no_data("no run"))?;
    let mode = run.first_mode();
    let wanted = (format.into(), variant, mode);
    // Only where the run has values does the lack of a finding mean that nothing differs.
    let covers = |cell: &Cell| {
        cell.values > 0 && (cell.id.ty.scalar, cell.id.variant, cell.id.mode) == wanted
    };
    if !run.cells.iter().any(covers) {
        return Err(Absence::not_run("the run left it out"));
    }
    let shows = |finding: &&Finding| {
        (finding.ty.scalar, finding.variant, finding.mode) == wanted
            && finding.difference.is_some_and(|difference| differences.contains(&difference))
    };
    let findings: Vec<_> = run.findings.iter().filter(shows).collect();
    let probes: BTreeSet<_> = findings.iter().map(|finding| finding.probe.as_str()).collect();
    let mut shown = counted_probes(&probes);
    if mode != Mode::Default {
        shown.value += &format!(" in {mode} mode");
    }
    let simplest = findings.iter().min_by_key(|finding| (finding.ty.lanes, finding.probe.len()));
    shown.exhibit = simplest.and_then(|finding| Exhibit::of_finding(run, finding));
    Ok(shown)
}

fn counted_probes(probes: &BTreeSet<&str>) -> MatrixValue {
    if probes.is_empty() {
        return MatrixValue { value: "none".into(), ..MatrixValue::default() };
    }
    MatrixValue {
        value: counted(probes.len() as u64, "probe"),
        detail: listed(probes, 2),
        notes: vec![format!("In {}.", join(probes, ", "))],
        ..MatrixValue::default()
    }
}

fn violation_row(columns: &[DeviceColumn], fault: &SurveyFault) -> MatrixRow {
    let entry = |at: usize, folded: bool| {
        let found = &fault.devices[at];
        let alone = found.findings.iter().map(|(_, finding)| (finding.variant, &*finding.probe));
        let crashed = found.crashes.iter().flat_map(|crash| &crash.cells);
        let probes: BTreeSet<_> = alone
            .chain(crashed.map(|id| (id.variant, id.name())))
            .filter_map(|(variant, name)| (variant.is_folded() == folded).then_some(name))
            .collect();
        if probes.is_empty()
            && let Some(gap) = fault.gap(&columns[at], folded)
        {
            return Err(gap);
        }
        Ok(MatrixValue { detail: join(&probes, ", "), ..counted_probes(&probes) })
    };
    MatrixRow {
        section: Section::Violations,
        key: fault.title.clone(),
        width: String::new(),
        label: fault.title.clone(),
        about: "",
        entries: (0..columns.len()).map(|at| [entry(at, false), entry(at, true)]).collect(),
    }
}
