//! Keeps memory as variables, one for each cell: a piece that no access divides.
//!
//! How an object divides is known only once all of its accesses have been read. So a function is
//! read again, with what was learnt, for as long as it turns out to divide otherwise.
//!
//! A cell behind an argument is an operand if it is loaded first, and a result if it is stored to.

use super::Parser;
use super::objects::{Allocation, FURTHEST_OFFSET, MemoryCell, MemoryPlace, Pointer};
use crate::float::{MOST_LANES, Scalar};
use crate::ir::{Flags, Op, Opcode, ValueId};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::text::{Address, Location, UNWRITTEN};
use crate::lang::llvm::token::Token;
use crate::lang::llvm::types::Ty;
use itertools::Itertools;

/// An argument's memory has no size. Where an address is computed, it is given so many elements,
/// unless the function counts to another number.
const USUAL_ELEMENTS: usize = 4;

/// Each place where an access may start. If there are several, `choice` gives the number of one.
pub struct PossibleStarts {
    pub starts: Vec<MemoryPlace>,
    choice: Option<ValueId>,
}

impl Parser<'_> {
    /// As many as a loop with a constant bound counts.
    fn elements(&mut self) -> usize {
        let bound = |[opcode, predicate, _ty, _counter, _comma, bound]: &[Token; 6]| {
            opcode.is("icmp").then_some(())?;
            let includes_it = ["sle", "ule", "sgt", "ugt"].iter().any(|name| predicate.is(name));
            usize::from(includes_it).checked_add(bound.text.parse().ok()?)
        };
        let bounds = self.cursor.tokens.array_windows().filter_map(bound);
        let counted = || bounds.filter(|bound| (2..=MOST_LANES).contains(bound)).max();
        *self.elements.get_or_insert_with(|| counted().unwrap_or(USUAL_ELEMENTS))
    }

    /// For an access to so many bytes. A case that reaches any other place is undefined.
    pub(super) fn candidates(&mut self, pointer: Pointer, size: usize) -> Parsed<PossibleStarts> {
        let step = pointer.index.map_or(1, |index| index.stride.max(size).max(1));
        let (room, what) = match pointer.base {
            Allocation::Argument(_) => {
                (FURTHEST_OFFSET + size, "the limit of 0 to 8192 bytes past its argument")
            }
            Allocation::Local(local) => (self.locals[local], "its `alloca`"),
            Allocation::Constant(constant) => (self.constants[constant].len(), "its constant"),
        };
        let (first, most) = match (pointer.index, pointer.base) {
            (None, _) => (pointer.offset, 1),
            (_, Allocation::Argument(_)) if pointer.offset >= 0 => {
                (pointer.offset, self.elements())
            }
            (_, Allocation::Argument(_)) => {
                (pointer.offset.rem_euclid(step as i64), self.elements())
            }
            _ => (pointer.offset.rem_euclid(step as i64), usize::MAX),
        };
        let offsets =
            (first as usize..room).step_by(step).take(most).take_while(|at| at + size <= room);
        let starts: Vec<_> =
            offsets.map(|offset| MemoryPlace { base: pointer.base, offset }).collect();
        let last = starts.last().ok_or_else(|| format!("an address is outside {what}"))?;
        if let Allocation::Argument(argument) = pointer.base {
            let extent = &mut self.function.arguments[argument].extent;
            *extent = (*extent).max(last.offset + size);
        }
        let choice = pointer.index.map(|index| {
            let [first, step, count] = [first as usize, step, starts.len()]
                .map(|number| self.constant(Scalar::I64, number as u64));
            let distance = self.plain(Op::IntSub, &[index.bytes, first], Scalar::I64);
            let choice = self.emit(Op::Udiv, Flags::EXACT, &[distance, step], Scalar::I64);
            let is_inside = self.plain(Op::UnsignedLt, &[choice, count], Scalar::Bool);
            self.plain(Op::Assume, &[is_inside], Scalar::Bool);
            choice
        });
        Ok(PossibleStarts { starts, choice })
    }

    /// Whether no cell or pointer lies in some bytes.
    pub(super) fn is_untouched(&self, start: MemoryPlace, size: usize) -> bool {
        let near =
            MemoryPlace { offset: start.offset.saturating_sub(7), ..start }..start.plus(size);
        let cells = self
            .cells
            .range(near.clone())
            .map(|(place, cell)| place.offset + self.kind(cell.register).bytes());
        let pointers =
            self.stored_pointers.range(near).map(|(place, (_, size))| place.offset + size);
        cells.chain(pointers).all(|end| end <= start.offset)
    }

    /// What is loaded from an argument with no name of its own goes by that argument's.
    pub(super) fn name_at(&self, address: Address) -> String {
        let name = self.argument_names[address.argument].trim_end_matches(".coerce");
        if address.offset == 0 { name.into() } else { format!("{name}.at{}", address.offset) }
    }

    /// Makes one operand of the cells of a scalar or a vector.
    pub(super) fn load_operand(
        &mut self,
        start: MemoryPlace,
        ty: &Ty,
        name: &str,
        text: Option<std::ops::Range<usize>>,
    ) -> Parsed<()> {
        let Some(address) = start.address() else { return Ok(()) };
        let (kind, _) = ty.lanes()?;
        let registers = self.operand(name, ty, Location::Memory(address), Vec::from_iter(text))?;
        for (lane, register) in registers.into_iter().enumerate() {
            self.cells
                .insert(start.plus(lane * kind.bytes()), MemoryCell { register, is_stored: false });
        }
        Ok(())
    }

    /// The variable that stands for a place, which may have another type of the same size.
    fn cell(&mut self, place: MemoryPlace, kind: Scalar, is_store: bool) -> Parsed<ValueId> {
        let known = self.cells.get(&place).map(|cell| cell.register);
        if let Some(register) =
            known.filter(|&cell| self.kind(cell).free_bits() == kind.free_bits())
        {
            self.cells.entry(place).and_modify(|cell| cell.is_stored |= is_store);
            return Ok(register);
        }
        let opcode = match (place.base, place.address()) {
            (Allocation::Constant(_), _) if is_store => {
                return Err("it stores to a constant".into());
            }
            // A constant never changes, so it may be read in any pieces.
            (Allocation::Constant(constant), _) => {
                let bytes = &self.constants[constant][place.offset..][..kind.bytes()];
                Opcode::Constant(
                    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
                        & kind.mask(),
                )
            }
            _ if !self.is_untouched(place, kind.bytes()) => {
                self.has_clash = true;
                Opcode::Undef
            }
            (_, Some(address)) if !is_store => {
                self.load_operand(place, &Ty::Lanes(kind, 1), &self.name_at(address), None)?;
                return Ok(self.cells[&place].register);
            }
            (_, Some(_)) => Opcode::Variable(u64::from_le_bytes([UNWRITTEN; 8]) & kind.mask()),
            (_, None) => Opcode::Undef,
        };
        let register = self.register(kind, opcode);
        self.cells.insert(place, MemoryCell { register, is_stored: is_store });
        Ok(register)
    }

    fn cells_at(
        &mut self,
        all: &PossibleStarts,
        at: usize,
        kind: Scalar,
        is_store: bool,
    ) -> Parsed<Vec<ValueId>> {
        all.starts.iter().map(|start| self.cell(start.plus(at), kind, is_store)).collect()
    }

    /// Loads one piece, `at` bytes after the candidate that is chosen.
    pub(super) fn read(
        &mut self,
        from: &PossibleStarts,
        at: usize,
        kind: Scalar,
    ) -> Parsed<ValueId> {
        let cells = self.cells_at(from, at, kind, false)?;
        let loaded = match from.choice {
            None => cells[0],
            Some(choice) => {
                let cells = cells.into_iter().map(|cell| self.reinterpret(cell, kind));
                let args: Vec<_> = [choice].into_iter().chain(cells).collect();
                self.body.push(kind.into(), Opcode::Pick, &args)
            }
        };
        // A later store must not change what was loaded.
        Ok(self.copy(loaded, kind))
    }

    pub(super) fn write(&mut self, to: &PossibleStarts, at: usize, value: ValueId) -> Parsed<()> {
        let cells = self.cells_at(to, at, self.kind(value), true)?;
        let Some(choice) = to.choice else {
            self.assign(&cells, &[value]);
            return Ok(());
        };
        let kind = cells.iter().map(|&cell| self.kind(cell)).all_equal_value();
        let kind = kind.map_err(|_| "a computed address reaches values of different types")?;
        let args = [vec![self.copy(value, kind), choice], cells].concat();
        self.body.push(kind.into(), Opcode::StoreAt, &args);
        Ok(())
    }
}
