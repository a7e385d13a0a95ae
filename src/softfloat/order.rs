//! Implements the operations that compare, choose or change a sign, and never round.

use super::{Fpu, MinMaxNan, MinMaxZero};
use std::cmp::Ordering;

impl Fpu {
    pub fn neg(&self, a: u64) -> u64 {
        let keeps_sign = self.policy.arithmetic_sign && !self.policy.neg_flips_nan;
        self.with_sign(a, |a| a ^ self.format.sign(!(keeps_sign && self.format.is_nan(a))))
    }

    pub fn abs(&self, a: u64) -> u64 {
        self.with_sign(a, |a| self.format.magnitude(a))
    }

    fn with_sign(&self, a: u64, change: impl Fn(u64) -> u64) -> u64 {
        if self.policy.arithmetic_sign && self.format.is_nan(a) {
            self.pass_nan(change(a))
        } else {
            self.output(change(self.input(a)))
        }
    }

    pub fn sign(&self, a: u64) -> u64 {
        let f = self.format;
        let a = self.input(a);
        if f.is_nan(a) {
            self.pass_nan(a)
        } else if f.is_zero(a) {
            0
        } else {
            (a & f.sign_bit()) | f.one()
        }
    }

    /// `None` if either operand is a NaN.
    pub fn compare(&self, a: u64, b: u64) -> Option<Ordering> {
        let f = self.format;
        let a = self.input(a);
        let b = self.input(b);
        if f.is_nan(a) || f.is_nan(b) {
            None
        } else if f.is_zero(a) && f.is_zero(b) {
            Some(Ordering::Equal)
        } else {
            Some(f.rank(a).cmp(&f.rank(b)))
        }
    }

    pub fn not_equal(&self, a: u64, b: u64) -> bool {
        self.compare(a, b).map_or(!self.policy.ordered_not_equal, Ordering::is_ne)
    }

    pub fn min(&self, a: u64, b: u64) -> u64 {
        self.extreme(a, b, Ordering::Less)
    }

    pub fn max(&self, a: u64, b: u64) -> u64 {
        self.extreme(a, b, Ordering::Greater)
    }

    fn extreme(&self, a: u64, b: u64, wanted: Ordering) -> u64 {
        let f = self.format;
        let a = self.input(a);
        let b = self.input(b);
        let chosen = if let Some(passed) = self.propagate(&[a, b]) {
            let (nan, number) = if f.is_nan(a) { (a, b) } else { (b, a) };
            match self.policy.min_max_nan {
                MinMaxNan::First => a,
                MinMaxNan::Second => b,
                _ if f.is_nan(number) => return passed,
                MinMaxNan::Nan => nan,
                MinMaxNan::NumberUnlessSignalling if f.is_signalling(nan) => nan,
                _ => number,
            }
        } else {
            match self.policy.min_max_zero {
                MinMaxZero::First if f.is_zero(a | b) => a,
                MinMaxZero::Second if f.is_zero(a | b) => b,
                _ if f.rank(b).cmp(&f.rank(a)) == wanted => b,
                _ => a,
            }
        };
        if f.is_nan(chosen) { self.pass_nan(chosen) } else { self.output(chosen) }
    }

    /// AMD's `v_med3`: the median, or with any NaN the minimum.
    pub fn med3(&self, a: u64, b: u64, c: u64) -> u64 {
        if [a, b, c].iter().any(|&bits| self.format.is_nan(bits)) {
            self.min(self.min(a, b), c)
        } else {
            self.max(self.min(a, b), self.min(self.max(a, b), c))
        }
    }
}
