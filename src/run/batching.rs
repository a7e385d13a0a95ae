//! Packs probes and their cases into shaders of a size that compiles quickly, and runs those.

use crate::device::{Device, Fault, Listing};
use crate::error::Result;
use crate::ir::Case;
use crate::lang::wgsl::FEW_PARTS;
use crate::probe::Probe;
use crate::search::halves;
use crate::shader::{Batch, BatchResults, Part};
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};
use std::collections::BTreeMap;
use std::sync::Arc;

/// How a probe is compiled and run.
pub type Setup = (Variant, Mode);

/// The cases of a part that shares no shader, cut into those of each.
fn pieces(part: &Part, variant: Variant, budget: usize) -> Vec<&[Case]> {
    let probe = &part.probe;
    // lavapipe ends the loops of a shader after 65,535 turns in all.
    let copies =
        (budget / (1 + probe.ops().count())).clamp(1, if probe.body.has_loop() { 4 } else { 32 });
    match variant.constant_operand().map(|operand| probe.lanes_of(operand)) {
        Some(constant) if probe.has_open_loop() || probe.body.can_go_astray() => {
            part.cases.chunk_by(|a, b| a[constant.clone()] == b[constant.clone()]).collect()
        }
        Some(_) => {
            part.cases.chunks(copies * part.cases.len().div_ceil(part.copies(variant))).collect()
        }
        None if variant.all_constant() => part.cases.chunks(copies).collect(),
        None => vec![&part.cases],
    }
}

/// Packs parts into batches. Each batch comes with the position that each of its parts had in
/// `parts`. A long part is cut, and its pieces follow each other in order.
fn pack(variant: Variant, mode: Mode, parts: &[Part]) -> Vec<(Batch, Vec<usize>)> {
    // Compiling grows faster than the shader, but each pipeline has a fixed cost too.
    let (budget, per_lane) = if variant.all_constant() { (1000, 1) } else { (320, 2) };
    // llc compiles each function of a user's by itself, so such a batch need only end in time.
    let is_apart = |part: &Part| part.probe.traits().compiles_functions_apart;
    let budget = if parts.iter().any(is_apart) { 8000 } else { budget };
    let mut alone = vec![];
    let mut shelves = BTreeMap::<_, (usize, Vec<(Batch, Vec<usize>)>)>::new();
    for (position, part) in parts.iter().enumerate().filter(|(_, part)| !part.cases.is_empty()) {
        let probe = &part.probe;
        let result = part.probe.result();
        // In a shared shader each constant meets every row, and nobody has checked that those cases end.
        // A function in SPIR-V has a module of its own.
        if (probe.has_open_loop() && !variant.all_constant()) || probe.traits().is_spirv {
            for cases in pieces(part, variant, budget) {
                let parts = vec![Part { probe: probe.clone(), cases: cases.into() }];
                alone.push((Batch { variant, mode, parts }, vec![position]));
            }
            continue;
        }
        // What naga has folded reaches the driver as one constant.
        let ops = if variant.by_front_end() { 0 } else { probe.ops().count() };
        // Each part of a function's results brings the whole function with it.
        let parts_of_function = probe.source.part_count();
        let ops =
            if parts_of_function > FEW_PARTS { ops.max(2 * probe.inputs().count()) } else { ops };
        let steps = if is_apart(part) { ops.div_ceil(2) } else { 0 };
        // lavapipe ends the loops of a shader after 65,535 turns in all, so few of these may share one.
        let steps = if probe.has_open_loop() { budget / 4 } else { steps };
        let cost = 1 + steps + ops * probe.ty.lanes / 2 + per_lane * result.lanes;
        let loads = if variant.all_constant() { 0 } else { 2 * probe.inputs().count() };
        let rows = part.cases.len().div_ceil(part.copies(variant));
        // One shader declares one set of widths, and has one type of output element.
        let shelf =
            (probe.formats(), if variant.all_constant() { 32 } else { result.scalar.width() });
        let (room, batches) = shelves.entry((!is_apart(part)).then_some(shelf)).or_default();
        for cases in part.cases.chunks(rows * (budget / cost).max(1)) {
            let needed = loads + cost * cases.len().div_ceil(rows);
            if needed > *room {
                batches.push((Batch { variant, mode, parts: vec![] }, vec![]));
                *room = budget;
            }
            *room = room.saturating_sub(needed);
            if let Some((batch, positions)) = batches.last_mut() {
                batch.parts.push(Part { probe: probe.clone(), cases: cases.into() });
                positions.push(position);
            }
        }
    }
    shelves.into_values().flat_map(|(_, batches)| batches).chain(alone).collect()
}

/// Runs the batches that hold a wanted part, and returns the results of each wanted part.
pub fn run_parts(
    device: &mut dyn Device,
    (variant, mode): Setup,
    parts: &[Part],
    wanted: impl Fn(usize) -> bool,
) -> Result<BatchResults> {
    let mut results = vec![vec![]; parts.len()];
    for (batch, positions) in pack(variant, mode, parts) {
        let is_wanted: Vec<_> = positions.iter().map(|&at| wanted(at)).collect();
        if !is_wanted.contains(&true) {
            continue;
        }
        let all = device.run_for(&batch, &is_wanted).map_err(Fault::into_error)?;
        for (position, more) in positions.into_iter().zip(all) {
            if wanted(position) {
                results[position].extend(more);
            }
        }
    }
    Ok(results)
}

/// The results of one probe, in shaders that hold no other.
pub fn run_cases(
    device: &mut dyn Device,
    setup: Setup,
    probe: impl Into<Arc<Probe>>,
    cases: Vec<Case>,
) -> Result<Vec<CaseResult>> {
    Ok(run_parts(device, setup, &[Part { probe: probe.into(), cases }], |_| true)?.concat())
}

/// The code for one case if the device shows any, or why it failed to.
pub fn listing(
    device: &mut dyn Device,
    (variant, mode): Setup,
    probe: &Arc<Probe>,
    case: &[u64],
) -> Result<Result<Option<Listing>, String>> {
    match device.listings(&Batch::of(probe, variant, mode, vec![case.into()])) {
        Ok(mut listings) => Ok(Ok(listings.pop())),
        Err(Fault::Batch(_, why)) => Ok(Err(why)),
        Err(Fault::Fatal(error)) => Err(error),
    }
}

/// The code of each probe's unfolded form, or why it has none.
pub fn listings(
    device: &mut dyn Device,
    probes: &[&Arc<Probe>],
    mode: Mode,
) -> Result<Vec<Result<Listing, (Outcome, String)>>> {
    let part = |&probe: &&Arc<Probe>| Part {
        probe: probe.clone(),
        cases: vec![vec![0; probe.inputs().count()]],
    };
    if probes.is_empty() {
        return Ok(vec![]);
    }
    // Together first, since starting llc takes longer than compiling a function.
    let parts = probes.iter().map(part).collect();
    match device.listings(&Batch { variant: Variant::Runtime, mode, parts }) {
        Ok(listings) => Ok(listings.into_iter().map(Ok).collect()),
        Err(Fault::Batch(outcome, why)) if probes.len() == 1 => Ok(vec![Err((outcome, why))]),
        Err(Fault::Batch(..)) => {
            let [first, second] = halves(probes);
            Ok([listings(device, first, mode)?, listings(device, second, mode)?].concat())
        }
        Err(Fault::Fatal(error)) => Err(error),
    }
}
