//! Pairs SPIR-V's instructions with the operations that they are, for the reader and the writer.

use crate::ir::Op;
use rspirv::spirv::{GlslStd450Op as Glsl, Op as Core};

macro_rules! pairs {
    ($set:ident: $($theirs:ident $ours:ident),*) => { &[$(($set::$theirs, Op::$ours)),*] };
}

const CORE: &[(Core, Op)] = pairs![Core:
    FAdd Add, FSub Sub, FMul Mul, VectorTimesScalar Mul, MatrixTimesScalar Mul, FDiv Div, FRem Rem, FMod FloorMod,
    FNegate Neg, FmaKHR FusedFma, QuantizeToF16 FlushingQuantize, Dot Dot, IsNan IsNan, IsInf IsInf,
    FOrdEqual Eq, FOrdNotEqual OrderedNe, FOrdLessThan Lt, FOrdLessThanEqual Le, FOrdGreaterThan Gt,
    FOrdGreaterThanEqual Ge, FUnordEqual UnorderedEq, FUnordNotEqual UnorderedNe, FUnordLessThan UnorderedLt,
    FUnordLessThanEqual UnorderedLe, FUnordGreaterThan UnorderedGt, FUnordGreaterThanEqual UnorderedGe,
    ConvertFToS Fptosi, ConvertFToU Fptoui,
    IAdd IntAdd, ISub IntSub, IMul IntMul, SNegate IntNeg, SDiv Sdiv, UDiv Udiv, UMod Urem,
    IEqual IntEq, INotEqual IntNe, SLessThan IntLt, SLessThanEqual IntLe, SGreaterThan IntGt, SGreaterThanEqual IntGe,
    ULessThan UnsignedLt, ULessThanEqual UnsignedLe, UGreaterThan UnsignedGt, UGreaterThanEqual UnsignedGe,
    BitwiseAnd And, BitwiseOr Or, BitwiseXor Xor, Not Complement, BitReverse ReverseBits, BitCount OneBits,
    ShiftLeftLogical LlvmShl, ShiftRightLogical Lshr, ShiftRightArithmetic Ashr, All All, Any Any
];

const OF_BOOLS: &[(Core, Op)] = pairs![Core:
    LogicalAnd And, LogicalOr Or, LogicalNot Not, LogicalEqual IntEq, LogicalNotEqual IntNe, LogicalNotEqual Xor
];

const GLSL: &[(Glsl, Op)] = pairs![Glsl:
    Round RoundEither, RoundEven Round, Trunc Trunc, FAbs Abs, FSign Sign, Floor Floor, Ceil Ceil, Fract Fract,
    Radians Radians, Degrees Degrees, Sin Sin, Cos Cos, Tan Tan, Asin Asin, Acos Acos, Atan Atan, Sinh Sinh, Cosh Cosh,
    Tanh Tanh, Asinh Asinh, Acosh Acosh, Atanh Atanh, Atan2 Atan2, Pow Pow, Exp Exp, Log Log, Exp2 Exp2, Log2 Log2,
    Sqrt Sqrt, InverseSqrt InverseSqrt, FMin Min, FMax Max, FClamp Clamp, NMin MinimumNum, NMax MaximumNum,
    NClamp NumberClamp, FMix Mix, Step Step, SmoothStep Smoothstep, Fma Fma, Ldexp Ldexp,
    PackSnorm4x8 Pack4x8snorm, PackUnorm4x8 Pack4x8unorm, PackSnorm2x16 Pack2x16snorm, PackUnorm2x16 Pack2x16unorm,
    PackHalf2x16 Pack2x16float, UnpackSnorm4x8 Unpack4x8snorm, UnpackUnorm4x8 Unpack4x8unorm,
    UnpackSnorm2x16 Unpack2x16snorm, UnpackUnorm2x16 Unpack2x16unorm, UnpackHalf2x16 Unpack2x16float,
    Length Length, Distance Distance, Cross Cross, Normalize Normalize, FaceForward FaceForward, Reflect Reflect,
    Refract Refract, SAbs IntAbs, SSign IntSign, SMin IntMin, SMax IntMax, UMin Umin, UMax Umax,
    FindILsb FirstTrailingBit, FindSMsb FirstLeadingBit
];

pub fn operation(instruction: Core) -> Option<Op> {
    CORE.iter().chain(OF_BOOLS).find(|pair| pair.0 == instruction).map(|pair| pair.1)
}

pub fn glsl_operation(function: Glsl) -> Option<Op> {
    GLSL.iter().find(|pair| pair.0 == function).map(|pair| pair.1)
}

pub fn instruction(op: Op, is_of_bools: bool) -> Option<Core> {
    let pairs = if is_of_bools && !matches!(op, Op::All | Op::Any) { OF_BOOLS } else { CORE };
    pairs.iter().find(|pair| pair.1 == op).map(|pair| pair.0)
}

pub fn glsl_function(op: Op) -> Option<Glsl> {
    GLSL.iter().find(|pair| pair.1 == op).map(|pair| pair.0)
}

/// As a disassembly has it, without `Op`.
pub fn name_of(op: Op) -> String {
    match (instruction(op, false), glsl_function(op), op) {
        (Some(core), ..) => format!("{core:?}"),
        (_, Some(function), _) => format!("{function:?}"),
        (.., Op::Reinterpret) => "Bitcast".into(),
        _ => format!("{op:?}"),
    }
}
