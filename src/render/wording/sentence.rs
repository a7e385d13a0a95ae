//! This module puts a finding in one sentence: the operation, what it gave, and what it must give.
//!
//! The sentence stands alone, has no full stop, and marks a value that is emulated or predicted.

use super::causes::fault_phrase;
use super::example::basis;
use crate::device::{DeviceInfo, DeviceKind};
use crate::float::{Hex, Scalar, Type};
use crate::report::{Example, Finding, ProbeInfo, Report};
use crate::shader::plain_number;
use crate::vocabulary::{Blame, Cause, Mode, Outcome, Variant, Verdict};
use crate::words::join;

/// A result. Unlike an operand, a zero shows either sign and a NaN its bits.
pub fn plain_result(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        Some(format) if format.is_signalling(bits) => {
            format!("the signalling NaN {}", scalar.hex(bits))
        }
        Some(format) if format.is_nan(bits) => format!("the NaN {}", scalar.hex(bits)),
        Some(_) if bits == 0 => "+0".into(),
        _ => plain_number(scalar, bits),
    }
}

fn in_brackets(lanes: Vec<String>) -> String {
    if lanes.len() == 1 { lanes.concat() } else { format!("({})", lanes.join(", ")) }
}

fn value(hex: &Hex, ty: Type) -> String {
    match hex.value(ty) {
        Ok(value) => {
            in_brackets(value.bits().iter().map(|&bits| plain_result(ty.scalar, bits)).collect())
        }
        Err(_) => hex.to_string(),
    }
}

/// A report's words for a permitted set, with numbers in place of bits.
fn permitted(words: &str, ty: Type) -> String {
    let word = |word: &str| match word.strip_prefix("0x").map(|hex| u64::from_str_radix(hex, 16)) {
        Some(Ok(bits)) if bits <= ty.scalar.mask() => plain_result(ty.scalar, bits),
        _ => word.into(),
    };
    let lane = |lane: &str| {
        let set = lane.split_once(": ").map_or(lane, |(_, set)| set);
        let from = if set.contains(" to ") && !set.contains(" or ") { "from " } else { "" };
        format!("{from}{}", join(set.split(' ').map(word), " "))
    };
    in_brackets(words.split("; ").map(lane).collect())
}

/// Who had the operands, and so who computed the result.
fn when(finding: &Finding, probe: &ProbeInfo, device: &DeviceInfo) -> String {
    const PLACES: [&str; 8] =
        ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"];
    let compiler = if device.kind == DeviceKind::Llc { "LLVM" } else { "the driver" };
    let variant = finding.variant;
    let front_end = device.front_end();
    let stage = match (variant.constant_operand(), finding.blame) {
        (_, Some(Blame::SpirvOpt)) if !variant.is_folded() => {
            "once spirv-opt has rewritten it".into()
        }
        (Some(at), _) => format!("when its {} operand is a constant", PLACES[at]),
        (_, Some(Blame::DriverFolding)) if variant.by_front_end() => {
            format!("when {compiler} is given naga's folded value")
        }
        _ if variant == Variant::Override => format!("when {front_end} folds it from overrides"),
        _ if variant.by_front_end() => format!("when {front_end} folds it"),
        _ if variant == Variant::Undef => "when its first operand is undefined instead".into(),
        (_, Some(Blame::DriverFolding)) => format!("when {compiler} folds it"),
        (_, Some(Blame::SpirvOpt)) => "when spirv-opt folds it".into(),
        _ if variant == Variant::Specialized => {
            "when its operands are specialization constants".into()
        }
        _ if variant == Variant::Constant => "when its operands are constants".into(),
        (_, Some(Blame::DriverRewrite)) => format!("once {compiler} has rewritten it"),
        _ if variant == Variant::Uniform => "at run time with uniform operands".into(),
        _ => "at run time".into(),
    };
    // A function of LLVM IR states its own modes.
    if finding.mode == Mode::Default || probe.origin.language().traits().states_arithmetic {
        stage
    } else {
        format!("{stage}, in `{}` mode", finding.mode)
    }
}

/// Such as "`pack4x8snorm(-0.5, 0, 0, 0)` is 0xffffffc0 when the driver folds it; it must be 0xc0
/// or 0xc1". `example` is the finding's, or a simpler one that `device` gave.
pub fn sentence(
    finding: &Finding,
    example: &Example,
    probe: &ProbeInfo,
    device: &DeviceInfo,
) -> String {
    let expression = probe.written_out(&finding.probe, &example.operands).replace('`', "'");
    let is_type_plain =
        probe.ty.scalar == Scalar::F32 || probe.origin.language().traits().has_fixed_signatures;
    let width = if is_type_plain { String::new() } else { format!("In {}, ", probe.ty.scalar) };
    sentence_about(&format!("{width}`{expression}`"), finding, example, probe, device)
}

/// An example's operands as numbers.
pub fn operand_values(example: &Example, probe: &ProbeInfo) -> String {
    in_brackets(
        probe
            .operands
            .iter()
            .zip(&example.operands)
            .map(|(param, bits)| value(bits, param.ty))
            .collect(),
    )
}

/// The same sentence, with other words for the operation and its operands.
pub fn sentence_about(
    subject: &str,
    finding: &Finding,
    example: &Example,
    probe: &ProbeInfo,
    device: &DeviceInfo,
) -> String {
    let when = when(finding, probe, device);
    let basis = basis(finding, device);
    let is_violation = finding.verdict == Some(Verdict::Violation);
    let reference = value(&example.reference, probe.result);
    let demand = match &example.permitted {
        Some(words)
            if words.contains(" to ") && probe.result.lanes == 1 && !reference.contains("NaN") =>
        {
            format!("it should be {reference}, and must be {}", permitted(words, probe.result))
        }
        Some(words) => format!("it must be {}", permitted(words, probe.result)),
        // The first release stored no permitted set.
        None if is_violation => format!("that is not permitted, and the reference is {reference}"),
        None => format!("the reference is {reference}"),
    };
    if finding.cause() == Cause::NotRefined {
        let got = example
            .bits
            .as_ref()
            .map_or("poison, or has no bound".into(), |bits| value(bits, probe.result));
        return format!(
            "The fold is wrong: {subject} may be {got}, but its source gives {reference}"
        );
    }
    let Some(bits) = &example.bits else {
        let is_front_ends = finding.blame.is_some_and(Blame::is_front_end_folding);
        if device.kind == DeviceKind::Llc
            && finding.outcome == Outcome::Crash
            && finding.variant == Variant::Runtime
        {
            return format!("{subject} crashes the compiler");
        }
        let stack = if is_front_ends { "" } else { " or the device" };
        return match finding.outcome {
            _ if finding.cause() == Cause::InvalidSpirv => {
                format!("{subject} makes naga write invalid SPIR-V")
            }
            Outcome::Crash => format!("{subject} crashes the compiler{stack} {when}"),
            Outcome::Timeout => format!("{subject} hangs the compiler{stack} {when}"),
            Outcome::Refused => format!("{subject} is a compile error {when}; {demand}"),
            Outcome::NotWritten => format!("{subject} is never stored{basis} {when}; {demand}"),
            Outcome::BadCode => {
                let why = example.note.as_deref().unwrap_or("the code misbehaves");
                format!("{subject} gets bad machine code{basis} {when}: {why}")
            }
            outcome => format!("{subject} has no value ({outcome}) {when}"),
        };
    };
    let got = value(bits, probe.result);
    if finding.cause() == Cause::NotRefused && is_violation {
        return format!("{subject} compiles and is {got} {when}; it must be a compile error");
    }
    let about = if example.approximate { "about " } else { "" };
    format!("{subject} is {about}{got}{basis} {when}; {demand}")
}

/// The [`sentence`] of a finding's stored example.
pub fn sentence_of(report: &Report, finding: &Finding) -> String {
    match report.probe_of(finding) {
        Some(probe) => sentence(finding, &finding.example, probe, &report.device),
        None => format!("{} points to {}", finding.id, fault_phrase(finding)),
    }
}
