//! Follows a difference in a function's result back to the step that it mostly comes from.

use super::steps::Steps;

use crate::float::Lanes;
use crate::ir::{Op, Opcode, ValueId, Values};

/// A difference that grows this many times in one step has been magnified.
const MAGNIFIED: u64 = 16;

pub struct Descent {
    /// The node at which it starts.
    pub source: ValueId,
    /// The node on its way to the result that makes it grow the most, if it grows much.
    pub magnifier: Option<ValueId>,
}

impl Descent {
    /// `None` if the two series of values end in the same result.
    pub fn new(steps: &Steps, [first, second]: [&Values<Lanes>; 2]) -> Option<Self> {
        if first[steps.result] == second[steps.result] {
            return None;
        }
        let distance = |node, a, b| steps.distance(node, a, b);
        let apart = |node: ValueId| distance(node, first[node], second[node]);
        let mut mixed = first.clone();
        let mut node = steps.result;
        let mut greatest = (MAGNIFIED, None);
        loop {
            let instruction = &steps.function[node];
            let plain = steps.computed(node, first);
            // What each operand's difference would do alone.
            let effect = |&arg: &ValueId| {
                mixed[arg] = second[arg];
                let changed = steps.computed(node, &mixed);
                mixed[arg] = first[arg];
                (distance(node, plain, changed), arg)
            };
            let args = match instruction.opcode {
                Opcode::Apply(Op::Branch) if apart(instruction.args[2]) > 0 => {
                    &instruction.args[2..]
                }
                _ => &instruction.args[..],
            };
            let Some((effect, arg)) = args.iter().filter(|&&arg| apart(arg) > 0).map(effect).max()
            else {
                break;
            };
            let from_operands = distance(node, plain, steps.computed(node, second)).max(effect);
            if steps.is_step(node) && from_operands < apart(node).div_ceil(2) {
                break;
            }
            let growth = apart(node) / apart(arg);
            if steps.is_step(node) && growth >= greatest.0 {
                greatest = (growth, Some(node));
            }
            node = arg;
        }
        Some(Self { source: node, magnifier: greatest.1 })
    }
}
