//! A function as scalar steps in blocks, with where its operands come from and its results go.

use super::environment::Environment;
use super::operation::{Flags, Operation, Step};
use super::types::{Kind, Ty};
use crate::float::{MOST_LANES, Scalar, Type};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The index of a register, which holds one lane.
pub type Reg = usize;

/// Each byte of memory that is no operand holds this before the function runs.
pub const UNWRITTEN: u8 = 0x5a;

/// What a register holds before any step writes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Initial {
    /// That entry of a case.
    Input(usize),
    Constant(u64),
    /// Memory that holds no operand.
    Unwritten,
    Undef,
    Poison,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exit {
    Return,
    /// To the block that goes with the register's value, or else to the last one named here.
    Switch(Reg, Vec<(u64, usize)>, usize),
    Jump(usize),
    Unreachable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// Each `phi`, as the block that is left, the register that is read and the one that is written.
    pub phis: Vec<(usize, Reg, Reg)>,
    pub steps: Vec<Step>,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Convention {
    /// The default one, and `fastcc`.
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
pub enum Home {
    /// For an operand, that argument. For an output, that lane among all that are returned.
    Passed(usize),
    Memory(Address),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operand {
    pub name: String,
    pub ty: Type,
    pub home: Home,
    /// In the text: each use of an argument, or a load itself. A constant can take their place.
    pub(super) uses: Vec<Range<usize>>,
}

impl Operand {
    pub fn is_used(&self) -> bool {
        !self.uses.is_empty() || matches!(self.home, Home::Memory(_))
    }
}

/// One lane of what is returned or stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub register: Reg,
    pub scalar: Scalar,
    pub home: Home,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// Its definition, which stands alone.
    pub text: String,
    pub(super) places: Places,
    pub convention: Convention,
    pub environment: Environment,
    /// What its attributes add to the flags of each float step.
    pub(super) inherited: Flags,
    pub arguments: Vec<Argument>,
    pub returns: Ty,
    /// What the register of a narrow result must hold above it.
    pub extension: Extension,
    pub operands: Vec<Operand>,
    pub outputs: Vec<Output>,
    /// Each place that it may store to, with its size in bytes, whichever part that belongs to.
    pub stores: Vec<(Address, usize)>,
    pub registers: Vec<(Kind, Initial)>,
    /// It starts at the first.
    pub blocks: Vec<Block>,
    /// Of how many [`Self::parts`] it is one.
    pub part_count: usize,
}

impl Exit {
    pub fn targets(&self) -> Vec<usize> {
        match self {
            Self::Switch(_, cases, otherwise) => {
                cases.iter().map(|case| case.1).chain([*otherwise]).collect()
            }
            Self::Jump(target) => vec![*target],
            Self::Return | Self::Unreachable => vec![],
        }
    }
}

impl Block {
    /// The registers that are read and written, all at once, on coming from another block.
    pub fn moves(&self, from: usize) -> impl Iterator<Item = (Reg, Reg)> {
        self.phis
            .iter()
            .filter(move |phi| phi.0 == from)
            .map(|&(_, source, target)| (source, target))
    }
}

impl Function {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.blocks.iter().flat_map(|block| &block.steps)
    }

    /// For each register, whether its value reaches one of `roots` by way of `phi`s and of the steps
    /// that it `passes`.
    pub fn sources_of(
        &self,
        roots: impl IntoIterator<Item = Reg>,
        passes: impl Fn(&Step) -> bool,
    ) -> Vec<bool> {
        let mut feeds = vec![vec![]; self.registers.len()];
        for block in &self.blocks {
            block.phis.iter().for_each(|&(_, source, target)| feeds[target].push(source));
            for step in block.steps.iter().filter(|step| passes(step)) {
                feeds[step.target].extend(&step.args);
            }
        }
        let mut is_source = vec![false; self.registers.len()];
        let mut waiting: Vec<_> = roots.into_iter().collect();
        while let Some(register) = waiting.pop() {
            if !std::mem::replace(&mut is_source[register], true) {
                waiting.append(&mut feeds[register]);
            }
        }
        is_source
    }

    /// Every flag that some step has.
    pub fn flags(&self) -> Flags {
        self.steps().map(|step| step.flags).collect()
    }

    pub fn computes_floats(&self) -> bool {
        self.steps().any(|step| {
            let only_moves = matches!(
                step.operation,
                Operation::Copy | Operation::Require | Operation::Reinterpret
            );
            !only_moves && step.from.format().or(step.to.format()).is_some()
        })
    }

    pub fn has_loop(&self) -> bool {
        // Blocks that nothing left leads to are taken away, until only loops and what follows them remain.
        let mut entries = vec![0; self.blocks.len()];
        self.blocks
            .iter()
            .flat_map(|block| block.exit.targets())
            .for_each(|target| entries[target] += 1);
        let mut free: Vec<_> = (0..entries.len()).filter(|&block| entries[block] == 0).collect();
        while let Some(block) = free.pop() {
            for target in self.blocks[block].exit.targets() {
                entries[target] -= 1;
                free.extend((entries[target] == 0).then_some(target));
            }
        }
        entries.iter().any(|&count| count > 0)
    }

    /// The constants that its steps and its branches use.
    pub fn constants(&self) -> Vec<(Kind, u64)> {
        let constant = |&(kind, initial): &(Kind, Initial)| match initial {
            Initial::Constant(bits) => Some((kind, bits)),
            _ => None,
        };
        let mut all: Vec<_> = self.registers.iter().filter_map(constant).collect();
        for block in &self.blocks {
            if let Exit::Switch(value, cases, _) = &block.exit {
                all.extend(cases.iter().map(|case| (self.registers[*value].0, case.0)));
            }
        }
        all
    }

    /// The function once for each part of its outputs that makes one value: of one type, and of no
    /// more lanes than a vector has.
    pub fn parts(&self) -> Vec<Self> {
        let mut groups: Vec<Vec<Output>> = vec![];
        for &output in &self.outputs {
            let fits = |group: &&mut Vec<Output>| {
                group[0].scalar == output.scalar && group.len() < MOST_LANES
            };
            match groups.iter_mut().find(fits) {
                Some(group) => group.push(output),
                None => groups.push(vec![output]),
            }
        }
        let part_count = groups.len();
        groups.into_iter().map(|outputs| Self { outputs, part_count, ..self.clone() }).collect()
    }

    /// The same function over another's operands, which are matched by argument and address.
    /// `None` if it has other arguments, loads what that one does not, or stores elsewhere.
    pub fn over_operands_of(&self, other: &Self) -> Option<Self> {
        let homes = |own: &Self| own.outputs.iter().map(|output| output.home).collect::<Vec<_>>();
        let types = |own: &Self| {
            own.arguments.iter().map(|argument| argument.ty.clone()).collect::<Vec<_>>()
        };
        if homes(self) != homes(other) || types(self) != types(other) {
            return None;
        }
        let mut moved = Self { operands: other.operands.clone(), ..self.clone() };
        moved.operands.iter_mut().for_each(|operand| operand.uses.clear());
        for (own, theirs) in moved.arguments.iter_mut().zip(&other.arguments) {
            own.extent = own.extent.max(theirs.extent);
        }
        let mut inputs = vec![];
        for operand in &self.operands {
            let at = other
                .operands
                .iter()
                .position(|own| (own.home, own.ty) == (operand.home, operand.ty))?;
            let first: usize = other.operands[..at].iter().map(|own| own.ty.lanes).sum();
            inputs.extend(first..first + operand.ty.lanes);
            moved.operands[at] = operand.clone();
        }
        for (_, initial) in &mut moved.registers {
            if let Initial::Input(input) = initial {
                *input = inputs[*input];
            }
        }
        Some(moved)
    }

    /// Of one of its [`Self::parts`].
    pub fn result(&self) -> Type {
        Type::new(self.outputs[0].scalar, self.outputs.len())
    }
}
