//! The cases that a run gives each variant of a function in LLVM IR.

use super::cases::{Cases, distinct, edge_cases};
use super::related::{near_constants, telling_cases};
use super::{Breadth, edges, generator, random_cases};
use crate::float::Format;
use crate::probe::{Case, Probe};
use crate::terms::{Level, Variant};

/// A function's probe with only some of its operands, and the way back to whole cases.
struct Narrowed<'a> {
    whole: &'a Probe,
    own: Probe,
    is_kept: Vec<bool>,
}

impl<'a> Narrowed<'a> {
    /// An operand that nothing uses would only thin out the crosses of the others.
    fn new(whole: &'a Probe, without: Option<usize>) -> Self {
        let operands = whole.ir.iter().flat_map(|function| &function.operands);
        let is_kept: Vec<_> = operands
            .enumerate()
            .map(|(at, operand)| operand.is_used() && Some(at) != without)
            .collect();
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
    };
    if let Some(operand) = variant.constant_operand() {
        let scalar = probe.params[operand].ty.scalar;
        let breadth = [Breadth::Least, Breadth::Least, Breadth::Wide][level as usize];
        let own = near_constants(probe, scalar).into_iter().take(scale([0, 1, 16]));
        let constants = [0]
            .into_iter()
            .chain(edges(scalar, probe.ty.scalar.format().unwrap_or(Format::F32), breadth))
            .chain(own);
        let with = |constant: u64| {
            cases.fixed.iter().cloned().map(move |mut case| {
                case[probe.lanes_of(operand)].fill(constant);
                case
            })
        };
        cases.fixed = distinct(constants.flat_map(with).collect());
    }
    cases
}
