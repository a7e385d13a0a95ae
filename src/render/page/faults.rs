//! This module groups all devices' violations by the stage that is to blame and what it did.
//!
//! Nothing is left out: runs and sweeps both count. A device is called free of a fault only if it
//! ran a probe, in a mode, in which some other device shows that fault.

use super::column::{Absence, DeviceColumn};
use super::glossary::fault_title;
use crate::device::DeviceKind;
use crate::float::Scalar;
use crate::render::wording::cause_name;
use crate::report::{Finding, Report, ShaderFailure};
use crate::vocabulary::{Blame, Cause, CellId, FrontEnd, Rule};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

pub struct SurveyFault<'a> {
    pub title: String,
    /// One for each column.
    pub devices: Vec<OnDevice<'a>>,
    /// Where it shows, on any device.
    places: BTreeSet<CellId>,
}

#[derive(Clone, Default)]
pub struct OnDevice<'a> {
    /// The plainest first.
    pub findings: Vec<(&'a Report, &'a Finding)>,
    /// Crashes and hangs that belong to no single probe.
    pub crashes: Vec<&'a ShaderFailure>,
}

pub fn survey_faults<'a>(columns: &[DeviceColumn<'a>]) -> Vec<SurveyFault<'a>> {
    let mut faults = BTreeMap::new();
    let empty = |title: &String| SurveyFault {
        title: title.clone(),
        devices: vec![OnDevice::default(); columns.len()],
        places: BTreeSet::new(),
    };
    for (at, column) in columns.iter().enumerate() {
        for report in column.reports() {
            for finding in report.violations() {
                let fault = faults.entry(fault_title(finding)).or_insert_with_key(empty);
                fault.devices[at].findings.push((report, finding));
                fault.places.insert(finding.cell_id());
            }
            for crash in report.lasting_failures() {
                let title = format!("The device: {}", cause_name(Cause::ShaderFailure));
                let fault = faults.entry(title).or_insert_with_key(empty);
                fault.devices[at].crashes.push(crash);
                fault.places.extend(crash.cells.iter().cloned());
            }
        }
    }
    for device in faults.values_mut().flat_map(|fault| &mut fault.devices) {
        device.findings.sort_by_key(|(_, finding)| {
            let is_doubtful = finding.held_alone == Some(false);
            (is_doubtful, finding.ty.scalar != Scalar::F32, finding.ty.lanes, finding.probe.len())
        });
    }
    faults.into_values().collect()
}

impl SurveyFault<'_> {
    /// Why a device that does not show the fault, at run time or folded, cannot be called free of it.
    pub fn gap(&self, column: &DeviceColumn, folded: bool) -> Option<Absence> {
        self.gap_among(&self.places.iter().collect_vec(), column, folded)
    }

    fn gap_among(
        &self,
        places: &[&CellId],
        column: &DeviceColumn,
        folded: bool,
    ) -> Option<Absence> {
        let is_llc = column.device.kind == DeviceKind::Llc;
        let mut findings = self.devices.iter().flat_map(|device| &device.findings).peekable();
        if let Some((_, first)) = findings.peek() {
            let front_end = (!is_llc).then(|| column.device.front_end());
            let culprit = match first.blame {
                Some(Blame::NagaFolding | Blame::NagaSpirv) => Some(FrontEnd::Naga),
                Some(Blame::TintFolding) => Some(FrontEnd::Tint),
                Some(Blame::BrowserFolding) => Some(FrontEnd::Browser),
                _ => None,
            };
            if let Some(culprit) = culprit.filter(|&culprit| Some(culprit) != front_end) {
                return Some(Absence::not_applicable(&format!("{culprit} takes no part")));
            }
            let is_llvms = |rule| (Rule::LlvmIeee..=Rule::OpenclBound).contains(&rule);
            if !is_llc && findings.all(|(_, finding)| finding.rule.is_some_and(is_llvms)) {
                return Some(Absence::not_applicable("the rule is LLVM's"));
            }
        }
        if column.reports().next().is_none() {
            return Some(Absence::no_data("the survey has only its profile"));
        }
        let mut first_gap = None;
        for place in places {
            let is_same_stage = place.variant.is_folded() == folded;
            let variant = if is_same_stage { place.variant } else { column.variant(folded) };
            let gap = gap_at(column, &place.probe().cell(variant, place.mode))?;
            first_gap.get_or_insert(gap);
        }
        first_gap
    }

    /// The same for each width that has a gap, going by the stages at which the fault is known there.
    /// That a device ran the fault's f32 probes says nothing about its f16 ones.
    pub fn gaps_by_width(&self, column: &DeviceColumn) -> BTreeMap<String, Absence> {
        let by_width = self.places.iter().into_group_map_by(|id| id.ty.scalar.to_string());
        let gap = |places: &[&CellId]| {
            let stages: BTreeSet<_> = places.iter().map(|id| id.variant.is_folded()).collect();
            let gaps = stages.iter().map(|&folded| self.gap_among(places, column, folded));
            gaps.collect::<Option<Vec<_>>>()?.pop()
        };
        by_width.into_iter().filter_map(|(width, places)| Some((width, gap(&places)?))).collect()
    }
}

fn gap_at(column: &DeviceColumn, id: &CellId) -> Option<Absence> {
    if let Some(format) = id.ty.scalar.format()
        && let Some(gap) = column.cannot_run(format, id.mode, id.variant)
    {
        return Some(gap);
    }
    let ran = |report: &Report| {
        if report.abridged && report.complete {
            // It was a whole run, and keeps at least one type of each probe at each width.
            let mut probes = report.probes.keys();
            probes.any(|probe| probe.name() == id.name() && probe.ty().scalar == id.ty.scalar)
        } else {
            report.cells.iter().any(|cell| cell.values > 0 && cell.id == *id)
        }
    };
    let has_run = column.reports().any(ran);
    (!has_run).then(|| {
        Absence::not_run(format!("it has no results for these probes in {} mode", id.mode))
    })
}
