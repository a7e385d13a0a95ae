//! Turns a prepared module into the IR.
//!
//! A value is a list of scalars, and a variable has a cell for each of its own. A callee's body is read
//! in place of each call.

mod arithmetic;
mod composites;
mod flow;
mod functions;
mod meetings;
mod memory;

use super::controls::DeclaredControls;
use super::module::Operands;
use super::prepare::Prepared;
use super::refusal::{Taken, invalid, require, within_limit};
use super::types::{TypeKind, TypeTable};
use crate::float::{Scalar, Type};
use crate::ir::{Block, BlockId, Exit, Function, Guarantees, Op, Opcode, ValueId};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op as Core, Word};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

const MOST_VALUES: usize = 300_000;
/// Of their arguments, among which a computed address has each cell that it may reach.
const MOST_ARGUMENTS: usize = 4_000_000;

/// Where a pointer may lead.
#[derive(Clone)]
struct Pointee {
    cells: Rc<[ValueId]>,
    ty: Word,
    /// Each cell at which it may start. If there are several, `choice` gives the number of one.
    starts: Vec<usize>,
    choice: Option<ValueId>,
    is_relaxed: bool,
}

#[derive(Clone)]
enum Held {
    Data(Vec<ValueId>),
    Pointer(Pointee),
}

/// A variable, a parameter, or the returned value under its function's id.
pub struct RootCells {
    pub id: Word,
    pub ty: Word,
    pub cells: Rc<[ValueId]>,
}

/// Each root's cells hold zero at the start, unless the module says otherwise. It has no results yet.
pub struct LoweredModule {
    pub function: Function,
    pub roots: Vec<RootCells>,
    pub controls: DeclaredControls,
    /// The block that returns, whose instructions are the last.
    last: BlockId,
}

struct Lowerer<'a> {
    types: &'a TypeTable,
    bodies: HashMap<Word, &'a [Instruction]>,
    /// The members of structures that have RelaxedPrecision.
    relaxed_members: HashSet<(Word, u64)>,
    out: LoweredModule,
    values: HashMap<Word, Held>,
    type_of: HashMap<Word, Word>,
    /// The functions that are being read.
    stack: Vec<Word>,
    /// The block that is being filled.
    block: Option<BlockId>,
    /// The result of the instruction that is being read, whose decorations its steps get.
    current: Option<Word>,
    line: u32,
    arguments: usize,
}

pub fn lower(prepared: &Prepared) -> Taken<LoweredModule> {
    let Prepared { module, types, .. } = prepared;
    let relaxed = module
        .all(Core::MemberDecorate)
        .filter(|stated| stated.operands.contains(&Decoration::RelaxedPrecision.into()));
    let function = Function { is_spirv: true, ..Function::default() };
    let controls = DeclaredControls::new(module, types);
    let mut lowerer = Lowerer {
        types,
        bodies: module
            .functions
            .iter()
            .filter_map(|body| Some((body[0].result_id?, &body[..])))
            .collect(),
        relaxed_members: relaxed
            .filter_map(|stated| stated.id(0).ok().zip(stated.number(1).ok()))
            .collect(),
        out: LoweredModule { function, roots: vec![], controls, last: BlockId::new(0) },
        values: HashMap::new(),
        type_of: module
            .instructions()
            .filter_map(|made| made.result_id.zip(made.result_type))
            .collect(),
        stack: vec![],
        block: None,
        current: None,
        line: 0,
        arguments: 0,
    };
    let first = lowerer.new_block();
    lowerer.enter(first);
    module
        .head
        .iter()
        .filter(|made| made.result_type.is_some())
        .try_for_each(|made| lowerer.read(made))?;
    lowerer.call_root(&module.functions[0])?;
    lowerer.out.last = lowerer.leave(Exit::Return)?;
    Ok(lowerer.out)
}

impl LoweredModule {
    /// The function that gives what these cells hold at the end, as one type.
    pub fn giving(&self, cells: &[ValueId], shown: Scalar) -> Function {
        let mut function = self.function.clone();
        for &cell in cells {
            let op = if function[cell].to() == shown { Op::Copy } else { Op::Reinterpret };
            let result = function.apply(op, shown, &[cell]);
            function.instructions[result].guarantees =
                self.controls.guarantees(None, shown.format(), None);
            function.results.push(result);
        }
        function.blocks[self.last].instructions.end = function.instructions.next_idx();
        function
    }
}

impl Lowerer<'_> {
    fn kind(&self, value: ValueId) -> Scalar {
        self.out.function[value].to()
    }

    fn push(&mut self, ty: Type, opcode: Opcode, args: &[ValueId]) -> ValueId {
        self.arguments += args.len();
        let id = self.out.function.push(ty, opcode, args);
        let step = &mut self.out.function.instructions[id];
        step.line = self.line;
        if let Opcode::Apply(op) = opcode {
            step.guarantees =
                self.out.controls.guarantees(self.current, step.from.format(), ty.scalar.format());
            if op != Op::Copy && ![step.from, ty.scalar].contains(&Scalar::F32) {
                step.guarantees -= Guarantees::RELAXED;
            }
        }
        id
    }

    fn apply(&mut self, op: Op, to: Scalar, args: &[ValueId]) -> ValueId {
        self.push(to.into(), Opcode::Apply(op), args)
    }

    /// One whose result has its first argument's type.
    fn alike(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        self.apply(op, self.kind(args[0]), args)
    }

    fn constant(&mut self, scalar: Scalar, bits: u64) -> ValueId {
        self.push(scalar.into(), Opcode::Constant(bits & scalar.mask()), &[])
    }

    fn leaves(&mut self, ty: Word, opcode: Opcode) -> Taken<Vec<ValueId>> {
        Ok(self
            .types
            .scalars(ty)?
            .into_iter()
            .map(|scalar| self.push(scalar.into(), opcode, &[]))
            .collect())
    }

    /// The behaviour is undefined unless this comparison holds.
    fn assume(&mut self, op: Op, value: ValueId, limit: u64) {
        let limit = self.constant(self.kind(value), limit);
        let holds = self.apply(op, Scalar::Bool, &[value, limit]);
        self.apply(Op::Assume, Scalar::Bool, &[holds]);
    }

    /// The same values, of which those with 32 bits may have kept only 16.
    fn relaxed(&mut self, mut values: Vec<ValueId>) -> Vec<ValueId> {
        for value in &mut values {
            let step = &self.out.function[*value];
            if [Scalar::F32, Scalar::I32].contains(&step.to())
                && !step.guarantees.contains(Guarantees::RELAXED)
            {
                *value = self.alike(Op::Copy, &[*value]);
                self.out.function.instructions[*value].guarantees |= Guarantees::RELAXED;
            }
        }
        values
    }

    fn held(&self, id: Word) -> Taken<Held> {
        self.values
            .get(&id)
            .cloned()
            .map_or_else(|| invalid("a value is used before it is defined"), Ok)
    }

    fn data(&self, id: Word) -> Taken<Vec<ValueId>> {
        match self.held(id)? {
            Held::Data(values) if !values.is_empty() => Ok(values),
            _ => Err("it chooses between pointers, or computes with one".into()),
        }
    }

    /// The values of an instruction's ids, from one of them on.
    fn all_data(&self, made: &Instruction, first: usize) -> Taken<Vec<Vec<ValueId>>> {
        made.ids().skip(first).map(|id| self.data(id)).collect()
    }

    fn integer(&self, id: Word) -> Taken<ValueId> {
        match self.data(id)?[..] {
            [only] if self.kind(only).format().is_none() => Ok(only),
            _ => invalid("an integer or a bool is needed"),
        }
    }

    fn type_of(&self, id: Word) -> Taken<Word> {
        self.type_of.get(&id).copied().map_or_else(|| invalid("an id is not defined"), Ok)
    }

    fn require_type(&self, values: &[ValueId], ty: Word) -> Taken<()> {
        let fits = values.iter().map(|&value| self.kind(value)).eq(self.types.scalars(ty)?);
        require(fits, "a value has another type than it needs")
    }

    fn define(&mut self, id: Word, held: Held) -> Taken<()> {
        let (ty, is_relaxed) = (self.type_of(id)?, self.out.controls.is_relaxed(id));
        let held = match held {
            Held::Data(values) => {
                self.require_type(&values, ty)?;
                Held::Data(if is_relaxed { self.relaxed(values) } else { values })
            }
            Held::Pointer(reach) => {
                let is_pointer = matches!(self.types.kind(ty)?, TypeKind::Pointer(..));
                require(
                    is_pointer && self.types.pointee(ty)? == reach.ty,
                    "a pointer has another type than it needs",
                )?;
                Held::Pointer(Pointee { is_relaxed: reach.is_relaxed || is_relaxed, ..reach })
            }
        };
        self.values.insert(id, held);
        Ok(())
    }

    /// Reads an instruction that neither starts nor ends a block.
    fn read(&mut self, made: &Instruction) -> Taken<()> {
        within_limit(
            self.out.function.instructions.len(),
            MOST_VALUES,
            "values, with its calls inlined",
        )?;
        within_limit(self.arguments, MOST_ARGUMENTS, "uses of values, with its calls inlined")?;
        self.current = made.result_id;
        let data = match made.op() {
            Core::Nop | Core::SelectionMerge | Core::LoopMerge | Core::MemoryBarrier => {
                return Ok(());
            }
            Core::ControlBarrier => return self.barrier(made),
            _ if made.class.opname.starts_with("GroupNonUniform") => {
                Held::Data(self.subgroup_operation(made)?)
            }
            Core::Store => return self.store(&self.pointer(made.id(0)?)?, self.data(made.id(1)?)?),
            Core::CopyMemory => {
                let values = self.load(&self.pointer(made.id(1)?)?)?;
                return self.store(&self.pointer(made.id(0)?)?, values);
            }
            Core::SpecConstantOp
                if let [Operand::LiteralSpecConstantOpInteger(op), rest @ ..] =
                    &made.operands[..] =>
            {
                require(
                    ![Core::SpecConstantOp, Core::FunctionCall].contains(op),
                    "a constant is no expression",
                )?;
                return self.read(&Instruction::new(
                    *op,
                    made.result_type,
                    made.result_id,
                    rest.into(),
                ));
            }
            _ if made.result_type.is_none() => return lacking(made),
            Core::Variable => Held::Pointer(self.variable(made)?),
            Core::AccessChain | Core::InBoundsAccessChain => Held::Pointer(self.access(made)?),
            Core::CopyObject | Core::CopyLogical => self.held(made.id(0)?)?,
            Core::Load => Held::Data(self.load(&self.pointer(made.id(0)?)?)?),
            Core::FunctionCall => {
                let args = made.ids().skip(1).map(|id| self.held(id)).collect::<Taken<_>>()?;
                Held::Data(self.call(made.id(0)?, args)?)
            }
            Core::ExtInst => Held::Data(self.glsl(made)?),
            _ => Held::Data(self.composite(made)?),
        };
        made.result_id.map_or(Ok(()), |id| self.define(id, data))
    }

    fn new_block(&mut self) -> BlockId {
        let nothing = ValueId::new(0)..ValueId::new(0);
        self.out.function.blocks.push(Block {
            phis: vec![],
            instructions: nothing,
            exit: Exit::Unreachable,
        })
    }

    fn enter(&mut self, block: BlockId) {
        let start = self.out.function.instructions.next_idx();
        self.out.function.blocks[block].instructions = start..start;
        self.block = Some(block);
    }

    /// Returns the block that it has ended.
    fn leave(&mut self, exit: Exit) -> Taken<BlockId> {
        let Some(id) = self.block.take() else {
            return invalid("an instruction lies outside any block");
        };
        let end = self.out.function.instructions.next_idx();
        let block = &mut self.out.function.blocks[id];
        (block.instructions.end, block.exit) = (end, exit);
        Ok(id)
    }
}

fn lacking<T>(made: &Instruction) -> Taken<T> {
    Err(format!("it has the instruction Op{}", made.class.opname))
}
