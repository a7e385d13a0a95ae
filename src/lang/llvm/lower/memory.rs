//! Reads loads and stores. What is loaded first is an operand, and what is stored is a result.
//!
//! Each case runs as work-item 0, with memory of its own behind each pointer.

use super::require;
use super::{MemorySlot, Parser, Produced, TypedValue};
use crate::float::Scalar;
use crate::ir::{Opcode, ValueId};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::text::{Address, Location, UNWRITTEN};
use crate::lang::llvm::token::TokenKind;
use crate::lang::llvm::types::{Ty, passable};

const FURTHEST_OFFSET: usize = 8192;

impl Parser<'_> {
    /// A pointer's type and its name.
    pub(super) fn pointer(&mut self) -> Parsed<Address> {
        require(matches!(self.cursor.ty()?, Ty::Pointer(_)), "a pointer is needed")?;
        let token = self.cursor.take()?;
        match token.kind {
            TokenKind::Local => self
                .pointers
                .get(token.text)
                .copied()
                .ok_or("a pointer does not come straight from an argument".into()),
            TokenKind::Global => Err("it uses a global".into()),
            _ => Err("it loads or stores through an undefined or constant pointer".into()),
        }
    }

    pub(super) fn element_pointer(&mut self) -> Parsed<Produced> {
        while !self.cursor.is_type() {
            self.cursor.take()?;
        }
        let mut ty = self.cursor.ty()?;
        self.cursor.expect(",")?;
        let base = self.pointer()?;
        let mut is_first = true;
        let mut offset = base.offset as i128;
        while self.cursor.after_comma().is_some_and(|next| next.kind != TokenKind::Metadata) {
            let index = self.next_typed()?;
            let kind = index.integer()?;
            let known =
                self.known.get(&index.registers[0]).ok_or("an address depends on an operand")?;
            let index = i128::from(kind.signed(*known));
            offset += match ty.clone() {
                _ if std::mem::take(&mut is_first) => index * ty.size() as i128,
                Ty::Lanes(kind, 2..) => {
                    ty = Ty::Lanes(kind, 1);
                    index * ty.size() as i128
                }
                Ty::Aggregate(members) if (0..members.len() as i128).contains(&index) => {
                    ty = members[index as usize].clone();
                    Ty::offsets(&members)[index as usize] as i128
                }
                _ => return Err("an index lies outside its type".into()),
            };
        }
        match usize::try_from(offset).ok().filter(|&offset| offset <= FURTHEST_OFFSET) {
            Some(offset) => Ok(Produced::Pointer(Address { offset, ..base })),
            None => Err(format!(
                "an address is outside the limit of 0 to {FURTHEST_OFFSET} bytes past its argument"
            )),
        }
    }

    /// What follows the keyword of a load or a store, up to its type.
    fn access(&mut self) -> Parsed<()> {
        if self.cursor.eat("atomic") {
            return Err("it uses atomics".into());
        }
        self.cursor.eat("volatile");
        Ok(())
    }

    /// Reads the pointer and the alignment, and gives the address of each lane of `ty` there.
    fn lanes_at(&mut self, ty: &Ty) -> Parsed<Vec<Address>> {
        self.cursor.expect(",")?;
        let start = self.pointer()?;
        let (kind, lanes) = ty.lanes()?;
        if self.cursor.after_comma().is_some_and(|next| next.is("align")) {
            self.cursor.at += 2;
            self.cursor.number()?;
        }
        passable(kind)?;
        if kind == Scalar::Bool && lanes > 1 {
            return Err("it loads or stores a vector of i1".into());
        }
        let extent = &mut self.function.arguments[start.argument].extent;
        *extent = (*extent).max(start.offset + ty.size());
        let addresses: Vec<_> = (0..lanes)
            .map(|lane| Address { offset: start.offset + lane * kind.bytes(), ..start })
            .collect();
        let clashes = |address: &Address| {
            let before = Address { offset: address.offset.saturating_sub(7), ..*address };
            let mut near = self
                .cells
                .range(before..Address { offset: address.offset + kind.bytes(), ..*address });
            near.any(|(start, cell)| {
                let other = self.kind(cell.register);
                start.offset + other.bytes() > address.offset
                    && (start != address || other.free_bits() != kind.free_bits())
            })
        };
        if addresses.iter().any(clashes) {
            return Err("it reaches the same memory in parts of different sizes".into());
        }
        Ok(addresses)
    }

    pub(super) fn load(&mut self, name: &str) -> Parsed<Produced> {
        let start = self.cursor.tokens[self.cursor.at - 1].span.start;
        self.access()?;
        let ty = self.cursor.ty()?;
        let addresses = self.lanes_at(&ty)?;
        let (kind, _) = ty.lanes()?;
        if !addresses.iter().any(|address| self.cells.contains_key(address)) {
            let uses = std::iter::once(start..self.cursor.end()).collect();
            let registers = self.operand(name, &ty, Location::Memory(addresses[0]), uses)?;
            let cells =
                registers.into_iter().map(|register| MemorySlot { register, is_stored: false });
            self.cells.extend(addresses.iter().copied().zip(cells));
        }
        let cells: Option<Vec<ValueId>> =
            addresses.iter().map(|address| Some(self.cells.get(address)?.register)).collect();
        let cells = cells.ok_or("it reaches the same memory in parts of different sizes")?;
        // A later store must not change what was loaded.
        let registers = cells.iter().map(|&cell| self.copy(cell, kind)).collect();
        Ok(Produced::Value(TypedValue { ty, registers }))
    }

    pub(super) fn store(&mut self) -> Parsed<Produced> {
        self.access()?;
        let value = self.typed()?;
        for (address, &source) in self.lanes_at(&value.ty)?.into_iter().zip(&value.registers) {
            let register = match self.cells.get(&address) {
                Some(cell) => cell.register,
                None => {
                    let unwritten = u64::from_le_bytes([UNWRITTEN; 8]) & self.kind(source).mask();
                    self.register(self.kind(source), Opcode::Variable(unwritten))
                }
            };
            self.cells.insert(address, MemorySlot { register, is_stored: true });
            self.assign(&[register], &[source]);
        }
        Ok(Produced::Nothing)
    }
}
