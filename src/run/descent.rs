//! Following a difference in a function's result back to the step that it mostly comes from.

use super::steps::Steps;

use crate::float::{Lanes, Value};
use crate::probe::{NodeKind, Op};

/// A difference that grows this many times in one step has been magnified.
const MAGNIFIED: u64 = 16;

pub struct Descent {
    /// The node at which it starts.
    pub source: usize,
    /// The node on its way to the result that makes it grow the most, if it grows much.
    pub magnifier: Option<usize>,
}

impl Descent {
    /// `None` if the two series of values end in the same result.
    pub fn new(steps: &Steps, [first, second]: [&[Lanes]; 2]) -> Option<Self> {
        if first[steps.result] == second[steps.result] {
            return None;
        }
        let distance = |node: usize, a: Lanes, b: Lanes| {
            let ty = steps.nodes[node].ty;
            let ulps = Value { ty, lanes: a }.ulp_distance(&Value { ty, lanes: b });
            ulps.unwrap_or(0).max(u64::from(a != b))
        };
        let apart = |node: usize| distance(node, first[node], second[node]);
        let mut mixed = first.to_vec();
        let mut node = steps.result;
        let mut greatest = (MAGNIFIED, None);
        loop {
            let own = &steps.nodes[node];
            let plain = steps.computed(node, first);
            // What each operand's difference would do alone.
            let effect = |&arg: &usize| {
                mixed[arg] = second[arg];
                let changed = steps.computed(node, &mixed);
                mixed[arg] = first[arg];
                (distance(node, plain, changed), arg)
            };
            let args = match own.kind {
                NodeKind::Apply(Op::Branch) if apart(own.args[2]) > 0 => &own.args[2..],
                _ => &own.args[..],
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
