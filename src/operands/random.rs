//! Draws seeded bit patterns that are spread over classes and exponents.

use crate::float::Scalar;
use crate::ir::Case;
use crate::probe::Probe;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// A separate, portable stream for each label, so that no probe's operands depend on another's.
pub fn generator(seed: u64, label: &str) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(xxhash_rust::xxh3::xxh3_64_with_seed(label.as_bytes(), seed))
}

/// Uniform bits alone would almost never give an f64 subnormal, a tie or a cancellation.
pub fn random_bits(rng: &mut ChaCha8Rng, scalar: Scalar) -> u64 {
    let bits = rng.random::<u64>() & scalar.mask();
    let choice = rng.random::<u32>();
    let kind = choice % 16;
    let shift = choice / 16 % 64;
    let offset = u64::from(choice >> 10);
    let Some(f) = scalar.format() else {
        let small = bits >> (shift % scalar.free_bits());
        return match kind {
            0..4 => bits,
            4..10 => small,
            _ => small.wrapping_neg() & scalar.mask(),
        };
    };
    let sign = bits & f.sign_bit();
    let fraction = f.fraction(bits);
    let shift = shift % (f.fraction_bits() + 1);
    let moderate = (f.bias() as u64 - 6 + offset % 16) << f.fraction_bits();
    match kind {
        0..6 => bits,
        6..9 => sign | moderate | fraction,
        9..11 => sign | moderate | fraction >> shift << shift,
        11 => sign | fraction >> shift,
        12 => sign | (offset % 4) << f.fraction_bits() | fraction,
        13 => sign | (f.infinity() - ((1 + offset % 3) << f.fraction_bits())) | fraction,
        14 => sign | f.infinity() | fraction >> (shift * (offset % 2) as u32),
        _ => sign | if offset % 2 == 0 { 0 } else { f.infinity() },
    }
}

pub fn random_cases(probe: &Probe, rng: &mut ChaCha8Rng, count: usize) -> Vec<Case> {
    let count = if probe.params.is_empty() { 0 } else { count };
    (0..count).map(|_| probe.inputs().map(|scalar| random_bits(rng, scalar)).collect()).collect()
}

/// Numbers as a shader usually meets them: each case's floats lie within 1, 4, 100 or 2,000 of zero,
/// and its integers are mostly small.
pub fn ordinary_cases(probe: &Probe, rng: &mut ChaCha8Rng, count: usize) -> Vec<Case> {
    let ranges = [
        (0.0, 1.0),
        (-1.0, 1.0),
        (0.0, 4.0),
        (-4.0, 4.0),
        (0.0, 1.0),
        (-100.0, 100.0),
        (0.0, 2000.0),
    ];
    let case = |at: usize| {
        let (low, high): (f64, f64) = ranges[at % ranges.len()];
        let value = |scalar: Scalar| match scalar.format() {
            Some(format) => format.nearest(rng.random_range(low..high)),
            None if high > 1000.0 => rng.random::<u64>() & scalar.mask(),
            None => rng.random_range(0..=(3.0 * high) as u64) & scalar.mask(),
        };
        probe.inputs().map(value).collect()
    };
    (0..count).map(case).collect()
}
