//! Defines the types that describe an operation, one for each column of the table in `table.rs`.

use super::Accuracy;
use crate::float::{Format, Scalar};
use crate::softfloat::{Elementary, Fpu, OutputFlush, Policy, whole_part};

pub struct Row {
    pub spelling: Spelling,
    pub domain: Domain,
    pub reference: Reference,
    pub accuracy: Accuracy,
    pub modes: ExecutionModes,
    pub category: Category,
}

/// What a rulebook must know of an operation beyond its value and its accuracy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// Between two operands of one sign, its results lie between their results.
    Monotonic,
    /// They may lie anywhere.
    Erratic,
    /// They may turn, though no faster than the operand moves.
    Wave,
    /// A test of two operands' order.
    Comparison,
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
    /// A power whose exponent is an i32.
    IntegerPower,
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

impl Category {
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Sum | Self::Difference | Self::Product | Self::Quotient)
    }

    pub fn is_sign_change(self) -> bool {
        matches!(self, Self::Negation | Self::Magnitude)
    }
}

/// How WGSL writes an operation.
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
    /// WGSL has none. It is a part of another operation's formula, or only another language has it.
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

#[derive(Clone, Copy)]
pub enum Reference {
    /// One step on each lane. Missing arguments are zero.
    Primitive(fn(&Alu, [u64; 3]) -> u64),
    Transcendental(Elementary),
    /// A formula on each lane, which `formula.rs` has.
    Lanewise,
    /// The same, but it mixes lanes.
    Whole,
}

bitflags::bitflags! {
    /// The execution modes of Vulkan's float controls that bind an operation.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ExecutionModes: u8 {
        const SPECIALS = 1;
        const PRESERVE = 2;
        const FLUSH = 4;
        const RTZ = 8;
        /// A GLSL function, which must honour special values only under FPFastMathDefault. Those that
        /// lack this have special values on which their definition and Vulkan's tests are silent or disagree.
        const SPECIALS_WITH_CONTROLS2 = 16;
    }
}

/// What a primitive runs on: the unit for its float type, and its first argument's and its
/// result's types.
#[derive(Clone, Copy, Debug)]
pub struct Alu {
    pub fpu: Fpu,
    pub from: Scalar,
    pub to: Scalar,
}

impl Alu {
    /// Only LLVM orders and divides single bits, and it takes a set one for -1.
    pub(super) fn int(&self, bits: u64) -> i128 {
        if self.from == Scalar::Bool { -i128::from(bits) } else { self.from.integer(bits) }
    }

    /// The same, with one setting of its policy changed.
    pub(super) fn with(&self, change: impl Fn(&mut Policy)) -> Self {
        let mut changed = *self;
        change(&mut changed.fpu.policy);
        changed
    }

    /// The nearest integer to a float's whole part, or zero for a NaN.
    pub(super) fn saturate(&self, a: u64, is_signed: bool) -> u64 {
        let (least, most) = self.to.limits(is_signed).into_inner();
        let format = self.fpu.format;
        if format.is_nan(a) { 0 } else { whole_part(format, a).clamp(least, most) as u64 }
    }

    /// Where a zero times anything is +0: both factors, or two zeros if either is one.
    pub(super) fn legacy_factors(&self, a: u64, b: u64) -> [u64; 2] {
        let is_zero = |bits| self.fpu.format.is_zero(self.fpu.input(bits));
        if is_zero(a) || is_zero(b) { [0, 0] } else { [a, b] }
    }

    /// For those of AMD's instructions that flush f32 in every mode.
    pub(super) fn flushing(&self) -> Fpu {
        let flush = |policy: &mut Policy| {
            (policy.flush_inputs, policy.flush_outputs) = (true, OutputFlush::AfterRounding);
        };
        if self.fpu.format == Format::F32 { self.with(flush).fpu } else { self.fpu }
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
            (None, Some(_), _) => self.fpu.round_integer(self.from.integer(a)),
            (None, None, Scalar::Bool) => (a != 0).into(),
            (None, None, _) => self.from.integer(a) as u64,
        }
    }
}
