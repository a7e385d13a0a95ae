//! Searches for operands under which each float operation of a kernel runs, and bears on the result.
//!
//! A kernel's integers choose among its paths, and small changes to a case that gets some way get further.

use super::random::{generator, ordinary_cases};
use super::related::near_constants;
use crate::eval::Evaluator;
use crate::float::Scalar;
use crate::ir::{BlockId, Case, Instruction, ValueId};
use crate::probe::Probe;
use crate::vocabulary::Level;
use rand::RngExt;
use rand::seq::IndexedRandom;
use std::collections::{BTreeSet, HashSet};

#[derive(Clone, Default)]
pub struct Reached {
    /// Each shows an operation that no earlier one does.
    pub cases: Vec<Case>,
    pub operations: usize,
    /// The line of each operation that bears on no case's result.
    pub unreached: Vec<u32>,
}

struct ReachSearch {
    evaluator: Evaluator,
    unreached: BTreeSet<ValueId>,
    /// Those that have had only arguments such as zero, with which a wrong operation can give the right value.
    unshown: BTreeSet<ValueId>,
    blocks: HashSet<BlockId>,
    /// The cases that were the first to get somewhere.
    starts: Vec<Case>,
    /// How many more instructions may be run.
    budget: usize,
}

fn is_arithmetic(step: &Instruction) -> bool {
    step.has_float() && step.op().is_some_and(|op| !op.keeps_bits())
}

impl ReachSearch {
    fn try_case(&mut self, case: Case) {
        let function = &self.evaluator.function;
        self.budget = self.budget.saturating_sub(function.instructions.len());
        let Some(route) = self.evaluator.route(&case) else { return };
        let mut is_new = false;
        route.blocks.iter().for_each(|&block| is_new |= self.blocks.insert(block));
        let line = function.along(&route);
        self.budget = self.budget.saturating_sub(4 * line.function.instructions.len());
        let results = function.results.iter().map(|&result| line.last[result]);
        let is_live = line.function.sources_of(results.chain(line.choices), |_, _| true);
        let values = self.evaluator.values(&case);
        let is_telling = |&arg: &ValueId| {
            let bits = values[arg.index()];
            function[arg].to().format().is_none_or(|format| format.is_normal(bits))
        };
        for (_, &origin) in line.origins.iter_enumerated().filter(|&(id, _)| is_live[id]) {
            is_new |= self.unreached.remove(&origin);
            is_new |= function[origin].args.iter().all(is_telling) && self.unshown.remove(&origin);
        }
        self.starts.extend(is_new.then_some(case));
    }
}

/// For a function in SPIR-V that has branches. The search starts from `known`.
pub fn reach<'a>(probe: &Probe, known: impl Iterator<Item = &'a Case>, level: Level) -> Reached {
    if !probe.body.is_spirv || probe.body.blocks.len() < 2 {
        return Reached::default();
    }
    let evaluator = Evaluator::ieee(probe);
    let function = evaluator.function.clone();
    let roots = function.results.iter().copied().chain(function.switches().map(|(value, _)| value));
    let is_live = function.sources_of(roots, |_, _| true);
    let goals = function.iter().filter(|&(id, step)| is_live[id] && is_arithmetic(step));
    let goals: BTreeSet<_> = goals.map(|(id, _)| id).collect();
    let operations = goals.len();
    let mut search = ReachSearch {
        evaluator,
        unreached: goals.clone(),
        unshown: goals,
        blocks: HashSet::new(),
        starts: vec![],
        budget: usize::MAX,
    };
    for case in known.take(200) {
        if !search.unshown.is_empty() {
            search.try_case(probe.confined(case.clone()));
        }
    }
    search.budget = level.pick([4_000_000, 12_000_000, 100_000_000]);
    let mut rng = generator(0, "reach");
    let (scalars, ordinary): (Vec<_>, _) =
        (probe.inputs().collect(), ordinary_cases(probe, &mut rng, 5));
    let constants = near_constants(probe, Scalar::I32);
    while search.budget > 0
        && !search.unshown.is_empty()
        && !scalars.is_empty()
        && let Some(start) = search.starts.choose(&mut rng)
    {
        let (mut case, floats) = (start.clone(), &ordinary[rng.random_range(0..5u32) as usize]);
        for _ in 0..1 << rng.random_range(0..4) {
            let at = rng.random_range(0..case.len() as u32) as usize;
            case[at] = scalars[at].mask()
                & match constants.choose(&mut rng) {
                    _ if scalars[at].format().is_some() => floats[at],
                    Some(&constant) if rng.random_ratio(1, 4) => constant,
                    _ => rng.random_range(0..3u64) + rng.random_range(0..3u64) / 2,
                };
        }
        search.try_case(probe.confined(case));
    }
    let unreached = search.unreached.iter().map(|&id| function[id].line).collect();
    Reached { cases: search.starts, operations, unreached }
}
