//! Reads the integer intrinsics that are several operations.

use super::{Call, Parser, TypedValue, invalid};
use crate::float::Scalar;
use crate::ir::{Flags, Op};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::types::Ty;

const NAMES: &str = "fshl fshr bswap expect uadd.sat usub.sat sadd.sat ssub.sat \
                     uadd.with.overflow usub.with.overflow sadd.with.overflow ssub.with.overflow";

pub fn is_known(name: &str) -> bool {
    NAMES.split_whitespace().any(|known| known == name)
}

impl Parser<'_> {
    pub(super) fn integer_intrinsic(&mut self, call: &Call) -> Parsed<TypedValue> {
        let is_alike = call.args.iter().all(|arg| arg.ty == call.args[0].ty);
        match (&*call.name, &call.args[..]) {
            (name @ ("fshl" | "fshr"), [a, b, count]) if is_alike => {
                self.funnel_shift(name == "fshl", [a, b], count)
            }
            ("expect", [value, _]) => Ok(value.clone()),
            ("bswap", [a]) if a.integer()?.free_bits() % 16 == 0 => {
                let kind = a.integer()?;
                let swapped = |&lane| {
                    let places = (0..kind.free_bits() as usize / 8).rev();
                    let bytes: Vec<_> =
                        places.map(|at| self.part_of(lane, at, Scalar::I8)).collect();
                    self.joined(&bytes, kind)
                };
                Ok(TypedValue::of(kind, a.registers.iter().map(swapped).collect()))
            }
            (name, [a, b]) if is_alike && name.contains('.') => self.guarded_sum(name, a, b),
            _ => invalid("an intrinsic has the wrong arguments"),
        }
    }

    /// A sum or a difference that saturates, or that says whether it has wrapped.
    fn guarded_sum(&mut self, name: &str, a: &TypedValue, b: &TypedValue) -> Parsed<TypedValue> {
        use Op::*;
        let kind = a.integer()?;
        let (is_signed, adds) = (name.starts_with('s'), name.contains("add"));
        let (zero, ones) = (self.scalar_constant(kind, 0), self.scalar_constant(kind, u64::MAX));
        let wrapped = self.binary(if adds { IntAdd } else { IntSub }, a, b)?;
        let (has_wrapped, limit) = if is_signed {
            let has_fallen = self.binary(IntLt, &wrapped, a)?;
            let should_fall = self.binary(if adds { IntLt } else { IntGt }, b, &zero)?;
            // The limit has the opposite sign of what has wrapped.
            let (last, sign) = (
                self.scalar_constant(kind, u64::from(kind.free_bits()) - 1),
                self.scalar_constant(kind, !(kind.mask() >> 1)),
            );
            let signs = self.binary(Ashr, &wrapped, &last)?;
            (self.binary(Xor, &has_fallen, &should_fall)?, self.binary(Xor, &signs, &sign)?)
        } else if adds {
            (self.binary(UnsignedLt, &wrapped, a)?, ones)
        } else {
            (self.binary(UnsignedLt, a, b)?, zero)
        };
        if name.ends_with("sat") {
            return self.lanewise(Select, Flags::empty(), &[&wrapped, &limit, &has_wrapped], kind);
        }
        let ty = Ty::Aggregate(vec![wrapped.ty, has_wrapped.ty]);
        Ok(TypedValue { ty, registers: [wrapped.registers, has_wrapped.registers].concat() })
    }

    /// One half of two integers that are joined, the first above the second, and then shifted.
    fn funnel_shift(
        &mut self,
        is_left: bool,
        [high, low]: [&TypedValue; 2],
        count: &TypedValue,
    ) -> Parsed<TypedValue> {
        let kind = count.integer()?;
        let width = u64::from(kind.free_bits());
        if width == 1 {
            return Ok(if is_left { high } else { low }.clone());
        }
        let [one, width] = [1, width].map(|bits| self.scalar_constant(kind, bits));
        let last = self.binary(Op::IntSub, &width, &one)?;
        let last = TypedValue::of(kind, last.registers.repeat(count.registers.len()));
        // An `and` where it can be, since a division of poison is undefined.
        let count = match kind.free_bits().is_power_of_two() {
            true => self.binary(Op::And, count, &last)?,
            false => self.binary(Op::Urem, count, &width)?,
        };
        let rest = self.binary(Op::IntSub, &last, &count)?;
        let [(shift, kept), (other_way, filling)] = match is_left {
            true => [(Op::LlvmShl, high), (Op::Lshr, low)],
            false => [(Op::Lshr, low), (Op::LlvmShl, high)],
        };
        let kept = self.binary(shift, kept, &count)?;
        // In two steps, since a shift by the whole width is poison.
        let filling = self.binary(other_way, filling, &one)?;
        let filling = self.binary(other_way, &filling, &rest)?;
        self.binary(Op::Or, &kept, &filling)
    }
}
