//! This module writes the survey as one page that needs no network.
//!
//! The list of devices is plain HTML, which the template escapes. The rest is packed data, from
//! which the page's script draws one view at a time, and only ever as text.

use super::chart::{Chart, charts};
use super::column::{Absence, DeviceColumn, Provenance, scope};
use super::exhibit::{Exhibit, ExhibitId, Exhibits};
use super::faults::SurveyFault;
use super::heat::{HeatMap, heat_map};
use super::matrix::{Matrix, MatrixEntry, MatrixRow, Section};
use super::pack::pack;
use crate::amd::{CHIPS, Chip, ChipNames};
use crate::render::wording::sentence_of;
use crate::words::{counted, join};
use askama::Template;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Template)]
#[template(path = "page.html")]
struct SurveyPage<'a> {
    columns: &'a [DeviceColumn<'a>],
    scope: String,
    card_page: Option<&'a str>,
    data: String,
}

#[derive(Serialize)]
struct Data<'a> {
    devices: Vec<DeviceData<'a>>,
    rows: Vec<RowData<'a>>,
    faults: Vec<FaultData<'a>>,
    exhibits: Exhibits,
    /// Those that are not surveyed too, so that a search can tell their relatives.
    chips: Vec<ChipNames>,
}

#[derive(Serialize)]
struct DeviceData<'a> {
    slug: String,
    name: &'a str,
    bare_name: &'a str,
    versions: String,
    /// The versions of foldcheck and naga.
    tool: Option<String>,
    /// By Mesa's names.
    chips: Vec<&'static str>,
    sold_as: String,
    driver_version: &'a str,
    source: Provenance,
    caveats: String,
    heat: Option<HeatMap>,
    charts: Vec<Chart>,
}

#[derive(Serialize)]
struct RowData<'a> {
    #[serde(flatten)]
    row: &'a MatrixRow,
    entries: Vec<[EntryData<'a>; 2]>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum EntryData<'a> {
    Shown { value: &'a str, notes: &'a [String], exceptions: bool, example: Option<ExhibitId> },
    Gap { gap: &'a Absence },
}

#[derive(Serialize)]
struct FaultData<'a> {
    title: &'a str,
    devices: Vec<FaultOnDevice>,
}

#[derive(Serialize)]
struct FaultOnDevice {
    violations: Vec<Violation>,
    /// The plainest of them, in a sentence.
    sentence: Option<String>,
    /// By width.
    gaps: BTreeMap<String, Absence>,
}

#[derive(Serialize)]
struct Violation {
    id: String,
    probe: String,
    width: String,
    count: u64,
    is_sweep: bool,
    note: String,
    example: Option<ExhibitId>,
}

/// `card_page` is the file beside it that tests a visitor's own GPU, if there is one.
pub fn html(matrix: &Matrix, card_page: Option<&str>) -> String {
    let columns = &matrix.columns;
    let mut exhibits = Exhibits::default();
    let devices = columns.iter().map(|column| device_data(column, &mut exhibits)).collect();
    // The page lists violations in full, in place of these rows.
    let rows = matrix.rows.iter().filter(|row| row.section != Section::Violations);
    let rows = rows.map(|row| row_data(row, &mut exhibits)).collect();
    let faults =
        matrix.faults.iter().map(|fault| fault_data(fault, columns, &mut exhibits)).collect();
    let chips = CHIPS.iter().map(Chip::names).collect();
    let data = pack(&Data { devices, rows, faults, exhibits, chips });
    SurveyPage { columns, scope: scope(columns), card_page, data }
        .render()
        .expect("rendering to a string cannot fail")
}

fn device_data<'a>(column: &DeviceColumn<'a>, exhibits: &mut Exhibits) -> DeviceData<'a> {
    let device = column.device;
    DeviceData {
        slug: device.slug(),
        name: &device.name,
        bare_name: device.bare_name(),
        versions: device.versions(),
        tool: column.reports().next().map(|report| report.tool.to_string()),
        chips: column.chips().iter().map(|chip| chip.mesa).collect(),
        sold_as: column.sold_as(1),
        driver_version: &device.driver_version,
        source: column.source(),
        caveats: column.caveats(),
        heat: column.run.map(|run| heat_map(run, exhibits)),
        charts: charts(column, exhibits),
    }
}

fn row_data<'a>(row: &'a MatrixRow, exhibits: &mut Exhibits) -> RowData<'a> {
    let mut entry_data = |entry: &'a MatrixEntry| match entry {
        Ok(shown) => EntryData::Shown {
            value: &shown.value,
            notes: &shown.notes,
            exceptions: shown.has_exceptions,
            example: exhibits.add(shown.exhibit.clone()),
        },
        Err(gap) => EntryData::Gap { gap },
    };
    let entries = row.entries.iter().map(|pair| pair.each_ref().map(&mut entry_data));
    RowData { row, entries: entries.collect() }
}

fn fault_data<'a>(
    fault: &'a SurveyFault,
    columns: &[DeviceColumn],
    exhibits: &mut Exhibits,
) -> FaultData<'a> {
    let mut devices = vec![];
    for (found, column) in fault.devices.iter().zip(columns) {
        let mut violations = vec![];
        for &(report, finding) in &found.findings {
            violations.push(Violation {
                id: finding.id.clone(),
                probe: finding.probe.clone(),
                width: finding.ty.scalar.to_string(),
                count: finding.violations,
                is_sweep: report.sweeps.iter().any(|sweep| sweep.id == finding.cell_id()),
                note: String::new(),
                example: exhibits.add(Exhibit::of_finding(report, finding)),
            });
        }
        for crash in &found.crashes {
            let Some(first) = crash.cells.first() else { continue };
            violations.push(Violation {
                id: format!("the {} of the shader that starts with {first}", crash.outcome),
                probe: format!("a shader of {}", counted(crash.cells.len() as u64, "probe")),
                width: first.ty.scalar.to_string(),
                count: 1,
                is_sweep: false,
                note: format!("{} (in one shader: {})", crash.message, join(&crash.cells, ", ")),
                example: None,
            });
        }
        let gaps = fault.gaps_by_width(column);
        let sentence = found.findings.first().map(|(report, finding)| sentence_of(report, finding));
        devices.push(FaultOnDevice { violations, sentence, gaps });
    }
    FaultData { title: &fault.title, devices }
}
