//! Lowers a definition's text to the IR. Vectors and aggregates become a value for each lane.

mod calls;
mod header;
mod instructions;
mod memory;
mod values;

use super::Parsed;
use super::cursor::Cursor;
use super::text::{Address, Extension, FunctionText, Location, Operand, OutputLane};
use super::token::{TokenKind, tokenize};
use super::types::{Ty, passable};
use crate::error::excerpt;
use crate::float::Scalar;
use crate::ir::{Block, BlockId, Exit, Flags, Function, Op, Opcode, ValueId};
use crate::softfloat::Policy;
use crate::words::count;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

const MOST_TOKENS: usize = 100_000;
const MOST_REGISTERS: usize = 10_000;
const MOST_INPUTS: usize = 128;

#[derive(Clone, Debug)]
struct TypedValue {
    ty: Ty,
    registers: Vec<ValueId>,
}

/// What the attributes of one argument or result say.
#[derive(Clone, Copy, Default, PartialEq)]
struct Attributes {
    /// From `nofpclass`, with a bit for each class.
    excluded: u16,
    is_noundef: bool,
    is_uniform: bool,
    extension: Extension,
}

/// What an instruction gives.
enum Produced {
    Nothing,
    Value(TypedValue),
    Pointer(Address),
}

/// One lane's worth of memory.
struct MemorySlot {
    register: ValueId,
    is_stored: bool,
}

#[derive(Default)]
struct Parser<'a> {
    cursor: Cursor<'a>,
    function: FunctionText,
    body: Function,
    /// What the function's attributes add to the flags of each float instruction.
    inherited: Flags,
    /// Those of the returned value.
    promised: Attributes,
    returned: Vec<ValueId>,
    values: HashMap<String, TypedValue>,
    pointers: HashMap<String, Address>,
    labels: HashMap<String, BlockId>,
    /// Values and labels that have been used, and are still to be defined.
    awaited: HashSet<String>,
    /// The name that an unnamed value or block takes next.
    next_number: usize,
    block: BlockId,
    cells: BTreeMap<Address, MemorySlot>,
    /// The integers that are the same in every case, of which addresses are made.
    known: HashMap<ValueId, u64>,
}

fn invalid<T>(why: &str) -> Parsed<T> {
    Err(format!("it is not valid IR: {why}"))
}

fn require(holds: bool, otherwise: &str) -> Parsed<()> {
    if holds { Ok(()) } else { invalid(otherwise) }
}

fn within_limit(size: usize, limit: usize, unit: &str) -> Parsed<()> {
    if size <= limit {
        Ok(())
    } else {
        Err(format!("it is over the limit of {} {unit}", count(limit as u64)))
    }
}

/// One for each part of its results.
pub fn lower(text: &str) -> Parsed<Vec<(FunctionText, Function)>> {
    let tokens = tokenize(text);
    within_limit(tokens.len(), MOST_TOKENS, "tokens")?;
    let function = FunctionText { text: text.into(), ..FunctionText::default() };
    let mut parser =
        Parser { cursor: Cursor { tokens: &tokens, at: 0 }, function, ..Parser::default() };
    parser.new_block();
    parser.header()?;
    parser.body()?;
    parser.finish()
}

impl Parser<'_> {
    fn body(&mut self) -> Parsed<()> {
        let label = self.cursor.eat_kind(TokenKind::Label);
        let entry = self.name(label);
        self.labels.insert(entry, self.block);
        let mut start = ValueId::new(0);
        loop {
            let exit = loop {
                within_limit(
                    self.body.instructions.len(),
                    MOST_REGISTERS,
                    "values, counting each lane",
                )?;
                if let Some(exit) = self.exit()? {
                    break exit;
                }
                self.statement()?;
            };
            let end = self.body.instructions.next_idx();
            let block = &mut self.body.blocks[self.block];
            (block.instructions, block.exit) = (std::mem::replace(&mut start, end)..end, exit);
            if self.cursor.eat("}") {
                return Ok(());
            }
            let label = self.cursor.eat_kind(TokenKind::Label);
            let name = self.name(label);
            if self.labels.contains_key(&name) && !self.awaited.contains(&name) {
                return invalid("a label is defined twice");
            }
            self.block = self.block_named(&name);
            self.awaited.remove(&name);
        }
    }

    fn statement(&mut self) -> Parsed<()> {
        let name = self.cursor.eat_kind(TokenKind::Local);
        if name.is_some() {
            self.cursor.expect("=")?;
        }
        let first = self.body.instructions.next_idx();
        let given = self.instruction(name)?;
        if self.cursor.eat(",") {
            let ulps = self.accuracy()?;
            self.body.instructions[first..].iter_mut().for_each(|made| made.max_error = Some(ulps));
        }
        match given {
            Produced::Nothing => Ok(()),
            Produced::Value(value) => {
                let name = self.name(name);
                self.define(name, value)
            }
            Produced::Pointer(address) => {
                let name = self.name(name);
                self.pointers.insert(name, address);
                Ok(())
            }
        }
    }

    /// Reads `!fpmath`, the only metadata that a definition keeps.
    fn accuracy(&mut self) -> Parsed<f32> {
        self.cursor.expect_kind(TokenKind::Metadata, "the next instruction")?;
        self.cursor.expect_kind(TokenKind::Metadata, "a node")?;
        self.cursor.expect("{")?;
        self.cursor.expect("float")?;
        let ulps = f32::from_bits(self.literal(Scalar::F32)? as u32);
        self.cursor.expect("}")?;
        require(ulps.is_finite() && ulps > 0.0, "!fpmath must be a positive number").map(|()| ulps)
    }

    fn finish(mut self) -> Parsed<Vec<(FunctionText, Function)>> {
        if let Some(name) = self.awaited.iter().min() {
            return invalid(&format!("%{} is never defined", excerpt(name)));
        }
        let returned = (0..).map(Location::Passed).zip(self.returned.iter().copied());
        let stored = self.cells.iter().filter(|(_, cell)| cell.is_stored);
        let stored = stored.map(|(&address, cell)| (Location::Memory(address), cell.register));
        for (location, register) in returned.chain(stored) {
            let scalar = passable(self.body[register].to())?;
            self.function.outputs.push(OutputLane { scalar, location });
            self.body.results.push(register);
            if let Location::Memory(address) = location {
                self.function.stores.push((address, scalar.bytes()));
            }
        }
        // A store may come before such a load, though the text has it later.
        for operand in self.function.operands.iter_mut().filter(|_| self.body.blocks.len() > 1) {
            if let Location::Memory(loaded) = operand.location
                && self.function.stores.iter().any(|(stored, _)| stored.argument == loaded.argument)
            {
                operand.uses.clear();
            }
        }
        if self.function.outputs.is_empty() {
            return Err("it neither returns nor stores anything".into());
        }
        self.body.environment = Some(self.function.environment);
        Ok(self.function.parts(&self.body))
    }

    /// The name that is written, or the number that LLVM gives in its place.
    fn name(&mut self, written: Option<&str>) -> String {
        let name = written.map_or(self.next_number.to_string(), Into::into);
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = number as usize + 1;
        }
        name
    }

    fn new_block(&mut self) -> BlockId {
        let instructions = ValueId::new(0)..ValueId::new(0);
        self.body.blocks.push(Block { phis: vec![], instructions, exit: Exit::Unreachable })
    }

    fn block_named(&mut self, name: &str) -> BlockId {
        self.labels.get(name).copied().unwrap_or_else(|| {
            let block = self.new_block();
            self.labels.insert(name.into(), block);
            self.awaited.insert(name.into());
            block
        })
    }

    fn define(&mut self, name: String, value: TypedValue) -> Parsed<()> {
        match self.values.get(&name).cloned() {
            None => drop(self.values.insert(name, value)),
            Some(awaited) if awaited.ty == value.ty && self.awaited.remove(&name) => {
                self.assign(&awaited.registers, &value.registers)
            }
            Some(_) => {
                invalid(&format!("%{} is defined twice, or used at another type", excerpt(&name)))?
            }
        }
        Ok(())
    }

    /// A value with no argument, which may serve as a variable.
    fn register(&mut self, scalar: Scalar, opcode: Opcode) -> ValueId {
        let register = self.body.push(scalar.into(), opcode, &[]);
        if let Opcode::Constant(bits) = opcode {
            self.known.insert(register, bits);
        }
        register
    }

    /// One for each lane of a type.
    fn variables(&mut self, ty: &Ty, opcode: Opcode) -> Parsed<Vec<ValueId>> {
        Ok(ty.kinds()?.into_iter().map(|kind| self.register(kind, opcode)).collect())
    }

    fn constant(&mut self, scalar: Scalar, bits: u64) -> ValueId {
        self.register(scalar, Opcode::Constant(bits & scalar.mask()))
    }

    fn kind(&self, register: ValueId) -> Scalar {
        self.body[register].to()
    }

    fn emit(&mut self, op: Op, flags: Flags, args: &[ValueId], to: Scalar) -> ValueId {
        let value = self.body.apply(op, to, args);
        let made = &mut self.body.instructions[value];
        made.flags = if made.has_float() { flags | self.inherited } else { flags };
        let is_arithmetic =
            (op.is_integer() && !op.is_comparison()) || matches!(op, Op::Sext | Op::Zext);
        if is_arithmetic && args.iter().all(|arg| self.known.contains_key(arg)) {
            let args = made.gather(|arg| self.known[&arg]);
            // An address that is poison is no address.
            if !made.is_poison(args) && !made.is_undefined(args) {
                self.known.insert(value, op.apply(&made.alu(Policy::IEEE), args));
            }
        }
        value
    }

    fn plain(&mut self, op: Op, args: &[ValueId], to: Scalar) -> ValueId {
        self.emit(op, Flags::empty(), args, to)
    }

    /// A new value with the bits that another has now.
    fn copy(&mut self, source: ValueId, to: Scalar) -> ValueId {
        self.plain(if self.kind(source) == to { Op::Copy } else { Op::Reinterpret }, &[source], to)
    }

    /// Stores to variables that are written in more than one place, or read before they are.
    fn assign(&mut self, targets: &[ValueId], sources: &[ValueId]) {
        for (&target, &source) in targets.iter().zip(sources) {
            let to = self.kind(target);
            let is_plain = self.kind(source) == to && self.inherited.is_empty();
            let value = if is_plain { source } else { self.copy(source, to) };
            self.body.push(to.into(), Opcode::Store(target), &[value]);
        }
    }

    /// One step for each lane, on arguments whose types have been checked. A scalar stands in every lane.
    fn lanewise(
        &mut self,
        op: Op,
        flags: Flags,
        args: &[&TypedValue],
        to: Scalar,
    ) -> Parsed<TypedValue> {
        let lanes = args[0].registers.len();
        if args.iter().any(|arg| ![1, lanes].contains(&arg.registers.len())) {
            return invalid("an instruction's vectors have different lengths");
        }
        let lane = |lane: usize| {
            let lanes: Vec<_> =
                args.iter().map(|arg| arg.registers[lane % arg.registers.len()]).collect();
            self.emit(op, flags, &lanes, to)
        };
        Ok(TypedValue { ty: Ty::Lanes(to, lanes), registers: (0..lanes).map(lane).collect() })
    }

    /// A value that is poison where its own attributes or the function's rule it out.
    fn restricted(
        &mut self,
        mut value: TypedValue,
        Attributes { excluded: classes, is_noundef, .. }: Attributes,
    ) -> TypedValue {
        for register in &mut value.registers {
            let kind = self.kind(*register);
            if kind.format().is_some() && (classes != 0 || !self.inherited.is_empty()) {
                *register = self.emit(Op::Copy, Flags::excluding(classes), &[*register], kind);
            }
            if is_noundef {
                self.plain(Op::Require, &[*register], kind);
            }
        }
        value
    }

    /// Registers for the lanes of a new operand.
    fn operand(
        &mut self,
        name: &str,
        ty: &Ty,
        location: Location,
        uses: Vec<Range<usize>>,
    ) -> Parsed<Vec<ValueId>> {
        let operand_type = ty.as_operand()?;
        let (kind, lanes) = ty.lanes()?;
        let first: usize = self.function.operands.iter().map(|operand| operand.ty.lanes).sum();
        within_limit(first + lanes, MOST_INPUTS, "operands, counting each lane")?;
        // These would break `NAME=VALUE` and a table's header.
        let name = name.replace(|c: char| !c.is_alphanumeric() && !"._-$".contains(c), "_");
        self.function.operands.push(Operand { name, ty: operand_type, location, uses });
        Ok((first..first + lanes).map(|input| self.register(kind, Opcode::Input(input))).collect())
    }
}
