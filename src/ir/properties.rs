//! Answers questions about an operation from its row of the table, and computes its value.

use super::Op;
use super::operation::{Alu, Category, Domain, Reference, Spelling};
use crate::float::{Scalar, Type};
use strum::VariantArray;

impl Op {
    pub fn find(matches: impl Fn(Spelling) -> bool, first: Scalar) -> Option<Self> {
        let excluded = if first.format().is_some() { Domain::Integer } else { Domain::Float };
        Self::VARIANTS
            .iter()
            .copied()
            .find(|op| op.row().domain != excluded && matches(op.row().spelling))
    }

    pub fn builtins<'a>() -> impl Iterator<Item = &'a str> {
        Self::VARIANTS.iter().filter_map(|op| match op.row().spelling {
            Spelling::Call(name) | Spelling::Member(name, ..) => Some(name),
            _ => None,
        })
    }

    /// The operation that a function of the prelude stands for.
    pub fn of_prelude(function: &str) -> Option<Self> {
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

    /// WGSL's conversion to a type.
    pub fn conversion_to(scalar: Scalar) -> Self {
        Self::find(|spelling| spelling == Spelling::Convert(scalar), scalar)
            .unwrap_or(Self::Bitcast)
    }

    /// Whether WGSL has it only as a function of our prelude.
    pub fn is_in_prelude(self) -> bool {
        matches!(self.row().spelling, Spelling::Llvm(_) | Spelling::Subgroup(_))
    }

    pub fn is_subgroup(self) -> bool {
        matches!(self.row().spelling, Spelling::Subgroup(_))
    }

    pub fn is_integer(self) -> bool {
        self.row().domain == Domain::Integer
    }

    pub fn is_primitive(self) -> bool {
        matches!(self.row().reference, Reference::Primitive(_))
    }

    pub fn is_transcendental(self) -> bool {
        matches!(self.row().reference, Reference::Transcendental(_))
    }

    /// Whether it is one of AMD's instructions, which only an intrinsic of LLVM reaches.
    pub fn is_amdgcn(self) -> bool {
        (Self::AmdgcnFract..=Self::AmdgcnCos).contains(&self) || self >= Self::AmdgcnTrigPreop
    }

    /// Whether it only moves bits or looks at them, so that in IEEE 754 nothing flushes and no NaN changes.
    pub fn keeps_bits(self) -> bool {
        use Op::*;
        matches!(
            self,
            Copy | Freeze | Require | Select | Reinterpret | Neg | Abs | CopySign | IsFpclass
        )
    }

    pub fn is_comparison(self) -> bool {
        matches!(
            self.row().category,
            Category::Comparison | Category::Equality | Category::Inequality
        )
    }

    /// Whether it gives the smaller or the larger of two operands.
    pub fn is_extreme(self) -> bool {
        use Op::*;
        self.row().category == Category::Extreme || matches!(self, IntMin | IntMax | Umin | Umax)
    }

    /// Whether the argument at this place must reach a compiler as a constant.
    pub fn is_immediate(self, at: usize) -> bool {
        use Op::*;
        matches!(
            (self, at),
            (IsFpclass | IntAbs | LeadingZeros | TrailingZeros, 1) | (LibraryLdexp, 2)
        )
    }

    /// Runs a primitive or a transcendental. Formulas are expanded before anything is evaluated.
    #[inline]
    pub fn apply(self, alu: &Alu, args: [u64; 3]) -> u64 {
        match self.row().reference {
            Reference::Primitive(function) => function(alu, args) & alu.to.mask(),
            Reference::Transcendental(function) => alu.fpu.elementary(function, args[0], args[1]),
            _ => unreachable!("{self} is a formula"),
        }
    }
}
