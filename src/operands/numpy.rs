//! Reads NumPy's `.npy` files of numbers.

use crate::error::{Result, bad_input};
use crate::files::read_bytes;
use crate::float::{Format, Scalar, decimal, hex_float, parse_scalar};
use npyz::{DType, NpyFile, Order};
use std::path::Path;

const LIMIT: u64 = 64 << 20;

pub struct NumpyArray {
    pub shape: Vec<usize>,
    scalar: Scalar,
    /// With the last index running fastest.
    pub bits: Vec<u64>,
}

pub fn is_numpy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

fn numbers(file: NpyFile<&[u8]>) -> std::io::Result<(Scalar, Vec<u64>)> {
    macro_rules! all {
        ($ty:ty, $scalar:expr, $bits:expr) => {
            (
                $scalar.into(),
                file.data::<$ty>()
                    .map_err(std::io::Error::other)?
                    .map(|value| value.map($bits))
                    .collect::<Result<_, _>>()?,
            )
        };
    }
    let code = if let DType::Plain(ty) = file.dtype() { ty.to_string() } else { String::new() };
    Ok(match code.get(1..).unwrap_or_default() {
        "f2" => all!(npyz::half::f16, Format::F16, |value| value.to_bits().into()),
        "f4" => all!(f32, Format::F32, |value| value.to_bits().into()),
        "f8" => all!(f64, Format::F64, f64::to_bits),
        "i1" => all!(i8, Scalar::I64, |value| value as u64),
        "i2" => all!(i16, Scalar::I64, |value| value as u64),
        "i4" => all!(i32, Scalar::I64, |value| value as u64),
        "i8" => all!(i64, Scalar::I64, |value| value as u64),
        "u1" => all!(u8, Scalar::U64, u64::from),
        "u2" => all!(u16, Scalar::U64, u64::from),
        "u4" => all!(u32, Scalar::U64, u64::from),
        "u8" => all!(u64, Scalar::U64, u64::from),
        "b1" => all!(bool, Scalar::U64, u64::from),
        _ => return Err(std::io::Error::other("its elements are no plain floats or integers")),
    })
}

impl NumpyArray {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read_bytes(path, LIMIT)?;
        let read = || {
            let file = NpyFile::new(&bytes[..])?;
            let (shape, order): (Vec<_>, _) =
                (file.shape().iter().map(|&length| length as usize).collect(), file.order());
            let (scalar, stored) = numbers(file)?;
            // In Fortran's order the first index runs fastest.
            let place = |at: usize| {
                shape
                    .iter()
                    .rev()
                    .fold((0, at), |(place, rest), length| {
                        (place * length + rest % length, rest / length)
                    })
                    .0
            };
            let bits = if order == Order::Fortran {
                (0..stored.len()).map(|at| stored[place(at)]).collect()
            } else {
                stored
            };
            Ok(Self { shape, scalar, bits })
        };
        let read =
            crate::panics::quietly(|| read().map_err(|error: std::io::Error| error.to_string()))
                .flatten();
        read.map_err(|why| bad_input!("{} cannot be read as NumPy's .npy: {why}", path.display()))
    }

    /// As it would be typed.
    pub fn text(&self, bits: u64) -> String {
        match self.scalar.format().filter(|format| format.is_finite(bits)) {
            Some(format) => hex_float(format, bits),
            None => decimal(self.scalar, bits),
        }
    }

    /// One of its numbers as an operand.
    pub fn converted(&self, bits: u64, to: Scalar) -> Result<u64> {
        if to == self.scalar { Ok(bits) } else { parse_scalar(&self.text(bits), to) }
    }
}
