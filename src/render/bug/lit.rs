//! This module writes a reproducer as a lit test, which passes on the llc that it was made with.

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

/// As LLVM does with a known fault, it checks the code as it stands under a FIXME. `facts` are
/// labelled values, and `code` is missing if llc gave none.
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
    text.line(format!("; FIXME: This is what {} gives{basis}.", device.versions()));
    // A user's names must not read as directives.
    for (label, value) in facts {
        text.line(format!(";   {label} = {value}").replace(':', " "));
    }
    text.blank();
    for line in code.iter().flat_map(|code| code.lines()) {
        text.line(format!("; CHECK: {}", line.split_whitespace().join(" ")));
    }
    format!("{}\n{ir}", text.0)
}
