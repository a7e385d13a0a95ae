//! What programs are made of: the operation table's lanewise operations, and LLVM's own beside them.

use crate::device::{DeviceInfo, DeviceKind};
use crate::float::{Format, Scalar, Type};
use crate::probe::Op::{self, *};
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Wgsl,
    Llvm,
}

/// The types that an operator takes and gives, for a float type F.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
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
enum Widths {
    All,
    NoDouble,
    OnlySingle,
}

#[derive(Debug, PartialEq)]
pub struct Operator {
    pub name: &'static str,
    /// Operators that compilers treat alike. A cause is known by families.
    pub family: &'static str,
    pub signature: Signature,
    pub wgsl: Option<Op>,
    /// An instruction, or an intrinsic after `llvm.`. Empty if LLVM has none.
    pub llvm: &'static str,
    /// How often random programs take it.
    pub weight: u32,
    widths: Widths,
}

macro_rules! operators {
    ($($name:literal $family:literal $signature:expr, $wgsl:expr, $llvm:literal, $weight:literal $(, $widths:ident)?;)*) => {
        /// The plainest come first, which is the order in which programs are listed and simplified.
        pub static OPERATORS: &[Operator] = {
            use Signature::{Bools, Choose, Classify, Compare, Convert, Floats, FromBool, FromInteger, Integers, Lane, Pair, Scale, ToInteger};
            &[$(Operator {
                name: $name,
                family: $family,
                signature: $signature,
                wgsl: $wgsl,
                llvm: $llvm,
                weight: $weight,
                widths: [$(Widths::$widths,)? Widths::All][0],
            }),*]
        };
    };
}

operators! {
    "mul" "mul" Floats(2), Some(Mul), "fmul", 30;
    "add" "add" Floats(2), Some(Add), "fadd", 24;
    "sub" "sub" Floats(2), Some(Sub), "fsub", 24;
    "neg" "neg" Floats(1), Some(Neg), "fneg", 30;
    "abs" "abs" Floats(1), Some(Abs), "llvm.fabs", 16;
    "convert" "convert" Convert, Some(ToF32), "fpext", 10;
    "min" "minmax" Floats(2), Some(Min), "llvm.minnum", 12;
    "max" "minmax" Floats(2), Some(Max), "llvm.maxnum", 12;
    "canonicalize" "canonicalize" Floats(1), None, "llvm.canonicalize", 14;
    "bitcast" "bitcast" Signature::Bitcast, Some(Bitcast), "bitcast", 8;
    "select" "select" Choose, Some(Select), "select", 30;
    "lt" "compare" Compare, Some(Lt), "fcmp olt", 3;
    "gt" "compare" Compare, Some(Gt), "fcmp ogt", 3;
    "le" "compare" Compare, Some(Le), "fcmp ole", 2;
    "ge" "compare" Compare, Some(Ge), "fcmp oge", 2;
    "eq" "equal" Compare, Some(Eq), "fcmp oeq", 3;
    "ne" "equal" Compare, Some(Ne), "fcmp une", 2;
    "div" "div" Floats(2), Some(Div), "fdiv", 10;
    "floor" "round" Floats(1), Some(Floor), "llvm.floor", 5;
    "sqrt" "sqrt" Floats(1), Some(Sqrt), "llvm.sqrt", 5;
    "fma" "fma" Floats(3), Some(Fma), "llvm.fma", 10;
    "copysign" "copysign" Floats(2), None, "llvm.copysign", 8;
    "ldexp" "ldexp" Scale, Some(Ldexp), "llvm.ldexp", 6;
    "unordered" "nan-test" Compare, None, "fcmp uno", 3;
    "ordered" "nan-test" Compare, None, "fcmp ord", 2;
    "ult" "compare" Compare, None, "fcmp ult", 1;
    "ugt" "compare" Compare, None, "fcmp ugt", 1;
    "ule" "compare" Compare, None, "fcmp ule", 1;
    "uge" "compare" Compare, None, "fcmp uge", 1;
    "one" "equal" Compare, None, "fcmp one", 1;
    "ueq" "equal" Compare, None, "fcmp ueq", 1;
    "class" "class" Classify, None, "llvm.is.fpclass", 4;
    "trunc" "round" Floats(1), Some(Trunc), "llvm.trunc", 3;
    "ceil" "round" Floats(1), Some(Ceil), "llvm.ceil", 2;
    "rint" "round" Floats(1), Some(Round), "llvm.roundeven", 2;
    "round" "round-away" Floats(1), None, "llvm.round", 2;
    "minimum" "minimum" Floats(2), None, "llvm.minimum", 3;
    "maximum" "minimum" Floats(2), None, "llvm.maximum", 3;
    "to_int" "to-int" ToInteger, Some(ToI32), "fptosi", 3;
    "to_uint" "to-int" ToInteger, Some(ToU32), "fptoui", 2;
    "to_int_sat" "to-int-sat" ToInteger, None, "llvm.fptosi.sat", 1;
    "from_int" "from-int" FromInteger, Some(ToF32), "sitofp", 3;
    "from_uint" "from-int" FromInteger, Some(ToU32), "uitofp", 2;
    "from_bool" "from-bool" FromBool, Some(ToF32), "uitofp", 4;
    "xor" "bits" Integers, Some(Xor), "xor", 4;
    "and" "bits" Integers, Some(And), "and", 4;
    "or" "bits" Integers, Some(Or), "or", 3;
    "both" "logic" Bools, Some(And), "and", 6;
    "either" "logic" Bools, Some(Or), "or", 6;
    "lane" "lanes" Lane, Some(Select), "extractelement", 6;
    "pair" "lanes" Pair, Some(Select), "insertelement", 6;
    "saturate" "clamp" Floats(1), Some(Saturate), "", 8;
    "clamp" "clamp" Floats(3), Some(Clamp), "", 5;
    "sign" "sign" Floats(1), Some(Sign), "", 5;
    "step" "step" Floats(2), Some(Step), "", 4;
    "fract" "fract" Floats(1), Some(Fract), "llvm.amdgcn.fract", 3;
    "mix" "mix" Floats(3), Some(Mix), "", 3;
    "muladd" "fma" Floats(3), None, "llvm.fmuladd", 3;
    "med3" "med3" Floats(3), None, "llvm.amdgcn.fmed3", 4, NoDouble;
    "mul_legacy" "mul-legacy" Floats(2), None, "llvm.amdgcn.fmul.legacy", 4, OnlySingle;
    "fma_legacy" "fma-legacy" Floats(3), None, "llvm.amdgcn.fma.legacy", 2, OnlySingle;
    "significand" "frexp" Floats(1), Some(FrexpFract), "llvm.amdgcn.frexp.mant", 1;
    "rcp" "rcp" Floats(1), None, "llvm.amdgcn.rcp", 3;
    "rsqrt" "rsqrt" Floats(1), Some(InverseSqrt), "llvm.amdgcn.rsq", 2;
    "exp2" "exp" Floats(1), Some(Exp2), "llvm.exp2", 2, NoDouble;
    "exp" "exp" Floats(1), Some(Exp), "llvm.exp", 1, NoDouble;
    "exp10" "exp10" Floats(1), None, "llvm.exp10", 1, NoDouble;
    "log2" "log" Floats(1), Some(Log2), "llvm.log2", 2, NoDouble;
    "log" "log" Floats(1), Some(Log), "llvm.log", 1, NoDouble;
    "pow" "pow" Floats(2), Some(Pow), "", 2, NoDouble;
    "sin" "sine" Floats(1), Some(Sin), "", 1, NoDouble;
    "cos" "sine" Floats(1), Some(Cos), "", 1, NoDouble;
    "tanh" "tanh" Floats(1), Some(Tanh), "", 1, NoDouble;
    "atan" "atan" Floats(1), Some(Atan), "", 1, NoDouble;
    "quantize" "quantize" Floats(1), Some(QuantizeToF16), "", 2, OnlySingle;
    "rem" "rem" Floats(2), Some(Rem), "frem", 2;
}

/// An operator at certain types.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// Its place in [`OPERATORS`].
    pub operator: usize,
    pub args: Vec<Type>,
    pub result: Type,
    /// The F that it was made for.
    pub float: Type,
}

/// The float types of programs, the commonest first.
pub const FLOATS: [Type; 5] = [
    Type { scalar: Scalar::F32, lanes: 1 },
    Type { scalar: Scalar::F16, lanes: 1 },
    Type { scalar: Scalar::F64, lanes: 1 },
    Type { scalar: Scalar::F16, lanes: 2 },
    Type { scalar: Scalar::F32, lanes: 2 },
];

fn bits(ty: Type) -> u32 {
    ty.scalar.width() * ty.lanes as u32
}

impl Operator {
    pub fn is_in(&self, language: Language) -> bool {
        match language {
            Language::Wgsl => self.wgsl.is_some(),
            Language::Llvm => !self.llvm.is_empty(),
        }
    }

    /// Whether an instruction's fast-math flags bear on it.
    pub fn takes_flags(&self) -> bool {
        matches!(
            self.signature,
            Signature::Floats(_) | Signature::Compare | Signature::Choose | Signature::Scale
        )
    }

    fn types(&self, float: Type, language: Language) -> Vec<(Vec<Type>, Type)> {
        let with = |scalar: Scalar| Type::new(scalar, float.lanes);
        let test = with(Scalar::Bool);
        let integer = with(Scalar::I32);
        let is_single = float.scalar == Scalar::F32;
        let is_instruction = language == Language::Llvm && self.llvm.starts_with("llvm.amdgcn");
        match (self.signature, self.widths) {
            (_, Widths::NoDouble) if float.scalar == Scalar::F64 => vec![],
            (_, Widths::OnlySingle) if !is_single => vec![],
            _ if is_instruction && float.lanes > 1 => vec![],
            (Signature::Floats(count), _) => vec![(vec![float; count], float)],
            (Signature::Compare, _) => vec![(vec![float; 2], test)],
            (Signature::Classify, _) => vec![(vec![float, Type::new(Scalar::U32, 1)], test)],
            (Signature::Choose, _) => vec![(vec![test, float, float], float)],
            (Signature::Scale, _) => vec![(vec![float, integer], float)],
            (Signature::Convert, _) => {
                let others = FLOATS
                    .into_iter()
                    .filter(|other| other.lanes == float.lanes && *other != float);
                others.map(|other| (vec![float], other)).collect()
            }
            (Signature::ToInteger, _) => vec![(vec![float], integer)],
            (Signature::FromInteger, _) => vec![(vec![integer], float)],
            (Signature::FromBool, _) => vec![(vec![test], float)],
            (Signature::Bitcast, _) => {
                let integers = [1, 2].map(|lanes| Type::new(Scalar::I32, lanes));
                let is_alike = |other: &Type| bits(*other) == bits(float) && *other != float;
                // WGSL has no bitcast of an f64 but to a u64.
                let is_spelt = |other: &Type| {
                    language == Language::Llvm
                        || other.scalar.width().max(float.scalar.width()) < 64
                };
                let floats = FLOATS
                    .into_iter()
                    .filter(is_alike)
                    .filter(is_spelt)
                    .map(|other| (vec![float], other));
                let integers = integers.into_iter().filter(is_alike).filter(is_spelt);
                floats
                    .chain(integers.flat_map(|other| [(vec![float], other), (vec![other], float)]))
                    .collect()
            }
            (Signature::Integers, _) if is_single => vec![(vec![integer; 2], integer)],
            (Signature::Bools, _) if is_single => vec![(vec![test; 2], test)],
            (Signature::Lane, _) if float.lanes > 1 => {
                vec![(vec![float], Type::new(float.scalar, 1))]
            }
            (Signature::Pair, _) if float.lanes > 1 => {
                vec![(vec![Type::new(float.scalar, 1); 2], float)]
            }
            _ => vec![],
        }
    }
}

impl Form {
    pub fn operator(&self) -> &'static Operator {
        &OPERATORS[self.operator]
    }

    pub fn formats(&self) -> impl Iterator<Item = Format> {
        self.args.iter().chain([&self.result]).filter_map(|ty| ty.scalar.format())
    }
}

/// Every form that a language has, by float type and then by operator.
pub fn forms(language: Language) -> &'static [Form] {
    static FORMS: [OnceLock<Vec<Form>>; 2] = [const { OnceLock::new() }; 2];
    FORMS[language as usize].get_or_init(|| {
        let mut all = vec![];
        for float in FLOATS {
            for (operator, own) in
                OPERATORS.iter().enumerate().filter(|(_, own)| own.is_in(language))
            {
                all.extend(own.types(float, language).into_iter().map(|(args, result)| Form {
                    operator,
                    args,
                    result,
                    float,
                }));
            }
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

impl Language {
    /// The one in which a device is hunted.
    pub fn of(device: &DeviceInfo) -> Self {
        if device.kind == DeviceKind::Llc { Self::Llvm } else { Self::Wgsl }
    }
}
