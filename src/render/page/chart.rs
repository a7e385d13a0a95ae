//! A [`Chart`] plots a sweep's ULP error by exponent, and says where the worst error lies.

use super::column::DeviceColumn;
use super::exhibit::{Exhibit, ExhibitId, Exhibits};
use crate::report::{Report, Sweep, Worst};
use crate::vocabulary::CellId;
use crate::words::{count, counted, join};
use serde::Serialize;

#[derive(Serialize)]
pub struct Chart {
    id: CellId,
    width: String,
    title: String,
    coverage: String,
    /// Whether the emulator had to guess the last bits of some of the report's results.
    is_approximate: bool,
    points: Vec<(i32, u64)>,
    worst: Option<WorstInput>,
    /// The worst among the inputs for which some accuracy is promised.
    promised: Option<WorstInput>,
}

#[derive(Serialize)]
struct WorstInput {
    /// In words, since a script's numbers cannot hold every u64.
    ulp: String,
    input: String,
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
    // Only where there are values does the lack of an error mean that there is none.
    let has_values = report.cell(id).is_some_and(|cell| cell.values > 0);
    if sweep.ulp_by_exponent.is_empty() && (sweep.against.is_some() || !has_values) {
        return None;
    }
    let mut coverage =
        counted(sweep.checked, if sweep.sampled { "sampled input" } else { "input" });
    if sweep.checked < sweep.inputs {
        coverage += &format!(" of {}, as the sweep was cut short", count(sweep.inputs));
    }
    let mut located = |worst: &Option<Worst>| {
        let Worst { ulp, example } = worst.as_ref()?;
        let operands = info.named_operands(&example.operands);
        Some(WorstInput {
            ulp: count(*ulp),
            input: join(operands.iter().map(|(name, value)| format!("{name} = {value}")), ", "),
            example: exhibits.add(Exhibit::of_report(report, id, example)),
        })
    };
    Some(Chart {
        id: id.clone(),
        width: id.ty.scalar.to_string(),
        title: format!("{} ({}, {}, {} mode)", info.origin.argument(), id.ty, id.variant, id.mode),
        coverage,
        is_approximate: report.summary.approximate > 0,
        points: sweep.ulp_by_exponent.clone(),
        worst: located(&sweep.worst),
        promised: located(&sweep.worst_in_domain),
    })
}
