//! Keeps a function's text, with where its operands come from and where its results go.

use super::types::Ty;
use crate::float::{MOST_LANES, Scalar, Type};
use crate::ir::{Environment, Function, Opcode, ValueId};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Each byte of memory that is no operand holds this before the function runs.
pub const UNWRITTEN: u8 = 0x5a;

/// Marks a function whose 8-bit floats are gfx942's, since the same intrinsics mean others elsewhere.
pub const FNUZ_ATTRIBUTE: &str = "foldcheck-fp8-fnuz";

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
    pub name: String,
    pub ty: Ty,
    /// Whether it is `inreg`.
    pub is_uniform: bool,
    pub extension: Extension,
    /// For a pointer, how many bytes are reached through it.
    pub extent: usize,
    /// For a kernel's `byref` pointer, the size and the alignment of what lies among the arguments in its place.
    pub by_reference: Option<[usize; 2]>,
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
    /// For an operand, that argument or a member of it. For an output, that lane among all that are returned.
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
    /// Each function's linkage and denormal attributes, and what would keep a callee from being inlined.
    pub left_out: Vec<Range<usize>>,
    /// Of the brace that opens each body, its own first.
    pub bodies: Vec<usize>,
    /// After each callee's `define`.
    pub callee_starts: Vec<usize>,
    /// Each place where a callee is named, with a number that tells it from the others.
    pub callees: Vec<(Range<usize>, usize)>,
    /// Where the definitions end. Each line after that is a constant or a declaration.
    pub declarations: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionText {
    /// Its definition, and then those of the functions that it calls.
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
    /// Whether an address depends on a counter or an operand.
    pub has_computed_address: bool,
    /// Whether it reads a kernel's hidden arguments or its dispatch packet.
    pub reads_launch: bool,
    /// Whether it has [`FNUZ_ATTRIBUTE`].
    pub has_fnuz: bool,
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
        for (place, operand) in self.operands.iter().enumerate() {
            let is_same =
                |theirs: &Operand| (theirs.location, theirs.ty) == (operand.location, operand.ty);
            // The members of one argument go in their order.
            let at = other
                .operands
                .iter()
                .positions(is_same)
                .nth(self.operands[..place].iter().filter(|ours| is_same(ours)).count())?;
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
