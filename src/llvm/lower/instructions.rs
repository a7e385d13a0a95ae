//! Every instruction but calls, loads and stores.

use super::{Given, Lowering, Value, invalid};
use crate::error::excerpt;
use crate::float::Rounding;
use crate::llvm::Parsed;
use crate::llvm::function::{Exit, Initial, Reg};
use crate::llvm::operation::{Flags, Integer, Operation, Relations};
use crate::llvm::token::TokenKind;
use crate::llvm::types::{Kind, Ty};

/// Of `eq`, `lt` and their like.
fn relations(name: &str) -> Option<Relations> {
    Some(match name {
        "eq" => Relations::EQUAL,
        "ne" => Relations::LESS | Relations::GREATER,
        "lt" => Relations::LESS,
        "le" => Relations::LESS | Relations::EQUAL,
        "gt" => Relations::GREATER,
        "ge" => Relations::GREATER | Relations::EQUAL,
        _ => return None,
    })
}

pub fn float_predicate(name: &str) -> Parsed<Operation> {
    let holds = match name {
        "false" => Some(Relations::empty()),
        "true" => Some(Relations::all()),
        "ord" => Some(!Relations::UNORDERED),
        "uno" => Some(Relations::UNORDERED),
        _ if let Some(rest) = name.strip_prefix('u') => {
            relations(rest).map(|own| own | Relations::UNORDERED)
        }
        _ => name.strip_prefix('o').and_then(relations),
    };
    holds.map_or_else(
        || invalid("fcmp has no such predicate"),
        |holds| Ok(Operation::Compare(holds)),
    )
}

pub fn arithmetic(name: &str) -> Option<Operation> {
    Some(match name {
        "fadd" => Operation::Add,
        "fsub" => Operation::Sub,
        "fmul" => Operation::Mul,
        "fdiv" => Operation::Div,
        "frem" => Operation::Rem,
        _ => return None,
    })
}

/// A cast that keeps the lanes, and whether it takes and gives floats.
pub fn cast(name: &str) -> Option<(Operation, [bool; 2])> {
    let is_signed = matches!(name, "sext" | "fptosi" | "sitofp");
    Some(match name {
        "fpext" | "fptrunc" => (Operation::Convert(Rounding::NearestEven), [true, true]),
        "fptosi" | "fptoui" => {
            (Operation::ToInteger { is_signed, saturates: false }, [true, false])
        }
        "sitofp" | "uitofp" => (Operation::FromInteger { is_signed }, [false, true]),
        "sext" | "zext" | "trunc" => (Operation::Resize { is_signed }, [false, false]),
        _ => return None,
    })
}

impl Lowering<'_> {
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

    fn pair(&mut self) -> Parsed<[Value; 2]> {
        let first = self.typed()?;
        self.cursor.expect(",")?;
        let second = self.value(&first.ty)?;
        Ok([first, second])
    }

    /// `name` is that of its result, if it has one.
    pub(super) fn instruction(&mut self, name: Option<&str>) -> Parsed<Given> {
        ["tail", "musttail", "notail"].into_iter().for_each(|word| _ = self.cursor.eat(word));
        let opcode = self.cursor.expect_kind(TokenKind::Word, "an instruction")?;
        match opcode {
            "load" => return self.load(&name.map_or(self.next_number.to_string(), Into::into)),
            "store" => return self.store(),
            "getelementptr" => return self.element_pointer(),
            "call" => return self.call(),
            "addrspacecast" | "bitcast" if self.cursor.is("ptr") => {
                let address = self.pointer()?;
                self.cursor.expect("to")?;
                return self.cursor.ty().map(|_| Given::Pointer(address));
            }
            _ => {}
        }
        let flags = self.flags();
        let value = match opcode {
            _ if let Some(operation) = arithmetic(opcode) => {
                let [a, b] = self.pair()?;
                self.lanewise(operation, flags, &[&a, &b], a.float()?)
            }
            _ if let Ok(operation) = opcode.parse::<Integer>() => {
                let [a, b] = self.pair()?;
                self.lanewise(Operation::Integer(operation), flags, &[&a, &b], a.integer()?)
            }
            _ if opcode == "bitcast" || cast(opcode).is_some() => {
                let value = self.typed()?;
                self.cursor.expect("to")?;
                let to = self.cursor.ty()?;
                match cast(opcode) {
                    Some(cast) => self.cast(cast, flags, &value, &to),
                    None => self.bitcast(&value, &to),
                }
            }
            "fneg" => {
                let a = self.typed()?;
                self.lanewise(Operation::Neg, flags, &[&a], a.float()?)
            }
            "fcmp" => {
                let operation = float_predicate(self.cursor.take()?.text)?;
                let [a, b] = self.pair()?;
                a.float().and_then(|_| self.lanewise(operation, flags, &[&a, &b], Kind::BOOL))
            }
            "icmp" => {
                let name = self.cursor.take()?.text;
                let [a, b] = self.pair()?;
                let Some(holds) = relations(name.trim_start_matches(['s', 'u'])) else {
                    return invalid("icmp has no such predicate");
                };
                let operation =
                    Operation::IntegerCompare { holds, is_signed: name.starts_with('s') };
                a.integer().and_then(|_| self.lanewise(operation, flags, &[&a, &b], Kind::BOOL))
            }
            "freeze" => {
                let mut value = self.typed()?;
                for register in &mut value.registers {
                    *register = self.plain(Operation::Freeze, &[*register], self.kind(*register));
                }
                Ok(value)
            }
            "select" => self.select(flags),
            "phi" => self.phi(flags),
            "extractelement" | "insertelement" => self.element(opcode == "insertelement"),
            "shufflevector" => self.shuffle(),
            "extractvalue" | "insertvalue" => self.member_of(opcode == "insertvalue"),
            _ => Err(format!("it has the instruction `{}`", excerpt(opcode))),
        };
        value.map(Given::Value)
    }

    pub(super) fn cast(
        &mut self,
        (operation, floats): (Operation, [bool; 2]),
        flags: Flags,
        value: &Value,
        to: &Ty,
    ) -> Parsed<Value> {
        let (from, lanes) = value.ty.lanes()?;
        let (kind, wanted) = to.lanes()?;
        if lanes != wanted || [from, kind].map(|kind| kind.format().is_some()) != floats {
            return invalid("a cast has the wrong types");
        }
        self.lanewise(operation, flags, &[value], kind)
    }

    fn reinterpret(&mut self, register: Reg, to: Kind) -> Reg {
        if self.kind(register) == to {
            register
        } else {
            self.plain(Operation::Reinterpret, &[register], to)
        }
    }

    /// The first lane lies in the lowest bits.
    pub(super) fn bitcast(&mut self, value: &Value, to: &Ty) -> Parsed<Value> {
        let (from, count) = value.ty.lanes()?;
        let (kind, lanes) = to.lanes()?;
        let have = from.bits();
        let want = kind.bits();
        if have as usize * count != want as usize * lanes
            || !have.max(want).is_multiple_of(have.min(want))
        {
            return Err("it has a bitcast whose lanes do not line up".into());
        } else if count == lanes {
            let registers =
                value.registers.iter().map(|&lane| self.reinterpret(lane, kind)).collect();
            return Ok(Value { ty: to.clone(), registers });
        }
        let wide = Kind::Integer(have.max(want));
        let resize = Operation::Resize { is_signed: false };
        let parts: Vec<_> = value
            .registers
            .iter()
            .map(|&lane| self.reinterpret(lane, Kind::Integer(have)))
            .collect();
        let shifted = |this: &mut Self, shift, register, by: usize| {
            let count = this.constant(wide, by as u64 * u64::from(have.min(want)));
            this.plain(Operation::Integer(shift), &[register, count], wide)
        };
        let mut registers = vec![];
        for lane in 0..lanes {
            let bits = if lanes > count {
                let moved = shifted(
                    self,
                    Integer::Lshr,
                    parts[lane * count / lanes],
                    lane % (lanes / count),
                );
                self.plain(resize, &[moved], Kind::Integer(want))
            } else {
                let mut whole = self.constant(wide, 0);
                for (at, &part) in parts[lane * count / lanes..][..count / lanes].iter().enumerate()
                {
                    let widened = self.plain(resize, &[part], wide);
                    let moved = shifted(self, Integer::Shl, widened, at);
                    whole = self.plain(Operation::Integer(Integer::Or), &[whole, moved], wide);
                }
                whole
            };
            registers.push(self.reinterpret(bits, kind));
        }
        Ok(Value { ty: to.clone(), registers })
    }

    fn select(&mut self, flags: Flags) -> Parsed<Value> {
        let test = self.typed()?;
        let yes = self.next_typed()?;
        let no = self.next_typed()?;
        let tests = &test.registers;
        if test.integer()? != Kind::BOOL
            || yes.ty != no.ty
            || ![1, yes.registers.len()].contains(&tests.len())
        {
            return invalid("a select has the wrong types");
        }
        let lanes = yes.registers.iter().zip(&no.registers).zip(tests.iter().cycle());
        let registers = lanes
            .map(|((&yes, &no), &test)| {
                self.emit(Operation::Select, flags, &[yes, no, test], self.kind(yes))
            })
            .collect();
        Ok(Value { registers, ..yes })
    }

    fn phi(&mut self, flags: Flags) -> Parsed<Value> {
        let ty = self.cursor.ty()?;
        let mut registers: Vec<_> =
            ty.kinds()?.into_iter().map(|kind| self.register(kind, Initial::Undef)).collect();
        let mut is_first = true;
        while std::mem::take(&mut is_first) || self.cursor.eat(",") {
            self.cursor.expect("[")?;
            let value = self.value(&ty)?;
            self.cursor.expect(",")?;
            let from = self.label()?;
            self.cursor.expect("]")?;
            let moves = value
                .registers
                .iter()
                .zip(&registers)
                .map(|(&source, &target)| (from, source, target));
            self.function.blocks[self.block].phis.extend(moves);
        }
        if !flags.is_empty() {
            for register in &mut registers {
                *register = self.emit(Operation::Copy, flags, &[*register], self.kind(*register));
            }
        }
        Ok(Value { ty, registers })
    }

    /// An index past the end gives poison.
    fn element(&mut self, inserts: bool) -> Parsed<Value> {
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
            let own = &mut vector.registers[known as usize];
            *own = new.unwrap_or(*own);
            return Ok(if inserts {
                vector
            } else {
                Value { ty: lane, registers: vec![vector.registers[known as usize]] }
            });
        }
        let wide = Kind::Integer(counter.bits().max(8));
        let index = self.plain(Operation::Resize { is_signed: false }, &[index], wide);
        let is = |this: &mut Self, holds, number: usize| {
            let number = this.constant(wide, number as u64);
            this.plain(
                Operation::IntegerCompare { holds, is_signed: false },
                &[index, number],
                Kind::BOOL,
            )
        };
        let poison = self.register(kind, Initial::Poison);
        let is_inside = is(self, Relations::LESS, lanes);
        let mut chosen = poison;
        for (at, own) in vector.registers.iter_mut().enumerate() {
            let is_this = is(self, Relations::EQUAL, at);
            match new {
                None => chosen = self.plain(Operation::Select, &[*own, chosen, is_this], kind),
                Some(new) => {
                    let either = self.plain(Operation::Select, &[new, *own, is_this], kind);
                    *own = self.plain(Operation::Select, &[either, poison, is_inside], kind);
                }
            }
        }
        Ok(if inserts { vector } else { Value { ty: lane, registers: vec![chosen] } })
    }

    fn shuffle(&mut self) -> Parsed<Value> {
        let first = self.typed()?;
        let second = self.next_typed()?;
        let mask = self.next_typed()?;
        let (kind, _) = first.ty.lanes()?;
        let (_, lanes) = mask.ty.lanes()?;
        if first.ty != second.ty {
            return invalid("a shuffle's vectors have different types");
        }
        let both = [first.registers, second.registers].concat();
        let poison = self.register(kind, Initial::Poison);
        let pick = |index| {
            self.known
                .get(index)
                .and_then(|&index| both.get(index as usize).copied())
                .unwrap_or(poison)
        };
        Ok(Value {
            ty: Ty::Lanes(kind, lanes),
            registers: mask.registers.iter().map(pick).collect(),
        })
    }

    fn member_of(&mut self, inserts: bool) -> Parsed<Value> {
        let mut whole = self.typed()?;
        let new = inserts.then(|| self.next_typed()).transpose()?;
        let mut ty = whole.ty.clone();
        let mut start = 0;
        while self.cursor.eat(",") {
            let index = self.cursor.number()?;
            let Ty::Aggregate(members) = ty else {
                return invalid("an index goes into no aggregate");
            };
            let Some(member) = members.get(index) else {
                return invalid("an index lies outside its aggregate");
            };
            start += Ty::Aggregate(members[..index].into()).kinds()?.len();
            ty = member.clone();
        }
        let own = &mut whole.registers[start..][..ty.kinds()?.len()];
        match new {
            None => Ok(Value { ty, registers: own.into() }),
            Some(new) if new.ty == ty => {
                own.copy_from_slice(&new.registers);
                Ok(whole)
            }
            Some(_) => invalid("an aggregate's member has the wrong type"),
        }
    }

    fn label(&mut self) -> Parsed<usize> {
        self.cursor.eat("label");
        let name = self.cursor.expect_kind(TokenKind::Local, "a label")?;
        Ok(self.block_named(name))
    }

    fn next_label(&mut self) -> Parsed<usize> {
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
            "ret" if self.function.returns == Ty::Void => {
                self.cursor.expect("void").map(|()| Exit::Return)?
            }
            "ret" => {
                let value = self.typed()?;
                if value.ty != self.function.returns {
                    return invalid("it returns another type than it declares");
                }
                let value = self.restricted(value, self.promised);
                self.assign(&self.returned.clone(), &value.registers);
                Exit::Return
            }
            "br" if self.cursor.is("label") => Exit::Jump(self.label()?),
            "br" | "switch" => {
                let value = self.typed()?;
                let kind = value.integer()?;
                let first = self.next_label()?;
                let mut cases = vec![];
                if opcode == "br" {
                    return Ok(Some(Exit::Switch(
                        value.registers[0],
                        vec![(1, first)],
                        self.next_label()?,
                    )));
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
