//! The reference value of one case at a time.

use super::Model;
use crate::error::{Result, bad_input};
use crate::float::{Lanes, Scalar};
use crate::llvm::{Comparison, Evaluation, Function, Kind, Policies, TooLong};
use crate::probe::{
    Builder, Case, Node, NodeKind, Op, Oracle, Probe, Program, Purpose, STEP_LIMIT, Step, StepKind,
    Unit,
};
use crate::softfloat::Policy;
use crate::vocabulary::{Mode, Variant};
use crate::words::count;
use smallvec::SmallVec;
use std::collections::HashMap;
use std::sync::Arc;

/// A probe's program with the policy of each step settled.
#[derive(Clone, Debug)]
pub struct Evaluator {
    pub program: Arc<Program>,
    pub(super) units: Vec<Unit>,
    /// For LLVM IR, whose own attributes take the place of a model.
    function: Option<(Arc<Function>, Policies)>,
    /// For a probe whose loops are unrolled anew for each case.
    looping: Option<Arc<Looping>>,
}

#[derive(Debug)]
struct Looping {
    probe: Probe,
    model: Model,
    variant: Variant,
    mode: Mode,
}

/// Computes one case's values while its loops are unrolled, and so knows which way it goes.
pub struct CaseEvaluator<'a, P> {
    case: &'a [u64],
    policy: P,
    builder: Builder,
    units: Vec<Unit>,
    values: Vec<u64>,
    /// Whether every value so far was a number.
    pub is_finite: bool,
}

impl<'a, P: Fn(&Step) -> Policy> CaseEvaluator<'a, P> {
    pub fn new(probe: &Probe, case: &'a [u64], policy: P) -> Self {
        let builder = Builder::new(&probe.params, Purpose::Reference);
        Self { case, policy, builder, units: vec![], values: vec![], is_finite: true }
    }

    /// The lanes of one of the nodes.
    pub fn value(&mut self, nodes: &[Node], node: usize) -> Lanes {
        let steps = self.builder.extend(nodes);
        for (index, step) in steps.iter().enumerate().skip(self.values.len()) {
            self.units.push(step.unit((self.policy)(step)));
            let bits = match step.kind {
                StepKind::Input(input) => self.case[input],
                _ => value_of(steps, &self.units[index], index, |reg| self.values[reg]),
            };
            self.is_finite &= step.to.format().is_none_or(|format| format.is_finite(bits));
            self.values.push(bits);
        }
        let lanes = self.builder.lanes(node);
        std::array::from_fn(|lane| lanes.get(lane).map_or(0, |&reg| self.values[reg]))
    }
}

impl<P: Fn(&Step) -> Policy> Oracle for CaseEvaluator<'_, P> {
    fn decide(&mut self, nodes: &[Node], node: usize) -> Option<u64> {
        Some(self.value(nodes, node)[0])
    }
}

impl Looping {
    fn new(probe: &Probe, model: &Model, variant: Variant, mode: Mode) -> Option<Arc<Self>> {
        probe
            .follows_each_case()
            .then(|| Self { probe: probe.clone(), model: model.clone(), variant, mode }.into())
    }

    fn evaluate(&self, case: &[u64]) -> Option<Lanes> {
        let case_evaluator = || {
            CaseEvaluator::new(&self.probe, case, |step| {
                self.model.policy(step, self.variant, self.mode)
            })
        };
        let nodes = self.probe.for_one_case(&mut case_evaluator())?.nodes;
        Some(case_evaluator().value(&nodes, nodes.len() - 1))
    }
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
        Self {
            program: program.into(),
            units,
            function: function_of(probe, mode),
            looping: Looping::new(probe, model, variant, mode),
        }
    }

    pub fn ieee(probe: &Probe) -> Self {
        let program = Program::new(probe, Purpose::Reference);
        let units = program.steps.iter().map(|step| step.unit(Policy::IEEE)).collect();
        let looping = probe
            .follows_each_case()
            .then(|| Looping::new(probe, &Model::ieee(), Variant::Runtime, Mode::Default));
        Self {
            program: program.into(),
            units,
            function: function_of(probe, Mode::Default),
            looping: looping.flatten(),
        }
    }

    /// The same, with every step's policy changed.
    pub fn adjusted(&self, change: impl Fn(&mut Policy)) -> Self {
        let mut adjusted = self.clone();
        adjusted.units.iter_mut().for_each(|unit| change(&mut unit.fpu.policy));
        adjusted.function.iter_mut().flat_map(|(_, policies)| policies).for_each(change);
        adjusted
    }

    /// Fails if a loop does not end within the step limit for one of the cases.
    pub fn require_end(&self, name: &str, cases: &[Case]) -> Result<()> {
        let has_loop = self.function.as_ref().is_some_and(|(function, _)| function.has_loop());
        let why = |case: &Case| match &self.looping {
            Some(looping) => looping.evaluate(case).is_none().then(too_many_steps),
            None if has_loop => self.evaluate_function(case)?.err().map(|why| why.to_string()),
            None => None,
        };
        let these = if cases.len() == 1 { "with these operands" } else { "for some operands" };
        cases.iter().find_map(why).map_or(Ok(()), |why| Err(bad_input!("{name}: {these}, {why}")))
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
        } else if let Some(looping) = &self.looping {
            return looping.evaluate(case).unwrap_or_default();
        }
        let values = self.trace(case);
        std::array::from_fn(|lane| self.program.results.get(lane).map_or(0, |&reg| values[reg]))
    }

    /// Each comparison that a case makes, in order. `None` if it does not end, or is undefined.
    pub fn comparisons(&self, case: &[u64]) -> Option<Vec<Comparison>> {
        let mut found = vec![];
        if let Some((function, policies)) = &self.function {
            let evaluation = function.observe(case, policies, |own| found.push(own)).ok()?;
            return (!evaluation.is_undefined).then_some(found);
        }
        let Some(looping) = &self.looping else {
            let values = self.trace(case);
            let steps = self.program.steps.iter().enumerate();
            let of_step = |(at, step): (usize, &Step)| {
                let StepKind::Apply(op) = step.kind else { return None };
                let sides = [values[*step.args.first()?], values[*step.args.get(1)?]];
                comparison([at, 0], op, step.from, sides, values[at])
            };
            return Some(steps.filter_map(of_step).collect());
        };
        let case_evaluator = || CaseEvaluator::new(&looping.probe, case, |_| Policy::IEEE);
        let (nodes, _) = looping.probe.with_conditions(&mut case_evaluator())?;
        let mut values = case_evaluator();
        // Each case has its own nodes, so a comparison goes by its line and its turn there.
        let mut turns = HashMap::<u32, usize>::new();
        for (at, node) in nodes.iter().enumerate() {
            let (&NodeKind::Apply(op), &[a, b]) = (&node.kind, &node.args[..]) else { continue };
            let [a_bits, b_bits, result] = [a, b, at].map(|own| values.value(&nodes, own)[0]);
            let turn = turns.entry(node.line).or_default();
            let own = comparison(
                [node.line as usize, *turn],
                op,
                nodes[a].ty.scalar,
                [a_bits, b_bits],
                result,
            );
            *turn += own.iter().len();
            found.extend(own);
        }
        Some(found)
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
        value_of(&self.program.steps, &self.units[index], index, value)
    }
}

fn comparison(
    place: [usize; 2],
    op: Op,
    scalar: Scalar,
    sides: [u64; 2],
    result: u64,
) -> Option<Comparison> {
    use Op::*;
    let holds = match op {
        Eq | Ne | Lt | Le | Gt | Ge | IntEq | IntNe | IntLt | IntLe | IntGt | IntGe => result == 1,
        Min | Max | IntMin | IntMax => result == sides[0],
        _ => return None,
    };
    Some(Comparison { place, kind: Kind::of(scalar), sides, holds })
}

pub fn too_many_steps() -> String {
    format!("a loop does not end within the limit of {} steps", count(STEP_LIMIT as u64))
}

#[inline]
fn value_of(steps: &[Step], unit: &Unit, index: usize, value: impl Fn(usize) -> u64) -> u64 {
    let step = &steps[index];
    let fpu = &unit.fpu;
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
