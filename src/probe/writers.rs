//! Rewrites a probe for a compiler that does not take it as it is.

use super::{Probe, Source};
use crate::float::Format;
use crate::ir::Guarantees;
use crate::lang::{Language, llvm, spirv, wgsl};
use crate::vocabulary::Mode;

impl Probe {
    /// The probe in WGSL's operations, with none of its flags, or why WGSL cannot spell it.
    pub fn as_wgsl(&self) -> Result<Self, String> {
        match self.language() {
            Language::Llvm => match wgsl::translate(&self.params, &self.body) {
                Ok(body) => {
                    Ok(Self { source: Source::Instructions, body: body.into(), ..self.clone() })
                }
                Err(what) => Err(format!("WGSL cannot spell {what}; use --device llc:CHIP")),
            },
            _ if self.traits().is_spirv => {
                Err("this is run as SPIR-V, and so needs a Vulkan device or RADV".into())
            }
            _ => Ok(self.clone()),
        }
    }

    pub fn for_browser(&self) -> Result<Self, String> {
        match &self.source {
            Source::Constants(text) => {
                Ok(Self { source: Source::Wgsl(text.clone()), ..self.clone() })
            }
            Source::Spirv(text) if text.is_of_wgsl => {
                wgsl::spirv_as_wgsl(&text.trial_program()?).map(|_| self.clone())
            }
            _ => self.as_wgsl(),
        }
    }

    /// The probe written out as SPIR-V and read back, so that it is judged by what the driver gets.
    /// `offered` says which controls the device has at a width.
    pub fn as_spirv(&self, offered: &dyn Fn(Format) -> Guarantees) -> Result<Self, String> {
        let module = spirv::write(&self.inputs().collect::<Vec<_>>(), &self.body, offered);
        let module =
            module.map_err(|what| format!("SPIR-V cannot spell {what}; use --device llc:CHIP"))?;
        let (text, body) = spirv::read(&module, &[])?.swap_remove(0);
        Ok(Self { source: Source::Spirv(text.unnamed().into()), body: body.into(), ..self.clone() })
    }

    /// The probe as a Vulkan driver takes it. WGSL goes through naga.
    pub fn for_vulkan(&self, offered: &dyn Fn(Format) -> Guarantees) -> Result<Self, String> {
        let traits = self.traits();
        let is_ready =
            if traits.is_spirv { self.source.text().is_some() } else { !traits.states_arithmetic };
        if is_ready { Ok(self.clone()) } else { self.as_spirv(offered) }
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
