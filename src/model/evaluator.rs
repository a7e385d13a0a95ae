//! The reference value of one case at a time.

use super::Model;
use crate::float::Lanes;
use crate::llvm::{Evaluation, Function, Policies, TooLong};
use crate::probe::{Op, Probe, Program, Purpose, StepKind, Unit};
use crate::softfloat::Policy;
use crate::terms::{Mode, Variant};
use smallvec::SmallVec;
use std::sync::Arc;

/// A probe's program with the policy of each step settled.
#[derive(Clone, Debug)]
pub struct Evaluator {
    pub program: Arc<Program>,
    pub(super) units: Vec<Unit>,
    /// For LLVM IR, whose own attributes take the place of a model.
    function: Option<(Arc<Function>, Policies)>,
}

fn function_of(probe: &Probe, mode: Mode) -> Option<(Arc<Function>, Policies)> {
    probe
        .ir
        .as_ref()
        .map(|function| (function.clone(), function.environment.in_mode(mode).policies()))
}

impl Evaluator {
    pub fn new(probe: &Probe, model: &Model, variant: Variant, mode: Mode) -> Self {
        let program = Program::new(probe, Purpose::Reference);
        let units =
            program.steps.iter().map(|step| step.unit(model.policy(step, variant, mode))).collect();
        Self { program: program.into(), units, function: function_of(probe, mode) }
    }

    pub fn ieee(probe: &Probe) -> Self {
        let program = Program::new(probe, Purpose::Reference);
        let units = program.steps.iter().map(|step| step.unit(Policy::IEEE)).collect();
        Self { program: program.into(), units, function: function_of(probe, Mode::Default) }
    }

    /// The same, with every step's policy changed.
    pub fn adjusted(&self, change: impl Fn(&mut Policy)) -> Self {
        let mut adjusted = self.clone();
        adjusted.units.iter_mut().for_each(|unit| change(&mut unit.fpu.policy));
        adjusted.function.iter_mut().flat_map(|(_, policies)| policies).for_each(change);
        adjusted
    }

    pub fn is_llvm(&self) -> bool {
        self.function.is_some()
    }

    /// For LLVM IR, the value together with which of its lanes are defined.
    pub fn evaluate_function(&self, case: &[u64]) -> Option<Result<Evaluation, TooLong>> {
        self.function.as_ref().map(|(function, policies)| function.evaluate(case, policies))
    }

    pub fn evaluate(&self, case: &[u64]) -> Lanes {
        if let Some(evaluation) = self.evaluate_function(case) {
            return evaluation.map(|own| own.lanes).unwrap_or_default();
        }
        let values = self.trace(case);
        std::array::from_fn(|lane| self.program.results.get(lane).map_or(0, |&reg| values[reg]))
    }

    /// The value of every step.
    pub fn trace(&self, case: &[u64]) -> SmallVec<[u64; 16]> {
        let mut values = SmallVec::with_capacity(self.units.len());
        for (index, step) in self.program.steps.iter().enumerate() {
            let value = match step.kind {
                StepKind::Input(input) => case[input],
                _ => self.step(index, |reg| values[reg]),
            };
            values.push(value);
        }
        values
    }

    #[inline]
    pub(super) fn step(&self, index: usize, value: impl Fn(usize) -> u64) -> u64 {
        let (steps, unit) = (&self.program.steps, &self.units[index]);
        let (step, fpu) = (&steps[index], &unit.fpu);
        let args = step.gather(&value);
        match step.kind {
            StepKind::Constant(bits) => bits,
            StepKind::Apply(op @ (Op::Add | Op::Sub)) if fpu.policy.contract => {
                let factors = |side: usize| {
                    let product = &steps[step.args[side]];
                    (product.kind == StepKind::Apply(Op::Mul)).then(|| product.gather(&value))
                };
                let signed = |bits| if op == Op::Sub { fpu.subtrahend(bits) } else { bits };
                match (factors(0), factors(1)) {
                    (Some([x, y, _]), _) => fpu.fused(x, y, signed(args[1])),
                    (_, Some([x, y, _])) => fpu.fused(signed(x), y, args[0]),
                    _ => op.apply(unit, args),
                }
            }
            StepKind::Apply(op) => op.apply(unit, args),
            _ => unreachable!("a reference program has no other steps"),
        }
    }
}
