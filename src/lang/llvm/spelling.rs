//! Lists how LLVM spells each operation of the table. The reader and the writer both go by it.

use crate::ir::Op::{self, *};
use Signature::*;

/// What an instruction or an intrinsic takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// So many floats, to one of their type.
    Floats(usize),
    Integers(usize),
    /// A float and an integer exponent, to a float.
    Scale,
    /// An integer and an `i1` that says whether some value is poison.
    IntegerAndFlag,
    Test,
    /// Whether it takes a float, and whether it gives one.
    Cast([bool; 2]),
    /// The reader and the writer each have an arm for it.
    Other,
}

/// An operation is written in the first way that is listed for it.
const SPELLINGS: &[(&str, Op, Signature)] = &[
    ("fadd", Add, Floats(2)),
    ("fsub", Sub, Floats(2)),
    ("fmul", Mul, Floats(2)),
    ("fdiv", Div, Floats(2)),
    ("frem", Rem, Floats(2)),
    ("fneg", Neg, Floats(1)),
    ("llvm.fabs", Abs, Floats(1)),
    ("llvm.copysign", CopySign, Floats(2)),
    ("llvm.sqrt", Sqrt, Floats(1)),
    ("llvm.fma", Fma, Floats(3)),
    ("llvm.fmuladd", MulAdd, Floats(3)),
    ("llvm.floor", Floor, Floats(1)),
    ("llvm.ceil", Ceil, Floats(1)),
    ("llvm.trunc", Trunc, Floats(1)),
    ("llvm.roundeven", Round, Floats(1)),
    ("llvm.rint", Round, Floats(1)),
    ("llvm.nearbyint", Round, Floats(1)),
    ("llvm.round", RoundAway, Floats(1)),
    ("llvm.minnum", MinNum, Floats(2)),
    ("llvm.maxnum", MaxNum, Floats(2)),
    ("llvm.minimumnum", MinimumNum, Floats(2)),
    ("llvm.maximumnum", MaximumNum, Floats(2)),
    ("llvm.minimum", Minimum, Floats(2)),
    ("llvm.maximum", Maximum, Floats(2)),
    ("llvm.canonicalize", Canonicalize, Floats(1)),
    ("llvm.arithmetic.fence", Copy, Floats(1)),
    ("llvm.exp", Exp, Floats(1)),
    ("llvm.exp2", Exp2, Floats(1)),
    ("llvm.exp10", Exp10, Floats(1)),
    ("llvm.log", Log, Floats(1)),
    ("llvm.log2", Log2, Floats(1)),
    ("llvm.log10", Log10, Floats(1)),
    ("llvm.sin", Sin, Floats(1)),
    ("llvm.cos", Cos, Floats(1)),
    ("llvm.tan", Tan, Floats(1)),
    ("llvm.asin", Asin, Floats(1)),
    ("llvm.acos", Acos, Floats(1)),
    ("llvm.atan", Atan, Floats(1)),
    ("llvm.atan2", Atan2, Floats(2)),
    ("llvm.sinh", Sinh, Floats(1)),
    ("llvm.cosh", Cosh, Floats(1)),
    ("llvm.tanh", Tanh, Floats(1)),
    ("llvm.pow", Pow, Floats(2)),
    ("llvm.powi", Powi, Scale),
    ("llvm.ldexp", Ldexp, Scale),
    ("llvm.amdgcn.ldexp", Ldexp, Scale),
    ("llvm.amdgcn.fract", AmdgcnFract, Floats(1)),
    ("llvm.amdgcn.fmed3", AmdgcnFmed3, Floats(3)),
    ("llvm.amdgcn.frexp.mant", AmdgcnFrexpMant, Floats(1)),
    ("llvm.amdgcn.frexp.exp", AmdgcnFrexpExp, Cast([true, false])),
    ("llvm.amdgcn.fmul.legacy", AmdgcnFmulLegacy, Floats(2)),
    ("llvm.amdgcn.fma.legacy", AmdgcnFmaLegacy, Floats(3)),
    ("llvm.amdgcn.rcp", AmdgcnRcp, Floats(1)),
    ("llvm.amdgcn.rsq", AmdgcnRsq, Floats(1)),
    ("llvm.amdgcn.sqrt", AmdgcnSqrt, Floats(1)),
    ("llvm.amdgcn.log", AmdgcnLog, Floats(1)),
    ("llvm.amdgcn.exp2", AmdgcnExp2, Floats(1)),
    ("llvm.amdgcn.sin", AmdgcnSin, Floats(1)),
    ("llvm.amdgcn.cos", AmdgcnCos, Floats(1)),
    ("llvm.amdgcn.trig.preop", AmdgcnTrigPreop, Scale),
    ("fcmp false", Never, Test),
    ("fcmp true", Always, Test),
    ("fcmp oeq", Eq, Test),
    ("fcmp one", OrderedNe, Test),
    ("fcmp olt", Lt, Test),
    ("fcmp ole", Le, Test),
    ("fcmp ogt", Gt, Test),
    ("fcmp oge", Ge, Test),
    ("fcmp ord", Ordered, Test),
    ("fcmp uno", Unordered, Test),
    ("fcmp ueq", UnorderedEq, Test),
    ("fcmp une", UnorderedNe, Test),
    ("fcmp ult", UnorderedLt, Test),
    ("fcmp ule", UnorderedLe, Test),
    ("fcmp ugt", UnorderedGt, Test),
    ("fcmp uge", UnorderedGe, Test),
    ("icmp eq", IntEq, Test),
    ("icmp ne", IntNe, Test),
    ("icmp slt", IntLt, Test),
    ("icmp sle", IntLe, Test),
    ("icmp sgt", IntGt, Test),
    ("icmp sge", IntGe, Test),
    ("icmp ult", UnsignedLt, Test),
    ("icmp ule", UnsignedLe, Test),
    ("icmp ugt", UnsignedGt, Test),
    ("icmp uge", UnsignedGe, Test),
    ("add", IntAdd, Integers(2)),
    ("sub", IntSub, Integers(2)),
    ("mul", IntMul, Integers(2)),
    ("sdiv", Sdiv, Integers(2)),
    ("udiv", Udiv, Integers(2)),
    ("srem", Srem, Integers(2)),
    ("urem", Urem, Integers(2)),
    ("shl", LlvmShl, Integers(2)),
    ("lshr", Lshr, Integers(2)),
    ("ashr", Ashr, Integers(2)),
    ("and", And, Integers(2)),
    ("or", Or, Integers(2)),
    ("xor", Xor, Integers(2)),
    ("llvm.smin", IntMin, Integers(2)),
    ("llvm.smax", IntMax, Integers(2)),
    ("llvm.umin", Umin, Integers(2)),
    ("llvm.umax", Umax, Integers(2)),
    ("llvm.ctpop", OneBits, Integers(1)),
    ("llvm.bitreverse", ReverseBits, Integers(1)),
    ("llvm.abs", IntAbs, IntegerAndFlag),
    ("llvm.ctlz", LeadingZeros, IntegerAndFlag),
    ("llvm.cttz", TrailingZeros, IntegerAndFlag),
    ("fpext", Fpext, Cast([true, true])),
    ("fptrunc", Fptrunc, Cast([true, true])),
    ("fptosi", Fptosi, Cast([true, false])),
    ("fptoui", Fptoui, Cast([true, false])),
    ("llvm.fptosi.sat", FptosiSat, Cast([true, false])),
    ("llvm.fptoui.sat", FptouiSat, Cast([true, false])),
    ("sitofp", Sitofp, Cast([false, true])),
    ("uitofp", Uitofp, Cast([false, true])),
    ("sext", Sext, Cast([false, false])),
    ("zext", Zext, Cast([false, false])),
    ("trunc", IntTrunc, Cast([false, false])),
    ("bitcast", Reinterpret, Other),
    ("select", Select, Other),
    ("llvm.assume", Assume, Other),
    ("llvm.is.fpclass", IsFpclass, Other),
    ("llvm.amdgcn.class", IsFpclass, Other),
    ("llvm.frexp", FrexpFract, Other),
    ("llvm.frexp", LlvmFrexpExp, Other),
    ("llvm.fptrunc.round", FptruncUp, Other),
    ("llvm.fptrunc.round", FptruncDown, Other),
    ("llvm.fptrunc.round", FptruncTowardZero, Other),
];

pub fn named(name: &str) -> Option<(Op, Signature)> {
    SPELLINGS.iter().find(|row| row.0 == name).map(|&(_, op, signature)| (op, signature))
}

pub fn spelling(op: Op) -> Option<(&'static str, Signature)> {
    SPELLINGS.iter().find(|row| row.1 == op).map(|&(name, _, signature)| (name, signature))
}

/// An operation's instruction or intrinsic, without `llvm.` or a predicate.
pub fn name_of(op: Op) -> String {
    let words =
        spelling(op).and_then(|(name, _)| name.trim_start_matches("llvm.").split(' ').next());
    words.map_or(op.to_string(), Into::into)
}
