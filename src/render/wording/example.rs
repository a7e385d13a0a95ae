//! This module puts an example's operands and results in words, each value with its bits.

use crate::device::{DeviceInfo, Executor};
use crate::float::{Hex, Type, describe};
use crate::report::{BitsChange, Example, Finding, ProbeInfo};
use crate::vocabulary::{Blame, Cause, Outcome};
use std::iter::zip;

/// Bits, value and class or, from a damaged file, the text as it stands.
pub fn shown(hex: &Hex, ty: Type) -> String {
    hex.value(ty).map_or_else(|_| hex.to_string(), |value| describe(&value))
}

impl ProbeInfo {
    /// Each operand's name, and its value as [`shown`].
    pub fn named_operands(&self, operands: &[Hex]) -> Vec<(String, String)> {
        zip(&self.operands, operands)
            .map(|(param, bits)| (param.name.clone(), shown(bits, param.ty)))
            .collect()
    }

    /// A label and a described value for each operand and each result of an example.
    pub fn lines(&self, example: &Example) -> Vec<(String, String)> {
        let mut lines = self.named_operands(&example.operands);
        let results = [
            ("reference", Some(&example.reference)),
            (if example.approximate { "got about" } else { "got" }, example.bits.as_ref()),
            ("unfolded", example.runtime.as_ref()),
        ];
        for (label, bits) in results {
            lines.extend(bits.map(|bits| (label.into(), shown(bits, self.result))));
        }
        lines.extend(example.permitted.clone().map(|set| ("permitted".into(), set)));
        lines.extend(example.note.clone().map(|note| ("note".into(), note)));
        lines
    }

    /// The same for a finding, with a missing result in words and each stand-in value marked.
    pub fn marked_lines(
        &self,
        finding: &Finding,
        example: &Example,
        device: &DeviceInfo,
    ) -> Vec<(String, String)> {
        let mut lines = self.lines(example);
        let results = lines.split_off(self.operands.len().min(example.operands.len()));
        let cause = finding.cause();
        for (label, value) in results {
            let (label, value) = match (&*label, cause) {
                ("reference", Cause::NotRefused) => ("expected", "a compile error".into()),
                ("reference", Cause::InvalidSpirv) => continue,
                ("reference", Cause::NotRefined) => ("source", value),
                ("got", Cause::NotRefined) => ("target", value),
                ("reference", _) if cause.is_fault() => ("expected", "a result or an error".into()),
                ("permitted", _) if cause.is_fault() => continue,
                ("got", Cause::NotRefused) => ("got", format!("no error, and the value {value}")),
                ("got" | "got about", _) => (&*label, value + basis(finding, device)),
                ("unfolded", _) => ("run time", value + run_time_basis(device)),
                _ => (&*label, value),
            };
            lines.push((label.into(), value));
            if ["reference", "expected"].contains(&label) && example.bits.is_none() {
                lines.push(("got".into(), no_value(finding.outcome) + basis(finding, device)));
            }
        }
        lines
    }
}

/// What came in place of a value.
pub fn no_value(outcome: Outcome) -> String {
    match outcome {
        Outcome::NotWritten => "no value: the result was never stored".into(),
        Outcome::Refused => "a compile error".into(),
        Outcome::BadCode => "machine code that misbehaves".into(),
        Outcome::Crash => "a crash".into(),
        Outcome::Timeout => "a hang".into(),
        other => format!("no value ({other})"),
    }
}

/// The mark of an emulated device's results.
pub fn emulated(device: &DeviceInfo) -> &'static str {
    if device.emulated { " (emulated)" } else { "" }
}

/// The mark of a run-time result that no device gave.
fn run_time_basis(device: &DeviceInfo) -> &'static str {
    match device.executor() {
        Executor::Emulator => " (emulated)",
        Executor::ConstantReader => " (predicted)",
        Executor::Device | Executor::None => "",
    }
}

/// The mark of a finding's result, if neither a device nor a compiler gave that.
pub fn basis(finding: &Finding, device: &DeviceInfo) -> &'static str {
    let is_compilers =
        !matches!(finding.outcome, Outcome::Value | Outcome::NotWritten | Outcome::BadCode);
    if is_compilers || finding.blame.is_some_and(Blame::is_front_end_folding) {
        ""
    } else if finding.cause() == Cause::Rewrite {
        // Its example is the reference's value of the form that the code was matched with.
        " (predicted)"
    } else {
        emulated(device)
    }
}

/// Such as "`inf * 0` was 0x7fc00000 and is now 0x00000000".
pub fn was_and_is(change: &BitsChange, is_emulated: bool) -> String {
    let expression = &change.expression;
    let basis = if is_emulated { " (emulated)" } else { "" };
    match (&change.old, &change.new) {
        (Some(old), Some(new)) => format!("`{expression}` was {old} and is now {new}{basis}"),
        (None, Some(new)) => {
            format!("`{expression}` is now {new}{basis}; the old bits were not stored")
        }
        (Some(old), None) => {
            format!("`{expression}` was {old}{basis}; the new bits were not stored")
        }
        (None, None) => format!("the bits of `{expression}` were not stored"),
    }
}
