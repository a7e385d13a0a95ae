//! Builds a function's instructions, and folds the constants that WGSL defines to be folded.

use crate::float::{Format, Scalar, Type};
use crate::ir::{
    Expansion, Function, Instruction, Op, Opcode, Scalariser, Spelling, ValueId, Values,
};
use crate::softfloat::Policy;

/// How far a value is still part of a constant expression.
#[derive(Clone, Copy, PartialEq)]
enum Constancy {
    /// It is computed, or a `let` has made it a value like any other.
    No,
    Concrete,
    /// An abstract float, with its value as an f64. The instruction holds that rounded to its type.
    Abstract(u64),
}

#[derive(Default)]
pub struct IrBuilder {
    pub function: Function,
    /// The line of the instructions that are made next.
    pub line: u32,
    pub has_constant_expression: bool,
    constancy: Values<Constancy>,
    /// The value of each scalar integer or bool that follows from constants alone.
    known: Values<Option<u64>>,
    /// Baselines hold digests of this order, in which a plain constant stands just before its first use.
    order: Vec<ValueId>,
    is_placed: Values<bool>,
    /// Whether it follows from some operand.
    has_operand: Values<bool>,
}

/// The lanes of one operation on constants, by our softfloat.
fn evaluate(op: Op, ty: Type, args: &[(Scalar, Vec<u64>)]) -> Vec<u64> {
    let mut ir = IrBuilder::default();
    let mut vector = |(scalar, lanes): &(Scalar, Vec<u64>)| {
        let lanes = lanes.iter().map(|&bits| ir.constant(*scalar, bits)).collect();
        ir.compose(lanes)
    };
    let args: Vec<_> = args.iter().map(&mut vector).collect();
    let result = ir.function.push(ty, Opcode::Apply(op), &args);
    ir.values(&[result]).concat()
}

impl IrBuilder {
    pub fn ty(&self, id: ValueId) -> Type {
        self.function[id].ty
    }

    /// The lanes of some values, if the function has no operand.
    pub fn values(&self, ids: &[ValueId]) -> Vec<Vec<u64>> {
        let mut scalariser = Scalariser::new(Expansion::Reference);
        let mut values = Values::new();
        for instruction in &scalariser.extend(&self.function).instructions {
            values.push(instruction.value(&instruction.alu(Policy::IEEE), &[], |arg| values[arg]));
        }
        let lanes = |&id| scalariser.lanes(id).iter().map(|&lane| values[lane]).collect();
        ids.iter().map(lanes).collect()
    }

    pub fn known(&self, id: ValueId) -> Option<u64> {
        self.known[id]
    }

    fn add(&mut self, ty: Type, opcode: Opcode, args: Vec<ValueId>) -> ValueId {
        let is_operand = matches!(opcode, Opcode::Input(_));
        self.has_operand.push(is_operand || args.iter().any(|&arg| self.has_operand[arg]));
        let id = self.function.push(ty, opcode, &args);
        self.function.instructions[id].line = self.line;
        self.constancy.push(Constancy::No);
        self.known.push(None);
        self.is_placed.push(false);
        id
    }

    pub fn place(&mut self, id: ValueId) {
        if !std::mem::replace(&mut self.is_placed[id], true) {
            self.order.push(id);
        }
    }

    pub fn push(&mut self, ty: Type, opcode: Opcode, args: Vec<ValueId>) -> ValueId {
        args.iter().for_each(|&arg| self.place(arg));
        let id = self.add(ty, opcode, args);
        self.place(id);
        id
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> ValueId {
        let id = self.add(Type::new(scalar, 1), Opcode::Constant(bits), vec![]);
        self.constancy[id] = Constancy::Concrete;
        self.known[id] = scalar.format().is_none().then_some(bits);
        id
    }

    /// An abstract float that naga takes to be of `format`. `exact` is its value as an f64.
    pub fn number(&mut self, format: Format, exact: u64) -> ValueId {
        let id = self.constant(format.into(), format.nearest(f64::from_bits(exact)));
        self.constancy[id] = Constancy::Abstract(exact);
        id
    }

    /// A value's scalars, if it is one or a constructor of some.
    fn scalars(&self, id: ValueId) -> Vec<ValueId> {
        let Instruction { opcode, args, .. } = &self.function[id];
        match opcode {
            Opcode::Compose => args.iter().flat_map(|&arg| self.scalars(arg)).collect(),
            _ => vec![id],
        }
    }

    /// Rounds what is abstract in a value to its type, once and for all.
    pub fn concretise(&mut self, id: ValueId) {
        for scalar in self.scalars(id) {
            if let Constancy::Abstract(_) = self.constancy[scalar] {
                self.constancy[scalar] = Constancy::Concrete;
            }
        }
    }

    /// Makes it a value like any other, as `let` does.
    pub fn seal(&mut self, id: ValueId) {
        self.scalars(id).into_iter().for_each(|scalar| self.constancy[scalar] = Constancy::No);
    }

    /// Seals it and gives it its place, as storing, passing or returning it does.
    pub fn materialise(&mut self, id: ValueId) {
        self.seal(id);
        self.place(id);
    }

    /// The value of an abstract scalar.
    pub fn exact(&self, id: ValueId) -> Option<u64> {
        if let Constancy::Abstract(exact) = self.constancy[id] { Some(exact) } else { None }
    }

    pub fn compose(&mut self, parts: Vec<ValueId>) -> ValueId {
        let lanes = parts.iter().map(|&part| self.ty(part).lanes).sum();
        match parts[..] {
            [only] => only,
            _ => self.push(Type::new(self.ty(parts[0]).scalar, lanes), Opcode::Compose, parts),
        }
    }

    /// Looks through a constructor, so that the lanes which are not taken fall away.
    pub fn lane(&mut self, vector: ValueId, lane: usize) -> ValueId {
        let Instruction { ty, opcode, args, .. } = &self.function[vector];
        let mut lanes =
            args.iter().flat_map(|&part| (0..self.ty(part).lanes).map(move |at| (part, at)));
        match lanes.nth(lane) {
            _ if ty.lanes == 1 => vector,
            Some((part, at)) if *opcode == Opcode::Compose => self.lane(part, at),
            _ => self.push(Type::new(ty.scalar, 1), Opcode::Lane(lane), vec![vector]),
        }
    }

    pub fn apply(&mut self, op: Op, args: Vec<ValueId>) -> ValueId {
        let types: Vec<_> = args.iter().map(|&arg| self.ty(arg)).collect();
        let ty = op.result(&types);
        let is_constant = args.iter().all(|&arg| !self.has_operand[arg]);
        let only_spells = op == Op::Neg || matches!(op.row().spelling, Spelling::Convert(_));
        self.has_constant_expression |=
            is_constant && !only_spells && types[0].scalar.format().is_some();
        let folded =
            self.fold_abstract(op, ty, &args).or_else(|| self.negate_constant(op, args[0]));
        if let Some(folded) = folded {
            return folded;
        }
        let known = |&arg: &ValueId| Some((self.ty(arg).scalar, vec![self.known[arg]?]));
        let is_exact = ty.lanes == 1 && ty.scalar.format().is_none();
        let known: Option<Vec<_>> = args.iter().map(known).collect();
        let id = self.push(ty, Opcode::Apply(op), args);
        if is_exact && let Some(known) = known {
            self.known[id] = Some(evaluate(op, ty, &known)[0]);
        }
        id
    }

    /// `yes` or `no`, as the function's branch decides.
    pub fn branch(&mut self, test: ValueId, yes: ValueId, no: ValueId) -> ValueId {
        if yes == no {
            return yes;
        }
        let id = self.push(self.ty(no), Opcode::Apply(Op::Branch), vec![no, yes, test]);
        self.known[id] = if self.known[yes] == self.known[no] { self.known[no] } else { None };
        id
    }

    /// A minus sign is part of the constant that it stands before.
    fn negate_constant(&mut self, op: Op, arg: ValueId) -> Option<ValueId> {
        let scalars = self.scalars(arg);
        let is_concrete = |&scalar: &ValueId| self.constancy[scalar] == Constancy::Concrete;
        if op != Op::Neg || !scalars.iter().all(is_concrete) {
            return None;
        }
        let format = self.ty(arg).scalar.format()?;
        let mut negated = std::collections::BTreeMap::new();
        for &scalar in &scalars {
            let Opcode::Constant(bits) = self.function[scalar].opcode else { return None };
            let bits = bits ^ format.sign_bit();
            negated.entry(scalar).or_insert_with(|| self.constant(format.into(), bits));
        }
        Some(self.compose(scalars.iter().map(|scalar| negated[scalar]).collect()))
    }

    /// An operation on abstract floats is done in f64, and leaves no step behind.
    fn fold_abstract(&mut self, op: Op, ty: Type, args: &[ValueId]) -> Option<ValueId> {
        let spelling = op.row().spelling;
        let takes_f32 = matches!(spelling, Spelling::Call(name) if name.contains("pack") || name.starts_with("quantize"));
        if takes_f32 || args.iter().all(|&arg| self.ty(arg).scalar.format().is_none()) {
            return None;
        }
        let mut values = vec![];
        for &arg in args {
            let scalar = self.ty(arg).scalar;
            let lane = |id: ValueId| match self.constancy[id] {
                Constancy::Abstract(exact) => Some(exact),
                Constancy::Concrete => self.known[id],
                Constancy::No => None,
            };
            let lanes = self.scalars(arg).into_iter().map(lane).collect::<Option<_>>()?;
            values.push((if scalar.format().is_some() { Scalar::F64 } else { scalar }, lanes));
        }
        let is_conversion = matches!(spelling, Spelling::Convert(_));
        let format = ty.scalar.format();
        let computed_as =
            if format.is_none() || is_conversion { ty } else { Type::new(Scalar::F64, ty.lanes) };
        let mut lanes = vec![];
        for bits in evaluate(op, computed_as, &values) {
            let lane = match (format, computed_as.scalar.format()) {
                (Some(format), Some(computed)) => {
                    self.number(format, computed.to_f64(bits).to_bits())
                }
                _ => self.constant(ty.scalar, bits),
            };
            if op != Op::Neg && !is_conversion {
                self.place(lane);
            }
            lanes.push(lane);
        }
        Some(self.compose(lanes))
    }

    /// The function in its stored order, with the new place of each value.
    pub fn in_order(self) -> (Function, Values<ValueId>) {
        let mut places = index_vec::index_vec![ValueId::new(0); self.function.instructions.len()];
        let mut ordered = Function::default();
        for &id in &self.order {
            let args = self.function[id].args.iter().map(|&arg| places[arg]).collect();
            places[id] = ordered.push_like(&self.function[id], args);
        }
        (ordered, places)
    }
}
