//! Reads whatever makes a pointer.
//!
//! Which object a pointer leads into is settled while the text is read. Its offset there may depend
//! on a counter or an operand.

use super::objects::{Allocation, ComputedOffset, FURTHEST_OFFSET, Pointer};
use super::{Parser, Produced, TypedValue, invalid, require, within_limit};
use crate::float::Scalar;
use crate::ir::{Flags, Op, Opcode, Phi, ValueId};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::token::TokenKind;
use crate::lang::llvm::types::Ty;

fn common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Parser<'_> {
    /// A pointer's type and its name.
    pub(super) fn pointer(&mut self) -> Parsed<Pointer> {
        require(matches!(self.cursor.ty()?, Ty::Pointer(_)), "a pointer is needed")?;
        self.named_pointer()
    }

    pub(super) fn named_pointer(&mut self) -> Parsed<Pointer> {
        let token = self.cursor.take()?;
        match token.kind {
            TokenKind::Local => (self.frame.pointers.get(token.text).copied())
                .ok_or("a pointer is used before the text defines it".into()),
            TokenKind::Global => self.global(token.text),
            _ if ["getelementptr", "addrspacecast", "bitcast"].contains(&token.text) => {
                self.nesting += 1;
                within_limit(self.nesting, 16, "constant expressions within each other")?;
                while !self.cursor.eat("(") {
                    self.cursor.take()?;
                }
                let pointer = if token.is("getelementptr") {
                    self.element_pointer()?
                } else {
                    self.cast_pointer()?
                };
                self.nesting -= 1;
                self.cursor.expect(")").map(|()| pointer)
            }
            _ => Err("it uses an undefined or constant pointer".into()),
        }
    }

    pub(super) fn cast_pointer(&mut self) -> Parsed<Pointer> {
        let pointer = self.pointer()?;
        self.cursor.expect("to")?;
        self.cursor.ty().map(|_| pointer)
    }

    pub(super) fn alloca(&mut self) -> Parsed<Pointer> {
        // Anywhere else it moves the stack pointer, by more than the compiler reports.
        if self.frame.labels.len() > 1 {
            return Err("it has an `alloca` outside its first block".into());
        }
        let mut size = self.cursor.ty_in_memory()?.size();
        let mut is_private = false;
        while self.cursor.eat(",") {
            if self.cursor.eat("align") {
                self.cursor.number()?;
            } else if self.cursor.eat("addrspace") {
                is_private = self.cursor.bracketed()?.first().is_some_and(|space| space.is("5"));
            } else {
                let count = self.typed()?.registers.first().map(|&count| self.body[count].opcode);
                let Some(Opcode::Constant(count)) = count else {
                    return Err("the size of an `alloca` is no constant".into());
                };
                size = size.saturating_mul(count as usize);
            }
        }
        require(is_private, "on AMDGPU an `alloca` must be in addrspace(5)")?;
        self.local(size)
    }

    pub(super) fn local(&mut self, size: usize) -> Parsed<Pointer> {
        within_limit(size, FURTHEST_OFFSET, "bytes in one `alloca`")?;
        self.locals.push(size);
        Ok(Pointer::to(Allocation::Local(self.locals.len() - 1)))
    }

    /// Its whole offset, as an i64.
    pub(super) fn offset_of(&mut self, pointer: Pointer) -> ValueId {
        match pointer.index {
            Some(index) => index.bytes,
            None => self.constant(Scalar::I64, pointer.offset as u64),
        }
    }

    pub(super) fn moved(&mut self, pointer: Pointer, bytes: i64) -> Pointer {
        let index = pointer.index.map(|index| match bytes {
            0 => index,
            _ => {
                let distance = self.constant(Scalar::I64, bytes as u64);
                ComputedOffset {
                    bytes: self.plain(Op::IntAdd, &[index.bytes, distance], Scalar::I64),
                    ..index
                }
            }
        });
        Pointer { offset: pointer.offset.saturating_add(bytes), index, ..pointer }
    }

    /// The pointer that lies `count` elements of `size` bytes further.
    pub(super) fn advanced(&mut self, pointer: Pointer, count: ValueId, size: usize) -> Pointer {
        if let Some(&bits) = self.known.get(&count) {
            return self.moved(pointer, self.kind(count).signed(bits).saturating_mul(size as i64));
        }
        let count = self.resize(count, Op::Sext, Scalar::I64);
        let factor = self.constant(Scalar::I64, size as u64);
        let distance = self.plain(Op::IntMul, &[count, factor], Scalar::I64);
        let before = self.offset_of(pointer);
        let bytes = self.plain(Op::IntAdd, &[before, distance], Scalar::I64);
        let stride = common_divisor(size, pointer.index.map_or(0, |index| index.stride));
        Pointer { index: Some(ComputedOffset { bytes, stride }), ..pointer }
    }

    pub(super) fn element_pointer(&mut self) -> Parsed<Pointer> {
        while !self.cursor.is_type() {
            self.cursor.take()?;
        }
        let mut ty = self.cursor.ty_in_memory()?;
        self.cursor.expect(",")?;
        let mut pointer = self.pointer()?;
        let mut is_first = true;
        while self.cursor.after_comma().is_some_and(|next| next.kind != TokenKind::Metadata) {
            let index = self.next_typed()?;
            index.integer()?;
            let [index] = index.registers[..] else {
                return Err("it uses a vector of pointers".into());
            };
            ty = match (ty, self.known.get(&index).map(|&at| at as usize)) {
                (whole, _) if std::mem::take(&mut is_first) => whole,
                (Ty::Lanes(kind, 2..), _) => Ty::Lanes(kind, 1),
                (Ty::Array(element, _), _) => *element,
                (Ty::Aggregate(members), Some(at)) if at < members.len() => {
                    pointer = self.moved(pointer, Ty::offsets(&members)[at] as i64);
                    ty = members[at].clone();
                    continue;
                }
                _ => return Err("an index lies outside its type".into()),
            };
            pointer = self.advanced(pointer, index, ty.size());
        }
        Ok(pointer)
    }

    /// Reads from a `select`'s first pointer on.
    pub(super) fn select_pointer(&mut self, test: ValueId) -> Parsed<Pointer> {
        let yes = self.pointer()?;
        self.cursor.expect(",")?;
        let no = self.pointer()?;
        let base = yes.same_base(no)?;
        let args = [self.offset_of(no), self.offset_of(yes), test];
        Ok(Pointer::at(base, self.plain(Op::Select, &args, Scalar::I64)))
    }

    pub(super) fn compare_pointers(&mut self, op: Op) -> Parsed<TypedValue> {
        let first = self.pointer()?;
        self.cursor.expect(",")?;
        let second = self.named_pointer()?;
        first.same_base(second).map_err(|_| "it compares pointers into different objects")?;
        // Offsets stand for addresses only while those cannot have wrapped.
        let furthest = self.constant(Scalar::I64, 1 << 30);
        let sides = [first, second].map(|pointer| {
            let offset = self.offset_of(pointer);
            let is_near = self.plain(Op::UnsignedLt, &[offset, furthest], Scalar::Bool);
            self.plain(Op::Assume, &[is_near], Scalar::Bool);
            offset
        });
        Ok(TypedValue::of(Scalar::Bool, vec![self.emit(op, Flags::empty(), &sides, Scalar::Bool)]))
    }

    pub(super) fn phi_of_pointers(&mut self) -> Parsed<Produced> {
        self.cursor.ty()?;
        let target = self.register(Scalar::I64, Opcode::Undef);
        let (mut first, mut later): (Option<Pointer>, _) = (None, vec![]);
        while (first.is_none() && later.is_empty()) || self.cursor.eat(",") {
            self.cursor.expect("[")?;
            let is_later = |name: &&str| !self.frame.pointers.contains_key(*name);
            let name = self.cursor.peek().filter(|token| token.kind == TokenKind::Local);
            let source = if let Some(name) = name.map(|token| token.text).filter(is_later) {
                self.cursor.take()?;
                later.push((name.to_string(), self.register(Scalar::I64, Opcode::Undef)));
                later[later.len() - 1].1
            } else {
                let pointer = self.named_pointer()?;
                first.get_or_insert(pointer).same_base(pointer)?;
                self.offset_of(pointer)
            };
            let from = self.next_label()?;
            self.cursor.expect("]")?;
            self.body.blocks[self.block].phis.push(Phi { from, source, target });
        }
        let Some(Pointer { base, .. }) = first else {
            return invalid("a phi has only later values");
        };
        for (name, variable) in later {
            self.frame.awaited.insert(name.clone());
            self.frame.awaited_pointers.entry(name).or_default().push(Pointer::at(base, variable));
        }
        Ok(Produced::Pointer(Pointer::at(base, target)))
    }

    pub(super) fn define_pointer(&mut self, name: String, pointer: Pointer) -> Parsed<()> {
        for awaited in self.frame.awaited_pointers.remove(&name).unwrap_or_default() {
            awaited.same_base(pointer)?;
            let (variable, offset) = (self.offset_of(awaited), self.offset_of(pointer));
            self.assign(&[variable], &[offset]);
            self.frame.awaited.remove(&name);
        }
        self.frame.pointers.insert(name, pointer);
        Ok(())
    }
}
