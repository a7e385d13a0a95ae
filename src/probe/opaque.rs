//! Rewrites a probe so that a compiler has no constant or shared operand to match. That is the
//! control which tells a compiler's rewrite from what the instructions do.

use super::Probe;
use crate::ir::{Case, Function, Instruction, Opcode, Param, ValueId, Values};
use itertools::Itertools;

/// What one lane of an operand of the opaque form is given.
#[derive(PartialEq, Eq, Hash)]
enum Feed {
    Input(usize),
    Fixed(u64),
}

/// Each float constant and each use of an operand is loaded apart.
pub struct OpaqueForm {
    pub probe: Probe,
    feeds: Vec<Feed>,
}

fn feeds_of(leaf: &Instruction) -> Option<Vec<Feed>> {
    match leaf.opcode {
        Opcode::Input(first) => Some((first..first + leaf.ty.lanes).map(Feed::Input).collect()),
        Opcode::Constant(bits) if leaf.has_float() => Some(vec![Feed::Fixed(bits)]),
        _ => None,
    }
}

impl OpaqueForm {
    /// `None` if that changes nothing, or cannot be done.
    pub fn of(probe: &Probe) -> Option<Self> {
        let source = &probe.body;
        if probe.has_control_flow() || probe.result().lanes > 4 || probe.is_abstract() {
            return None;
        }
        let (mut body, mut params, mut feeds) = (Function::default(), vec![], vec![]);
        let mut places = Values::new();
        for instruction in &source.instructions {
            let place = |&arg: &ValueId| {
                let Some(more) = feeds_of(&source[arg]) else { return places[arg] };
                params.push(Param { name: format!("p{}", params.len()), ty: source[arg].ty });
                let loaded = body.push(source[arg].ty, Opcode::Input(feeds.len()), &[]);
                feeds.extend(more);
                loaded
            };
            let args = instruction.args.iter().map(place).collect();
            places.push(match feeds_of(instruction) {
                Some(_) => ValueId::new(0),
                None => body.push_like(instruction, args),
            });
        }
        body.results = vec![places[source.results[0]]];
        let inputs = feeds.iter().filter(|feed| matches!(feed, Feed::Input(_))).unique().count();
        (inputs < feeds.len())
            .then(|| Self { probe: Probe::new(&probe.name, probe.ty, params, body), feeds })
    }

    /// Its operands for one of the original's cases.
    pub fn case(&self, original: &[u64]) -> Case {
        let bits = |feed: &Feed| match *feed {
            Feed::Input(index) => original[index],
            Feed::Fixed(bits) => bits,
        };
        self.feeds.iter().map(bits).collect()
    }
}
