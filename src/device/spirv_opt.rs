//! Runs the `spirv-opt` that is on PATH.

use super::{DeviceInfo, Fault};
use crate::error::{Result, cannot_run};
use crate::files::text_of;
use crate::lang::spirv::SpirvModule;
use std::io::{Seek, Write};
use std::process::Command;

pub const TOOL: &str = "spirv-opt";

/// The version of the one on PATH.
pub fn version() -> Result<String> {
    let output = Command::new(TOOL).arg("--version").output();
    let output = output
        .map_err(|_| cannot_run!("--opt needs {TOOL} on PATH (Debian: apt install spirv-tools)"))?;
    // Which of the two it prints to depends on the version.
    Ok(text_of(&[output.stdout, output.stderr].concat())
        .split_whitespace()
        .nth(1)
        .unwrap_or_default()
        .trim_start_matches('v')
        .into())
}

fn optimised(words: &[u32]) -> Result<Vec<u32>, Fault> {
    let output = (|| {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytemuck::cast_slice(words))?;
        file.rewind()?;
        Command::new(TOOL)
            .args(["-O", "--target-env=vulkan1.2", "-", "-o", "-"])
            .stdin(file)
            .output()
    })();
    let output = output.map_err(|error| Fault::Fatal(cannot_run!("cannot run {TOOL}: {error}")))?;
    let said = text_of(&output.stderr);
    let said = said.lines().next().unwrap_or_default();
    match (output.status.code(), SpirvModule::words_of(&output.stdout)) {
        (Some(0), Ok(words)) => Ok(words),
        (Some(1), _) => Err(Fault::unsupported(format!("{TOOL} refuses it: {said}"))),
        _ => Err(Fault::crash(format!("{TOOL} failed: {said} [{}]", output.status))),
    }
}

impl DeviceInfo {
    /// The same device with `spirv-opt` before it, if that is wanted.
    pub(crate) fn with_optimiser(self, is_wanted: bool) -> Result<Self> {
        Ok(Self { optimiser: is_wanted.then(version).transpose()?, ..self })
    }

    /// A module as it reaches the driver.
    pub(crate) fn optimised(&self, words: Vec<u32>) -> Result<Vec<u32>, Fault> {
        if self.optimiser.is_some() { optimised(&words) } else { Ok(words) }
    }
}
