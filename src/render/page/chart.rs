//! A [`Chart`] plots a sweep's ULP error by exponent, and says how much of the sweep it rests on.

use super::column::DeviceColumn;
use super::exhibit::{Exhibit, ExhibitId, Exhibits};
use crate::report::{Report, Sweep};
use crate::vocabulary::CellId;
use crate::words::{count, counted};
use serde::Serialize;

#[derive(Serialize)]
pub struct Chart {
    id: CellId,
    width: String,
    title: String,
    coverage: String,
    /// In words, since a script's numbers cannot hold every u64.
    largest: String,
    points: Vec<(i32, u64)>,
    example: Option<ExhibitId>,
}

pub fn charts(column: &DeviceColumn, exhibits: &mut Exhibits) -> Vec<Chart> {
    let sweeps =
        column.reports().flat_map(|report| report.sweeps.iter().map(move |sweep| (report, sweep)));
    sweeps.filter_map(|(report, sweep)| chart(report, sweep, exhibits)).collect()
}

fn chart(report: &Report, sweep: &Sweep, exhibits: &mut Exhibits) -> Option<Chart> {
    let id = &sweep.id;
    let info = report.probes.get(&id.probe())?;
    let largest = sweep.ulp_by_exponent.iter().map(|(_, ulp)| *ulp).max()?;
    let mut coverage =
        counted(sweep.checked, if sweep.sampled { "sampled input" } else { "input" });
    if sweep.checked < sweep.inputs {
        coverage += &format!(" of {}, as the sweep was cut short", count(sweep.inputs));
    }
    let worst =
        sweep.worst.as_ref().and_then(|worst| Exhibit::of_report(report, id, &worst.example));
    Some(Chart {
        id: id.clone(),
        width: id.ty.scalar.to_string(),
        title: format!("{} ({}, {}, {} mode)", info.origin.argument(), id.ty, id.variant, id.mode),
        coverage,
        largest: count(largest),
        points: sweep.ulp_by_exponent.clone(),
        example: exhibits.add(worst),
    })
}
