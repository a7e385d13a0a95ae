//! Says what RelaxedPrecision permits: any precision from a half's to a float's, within a half's range.

use super::operation::{OperandSet, apply};
use super::semantics::Semantics;
use crate::float::{Format, Scalar};
use crate::ir::{Accuracy, Instruction, Op};
use crate::judge::bounds::outward;
use crate::judge::set::{Permitted, Set};
use crate::vocabulary::Rule;
use smallvec::SmallVec;

/// Vulkan promises no larger magnitude of a float.
const LARGEST: f64 = 16384.0;

/// Every value of one format between the neighbours of a set's ends in another.
fn converted(set: &Set, from: Format, to: Format) -> Permitted {
    let [low, high] = <[_; 2]>::from(set.hull()).map(|rank| from.to_f64(from.at_rank(rank)));
    if !(low > -LARGEST && high < LARGEST) {
        return Err(Rule::RelaxedRange);
    }
    let mut span = Set::of(outward(to, low, high));
    if span.has_subnormal(Format::F16) && to == Format::F16 {
        span.add_zeros();
    }
    Ok(Set::of(span.hull()))
}

/// A value as it may be kept.
pub fn kept(set: &Set, scalar: Scalar) -> Permitted {
    match (scalar, set.hull()) {
        (Scalar::F32, _) => {
            converted(&converted(set, Format::F32, Format::F16)?, Format::F16, Format::F32)
        }
        (Scalar::I32, (first, last)) if first < -(1 << 15) || last >= 1 << 15 => {
            Err(Rule::RelaxedRange)
        }
        _ => Ok(set.clone()),
    }
}

/// What an operation may give, if `full` is what it may at full precision.
pub fn computed(
    op: Op,
    step: &Instruction,
    args: SmallVec<[OperandSet; 3]>,
    semantics: Semantics,
    full: Set,
) -> Permitted {
    if matches!(op.row().accuracy, Accuracy::Bits) {
        return kept(&full, step.to());
    }
    let half = |scalar| if scalar == Scalar::F32 { Scalar::F16 } else { scalar };
    let mut narrow = Instruction { from: half(step.from), ..step.clone() };
    narrow.ty.scalar = half(step.to());
    let narrowed = |(at, arg): (usize, OperandSet)| match step.argument(at) {
        Scalar::F32 => {
            Ok(OperandSet { set: converted(&arg.set, Format::F32, Format::F16)?, ..arg })
        }
        _ => Ok(arg),
    };
    let set = apply(
        op,
        &narrow,
        args.into_iter().enumerate().map(narrowed).collect::<Result<_, _>>()?,
        semantics,
    )?;
    match step.to() {
        Scalar::F32 => Ok(Set::of(converted(&set, Format::F16, Format::F32)?.union(&full).hull())),
        _ => Ok(set.union(&full)),
    }
}
