//! Chooses the cases that a run gives each variant of a probe of the catalogue.

use super::{Breadth, edges, generator, random_cases};
use crate::float::{Format, Kind, Scalar};
use crate::ir::Case;
use crate::probe::{Entry, Probe};
use crate::vocabulary::{Level, Variant};
use foldhash::{HashSet, HashSetExt};
use itertools::Itertools;
use rand::RngExt;
use std::hash::Hash;

/// Fixed cases are the same for every seed, and a baseline pins their results.
#[derive(Clone, Debug, Default)]
pub struct Cases {
    pub fixed: Vec<Case>,
    pub random: Vec<Case>,
    /// The same for every seed too, but not pinned, so that they can change without making the
    /// baselines that users have stored incomparable.
    pub extra: Vec<Case>,
}

fn combinations(lists: &[Vec<u64>]) -> usize {
    lists.iter().fold(1, |total, list| total.saturating_mul(list.len()))
}

/// Every combination of one value from each list or, if there are more than `most`, a fixed sample.
pub(super) fn crossed(lists: &[Vec<u64>], most: usize) -> Vec<Case> {
    if combinations(lists) > most {
        let mut rng = generator(0, "sample");
        let mut pick = |list: &Vec<u64>| list[rng.random_range(0..list.len() as u32) as usize];
        return (0..most).map(|_| lists.iter().map(&mut pick).collect()).collect();
    }
    lists.iter().map(|list| list.iter().copied()).multi_cartesian_product().collect()
}

/// The whole cross if it is small, and otherwise a sample that has each value of the list `at`.
fn with_every(lists: &[Vec<u64>], at: usize) -> Vec<Case> {
    let most = lists[at].len().max(20_000);
    let mut cases = crossed(lists, most);
    if cases.len() == most && lists.len() > 1 {
        cases.iter_mut().zip(lists[at].iter().cycle()).for_each(|(case, &value)| case[at] = value);
    }
    cases
}

/// A case from one value for each operand.
pub(super) fn in_every_lane(probe: &Probe, row: &[u64]) -> Case {
    case_from(probe, |operand, _| row[operand])
}

/// Unlike `Itertools::unique`, this copies no item.
pub(super) fn distinct<T: Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = HashSet::with_capacity(items.len());
    let is_new: Vec<_> = items.iter().map(|item| seen.insert(item)).collect();
    let mut is_new = is_new.into_iter();
    items.retain(|_| is_new.next() == Some(true));
    items
}

/// Each case with each constant in every lane of one operand.
pub(super) fn with_constants(
    probe: &Probe,
    operand: usize,
    constants: &[u64],
    cases: &[Case],
) -> Vec<Case> {
    let with = |(&constant, case): (&u64, &Case)| {
        let mut case = case.clone();
        case[probe.lanes_of(operand)].fill(constant);
        case
    };
    distinct(constants.iter().cartesian_product(cases).map(with).collect())
}

/// A case from the bits for each operand and lane.
fn case_from(probe: &Probe, bits: impl Fn(usize, usize) -> u64) -> Case {
    let params = probe.params.iter().enumerate();
    let lanes =
        params.flat_map(|(operand, param)| (0..param.ty.lanes).map(move |at| (operand, at)));
    lanes.map(|(operand, lane)| bits(operand, lane)).collect()
}

/// The largest operands: equal, opposed, and at right angles. Random cases overflow so often that a
/// fault there must show in a fixed one too, or it would be new to a baseline with each seed.
fn overflowing(probe: &Probe) -> Vec<Case> {
    let case = |factor: fn(usize, usize) -> f64| {
        case_from(probe, |operand, lane| {
            let ty = probe.params[operand].ty;
            let times = factor(operand, (lane + operand) % ty.lanes);
            ty.scalar.format().map_or(1, |f| f.nearest(times * f.to_f64(f.max_finite())))
        })
    };
    vec![
        case(|_, _| 1.0),
        case(|operand, _| if operand == 0 { 1.0 } else { -1.0 }),
        case(|_, turned| if turned == 0 { 1.0 } else { 0.0 }),
    ]
}

pub(super) fn edges_for(probe: &Probe, scalar: Scalar, breadth: Breadth) -> Vec<u64> {
    edges(scalar, probe.ty.scalar.format().unwrap_or(Format::F32), breadth)
}

/// The edges of each operand.
pub(super) fn edge_lists(probe: &Probe, breadth: Breadth) -> Vec<Vec<u64>> {
    probe.params.iter().map(|param| edges_for(probe, param.ty.scalar, breadth)).collect()
}

/// The widest full cross of edges that fits in `most` cases, filled up with samples of wider ones.
pub fn edge_cases(probe: &Probe, most: usize) -> Vec<Case> {
    let lists = |breadth| edge_lists(probe, breadth);
    let lanes = probe.params.iter().map(|param| param.ty.lanes).max().unwrap_or(1);
    let fits = |lists: &Vec<Vec<u64>>| combinations(lists) <= most;
    let widest = [Breadth::All, Breadth::Wide, Breadth::Core].into_iter().map(lists).find(fits);
    let mut scalars = crossed(&widest.unwrap_or_else(|| lists(Breadth::Least)), most);
    for (breadth, share) in [(Breadth::Wide, 2), (Breadth::All, 1)] {
        scalars.extend(crossed(&lists(breadth), (most - scalars.len()) / share));
    }
    let scalars = distinct(scalars);
    // An edge in one lane beside zeros makes the simplest example. Then all lanes get edges.
    let alone = (0..scalars.len().min(most / 2).min(if lanes > 1 { 64 } else { 0 })).map(|at| {
        case_from(probe, |operand, lane| if lane == 0 { scalars[at][operand] } else { 0 })
    });
    let mixed = (0..scalars.len()).map(|at| {
        case_from(probe, |operand, lane| {
            scalars[(at + lane * (scalars.len() / lanes + 1)) % scalars.len()][operand]
        })
    });
    distinct(alone.chain(mixed).take(most).collect())
}

/// Each operand +0, beside the first `most` edges in the others. The fewest edges lack that value,
/// which more rewrites match than any other.
pub(super) fn with_each_zero(probe: &Probe, most: usize) -> Vec<Case> {
    let lists: Vec<_> =
        probe.inputs().map(|scalar| edges_for(probe, scalar, Breadth::Least)).collect();
    let row = |at: usize| lists.iter().map(|list| list[at % list.len()]).collect();
    let rows: Vec<Case> = (0..most).map(row).collect();
    let operands = 0..probe.params.len().min(8);
    let mut found: Vec<_> =
        operands.flat_map(|at| with_constants(probe, at, &[0], &rows)).collect();
    found.push(vec![0; probe.inputs().count()]);
    distinct(found)
}

impl Cases {
    /// Compiling is the cost of a run, so the budgets are smallest where each case is compiled.
    pub fn new(entry: &Entry, probe: &Probe, variant: Variant, level: Level, seed: u64) -> Self {
        let scale = |counts: [usize; 3]| level.pick(counts);
        let is_vector = probe.ty.lanes > 1 && entry.types.iter().any(|ty| ty.lanes == 1);
        let arity = probe.params.len().clamp(1, 3) - 1;
        // A long expression or a wide vector costs more to compile for each case.
        let weight =
            1 + probe.ops().map(|op| if op.is_subgroup() { 72 } else { 1 }).sum::<usize>() / 12;
        let standard = if probe.ops().count() > 1 { [50, 80, 120] } else { [60, 225, 216] }[arity];
        let (fixed, random) = match variant {
            Variant::Runtime if probe.ty.lanes > 1 => {
                (scale([64, 400, 3000]), scale([8, 64, 1000]))
            }
            Variant::Runtime => (scale([256, 2800, 40_000]), scale([32, 256, 4000])),
            Variant::Uniform => (scale([36, 225, 2800]), scale([4, 16, 100])),
            Variant::Undef => (scale([6, 15, 15]), 0),
            _ if is_vector && variant.all_constant() => (scale([4, 5, 100]), scale([0, 1, 4])),
            _ if probe.ty.lanes > 1 && variant.all_constant() => {
                (scale([12, 28, 200]) / (arity + 1), scale([0, 1, 4]))
            }
            Variant::Constant => {
                (scale([[14, 36, 36][arity], standard, 2800]) / weight, scale([0, 2, 32]))
            }
            Variant::Literal => (scale([14, standard, 2800]) / weight, scale([0, 2, 32])),
            // naga folds these with the same constant evaluator as for `literal`.
            Variant::Override => (scale([14, 36, 2800]) / weight, scale([0, 2, 32])),
            _ => (scale([36, 216, 2800]), 0),
        };
        let mut rng = generator(seed, probe.id().as_str());
        let mut cases = Self {
            fixed: edge_cases(probe, fixed.max(1)),
            random: random_cases(probe, &mut rng, random),
            extra: vec![],
        };
        if variant.by_front_end() {
            cases.fixed = distinct([cases.fixed, overflowing(probe)].concat());
        }
        let every = entry.every.as_ref().and_then(|(name, range)| {
            let operand = probe.params.iter().position(|param| param.name == *name)?;
            let mask = probe.params[operand].ty.scalar.mask();
            Some((operand, range.clone().map(|value| value as u64 & mask).collect::<Vec<_>>()))
        });
        if let Some((operand, values)) = &every {
            let mut lists: Vec<_> =
                probe.inputs().map(|scalar| edges_for(probe, scalar, Breadth::Core)).collect();
            let at = probe.lanes_of(*operand).start;
            lists[at] = values.clone();
            let is_whole = variant == Variant::Runtime || level == Level::Thorough;
            cases.fixed = match is_whole && !variant.by_front_end() {
                true => with_every(&lists, at),
                false => crossed(&lists, cases.fixed.len()),
            };
        }
        if let Some(operand) = variant.constant_operand() {
            let ty = probe.params[operand].ty;
            let breadth = level.pick([Breadth::Least, Breadth::Core, Breadth::Wide]);
            let light = weight == 1 && probe.inputs().count() <= 2;
            let constants = match every.filter(|(at, _)| *at == operand) {
                Some((_, values)) => values.into_iter().step_by(scale([240, 48, 1])).collect(),
                None if light || level != Level::Standard => edges_for(probe, ty.scalar, breadth),
                None => [vec![0], edges_for(probe, ty.scalar, Breadth::Least)].concat(),
            };
            let mut others = probe.clone();
            others.params.remove(operand);
            let at = probe.lanes_of(operand).start;
            let with_zero = |row: &Case| [&row[..at], &vec![0; ty.lanes], &row[at..]].concat();
            let rows =
                edge_cases(&others, scale([14, 64, 200])).iter().map(with_zero).collect_vec();
            cases.fixed = with_constants(probe, operand, &constants, &rows);
            cases.extra = if constants.contains(&0) { vec![] } else { rows };
        } else if variant.all_constant() && level == Level::Quick && probe.ty.lanes == 1 {
            cases.extra = with_each_zero(probe, 5);
        }
        if variant == Variant::Undef {
            cases.fixed = with_constants(probe, 0, &[0], &cases.fixed);
        }
        cases
    }
}

/// Lower for operands that a person would rather read: ordinary, short and near 1.
pub fn complexity(probe: &Probe, case: &[u64]) -> u32 {
    let of = |(scalar, &bits): (Scalar, &u64)| {
        let Some(f) = scalar.format() else {
            let value = scalar.integer(bits);
            return 2 * (128 - value.unsigned_abs().leading_zeros()) + u32::from(value < 0);
        };
        let distance = (f.exponent_field(bits) - f.bias()).unsigned_abs();
        u32::from(f.is_negative(bits))
            + 2 * f.fraction(bits).count_ones()
            + match Kind::of(f, bits) {
                Kind::Zero => 0,
                Kind::Normal => 1 + 2 * (32 - distance.leading_zeros()),
                Kind::Subnormal | Kind::Inf => 12,
                Kind::Nan => 14,
            }
    };
    probe.inputs().zip(case).map(of).sum()
}

/// Lower for the operands that a bug report would rather have. Any ordinary number comes before an
/// infinity or a subnormal, that before a quiet NaN, and that before a signalling one.
pub fn plainness(probe: &Probe, case: &[u64]) -> (u32, u32) {
    let strangeness = |(scalar, &bits): (Scalar, &u64)| match scalar
        .format()
        .map(|format| (format, Kind::of(format, bits)))
    {
        None | Some((_, Kind::Zero | Kind::Normal)) => 0,
        Some((format, Kind::Nan)) => 3 - u32::from(bits & format.quiet_nan() == format.quiet_nan()),
        Some(_) => 1,
    };
    (probe.inputs().zip(case).map(strangeness).max().unwrap_or(0), complexity(probe, case))
}
