//! Finds divisions that are as hard to round as any can be. Random operands almost never are, and
//! so pass an expansion that lacks a step of refinement.

use super::generator;
use crate::float::Format;
use rand::RngExt;

/// Dividends and divisors whose quotients all but tie between two floats.
pub fn hard_quotients(format: Format) -> impl Iterator<Item = [u64; 2]> {
    let precision = format.fraction_bits() + 1;
    let mut rng = generator(0, "hard quotients");
    let pair = move |excess: i64| {
        let divisor = rng.random_range(1 << (precision - 1)..1u64 << precision) | 1;
        // Each step doubles the low bits in which this is the divisor's inverse.
        let refine = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(x.wrapping_mul(divisor)));
        let inverse = (0..5).fold(divisor, refine);
        // The tie has one bit more than a float, and `tie * divisor` is within 1 of the scaled dividend.
        let tie = inverse.wrapping_mul(-excess as u64) & ((2 << precision) - 1);
        let dividend =
            (i128::from(tie) * i128::from(divisor) + i128::from(excess)) >> (precision + 1);
        (tie >> precision == 1)
            .then(|| [dividend as f64, divisor as f64].map(|value| format.nearest(value)))
    };
    [1, -1].into_iter().cycle().filter_map(pair)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_quotient_is_within_a_millionth_of_an_ulp_of_a_tie() {
        for [a, b] in hard_quotients(Format::F32).take(100) {
            let ulps = Format::F32.to_f64(a) / Format::F32.to_f64(b) * f64::from(1 << 24);
            assert!((ulps.fract() - 0.5).abs() < 1e-6, "{a:#x} / {b:#x}");
        }
    }
}
