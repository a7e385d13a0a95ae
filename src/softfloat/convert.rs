//! Conversions between formats and to and from integers.

use super::{Fpu, IntegerNan, IntegerOverflow};
use crate::float::{Exact, Format, Rounding, Scalar};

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
        let limit = |rank| to.integer(to.at_rank(rank));
        let least = limit(to.ranks().0);
        let most = limit(to.ranks().1);
        let truncated = |bits| {
            let x = Exact::of(f, bits);
            let huge = f.is_infinite(bits) || x.exponent > 64;
            let whole = if huge { i128::MAX } else { x.in_units(0, Rounding::TowardZero) as i128 };
            if x.negative { -whole } else { whole }
        };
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
