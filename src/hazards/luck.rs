//! Runs a case on made-up devices, each of which errs in its own way and within what is permitted.
//!
//! The judge's ranges hold every permitted result, but also some that no device can give, since they forget that
//! one value is used twice. These results can all be had.

use crate::ir::{Accuracy, Function, Instruction, Op};
use crate::softfloat::Policy;

/// How far from `bits` a step may be. That is no more than a part of its bound, since `bits` is rounded already.
fn permitted_error(step: &Instruction, op: Op, args: [u64; 3], bits: u64) -> Option<f64> {
    let format =
        step.to().format().filter(|&format| format.is_normal(bits) && step.from == step.to())?;
    let [a, b, _] = args.map(|bits| format.to_f64(bits));
    let gap = format.to_f64(format.magnitude(bits)) - format.to_f64(format.magnitude(bits) - 1);
    match op.row().accuracy {
        Accuracy::Bounded(bound) => {
            Some(((bound.tolerance)(format, a, b)?.at(format, gap) - gap).max(0.0))
        }
        Accuracy::Inherited(_) if op != Op::Fma => Some(gap),
        _ => None,
    }
}

/// Each value of a scalarised function with no block, on the device that has this number.
pub fn values_on(device: u64, function: &Function, case: &[u64]) -> Vec<u64> {
    let mut values: Vec<u64> = Vec::with_capacity(function.instructions.len());
    for step in &function.instructions {
        let args = step.gather(|arg| values[arg.index()]);
        // One device gives one result for the same operands.
        let words = [args[0], args[1], args[2], step.origin as u64];
        let is_up = xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(&words), device / 2)
            & 1
            == device & 1;
        let rounding =
            if is_up { crate::float::Rounding::Up } else { crate::float::Rounding::Down };
        let is_rounded = step.op().is_some_and(|op| matches!(op.row().accuracy, Accuracy::Rounded));
        let policy = if is_rounded { Policy { rounding, ..Policy::IEEE } } else { Policy::IEEE };
        let bits = step.value(&step.alu(policy), case, |arg| values[arg.index()]);
        let error = step.op().and_then(|op| permitted_error(step, op, args, bits));
        values.push(error.map_or(bits, |error| {
            step.format().nearest(step.format().to_f64(bits) + if is_up { error } else { -error })
        }));
    }
    values
}
