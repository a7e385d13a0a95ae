//! Writes a batch of one function in SPIR-V as a compute shader, and records where its operands and results lie.

use super::batch::{Batch, is_constant, loaded_words};
use super::layout::{Piece, Place, Shader, Stores, WORKGROUP};
use super::print::word_count;
use crate::lang::spirv::{FunctionModule, OperandFeed, RowLayout};
use crate::lang::wgsl::spirv_as_wgsl;
use crate::vocabulary::{Mode, Variant};

impl Shader {
    /// The parts' results must be of one width, and naga must be known to accept each literal. A function in SPIR-V must be alone.
    pub fn new(batch: &Batch, stores: Stores) -> Self {
        match batch.parts.first().and_then(|part| part.probe.source.spirv()) {
            Some(function) => write(batch, function, stores),
            None => Self::write(batch, stores, false),
        }
    }

    /// In standard WGSL, and with each folded result made into bits by the front end itself.
    pub fn for_browser(batch: &Batch) -> Self {
        let Some(function) = batch.parts.first().and_then(|part| part.probe.source.spirv()) else {
            return Self::write(batch, Stores::ByInvocation, true);
        };
        let mut shader = write(batch, function, Stores::ByInvocation);
        shader.wgsl = spirv_as_wgsl(&shader.spirv.take().unwrap_or_default()).unwrap_or_default();
        Self { pieces: vec![Piece { text: 0..shader.wgsl.len(), part: 0, case: None }], ..shader }
    }
}

/// `function` is that of the batch's only part.
fn write(batch: &Batch, function: &FunctionModule, stores: Stores) -> Shader {
    let (part, variant) = (&batch.parts[0], batch.variant);
    let (probe, found) = (&part.probe, part.instances(variant));
    let loaded: Vec<_> = loaded_words(probe, variant).collect();
    let feeds = |&case: &usize| {
        let feed = |(input, &bits): (usize, &u64)| match loaded
            .iter()
            .position(|word| word.0 == input)
        {
            Some(at) => OperandFeed::Loaded(at),
            None if variant == Variant::Specialized => OperandFeed::Specialized(bits),
            None if is_constant(variant, probe.operand_of(input)) => OperandFeed::Constant(bits),
            None => OperandFeed::Undefined,
        };
        part.cases[case].iter().enumerate().map(feed).collect()
    };
    let calls: Vec<Vec<_>> = found.copies.iter().map(feeds).collect();
    let is_by_workgroup = batch.is_by_workgroup();
    let size = if is_by_workgroup { 1 } else { WORKGROUP as usize };
    let rows = found.rows.len().next_multiple_of(size);
    let result = probe.result();
    let words = calls.len() * result.lanes * word_count(result.scalar);
    let stride = if variant.all_constant() || stores == Stores::AtFixedOffsets { 0 } else { words };
    let scratch = (words + (rows - 1) * stride).next_multiple_of(2);
    let layout = RowLayout {
        workgroup: WORKGROUP,
        is_by_workgroup,
        strides: [loaded.len(), stride],
        scratch,
    };
    let row = |&case: &usize| {
        loaded.iter().map(move |&(input, shift)| (part.cases[case][input] >> shift) as u32)
    };
    let invocations =
        rows / size * probe.workgroup().map_or(WORKGROUP as usize, |group| group.invocations());
    Shader {
        spirv: Some(function.program(&calls, &layout, batch.mode == Mode::Default)),
        input: found.rows.iter().cycle().take(rows).flat_map(row).collect(),
        row_words: loaded.len(),
        workgroups: (rows / size) as u32,
        element: 32,
        elements: scratch + if function.needs_scratch() { 2 * invocations } else { 0 },
        places: vec![
            found
                .places
                .iter()
                .map(|&(copy, row)| Place::packed(copy, result).after(row * stride))
                .collect(),
        ],
        rows: vec![found.places.iter().map(|place| place.1).collect()],
        loaded_cases: vec![found.rows],
        ..Shader::default()
    }
}
