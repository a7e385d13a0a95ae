//! A [`Recipe`] is the smallest source of a fault, and the way to see it without foldcheck.
//!
//! A reader needs only the text: the source is inline, with every input and the place of the result.

use super::lit::llc_command;
use crate::device::{DeviceInfo, Executor};
use crate::float::Type;
use crate::render::wording::fenced;
use crate::report::{Finding, Tool};
use crate::shader::{Batch, Shader, WORKGROUP};
use crate::vocabulary::{Cause, Mode, Outcome, Variant};
use crate::words::{counted, join};
use serde_json::json;
use std::collections::BTreeMap;

/// The rules differ between versions, so a module is assembled as the one that its first lines state.
fn assemble(disassembly: &str) -> String {
    let version = disassembly.lines().find_map(|line| line.strip_prefix("; Version: "));
    format!("spirv-as --target-env spv{} bug.spvasm -o bug.spv", version.unwrap_or("1.3"))
}

pub enum Recipe {
    /// A WGSL module of one constant, for which naga alone is needed.
    Constant(String),
    Shader(Box<OneCaseShader>),
    /// LLVM IR for llc.
    Llvm(String),
    /// A module for `spirv-opt`, and what that makes of it, if anything.
    Optimised {
        given: String,
        made: Option<String>,
    },
}

/// A compute shader for one case.
pub struct OneCaseShader {
    shader: Shader,
    /// The input words of one invocation. Every other has the same.
    words: Vec<u32>,
    result: Type,
    /// The disassembly of what the driver was given.
    spirv: Option<String>,
}

/// Runs one shader through WebGPU, and prints its output.
#[derive(askama::Template)]
#[template(path = "console.js.txt", escape = "none")]
struct ConsoleScript<'a> {
    wgsl: serde_json::Value,
    constants: serde_json::Value,
    words: String,
    shader: &'a Shader,
}

impl Recipe {
    /// `shader` is that of `batch`, which has one case of one probe.
    pub fn shader(batch: &Batch, shader: Shader, spirv: Option<String>) -> Self {
        let rows = if batch.is_by_workgroup() { 1 } else { WORKGROUP as usize };
        let words = shader.input[..shader.input.len() / rows].to_vec();
        let result = batch.parts[0].probe.result();
        Self::Shader(Box::new(OneCaseShader { shader, words, result, spirv }))
    }

    pub fn source(&self) -> String {
        match self {
            Self::Constant(source) | Self::Llvm(source) | Self::Optimised { given: source, .. } => {
                source.clone()
            }
            Self::Shader(shader) => shader.source(),
        }
    }

    pub(super) fn source_block(&self) -> String {
        let language = match self {
            Self::Llvm(_) => "llvm",
            Self::Optimised { .. } => "",
            Self::Shader(one) if one.shader.spirv.is_some() => "",
            _ => "wgsl",
        };
        fenced(language, &self.source())
    }

    pub(super) fn steps(&self, finding: &Finding, device: &DeviceInfo) -> String {
        let naga = Tool::this().naga;
        let with_naga = format!(
            "No GPU is needed. Save the source as `bug.wgsl`, and give it to `naga-cli`, built with \
             naga {naga}:\n\n"
        );
        match self {
            Self::Constant(_) => {
                let sign = match finding.outcome {
                    Outcome::Crash => "naga panics.",
                    Outcome::Refused => "naga reports an error.",
                    _ => {
                        "naga reports no error, and `folded.wgsl` shows the value that it gave `x`."
                    }
                };
                format!("{with_naga}{}{sign}\n\n", fenced("sh", "naga bug.wgsl folded.wgsl"))
            }
            Self::Shader(_) if finding.cause() == Cause::InvalidSpirv => format!(
                "{with_naga}{}The validator rejects the module.\n\n",
                fenced("sh", "naga bug.wgsl bug.spv\nspirv-val bug.spv")
            ),
            Self::Shader(shader) if device.webgpu => shader.steps_in_browser(),
            Self::Shader(shader) => shader.steps(finding, device),
            Self::Optimised { given, made } => format!(
                "No GPU is needed. Save the source as `bug.spvasm`, and optimise it:\n\n{}{}",
                fenced("sh", &format!("{}\nspirv-opt -O bug.spv -o - | spirv-dis -", assemble(given))),
                made.as_ref().map_or("It fails.\n\n".into(), |made| format!(
                    "It gives this module, which stores the actual result for the operands above:\n\n{}", fenced("", made)
                ))
            ),
            Self::Llvm(ir) => {
                let sign = match finding.outcome {
                    Outcome::Crash => "It crashes.",
                    Outcome::Timeout => "It does not finish.",
                    _ => {
                        "The machine code that it prints gives the actual result for the operands above."
                    }
                };
                format!(
                    "No GPU is needed. Save the source as `bug.ll`, and compile it:\n\n{}{sign}\n\n",
                    fenced("sh", &llc_command(device, "bug.ll", ir))
                )
            }
        }
    }
}

impl OneCaseShader {
    fn words(&self, separator: &str) -> String {
        join(self.words.iter().map(|word| format!("{word:#010x}")), separator)
    }

    fn source(&self) -> String {
        if let (Some(_), Some(text)) = (&self.shader.spirv, &self.spirv) {
            return text.clone();
        }
        let mut source = String::new();
        for (name, value) in &self.shader.overrides {
            source += &format!("// Set the override {name} to {value:?}.\n");
        }
        if !self.words.is_empty() {
            source += &format!("// Each invocation's words in `operands`: {}\n", self.words(" "));
        }
        source + &self.without_unused()
    }

    /// The shader without what every batch has and this one does not read.
    fn without_unused(&self) -> String {
        let wgsl = &self.shader.wgsl;
        let is_used = |line: &&str| {
            !line.starts_with("    // ")
                && (!self.words.is_empty()
                    || !(line.contains("var<storage, read> operands")
                        || line.contains("let source =")))
        };
        let text: String = wgsl.split_inclusive('\n').filter(is_used).collect();
        if wgsl.contains("group.x") {
            text
        } else {
            text.replace(", @builtin(workgroup_id) group: vec3<u32>", "")
        }
    }

    /// Where the result lies, and how it is laid out.
    fn place(&self) -> String {
        let at = self.shader.places[0][0].elements(self.result);
        let width = self.result.scalar.width();
        let elements = match at.len() {
            1 => format!("`results[{}]`", at.start),
            _ => format!("`results[{}]` to `results[{}]`", at.start, at.end - 1),
        };
        let layout = match width.cmp(&self.shader.element) {
            std::cmp::Ordering::Less => ", with each f16 in the low half of its word",
            std::cmp::Ordering::Equal => "",
            std::cmp::Ordering::Greater => ", with the low word of each value first",
        };
        format!("{elements}{layout}")
    }

    fn steps_in_browser(&self) -> String {
        let shader = &self.shader;
        let script = ConsoleScript {
            wgsl: json!(shader.wgsl),
            constants: json!(BTreeMap::from_iter(shader.overrides.iter().cloned())),
            words: self.words(", "),
            shader,
        };
        format!(
            "Paste this into the browser's console, on any `https` or `file` page. It prints the \
             shader's output, and the result's bits are in {}.\n\n{}",
            self.place(),
            fenced("js", &script.to_string())
        )
    }

    fn steps(&self, finding: &Finding, device: &DeviceInfo) -> String {
        let shader = &self.shader;
        // WGSL can spell neither a float control nor an undefined value.
        let needs_spirv = finding.mode != Mode::Default
            || finding.variant == Variant::Undef
            || device.optimiser.is_some();
        let spirv = self.spirv.as_deref().filter(|_| needs_spirv && shader.spirv.is_none());
        let assemble = assemble(self.spirv.as_deref().unwrap_or_default());
        let from_spirv = |which: &str| {
            format!(
                "{which} as `bug.spvasm`, assemble it with `{assemble}`, and make a Vulkan compute pipeline of its `main`."
            )
        };
        let compile = match spirv {
            _ if shader.spirv.is_some() => from_spirv("Save the source"),
            Some(_) => {
                from_spirv("WGSL cannot express all of this shader, so save the SPIR-V below")
            }
            None => "Make a compute pipeline of the source's `main`, with wgpu on Vulkan.".into(),
        };
        let operands = match self.words.len() {
            0 => "It reads no operands.".into(),
            words => format!(
                "Fill the storage buffer `operands` (group 0, binding 0) with the 32-bit words `{}`, {}.",
                self.words(" "),
                counted((shader.input.len() / words) as u64, "time")
            ),
        };
        let mut steps = format!(
            "1. {compile}\n\
             2. {operands}\n\
             3. Fill the storage buffer `results` (group 0, binding 1) with {} bytes of 0xaa, so that \
             a missing store shows.\n\
             4. Dispatch {}, and read the result's bits from {}.\n\n",
            shader.elements * shader.element as usize / 8,
            counted(shader.workgroups.into(), "workgroup"),
            self.place()
        );
        if matches!(device.executor(), Executor::Emulator | Executor::ConstantReader) {
            steps += "These steps need the chip itself, and have not been run on one. The result \
                      above comes from the machine code below.\n\n";
        }
        if let Some(spirv) = spirv {
            steps += &format!(
                "<details><summary>SPIR-V</summary>\n\n{}</details>\n\n",
                fenced("", spirv)
            );
        }
        steps
    }
}
