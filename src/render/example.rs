//! An example's operands and results, in words.
//!
//! A value always comes with its bits. [`ProbeInfo::marked_lines`] also says where it came from.

use crate::device::{DeviceInfo, Executor};
use crate::float::{Hex, Type, describe};
use crate::report::{Example, Finding, ProbeInfo};
use crate::vocabulary::{Blame, Cause, Outcome};

/// Bits, value and class or, from a damaged file, the text as it stands.
pub fn shown(hex: &Hex, ty: Type) -> String {
    hex.value(ty).map_or_else(|_| hex.to_string(), |value| describe(&value))
}

impl ProbeInfo {
    /// A label and a described value for each operand and each result of an example.
    pub fn lines(&self, example: &Example) -> Vec<(String, String)> {
        let operands = self
            .operands
            .iter()
            .zip(&example.operands)
            .map(|(param, bits)| (param.name.clone(), shown(bits, param.ty)));
        let results = [
            ("reference", Some(&example.reference)),
            (if example.approximate { "got about" } else { "got" }, example.bits.as_ref()),
            ("unfolded", example.runtime.as_ref()),
        ];
        let results = results
            .into_iter()
            .filter_map(|(label, bits)| Some((label.into(), shown(bits?, self.result))));
        operands
            .chain(results)
            .chain(example.permitted.clone().map(|set| ("permitted".into(), set)))
            .chain(example.note.clone().map(|note| ("note".into(), note)))
            .collect()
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
                ("reference", _) if cause.is_fault() => ("expected", "a result or an error".into()),
                ("permitted", _) if cause.is_fault() => continue,
                ("got", Cause::NotRefused) => ("got", format!("no error, and the value {value}")),
                ("got" | "got about", _) => (&*label, value + finding.basis(device)),
                ("unfolded", _) => ("run time", value + run_time_basis(device)),
                _ => (&*label, value),
            };
            lines.push((label.into(), value));
            if ["reference", "expected"].contains(&label) && example.bits.is_none() {
                lines.push(("got".into(), no_value(finding.outcome) + finding.basis(device)));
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

/// The mark of a run-time result that no device gave.
fn run_time_basis(device: &DeviceInfo) -> &'static str {
    match device.executor() {
        Executor::Emulator => " (emulated)",
        Executor::ConstantReader => " (predicted)",
        Executor::Device | Executor::None => "",
    }
}

impl Finding {
    /// The mark of its result, if neither a device nor a compiler gave that.
    pub(super) fn basis(&self, device: &DeviceInfo) -> &'static str {
        let is_compilers =
            !matches!(self.outcome, Outcome::Value | Outcome::NotWritten | Outcome::BadCode);
        if is_compilers || self.blame.is_some_and(Blame::is_front_end_folding) {
            ""
        } else if self.cause() == Cause::Rewrite {
            // Its example is the reference's value of the form that the code was matched with.
            " (predicted)"
        } else if device.emulated {
            " (emulated)"
        } else {
            ""
        }
    }
}
