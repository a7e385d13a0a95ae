//! Devices against behaviours: the table that the page, Markdown and CSV all show.

use super::profile::SETTINGS;
use super::text::listed;
use crate::device::{DeviceInfo, Executor};
use crate::float::{Format, Hex, Type};
use crate::report::{
    DIFFERENCE_GROUPS, Example, Finding, ProbeInfo, Profile, Report, ReportKind, Stored,
};
use crate::terms::{Mode, Variant};
use crate::words::{count, join};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;

pub const MEASURED: &str = "Measured behaviour";

/// One case, ready to be drawn bit by bit.
#[derive(Debug, Serialize)]
pub struct Exhibit {
    pub title: String,
    /// Label, type, bits, and the value and class in words.
    pub values: Vec<(String, Type, Hex, String)>,
    pub note: String,
    pub command: String,
}

impl Exhibit {
    pub fn new(title: String, info: &ProbeInfo, example: &Example, command: String) -> Self {
        let operands =
            info.operands.iter().zip(&example.operands).map(|(param, bits)| (param.ty, bits));
        let results = [Some(&example.reference), example.bits.as_ref(), example.runtime.as_ref()]
            .into_iter()
            .flatten();
        let bits = operands.chain(results.map(|bits| (info.result, bits)));
        let values = bits
            .zip(info.lines(example))
            .map(|((ty, bits), (label, words))| (label, ty, bits.clone(), words))
            .collect();
        let permitted = example.permitted.iter().map(|set| format!("Permitted: {set}."));
        Self { title, values, note: join(permitted.chain(example.note.clone()), " "), command }
    }

    fn of(report: &Report, finding: &Finding) -> Option<Self> {
        let (id, example) = (finding.probe_id(), &finding.example);
        let exhibit = Self::new(
            finding.id.clone(),
            report.probes.get(&id)?,
            example,
            report.replay_finding(finding, example),
        );
        let rule =
            finding.verdict.zip(finding.rule).map(|(verdict, rule)| rule.cited(verdict) + ".");
        Some(Self { note: join(rule.into_iter().chain([exhibit.note.clone()]), " "), ..exhibit })
    }
}

#[derive(Debug, Default)]
pub struct Entry {
    /// What is compared between columns. Empty if it was not measured.
    pub value: String,
    pub detail: String,
    pub is_violation: bool,
    pub exhibit: Option<Exhibit>,
}

pub struct Row {
    pub section: &'static str,
    /// A width, or empty.
    pub width: String,
    pub label: String,
    /// For each device, unfolded and then folded.
    pub entries: Vec<Entry>,
}

impl Row {
    pub fn differs(&self) -> bool {
        let values: BTreeSet<_> = self
            .entries
            .iter()
            .map(|entry| &entry.value)
            .filter(|value| !value.is_empty())
            .collect();
        values.len() > 1
    }
}

/// One device, with whatever files are about it.
pub struct Column<'a> {
    pub device: &'a DeviceInfo,
    pub run: Option<&'a Report>,
    pub profile: Option<&'a Profile>,
    pub sweeps: Vec<&'a Report>,
}

impl Column<'_> {
    pub fn title(&self) -> String {
        let mark =
            if self.device.executor() == Executor::ConstantReader { " [compile-only]" } else { "" };
        format!("{}, {}{mark}", self.device.name, self.device.versions())
    }

    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.run.into_iter().chain(self.sweeps.iter().copied())
    }

    /// What a reader must know before trusting the column.
    pub fn caveats(&self) -> String {
        let partial = self
            .reports()
            .any(|report| !report.complete)
            .then_some("Incomplete: a run was cut short.");
        let narrowed = self.run.filter(|run| {
            run.settings.shard.is_some() || run.settings.selection != Default::default()
        });
        let narrowed = narrowed.map(|_| "The run covers only part of the catalogue.");
        join([self.device.note.as_deref(), partial, narrowed].into_iter().flatten(), " ")
    }
}

pub struct Matrix<'a> {
    pub columns: Vec<Column<'a>>,
    pub rows: Vec<Row>,
}

impl<'a> Matrix<'a> {
    pub fn new(files: &'a [Stored]) -> Self {
        let mut columns: Vec<Column> = vec![];
        for file in files {
            // A second run of one device gets a column of its own.
            let has_room = |column: &Column| match file {
                Stored::Profile(_) => column.profile.is_none(),
                Stored::Report(report) => report.kind == ReportKind::Sweep || column.run.is_none(),
            };
            let at = columns
                .iter()
                .position(|column| column.device == file.device() && has_room(column))
                .unwrap_or_else(|| {
                    columns.push(Column {
                        device: file.device(),
                        run: None,
                        profile: None,
                        sweeps: vec![],
                    });
                    columns.len() - 1
                });
            match file {
                Stored::Profile(profile) => columns[at].profile = Some(profile),
                Stored::Report(report) if report.kind == ReportKind::Sweep => {
                    columns[at].sweeps.push(report)
                }
                Stored::Report(report) => columns[at].run = Some(report),
            }
        }
        columns.sort_by_key(|column| column.device.kind);
        let mut matrix = Self { columns, rows: vec![] };
        matrix.add_behaviours();
        matrix.add_findings();
        matrix
    }

    fn add(
        &mut self,
        section: &'static str,
        width: impl ToString,
        label: String,
        entry: impl Fn(&Column, bool) -> Option<Entry>,
    ) {
        let entries = self.columns.iter().flat_map(|column| {
            [false, true].map(|folded| entry(column, folded).unwrap_or_default())
        });
        let row = Row { section, width: width.to_string(), label, entries: entries.collect() };
        if row.entries.iter().any(|entry| !entry.value.is_empty()) {
            self.rows.push(row);
        }
    }

    fn add_behaviours(&mut self) {
        for format in [Format::F32, Format::F16, Format::F64] {
            for (setting, label, _) in SETTINGS {
                for &mode in Mode::VARIANTS {
                    let value = |column: &Column, folded, mode| {
                        behaviour(column.profile?, format, mode, folded, setting)
                    };
                    let departs = |column, folded| {
                        value(column, folded, mode).is_some_and(|own| {
                            Some(own.value)
                                != value(column, folded, Mode::Default).map(|usual| usual.value)
                        })
                    };
                    // Another mode gets a row only where it changes something.
                    if mode == Mode::Default
                        || self
                            .columns
                            .iter()
                            .any(|column| departs(column, false) || departs(column, true))
                    {
                        let label = if mode == Mode::Default {
                            label.into()
                        } else {
                            format!("{label} ({mode})")
                        };
                        self.add(MEASURED, format, label, |column, folded| {
                            value(column, folded, mode)
                        });
                    }
                }
            }
            self.add(MEASURED, format, "advertised modes".into(), |column, _| {
                Some(Entry { value: column.profile?.advertised(format), ..Entry::default() })
            });
        }
    }

    fn add_findings(&mut self) {
        for &format in Format::VARIANTS {
            for (label, differences) in DIFFERENCE_GROUPS {
                self.add(
                    "Differences from the reference",
                    format,
                    label.into(),
                    |column, folded| {
                        let run = column.run?;
                        let variant =
                            if folded { run.device.folded_variant() } else { Variant::Runtime };
                        run.covers(format, variant).then(|| {
                            summarised(run, &run.findings_with(differences, format, variant), false)
                        })
                    },
                );
            }
        }
        let groups: Vec<BTreeMap<_, _>> = self
            .columns
            .iter()
            .map(|column| {
                column
                    .run
                    .or(column.sweeps.first().copied())
                    .map(Report::violation_groups)
                    .unwrap_or_default()
            })
            .collect();
        for charge in groups.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
            let entry = |(column, groups): (&Column, &BTreeMap<String, Vec<&Finding>>)| {
                [false, true].map(|folded| {
                    let found = groups
                        .get(charge)
                        .into_iter()
                        .flatten()
                        .copied()
                        .filter(|finding| finding.variant.is_folded() == folded);
                    let report = column.reports().next().filter(|_| {
                        folded
                            || column.device.executor() != Executor::ConstantReader
                            || found.clone().count() > 0
                    });
                    report
                        .map(|report| summarised(report, &found.collect::<Vec<_>>(), true))
                        .unwrap_or_default()
                })
            };
            let entries = self.columns.iter().zip(&groups).flat_map(entry).collect();
            self.rows.push(Row {
                section: "Violations",
                width: String::new(),
                label: charge.clone(),
                entries,
            });
        }
    }
}

fn summarised(report: &Report, findings: &[&Finding], violations: bool) -> Entry {
    let probes: BTreeSet<_> = findings.iter().map(|finding| &finding.probe).collect();
    let simplest = findings.iter().min_by_key(|finding| (finding.ty.lanes, finding.probe.len()));
    Entry {
        value: match probes.len() {
            0 => "none".into(),
            1 => "1 probe".into(),
            many => format!("{} probes", count(many as u64)),
        },
        detail: listed(simplest.map(|finding| &finding.probe).into_iter().chain(probes), 2),
        is_violation: violations && !findings.is_empty(),
        exhibit: simplest.and_then(|finding| Exhibit::of(report, finding)),
    }
}

fn behaviour(
    profile: &Profile,
    format: Format,
    mode: Mode,
    folded: bool,
    setting: &str,
) -> Option<Entry> {
    let variant = if folded { profile.device.folded_variant() } else { Variant::Runtime };
    let camps = profile.camps(format, mode, variant, setting);
    let (main, others) = camps.split_first()?;
    let exceptions = others.iter().map(|camp| {
        format!(
            "{} in {}",
            camp.value,
            listed(camp.members.iter().map(|(behaviour, _)| &behaviour.probe), 2)
        )
    });
    let exhibit = main.members.iter().find_map(|(behaviour, claim)| {
        let (info, example) = (profile.probes.get(&behaviour.id)?, claim.example.as_ref()?);
        let command = info.replay(variant, mode, example, &profile.device_arguments);
        let exhibit = Exhibit::new(
            format!("{}/{variant}/{mode}: {setting} = {}", behaviour.id, claim.value),
            info,
            example,
            command,
        );
        Some(Exhibit {
            note: "The reference here is what another value of this setting would give.".into(),
            ..exhibit
        })
    });
    let detail = join(
        [format!("{}/{}", main.evidence.matching, main.evidence.total)]
            .into_iter()
            .chain(exceptions),
        "; ",
    );
    Some(Entry { value: main.value.clone(), detail, is_violation: false, exhibit })
}
