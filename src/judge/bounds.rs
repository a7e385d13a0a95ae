//! Turns error bounds, in ULP or absolute, into spans of representable values.

use super::set::{Set, Span};
use crate::float::{Format, Rounding};
use crate::ir::{Bound, Category, Op, Tolerance};
use crate::vocabulary::Rule;
use smallvec::SmallVec;

/// The specifications' ULP: the smallest gap between two finite values that enclose `value`.
pub fn ulp(format: Format, value: f64) -> f64 {
    let above = format.round_f64(value.abs(), Rounding::Up).clamp(1, format.max_finite());
    format.to_f64(above) - format.to_f64(above - 1)
}

/// The values from `low` to `high`. A range that passes the finite ones may also overflow.
pub fn between(format: Format, low: f64, high: f64) -> Span {
    let largest = format.to_f64(format.max_finite());
    let inward = |value: f64, direction, outward| {
        let rounding = if value.abs() > largest { outward } else { direction };
        let outward_too = if value.is_infinite() && (value < 0.0) != (direction == Rounding::Up) {
            value.clamp(-largest, largest)
        } else {
            value
        };
        format.rank(format.round_f64(outward_too, rounding))
    };
    let first = inward(low, Rounding::Up, Rounding::Down);
    let last = inward(high, Rounding::Down, Rounding::Up);
    (if first == 0 { -1 } else { first }, if last == -1 { 0 } else { last })
}

/// The values from `low` to `high`, with the neighbours of those two.
pub fn outward(format: Format, low: f64, high: f64) -> Span {
    let rank = |value, rounding| format.rank(format.round_f64(value, rounding));
    (rank(low, Rounding::Down), rank(high, Rounding::Up))
}

/// The first power of two that is not below a normal, positive `value`.
fn power_of_two_from(value: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    f64::from_bits((value.abs().to_bits() + FRACTION) & !FRACTION)
}

/// The results that a bounded operation may give for finite operands anywhere in `pieces`.
pub fn bounded(op: Op, bound: Bound, format: Format, pieces: &[Span]) -> Result<Span, Rule> {
    let ends = |at: usize| {
        pieces.get(at).map_or([0.0; 2], |&(low, high)| {
            [low, high].map(|rank| format.to_f64(format.at_rank(rank)))
        })
    };
    let xs = ends(0);
    let ys = ends(1);
    let distinct = |ends: [f64; 2]| ends.into_iter().take(1 + usize::from(ends[0] != ends[1]));
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    let mut absolute = 0f64;
    let mut least = low;
    let mut most = high;
    let mut tolerances = SmallVec::<[Tolerance; 4]>::new();
    for (x, y) in distinct(xs).flat_map(|x| distinct(ys).map(move |y| (x, y))) {
        let ideal = (bound.ideal)(x, y);
        if !ideal.is_finite() {
            return Err(if ideal.is_nan() { Rule::OutsideDomain } else { Rule::FiniteMath });
        }
        let tolerance = (bound.tolerance)(format, x, y).ok_or(Rule::OutsideDomain)?;
        let error = tolerance.at(format, ulp(format, ideal));
        (low, high) = (low.min(ideal - error), high.max(ideal + error));
        (least, most) = (least.min(ideal), most.max(ideal));
        tolerances.push(tolerance);
        // An absolute bound that holds at one end may hold almost up to the other.
        if let Tolerance::Absolute(error) = tolerance {
            absolute = absolute.max(error);
        }
    }
    // The ULP doubles at a power of two, so a result just past one can stray below the range's start.
    let (start, end) = if least > 0.0 { (least, most) } else { (-most, -least) };
    let power = power_of_two_from(start);
    if start > 0.0 && power < end {
        let errors =
            tolerances.iter().map(|tolerance| tolerance.at(format, ulp(format, 1.5 * power)));
        let reach = (power - errors.fold(0.0, f64::max)) * least.signum();
        (low, high) = (low.min(reach), high.max(reach));
    }
    let turn = if op.row().category == Category::Wave { (xs[1] - xs[0]) / 2.0 } else { 0.0 };
    Ok(between(format, low.min(least - absolute) - turn, high.max(most + absolute) + turn))
}

/// Inherited accuracy: an error that the formula can make in one direction is permitted in the
/// other. Unless `whole`, values that only a flush can give stay apart, as single alternatives.
pub fn mirrored(mut set: Set, format: Format, centre: u64, absolute: f64, whole: bool) -> Set {
    let rank = format.rank(centre);
    let value = format.to_f64(centre);
    let distance = |&(low, high): &Span| rank.clamp(low, high).abs_diff(rank);
    let nearest = if whole {
        set.hull()
    } else {
        set.spans().iter().copied().min_by_key(distance).unwrap_or(set.hull())
    };
    let error = |rank| (format.to_f64(format.at_rank(rank)) - value).abs();
    let error = error(nearest.0).max(error(nearest.1)).max(absolute);
    set.insert((rank, rank));
    if error > 0.0 {
        // The centre is itself rounded, and mirroring doubles that error of half a step.
        let slack = if nearest.1.abs_diff(nearest.0) > 1 || absolute > 0.0 {
            ulp(format, value)
        } else {
            0.0
        };
        set.insert(between(format, value - error - slack, value + error + slack));
    }
    set
}

/// The span widened to what f32's precision would permit of an f64 result.
pub fn as_single((first, last): Span) -> Span {
    let infinity = Format::F64.infinity() as i64;
    let is_normal = |rank| Format::F64.is_normal(Format::F64.at_rank(rank));
    if is_normal(first) && is_normal(last) {
        ((first - (1 << 29)).max(!infinity), (last + (1 << 29)).min(infinity))
    } else {
        (first, last)
    }
}
