//! Computes f32 exponentials and sines of evenly spaced operands, which most of a sweep's blocks are.
//!
//! `f(first + k * step)` follows from `f(first)` and a table of `f(k * step)` with one or two products
//! in f64. The rare result that lies too near a tie for that is left to the scalar function.

use crate::float::Format;
use crate::ir::{Alu, Op};
use crate::softfloat::OutputFlush;
use multiversion::multiversion;
use std::cell::RefCell;

/// Relative to the products. They and their factors are each rounded once, with an error of 2^-53.
const MARGIN: f64 = 1.0 / (1u64 << 49) as f64;
/// Beyond this, an exponential is 0 or infinite in f32.
const SATURATED: f32 = 256.0;
/// A NaN, which no result here is.
const TOO_CLOSE: u32 = u32::MAX;

/// For each multiple of a step: an exponential and 0, or a cosine and a sine.
#[derive(Default)]
struct Multiples {
    of: Option<(Op, f64)>,
    columns: [Vec<f64>; 2],
}

thread_local! {
    /// A step lasts for a whole binade, which is thousands of blocks.
    static LATEST: RefCell<Multiples> = RefCell::default();
}

/// The step, if the operands are neighbours of one sign and one exponent.
#[inline(always)]
fn step_of(operands: &[u32]) -> Option<f64> {
    let (&[first, second, ..], &last) = (operands, operands.last()?) else { return None };
    let stride = second.wrapping_sub(first);
    let are_even = operands
        .iter()
        .zip(0u32..)
        .fold(true, |all, (&bits, at)| all & (bits == first.wrapping_add(stride.wrapping_mul(at))));
    let is_one_binade = (first ^ last) >> 23 == 0 && Format::F32.is_normal(first.into());
    (are_even && is_one_binade && [1, u32::MAX].contains(&stride))
        .then(|| f64::from(f32::from_bits(second)) - f64::from(f32::from_bits(first)))
}

fn at_multiple(op: Op, x: f64) -> (f64, f64) {
    match op {
        Op::Exp => (pxfm::f_exp(x), 0.0),
        Op::Exp2 => (pxfm::f_exp2(x), 0.0),
        _ => (pxfm::f_cos(x), pxfm::f_sin(x)),
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+fma", "x86_64+avx2+fma"))]
fn combine(weights: [f64; 2], [firsts, seconds]: &[Vec<f64>; 2], out: &mut [u32]) {
    for ((out, first), second) in out.iter_mut().zip(firsts).zip(seconds) {
        let (left, right) = (weights[0] * first, weights[1] * second);
        let error = (left.abs() + right.abs()) * MARGIN;
        let [low, high] =
            [left + right - error, left + right + error].map(|end| (end as f32).to_bits());
        *out = if low == high { low } else { TOO_CLOSE };
    }
}

/// Returns false if it is another operation, or the operands are not such.
#[inline(always)]
pub fn run(op: Op, alu: &Alu, operands: &[u32], out: &mut [u32]) -> bool {
    let is_exponential = matches!(op, Op::Exp | Op::Exp2);
    if !(is_exponential || matches!(op, Op::Sin | Op::Cos))
        || alu.fpu.policy.flush_outputs != OutputFlush::Never
    {
        return false;
    }
    let Some(step) = step_of(operands) else { return false };
    let scalar = |bits: u32| op.apply(alu, [bits.into(), 0, 0]) as u32;
    let first = f32::from_bits(operands[0]);
    if is_exponential && first.abs() >= SATURATED {
        out.fill(scalar(operands[0]));
        return true;
    }
    let weights = match (op, at_multiple(op, first.into())) {
        (Op::Sin, (cosine, sine)) => [sine, cosine],
        (Op::Cos, (cosine, sine)) => [cosine, -sine],
        (_, (power, _)) => [power, 0.0],
    };
    LATEST.with_borrow_mut(|table| {
        if table.of != Some((op, step)) || table.columns[0].len() < out.len() {
            let (firsts, seconds) =
                (0..out.len()).map(|at| at_multiple(op, at as f64 * step)).unzip();
            *table = Multiples { of: Some((op, step)), columns: [firsts, seconds] };
        }
        combine(weights, &table.columns, out);
    });
    if out.iter().fold(false, |any, &bits| any | (bits == TOO_CLOSE)) {
        for (out, &bits) in out.iter_mut().zip(operands).filter(|(out, _)| **out == TOO_CLOSE) {
            *out = scalar(bits);
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::Evaluator;
    use crate::probe::expression;
    use rand::RngExt;

    #[test]
    fn a_progression_is_bit_equal_to_the_scalar_function_in_every_binade() {
        let mut rng = crate::operands::generator(1, "progressions");
        for (name, op) in [("exp", Op::Exp), ("exp2", Op::Exp2), ("sin", Op::Sin), ("cos", Op::Cos)]
        {
            let evaluator = Evaluator::ieee(&expression(name, "f32"));
            let alu = evaluator.alus.last().unwrap();
            for head in (1..255).flat_map(|exponent| [exponent << 23, (exponent + 256) << 23]) {
                let first: u32 = head | rng.random_range(0..1 << 13) << 10;
                let mut operands: Vec<_> = (first..first + 1024).collect();
                if rng.random() {
                    operands.reverse();
                }
                let mut out = vec![0; 1024];
                assert!(run(op, alu, &operands, &mut out));
                for (bits, got) in operands.into_iter().zip(out) {
                    assert_eq!(
                        u64::from(got),
                        evaluator.evaluate(&[bits.into()])[0],
                        "{name} of {bits:#x}"
                    );
                }
            }
        }
    }
}
