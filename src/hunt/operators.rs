//! Lists the operators and constants that programs are made of, with the types that each can have.

use crate::device::{DeviceInfo, DeviceKind};
use crate::float::{Format, Scalar, Type};
use crate::ir::Op::{self, *};
use crate::lang::Language;
use itertools::Itertools;
use std::sync::OnceLock;

/// The types that an operator takes and gives, for a float type F.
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
    ToInteger,
    FromInteger,
    FromBool,
    Bitcast,
    /// Two integers of F's width.
    Integers,
    Bools,
    /// The second lane of a vector.
    Lane,
    /// A vector of two scalars.
    Pair,
}

/// The widths at which a compiler has an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Formats {
    All,
    NoDouble,
    OnlySingle,
}

#[derive(Debug, PartialEq)]
pub struct Operator {
    pub name: &'static str,
    /// Operators that compilers treat alike. A cause is known by families.
    pub family: &'static str,
    pub signature: TypeRule,
    /// By language. A conversion has that of its kind, and its types then choose the one.
    ops: [Option<Op>; 2],
    /// How often random programs take it.
    pub weight: u32,
    widths: Formats,
}

macro_rules! operators {
    ($($name:literal $family:literal $signature:expr, $wgsl:expr, $llvm:expr, $weight:literal $(, $widths:ident)?;)*) => {
        /// The plainest come first, which is the order in which programs are listed and simplified.
        pub static OPERATORS: &[Operator] = {
            use TypeRule::{Bools, Choose, Classify, Compare, Convert, Floats, FromBool, FromInteger, Integers, Lane, Pair, Scale, ToInteger};
            &[$(Operator {
                name: $name,
                family: $family,
                signature: $signature,
                ops: [$wgsl, $llvm],
                weight: $weight,
                widths: [$(Formats::$widths,)? Formats::All][0],
            }),*]
        };
    };
}

operators! {
    "mul" "mul" Floats(2), Some(Mul), Some(Mul), 30;
    "add" "add" Floats(2), Some(Add), Some(Add), 24;
    "sub" "sub" Floats(2), Some(Sub), Some(Sub), 24;
    "neg" "neg" Floats(1), Some(Neg), Some(Neg), 30;
    "abs" "abs" Floats(1), Some(Abs), Some(Abs), 16;
    "convert" "convert" Convert, Some(ToF32), Some(Fpext), 10;
    "min" "minmax" Floats(2), Some(Min), Some(MinNum), 12;
    "max" "minmax" Floats(2), Some(Max), Some(MaxNum), 12;
    "canonicalize" "canonicalize" Floats(1), None, Some(Canonicalize), 14;
    "bitcast" "bitcast" TypeRule::Bitcast, Some(Bitcast), Some(Reinterpret), 8;
    "select" "select" Choose, Some(Select), Some(Select), 30;
    "lt" "compare" Compare, Some(Lt), Some(Lt), 3;
    "gt" "compare" Compare, Some(Gt), Some(Gt), 3;
    "le" "compare" Compare, Some(Le), Some(Le), 2;
    "ge" "compare" Compare, Some(Ge), Some(Ge), 2;
    "eq" "equal" Compare, Some(Eq), Some(Eq), 3;
    "ne" "equal" Compare, Some(Ne), Some(UnorderedNe), 2;
    "div" "div" Floats(2), Some(Div), Some(Div), 10;
    "floor" "round" Floats(1), Some(Floor), Some(Floor), 5;
    "sqrt" "sqrt" Floats(1), Some(Sqrt), Some(Sqrt), 5;
    "fma" "fma" Floats(3), Some(Fma), Some(Fma), 10;
    "copysign" "copysign" Floats(2), None, Some(CopySign), 8;
    "ldexp" "ldexp" Scale, Some(Ldexp), Some(Ldexp), 6;
    "unordered" "nan-test" Compare, None, Some(Unordered), 3;
    "ordered" "nan-test" Compare, None, Some(Ordered), 2;
    "ult" "compare" Compare, None, Some(UnorderedLt), 1;
    "ugt" "compare" Compare, None, Some(UnorderedGt), 1;
    "ule" "compare" Compare, None, Some(UnorderedLe), 1;
    "uge" "compare" Compare, None, Some(UnorderedGe), 1;
    "one" "equal" Compare, None, Some(OrderedNe), 1;
    "ueq" "equal" Compare, None, Some(UnorderedEq), 1;
    "class" "class" Classify, None, Some(IsFpclass), 4;
    "trunc" "round" Floats(1), Some(Trunc), Some(Trunc), 3;
    "ceil" "round" Floats(1), Some(Ceil), Some(Ceil), 2;
    "rint" "round" Floats(1), Some(Round), Some(Round), 2;
    "round" "round-away" Floats(1), None, Some(RoundAway), 2;
    "minimum" "minimum" Floats(2), None, Some(Minimum), 3;
    "maximum" "minimum" Floats(2), None, Some(Maximum), 3;
    "to_int" "to-int" ToInteger, Some(ToI32), Some(Fptosi), 3;
    "to_uint" "to-int" ToInteger, Some(ToU32), Some(Fptoui), 2;
    "to_int_sat" "to-int-sat" ToInteger, None, Some(FptosiSat), 1;
    "from_int" "from-int" FromInteger, Some(ToF32), Some(Sitofp), 3;
    "from_uint" "from-int" FromInteger, Some(ToU32), Some(Uitofp), 2;
    "from_bool" "from-bool" FromBool, Some(ToF32), Some(Uitofp), 4;
    "xor" "bits" Integers, Some(Xor), Some(Xor), 4;
    "and" "bits" Integers, Some(And), Some(And), 4;
    "or" "bits" Integers, Some(Or), Some(Or), 3;
    "both" "logic" Bools, Some(And), Some(And), 6;
    "either" "logic" Bools, Some(Or), Some(Or), 6;
    "lane" "lanes" Lane, Some(Copy), Some(Copy), 6;
    "pair" "lanes" Pair, Some(Copy), Some(Copy), 6;
    "saturate" "clamp" Floats(1), Some(Saturate), None, 8;
    "clamp" "clamp" Floats(3), Some(Clamp), None, 5;
    "sign" "sign" Floats(1), Some(Sign), None, 5;
    "step" "step" Floats(2), Some(Step), None, 4;
    "fract" "fract" Floats(1), Some(Fract), Some(AmdgcnFract), 3;
    "mix" "mix" Floats(3), Some(Mix), None, 3;
    "muladd" "fma" Floats(3), None, Some(MulAdd), 3;
    "med3" "med3" Floats(3), None, Some(AmdgcnFmed3), 4, NoDouble;
    "mul_legacy" "mul-legacy" Floats(2), None, Some(AmdgcnFmulLegacy), 4, OnlySingle;
    "fma_legacy" "fma-legacy" Floats(3), None, Some(AmdgcnFmaLegacy), 2, OnlySingle;
    "significand" "frexp" Floats(1), Some(FrexpFract), Some(AmdgcnFrexpMant), 1;
    "rcp" "rcp" Floats(1), None, Some(AmdgcnRcp), 3;
    "rsqrt" "rsqrt" Floats(1), Some(InverseSqrt), Some(AmdgcnRsq), 2;
    "exp2" "exp" Floats(1), Some(Exp2), Some(Exp2), 2, NoDouble;
    "exp" "exp" Floats(1), Some(Exp), Some(Exp), 1, NoDouble;
    "exp10" "exp10" Floats(1), None, Some(Exp10), 1, NoDouble;
    "log2" "log" Floats(1), Some(Log2), Some(Log2), 2, NoDouble;
    "log" "log" Floats(1), Some(Log), Some(Log), 1, NoDouble;
    "pow" "pow" Floats(2), Some(Pow), None, 2, NoDouble;
    "sin" "sine" Floats(1), Some(Sin), None, 1, NoDouble;
    "cos" "sine" Floats(1), Some(Cos), None, 1, NoDouble;
    "tanh" "tanh" Floats(1), Some(Tanh), None, 1, NoDouble;
    "atan" "atan" Floats(1), Some(Atan), None, 1, NoDouble;
    "quantize" "quantize" Floats(1), Some(QuantizeToF16), None, 2, OnlySingle;
    "rem" "rem" Floats(2), Some(Rem), Some(Rem), 2;
}

index_vec::define_index_type! {
    /// A place in [`OPERATORS`].
    pub struct OperatorId = u8;
}

/// An operator at certain types.
#[derive(Clone, Debug, PartialEq)]
pub struct Overload {
    pub operator: OperatorId,
    pub args: Vec<Type>,
    pub result: Type,
    /// The F that it was made for.
    pub float: Type,
}

/// The float types of programs, the commonest first.
pub const FLOATS: [Type; 7] = [
    Type { scalar: Scalar::F32, lanes: 1 },
    Type { scalar: Scalar::F16, lanes: 1 },
    Type { scalar: Scalar::F64, lanes: 1 },
    Type { scalar: Scalar::F16, lanes: 2 },
    Type { scalar: Scalar::F32, lanes: 2 },
    Type { scalar: Scalar::Bf16, lanes: 1 },
    Type { scalar: Scalar::Bf16, lanes: 2 },
];

/// Those of them that a language has.
pub fn floats(language: Language) -> &'static [Type] {
    if language.traits().has_bfloat { &FLOATS } else { &FLOATS[..5] }
}

fn bits(ty: Type) -> u32 {
    ty.scalar.width() * ty.lanes as u32
}

impl Operator {
    /// Its operation between these types, if the language has it.
    pub fn op(&self, language: Language, from: Scalar, to: Scalar) -> Option<Op> {
        Some(match self.ops[language as usize]? {
            ToF32 => Op::conversion_to(to),
            Fpext if to.width() < from.width() => Fptrunc,
            op => op,
        })
    }

    /// Whether an instruction's fast-math flags bear on it.
    pub fn takes_flags(&self) -> bool {
        matches!(
            self.signature,
            TypeRule::Floats(_) | TypeRule::Compare | TypeRule::Choose | TypeRule::Scale
        )
    }

    fn types(&self, float: Type, language: Language) -> Vec<(Vec<Type>, Type)> {
        let with = |scalar: Scalar| Type::new(scalar, float.lanes);
        let test = with(Scalar::Bool);
        let integer = with(Scalar::I32);
        let is_single = float.scalar == Scalar::F32;
        let is_instruction = self.ops[language as usize].is_some_and(Op::is_amdgcn);
        match (self.signature, self.widths) {
            _ if self.ops[language as usize].is_none() => vec![],
            (_, Formats::NoDouble) if float.scalar == Scalar::F64 => vec![],
            (_, Formats::OnlySingle) if !is_single => vec![],
            _ if is_instruction && (float.lanes > 1 || float.scalar == Scalar::Bf16) => vec![],
            (TypeRule::Floats(count), _) => vec![(vec![float; count], float)],
            (TypeRule::Compare, _) => vec![(vec![float; 2], test)],
            (TypeRule::Classify, _) => vec![(vec![float, Type::new(Scalar::U32, 1)], test)],
            (TypeRule::Choose, _) => vec![(vec![test, float, float], float)],
            (TypeRule::Scale, _) => vec![(vec![float, integer], float)],
            (TypeRule::Convert, _) => {
                let others = floats(language)
                    .iter()
                    .copied()
                    .filter(|other| other.lanes == float.lanes && bits(*other) != bits(float));
                others.map(|other| (vec![float], other)).collect()
            }
            (TypeRule::ToInteger, _) => vec![(vec![float], integer)],
            (TypeRule::FromInteger, _) => vec![(vec![integer], float)],
            (TypeRule::FromBool, _) => vec![(vec![test], float)],
            (TypeRule::Bitcast, _) => {
                let integers = [1, 2].map(|lanes| Type::new(Scalar::I32, lanes));
                let is_alike = |other: &Type| bits(*other) == bits(float) && *other != float;
                // WGSL has no bitcast of an f64 but to a u64.
                let is_spelt = |other: &Type| {
                    self.ops[language as usize] != Some(Bitcast)
                        || other.scalar.width().max(float.scalar.width()) < 64
                };
                let fits = |other: &Type| is_alike(other) && is_spelt(other);
                let floats =
                    floats(language).iter().copied().filter(fits).map(|other| (vec![float], other));
                let both_ways = |other| [(vec![float], other), (vec![other], float)];
                floats.chain(integers.into_iter().filter(fits).flat_map(both_ways)).collect()
            }
            (TypeRule::Integers, _) if is_single => vec![(vec![integer; 2], integer)],
            (TypeRule::Bools, _) if is_single => vec![(vec![test; 2], test)],
            (TypeRule::Lane, _) if float.lanes > 1 => {
                vec![(vec![float], Type::new(float.scalar, 1))]
            }
            (TypeRule::Pair, _) if float.lanes > 1 => {
                vec![(vec![Type::new(float.scalar, 1); 2], float)]
            }
            _ => vec![],
        }
    }
}

impl Overload {
    pub fn operator(&self) -> &'static Operator {
        &OPERATORS[self.operator.index()]
    }

    pub fn formats(&self) -> impl Iterator<Item = Format> {
        self.args.iter().chain([&self.result]).filter_map(|ty| ty.scalar.format())
    }
}

/// Every form that a language has, by float type and then by operator.
pub fn forms(language: Language) -> &'static [Overload] {
    static FORMS: [OnceLock<Vec<Overload>>; 2] = [const { OnceLock::new() }; 2];
    FORMS[language as usize].get_or_init(|| {
        let mut all = vec![];
        for (float, (at, row)) in
            floats(language).iter().copied().cartesian_product(OPERATORS.iter().enumerate())
        {
            let form = |(args, result)| Overload { operator: at.into(), args, result, float };
            all.extend(row.types(float, language).into_iter().map(form));
        }
        all
    })
}

/// What peephole rules look for, the plainest first. The first [`FEW_CONSTANTS`] are the likeliest.
pub fn constants(scalar: Scalar) -> Vec<u64> {
    let Some(format) = scalar.format() else {
        return match scalar {
            Scalar::Bool => vec![],
            // Masks of classes: NaN, infinity, zero, zero or subnormal, finite, negative, and single ones.
            Scalar::U32 => vec![
                0x003, 0x204, 0x060, 0x0f0, 0x1f8, 0x03c, 0x001, 0x020, 0x200, 0x207, 0x063, 0x108,
            ],
            _ => vec![
                0,
                1,
                0xffff_ffff,
                0x8000_0000,
                0x7fff_ffff,
                2,
                128,
                0xffff_ff6b,
                0x8000_8000,
                0x7f80_0000,
                0xffff,
                65_537,
            ],
        };
    };
    let sign = format.sign_bit();
    let one = format.one();
    let infinity = format.infinity();
    let number = |value| format.nearest(value);
    let likeliest =
        [0, one, sign, one | sign, number(2.0), infinity, format.quiet_nan(), number(3.0)];
    let others = [0.5, -2.0, 4.0, -0.5, 0.1, 0.159_154_943_091_895_35, 1024.0, 255.0].map(number);
    let edges = [
        infinity | sign,
        one - 1,
        format.min_normal(),
        1,
        format.max_finite(),
        infinity | 1,
        infinity - format.min_normal(),
    ];
    [&likeliest[..], &others, &edges].concat()
}

pub const FEW_CONSTANTS: usize = 8;
pub const FLAGS: [&str; 7] = ["nsz", "nnan", "ninf", "contract", "arcp", "reassoc", "afn"];

/// The language in which a device is hunted.
pub fn language_of(device: &DeviceInfo) -> Language {
    match device.kind {
        DeviceKind::Llc => Language::Llvm,
        _ => Language::Wgsl,
    }
}
