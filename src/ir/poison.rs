//! Says when an instruction gives poison, and when it makes its function's behaviour undefined.
//!
//! Both come only of flags, and of the operations that LLVM leaves partial.

use super::{Flags, Instruction, Op, Opcode};
use crate::float::{Class, Scalar};
use crate::softfloat::whole_part;

/// Whether an integer type holds a value, if it is read as signed or as unsigned.
fn fits(scalar: Scalar, value: i128, is_signed: bool) -> bool {
    scalar.limits(is_signed).contains(&value)
}

impl Instruction {
    /// Whether any arguments can make it poison or undefined, or it is so already.
    pub fn is_partial(&self) -> bool {
        use Op::*;
        !(self.flags - Flags::RELAXING).is_empty()
            || self.can_be_undefined()
            || matches!(self.opcode, Opcode::Undef | Opcode::Poison)
            || matches!(self.op(), Some(Fptosi | Fptoui | LlvmShl | Lshr | Ashr | LlvmFrexpExp))
            || (matches!(self.op(), Some(IntAbs | LeadingZeros | TrailingZeros))
                && self.args.len() > 1)
    }

    /// Whether `nnan` or `ninf` rules out a value of this type.
    pub fn rules_out(&self, scalar: Scalar, bits: u64) -> bool {
        scalar.format().is_some_and(|format| {
            (self.flags.contains(Flags::NNAN) && format.is_nan(bits))
                || (self.flags.contains(Flags::NINF) && format.is_infinite(bits))
        })
    }

    /// Whether these arguments make it poison, `nnan` and `ninf` apart.
    pub fn is_poison(&self, [a, b, _]: [u64; 3]) -> bool {
        use Op::*;
        let Self { from, flags, .. } = *self;
        let [x, y] = [a, b].map(|bits| i128::from(from.signed(bits)));
        let wraps = |exact: fn(i128, i128) -> i128| {
            (flags.contains(Flags::NSW) && !fits(self.to(), exact(x, y), true))
                || (flags.contains(Flags::NUW)
                    && !fits(self.to(), exact(a.into(), b.into()), false))
        };
        let is_exact = flags.contains(Flags::EXACT);
        match self.op().unwrap_or_default() {
            Copy => from.format().is_some_and(|format| {
                flags.excluded_classes() >> Class::of(format, a) as u8 & 1 == 1
            }),
            op @ (Fptosi | Fptoui) => !fits(self.to(), whole_part(self.format(), a), op == Fptosi),
            LlvmShl | Lshr | Ashr if b >= from.free_bits().into() => true,
            IntAdd => wraps(|x, y| x + y),
            IntSub => wraps(|x, y| x - y),
            IntMul => wraps(i128::wrapping_mul),
            LlvmShl => wraps(|x, y| x << y),
            IntTrunc => wraps(|x, _| x),
            Lshr | Ashr => is_exact && a >> b << b != a,
            Udiv => is_exact && a.checked_rem(b).is_some_and(|rest| rest != 0),
            Sdiv => is_exact && x.checked_rem(y).is_some_and(|rest| rest != 0),
            Or => flags.contains(Flags::DISJOINT) && a & b != 0,
            // Their second argument asks for it.
            IntAbs => b == 1 && x == *from.limits(true).start(),
            LeadingZeros | TrailingZeros => b == 1 && a == 0,
            Zext | Uitofp => flags.contains(Flags::NNEG) && x < 0,
            _ => flags.contains(Flags::SAMESIGN) && (x < 0) != (y < 0),
        }
    }

    /// Whether some arguments can make the whole function's behaviour undefined.
    pub fn can_be_undefined(&self) -> bool {
        use Op::*;
        matches!(self.op(), Some(Assume | Udiv | Urem | Sdiv | Srem))
    }

    /// Whether these do.
    pub fn is_undefined(&self, [a, b, _]: [u64; 3]) -> bool {
        let [x, y] = [a, b].map(|bits| i128::from(self.from.signed(bits)));
        match self.op() {
            Some(Op::Assume) => a == 0,
            Some(Op::Udiv | Op::Urem) => b == 0,
            Some(Op::Sdiv | Op::Srem) => {
                b == 0 || (y == -1 && x == *self.from.limits(true).start())
            }
            _ => false,
        }
    }
}
