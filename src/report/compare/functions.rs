//! This module finds what changed in each of a user's functions between two reports of `check`.

use crate::eval::Evaluator;
use crate::float::{Hex, Value, parse_value};
use crate::operands::{complexity, function_cases};
use crate::probe::{Catalogue, Request};
use crate::report::records::{Cell, FunctionResult, FunctionStatus, Report};
use crate::vocabulary::CellId;
use itertools::Itertools;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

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
    let origin = report.probes.get(&id.probe())?.origin.clone();
    let request = Request { origin, ty: None, typed: BTreeMap::new() };
    let written = request.resolve(&Catalogue::default()).ok()?;
    let cases = function_cases(&written, id.variant, report.settings.level, 0).fixed;
    let probe = report.device.taking(written);
    let evaluator = Evaluator::new(&probe, &crate::model::Model::ieee(), id.variant, id.mode);
    // Version 0.1 kept none for WGSL, though its cell says that some results differ.
    let is_told = |cell: &&Cell| {
        probe.traits().compiles_functions_apart
            || !cell.departures.is_empty()
            || cell.causes.is_empty()
    };
    cells.iter().all(is_told).then_some(())?;
    let departures = cells.map(|cell| cell.departures.by_place());
    let format = probe.result().scalar.format();
    let is_nan = |value: &Value| {
        format.is_some_and(|format| value.bits().iter().any(|&bits| format.is_nan(bits)))
    };
    let change = |(at, case)| {
        let reference = Value { ty: probe.result(), lanes: evaluator.evaluate(case) };
        let [old, new] = [0, 1].map(|side| {
            let is_reference = cells[side].departures.reaches(at, is_nan(&reference));
            let stored = departures[side].get(&at).map(|result| result.to_string());
            stored.or_else(|| is_reference.then(|| reference.hex().to_string()))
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
    let names = probe.params.iter().map(|param| param.name.clone());
    let operands = names.zip(probe.operands(case).iter().map(Value::hex)).collect();
    Some(ResultChange { cell: id.clone(), operands, reference: reference.hex(), bits })
}

/// Each function of both reports whose results, verdict or code changed.
pub fn function_changes(old: &Report, new: &Report) -> Vec<FunctionChange> {
    // A probe's id does not depend on where its file lay.
    let key = |function: &FunctionResult| match function.probes.first() {
        Some(probe) => probe.to_string(),
        None => format!("{}:{}", function.file, function.name),
    };
    let before: HashMap<_, _> =
        old.check.functions.iter().map(|function| (key(function), function)).collect();
    let codes = [old, new].map(|report| {
        let texts =
            report.run.code.iter().filter_map(|code| Some((&code.probe, code.text.as_ref()?)));
        texts.collect::<HashMap<_, _>>()
    });
    let moved = new.cells.iter().filter_map(|cell| {
        let known = old.cell(&cell.id).filter(|known| known.input_digest == cell.input_digest)?;
        (known.result_digest != cell.result_digest).then(|| (cell.id.probe(), [known, cell]))
    });
    let moved = moved.into_group_map();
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
    new.check.functions.iter().filter_map(change).collect()
}
