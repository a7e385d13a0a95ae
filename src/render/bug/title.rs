//! Words a bug report's title as its tracker has them: the component, the chip, the operation and
//! the symptom.

use crate::device::{Bisection, DeviceInfo, DeviceKind};
use crate::ir::Op;
use crate::render::wording::plain_markdown;
use crate::report::{Finding, ProbeInfo};
use crate::vocabulary::{Blame, Cause};
use itertools::Itertools;

/// More would not fit in a title.
const MOST_OPERATIONS: usize = 6;

/// The component at fault, and the chip if it matters, in Markdown.
pub fn component(finding: &Finding, device: &DeviceInfo, bisection: Option<&Bisection>) -> String {
    let chip = plain_markdown(device.chip.as_deref().unwrap_or(device.bare_name()));
    let tools = device.compiler.as_deref().unwrap_or_default();
    match (finding.blame, device.kind) {
        _ if finding.cause() == Cause::InvalidSpirv => "naga:".into(),
        (Some(Blame::NagaFolding | Blame::NagaSpirv), _) => "naga:".into(),
        (Some(Blame::TintFolding), _) => "Tint:".into(),
        (Some(Blame::SpirvOpt), _) | (_, DeviceKind::Optimiser) => "spirv-opt:".into(),
        (_, DeviceKind::Llc) => match bisection {
            Some(Bisection { tool, pass: Some((_, pass, _)) }) if tool == "opt" => {
                format!("[{}] {chip}:", plain_markdown(pass.trim_end_matches("Pass")))
            }
            _ if tools.contains("-global-isel") => format!("[AMDGPU][GlobalISel] {chip}:"),
            _ => format!("[AMDGPU] {chip}:"),
        },
        _ if device.driver == "radv" => {
            format!("radv/{} on {chip}:", if device.is_radv_with_llvm() { "llvm" } else { "aco" })
        }
        _ if device.driver == "llvmpipe" => "lavapipe:".into(),
        _ => format!("{} on {chip}:", plain_markdown(&device.driver)),
    }
}

/// What a line of LLVM IR does, if that is more than moving a value.
fn instruction(line: &str) -> Option<String> {
    let (_, rest) = line.trim().strip_prefix('%')?.split_once(" = ")?;
    let mut words = rest.split(' ');
    match words.next()? {
        "call" | "tail" => Some(rest.split_once('@')?.1.split('(').next()?.into()),
        "load" | "getelementptr" | "extractvalue" | "insertvalue" | "alloca" => None,
        opcode => Some(match rest.split_once(" to ").filter(|_| rest.matches('%').count() == 1) {
            Some((from, to)) => format!("{} to {to}", from.split(" %").next()?),
            None => opcode.into(),
        }),
    }
    .filter(|name: &String| !name.contains("workitem.id"))
}

/// The operations of a short function, which say more than its name does. `ir` is what llc got.
pub fn operations(probe: &ProbeInfo, ir: Option<&str>) -> Option<Vec<String>> {
    let names = match ir {
        _ if probe.is_built_in() => return None,
        Some(ir) => ir.lines().filter_map(instruction).collect_vec(),
        None => {
            let ops = probe
                .rebuilt()?
                .ops()
                .filter(|op| !matches!(op, Op::Copy | Op::Reinterpret))
                .collect_vec();
            ops.into_iter().map(|op| probe.origin.language().names_of(op).1).collect_vec()
        }
    };
    (1..=MOST_OPERATIONS).contains(&names.len()).then_some(names)
}
