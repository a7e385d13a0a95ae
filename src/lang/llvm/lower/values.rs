//! Reads an instruction's operands: names, and constants as LLVM 19 to 23 write them.

use super::require;
use super::{Parser, TypedValue, invalid};
use crate::error::excerpt;
use crate::float::{Format, Scalar, parse_number};
use crate::ir::{Op, Opcode, ValueId};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::token::TokenKind;
use crate::lang::llvm::types::Ty;

fn hex(text: &str) -> Option<u64> {
    if text.starts_with('+') { None } else { u64::from_str_radix(text, 16).ok() }
}

/// The narrower float with a double's value, or with its NaN's leading bits.
fn narrowed(bits: u64, format: Format) -> Option<u64> {
    let double = Format::F64;
    let cut = Format::F64.fraction_bits() - format.fraction_bits();
    if double.is_nan(bits) {
        let payload = double.fraction(bits) >> cut;
        let is_whole = payload << cut == double.fraction(bits);
        return is_whole
            .then(|| format.sign(double.is_negative(bits)) | format.infinity() | payload);
    }
    let near = format.nearest(f64::from_bits(bits));
    (format.to_f64(near).to_bits() == bits).then_some(near)
}

fn float(text: &str, payload: Option<u64>, format: Format) -> Option<u64> {
    let sign = format.sign(text.starts_with('-'));
    let body = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_payload = |payload: &u64| *payload < format.quiet_bit();
    let bits = match body {
        "inf" => format.infinity(),
        "qnan" => format.quiet_nan(),
        "nan" => format.quiet_nan() | payload.filter(is_payload)?,
        "snan" => {
            format.infinity() | payload.filter(|payload| is_payload(payload) && *payload != 0)?
        }
        _ if let Some(digits) = text.strip_prefix("f0x") => hex(digits)?,
        _ if let Some(digits) = text.strip_prefix("0xH") => {
            hex(digits).filter(|_| format == Format::F16)?
        }
        _ if let Some(digits) = text.strip_prefix("0xR") => {
            hex(digits).filter(|_| format == Format::Bf16)?
        }
        _ if let Some(double) = text.strip_prefix("0x").and_then(hex) => narrowed(double, format)?,
        _ if body.len() > crate::float::LONGEST_NUMBER => return None,
        _ => parse_number(&body.to_lowercase(), format)?,
    };
    (bits <= Scalar::from(format).mask()).then_some(sign | bits)
}

pub(super) fn integer(text: &str) -> Option<u64> {
    match text {
        "true" => Some(1),
        "false" => Some(0),
        _ if let Some(digits) = text.strip_prefix("u0x") => hex(digits),
        _ => text.parse::<i128>().ok().map(|value| value as u64),
    }
}

impl Parser<'_> {
    pub(super) fn literal(&mut self, kind: Scalar) -> Parsed<u64> {
        let token = self.cursor.take()?;
        if token.is("bitcast") {
            self.cursor.expect("(")?;
            let (from, _) = self.cursor.ty()?.lanes()?;
            let is_plain = from.free_bits() == kind.free_bits()
                && !self.cursor.is("bitcast")
                && !self.cursor.is("<");
            if !is_plain {
                return Err("it has a constant expression".into());
            }
            let bits = self.literal(from)?;
            self.cursor.expect("to")?;
            self.cursor.ty()?;
            return self.cursor.expect(")").map(|()| bits);
        } else if token.kind == TokenKind::Global {
            return Err("it uses a global's address as a number".into());
        }
        let inner = if token.text.ends_with("nan") { self.cursor.bracketed()? } else { &[] };
        let payload = inner.first().and_then(|payload| hex(payload.text.strip_prefix("0x")?));
        let bits = match kind.format() {
            Some(format) => float(token.text, payload, format),
            None => integer(token.text).map(|bits| bits & kind.mask()),
        };
        match bits {
            Some(bits) if token.kind == TokenKind::Word => Ok(bits),
            _ if self.cursor.is("(") => Err("it has a constant expression".into()),
            _ => invalid(&format!("`{}` is no constant of type {kind}", excerpt(token.text))),
        }
    }

    /// A type, and a value of it.
    pub(super) fn typed(&mut self) -> Parsed<TypedValue> {
        let ty = self.cursor.ty()?;
        self.value(&ty)
    }

    /// The same, after a comma.
    pub(super) fn next_typed(&mut self) -> Parsed<TypedValue> {
        self.cursor.expect(",")?;
        self.typed()
    }

    pub(super) fn value(&mut self, ty: &Ty) -> Parsed<TypedValue> {
        ty.kinds()?;
        let registers = if let Some(name) = self.cursor.eat_kind(TokenKind::Local) {
            if !self.frame.values.contains_key(name) {
                let registers = self.variables(ty, Opcode::Undef)?;
                self.frame.values.insert(name.into(), TypedValue { ty: ty.clone(), registers });
                self.frame.awaited.insert(name.into());
            }
            let value = self.frame.values[name].clone();
            return require(
                value.ty == *ty,
                &format!("%{} is used at another type", excerpt(name)),
            )
            .map(|()| value);
        } else if self.cursor.eat("undef") {
            let registers = self.variables(ty, Opcode::Undef)?;
            self.undefs.extend(&registers);
            registers
        } else if self.cursor.eat("poison") {
            self.variables(ty, Opcode::Poison)?
        } else if self.cursor.eat("zeroinitializer") {
            self.variables(ty, Opcode::Constant(0))?
        } else {
            self.written_out(ty)?
        };
        Ok(TypedValue { ty: ty.clone(), registers })
    }

    fn written_out(&mut self, ty: &Ty) -> Parsed<Vec<ValueId>> {
        let members = match ty {
            Ty::Lanes(kind, 1) => {
                let bits = self.literal(*kind)?;
                return Ok(vec![self.constant(*kind, bits)]);
            }
            Ty::Lanes(kind, lanes) if self.cursor.eat("splat") => {
                self.cursor.expect("(")?;
                let lane = self.member(&Ty::Lanes(*kind, 1))?;
                return self.cursor.expect(")").map(|()| lane.repeat(*lanes));
            }
            Ty::Lanes(kind, lanes) => vec![Ty::Lanes(*kind, 1); *lanes],
            Ty::Array(_, length) if self.cursor.eat("c") => return self.string(ty, *length),
            _ if let Some(members) = ty.members() => members,
            _ => return self.cursor.unexpected("a value"),
        };
        let is_packed = matches!(ty, Ty::Aggregate(_)) && self.cursor.eat("<");
        let brackets = [("<", ">"), ("[", "]"), ("{", "}")];
        let Some((_, closing)) = brackets.into_iter().find(|(opening, _)| self.cursor.eat(opening))
        else {
            return Err("it has a constant expression".into());
        };
        let mut registers = vec![];
        for (at, member) in members.iter().enumerate() {
            if at > 0 {
                self.cursor.expect(",")?;
            }
            registers.extend(self.member(member)?);
        }
        self.cursor.expect(closing)?;
        if is_packed { self.cursor.expect(">").map(|()| registers) } else { Ok(registers) }
    }

    /// An array of bytes, as text in which `\XX` is one in hex.
    fn string(&mut self, ty: &Ty, length: usize) -> Parsed<Vec<ValueId>> {
        let mut rest = self.cursor.expect_kind(TokenKind::Text, "a string")?.as_bytes();
        let mut registers = vec![];
        while let Some((&first, after)) = rest.split_first() {
            let escaped = after.get(..2).and_then(|digits| hex(str::from_utf8(digits).ok()?));
            let (byte, skipped) = match (first, escaped) {
                (b'\\', Some(byte)) => (byte, 2),
                _ => (first.into(), usize::from(first == b'\\')),
            };
            rest = after.get(skipped..).unwrap_or_default();
            registers.push(self.constant(Scalar::I8, byte));
        }
        let fits = registers.len() == length && ty.kinds()? == vec![Scalar::I8; length];
        require(fits, "a string has another type than it declares").map(|()| registers)
    }

    fn member(&mut self, ty: &Ty) -> Parsed<Vec<ValueId>> {
        require(self.cursor.ty()? == *ty, "a constant's member has another type")?;
        self.value(ty).map(|value| value.registers)
    }
}

impl TypedValue {
    /// The type of its lanes, which must be floats.
    pub(super) fn float(&self) -> Parsed<Scalar> {
        let (kind, _) = self.ty.lanes()?;
        require(kind.format().is_some(), "an integer stands in place of a float").map(|()| kind)
    }

    /// The same, of the kind that an operation takes.
    pub(super) fn taken_by(&self, op: Op) -> Parsed<Scalar> {
        if op.is_integer() { self.integer() } else { self.float() }
    }

    pub(super) fn integer(&self) -> Parsed<Scalar> {
        let (kind, _) = self.ty.lanes()?;
        require(kind.format().is_none(), "a float stands in place of an integer").map(|()| kind)
    }
}
