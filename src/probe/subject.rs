//! Defines a probe: one function that is under test, at one type.

use super::Source;
use crate::float::{Format, Hex, Kind, Lanes, Scalar, Type, Value};
use crate::ir::Oracle;
use crate::ir::{Function, Op, Opcode, Param, Spelling};
use crate::lang::{Language, Traits};
use crate::vocabulary::{ProbeId, Variant};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// For each entry of a case, the first and the last rank that it may have, if the user says.
pub type Bounds = Vec<Option<(i64, i64)>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub name: String,
    /// The type that `T` stood for.
    pub ty: Type,
    pub params: Vec<Param>,
    pub source: Source,
    /// Its meaning. With an open loop, this only lists what it computes.
    pub body: Arc<Function>,
    /// Empty if no operand has a range. Cases are chosen within these.
    #[serde(skip)]
    pub bounds: Bounds,
}

impl Probe {
    pub fn new(name: &str, ty: Type, params: Vec<Param>, body: Function) -> Self {
        Self {
            name: name.into(),
            ty,
            params,
            source: Source::Instructions,
            body: body.into(),
            bounds: vec![],
        }
    }

    /// The probe that gives its one operand back.
    pub fn copy(ty: Type) -> Self {
        let mut body = Function::default();
        body.results = vec![body.push(ty, Opcode::Input(0), &[])];
        Self::new("transport", ty, vec![Param { name: "a".into(), ty }], body)
    }

    pub fn language(&self) -> Language {
        match self.body.environment {
            Some(_) => Language::Llvm,
            None if self.body.is_spirv => Language::Spirv,
            None => Language::Wgsl,
        }
    }

    pub(crate) fn traits(&self) -> &'static Traits {
        self.language().traits()
    }

    /// Whether a loop's length depends on the operands, so that only [`Self::unrolled`] gives its value.
    pub fn has_open_loop(&self) -> bool {
        self.source.user_text().is_some_and(|text| text.has_open_loop())
    }

    /// Whether a compiler can be given it only with a loop, since that is open or too long to unroll.
    pub fn keeps_a_loop(&self) -> bool {
        let is_long = self.body.instructions.len() > crate::lang::wgsl::MOST_INSTRUCTIONS;
        self.has_open_loop() || (is_long && self.source.wgsl().is_some())
    }

    pub fn workgroup(&self) -> Option<&crate::ir::Workgroup> {
        self.source.user_text()?.workgroup()
    }

    /// What is wrong with a workgroup's code, if a case shows that.
    pub fn defect(&self, case: &[u64]) -> Option<String> {
        Some(self.source.user_text()?.halt(case).filter(|halt| halt.is_defect())?.to_string())
    }

    /// For the parts of a workgroup's results, one probe that is unrolled to all of them at once.
    pub fn joined(parts: &[&Self]) -> Option<Self> {
        let texts: Option<Vec<_>> = parts.iter().map(|part| part.source.spirv()).collect();
        Some(Self {
            source: Source::Spirv(crate::lang::spirv::FunctionModule::joined(&texts?)?.into()),
            ..parts[0].clone()
        })
    }

    /// Whether cases can take different ways through it, or it stores to variables.
    pub fn has_control_flow(&self) -> bool {
        !self.body.blocks.is_empty() || self.has_open_loop()
    }

    /// Its instructions along the way of the one case that the oracle knows, with the conditions that were
    /// decided on that way. `None` if it has no text to follow, or if that is over the step limit.
    pub fn unrolled(&self, oracle: &mut dyn Oracle) -> Option<Function> {
        self.source.user_text()?.unroll(&self.params, oracle)
    }

    /// Why a variant would compile nothing new of it, or could not be run, if that is so.
    pub fn lacks_variant(&self, variant: Variant) -> Option<&'static str> {
        if self.is_abstract() && variant != Variant::Literal {
            return Some("only a literal can be an abstract number");
        } else if variant == Variant::Specialized && !self.traits().is_spirv {
            return Some("only SPIR-V has specialization constants");
        }
        self.source.user_text()?.lacks_variant(variant, &self.body)
    }

    pub fn is_abstract(&self) -> bool {
        self.source == Source::Abstract
    }

    pub fn id(&self) -> ProbeId {
        ProbeId::new(&self.name, self.ty)
    }

    pub fn result(&self) -> Type {
        self.body.result()
    }

    /// The type of each entry of a case.
    pub fn inputs(&self) -> impl Iterator<Item = Scalar> + '_ {
        self.params.iter().flat_map(|param| std::iter::repeat_n(param.ty.scalar, param.ty.lanes))
    }

    /// Where an operand's lanes lie in a case.
    pub fn lanes_of(&self, operand: usize) -> std::ops::Range<usize> {
        let start = Param::first_input(&self.params, operand);
        start..start + self.params[operand].ty.lanes
    }

    /// The operand that an entry of a case belongs to.
    pub fn operand_of(&self, input: usize) -> usize {
        Param::of_input(&self.params, input).0
    }

    pub fn operands(&self, case: &[u64]) -> Vec<Value> {
        let value =
            |(index, param): (usize, &Param)| Value::new(param.ty, &case[self.lanes_of(index)]);
        self.params.iter().enumerate().map(value).collect()
    }

    /// A case's operands as a report holds them.
    pub fn hex_operands(&self, case: &[u64]) -> Vec<Hex> {
        self.operands(case).iter().map(Value::hex).collect()
    }

    pub fn hex_result(&self, lanes: Lanes) -> Hex {
        Value { ty: self.result(), lanes }.hex()
    }

    /// The case with each entry that is out of its bounds moved to one of their ends, or to some value between them.
    pub fn confined(&self, mut case: Vec<u64>) -> Vec<u64> {
        for ((bits, scalar), span) in case.iter_mut().zip(self.inputs()).zip(&self.bounds) {
            let Some((first, last)) =
                span.filter(|&(first, last)| !(first..=last).contains(&scalar.rank(*bits)))
            else {
                continue;
            };
            let mixed = xxhash_rust::xxh3::xxh3_64(&bits.to_le_bytes());
            let rank = match (mixed % 8, scalar.format()) {
                (0, _) => first,
                (1, _) => last,
                // Most ranks are of tiny numbers, so these are spread by value.
                (2..6, Some(format)) => {
                    let ([low, high], share) = (
                        [first, last].map(|rank| format.to_f64(format.at_rank(rank))),
                        (mixed >> 11) as f64 / (1u64 << 53) as f64,
                    );
                    format.rank(format.nearest(low * (1.0 - share) + high * share))
                }
                _ => first.wrapping_add(
                    (mixed >> 3).checked_rem(last.abs_diff(first)).unwrap_or(0) as i64,
                ),
            };
            *bits = scalar.at_rank(rank.clamp(first, last));
        }
        case
    }

    /// The most special kind of float among a case's operands.
    pub fn kind_of(&self, case: &[u64]) -> Kind {
        let kinds =
            self.inputs().zip(case).filter_map(|(ty, &bits)| Some(Kind::of(ty.format()?, bits)));
        kinds.max().unwrap_or(Kind::Normal)
    }

    pub fn scalars(&self) -> BTreeSet<Scalar> {
        let computed = self.body.instructions.iter().map(|instruction| instruction.to());
        let in_text = self.source.user_text().into_iter().flat_map(|text| text.scalars());
        self.inputs().chain(computed).chain(in_text).collect()
    }

    pub fn formats(&self) -> BTreeSet<Format> {
        self.scalars().into_iter().filter_map(Scalar::format).collect()
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> + '_ {
        self.body.ops()
    }

    /// Whether it calls a function of the prelude that stands for something which only LLVM has.
    pub fn needs_llvm(&self) -> bool {
        self.source.text().is_none()
            && self.ops().any(|op| matches!(op.row().spelling, Spelling::Llvm(_)))
    }

    pub fn needs_subgroups(&self) -> bool {
        self.ops().any(Op::is_subgroup)
    }

    /// The same probe over `params`, which must include all that it has.
    pub fn over(&self, params: &[Param]) -> Self {
        let mut moved = Self { params: params.into(), ..self.clone() };
        for instruction in &mut Arc::make_mut(&mut moved.body).instructions {
            if let Opcode::Input(input) = &mut instruction.opcode {
                let (operand, lane) = Param::of_input(&self.params, *input);
                let place = params.iter().position(|param| *param == self.params[operand]);
                *input = Param::first_input(params, place.unwrap_or(operand)) + lane;
            }
        }
        moved
    }

    /// For two functions with fixed signatures: this one over the other's operands, which are matched
    /// by argument and address. `None` if they do not fit.
    pub fn over_operands_of(&self, other: &Self) -> Option<Self> {
        if self.traits().is_spirv || other.traits().is_spirv {
            return self
                .inputs()
                .eq(other.inputs())
                .then(|| Self { params: other.params.clone(), ..self.clone() });
        }
        let (text, body) =
            self.source.llvm()?.over_operands_of(&self.body, other.source.llvm()?)?;
        let source = Source::Llvm(text.into());
        Some(Self { params: other.params.clone(), source, body: body.into(), ..self.clone() })
    }
}
