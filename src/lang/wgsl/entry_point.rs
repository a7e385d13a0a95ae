//! Compiles an entry point to SPIR-V, whose reader takes the buffers and textures that WGSL's does not.

use naga::back::pipeline_constants::process_overrides;
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// `None` if naga does not take the file as it is, or the file has no such entry point.
pub fn entry_point_as_spirv(text: &str, name: &str) -> Option<Vec<u32>> {
    let compile = || {
        let module = naga::front::wgsl::parse_str(text).ok()?;
        let shader_stage = module.entry_points.iter().find(|entry| entry.name == name)?.stage;
        let info =
            Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).ok()?;
        let (module, info) =
            process_overrides(&module, &info, Some((shader_stage, name)), &Default::default())
                .ok()?;
        let language = spv::SourceLanguage::WGSL;
        let options = spv::Options {
            lang_version: (1, 3),
            flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
            force_loop_bounding: false,
            debug_info: Some(spv::DebugInfo { source_code: text, file_name: "source", language }),
            ..Default::default()
        };
        spv::write_vec(
            &module,
            &info,
            &options,
            Some(&spv::PipelineOptions { shader_stage, entry_point: name.into() }),
        )
        .ok()
    };
    crate::panics::quietly(compile).ok().flatten()
}
