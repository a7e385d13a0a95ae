//! Holds the text that a compiler gets for a probe.

use crate::lang::UserText;
use crate::lang::llvm::FunctionText;
use crate::lang::spirv::FunctionModule;
use crate::lang::wgsl::{Statements, WrappedFunction};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// There is none, and a writer spells the probe's instructions.
    Instructions,
    /// The same, and its f64 operands stand for abstract numbers, which only a front end has.
    Abstract,
    /// The same, but for a browser. Its front end must see the constant expressions of this text.
    Constants(Arc<WrappedFunction>),
    Wgsl(Arc<WrappedFunction>),
    Llvm(Arc<FunctionText>),
    Spirv(Arc<FunctionModule>),
}

impl From<Option<WrappedFunction>> for Source {
    fn from(text: Option<WrappedFunction>) -> Self {
        match text {
            Some(text) if text.statements == Statements::Lets => Self::Constants(text.into()),
            Some(text) => Self::Wgsl(text.into()),
            None => Self::Instructions,
        }
    }
}

impl Source {
    pub fn wgsl(&self) -> Option<&WrappedFunction> {
        if let Self::Wgsl(text) = self { Some(text) } else { None }
    }

    pub fn llvm(&self) -> Option<&FunctionText> {
        if let Self::Llvm(text) = self { Some(text) } else { None }
    }

    pub fn spirv(&self) -> Option<&FunctionModule> {
        if let Self::Spirv(text) = self { Some(text) } else { None }
    }

    /// The user's function, if the compiler gets its text.
    pub fn user_text(&self) -> Option<&dyn UserText> {
        match self {
            Self::Wgsl(text) => Some(&**text),
            Self::Llvm(text) => Some(&**text),
            Self::Spirv(text) => Some(&**text),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.user_text().map(UserText::text)
    }

    /// Into how many probes its function's results are split.
    pub fn part_count(&self) -> usize {
        self.user_text().map_or(1, UserText::part_count)
    }
}
