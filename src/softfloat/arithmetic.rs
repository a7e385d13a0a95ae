//! Implements the operations that compute an exact value and round it once.

use super::{Fpu, NanOrder, PackTies, Policy};
use crate::float::{Exact, Rounding};

impl Fpu {
    fn exact(&self, bits: u64) -> Exact {
        Exact::of(self.format, bits)
    }

    pub fn add(&self, a: u64, b: u64) -> u64 {
        let f = self.format;
        if let Some(nan) = self.propagate(&[a, b]) {
            return nan;
        }
        match (f.is_infinite(a), f.is_infinite(b)) {
            (true, true) if a != b => self.generated_nan(),
            (true, _) => a,
            (_, true) => b,
            _ => self.sum(self.exact(self.input(a)), self.exact(self.input(b))),
        }
    }

    pub fn sub(&self, a: u64, b: u64) -> u64 {
        self.add(a, self.subtrahend(b))
    }

    /// What to add in order to subtract `b`.
    pub fn subtrahend(&self, b: u64) -> u64 {
        let keeps_sign = self.format.is_nan(b) && !self.policy.sub_flips_nan;
        self.input(b) ^ self.format.sign(!keeps_sign)
    }

    fn sum(&self, x: Exact, y: Exact) -> u64 {
        let cancelled = self.format.sign(self.policy.rounding == Rounding::Down);
        match (x.significand, y.significand) {
            (0, 0) if x.negative != y.negative => return cancelled,
            (_, 0) => return self.finish(x),
            (0, _) => return self.finish(y),
            _ => {}
        }
        // A product has at most 106 bits, so bits are lost only when too few can cancel to matter.
        let x = x.aligned(125);
        let y = y.aligned(125);
        let (large, small) = if (x.exponent, x.significand) >= (y.exponent, y.significand) {
            (x, y)
        } else {
            (y, x)
        };
        let shift = (large.exponent - small.exponent).min(127);
        let kept = small.significand >> shift;
        let addend = kept | u128::from(kept << shift != small.significand);
        let significand = if x.negative == y.negative {
            large.significand + addend
        } else {
            large.significand - addend
        };
        if significand == 0 { cancelled } else { self.finish(Exact { significand, ..large }) }
    }

    fn product(&self, a: u64, b: u64) -> Exact {
        let x = self.exact(a);
        let y = self.exact(b);
        Exact {
            negative: x.negative != y.negative,
            significand: x.significand * y.significand,
            exponent: x.exponent + y.exponent,
        }
    }

    fn is_invalid_product(&self, a: u64, b: u64) -> bool {
        let f = self.format;
        (f.is_zero(a) && f.is_infinite(b)) || (f.is_infinite(a) && f.is_zero(b))
    }

    pub fn mul(&self, a: u64, b: u64) -> u64 {
        let f = self.format;
        let a = self.input(a);
        let b = self.input(b);
        if f.is_finite(a) && f.is_finite(b) {
            self.finish(self.product(a, b))
        } else if let Some(nan) = self.propagate(&[a, b]) {
            nan
        } else if self.is_invalid_product(a, b) {
            self.generated_nan()
        } else {
            ((a ^ b) & f.sign_bit()) | f.infinity()
        }
    }

    /// WGSL's `fma`, which a policy may split.
    pub fn fma(&self, a: u64, b: u64, c: u64) -> u64 {
        if self.policy.fused_fma {
            return self.fused(a, b, c);
        }
        let addend_first = matches!(self.policy.nan_order, NanOrder::Cab | NanOrder::Cba);
        let nan_order = if addend_first { NanOrder::Bac } else { NanOrder::Abc };
        Self { policy: Policy { nan_order, ..self.policy }, ..*self }.add(self.mul(a, b), c)
    }

    pub fn fused(&self, a: u64, b: u64, c: u64) -> u64 {
        self.fused_and_scaled(a, b, c, 0)
    }

    /// `(a * b + c) * 2^n`, rounded once.
    pub fn fused_and_scaled(&self, a: u64, b: u64, c: u64, n: i32) -> u64 {
        let f = self.format;
        let a = self.input(a);
        let b = self.input(b);
        let c = self.input(c);
        if self.policy.invalid_product_wins && self.is_invalid_product(a, b) {
            self.generated_nan()
        } else if let Some(nan) = self.propagate(&[a, b, c]) {
            nan
        } else if self.is_invalid_product(a, b) {
            self.generated_nan()
        } else if f.is_infinite(a) || f.is_infinite(b) {
            self.add(self.mul(a, b), c)
        } else if f.is_infinite(c) {
            c
        } else {
            let scaled = |x: Exact| Exact { exponent: x.exponent + n, ..x };
            self.sum(scaled(self.product(a, b)), scaled(self.exact(c)))
        }
    }

    pub fn div(&self, a: u64, b: u64) -> u64 {
        let f = self.format;
        let a = self.input(a);
        let b = self.input(b);
        let sign = (a ^ b) & f.sign_bit();
        if let Some(nan) = self.propagate(&[a, b]) {
            nan
        } else if (f.is_zero(a) && f.is_zero(b)) || (f.is_infinite(a) && f.is_infinite(b)) {
            self.generated_nan()
        } else if f.is_infinite(a) || f.is_zero(b) {
            sign | f.infinity()
        } else if f.is_zero(a) || f.is_infinite(b) {
            sign
        } else {
            let x = self.exact(a).aligned(126);
            let y = self.exact(b);
            let quotient = x.significand / y.significand;
            self.finish(Exact {
                negative: sign != 0,
                significand: quotient | u128::from(quotient * y.significand != x.significand),
                exponent: x.exponent - y.exponent,
            })
        }
    }

    /// The exact remainder of truncating division, with the sign of `a`.
    pub fn rem(&self, a: u64, b: u64) -> u64 {
        let f = self.format;
        let a = self.input(a);
        let b = self.input(b);
        if let Some(nan) = self.propagate(&[a, b]) {
            return nan;
        } else if f.is_infinite(a) || f.is_zero(b) {
            return self.generated_nan();
        } else if f.magnitude(a) < f.magnitude(b) {
            return self.output(a);
        }
        let x = self.exact(a);
        let y = self.exact(b);
        let mut significand = x.significand % y.significand;
        let mut left = x.exponent - y.exponent;
        while left > 0 {
            significand = (significand << left.min(64)) % y.significand;
            left -= 64;
        }
        self.finish(Exact { negative: x.negative, significand, exponent: y.exponent })
    }

    pub fn sqrt(&self, a: u64) -> u64 {
        let f = self.format;
        let a = self.input(a);
        if f.is_nan(a) {
            return self.pass_nan(a);
        } else if f.is_zero(a) || a == f.infinity() {
            return a;
        } else if f.is_negative(a) {
            return self.generated_nan();
        }
        let x = self.exact(a);
        let x = x.aligned(124 + (x.magnitude() & 1) as u32);
        let root = x.significand.isqrt();
        let significand = root | u128::from(root * root != x.significand);
        self.finish(Exact { negative: false, significand, exponent: x.exponent / 2 })
    }

    /// `floor`, `ceil`, `trunc` or `round`, by the direction given.
    pub fn integral(&self, a: u64, direction: Rounding) -> u64 {
        let f = self.format;
        let a = self.input(a);
        if f.is_nan(a) {
            return self.pass_nan(a);
        }
        let x = self.exact(a);
        if x.exponent >= 0 {
            return a;
        }
        Exact { significand: x.in_units(0, direction), exponent: 0, ..x }.round(f, direction)
    }

    pub fn fract(&self, a: u64) -> u64 {
        if self.format.is_nan(a) {
            return self.pass_nan(a);
        }
        let fraction = self.sub(a, self.integral(a, Rounding::Down));
        fraction - u64::from(self.policy.fract_below_one && fraction == self.format.one())
    }

    /// The whole number that normalised packing stores for a scaled value.
    pub fn pack_round(&self, a: u64) -> u64 {
        let f = self.format;
        let half = f.nearest(0.5);
        match self.policy.pack_ties {
            PackTies::Up => self.integral(self.add(half, a), Rounding::Down),
            PackTies::Even => self.integral(a, Rounding::NearestEven),
            PackTies::Away => f.nearest(f.to_f64(a).round()),
        }
    }

    pub fn ldexp(&self, a: u64, n: i32) -> u64 {
        let f = self.format;
        let a = self.input(a);
        if f.is_nan(a) {
            self.pass_nan(a)
        } else if f.is_infinite(a) {
            a
        } else {
            let x = self.exact(a);
            self.finish(Exact { exponent: x.exponent + n.clamp(-5000, 5000), ..x })
        }
    }

    /// Zero, infinity and NaN have the exponent 0.
    pub fn frexp(&self, a: u64) -> (u64, i32) {
        let f = self.format;
        let a = self.input(a);
        if f.is_nan(a) {
            (self.pass_nan(a), 0)
        } else if f.is_zero(a) || f.is_infinite(a) {
            (a, 0)
        } else {
            let exponent = self.exact(a).magnitude() + 1;
            (self.ldexp(a, -exponent), exponent)
        }
    }

    /// What an unfolded multiplication by one does.
    pub fn canonicalize(&self, a: u64) -> u64 {
        if self.format.is_nan(a) { self.pass_nan(a) } else { self.output(self.input(a)) }
    }
}
