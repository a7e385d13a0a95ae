//! This module writes a reproducer as a lit test, which fails until the fault is mended.

use crate::device::DeviceInfo;
use crate::lang::llvm::tools::needed_flag;
use crate::render::text::Text;
use itertools::Itertools;

/// The shell command that compiles `file` as the device's tools did.
pub fn llc_command(device: &DeviceInfo, file: &str, ir: &str) -> String {
    let cpu = device.name.rsplit(':').next().unwrap_or_default();
    let tools =
        [device.compiler.as_deref().unwrap_or("llc")].into_iter().chain(needed_flag(ir)).join(" ");
    match tools.split_once(", ") {
        Some((opt, llc)) => format!("{opt} -S -mcpu={cpu} < {file} | {llc} -mcpu={cpu}"),
        None => format!("{tools} -mcpu={cpu} < {file}"),
    }
}

/// In a pattern of FileCheck's, what lies between two lines of code: their ends, and any comments.
const GAP: &str = "{{[[:space:]]+(;.*[[:space:]]+)*}}";

/// Some code as one pattern, without the waits that it starts with.
fn pattern(code: &str) -> String {
    let lines = code.lines().skip_while(|line| line.starts_with("s_wait"));
    lines.map(|line| line.split_whitespace().join(" ")).join(GAP)
}

///  `facts` are labelled values, and
/// `code` is missing if llc gave none.
pub fn lit_test(
    ir: &str,
    device: &DeviceInfo,
    facts: &[(String, String)],
    code: Option<&str>,
) -> String {
    let command = llc_command(device, "%s", ir);
    let mut text = Text::default();
    text.line(format!("; RUN: {command}{}", if code.is_some() { " | FileCheck %s" } else { "" }));
    text.blank();
    let basis =
        if device.emulated { ", on an emulator of the chip and not on hardware" } else { "" };
    text.line(format!("; This is what {} gives{basis}.", device.versions()));
    // A user's names must not read as directives.
    for (label, value) in facts {
        text.line(format!(";   {label} = {value}").replace(':', " "));
    }
    text.blank();
    if let Some(code) = code {
        text.line("; The pattern is the code that gives it, since right code may be any.");
        text.line("; CHECK-LABEL: probe0:");
        text.line(format!("; CHECK-NOT: {}", pattern(code)));
    }
    format!("{}\n{ir}", text.0)
}
