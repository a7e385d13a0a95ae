//! Every operation, declared once: spelling, operand type, reference, accuracy, the Vulkan controls
//! that bind it, and its nature. The reference, the models and the contract all follow from this.

use super::accuracy::{self, Accuracy::*, Bound};
use super::formula;
use super::integer;
use super::operation::{Covers, Domain::*, Exchange::*, Nature, Reference::*, Row, Spelling::*};
use crate::float::{Class, Rounding, Scalar};
use crate::softfloat::{Elementary, Fpu, Policy};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

macro_rules! operations {
    ($($name:ident: $spelling:expr, $domain:expr, $reference:expr, $accuracy:expr, $covers:expr $(, $nature:ident)?;)*) => {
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
            covers: Covers($covers),
            nature: [$(Nature::$nature,)? Nature::Monotonic][0],
        }),*];
    };
}

impl Op {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

macro_rules! fpu {
    ($method:ident($($arg:ident),*) $(, $extra:expr)?) => {
        Primitive(|unit, [$($arg,)* ..]| unit.fpu.$method($($arg),* $(, $extra)?).into())
    };
}
macro_rules! test {
    ($test:ident) => {
        Primitive(|unit, [a, b, _]| unit.fpu.compare(a, b).is_some_and(Ordering::$test).into())
    };
}
macro_rules! int {
    ($operator:tt) => { Primitive(|unit, [a, b, _]| (unit.int(a) $operator unit.int(b)) as u64) };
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
macro_rules! from {
    ($formula:ident) => {
        Inherited(formula::$formula, [0.0; 2])
    };
}

const S: u8 = Covers::SPECIALS.0;
const D: u8 = Covers::SPECIALS_WITH_CONTROLS2.0;
const P: u8 = Covers::PRESERVE.0;
const F: u8 = Covers::FLUSH.0;
const Z: u8 = Covers::RTZ.0;
const CONVERT: super::Reference = Primitive(|unit, [a, ..]| unit.convert(a));
const CHOOSE: super::Reference = Primitive(|_, [no, yes, test]| if test != 0 { yes } else { no });
const LDEXP: super::Reference = Primitive(|unit, [a, n, _]| unit.fpu.ldexp(a, n as i32));

fn instruction_fract(fpu: Fpu, a: u64) -> u64 {
    Fpu { policy: Policy { fract_below_one: true, ..fpu.policy }, ..fpu }.fract(a)
}

operations! {
    Add: Infix("+"), Float, fpu!(add(a, b)), Rounded, S | P | F | Z, Sum;
    Sub: Infix("-"), Float, fpu!(sub(a, b)), Rounded, S | P | F | Z, Difference;
    Mul: Infix("*"), Float, fpu!(mul(a, b)), Rounded, S | P | F | Z, Product;
    Div: Infix("/"), Float, fpu!(div(a, b)),
        Bounded(Bound { ideal: |a, b| a / b, tolerance: accuracy::division }), S | F, Quotient;
    Rem: Infix("%"), Float, fpu!(rem(a, b)), from!(rem), F, Erratic;
    Neg: Prefix("-"), Float, fpu!(neg(a)), Correct, S | P | F, Negation;
    Eq: Infix("=="), Float, test!(is_eq), Correct, S | P, Equality;
    Ne: Infix("!="), Float, fpu!(not_equal(a, b)), Correct, S | P, Inequality;
    Lt: Infix("<"), Float, test!(is_lt), Correct, S | P;
    Le: Infix("<="), Float, test!(is_le), Correct, S | P;
    Gt: Infix(">"), Float, test!(is_gt), Correct, S | P;
    Ge: Infix(">="), Float, test!(is_ge), Correct, S | P;

    ToF16: Convert(Scalar::F16), Any, CONVERT, Rounded, S | P | F | Z, Conversion;
    ToF32: Convert(Scalar::F32), Any, CONVERT, Rounded, S | P | F | Z, Conversion;
    ToF64: Convert(Scalar::F64), Any, CONVERT, Rounded, S | P | F | Z, Conversion;
    ToI32: Convert(Scalar::I32), Any, CONVERT, Correct, 0, Conversion;
    ToU32: Convert(Scalar::U32), Any, CONVERT, Correct, 0, Conversion;
    ToU64: Convert(Scalar::U64), Any, CONVERT, Correct, 0, Conversion;
    ToBool: Convert(Scalar::Bool), Any, CONVERT, Correct, S | P, Conversion;
    Bitcast: super::Spelling::Bitcast, Any, Whole(formula::bitcast), Bits, S;
    Reinterpret: Internal, Any, Primitive(|_, [a, ..]| a), Bits, S, SameBits;
    Select: Call("select"), Any, CHOOSE, Bits, S, Choice;

    Abs: Call("abs"), Float, fpu!(abs(a)), Correct, D | P | F, Magnitude;
    Sign: Call("sign"), Float, fpu!(sign(a)), Correct, D | P, Signum;
    Min: Call("min"), Float, fpu!(min(a, b)), Correct, D | P | F, Extreme;
    Max: Call("max"), Float, fpu!(max(a, b)), Correct, D | P | F, Extreme;
    Clamp: Call("clamp"), Float, Lanewise(formula::clamp), Defined, D | P | F;
    Saturate: Call("saturate"), Float, Lanewise(formula::saturate), Defined, D | P | F;
    Step: Call("step"), Float, Lanewise(formula::step), Defined, D | F;
    Floor: Call("floor"), Float, fpu!(integral(a), Rounding::Down), Correct, D | F, Integral;
    Ceil: Call("ceil"), Float, fpu!(integral(a), Rounding::Up), Correct, D | F, Integral;
    Trunc: Call("trunc"), Float, fpu!(integral(a), Rounding::TowardZero), Correct, D | F, Integral;
    Round: Call("round"), Float, fpu!(integral(a), Rounding::NearestEven), Correct, D | F, Integral;
    Fract: Call("fract"), Float, fpu!(fract(a)), Spelled(formula::fract), D | F | Z, Erratic;
    ModfFract: Member("modf", "fract", 0), Float, Lanewise(formula::modf_fract), Defined, F;
    ModfWhole: Member("modf", "whole", 1), Float, fpu!(integral(a), Rounding::TowardZero), Correct, D | F, Integral;
    FrexpFract: Member("frexp", "fract", 0), Float, Primitive(|unit, [a, ..]| unit.fpu.frexp(a).0), Correct, D, Significand;
    FrexpExp: Member("frexp", "exp", 1), Float, Primitive(|unit, [a, ..]| unit.fpu.frexp(a).1 as u64), Correct, 0, Exponent;
    Ldexp: Call("ldexp"), Float, LDEXP, Rounded, D | Z, Scaling;
    Fma: Call("fma"), Float, fpu!(fma(a, b, c)), from!(fma), D | P | F | Z;
    Sqrt: Call("sqrt"), Float, fpu!(sqrt(a)), from!(sqrt), D | F;

    InverseSqrt: Call("inverseSqrt"), Float, pxfm!(f_rsqrtf, f_rsqrt), within!(inverse_root, f_rsqrt), D | F;
    Exp: Call("exp"), Float, pxfm!(f_expf, f_exp), within!(exponential, f_exp), D | F;
    Exp2: Call("exp2"), Float, pxfm!(f_exp2f, f_exp2), within!(exponential, f_exp2), D | F;
    Log: Call("log"), Float, pxfm!(f_logf, f_log), within!(logarithm, f_log), D | F;
    Log2: Call("log2"), Float, pxfm!(f_log2f, f_log2), within!(logarithm, f_log2), D | F;
    Pow: Call("pow"), Float, Transcendental(Elementary { single: pxfm::f_powf, double: pxfm::f_pow }), from!(pow), F;
    Sin: Call("sin"), Float, pxfm!(f_sinf, f_sin), within!(sine, f_sin), D | F, Wave;
    Cos: Call("cos"), Float, pxfm!(f_cosf, f_cos), within!(sine, f_cos), D | F, Wave;
    Tan: Call("tan"), Float, pxfm!(f_tanf, f_tan), from!(tan), D | F;
    Asin: Call("asin"), Float, pxfm!(f_asinf, f_asin), Inherited(formula::asin, [3.91e-3, 6.81e-5]), D | F;
    Acos: Call("acos"), Float, pxfm!(f_acosf, f_acos), Inherited(formula::acos, [3.91e-3, 6.77e-5]), D | F;
    Atan: Call("atan"), Float, pxfm!(f_atanf, f_atan), within!(arctangent, f_atan), D | F;
    Atan2: Call("atan2"), Float, Transcendental(Elementary { single: pxfm::f_atan2f, double: pxfm::f_atan2 }),
        Bounded(Bound { ideal: pxfm::f_atan2, tolerance: accuracy::arctangent2 }), F;
    Sinh: Call("sinh"), Float, pxfm!(f_sinhf, f_sinh), from!(sinh), D | F;
    Cosh: Call("cosh"), Float, pxfm!(f_coshf, f_cosh), from!(cosh), D | F;
    Tanh: Call("tanh"), Float, pxfm!(f_tanhf, f_tanh), Inherited(formula::tanh, [1e-5; 2]), D | F;
    Asinh: Call("asinh"), Float, pxfm!(f_asinhf, f_asinh), from!(asinh), D | F;
    Acosh: Call("acosh"), Float, pxfm!(f_acoshf, f_acosh), from!(acosh), D | F;
    Atanh: Call("atanh"), Float, pxfm!(f_atanhf, f_atanh), from!(atanh), D | F;

    Degrees: Call("degrees"), Float, Lanewise(formula::degrees), Formula, D | P | F;
    Radians: Call("radians"), Float, Lanewise(formula::radians), Formula, D | P | F;
    Mix: Call("mix"), Float, Lanewise(formula::mix), Formula, P | F;
    Smoothstep: Call("smoothstep"), Float, Lanewise(formula::smoothstep), Formula, F;
    Dot: Call("dot"), Float, Whole(formula::dot), Formula, S | P | F | Z;
    Cross: Call("cross"), Float, Whole(formula::cross), Formula, F;
    Length: Call("length"), Float, Whole(formula::length), Formula, D | F;
    Distance: Call("distance"), Float, Whole(formula::distance), Formula, D | F;
    Normalize: Call("normalize"), Float, Whole(formula::normalize), Formula, F;
    FaceForward: Call("faceForward"), Float, Whole(formula::face_forward), Formula, F;
    Reflect: Call("reflect"), Float, Whole(formula::reflect), Formula, F;
    Refract: Call("refract"), Float, Whole(formula::refract), Formula, F;

    QuantizeToF16: Call("quantizeToF16"), Float, Lanewise(formula::quantize), Defined, 0;
    Pack2x16float: Call("pack2x16float"), Float, Whole(formula::pack_half), Defined, 0;
    Pack2x16snorm: Call("pack2x16snorm"), Float, Whole(formula::pack::<true>), Defined, 0;
    Pack2x16unorm: Call("pack2x16unorm"), Float, Whole(formula::pack::<false>), Defined, 0;
    Pack4x8snorm: Call("pack4x8snorm"), Float, Whole(formula::pack::<true>), Defined, 0;
    Pack4x8unorm: Call("pack4x8unorm"), Float, Whole(formula::pack::<false>), Defined, 0;
    Unpack2x16float: Call("unpack2x16float"), Any, Whole(formula::unpack_half), Defined, 0;
    Unpack2x16snorm: Call("unpack2x16snorm"), Any, Whole(formula::unpack::<true>), Defined, 0;
    Unpack2x16unorm: Call("unpack2x16unorm"), Any, Whole(formula::unpack::<false>), Defined, 0;
    Unpack4x8snorm: Call("unpack4x8snorm"), Any, Whole(formula::unpack::<true>), Defined, 0;
    Unpack4x8unorm: Call("unpack4x8unorm"), Any, Whole(formula::unpack::<false>), Defined, 0;
    PackRound: Internal, Float, fpu!(pack_round(a)), Spelled(formula::pack_round), 0;
    UnpackScale: Internal, Float, fpu!(div(a, b)),
        Bounded(Bound { ideal: |a, b| a / b, tolerance: accuracy::unpacking }), 0, Quotient;

    SubgroupAdd: Subgroup(Reduce("subgroupAdd")), Float, Lanewise(formula::pair_add), Defined, 0;
    SubgroupMul: Subgroup(Reduce("subgroupMul")), Float, Lanewise(formula::pair_mul), Defined, 0;
    SubgroupMin: Subgroup(Reduce("subgroupMin")), Float, Lanewise(formula::pair_min), Defined, 0;
    SubgroupMax: Subgroup(Reduce("subgroupMax")), Float, Lanewise(formula::pair_max), Defined, 0;
    SubgroupInclusiveAdd: Subgroup(Reduce("subgroupInclusiveAdd")), Float, Lanewise(formula::pair_add), Defined, 0;
    SubgroupInclusiveMul: Subgroup(Reduce("subgroupInclusiveMul")), Float, Lanewise(formula::pair_mul), Defined, 0;
    SubgroupExclusiveAdd: Subgroup(Reduce("subgroupExclusiveAdd")), Float, Lanewise(formula::sum_of_one), Defined, 0;
    SubgroupExclusiveMul: Subgroup(Reduce("subgroupExclusiveMul")), Float, Lanewise(formula::product_of_one), Defined, 0;
    SubgroupBroadcast: Subgroup(Move("subgroupBroadcast", Some(0))), Float, Lanewise(formula::moved), Defined, 0;
    SubgroupBroadcastFirst: Subgroup(Move("subgroupBroadcastFirst", None)), Float, Lanewise(formula::moved), Defined, 0;
    SubgroupShuffle: Subgroup(Move("subgroupShuffle", Some(0))), Float, Lanewise(formula::moved), Defined, 0;
    SubgroupShuffleXor: Subgroup(Move("subgroupShuffleXor", Some(1))), Float, Lanewise(formula::moved), Defined, 0;
    SubgroupShuffleUp: Subgroup(Move("subgroupShuffleUp", Some(1))), Float, Lanewise(formula::moved), Defined, 0;
    SubgroupShuffleDown: Subgroup(Move("subgroupShuffleDown", Some(1))), Float, Lanewise(formula::moved), Defined, 0;
    QuadBroadcast: Subgroup(Move("quadBroadcast", Some(0))), Float, Lanewise(formula::moved), Defined, 0;
    QuadSwapX: Subgroup(Move("quadSwapX", None)), Float, Lanewise(formula::moved), Defined, 0;
    QuadSwapY: Subgroup(Move("quadSwapY", None)), Float, Lanewise(formula::moved), Defined, 0;
    QuadSwapDiagonal: Subgroup(Move("quadSwapDiagonal", None)), Float, Lanewise(formula::moved), Defined, 0;

    IntAdd: Infix("+"), Integer, int!(+), Bits, 0;
    IntSub: Infix("-"), Integer, int!(-), Bits, 0;
    IntMul: Infix("*"), Integer, Primitive(|_, [a, b, _]| a.wrapping_mul(b)), Bits, 0;
    IntDiv: Infix("/"), Integer, Primitive(|unit, [a, b, _]| (unit.int(a) / unit.divisor(b)) as u64), Bits, 0;
    IntRem: Infix("%"), Integer, Primitive(|unit, [a, b, _]| (unit.int(a) % unit.divisor(b)) as u64), Bits, 0;
    IntNeg: Prefix("-"), Integer, Primitive(|_, [a, ..]| a.wrapping_neg()), Bits, 0;
    IntEq: Infix("=="), Integer, int!(==), Bits, 0;
    IntNe: Infix("!="), Integer, int!(!=), Bits, 0;
    IntLt: Infix("<"), Integer, int!(<), Bits, 0;
    IntLe: Infix("<="), Integer, int!(<=), Bits, 0;
    IntGt: Infix(">"), Integer, int!(>), Bits, 0;
    IntGe: Infix(">="), Integer, int!(>=), Bits, 0;
    IntAbs: Call("abs"), Integer, Primitive(|unit, [a, ..]| unit.int(a).unsigned_abs() as u64), Bits, 0;
    IntSign: Call("sign"), Integer, Primitive(|unit, [a, ..]| unit.int(a).signum() as u64), Bits, 0;
    IntMin: Call("min"), Integer, Primitive(|unit, [a, b, _]| unit.int(a).min(unit.int(b)) as u64), Bits, 0;
    IntMax: Call("max"), Integer, Primitive(|unit, [a, b, _]| unit.int(a).max(unit.int(b)) as u64), Bits, 0;
    IntClamp: Call("clamp"), Integer, Lanewise(formula::integer_clamp), Bits, 0;
    And: Infix("&"), Integer, int!(&), Bits, 0;
    Or: Infix("|"), Integer, int!(|), Bits, 0;
    Xor: Infix("^"), Integer, int!(^), Bits, 0;
    Not: Prefix("!"), Integer, Primitive(|_, [a, ..]| !a), Bits, 0;
    Complement: Prefix("~"), Integer, Primitive(|_, [a, ..]| !a), Bits, 0;
    Shl: Infix("<<"), Integer, Primitive(|unit, [a, b, _]| a << unit.shift(b)), Bits, 0, Shift;
    Shr: Infix(">>"), Integer, Primitive(|unit, [a, b, _]| (unit.int(a) >> unit.shift(b)) as u64), Bits, 0, Shift;
    LeadingZeros: Call("countLeadingZeros"), Integer,
        Primitive(|unit, [a, ..]| (a.leading_zeros() + unit.from.width() - 64).into()), Bits, 0;
    TrailingZeros: Call("countTrailingZeros"), Integer, Primitive(|unit, [a, ..]| a.trailing_zeros().min(unit.from.width()).into()), Bits, 0;
    OneBits: Call("countOneBits"), Integer, Primitive(|_, [a, ..]| a.count_ones().into()), Bits, 0;
    ReverseBits: Call("reverseBits"), Integer, Primitive(|unit, [a, ..]| a.reverse_bits() >> (64 - unit.from.width())), Bits, 0;
    FirstLeadingBit: Call("firstLeadingBit"), Integer, Lanewise(integer::first_leading_bit), Bits, 0;
    FirstTrailingBit: Call("firstTrailingBit"), Integer, Lanewise(integer::first_trailing_bit), Bits, 0;
    ExtractBits: Call("extractBits"), Integer, Lanewise(integer::extract_bits), Bits, 0;
    InsertBits: Call("insertBits"), Integer, Lanewise(integer::insert_bits), Bits, 0;
    IntDot: Call("dot"), Integer, Whole(integer::dot), Bits, 0;
    Dot4I8Packed: Call("dot4I8Packed"), Integer, Whole(integer::packed_dot), Bits, 0;
    Dot4U8Packed: Call("dot4U8Packed"), Integer, Whole(integer::packed_dot), Bits, 0;
    Pack4xI8: Call("pack4xI8"), Integer, Whole(integer::pack), Bits, 0;
    Pack4xU8: Call("pack4xU8"), Integer, Whole(integer::pack), Bits, 0;
    Pack4xI8Clamp: Call("pack4xI8Clamp"), Integer, Whole(integer::pack_clamped::<-128, 127>), Bits, 0;
    Pack4xU8Clamp: Call("pack4xU8Clamp"), Integer, Whole(integer::pack_clamped::<0, 255>), Bits, 0;
    Unpack4xI8: Call("unpack4xI8"), Integer, Whole(integer::unpack), Bits, 0;
    Unpack4xU8: Call("unpack4xU8"), Integer, Whole(integer::unpack), Bits, 0;
    All: Call("all"), Integer, Whole(|b, args| vec![b.fold(Op::And, &args[0])]), Bits, 0;
    Any: Call("any"), Integer, Whole(|b, args| vec![b.fold(Op::Or, &args[0])]), Bits, 0;

    Canonicalize: Llvm("llvm_canonicalize"), Float, fpu!(canonicalize(a)), Correct, S | P | F, Canonical;
    IsFpclass: Llvm("llvm_is_fpclass"), Float,
        Primitive(|unit, [a, mask, _]| mask >> Class::of(unit.fpu.format, a) as u8), Bits, S, ClassTest;
    LlvmLdexp: Llvm("llvm_ldexp"), Float, LDEXP, Rounded, S | P | F, Scaling;
    AmdgcnFract: Llvm("llvm_amdgcn_fract"), Float,
        Primitive(|unit, [a, ..]| instruction_fract(unit.fpu, a)), Rounded, S | P | F, Erratic;
    AmdgcnFmed3: Llvm("llvm_amdgcn_fmed3"), Float, fpu!(med3(a, b, c)), Correct, S | P | F, Median;
    LibraryLdexp: Llvm("library_ldexp"), Float, LDEXP, Rounded, S | P | F, Scaling;
    Undefined: Llvm("llvm_undef"), Any, Primitive(|unit, _| unit.fpu.generated_nan()), Bits, 0, Undefined;

    Branch: Call("select"), Any, CHOOSE, Bits, S, Branch;
    Unbounded: Internal, Any, Primitive(|_, [a, ..]| a), Bits, S, Unbounded;
    OutOfBounds: Internal, Any, Primitive(|_, [a, ..]| a), Bits, S, OutOfBounds;
}
