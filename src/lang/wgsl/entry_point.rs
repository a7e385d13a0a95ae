//! Compiles an entry point to SPIR-V, whose reader takes the buffers, textures and workgroups that WGSL's does not, and
//! back again for a browser.

use super::source::{Item, SourceFile};
use super::token::on_their_lines;
use crate::error::{Result, bad_input};
use naga::back::pipeline_constants::process_overrides;
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// An error with its causes, and the line that it is about.
type Objection = (String, Option<naga::SourceLocation>);

fn with_causes(error: &dyn std::error::Error) -> String {
    crate::words::join(std::iter::successors(Some(error), |error| error.source()), ": ")
}

fn compile(text: &str, name: &str) -> Result<Vec<u32>, Objection> {
    let module = naga::front::wgsl::parse_str(text)
        .map_err(|error| (error.message().into(), error.location(text)))?;
    let entry = module.entry_points.iter().find(|entry| entry.name == name);
    let shader_stage = entry.ok_or(("it is no entry point".into(), None))?.stage;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.map_err(|error| {
        (with_causes(error.as_inner()), error.spans().last().map(|(span, _)| span.location(text)))
    })?;
    let (module, info) =
        process_overrides(&module, &info, Some((shader_stage, name)), &Default::default())
            .map_err(|error| (format!("{}; give it with -D", with_causes(&error)), None))?;
    let language = spv::SourceLanguage::WGSL;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        force_loop_bounding: false,
        use_storage_input_output_16: true,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        debug_info: Some(spv::DebugInfo { source_code: text, file_name: "source", language }),
        ..Default::default()
    };
    let pipeline = spv::PipelineOptions { shader_stage, entry_point: name.into() };
    spv::write_vec(&module, &info, &options, Some(&pipeline))
        .map_err(|error| (with_causes(&error), None))
}

/// `None` if the function is no entry point.
pub fn entry_point_as_spirv(file: &SourceFile, entry: &Item) -> Option<Result<Vec<u32>>> {
    entry.is_entry_point().then_some(())?;
    let used = entry.with_all_it_uses(|name| file.item(name));
    // An attribute may name a constant that nothing else does.
    let in_attributes =
        used.iter().flat_map(|item| item.whole()).filter_map(|token| file.item(&token.text));
    let constants = in_attributes
        .filter(|item| !item.is_function())
        .flat_map(|item| item.with_all_it_uses(|name| file.item(name)));
    let mut items: Vec<_> = used.iter().copied().chain(constants).collect();
    items.sort_by_key(|item| item.order);
    items.dedup_by_key(|item| item.order);
    let text = on_their_lines(items.iter().flat_map(|item| item.whole()));
    let text = format!("enable f16; {text}");
    let compiled = crate::panics::quietly(|| compile(&text, &entry.name))
        .unwrap_or_else(|panic| Err((panic, None)));
    Some(compiled.map_err(|(why, place)| {
        let place = place.map_or(String::new(), |place| format!(":{}:1", place.line_number));
        bad_input!("{}{place}: naga refuses this: {why}", file.label)
    }))
}

/// For a module that was made of WGSL, and so has nothing that WGSL lacks.
pub fn spirv_as_wgsl(words: &[u32]) -> Result<String, String> {
    let write = || {
        let options =
            naga::front::spv::Options { strict_capabilities: false, ..Default::default() };
        let module = naga::front::spv::Frontend::new(words.iter().copied(), &options)
            .parse()
            .map_err(|error| with_causes(&error))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&module)
            .map_err(|error| with_causes(error.as_inner()))?;
        naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty())
            .map_err(|error| with_causes(&error))
    };
    crate::panics::quietly(write)
        .flatten()
        .map_err(|why| format!("naga cannot write it as WGSL again: {why}"))
}
