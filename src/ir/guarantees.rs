//! Says what Vulkan's float controls guarantee of one instruction.

use crate::float::Rounding;
use crate::vocabulary::Mode;
use serde::{Deserialize, Serialize};

/// With none, a driver may assume that values are finite, rearrange, flush, and round either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guarantees(u16);

bitflags::bitflags! {
    impl Guarantees: u16 {
        const NANS = 1;
        const INFINITIES = 1 << 1;
        const ZERO_SIGN = 1 << 2;
        const NO_FUSION = 1 << 3;
        const NO_REASSOCIATION = 1 << 4;
        const NO_RECIPROCAL = 1 << 5;
        /// Those six are stated by float_controls2, and so bind conversions and GLSL's functions too.
        const CONTROLS2 = 1 << 6;
        const PRESERVE = 1 << 7;
        const FLUSH = 1 << 8;
        const NEAREST = 1 << 9;
        const TOWARD_ZERO = 1 << 10;
        const UP = 1 << 11;
        const DOWN = 1 << 12;
        /// The direction is the instruction's own, and no execution mode's.
        const OWN_ROUNDING = 1 << 13;
        /// This one takes away: the instruction may have a half's range and precision.
        const RELAXED = 1 << 14;
    }
}

impl Guarantees {
    /// What SignedZeroInfNanPreserve gives.
    pub const SPECIALS: Self = Self::NANS.union(Self::INFINITIES).union(Self::ZERO_SIGN);
    /// What NoContraction gives.
    pub const AS_WRITTEN: Self =
        Self::NO_FUSION.union(Self::NO_REASSOCIATION).union(Self::NO_RECIPROCAL);
    pub const STRICT: Self = Self::SPECIALS.union(Self::AS_WRITTEN);
    pub const ROUNDINGS: Self =
        Self::NEAREST.union(Self::TOWARD_ZERO).union(Self::UP).union(Self::DOWN);

    /// Any mode but `default` takes the place of a module's own controls.
    #[inline]
    pub fn in_mode(self, mode: Mode) -> Self {
        let stated = match mode {
            Mode::Default => return self,
            Mode::Strict => Self::STRICT,
            Mode::Preserve => Self::STRICT | Self::PRESERVE,
            Mode::Flush => Self::STRICT | Self::FLUSH,
            Mode::Rtz => Self::STRICT | Self::TOWARD_ZERO,
        };
        match self.contains(Self::OWN_ROUNDING) {
            true => (stated - Self::ROUNDINGS) | (self & (Self::ROUNDINGS | Self::RELAXED)),
            false => stated | (self & Self::RELAXED),
        }
    }

    #[inline]
    pub fn rounding(self) -> Option<Rounding> {
        match self & Self::ROUNDINGS {
            Self::NEAREST => Some(Rounding::NearestEven),
            Self::TOWARD_ZERO => Some(Rounding::TowardZero),
            Self::UP => Some(Rounding::Up),
            Self::DOWN => Some(Rounding::Down),
            _ => None,
        }
    }
}
