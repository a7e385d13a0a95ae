//! Operands that bear on each other or on a probe's own constants, which is where patterns match.

use super::cases::{crossed, distinct, edge_cases, in_every_lane};
use super::{Breadth, edges, generator};
use crate::float::{Class, Format, Scalar};
use crate::probe::{Case, NodeKind, Param, Probe};
use rand::RngExt;
use rand::seq::SliceRandom;
use std::collections::HashSet;

/// The constants that a probe's operations use, each with its type.
fn constants(probe: &Probe) -> Vec<(Option<Format>, i128, u64)> {
    match &probe.ir {
        Some(function) => function
            .constants()
            .into_iter()
            .map(|(kind, bits)| (kind.format(), kind.signed(bits).into(), bits))
            .collect(),
        None => {
            let constant = |node: &crate::probe::Node| match node.kind {
                NodeKind::Constant(bits) => {
                    Some((node.ty.scalar.format(), node.ty.scalar.integer(bits), bits))
                }
                _ => None,
            };
            probe.nodes.iter().filter_map(constant).collect()
        }
    }
}

fn opposite(scalar: Scalar, bits: u64) -> u64 {
    scalar.format().map_or(bits.wrapping_neg() & scalar.mask(), |format| bits ^ format.sign_bit())
}

/// Each of a probe's constants as an operand of one type, then their opposites and their neighbours.
pub fn near_constants(probe: &Probe, scalar: Scalar) -> Vec<u64> {
    let mut centres = vec![];
    for (format, integer, bits) in constants(probe) {
        match (format, scalar.format()) {
            (Some(from), Some(to)) if from != to => centres.push(to.nearest(from.to_f64(bits))),
            (Some(from), None) => centres.push(from.to_f64(bits) as i64 as u64 & scalar.mask()),
            // It may be compared with the operand's bits, or with its value.
            (None, Some(to)) => centres.extend([bits & scalar.mask(), to.nearest(integer as f64)]),
            (None, None) => centres.push(integer as u64 & scalar.mask()),
            _ => centres.push(bits),
        }
    }
    let opposites = centres.iter().map(|&bits| opposite(scalar, bits));
    let neighbours = centres.iter().flat_map(|&bits| {
        [bits.wrapping_sub(1), bits.wrapping_add(1)].map(|own| own & scalar.mask())
    });
    let all =
        centres.iter().copied().chain(opposites).chain(neighbours).map(|bits| vec![bits]).collect();
    distinct(all).concat()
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
pub fn related_cases(probe: &Probe, most: usize) -> Vec<Case> {
    let scalars: Vec<_> = probe.params.iter().map(|param| param.ty.scalar).collect();
    let format = probe.ty.scalar.format().unwrap_or(Format::F32);
    let lists: Vec<_> =
        scalars.iter().map(|&scalar| edges(scalar, format, Breadth::Core)).collect();
    let mut rng = generator(0, "related");
    let mut rows = vec![];
    // Beside ones, which hide nothing, and then beside other edges.
    let mut add = |chosen: &[(usize, u64)]| {
        for is_plain in [true, false] {
            let mut row: Vec<_> = lists
                .iter()
                .map(|list| {
                    list[if is_plain { 0 } else { rng.random_range(0..list.len() as u32) as usize }]
                })
                .collect();
            chosen.iter().for_each(|&(at, bits)| row[at] = bits);
            rows.push(row);
        }
    };
    for (at, &scalar) in scalars.iter().enumerate().take(8) {
        near_constants(probe, scalar)
            .into_iter()
            .take(64)
            .chain(packed(scalar))
            .for_each(|bits| add(&[(at, bits)]));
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
        let as_own = |&(from, bits): &(Scalar, u64)| match (from.format(), scalar.format()) {
            _ if from == scalar => Some(vec![bits]),
            (Some(from), Some(to)) if hints.iter().all(|hint| hint.0 != scalar) => {
                Some(vec![to.nearest(from.to_f64(bits))])
            }
            _ => None,
        };
        let values = distinct(hints.iter().filter_map(as_own).collect()).concat();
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
