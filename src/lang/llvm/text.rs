//! Keeps a function's text, with where its operands come from and where its results go.

use super::types::Ty;
use crate::float::{MOST_LANES, Scalar, Type};
use crate::ir::{Environment, Function, Opcode, ValueId};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Each byte of memory that is no operand holds this before the function runs.
pub const UNWRITTEN: u8 = 0x5a;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Convention {
    /// The default one, and `fastcc`.
    #[default]
    Callable,
    /// `amdgpu_gfx`.
    Graphics,
    Kernel,
    PixelShader,
    OtherShader,
}

impl Convention {
    pub fn is_shader(self) -> bool {
        matches!(self, Self::PixelShader | Self::OtherShader)
    }
}

/// What a register's bits above a narrow argument hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extension {
    #[default]
    Any,
    Zero,
    Sign,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub ty: Ty,
    /// Whether it is `inreg`.
    pub is_uniform: bool,
    pub extension: Extension,
    /// For a pointer, how many bytes are reached through it.
    pub extent: usize,
    /// In the text, where its type ends.
    pub(super) type_end: usize,
}

/// A place in the memory that an argument points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    pub argument: usize,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Location {
    /// For an operand, that argument. For an output, that lane among all that are returned.
    Passed(usize),
    Memory(Address),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    pub name: String,
    pub ty: Type,
    pub location: Location,
    /// In the text: each use of an argument, or a load itself. A constant can take their place.
    pub(super) uses: Vec<Range<usize>>,
}

/// One lane of what is returned or stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputLane {
    pub scalar: Scalar,
    pub location: Location,
}

/// The places in the text that its variants change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Places {
    pub name: Range<usize>,
    /// Its linkage, and its denormal attributes.
    pub left_out: Vec<Range<usize>>,
    /// Of the brace that opens its body.
    pub body: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionText {
    /// Its definition, which stands alone.
    pub text: String,
    pub(super) places: Places,
    pub convention: Convention,
    pub environment: Environment,
    pub arguments: Vec<Argument>,
    pub returns: Ty,
    /// What the register of a narrow result must hold above it.
    pub extension: Extension,
    pub operands: Vec<Operand>,
    /// One for each result of its body.
    pub outputs: Vec<OutputLane>,
    /// Each place that it may store to, with its size in bytes, whichever part that belongs to.
    pub stores: Vec<(Address, usize)>,
    /// Of how many [`Self::parts`] it is one.
    pub part_count: usize,
}

impl FunctionText {
    /// The function once for each part of its outputs that makes one value: of one type, and of no
    /// more lanes than a vector has.
    pub(super) fn parts(&self, body: &Function) -> Vec<(Self, Function)> {
        let mut groups: Vec<(Vec<OutputLane>, Vec<ValueId>)> = vec![];
        for (&output, &value) in self.outputs.iter().zip(&body.results) {
            let fits = |(outputs, _): &(Vec<OutputLane>, _)| {
                outputs[0].scalar == output.scalar && outputs.len() < MOST_LANES
            };
            match groups.iter().position(fits) {
                Some(group) => groups[group].extend([(output, value)]),
                None => groups.push((vec![output], vec![value])),
            }
        }
        let part_count = groups.len();
        let part = |(outputs, results)| {
            (Self { outputs, part_count, ..self.clone() }, Function { results, ..body.clone() })
        };
        groups.into_iter().map(part).collect()
    }

    /// The same function over another's operands, which are matched by argument and address.
    /// `None` if it has other arguments, loads what that one does not, or stores elsewhere.
    pub fn over_operands_of(&self, body: &Function, other: &Self) -> Option<(Self, Function)> {
        let locations =
            |text: &Self| text.outputs.iter().map(|output| output.location).collect::<Vec<_>>();
        let types = |text: &Self| {
            text.arguments.iter().map(|argument| argument.ty.clone()).collect::<Vec<_>>()
        };
        if locations(self) != locations(other) || types(self) != types(other) {
            return None;
        }
        let mut moved = Self { operands: other.operands.clone(), ..self.clone() };
        moved.operands.iter_mut().for_each(|operand| operand.uses.clear());
        for (ours, theirs) in moved.arguments.iter_mut().zip(&other.arguments) {
            ours.extent = ours.extent.max(theirs.extent);
        }
        let mut inputs = vec![];
        for operand in &self.operands {
            let at = other.operands.iter().position(|theirs| {
                (theirs.location, theirs.ty) == (operand.location, operand.ty)
            })?;
            let first: usize = other.operands[..at].iter().map(|theirs| theirs.ty.lanes).sum();
            inputs.extend(first..first + operand.ty.lanes);
            moved.operands[at] = operand.clone();
        }
        let mut body = body.clone();
        for instruction in &mut body.instructions {
            if let Opcode::Input(input) = &mut instruction.opcode {
                *input = inputs[*input];
            }
        }
        Some((moved, body))
    }

    /// Of one of its [`Self::parts`].
    pub fn result(&self) -> Type {
        Type::new(self.outputs[0].scalar, self.outputs.len())
    }
}
