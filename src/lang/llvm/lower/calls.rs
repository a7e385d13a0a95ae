//! Reads calls, and LangRef's float intrinsics. Other callees each have a file of their own.

use super::instructions::comparison;
use super::{Call, Parser, Produced, TypedValue, amdgcn, integers, invalid};
use crate::error::excerpt;
use crate::float::Scalar;
use crate::ir::{Flags, Op};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::library::LibraryFunction;
use crate::lang::llvm::spelling::{Signature, named};
use crate::lang::llvm::token::TokenKind;
use crate::lang::llvm::types::Ty;

/// These change no value, for one work-item.
const WITHOUT_EFFECT: &str = "lifetime.start lifetime.end experimental.noalias.scope.decl donothing sideeffect \
                              amdgcn.s.barrier amdgcn.wave.barrier amdgcn.sched.barrier";

fn bare_name(name: &str) -> Option<String> {
    let is_type = |part: &&str| {
        let scalar = part
            .strip_prefix('v')
            .map_or(*part, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        scalar == "bf16"
            || ["f", "i", "p"].iter().any(|kind| {
                scalar.strip_prefix(kind).is_some_and(|bits| bits.parse::<u16>().is_ok())
            })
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
    pub(super) fn call(&mut self, result_name: String) -> Parsed<Produced> {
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
        let library = callee.and_then(|token| LibraryFunction::of_symbol(token.text));
        let name = match callee {
            Some(token) if token.is("asm") => return Err("it has inline assembly".into()),
            Some(token) if self.definitions.contains_key(token.text) => {
                return Ok(match self.inline(token.text, flags, returns?)? {
                    Produced::Value(value) => Produced::Value(self.restricted(value, result)),
                    nothing => nothing,
                });
            }
            Some(token) if library.is_some() => token.text.into(),
            Some(token) if token.text.starts_with("llvm.stacksave") => {
                return Err("it has an array whose length is no constant".into());
            }
            Some(token) => bare_name(token.text).ok_or_else(|| {
                format!(
                    "it calls `{}`, which is not defined; give its file with --link",
                    excerpt(token.text)
                )
            })?,
            None => return Err("it calls through a pointer".into()),
        };
        if WITHOUT_EFFECT.split_whitespace().any(|idle| idle == name) {
            self.cursor.expect_kind(TokenKind::Global, "the intrinsic's name")?;
            self.cursor.bracketed()?;
            return self.skip_call_attributes().map(|()| Produced::Nothing);
        } else if library.is_none() && !is_known(&name) {
            return Err(format!("it calls llvm.{}", excerpt(&name)));
        }
        let (args, pointers, notes) = (vec![], vec![], vec![]);
        let mut call = Call { name, flags, returns: returns?, result_name, args, pointers, notes };
        self.cursor.expect_kind(TokenKind::Global, "the callee's name")?;
        self.arguments(&mut call)?;
        self.skip_call_attributes()?;
        let given = match library {
            Some(function) => Produced::Value(self.library_call(function, &call)?),
            None if amdgcn::is_known(&call.name) => self.amdgcn(&call)?,
            None if call.returns == Ty::Void => self.effect(&call).map(|()| Produced::Nothing)?,
            None if integers::is_known(&call.name) => {
                Produced::Value(self.integer_intrinsic(&call)?)
            }
            None => Produced::Value(self.intrinsic(&call)?),
        };
        match given {
            Produced::Value(value) if value.ty == call.returns => {
                Ok(Produced::Value(self.restricted(value, result)))
            }
            Produced::Value(_) => invalid("a call has another type than its callee"),
            other => Ok(other),
        }
    }

    /// An intrinsic that gives nothing.
    fn effect(&mut self, call: &Call) -> Parsed<()> {
        match (call.name.trim_end_matches(".inline"), &call.args[..], &call.pointers[..]) {
            ("assume", [test], []) => {
                self.lanewise(Op::Assume, call.flags, &[test], test.integer()?).map(drop)
            }
            ("memcpy" | "memmove", [length, _], &[to, from]) => {
                self.copy_bytes(to, from, self.length(length)?)
            }
            ("memset", [byte, length, _], &[to]) if byte.ty == Ty::Lanes(Scalar::I8, 1) => {
                self.fill_bytes(to, byte.registers[0], self.length(length)?)
            }
            _ => invalid("an intrinsic has the wrong arguments"),
        }
    }

    /// They change no value.
    pub(super) fn skip_call_attributes(&mut self) -> Parsed<()> {
        let starts = ["ret", "br", "switch", "unreachable", "store", "call", "tail", ",", "}"];
        while self.cursor.peek().is_some_and(|token| {
            !token.starts_line
                && token.kind != TokenKind::Local
                && !starts.iter().any(|word| token.is(word))
        }) {
            self.cursor.take()?;
            self.cursor.bracketed()?;
        }
        Ok(())
    }

    fn arguments(&mut self, call: &mut Call<'a>) -> Parsed<()> {
        self.cursor.expect("(")?;
        let mut is_first = true;
        while self.cursor.has_item(std::mem::take(&mut is_first), ")")? {
            if self.cursor.eat("metadata") {
                self.cursor.take()?;
                call.notes.push(self.cursor.expect_kind(TokenKind::Text, "a string")?);
                continue;
            }
            let ty = self.cursor.ty()?;
            let attributes = self.attributes()?;
            let is_descriptor = |token: &super::Token| {
                token.kind == TokenKind::Local && self.frame.pointers.contains_key(token.text)
            };
            if matches!(ty, Ty::Pointer(_)) || self.cursor.peek().is_some_and(is_descriptor) {
                call.pointers.push(self.named_pointer()?);
                continue;
            } else if call.name.contains(".buffer.")
                && ty == Ty::Lanes(Scalar::I32, 4)
                && call.pointers.is_empty()
                && call.args.len() == usize::from(call.name.ends_with("store"))
            {
                return Err("a buffer's descriptor is no argument".into());
            }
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
            // Whatever it is taken to be, the result is canonical.
            ("canonicalize", _, [a])
                if a.registers.iter().all(|lane| self.undefs.contains(lane)) =>
            {
                let unused = self.scalar_constant(a.float()?, 0);
                let lane = self.lanewise(Op::CanonicalizeUndef, flags, &[&unused], a.float()?)?;
                Ok(TypedValue::of(a.float()?, lane.registers.repeat(a.registers.len())))
            }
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

    /// The fraction and the whole part.
    pub(super) fn modf(&mut self, a: &TypedValue, flags: Flags) -> Parsed<[TypedValue; 2]> {
        let kind = a.float()?;
        let whole = self.lanewise(Op::Trunc, flags, &[a], kind)?;
        let infinities = self.scalar_constant(Scalar::I32, 0x204);
        let zero = self.scalar_constant(kind, 0);
        let is_infinite = self.lanewise(Op::IsFpclass, flags, &[a, &infinities], Scalar::Bool)?;
        let rest = self.binary(Op::Sub, a, &whole)?;
        let rest =
            self.lanewise(Op::Select, Flags::empty(), &[&rest, &zero, &is_infinite], kind)?;
        Ok([self.lanewise(Op::CopySign, flags, &[&rest, a], kind)?, whole])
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
            _ => self.modf(a, flags)?,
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
                    amdgcn.cvt.pkrtz memcpy memcpy.inline memmove memset memset.inline";
    amdgcn::is_known(name)
        || integers::is_known(name)
        || listed(name).is_some()
        || reduction(name).is_some()
        || compound.split_whitespace().any(|known| known == name)
}
