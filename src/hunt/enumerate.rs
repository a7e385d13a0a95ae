//! Lists every program of up to three operations, the smallest first.
//!
//! They have no flags, and at most two distinct constants, or one beside three operations.

use super::operators::{FEW_CONSTANTS, FLOATS, Overload, constants};
use super::program::{Arg, Program, Step};
use crate::float::Type;
use crate::lang::Language;

/// The programs of so many steps and distinct constants, that start at some of [`FLOATS`].
struct Tier {
    steps: usize,
    constants: usize,
    floats: std::ops::Range<usize>,
}

const fn tier(steps: usize, constants: usize, floats: std::ops::Range<usize>) -> Tier {
    Tier { steps, constants, floats }
}

static TIERS: [Tier; 14] = [
    tier(1, 0, 0..5),
    tier(1, 1, 0..3),
    tier(2, 0, 0..1),
    tier(1, 1, 3..5),
    tier(2, 1, 0..1),
    tier(1, 0, 5..7),
    tier(2, 0, 1..5),
    tier(1, 1, 5..7),
    tier(1, 2, 0..5),
    tier(2, 1, 1..5),
    tier(2, 0, 5..7),
    tier(3, 0, 0..5),
    tier(2, 2, 0..5),
    tier(3, 1, 0..5),
];

/// The arguments that the last step may have in its next place, which is of this type.
fn choices(program: &Program, ty: Type, tier: &Tier) -> Vec<Arg> {
    let steps = (0..program.steps.len() - 1).map(Arg::Step);
    let mut all: Vec<_> = steps.chain(program.operands()).chain(program.constants()).collect();
    all.retain(|&arg| program.type_of(arg) == ty);
    all.push(program.fresh(ty));
    if program.constants().len() < tier.constants {
        let most = if tier.steps + tier.constants == 2 { usize::MAX } else { FEW_CONSTANTS };
        let new = constants(ty.scalar).into_iter().take(most).map(|bits| Arg::Constant(bits, ty));
        all.extend(new.filter(|arg| !program.constants().contains(arg)));
    }
    all
}

/// The steps whose results nothing uses yet.
fn unused(program: &Program) -> impl Iterator<Item = Arg> {
    (0..program.steps.len()).map(Arg::Step).filter(|&step| program.args().all(|arg| arg != step))
}

/// The program with one more step of this form. The last step must leave no other unused.
fn extended(program: &Program, form: &Overload, tier: &Tier) -> Vec<Program> {
    let is_last = program.steps.len() + 1 == tier.steps;
    if is_last && unused(program).any(|step| !form.args.contains(&program.type_of(step))) {
        return vec![];
    }
    let mut started = program.clone();
    started.push(Step::new(form, vec![]));
    let mut all = vec![started];
    for &ty in &form.args {
        let with_each = |so_far: Program| {
            let with = |arg| {
                let mut longer = so_far.clone();
                longer.steps[program.steps.len()].args.push(arg);
                longer
            };
            choices(&so_far, ty, tier).into_iter().map(with).collect::<Vec<_>>()
        };
        all = all.into_iter().flat_map(with_each).collect();
    }
    all.retain(|longer| !is_last || unused(longer).count() == 1);
    all
}

pub type Programs<'a> = Box<dyn Iterator<Item = Program> + Send + 'a>;

fn completed<'a>(
    program: Program,
    forms: &'a [&'static Overload],
    tier: &'static Tier,
) -> Programs<'a> {
    if program.steps.len() == tier.steps {
        return Box::new(
            (program.constants().len() == tier.constants).then_some(program).into_iter(),
        );
    }
    // A later step has whatever types the first one leads to.
    let is_first = program.steps.is_empty();
    let fitting = forms
        .iter()
        .filter(move |form| !is_first || FLOATS[tier.floats.clone()].contains(&form.float));
    let longer = fitting.flat_map(move |form| extended(&program, form, tier));
    Box::new(longer.flat_map(move |longer| completed(longer, forms, tier)))
}

pub fn every_program<'a>(forms: &'a [&'static Overload], language: Language) -> Programs<'a> {
    let all = TIERS.iter().flat_map(|tier| completed(Program::default(), forms, tier));
    Box::new(all.filter(move |program| program.is_valid(language)).map(|program| program.tidy()))
}
