//! Finds operands that bear on each other or on a probe's constants, which is where patterns match.

use super::cases::{crossed, distinct, edge_cases, edge_lists, in_every_lane};
use super::{Breadth, edges, generator};
use crate::float::{Class, Format, Scalar};
use crate::ir::{Case, Opcode, Param};
use crate::probe::Probe;
use rand::RngExt;
use rand::seq::SliceRandom;
use std::collections::HashSet;

/// The constants that a probe's operations use, each with its type.
fn constants(probe: &Probe) -> Vec<(Scalar, u64)> {
    let body = &probe.body;
    let constants = body.instructions.iter().filter_map(|leaf| match leaf.opcode {
        Opcode::Constant(bits) => Some((leaf.to(), bits)),
        _ => None,
    });
    let cases = body
        .switches()
        .flat_map(|(value, cases)| cases.iter().map(move |case| (body[value].to(), case.0)));
    constants.chain(cases).collect()
}

fn opposite(scalar: Scalar, bits: u64) -> u64 {
    scalar.format().map_or(bits.wrapping_neg() & scalar.mask(), |format| bits ^ format.sign_bit())
}

/// Each of a probe's constants as an operand of one type, then their opposites and their neighbours.
pub fn near_constants(probe: &Probe, scalar: Scalar) -> Vec<u64> {
    // Baselines pin the cases that come of these, and in them a set `i1` is -1.
    let is_signed = probe.traits().has_fixed_signatures;
    let mut centres = vec![];
    for (ty, bits) in constants(probe) {
        let integer = if is_signed { ty.signed(bits).into() } else { ty.integer(bits) };
        match (ty.format(), scalar.format()) {
            (Some(from), Some(to)) if from != to => centres.push(to.nearest(from.to_f64(bits))),
            (Some(from), None) => centres.push(from.to_f64(bits) as i64 as u64 & scalar.mask()),
            // It may be compared with the operand's bits, or with its value.
            (None, Some(to)) => centres.extend([bits & scalar.mask(), to.nearest(integer as f64)]),
            (None, None) => centres.push(integer as u64 & scalar.mask()),
            _ => centres.push(bits),
        }
    }
    let opposites = centres.iter().map(|&bits| opposite(scalar, bits));
    let beside = |&bits: &u64| [bits.wrapping_sub(1), bits.wrapping_add(1)];
    let neighbours = centres.iter().flat_map(beside).map(|bits| bits & scalar.mask());
    distinct(centres.iter().copied().chain(opposites).chain(neighbours).collect())
}

/// Ordinary numbers whose low bits are special values of a narrower type, for a bitcast to find.
fn packed(scalar: Scalar) -> Vec<u64> {
    let narrower =
        [Format::F16, Format::F32].into_iter().filter(|format| format.width() < scalar.free_bits());
    let low = narrower.flat_map(|format| edges(format.into(), format, Breadth::Core));
    low.map(|bits| {
        scalar.format().map_or(bits << (scalar.width() / 2) & scalar.mask(), Format::one) | bits
    })
    .collect()
}

/// At most `most` cases, the same for every seed: an operand at or beside a constant, and pairs
/// that are equal, opposite or neighbours.
fn related_cases(probe: &Probe, most: usize) -> Vec<Case> {
    let scalars: Vec<_> = probe.params.iter().map(|param| param.ty.scalar).collect();
    let lists = edge_lists(probe, Breadth::Core);
    let mut rng = generator(0, "related");
    let mut rows = vec![];
    // Beside ones, which hide nothing, and then beside other edges.
    let mut add = |chosen: &[(usize, u64)]| {
        let pick = |list: &Vec<u64>| list[rng.random_range(0..list.len() as u32) as usize];
        let ones: Case = lists.iter().map(|list| list[0]).collect();
        for mut row in [ones, lists.iter().map(pick).collect()] {
            chosen.iter().for_each(|&(at, bits)| row[at] = bits);
            rows.push(row);
        }
    };
    for (at, &scalar) in scalars.iter().enumerate().take(8) {
        let special = near_constants(probe, scalar).into_iter().take(64).chain(packed(scalar));
        special.for_each(|bits| add(&[(at, bits)]));
        for other in (0..at).filter(|&other| scalars[other] == scalar) {
            let third = scalar.format().map(|format| format.nearest(1.0 / 3.0));
            for bits in lists[at].iter().copied().chain(third) {
                let partners = [bits, opposite(scalar, bits), bits.wrapping_add(1) & scalar.mask()];
                partners.into_iter().for_each(|partner| add(&[(other, bits), (at, partner)]));
            }
        }
    }
    let mut rows = distinct(rows);
    rows.shuffle(&mut rng);
    rows.truncate(most);
    rows.iter().map(|row| in_every_lane(probe, row)).collect()
}

/// Edges and related operands together.
pub fn telling_cases(probe: &Probe, most: usize) -> Vec<Case> {
    let related = related_cases(probe, most / 3);
    distinct([edge_cases(probe, (most - related.len()).max(1)), related].concat())
}

/// A value of each class, crossed with each other in every operand.
pub fn crossed_classes(probe: &Probe) -> Vec<Case> {
    let one_of_each = |param: &Param| {
        let mut values = edges(param.ty.scalar, Format::F32, Breadth::Core);
        let mut classes = HashSet::new();
        values.retain(|&bits| {
            param.ty.scalar.format().is_none_or(|format| classes.insert(Class::of(format, bits)))
        });
        values
    };
    let lists: Vec<_> = probe.params.iter().map(one_of_each).collect();
    crossed(&lists, 4000).iter().map(|row| in_every_lane(probe, row)).collect()
}

/// At most `most` cases in which each lane has one of the values of its type, or 1 if there is none.
pub fn crossed_hints(probe: &Probe, hints: &[(Scalar, u64)], most: usize) -> Vec<Case> {
    if hints.is_empty() {
        return vec![];
    }
    let list = |scalar: Scalar| {
        let converted = |&(from, bits): &(Scalar, u64)| match (from.format(), scalar.format()) {
            _ if from == scalar => Some(bits),
            (Some(from), Some(to)) if hints.iter().all(|hint| hint.0 != scalar) => {
                Some(to.nearest(from.to_f64(bits)))
            }
            _ => None,
        };
        let values = distinct(hints.iter().filter_map(converted).collect());
        if values.is_empty() { vec![scalar.format().map_or(1, Format::one)] } else { values }
    };
    let lists: Vec<_> = probe.inputs().map(list).collect();
    // The values in the order in which they were given come first, since those are known to hit.
    let mut unused = hints.to_vec();
    let mut in_order =
        |scalar| unused.iter().position(|hint| hint.0 == scalar).map(|at| unused.remove(at).1);
    let given: Option<Case> = probe.inputs().map(&mut in_order).collect();
    distinct(given.into_iter().chain(crossed(&lists, most)).collect())
}
