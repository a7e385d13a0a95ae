//! Writes numbers as text: in decimal, as hex floats, or with their bits and class.

use super::{Class, Exact, Format, Scalar, Value, parse_scalar};
use crate::words::join;

/// The shortest decimal that reads back as the same bits. A NaN shows only its sign.
pub fn decimal(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        None if scalar == Scalar::Bool => (bits != 0).to_string(),
        None => scalar.integer(bits).to_string(),
        Some(format) if format.is_nan(bits) => {
            if format.is_negative(bits) { "-nan" } else { "nan" }.into()
        }
        Some(Format::F64) => format!("{:?}", f64::from_bits(bits)),
        Some(Format::F32) => format!("{:?}", f32::from_bits(bits as u32)),
        Some(format @ (Format::F16 | Format::Bf16)) => {
            let exact = format.to_f64(bits);
            let short = (0..5)
                .map(|digits| format!("{exact:.digits$e}"))
                .find(|text| parse_scalar(text, scalar).is_ok_and(|back| back == bits));
            // An integer is shown whole: 65504 is known by that name, not as 65500.
            let short = if exact.fract() == 0.0 && exact.abs() < 1e6 {
                None
            } else {
                short.and_then(|text| text.parse().ok())
            };
            format!("{:?}", short.unwrap_or(exact))
        }
    }
}

/// An exact hex float, such as `-0x1.8p-3`, of anything but a NaN.
pub fn hex_float(format: Format, bits: u64) -> String {
    let sign = if format.is_negative(bits) { "-" } else { "" };
    if format.is_infinite(bits) {
        return format!("{sign}inf");
    }
    if format.is_zero(bits) {
        return format!("{sign}0x0p0");
    }
    let exact = Exact::of(format, bits).aligned(52);
    let fraction = format!(".{:013x}", exact.significand - (1 << 52));
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}0x1{fraction}p{}", exact.magnitude())
}

/// Such as `0x7fc00000 (nan, qnan)` or `0x3f800000 (1.0, +normal)`.
pub fn describe(value: &Value) -> String {
    let scalar = value.ty.scalar;
    let number = |&bits: &u64| decimal(scalar, bits);
    match value.bits() {
        [bits] => {
            let class =
                scalar.format().map_or(scalar.to_string(), |f| Class::of(f, *bits).to_string());
            format!("{} ({}, {class})", scalar.hex(*bits), number(bits))
        }
        lanes => {
            let bits = join(lanes.iter().map(|&bits| scalar.hex(bits)), ", ");
            format!("[{bits}] ({})", join(lanes.iter().map(number), ", "))
        }
    }
}

/// A short decimal, if one is exact.
pub fn exact_decimal(format: Format, bits: u64) -> Option<String> {
    let value = format.to_f64(bits);
    (value.abs() < 1e6 && (value * 16.0).fract() == 0.0).then(|| format!("{value:?}"))
}
