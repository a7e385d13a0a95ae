//! The mode register, and the arithmetic that it selects.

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

    pub fn with_field(self, offset: u32, size: u32, value: u32) -> Self {
        let mask = (((1u64 << size) - 1) << offset) as u32;
        Self(self.0 & !mask | value << offset & mask)
    }

    pub fn with_rounding(self, format: Format, rounding: Rounding) -> Self {
        let code = ROUNDINGS.iter().position(|&known| known == rounding).unwrap_or(0);
        self.with_field(offset(format), 2, code as u32)
    }

    pub fn keeping_subnormals(self, format: Format, inputs: bool, outputs: bool) -> Self {
        self.with_field(DENORMALS + offset(format), 2, u32::from(inputs) | u32::from(outputs) << 1)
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
            min_max_nan: if signals {
                MinMaxNan::NumberUnlessSignalling
            } else {
                MinMaxNan::Number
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
        let keeps = self.denormals == Denormals::Keep;
        let set = |register: ModeRegister, format| {
            let rounded = register.with_rounding(format, ROUNDINGS[self.round as usize]);
            rounded.keeping_subnormals(format, keeps, keeps)
        };
        let bits =
            ModeRegister(u32::from(self.ieee) << IEEE | u32::from(self.dx10_clamp) << DX10_CLAMP);
        [Format::F32, Format::F64].into_iter().fold(bits, set)
    }
}
