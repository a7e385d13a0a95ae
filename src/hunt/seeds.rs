//! Programs cut out of the catalogue's probes and of users' functions, for mutations to start from.

use super::operators::{FLAGS, Form, Language, Signature, forms};
use super::program::{Arg, MOST_STEPS, Program, Step};
use crate::float::Type;
use crate::llvm::{Flags, Function, Initial, Operation};
use crate::probe::{NodeKind, Op, Probe, Spelling};
use std::collections::HashMap;

/// A function as steps of ours. What we have no operator for is an operand.
struct Sketch {
    program: Program,
    operands: usize,
}

impl Sketch {
    fn operand(&mut self, ty: Type) -> Arg {
        self.operands += 1;
        Arg::Operand(self.operands, ty)
    }

    /// The first form that takes these arguments and passes the test.
    fn step(
        &mut self,
        language: Language,
        mut args: Vec<Arg>,
        result: Type,
        test: impl Fn(&Form) -> bool,
    ) -> Arg {
        // Both sources put a select's test last.
        if args.len() == 3 && self.program.type_of(args[2]).scalar == crate::float::Scalar::Bool {
            args.reverse();
        }
        let types: Vec<_> = args.iter().map(|&arg| self.program.type_of(arg)).collect();
        match forms(language)
            .iter()
            .find(|form| form.args == types && form.result == result && test(form))
        {
            Some(form) => self.program.push(Step::new(form, args)),
            None => self.operand(result),
        }
    }

    fn add_wgsl(&mut self, probe: &Probe) {
        let mut values: Vec<Arg> = vec![];
        for node in &probe.nodes {
            let args: Vec<_> = node.args.iter().map(|&arg| values[arg]).collect();
            values.push(match node.kind {
                NodeKind::Constant(bits) => Arg::Constant(bits, node.ty),
                // This is how WGSL spells a NaN or an infinity.
                NodeKind::Apply(Op::Bitcast)
                    if let [Arg::Constant(bits, from)] = args[..]
                        && from.lanes == node.ty.lanes =>
                {
                    Arg::Constant(bits, node.ty)
                }
                NodeKind::Apply(op) => self.step(Language::Wgsl, args, node.ty, |form| {
                    let is_conversion = |op: Op| matches!(op.row().spelling, Spelling::Convert(_));
                    let own = form.operator();
                    own.wgsl == Some(op)
                        || (op == Op::Branch && own.signature == Signature::Choose)
                        || (is_conversion(op) && own.wgsl == Some(Op::ToF32))
                }),
                _ => self.operand(node.ty),
            });
        }
    }

    fn add_llvm(&mut self, function: &Function, operations: &[(&Form, Operation)]) {
        let mut values = HashMap::new();
        for step in function.steps() {
            let mut value = |&reg: &usize| {
                let (kind, initial) = function.registers[reg];
                let ty = Type::new(kind.scalar().ok()?, 1);
                Some(*values.entry(reg).or_insert_with(|| match initial {
                    Initial::Constant(bits) => Arg::Constant(bits, ty),
                    _ => self.operand(ty),
                }))
            };
            let (Some(mut args), Ok(result)) =
                (step.args.iter().map(&mut value).collect::<Option<Vec<_>>>(), step.to.scalar())
            else {
                continue;
            };
            if step.operation == Operation::Copy {
                values.insert(step.target, args[0]);
                continue;
            } else if step.operation == Operation::Select {
                args.swap(0, 1);
            }
            let value = self.step(Language::Llvm, args, Type::new(result, 1), |form| {
                operations.contains(&(form, step.operation))
            });
            if let Arg::Step(at) = value {
                let has = |name: &&str| {
                    Flags::from_name(&name.to_uppercase())
                        .is_some_and(|flag| step.flags.contains(flag))
                };
                self.program.steps[at].flag = FLAGS.iter().position(has);
            }
            values.insert(step.target, value);
        }
    }

    /// The last few steps before one, with operands in place of what lies further back.
    fn window(&self, last: usize) -> Program {
        let mut kept = vec![last];
        for at in 0.. {
            let Some(&step) = kept.get(at) else { break };
            for &arg in &self.program.steps[step].args {
                if let Arg::Step(own) = arg
                    && !kept.contains(&own)
                    && kept.len() < MOST_STEPS
                {
                    kept.push(own);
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

/// What each of our scalar forms is in LLVM IR, as its own text reads.
fn operations() -> Vec<(&'static Form, Operation)> {
    let operation = |form: &'static Form| {
        let args = form.args.iter().enumerate().map(|(at, &ty)| Arg::Operand(at, ty)).collect();
        let probe = Program { steps: vec![Step::new(form, args)] }.probe(Language::Llvm).ok()?;
        let function = probe.ir?;
        let computing = function.steps().filter(|step| step.operation != Operation::Copy);
        Some((form, computing.last()?.operation))
    };
    forms(Language::Llvm)
        .iter()
        .filter(|form| form.float.lanes == 1)
        .filter_map(operation)
        .collect()
}

/// The most steps of one function that windows end at.
const MOST_WINDOWS: usize = 200;

pub fn seeds(probes: impl IntoIterator<Item = Probe>, language: Language) -> Vec<Program> {
    let operations = operations();
    let mut all = vec![];
    for probe in probes {
        let mut sketch = Sketch { program: Program::default(), operands: 0 };
        match &probe.ir {
            Some(function) => sketch.add_llvm(function, &operations),
            None => sketch.add_wgsl(&probe),
        }
        if language == Language::Wgsl {
            sketch.program.steps.iter_mut().for_each(|step| step.flag = None);
        }
        all.extend(
            (0..sketch.program.steps.len())
                .rev()
                .take(MOST_WINDOWS)
                .map(|last| sketch.window(last)),
        );
    }
    let mut seen = std::collections::HashSet::new();
    all.retain(|program| program.is_valid(language) && seen.insert(program.clone()));
    all
}
