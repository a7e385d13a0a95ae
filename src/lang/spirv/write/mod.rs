//! Writes a function of the IR as SPIR-V, with its branches, and with its flags as decorations.
//!
//! SPIR-V takes only structured control flow. So each block is guarded by a test of a variable that
//! names the next block to run, and a loop around them all serves every edge that leads back.

mod operations;

use super::assembler::{Assembler, references};
use super::module::SpirvModule;
use crate::float::{Format, Scalar};
use crate::ir::{
    BlockId, DenormalKind, Exit, Flags, Function, Guarantees, Instruction, Op, Opcode, ValueId,
    Values,
};
use index_vec::index_vec;
use rspirv::dr::Operand;
use rspirv::spirv::{LoopControl, Op as Core, SelectionControl, Word};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The error is what SPIR-V cannot spell.
type Written<T> = Result<T, String>;

/// The number of no block, which ends the function.
const END: usize = u32::MAX as usize;

struct FunctionWriter<'a> {
    out: Assembler,
    function: &'a Function,
    has_controls2: bool,
    /// The id of each lane, where that may be used in the block that is being written.
    lanes: Values<Vec<Word>>,
    /// The values that change, or that another block uses.
    variables: HashMap<ValueId, Word>,
    file: Word,
    line: u32,
}

/// LLVM's flags and denormal modes, or what the instruction has already.
fn guarantees(function: &Function, step: &Instruction) -> Guarantees {
    let Some(environment) = function.environment else { return step.guarantees };
    let freedoms = [
        (Flags::NNAN, Guarantees::NANS),
        (Flags::NINF, Guarantees::INFINITIES),
        (Flags::NSZ, Guarantees::ZERO_SIGN),
        (Flags::CONTRACT, Guarantees::NO_FUSION),
        (Flags::REASSOC, Guarantees::NO_REASSOCIATION),
        (Flags::ARCP, Guarantees::NO_RECIPROCAL),
    ];
    let kept: Guarantees =
        freedoms.iter().filter(|pair| !step.flags.contains(pair.0)).map(|pair| pair.1).collect();
    let denormals = environment.denormals(step.format());
    kept | Guarantees::CONTROLS2
        | match (denormals.input, denormals.output) {
            (DenormalKind::Ieee, DenormalKind::Ieee) => Guarantees::PRESERVE,
            (DenormalKind::PreserveSign, DenormalKind::PreserveSign) => Guarantees::FLUSH,
            _ => Guarantees::empty(),
        }
}

/// The execution modes of each width.
fn modes(
    function: &Function,
    offered: &dyn Fn(Format) -> Guarantees,
) -> BTreeMap<Format, Guarantees> {
    let mut all = BTreeMap::<_, Guarantees>::new();
    for step in function.instructions.iter().filter(|step| step.has_float()) {
        let mut wanted = guarantees(function, step);
        if wanted.contains(Guarantees::OWN_ROUNDING) {
            wanted -= Guarantees::ROUNDINGS;
        }
        let format = step.to().format().unwrap_or(step.format());
        let is_own_width = function.environment.is_none() || format == step.format();
        *all.entry(format).or_default() |=
            if is_own_width { wanted & offered(format) } else { Guarantees::empty() };
    }
    all
}

/// `inputs` has the type of each entry of a case. `offered` says which controls a device has at a width.
pub fn write(
    inputs: &[Scalar],
    function: &Function,
    offered: &dyn Fn(Format) -> Guarantees,
) -> Written<SpirvModule> {
    let mut scalars =
        inputs.iter().copied().chain(function.instructions.iter().map(Instruction::to));
    if let Some(lacked) = scalars.find(|scalar| matches!(scalar, Scalar::Int(_) | Scalar::Bf16)) {
        return Err(format!("the type {lacked}"));
    }
    let modes = modes(function, offered);
    let has_controls2 = modes.values().any(|wanted| wanted.contains(Guarantees::CONTROLS2));
    let mut out = Assembler::new(SpirvModule { minor_version: 3, ..SpirvModule::default() });
    let file = out.fresh(Core::String, None, vec!["source".into()]);
    let lanes = index_vec![vec![]; function.instructions.len()];
    let mut writer = FunctionWriter {
        out,
        function,
        has_controls2,
        lanes,
        variables: HashMap::new(),
        file,
        line: 0,
    };
    let result = function.result();
    let (lane, count) = (writer.outer_type(result.scalar), writer.out.word(result.lanes));
    let returns = writer.out.shared(Core::TypeArray, None, references(&[lane, count]));
    let types: Vec<_> = inputs.iter().map(|&scalar| writer.outer_type(scalar)).collect();
    let (id, params) = writer.out.begin(returns, &types);
    for (format, wanted) in modes {
        writer.out.declare_modes(
            id,
            format,
            if has_controls2 { wanted | Guarantees::CONTROLS2 } else { wanted },
        );
    }
    let params: Vec<_> = params
        .into_iter()
        .zip(inputs)
        .map(|(param, &scalar)| writer.across(param, scalar, false))
        .collect();
    writer.leaves(&params);
    writer.blocks()?;
    let lanes: Vec<_> = function.results.iter().flat_map(|&value| writer.value(value)).collect();
    let lanes: Vec<_> =
        lanes.into_iter().map(|lane| writer.across(lane, result.scalar, true)).collect();
    let returned = writer.out.emit(Core::CompositeConstruct, returns, &lanes);
    writer.out.act(Core::ReturnValue, references(&[returned]));
    writer.out.end();
    Ok(writer.out.module)
}

/// Each block that is reached, after those that lead to it by no loop.
fn in_order(function: &Function) -> Vec<BlockId> {
    let (mut order, mut seen) = (vec![], HashSet::from([BlockId::new(0)]));
    let mut stack = vec![(BlockId::new(0), function.blocks[0].exit.targets())];
    while let Some((block, targets)) = stack.last_mut() {
        match targets.pop() {
            Some(next) if seen.insert(next) => {
                stack.push((next, function.blocks[next].exit.targets()))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

impl FunctionWriter<'_> {
    /// Of a parameter or a result, which tells a reader whether an integer is signed.
    fn outer_type(&mut self, scalar: Scalar) -> Word {
        if scalar.is_signed() {
            self.out.integer_type(scalar.width(), true)
        } else {
            self.out.scalar(scalar)
        }
    }

    fn across(&mut self, value: Word, scalar: Scalar, is_outward: bool) -> Word {
        let ty = if is_outward { self.outer_type(scalar) } else { self.out.scalar(scalar) };
        if scalar.is_signed() { self.out.emit(Core::Bitcast, ty, &[value]) } else { value }
    }

    fn value(&mut self, id: ValueId) -> Vec<Word> {
        let Some(&variable) = self.variables.get(&id).filter(|_| self.lanes[id].is_empty()) else {
            return self.lanes[id].clone();
        };
        let ty = self.out.scalar(self.function[id].to());
        vec![self.out.emit(Core::Load, ty, &[variable])]
    }

    /// The scalars that need a variable.
    fn kept_values(&self) -> Vec<ValueId> {
        let function = self.function;
        let mut kept = vec![];
        let is_computed = |id: &&ValueId| {
            !function[**id].args.is_empty() && !function.blocks[0].instructions.contains(*id)
        };
        kept.extend(
            function.results.iter().filter(|_| !function.blocks.is_empty()).filter(is_computed),
        );
        for block in &function.blocks {
            let mut used = block
                .exit
                .targets()
                .into_iter()
                .flat_map(|to| &function.blocks[to].phis)
                .map(|phi| phi.source)
                .collect::<Vec<_>>();
            used.extend(if let Exit::Switch(value, ..) = block.exit { Some(value) } else { None });
            kept.extend(block.phis.iter().map(|phi| phi.target));
            for (_, step) in function.steps_of(block) {
                used.extend(&step.args);
                match step.opcode {
                    Opcode::Store(variable) => kept.push(variable),
                    Opcode::StoreAt => kept.extend(&step.args[2..]),
                    _ => {}
                }
            }
            kept.extend(
                used.iter().filter(|id| !block.instructions.contains(*id)).filter(is_computed),
            );
        }
        kept
    }

    fn leaves(&mut self, params: &[Word]) {
        for (id, leaf) in self.function.iter().filter(|(_, leaf)| leaf.args.is_empty()) {
            let ty = self.out.scalar(leaf.to());
            self.lanes[id] = match leaf.opcode {
                Opcode::Input(first) => params[first..first + leaf.ty.lanes].into(),
                Opcode::Constant(bits) | Opcode::Variable(bits) => {
                    vec![self.out.constant(leaf.to(), bits); leaf.ty.lanes]
                }
                _ => vec![self.out.shared(Core::Undef, Some(ty), vec![]); leaf.ty.lanes],
            };
        }
        for id in self.kept_values() {
            if !self.variables.contains_key(&id) {
                let ty = self.out.scalar(self.function[id].to());
                let variable = self.out.local(ty);
                self.variables.insert(id, variable);
                std::mem::take(&mut self.lanes[id])
                    .into_iter()
                    .for_each(|start| self.out.store(variable, start));
            }
        }
    }

    fn equals(&mut self, value: Word, scalar: Scalar, bits: u64) -> Word {
        let (boolean, other) = (self.out.scalar(Scalar::Bool), self.out.constant(scalar, bits));
        self.out.emit(
            if scalar == Scalar::Bool { Core::LogicalEqual } else { Core::IEqual },
            boolean,
            &[value, other],
        )
    }

    /// Stores a value to a variable if a test holds.
    fn store_if(&mut self, test: Word, variable: ValueId, new: Word) {
        let (ty, old) = (self.out.scalar(self.function[variable].to()), self.value(variable)[0]);
        let chosen = self.out.emit(Core::Select, ty, &[test, new, old]);
        self.out.store(self.variables[&variable], chosen);
    }

    fn step(&mut self, id: ValueId) -> Written<()> {
        let step = &self.function[id];
        if step.line != 0 && std::mem::replace(&mut self.line, step.line) != step.line {
            self.out
                .act(Core::Line, vec![Operand::IdRef(self.file), step.line.into(), 0u32.into()]);
        }
        let count = if step.opcode == Opcode::StoreAt { 2 } else { step.args.len() };
        let args: Vec<_> = step.args[..count].iter().map(|&arg| self.value(arg)).collect();
        let index = step.indexed().map(|(index, _)| self.function[index].to());
        self.lanes[id] = match (step.opcode, index) {
            (Opcode::Store(variable), _) => {
                self.out.store(self.variables[&variable], args[0][0]);
                vec![]
            }
            (Opcode::StoreAt, Some(index)) => {
                for (at, &variable) in (0..).zip(&step.args[2..]) {
                    let is_meant = self.equals(args[1][0], index, at);
                    self.store_if(is_meant, variable, args[0][0]);
                }
                vec![]
            }
            (_, Some(index)) => {
                let ty = self.out.scalar(step.to());
                let choose = |so_far, (at, value): (u64, &Vec<Word>)| {
                    let is_meant = self.equals(args[0][0], index, at);
                    self.out.emit(Core::Select, ty, &[is_meant, value[0], so_far])
                };
                vec![(1..).zip(&args[2..]).fold(args[1][0], choose)]
            }
            (Opcode::Lane(lane), _) => vec![args[0][lane]],
            (
                Opcode::Apply(
                    Op::Copy
                    | Op::Freeze
                    | Op::Require
                    | Op::Assume
                    | Op::Unbounded
                    | Op::OutOfBounds,
                ),
                _,
            ) => args[0].clone(),
            (Opcode::Apply(op), _) => {
                let types: Vec<_> = step.args.iter().map(|&arg| self.function[arg].ty).collect();
                self.operation(op, (step, guarantees(self.function, step)), &types, &args)?
            }
            _ => args.concat(),
        };
        self.variables
            .get(&id)
            .into_iter()
            .for_each(|&variable| self.out.store(variable, self.lanes[id][0]));
        Ok(())
    }

    /// Writes a block's steps, and then sets the next block's number and its phis.
    fn block(&mut self, at: BlockId, next: Word) -> Written<()> {
        let (function, block) = (self.function, &self.function.blocks[at]);
        function.steps_of(block).try_for_each(|(id, _)| self.step(id))?;
        let (uint, targets) = (self.out.scalar(Scalar::U32), block.exit.targets());
        let mut chosen = self.out.word(targets.last().map_or(END, |last| last.index()));
        if let Exit::Switch(value, cases, _) = &block.exit {
            let selector = self.value(*value)[0];
            for &(bits, target) in cases {
                let args = [
                    self.equals(selector, function[*value].to(), bits),
                    self.out.word(target.index()),
                    chosen,
                ];
                chosen = self.out.emit(Core::Select, uint, &args);
            }
        }
        if function.blocks.len() > 1 {
            self.out.store(next, chosen);
        }
        let phis = targets
            .iter()
            .flat_map(|&to| function.blocks[to].phis_from(at).map(move |phi| (to, phi)));
        let moves: Vec<_> =
            phis.map(|(to, phi)| (to, phi.target, self.value(phi.source)[0])).collect();
        for (to, target, value) in moves {
            if targets.len() == 1 {
                self.out.store(self.variables[&target], value);
            } else {
                let is_taken = self.equals(chosen, Scalar::U32, to.index() as u64);
                self.store_if(is_taken, target, value);
            }
        }
        for (id, _) in function.steps_of(block).filter(|(id, _)| self.variables.contains_key(id)) {
            self.lanes[id].clear();
        }
        Ok(())
    }

    /// Whether the variable `next` holds a block's number.
    fn is_next(&mut self, next: Word, number: usize) -> Word {
        let uint = self.out.scalar(Scalar::U32);
        let held = self.out.emit(Core::Load, uint, &[next]);
        self.equals(held, Scalar::U32, number as u64)
    }

    fn jump(&mut self, to: Word) {
        self.out.act(Core::Branch, references(&[to]));
        self.out.label(to);
    }

    fn blocks(&mut self) -> Written<()> {
        let function = self.function;
        if function.blocks.is_empty() {
            return function
                .iter()
                .filter(|(_, step)| !step.args.is_empty())
                .try_for_each(|(id, _)| self.step(id));
        }
        let (order, uint) = (in_order(function), self.out.scalar(Scalar::U32));
        let next = self.out.local(uint);
        self.block(order[0], next)?;
        let [header, body, latch, end] = [(); 4].map(|()| self.out.id());
        if function.has_loop() {
            self.jump(header);
            self.out.act(
                Core::LoopMerge,
                [references(&[end, latch]), vec![LoopControl::NONE.into()]].concat(),
            );
            self.jump(body);
        }
        for &at in &order[1..] {
            let ([guarded, after], is_due) =
                ([(); 2].map(|()| self.out.id()), self.is_next(next, at.index()));
            self.out.act(
                Core::SelectionMerge,
                vec![Operand::IdRef(after), SelectionControl::NONE.into()],
            );
            self.out.act(Core::BranchConditional, references(&[is_due, guarded, after]));
            self.out.label(guarded);
            self.block(at, next)?;
            self.jump(after);
        }
        if function.has_loop() {
            self.jump(latch);
            let is_done = self.is_next(next, END);
            self.out.act(Core::BranchConditional, references(&[is_done, end, header]));
            self.out.label(end);
        }
        Ok(())
    }
}
