//! What became of each function of a user's files, and what changed in it between two reports.

use super::{Cell, Report};
use crate::float::{Hex, Value, parse_value};
use crate::model::Evaluator;
use crate::operands::{complexity, function_cases};
use crate::probe::{Catalogue, Request};
use crate::vocabulary::{CellId, ProbeId, Variant};
use crate::words::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

words! {
    /// Where the parts of a function differ, the last of these counts.
    pub enum FunctionStatus { Skipped, Passed, Undecided, Violation }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionResult {
    pub file: String,
    /// Empty for a file that gave no functions.
    pub name: String,
    pub status: FunctionStatus,
    /// If it was skipped or is undecided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// One for each type of result that it returns or stores.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<ProbeId>,
    /// The results that were judged, and beside them those that prove nothing since they are poison or `undef`.
    pub results: u64,
    pub poison: u64,
    /// Nor do these, for which any value is permitted.
    pub unbounded: u64,
    /// Nor these, which can be neither passed nor proved wrong.
    #[serde(default)]
    pub undecided: u64,
    /// Each variant that did not run, or not in every case, with the cause.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped: BTreeMap<Variant, String>,
    /// The id of its plainest violation or undecided result, and the machine code that gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

impl FunctionResult {
    pub fn skipped(file: &str, name: &str, why: &str) -> Self {
        let file = file.into();
        let name = name.into();
        let why = Some(why.into());
        Self {
            file,
            name,
            status: FunctionStatus::Skipped,
            why,
            probes: vec![],
            results: 0,
            poison: 0,
            unbounded: 0,
            undecided: 0,
            dropped: BTreeMap::new(),
            finding: None,
            code: None,
        }
    }

    /// Sorts them, and joins those of one function's parts and modes.
    pub(super) fn joined(mut all: Vec<Self>) -> Vec<Self> {
        all.sort_by(|a, b| {
            (&a.file, &a.name, b.status, &a.finding, &a.why)
                .cmp(&(&b.file, &b.name, a.status, &b.finding, &b.why))
        });
        all.dedup_by(|next, kept| {
            let is_same = (&next.file, &next.name) == (&kept.file, &kept.name);
            if is_same {
                (kept.results, kept.poison) =
                    (kept.results + next.results, kept.poison + next.poison);
                kept.unbounded += next.unbounded;
                kept.undecided += next.undecided;
                kept.dropped.append(&mut next.dropped);
                kept.probes.append(&mut next.probes);
                kept.probes.sort();
                kept.probes.dedup();
            }
            is_same
        });
        all
    }
}

#[derive(Debug, Serialize)]
pub struct FunctionChange {
    pub file: String,
    pub name: String,
    /// The old and the new, as in each pair below.
    pub status: [FunctionStatus; 2],
    /// The `runtime` variant's machine code, if that changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<[String; 2]>,
    pub results: Vec<ResultChange>,
}

/// The simplest result of one cell that changed.
#[derive(Debug, Serialize)]
pub struct ResultChange {
    pub cell: CellId,

    pub operands: BTreeMap<String, Hex>,
    pub reference: Hex,
    /// Bits, or an outcome.
    pub bits: [String; 2],
}

/// A cell stores only where it departs from the reference, so its cases are made again here.
fn result_change(report: &Report, cells: [&Cell; 2]) -> Option<ResultChange> {
    let id = &cells[1].id;
    let request = Request {
        origin: report.probes.get(&id.probe())?.origin.clone(),
        ty: None,
        typed: BTreeMap::new(),
    };
    let written = request.resolve(&Catalogue::default()).ok()?;
    let cases = function_cases(&written, id.variant, report.settings.level, 0).fixed;
    let probe = report.device.taking(written);
    let evaluator = Evaluator::new(&probe, &crate::model::Model::ieee(), id.variant, id.mode);
    // Version 0.1 kept none for WGSL, though its cell says that some results differ.
    let is_told =
        |cell: &&Cell| probe.ir.is_some() || !cell.departures.is_empty() || cell.causes.is_empty();
    cells.iter().all(is_told).then_some(())?;
    let departures = cells.map(|cell| cell.departures.by_place());
    let is_nan = |value: &Value| {
        value
            .ty
            .scalar
            .format()
            .is_some_and(|format| value.bits().iter().any(|&bits| format.is_nan(bits)))
    };
    let change = |(at, case)| {
        let reference = Value { ty: probe.result(), lanes: evaluator.evaluate(case) };
        let [old, new] = [0, 1].map(|side| match departures[side].get(&at) {
            Some(result) => Some(result.to_string()),
            None => cells[side]
                .departures
                .reaches(at, is_nan(&reference))
                .then(|| reference.hex().to_string()),
        });
        Some((case, reference, [old?, new?])).filter(|(_, _, [old, new])| old != new)
    };
    // Another NaN says less than another number.
    let are_nans = |bits: &[String; 2]| {
        bits.iter().all(|text| parse_value(text, probe.result()).is_ok_and(|value| is_nan(&value)))
    };
    let changes = cases.iter().map(Vec::as_slice).enumerate().filter_map(change);
    let (case, reference, bits) =
        changes.min_by_key(|(case, _, bits)| (are_nans(bits), complexity(&probe, case)))?;
    let operands = probe
        .params
        .iter()
        .zip(probe.operands(case))
        .map(|(param, value)| (param.name.clone(), value.hex()));
    Some(ResultChange {
        cell: id.clone(),
        operands: operands.collect(),
        reference: reference.hex(),
        bits,
    })
}

/// Each function of both reports whose results, verdict or code changed.
pub fn function_changes(old: &Report, new: &Report) -> Vec<FunctionChange> {
    // A probe's id does not depend on where its file lay.
    let key = |function: &FunctionResult| {
        function
            .probes
            .first()
            .map_or(format!("{}:{}", function.file, function.name), ToString::to_string)
    };
    let before: HashMap<_, _> =
        old.functions.iter().map(|function| (key(function), function)).collect();
    let codes = [old, new].map(|report| {
        report
            .code
            .iter()
            .filter_map(|code| Some((&code.probe, code.text.as_ref()?)))
            .collect::<HashMap<_, _>>()
    });
    let mut moved = HashMap::<_, Vec<_>>::new();
    for cell in &new.cells {
        let known = old.cell(&cell.id).filter(|known| {
            known.input_digest == cell.input_digest && known.result_digest != cell.result_digest
        });
        known
            .into_iter()
            .for_each(|known| moved.entry(cell.id.probe()).or_default().push([known, cell]));
    }
    let change = |function: &FunctionResult| {
        let status = [before.get(&key(function))?.status, function.status];
        let code = function.probes.first().and_then(|probe| {
            Some([codes[0].get(probe)?, codes[1].get(probe)?].map(|text| text.to_string()))
        });
        let cells = function.probes.iter().filter_map(|probe| moved.get(probe)).flatten();
        let code = code.filter(|[old, new]| old != new);
        let has_moved = cells.clone().next().is_some();
        let results = cells.filter_map(|&cells| result_change(new, cells)).collect();
        (status[0] != status[1] || code.is_some() || has_moved).then(|| FunctionChange {
            file: function.file.clone(),
            name: function.name.clone(),
            status,
            code,
            results,
        })
    };
    new.functions.iter().filter_map(change).collect()
}
