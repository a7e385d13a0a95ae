//! Reads a call of one of OpenCL's functions that the file only declares, as what OpenCL C says of it.

use super::{Call, Parser, TypedValue, invalid};
use crate::float::Scalar;
use crate::ir::{Category, Flags, Op};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::library::{Grade, LibraryFunction, operation};
use crate::lang::llvm::types::Ty;

fn arity(op: Op) -> usize {
    use Op::*;
    match op {
        Fma | MulAdd => 3,
        Atan2 | Atan2pi | CopySign | Div | Hypot | Ldexp | MaxNum | MinNum | NextAfter | Pow
        | Powi | Powr | Rem | Remainder | Rootn => 2,
        _ => 1,
    }
}

impl Parser<'_> {
    pub(super) fn library_call(
        &mut self,
        function: LibraryFunction,
        call: &Call,
    ) -> Parsed<TypedValue> {
        if let Some(answer) = function.answer() {
            return Ok(self.scalar_constant(call.returns.lanes()?.0, answer));
        }
        let args: Vec<_> = call.args.iter().collect();
        let flags =
            if function.grade == Grade::Native { call.flags | Flags::AFN } else { call.flags };
        let mut bounded = |op, args: &[&TypedValue]| self.bounded(function, op, flags, args);
        let (value, second, pointer) = match (function.plain_name, &args[..], &call.pointers[..]) {
            (name, _, []) if let Some(op) = operation(name) => return bounded(op, &args),
            ("recip", [a], []) => {
                let one = self.splat(a, 1.0)?;
                return self.bounded(function, Op::Div, flags, &[&one, a]);
            }
            ("fdim", [a, b], []) => {
                let (zero, difference) = (self.splat(a, 0.0)?, self.binary(Op::Sub, a, b)?);
                let is_above = self.binary(Op::UnorderedGt, a, b)?;
                return self.lanewise(
                    Op::Select,
                    flags,
                    &[&zero, &difference, &is_above],
                    a.float()?,
                );
            }
            ("sincos", [a], &[pointer]) => {
                (bounded(Op::Sin, &args)?, bounded(Op::Cos, &[a])?, pointer)
            }
            ("modf", [a], &[pointer]) => {
                let [fraction, whole] = self.modf(a, flags)?;
                (fraction, whole, pointer)
            }
            ("fract", [a], &[pointer]) => (
                self.fract(a, flags)?,
                self.lanewise(Op::Floor, flags, &args, a.float()?)?,
                pointer,
            ),
            ("frexp", [a], &[pointer]) => {
                let exponent = self.lanewise(Op::FrexpExp, flags, &args, Scalar::I32)?;
                (self.lanewise(Op::FrexpFract, flags, &args, a.float()?)?, exponent, pointer)
            }
            _ => return invalid("a library function has the wrong arguments"),
        };
        self.store_to(pointer, &second).map(|()| value)
    }

    fn bounded(
        &mut self,
        function: LibraryFunction,
        op: Op,
        flags: Flags,
        args: &[&TypedValue],
    ) -> Parsed<TypedValue> {
        let wrong = || format!("it calls `{}` with other types than OpenCL's", function.name);
        let kind =
            args.first().and_then(|first| first.float().ok()).filter(|&kind| kind != Scalar::Bf16);
        let (kind, format) = kind.zip(kind.and_then(Scalar::format)).ok_or_else(wrong)?;
        let has_exponent = matches!(op.row().category, Category::Scaling | Category::IntegerPower);
        let wanted = if has_exponent { Scalar::I32 } else { kind };
        if args.len() != arity(op)
            || !args[1..].iter().all(|arg| arg.ty.lanes().is_ok_and(|(kind, _)| kind == wanted))
        {
            return Err(wrong());
        }
        let max_error = function.max_error(op, format);
        // The others are operations that LLVM has too.
        let is_library = max_error.is_some() || op.is_transcendental() || op >= Op::Cbrt;
        let value =
            self.lanewise(op, if is_library { flags | Flags::LIBRARY } else { flags }, args, kind)?;
        value.registers.iter().for_each(|&lane| self.body.instructions[lane].max_error = max_error);
        Ok(value)
    }

    /// A number in each lane of a float's type.
    fn splat(&mut self, like: &TypedValue, number: f64) -> Parsed<TypedValue> {
        let kind = like.float()?;
        let lane = self.constant(kind, kind.format().map_or(0, |format| format.nearest(number)));
        Ok(TypedValue::of(kind, vec![lane; like.registers.len()]))
    }

    /// It stays below 1, and is a zero of the operand's sign for a zero or an infinity.
    fn fract(&mut self, a: &TypedValue, flags: Flags) -> Parsed<TypedValue> {
        let kind = a.float()?;
        let fraction = self.lanewise(Op::AmdgcnFract, flags, &[a], kind)?;
        let (zero, classes) = (self.splat(a, 0.0)?, self.scalar_constant(Scalar::I32, 0x264));
        let is_special = self.lanewise(Op::IsFpclass, flags, &[a, &classes], Scalar::Bool)?;
        // OpenCL's own tests take either sign.
        let special = self.lanewise(Op::CopySign, flags | Flags::NSZ, &[&zero, a], kind)?;
        let value = self.lanewise(Op::Select, flags, &[&fraction, &special, &is_special], kind)?;
        Ok(TypedValue { ty: Ty::Lanes(kind, a.registers.len()), ..value })
    }
}
