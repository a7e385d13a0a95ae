//! This file holds the memory that code can reach: a few buffers, each at a separate address.

use super::instruction::Pc;
use super::perturbation::Unknowns;
use super::registers::LaneId;
use std::collections::BTreeMap;

/// Buffers lie this many bits apart, so that an address says which one it is in.
const SPACING: u32 = 26;

#[derive(Clone, Debug, Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    /// The bytes into which something unknown was stored.
    pub unknown: BTreeMap<usize, Pc>,
    /// If it holds the results of calls, and some are approximate: what each call's hang on.
    pub unknowns: Vec<Unknowns>,
}

impl Buffer {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// Up to four bytes. `None` if they lie outside.
    #[inline(always)]
    pub fn load(&self, at: usize, size: usize) -> Option<Result<u32, Pc>> {
        let value = match *self.bytes.get(at..at + size)? {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
            ref fewer => fewer.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)),
        };
        let culprit = if self.unknown.is_empty() { None } else { self.culprit(at, size) };
        Some(culprit.map_or(Ok(value), Err))
    }

    pub fn culprit(&self, at: usize, size: usize) -> Option<Pc> {
        self.unknown.range(at..at + size).next().map(|(_, &culprit)| culprit)
    }

    #[inline(always)]
    pub fn store(&mut self, at: usize, size: usize, value: Result<u32, Pc>) -> Option<()> {
        let bytes = self.bytes.get_mut(at..at + size)?;
        match value {
            Ok(value) if size == 4 => bytes.copy_from_slice(&value.to_le_bytes()),
            Ok(value) => bytes.copy_from_slice(&value.to_le_bytes()[..size]),
            Err(culprit) => self.unknown.extend((at..at + size).map(|byte| (byte, culprit))),
        }
        if value.is_ok() && !self.unknown.is_empty() {
            for byte in at..at + size {
                self.unknown.remove(&byte);
            }
        }
        Some(())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub buffers: Vec<Buffer>,
    /// The lanes' private memory, interleaved a word at a time so that it can grow.
    pub private: Buffer,
    /// The part of each lane's that a function may store to.
    pub frame: Option<std::ops::Range<u32>>,
    /// What a word of it holds before it is written.
    pub leftover: u32,
    /// Whether an address's high word must be zero. RADV's shaders supply another.
    pub checks_high_words: bool,
}

impl Memory {
    /// A descriptor with this address stands for private memory.
    pub const PRIVATE: u32 = 63 << SPACING;
    /// The high word of a generic address that is in private memory.
    pub const PRIVATE_APERTURE: u32 = 1 << 16;
    /// Bytes for each lane.
    pub const PRIVATE_SIZE: usize = 1 << 14;

    /// No buffer lies at zero, which a pointer that was never set up may well hold.
    pub const fn address_of(buffer: usize) -> u32 {
        (buffer as u32 + 1) << SPACING
    }

    /// The buffer in which an address lies, and its offset there.
    #[inline(always)]
    pub fn find(&mut self, address: u32) -> Option<(&mut Buffer, usize)> {
        let buffer = self.buffers.get_mut((address >> SPACING).checked_sub(1)? as usize)?;
        Some((buffer, (address & ((1 << SPACING) - 1)) as usize))
    }

    /// The same for an offset into one lane's private memory.
    pub fn find_private(
        &mut self,
        offset: u32,
        lane: LaneId,
        lanes: usize,
    ) -> Option<(&mut Buffer, usize)> {
        let word = offset as usize / 4;
        let byte = offset as usize % 4;
        if offset as usize >= Self::PRIVATE_SIZE {
            return None;
        }
        let needed = 4 * (word + 1) * lanes;
        let more = needed.saturating_sub(self.private.bytes.len());
        self.private.bytes.extend(self.leftover.to_le_bytes().into_iter().cycle().take(more));
        Some((&mut self.private, 4 * (word * lanes + lane.0) + byte))
    }
}
