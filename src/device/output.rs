//! A shader's output is filled beforehand, so that a dropped store shows. This file fills and reads
//! it.

use crate::float::Type;
use crate::shader::{Batch, BatchResults, Place, Shader};
use crate::vocabulary::{CaseResult, Outcome};

/// Outputs are filled with this, and on a second try with its complement. An element that keeps
/// both was not written. Each 16-bit part is a signalling NaN, which arithmetic rarely returns.
const SENTINEL: u64 = 0x7ff5_7d39_7fa5_7d39;

/// The sentinel in elements of `width` bits.
pub fn sentinel(width: u32, second_try: bool) -> u64 {
    (if second_try { !SENTINEL } else { SENTINEL }) & (u64::MAX >> (64 - width))
}

pub fn sentinels(width: u32, second_try: bool, bytes: u64) -> Vec<u8> {
    let size = width as usize / 8;
    sentinel(width, second_try).to_le_bytes()[..size].repeat(bytes as usize / size)
}

/// The output of one try, in elements of `width` bits.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub bytes: &'a [u8],
    pub width: u32,
}

impl Output<'_> {
    pub fn element(self, at: usize) -> u64 {
        let size = self.width as usize / 8;
        let bytes = &self.bytes[at * size..][..size];
        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }
}

/// One case's result, from the outputs of two tries.
pub fn result_at(place: Place, ty: Type, [first, second]: [Output; 2]) -> CaseResult {
    let width = first.width;
    // lavapipe can drop just one word of a 64-bit store.
    let kept = |at: usize| {
        let changed = (first.element(at) ^ sentinel(width, false))
            | (second.element(at) ^ sentinel(width, true));
        (0..width.div_ceil(32)).any(|half| (changed >> (32 * half)) as u32 == 0)
    };
    match [first, second].map(|output| place.read(ty, |at| output.element(at))) {
        [once, _] if ty.lanes > 1 && place.elements(ty).any(kept) => {
            let written = |lane| (!place.lane(lane).any(kept)).then_some(once[lane]);
            CaseResult::Partial((0..ty.lanes).map(written).collect())
        }
        _ if place.elements(ty).any(kept) => CaseResult::missing(Outcome::NotWritten, ""),
        [once, again] if once == again => CaseResult::Bits(once),
        [once, again] => CaseResult::Flaky(once, again),
    }
}

/// Reads each case's result from the outputs of two tries.
pub fn decode(batch: &Batch, shader: &Shader, tries: &[Vec<u8>; 2]) -> BatchResults {
    let outputs = tries.each_ref().map(|bytes| Output { bytes, width: shader.element });
    read_results(batch, shader, |place, ty| result_at(place, ty, outputs))
}

pub fn read_results(
    batch: &Batch,
    shader: &Shader,
    read: impl Fn(Place, Type) -> CaseResult,
) -> BatchResults {
    let parts = batch.parts.iter().zip(&shader.places).map(|(part, places)| {
        places.iter().map(|&place| read(place, part.probe.result())).collect()
    });
    parts.collect()
}
