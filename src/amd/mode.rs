//! The mode register selects how floats are rounded and flushed, and this file says what it means.

use super::chips::Generation;
use crate::float::{Format, Rounding};
use crate::softfloat::{Fpu, GeneratedNan, MinMaxNan, OutputFlush, Policy};
use crate::words::words;

/// The register's low ten bits. Each field has one part for f32, and one for f16 and f64 together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModeRegister(pub u32);

/// In the order of their codes.
const ROUNDINGS: [Rounding; 4] =
    [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];
const DENORMALS: u32 = 4;
const DX10_CLAMP: u32 = 8;
const IEEE: u32 = 9;

fn offset(format: Format) -> u32 {
    if format == Format::F32 { 0 } else { 2 }
}

impl ModeRegister {
    /// The bits that the emulator knows.
    pub const KNOWN: u32 = (1 << 10) - 1;

    /// What LLVM's functions and kernels start with, unless their attributes say otherwise: round
    /// to nearest, keep subnormals, IEEE mode and DX10 clamp.
    pub const LLVM: Self = Self(0x3f0);

    /// What RADV's shaders start with, unless they declare otherwise: f32 flushes, no IEEE mode.
    pub const RADV: Self = Self(0x1c0);

    /// From the two-bit codes for f32, and for the other widths.
    pub fn new(rounding: [u32; 2], denormals: [u32; 2], is_ieee: bool, dx10_clamp: bool) -> Self {
        let field = |[single, other]: [u32; 2]| single & 3 | (other & 3) << 2;
        let flags = u32::from(is_ieee) << IEEE | u32::from(dx10_clamp) << DX10_CLAMP;
        Self(field(rounding) | field(denormals) << DENORMALS | flags)
    }

    pub fn with_field(self, offset: u32, size: u32, value: u32) -> Self {
        let mask = (((1u64 << size) - 1) << offset) as u32;
        Self(self.0 & !mask | value << offset & mask)
    }

    pub fn with_rounding(self, format: Format, rounding: Rounding) -> Self {
        let code = ROUNDINGS.iter().position(|&known| known == rounding).unwrap_or(0);
        self.with_field(offset(format), 2, code as u32)
    }

    pub fn keeping_subnormals(self, format: Format, keeps: bool) -> Self {
        self.with_field(DENORMALS + offset(format), 2, if keeps { 3 } else { 0 })
    }

    fn bit(self, at: u32) -> bool {
        self.0 >> at & 1 == 1
    }

    pub fn is_ieee(self) -> bool {
        self.bit(IEEE)
    }

    /// gfx12 has no such bit, and always does.
    pub fn clamps_nan_to_zero(self, generation: Generation) -> bool {
        generation >= Generation::Gfx12 || self.bit(DX10_CLAMP)
    }

    pub fn fpu(self, format: Format, generation: Generation) -> Fpu {
        let denormals = DENORMALS + offset(format);
        // gfx7 has f16 only in conversions, which keep subnormals in every mode.
        let keeps = |at| self.bit(at) || (generation == Generation::Gfx7 && format == Format::F16);
        let signals = self.is_ieee() && generation < Generation::Gfx12;
        let policy = Policy {
            rounding: ROUNDINGS[(self.0 >> offset(format) & 3) as usize],
            flush_inputs: !keeps(denormals),
            flush_outputs: match keeps(denormals + 1) {
                true => OutputFlush::Never,
                false => OutputFlush::AfterUnboundedRounding,
            },
            generated_nan: GeneratedNan::Negative,
            quiet: self.is_ieee() || generation >= Generation::Gfx12,
            sub_flips_nan: true,
            invalid_product_wins: true,
            min_max_nan: match signals {
                true => MinMaxNan::NumberUnlessSignalling,
                false => MinMaxNan::Number,
            },
            fract_below_one: true,
            ..Policy::IEEE
        };
        Fpu { format, policy }
    }
}

words! {
    /// In the order of their codes.
    pub enum Round { Nearest, Up, Down, Zero }
}

words! {
    pub enum Denormals { Keep, Flush }
}

/// A mode as a person chooses it, the same for every width.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct ModeSettings {
    pub round: Round,
    pub denormals: Denormals,
    pub ieee: bool,
    pub dx10_clamp: bool,
}

impl ModeSettings {
    pub fn register(self) -> ModeRegister {
        let denormals = if self.denormals == Denormals::Keep { 3 } else { 0 };
        ModeRegister::new([self.round as u32; 2], [denormals; 2], self.ieee, self.dx10_clamp)
    }
}
