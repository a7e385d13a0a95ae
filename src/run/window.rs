//! A probe that computes some of one case's steps, and gives any of their values on request.
//!
//! Whatever comes from before those steps is a constant behind an exclusive or with a loaded zero,
//! of which a compiler knows nothing. The same trick can hide each step's operands.

use crate::float::{Lanes, Scalar, Type};
use crate::probe::{Case, Node, NodeKind, Op, Param, Probe, Spelling, needed};
use std::collections::HashMap;
use std::ops::Range;

/// One for each of an operation's operands, so that it cannot tell that two are equal.
const ZEROS: usize = 4;
const WORD: Type = Type { scalar: Scalar::U32, lanes: 1 };

#[derive(Clone, Copy, PartialEq)]
pub enum Operands {
    /// Each step runs as the instruction that it is.
    Hidden,
    /// The compiler sees how the steps feed each other, and may rewrite them.
    Visible,
}

/// Whether a node computes something, and does not only move values.
pub fn is_step(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Apply(op) if ![Op::Branch, Op::Unbounded, Op::OutOfBounds].contains(&op))
}

pub struct Window {
    pub probe: Probe,
    /// For each value that can be asked for: its node, its lane and its lowest bit there.
    pub words: Vec<(usize, usize, u32)>,
}

struct Writer<'a> {
    source: &'a [Node],
    values: &'a [Lanes],
    nodes: Vec<Node>,
    copies: HashMap<usize, usize>,
}

impl Window {
    /// `values` are those of the nodes before `range`, and `wanted` are the nodes to give.
    pub fn new(
        source: &[Node],
        values: &[Lanes],
        range: Range<usize>,
        operands: Operands,
        wanted: &[usize],
    ) -> Self {
        let names = (0..ZEROS).map(|at| format!("zero{at}")).chain(["wanted".into()]);
        let params: Vec<_> = names.map(|name| Param { name, ty: WORD }).collect();
        let nodes = (0..=ZEROS).map(|at| Node::new(WORD, NodeKind::Operand(at), vec![])).collect();
        let mut writer = Writer { source, values, nodes, copies: HashMap::new() };
        range.for_each(|node| writer.copy(node, operands));

        let mut words = vec![];
        let mut chosen = writer.constant(Scalar::U32, 0);
        for &node in wanted {
            let copy = writer.value(node);
            for (lane, bits) in writer.bits(copy).into_iter().enumerate() {
                for shift in (0..source[node].ty.scalar.width()).step_by(32) {
                    let word = writer.word(bits, shift);
                    let number = writer.constant(Scalar::U32, words.len() as u64);
                    let is_wanted = writer.apply(Op::IntEq, Scalar::Bool, vec![ZEROS, number]);
                    chosen = writer.apply(Op::Select, Scalar::U32, vec![chosen, word, is_wanted]);
                    words.push((node, lane, shift));
                }
            }
        }
        let (nodes, _) = needed(&writer.nodes, &[chosen]);
        Self { probe: Probe::new("steps", Type::new(Scalar::F32, 1), params, nodes), words }
    }

    /// A case for each of [`Self::words`].
    pub fn cases(&self) -> Vec<Case> {
        (0..self.words.len() as u64).map(|word| [&[0; ZEROS][..], &[word]].concat()).collect()
    }
}

fn holder(scalar: Scalar) -> Scalar {
    if scalar.width() == 64 { Scalar::U64 } else { Scalar::U32 }
}

impl Writer<'_> {
    fn push(&mut self, ty: Type, kind: NodeKind, args: Vec<usize>) -> usize {
        self.nodes.push(Node::new(ty, kind, args));
        self.nodes.len() - 1
    }

    fn apply(&mut self, op: Op, to: Scalar, args: Vec<usize>) -> usize {
        self.push(Type::new(to, 1), NodeKind::Apply(op), args)
    }

    fn constant(&mut self, scalar: Scalar, bits: u64) -> usize {
        self.push(Type::new(scalar, 1), NodeKind::Constant(bits), vec![])
    }

    fn copy(&mut self, at: usize, operands: Operands) {
        let node = &self.source[at];
        if let NodeKind::Operand(_) = node.kind {
            return;
        }
        let mut args = vec![];
        for (position, &arg) in node.args.iter().enumerate() {
            // LLVM's masks and lane counts must stay constants.
            let is_immediate = matches!(node.kind, NodeKind::Apply(op) if matches!(op.row().spelling, Spelling::Llvm(_)))
                && self.source[arg].ty.scalar == Scalar::U32;
            let mut value = self.value(arg);
            if operands == Operands::Hidden && is_step(node) && !is_immediate {
                let bits = self.bits(value);
                value = self.hidden(self.source[arg].ty, bits, position % ZEROS);
            }
            args.push(value);
        }
        let copy = self.push(node.ty, node.kind.clone(), args);
        self.copies.insert(at, copy);
    }

    /// The copy of a node. One from before the window is its known value, hidden unless it is a constant.
    fn value(&mut self, at: usize) -> usize {
        if let Some(&copy) = self.copies.get(&at) {
            return copy;
        }
        let node = &self.source[at];
        let copy = match node.kind {
            NodeKind::Constant(bits) => self.constant(node.ty.scalar, bits),
            NodeKind::Compose | NodeKind::Lane(_) => {
                let args = node.args.iter().map(|&arg| self.value(arg)).collect();
                self.push(node.ty, node.kind.clone(), args)
            }
            _ => {
                let lanes = self.values[at][..node.ty.lanes].iter();
                let bits = lanes.map(|&bits| self.constant(holder(node.ty.scalar), bits)).collect();
                self.hidden(node.ty, bits, ZEROS - 1)
            }
        };
        self.copies.insert(at, copy);
        copy
    }

    /// Each lane of a value as an integer.
    fn bits(&mut self, value: usize) -> Vec<usize> {
        let Type { scalar, lanes } = self.nodes[value].ty;
        let lane = |lane| {
            let own = if lanes == 1 {
                value
            } else {
                self.push(Type::new(scalar, 1), NodeKind::Lane(lane), vec![value])
            };
            match scalar {
                Scalar::U32 | Scalar::U64 => own,
                Scalar::Bool => self.apply(Op::ToU32, Scalar::U32, vec![own]),
                Scalar::F16 => {
                    let zero = self.constant(scalar, 0);
                    let pair = self.push(Type::new(scalar, 2), NodeKind::Compose, vec![own, zero]);
                    self.apply(Op::Bitcast, Scalar::U32, vec![pair])
                }
                _ => self.apply(Op::Bitcast, holder(scalar), vec![own]),
            }
        };
        (0..lanes).map(lane).collect()
    }

    /// The way back, by an exclusive or with one of the zeros.
    fn hidden(&mut self, ty: Type, bits: Vec<usize>, zero: usize) -> usize {
        let word = holder(ty.scalar);
        let zero = if word == Scalar::U64 { self.apply(Op::ToU64, word, vec![zero]) } else { zero };
        let lane = |bits| {
            let bits = self.apply(Op::Xor, word, vec![bits, zero]);
            match ty.scalar {
                Scalar::U32 | Scalar::U64 => bits,
                Scalar::Bool => self.apply(Op::ToBool, ty.scalar, vec![bits]),
                Scalar::F16 => {
                    let pair = self.push(
                        Type::new(ty.scalar, 2),
                        NodeKind::Apply(Op::Bitcast),
                        vec![bits],
                    );
                    self.push(Type::new(ty.scalar, 1), NodeKind::Lane(0), vec![pair])
                }
                _ => self.apply(Op::Bitcast, ty.scalar, vec![bits]),
            }
        };
        let lanes: Vec<_> = bits.into_iter().map(lane).collect();
        if let [only] = lanes[..] { only } else { self.push(ty, NodeKind::Compose, lanes) }
    }

    fn word(&mut self, bits: usize, shift: u32) -> usize {
        if self.nodes[bits].ty == WORD {
            return bits;
        }
        let count = self.constant(Scalar::U32, shift.into());
        let lowered = self.apply(Op::Shr, Scalar::U64, vec![bits, count]);
        self.apply(Op::ToU32, Scalar::U32, vec![lowered])
    }
}
