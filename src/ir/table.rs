//! This table declares every operation of every language, once.
//!
//! A row has its WGSL spelling, its operand type, its value, the accuracy that WGSL asks of it, the
//! Vulkan execution modes that bind it, and its category. The evaluator, the models and the
//! rulebooks all follow from these. The other languages each have a `spelling.rs`.

use super::accuracy::{self, Accuracy::*, Bound};
use super::operation::{
    Alu, Category, Domain::*, Exchange::*, ExecutionModes, Reference::*, Row, Spelling::*,
};
use crate::float::{Class, Float8, Rounding, Scalar};
use crate::softfloat::{Elementary, Fpu, MinMaxNan, two_over_pi};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

macro_rules! operations {
    ($($name:ident: $spelling:expr, $domain:expr, $reference:expr, $accuracy:expr, $modes:expr $(, $category:ident)?;)*) => {
        /// An operation. Its name in snake case is what a model's overrides use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[derive(schemars::JsonSchema, strum::Display, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum Op { $($name),* }

        static ROWS: &[Row] = &[$(Row {
            spelling: $spelling,
            domain: $domain,
            reference: $reference,
            accuracy: $accuracy,
            modes: ExecutionModes::from_bits_retain($modes),
            category: [$(Category::$category,)? Category::Monotonic][0],
        }),*];
    };
}

impl Default for Op {
    /// One that no mode binds, and that changes nothing.
    fn default() -> Self {
        Self::Select
    }
}

impl Op {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

macro_rules! fpu {
    ($method:ident($($arg:ident),*) $(, $extra:expr)?) => {
        Primitive(|alu, [$($arg,)* ..]| alu.fpu.$method($($arg),* $(, $extra)?).into())
    };
}
macro_rules! test {
    ($test:ident) => {
        Primitive(|alu, [a, b, _]| alu.fpu.compare(a, b).is_some_and(Ordering::$test).into())
    };
}
macro_rules! unordered_or {
    ($test:ident) => {
        Primitive(|alu, [a, b, _]| alu.fpu.compare(a, b).is_none_or(Ordering::$test).into())
    };
}
macro_rules! like {
    ($op:ident) => {
        Primitive(|alu, args| Op::$op.apply(alu, args))
    };
}
macro_rules! with {
    ($setting:ident = $value:expr, $op:ident) => {
        Primitive(|alu, args| Op::$op.apply(&alu.with(|policy| policy.$setting = $value), args))
    };
}
macro_rules! flushing {
    ($op:ident) => {
        Primitive(|alu, args| Op::$op.apply(&Alu { fpu: alu.flushing(), ..*alu }, args))
    };
}
macro_rules! in_turns {
    ($function:ident) => {
        Primitive(|alu, [a, ..]| {
            let single = |a, _| pxfm::$function(2.0 * f64::from(a)) as f32;
            alu.fpu.elementary(Elementary { single, double: |a, _| pxfm::$function(2.0 * a) }, a, 0)
        })
    };
}
macro_rules! unsigned {
    ($operator:tt) => { Primitive(|_, [a, b, _]| (a $operator b).into()) };
}
macro_rules! int {
    ($operator:tt) => { Primitive(|alu, [a, b, _]| (alu.int(a) $operator alu.int(b)) as u64) };
}
macro_rules! pxfm {
    ($single:ident, $double:ident) => {
        Transcendental(Elementary {
            single: |a, _| pxfm::$single(a),
            double: |a, _| pxfm::$double(a),
        })
    };
}
macro_rules! within {
    ($tolerance:ident, $ideal:ident) => {
        Bounded(Bound { ideal: |a, _| pxfm::$ideal(a), tolerance: accuracy::$tolerance })
    };
}

const S: u8 = ExecutionModes::SPECIALS.bits();
const D: u8 = ExecutionModes::SPECIALS_WITH_CONTROLS2.bits();
const P: u8 = ExecutionModes::PRESERVE.bits();
const F: u8 = ExecutionModes::FLUSH.bits();
const Z: u8 = ExecutionModes::RTZ.bits();
const INHERITED: super::Accuracy = Inherited([0.0; 2]);
const CONVERT: super::Reference = Primitive(|alu, [a, ..]| alu.convert(a));
const CHOOSE: super::Reference = Primitive(|_, [no, yes, test]| if test != 0 { yes } else { no });
const SAME: super::Reference = Primitive(|_, [a, ..]| a);
const LDEXP: super::Reference = Primitive(|alu, [a, n, _]| alu.fpu.ldexp(a, n as i32));

fn round_away(fpu: Fpu, a: u64) -> u64 {
    let format = fpu.format;
    if format.is_finite(a) { format.nearest(format.to_f64(a).round()) } else { fpu.canonicalize(a) }
}

/// The remainder that has the divisor's sign.
fn floor_mod(fpu: Fpu, a: u64, b: u64) -> u64 {
    let (format, rest) = (fpu.format, fpu.rem(a, b));
    match format.is_nan(rest) || format.is_negative(rest) == format.is_negative(b) {
        _ if format.is_zero(rest) => 0,
        true => rest,
        false => fpu.add(rest, b),
    }
}

fn integer_power(fpu: Fpu, a: u64, n: i32) -> u64 {
    let format = fpu.format;
    match format.is_nan(a) && n != 0 {
        true => fpu.canonicalize(a),
        false => fpu.output(format.nearest(pxfm::f_pow(format.to_f64(fpu.input(a)), n.into()))),
    }
}

operations! {
    Add: Infix("+"), Float, fpu!(add(a, b)), Rounded, S | P | F | Z, Sum;
    Sub: Infix("-"), Float, fpu!(sub(a, b)), Rounded, S | P | F | Z, Difference;
    Mul: Infix("*"), Float, fpu!(mul(a, b)), Rounded, S | P | F | Z, Product;
    Div: Infix("/"), Float, fpu!(div(a, b)),
        Bounded(Bound { ideal: |a, b| a / b, tolerance: accuracy::division }), S | F, Quotient;
    Rem: Infix("%"), Float, fpu!(rem(a, b)), INHERITED, F, Erratic;
    Neg: Prefix("-"), Float, fpu!(neg(a)), Correct, S | P | F, Negation;
    Eq: Infix("=="), Float, test!(is_eq), Correct, S | P, Equality;
    Ne: Infix("!="), Float, fpu!(not_equal(a, b)), Correct, S | P, Inequality;
    Lt: Infix("<"), Float, test!(is_lt), Correct, S | P, Comparison;
    Le: Infix("<="), Float, test!(is_le), Correct, S | P, Comparison;
    Gt: Infix(">"), Float, test!(is_gt), Correct, S | P, Comparison;
    Ge: Infix(">="), Float, test!(is_ge), Correct, S | P, Comparison;

    ToF16: Convert(Scalar::F16), Any, CONVERT, Rounded, S | P | F | Z, Conversion;
    ToF32: Convert(Scalar::F32), Any, CONVERT, Rounded, S | P | F | Z, Conversion;
    ToF64: Convert(Scalar::F64), Any, CONVERT, Rounded, S | P | F | Z, Conversion;
    ToI32: Convert(Scalar::I32), Any, CONVERT, Correct, 0, Conversion;
    ToU32: Convert(Scalar::U32), Any, CONVERT, Correct, 0, Conversion;
    ToU64: Convert(Scalar::U64), Any, CONVERT, Correct, 0, Conversion;
    ToBool: Convert(Scalar::Bool), Any, CONVERT, Correct, S | P, Conversion;
    Bitcast: super::Spelling::Bitcast, Any, Whole, Bits, S;
    Reinterpret: Internal, Any, SAME, Bits, S, SameBits;
    Select: Call("select"), Any, CHOOSE, Bits, S, Choice;

    Abs: Call("abs"), Float, fpu!(abs(a)), Correct, D | P | F, Magnitude;
    Sign: Call("sign"), Float, fpu!(sign(a)), Correct, D | P, Signum;
    Min: Call("min"), Float, fpu!(min(a, b)), Correct, D | P | F, Extreme;
    Max: Call("max"), Float, fpu!(max(a, b)), Correct, D | P | F, Extreme;
    Clamp: Call("clamp"), Float, Lanewise, Defined, D | P | F;
    Saturate: Call("saturate"), Float, Lanewise, Defined, D | P | F;
    Step: Call("step"), Float, Lanewise, Defined, D | F;
    Floor: Call("floor"), Float, fpu!(integral(a), Rounding::Down), Correct, D | F, Integral;
    Ceil: Call("ceil"), Float, fpu!(integral(a), Rounding::Up), Correct, D | F, Integral;
    Trunc: Call("trunc"), Float, fpu!(integral(a), Rounding::TowardZero), Correct, D | F, Integral;
    Round: Call("round"), Float, fpu!(integral(a), Rounding::NearestEven), Correct, D | F, Integral;
    Fract: Call("fract"), Float, fpu!(fract(a)), Spelled, D | F | Z, Erratic;
    ModfFract: Member("modf", "fract", 0), Float, Lanewise, Defined, F;
    ModfWhole: Member("modf", "whole", 1), Float, fpu!(integral(a), Rounding::TowardZero), Correct, D | F, Integral;
    FrexpFract: Member("frexp", "fract", 0), Float, Primitive(|alu, [a, ..]| alu.fpu.frexp(a).0), Correct, D, Significand;
    FrexpExp: Member("frexp", "exp", 1), Float, Primitive(|alu, [a, ..]| alu.fpu.frexp(a).1 as u64), Correct, 0, Exponent;
    Ldexp: Call("ldexp"), Float, LDEXP, Rounded, D | Z, Scaling;
    Fma: Call("fma"), Float, fpu!(fma(a, b, c)), INHERITED, D | P | F | Z;
    Sqrt: Call("sqrt"), Float, fpu!(sqrt(a)), INHERITED, D | F;

    InverseSqrt: Call("inverseSqrt"), Float, pxfm!(f_rsqrtf, f_rsqrt), within!(inverse_root, f_rsqrt), D | F;
    Exp: Call("exp"), Float, pxfm!(f_expf, f_exp), within!(exponential, f_exp), D | F;
    Exp2: Call("exp2"), Float, pxfm!(f_exp2f, f_exp2), within!(exponential, f_exp2), D | F;
    Log: Call("log"), Float, pxfm!(f_logf, f_log), within!(logarithm, f_log), D | F;
    Log2: Call("log2"), Float, pxfm!(f_log2f, f_log2), within!(logarithm, f_log2), D | F;
    Pow: Call("pow"), Float, Transcendental(Elementary { single: pxfm::f_powf, double: pxfm::f_pow }), INHERITED, F;
    Sin: Call("sin"), Float, pxfm!(f_sinf, f_sin), within!(sine, f_sin), D | F, Wave;
    Cos: Call("cos"), Float, pxfm!(f_cosf, f_cos), within!(sine, f_cos), D | F, Wave;
    Tan: Call("tan"), Float, pxfm!(f_tanf, f_tan), INHERITED, D | F, Erratic;
    Asin: Call("asin"), Float, pxfm!(f_asinf, f_asin), Inherited([3.91e-3, 6.81e-5]), D | F;
    Acos: Call("acos"), Float, pxfm!(f_acosf, f_acos), Inherited([3.91e-3, 6.77e-5]), D | F;
    Atan: Call("atan"), Float, pxfm!(f_atanf, f_atan), within!(arctangent, f_atan), D | F;
    Atan2: Call("atan2"), Float, Transcendental(Elementary { single: pxfm::f_atan2f, double: pxfm::f_atan2 }),
        Bounded(Bound { ideal: pxfm::f_atan2, tolerance: accuracy::arctangent2 }), F;
    Sinh: Call("sinh"), Float, pxfm!(f_sinhf, f_sinh), INHERITED, D | F;
    Cosh: Call("cosh"), Float, pxfm!(f_coshf, f_cosh), INHERITED, D | F;
    Tanh: Call("tanh"), Float, pxfm!(f_tanhf, f_tanh), Inherited([1e-5; 2]), D | F;
    Asinh: Call("asinh"), Float, pxfm!(f_asinhf, f_asinh), INHERITED, D | F;
    Acosh: Call("acosh"), Float, pxfm!(f_acoshf, f_acosh), INHERITED, D | F;
    Atanh: Call("atanh"), Float, pxfm!(f_atanhf, f_atanh), INHERITED, D | F;

    Degrees: Call("degrees"), Float, Lanewise, Formula, D | P | F;
    Radians: Call("radians"), Float, Lanewise, Formula, D | P | F;
    Mix: Call("mix"), Float, Lanewise, Formula, P | F;
    Smoothstep: Call("smoothstep"), Float, Lanewise, Formula, F;
    Dot: Call("dot"), Float, Whole, Formula, S | P | F | Z;
    Cross: Call("cross"), Float, Whole, Formula, F;
    Length: Call("length"), Float, Whole, Formula, D | F;
    Distance: Call("distance"), Float, Whole, Formula, D | F;
    Normalize: Call("normalize"), Float, Whole, Formula, F;
    FaceForward: Call("faceForward"), Float, Whole, Formula, F;
    Reflect: Call("reflect"), Float, Whole, Formula, F;
    Refract: Call("refract"), Float, Whole, Formula, F;

    QuantizeToF16: Call("quantizeToF16"), Float, Lanewise, Defined, 0;
    Pack2x16float: Call("pack2x16float"), Float, Whole, Defined, 0;
    Pack2x16snorm: Call("pack2x16snorm"), Float, Whole, Defined, 0;
    Pack2x16unorm: Call("pack2x16unorm"), Float, Whole, Defined, 0;
    Pack4x8snorm: Call("pack4x8snorm"), Float, Whole, Defined, 0;
    Pack4x8unorm: Call("pack4x8unorm"), Float, Whole, Defined, 0;
    Unpack2x16float: Call("unpack2x16float"), Any, Whole, Defined, 0;
    Unpack2x16snorm: Call("unpack2x16snorm"), Any, Whole, Defined, 0;
    Unpack2x16unorm: Call("unpack2x16unorm"), Any, Whole, Defined, 0;
    Unpack4x8snorm: Call("unpack4x8snorm"), Any, Whole, Defined, 0;
    Unpack4x8unorm: Call("unpack4x8unorm"), Any, Whole, Defined, 0;
    PackRound: Internal, Float, fpu!(pack_round(a)), Spelled, 0;
    UnpackScale: Internal, Float, fpu!(div(a, b)),
        Bounded(Bound { ideal: |a, b| a / b, tolerance: accuracy::unpacking }), 0, Quotient;

    SubgroupAdd: Subgroup(Reduce("subgroupAdd")), Float, Lanewise, Defined, 0;
    SubgroupMul: Subgroup(Reduce("subgroupMul")), Float, Lanewise, Defined, 0;
    SubgroupMin: Subgroup(Reduce("subgroupMin")), Float, Lanewise, Defined, 0;
    SubgroupMax: Subgroup(Reduce("subgroupMax")), Float, Lanewise, Defined, 0;
    SubgroupInclusiveAdd: Subgroup(Reduce("subgroupInclusiveAdd")), Float, Lanewise, Defined, 0;
    SubgroupInclusiveMul: Subgroup(Reduce("subgroupInclusiveMul")), Float, Lanewise, Defined, 0;
    SubgroupExclusiveAdd: Subgroup(Reduce("subgroupExclusiveAdd")), Float, Lanewise, Defined, 0;
    SubgroupExclusiveMul: Subgroup(Reduce("subgroupExclusiveMul")), Float, Lanewise, Defined, 0;
    SubgroupBroadcast: Subgroup(Move("subgroupBroadcast", Some(0))), Float, Lanewise, Defined, 0;
    SubgroupBroadcastFirst: Subgroup(Move("subgroupBroadcastFirst", None)), Float, Lanewise, Defined, 0;
    SubgroupShuffle: Subgroup(Move("subgroupShuffle", Some(0))), Float, Lanewise, Defined, 0;
    SubgroupShuffleXor: Subgroup(Move("subgroupShuffleXor", Some(1))), Float, Lanewise, Defined, 0;
    SubgroupShuffleUp: Subgroup(Move("subgroupShuffleUp", Some(1))), Float, Lanewise, Defined, 0;
    SubgroupShuffleDown: Subgroup(Move("subgroupShuffleDown", Some(1))), Float, Lanewise, Defined, 0;
    QuadBroadcast: Subgroup(Move("quadBroadcast", Some(0))), Float, Lanewise, Defined, 0;
    QuadSwapX: Subgroup(Move("quadSwapX", None)), Float, Lanewise, Defined, 0;
    QuadSwapY: Subgroup(Move("quadSwapY", None)), Float, Lanewise, Defined, 0;
    QuadSwapDiagonal: Subgroup(Move("quadSwapDiagonal", None)), Float, Lanewise, Defined, 0;

    IntAdd: Infix("+"), Integer, int!(+), Bits, 0;
    IntSub: Infix("-"), Integer, int!(-), Bits, 0;
    IntMul: Infix("*"), Integer, Primitive(|_, [a, b, _]| a.wrapping_mul(b)), Bits, 0;
    IntDiv: Infix("/"), Integer, Primitive(|alu, [a, b, _]| (alu.int(a) / alu.divisor(b)) as u64), Bits, 0;
    IntRem: Infix("%"), Integer, Primitive(|alu, [a, b, _]| (alu.int(a) % alu.divisor(b)) as u64), Bits, 0;
    IntNeg: Prefix("-"), Integer, Primitive(|_, [a, ..]| a.wrapping_neg()), Bits, 0;
    IntEq: Infix("=="), Integer, int!(==), Bits, 0, Comparison;
    IntNe: Infix("!="), Integer, int!(!=), Bits, 0, Comparison;
    IntLt: Infix("<"), Integer, int!(<), Bits, 0, Comparison;
    IntLe: Infix("<="), Integer, int!(<=), Bits, 0, Comparison;
    IntGt: Infix(">"), Integer, int!(>), Bits, 0, Comparison;
    IntGe: Infix(">="), Integer, int!(>=), Bits, 0, Comparison;
    IntAbs: Call("abs"), Integer, Primitive(|alu, [a, ..]| alu.int(a).unsigned_abs() as u64), Bits, 0;
    IntSign: Call("sign"), Integer, Primitive(|alu, [a, ..]| alu.int(a).signum() as u64), Bits, 0;
    IntMin: Call("min"), Integer, Primitive(|alu, [a, b, _]| alu.int(a).min(alu.int(b)) as u64), Bits, 0;
    IntMax: Call("max"), Integer, Primitive(|alu, [a, b, _]| alu.int(a).max(alu.int(b)) as u64), Bits, 0;
    IntClamp: Call("clamp"), Integer, Lanewise, Bits, 0;
    And: Infix("&"), Integer, int!(&), Bits, 0;
    Or: Infix("|"), Integer, int!(|), Bits, 0;
    Xor: Infix("^"), Integer, int!(^), Bits, 0;
    Not: Prefix("!"), Integer, Primitive(|_, [a, ..]| !a), Bits, 0;
    Complement: Prefix("~"), Integer, Primitive(|_, [a, ..]| !a), Bits, 0;
    Shl: Infix("<<"), Integer, Primitive(|alu, [a, b, _]| a << alu.shift(b)), Bits, 0, Shift;
    Shr: Infix(">>"), Integer, Primitive(|alu, [a, b, _]| (alu.int(a) >> alu.shift(b)) as u64), Bits, 0, Shift;
    LeadingZeros: Call("countLeadingZeros"), Integer,
        Primitive(|alu, [a, ..]| (a.leading_zeros() + alu.from.free_bits() - 64).into()), Bits, 0;
    TrailingZeros: Call("countTrailingZeros"), Integer, Primitive(|alu, [a, ..]| a.trailing_zeros().min(alu.from.free_bits()).into()), Bits, 0;
    OneBits: Call("countOneBits"), Integer, Primitive(|_, [a, ..]| a.count_ones().into()), Bits, 0;
    ReverseBits: Call("reverseBits"), Integer, Primitive(|alu, [a, ..]| a.reverse_bits() >> (64 - alu.from.width())), Bits, 0;
    FirstLeadingBit: Call("firstLeadingBit"), Integer, Lanewise, Bits, 0;
    FirstTrailingBit: Call("firstTrailingBit"), Integer, Lanewise, Bits, 0;
    ExtractBits: Call("extractBits"), Integer, Lanewise, Bits, 0;
    InsertBits: Call("insertBits"), Integer, Lanewise, Bits, 0;
    IntDot: Call("dot"), Integer, Whole, Bits, 0;
    Dot4I8Packed: Call("dot4I8Packed"), Integer, Whole, Bits, 0;
    Dot4U8Packed: Call("dot4U8Packed"), Integer, Whole, Bits, 0;
    Pack4xI8: Call("pack4xI8"), Integer, Whole, Bits, 0;
    Pack4xU8: Call("pack4xU8"), Integer, Whole, Bits, 0;
    Pack4xI8Clamp: Call("pack4xI8Clamp"), Integer, Whole, Bits, 0;
    Pack4xU8Clamp: Call("pack4xU8Clamp"), Integer, Whole, Bits, 0;
    Unpack4xI8: Call("unpack4xI8"), Integer, Whole, Bits, 0;
    Unpack4xU8: Call("unpack4xU8"), Integer, Whole, Bits, 0;
    All: Call("all"), Integer, Whole, Bits, 0;
    Any: Call("any"), Integer, Whole, Bits, 0;

    Canonicalize: Llvm("llvm_canonicalize"), Float, fpu!(canonicalize(a)), Correct, S | P | F, Canonical;
    IsFpclass: Llvm("llvm_is_fpclass"), Float,
        Primitive(|alu, [a, mask, _]| mask >> Class::of(alu.fpu.format, a) as u8), Bits, S, ClassTest;
    LlvmLdexp: Llvm("llvm_ldexp"), Float, LDEXP, Rounded, S | P | F, Scaling;
    LibraryLdexp: Llvm("library_ldexp"), Float, LDEXP, Rounded, S | P | F, Scaling;
    Undefined: Llvm("llvm_undef"), Any, Primitive(|alu, _| alu.fpu.generated_nan()), Bits, 0, Undefined;

    Branch: Call("select"), Any, CHOOSE, Bits, S, Branch;
    Unbounded: Internal, Any, SAME, Bits, S, Unbounded;
    OutOfBounds: Internal, Any, SAME, Bits, S, OutOfBounds;

    // AMD's instructions. The angles of the last two are in turns.
    AmdgcnFract: Llvm("llvm_amdgcn_fract"), Float, with!(fract_below_one = true, Fract), Rounded, S | P | F, Erratic;
    AmdgcnFmed3: Llvm("llvm_amdgcn_fmed3"), Float, fpu!(med3(a, b, c)), Correct, S | P | F, Median;
    AmdgcnFrexpMant: Internal, Float, like!(FrexpFract), Correct, 0, Significand;
    AmdgcnFrexpExp: Internal, Float, like!(FrexpExp), Correct, 0;
    AmdgcnFmulLegacy: Internal, Float,
        Primitive(|alu, [a, b, _]| { let [a, b] = alu.legacy_factors(a, b); alu.fpu.mul(a, b) }), Rounded, 0;
    AmdgcnFmaLegacy: Internal, Float,
        Primitive(|alu, [a, b, c]| { let [a, b] = alu.legacy_factors(a, b); alu.fpu.fused(a, b, c) }), Rounded, 0;
    AmdgcnRcp: Internal, Float, Primitive(|alu, [a, ..]| alu.flushing().div(alu.fpu.format.one(), a)), Rounded, 0;
    AmdgcnRsq: Internal, Float, flushing!(InverseSqrt), Rounded, 0;
    AmdgcnSqrt: Internal, Float, flushing!(Sqrt), Rounded, 0;
    AmdgcnLog: Internal, Float, flushing!(Log2), Rounded, 0;
    AmdgcnExp2: Internal, Float, flushing!(Exp2), Rounded, 0;
    AmdgcnSin: Internal, Float, in_turns!(f_sinpi), Rounded, 0, Wave;
    AmdgcnCos: Internal, Float, in_turns!(f_cospi), Rounded, 0, Wave;

    // The rest are LLVM's, which WGSL lacks or defines otherwise. poison.rs says which are partial.
    Copy: Internal, Any, SAME, Bits, 0;
    Freeze: Internal, Any, SAME, Bits, 0;
    Assume: Internal, Any, SAME, Bits, 0;
    Require: Internal, Any, SAME, Bits, 0;
    MulAdd: Internal, Float, fpu!(fma(a, b, c)), Rounded, 0;
    CopySign: Internal, Float,
        Primitive(|alu, [a, b, _]| alu.fpu.format.magnitude(a) | b & alu.fpu.format.sign_bit()), Bits, 0;
    RoundAway: Internal, Float, Primitive(|alu, [a, ..]| round_away(alu.fpu, a)), Correct, 0, Integral;
    MinNum: Internal, Float, with!(min_max_nan = MinMaxNan::NumberUnlessSignalling, Min), Correct, 0, Extreme;
    MaxNum: Internal, Float, with!(min_max_nan = MinMaxNan::NumberUnlessSignalling, Max), Correct, 0, Extreme;
    MinimumNum: Internal, Float, with!(min_max_nan = MinMaxNan::Number, Min), Correct, D | P | F, Extreme;
    MaximumNum: Internal, Float, with!(min_max_nan = MinMaxNan::Number, Max), Correct, D | P | F, Extreme;
    Minimum: Internal, Float, with!(min_max_nan = MinMaxNan::Nan, Min), Correct, 0, Extreme;
    Maximum: Internal, Float, with!(min_max_nan = MinMaxNan::Nan, Max), Correct, 0, Extreme;
    Powi: Internal, Float, Primitive(|alu, [a, n, _]| integer_power(alu.fpu, a, n as i32)), Rounded, 0, IntegerPower;
    Exp10: Internal, Float, pxfm!(f_exp10f, f_exp10), Rounded, 0;
    Log10: Internal, Float, pxfm!(f_log10f, f_log10), Rounded, 0;
    LlvmFrexpExp: Internal, Float, like!(FrexpExp), Correct, 0, Exponent;

    Never: Internal, Float, Primitive(|_, _| 0), Correct, 0, Comparison;
    Always: Internal, Float, Primitive(|_, _| 1), Correct, 0, Comparison;
    Ordered: Internal, Float, Primitive(|alu, [a, b, _]| alu.fpu.compare(a, b).is_some().into()), Correct, 0, Comparison;
    Unordered: Internal, Float, Primitive(|alu, [a, b, _]| alu.fpu.compare(a, b).is_none().into()), Correct, 0, Comparison;
    OrderedNe: Internal, Float, test!(is_ne), Correct, S | P, Comparison;
    UnorderedEq: Internal, Float, unordered_or!(is_eq), Correct, S | P, Comparison;
    UnorderedNe: Internal, Float, unordered_or!(is_ne), Correct, S | P, Comparison;
    UnorderedLt: Internal, Float, unordered_or!(is_lt), Correct, S | P, Comparison;
    UnorderedLe: Internal, Float, unordered_or!(is_le), Correct, S | P, Comparison;
    UnorderedGt: Internal, Float, unordered_or!(is_gt), Correct, S | P, Comparison;
    UnorderedGe: Internal, Float, unordered_or!(is_ge), Correct, S | P, Comparison;

    Fpext: Internal, Float, CONVERT, Correct, 0, Conversion;
    Fptrunc: Internal, Float, CONVERT, Rounded, 0, Conversion;
    FptruncUp: Internal, Float, with!(rounding = Rounding::Up, Fptrunc), Rounded, 0, Conversion;
    FptruncDown: Internal, Float, with!(rounding = Rounding::Down, Fptrunc), Rounded, 0, Conversion;
    FptruncTowardZero: Internal, Float, with!(rounding = Rounding::TowardZero, Fptrunc), Rounded, 0, Conversion;
    Fptosi: Internal, Float, like!(FptosiSat), Correct, 0, Conversion;
    Fptoui: Internal, Float, like!(FptouiSat), Correct, 0, Conversion;
    FptosiSat: Internal, Float, Primitive(|alu, [a, ..]| alu.saturate(a, true)), Correct, 0, Conversion;
    FptouiSat: Internal, Float, Primitive(|alu, [a, ..]| alu.saturate(a, false)), Correct, 0, Conversion;
    Sitofp: Internal, Any, Primitive(|alu, [a, ..]| alu.fpu.round_integer(alu.int(a))), Rounded, 0, Conversion;
    Uitofp: Internal, Any, Primitive(|alu, [a, ..]| alu.fpu.round_integer(a.into())), Rounded, 0, Conversion;
    Sext: Internal, Any, Primitive(|alu, [a, ..]| alu.int(a) as u64), Bits, 0, Conversion;
    Zext: Internal, Any, SAME, Bits, 0, Conversion;
    IntTrunc: Internal, Integer, SAME, Bits, 0, Conversion;

    Sdiv: Internal, Integer, like!(IntDiv), Bits, 0;
    Srem: Internal, Integer, like!(IntRem), Bits, 0;
    Udiv: Internal, Integer, Primitive(|_, [a, b, _]| a / b.max(1)), Bits, 0;
    Urem: Internal, Integer, Primitive(|_, [a, b, _]| a % b.max(1)), Bits, 0;
    LlvmShl: Internal, Integer, Primitive(|_, [a, b, _]| a << b.min(63)), Bits, 0;
    Lshr: Internal, Integer, Primitive(|_, [a, b, _]| a >> b.min(63)), Bits, 0;
    Ashr: Internal, Integer, Primitive(|alu, [a, b, _]| (alu.int(a) >> b.min(63)) as u64), Bits, 0;
    Umin: Internal, Integer, Primitive(|_, [a, b, _]| a.min(b)), Bits, 0;
    Umax: Internal, Integer, Primitive(|_, [a, b, _]| a.max(b)), Bits, 0;
    UnsignedLt: Internal, Integer, unsigned!(<), Bits, 0, Comparison;
    UnsignedLe: Internal, Integer, unsigned!(<=), Bits, 0, Comparison;
    UnsignedGt: Internal, Integer, unsigned!(>), Bits, 0, Comparison;
    UnsignedGe: Internal, Integer, unsigned!(>=), Bits, 0, Comparison;
    ToBf16: Convert(Scalar::Bf16), Any, CONVERT, Rounded, 0, Conversion;
    CanonicalizeUndef: Internal, Float, Primitive(|alu, _| alu.fpu.generated_nan()), Bits, 0;

    // SPIR-V's. GLSL's `Round` takes a tie either way, and `OpQuantizeToF16` keeps no subnormal.
    FloorMod: Internal, Float, Primitive(|alu, [a, b, _]| floor_mod(alu.fpu, a, b)), INHERITED, F, Erratic;
    FusedFma: Internal, Float, Primitive(|alu, [a, b, c]| alu.fpu.fused(a, b, c)), Rounded, S | P | F | Z;
    IsNan: Internal, Float, Primitive(|alu, [a, ..]| alu.fpu.format.is_nan(a).into()), Correct, S | P;
    IsInf: Internal, Float, Primitive(|alu, [a, ..]| alu.fpu.format.is_infinite(a).into()), Correct, S | P;
    RoundEither: Internal, Float, Lanewise, Defined, D | F;
    FlushingQuantize: Internal, Float, Lanewise, Defined, 0;
    NumberClamp: Internal, Float, Lanewise, Defined, D | P | F;

    // OpenCL's, which `lang/llvm/library.rs` gives their error bounds.
    Cbrt: Internal, Float, pxfm!(f_cbrtf, f_cbrt), Rounded, 0;
    Erf: Internal, Float, pxfm!(f_erff, f_erf), Rounded, 0;
    Erfc: Internal, Float, pxfm!(f_erfcf, f_erfc), Rounded, 0;
    Expm1: Internal, Float, pxfm!(f_expm1f, f_expm1), Rounded, 0;
    Log1p: Internal, Float, pxfm!(f_log1pf, f_log1p), Rounded, 0;
    Sinpi: Internal, Float, pxfm!(f_sinpif, f_sinpi), Rounded, 0, Wave;
    Cospi: Internal, Float, pxfm!(f_cospif, f_cospi), Rounded, 0, Wave;
    Tanpi: Internal, Float, Transcendental(Elementary::TANPI), Rounded, 0, Erratic;
    Asinpi: Internal, Float, pxfm!(f_asinpif, f_asinpi), Rounded, 0;
    Acospi: Internal, Float, pxfm!(f_acospif, f_acospi), Rounded, 0;
    Atanpi: Internal, Float, pxfm!(f_atanpif, f_atanpi), Rounded, 0;
    Tgamma: Internal, Float, pxfm!(f_tgammaf, f_tgamma), Rounded, 0, Erratic;
    Lgamma: Internal, Float, Transcendental(Elementary::LGAMMA), Rounded, 0, Erratic;
    Atan2pi: Internal, Float, Transcendental(Elementary { single: pxfm::f_atan2pif, double: pxfm::f_atan2pi }), Rounded, 0;
    Hypot: Internal, Float, Transcendental(Elementary::HYPOT), Rounded, 0;
    Powr: Internal, Float, Transcendental(Elementary::POWR), Rounded, 0;
    Rootn: Internal, Float, Primitive(|alu, [a, n, _]| alu.fpu.root(a, n as i32)), Rounded, 0, IntegerPower;
    Logb: Internal, Float, fpu!(logb(a)), Correct, 0, Erratic;
    NextAfter: Internal, Float, fpu!(next_after(a, b)), Correct, 0, Erratic;
    Remainder: Internal, Float, fpu!(remainder(a, b)), Correct, 0, Erratic;

    // More of AMD's instructions. The second operand of the last two is a `Float8`'s number.
    AmdgcnTrigPreop: Internal, Float, Primitive(|_, [a, segment, _]| two_over_pi(a, segment)), Correct, 0, IntegerPower;
    AmdgcnToFloat8: Internal, Float, Primitive(|_, [a, format, _]| Float8::numbered(format).narrow(a)), Rounded, 0, IntegerPower;
    AmdgcnFromFloat8: Internal, Any, Primitive(|_, [a, format, _]| Float8::numbered(format).widen(a)), Correct, 0, IntegerPower;
}
