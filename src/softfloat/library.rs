//! Computes the functions of OpenCL's library that pxfm lacks or gets wrong, and AMD's step of argument reduction.

use super::{Elementary, Fpu, Policy};
use crate::float::{Exact, Format, Rounding};
use num_bigint::BigUint;
use std::cmp::Ordering;

/// The fraction of 2/pi, 64 bits at a time.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];

/// Up to this degree an f64 root is checked in integers. Above it, Newton's step is within 0.52 ULP.
const MOST_EXACT_DEGREE: u32 = 64;

/// `v_trig_preop_f64`: 53 bits of 2/pi at their true scale, from the first that matters to this angle on.
pub fn two_over_pi(angle: u64, segment: u64) -> u64 {
    let field = Format::F64.exponent_field(angle);
    let skipped = 53 * (segment & 31) as usize + (field - 1077).max(0) as usize;
    let word = |at: usize| u128::from(TWO_OVER_PI.get(at).copied().unwrap_or(0));
    let pair = word(skipped / 64) << 64 | word(skipped / 64 + 1);
    // The largest angles are scaled down before they are multiplied.
    let exponent = -53 - skipped as i32 + if field >= 1968 { 128 } else { 0 };
    Exact { negative: false, significand: pair << (skipped % 64) >> 75, exponent }
        .round(Format::F64, Rounding::TowardZero)
}

/// Whether `powr` has no value, though `pow` may.
fn is_outside_powr(x: f64, y: f64) -> bool {
    x < 0.0
        || x.is_nan()
        || y.is_nan()
        || (y == 0.0 && (x == 0.0 || x.is_infinite()))
        || (x == 1.0 && y.is_infinite())
}

impl Elementary {
    /// pxfm's f32 form has the wrong sign at some zeros and poles.
    pub const TANPI: Self = Self {
        single: |x, _| {
            if (2.0 * x).fract() == 0.0 || x.abs() > 1e9 {
                pxfm::f_tanpi(x.into()) as f32
            } else {
                pxfm::f_tanpif(x)
            }
        },
        double: |x, _| pxfm::f_tanpi(x),
    };

    /// pxfm's f32 form lets a NaN win against an infinity.
    pub const HYPOT: Self = Self {
        single: |x, y| {
            if x.is_infinite() || y.is_infinite() { f32::INFINITY } else { pxfm::f_hypotf(x, y) }
        },
        double: pxfm::f_hypot,
    };

    /// pxfm's f64 form overflows on its way. There the first term of Stirling's series is within 1 ULP.
    pub const LGAMMA: Self = Self {
        single: |x, _| pxfm::f_lgammaf(x),
        double: |x, _| if x > 1e299 { x * (pxfm::f_log(x) - 1.0) } else { pxfm::f_lgamma(x) },
    };
    /// The power as `exp(y * log(x))` defines it.
    pub const POWR: Self = Self {
        single: |x, y| {
            if is_outside_powr(x.into(), y.into()) { f32::NAN } else { pxfm::f_powf(x.abs(), y) }
        },
        double: |x, y| if is_outside_powr(x, y) { f64::NAN } else { pxfm::f_pow(x.abs(), y) },
    };
}

/// Whether the `n`th root of `x` lies above the middle between `root` and the next f64.
fn is_root_above(x: f64, n: i32, root: f64) -> bool {
    let [x, root] = [x, root].map(|value| Exact::of(Format::F64, value.to_bits()));
    let power = BigUint::from(2 * root.significand + 1).pow(n.unsigned_abs());
    let scale = (root.exponent - 1) * n.abs();
    let (left, right, shift) = match n > 0 {
        true => (power, BigUint::from(x.significand), scale - x.exponent),
        false => (power * x.significand, BigUint::from(1u8), scale + x.exponent),
    };
    left << shift.max(0) < right << (-shift).max(0)
}

/// Of a finite number above zero.
fn positive_root(x: f64, n: i32, format: Format) -> f64 {
    let degree = f64::from(n);
    let near = pxfm::f_pow(x, 1.0 / degree);
    if format != Format::F64 {
        return near;
    }
    // What rounding the exponent has lost.
    let rest = (-1.0 / degree).mul_add(degree, 1.0) / degree;
    let near = near.mul_add(rest * pxfm::f_log(x), near);
    if n.unsigned_abs() <= MOST_EXACT_DEGREE {
        let mut root = near.next_down().next_down();
        while is_root_above(x, n, root) {
            root = root.next_up();
        }
        return root;
    }
    let ratio = x / pxfm::f_pow(near, degree);
    if x.is_normal() && ratio.is_normal() {
        near.mul_add((ratio - 1.0) / degree, near)
    } else {
        near
    }
}

impl Fpu {
    /// OpenCL's `rootn`.
    pub fn root(&self, a: u64, n: i32) -> u64 {
        let (f, a) = (self.format, self.input(a));
        let is_odd = n % 2 != 0;
        let magnitude = match f.to_f64(a).abs() {
            _ if n == 0 || f.is_nan(a) => {
                return self.propagate(&[a]).unwrap_or_else(|| self.generated_nan());
            }
            x if x != 0.0 && f.is_negative(a) && !is_odd => return self.generated_nan(),
            _ if n == -1 => return self.div(f.one(), a),
            x if x == 0.0 || x.is_infinite() || n == 1 => {
                if n > 0 {
                    x
                } else {
                    1.0 / x
                }
            }
            x => positive_root(x, n, f),
        };
        self.output(f.sign(is_odd && f.is_negative(a)) | f.nearest(magnitude))
    }

    /// The exponent, as a float.
    pub fn logb(&self, a: u64) -> u64 {
        let (f, a) = (self.format, self.input(a));
        self.propagate(&[a]).unwrap_or_else(|| match f.magnitude(a) {
            0 => f.sign_bit() | f.infinity(),
            magnitude if magnitude == f.infinity() => magnitude,
            _ => f.nearest(Exact::of(f, a).magnitude().into()),
        })
    }

    pub fn next_after(&self, a: u64, toward: u64) -> u64 {
        let (f, a) = (self.format, self.input(a));
        self.propagate(&[a, toward]).unwrap_or_else(|| {
            self.output(match self.compare(a, toward) {
                Some(Ordering::Equal) => toward,
                _ if f.is_zero(a) => f.sign(f.is_negative(toward)) | 1,
                order => f.at_rank(f.rank(a) + if order == Some(Ordering::Less) { 1 } else { -1 }),
            })
        })
    }

    /// IEEE 754's, whose quotient is rounded to nearest.
    pub fn remainder(&self, a: u64, b: u64) -> u64 {
        let (f, a, b) = (self.format, self.input(a), self.input(b));
        if !f.is_finite(a) || f.is_nan(b) || f.is_zero(b) {
            return self.propagate(&[a, b]).unwrap_or_else(|| self.generated_nan());
        }
        let [x, y] = [a, b].map(|bits| f.to_f64(bits).abs());
        let double = Self { format: Format::F64, policy: Policy::IEEE };
        // Twice the divisor keeps the quotient's last bit. Each step here is exact.
        let mut rest = if (2.0 * y).is_finite() {
            f64::from_bits(double.rem(x.to_bits(), (2.0 * y).to_bits()))
        } else {
            x
        };
        if rest > y - rest {
            rest -= y;
            if rest >= y - rest {
                rest -= y;
            }
        }
        self.output(f.nearest(rest) ^ f.sign(f.is_negative(a)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};
    use rustc_apfloat::{Float, ieee::Double};

    const DOUBLE: Fpu = Fpu { format: Format::F64, policy: Policy::IEEE };

    #[test]
    fn roots_and_remainders_agree_with_other_implementations() {
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..3000 {
            let a = rng.random_range(1..Format::F64.infinity());
            let x = f64::from_bits(a);
            let expected = [(2, x.sqrt()), (3, core_math::cbrt(x)), (-2, core_math::rsqrt(x))];
            for (n, root) in expected {
                assert_eq!(DOUBLE.root(a, n), root.to_bits(), "{x:e} {n}");
            }
            let small = [7.0, 5.0, -3.0, 0.5]
                .map(|factor: f64| (factor * f64::from(rng.random_range(1..9))).to_bits());
            let b = rng.random_range(a.saturating_sub(1 << 56).max(1)..=a);
            for (a, b) in [(a, b), (b, a), (small[0], small[1]), (small[2], small[3])] {
                let [x, y] = [a, b].map(|bits| Double::from_bits(bits.into()));
                assert_eq!(
                    u128::from(DOUBLE.remainder(a, b)),
                    x.ieee_rem(y).value.to_bits(),
                    "{a:#x} {b:#x}"
                );
            }
        }
        assert_eq!(DOUBLE.root(2f64.powi(1000).to_bits(), 100), 1024f64.to_bits());
    }

    #[test]
    fn the_segments_of_two_over_pi_add_up_to_it() {
        let [high, low] =
            [0, 1].map(|segment| f64::from_bits(two_over_pi(1f64.to_bits(), segment)));
        assert_eq!(high + low, std::f64::consts::FRAC_2_PI);
        assert!(high < std::f64::consts::FRAC_2_PI && low > 0.0);
    }
}
