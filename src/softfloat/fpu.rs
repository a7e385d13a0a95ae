//! Applies a policy to the operands, results and NaNs of every operation.

use super::policy::{FlushedZero, GeneratedNan, OutputFlush, Policy};
use crate::float::{Exact, Format};

/// A floating-point unit: one format under one policy.
#[derive(Clone, Copy, Debug)]
pub struct Fpu {
    pub format: Format,
    pub policy: Policy,
}

impl Fpu {
    fn flushed(&self, bits: u64) -> u64 {
        match self.policy.flushed_zero {
            FlushedZero::KeepsSign => bits & self.format.sign_bit(),
            FlushedZero::Positive => 0,
        }
    }

    /// An operand as the unit sees it.
    #[inline]
    pub fn input(&self, bits: u64) -> u64 {
        if self.policy.flush_inputs && self.format.is_subnormal(bits) {
            self.flushed(bits)
        } else {
            bits
        }
    }

    /// A result that needs no rounding.
    #[inline]
    pub fn output(&self, bits: u64) -> u64 {
        let flushes = self.policy.flush_outputs != OutputFlush::Never;
        if flushes && self.format.is_subnormal(bits) { self.flushed(bits) } else { bits }
    }

    /// A result, rounded and then flushed as the policy says.
    #[inline]
    pub fn finish(&self, exact: Exact) -> u64 {
        let Self { format, policy } = *self;
        let rounded = exact.round(format, policy.rounding);
        if policy.flush_outputs == OutputFlush::Never || exact.significand == 0 {
            return rounded;
        }
        let below = 1 - format.bias() - exact.magnitude();
        let tiny = match policy.flush_outputs {
            OutputFlush::BeforeRounding => below > 0,
            OutputFlush::AfterUnboundedRounding if below == 1 => {
                let unit = exact.magnitude() - format.fraction_bits() as i32;
                exact.in_units(unit, policy.rounding) < u128::from(2 * format.min_normal())
            }
            _ => format.magnitude(rounded) < format.min_normal(),
        };
        if tiny { self.flushed(rounded) } else { rounded }
    }

    /// The NaN of an invalid operation.
    pub fn generated_nan(&self) -> u64 {
        match self.policy.generated_nan {
            GeneratedNan::Positive => self.format.quiet_nan(),
            GeneratedNan::Negative => self.format.quiet_nan() | self.format.sign_bit(),
            GeneratedNan::AllOnes => self.format.sign_bit() - 1,
        }
    }

    pub(super) fn pass_nan(&self, nan: u64) -> u64 {
        match (self.policy.keep_payload, self.policy.quiet) {
            (false, _) if self.policy.keep_nan_sign => {
                self.format.magnitude(self.generated_nan()) | (nan & self.format.sign_bit())
            }
            (false, _) => self.generated_nan(),
            (true, true) => nan | self.format.quiet_bit(),
            (true, false) => nan,
        }
    }

    /// The result, if any operand is a NaN.
    #[inline]
    pub(super) fn propagate(&self, operands: &[u64]) -> Option<u64> {
        if !operands.iter().any(|&bits| self.format.is_nan(bits)) {
            return None;
        }
        let ordered =
            self.policy.nan_order.indices().into_iter().filter_map(|index| operands.get(index));
        let mut nans = ordered.copied().filter(|&bits| self.format.is_nan(bits));
        let signalling = nans
            .clone()
            .find(|&bits| self.policy.signalling_wins && self.format.is_signalling(bits));
        signalling.or_else(|| nans.next()).map(|nan| self.pass_nan(nan))
    }
}
