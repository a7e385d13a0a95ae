//! Chooses the cases that a run gives each variant of a function in a user's file.

use super::cases::{Cases, distinct, edge_cases, edges_for, with_constants, with_each_zero};
use super::quotients::hard_quotients;
use super::related::{near_constants, telling_cases};
use super::steering::steered;
use super::{Breadth, generator, ordinary_cases, random_cases};
use crate::eval::{CaseOracle, Evaluator};
use crate::float::Scalar;
use crate::ir::{Case, Function, Op, Opcode, ValueId};
use crate::lang::wgsl::FEW_PARTS;
use crate::probe::Probe;
use crate::softfloat::Policy;
use crate::vocabulary::{Level, Variant};
use itertools::Itertools;
use rand::RngExt;

/// The cases that `choose` gives a probe with only some of the operands. The others are zero.
fn over_operands(
    probe: &Probe,
    kept: &[usize],
    choose: impl FnOnce(&Probe) -> Vec<Case>,
) -> Vec<Case> {
    let params = kept.iter().map(|&operand| probe.params[operand].clone()).collect();
    let lanes: Vec<_> = kept.iter().flat_map(|&operand| probe.lanes_of(operand)).collect();
    let widen = |narrow: Case| {
        let mut case = vec![0; probe.inputs().count()];
        lanes.iter().zip(narrow).for_each(|(&lane, bits)| case[lane] = bits);
        case
    };
    choose(&Probe { params, ..probe.clone() }).into_iter().map(widen).collect()
}

/// Each case of `constant`, and each constant of `constant-a` and its like, is a function to compile.
pub fn function_cases(probe: &Probe, variant: Variant, level: Level, seed: u64) -> Cases {
    let scale = |counts: [usize; 3]| level.pick(counts);
    if !probe.traits().states_arithmetic {
        let Cases { fixed, random, extra } = shader_cases(probe, variant, level, seed);
        let constant = variant.constant_operand().map_or(0..0, |operand| probe.lanes_of(operand));
        let usable = |cases| steered(probe, constant.clone(), without_long_loops(probe, cases));
        let [fixed, random, extra] = [fixed, random, extra].map(usable);
        return Cases { fixed, random, extra };
    }
    let single = variant.constant_operand().or((variant == Variant::Undef).then_some(0));
    // An operand that nothing uses would only thin out the crosses of the others.
    let is_used = |operand| probe.source.user_text().is_none_or(|text| text.uses_operand(operand));
    let is_kept = |&operand: &usize| is_used(operand) && Some(operand) != single;
    let kept: Vec<_> = (0..probe.params.len()).filter(is_kept).collect();
    let (fixed, random) = match variant {
        Variant::Runtime => (scale([300, 1200, 20_000]), scale([40, 200, 4000])),
        Variant::Uniform => (scale([40, 200, 2000]), scale([4, 16, 100])),
        Variant::Undef => (6, 0),
        _ if variant.all_constant() => (scale([6, 54, 400]), scale([0, 1, 16])),
        _ => (scale([15, 40, 200]), 0),
    };
    let choose = if single.is_some() { edge_cases } else { telling_cases };
    let mut rng = generator(seed, probe.id().as_str());
    let mut cases = Cases {
        fixed: over_operands(probe, &kept, |narrow| choose(narrow, fixed)),
        random: over_operands(probe, &kept, |narrow| random_cases(narrow, &mut rng, random)),
        extra: vec![],
    };
    if let Some(operand) = variant.constant_operand() {
        let scalar = probe.params[operand].ty.scalar;
        let breadth = level.pick([Breadth::Least, Breadth::Least, Breadth::Wide]);
        let mut constants = [vec![0], edges_for(probe, scalar, breadth)].concat();
        constants.extend(near_constants(probe, scalar).into_iter().take(scale([0, 1, 16])));
        cases.extra = with_unlike_lanes(probe, operand, &cases.fixed);
        cases.fixed = with_constants(probe, operand, &constants, &cases.fixed);
    } else if variant.all_constant() {
        cases.extra = with_each_zero(probe, scale([2, 2, 6]));
    } else if variant == Variant::Runtime {
        cases.extra =
            [with_hard_quotients(probe, scale([16, 64, 1000])), with_near_ties(probe)].concat();
    }
    if probe.body.has_indexing() {
        let Cases { fixed, random, extra } = cases;
        let [fixed, random, extra] =
            [fixed, random, extra].map(|cases| within_bounds(probe, cases));
        return Cases { fixed, random, extra };
    }
    cases
}

/// Nearly every integer is out of bounds as an index or a count. A case that is undefined gets small
/// ones, if that helps, so that its floats are tested.
fn within_bounds(probe: &Probe, cases: Vec<Case>) -> Vec<Case> {
    const SMALL: [u64; 8] = [0, 1, 2, 3, 4, 8, 12, 16];
    const TRIES: usize = 12;
    let evaluator = Evaluator::ieee(probe);
    let is_defined = |case: &Case| evaluator.evaluation(case).is_ok_and(|ran| !ran.is_undefined);
    let mut rng = generator(0, "bounds");
    let repaired = |case: Case| {
        let mut smaller = |attempt: usize| {
            let lane = |(scalar, &bits): (Scalar, &u64)| match scalar.format() {
                None if attempt > 2 || rng.random() => {
                    SMALL[rng.random_range(0..SMALL.len().min(TRIES - attempt) as u32) as usize]
                        & scalar.mask()
                }
                _ => bits,
            };
            probe.inputs().zip(&case).map(lane).collect()
        };
        let found =
            if is_defined(&case) { None } else { (0..TRIES).map(&mut smaller).find(is_defined) };
        found.unwrap_or(case)
    };
    distinct(cases.into_iter().map(repaired).collect())
}

/// The entry of a case whose bits a value has, if there is one.
fn input_of(function: &Function, value: ValueId) -> Option<usize> {
    let is_source = function.sources_of([value], |step, _| step.op().is_some_and(Op::keeps_bits));
    function.iter().find_map(|(id, source)| match source.opcode {
        Opcode::Input(input) if is_source[id] => Some(input),
        _ => None,
    })
}

/// For each conversion of an operand to a narrower float, values that miss a tie by their last bit.
/// A conversion by way of a third format loses that bit, and then rounds the wrong way.
fn with_near_ties(probe: &Probe) -> Vec<Case> {
    let narrowing =
        probe.body.applied().filter(|(op, _)| matches!(op, Op::Sitofp | Op::Uitofp | Op::Fptrunc));
    let ordinary = ordinary_cases(probe, &mut generator(0, "ordinary"), 1);
    let mut cases = vec![];
    for (_, step) in narrowing.take(4) {
        let (Some(input), Some(to)) = (input_of(&probe.body, step.args[0]), step.to().format())
        else {
            continue;
        };
        // A power of two, and how many bits lie below it.
        let (power, below) = match step.from.format() {
            Some(from) => (from.one(), from.fraction_bits()),
            None => {
                let top = step.from.free_bits().saturating_sub(2).min(to.bias() as u32);
                (1 << top, top)
            }
        };
        let Some(half_step @ 1..) = below.checked_sub(to.fraction_bits() + 1) else { continue };
        let is_whole = probe.inputs().nth(input) == Some(step.from);
        for (case, bits) in ordinary
            .iter()
            .filter(|_| is_whole)
            .cartesian_product([(1 << half_step) + 1, (3 << half_step) - 1])
        {
            let mut case = case.clone();
            case[input] = power + bits;
            cases.push(case);
        }
    }
    cases
}

/// For each division of one operand by another, so many cases that are hard to round.
fn with_hard_quotients(probe: &Probe, count: usize) -> Vec<Case> {
    let function = &probe.body;
    let input = |value| input_of(function, value);
    let ordinary = ordinary_cases(probe, &mut generator(0, "ordinary"), count);
    let scalars: Vec<_> = probe.inputs().collect();
    let mut cases = vec![];
    for (_, step) in function.applied().filter(|(op, _)| *op == Op::Div).take(4) {
        let (Some(dividend), Some(divisor)) = (input(step.args[0]), input(step.args[1])) else {
            continue;
        };
        if [dividend, divisor].iter().all(|&at| scalars[at].format() == Some(step.format())) {
            for (mut case, pair) in ordinary.iter().cloned().zip(hard_quotients(step.format())) {
                [case[dividend], case[divisor]] = pair;
                cases.push(case);
            }
        }
    }
    cases
}

/// The cases with a vector constant whose lanes all differ from their neighbours. One value in every
/// lane cannot show that a lane is lost or moved.
fn with_unlike_lanes(probe: &Probe, operand: usize, cases: &[Case]) -> Vec<Case> {
    let ty = probe.params[operand].ty;
    let number = |lane: usize| match ty.scalar.format() {
        Some(format) => format.nearest(1.5 + lane as f64),
        None => (1 + lane as u64) & ty.scalar.mask(),
    };
    let with = |case: &Case| {
        let mut case = case.clone();
        probe.lanes_of(operand).zip(0..).for_each(|(at, lane)| case[at] = number(lane));
        case
    };
    if ty.lanes == 1 { vec![] } else { distinct(cases.iter().map(with).collect()) }
}

/// Leaves out the cases that loop far longer than most. They take nearly all of the time, and
/// lavapipe ends every loop early once those of one shader have made 65,535 turns between them.
pub(super) fn without_long_loops(probe: &Probe, mut cases: Vec<Case>) -> Vec<Case> {
    const SHORT: usize = 4000;
    if !probe.has_open_loop() || probe.workgroup().is_some() || cases.is_empty() {
        return cases;
    }
    let length = |case: &Case| {
        let unrolled = probe.unrolled(&mut CaseOracle::new(case, |_| Policy::IEEE));
        unrolled.map_or(usize::MAX, |function| function.instructions.len())
    };
    let lengths: Vec<_> = cases.iter().map(length).collect();
    let median = *lengths.clone().select_nth_unstable(lengths.len() / 2).1;
    let most = SHORT.max(median.saturating_mul(2));
    let mut lengths = lengths.into_iter();
    cases.retain(|_| lengths.next() <= Some(most));
    cases
}

/// Without float controls WGSL promises nothing of NaNs and infinities, so half of a shader's cases
/// are ordinary numbers. A long function is costly to compile, and gets fewer constants.
fn shader_cases(probe: &Probe, variant: Variant, level: Level, seed: u64) -> Cases {
    let scale = |counts: [usize; 3]| level.pick(counts);
    let parts = probe.source.part_count();
    let weight = 1 + probe.ops().count() / 40 + if parts > FEW_PARTS { 2 * parts } else { 0 };
    let (fixed, random) = match variant {
        Variant::Runtime => (scale([120, 600, 10_000]), scale([20, 100, 2000])),
        Variant::Undef => (2, 0),
        Variant::Constant => (scale([4, 24, 200]).div_ceil(weight), scale([0, 1, 8])),
        Variant::Specialized => (scale([2, 8, 60]).div_ceil(weight), 0),
        _ => (scale([16, 40, 200]), 0),
    };
    let ordinary = ordinary_cases(probe, &mut generator(0, "ordinary"), fixed.div_ceil(2));
    let mut rng = generator(seed, probe.id().as_str());
    let fixed = distinct([ordinary, telling_cases(probe, fixed.div_ceil(2))].concat());
    let mut cases = Cases { fixed, random: ordinary_cases(probe, &mut rng, random), extra: vec![] };
    cases.random.extend(random_cases(probe, &mut rng, random / 2));
    if let Some(operand) = variant.constant_operand() {
        let scalar = probe.params[operand].ty.scalar;
        let number = |value: f64| match scalar.format() {
            Some(format) => format.nearest(value),
            None => value.abs().ceil() as u64 & scalar.mask(),
        };
        let constants = &[1.0, 0.0, -0.5, 3.0].map(number)[..scale([1, 3, 4]).div_ceil(weight)];
        let zero = with_constants(probe, operand, &[0], &cases.fixed);
        let unlike = with_unlike_lanes(probe, operand, &cases.fixed);
        cases.fixed = with_constants(probe, operand, constants, &cases.fixed);
        cases.extra = [zero, unlike].concat();
    } else if variant.all_constant() {
        cases.extra = with_each_zero(probe, 1);
    }
    cases
}
