//! Calls, which must be of intrinsics.

use super::instructions::{arithmetic, cast, float_predicate};
use super::{Given, Lowering, Value, invalid};
use crate::error::excerpt;
use crate::float::{Format, Rounding};
use crate::llvm::Parsed;
use crate::llvm::operation::{Flags, Integer, Operation, Transcendental};
use crate::llvm::token::TokenKind;
use crate::llvm::types::{Kind, Ty};
use crate::softfloat::MinMaxNan;

struct Call<'a> {
    /// Without `llvm.` and the suffixes of its types.
    name: String,
    flags: Flags,
    returns: Ty,
    args: Vec<Value>,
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

/// An intrinsic whose arguments and result are all of one float type, and how many it takes.
fn uniform_operation(name: &str) -> Option<(Operation, usize)> {
    use Operation::*;
    let extreme = |nan| (Extreme { is_max: name.starts_with("max"), nan }, 2);
    Some(match name {
        "fabs" => (Abs, 1),
        "copysign" => (CopySign, 2),
        "sqrt" => (Sqrt, 1),
        "fma" => (Fma, 3),
        "fmuladd" => (MulAdd, 3),
        "floor" => (Integral(Rounding::Down), 1),
        "ceil" => (Integral(Rounding::Up), 1),
        "trunc" => (Integral(Rounding::TowardZero), 1),
        "rint" | "nearbyint" | "roundeven" => (Integral(Rounding::NearestEven), 1),
        "round" => (Round, 1),
        "minnum" | "maxnum" => extreme(MinMaxNan::NumberUnlessSignalling),
        "minimumnum" | "maximumnum" => extreme(MinMaxNan::Number),
        "minimum" | "maximum" => extreme(MinMaxNan::Nan),
        "canonicalize" => (Canonicalize, 1),
        "arithmetic.fence" => (Copy, 1),
        "amdgcn.fract" => (AmdFract, 1),
        "amdgcn.fmed3" => (AmdMedian, 3),
        "amdgcn.frexp.mant" => (Significand, 1),
        "amdgcn.fmul.legacy" => (AmdLegacyMul, 2),
        "amdgcn.fma.legacy" => (AmdLegacyFma, 3),
        _ if let Some(operation) = arithmetic(name) => (operation, 2),
        _ if let Some(name) = name.strip_prefix("amdgcn.") => {
            (AmdApproximate(name.parse().ok()?), 1)
        }
        _ => match name.parse().ok()? {
            function @ (self::Transcendental::Pow | self::Transcendental::Atan2) => {
                (Transcendental(function), 2)
            }
            function => (Transcendental(function), 1),
        },
    })
}

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self) -> Parsed<Given> {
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
                .lanewise(Operation::Assume, flags, &[test], test.integer()?)
                .map(|_| Given::Nothing);
        }
        match self.intrinsic(&call)? {
            value if value.ty == call.returns => Ok(Given::Value(self.restricted(value, result))),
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
    fn as_word(&mut self, value: &Value) -> Parsed<Value> {
        let kind = value.integer()?;
        let mut value = value.clone();
        if kind.bits() > 32 {
            for (operation, limit) in [(Integer::Smin, i32::MAX), (Integer::Smax, i32::MIN)] {
                let limit = Value {
                    ty: Ty::Lanes(kind, 1),
                    registers: vec![self.constant(kind, limit as u64)],
                };
                value = self.lanewise(
                    Operation::Integer(operation),
                    Flags::empty(),
                    &[&value, &limit],
                    kind,
                )?;
            }
        }
        if kind == Kind::WORD {
            Ok(value)
        } else {
            self.lanewise(
                Operation::Resize { is_signed: true },
                Flags::empty(),
                &[&value],
                Kind::WORD,
            )
        }
    }

    fn intrinsic(&mut self, call: &Call) -> Parsed<Value> {
        let name = &*call.name;
        let flags = call.flags;
        let returns = &call.returns;
        let args: Vec<_> = call.args.iter().collect();
        // A constrained intrinsic's rounding is only what it may assume, and cases run to nearest.
        let rounding = match call.notes.iter().find_map(|note| note.strip_prefix("round.")) {
            None | Some("dynamic" | "tonearest") => Rounding::NearestEven,
            Some("upward") if name == "fptrunc.round" => Rounding::Up,
            Some("downward") if name == "fptrunc.round" => Rounding::Down,
            Some("towardzero") if name == "fptrunc.round" => Rounding::TowardZero,
            Some(_) => return Err("it assumes a rounding mode other than to nearest".into()),
        };
        let is_alike = args.iter().all(|arg| arg.ty == args[0].ty);
        match (name, &args[..]) {
            (_, [first, ..])
                if is_alike
                    && let Some((operation, count)) = uniform_operation(name)
                    && count == args.len() =>
            {
                self.lanewise(operation, flags, &args, first.float()?)
            }
            ("smin" | "smax" | "umin" | "umax", [first, _])
            | ("ctpop", [first])
            | ("abs" | "ctlz" | "cttz", [first, _])
                if is_alike || args[1].ty == Ty::Lanes(Kind::BOOL, 1) && !name.contains('m') =>
            {
                let operation = name.parse().map_err(|_| "it is not valid IR")?;
                self.lanewise(Operation::Integer(operation), flags, &args, first.integer()?)
            }
            ("amdgcn.workitem.id.x" | "amdgcn.workitem.id.y" | "amdgcn.workitem.id.z", []) => {
                Ok(Value {
                    ty: Ty::Lanes(Kind::WORD, 1),
                    registers: vec![self.constant(Kind::WORD, 0)],
                })
            }
            ("fcmp" | "fcmps", [a, _]) if is_alike => {
                let operation = float_predicate(call.notes.first().unwrap_or(&""))?;
                a.float().and_then(|_| self.lanewise(operation, flags, &args, Kind::BOOL))
            }
            ("ldexp" | "amdgcn.ldexp" | "powi", [a, exponent]) => {
                let exponent = self.as_word(exponent)?;
                let operation = if name == "powi" { Operation::Powi } else { Operation::Ldexp };
                self.lanewise(operation, flags, &[a, &exponent], a.float()?)
            }
            ("is.fpclass" | "amdgcn.class", [a, mask]) if mask.integer()? == Kind::WORD => {
                a.float().and_then(|_| self.lanewise(Operation::Class, flags, &args, Kind::BOOL))
            }
            ("amdgcn.frexp.exp", [a]) => {
                self.cast((Operation::AmdExponent, [true, false]), flags, a, returns)
            }
            ("fptrunc.round", [a]) => {
                self.cast((Operation::Convert(rounding), [true, true]), flags, a, returns)
            }
            ("fptosi.sat" | "fptoui.sat", [a]) => {
                let operation =
                    Operation::ToInteger { is_signed: name == "fptosi.sat", saturates: true };
                self.cast((operation, [true, false]), flags, a, returns)
            }
            ("lround" | "llround" | "lrint" | "llrint", [a]) => {
                let operation = if name.ends_with("round") {
                    Operation::Round
                } else {
                    Operation::Integral(rounding)
                };
                let whole = self.lanewise(operation, flags, &[a], a.float()?)?;
                self.cast(
                    (Operation::ToInteger { is_signed: true, saturates: false }, [true, false]),
                    flags,
                    &whole,
                    returns,
                )
            }
            ("convert.to.fp16", [a]) => {
                let half =
                    self.cast((Operation::Convert(rounding), [true, true]), flags, a, &HALF)?;
                self.bitcast(&half, returns)
            }
            ("convert.from.fp16", [a]) => {
                let half = self.bitcast(a, &HALF)?;
                self.cast((Operation::Convert(rounding), [true, true]), flags, &half, returns)
            }
            ("amdgcn.cvt.pkrtz", [a, b]) => {
                let narrow = (Operation::Convert(Rounding::TowardZero), [true, true]);
                let halves = [
                    self.cast(narrow, flags, a, &HALF)?.registers,
                    self.cast(narrow, flags, b, &HALF)?.registers,
                ];
                Ok(Value { ty: Ty::Lanes(Kind::Float(Format::F16), 2), registers: halves.concat() })
            }
            ("frexp" | "modf" | "sincos", [a]) => self.two_results(call, a),
            (_, [.., vector])
                if let Some(operation) =
                    name.strip_prefix("vector.reduce.").and_then(reduction) =>
            {
                let kind = vector.float()?;
                let lanes: Vec<_> = args.iter().flat_map(|arg| arg.registers.clone()).collect();
                if lanes.iter().any(|&lane| self.kind(lane) != kind) {
                    return invalid("an intrinsic has the wrong arguments");
                }
                let whole = lanes[1..].iter().fold(lanes[0], |so_far, &lane| {
                    self.emit(operation, flags, &[so_far, lane], kind)
                });
                Ok(Value { ty: Ty::Lanes(kind, 1), registers: vec![whole] })
            }
            (_, [a]) if let Some(cast) = cast(name) => self.cast(cast, flags, a, returns),
            _ => invalid("an intrinsic has the wrong arguments"),
        }
    }

    fn two_results(&mut self, call: &Call, a: &Value) -> Parsed<Value> {
        let kind = a.float()?;
        let flags = call.flags;
        let parts = match (&*call.name, &call.returns) {
            ("frexp", Ty::Aggregate(members)) if members.len() == 2 => [
                self.lanewise(Operation::Significand, flags, &[a], kind)?,
                self.cast((Operation::Exponent, [true, false]), flags, a, &members[1])?,
            ],
            ("sincos", _) => {
                let [sine, cosine] =
                    [Transcendental::Sin, Transcendental::Cos].map(Operation::Transcendental);
                [self.lanewise(sine, flags, &[a], kind)?, self.lanewise(cosine, flags, &[a], kind)?]
            }
            _ => {
                let whole =
                    self.lanewise(Operation::Integral(Rounding::TowardZero), flags, &[a], kind)?;
                let constant = |this: &mut Self, kind, bits| Value {
                    ty: Ty::Lanes(kind, 1),
                    registers: vec![this.constant(kind, bits)],
                };
                let infinities = constant(self, Kind::WORD, 0x204);
                let zero = constant(self, kind, 0);
                let is_infinite =
                    self.lanewise(Operation::Class, flags, &[a, &infinities], Kind::BOOL)?;
                let rest = self.lanewise(Operation::Sub, Flags::empty(), &[a, &whole], kind)?;
                let zero =
                    Value { ty: a.ty.clone(), registers: zero.registers.repeat(a.registers.len()) };
                let rest = self.lanewise(
                    Operation::Select,
                    Flags::empty(),
                    &[&zero, &rest, &is_infinite],
                    kind,
                )?;
                [self.lanewise(Operation::CopySign, flags, &[&rest, a], kind)?, whole]
            }
        };
        let ty = Ty::Aggregate(parts.iter().map(|part| part.ty.clone()).collect());
        Ok(Value { ty, registers: parts.map(|part| part.registers).concat() })
    }
}

const HALF: Ty = Ty::Lanes(Kind::Float(Format::F16), 1);

fn reduction(name: &str) -> Option<Operation> {
    let own = match name {
        "fadd" | "fmul" => name,
        "fmin" => "minnum",
        "fmax" => "maxnum",
        "fminimum" => "minimum",
        "fmaximum" => "maximum",
        _ => return None,
    };
    uniform_operation(own).map(|(operation, _)| operation)
}

fn is_known(name: &str) -> bool {
    let others = "assume smin smax umin umax abs ctpop ctlz cttz fcmp fcmps ldexp powi is.fpclass fptrunc.round \
                  fptosi.sat fptoui.sat lround llround lrint llrint convert.to.fp16 convert.from.fp16 frexp modf \
                  sincos amdgcn.ldexp amdgcn.class amdgcn.frexp.exp amdgcn.cvt.pkrtz amdgcn.workitem.id.x \
                  amdgcn.workitem.id.y amdgcn.workitem.id.z";
    others.split_whitespace().any(|known| known == name)
        || uniform_operation(name).is_some()
        || cast(name).is_some()
        || name.strip_prefix("vector.reduce.").and_then(reduction).is_some()
}
