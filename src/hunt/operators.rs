//! Lists the operators that programs are made of, and how each language writes them.

use super::marks::Marks;
use crate::float::Scalar;
use crate::ir::Op::{self, *};
use crate::lang::Language;

/// The types that an operator takes and gives, for a float type F or an integer type I.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeRule {
    /// So many Fs, to an F.
    Floats(usize),
    Compare,
    /// An F and a constant mask of classes, to a bool.
    Classify,
    /// A bool and two Fs, of which the first is taken if it holds.
    Choose,
    /// An F and an i32.
    Scale,
    Convert,
    ToHalf,
    ToInteger,
    /// An F to an i32.
    Exponent,
    FromInteger,
    FromBool,
    Bitcast,
    Bools,
    /// The last lane of a vector.
    Lane,
    /// A vector of two scalars in turn.
    Pair,
    /// The lanes of two vectors in turn, from the last to the first.
    Shuffle,
    /// A vector to one of its lanes.
    Reduce,
    /// So many Is, to an I.
    Integers(usize),
    CompareIntegers,
    ChooseInteger,
    Widen,
    Narrow,
}

impl TypeRule {
    pub fn chooses(self) -> bool {
        matches!(self, Self::Choose | Self::ChooseInteger)
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::Compare | Self::CompareIntegers)
    }
}

/// The types at which a compiler has an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formats {
    All,
    NoDouble,
    OnlySingle,
    OnlyScalar,
}

/// How a language writes an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Lacks,
    /// A conversion has the operation of its kind, and its types then choose the one.
    Is(Op),
    /// One of LLVM's that is read as several operations.
    Intrinsic(&'static str),
    Constrained(&'static str),
    /// One of OpenCL's functions.
    Library(&'static str),
}

#[derive(Debug, PartialEq)]
pub struct Operator {
    pub name: &'static str,
    /// Operators that compilers treat alike. A cause is known by families.
    pub family: &'static str,
    pub signature: TypeRule,
    /// By language.
    written: [Written; 2],
    /// How often random programs take it.
    pub weight: u32,
    pub widths: Formats,
}

macro_rules! operators {
    ($($name:literal $family:literal $signature:expr, $wgsl:expr, $llvm:expr, $weight:literal $(, $widths:ident)?;)*) => {
        /// The plainest come first, which is the order in which programs are listed and simplified.
        pub static OPERATORS: &[Operator] = {
            use TypeRule::{
                Bools, Choose, ChooseInteger, Classify, Compare, CompareIntegers, Convert, Exponent, Floats, FromBool,
                FromInteger, Integers, Lane, Narrow, Pair, Reduce, Scale, Shuffle, ToHalf, ToInteger, Widen,
            };
            use Written::*;
            &[$(Operator {
                name: $name,
                family: $family,
                signature: $signature,
                written: [$wgsl, $llvm],
                weight: $weight,
                widths: [$(Formats::$widths,)? Formats::All][0],
            }),*]
        };
    };
}

operators! {
    "mul" "mul" Floats(2), Is(Mul), Is(Mul), 30;
    "add" "add" Floats(2), Is(Add), Is(Add), 24;
    "sub" "sub" Floats(2), Is(Sub), Is(Sub), 24;
    "neg" "neg" Floats(1), Is(Neg), Is(Neg), 30;
    "abs" "abs" Floats(1), Is(Abs), Is(Abs), 16;
    "convert" "convert" Convert, Is(ToF32), Is(Fpext), 10;
    "min" "minmax" Floats(2), Is(Min), Is(MinNum), 12;
    "max" "minmax" Floats(2), Is(Max), Is(MaxNum), 12;
    "canonicalize" "canonicalize" Floats(1), Lacks, Is(Canonicalize), 14;
    "bitcast" "bitcast" TypeRule::Bitcast, Is(Bitcast), Is(Reinterpret), 8;
    "select" "select" Choose, Is(Select), Is(Select), 30;
    "lt" "compare" Compare, Is(Lt), Is(Lt), 3;
    "gt" "compare" Compare, Is(Gt), Is(Gt), 3;
    "le" "compare" Compare, Is(Le), Is(Le), 2;
    "ge" "compare" Compare, Is(Ge), Is(Ge), 2;
    "eq" "equal" Compare, Is(Eq), Is(Eq), 3;
    "ne" "equal" Compare, Is(Ne), Is(UnorderedNe), 2;
    "div" "div" Floats(2), Is(Div), Is(Div), 10;
    "floor" "round" Floats(1), Is(Floor), Is(Floor), 5;
    "sqrt" "sqrt" Floats(1), Is(Sqrt), Is(Sqrt), 5;
    "fma" "fma" Floats(3), Is(Fma), Is(Fma), 10;
    "copysign" "copysign" Floats(2), Lacks, Is(CopySign), 8;
    "ldexp" "ldexp" Scale, Is(Ldexp), Is(Ldexp), 6;
    "unordered" "nan-test" Compare, Lacks, Is(Unordered), 3;
    "ordered" "nan-test" Compare, Lacks, Is(Ordered), 2;
    "ult" "compare" Compare, Lacks, Is(UnorderedLt), 1;
    "ugt" "compare" Compare, Lacks, Is(UnorderedGt), 1;
    "ule" "compare" Compare, Lacks, Is(UnorderedLe), 1;
    "uge" "compare" Compare, Lacks, Is(UnorderedGe), 1;
    "one" "equal" Compare, Lacks, Is(OrderedNe), 1;
    "ueq" "equal" Compare, Lacks, Is(UnorderedEq), 1;
    "class" "class" Classify, Lacks, Is(IsFpclass), 4;
    "trunc" "round" Floats(1), Is(Trunc), Is(Trunc), 3;
    "ceil" "round" Floats(1), Is(Ceil), Is(Ceil), 2;
    "rint" "round" Floats(1), Is(Round), Is(Round), 2;
    "round" "round-away" Floats(1), Lacks, Is(RoundAway), 2;
    "minimum" "minimum" Floats(2), Lacks, Is(Minimum), 3;
    "maximum" "minimum" Floats(2), Lacks, Is(Maximum), 3;
    "to_int" "to-int" ToInteger, Is(ToI32), Is(Fptosi), 3;
    "to_uint" "to-int" ToInteger, Is(ToU32), Is(Fptoui), 2;
    "to_int_sat" "to-int-sat" ToInteger, Lacks, Is(FptosiSat), 2;
    "from_int" "from-int" FromInteger, Is(ToF32), Is(Sitofp), 3;
    "from_uint" "from-int" FromInteger, Is(ToU32), Is(Uitofp), 2;
    "from_bool" "from-bool" FromBool, Is(ToF32), Is(Uitofp), 4;
    "xor" "bits" Integers(2), Is(Xor), Is(Xor), 4;
    "and" "bits" Integers(2), Is(And), Is(And), 4;
    "or" "bits" Integers(2), Is(Or), Is(Or), 3;
    "both" "logic" Bools, Is(And), Is(And), 6;
    "either" "logic" Bools, Is(Or), Is(Or), 6;
    "lane" "lanes" Lane, Is(Copy), Is(Copy), 6;
    "pair" "lanes" Pair, Is(Copy), Is(Copy), 6;
    "saturate" "clamp" Floats(1), Is(Saturate), Lacks, 8;
    "clamp" "clamp" Floats(3), Is(Clamp), Lacks, 5;
    "sign" "sign" Floats(1), Is(Sign), Lacks, 5;
    "step" "step" Floats(2), Is(Step), Lacks, 4;
    "fract" "fract" Floats(1), Is(Fract), Is(AmdgcnFract), 3;
    "mix" "mix" Floats(3), Is(Mix), Lacks, 3;
    "muladd" "fma" Floats(3), Lacks, Is(MulAdd), 3;
    "med3" "med3" Floats(3), Lacks, Is(AmdgcnFmed3), 4, NoDouble;
    "mul_legacy" "mul-legacy" Floats(2), Lacks, Is(AmdgcnFmulLegacy), 4, OnlySingle;
    "fma_legacy" "fma-legacy" Floats(3), Lacks, Is(AmdgcnFmaLegacy), 2, OnlySingle;
    "significand" "frexp" Floats(1), Is(FrexpFract), Is(AmdgcnFrexpMant), 1;
    "rcp" "rcp" Floats(1), Lacks, Is(AmdgcnRcp), 3;
    "rsqrt" "rsqrt" Floats(1), Is(InverseSqrt), Is(AmdgcnRsq), 2;
    "exp2" "exp" Floats(1), Is(Exp2), Is(Exp2), 2, NoDouble;
    "exp" "exp" Floats(1), Is(Exp), Is(Exp), 1, NoDouble;
    "exp10" "exp10" Floats(1), Lacks, Is(Exp10), 1, NoDouble;
    "log2" "log" Floats(1), Is(Log2), Is(Log2), 2, NoDouble;
    "log" "log" Floats(1), Is(Log), Is(Log), 1, NoDouble;
    "pow" "pow" Floats(2), Is(Pow), Lacks, 2, NoDouble;
    "sin" "sine" Floats(1), Is(Sin), Lacks, 1, NoDouble;
    "cos" "sine" Floats(1), Is(Cos), Lacks, 1, NoDouble;
    "tanh" "tanh" Floats(1), Is(Tanh), Lacks, 1, NoDouble;
    "atan" "atan" Floats(1), Is(Atan), Lacks, 1, NoDouble;
    "quantize" "quantize" Floats(1), Is(QuantizeToF16), Lacks, 2, OnlySingle;
    "rem" "rem" Floats(2), Is(Rem), Is(Rem), 2;
    "minimumnum" "minimumnum" Floats(2), Lacks, Is(MinimumNum), 3;
    "maximumnum" "minimumnum" Floats(2), Lacks, Is(MaximumNum), 3;
    "to_uint_sat" "to-int-sat" ToInteger, Lacks, Is(FptouiSat), 2;
    "lrint" "lrint" ToInteger, Lacks, Intrinsic("lrint"), 1, OnlyScalar;
    "lround" "lround" ToInteger, Lacks, Intrinsic("lround"), 1, OnlyScalar;
    "exponent" "frexp" Exponent, Is(FrexpExp), Is(LlvmFrexpExp), 1;
    "mantissa" "frexp" Floats(1), Lacks, Is(FrexpFract), 1;
    "narrow_up" "narrow-round" ToHalf, Lacks, Is(FptruncUp), 1, OnlyScalar;
    "narrow_down" "narrow-round" ToHalf, Lacks, Is(FptruncDown), 1, OnlyScalar;
    "narrow_rtz" "narrow-rtz" ToHalf, Lacks, Is(FptruncTowardZero), 2, OnlyScalar;
    "shuffle" "lanes" Shuffle, Lacks, Is(Copy), 8;
    "reduce_min" "reduce" Reduce, Lacks, Intrinsic("vector.reduce.fmin"), 2;
    "reduce_max" "reduce" Reduce, Lacks, Intrinsic("vector.reduce.fmax"), 2;
    "reduce_minimum" "reduce" Reduce, Lacks, Intrinsic("vector.reduce.fminimum"), 1;

    "iadd" "int-add" Integers(2), Is(IntAdd), Is(IntAdd), 8;
    "isub" "int-add" Integers(2), Is(IntSub), Is(IntSub), 8;
    "imul" "int-mul" Integers(2), Is(IntMul), Is(IntMul), 6;
    "shl" "shift" Integers(2), Lacks, Is(LlvmShl), 6;
    "lshr" "shift" Integers(2), Lacks, Is(Lshr), 6;
    "ashr" "shift" Integers(2), Lacks, Is(Ashr), 5;
    "zext" "resize" Widen, Lacks, Is(Zext), 3;
    "sext" "resize" Widen, Lacks, Is(Sext), 3;
    "itrunc" "resize" Narrow, Lacks, Is(IntTrunc), 3;
    "iselect" "select" ChooseInteger, Is(Select), Is(Select), 12;
    "ieq" "int-equal" CompareIntegers, Is(IntEq), Is(IntEq), 3;
    "ine" "int-equal" CompareIntegers, Is(IntNe), Is(IntNe), 2;
    "slt" "int-compare" CompareIntegers, Is(IntLt), Is(IntLt), 2;
    "sgt" "int-compare" CompareIntegers, Is(IntGt), Is(IntGt), 2;
    "iult" "int-compare" CompareIntegers, Lacks, Is(UnsignedLt), 2;
    "iugt" "int-compare" CompareIntegers, Lacks, Is(UnsignedGt), 2;
    "smin" "int-minmax" Integers(2), Is(IntMin), Is(IntMin), 4;
    "smax" "int-minmax" Integers(2), Is(IntMax), Is(IntMax), 4;
    "umin" "int-minmax" Integers(2), Lacks, Is(Umin), 3;
    "umax" "int-minmax" Integers(2), Lacks, Is(Umax), 3;
    "iabs" "int-abs" Integers(1), Is(IntAbs), Intrinsic("abs"), 2;
    "udiv" "int-div" Integers(2), Lacks, Is(Udiv), 1, OnlyScalar;
    "sdiv" "int-div" Integers(2), Lacks, Is(Sdiv), 1, OnlyScalar;
    "urem" "int-div" Integers(2), Lacks, Is(Urem), 1, OnlyScalar;
    "srem" "int-div" Integers(2), Lacks, Is(Srem), 1, OnlyScalar;
    "uadd_sat" "int-sat" Integers(2), Lacks, Intrinsic("uadd.sat"), 1;
    "usub_sat" "int-sat" Integers(2), Lacks, Intrinsic("usub.sat"), 1;
    "sadd_sat" "int-sat" Integers(2), Lacks, Intrinsic("sadd.sat"), 1;
    "ssub_sat" "int-sat" Integers(2), Lacks, Intrinsic("ssub.sat"), 1;
    "ctlz" "count-zeros" Integers(1), Is(LeadingZeros), Intrinsic("ctlz"), 2;
    "cttz" "count-zeros" Integers(1), Is(TrailingZeros), Intrinsic("cttz"), 2;
    "ctpop" "count-ones" Integers(1), Is(OneBits), Is(OneBits), 1;
    "reverse" "reverse" Integers(1), Is(ReverseBits), Is(ReverseBits), 1;
    "fshl" "funnel" Integers(3), Lacks, Intrinsic("fshl"), 1;
    "fshr" "funnel" Integers(3), Lacks, Intrinsic("fshr"), 1;

    "strict_mul" "strict-mul" Floats(2), Lacks, Constrained("fmul"), 1, OnlyScalar;
    "strict_add" "strict-add" Floats(2), Lacks, Constrained("fadd"), 1, OnlyScalar;
    "strict_sub" "strict-add" Floats(2), Lacks, Constrained("fsub"), 1, OnlyScalar;
    "strict_fma" "strict-fma" Floats(3), Lacks, Constrained("fma"), 1, OnlyScalar;
    "strict_sqrt" "strict-sqrt" Floats(1), Lacks, Constrained("sqrt"), 1, OnlyScalar;
    "strict_ldexp" "strict-ldexp" Scale, Lacks, Constrained("ldexp"), 1, OnlyScalar;
    "strict_narrow" "strict-convert" ToHalf, Lacks, Constrained("fptrunc"), 1, OnlyScalar;

    "cl_pow" "cl-pow" Floats(2), Lacks, Library("pow"), 3, OnlyScalar;
    "cl_powr" "cl-pow" Floats(2), Lacks, Library("powr"), 2, OnlyScalar;
    "cl_pown" "cl-pow" Scale, Lacks, Library("pown"), 2, OnlyScalar;
    "cl_rootn" "cl-root" Scale, Lacks, Library("rootn"), 2, OnlyScalar;
    "cl_sqrt" "cl-sqrt" Floats(1), Lacks, Library("sqrt"), 1, OnlyScalar;
    "cl_fma" "cl-fma" Floats(3), Lacks, Library("fma"), 1, OnlyScalar;
    "cl_fmin" "cl-minmax" Floats(2), Lacks, Library("fmin"), 1, OnlyScalar;
    "cl_ldexp" "cl-ldexp" Scale, Lacks, Library("ldexp"), 1, OnlyScalar;
    "cl_exp2" "cl-exp" Floats(1), Lacks, Library("exp2"), 1, OnlyScalar;
    "cl_log" "cl-log" Floats(1), Lacks, Library("log"), 1, OnlyScalar;
}

index_vec::define_index_type! {
    /// A place in [`OPERATORS`].
    pub struct OperatorId = u8;
}

impl Operator {
    pub fn written(&self, language: Language) -> Written {
        self.written[language as usize]
    }

    /// Its operation between these types, if the language writes it as one.
    pub fn op(&self, language: Language, from: Scalar, to: Scalar) -> Option<Op> {
        match self.written(language) {
            Written::Is(ToF32) => Some(Op::conversion_to(to)),
            Written::Is(Fpext) if to.width() < from.width() => Some(Fptrunc),
            Written::Is(op) => Some(op),
            _ => None,
        }
    }

    pub fn is_constrained(&self) -> bool {
        self.written.iter().any(|written| matches!(written, Written::Constrained(_)))
    }

    pub fn is_library(&self) -> bool {
        self.written.iter().any(|written| matches!(written, Written::Library(_)))
    }

    /// Whether it may stand beside a constrained operation, since it rounds and raises nothing.
    pub fn is_quiet(&self) -> bool {
        use TypeRule::*;
        ["neg", "abs", "copysign", "select", "class", "lanes"].contains(&self.family)
            || matches!(
                self.signature,
                Bitcast | Bools | Integers(_) | CompareIntegers | Widen | Narrow
            )
    }

    /// The flags that bear on it.
    pub fn flags(&self) -> Marks {
        use TypeRule::*;
        match (self.signature, self.name) {
            _ if self.is_constrained() => Marks::empty(),
            (Floats(_) | Compare | Choose | Scale | Reduce, _) => Marks::FAST_MATH,
            (_, "iadd" | "isub" | "imul" | "shl") => Marks::WRAPPING,
            (_, "lshr" | "ashr" | "udiv" | "sdiv") => Marks::EXACT,
            _ => Marks::empty(),
        }
    }
}
