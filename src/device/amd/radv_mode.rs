//! This file finds the mode register with which RADV starts a shader. None of the driver's texts
//! show it.

use crate::amd::ModeRegister;
use crate::device::transport::plainest_batch;
use crate::device::vulkan::{Inspector, spirv};
use crate::device::{DeviceInfo, Fault};
use crate::float::Format;
use crate::ir::Guarantees;
use crate::shader::{Batch, Shader, Stores};
use crate::vocabulary::Mode;

/// What follows from the float controls that a batch's shader declares.
pub fn declared_mode(info: &DeviceInfo, batch: &Batch) -> Result<ModeRegister, Fault> {
    let declared = info.float_controls.declare(batch.mode, batch.formats());
    let declared = declared.map_err(Fault::unsupported)?;
    let own = batch
        .parts
        .iter()
        .filter_map(|part| part.probe.source.user_text())
        .flat_map(|text| text.float_controls());
    let of_mode = declared.tied.iter().map(|&format| (format, Guarantees::empty()));
    let set = |register: ModeRegister, (format, own): (Format, Guarantees)| {
        let given = own.in_mode(batch.mode);
        let rounded =
            given.rounding().map_or(register, |rounding| register.with_rounding(format, rounding));
        match given.intersects(Guarantees::PRESERVE | Guarantees::FLUSH) {
            true => rounded.keeping_subnormals(format, given.contains(Guarantees::PRESERVE)),
            false => rounded,
        }
    };
    Ok(own
        .copied()
        .filter(|_| batch.mode == Mode::Default)
        .chain(of_mode)
        .fold(ModeRegister::RADV, set))
}

/// Reads the mode from a pipeline cache, where RADV keeps each shader's register values.
///
/// That layout is private, so the place is not assumed. It is the first at which plain copies, in
/// every mode that the driver has, show what their declarations say.
pub struct ModeFinder {
    offset: usize,
}

/// The words of a cache's largest entry, which is the shader. The framing is that of Mesa's
/// common Vulkan runtime: a header, a count, and for each entry a type, a key and its data.
fn cached_shader(inspector: &Inspector, words: &[u32]) -> Option<Vec<u32>> {
    let bytes = inspector.cached(words).ok()?;
    let number = |at: usize| Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let header = number(0)?;
    let mut largest = &bytes[..0];
    let mut at = header + 4;
    for _ in 0..number(header)? {
        at = at.next_multiple_of(4);
        let key = number(at + 4)?;
        let size = number(at + 8)?;
        let start = (at + 12 + key).next_multiple_of(8);
        at = start + size;
        largest = std::cmp::max_by_key(largest, bytes.get(start..at)?, |data| data.len());
    }
    Some(largest.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect())
}

/// The rounding and denormal fields, as they lie in the register COMPUTE_PGM_RSRC1.
fn float_mode(word: u32) -> u32 {
    word >> 12 & 0xff
}

impl ModeFinder {
    pub fn new(inspector: &Inspector, info: &DeviceInfo) -> Option<Self> {
        let mut samples = vec![];
        for mode in [Mode::Default, Mode::Preserve, Mode::Rtz] {
            let batch = plainest_batch(mode);
            let Ok(expected) = declared_mode(info, &batch) else { continue };
            let shader = Shader::new(&batch, Stores::ByInvocation);
            let words = spirv(&shader, &batch, info).ok()?;
            samples.push((cached_shader(inspector, &words)?, expected.0 & 0xff));
        }
        let mode_at = |words: &[u32], offset: usize| words.get(offset).copied().map(float_mode);
        let fits =
            |&at: &usize| samples.iter().all(|(words, mode)| mode_at(words, at) == Some(*mode));
        (0..samples.first()?.0.len()).find(fits).map(|offset| Self { offset })
    }

    pub fn find(&self, inspector: &Inspector, words: &[u32]) -> Option<ModeRegister> {
        let word = *cached_shader(inspector, words)?.get(self.offset)?;
        Some(ModeRegister::RADV.with_field(0, 8, float_mode(word)))
    }
}
