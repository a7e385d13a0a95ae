//! These functions compute the three instructions from which LLVM builds a correctly rounded
//! division.
//!
//! The manuals' pseudocode for them cannot give that quotient. These are the rules that the authors
//! of AMD's emulator rocjitsu measured on gfx1100 and gfx1201.

use crate::float::{Exact, Format};
use crate::softfloat::{Fpu, Policy};

/// The power of two by which operands are moved away from the ends of the range.
fn step(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

/// By how many steps `v_div_scale` moves the numerator and the denominator. The tests are on
/// exponent fields, so all subnormals are alike.
fn scaling(format: Format, denominator: u64, numerator: u64) -> (i32, i32) {
    let [below, above] = [denominator, numerator].map(|bits| format.exponent_field(bits));
    let far = if format == Format::F64 { 768 } else { 96 };
    let is_huge = above - below >= far;
    let is_tiny = below - above >= far;
    let reciprocal_underflows = below >= 2 * format.bias() - 1;
    let residual_underflows = above <= format.fraction_bits() as i32 + 1;
    match () {
        _ if is_huge => (0, 1),
        _ if below == 0 => (1, 1),
        _ if reciprocal_underflows => (if is_tiny { 0 } else { -1 }, -1),
        _ if is_tiny => (1, 0),
        _ if residual_underflows => (1, 1),
        _ => (0, 0),
    }
}

/// The flag that tells `v_div_fmas` to move the quotient back.
pub fn scales_quotient(fpu: &Fpu, denominator: u64, numerator: u64) -> bool {
    let (above, below) = scaling(fpu.format, denominator, numerator);
    above != below
}

/// `value` is one of the other two.
pub fn scale(fpu: &Fpu, operands: [u64; 3]) -> u64 {
    let (f, [value, denominator, numerator]) = (fpu.format, operands.map(|bits| fpu.input(bits)));
    if f.is_zero(denominator) || f.is_zero(numerator) {
        return fpu.generated_nan();
    }
    let (above, below) = scaling(f, denominator, numerator);
    fpu.ldexp(value, step(f) * if value == denominator { below } else { above })
}

/// A multiply-add, which may be scaled back before its one rounding. It never flushes an operand.
pub fn scaled_fma(fpu: &Fpu, [a, b, c]: [u64; 3], is_scaled: bool) -> u64 {
    let f = fpu.format;
    let fpu = Fpu { format: f, policy: Policy { flush_inputs: false, ..fpu.policy } };
    let exponent = if f.exponent_field(c) > f.bias() { step(f) } else { -step(f) };
    if is_scaled { fpu.fused_and_scaled(a, b, c, exponent) } else { fpu.fused(a, b, c) }
}

/// Gives a quotient its sign, and puts right whatever the operands' classes decide.
pub fn fix_up(fpu: &Fpu, [quotient, denominator, numerator]: [u64; 3]) -> u64 {
    let (f, [below, above]) = (fpu.format, [denominator, numerator].map(|bits| fpu.input(bits)));
    let is_special = |bits| f.is_zero(bits) || !f.is_finite(bits);
    if is_special(below) || is_special(above) {
        return Fpu { policy: Policy { quiet: true, ..fpu.policy }, ..*fpu }.div(above, below);
    }
    let negative = f.is_negative(below ^ above);
    let beyond_range = |exponent| fpu.finish(Exact { negative, significand: 1, exponent });
    let distance = f.exponent_field(below) - f.exponent_field(above);
    if f != Format::F16 && distance > f.bias() + f.fraction_bits() as i32 {
        beyond_range(-4 * f.bias())
    } else if !f.is_finite(quotient) {
        beyond_range(4 * f.bias())
    } else {
        f.sign(negative) | f.magnitude(quotient)
    }
}
