//! Lowers a definition's text to the IR. Vectors and aggregates become a value for each lane.

mod amdgcn;
mod atomics;
mod calls;
mod cells;
mod header;
mod inline;
mod instructions;
mod integers;
mod memory;
mod objects;
mod opencl;
mod pointers;
mod values;

use super::Parsed;
use super::cursor::Cursor;
use super::module::MOST_TOKENS;
use super::text::{Extension, FunctionText, Location, Operand, OutputLane};
use super::token::{Token, TokenKind, tokenize};
use super::types::{Ty, passable};
use crate::error::excerpt;
use crate::float::Scalar;
use crate::ir::{Block, BlockId, Exit, Flags, Function, Op, Opcode, ValueId};
use crate::softfloat::Policy;
use crate::words::count;
use objects::{MemoryCell, MemoryLayout, MemoryPlace, Pointer};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

const MOST_REGISTERS: usize = 10_000;
const MOST_INPUTS: usize = 128;
/// How often a function is read while its memory turns out to divide otherwise.
const MOST_READINGS: usize = 8;

#[derive(Clone, Debug)]
struct TypedValue {
    ty: Ty,
    registers: Vec<ValueId>,
}

impl TypedValue {
    fn of(kind: Scalar, registers: Vec<ValueId>) -> Self {
        Self { ty: Ty::Lanes(kind, registers.len()), registers }
    }
}

/// What the attributes of one argument or result say.
#[derive(Clone, Copy, Default, PartialEq)]
struct Attributes {
    /// From `nofpclass`, with a bit for each class.
    excluded: u16,
    is_noundef: bool,
    is_uniform: bool,
    extension: Extension,
    /// From `range`: its first value, and the one after its last. It may wrap.
    range: Option<[u64; 2]>,
    /// The size of what `byval` copies.
    by_value: Option<usize>,
    /// The size and the alignment of what `byref` points to.
    by_reference: Option<[usize; 2]>,
}

/// A call of an intrinsic or of a library function.
struct Call<'a> {
    /// An intrinsic's is without `llvm.` and the suffixes of its types.
    name: String,
    flags: Flags,
    returns: Ty,
    result_name: String,
    /// Its arguments that are numbers, those that are pointers, and those that are metadata.
    args: Vec<TypedValue>,
    pointers: Vec<Pointer>,
    notes: Vec<&'a str>,
}

/// What an instruction gives.
enum Produced {
    Nothing,
    Value(TypedValue),
    Pointer(Pointer),
}

/// What belongs to the function that is being read. A call starts another, and comes back to this.
#[derive(Default)]
struct CallFrame {
    /// What the function's attributes add to the flags of each float instruction.
    inherited: Flags,
    returns: Ty,
    /// Those of the returned value.
    promised: Attributes,
    returned: Vec<ValueId>,
    values: HashMap<String, TypedValue>,
    returned_pointer: Option<Pointer>,
    pointers: HashMap<String, Pointer>,
    /// For each pointer that a phi takes before it is defined, those that stand in for it.
    awaited_pointers: HashMap<String, Vec<Pointer>>,
    labels: HashMap<String, BlockId>,
    /// Values and labels that have been used, and are still to be defined.
    awaited: HashSet<String>,
    /// The name that an unnamed value or block takes next.
    next_number: usize,
    /// In a callee: the block in which its caller goes on, once it needs one.
    continuation: Option<BlockId>,
}

#[derive(Default)]
struct Parser<'a> {
    cursor: Cursor<'a>,
    function: FunctionText,
    body: Function,
    frame: CallFrame,
    /// Where the definition of each function of the text starts among its tokens.
    definitions: HashMap<&'a str, usize>,
    /// The functions that are being read, the outermost first.
    stack: Vec<&'a str>,
    calls: usize,
    block: BlockId,
    /// How many instructions came before that block.
    block_start: usize,
    cells: BTreeMap<MemoryPlace, MemoryCell>,
    layout: MemoryLayout,
    /// Whether two accesses have divided some memory in different ways.
    has_clash: bool,
    /// Whether some bytes were copied or filled, whose types may be learnt only later.
    has_untyped_access: bool,
    /// How many an argument's memory is given, once that is needed.
    elements: Option<usize>,
    argument_names: Vec<String>,
    /// The size of each `alloca`.
    locals: Vec<usize>,
    /// The pointer that each of some places in those holds, with its size.
    stored_pointers: BTreeMap<MemoryPlace, (Pointer, usize)>,
    /// The bytes of each constant in memory, and the pointers to them by name.
    constants: Vec<Vec<u8>>,
    globals: HashMap<String, Pointer>,
    /// The values that are written as `undef`.
    undefs: HashSet<ValueId>,
    /// How deep in a constant expression the cursor is.
    nesting: usize,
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

/// One for each part of the results of the first definition. Any others are those that it calls.
pub fn lower(text: &str) -> Parsed<Vec<(FunctionText, Function)>> {
    let tokens = tokenize(text);
    within_limit(tokens.len(), MOST_TOKENS, "tokens")?;
    let mut layout = MemoryLayout::default();
    for _ in 0..MOST_READINGS {
        let function = FunctionText { text: text.into(), ..FunctionText::default() };
        let cursor = Cursor { tokens: &tokens, at: 0 };
        let mut parser = Parser { cursor, function, layout: layout.clone(), ..Parser::default() };
        parser.find_definitions();
        parser.new_block();
        parser.header()?;
        parser.body()?;
        let is_settled = !parser.has_untyped_access || parser.layout == layout;
        if is_settled && !parser.has_clash {
            return parser.finish();
        }
        layout = parser.layout;
    }
    Err("it reaches the same memory in parts that do not line up".into())
}

impl Parser<'_> {
    /// Reads a body from the current block on. After a callee's, the current block is where its caller goes on.
    fn body(&mut self) -> Parsed<()> {
        let label = self.cursor.eat_kind(TokenKind::Label);
        let entry = self.name(label);
        let first = self.block;
        self.frame.labels.insert(entry, first);
        // A call may split a labelled block, and a phi then means the last of its pieces.
        let mut last_pieces = HashMap::new();
        loop {
            let labelled = self.block;
            let mut exit = loop {
                let size = self.body.instructions.len();
                within_limit(size, MOST_REGISTERS, "values, counting each lane")?;
                if let Some(exit) = self.exit()? {
                    break exit;
                }
                self.statement()?;
            };
            let is_last = self.cursor.eat("}");
            if exit == Exit::Return && self.stack.len() > 1 {
                if is_last && labelled == first {
                    return self.require_all_defined();
                }
                exit = Exit::Jump(self.continuation());
            }
            last_pieces.insert(labelled, self.block);
            self.end_block(exit);
            if is_last {
                break;
            }
            let label = self.cursor.eat_kind(TokenKind::Label);
            let name = self.name(label);
            if self.frame.labels.contains_key(&name) && !self.frame.awaited.contains(&name) {
                return invalid("a label is defined twice");
            }
            self.block = self.block_named(&name);
            self.frame.awaited.remove(&name);
        }
        self.require_all_defined()?;
        for &block in last_pieces.keys().filter(|&&block| block != first) {
            for phi in &mut self.body.blocks[block].phis {
                phi.from = last_pieces[&phi.from];
            }
        }
        if self.stack.len() > 1 {
            self.block = self.continuation();
        }
        Ok(())
    }

    fn end_block(&mut self, exit: Exit) {
        let end = self.body.instructions.len();
        let start = std::mem::replace(&mut self.block_start, end);
        let block = &mut self.body.blocks[self.block];
        (block.instructions, block.exit) = (start.into()..end.into(), exit);
    }

    fn continuation(&mut self) -> BlockId {
        let block = self.frame.continuation.unwrap_or_else(|| self.new_block());
        *self.frame.continuation.insert(block)
    }

    fn require_all_defined(&self) -> Parsed<()> {
        let missing = self.frame.awaited.iter().min();
        missing.map_or(Ok(()), |name| invalid(&format!("%{} is never defined", excerpt(name))))
    }

    fn statement(&mut self) -> Parsed<()> {
        let name = self.cursor.eat_kind(TokenKind::Local);
        if name.is_some() {
            self.cursor.expect("=")?;
        }
        let (first, calls) = (self.body.instructions.next_idx(), self.calls);
        let given =
            self.instruction(name.map_or(self.frame.next_number.to_string(), Into::into))?;
        if self.cursor.eat(",") {
            let ulps = self.accuracy()?;
            // On a call of a function of the module, it says nothing of that one's instructions.
            if self.calls == calls {
                self.body.instructions[first..].iter_mut().for_each(|made| {
                    made.max_error = Some(ulps.max(made.max_error.unwrap_or(0.0)))
                });
            }
        }
        if matches!(given, Produced::Nothing) {
            return Ok(());
        }
        let name = self.name(name);
        self.bind(name, given)
    }

    fn bind(&mut self, name: String, given: Produced) -> Parsed<()> {
        match given {
            Produced::Nothing => {}
            Produced::Value(value) => self.define(name, value)?,
            Produced::Pointer(pointer) => self.define_pointer(name, pointer)?,
        }
        Ok(())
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
        let returned = (0..).map(Location::Passed).zip(self.frame.returned.iter().copied());
        let stored = self.cells.iter().filter(|(_, cell)| cell.is_stored);
        let stored = stored
            .filter_map(|(place, cell)| Some((Location::Memory(place.address()?), cell.register)));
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
        self.function.has_computed_address = self.body.has_indexing();
        self.body.environment = Some(self.function.environment);
        Ok(self.function.parts(&self.body))
    }

    /// The name that is written, or the number that LLVM gives in its place.
    fn name(&mut self, written: Option<&str>) -> String {
        let name = written.map_or(self.frame.next_number.to_string(), Into::into);
        if let Ok(number) = name.parse::<u32>() {
            self.frame.next_number = number as usize + 1;
        }
        name
    }

    fn new_block(&mut self) -> BlockId {
        let instructions = ValueId::new(0)..ValueId::new(0);
        self.body.blocks.push(Block { phis: vec![], instructions, exit: Exit::Unreachable })
    }

    fn block_named(&mut self, name: &str) -> BlockId {
        self.frame.labels.get(name).copied().unwrap_or_else(|| {
            let block = self.new_block();
            self.frame.labels.insert(name.into(), block);
            self.frame.awaited.insert(name.into());
            block
        })
    }

    fn define(&mut self, name: String, value: TypedValue) -> Parsed<()> {
        match self.frame.values.get(&name).cloned() {
            None => drop(self.frame.values.insert(name, value)),
            Some(awaited) if awaited.ty == value.ty && self.frame.awaited.remove(&name) => {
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
        made.flags = if made.has_float() { flags | self.frame.inherited } else { flags };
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
            let is_plain = self.kind(source) == to && self.frame.inherited.is_empty();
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

    /// An operation with no flag, which gives its operands' type or a truth.
    fn binary(&mut self, op: Op, a: &TypedValue, b: &TypedValue) -> Parsed<TypedValue> {
        let kind = a.taken_by(op)?;
        require(b.ty.lanes()?.0 == kind, "an operation's operands have different types")?;
        self.lanewise(
            op,
            Flags::empty(),
            &[a, b],
            if op.is_comparison() { Scalar::Bool } else { kind },
        )
    }

    fn scalar_constant(&mut self, kind: Scalar, bits: u64) -> TypedValue {
        TypedValue::of(kind, vec![self.constant(kind, bits)])
    }

    /// A value that is poison where its own attributes or the function's rule it out.
    fn restricted(
        &mut self,
        mut value: TypedValue,
        Attributes { excluded: classes, is_noundef, range, .. }: Attributes,
    ) -> TypedValue {
        for register in &mut value.registers {
            let kind = self.kind(*register);
            if kind.format().is_some() && (classes != 0 || !self.frame.inherited.is_empty()) {
                *register = self.emit(Op::Copy, Flags::excluding(classes), &[*register], kind);
            }
            if let (Some(range), None) = (range, kind.format()) {
                *register = self.within(*register, range);
            }
            if is_noundef {
                self.plain(Op::Require, &[*register], kind);
            }
        }
        value
    }

    /// A value as it passes a phi or a call that has these flags.
    fn flagged(&mut self, mut value: TypedValue, flags: Flags) -> TypedValue {
        for register in value.registers.iter_mut().filter(|_| !flags.is_empty()) {
            *register = self.emit(Op::Copy, flags, &[*register], self.kind(*register));
        }
        value
    }

    /// An integer that is poison outside a range.
    fn within(&mut self, value: ValueId, [first, end]: [u64; 2]) -> ValueId {
        let kind = self.kind(value);
        let length = end.wrapping_sub(first) & kind.mask();
        if self
            .known
            .get(&value)
            .is_some_and(|bits| bits.wrapping_sub(first) & kind.mask() < length)
        {
            return value;
        }
        let [first, length] = [first, length].map(|bits| self.constant(kind, bits));
        let offset = self.plain(Op::IntSub, &[value, first], kind);
        let is_inside = self.plain(Op::UnsignedLt, &[offset, length], Scalar::Bool);
        let poison = self.register(kind, Opcode::Poison);
        self.plain(Op::Select, &[poison, value, is_inside], kind)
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
        // Two loads of one callee, or of two, may have the same name.
        let is_free =
            |name: &String| self.function.operands.iter().all(|operand| operand.name != *name);
        let numbered = (2..).map(|number| format!("{name}.{number}"));
        let name = std::iter::once(name.clone()).chain(numbered).find(is_free).unwrap_or_default();
        self.function.operands.push(Operand { name, ty: operand_type, location, uses });
        Ok((first..first + lanes).map(|input| self.register(kind, Opcode::Input(input))).collect())
    }
}
