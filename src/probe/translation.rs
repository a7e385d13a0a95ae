//! A function of LLVM IR as a WGSL probe, for a Vulkan device.
//!
//! Its flags and attributes have no form there, so the device is held to WGSL and Vulkan.

use super::{Node, NodeKind, Op, Probe, needed};
use crate::float::{Format, Rounding, Scalar, Type};
use crate::llvm::{Exit, Function, Initial, Integer, Kind, Operation, Reg, Relations, Step};
use crate::softfloat::MinMaxNan;
use std::collections::HashMap;
use strum::VariantArray;

/// What WGSL cannot spell.
type Translated<T> = Result<T, String>;

fn scalar(kind: Kind) -> Translated<Scalar> {
    match kind {
        Kind::Float(_) | Kind::BOOL | Kind::WORD => kind.scalar(),
        _ => Err(format!("the type {kind}")),
    }
}

struct Translation<'a> {
    probe: &'a Probe,
    function: &'a Function,
    nodes: Vec<Node>,
    values: HashMap<Reg, usize>,
}

impl Probe {
    /// The probe itself, if it is not LLVM IR.
    pub fn in_wgsl(&self) -> Result<Self, String> {
        let Some(function) = &self.ir else { return Ok(self.clone()) };
        let translation =
            Translation { probe: self, function, nodes: vec![], values: HashMap::new() };
        match translation.nodes() {
            Ok(nodes) => Ok(Self { nodes, ir: None, ..self.clone() }),
            Err(what) => Err(format!("WGSL cannot spell {what}; use --device llc:CHIP")),
        }
    }
}

impl Translation<'_> {
    fn nodes(mut self) -> Translated<Vec<Node>> {
        let function = self.function;
        let result = self.probe.result();
        for ty in self.probe.params.iter().map(|param| param.ty).chain([result]) {
            scalar(Kind::of(ty.scalar))?;
            if ty.lanes > 4 {
                return Err("a value of more than 4 lanes".into());
            }
        }
        if function.blocks[0].exit != Exit::Return {
            return Err("this function's branches".into());
        }
        for step in &function.blocks[0].steps {
            let args =
                step.args.iter().map(|&reg| self.value(reg)).collect::<Translated<Vec<_>>>()?;
            let node = self.step(step, &args)?;
            self.values.insert(step.target, node);
        }
        let lanes = function
            .outputs
            .iter()
            .map(|output| self.value(output.register))
            .collect::<Translated<Vec<_>>>()?;
        let last = if let [only] = lanes[..] {
            only
        } else {
            self.push(result, NodeKind::Compose, &lanes)
        };
        Ok(needed(&self.nodes, &[last]).0)
    }

    fn push(&mut self, ty: Type, kind: NodeKind, args: &[usize]) -> usize {
        self.nodes.push(Node::new(ty, kind, args.into()));
        self.nodes.len() - 1
    }

    fn apply(&mut self, op: Op, args: &[usize], to: Scalar) -> usize {
        self.push(Type::new(to, 1), NodeKind::Apply(op), args)
    }

    fn constant(&mut self, scalar: Scalar, bits: u64) -> usize {
        self.push(Type::new(scalar, 1), NodeKind::Constant(bits), &[])
    }

    fn value(&mut self, reg: Reg) -> Translated<usize> {
        let (kind, initial) = self.function.registers[reg];
        let node = match initial {
            _ if let Some(&node) = self.values.get(&reg) => node,
            Initial::Constant(bits) => self.constant(scalar(kind)?, bits),
            Initial::Input(input) => {
                let (operand, lane) = self.probe.operand_of(input);
                let ty = self.probe.params[operand].ty;
                let whole = self.push(ty, NodeKind::Operand(operand), &[]);
                let lane = NodeKind::Lane(lane);
                if ty.lanes == 1 {
                    whole
                } else {
                    self.push(Type::new(ty.scalar, 1), lane, &[whole])
                }
            }
            _ => return Err("undef or poison".into()),
        };
        self.values.insert(reg, node);
        Ok(node)
    }

    fn unsigned(&mut self, node: usize) -> usize {
        self.apply(Op::Bitcast, &[node], Scalar::U32)
    }

    fn step(&mut self, step: &Step, args: &[usize]) -> Translated<usize> {
        use Operation::*;
        let from = scalar(step.from)?;
        let to = scalar(step.to)?;
        let conversion = [(Scalar::F16, Op::ToF16), (Scalar::F64, Op::ToF64)]
            .into_iter()
            .find(|own| own.0 == to)
            .map_or(Op::ToF32, |own| own.1);
        let op = match step.operation {
            Copy | Freeze | Exclude(_) | Require => return Ok(args[0]),
            Select => return Ok(self.apply(Op::Select, &[args[1], args[0], args[2]], to)),
            Compare(holds) => return Ok(self.compare(holds, args[0], args[1])),
            Reinterpret => Op::Bitcast,
            Add => Op::Add,
            Sub => Op::Sub,
            Mul => Op::Mul,
            Div => Op::Div,
            Rem => Op::Rem,
            Fma | MulAdd => Op::Fma,
            Sqrt => Op::Sqrt,
            Neg => Op::Neg,
            Abs => Op::Abs,
            Integral(Rounding::Down) => Op::Floor,
            Integral(Rounding::Up) => Op::Ceil,
            Integral(Rounding::TowardZero) => Op::Trunc,
            Integral(_) => Op::Round,
            Extreme { is_max, nan } if nan != MinMaxNan::Nan => {
                [Op::Min, Op::Max][usize::from(is_max)]
            }
            Ldexp => Op::Ldexp,
            Significand => Op::FrexpFract,
            Exponent => Op::FrexpExp,
            Transcendental(function)
                if step.format() != Format::F64
                    && let Some(&op) =
                        Op::VARIANTS.iter().find(|op| op.to_string() == function.to_string()) =>
            {
                op
            }
            Convert(Rounding::NearestEven) | FromInteger { is_signed: true }
                if from != Scalar::Bool =>
            {
                conversion
            }
            FromInteger { is_signed: false } => {
                let value = if from == Scalar::Bool { args[0] } else { self.unsigned(args[0]) };
                return Ok(self.apply(conversion, &[value], to));
            }
            ToInteger { is_signed: true, saturates: false } if to == Scalar::I32 => Op::ToI32,
            ToInteger { is_signed: false, saturates: false } if to == Scalar::I32 => {
                let value = self.apply(Op::ToU32, args, Scalar::U32);
                return Ok(self.apply(Op::Bitcast, &[value], to));
            }
            Resize { is_signed: false } if from == Scalar::Bool => Op::ToI32,
            CopySign if to == Scalar::F32 => {
                let mut part = |arg, mask| {
                    let bits = self.unsigned(arg);
                    let mask = self.constant(Scalar::U32, mask);
                    self.apply(Op::And, &[bits, mask], Scalar::U32)
                };
                let parts = [part(args[0], 0x7fff_ffff), part(args[1], 0x8000_0000)];
                let bits = self.apply(Op::Or, &parts, Scalar::U32);
                return Ok(self.apply(Op::Bitcast, &[bits], to));
            }
            Integer(_) | IntegerCompare { .. } => return self.integer(step, args, to),
            _ => return Err(unspelt(step)),
        };
        Ok(self.apply(op, args, to))
    }

    /// WGSL's `!=` is left alone, since naga compiles it as an ordered comparison.
    fn compare(&mut self, holds: Relations, a: usize, b: usize) -> usize {
        let [less, equal, greater] =
            [Relations::LESS, Relations::EQUAL, Relations::GREATER].map(|own| holds.contains(own));
        if holds.contains(Relations::UNORDERED) {
            let opposite = self.compare(!holds, a, b);
            return self.apply(Op::Not, &[opposite], Scalar::Bool);
        }
        let mut test = |op, args: [usize; 2]| self.apply(op, &args, Scalar::Bool);
        let (join, tests) = match (less, equal, greater) {
            (true, false, false) => return test(Op::Lt, [a, b]),
            (true, true, false) => return test(Op::Le, [a, b]),
            (false, true, false) => return test(Op::Eq, [a, b]),
            (false, true, true) => return test(Op::Ge, [a, b]),
            (false, false, true) => return test(Op::Gt, [a, b]),
            (true, false, true) => (Op::Or, [test(Op::Lt, [a, b]), test(Op::Gt, [a, b])]),
            (true, true, true) => (Op::And, [test(Op::Eq, [a, a]), test(Op::Eq, [b, b])]),
            (false, false, false) => return self.constant(Scalar::Bool, 0),
        };
        self.apply(join, &tests, Scalar::Bool)
    }

    fn integer(&mut self, step: &Step, args: &[usize], to: Scalar) -> Translated<usize> {
        let (op, is_signed) = match (step.operation, step.from) {
            (Operation::Integer(Integer::And), _) => (Op::And, true),
            (Operation::Integer(Integer::Or), _) => (Op::Or, true),
            (Operation::Integer(Integer::Xor), Kind::BOOL) => (Op::IntNe, true),
            (_, Kind::BOOL) => return Err("arithmetic on i1".into()),
            (Operation::IntegerCompare { holds, is_signed }, _) => {
                let by_bits = [Op::IntLt, Op::IntEq, Op::IntLe, Op::IntGt, Op::IntNe, Op::IntGe];
                (by_bits[usize::from(holds.bits()) - 1], is_signed)
            }
            (Operation::Integer(Integer::Add), _) => (Op::IntAdd, true),
            (Operation::Integer(Integer::Sub), _) => (Op::IntSub, true),
            (Operation::Integer(Integer::Mul), _) => (Op::IntMul, true),
            (Operation::Integer(Integer::Xor), _) => (Op::Xor, true),
            (Operation::Integer(Integer::Shl), _) => (Op::Shl, false),
            (Operation::Integer(Integer::Lshr), _) => (Op::Shr, false),
            (Operation::Integer(own @ (Integer::Smin | Integer::Umin)), _) => {
                (Op::IntMin, own == Integer::Smin)
            }
            (Operation::Integer(own @ (Integer::Smax | Integer::Umax)), _) => {
                (Op::IntMax, own == Integer::Smax)
            }
            (Operation::Integer(Integer::Ashr), _) => {
                let count = self.unsigned(args[1]);
                return Ok(self.apply(Op::Shr, &[args[0], count], to));
            }
            _ => return Err(unspelt(step)),
        };
        if is_signed {
            return Ok(self.apply(op, args, to));
        }
        let args = [self.unsigned(args[0]), self.unsigned(args[1])];
        let value = self.apply(op, &args, if to == Scalar::Bool { to } else { Scalar::U32 });
        Ok(if to == Scalar::Bool { value } else { self.apply(Op::Bitcast, &[value], to) })
    }
}

fn unspelt(step: &Step) -> String {
    match step.operation {
        Operation::Assume => "LLVM's assume".into(),
        _ => format!("LLVM's {} on {}", step.name(), step.from),
    }
}
