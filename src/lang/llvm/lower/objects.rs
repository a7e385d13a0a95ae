//! Describes the objects in memory, the pointers into them, and how they divide into cells.

use crate::float::Scalar;
use crate::ir::ValueId;
use crate::lang::llvm::Parsed;
use crate::lang::llvm::text::Address;
use itertools::{Itertools, iproduct};
use std::collections::{BTreeMap, BTreeSet};

pub const FURTHEST_OFFSET: usize = 8192;
const TWO_OBJECTS: &str = "it chooses between pointers into different objects";

/// The memory that a pointer leads into.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allocation {
    /// Behind the argument at this place.
    Argument(usize),
    /// That of an `alloca`, by its place among them.
    Local(usize),
    /// A constant, by its place among them.
    Constant(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    pub base: Allocation,
    /// In bytes, as far as that is known now.
    pub offset: i64,
    pub index: Option<ComputedOffset>,
}

/// An offset that is known only when the function runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ComputedOffset {
    /// All of it, as an i64.
    pub bytes: ValueId,
    /// It differs from the known part by a multiple of this.
    pub stride: usize,
}

impl Pointer {
    pub fn to(base: Allocation) -> Self {
        Self { base, offset: 0, index: None }
    }

    /// Anywhere in an object.
    pub fn at(base: Allocation, bytes: ValueId) -> Self {
        Self { base, offset: 0, index: Some(ComputedOffset { bytes, stride: 1 }) }
    }

    pub fn same_base(self, other: Self) -> Parsed<Allocation> {
        if self.base == other.base { Ok(self.base) } else { Err(TWO_OBJECTS.into()) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemoryPlace {
    pub base: Allocation,
    pub offset: usize,
}

pub struct MemoryCell {
    pub register: ValueId,
    pub is_stored: bool,
}

/// What one reading has learnt of a function's memory for the next.
#[derive(Clone, Default, PartialEq)]
pub struct MemoryLayout {
    /// Where some scalar starts or ends.
    cuts: BTreeSet<MemoryPlace>,
    /// The first type as which each place was loaded or stored.
    kinds: BTreeMap<MemoryPlace, Scalar>,
    /// The places that hold more than one pointer.
    pub varying: BTreeSet<MemoryPlace>,
}

impl MemoryPlace {
    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    /// `None` if the caller cannot see it.
    pub fn address(self) -> Option<Address> {
        let Allocation::Argument(argument) = self.base else { return None };
        Some(Address { argument, offset: self.offset })
    }
}

impl MemoryLayout {
    /// Notes that a scalar lies so far after each of some places.
    pub fn note(&mut self, starts: &[MemoryPlace], at: usize, kind: Scalar) {
        for place in starts.iter().map(|start| start.plus(at)) {
            self.cuts.extend([place, place.plus(kind.bytes())]);
            self.kinds.entry(place).or_insert(kind);
        }
    }

    /// Divides some bytes alike after each of some places. Gives the offset and the type of each piece.
    pub fn pieces(
        &mut self,
        starts: &[MemoryPlace],
        bytes: std::ops::Range<usize>,
    ) -> Vec<(usize, Scalar)> {
        let within = |start: &MemoryPlace| {
            let cuts = self.cuts.range(start.plus(bytes.start)..=start.plus(bytes.end));
            cuts.map(|cut| cut.offset - start.offset).collect_vec()
        };
        let mut cuts: BTreeSet<_> = starts.iter().flat_map(within).collect();
        self.cuts.extend(iproduct!(starts, &cuts).map(|(start, &cut)| start.plus(cut)));
        cuts.extend([bytes.start, bytes.end]);
        let mut pieces = vec![];
        for (mut at, end) in cuts.into_iter().tuple_windows() {
            let mut noted = starts.iter().filter_map(|start| self.kinds.get(&start.plus(at)));
            if let Some(&kind) = noted.find(|kind| kind.bytes() == end - at) {
                self.note(starts, at, kind);
                pieces.push((at, kind));
                continue;
            }
            while at < end {
                let size = 1 << (end - at).min(4).ilog2();
                pieces.push((at, Scalar::with_bits(8 * size as u32)));
                at += size;
            }
        }
        pieces
    }
}
