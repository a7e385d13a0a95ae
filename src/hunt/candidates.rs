//! Proposes the programs that shrinking tries in place of one that fails. Some may be invalid.

use super::constants::{FEW_CONSTANTS, constants};
use super::forms::Overload;
use super::marks::Marks;
use super::operators::TypeRule;
use super::program::{Arg, Program, Step};
use super::random::retyped;
use crate::eval::Evaluator;
use crate::float::{Scalar, Type};
use crate::lang::Language;
use crate::operands::generator;
use itertools::iproduct;
use rand::seq::IndexedRandom;

/// The first few operators, from multiplication to `abs`, which pass on whatever they are given.
const PLAINEST_OPERATORS: usize = 5;
/// Two programs that agree on so many cases are taken to mean the same.
const SAMPLES: usize = 96;

/// The program on one lane of its vectors.
fn in_scalars(program: &Program, lane: usize) -> Program {
    let mut direct = program.clone();
    for (at, step) in program.steps.iter().enumerate() {
        let place = match step.operator().signature {
            TypeRule::Pair => lane,
            TypeRule::Lane => 0,
            TypeRule::Shuffle => lane,
            _ => continue,
        };
        direct = direct.with(Arg::Step(at), direct.steps[at].args[place]);
    }
    let scalar = |ty: Type| Type::new(ty.scalar, 1);
    direct.steps.iter_mut().for_each(|step| step.result = scalar(step.result));
    direct.map_args(|arg| match arg {
        Arg::Operand(at, ty) => Arg::Operand(at, scalar(ty)),
        Arg::Constant(bits, ty) => Arg::Constant(bits, scalar(ty)),
        Arg::Step(_) => arg,
    })
}

/// With no mark, and with each one less.
pub fn with_fewer_marks(program: &Program) -> Vec<Program> {
    let mut plain = program.clone();
    plain.steps.iter_mut().for_each(|step| step.marks = Marks::empty());
    let mut all = vec![plain];
    for (at, step) in program.steps.iter().enumerate() {
        for mark in step.marks {
            let mut other = program.clone();
            other.steps[at].marks -= mark;
            // A kernel that loads its operands is plainer as one that is passed them.
            if mark == Marks::LOADED {
                let mut passed = other.clone();
                passed.steps[at].marks |= Marks::KERNEL;
                all.push(passed);
            }
            all.push(other);
        }
    }
    all
}

/// With a step less, or with a constant, a flag or a shared operand less.
pub fn smaller(program: &Program) -> Vec<Program> {
    let last = program.steps.len() - 1;
    let mut all: Vec<_> = (0..last).map(|at| program.ending_at(at)).collect();
    for (at, step) in program.steps.iter().enumerate() {
        if at < last {
            let stand_ins =
                step.args.iter().copied().filter(|&arg| program.type_of(arg) == step.result);
            let few = constants(step.result.scalar).into_iter().take(FEW_CONSTANTS);
            let known = few.map(|bits| Arg::Constant(bits, step.result));
            let stand_ins = stand_ins.chain([program.fresh(step.result)]).chain(known);
            all.extend(stand_ins.map(|new| program.with(Arg::Step(at), new)));
        }
        for (place, &arg) in step.args.iter().enumerate() {
            let mut apart = program.clone();
            apart.steps[at].args[place] = program.fresh(program.type_of(arg));
            all.push(apart);
        }
    }
    for arg in program.constants() {
        all.push(program.with(arg, program.fresh(program.type_of(arg))));
    }
    all.extend(with_fewer_marks(program));
    for ty in program.numbers() {
        let word = if ty.scalar.format().is_some() { Scalar::F32 } else { Scalar::I32 };
        let others = [(word, 1), (word, ty.lanes), (ty.scalar, 1), (ty.scalar, 2), (ty.scalar, 4)];
        all.extend(others.map(|(scalar, lanes)| retyped(program, ty, Type::new(scalar, lanes))));
    }
    all.extend([0, 1].map(|lane| in_scalars(program, lane)));
    for (at, step) in program.steps[..last].iter().enumerate() {
        if matches!(
            step.operator().signature,
            TypeRule::Convert | TypeRule::Bitcast | TypeRule::Widen | TypeRule::Narrow
        ) {
            let unconverted = program.with(Arg::Step(at), step.args[0]);
            let from = program.type_of(step.args[0]);
            all.push(retyped(&unconverted, from, step.result));
            all.push(retyped(&unconverted, step.result, from));
            all.push(unconverted);
        }
    }
    all
}

/// With each float constant one that no rule singles out.
pub fn with_ordinary_constants(program: &Program) -> Program {
    program.map_args(|arg| match arg {
        Arg::Constant(_, ty) if let Some(format) = ty.scalar.format() => {
            Arg::Constant(format.nearest(3.0), ty)
        }
        _ => arg,
    })
}

/// With one operator or one constant traded for an earlier one.
pub fn plainer(program: &Program, forms: &[&Overload]) -> Vec<Program> {
    let mut all = vec![];
    for (at, step) in program.steps.iter().enumerate() {
        let is_last = at + 1 == program.steps.len();
        let first = step.args.iter().copied().find(|arg| matches!(arg, Arg::Step(_)));
        for form in forms
            .iter()
            .filter(|form| form.operator < step.operator && (is_last || form.result == step.result))
        {
            let mut other = program.clone();
            other.steps[at] = Step { marks: step.marks, ..Step::new(form, step.args.clone()) };
            all.push(other.clone());
            // A step that only passes a wrong value on can be any other, on that value or on operands alone.
            other.steps[at] = Step::new(form, vec![]);
            for (place, &ty) in form.args.iter().enumerate() {
                let arg = first
                    .filter(|&arg| place == 0 && program.type_of(arg) == ty)
                    .unwrap_or(other.fresh(ty));
                other.steps[at].args.push(arg);
            }
            if program.steps.len() > 1
                && form.operator < PLAINEST_OPERATORS
                && other.tidy().steps.len() == program.steps.len()
            {
                all.push(other);
            }
        }
    }
    for arg in program.constants() {
        let Arg::Constant(bits, ty) = arg else { continue };
        let earlier = constants(ty.scalar).into_iter().take_while(|&other| other != bits);
        all.extend(earlier.map(|other| program.with(arg, Arg::Constant(other, ty))));
    }
    all
}

/// The results on a fixed sample, in which an operand's values depend only on its number and type.
/// Every NaN is `None`.
pub fn sampled_results(program: &Program, language: Language) -> Option<Vec<Option<u64>>> {
    let probe = program.probe(language).ok()?;
    let evaluator = Evaluator::ieee(&probe);
    let mut cases = vec![vec![]; SAMPLES];
    for arg in program.operands() {
        let Arg::Operand(at, ty) = arg else { continue };
        let mut rng = generator(at as u64, "meaning");
        let sign = ty.scalar.format().map_or(0, |format| format.sign_bit());
        let values = [vec![0, 1, 1 | sign], constants(ty.scalar)].concat();
        for case in &mut cases {
            case.extend((0..ty.lanes).filter_map(|_| values.choose(&mut rng).copied()));
        }
    }
    let result = probe.result();
    let is_number = |&bits: &u64| !result.scalar.is_nan(bits);
    let lanes =
        cases.iter().flat_map(|case| evaluator.evaluate(case).into_iter().take(result.lanes));
    Some(lanes.map(|bits| Some(bits).filter(is_number)).collect())
}

/// Programs that mean the same, with a step spelt as one of the plainest operators: `-x` for
/// `-0 - x`, or `0 - x` for `0 + -x`. A compiler does that first, so both meet the same fault.
pub fn respelt(program: &Program, forms: &[&Overload], language: Language) -> Vec<Program> {
    let mut all = vec![];
    for (at, step) in program.steps.iter().enumerate() {
        let earlier = program.steps[..=at].iter().flat_map(|step| step.args.iter().copied());
        let mut values: Vec<_> =
            earlier.filter(|&arg| program.type_of(arg) == step.result).collect();
        if let Some(format) = step.result.scalar.format() {
            for arg in values.clone() {
                if let Arg::Constant(bits, ty) = arg {
                    let reciprocal = format.nearest(1.0 / format.to_f64(bits));
                    values.extend(
                        [bits ^ format.sign_bit(), reciprocal].map(|bits| Arg::Constant(bits, ty)),
                    );
                }
            }
        }
        let is_plain =
            |form: &&&Overload| form.operator < PLAINEST_OPERATORS && form.result == step.result;
        let up_to_here = |whole: &Program| {
            sampled_results(&Program { steps: whole.steps[..=at].into() }, language)
        };
        let wanted = up_to_here(program);
        for (form, &first, &second) in iproduct!(forms.iter().filter(is_plain), &values, &values) {
            let mut other = program.clone();
            other.steps[at] = Step::new(form, [first, second][..form.args.len()].into());
            let tidy = other.tidy();
            if !all.contains(&other)
                && tidy.complexity() < program.complexity()
                && tidy.is_valid(language)
                && up_to_here(&other) == wanted
            {
                all.push(other);
            }
        }
    }
    all
}
