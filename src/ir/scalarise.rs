//! Splits a function's vectors into lanes, and writes its compound builtins out as formulas.

use super::{Accuracy, Exit, Function, Op, Opcode, Reference, Spelling, ValueId, Values};
use crate::float::{Format, Rounding, Scalar, Type};

/// How much of each builtin's definition is written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expansion {
    /// Only what gives its one reference value.
    Reference,
    /// Also the formulas that it inherits its accuracy from, and the alternatives that are permitted.
    Permitted,
}

impl Function {
    /// The same with scalars and primitive operations only. A function of LLVM IR with blocks is so already.
    pub fn scalarised(&self, expansion: Expansion) -> Self {
        if !self.blocks.is_empty() && !self.is_spirv {
            return self.clone();
        }
        let mut scalariser = Scalariser::new(expansion);
        scalariser.extend(self);
        let results =
            self.results.iter().flat_map(|&value| scalariser.lanes(value)).copied().collect();
        let end = scalariser.function.instructions.next_idx();
        let (first, lane) =
            (|id| scalariser.firsts.get(id).copied().unwrap_or(end), |id| scalariser.lanes(id)[0]);
        let mut blocks = self.blocks.clone();
        for block in &mut blocks {
            block.instructions = first(block.instructions.start)..first(block.instructions.end);
            block
                .phis
                .iter_mut()
                .for_each(|phi| (phi.source, phi.target) = (lane(phi.source), lane(phi.target)));
            if let Exit::Switch(value, ..) = &mut block.exit {
                *value = lane(*value);
            }
        }
        Self {
            instructions: scalariser.function.instructions,
            blocks,
            results,
            ..self.empty_like()
        }
    }
}

/// Scalarises a function that may still be growing. Formulas are written with its methods.
pub struct Scalariser {
    function: Function,
    /// For each value of the source, those of its lanes.
    lanes: Values<Vec<ValueId>>,
    /// And where the instructions that were made for it start.
    firsts: Values<ValueId>,
    expansion: Expansion,
    origin: Op,
    /// The result type of the operation being expanded.
    pub result: Type,
}

impl Scalariser {
    pub fn new(expansion: Expansion) -> Self {
        let result = Type::new(Scalar::Bool, 1);
        Self {
            function: Function::default(),
            lanes: Values::new(),
            firsts: Values::new(),
            expansion,
            origin: Op::default(),
            result,
        }
    }

    /// Adds the instructions that it has not seen yet, and returns all that it has made so far.
    pub fn extend(&mut self, source: &Function) -> &Function {
        for instruction in &source.instructions[self.lanes.next_idx()..] {
            let first = self.function.instructions.next_idx();
            let args: Vec<_> =
                instruction.args.iter().map(|&arg| self.lanes[arg].clone()).collect();
            let Type { scalar, lanes } = instruction.ty;
            let lanes = match instruction.opcode {
                Opcode::Input(input) => (input..input + lanes)
                    .map(|at| self.push(Opcode::Input(at), &[], scalar))
                    .collect(),
                Opcode::Compose => args.concat(),
                Opcode::Lane(lane) => vec![args[0][lane]],
                Opcode::Apply(op) => self.expand(op, &args, instruction.ty),
                Opcode::Store(variable) => {
                    vec![self.push(Opcode::Store(self.lanes[variable][0]), &args[0], scalar)]
                }
                other => vec![self.push(other, &args.concat(), scalar); lanes],
            };
            for made in &mut self.function.instructions[first..] {
                (made.flags, made.max_error) = (instruction.flags, instruction.max_error);
                (made.line, made.guarantees) = (instruction.line, instruction.guarantees);
            }
            self.lanes.push(lanes);
            self.firsts.push(first);
        }
        &self.function
    }

    /// The lanes of one of the source's values.
    pub fn lanes(&self, value: ValueId) -> &[ValueId] {
        &self.lanes[value]
    }

    fn push(&mut self, opcode: Opcode, args: &[ValueId], to: Scalar) -> ValueId {
        let id = self.function.push(Type::new(to, 1), opcode, args);
        self.function.instructions[id].origin = self.origin;
        id
    }

    fn alike(&mut self, opcode: Opcode, args: &[ValueId]) -> ValueId {
        self.push(opcode, args, self.function[args[0]].to())
    }

    fn expand(&mut self, op: Op, args: &[Vec<ValueId>], result: Type) -> Vec<ValueId> {
        (self.origin, self.result) = (op, result);
        if let Reference::Whole = op.row().reference {
            let lanes = self.whole_formula(op, args);
            return lanes.into_iter().map(|lane| self.finish(op, &[lane])).collect();
        }
        let lane = |lane: usize| {
            // A scalar beside a vector stands in every lane.
            let args: Vec<_> = args.iter().map(|arg| arg[lane % arg.len()]).collect();
            self.typed(op, &args, result.scalar)
        };
        (0..result.lanes).map(lane).collect()
    }

    fn finish(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        match self.expansion {
            Expansion::Reference => args[args.len() - 1],
            Expansion::Permitted => self.alike(Opcode::Finish(op), args),
        }
    }

    fn typed(&mut self, op: Op, args: &[ValueId], to: Scalar) -> ValueId {
        match (op.row().reference, op.row().accuracy, self.expansion) {
            (Reference::Lanewise, ..) => {
                let value = self.lane_formula(op, args);
                self.finish(op, &[value])
            }
            (_, Accuracy::Inherited(_) | Accuracy::Spelled, Expansion::Permitted) => {
                let value = self.lane_formula(op, args);
                self.finish(op, &[args, &[value]].concat())
            }
            _ => self.push(Opcode::Apply(op), args, to),
        }
    }

    pub fn apply(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let to = match op.row().spelling {
            Spelling::Convert(to) => to,
            Spelling::Infix("==" | "<" | "<=" | ">" | ">=") => Scalar::Bool,
            _ => self.function[args[0]].to(),
        };
        self.typed(op, args, to)
    }

    pub fn fold(&mut self, op: Op, terms: &[ValueId]) -> ValueId {
        terms[1..].iter().fold(terms[0], |sum, &term| self.apply(op, &[sum, term]))
    }

    /// The same bits as another type, cut short or filled with zeros.
    pub fn reinterpret(&mut self, value: ValueId, to: Scalar) -> ValueId {
        if self.function[value].to() == to {
            value
        } else {
            self.typed(Op::Reinterpret, &[value], to)
        }
    }

    /// An integer in the type of `like`.
    pub fn integer(&mut self, like: ValueId, value: i64) -> ValueId {
        let to = self.function[like].to();
        self.push(Opcode::Constant(value as u64 & to.mask()), &[], to)
    }

    pub fn word(&mut self, value: u64) -> ValueId {
        self.push(Opcode::Constant(value), &[], Scalar::U32)
    }

    /// A number in the float type of `like`. A device may let an inexact one round either way.
    pub fn number(&mut self, like: ValueId, value: f64) -> ValueId {
        let to = self.function[like].to();
        let format = to.format().unwrap_or(Format::F32);
        let [nearest, down, up] = [Rounding::NearestEven, Rounding::Down, Rounding::Up]
            .map(|rounding| format.round_f64(value, rounding));
        let reg = self.push(Opcode::Constant(nearest), &[], to);
        if down == up {
            reg
        } else {
            self.or(reg, |b| b.push(Opcode::Constant(down ^ up ^ nearest), &[], to))
        }
    }

    fn if_permitted(
        &mut self,
        opcode: Opcode,
        value: ValueId,
        other: impl FnOnce(&mut Self) -> ValueId,
    ) -> ValueId {
        if self.expansion == Expansion::Reference {
            return value;
        }
        let other = other(self);
        self.alike(opcode, &[value, other])
    }

    /// `value`, in whose place a device may give `other`.
    pub fn or(&mut self, value: ValueId, other: impl FnOnce(&mut Self) -> ValueId) -> ValueId {
        self.if_permitted(Opcode::Either, value, other)
    }

    pub fn or_in_spirv(&mut self, value: ValueId, other: ValueId) -> ValueId {
        self.if_permitted(Opcode::EitherInSpirv, value, |_| other)
    }

    pub fn undefined_in_spirv_if(
        &mut self,
        value: ValueId,
        test: impl FnOnce(&mut Self) -> ValueId,
    ) -> ValueId {
        self.if_permitted(Opcode::UndefinedInSpirvIf, value, test)
    }
}

/// Writes a formula as nested calls, with numbers in the type of `$like`.
macro_rules! f {
    ($b:ident $like:ident; $op:ident($($arg:tt $(($($inner:tt)*))?),*)) => {{
        let args = [$(f!($b $like; $arg $(($($inner)*))?)),*];
        $b.apply($op, &args)
    }};
    ($b:ident $like:ident; $number:literal) => { $b.number($like, $number) };
    ($b:ident $like:ident; $reg:ident) => { $reg };
}
pub(super) use f;
