//! Writes a generated program in a language.
//!
//! A program is run from this text, so the file of a fault is exactly what failed.

use super::lower::lowered;
use super::program::Program;
use crate::error::Result;
use crate::lang::Language;
use crate::probe::{Catalogue, Origin, Probe, Request};
use itertools::Itertools;

const FUNCTION: &str = "fault";

impl Program {
    /// It must be valid in that language.
    pub fn function(&self, language: Language, name: &str) -> String {
        if language.traits().states_arithmetic {
            return super::llvm::definition(self, name);
        }
        let (params, function) = lowered(self, language);
        language.definition(name, &params, &function)
    }

    /// A whole file.
    pub fn text(&self, language: Language) -> String {
        file(language, &self.function(language, FUNCTION), [self])
    }

    pub fn probe(&self, language: Language) -> Result<Probe> {
        probe_of(origin(language, "program", self.text(language)))
    }
}

/// The definitions of these programs, with what they need around them.
pub fn file<'a>(
    language: Language,
    definitions: &str,
    programs: impl IntoIterator<Item = &'a Program>,
) -> String {
    let declarations = programs.into_iter().flat_map(super::llvm::declarations).unique();
    language.file(definitions) + &declarations.collect::<String>()
}

/// `stem` is the file's name without its extension, and its folder's name.
pub fn origin(language: Language, stem: &str, text: String) -> Origin {
    let name = format!("{stem}.{}", language.traits().extensions[0]);
    Origin::File {
        path: Some(format!("{stem}/{name}")),
        name,
        text,
        function: Some(FUNCTION.into()),
    }
}

pub fn probe_of(origin: Origin) -> Result<Probe> {
    Request { origin, ty: None, typed: Default::default() }.resolve(&Catalogue::default())
}
