//! Packing probes and their cases into shaders of a size that compiles quickly.

use crate::device::{Device, Fault, Listing};
use crate::error::Result;
use crate::probe::Probe;
use crate::shader::{Batch, BatchResults, Part};
use crate::vocabulary::{Mode, Outcome, Variant};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Packs parts into batches. Each batch comes with the position that each of its parts had in
/// `parts`. A long part is cut, and its pieces follow each other in order.
fn pack(variant: Variant, mode: Mode, parts: &[Part]) -> Vec<(Batch, Vec<usize>)> {
    // Compiling grows faster than the shader, but each pipeline has a fixed cost too.
    let (budget, per_lane) = if variant.all_constant() { (1000, 1) } else { (320, 2) };
    // llc compiles each function of a user's by itself, so such a batch need only end in time.
    let budget = if parts.iter().any(|part| part.probe.ir.is_some()) { 8000 } else { budget };
    let mut alone = vec![];
    let mut shelves = BTreeMap::<_, (usize, Vec<(Batch, Vec<usize>)>)>::new();
    for (position, part) in parts.iter().enumerate().filter(|(_, part)| !part.cases.is_empty()) {
        let probe = &part.probe;
        let result = part.probe.result();
        // In a shared shader each constant meets every row, and nobody has checked that those cases end.
        if probe.follows_each_case() && !variant.all_constant() {
            let constant =
                variant.constant_operand().map_or(0..0, |operand| probe.lanes_of(operand));
            for cases in part.cases.chunk_by(|a, b| a[constant.clone()] == b[constant.clone()]) {
                let parts = vec![Part { probe: probe.clone(), cases: cases.into() }];
                alone.push((Batch { variant, mode, parts }, vec![position]));
            }
            continue;
        }
        // What naga has folded reaches the driver as one constant.
        let ops = if variant.by_front_end() { 0 } else { probe.ops().count() };
        let steps = probe.ir.as_ref().map_or(0, |function| function.steps().count());
        // lavapipe ends the loops of a shader after 65,535 turns in all, so few of these may share one.
        let steps = if probe.follows_each_case() { budget / 4 } else { steps };
        let cost = 1 + steps + ops * probe.ty.lanes / 2 + per_lane * result.lanes;
        let loads = if variant.all_constant() { 0 } else { 2 * probe.inputs().count() };
        let rows = part.cases.len().div_ceil(part.copies(variant));
        // One shader declares one set of widths, and has one type of output element.
        let shelf =
            (probe.formats(), if variant.all_constant() { 32 } else { result.scalar.width() });
        let (room, batches) = shelves.entry(probe.ir.is_none().then_some(shelf)).or_default();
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
    (variant, mode): (Variant, Mode),
    parts: &[Part],
    wanted: impl Fn(usize) -> bool,
) -> Result<BatchResults> {
    let mut results = vec![vec![]; parts.len()];
    for (batch, positions) in pack(variant, mode, parts)
        .into_iter()
        .filter(|(_, positions)| positions.iter().any(|&at| wanted(at)))
    {
        let own: Vec<_> = positions.iter().map(|&at| wanted(at)).collect();
        let all = device.run_for(&batch, &own).map_err(Fault::into_error)?;
        for (position, more) in positions.into_iter().zip(all) {
            if wanted(position) {
                results[position].extend(more);
            }
        }
    }
    Ok(results)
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
    match device.listings(&Batch {
        variant: Variant::Runtime,
        mode,
        parts: probes.iter().map(part).collect(),
    }) {
        Ok(listings) => Ok(listings.into_iter().map(Ok).collect()),
        Err(Fault::Batch(outcome, why)) if probes.len() == 1 => Ok(vec![Err((outcome, why))]),
        Err(Fault::Batch(..)) => {
            let (first, second) = probes.split_at(probes.len() / 2);
            Ok([listings(device, first, mode)?, listings(device, second, mode)?].concat())
        }
        Err(Fault::Fatal(error)) => Err(error),
    }
}
