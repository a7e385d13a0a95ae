//! What a function's attributes say of the floating-point environment that it runs in.

use super::token::{Token, TokenKind};
use crate::float::Format;
use crate::softfloat::{FlushedZero, OutputFlush, Policy};
use crate::vocabulary::Mode;
use serde::{Deserialize, Serialize};

/// What becomes of subnormal operands, or of subnormal results.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Denormals {
    #[default]
    Ieee,
    #[strum(to_string = "preserve-sign", serialize = "preservesign")]
    PreserveSign,
    #[strum(to_string = "positive-zero", serialize = "positivezero")]
    PositiveZero,
    /// Whatever the caller has set. The emulator keeps them.
    Dynamic,
}

impl Denormals {
    pub fn flushes(self) -> bool {
        matches!(self, Self::PreserveSign | Self::PositiveZero)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DenormalMode {
    pub output: Denormals,
    pub input: Denormals,
}

impl DenormalMode {
    /// One word for both, or the output's and then the input's.
    pub(super) fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        match words.map(|word| word.trim().parse().ok()).collect::<Option<Vec<_>>>()?[..] {
            [both] => Some(Self { output: both, input: both }),
            [output, input] => Some(Self { output, input }),
            _ => None,
        }
    }
}

/// How a function says what becomes of its subnormals. An llc ignores the way that is not its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DenormalSyntax {
    /// Up to LLVM 22.
    Quoted,
    Fpenv,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment {
    pub(super) general: DenormalMode,
    /// f32's, if it has its own.
    pub(super) single: Option<DenormalMode>,
    /// The chip's IEEE mode, without which nothing quiets a signalling NaN.
    pub is_ieee: bool,
    pub has_dx10_clamp: bool,
}

/// The arithmetic of f16, f32 and f64.
pub type Policies = [Policy; 3];

impl Environment {
    pub fn denormals(&self, format: Format) -> DenormalMode {
        if format == Format::F32 { self.single.unwrap_or(self.general) } else { self.general }
    }

    /// `preserve` and `flush` take the place of the function's own denormal modes.
    pub fn in_mode(self, mode: Mode) -> Self {
        let both = match mode {
            Mode::Preserve => Denormals::Ieee,
            Mode::Flush => Denormals::PreserveSign,
            _ => return self,
        };
        Self { general: DenormalMode { output: both, input: both }, single: None, ..self }
    }

    pub fn is_ieee_on_subnormals(&self) -> bool {
        [Format::F32, Format::F64].map(|format| self.denormals(format))
            == [DenormalMode::default(); 2]
    }

    pub fn policies(&self) -> Policies {
        [Format::F16, Format::F32, Format::F64].map(|format| {
            let DenormalMode { output, input } = self.denormals(format);
            let is_positive = [output, input].contains(&Denormals::PositiveZero);
            Policy {
                flush_inputs: input.flushes(),
                flush_outputs: if output.flushes() {
                    OutputFlush::AfterRounding
                } else {
                    OutputFlush::Never
                },
                flushed_zero: if is_positive {
                    FlushedZero::Positive
                } else {
                    FlushedZero::KeepsSign
                },
                ..Policy::IEEE
            }
        })
    }

    /// The attributes of its denormal modes, each with a space before it. None for LLVM's default.
    pub fn attributes(&self, syntax: DenormalSyntax) -> String {
        let spelt = |mode: DenormalMode| match syntax {
            DenormalSyntax::Quoted => format!("{},{}", mode.output, mode.input),
            DenormalSyntax::Fpenv => format!("{}|{}", mode.output, mode.input).replace('-', ""),
        };
        let general = spelt(self.general);
        let single = self.single.map(spelt);
        match (syntax, single) {
            _ if self.is_ieee_on_subnormals() => String::new(),
            (DenormalSyntax::Quoted, None) => format!(r#" "denormal-fp-math"="{general}""#),
            (DenormalSyntax::Quoted, Some(single)) => {
                format!(r#" "denormal-fp-math"="{general}" "denormal-fp-math-f32"="{single}""#)
            }
            (DenormalSyntax::Fpenv, None) => format!(" denormal_fpenv({general})"),
            (DenormalSyntax::Fpenv, Some(single)) => {
                format!(" denormal_fpenv({general}, float: {single})")
            }
        }
    }

    /// From what stands in the brackets of `denormal_fpenv`.
    pub(super) fn read_fpenv(&mut self, tokens: &[Token]) -> Option<()> {
        for part in tokens.split(|token| token.is(",")) {
            let words = part.iter().filter(|token| token.kind == TokenKind::Word);
            let mode = DenormalMode::parse(words.map(|token| token.text))?;
            match part[0].kind {
                TokenKind::Label => self.single = Some(mode),
                _ => self.general = mode,
            }
        }
        Some(())
    }
}
