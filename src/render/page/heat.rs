//! This module counts, for a heat map, how many results of each probe differ from the reference.
//!
//! Each variant is counted alone. Counts by operand class are stored for all variants together,
//! so they are kept apart from those. The page gets whole counts, and never a rounded share.

use super::exhibit::{Exhibit, ExhibitId, Exhibits};
use crate::float::Kind;
use crate::render::wording::cause_name;
use crate::report::{Cell, ClassTally, Finding, Report};
use crate::vocabulary::{Cause, CellId, Mode, Outcome, ProbeId, Variant, Verdict};
use itertools::Itertools;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Serialize)]
pub struct HeatMap {
    mode: Mode,
    model: String,
    abridged: bool,
    variants: BTreeSet<Variant>,
    probes: BTreeMap<ProbeId, ProbeHeat>,
}

#[derive(Default, Serialize)]
struct ProbeHeat {
    variant: BTreeMap<Variant, Heat>,
    class: BTreeMap<Kind, Heat>,
}

#[derive(Serialize)]
struct Heat {
    differing: u64,
    total: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    violation: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<(&'static str, u64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<ExhibitId>,
}

pub fn heat_map(run: &Report, exhibits: &mut Exhibits) -> HeatMap {
    let mut map = HeatMap {
        mode: run.first_mode(),
        model: run.settings.model.clone(),
        abridged: run.abridged,
        variants: BTreeSet::new(),
        probes: BTreeMap::new(),
    };
    let worst = worst_findings(run);
    for cell in &run.cells {
        let variant = cell.id.variant;
        // Of its other variants an abridged run keeps only those with violations: no fair sample.
        let is_kept_whole =
            !run.abridged || [Variant::Runtime, run.device.folded_variant()].contains(&variant);
        if cell.id.mode != map.mode || variant == Variant::Undef || !is_kept_whole {
            continue;
        }
        let heat = of_variant(run, cell, worst.get(&cell.id).copied(), exhibits);
        if heat.total > 0 {
            map.variants.insert(variant);
            map.probes.entry(cell.id.probe()).or_default().variant.insert(variant, heat);
        }
    }
    for tally in &run.run.classes {
        let heat = of_class(run, tally, exhibits);
        map.probes.entry(tally.probe.clone()).or_default().class.insert(tally.class, heat);
    }
    map
}

/// Whether a cause stands for results that are not the reference's.
fn differs(cause: Cause) -> bool {
    matches!(
        cause,
        Cause::Difference(_)
            | Cause::Flaky
            | Cause::NotRefused
            | Cause::Outcome(Outcome::NotWritten)
    )
}

fn worst_findings(run: &Report) -> HashMap<CellId, &Finding> {
    let findings = run
        .findings
        .iter()
        .filter(|finding| differs(finding.cause()) || finding.verdict == Some(Verdict::Violation));
    let by_cell = findings.into_grouping_map_by(|finding| finding.cell_id());
    by_cell.min_by_key(|_, finding| Reverse((finding.verdict, finding.count)))
}

fn of_variant(run: &Report, cell: &Cell, worst: Option<&Finding>, exhibits: &mut Exhibits) -> Heat {
    let causes = cell.causes.iter().filter(|(cause, _)| differs(**cause));
    let causes: Vec<_> = causes.map(|(&cause, &count)| (cause_name(cause), count)).collect();
    let differing = causes.iter().map(|(_, count)| *count).fold(0, u64::saturating_add);
    let unwritten = cell.count(Cause::Outcome(Outcome::NotWritten));
    Heat {
        differing,
        total: cell.values.saturating_add(unwritten).max(differing),
        violation: worst.is_some_and(|finding| finding.verdict == Some(Verdict::Violation)),
        causes,
        example: exhibits.add(worst.and_then(|finding| Exhibit::of_finding(run, finding))),
    }
}

fn of_class(run: &Report, tally: &ClassTally, exhibits: &mut Exhibits) -> Heat {
    let exhibit = tally.example.as_ref().and_then(|(variant, example)| {
        Exhibit::of_tally(run, &tally.probe.cell(*variant, Mode::Default), example, tally.verdict)
    });
    Heat {
        differing: tally.differing,
        total: tally.results,
        violation: tally.verdict == Verdict::Violation,
        causes: vec![],
        example: exhibits.add(exhibit),
    }
}
