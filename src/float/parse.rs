//! Reads operands as people type them. A decimal is rounded once, straight to its type.

use super::{Exact, Format, Hex, Rounding, Scalar, Type, Value};
use crate::error::{Result, bad_input, excerpt};
use num_bigint::BigUint;

/// Longer than the 767 significant digits that can decide a double's rounding, and its zeros.
pub const LONGEST_NUMBER: usize = 2000;

/// A scalar, or a vector as `1,2,3`, `(1, 2, 3)` or `vec3(1, 2, 3)`. One number fills every lane.
pub fn parse_value(text: &str, ty: Type) -> Result<Value> {
    if ty.lanes == 1 {
        return Ok(Value::new(ty, &[parse_scalar(text, ty.scalar)?]));
    }
    let inner = text.trim().strip_suffix([')', ']']).and_then(|rest| rest.split_once(['(', '[']));
    let lanes = inner.map_or(text, |(_, inner)| inner).split(',');
    match lanes.map(|lane| parse_scalar(lane, ty.scalar)).collect::<Result<Vec<_>>>()?[..] {
        [one] => Ok(Value::new(ty, &[one; super::MOST_LANES])),
        ref all if all.len() == ty.lanes => Ok(Value::new(ty, all)),
        ref all => Err(bad_input!(
            "`{}` has {} lanes, but {ty} has {}",
            excerpt(text),
            all.len(),
            ty.lanes
        )),
    }
}

impl Hex {
    pub fn value(&self, ty: Type) -> Result<Value> {
        parse_value(&self.to_string(), ty)
    }
}

pub fn parse_scalar(text: &str, scalar: Scalar) -> Result<u64> {
    // Word processors and some spreadsheets write U+2212 for a minus.
    let clean = text.trim().to_lowercase().replace('_', "").replace('\u{2212}', "-");
    let shown = || excerpt(text.trim());
    if clean.len() > LONGEST_NUMBER {
        return Err(bad_input!("`{}` is over the limit of {LONGEST_NUMBER} characters", shown()));
    }
    if let Some(digits) = pattern_digits(&clean) {
        let bits = u64::from_str_radix(digits, 16).ok().filter(|bits| *bits <= scalar.mask());
        return bits.ok_or_else(|| {
            bad_input!(
                "the bit pattern `{}` is too wide for {scalar}, which has {} bits; shorten it \
                 or give another type",
                shown(),
                scalar.free_bits()
            )
        });
    }
    let Some(format) = scalar.format() else {
        return parse_integer(&clean, scalar)
            .ok_or_else(|| bad_input!("`{}` is not a value of type {scalar}", shown()));
    };
    let (negative, body) = split_sign(&clean);
    match parse_magnitude(body, format) {
        Ok(magnitude) => Ok(format.sign(negative) | magnitude),
        Err(why) => Err(bad_input!("`{}` {why}", shown())),
    }
}

/// A float without its sign. An error is the rest of a sentence about the text.
fn parse_magnitude(text: &str, format: Format) -> Result<u64, String> {
    match text {
        "inf" | "infinity" | "\u{221e}" => Ok(format.infinity()),
        "nan" | "qnan" => Ok(format.quiet_nan()),
        "snan" => Ok(format.infinity() | format.quiet_bit() >> 1),
        _ if pattern_digits(text).is_some() => {
            Err("is ambiguous: a bit pattern has no sign, and a hex float needs an exponent, \
                 as in -0x1p0"
                .into())
        }
        _ => match parse_number(text, format) {
            Some(bits) if format.is_finite(bits) => Ok(bits),
            Some(_) => Err(format!("overflows {format}; write `inf` if that is meant")),
            None => Err(format!(
                "is not a value of type {format}; write it as 1.5, -0, inf, nan, snan, 0x1.8p-3 \
                 or a bit pattern such as {}",
                Scalar::from(format).hex(format.one())
            )),
        },
    }
}

fn pattern_digits(text: &str) -> Option<&str> {
    text.strip_prefix("0x").filter(|digits| all_digits(digits, 16))
}

fn all_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_digit(radix))
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn parse_integer(text: &str, scalar: Scalar) -> Option<u64> {
    let value: i128 = match (text, scalar) {
        ("true", Scalar::Bool) => 1,
        ("false", Scalar::Bool) => 0,
        _ => {
            let bare = ["lu", "u", "i", ".0"].iter().find_map(|suffix| text.strip_suffix(suffix));
            bare.unwrap_or(text).parse().ok()?
        }
    };
    let bits = value as u64 & scalar.mask();
    (scalar.integer(bits) == value).then_some(bits)
}

/// An unsigned, lower-case decimal or hex number with an optional WGSL suffix, rounded to nearest.
pub fn parse_number(text: &str, format: Format) -> Option<u64> {
    if text.len() > LONGEST_NUMBER {
        return None;
    }
    let (radix, marker, text) =
        text.strip_prefix("0x").map_or((10, 'e', text), |hex| (16, 'p', hex));
    let can_have_suffix = radix == 10 || text.contains('p');
    let bare = ["lf", "f", "h"].iter().find_map(|suffix| text.strip_suffix(suffix));
    let text = if can_have_suffix { bare.unwrap_or(text) } else { text };
    let (mantissa, exponent) = text.split_once(marker).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let (negative_exponent, exponent) = split_sign(exponent);
    if !all_digits(&digits, radix) || !all_digits(exponent, 10) {
        return None;
    }
    // Past this, every number of the permitted length is zero or infinite.
    let limit = if radix == 10 { 2500 } else { 10_000 };
    let exponent =
        exponent.parse().unwrap_or(limit).min(limit) * if negative_exponent { -1 } else { 1 };
    let digits = BigUint::parse_bytes(digits.as_bytes(), radix)?;
    let places = fraction.len() as i32;
    let (twos, fives) = if radix == 10 {
        (exponent - places, exponent - places)
    } else {
        (exponent - 4 * places, 0)
    };
    let power = BigUint::from(5u8).pow(fives.unsigned_abs());
    let (top, bottom) = if fives < 0 { (digits, power) } else { (digits * power, 1u8.into()) };
    let shift = 100 + bottom.bits() as i32 - top.bits() as i32;
    let (top, bottom) = if shift < 0 { (top, bottom << -shift) } else { (top << shift, bottom) };
    let inexact = &top % &bottom != BigUint::ZERO;
    let significand = u128::try_from(top / bottom).ok()? | u128::from(inexact);
    let exact = Exact { negative: false, significand, exponent: twos - shift };
    Some(exact.round(format, Rounding::NearestEven))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::float::print::{decimal, hex_float};
    use Scalar::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
    use strum::VariantArray;

    #[test]
    fn spellings() {
        for (text, bits) in [
            ("1.5", 0x3fc0_0000),
            ("-0", 0x8000_0000),
            ("-Infinity", 0xff80_0000),
            ("NaN", 0x7fc0_0000),
            ("snan", 0x7fa0_0000),
            ("0x1.8p-3", 0x3e40_0000),
            ("0X3F80_0000", 0x3f80_0000),
            ("0x1f", 0x1f),
            ("1.0f", 0x3f80_0000),
            ("1E-999999999999", 0),
        ] {
            assert_eq!(parse_scalar(text, Scalar::F32).unwrap(), bits, "{text}");
        }
        for text in ["", ".", "1e", "--1", "-0x1", "0x100000000", "1e39", "1,5", "0x"] {
            assert!(parse_scalar(text, Scalar::F32).is_err(), "{text}");
        }
        assert_eq!(parse_scalar("-130", Scalar::I32).unwrap(), 0xffff_ff7e);
        assert!(parse_scalar("-1", Scalar::U32).is_err());
    }

    #[test]
    fn a_decimal_is_rounded_once() {
        // Through f32 or f64 these land on a tie, and then round down.
        assert_eq!(parse_scalar("1.00048828125000000000001", Scalar::F16).unwrap(), 0x3c01);
        assert_eq!(
            parse_scalar("1.000000059604644775390625001", Scalar::F32).unwrap(),
            0x3f80_0001
        );
    }

    #[test]
    fn decimals_agree_with_the_standard_library() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..20_000 {
            let text = format!(
                "{}.{}e{}",
                rng.random::<u16>(),
                rng.random::<u64>(),
                rng.random_range(-330..310)
            );
            assert_eq!(
                parse_number(&text, Format::F64),
                Some(text.parse::<f64>().unwrap().to_bits())
            );
            let single = text.parse::<f32>().unwrap().to_bits();
            assert_eq!(parse_number(&text, Format::F32), Some(single.into()));
        }
    }

    #[test]
    fn what_is_printed_parses_back() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        for &format in Format::VARIANTS {
            let scalar = Scalar::from(format);
            for _ in 0..5000 {
                let bits = rng.random::<u64>() & scalar.mask();
                assert_eq!(parse_scalar(&scalar.hex(bits), scalar).unwrap(), bits);
                if !format.is_nan(bits) {
                    assert_eq!(parse_scalar(&decimal(scalar, bits), scalar).unwrap(), bits);
                    assert_eq!(parse_scalar(&hex_float(format, bits), scalar).unwrap(), bits);
                }
            }
        }
    }

    #[test]
    fn garbage_is_refused_or_fits_the_type() {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        let alphabet: Vec<char> = "0019xXpe.-+_fhlu,() é".chars().collect();
        for _ in 0..50_000 {
            let length = rng.random_range(0..9);
            let text: String =
                (0..length).map(|_| alphabet[rng.random_range(0..alphabet.len())]).collect();
            let ty = Type::new(
                [F16, F32, F64, I32, U32, U64, Bool, I8, I16, I64][rng.random_range(0..10)],
                rng.random_range(1..3),
            );
            if let Ok(value) = parse_value(&text, ty) {
                assert!(value.bits().iter().all(|bits| *bits <= ty.scalar.mask()), "{text}");
            }
        }
    }
}
