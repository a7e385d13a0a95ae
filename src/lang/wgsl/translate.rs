//! Rewrites a function of LLVM IR in WGSL's operations, for a browser or a long sweep.
//!
//! Its flags and attributes have no form there, so the device is held to WGSL and Vulkan. Baselines
//! hold a digest of the result, so the order in which its instructions are made must not change.

use crate::float::{Format, Scalar};
use crate::ir::{Exit, Function, Instruction, Op, Opcode, Param, Spelling, ValueId};
use crate::lang::llvm::{name_of, type_name};
use std::collections::HashMap;

/// What WGSL cannot spell.
type Translated<T> = Result<T, String>;

fn require_type(scalar: Scalar) -> Translated<()> {
    if scalar.is_in_wgsl() { Ok(()) } else { Err(format!("the type {scalar}")) }
}

struct Translation<'a> {
    params: &'a [Param],
    source: &'a Function,
    function: Function,
    values: HashMap<ValueId, ValueId>,
}

pub fn translate(params: &[Param], source: &Function) -> Translated<Function> {
    for ty in params.iter().map(|param| param.ty).chain([source.result()]) {
        require_type(ty.scalar)?;
        if ty.lanes > 4 {
            return Err("a value of more than 4 lanes".into());
        }
    }
    let first = source.blocks.first();
    if first.is_some_and(|first| first.exit != Exit::Return) {
        return Err("this function's branches".into());
    }
    let mut translation =
        Translation { params, source, function: Function::default(), values: HashMap::new() };
    let is_reached = |id: &ValueId| first.is_none_or(|first| first.instructions.contains(id));
    let steps = source.iter().filter(|(id, step)| is_reached(id) && !step.args.is_empty());
    for (id, instruction) in steps {
        if instruction.op() == Some(Op::Select) {
            translation.value(instruction.args[1])?;
        }
        let args = translation.values(&instruction.args)?;
        let (target, value) = match instruction.opcode {
            Opcode::Store(variable) => (variable, args[0]),
            Opcode::Pick | Opcode::StoreAt => return Err("a computed address".into()),
            Opcode::Apply(op) => (id, translation.operation(op, instruction, &args)?),
            opcode => (id, translation.function.push(instruction.ty, opcode, &args)),
        };
        translation.values.insert(target, value);
    }
    let lanes = translation.values(&source.results)?;
    let result = translation.function.compose(&lanes);
    Ok(translation.function.returning(&[result]))
}

impl Translation<'_> {
    fn value(&mut self, id: ValueId) -> Translated<ValueId> {
        let leaf = &self.source[id];
        let value = match leaf.opcode {
            _ if let Some(&value) = self.values.get(&id) => value,
            Opcode::Constant(bits) => {
                require_type(leaf.to()).map(|()| self.function.constant(leaf.to(), bits))?
            }
            Opcode::Input(input) => {
                let (operand, lane) = Param::of_input(self.params, input);
                let ty = self.params[operand].ty;
                let whole = self.function.push(ty, Opcode::Input(input - lane), &[]);
                if ty == leaf.ty {
                    whole
                } else {
                    self.function.push(leaf.ty, Opcode::Lane(lane), &[whole])
                }
            }
            _ => return Err("undef or poison".into()),
        };
        self.values.insert(id, value);
        Ok(value)
    }

    fn values(&mut self, ids: &[ValueId]) -> Translated<Vec<ValueId>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    fn unsigned(&mut self, value: ValueId) -> ValueId {
        self.function.apply(Op::Bitcast, Scalar::U32, &[value])
    }

    /// An operation on the arguments' bits as u32s.
    fn on_unsigned(&mut self, op: Op, to: Scalar, args: &[ValueId]) -> ValueId {
        let args = [self.unsigned(args[0]), self.unsigned(args[1])];
        let value =
            self.function.apply(op, if to == Scalar::Bool { to } else { Scalar::U32 }, &args);
        if to == Scalar::Bool { value } else { self.function.apply(Op::Bitcast, to, &[value]) }
    }

    fn operation(&mut self, op: Op, like: &Instruction, args: &[ValueId]) -> Translated<ValueId> {
        use Op::*;
        let (from, to) = (like.from, like.to());
        require_type(from).and(require_type(to))?;
        let unsigned = [(IntEq, IntEq), (IntNe, IntNe), (UnsignedLt, IntLt), (UnsignedLe, IntLe)];
        let unsigned =
            unsigned.into_iter().chain([(UnsignedGt, IntGt), (UnsignedGe, IntGe), (Umin, IntMin)]);
        let mut unsigned = unsigned.chain([(Umax, IntMax), (LlvmShl, Shl), (Lshr, Shr)]);
        let renamed = match op {
            Copy | Freeze | Require => return Ok(args[0]),
            _ if op.is_comparison() && !op.is_integer() => {
                return Ok(self.compare(op, args[0], args[1]));
            }
            And | Or => op,
            Xor if from == Scalar::Bool => IntNe,
            _ if op.is_integer() && from == Scalar::Bool => return Err("arithmetic on i1".into()),
            _ if let Some((_, op)) = unsigned.find(|pair| pair.0 == op) => {
                return Ok(self.on_unsigned(op, to, args));
            }
            Ashr => {
                let count = self.unsigned(args[1]);
                return Ok(self.function.apply(Shr, to, &[args[0], count]));
            }
            Uitofp => {
                let value = if from == Scalar::Bool { args[0] } else { self.unsigned(args[0]) };
                return Ok(self.function.apply(Op::conversion_to(to), to, &[value]));
            }
            Fptoui if to == Scalar::I32 => {
                let value = self.function.apply(ToU32, Scalar::U32, args);
                return Ok(self.function.apply(Bitcast, to, &[value]));
            }
            CopySign if to == Scalar::F32 => {
                let parts = [(args[0], 0x7fff_ffff), (args[1], 0x8000_0000)].map(|(arg, mask)| {
                    let masked = [self.unsigned(arg), self.function.constant(Scalar::U32, mask)];
                    self.function.apply(And, Scalar::U32, &masked)
                });
                let bits = self.function.apply(Or, Scalar::U32, &parts);
                return Ok(self.function.apply(Bitcast, to, &[bits]));
            }
            Fpext | Fptrunc | Sitofp if from != Scalar::Bool => Op::conversion_to(to),
            Fptosi if to == Scalar::I32 => ToI32,
            Zext if from == Scalar::Bool => ToI32,
            Reinterpret => Bitcast,
            MulAdd => Fma,
            MinNum | MinimumNum => Min,
            MaxNum | MaximumNum => Max,
            AmdgcnFrexpMant => FrexpFract,
            LlvmFrexpExp => FrexpExp,
            Assume => return Err("LLVM's assume".into()),
            _ if matches!(op.row().spelling, Spelling::Internal | Spelling::Llvm(_))
                || op.is_immediate(1)
                || (op.is_transcendental() && like.format() == Format::F64) =>
            {
                return Err(format!("LLVM's {} on {}", name_of(op), type_name(from)));
            }
            _ => op,
        };
        Ok(self.function.push(like.ty, Opcode::Apply(renamed), args))
    }

    /// WGSL's `!=` is left alone, since naga compiles it as an ordered comparison.
    fn compare(&mut self, op: Op, a: ValueId, b: ValueId) -> ValueId {
        use Op::*;
        let opposites =
            [(UnorderedEq, OrderedNe), (UnorderedNe, Eq), (UnorderedLt, Ge), (UnorderedLe, Gt)];
        let opposites = opposites.into_iter().chain([(UnorderedGt, Le), (UnorderedGe, Lt)]);
        let opposite =
            opposites.chain([(Unordered, Ordered), (Always, Never)]).find(|pair| pair.0 == op);
        let (op, args) = match op {
            Never => return self.function.constant(Scalar::Bool, 0),
            _ if let Some((_, opposite)) = opposite => (Not, vec![self.compare(opposite, a, b)]),
            OrderedNe => (Or, vec![self.compare(Lt, a, b), self.compare(Gt, a, b)]),
            Ordered => (And, vec![self.compare(Eq, a, a), self.compare(Eq, b, b)]),
            _ => (op, vec![a, b]),
        };
        self.function.apply(op, Scalar::Bool, &args)
    }
}
