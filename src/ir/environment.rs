//! Describes the floating-point environment that a function asks for, such as its denormal modes.

use super::Instruction;
use crate::float::Format;
use crate::softfloat::{FlushedZero, OutputFlush, Policy};
use crate::vocabulary::Mode;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// What becomes of subnormal operands, or of subnormal results.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum DenormalKind {
    #[default]
    Ieee,
    #[strum(to_string = "preserve-sign", serialize = "preservesign")]
    PreserveSign,
    #[strum(to_string = "positive-zero", serialize = "positivezero")]
    PositiveZero,
    /// Whatever the caller has set. The emulator keeps them.
    Dynamic,
}

impl DenormalKind {
    pub fn flushes(self) -> bool {
        matches!(self, Self::PreserveSign | Self::PositiveZero)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DenormalMode {
    pub output: DenormalKind,
    pub input: DenormalKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment {
    pub general: DenormalMode,
    /// f32's, if it has its own.
    pub single: Option<DenormalMode>,
    /// The chip's IEEE mode, without which nothing quiets a signalling NaN.
    pub is_ieee: bool,
    pub has_dx10_clamp: bool,
}

impl Environment {
    /// That of a function with no attribute, unless it is a shader.
    pub const USUAL: Self = Self {
        general: DenormalMode { output: DenormalKind::Ieee, input: DenormalKind::Ieee },
        single: None,
        is_ieee: true,
        has_dx10_clamp: true,
    };

    pub fn denormals(&self, format: Format) -> DenormalMode {
        match (format, self.single) {
            (Format::F32, Some(single)) => single,
            // LLVM gives it the general mode, and AMDGPU computes it in f32.
            (Format::Bf16, Some(single)) if single != self.general => {
                DenormalMode { output: DenormalKind::Dynamic, input: DenormalKind::Dynamic }
            }
            _ => self.general,
        }
    }

    /// `preserve` and `flush` take the place of the function's own denormal modes.
    pub fn in_mode(self, mode: Mode) -> Self {
        let both = match mode {
            Mode::Preserve => DenormalKind::Ieee,
            Mode::Flush => DenormalKind::PreserveSign,
            _ => return self,
        };
        Self { general: DenormalMode { output: both, input: both }, single: None, ..self }
    }

    pub fn is_ieee_on_subnormals(&self) -> bool {
        [Format::F32, Format::F64].map(|format| self.denormals(format))
            == [DenormalMode::default(); 2]
    }

    /// The arithmetic that an instruction has in it.
    pub fn policy(&self, instruction: &Instruction) -> Policy {
        if instruction.op().is_none_or(|op| op.keeps_bits()) {
            return Policy::IEEE;
        }
        let DenormalMode { output, input } = self.denormals(instruction.format());
        let flushes_result =
            instruction.to().format().is_some_and(|to| self.denormals(to).output.flushes());
        let is_positive = [output, input].contains(&DenormalKind::PositiveZero);
        Policy {
            flush_inputs: input.flushes(),
            flush_outputs: if flushes_result {
                OutputFlush::AfterRounding
            } else {
                OutputFlush::Never
            },
            flushed_zero: if is_positive { FlushedZero::Positive } else { FlushedZero::KeepsSign },
            ..Policy::IEEE
        }
    }
}
