//! A probe as scalar steps, with vectors split into lanes and formulas written out.

use super::{Accuracy, Nature, Node, NodeKind, Op, Param, Probe, Reference, Spelling, Unit};
use crate::float::{Format, Rounding, Scalar, Type};
use crate::softfloat::{Fpu, Policy};

/// The index of a step, and so of its value.
pub type Reg = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// One value: only `Input`, `Constant` and `Apply` occur.
    Reference,
    /// Every permitted value: inherited accuracies and alternatives are written out too.
    Contract,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepKind {
    Input(usize),
    Constant(u64),
    Apply(Op),
    /// Either argument.
    Either,
    /// The first argument, or the second where SPIR-V's wider rule is in force.
    EitherInSpirv,
    /// The first argument, which SPIR-V leaves undefined if the second holds.
    UndefinedInSpirvIf,
    /// The end of an operation's formula, which is the last argument. Before it come the
    /// operation's own arguments, if it is a primitive.
    Finish(Op),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub args: Vec<Reg>,
    /// The type of the first argument, or of the result if there is none.
    pub from: Scalar,
    pub to: Scalar,
    /// The probe's own operation that this step belongs to.
    pub origin: Op,
}

impl Step {
    /// The float type whose rules apply: the operand's, or else the result's.
    pub fn format(&self) -> Format {
        self.from.format().or(self.to.format()).unwrap_or(Format::F32)
    }

    /// The type of an argument.
    pub fn argument(&self, op: Op, at: usize) -> Scalar {
        match op.row().nature {
            Nature::Scaling if at > 0 => Scalar::I32,
            Nature::ClassTest | Nature::Shift if at > 0 => Scalar::U32,
            _ => self.from,
        }
    }

    /// Whether the results for a range of operands of one sign lie between those at its ends.
    pub fn is_monotonic(&self, op: Op) -> bool {
        match op.row().nature {
            Nature::Erratic | Nature::SameBits | Nature::ClassTest | Nature::Significand => false,
            // Dropping a word makes it wrap again and again.
            Nature::Conversion => self.from != Scalar::U64 || self.to.format().is_some(),
            _ => !op.is_integer(),
        }
    }

    /// Whether it is a conversion of the probe's own, and no part of a builtin's formula.
    pub fn is_conversion(&self) -> bool {
        self.kind == StepKind::Apply(self.origin) && self.origin.row().nature == Nature::Conversion
    }

    pub fn unit(&self, policy: Policy) -> Unit {
        Unit { fpu: Fpu { format: self.format(), policy }, from: self.from, to: self.to }
    }

    /// Its value in IEEE arithmetic, from those of the steps before it.
    pub fn nominal(&self, case: &[u64], values: impl Fn(Reg) -> u64) -> u64 {
        let mut args = self.gather(values);
        match self.kind {
            StepKind::Input(input) => case[input],
            StepKind::Constant(bits) => bits,
            StepKind::Apply(op) => op.apply(&self.unit(Policy::IEEE), args),
            StepKind::Finish(op) if self.args.len() > 1 => {
                args[self.args.len() - 1..].fill(0);
                op.apply(&self.unit(Policy::IEEE), args)
            }
            _ => args[0],
        }
    }

    #[inline]
    pub fn gather(&self, values: impl Fn(Reg) -> u64) -> [u64; 3] {
        std::array::from_fn(|index| self.args.get(index).map_or(0, |&reg| values(reg)))
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub steps: Vec<Step>,
    /// One for each lane of the result.
    pub results: Vec<Reg>,
}

impl Program {
    pub fn new(probe: &Probe, purpose: Purpose) -> Self {
        let mut builder = Builder::new(&probe.params, purpose);
        builder.extend(&probe.nodes);
        Self { results: builder.lanes.pop().unwrap_or_default(), steps: builder.steps }
    }

    pub fn applied(&self) -> impl Iterator<Item = (Op, &Step)> {
        self.steps.iter().filter_map(|step| match step.kind {
            StepKind::Apply(op) => Some((op, step)),
            _ => None,
        })
    }
}

/// Turns nodes into steps.
pub struct Builder {
    steps: Vec<Step>,
    /// For each node, the step of each lane.
    lanes: Vec<Vec<Reg>>,
    /// For each operand, where its lanes start in a case.
    first_inputs: Vec<usize>,
    purpose: Purpose,
    origin: Op,
    /// The result type of the operation being expanded.
    pub result: Type,
}

impl Builder {
    pub fn new(params: &[Param], purpose: Purpose) -> Self {
        let first =
            |next: &mut usize, param: &Param| Some(std::mem::replace(next, *next + param.ty.lanes));
        let first_inputs = params.iter().scan(0, first).collect();
        let result = Type::new(Scalar::Bool, 1);
        Self { steps: vec![], lanes: vec![], first_inputs, purpose, origin: Op::Select, result }
    }

    /// Adds the nodes that it has not seen yet, and returns every step so far.
    pub fn extend(&mut self, nodes: &[Node]) -> &[Step] {
        for node in &nodes[self.lanes.len()..] {
            let args: Vec<_> = node.args.iter().map(|&arg| self.lanes[arg].clone()).collect();
            let scalar = node.ty.scalar;
            let lanes = match node.kind {
                NodeKind::Operand(index) => {
                    let inputs = (self.first_inputs[index]..).take(node.ty.lanes);
                    inputs.map(|input| self.push(StepKind::Input(input), &[], scalar)).collect()
                }
                NodeKind::Constant(bits) => vec![self.push(StepKind::Constant(bits), &[], scalar)],
                NodeKind::Compose => args.concat(),
                NodeKind::Lane(lane) => vec![args[0][lane]],
                NodeKind::Apply(op) => self.expand(op, &args, node.ty),
            };
            self.lanes.push(lanes);
        }
        &self.steps
    }

    pub fn lanes(&self, node: usize) -> &[Reg] {
        &self.lanes[node]
    }

    fn push(&mut self, kind: StepKind, args: &[Reg], to: Scalar) -> Reg {
        let from = args.first().map_or(to, |&first| self.steps[first].to);
        self.steps.push(Step { kind, args: args.into(), from, to, origin: self.origin });
        self.steps.len() - 1
    }

    fn alike(&mut self, kind: StepKind, args: &[Reg]) -> Reg {
        self.push(kind, args, self.steps[args[0]].to)
    }

    fn expand(&mut self, op: Op, args: &[Vec<Reg>], result: Type) -> Vec<Reg> {
        (self.origin, self.result) = (op, result);
        if let Reference::Whole(formula) = op.row().reference {
            let lanes = formula(self, args);
            return lanes.into_iter().map(|lane| self.finish(op, &[lane])).collect();
        }
        let lane = |lane: usize| {
            // A scalar beside a vector stands in every lane.
            let args: Vec<_> = args.iter().map(|arg| arg[lane % arg.len()]).collect();
            self.typed(op, &args, result.scalar)
        };
        (0..result.lanes).map(lane).collect()
    }

    fn finish(&mut self, op: Op, args: &[Reg]) -> Reg {
        match self.purpose {
            Purpose::Reference => args[args.len() - 1],
            Purpose::Contract => self.alike(StepKind::Finish(op), args),
        }
    }

    fn typed(&mut self, op: Op, args: &[Reg], to: Scalar) -> Reg {
        match (op.row().reference, op.row().accuracy, self.purpose) {
            (Reference::Lanewise(formula), ..) => {
                let value = formula(self, args);
                self.finish(op, &[value])
            }
            (
                _,
                Accuracy::Inherited(formula, _) | Accuracy::Spelled(formula),
                Purpose::Contract,
            ) => {
                let value = formula(self, args);
                self.finish(op, &[args, &[value]].concat())
            }
            _ => self.push(StepKind::Apply(op), args, to),
        }
    }

    pub fn apply(&mut self, op: Op, args: &[Reg]) -> Reg {
        let to = match op.row().spelling {
            Spelling::Convert(to) => to,
            Spelling::Infix("==" | "<" | "<=" | ">" | ">=") => Scalar::Bool,
            _ => self.steps[args[0]].to,
        };
        self.typed(op, args, to)
    }

    pub fn fold(&mut self, op: Op, terms: &[Reg]) -> Reg {
        terms[1..].iter().fold(terms[0], |sum, &term| self.apply(op, &[sum, term]))
    }

    /// The same bits as another type, cut short or filled with zeros.
    pub fn reinterpret(&mut self, value: Reg, to: Scalar) -> Reg {
        if self.steps[value].to == to { value } else { self.typed(Op::Reinterpret, &[value], to) }
    }

    /// An integer in the type of `like`.
    pub fn integer(&mut self, like: Reg, value: i64) -> Reg {
        let to = self.steps[like].to;
        self.push(StepKind::Constant(value as u64 & to.mask()), &[], to)
    }

    pub fn word(&mut self, value: u64) -> Reg {
        self.push(StepKind::Constant(value), &[], Scalar::U32)
    }

    /// A number in the float type of `like`. The contract lets an inexact one round either way.
    pub fn number(&mut self, like: Reg, value: f64) -> Reg {
        let to = self.steps[like].to;
        let format = to.format().unwrap_or(Format::F32);
        let [nearest, down, up] = [Rounding::NearestEven, Rounding::Down, Rounding::Up]
            .map(|rounding| format.round_f64(value, rounding));
        let reg = self.push(StepKind::Constant(nearest), &[], to);
        if down == up {
            reg
        } else {
            self.or(reg, |b| b.push(StepKind::Constant(down ^ up ^ nearest), &[], to))
        }
    }

    fn in_contract(
        &mut self,
        kind: StepKind,
        value: Reg,
        other: impl FnOnce(&mut Self) -> Reg,
    ) -> Reg {
        if self.purpose == Purpose::Reference {
            return value;
        }
        let other = other(self);
        self.alike(kind, &[value, other])
    }

    /// `value`, for which the contract also permits `other`.
    pub fn or(&mut self, value: Reg, other: impl FnOnce(&mut Self) -> Reg) -> Reg {
        self.in_contract(StepKind::Either, value, other)
    }

    pub fn or_in_spirv(&mut self, value: Reg, other: Reg) -> Reg {
        self.in_contract(StepKind::EitherInSpirv, value, |_| other)
    }

    pub fn undefined_in_spirv_if(
        &mut self,
        value: Reg,
        test: impl FnOnce(&mut Self) -> Reg,
    ) -> Reg {
        self.in_contract(StepKind::UndefinedInSpirvIf, value, test)
    }
}
