//! LLVM's instructions and intrinsics as scalar steps: their names, flags and types.

use super::types::Kind;
use crate::float::{Format, Rounding};
use crate::softfloat::MinMaxNan;
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

/// Each by its name in the IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(u16);

/// A predicate, as the relations under which it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relations(u8);

bitflags::bitflags! {
    impl Flags: u16 {
        const NNAN = 1;
        const NINF = 1 << 1;
        const NSZ = 1 << 2;
        const ARCP = 1 << 3;
        const CONTRACT = 1 << 4;
        const AFN = 1 << 5;
        const REASSOC = 1 << 6;
        const FAST = (1 << 7) - 1;
        const NSW = 1 << 7;
        const NUW = 1 << 8;
        const EXACT = 1 << 9;
        const DISJOINT = 1 << 10;
        const NNEG = 1 << 11;
        const SAMESIGN = 1 << 12;
    }

    impl Relations: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
        const UNORDERED = 8;
    }
}

impl Relations {
    pub(super) fn hold(self, order: Option<Ordering>) -> u64 {
        let relation = match order {
            Some(Ordering::Less) => Self::LESS,
            Some(Ordering::Equal) => Self::EQUAL,
            Some(Ordering::Greater) => Self::GREATER,
            None => Self::UNORDERED,
        };
        self.contains(relation).into()
    }
}

/// Each by its intrinsic's name.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Transcendental {
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Pow,
}

/// AMD's approximate instructions, each by its intrinsic's name. Angles are in turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Instruction {
    Rcp,
    Rsq,
    Sqrt,
    Log,
    Exp2,
    Sin,
    Cos,
}

/// The first thirteen by their instructions' names, and the rest by their intrinsics'.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize, strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Integer {
    Add,
    Sub,
    Mul,
    Udiv,
    Sdiv,
    Urem,
    Srem,
    Shl,
    Lshr,
    Ashr,
    And,
    Or,
    Xor,
    Smin,
    Smax,
    Umin,
    Umax,
    Abs,
    Ctpop,
    Ctlz,
    Cttz,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operation {
    Copy,
    Freeze,
    /// The first argument if the third holds, and otherwise the second.
    Select,
    /// A copy that is poison if it is in one of these classes, as `nofpclass` says.
    Exclude(u16),
    /// Behaviour is undefined unless its argument holds.
    Assume,
    /// Behaviour is undefined if its argument is poison or `undef`, as `noundef` says.
    Require,
    Reinterpret,

    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Fma,
    /// Fused or not.
    MulAdd,
    Sqrt,
    Neg,
    Abs,
    CopySign,
    Integral(Rounding),
    /// To a whole number, with ties away from zero.
    Round,
    Extreme {
        is_max: bool,
        nan: MinMaxNan,
    },
    Canonicalize,
    /// Its second argument is an i32.
    Ldexp,
    Powi,
    Significand,
    Exponent,
    /// Its second argument is an i32, with a bit for each class.
    Class,
    Compare(Relations),
    Transcendental(Transcendental),
    Convert(Rounding),
    ToInteger {
        is_signed: bool,
        saturates: bool,
    },
    FromInteger {
        is_signed: bool,
    },

    AmdFract,
    AmdMedian,
    /// Of an infinity or a NaN it is zero, where LLVM's own is unspecified.
    AmdExponent,
    /// A zero times anything is +0.
    AmdLegacyMul,
    AmdLegacyFma,
    AmdApproximate(Instruction),

    Integer(Integer),
    IntegerCompare {
        holds: Relations,
        is_signed: bool,
    },
    Resize {
        is_signed: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub operation: Operation,
    pub flags: Flags,
    /// From `!fpmath`, or zero.
    pub ulps: f32,
    /// The registers that it reads, and the one that it writes.
    pub args: Vec<usize>,
    pub target: usize,
    /// The types of its first argument and of its result.
    pub from: Kind,
    pub to: Kind,
}

impl Transcendental {
    /// Whether it is zero for some operand other than zero, near which no relative error is small.
    pub fn has_roots(self) -> bool {
        use Transcendental::*;
        matches!(self, Sin | Cos | Tan | Acos | Log | Log2 | Log10)
    }
}

impl Instruction {
    /// Whether it flushes operands and results in every mode.
    pub fn flushes(self, format: Format) -> bool {
        format == Format::F32 && !matches!(self, Self::Sin | Self::Cos)
    }
}

impl Operation {
    /// Whether it only moves bits or looks at them, so that nothing flushes and no NaN changes.
    pub fn keeps_bits(self) -> bool {
        use Operation::*;
        matches!(
            self,
            Copy | Freeze
                | Select
                | Exclude(_)
                | Require
                | Reinterpret
                | Neg
                | Abs
                | CopySign
                | Class
        )
    }

    /// Whether its result turns on the order of its first two arguments.
    pub fn compares(self) -> bool {
        use self::Integer::{Smax, Smin, Umax, Umin};
        use Operation::*;
        matches!(
            self,
            Compare(_)
                | IntegerCompare { .. }
                | Extreme { .. }
                | Integer(Smin | Smax | Umin | Umax)
        )
    }

    pub fn is_amds(self) -> bool {
        use Operation::*;
        matches!(
            self,
            AmdFract | AmdMedian | AmdExponent | AmdLegacyMul | AmdLegacyFma | AmdApproximate(_)
        )
    }
}

impl Step {
    /// The float type that it works in, or f32 if it has none.
    pub fn format(&self) -> Format {
        self.from.format().or(self.to.format()).unwrap_or(Format::F32)
    }

    pub fn kind_of(&self, at: usize) -> Kind {
        match (self.operation, at) {
            (Operation::Select, 2) => Kind::BOOL,
            (Operation::Ldexp | Operation::Powi | Operation::Class, 1) => Kind::WORD,
            _ => self.from,
        }
    }
}
