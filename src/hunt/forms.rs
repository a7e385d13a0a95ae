//! Gives each operator the types that it can have in a language.

use super::operators::{Formats, OPERATORS, Operator, OperatorId, TypeRule, Written};
use crate::device::{DeviceInfo, DeviceKind};
use crate::float::{Format, Scalar, Type};
use crate::ir::Op;
use crate::lang::Language;
use itertools::Itertools;
use std::sync::OnceLock;

/// An operator at certain types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Overload {
    pub operator: OperatorId,
    pub args: Vec<Type>,
    pub result: Type,
    /// The one of [`BASES`] that it was made for.
    pub base: Type,
}

const fn base(scalar: Scalar, lanes: usize, weight: u32) -> (Type, u32) {
    (Type { scalar, lanes }, weight)
}

/// The types that programs start from, the commonest first, with how often random ones do.
#[rustfmt::skip]
pub const BASES: [(Type, u32); 24] = {
    use Scalar::*;
    [
        base(F32, 1, 40), base(F16, 1, 18), base(F64, 1, 8), base(F16, 2, 12), base(F32, 2, 6),
        base(Bf16, 1, 6), base(Bf16, 2, 4),
        base(I32, 1, 10), base(I16, 1, 6), base(I8, 1, 3), base(I64, 1, 4), base(I16, 2, 3),
        base(F32, 3, 1), base(F32, 4, 1), base(F16, 3, 2), base(F16, 4, 2), base(F64, 2, 1),
        base(F16, 8, 1), base(F32, 8, 1), base(Bf16, 3, 1), base(Bf16, 4, 1),
        base(I32, 2, 1), base(I8, 4, 1), base(I16, 3, 1),
    ]
};

const INTEGERS: [Scalar; 4] = [Scalar::I32, Scalar::I16, Scalar::I8, Scalar::I64];

/// The language in which a device is hunted.
pub fn language_of(device: &DeviceInfo) -> Language {
    match device.kind {
        DeviceKind::Llc => Language::Llvm,
        _ => Language::Wgsl,
    }
}

fn has(language: Language, ty: Type) -> bool {
    language.traits().has_bfloat || ty.is_in_wgsl()
}

/// Those of [`BASES`] that a language has.
pub fn bases(language: Language) -> impl Iterator<Item = (Type, u32)> {
    BASES.into_iter().filter(move |&(ty, _)| has(language, ty))
}

fn bits(ty: Type) -> u32 {
    ty.scalar.width() * ty.lanes as u32
}

type Types = Vec<(Vec<Type>, Type)>;

fn bitcasts(float: Type, language: Language) -> Types {
    // WGSL has no bitcast of an f64 but to a u64.
    let is_spelt = |other: Type| {
        language.traits().has_bfloat || other.scalar.width().max(float.scalar.width()) < 64
    };
    let others = bases(language).map(|(other, _)| other);
    let fitting =
        others.filter(|&other| bits(other) == bits(float) && other != float && is_spelt(other));
    let ways = |other: Type| {
        let back = other.scalar.format().is_none().then_some((vec![other], float));
        [(vec![float], other)].into_iter().chain(back)
    };
    fitting.flat_map(ways).collect()
}

impl Operator {
    fn integer_types(&self, ty: Type) -> Types {
        let test = Type::new(Scalar::Bool, ty.lanes);
        let resized = |order| {
            let others =
                INTEGERS.into_iter().filter(|other| other.width().cmp(&ty.scalar.width()) == order);
            others.map(|other| (vec![ty], Type::new(other, ty.lanes))).collect()
        };
        match self.signature {
            TypeRule::Integers(count) => vec![(vec![ty; count], ty)],
            TypeRule::CompareIntegers => vec![(vec![ty; 2], test)],
            TypeRule::ChooseInteger => vec![(vec![test, ty, ty], ty)],
            TypeRule::Widen => resized(std::cmp::Ordering::Greater),
            TypeRule::Narrow => resized(std::cmp::Ordering::Less),
            _ => vec![],
        }
    }

    fn float_types(&self, float: Type, language: Language) -> Types {
        let with = |scalar: Scalar| Type::new(scalar, float.lanes);
        let (test, word, lane) = (with(Scalar::Bool), with(Scalar::I32), Type::from(float.scalar));
        let is_single = float.scalar == Scalar::F32;
        let integers = INTEGERS.map(with).into_iter();
        match self.signature {
            TypeRule::Floats(count) => vec![(vec![float; count], float)],
            TypeRule::Compare => vec![(vec![float; 2], test)],
            TypeRule::Classify => vec![(vec![float, Type::new(Scalar::U32, 1)], test)],
            TypeRule::Choose => vec![(vec![test, float, float], float)],
            TypeRule::Scale => vec![(vec![float, word], float)],
            TypeRule::Convert => {
                let others = bases(language).map(|(other, _)| other).filter(|&other| {
                    other.scalar.format().is_some()
                        && other.lanes == float.lanes
                        && bits(other) != bits(float)
                });
                others.map(|other| (vec![float], other)).collect()
            }
            TypeRule::ToHalf if is_single => vec![(vec![float], with(Scalar::F16))],
            // `lrint` gives a C `long`.
            TypeRule::ToInteger if self.widths == Formats::OnlyScalar => {
                vec![(vec![float], word), (vec![float], with(Scalar::I64))]
            }
            TypeRule::ToInteger => integers.map(|integer| (vec![float], integer)).collect(),
            TypeRule::Exponent => vec![(vec![float], word)],
            TypeRule::FromInteger => integers.map(|integer| (vec![integer], float)).collect(),
            TypeRule::FromBool => vec![(vec![test], float)],
            TypeRule::Bitcast => bitcasts(float, language),
            TypeRule::Bools if is_single => vec![(vec![test; 2], test)],
            TypeRule::Lane | TypeRule::Reduce if float.lanes > 1 => vec![(vec![float], lane)],
            TypeRule::Pair if float.lanes > 1 => vec![(vec![lane; 2], float)],
            TypeRule::Shuffle if float.lanes > 1 => vec![(vec![float; 2], float)],
            _ => vec![],
        }
    }

    fn types(&self, base: Type, language: Language) -> Types {
        let is_brain = base.scalar == Scalar::Bf16;
        let is_lacking = match (self.written(language), self.widths) {
            (Written::Lacks, _) => true,
            (Written::Is(op), _) if Op::is_amdgcn(op) && (base.lanes > 1 || is_brain) => true,
            (Written::Library(_), _) if is_brain => true,
            (_, Formats::NoDouble) => base.scalar == Scalar::F64,
            (_, Formats::OnlySingle) => base.scalar != Scalar::F32,
            (_, Formats::OnlyScalar) => base.lanes > 1,
            (_, Formats::All) => false,
        };
        let mut all = match base.scalar.format() {
            _ if is_lacking => vec![],
            Some(_) => self.float_types(base, language),
            None => self.integer_types(base),
        };
        all.retain(|(args, result)| args.iter().chain([result]).all(|&ty| has(language, ty)));
        all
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

/// Every form that a language has, by base type and then by operator.
pub fn forms(language: Language) -> &'static [Overload] {
    static FORMS: [OnceLock<Vec<Overload>>; 2] = [const { OnceLock::new() }; 2];
    FORMS[language as usize].get_or_init(|| {
        let mut all = vec![];
        for ((base, _), (at, row)) in
            bases(language).cartesian_product(OPERATORS.iter().enumerate())
        {
            let form = |(args, result)| Overload { operator: at.into(), args, result, base };
            all.extend(row.types(base, language).into_iter().map(form));
        }
        all
    })
}

/// Those of one operator.
pub fn forms_of(operator: OperatorId, language: Language) -> &'static [&'static Overload] {
    static GROUPS: [OnceLock<Vec<Vec<&Overload>>>; 2] = [const { OnceLock::new() }; 2];
    let group = |at| forms(language).iter().filter(|form| form.operator == at).collect();
    &GROUPS[language as usize].get_or_init(|| (0..OPERATORS.len()).map(group).collect())
        [operator.index()]
}
