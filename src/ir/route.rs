//! Unrolls a function along the way that one case takes through it.

use super::{BlockId, Exit, Function, Op, Opcode, ValueId, Values};
use index_vec::index_vec;

/// What the interpreter chose for one case.
#[derive(Clone, Debug, Default)]
pub struct CaseRoute {
    pub blocks: Vec<BlockId>,
    /// The value of each index, in the order of their use.
    pub places: Vec<usize>,
}

/// A function with no block, store or copy. It has no results yet.
pub struct Straightened {
    pub function: Function,
    /// For each value of the source, what it holds at the start and at the end.
    pub first: Values<ValueId>,
    pub last: Values<ValueId>,
    /// The values that chose a block or a place.
    pub choices: Vec<ValueId>,
    /// For each of its values, the source's of which it is one turn.
    pub origins: Values<ValueId>,
}

impl Function {
    /// For a function with blocks.
    pub fn along(&self, route: &CaseRoute) -> Straightened {
        let (mut line, mut origins) = (self.empty_like(), Values::new());
        let mut held = index_vec![ValueId::new(0); self.instructions.len()];
        for (id, leaf) in self.iter().filter(|(_, leaf)| leaf.args.is_empty()) {
            held[id] = line.push_like(leaf, vec![]);
            origins.push(id);
            if let Opcode::Variable(bits) = leaf.opcode {
                line.instructions[held[id]].opcode = Opcode::Constant(bits);
            }
        }
        let first = held.clone();
        let (mut choices, mut places) = (vec![], route.places.iter());
        for (turn, &at) in route.blocks.iter().enumerate() {
            for (id, step) in self.steps_of(&self.blocks[at]) {
                if let Some(((index, values), &place)) =
                    step.indexed().and_then(|indexed| Some((indexed, places.next()?)))
                {
                    choices.push(held[index]);
                    match step.opcode {
                        Opcode::Pick => held[id] = held[values[place]],
                        _ => held[values[place]] = held[step.args[0]],
                    }
                    continue;
                }
                match step.opcode {
                    Opcode::Store(variable) => held[variable] = held[step.args[0]],
                    Opcode::Apply(Op::Copy | Op::Freeze | Op::Require) => {
                        held[id] = held[step.args[0]]
                    }
                    _ => {
                        held[id] =
                            line.push_like(step, step.args.iter().map(|&arg| held[arg]).collect());
                        origins.push(id);
                    }
                }
            }
            if let Exit::Switch(value, ..) = self.blocks[at].exit {
                choices.push(held[value]);
            }
            let phis = route
                .blocks
                .get(turn + 1)
                .into_iter()
                .flat_map(|&next| self.blocks[next].phis_from(at));
            let moves: Vec<_> = phis.map(|phi| (phi.target, held[phi.source])).collect();
            moves.into_iter().for_each(|(target, value)| held[target] = value);
        }
        Straightened { function: line, first, last: held, choices, origins }
    }

    /// The steps that give its result on a route, and the choices that floats made on the way.
    pub fn steps_along(&self, route: &CaseRoute) -> Self {
        let Straightened { function: mut line, last, mut choices, .. } = self.along(route);
        let mut follows_float = Values::<bool>::new();
        for step in &line.instructions {
            follows_float.push(step.has_float() || step.args.iter().any(|&arg| follows_float[arg]));
        }
        choices.retain(|&choice| follows_float[choice]);
        let result = line.compose(&self.results.iter().map(|&lane| last[lane]).collect::<Vec<_>>());
        let mut kept = line.returning(&[vec![result], choices].concat());
        kept.results.truncate(1);
        kept
    }
}
