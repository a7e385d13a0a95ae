//! Defines a function of the IR, with its blocks, and the analyses that several passes share.

use super::{Environment, Flags, Guarantees, Instruction, Op, Opcode, ValueId, Values};
use crate::float::{Scalar, Type};
use index_vec::{IndexVec, index_vec};
use itertools::iproduct;
use serde::{Deserialize, Serialize};
use std::ops::{Index, Range};

/// The bits of every lane of every operand, in parameter order.
pub type Case = Vec<u64>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Param {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

index_vec::define_index_type! {
    pub struct BlockId = u32;
    DEFAULT = BlockId::new(0);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exit {
    Return,
    /// To the block that goes with the value, or else to the last one named here.
    Switch(ValueId, Vec<(u64, BlockId)>, BlockId),
    Jump(BlockId),
    Unreachable,
}

/// On coming from one block, `target` takes the value of `source`. A block's phis all act at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phi {
    pub from: BlockId,
    pub source: ValueId,
    pub target: ValueId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub phis: Vec<Phi>,
    /// Those with no argument are set once, before the first block runs.
    pub instructions: Range<ValueId>,
    pub exit: Exit,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub instructions: Values<Instruction>,
    /// It starts at the first. With none, its instructions run in order, and none is a store.
    pub blocks: IndexVec<BlockId, Block>,
    /// The lanes of these values, in order, are those of its result.
    pub results: Vec<ValueId>,
    /// What the source states of its arithmetic. With none, that is up to a mode and the device.
    pub environment: Option<Environment>,
    /// Whether its operations have the meanings that SPIR-V gives them, and no language above that has a say.
    pub is_spirv: bool,
}

impl Exit {
    pub fn targets(&self) -> Vec<BlockId> {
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
    pub fn phis_from(&self, from: BlockId) -> impl Iterator<Item = &Phi> {
        self.phis.iter().filter(move |phi| phi.from == from)
    }
}

impl Index<ValueId> for Function {
    type Output = Instruction;

    fn index(&self, id: ValueId) -> &Instruction {
        &self.instructions[id]
    }
}

impl Function {
    /// One with no instruction, under the same rules.
    pub fn empty_like(&self) -> Self {
        Self { environment: self.environment, is_spirv: self.is_spirv, ..Self::default() }
    }

    pub fn push(&mut self, ty: Type, opcode: Opcode, args: &[ValueId]) -> ValueId {
        self.instructions.push(Instruction {
            ty,
            opcode,
            args: args.into(),
            from: args.first().map_or(ty.scalar, |&first| self[first].to()),
            flags: Flags::empty(),
            guarantees: Guarantees::empty(),
            max_error: None,
            line: 0,
            origin: Op::default(),
        })
    }

    /// Adds a copy of an instruction, with other arguments.
    pub fn push_like(&mut self, like: &Instruction, args: Vec<ValueId>) -> ValueId {
        self.instructions.push(Instruction { args, ..like.clone() })
    }

    pub fn apply(&mut self, op: Op, to: Scalar, args: &[ValueId]) -> ValueId {
        self.push(Type::new(to, 1), Opcode::Apply(op), args)
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> ValueId {
        self.push(Type::new(scalar, 1), Opcode::Constant(bits), &[])
    }

    /// A vector of the lanes of some values, or the value itself if there is only one.
    pub fn compose(&mut self, parts: &[ValueId]) -> ValueId {
        match parts {
            [only] => *only,
            _ => self.push(self.type_of(parts), Opcode::Compose, parts),
        }
    }

    fn type_of(&self, parts: &[ValueId]) -> Type {
        Type::new(self[parts[0]].to(), parts.iter().map(|&part| self[part].ty.lanes).sum())
    }

    pub fn result(&self) -> Type {
        self.type_of(&self.results)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (ValueId, &Instruction)> + Clone {
        self.instructions.iter_enumerated()
    }

    pub fn applied(&self) -> impl Iterator<Item = (Op, &Instruction)> {
        self.instructions.iter().filter_map(|instruction| Some((instruction.op()?, instruction)))
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.instructions.iter().filter_map(Instruction::op)
    }

    /// The instructions that run each time that a block does.
    pub fn steps_of(&self, block: &Block) -> impl Iterator<Item = (ValueId, &Instruction)> {
        let Range { start, end } = block.instructions;
        let all = (start.index()..end.index()).map(ValueId::new).map(|id| (id, &self[id]));
        all.filter(|(_, instruction)| !instruction.args.is_empty())
    }

    /// Every flag that some instruction has.
    pub fn flags(&self) -> Flags {
        self.instructions.iter().map(|instruction| instruction.flags).collect()
    }

    pub fn has_indexing(&self) -> bool {
        self.instructions.iter().any(|instruction| instruction.indexed().is_some())
    }

    pub fn has_loop(&self) -> bool {
        // Blocks that nothing left leads to are taken away, until only loops and what follows them remain.
        let mut entries: IndexVec<BlockId, usize> = index_vec![0; self.blocks.len()];
        for target in self.blocks.iter().flat_map(|block| block.exit.targets()) {
            entries[target] += 1;
        }
        let mut free: Vec<_> = entries.indices().filter(|&block| entries[block] == 0).collect();
        while let Some(block) = free.pop() {
            for target in self.blocks[block].exit.targets() {
                entries[target] -= 1;
                free.extend((entries[target] == 0).then_some(target));
            }
        }
        entries.iter().any(|&count| count > 0)
    }

    /// Each value that a block switches on, with its cases.
    pub fn switches(&self) -> impl Iterator<Item = (ValueId, &[(u64, BlockId)])> {
        self.blocks.iter().filter_map(|block| match &block.exit {
            Exit::Switch(value, cases, _) => Some((*value, &cases[..])),
            _ => None,
        })
    }

    /// For each value, whether it reaches one of `roots` by way of phis, stores and arguments.
    /// `passes` says whether an instruction's argument at some place counts.
    pub fn sources_of(
        &self,
        roots: impl IntoIterator<Item = ValueId>,
        passes: impl Fn(&Instruction, usize) -> bool,
    ) -> Values<bool> {
        let mut writers = foldhash::HashMap::<_, Vec<_>>::default();
        let phis = self.blocks.iter().flat_map(|block| &block.phis);
        let stores = self.instructions.iter().flat_map(|store| match store.opcode {
            Opcode::Store(variable) => vec![(variable, store.args[0])],
            Opcode::StoreAt => {
                iproduct!(store.args[2..].iter().copied(), store.args[..2].iter().copied())
                    .collect()
            }
            _ => vec![],
        });
        for (target, source) in phis.map(|phi| (phi.target, phi.source)).chain(stores) {
            writers.entry(target).or_default().push(source);
        }
        let mut is_source = index_vec![false; self.instructions.len()];
        let mut waiting: Vec<_> = roots.into_iter().collect();
        while let Some(value) = waiting.pop() {
            if !std::mem::replace(&mut is_source[value], true) {
                let args = self[value].args.iter().enumerate();
                waiting
                    .extend(args.filter(|&(at, _)| passes(&self[value], at)).map(|(_, arg)| arg));
                waiting.extend(writers.get(&value).into_iter().flatten());
            }
        }
        is_source
    }

    /// Of a function with no block: what `results` need of it, as a function that returns them.
    pub fn returning(&self, results: &[ValueId]) -> Self {
        let is_needed = self.sources_of(results.iter().copied(), |_, _| true);
        let mut kept = self.empty_like();
        let mut places = Values::with_capacity(is_needed.len());
        for (id, instruction) in self.iter() {
            places.push(kept.instructions.next_idx());
            if is_needed[id] {
                kept.push_like(
                    instruction,
                    instruction.args.iter().map(|&arg| places[arg]).collect(),
                );
            }
        }
        Self { results: results.iter().map(|&result| places[result]).collect(), ..kept }
    }

    /// Whether some operands may make it loop for long, or make its behaviour undefined.
    pub fn can_go_astray(&self) -> bool {
        self.instructions.iter().any(Instruction::can_be_undefined)
            || self.blocks.iter().any(|block| block.exit == Exit::Unreachable)
            || self.has_loop()
    }
}

impl Param {
    /// The operand that an entry of a case belongs to, and which lane of it that is.
    pub fn of_input(params: &[Self], input: usize) -> (usize, usize) {
        let mut lane = input;
        for (operand, param) in params.iter().enumerate() {
            match lane.checked_sub(param.ty.lanes) {
                Some(rest) => lane = rest,
                None => return (operand, lane),
            }
        }
        (0, input)
    }

    /// The entry of a case at which an operand's lanes start.
    pub fn first_input(params: &[Self], operand: usize) -> usize {
        params[..operand].iter().map(|param| param.ty.lanes).sum()
    }
}
