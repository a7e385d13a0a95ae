//! Defines what the fuzzer mutates and shrinks: a few typed steps, of which the last is the result.

use super::operators::{OPERATORS, Operator, OperatorId, Overload, TypeRule, constants, forms};
use crate::float::Type;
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
    /// Its one fast-math flag, as LLVM names it.
    pub flag: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub steps: Vec<Step>,
}

impl Step {
    pub fn new(form: &Overload, args: Vec<Arg>) -> Self {
        Self { operator: form.operator, args, result: form.result, flag: None }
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

    /// Each float type once.
    pub fn floats(&self) -> Vec<Type> {
        self.types().filter(|ty| ty.scalar.format().is_some()).unique().collect()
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
        forms(language).iter().find(|form| {
            form.operator == step.operator
                && form.result == step.result
                && form.args.iter().copied().eq(types())
        })
    }

    /// Whether a language can spell it, and it leaves something to be done at run time.
    pub fn is_valid(&self, language: Language) -> bool {
        let is_valid = |step: &Step| {
            let has_mask = step.operator().signature != TypeRule::Classify
                || step.args.get(1).is_some_and(Arg::is_constant);
            let may_have_flag = step.flag.is_none()
                || (language.traits().states_arithmetic && step.operator().takes_flags());
            self.form(step, language).is_some()
                && has_mask
                && may_have_flag
                && !step.args.iter().all(Arg::is_constant)
        };
        !self.steps.is_empty()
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
            kinds(|ty| ty.lanes > 1) + sum(|step| step.flag.iter().len()),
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
