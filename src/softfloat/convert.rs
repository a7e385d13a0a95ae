//! Converts between formats, and to and from integers.

use super::{Fpu, IntegerNan, IntegerOverflow};
use crate::float::{Exact, Format, Rounding, Scalar};

/// A finite float's whole part, or past every integer's range for any other.
pub fn whole_part(format: Format, bits: u64) -> i128 {
    let exact = Exact::of(format, bits);
    let is_huge = !format.is_finite(bits) || exact.exponent > 64;
    let whole = if is_huge { i128::MAX } else { exact.in_units(0, Rounding::TowardZero) as i128 };
    if exact.negative { -whole } else { whole }
}

impl Fpu {
    /// Converts from this unit's format. A NaN keeps its sign and the top of its payload.
    pub fn to_format(self, a: u64, format: Format) -> u64 {
        let from = self.format;
        let target = Self { format, ..self };
        if self.policy.narrows_twice && (from, format) == (Format::F64, Format::F16) {
            let single = self.to_format(a, Format::F32);
            return Self { format: Format::F32, ..self }.to_format(single, format);
        }
        let sign = format.sign(from.is_negative(a));
        if from.is_nan(a) {
            let payload =
                (from.fraction(a) << (64 - from.fraction_bits())) >> (64 - format.fraction_bits());
            target.pass_nan(
                sign | format.infinity() | if payload == 0 { format.quiet_bit() } else { payload },
            )
        } else if from.is_infinite(a) {
            sign | format.infinity()
        } else {
            target.finish(Exact::of(from, self.input(a)))
        }
    }

    pub fn round_integer(&self, value: i128) -> u64 {
        self.finish(Exact::integer(value))
    }

    pub fn to_integer(self, a: u64, to: Scalar) -> u64 {
        let f = self.format;
        let (least, most) = to.limits(to.is_signed()).into_inner();
        let truncated = |bits| whole_part(f, bits);
        let common = |limit| truncated(Exact::integer(limit).round(f, Rounding::TowardZero));
        let (low, high) = match self.policy.integer_overflow {
            IntegerOverflow::LastCommon => (common(least), common(most)),
            IntegerOverflow::Saturate => (least, most),
            IntegerOverflow::Smallest => (least, least),
        };
        let value = match (f.is_nan(a), self.policy.integer_nan) {
            (true, IntegerNan::Zero) => 0,
            (true, IntegerNan::Smallest) => low,
            (true, IntegerNan::Largest) => high,
            _ => match truncated(a) {
                value if value < least => low,
                value if value > most => high,
                value => value,
            },
        };
        value as u64 & to.mask()
    }
}
