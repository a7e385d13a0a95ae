//! Reads calls, which must be of intrinsics.

use super::instructions::comparison;
use super::{Parser, Produced, TypedValue, invalid};
use crate::error::excerpt;
use crate::float::Scalar;
use crate::ir::{Flags, Op};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::spelling::{Signature, named};
use crate::lang::llvm::token::TokenKind;
use crate::lang::llvm::types::Ty;

struct Call<'a> {
    /// Without `llvm.` and the suffixes of its types.
    name: String,
    flags: Flags,
    returns: Ty,
    args: Vec<TypedValue>,
    /// Its metadata arguments.
    notes: Vec<&'a str>,
}

fn bare_name(name: &str) -> Option<String> {
    let is_type = |part: &&str| {
        let scalar = part
            .strip_prefix('v')
            .map_or(*part, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        ["bf", "f", "i", "p"]
            .iter()
            .any(|kind| scalar.strip_prefix(kind).is_some_and(|bits| bits.parse::<u16>().is_ok()))
    };
    let parts =
        name.strip_prefix("llvm.")?.trim_start_matches("experimental.constrained.").split('.');
    Some(crate::words::join(parts.filter(|part| !is_type(part)), "."))
}

/// An intrinsic that the list of spellings has. A constrained one goes by its instruction's name.
fn listed(name: &str) -> Option<(Op, Signature)> {
    named(&format!("llvm.{name}")).or_else(|| named(name).filter(|(op, _)| !op.is_integer()))
}

impl<'a> Parser<'a> {
    pub(super) fn call(&mut self) -> Parsed<Produced> {
        let flags = self.flags();
        let mut result = Default::default();
        while !self.cursor.is_type() {
            if !self.attribute(&mut result)? {
                self.cursor.take()?;
            }
        }
        let returns = self.cursor.ty();
        // The callee says more than its types do, so it is looked at first.
        let rest = self.cursor.tokens[self.cursor.at..].iter();
        let callee = rest
            .take_while(|token| !token.starts_line)
            .find(|token| token.kind == TokenKind::Global || token.is("asm"));
        let name = match callee {
            Some(token) if token.is("asm") => return Err("it has inline assembly".into()),
            _ => callee
                .and_then(|token| bare_name(token.text))
                .ok_or("it calls a function that is no intrinsic")?,
        };
        let unknown = || format!("it calls llvm.{}", excerpt(&name));
        if !is_known(&name) {
            return Err(unknown());
        }
        let mut call =
            Call { name: name.clone(), flags, returns: returns?, args: vec![], notes: vec![] };
        self.cursor.expect_kind(TokenKind::Global, "the intrinsic's name")?;
        self.arguments(&mut call)?;
        // The call's own attributes change no value.
        let starts = ["ret", "br", "switch", "unreachable", "store", "call", "tail", ",", "}"];
        while self.cursor.peek().is_some_and(|token| {
            !token.starts_line
                && token.kind != TokenKind::Local
                && !starts.iter().any(|word| token.is(word))
        }) {
            self.cursor.take()?;
            self.cursor.bracketed()?;
        }
        if let ("assume", [test]) = (&*call.name, &call.args[..]) {
            return self
                .lanewise(Op::Assume, flags, &[test], test.integer()?)
                .map(|_| Produced::Nothing);
        }
        match self.intrinsic(&call)? {
            value if value.ty == call.returns => {
                Ok(Produced::Value(self.restricted(value, result)))
            }
            _ => invalid("an intrinsic has the wrong type"),
        }
    }

    fn arguments(&mut self, call: &mut Call<'a>) -> Parsed<()> {
        self.cursor.expect("(")?;
        while self.cursor.has_item(call.args.is_empty() && call.notes.is_empty(), ")")? {
            if self.cursor.eat("metadata") {
                self.cursor.take()?;
                call.notes.push(self.cursor.expect_kind(TokenKind::Text, "a string")?);
                continue;
            }
            let ty = self.cursor.ty()?;
            let attributes = self.attributes()?;
            let value = self.value(&ty)?;
            call.args.push(if attributes == Default::default() {
                value
            } else {
                self.restricted(value, attributes)
            });
        }
        Ok(())
    }

    /// An integer as an i32, or the nearest one that is.
    fn as_word(&mut self, value: &TypedValue) -> Parsed<TypedValue> {
        let kind = value.integer()?;
        let mut value = value.clone();
        if kind.free_bits() > 32 {
            for (op, limit) in [(Op::IntMin, i32::MAX), (Op::IntMax, i32::MIN)] {
                let limit = self.scalar_constant(kind, limit as u64);
                value = self.lanewise(op, Flags::empty(), &[&value, &limit], kind)?;
            }
        }
        let registers: Vec<_> =
            value.registers.iter().map(|&lane| self.resize(lane, Op::Sext, Scalar::I32)).collect();
        Ok(TypedValue { ty: Ty::Lanes(Scalar::I32, registers.len()), registers })
    }

    fn scalar_constant(&mut self, kind: Scalar, bits: u64) -> TypedValue {
        TypedValue { ty: Ty::Lanes(kind, 1), registers: vec![self.constant(kind, bits)] }
    }

    fn intrinsic(&mut self, call: &Call) -> Parsed<TypedValue> {
        let Call { name, flags, returns, .. } = call;
        let (name, flags) = (&**name, *flags);
        let args: Vec<_> = call.args.iter().collect();
        // A constrained intrinsic's rounding is only what it may assume, and cases run to nearest.
        let narrowing = match call.notes.iter().find_map(|note| note.strip_prefix("round.")) {
            None | Some("dynamic" | "tonearest") => Op::Fptrunc,
            Some("upward") if name == "fptrunc.round" => Op::FptruncUp,
            Some("downward") if name == "fptrunc.round" => Op::FptruncDown,
            Some("towardzero") if name == "fptrunc.round" => Op::FptruncTowardZero,
            Some(_) => return Err("it assumes a rounding mode other than to nearest".into()),
        };
        let is_alike = args.iter().all(|arg| arg.ty == args[0].ty);
        match (name, listed(name), &args[..]) {
            (_, Some((op, Signature::Floats(count) | Signature::Integers(count))), [first, ..])
                if is_alike && count == args.len() =>
            {
                self.lanewise(op, flags, &args, first.taken_by(op)?)
            }
            (_, Some((op, Signature::IntegerAndFlag)), [first, flag])
                if flag.ty == Ty::Lanes(Scalar::Bool, 1) =>
            {
                self.lanewise(op, flags, &args, first.integer()?)
            }
            (_, Some((op, Signature::Scale)), [a, exponent]) => {
                let exponent = self.as_word(exponent)?;
                self.lanewise(op, flags, &[a, &exponent], a.float()?)
            }
            (_, Some((op, Signature::Cast(floats))), [a]) => {
                self.cast((op, floats), flags, a, returns)
            }
            (_, Some((Op::IsFpclass, _)), [a, mask]) if mask.integer()? == Scalar::I32 => {
                a.float().and_then(|_| self.lanewise(Op::IsFpclass, flags, &args, Scalar::Bool))
            }
            (_, _, []) if name.starts_with("amdgcn.workitem.id") => {
                Ok(self.scalar_constant(Scalar::I32, 0))
            }
            ("fcmp" | "fcmps", _, [a, _]) if is_alike => {
                let op = comparison("fcmp", call.notes.first().unwrap_or(&""))?;
                a.float().and_then(|_| self.lanewise(op, flags, &args, Scalar::Bool))
            }
            ("fptrunc.round", _, [a]) => self.cast((narrowing, [true, true]), flags, a, returns),
            ("lround" | "llround" | "lrint" | "llrint", _, [a]) => {
                let op = if name.ends_with("round") { Op::RoundAway } else { Op::Round };
                let whole = self.lanewise(op, flags, &[a], a.float()?)?;
                self.cast((Op::Fptosi, [true, false]), flags, &whole, returns)
            }
            ("convert.to.fp16", _, [a]) => {
                let half = self.cast((narrowing, [true, true]), flags, a, &HALF)?;
                self.bitcast(&half, returns)
            }
            ("convert.from.fp16", _, [a]) => {
                let half = self.bitcast(a, &HALF)?;
                self.cast((Op::Fpext, [true, true]), flags, &half, returns)
            }
            ("amdgcn.cvt.pkrtz", _, [a, b]) => {
                let narrow = (Op::FptruncTowardZero, [true, true]);
                let halves =
                    [self.cast(narrow, flags, a, &HALF)?, self.cast(narrow, flags, b, &HALF)?];
                let registers = halves.map(|half| half.registers).concat();
                Ok(TypedValue { ty: Ty::Lanes(Scalar::F16, 2), registers })
            }
            ("frexp" | "modf" | "sincos", _, [a]) => self.two_results(call, a),
            (_, _, [.., vector]) if let Some(op) = reduction(name) => {
                let kind = vector.float()?;
                let lanes: Vec<_> = args.iter().flat_map(|arg| arg.registers.clone()).collect();
                if lanes.iter().any(|&lane| self.kind(lane) != kind) {
                    return invalid("an intrinsic has the wrong arguments");
                }
                let whole = lanes[1..]
                    .iter()
                    .fold(lanes[0], |so_far, &lane| self.emit(op, flags, &[so_far, lane], kind));
                Ok(TypedValue { ty: Ty::Lanes(kind, 1), registers: vec![whole] })
            }
            _ => invalid("an intrinsic has the wrong arguments"),
        }
    }

    fn two_results(&mut self, call: &Call, a: &TypedValue) -> Parsed<TypedValue> {
        let kind = a.float()?;
        let flags = call.flags;
        let parts = match (&*call.name, &call.returns) {
            ("frexp", Ty::Aggregate(members)) if members.len() == 2 => [
                self.lanewise(Op::FrexpFract, flags, &[a], kind)?,
                self.cast((Op::LlvmFrexpExp, [true, false]), flags, a, &members[1])?,
            ],
            ("sincos", _) => [
                self.lanewise(Op::Sin, flags, &[a], kind)?,
                self.lanewise(Op::Cos, flags, &[a], kind)?,
            ],
            _ => {
                let whole = self.lanewise(Op::Trunc, flags, &[a], kind)?;
                let infinities = self.scalar_constant(Scalar::I32, 0x204);
                let zero = self.scalar_constant(kind, 0);
                let is_infinite =
                    self.lanewise(Op::IsFpclass, flags, &[a, &infinities], Scalar::Bool)?;
                let rest = self.lanewise(Op::Sub, Flags::empty(), &[a, &whole], kind)?;
                let rest =
                    self.lanewise(Op::Select, Flags::empty(), &[&rest, &zero, &is_infinite], kind)?;
                [self.lanewise(Op::CopySign, flags, &[&rest, a], kind)?, whole]
            }
        };
        let ty = Ty::Aggregate(parts.iter().map(|part| part.ty.clone()).collect());
        Ok(TypedValue { ty, registers: parts.map(|part| part.registers).concat() })
    }
}

const HALF: Ty = Ty::Lanes(Scalar::F16, 1);

fn reduction(name: &str) -> Option<Op> {
    Some(match name.strip_prefix("vector.reduce.")? {
        "fadd" => Op::Add,
        "fmul" => Op::Mul,
        "fmin" => Op::MinNum,
        "fmax" => Op::MaxNum,
        "fminimum" => Op::Minimum,
        "fmaximum" => Op::Maximum,
        _ => return None,
    })
}

fn is_known(name: &str) -> bool {
    let compound = "fcmp fcmps lround llround lrint llrint convert.to.fp16 convert.from.fp16 modf sincos \
                    amdgcn.cvt.pkrtz amdgcn.workitem.id.x amdgcn.workitem.id.y amdgcn.workitem.id.z";
    listed(name).is_some()
        || reduction(name).is_some()
        || compound.split_whitespace().any(|known| known == name)
}
