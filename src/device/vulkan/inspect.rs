//! These functions give a batch's SPIR-V, and the machine code that a driver shows for it.

use super::inspector::Inspector;
use crate::device::{DeviceInfo, Fault, Listing};
use crate::panics::quietly;
use crate::shader::{Batch, Shader, compile, to_spirv, with_controls};
use crate::vocabulary::Outcome;
use ash::vk::PipelineCreateFlags;

/// The SPIR-V of a batch's shader, with the float controls of its mode, as the device's compiler gets it.
pub fn spirv(shader: &Shader, batch: &Batch, device: &DeviceInfo) -> Result<Vec<u32>, Fault> {
    let declared =
        device.float_controls.declare(batch.mode, batch.formats()).map_err(Fault::unsupported)?;
    let words = refusable(|| match &shader.spirv {
        Some(words) => with_controls(words, &declared),
        None => to_spirv(&compile(&shader.wgsl)?, &shader.overrides, &declared),
    })?;
    device.optimised(words)
}

pub fn refusable<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, Fault> {
    quietly(work)
        .unwrap_or_else(|panic| Err(format!("naga panicked: {panic}")))
        .map_err(|why| Fault::new(Outcome::Refused, why))
}

/// What a driver shows of a shader.
pub struct Disassembly {
    pub code: String,
    pub llvm_ir: Option<String>,
    /// The lanes in a subgroup.
    pub wave: u32,
}

/// The last form that a driver shows is the closest to the machine.
pub fn inspect(inspector: &Inspector, words: &[u32]) -> Result<Disassembly, Fault> {
    let (mut forms, wave) =
        inspector.representations(words, PipelineCreateFlags::empty()).map_err(Fault::crash)?;
    let no_code = || Fault::unsupported("this driver does not offer its machine code");
    let (_, code) = forms.pop().ok_or_else(no_code)?;
    let llvm_ir = forms.into_iter().find(|(name, _)| name == "LLVM IR").map(|(_, ir)| ir);
    Ok(Disassembly { code, llvm_ir, wave })
}

pub fn listing(inspector: &Inspector, words: &[u32]) -> Result<Listing, Fault> {
    let shown = inspect(inspector, words)?;
    Ok(Listing { ir: shown.llvm_ir, ..Listing::of_shader(&shown.code) })
}

/// A shader's NIR with and without Mesa's optimisations, if the driver shows NIR.
pub fn nir_stages(inspector: &Inspector, words: &[u32]) -> Vec<(String, String)> {
    let stage = |(heading, flags): (&str, _)| {
        let (forms, _) = inspector.representations(words, flags).ok()?;
        Some((heading.into(), forms.into_iter().find(|(name, _)| name.starts_with("NIR"))?.1))
    };
    let ways = [
        (
            "NIR before: with VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT, which leaves only the passes that the driver always runs",
            PipelineCreateFlags::DISABLE_OPTIMIZATION,
        ),
        ("NIR after: as the back end gets it", PipelineCreateFlags::empty()),
    ];
    ways.into_iter().filter_map(stage).collect()
}
