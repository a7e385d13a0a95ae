//! States how close to the exact value WGSL requires each operation to be.

use crate::float::Format;

#[derive(Clone, Copy)]
pub enum Accuracy {
    /// Bits are moved or combined: nothing rounds or flushes.
    Bits,
    /// The defined result, though subnormals may flush.
    Correct,
    /// The exact value or either neighbour.
    Rounded,
    Bounded(Bound),
    /// As accurate as this formula, or within this absolute error in f16 and in f32.
    Inherited([f64; 2]),
    /// Whatever this formula can give, and nothing else.
    Spelled,
    /// As accurate as the reference's own formula, which may be rearranged.
    Formula,
    /// Whatever the reference's own formula can give, and nothing else.
    Defined,
}

#[derive(Clone, Copy)]
pub struct Bound {
    /// The exact value, to double precision.
    pub ideal: fn(f64, f64) -> f64,
    /// `None` outside the domain for which there is a bound.
    pub tolerance: fn(Format, f64, f64) -> Option<Tolerance>,
}

#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    Ulp(f64),
    Absolute(f64),
}

impl Tolerance {
    /// The permitted error, where one ULP is `gap`.
    #[inline]
    pub fn at(self, format: Format, gap: f64) -> f64 {
        match self {
            // Vulkan asks no more of f64 than the precision of f32.
            Self::Ulp(ulps) if format == Format::F64 => ulps * f64::from(1 << 29) * gap,
            Self::Ulp(ulps) => ulps * gap,
            Self::Absolute(error) => error,
        }
    }
}

fn by_width(format: Format, half: f64, single: f64) -> f64 {
    if format == Format::F16 { half } else { single }
}

fn is_safe_divisor(format: Format, value: f64) -> bool {
    // Vulkan states no range for f64, beyond that it is as good as f32.
    let format = format.min(Format::F32);
    let least = format.to_f64(format.min_normal());
    (least..=1.0 / least).contains(&value.abs())
}

pub fn division(format: Format, _: f64, divisor: f64) -> Option<Tolerance> {
    is_safe_divisor(format, divisor).then_some(Tolerance::Ulp(2.5))
}

pub fn unpacking(_: Format, _: f64, _: f64) -> Option<Tolerance> {
    Some(Tolerance::Ulp(3.0))
}

pub fn inverse_root(_: Format, _: f64, _: f64) -> Option<Tolerance> {
    Some(Tolerance::Ulp(2.0))
}

pub fn exponential(format: Format, x: f64, _: f64) -> Option<Tolerance> {
    Some(Tolerance::Ulp(by_width(format, 1.0, 3.0) + 2.0 * x.abs()))
}

pub fn logarithm(format: Format, x: f64, _: f64) -> Option<Tolerance> {
    let near_one = Tolerance::Absolute(1.0 / by_width(format, 128.0, 2_097_152.0));
    Some(if (0.5..=2.0).contains(&x) { near_one } else { Tolerance::Ulp(3.0) })
}

pub fn sine(format: Format, x: f64, _: f64) -> Option<Tolerance> {
    (x.abs() <= std::f64::consts::PI)
        .then(|| Tolerance::Absolute(1.0 / by_width(format, 128.0, 2048.0)))
}

pub fn arctangent(format: Format, _: f64, _: f64) -> Option<Tolerance> {
    Some(Tolerance::Ulp(by_width(format, 5.0, 4096.0)))
}

pub fn arctangent2(format: Format, y: f64, x: f64) -> Option<Tolerance> {
    let in_domain = is_safe_divisor(format, x) && y.abs() >= format.to_f64(format.min_normal());
    if in_domain { arctangent(format, y, x) } else { None }
}
