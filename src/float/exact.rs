//! Holds finite numbers before they are rounded, and the one routine that rounds them.

use super::Format;
use crate::words::words;

words! {
    pub enum Rounding { NearestEven, TowardZero, Up, Down }
}

/// `significand * 2^exponent`. An inexact value has its lowest bit set, far below any bit that
/// rounding keeps, so that it can never look like a tie.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Exact {
    /// `bits` must be finite.
    #[inline]
    pub fn of(format: Format, bits: u64) -> Self {
        let field = format.exponent_field(bits);
        let hidden = if field == 0 { 0 } else { format.min_normal() };
        Self {
            negative: format.is_negative(bits),
            significand: (format.fraction(bits) | hidden).into(),
            exponent: field.max(1) - format.bias() - format.fraction_bits() as i32,
        }
    }

    pub fn integer(value: i128) -> Self {
        Self { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 }
    }

    /// The exponent of the leading bit. The value must not be zero.
    pub fn magnitude(self) -> i32 {
        self.exponent + self.significand.ilog2() as i32
    }

    /// The same value with its leading bit at position `top`, which must not be below it.
    pub fn aligned(self, top: u32) -> Self {
        let shift = top - self.significand.ilog2();
        Self {
            significand: self.significand << shift,
            exponent: self.exponent - shift as i32,
            ..self
        }
    }

    /// The magnitude in units of `2^unit`, rounded to a whole number.
    #[inline]
    pub fn in_units(self, unit: i32, rounding: Rounding) -> u128 {
        let shift = unit - self.exponent;
        if shift <= 0 {
            return self.significand << -shift;
        }
        let (kept, rest) = match shift {
            1..128 => (self.significand >> shift, self.significand << (128 - shift)),
            128 => (0, self.significand),
            _ => (0, u128::from(self.significand != 0)),
        };
        const HALF: u128 = 1 << 127;
        let away = match rounding {
            Rounding::NearestEven => rest > HALF || (rest == HALF && kept & 1 == 1),
            Rounding::TowardZero => false,
            Rounding::Up => rest != 0 && !self.negative,
            Rounding::Down => rest != 0 && self.negative,
        };
        kept + u128::from(away)
    }

    #[inline]
    pub fn round(self, format: Format, rounding: Rounding) -> u64 {
        let sign = format.sign(self.negative);
        if self.significand == 0 {
            return sign;
        }
        let binade = self.magnitude().max(1 - format.bias());
        if binade > format.bias() {
            let to_infinity = match rounding {
                Rounding::NearestEven => true,
                Rounding::TowardZero => false,
                Rounding::Up => !self.negative,
                Rounding::Down => self.negative,
            };
            return sign | (format.max_finite() + u64::from(to_infinity));
        }
        let units = self.in_units(binade - format.fraction_bits() as i32, rounding) as u64;
        // The hidden bit, and any carry out of the fraction, add into the exponent field.
        sign | ((((binade + format.bias() - 1) as u64) << format.fraction_bits()) + units)
    }
}

impl Format {
    /// The same number as a host double, exactly. A NaN loses its payload.
    #[inline]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::Bf16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F16 if self.is_nan(bits) => f64::NAN,
            Self::F16 => {
                let sign = if self.is_negative(bits) { -1.0 } else { 1.0 };
                if self.is_infinite(bits) {
                    return sign * f64::INFINITY;
                }
                let exact = Exact::of(self, bits);
                let scale = f64::from_bits(((1023 + exact.exponent) as u64) << 52);
                sign * exact.significand as u32 as f64 * scale
            }
        }
    }

    /// A host double, rounded once.
    pub fn round_f64(self, value: f64, rounding: Rounding) -> u64 {
        if value.is_nan() {
            self.quiet_nan()
        } else if value.is_infinite() {
            self.sign(value < 0.0) | self.infinity()
        } else {
            Exact::of(Self::F64, value.to_bits()).round(self, rounding)
        }
    }

    pub fn nearest(self, value: f64) -> u64 {
        self.round_f64(value, Rounding::NearestEven)
    }
}
