//! Follows sets of values through a function, by abstract interpretation.
//!
//! It knows control flow and nothing of arithmetic. A rulebook's [`Transfer`] says what each
//! instruction may give, and the engine takes every path that those values allow.

use super::set::{Permitted, Set, Span};
use crate::eval::STEP_LIMIT;
use crate::ir::{BlockId, Exit, Function, Instruction, Opcode, STEPS_AN_OPERAND, ValueId};
use crate::vocabulary::Rule;
use smallvec::{SmallVec, smallvec};
use std::ops::{Index, IndexMut};

const MOST_PATHS: usize = 32;

/// What each lane of a result may be.
pub type PermittedLanes = SmallVec<[Permitted; 1]>;

/// What is known of one value: its permitted set, and whatever a rulebook notes for later instructions.
#[derive(Clone)]
pub struct Fact<N> {
    pub permitted: Permitted,
    pub notes: N,
}

/// A fact for each value of a function so far.
#[derive(Clone)]
pub struct ValueFacts<N>(SmallVec<[Fact<N>; 4]>);

impl<N> Index<ValueId> for ValueFacts<N> {
    type Output = Fact<N>;

    fn index(&self, id: ValueId) -> &Fact<N> {
        &self.0[id.index()]
    }
}

impl<N> IndexMut<ValueId> for ValueFacts<N> {
    fn index_mut(&mut self, id: ValueId) -> &mut Fact<N> {
        &mut self.0[id.index()]
    }
}

/// One rulebook's account of each instruction, for one case.
pub trait Transfer {
    type Notes: Clone + Default;

    /// Fails if the whole function's behaviour may be undefined.
    fn fact(
        &mut self,
        function: &Function,
        id: ValueId,
        facts: &ValueFacts<Self::Notes>,
    ) -> Result<Fact<Self::Notes>, Rule>;
}

impl<N: Clone + Default> ValueFacts<N> {
    pub fn new() -> Self {
        Self(SmallVec::new())
    }

    /// Gives a fact to each value that has none yet. What a block computes is left unknown.
    #[inline]
    pub fn extend(
        &mut self,
        function: &Function,
        rules: &mut impl Transfer<Notes = N>,
    ) -> Result<(), Rule> {
        self.0.reserve(function.instructions.len() - self.0.len());
        for id in (self.0.len()..function.instructions.len()).map(ValueId::new) {
            self.0.push(match function.blocks.is_empty() || function[id].args.is_empty() {
                true => rules.fact(function, id, self)?,
                false => Fact { permitted: Err(Rule::Untraceable), notes: N::default() },
            });
        }
        Ok(())
    }

    /// The values that an instruction's index may choose.
    fn reached(&self, instruction: &Instruction) -> Result<SmallVec<[ValueId; 2]>, Rule> {
        let (index, values) = instruction.indexed().ok_or(Rule::Untraceable)?;
        let places = self[index].permitted.clone()?;
        let (first, last) = places.hull();
        if first < 0 || last >= values.len() as i64 {
            return Err(Rule::LlvmPoison);
        }
        Ok(places
            .spans()
            .iter()
            .flat_map(|&(first, last)| &values[first as usize..=last as usize])
            .copied()
            .collect())
    }

    fn picked(&self, instruction: &Instruction) -> Result<Fact<N>, Rule> {
        Ok(match &self.reached(instruction)?[..] {
            &[only] => self[only].clone(),
            several => {
                let add =
                    |all: Set, &value: &ValueId| Ok(all.union(&self[value].permitted.clone()?));
                Fact {
                    permitted: several.iter().try_fold(Set::default(), add),
                    notes: N::default(),
                }
            }
        })
    }

    /// The blocks that an exit may lead to.
    fn targets(&self, function: &Function, exit: &Exit) -> Result<Vec<BlockId>, Rule> {
        let Exit::Switch(value, cases, otherwise) = exit else {
            return if *exit == Exit::Unreachable {
                Err(Rule::LlvmPoison)
            } else {
                Ok(exit.targets())
            };
        };
        let mut rest = self[*value].permitted.clone()?;
        let mut targets = vec![];
        for &(bits, target) in cases {
            let rank = function[*value].to().rank(bits);
            targets.extend(rest.contains(rank).then_some(target));
            rest.remove((rank, rank));
        }
        targets.extend((!rest.spans().is_empty()).then_some(*otherwise));
        Ok(targets)
    }
}

pub fn permitted(function: &Function, rules: &mut impl Transfer) -> PermittedLanes {
    follow(function, rules).unwrap_or_else(|rule| smallvec![Err(rule); function.results.len()])
}

/// Fails if on some path the behaviour is undefined, or a choice hangs on a value that may be any.
pub fn follow(function: &Function, rules: &mut impl Transfer) -> Result<PermittedLanes, Rule> {
    let mut facts = ValueFacts::new();
    facts.extend(function, rules)?;
    if function.blocks.is_empty() {
        return Ok(function
            .results
            .iter()
            .map(|&result| facts[result].permitted.clone())
            .collect());
    }
    let mut lanes: PermittedLanes = smallvec![Ok(Set::default()); function.results.len()];
    let mut paths = vec![(BlockId::new(0), facts)];
    let (mut steps, mut forks) = (0, 0);
    let inputs =
        function.instructions.iter().filter(|step| matches!(step.opcode, Opcode::Input(_))).count();
    let most_steps = 2 * STEP_LIMIT.max(STEPS_AN_OPERAND * inputs);
    while let Some((at, mut facts)) = paths.pop() {
        if steps > most_steps || forks > MOST_PATHS {
            return Err(Rule::Untraceable);
        }
        let block = &function.blocks[at];
        steps += 1;
        for (id, instruction) in function.steps_of(block) {
            steps += 1;
            match instruction.opcode {
                Opcode::Store(variable) => facts[variable] = facts[instruction.args[0]].clone(),
                Opcode::Pick => facts[id] = facts.picked(instruction)?,
                Opcode::StoreAt => {
                    let [variable] = facts.reached(instruction)?[..] else {
                        return Err(Rule::Untraceable);
                    };
                    facts[variable] = facts[instruction.args[0]].clone();
                }
                _ => facts[id] = rules.fact(function, id, &facts)?,
            }
        }
        let targets = facts.targets(function, &block.exit)?;
        if targets.is_empty() {
            for (lane, &result) in lanes.iter_mut().zip(&function.results) {
                *lane =
                    lane.clone().and_then(|set| Ok(set.union(&facts[result].permitted.clone()?)));
            }
        }
        forks += targets.len().saturating_sub(1);
        for (&target, mut facts) in targets.iter().zip(std::iter::repeat_n(facts, targets.len())) {
            let phis = function.blocks[target].phis_from(at);
            let moves: Vec<_> = phis.map(|phi| (phi.target, facts[phi.source].clone())).collect();
            moves.into_iter().for_each(|(to, fact)| facts[to] = fact);
            paths.push((target, facts));
        }
    }
    Ok(lanes)
}

/// One piece of each argument's set, on which an operation is monotonic.
pub type Pieces = SmallVec<[Span; 3]>;

/// Each way to take one of each argument's pieces.
pub fn combinations(pieces: &[SmallVec<[Span; 4]>]) -> impl Iterator<Item = Pieces> {
    (0..pieces.iter().map(SmallVec::len).product()).map(move |mut choice: usize| {
        let next = |of_one: &SmallVec<[Span; 4]>| {
            let piece = of_one[choice % of_one.len()];
            choice /= of_one.len();
            piece
        };
        pieces.iter().map(next).collect()
    })
}

/// The arguments at each corner of some pieces, which is where a monotonic operation has its extremes.
pub fn corners(instruction: &Instruction, pieces: &[Span]) -> impl Iterator<Item = [u64; 3]> {
    let is_corner = |corner: &usize| {
        (0..pieces.len()).all(|at| corner >> at & 1 == 0 || pieces[at].0 != pieces[at].1)
    };
    (0..1 << pieces.len()).filter(is_corner).map(move |corner| {
        let end = |at: usize, &(first, last): &Span| {
            instruction.argument(at).at_rank(if corner >> at & 1 == 0 { first } else { last })
        };
        std::array::from_fn(|at| pieces.get(at).map_or(0, |piece| end(at, piece)))
    })
}
