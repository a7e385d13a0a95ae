//! Cuts small programs out of the catalogue and of users' functions, for mutations to start from.

use super::forms::{Overload, forms_of};
use super::marks::Marks;
use super::operators::OPERATORS;
use super::program::{Arg, MOST_STEPS, Program, Step};
use crate::float::Type;
use crate::ir::{Instruction, Op, Opcode, Values};
use crate::lang::Language;
use crate::probe::Probe;
use itertools::Itertools;

/// A function as steps of ours. What we have no operator for is an operand.
struct Sketch {
    /// The function's.
    language: Language,
    program: Program,
    operands: usize,
    /// What `nofpclass` says of some operands.
    promises: Vec<(Arg, Marks)>,
}

impl Sketch {
    fn operand(&mut self, ty: Type) -> Arg {
        self.operands += 1;
        Arg::Operand(self.operands, ty)
    }

    /// A step of the first form that is this instruction, or else an operand.
    fn step(&mut self, op: Op, instruction: &Instruction, mut args: Vec<Arg>) -> Arg {
        let op = if op == Op::Branch { Op::Select } else { op };
        if op == Op::Select {
            args.reverse();
        }
        let types: Vec<_> = args.iter().map(|&arg| self.program.type_of(arg)).collect();
        let is_it = |&at: &usize| {
            OPERATORS[at].op(self.language, instruction.from, instruction.to()) == Some(op)
        };
        let mut forms =
            (0..OPERATORS.len()).filter(is_it).flat_map(|at| forms_of(at.into(), self.language));
        let fits = |form: &&&Overload| (&form.args, form.result) == (&types, instruction.ty);
        let Some(form) = forms.find(fits) else {
            return self.operand(instruction.ty);
        };
        let promised = self.promises.iter().filter(|(operand, _)| args.contains(operand));
        let marks = promised.map(|promise| promise.1).collect::<Marks>()
            | Marks::of_flags(instruction.flags);
        self.program.push(Step { marks, ..Step::new(form, args) })
    }

    fn add(&mut self, probe: &Probe) {
        let mut values = Values::<Arg>::new();
        for instruction in &probe.body.instructions {
            let args: Vec<_> = instruction.args.iter().map(|&arg| values[arg]).collect();
            let ty = instruction.ty;
            let value = match (instruction.opcode, &args[..]) {
                (Opcode::Constant(bits), _) => Arg::Constant(bits, ty),
                // This is how WGSL spells a NaN or an infinity.
                (Opcode::Apply(Op::Bitcast), &[Arg::Constant(bits, from)])
                    if from.lanes == ty.lanes =>
                {
                    Arg::Constant(bits, ty)
                }
                (Opcode::Apply(Op::Copy), _) => {
                    self.promises
                        .push((args[0], Marks::of_flags(instruction.flags) & Marks::promises()));
                    args[0]
                }
                (Opcode::Store(variable), _) => std::mem::replace(&mut values[variable], args[0]),
                (Opcode::Apply(op), _) => self.step(op, instruction, args),
                _ => self.operand(ty),
            };
            values.push(value);
        }
    }

    /// The last few steps before one, with operands in place of what lies further back.
    fn window(&self, last: usize) -> Program {
        let mut kept = vec![last];
        for at in 0.. {
            let Some(&step) = kept.get(at) else { break };
            for &arg in &self.program.steps[step].args {
                if let Arg::Step(earlier) = arg
                    && !kept.contains(&earlier)
                    && kept.len() < MOST_STEPS
                {
                    kept.push(earlier);
                }
            }
        }
        let cut = |arg| match arg {
            Arg::Step(at) if !kept.contains(&at) => {
                Arg::Operand(self.operands + 1 + at, self.program.steps[at].result)
            }
            _ => arg,
        };
        self.program.map_args(cut).ending_at(last)
    }
}

/// The most steps of one function that windows end at.
const MOST_WINDOWS: usize = 200;

fn sketch_of(probe: &Probe, language: Language) -> Sketch {
    // SPIR-V's float operations are WGSL's.
    let own = if probe.traits().is_spirv { Language::Wgsl } else { probe.language() };
    let mut sketch =
        Sketch { language: own, program: Program::default(), operands: 0, promises: vec![] };
    sketch.add(probe);
    if !language.traits().states_arithmetic {
        sketch.program.steps.iter_mut().for_each(|step| step.marks = Marks::empty());
    }
    sketch
}

/// A whole function as steps, in which a pattern can be looked for. It may not be valid.
pub fn sketch(probe: &Probe, language: Language) -> Program {
    sketch_of(probe, language).program
}

pub fn seeds(probes: impl IntoIterator<Item = Probe>, language: Language) -> Vec<Program> {
    let mut all = vec![];
    for probe in probes {
        let sketch = sketch_of(&probe, language);
        let ends = (0..sketch.program.steps.len()).rev().take(MOST_WINDOWS);
        all.extend(ends.map(|last| sketch.window(last)));
    }
    all.into_iter().filter(|program| program.is_valid(language)).unique().collect()
}
