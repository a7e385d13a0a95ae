//! Converts between f32 and the 8-bit formats of machine learning.
//!
//! They are no [`Format`]s, since nothing computes in them and most have no infinity.

use super::{Exact, Format, Rounding};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float8 {
    /// e5m2, which AMD calls bf8. Otherwise e4m3, which it calls fp8.
    pub is_wide: bool,
    /// gfx942's kind, whose only special value is a NaN in the place of -0. Otherwise that of the
    /// Open Compute Project.
    pub is_fnuz: bool,
}

const SIGN: u64 = 0x80;
const SINGLE: Format = Format::F32;

impl Float8 {
    /// How an instruction's constant operand names it.
    pub fn number(self) -> u64 {
        u64::from(self.is_wide) | u64::from(self.is_fnuz) << 1
    }

    pub fn numbered(number: u64) -> Self {
        Self { is_wide: number & 1 != 0, is_fnuz: number & 2 != 0 }
    }

    /// Whether a processor, as LLVM names it, has gfx942's kind.
    pub fn is_fnuz_on(processor: &str) -> bool {
        processor.starts_with("gfx94")
    }

    fn fraction_bits(self) -> i32 {
        if self.is_wide { 2 } else { 3 }
    }

    /// That of the smallest normal number.
    fn least_exponent(self) -> i32 {
        (if self.is_wide { -14 } else { -6 }) - i32::from(self.is_fnuz)
    }

    pub fn max_finite(self) -> u64 {
        match (self.is_fnuz, self.is_wide) {
            (true, _) => 0x7f,
            (false, false) => 0x7e,
            (false, true) => 0x7b,
        }
    }

    /// The f32 with the value of a word's lowest byte.
    pub fn widen(self, bits: u64) -> u64 {
        let (negative, magnitude) = (bits & SIGN != 0, bits & (SIGN - 1));
        if self.is_wide && magnitude == self.max_finite() + 1 {
            return SINGLE.sign(negative) | SINGLE.infinity();
        } else if magnitude > self.max_finite() || (self.is_fnuz && negative && magnitude == 0) {
            return SINGLE.quiet_nan();
        }
        let above_least = (magnitude >> self.fraction_bits()).saturating_sub(1);
        let significand = (magnitude - (above_least << self.fraction_bits())).into();
        let exponent = self.least_exponent() + above_least as i32 - self.fraction_bits();
        Exact { negative, significand, exponent }.round(SINGLE, Rounding::NearestEven)
    }

    /// The nearest to an f32, unless that is no finite number of this format.
    pub fn nearest(self, single: u64) -> Option<u64> {
        SINGLE.is_finite(single).then_some(())?;
        let exact = Exact::of(SINGLE, single);
        let least = self.least_exponent();
        let binade = if exact.significand == 0 { least } else { exact.magnitude().max(least) };
        let units = exact.in_units(binade - self.fraction_bits(), Rounding::NearestEven) as u64;
        let magnitude = (((binade - least) as u64) << self.fraction_bits()) + units;
        let is_negative = exact.negative && (magnitude != 0 || !self.is_fnuz);
        (magnitude <= self.max_finite()).then_some((SIGN * u64::from(is_negative)) | magnitude)
    }

    /// The same for any f32. What is too large becomes an infinity, or a NaN where there is none.
    pub fn narrow(self, single: u64) -> u64 {
        let sign = SIGN * u64::from(SINGLE.is_negative(single));
        self.nearest(single).unwrap_or(match self.is_fnuz {
            true => SIGN,
            false if SINGLE.is_nan(single) => sign | 0x7f,
            false => sign | (self.max_finite() + 1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_its_published_limits_and_rounds_ties_to_even() {
        let limits = [(448.0, -9), (57344.0, -16), (240.0, -10), (57344.0, -17)];
        for (number, (largest, least)) in (0..).zip(limits) {
            let format = Float8::numbered(number);
            let value = |bits| SINGLE.to_f64(format.widen(bits));
            assert_eq!([value(format.max_finite()), value(1)], [largest, 2f64.powi(least)]);
            assert_eq!(format.nearest(SINGLE.nearest(largest * 1.2)), None);
            for low in 0..format.max_finite() {
                let tie = SINGLE.nearest((value(low) + value(low + 1)) / 2.0);
                let rounded = [tie - 1, tie, tie + 1].map(|bits| format.narrow(bits));
                assert_eq!(rounded, [low, low + (low & 1), low + 1]);
                assert_eq!(format.narrow(format.widen(SIGN | (low + 1))), SIGN | (low + 1));
            }
            assert_eq!(format.narrow(SINGLE.sign_bit()), if format.is_fnuz { 0 } else { SIGN });
            assert!(value(format.narrow(SINGLE.quiet_nan())).is_nan());
        }
    }
}
