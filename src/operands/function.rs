//! The cases that a run gives each variant of a function of a user's file.

use super::cases::{Cases, distinct, edge_cases, with_each_zero};
use super::quotients::hard_quotients;
use super::related::{near_constants, telling_cases};
use super::{Breadth, edges, generator, ordinary_cases, random_cases};
use crate::float::Format;
use crate::llvm::{Initial, Operation, Reg};
use crate::model::CaseEvaluator;
use crate::probe::{Case, Probe};
use crate::softfloat::Policy;
use crate::vocabulary::{Level, Variant};

/// A function's probe with only some of its operands, and the way back to whole cases.
struct Narrowed<'a> {
    whole: &'a Probe,
    own: Probe,
    is_kept: Vec<bool>,
}

impl<'a> Narrowed<'a> {
    /// An operand that nothing uses would only thin out the crosses of the others.
    fn new(whole: &'a Probe, without: Option<usize>) -> Self {
        let is_used = |at: usize| whole.ir.iter().all(|function| function.operands[at].is_used());
        let is_kept: Vec<_> =
            (0..whole.params.len()).map(|at| is_used(at) && Some(at) != without).collect();
        let params = whole
            .params
            .iter()
            .zip(&is_kept)
            .filter(|(_, is_kept)| **is_kept)
            .map(|(param, _)| param.clone());
        Self { whole, own: Probe { params: params.collect(), ..whole.clone() }, is_kept }
    }

    /// The other operands are zero.
    fn widen(&self, cases: Vec<Case>) -> Vec<Case> {
        let lanes = self
            .whole
            .params
            .iter()
            .zip(&self.is_kept)
            .flat_map(|(param, &is_kept)| vec![is_kept; param.ty.lanes]);
        let widen = |case: Case| {
            let mut own = case.into_iter();
            lanes
                .clone()
                .map(|is_kept| is_kept.then(|| own.next()).flatten().unwrap_or(0))
                .collect()
        };
        cases.into_iter().map(widen).collect()
    }
}

/// Each case of `constant`, and each constant of `constant-a` and its like, is a function to compile.
pub fn function_cases(probe: &Probe, variant: Variant, level: Level, seed: u64) -> Cases {
    let scale = |counts: [usize; 3]| counts[level as usize];
    if probe.ir.is_none() {
        let Cases { fixed, random, extra } = shader_cases(probe, variant, level, seed);
        return Cases {
            fixed: without_long_loops(probe, fixed),
            random: without_long_loops(probe, random),
            extra: without_long_loops(probe, extra),
        };
    }
    let single = variant.constant_operand().or((variant == Variant::Undef).then_some(0));
    let narrowed = Narrowed::new(probe, single);
    let (fixed, random) = match variant {
        Variant::Runtime => (scale([300, 1200, 20_000]), scale([40, 200, 4000])),
        Variant::Uniform => (scale([40, 200, 2000]), scale([4, 16, 100])),
        Variant::Undef => (6, 0),
        _ if variant.all_constant() => (scale([6, 54, 400]), scale([0, 1, 16])),
        _ => (scale([15, 40, 200]), 0),
    };
    let rows = if single.is_some() {
        edge_cases(&narrowed.own, fixed)
    } else {
        telling_cases(&narrowed.own, fixed)
    };
    let mut cases = Cases {
        fixed: narrowed.widen(rows),
        random: narrowed.widen(random_cases(
            &narrowed.own,
            &mut generator(seed, probe.id().as_str()),
            random,
        )),
        extra: vec![],
    };
    if let Some(operand) = variant.constant_operand() {
        let scalar = probe.params[operand].ty.scalar;
        let breadth = [Breadth::Least, Breadth::Least, Breadth::Wide][level as usize];
        let own = near_constants(probe, scalar).into_iter().take(scale([0, 1, 16]));
        let constants = [0]
            .into_iter()
            .chain(edges(scalar, probe.ty.scalar.format().unwrap_or(Format::F32), breadth))
            .chain(own);
        cases.extra = with_unlike_lanes(probe, operand, &cases.fixed);
        cases.fixed = with_constants(probe, operand, constants, &cases.fixed);
    } else if variant.all_constant() {
        cases.extra = with_each_zero(probe, scale([2, 2, 6]));
    } else if variant == Variant::Runtime {
        cases.extra = with_hard_quotients(probe, scale([16, 64, 1000]));
    }
    cases
}

/// For each division of one operand by another, so many cases that are hard to round.
fn with_hard_quotients(probe: &Probe, count: usize) -> Vec<Case> {
    let Some(function) = &probe.ir else { return vec![] };
    let input = |register: Reg| {
        let is_source = function.sources_of([register], |step| step.operation.keeps_bits());
        function.registers.iter().zip(is_source).find_map(
            |(&(_, initial), is_source)| match initial {
                Initial::Input(input) if is_source => Some(input),
                _ => None,
            },
        )
    };
    let ordinary = ordinary_cases(probe, &mut generator(0, "ordinary"), count);
    let scalars: Vec<_> = probe.inputs().collect();
    let mut cases = vec![];
    for step in function.steps().filter(|step| step.operation == Operation::Div).take(4) {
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
        case[probe.lanes_of(operand)]
            .iter_mut()
            .zip(0..)
            .for_each(|(bits, lane)| *bits = number(lane));
        case
    };
    if ty.lanes == 1 { vec![] } else { distinct(cases.iter().map(with).collect()) }
}

/// Leaves out the cases that loop far longer than most. They take nearly all of the time, and
/// lavapipe ends every loop early once those of one shader have made 65,535 turns between them.
pub(super) fn without_long_loops(probe: &Probe, mut cases: Vec<Case>) -> Vec<Case> {
    const SHORT: usize = 4000;
    if !probe.follows_each_case() || cases.is_empty() {
        return cases;
    }
    let length = |case: &Case| {
        let unrolled =
            probe.with_conditions(&mut CaseEvaluator::new(probe, case, |_| Policy::IEEE));
        unrolled.map_or(usize::MAX, |(nodes, _)| nodes.len())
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
    let scale = |counts: [usize; 3]| counts[level as usize];
    let weight = 1 + probe.ops().count() / 40;
    let (fixed, random) = match variant {
        Variant::Runtime => (scale([120, 600, 10_000]), scale([20, 100, 2000])),
        Variant::Undef => (2, 0),
        Variant::Constant => (scale([4, 24, 200]).div_ceil(weight), scale([0, 1, 8])),
        _ => (scale([16, 40, 200]), 0),
    };
    let ordinary = ordinary_cases(probe, &mut generator(0, "ordinary"), fixed.div_ceil(2));
    let mut rng = generator(seed, probe.id().as_str());
    let mut cases = Cases {
        fixed: distinct([ordinary, telling_cases(probe, fixed.div_ceil(2))].concat()),
        random: [
            ordinary_cases(probe, &mut rng, random),
            random_cases(probe, &mut rng, random / 2),
        ]
        .concat(),
        extra: vec![],
    };
    if let Some(operand) = variant.constant_operand() {
        let scalar = probe.params[operand].ty.scalar;
        let number = |value: f64| {
            scalar
                .format()
                .map_or(value.abs().ceil() as u64 & scalar.mask(), |format| format.nearest(value))
        };
        let constants =
            [1.0, 0.0, -0.5, 3.0].map(number).into_iter().take(scale([1, 3, 4]).div_ceil(weight));
        let zero = with_constants(probe, operand, [0].into_iter(), &cases.fixed);
        let unlike = with_unlike_lanes(probe, operand, &cases.fixed);
        cases.fixed = with_constants(probe, operand, constants, &cases.fixed);
        cases.extra = [zero, unlike].concat();
    } else if variant.all_constant() {
        cases.extra = with_each_zero(probe, 1);
    }
    cases
}

/// Each case with each constant in every lane of one operand.
fn with_constants(
    probe: &Probe,
    operand: usize,
    constants: impl Iterator<Item = u64>,
    cases: &[Case],
) -> Vec<Case> {
    let with = |constant: u64| {
        cases.iter().cloned().map(move |mut case| {
            case[probe.lanes_of(operand)].fill(constant);
            case
        })
    };
    distinct(constants.flat_map(with).collect())
}
