//! Derives the constants and tests of each IEEE 754 binary format from its field widths.

use crate::words::words;

words! {
    /// The last is bfloat: the top half of an f32.
    pub enum Format { F16, F32, F64, Bf16 }
}

impl Format {
    /// Those that WGSL has, and that Vulkan has float controls for.
    pub const OF_SHADERS: &[Self] = &[Self::F16, Self::F32, Self::F64];

    pub const fn width(self) -> u32 {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::F32 => 23,
            Self::F64 => 52,
            Self::Bf16 => 7,
        }
    }

    /// Also the largest exponent of a finite value.
    pub const fn bias(self) -> i32 {
        (1 << (self.width() - self.fraction_bits() - 2)) - 1
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// Also the mask of the exponent field.
    pub const fn infinity(self) -> u64 {
        self.sign_bit() - self.min_normal()
    }

    pub const fn min_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub const fn max_finite(self) -> u64 {
        self.infinity() - 1
    }

    pub const fn quiet_bit(self) -> u64 {
        self.min_normal() >> 1
    }

    pub const fn quiet_nan(self) -> u64 {
        self.infinity() | self.quiet_bit()
    }

    pub const fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits()
    }

    pub const fn sign(self, negative: bool) -> u64 {
        if negative { self.sign_bit() } else { 0 }
    }

    pub const fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    pub const fn fraction(self, bits: u64) -> u64 {
        bits & (self.min_normal() - 1)
    }

    pub const fn exponent_field(self, bits: u64) -> i32 {
        (self.magnitude(bits) >> self.fraction_bits()) as i32
    }

    pub const fn is_negative(self, bits: u64) -> bool {
        bits & self.sign_bit() != 0
    }

    pub const fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub const fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub const fn is_infinite(self, bits: u64) -> bool {
        self.magnitude(bits) == self.infinity()
    }

    pub const fn is_finite(self, bits: u64) -> bool {
        self.magnitude(bits) < self.infinity()
    }

    pub const fn is_zero(self, bits: u64) -> bool {
        self.magnitude(bits) == 0
    }

    pub const fn is_subnormal(self, bits: u64) -> bool {
        self.magnitude(bits).wrapping_sub(1) < self.min_normal() - 1
    }

    pub const fn is_normal(self, bits: u64) -> bool {
        self.is_finite(bits) && self.magnitude(bits) >= self.min_normal()
    }

    /// The position of `bits` in IEEE total order: +0 is 0 and -0 is -1.
    pub const fn rank(self, bits: u64) -> i64 {
        let magnitude = self.magnitude(bits) as i64;
        if self.is_negative(bits) { !magnitude } else { magnitude }
    }

    pub const fn at_rank(self, rank: i64) -> u64 {
        if rank < 0 { self.sign_bit() | !rank as u64 } else { rank as u64 }
    }

    /// How many representable steps apart two numbers are. The zeros count as one point.
    pub const fn ulp_distance(self, a: u64, b: u64) -> u64 {
        let x = self.magnitude(a);
        let y = self.magnitude(b);
        if self.is_negative(a) == self.is_negative(b) { x.abs_diff(y) } else { x + y }
    }
}
