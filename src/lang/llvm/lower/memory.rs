//! Reads loads, stores and copies.
//!
//! Each case runs as the only work-item of its grid, with memory of its own behind each pointer.

use super::cells::PossibleStarts;
use super::objects::{Allocation, ComputedOffset, MemoryPlace, Pointer};
use super::{Parser, Produced, TypedValue, within_limit};
use crate::float::Scalar;
use crate::ir::{Op, Opcode, ValueId};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::token::TokenKind;
use crate::lang::llvm::types::{Ty, passable};
use itertools::Itertools;
use std::ops::Range;

const LONGEST_COPY: usize = 1024;
const POINTER_AS_VALUE: &str = "it loads or stores a pointer outside an `alloca`";

/// What a loaded value is called, and the text that a constant can take the place of.
pub struct LoadName {
    pub name: String,
    pub text: Option<Range<usize>>,
}

/// Each scalar of a type, with its offset.
fn scalars(ty: &Ty) -> Parsed<Vec<(usize, Scalar)>> {
    let mut scalars = vec![];
    for (start, leaf) in ty.placed_leaves() {
        let (kind, lanes) = leaf.lanes()?;
        if passable(kind)? == Scalar::Bool && lanes > 1 {
            return Err("it loads or stores a vector of i1".into());
        }
        scalars.extend((0..lanes).map(|lane| (start + lane * kind.bytes(), kind)));
    }
    Ok(scalars)
}

impl Parser<'_> {
    /// With one work-item, an access's scope and ordering change nothing.
    pub(super) fn skip_access_details(&mut self) -> Parsed<()> {
        let words =
            "atomic volatile weak syncscope unordered monotonic acquire release acq_rel seq_cst";
        while words.split(' ').any(|word| self.cursor.eat(word)) {
            self.cursor.bracketed()?;
        }
        if self.cursor.after_comma().is_some_and(|next| next.is("align")) {
            self.cursor.at += 2;
            self.cursor.number()?;
        }
        Ok(())
    }

    fn accessed(&mut self) -> Parsed<Pointer> {
        self.cursor.expect(",")?;
        let pointer = self.pointer()?;
        self.skip_access_details().map(|()| pointer)
    }

    /// Where a `ty` may lie, and its scalars.
    fn reach(
        &mut self,
        pointer: Pointer,
        ty: &Ty,
    ) -> Parsed<(PossibleStarts, Vec<(usize, Scalar)>)> {
        let scalars = scalars(ty)?;
        let size = scalars.last().map_or(0, |(at, kind)| at + kind.bytes());
        // A vector of three takes the room of four.
        let index = pointer
            .index
            .map(|index| ComputedOffset { stride: index.stride.max(ty.size()), ..index });
        let candidates = self.candidates(Pointer { index, ..pointer }, size)?;
        for &(at, kind) in
            scalars.iter().filter(|_| !matches!(pointer.base, Allocation::Constant(_)))
        {
            self.layout.note(&candidates.starts, at, kind);
        }
        Ok((candidates, scalars))
    }

    pub(super) fn load(&mut self, name: String) -> Parsed<Produced> {
        let start = self.cursor.tokens[self.cursor.at - 1].span.start;
        self.skip_access_details()?;
        let ty = self.cursor.ty()?;
        let pointer = self.accessed()?;
        if let Ty::Pointer(size) = ty {
            return self.load_pointer(pointer, size).map(Produced::Pointer);
        }
        // A callee's load may run again for another address, so no constant can take its place.
        let text = (self.stack.len() == 1).then(|| start..self.cursor.end());
        self.load_from(pointer, &ty, Some(LoadName { name, text })).map(Produced::Value)
    }

    /// What is loaded from an argument for the first time is one operand, where it can be.
    fn name_operands(
        &mut self,
        from: &PossibleStarts,
        ty: &Ty,
        name: Option<LoadName>,
    ) -> Parsed<()> {
        let (Ok((kind, lanes)), Some(address)) = (ty.lanes(), from.starts[0].address()) else {
            return Ok(());
        };
        let size = kind.bytes() * lanes;
        let is_new = |this: &mut Self, start: MemoryPlace| {
            this.is_untouched(start, size) && this.layout.pieces(&[start], 0..size).len() == lanes
        };
        let is_row = lanes == 1
            && kind != Scalar::Bool
            && from.starts.iter().tuple_windows().all(|(a, b)| a.plus(size) == *b);
        match (&from.starts[..], name) {
            (&[start], Some(LoadName { name, text })) if is_new(self, start) => {
                self.load_operand(start, ty, &name, text)
            }
            (starts, _) if is_row && starts.iter().all(|&start| is_new(self, start)) => self
                .load_operand(
                    starts[0],
                    &Ty::Lanes(kind, starts.len()),
                    &self.name_at(address),
                    None,
                ),
            (starts, _) => starts.iter().try_for_each(|&start| match start.address() {
                Some(address) if is_new(self, start) => {
                    self.load_operand(start, ty, &self.name_at(address), None)
                }
                _ => Ok(()),
            }),
        }
    }

    pub(super) fn load_from(
        &mut self,
        pointer: Pointer,
        ty: &Ty,
        name: Option<LoadName>,
    ) -> Parsed<TypedValue> {
        let (from, scalars) = self.reach(pointer, ty)?;
        self.name_operands(&from, ty, name.filter(|_| pointer.index.is_none()))?;
        let mut registers = vec![];
        for (at, kind) in scalars {
            let pieces = self.pieces_of(&from, at, kind);
            let parts: Vec<_> =
                pieces.iter().map(|&(at, kind)| self.read(&from, at, kind)).try_collect()?;
            registers.push(if let [whole] = parts[..] { whole } else { self.joined(&parts, kind) });
        }
        Ok(TypedValue { ty: ty.clone(), registers })
    }

    fn pieces_of(
        &mut self,
        place: &PossibleStarts,
        at: usize,
        kind: Scalar,
    ) -> Vec<(usize, Scalar)> {
        let is_constant = matches!(place.starts[0].base, Allocation::Constant(_));
        let pieces = if is_constant {
            vec![]
        } else {
            self.layout.pieces(&place.starts, at..at + kind.bytes())
        };
        if pieces.len() > 1 { pieces } else { vec![(at, kind)] }
    }

    /// The value whose bytes are those of its parts, the first lowest.
    pub(super) fn joined(&mut self, parts: &[ValueId], to: Scalar) -> ValueId {
        let wide = Scalar::with_bits(to.free_bits());
        let (mut whole, mut shift) = (self.constant(wide, 0), 0);
        for &part in parts {
            let bits = self.kind(part).free_bits();
            let part = self.reinterpret(part, Scalar::with_bits(bits));
            let args = [self.resize(part, Op::Zext, wide), self.constant(wide, shift)];
            let placed = self.plain(Op::LlvmShl, &args, wide);
            (whole, shift) = (self.plain(Op::Or, &[whole, placed], wide), shift + u64::from(bits));
        }
        self.reinterpret(whole, to)
    }

    /// The bytes of a value from `at` on, as a narrower one.
    pub(super) fn part_of(&mut self, value: ValueId, at: usize, to: Scalar) -> ValueId {
        let wide = Scalar::with_bits(self.kind(value).free_bits());
        let args = [self.reinterpret(value, wide), self.constant(wide, 8 * at as u64)];
        let lowered = self.plain(Op::Lshr, &args, wide);
        let bits = self.resize(lowered, Op::Zext, Scalar::with_bits(to.free_bits()));
        self.reinterpret(bits, to)
    }

    pub(super) fn store(&mut self) -> Parsed<Produced> {
        self.skip_access_details()?;
        if self.cursor.is_pointer_type() {
            let (size, pointer) = (self.cursor.ty()?.size(), self.named_pointer()?);
            let place = self.accessed()?;
            self.store_pointer(place, pointer, size)?;
        } else {
            let value = self.typed()?;
            let pointer = self.accessed()?;
            self.store_to(pointer, &value)?;
        }
        Ok(Produced::Nothing)
    }

    pub(super) fn store_to(&mut self, pointer: Pointer, value: &TypedValue) -> Parsed<()> {
        let (to, scalars) = self.reach(pointer, &value.ty)?;
        for ((start, kind), &source) in scalars.into_iter().zip(&value.registers) {
            for (at, piece) in self.pieces_of(&to, start, kind) {
                let part =
                    if piece == kind { source } else { self.part_of(source, at - start, piece) };
                self.write(&to, at, part)?;
            }
        }
        Ok(())
    }

    /// The bytes that `memcpy` or `memset` is given.
    pub(super) fn length(&self, count: &TypedValue) -> Parsed<usize> {
        let length = count.registers.first().and_then(|count| self.known.get(count));
        let length =
            *length.ok_or("it copies or fills a number of bytes that is no constant")? as usize;
        within_limit(length, LONGEST_COPY, "bytes in one copy").map(|()| length)
    }

    pub(super) fn copy_bytes(&mut self, to: Pointer, from: Pointer, length: usize) -> Parsed<()> {
        self.has_untyped_access = true;
        let (to, from) = (self.candidates(to, length)?, self.candidates(from, length)?);
        let pieces = self.layout.pieces(&[&to.starts[..], &from.starts].concat(), 0..length);
        // The two may overlap.
        let loaded: Vec<_> =
            pieces.iter().map(|&(at, kind)| self.read(&from, at, kind)).try_collect()?;
        pieces.iter().zip(loaded).try_for_each(|(&(at, _), value)| self.write(&to, at, value))
    }

    pub(super) fn fill_bytes(&mut self, to: Pointer, byte: ValueId, length: usize) -> Parsed<()> {
        self.has_untyped_access = true;
        let to = self.candidates(to, length)?;
        for (at, kind) in self.layout.pieces(&to.starts, 0..length) {
            let value = match self.known.get(&byte) {
                Some(&byte) => self.constant(kind, u64::from_le_bytes([byte as u8; 8])),
                None => self.joined(&vec![byte; kind.bytes()], kind),
            };
            self.write(&to, at, value)?;
        }
        Ok(())
    }

    fn place_of_pointer(&mut self, place: Pointer, size: usize) -> Parsed<MemoryPlace> {
        match place {
            Pointer { base: Allocation::Local(_), index: None, .. } => {
                Ok(self.candidates(place, size)?.starts[0])
            }
            _ => Err(POINTER_AS_VALUE.into()),
        }
    }

    /// Unoptimised code keeps each pointer in an `alloca`.
    fn store_pointer(&mut self, place: Pointer, pointer: Pointer, size: usize) -> Parsed<()> {
        let place = self.place_of_pointer(place, size)?;
        let before = self.stored_pointers.get(&place).map(|&(before, _)| before);
        self.has_clash |= before.is_none() && !self.is_untouched(place, size);
        before.map(|before| before.same_base(pointer)).transpose()?;
        if pointer.index.is_some() || before.is_some_and(|before| before != pointer) {
            self.has_clash |= self.layout.varying.insert(place) && before.is_some();
        }
        if !self.layout.varying.contains(&place) {
            self.stored_pointers.insert(place, (pointer, size));
            return Ok(());
        }
        let variable = before.and_then(|before| before.index).map(|index| index.bytes);
        let variable = variable.unwrap_or_else(|| self.register(Scalar::I64, Opcode::Undef));
        let offset = self.offset_of(pointer);
        self.assign(&[variable], &[offset]);
        self.stored_pointers.insert(place, (Pointer::at(pointer.base, variable), size));
        Ok(())
    }

    fn load_pointer(&mut self, place: Pointer, size: usize) -> Parsed<Pointer> {
        let place = self.place_of_pointer(place, size)?;
        let &(pointer, _) =
            self.stored_pointers.get(&place).ok_or("it loads a pointer that it has not stored")?;
        Ok(pointer.index.map_or(pointer, |index| {
            Pointer::at(pointer.base, self.copy(index.bytes, Scalar::I64))
        }))
    }

    /// A global that is a constant. Its definition follows those of the functions.
    pub(super) fn global(&mut self, name: &str) -> Parsed<Pointer> {
        let tokens = self.cursor.tokens;
        let is_defined = |pair: &[super::Token]| {
            pair[0].kind == TokenKind::Global && pair[0].text == name && pair[1].is("=")
        };
        if let Some(&pointer) = self.globals.get(name) {
            return Ok(pointer);
        }
        let start =
            tokens.windows(2).position(is_defined).ok_or("it uses a global that is no constant")?;
        let resume = std::mem::replace(&mut self.cursor.at, start);
        while !self.cursor.eat("constant") {
            self.cursor.take()?;
        }
        let first = self.body.instructions.next_idx();
        let value = self.typed()?;
        let mut bytes = vec![0; value.ty.size()];
        for ((at, kind), register) in scalars(&value.ty)?.into_iter().zip(&value.registers) {
            let bits = self.known.get(register).copied().unwrap_or(0);
            bytes[at..][..kind.bytes()].copy_from_slice(&bits.to_le_bytes()[..kind.bytes()]);
        }
        self.body.instructions.truncate(first.index());
        self.known.retain(|&id, _| id < first);
        self.undefs.retain(|&id| id < first);
        self.cursor.at = resume;
        Ok(self.constant_memory(name, bytes))
    }

    pub(super) fn constant_memory(&mut self, name: &str, bytes: Vec<u8>) -> Pointer {
        self.constants.push(bytes);
        *self
            .globals
            .entry(name.into())
            .or_insert(Pointer::to(Allocation::Constant(self.constants.len() - 1)))
    }
}
