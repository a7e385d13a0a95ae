//! Defines what the fuzzer mutates and shrinks: a few typed steps, of which the last is the result.

use super::constants::constants;
use super::forms::{Overload, forms_of};
use super::marks::Marks;
use super::operators::{OPERATORS, Operator, OperatorId, TypeRule};
use crate::float::{Scalar, Type};
use crate::lang::Language;
use itertools::Itertools;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arg {
    Operand(usize, Type),
    Step(usize),
    /// The same bits in every lane.
    Constant(u64, Type),
}

impl Arg {
    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Constant(..))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub operator: OperatorId,
    pub args: Vec<Arg>,
    pub result: Type,
    pub marks: Marks,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub steps: Vec<Step>,
}

impl Step {
    pub fn new(form: &Overload, args: Vec<Arg>) -> Self {
        Self { operator: form.operator, args, result: form.result, marks: Marks::empty() }
    }

    pub fn operator(&self) -> &'static Operator {
        &OPERATORS[self.operator.index()]
    }
}

impl Program {
    pub fn type_of(&self, arg: Arg) -> Type {
        match arg {
            Arg::Operand(_, ty) | Arg::Constant(_, ty) => ty,
            Arg::Step(at) => self.steps[at].result,
        }
    }

    pub fn args(&self) -> impl Iterator<Item = Arg> {
        self.steps.iter().flat_map(|step| step.args.iter().copied())
    }

    /// Each operand once, in the order of their first uses.
    pub fn operands(&self) -> Vec<Arg> {
        self.args().filter(|arg| matches!(arg, Arg::Operand(..))).unique().collect()
    }

    pub fn constants(&self) -> Vec<Arg> {
        self.args().filter(Arg::is_constant).unique().collect()
    }

    /// The type of each argument, and then of each step.
    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.args().map(|arg| self.type_of(arg)).chain(self.steps.iter().map(|step| step.result))
    }

    /// Each type of number once.
    pub fn numbers(&self) -> Vec<Type> {
        self.types()
            .filter(|ty| !matches!(ty.scalar, Scalar::Bool | Scalar::U32))
            .unique()
            .collect()
    }

    /// Those of all its steps.
    pub fn marks(&self) -> Marks {
        self.steps.iter().map(|step| step.marks).collect()
    }

    /// Those that a step can have in LLVM IR.
    pub fn possible_marks(&self, step: &Step) -> Marks {
        let operands = || step.args.iter().filter(|arg| matches!(arg, Arg::Operand(..)));
        let is_float = |&arg: &Arg| self.type_of(arg).scalar.format().is_some();
        let mut marks = step.operator().flags() | Marks::KERNELS;
        marks.set(Marks::BRANCH, step.operator().signature.chooses() && step.result.lanes == 1);
        marks.set(Marks::INREG, operands().next().is_some());
        marks.set(Marks::promises(), operands().any(is_float));
        marks
    }

    /// Without the marks that have lost their meaning.
    fn with_possible_marks(mut self) -> Self {
        for at in 0..self.steps.len() {
            let possible = self.possible_marks(&self.steps[at]);
            self.steps[at].marks &= possible;
        }
        self
    }

    /// An operand that it does not have yet.
    pub fn fresh(&self, ty: Type) -> Arg {
        let number = |arg| if let Arg::Operand(at, _) = arg { at + 1 } else { 0 };
        Arg::Operand(self.args().map(number).max().unwrap_or(0), ty)
    }

    pub fn push(&mut self, step: Step) -> Arg {
        self.steps.push(step);
        Arg::Step(self.steps.len() - 1)
    }

    pub fn map_args(&self, mut change: impl FnMut(Arg) -> Arg) -> Self {
        let mut changed = self.clone();
        for arg in changed.steps.iter_mut().flat_map(|step| &mut step.args) {
            *arg = change(*arg);
        }
        changed
    }

    /// With `new` in each place of `old`.
    pub fn with(&self, old: Arg, new: Arg) -> Self {
        self.map_args(|arg| if arg == old { new } else { arg })
    }

    /// The program that computes one step, in the one spelling that all like it share.
    pub fn ending_at(&self, last: usize) -> Self {
        let mut tidy = Self::default();
        self.copy(Arg::Step(last), &mut tidy, &mut HashMap::new());
        let operands = tidy.operands();
        tidy.map_args(|arg| match operands.iter().position(|&operand| operand == arg) {
            Some(at) => Arg::Operand(at, tidy.type_of(arg)),
            None => arg,
        })
        .with_possible_marks()
    }

    pub fn tidy(&self) -> Self {
        self.ending_at(self.steps.len() - 1)
    }

    fn copy(&self, arg: Arg, tidy: &mut Self, copies: &mut HashMap<usize, Arg>) -> Arg {
        let Arg::Step(at) = arg else { return arg };
        if let Some(&copy) = copies.get(&at) {
            return copy;
        }
        let args = self.steps[at].args.iter().map(|&arg| self.copy(arg, tidy, copies)).collect();
        let copy = tidy.push(Step { args, ..self.steps[at].clone() });
        copies.insert(at, copy);
        copy
    }

    /// The form that a step has in a language, if its types are valid there.
    pub fn form(&self, step: &Step, language: Language) -> Option<&'static Overload> {
        let types = || step.args.iter().map(|&arg| self.type_of(arg));
        forms_of(step.operator, language)
            .iter()
            .copied()
            .find(|form| form.result == step.result && form.args.iter().copied().eq(types()))
    }

    /// Whether a language can spell it, and it leaves something to be done at run time.
    pub fn is_valid(&self, language: Language) -> bool {
        let is_valid = |step: &Step| {
            let has_mask = step.operator().signature != TypeRule::Classify
                || step.args.get(1).is_some_and(Arg::is_constant);
            self.form(step, language).is_some()
                && has_mask
                && (step.marks.is_empty() || language.traits().states_arithmetic)
                && !step.args.iter().all(Arg::is_constant)
        };
        let operators = || self.steps.iter().map(Step::operator);
        // A function's float operations are constrained all or none.
        let is_consistent = !operators().any(Operator::is_constrained)
            || operators().all(|operator| operator.is_constrained() || operator.is_quiet());
        let has_storable_result = |last: &Step| {
            last.result.scalar != Scalar::Bool || !self.marks().intersects(Marks::KERNELS)
        };
        self.steps.last().is_some_and(has_storable_result)
            && is_consistent
            && self.steps.iter().all(is_valid)
            && self.operands().len() <= MOST_OPERANDS
    }

    /// Lower for a program that a person would rather read.
    pub fn complexity(&self) -> [usize; 7] {
        let sum = |measure: fn(&Step) -> usize| self.steps.iter().map(measure).sum();
        let kinds =
            |is_counted: fn(&Type) -> bool| self.types().filter(is_counted).unique().count();
        let rank = |arg| match arg {
            Arg::Constant(bits, ty) => {
                constants(ty.scalar).iter().position(|&known| known == bits).unwrap_or(99)
            }
            _ => 0,
        };
        [
            self.steps.len(),
            self.types().map(|ty| ty.lanes - 1).unique().sum::<usize>()
                + sum(|step| {
                    step.marks.iter().count() + usize::from(step.marks.contains(Marks::LOADED))
                }),
            self.args().filter(Arg::is_constant).count(),
            kinds(|ty| ty.scalar.width() != 32),
            sum(|step| step.operator.index()),
            self.args().map(rank).sum(),
            MOST_OPERANDS.saturating_sub(self.operands().len()),
        ]
    }
}

pub const MOST_STEPS: usize = 6;
pub const MOST_OPERANDS: usize = 4;
