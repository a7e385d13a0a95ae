//! Lists every program of up to three operations: first each operation alone, and then one of each
//! larger size in turn.
//!
//! They have no flags, and at most two distinct constants, or one beside three operations.

use super::candidates::sampled_results;
use super::constants::{FEW_CONSTANTS, constants};
use super::forms::{BASES, Overload};
use super::marks::Marks;
use super::program::{Arg, Program, Step};
use crate::float::Type;
use crate::lang::Language;
use itertools::{Itertools, iproduct};

/// The programs of so many steps and distinct constants, that start at some of [`BASES`].
struct Tier {
    steps: usize,
    constants: usize,
    bases: std::ops::Range<usize>,
}

const fn tier(steps: usize, constants: usize, bases: std::ops::Range<usize>) -> Tier {
    Tier { steps, constants, bases }
}

static SINGLE: Tier = tier(1, 0, 0..BASES.len());
static SHORT: [Tier; 2] = [tier(1, 0, 0..1), tier(2, 0, 0..1)];
/// Each list is gone through in order, and the lists take turns.
static LISTS: [&[Tier]; 4] = [
    &[tier(1, 1, 0..3), tier(1, 1, 3..BASES.len()), tier(1, 2, 0..12), tier(2, 2, 0..5)],
    &[tier(2, 0, 0..1), tier(2, 1, 0..7), tier(3, 1, 0..5)],
    &[tier(2, 0, 1..7), tier(3, 0, 0..5)],
    &[tier(2, 0, 7..BASES.len()), tier(2, 1, 7..12)],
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
    let fitting = forms.iter().filter(move |form| {
        !is_first || BASES[tier.bases.clone()].iter().any(|base| base.0 == form.base)
    });
    let longer = fitting.flat_map(move |form| extended(&program, form, tier));
    Box::new(longer.flat_map(move |longer| completed(longer, forms, tier)))
}

fn of_tiers<'a>(
    tiers: &'static [Tier],
    forms: &'a [&'static Overload],
    language: Language,
) -> Programs<'a> {
    let all = tiers.iter().flat_map(|tier| completed(Program::default(), forms, tier));
    Box::new(all.filter(move |program| program.is_valid(language)).map(|program| program.tidy()))
}

/// If its numbers lie within a narrow range: the ends of that, and the values just inside.
fn ends_of_range(program: &Program, language: Language) -> Option<Vec<u64>> {
    let format = program.steps.last()?.result.scalar.format()?;
    let ranks =
        sampled_results(program, language)?.into_iter().flatten().map(|bits| format.rank(bits));
    let (low, high) = ranks.minmax().into_option().filter(|(low, high)| low + 2 < *high)?;
    let ends = [low, low + 1, high - 1, high].map(|rank| format.at_rank(rank));
    ends.iter().all(|&bits| format.to_f64(bits).abs() <= 4.0).then(|| ends.into())
}

/// A compiler that knows a value's range drops or fuses a clamp at its ends, and the more so if it
/// is told what the operand cannot be. These are such clamps of each short function of one operand.
fn clamped<'a>(forms: &'a [&'static Overload], language: Language) -> Programs<'a> {
    let promises = [Marks::empty(), Marks::NONAN, Marks::NOINF];
    let clamps = move |program: Program| {
        let last = Arg::Step(program.steps.len() - 1);
        let ty = program.type_of(last);
        let bounds =
            forms.iter().filter(|form| form.operator().family == "minmax" && form.result == ty);
        let ends = ends_of_range(&program, language).unwrap_or_default();
        let clamp = |(form, end, promise): (&&Overload, u64, Marks)| {
            let mut longer = program.clone();
            longer.steps[0].marks = promise;
            longer.push(Step::new(form, vec![last, Arg::Constant(end, ty)]));
            longer.tidy()
        };
        iproduct!(bounds, ends, promises).map(clamp).collect_vec()
    };
    let short = of_tiers(&SHORT, forms, language).filter(|program| program.operands().len() == 1);
    Box::new(short.flat_map(clamps).filter(move |program| program.is_valid(language)))
}

/// Each operation by itself.
pub fn single_steps<'a>(forms: &'a [&'static Overload], language: Language) -> Programs<'a> {
    of_tiers(std::slice::from_ref(&SINGLE), forms, language)
}

/// One from each in turn, while any has more.
pub fn in_turn<'a>(lists: impl IntoIterator<Item = Programs<'a>>) -> Programs<'a> {
    let mut lists: std::collections::VecDeque<_> = lists.into_iter().collect();
    Box::new(std::iter::from_fn(move || {
        loop {
            let mut list = lists.pop_front()?;
            if let Some(program) = list.next() {
                lists.push_back(list);
                return Some(program);
            }
        }
    }))
}

pub fn larger_programs<'a>(forms: &'a [&'static Overload], language: Language) -> Programs<'a> {
    let lists = LISTS.iter().map(|tiers| of_tiers(tiers, forms, language));
    in_turn(lists.chain([clamped(forms, language)]))
}
