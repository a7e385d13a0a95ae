//! The contract of a function in LLVM IR: each step by its own flags, along every path that a
//! permitted value could take.

mod exact;
mod rules;
mod step;

use super::set::{Permitted, Set};
use crate::llvm::{
    Environment, Exit, Flags, Function, Initial, Kind, Operation, Reg, STEP_LIMIT, Step,
};
use crate::vocabulary::{Mode, Rule};
use std::sync::{Arc, OnceLock};
use step::{Known, Reading};

const MOST_PATHS: usize = 32;

pub struct FunctionContract {
    pub function: Arc<Function>,
    environment: Environment,
    flags: Flags,
    /// The registers of each `canonicalize` that LLVM may drop.
    droppable: Vec<Reg>,
    /// For each lane of the result.
    traits: Vec<OnceLock<rules::Traits>>,
}

struct Path {
    block: usize,
    registers: Vec<Known>,
}

/// LangRef lets a `canonicalize` go if only float operations use its result, and so none of its bits
/// can be seen.
fn droppable(function: &Function) -> Vec<Reg> {
    let canonical: Vec<_> =
        function.steps().filter(|step| step.operation == Operation::Canonicalize).collect();
    if canonical.is_empty() {
        return vec![];
    }
    let looks_at_bits = |step: &&Step| {
        matches!(step.operation, Operation::Reinterpret | Operation::Class | Operation::CopySign)
    };
    let seen = function.steps().filter(looks_at_bits).flat_map(|step| step.args.clone());
    let seen = seen.chain(function.outputs.iter().map(|output| output.register));
    let is_seen = function.sources_of(seen, |step| step.operation.keeps_bits());
    canonical.iter().map(|step| step.target).filter(|&target| !is_seen[target]).collect()
}

impl FunctionContract {
    pub fn new(function: &Arc<Function>, mode: Mode) -> Self {
        Self {
            function: function.clone(),
            environment: function.environment.in_mode(mode),
            flags: function.flags(),
            droppable: droppable(function),
            traits: vec![OnceLock::new(); function.outputs.len()],
        }
    }

    /// The permitted values of each lane of the result.
    pub fn permitted(&self, case: &[u64]) -> Vec<Permitted> {
        self.walk(case, false).unwrap_or_else(|rule| vec![Err(rule); self.function.outputs.len()])
    }

    /// The same, if each step that has no error bound is still near its true value.
    pub fn near(&self, case: &[u64]) -> Vec<Permitted> {
        self.walk(case, true).unwrap_or_else(|rule| vec![Err(rule); self.function.outputs.len()])
    }

    fn walk(&self, case: &[u64], expects_near: bool) -> Result<Vec<Permitted>, Rule> {
        let function = &self.function;
        let start = |&(kind, initial): &(Kind, Initial)| match initial.bits(kind, case) {
            Some(bits) => Known::of(Ok(Set::point(kind.rank(bits)))),
            None if initial == Initial::Undef => Known::of(Err(Rule::LlvmUndefined)),
            None => Known::of(Err(Rule::LlvmPoison)),
        };
        let mut paths =
            vec![Path { block: 0, registers: function.registers.iter().map(start).collect() }];
        let mut lanes: Vec<Permitted> = vec![Ok(Set::default()); function.outputs.len()];
        let mut reading = Reading {
            environment: self.environment,
            reassociates: self.flags.contains(Flags::REASSOC),
            has_nan_bits: false,
            expects_near,
            droppable: &self.droppable,
        };
        let mut steps = 0;
        let mut forks = 0;
        while let Some(Path { block: at, mut registers }) = paths.pop() {
            let block = &function.blocks[at];
            steps += block.steps.len() + 1;
            if steps > 2 * STEP_LIMIT || forks > MOST_PATHS {
                return Err(Rule::Untraceable);
            }
            for step in &block.steps {
                registers[step.target] = reading.apply(step, &registers)?;
            }
            let targets = match &block.exit {
                Exit::Unreachable => return Err(Rule::LlvmPoison),
                Exit::Switch(value, cases, otherwise) => {
                    let kind = function.registers[*value].0;
                    let mut rest = registers[*value].permitted.clone()?;
                    let mut targets: Vec<_> = cases
                        .iter()
                        .filter(|case| rest.contains(kind.rank(case.0)))
                        .map(|case| case.1)
                        .collect();
                    cases
                        .iter()
                        .for_each(|case| rest.remove((kind.rank(case.0), kind.rank(case.0))));
                    targets.extend((!rest.spans().is_empty()).then_some(*otherwise));
                    targets
                }
                exit => exit.targets(),
            };
            if targets.is_empty() {
                for (lane, output) in lanes.iter_mut().zip(&function.outputs) {
                    let returned = &registers[output.register].permitted;
                    *lane = lane.clone().and_then(|set| Ok(set.union(&returned.clone()?)));
                }
            }
            forks += targets.len().saturating_sub(1);
            for (target, mut registers) in
                targets.iter().zip(std::iter::repeat_n(registers, targets.len()))
            {
                let moved: Vec<_> = function.blocks[*target]
                    .moves(at)
                    .map(|(from, to)| (to, registers[from].clone()))
                    .collect();
                moved.into_iter().for_each(|(to, known)| registers[to] = known);
                paths.push(Path { block: *target, registers });
            }
        }
        Ok(lanes)
    }

    /// Whether there may be numbers for which it permits any result.
    pub fn may_be_unbounded(&self) -> bool {
        self.flags.intersects(Flags::AFN | Flags::REASSOC)
            || self.function.steps().any(|step| {
                matches!(step.operation, Operation::Powi | Operation::Transcendental(_))
            })
    }

    /// Whether it has no flag, bound or denormal mode that lets it give more than one number.
    pub fn is_exact(&self) -> bool {
        let is_open = |step: &Step| {
            step.ulps > 0.0
                || matches!(
                    step.operation,
                    Operation::MulAdd
                        | Operation::Extreme { .. }
                        | Operation::Transcendental(_)
                        | Operation::Powi
                )
        };
        !self.flags.intersects(Flags::FAST - Flags::NNAN - Flags::NINF)
            && self.environment.is_ieee_on_subnormals()
            && !self.function.steps().any(is_open)
    }
}
