//! Reads every instruction but calls, loads and stores.

use super::require;
use super::{Parser, Produced, TypedValue, invalid};
use crate::error::excerpt;
use crate::float::Scalar;
use crate::ir::{BlockId, Exit, Flags, Op, Opcode, Phi, ValueId};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::spelling::{Signature, named};
use crate::lang::llvm::token::TokenKind;
use crate::lang::llvm::types::Ty;

/// The comparison that `fcmp` or `icmp` makes with a predicate.
pub fn comparison(opcode: &str, predicate: &str) -> Parsed<Op> {
    let found = named(&format!("{opcode} {predicate}"));
    found.map_or_else(|| invalid(&format!("{opcode} has no such predicate")), |(op, _)| Ok(op))
}

impl Parser<'_> {
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while let Some(flag) = self
            .cursor
            .peek()
            .filter(|token| token.kind == TokenKind::Word)
            .and_then(|token| Flags::from_name(&token.text.to_uppercase()))
        {
            flags |= flag;
            self.cursor.at += 1;
        }
        flags
    }

    fn pair(&mut self) -> Parsed<[TypedValue; 2]> {
        let first = self.typed()?;
        self.cursor.expect(",")?;
        let second = self.value(&first.ty)?;
        Ok([first, second])
    }

    /// `name` is that of its result, if it has one.
    pub(super) fn instruction(&mut self, name: String) -> Parsed<Produced> {
        ["tail", "musttail", "notail"].into_iter().for_each(|word| _ = self.cursor.eat(word));
        let opcode = self.cursor.expect_kind(TokenKind::Word, "an instruction")?;
        match opcode {
            "load" => return self.load(name),
            "store" => return self.store(),
            "atomicrmw" => return self.read_modify_write(),
            "cmpxchg" => return self.compare_exchange(),
            "fence" => return self.skip_access_details().map(|()| Produced::Nothing),
            "getelementptr" => return self.element_pointer().map(Produced::Pointer),
            "call" => return self.call(name),
            "alloca" => return self.alloca().map(Produced::Pointer),
            "addrspacecast" | "bitcast" if self.cursor.is_pointer_type() => {
                return self.cast_pointer().map(Produced::Pointer);
            }
            "phi" if self.cursor.is_pointer_type() => return self.phi_of_pointers(),
            _ => {}
        }
        let flags = self.flags();
        let listed = named(opcode).filter(|_| !opcode.starts_with("llvm."));
        let value = match opcode {
            "fneg" => {
                let a = self.typed()?;
                self.lanewise(Op::Neg, flags, &[&a], a.float()?)
            }
            _ if let Some((op, Signature::Floats(_) | Signature::Integers(_))) = listed => {
                let [a, b] = self.pair()?;
                self.lanewise(op, flags, &[&a, &b], a.taken_by(op)?)
            }
            _ if let Some((Op::Reinterpret, _) | (_, Signature::Cast(_))) = listed => {
                let value = self.typed()?;
                self.cursor.expect("to")?;
                let to = self.cursor.ty()?;
                match listed {
                    Some((op, Signature::Cast(floats))) => {
                        self.cast((op, floats), flags, &value, &to)
                    }
                    _ => self.bitcast(&value, &to),
                }
            }
            "fcmp" | "icmp" => {
                let op = comparison(opcode, self.cursor.take()?.text)?;
                if self.cursor.is_pointer_type() {
                    return self.compare_pointers(op).map(Produced::Value);
                }
                let [a, b] = self.pair()?;
                a.taken_by(op)?;
                self.lanewise(op, flags, &[&a, &b], Scalar::Bool)
            }
            "freeze" => {
                let mut value = self.typed()?;
                for register in &mut value.registers {
                    *register = self.plain(Op::Freeze, &[*register], self.kind(*register));
                }
                Ok(value)
            }
            "select" => return self.select(flags),
            "phi" => self.phi(flags),
            "extractelement" | "insertelement" => self.element(opcode == "insertelement"),
            "shufflevector" => self.shuffle(),
            "extractvalue" | "insertvalue" => self.member_of(opcode == "insertvalue"),
            _ => Err(format!("it has the instruction `{}`", excerpt(opcode))),
        };
        value.map(Produced::Value)
    }

    pub(super) fn cast(
        &mut self,
        (op, floats): (Op, [bool; 2]),
        flags: Flags,
        value: &TypedValue,
        to: &Ty,
    ) -> Parsed<TypedValue> {
        let (from, lanes) = value.ty.lanes()?;
        let (kind, wanted) = to.lanes()?;
        if lanes != wanted || [from, kind].map(|kind| kind.format().is_some()) != floats {
            return invalid("a cast has the wrong types");
        }
        self.lanewise(op, flags, &[value], kind)
    }

    /// An integer cut short, or widened by `extend`.
    pub(super) fn resize(&mut self, register: ValueId, extend: Op, to: Scalar) -> ValueId {
        match self.kind(register).free_bits().cmp(&to.free_bits()) {
            std::cmp::Ordering::Less => self.plain(extend, &[register], to),
            std::cmp::Ordering::Equal => register,
            std::cmp::Ordering::Greater => self.plain(Op::IntTrunc, &[register], to),
        }
    }

    pub(super) fn reinterpret(&mut self, register: ValueId, to: Scalar) -> ValueId {
        if self.kind(register) == to {
            register
        } else {
            self.plain(Op::Reinterpret, &[register], to)
        }
    }

    /// The first lane lies in the lowest bits.
    pub(super) fn bitcast(&mut self, value: &TypedValue, to: &Ty) -> Parsed<TypedValue> {
        let (from, count) = value.ty.lanes()?;
        let (kind, lanes) = to.lanes()?;
        let have = from.free_bits();
        let want = kind.free_bits();
        if have as usize * count != want as usize * lanes
            || !have.max(want).is_multiple_of(have.min(want))
        {
            return Err("it has a bitcast whose lanes do not line up".into());
        } else if count == lanes {
            let registers =
                value.registers.iter().map(|&lane| self.reinterpret(lane, kind)).collect();
            return Ok(TypedValue { ty: to.clone(), registers });
        }
        let wide = Scalar::with_bits(have.max(want));
        let parts: Vec<_> = value
            .registers
            .iter()
            .map(|&lane| self.reinterpret(lane, Scalar::with_bits(have)))
            .collect();
        let shifted = |this: &mut Self, shift, register, by: usize| {
            let count = this.constant(wide, by as u64 * u64::from(have.min(want)));
            this.plain(shift, &[register, count], wide)
        };
        let mut registers = vec![];
        for lane in 0..lanes {
            let bits = if lanes > count {
                let moved =
                    shifted(self, Op::Lshr, parts[lane * count / lanes], lane % (lanes / count));
                self.resize(moved, Op::Zext, Scalar::with_bits(want))
            } else {
                let mut whole = self.constant(wide, 0);
                for (at, &part) in parts[lane * count / lanes..][..count / lanes].iter().enumerate()
                {
                    let widened = self.resize(part, Op::Zext, wide);
                    let moved = shifted(self, Op::LlvmShl, widened, at);
                    whole = self.plain(Op::Or, &[whole, moved], wide);
                }
                whole
            };
            registers.push(self.reinterpret(bits, kind));
        }
        Ok(TypedValue { ty: to.clone(), registers })
    }

    fn select(&mut self, flags: Flags) -> Parsed<Produced> {
        let test = self.typed()?;
        self.cursor.expect(",")?;
        if self.cursor.is_pointer_type() && test.ty == Ty::Lanes(Scalar::Bool, 1) {
            return self.select_pointer(test.registers[0]).map(Produced::Pointer);
        }
        let yes = self.typed()?;
        let no = self.next_typed()?;
        let tests = &test.registers;
        if test.integer()? != Scalar::Bool
            || yes.ty != no.ty
            || ![1, yes.registers.len()].contains(&tests.len())
        {
            return invalid("a select has the wrong types");
        }
        let lanes = yes.registers.iter().zip(&no.registers).zip(tests.iter().cycle());
        let registers = lanes
            .map(|((&yes, &no), &test)| {
                self.emit(Op::Select, flags, &[no, yes, test], self.kind(yes))
            })
            .collect();
        Ok(Produced::Value(TypedValue { registers, ..yes }))
    }

    fn phi(&mut self, flags: Flags) -> Parsed<TypedValue> {
        let ty = self.cursor.ty()?;
        let registers = self.variables(&ty, Opcode::Undef)?;
        let mut is_first = true;
        while std::mem::take(&mut is_first) || self.cursor.eat(",") {
            self.cursor.expect("[")?;
            let value = self.value(&ty)?;
            self.cursor.expect(",")?;
            let from = self.label()?;
            self.cursor.expect("]")?;
            for (&source, &target) in value.registers.iter().zip(&registers) {
                self.body.blocks[self.block].phis.push(Phi { from, source, target });
            }
        }
        Ok(self.flagged(TypedValue { ty, registers }, flags))
    }

    /// An index past the end gives poison.
    fn element(&mut self, inserts: bool) -> Parsed<TypedValue> {
        let mut vector = self.typed()?;
        let (kind, lanes) = vector.ty.lanes()?;
        let new = inserts.then(|| self.next_typed()).transpose()?;
        let index = self.next_typed()?;
        let counter = index.integer()?;
        let lane = Ty::Lanes(kind, 1);
        if new.as_ref().is_some_and(|new| new.ty != lane) || index.registers.len() > 1 {
            return invalid("a vector's element or index has the wrong type");
        }
        let index = index.registers[0];
        let new = new.map(|new| new.registers[0]);
        if let Some(&known) = self.known.get(&index).filter(|&&known| known < lanes as u64) {
            let element = &mut vector.registers[known as usize];
            let Some(new) = new else {
                return Ok(TypedValue { ty: lane, registers: vec![*element] });
            };
            *element = new;
            return Ok(vector);
        }
        let wide = Scalar::with_bits(counter.free_bits().max(8));
        let index = self.resize(index, Op::Zext, wide);
        let is = |this: &mut Self, test, number: usize| {
            let number = this.constant(wide, number as u64);
            this.plain(test, &[index, number], Scalar::Bool)
        };
        let poison = self.register(kind, Opcode::Poison);
        let is_inside = is(self, Op::UnsignedLt, lanes);
        let mut chosen = poison;
        for (at, element) in vector.registers.iter_mut().enumerate() {
            let is_this = is(self, Op::IntEq, at);
            match new {
                None => chosen = self.plain(Op::Select, &[chosen, *element, is_this], kind),
                Some(new) => {
                    let either = self.plain(Op::Select, &[*element, new, is_this], kind);
                    *element = self.plain(Op::Select, &[poison, either, is_inside], kind);
                }
            }
        }
        Ok(if inserts { vector } else { TypedValue { ty: lane, registers: vec![chosen] } })
    }

    fn shuffle(&mut self) -> Parsed<TypedValue> {
        let first = self.typed()?;
        let second = self.next_typed()?;
        let mask = self.next_typed()?;
        let (kind, _) = first.ty.lanes()?;
        let (_, lanes) = mask.ty.lanes()?;
        require(first.ty == second.ty, "a shuffle's vectors have different types")?;
        let both = [first.registers, second.registers].concat();
        let poison = self.register(kind, Opcode::Poison);
        let pick = |index| both.get(*self.known.get(index)? as usize).copied();
        let registers = mask.registers.iter().map(|index| pick(index).unwrap_or(poison)).collect();
        Ok(TypedValue { ty: Ty::Lanes(kind, lanes), registers })
    }

    fn member_of(&mut self, inserts: bool) -> Parsed<TypedValue> {
        let mut whole = self.typed()?;
        let new = inserts.then(|| self.next_typed()).transpose()?;
        let mut ty = whole.ty.clone();
        let mut start = 0;
        while self.cursor.eat(",") {
            let index = self.cursor.number()?;
            let Some(members) = ty.members() else {
                return invalid("an index goes into no aggregate");
            };
            let Some(member) = members.get(index) else {
                return invalid("an index lies outside its aggregate");
            };
            start += Ty::Aggregate(members[..index].into()).kinds()?.len();
            ty = member.clone();
        }
        let member = &mut whole.registers[start..][..ty.kinds()?.len()];
        match new {
            None => Ok(TypedValue { ty, registers: member.into() }),
            Some(new) if new.ty == ty => {
                member.copy_from_slice(&new.registers);
                Ok(whole)
            }
            Some(_) => invalid("an aggregate's member has the wrong type"),
        }
    }

    fn label(&mut self) -> Parsed<BlockId> {
        self.cursor.eat("label");
        let name = self.cursor.expect_kind(TokenKind::Local, "a label")?;
        Ok(self.block_named(name))
    }

    pub(super) fn next_label(&mut self) -> Parsed<BlockId> {
        self.cursor.expect(",")?;
        self.label()
    }

    /// Reads the instruction that ends a block, if one is next.
    pub(super) fn exit(&mut self) -> Parsed<Option<Exit>> {
        let Some(opcode) =
            ["ret", "br", "switch", "unreachable"].into_iter().find(|word| self.cursor.eat(word))
        else {
            return Ok(None);
        };
        Ok(Some(match opcode {
            "ret" if self.frame.returns == Ty::Void => {
                self.cursor.expect("void").map(|()| Exit::Return)?
            }
            "ret" if matches!(self.frame.returns, Ty::Pointer(_)) => {
                let pointer = self.pointer()?;
                if *self.frame.returned_pointer.get_or_insert(pointer) != pointer {
                    return Err("a function that it calls returns one of several pointers".into());
                }
                Exit::Return
            }
            "ret" => {
                let value = self.typed()?;
                require(
                    value.ty == self.frame.returns,
                    "it returns another type than it declares",
                )?;
                let value = self.restricted(value, self.frame.promised);
                self.assign(&self.frame.returned.clone(), &value.registers);
                Exit::Return
            }
            "br" if self.cursor.is("label") => Exit::Jump(self.label()?),
            "br" | "switch" => {
                let value = self.typed()?;
                let kind = value.integer()?;
                let first = self.next_label()?;
                let mut cases = vec![];
                if opcode == "br" {
                    let otherwise = self.next_label()?;
                    return Ok(Some(Exit::Switch(value.registers[0], vec![(1, first)], otherwise)));
                }
                self.cursor.expect("[")?;
                while !self.cursor.eat("]") {
                    self.cursor.ty()?;
                    cases.push((self.literal(kind)?, self.next_label()?));
                }
                Exit::Switch(value.registers[0], cases, first)
            }
            _ => Exit::Unreachable,
        }))
    }
}
