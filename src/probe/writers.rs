//! Rewrites a probe for a compiler that does not take it as it is.

use super::{Probe, Source};
use crate::lang::{Language, llvm, wgsl};
use crate::vocabulary::Mode;

impl Probe {
    /// The probe as a compiler of shaders takes it, or why WGSL cannot spell it.
    pub fn for_shaders(&self, is_browser: bool) -> Result<Self, String> {
        match (self.language(), &self.source) {
            (Language::Llvm, _) => match wgsl::translate(&self.params, &self.body) {
                Ok(body) => Ok(Self::new(&self.name, self.ty, self.params.clone(), body)),
                Err(what) => Err(format!("WGSL cannot spell {what}; use --device llc:CHIP")),
            },
            (_, Source::Constants(text)) if is_browser => {
                Ok(Self { source: Source::Wgsl(text.clone()), ..self.clone() })
            }
            _ => Ok(self.clone()),
        }
    }

    /// The probe as llc takes it. A part of a user's function is written out with that function's
    /// attributes, and read again.
    pub fn for_llc(self) -> Self {
        if self.language() != Language::Llvm || self.source.text().is_some() {
            return self;
        }
        let Some(mut legal) = llvm::legalise(&self.body, Mode::Strict) else { return self };
        legal.results = vec![legal.compose(&legal.results.clone())];
        let text = llvm::definition("steps", &self.params, &legal);
        let read = Self::from_llvm(&text, |_| self.name.clone());
        read.expect("what the writer spells, the reader takes").remove(0)
    }
}
