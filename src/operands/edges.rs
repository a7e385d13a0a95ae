//! Lists the values on which float operations go wrong, the most telling first.
//!
//! Baselines pin digests of the results for these. Changing a list changes each affected cell's
//! operand digest, which a baseline then reports as new coverage.

use crate::float::{Format, Scalar};
use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    /// One value of each kind.
    Least,
    /// Each class and sign, and a value whose square overflows.
    Core,
    /// Also ties, boundaries and payloads.
    Wide,
    /// Also the limits of conversions and of the transcendentals' domains.
    All,
}

/// `format` is the probe's, and decides which integers are edges as exponents.
pub fn edges(scalar: Scalar, format: Format, breadth: Breadth) -> Vec<u64> {
    let tiers = match (scalar, scalar.format()) {
        (Scalar::Bool, _) => return vec![0, 1],
        (_, Some(format)) => floats(format),
        _ => integers(scalar, format),
    };
    tiers[..=breadth as usize].iter().flatten().copied().unique().collect()
}

fn floats(f: Format) -> [Vec<u64>; 4] {
    let sign = f.sign_bit();
    let one = f.one();
    let least = f.min_normal();
    let quiet = f.quiet_nan();
    let n = |value| f.nearest(value);
    let ulp = 0.5f64.powi(f.fraction_bits() as i32);
    let signalling = f.infinity() | 1;
    let both = |values: Vec<u64>| {
        values.into_iter().flat_map(|bits| [bits, bits ^ sign]).collect::<Vec<_>>()
    };
    let around = |values: &[f64]| {
        let centres = values.iter().map(|&value| n(value)).filter(|&bits| f.is_normal(bits));
        centres.flat_map(|bits| [bits, bits - 1, bits + 1]).collect::<Vec<_>>()
    };
    let payload = f.fraction(0x0005_a5a5_a5a5_a5a5) >> 1;
    let two = |exponent| 2f64.powi(exponent);
    let wide = vec![
        1,
        least - 1,
        least,
        least + 1,
        f.quiet_bit(),
        one - 1,
        one - 2,
        one + 1,
        n(0.5),
        n(1.5),
        n(2.0),
        n(2.5),
        n(3.0),
        n(ulp / 2.0),
        n(0.1),
        n(1e10f64.min(6e4)),
        f.infinity() - least,
        f.max_finite(),
        quiet | payload,
        f.infinity() | payload,
    ];
    let mut all = around(&[
        0.5,
        0.5 / ulp,
        1.0 / ulp,
        2.0 / ulp,
        65504.0,
        65520.0,
        two(31),
        two(32),
        two(64),
        two(-14),
        two(-24),
        two(-25),
        two(-126),
        two(-149),
        two(-150),
        two(128),
        two(f.bias() - 1),
        two(f.bias() / 2 + 1),
        std::f64::consts::PI,
    ]);
    // Ties when narrowed, and values just past them that rounding twice gets wrong.
    all.extend(around(&[1.0 + two(-11), 1.0 + 3.0 * two(-11), 1.0 + two(-24)]));
    // These round up to a narrower format's smallest normal, but not with an unbounded exponent.
    all.extend([two(-14) * (1.0 - two(-11)), two(-126) * (1.0 - two(-24))].map(n));
    all.extend(
        [0.25, 0.75, 4.0, 5.5, 6.0, 10.0, 11.0, 16.0, 88.0, 128.0, 150.0, 1.0 / 3.0, ulp / 4.0]
            .map(n),
    );
    all.extend([n(std::f64::consts::FRAC_PI_2), 2, 3, quiet, signalling, sign - 1]);
    [
        vec![one, sign, 1, f.infinity(), signalling, n(-0.5)],
        vec![
            0,
            one | sign,
            n(2.0),
            (least - 1) | sign,
            least,
            n(two(f.bias() / 2 + 1)),
            f.max_finite(),
            f.infinity() | sign,
            quiet | sign | 1,
        ],
        both(wide),
        both(all),
    ]
}

fn integers(scalar: Scalar, f: Format) -> [Vec<u64>; 4] {
    let bias = i64::from(f.bias());
    let digits = i64::from(f.fraction_bits());
    let top = 1 << (scalar.width() - 1);
    let near = |centres: &[i64]| {
        let around = |&n: &i64| [n, n.wrapping_sub(1), n.wrapping_add(1), n.wrapping_neg()];
        centres.iter().flat_map(around).collect()
    };
    // As packed fields and as bit patterns: halves that are NaN, infinite or subnormal, and limits.
    let patterns = [
        0x7c01_fe00,
        0xfc00_7c00,
        0x83ff_0001,
        0x8001_8000,
        0x7fff_8081,
        0x40c0_7f80,
        0x3c00_0400,
        f.infinity() | 1,
        f.quiet_nan(),
        f.infinity(),
        f.sign_bit(),
        f.one(),
    ];
    let tiers: [Vec<i64>; 4] = [
        vec![1, 0, -1, bias + 1, 1 - bias, top],
        vec![
            2,
            bias,
            -bias,
            -bias - digits,
            2 * bias,
            65_536,
            top.wrapping_sub(1),
            (2 << digits) + 1,
            0x3c00_c000,
        ],
        near(&[2, digits, bias, bias + digits, 2 * bias + digits, 200, 32_768]),
        [
            near(&[
                2048,
                2050,
                65_504,
                65_520,
                1 << 24,
                (1 << 24) + 2,
                (1 << 31) - 64,
                1 << 32,
                1 << 53,
                (1 << 60) + (1 << 36),
            ]),
            patterns.map(|bits| bits as i64).into(),
        ]
        .concat(),
    ];
    tiers.map(|tier| tier.into_iter().map(|n| n as u64 & scalar.mask()).collect())
}
