//! From a definition's text to a [`Function`]. Vectors and aggregates become a register for each lane.

mod calls;
mod header;
mod instructions;
mod memory;
mod values;

use super::Parsed;
use super::cursor::Cursor;
use super::function::{
    Address, Block, Convention, Exit, Function, Home, Initial, Operand, Output, Reg,
};
use super::operation::{Flags, Operation, Step};
use super::token::{TokenKind, tokenize};
use super::types::{Kind, Ty};
use crate::error::excerpt;
use crate::words::count;
use header::Attributes;
use std::collections::{BTreeMap, HashMap, HashSet};

const MOST_TOKENS: usize = 100_000;
const MOST_REGISTERS: usize = 10_000;
const MOST_INPUTS: usize = 128;

#[derive(Clone, Debug)]
struct Value {
    ty: Ty,
    registers: Vec<Reg>,
}

/// What an instruction gives.
enum Given {
    Nothing,
    Value(Value),
    Pointer(Address),
}

/// One lane's worth of memory.
struct Cell {
    register: Reg,
    is_stored: bool,
}

struct Lowering<'a> {
    cursor: Cursor<'a>,
    function: Function,

    /// Those of the returned value.
    promised: Attributes,
    returned: Vec<Reg>,
    values: HashMap<String, Value>,
    pointers: HashMap<String, Address>,
    labels: HashMap<String, usize>,
    /// Values and labels that have been used, and are still to be defined.
    awaited: HashSet<String>,
    /// The name that an unnamed value or block takes next.
    next_number: usize,
    block: usize,
    cells: BTreeMap<Address, Cell>,
    /// The integers that are the same in every case, of which addresses are made.
    known: HashMap<Reg, u64>,
}

fn invalid<T>(why: &str) -> Parsed<T> {
    Err(format!("it is not valid IR: {why}"))
}

pub fn lower(text: &str) -> Parsed<Function> {
    let tokens = tokenize(text);
    if tokens.len() > MOST_TOKENS {
        return Err(format!("it is over the limit of {} tokens", count(MOST_TOKENS as u64)));
    }
    let function = Function {
        text: text.into(),
        places: Default::default(),
        convention: Convention::Callable,
        environment: Default::default(),
        inherited: Flags::empty(),
        arguments: vec![],
        returns: Ty::Void,
        extension: Default::default(),
        operands: vec![],
        outputs: vec![],
        stores: vec![],
        registers: vec![],
        blocks: vec![],
        part_count: 1,
    };
    let mut lowering = Lowering {
        cursor: Cursor { tokens: &tokens, at: 0 },
        function,
        promised: Attributes::default(),
        returned: vec![],
        values: HashMap::new(),
        pointers: HashMap::new(),
        labels: HashMap::new(),
        awaited: HashSet::new(),
        next_number: 0,
        block: 0,
        cells: BTreeMap::new(),
        known: HashMap::new(),
    };
    lowering.new_block();
    lowering.header()?;
    lowering.body()?;
    lowering.finish()
}

impl Lowering<'_> {
    fn body(&mut self) -> Parsed<()> {
        let label = self.cursor.eat_kind(TokenKind::Label);
        let entry = self.name(label);
        self.labels.insert(entry, 0);
        loop {
            let exit = loop {
                if self.function.registers.len() > MOST_REGISTERS {
                    return Err(format!(
                        "it is over the limit of {} values, counting each lane",
                        count(MOST_REGISTERS as u64)
                    ));
                } else if let Some(exit) = self.exit()? {
                    break exit;
                }
                self.statement()?;
            };
            self.function.blocks[self.block].exit = exit;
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
        let first = self.steps().len();
        let given = self.instruction(name)?;
        if self.cursor.eat(",") {
            let ulps = self.accuracy()?;
            self.steps()[first..].iter_mut().for_each(|step| step.ulps = ulps);
        }
        match given {
            Given::Nothing => Ok(()),
            Given::Value(value) => {
                let name = self.name(name);
                self.define(name, value)
            }
            Given::Pointer(address) => {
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
        let ulps = f32::from_bits(self.literal(Kind::Float(crate::float::Format::F32))? as u32);
        self.cursor.expect("}")?;
        if ulps.is_finite() && ulps > 0.0 {
            Ok(ulps)
        } else {
            invalid("!fpmath must be a positive number")
        }
    }

    fn finish(mut self) -> Parsed<Function> {
        if let Some(name) = self.awaited.iter().min() {
            return invalid(&format!("%{} is never defined", excerpt(name)));
        }
        let returned = self
            .returned
            .iter()
            .enumerate()
            .map(|(lane, &register)| (register, Home::Passed(lane)));
        let stored = self.cells.iter().filter(|(_, cell)| cell.is_stored);
        for (register, home) in
            returned.chain(stored.map(|(&address, cell)| (cell.register, Home::Memory(address))))
        {
            let scalar = self.function.registers[register].0.scalar()?;
            self.function.outputs.push(Output { register, scalar, home });
            if let Home::Memory(address) = home {
                self.function.stores.push((address, Kind::of(scalar).bytes()));
            }
        }
        // A store may come before such a load, though the text has it later.
        if self.function.blocks.len() > 1 {
            for operand in &mut self.function.operands {
                if matches!(operand.home, Home::Memory(address) if self.cells.iter().any(|(own, cell)| own.argument == address.argument && cell.is_stored))
                {
                    operand.uses.clear();
                }
            }
        }
        if self.function.outputs.is_empty() {
            return Err("it neither returns nor stores anything".into());
        }
        Ok(self.function)
    }

    /// The name that is written, or the number that LLVM gives in its place.
    fn name(&mut self, written: Option<&str>) -> String {
        let name = written.map_or(self.next_number.to_string(), Into::into);
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = number as usize + 1;
        }
        name
    }

    fn new_block(&mut self) -> usize {
        self.function.blocks.push(Block { phis: vec![], steps: vec![], exit: Exit::Unreachable });
        self.function.blocks.len() - 1
    }

    fn block_named(&mut self, name: &str) -> usize {
        self.labels.get(name).copied().unwrap_or_else(|| {
            let block = self.new_block();
            self.labels.insert(name.into(), block);
            self.awaited.insert(name.into());
            block
        })
    }

    fn define(&mut self, name: String, value: Value) -> Parsed<()> {
        match self.values.get(&name).cloned() {
            None => drop(self.values.insert(name, value)),
            Some(awaited) if awaited.ty == value.ty && self.awaited.remove(&name) => {
                self.assign(&awaited.registers, &value.registers)
            }
            Some(_) => {
                return invalid(&format!(
                    "%{} is defined twice, or used at another type",
                    excerpt(&name)
                ));
            }
        }
        Ok(())
    }

    fn steps(&mut self) -> &mut Vec<Step> {
        &mut self.function.blocks[self.block].steps
    }

    fn register(&mut self, kind: Kind, initial: Initial) -> Reg {
        let register = self.function.registers.len();
        self.function.registers.push((kind, initial));
        if let Initial::Constant(bits) = initial {
            self.known.insert(register, bits);
        }
        register
    }

    fn constant(&mut self, kind: Kind, bits: u64) -> Reg {
        self.register(kind, Initial::Constant(bits & kind.mask()))
    }

    fn kind(&self, register: Reg) -> Kind {
        self.function.registers[register].0
    }

    fn step(&self, operation: Operation, flags: Flags, args: &[Reg], target: Reg) -> Step {
        let from = self.kind(args[0]);
        let to = self.kind(target);
        let inherited = if from.format().or(to.format()).is_some() {
            self.function.inherited
        } else {
            Flags::empty()
        };
        Step { operation, flags: flags | inherited, ulps: 0.0, args: args.into(), target, from, to }
    }

    /// Adds a step, and returns the register of its result.
    fn emit(&mut self, operation: Operation, flags: Flags, args: &[Reg], to: Kind) -> Reg {
        let target = self.register(to, Initial::Undef);
        let step = self.step(operation, flags, args, target);
        let known: Option<Vec<_>> = args.iter().map(|arg| self.known.get(arg).copied()).collect();
        if let (Some(known), Operation::Integer(_) | Operation::Resize { .. }) = (known, operation)
        {
            let args = std::array::from_fn(|at| known.get(at).copied().unwrap_or(0));
            // An address that is poison is no address.
            if !step.is_poison(args) && !step.is_undefined(args) {
                self.known.insert(target, step.value(args, &self.function.environment.policies()));
            }
        }
        self.steps().push(step);
        target
    }

    fn plain(&mut self, operation: Operation, args: &[Reg], to: Kind) -> Reg {
        self.emit(operation, Flags::empty(), args, to)
    }

    /// Copies into registers that are written in more than one place, or read before they are.
    fn assign(&mut self, targets: &[Reg], sources: &[Reg]) {
        for (&target, &source) in targets.iter().zip(sources) {
            let is_same = self.kind(target) == self.kind(source);
            let step = self.step(
                if is_same { Operation::Copy } else { Operation::Reinterpret },
                Flags::empty(),
                &[source],
                target,
            );
            self.steps().push(step);
        }
    }

    /// One step for each lane, on arguments whose types have been checked. A scalar stands in every lane.
    fn lanewise(
        &mut self,
        operation: Operation,
        flags: Flags,
        args: &[&Value],
        to: Kind,
    ) -> Parsed<Value> {
        let lanes = args[0].registers.len();
        if args.iter().any(|arg| ![1, lanes].contains(&arg.registers.len())) {
            return invalid("an instruction's vectors have different lengths");
        }
        let lane = |lane: usize| {
            let own: Vec<_> =
                args.iter().map(|arg| arg.registers[lane % arg.registers.len()]).collect();
            self.emit(operation, flags, &own, to)
        };
        Ok(Value { ty: Ty::Lanes(to, lanes), registers: (0..lanes).map(lane).collect() })
    }

    /// A value that is poison where its own attributes or the function's rule it out.
    fn restricted(
        &mut self,
        mut value: Value,
        Attributes { excluded: classes, is_noundef, .. }: Attributes,
    ) -> Value {
        for register in &mut value.registers {
            let kind = self.kind(*register);
            if kind.format().is_some() && (classes != 0 || !self.function.inherited.is_empty()) {
                let operation =
                    if classes == 0 { Operation::Copy } else { Operation::Exclude(classes) };
                *register = self.plain(operation, &[*register], kind);
            }
            if is_noundef {
                self.plain(Operation::Require, &[*register], kind);
            }
        }
        value
    }

    /// Registers for the lanes of a new operand.
    fn operand(&mut self, name: &str, ty: &Ty, home: Home) -> Parsed<Vec<Reg>> {
        let own = ty.as_operand()?;
        let (kind, lanes) = ty.lanes()?;
        let first: usize = self.function.operands.iter().map(|operand| operand.ty.lanes).sum();
        if first + lanes > MOST_INPUTS {
            return Err(format!(
                "it is over the limit of {MOST_INPUTS} operands, counting each lane"
            ));
        }
        // These would break `NAME=VALUE` and a table's header.
        let name = name.replace(|c: char| !c.is_alphanumeric() && !"._-$".contains(c), "_");
        self.function.operands.push(Operand { name, ty: own, home, uses: vec![] });
        Ok((first..first + lanes).map(|input| self.register(kind, Initial::Input(input))).collect())
    }
}
