//! Says which of the operands for which nothing is promised are ones that devices really differ on.
//!
//! To the letter, nothing is promised of `sqrt(0)` or `sin(4)` either. No author can act on that.

use crate::float::Format;
use crate::ir::Op;
use std::f64::consts::TAU;

/// What is wrong with these operands, as words that follow the operation's name. Each is its least and its greatest value.
pub fn complaint(
    op: Op,
    format: Format,
    [[low, high], [other_low, other_high]]: [[f64; 2]; 2],
) -> Option<&'static str> {
    let largest = low.abs().max(high.abs());
    let (is_zero, is_other_zero) =
        (low <= 0.0 && 0.0 <= high, other_low <= 0.0 && 0.0 <= other_high);
    Some(match op {
        Op::Pow if low < 0.0 => "a negative base",
        Op::Pow if is_zero && other_low <= 0.0 => "a base of zero, unless the power is positive",
        Op::Sqrt | Op::InverseSqrt | Op::Log | Op::Log2 if low < 0.0 => "a negative number",
        Op::InverseSqrt | Op::Log | Op::Log2 if is_zero => "zero",
        Op::Asin | Op::Acos if largest > 1.0 => "a number beyond 1",
        Op::Sin | Op::Cos | Op::Tan if largest > 1.01 * TAU => "an angle of more than a turn",
        Op::Atan2 if is_zero && is_other_zero => "two zeros",
        Op::Div if is_other_zero => "a divisor of zero",
        Op::Div
            if other_low.abs().min(other_high.abs()) * format.to_f64(format.min_normal()) > 1.0
                && largest * 1e3 > other_low.abs() =>
        {
            "a divisor whose reciprocal is subnormal"
        }
        Op::Asinh if low < 0.0 => "a large negative number",
        _ => return None,
    })
}

/// Whether `tanh` overflows where it is computed from `exp(2 * x)`, as devices do by rearranging its formula.
pub fn overflows_tanh(format: Format, x: f64) -> bool {
    (2.0 * x.abs()).exp() > format.to_f64(format.max_finite())
}
