//! Sorts floating-point values into the classes of IEEE 754.

use super::Format;
use crate::words::words;

words! {
    /// In the bit order of LLVM's `is.fpclass` mask.
    pub enum Class {
        Snan,
        Qnan,
        #[serde(rename = "-inf")] #[strum(serialize = "-inf")] NegativeInfinity,
        #[serde(rename = "-normal")] #[strum(serialize = "-normal")] NegativeNormal,
        #[serde(rename = "-subnormal")] #[strum(serialize = "-subnormal")] NegativeSubnormal,
        #[serde(rename = "-zero")] #[strum(serialize = "-zero")] NegativeZero,
        #[serde(rename = "+zero")] #[strum(serialize = "+zero")] PositiveZero,
        #[serde(rename = "+subnormal")] #[strum(serialize = "+subnormal")] PositiveSubnormal,
        #[serde(rename = "+normal")] #[strum(serialize = "+normal")] PositiveNormal,
        #[serde(rename = "+inf")] #[strum(serialize = "+inf")] PositiveInfinity,
    }
}

words! {
    /// A class without its sign, from the most ordinary to the most special.
    pub enum Kind { Normal, Zero, Subnormal, Inf, Nan }
}

impl Class {
    pub fn of(format: Format, bits: u64) -> Self {
        match (Kind::of(format, bits), format.is_negative(bits)) {
            (Kind::Nan, _) if format.is_signalling(bits) => Self::Snan,
            (Kind::Nan, _) => Self::Qnan,
            (Kind::Inf, true) => Self::NegativeInfinity,
            (Kind::Inf, false) => Self::PositiveInfinity,
            (Kind::Normal, true) => Self::NegativeNormal,
            (Kind::Normal, false) => Self::PositiveNormal,
            (Kind::Subnormal, true) => Self::NegativeSubnormal,
            (Kind::Subnormal, false) => Self::PositiveSubnormal,
            (Kind::Zero, true) => Self::NegativeZero,
            (Kind::Zero, false) => Self::PositiveZero,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Snan | Self::Qnan => Kind::Nan,
            Self::NegativeInfinity | Self::PositiveInfinity => Kind::Inf,
            Self::NegativeNormal | Self::PositiveNormal => Kind::Normal,
            Self::NegativeSubnormal | Self::PositiveSubnormal => Kind::Subnormal,
            Self::NegativeZero | Self::PositiveZero => Kind::Zero,
        }
    }
}

impl Kind {
    pub fn of(format: Format, bits: u64) -> Self {
        match format.magnitude(bits) {
            0 => Self::Zero,
            magnitude if magnitude < format.min_normal() => Self::Subnormal,
            magnitude if magnitude < format.infinity() => Self::Normal,
            magnitude if magnitude == format.infinity() => Self::Inf,
            _ => Self::Nan,
        }
    }
}
