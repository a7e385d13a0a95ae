//! Lists the constants that peephole rules look for.

use crate::float::Scalar;
use itertools::Itertools;

/// Masks of classes: NaN, infinity, zero, zero or subnormal, finite, negative, and single ones.
const CLASS_MASKS: [u64; 12] =
    [0x003, 0x204, 0x060, 0x0f0, 0x1f8, 0x03c, 0x001, 0x020, 0x200, 0x207, 0x063, 0x108];

fn integers(scalar: Scalar) -> Vec<u64> {
    let (largest, width) = (scalar.mask() >> 1, u64::from(scalar.width()));
    let likeliest = [0, 1, u64::MAX, largest + 1, largest, 2, 128, width / 2];
    let shifts = [3, 8, 16, 24, 32, width - 1];
    let limits = [-149, -2, -128, 127, -32_768, 32_767].map(i64::cast_unsigned);
    let masks = [0xff, 0xffff, 0xff_ffff, 0x8000_8000, 0x7f80_0000, 65_537];
    let all = itertools::chain!(likeliest, shifts, limits, masks);
    all.map(|bits| bits & scalar.mask()).unique().collect()
}

/// The plainest come first. The first [`FEW_CONSTANTS`] are the likeliest.
pub fn constants(scalar: Scalar) -> Vec<u64> {
    let Some(format) = scalar.format() else {
        return match scalar {
            Scalar::Bool => vec![],
            Scalar::U32 => CLASS_MASKS.into(),
            _ => integers(scalar),
        };
    };
    let sign = format.sign_bit();
    let one = format.one();
    let infinity = format.infinity();
    let number = |value| format.nearest(value);
    let likeliest =
        [0, one, sign, one | sign, number(2.0), infinity, format.quiet_nan(), number(3.0)];
    let others = [0.5, -2.0, 4.0, -0.5, 0.1, 0.159_154_943_091_895_35, 1024.0, 255.0].map(number);
    let edges = [
        infinity | sign,
        one - 1,
        format.min_normal(),
        1,
        format.max_finite(),
        infinity | 1,
        infinity - format.min_normal(),
    ];
    [&likeliest[..], &others, &edges].concat()
}

pub const FEW_CONSTANTS: usize = 8;
