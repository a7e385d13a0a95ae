//! The types that describe an operation, one for each column of the table in `table.rs`.

use super::program::{Builder, Reg};
use super::{Accuracy, Op};
use crate::float::{Scalar, Type};
use crate::softfloat::{Elementary, Fpu};
use strum::VariantArray;

pub struct Row {
    pub spelling: Spelling,
    pub domain: Domain,
    pub reference: Reference,
    pub accuracy: Accuracy,
    pub covers: Covers,
    pub nature: Nature,
}

/// What the contract must know of an operation beyond its value and its accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Between two operands of one sign, its results lie between their results.
    Monotonic,
    /// They may lie anywhere.
    Erratic,
    /// They may turn, though no faster than the operand moves.
    Wave,
    // What a compiler may rearrange.
    Sum,
    Difference,
    Product,
    Quotient,
    // These touch only the sign bit.
    Negation,
    Magnitude,
    /// A zero may keep its sign, and a NaN has none.
    Signum,
    Equality,
    /// naga compiles it so that it is false on a NaN.
    Inequality,
    /// The smaller or the larger operand.
    Extreme,
    /// AMD's median, which with a NaN is the minimum.
    Median,
    /// One of two operands, by the third.
    Choice,
    /// The same where only the operand that is chosen was computed.
    Branch,
    /// Its operand, for which nothing is promised.
    Unbounded,
    OutOfBounds,
    /// A rounding to a whole number.
    Integral,
    /// A product with a power of two, whose exponent is an i32.
    Scaling,
    // The parts of a float, which WGSL gives only of a zero or a normal one.
    Significand,
    Exponent,
    Conversion,
    SameBits,
    /// It exists to flush and to quiet.
    Canonical,
    /// Its second operand is a mask of classes.
    ClassTest,
    /// Its second operand is a u32.
    Shift,
    Undefined,
}

impl Nature {
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Sum | Self::Difference | Self::Product | Self::Quotient)
    }

    pub fn is_sign_change(self) -> bool {
        matches!(self, Self::Negation | Self::Magnitude)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Infix(&'static str),
    Prefix(&'static str),
    Call(&'static str),
    /// A member of the structure that a builtin returns, with its position.
    Member(&'static str, &'static str, u32),
    Convert(Scalar),
    Bitcast,
    /// A function of the prelude that stands for something only LLVM has.
    Llvm(&'static str),
    /// A function of the prelude, under the operation's own name, that stands for a subgroup builtin.
    Subgroup(Exchange),
    /// A step of another operation's formula.
    Internal,
}

/// How a subgroup builtin is called on two operands. The subgroup's second invocation holds the
/// second, every other holds the first, and the result is the one that the second invocation gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    /// A reduction or a scan, in which only the first two invocations take part.
    Reduce(&'static str),
    /// A move between invocations, with the index or the distance that it takes.
    Move(&'static str, Option<u32>),
}

/// The type of the first argument, which tells overloads apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Float,
    Integer,
    Any,
}

pub type LaneFormula = fn(&mut Builder, &[Reg]) -> Reg;

#[derive(Clone, Copy)]
pub enum Reference {
    /// One step on each lane. Missing arguments are zero.
    Primitive(fn(&Unit, [u64; 3]) -> u64),
    Transcendental(Elementary),
    /// A formula on each lane.
    Lanewise(LaneFormula),
    /// A formula that mixes lanes.
    Whole(fn(&mut Builder, &[Vec<Reg>]) -> Vec<Reg>),
}

/// The Vulkan float controls that bind an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Covers(pub(super) u8);

impl Covers {
    pub const SPECIALS: Self = Self(1);
    pub const PRESERVE: Self = Self(2);
    pub const FLUSH: Self = Self(4);
    pub const RTZ: Self = Self(8);
    /// A GLSL function, which must honour special values only under FPFastMathDefault. Those that
    /// lack this have special values on which their definition and Vulkan's tests are silent or disagree.
    pub const SPECIALS_WITH_CONTROLS2: Self = Self(16);

    pub fn has(self, control: Self) -> bool {
        self.0 & control.0 != 0
    }
}

/// What a primitive runs on: the unit for its float type, and its first argument's and its
/// result's types.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub fpu: Fpu,
    pub from: Scalar,
    pub to: Scalar,
}

impl Unit {
    pub(super) fn int(&self, bits: u64) -> i128 {
        self.from.integer(bits)
    }

    /// WGSL's run-time division: by zero, or with overflow, the divisor counts as one.
    pub(super) fn divisor(&self, bits: u64) -> i128 {
        if bits == 0 { 1 } else { self.int(bits) }
    }

    pub(super) fn shift(&self, bits: u64) -> u64 {
        bits % u64::from(self.from.width())
    }

    pub(super) fn convert(&self, a: u64) -> u64 {
        match (self.from.format(), self.to.format(), self.to) {
            (Some(_), Some(format), _) => self.fpu.to_format(a, format),
            (Some(_), None, Scalar::Bool) => {
                self.fpu.compare(a, 0).is_none_or(|order| order.is_ne()).into()
            }
            (Some(_), None, to) => self.fpu.to_integer(a, to),
            (None, Some(_), _) => self.fpu.round_integer(self.int(a)),
            (None, None, Scalar::Bool) => (a != 0).into(),
            (None, None, _) => self.int(a) as u64,
        }
    }
}

impl Op {
    pub(super) fn find(matches: impl Fn(Spelling) -> bool, first: Scalar) -> Option<Self> {
        let excluded = if first.format().is_some() { Domain::Integer } else { Domain::Float };
        Self::VARIANTS
            .iter()
            .copied()
            .find(|op| op.row().domain != excluded && matches(op.row().spelling))
    }

    pub(super) fn builtins<'a>() -> impl Iterator<Item = &'a str> {
        Self::VARIANTS.iter().filter_map(|op| match op.row().spelling {
            Spelling::Call(name) | Spelling::Member(name, ..) => Some(name),
            _ => None,
        })
    }

    /// The operation that a function of the prelude stands for.
    pub(super) fn of_prelude(function: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|op| match op.row().spelling {
            Spelling::Llvm(name) => name == function,
            Spelling::Subgroup(_) => op.to_string() == function,
            _ => false,
        })
    }

    /// The type of its result, for any operation but a bitcast and the prelude's.
    pub fn result(self, args: &[Type]) -> Type {
        use Op::*;
        let lanes = args.iter().map(|arg| arg.lanes).max().unwrap_or(1);
        let first = args[0].scalar;
        match (self, self.row().spelling) {
            (_, Spelling::Convert(to)) => Type::new(to, lanes),
            (_, Spelling::Infix("==" | "!=" | "<" | "<=" | ">" | ">=")) => {
                Type::new(Scalar::Bool, lanes)
            }
            (Dot | IntDot | Length | Distance | All | Any, _) => Type::new(first, 1),
            (FrexpExp | Dot4I8Packed, _) => Type::new(Scalar::I32, lanes),
            (Unpack4xI8, _) => Type::new(Scalar::I32, 4),
            (Unpack4xU8, _) => Type::new(Scalar::U32, 4),
            (_, Spelling::Call(name)) if name.starts_with("pack") => Type::new(Scalar::U32, 1),
            (_, Spelling::Call(name)) if name.starts_with("unpack") => {
                Type::new(Scalar::F32, if name.contains("4x8") { 4 } else { 2 })
            }
            _ => Type::new(first, lanes),
        }
    }

    pub fn is_subgroup(self) -> bool {
        matches!(self.row().spelling, Spelling::Subgroup(_))
    }

    pub fn is_integer(self) -> bool {
        self.row().domain == Domain::Integer
    }

    /// Runs a primitive or a transcendental. Formulas are expanded before anything is evaluated.
    #[inline]
    pub fn apply(self, unit: &Unit, args: [u64; 3]) -> u64 {
        match self.row().reference {
            Reference::Primitive(function) => function(unit, args) & unit.to.mask(),
            Reference::Transcendental(function) => unit.fpu.elementary(function, args[0], args[1]),
            _ => unreachable!("{self} is a formula"),
        }
    }
}
