//! Cuts small programs out of the catalogue and of users' functions, for mutations to start from.

use super::operators::{FLAGS, Overload, forms};
use super::program::{Arg, MOST_STEPS, Program, Step};
use crate::float::Type;
use crate::ir::{Flags, Instruction, Op, Opcode, Values};
use crate::lang::Language;
use crate::probe::Probe;
use itertools::Itertools;

/// A function as steps of ours. What we have no operator for is an operand.
struct Sketch {
    /// The function's.
    language: Language,
    program: Program,
    operands: usize,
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
        let fits = |form: &&Overload| {
            (&form.args, form.result) == (&types, instruction.ty)
                && form.operator().op(self.language, instruction.from, instruction.to()) == Some(op)
        };
        let Some(form) = forms(self.language).iter().find(fits) else {
            return self.operand(instruction.ty);
        };
        let has = |name: &&str| {
            Flags::from_name(&name.to_uppercase())
                .is_some_and(|flag| instruction.flags.contains(flag))
        };
        self.program.push(Step { flag: FLAGS.into_iter().find(has), ..Step::new(form, args) })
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
                (Opcode::Apply(Op::Copy), _) => args[0],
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

pub fn seeds(probes: impl IntoIterator<Item = Probe>, language: Language) -> Vec<Program> {
    let mut all = vec![];
    for probe in probes {
        // SPIR-V's float operations are WGSL's.
        let own = if probe.traits().is_spirv { Language::Wgsl } else { probe.language() };
        let mut sketch = Sketch { language: own, program: Program::default(), operands: 0 };
        sketch.add(&probe);
        if !language.traits().states_arithmetic {
            sketch.program.steps.iter_mut().for_each(|step| step.flag = None);
        }
        let ends = (0..sketch.program.steps.len()).rev().take(MOST_WINDOWS);
        all.extend(ends.map(|last| sketch.window(last)));
    }
    all.into_iter().filter(|program| program.is_valid(language)).unique().collect()
}
