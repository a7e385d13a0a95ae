//! Reads and writes the attributes that state a function's denormal modes, in each version's
//! syntax.

use super::token::{Token, TokenKind};
use crate::ir::{DenormalMode, Environment};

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

impl Environment {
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
