//! Builds a probe that computes a range of one case's steps, and gives any of their values on
//! request.
//!
//! Whatever comes from before those steps is a constant behind an exclusive or with a loaded zero,
//! of which a compiler knows nothing. The same trick can hide each step's operands.

use crate::float::{Lanes, Scalar, Type};
use crate::ir::{Case, Function, Instruction, Op, Opcode, Param, ValueId, Values};
use crate::probe::Probe;
use std::collections::HashMap;
use std::ops::Range;

/// One for each of an operation's operands, so that it cannot tell that two are equal.
const ZEROS: usize = 4;
const WORD: Type = Type { scalar: Scalar::U32, lanes: 1 };

#[derive(Clone, Copy, PartialEq)]
pub enum Visibility {
    /// Each step runs as the instruction that it is.
    Hidden,
    /// The compiler sees how the steps feed each other, and may rewrite them.
    Visible,
}

/// Whether a node computes something, and does not only move values.
pub fn is_step(node: &Instruction) -> bool {
    matches!(node.opcode, Opcode::Apply(op) if ![Op::Branch, Op::Unbounded, Op::OutOfBounds].contains(&op))
}

pub struct Window {
    pub probe: Probe,
    /// For each value that can be asked for: its node, its lane and its lowest bit there.
    pub words: Vec<(ValueId, usize, u32)>,
}

struct WindowBuilder<'a> {
    source: &'a Function,
    values: &'a Values<Lanes>,
    function: Function,
    copies: HashMap<ValueId, ValueId>,
}

impl Window {
    /// `values` are those of the nodes before `range`, and `wanted` are the nodes to give.
    pub fn new(
        source: &Function,
        values: &Values<Lanes>,
        range: Range<ValueId>,
        visibility: Visibility,
        wanted: &[ValueId],
    ) -> Self {
        let names = (0..ZEROS).map(|at| format!("zero{at}")).chain(["wanted".into()]);
        let params: Vec<_> = names.map(|name| Param { name, ty: WORD }).collect();
        let mut function = source.empty_like();
        let inputs: Vec<_> =
            (0..=ZEROS).map(|at| function.push(WORD, Opcode::Input(at), &[])).collect();
        let mut builder = WindowBuilder { source, values, function, copies: HashMap::new() };
        (range.start.index()..range.end.index())
            .for_each(|node| builder.copy(node.into(), visibility));

        let mut words = vec![];
        let mut chosen = builder.function.constant(Scalar::U32, 0);
        for &node in wanted {
            let copy = builder.value(node);
            for (lane, bits) in builder.bits(copy).into_iter().enumerate() {
                for shift in (0..source[node].ty.scalar.width()).step_by(32) {
                    let word = builder.word(bits, shift);
                    let number = builder.function.constant(Scalar::U32, words.len() as u64);
                    let is_wanted =
                        builder.function.apply(Op::IntEq, Scalar::Bool, &[inputs[ZEROS], number]);
                    chosen =
                        builder.function.apply(Op::Select, Scalar::U32, &[chosen, word, is_wanted]);
                    words.push((node, lane, shift));
                }
            }
        }
        let body = builder.function.returning(&[chosen]);
        Self { probe: Probe::new("steps", Type::new(Scalar::F32, 1), params, body), words }
    }

    /// A case for each of [`Self::words`].
    pub fn cases(&self) -> Vec<Case> {
        (0..self.words.len() as u64).map(|word| [&[0; ZEROS][..], &[word]].concat()).collect()
    }
}

fn holder(scalar: Scalar) -> Scalar {
    if scalar.width() == 64 { Scalar::U64 } else { Scalar::U32 }
}

impl WindowBuilder<'_> {
    fn copy(&mut self, at: ValueId, visibility: Visibility) {
        let node = &self.source[at];
        if let Opcode::Input(_) = node.opcode {
            return;
        }
        let mut args = vec![];
        for (position, &arg) in node.args.iter().enumerate() {
            let is_immediate = node.op().is_some_and(|op| op.is_immediate(position));
            let mut value = self.value(arg);
            if visibility == Visibility::Hidden && is_step(node) && !is_immediate {
                let bits = self.bits(value);
                value = self.hidden(self.source[arg].ty, bits, position % ZEROS);
            }
            args.push(value);
        }
        let copy = self.function.push_like(node, args);
        self.copies.insert(at, copy);
    }

    /// The copy of a node. One from before the window is its known value, hidden unless it is a constant.
    fn value(&mut self, at: ValueId) -> ValueId {
        if let Some(&copy) = self.copies.get(&at) {
            return copy;
        }
        let node = &self.source[at];
        let copy = match node.opcode {
            Opcode::Constant(bits) => self.function.constant(node.ty.scalar, bits),
            Opcode::Compose | Opcode::Lane(_) => {
                let args: Vec<_> = node.args.iter().map(|&arg| self.value(arg)).collect();
                self.function.push(node.ty, node.opcode, &args)
            }
            _ => {
                let lanes = self.values[at][..node.ty.lanes].iter();
                let bits = lanes
                    .map(|&bits| self.function.constant(holder(node.ty.scalar), bits))
                    .collect();
                self.hidden(node.ty, bits, ZEROS - 1)
            }
        };
        self.copies.insert(at, copy);
        copy
    }

    /// Each lane of a value as an integer.
    fn bits(&mut self, value: ValueId) -> Vec<ValueId> {
        let Type { scalar, lanes } = self.function[value].ty;
        let lane = |lane| {
            let element = if lanes == 1 {
                value
            } else {
                self.function.push(Type::new(scalar, 1), Opcode::Lane(lane), &[value])
            };
            match scalar {
                Scalar::U32 | Scalar::U64 => element,
                Scalar::Bool => self.function.apply(Op::ToU32, Scalar::U32, &[element]),
                Scalar::Bf16 => self.function.apply(Op::Reinterpret, Scalar::U32, &[element]),
                Scalar::F16 => {
                    let zero = self.function.constant(scalar, 0);
                    let pair =
                        self.function.push(Type::new(scalar, 2), Opcode::Compose, &[element, zero]);
                    self.function.apply(Op::Bitcast, Scalar::U32, &[pair])
                }
                _ => self.function.apply(Op::Bitcast, holder(scalar), &[element]),
            }
        };
        (0..lanes).map(lane).collect()
    }

    /// The way back, by an exclusive or with one of the zeros.
    fn hidden(&mut self, ty: Type, bits: Vec<ValueId>, zero: usize) -> ValueId {
        let word = holder(ty.scalar);
        let zero = ValueId::new(zero);
        let zero =
            if word == Scalar::U64 { self.function.apply(Op::ToU64, word, &[zero]) } else { zero };
        let lane = |bits| {
            let bits = self.function.apply(Op::Xor, word, &[bits, zero]);
            match ty.scalar {
                Scalar::U32 | Scalar::U64 => bits,
                Scalar::Bool => self.function.apply(Op::ToBool, ty.scalar, &[bits]),
                Scalar::Bf16 => self.function.apply(Op::Reinterpret, ty.scalar, &[bits]),
                Scalar::F16 => {
                    let halves = Type::new(ty.scalar, 2);
                    let pair = self.function.push(halves, Opcode::Apply(Op::Bitcast), &[bits]);
                    self.function.push(Type::new(ty.scalar, 1), Opcode::Lane(0), &[pair])
                }
                _ => self.function.apply(Op::Bitcast, ty.scalar, &[bits]),
            }
        };
        let lanes: Vec<_> = bits.into_iter().map(lane).collect();
        self.function.compose(&lanes)
    }

    fn word(&mut self, bits: ValueId, shift: u32) -> ValueId {
        if self.function[bits].ty == WORD {
            return bits;
        }
        let count = self.function.constant(Scalar::U32, shift.into());
        let lowered = self.function.apply(Op::Shr, Scalar::U64, &[bits, count]);
        self.function.apply(Op::ToU32, Scalar::U32, &[lowered])
    }
}
