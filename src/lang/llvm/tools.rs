//! Finds an installed `llc`, and the other tools of its build.

use crate::error::{Result, bad_input, cannot_run};
use std::path::{Path, PathBuf};
use std::process::Command;

const OLDEST: u32 = 19;

/// The version of an LLVM tool that is new enough.
pub fn version(tool: &Path) -> Option<String> {
    let output = Command::new(tool).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.split_once("LLVM version ")?.1.split_whitespace().next()?;
    (major(version)? >= OLDEST).then(|| version.into())
}

pub fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// The names that an installed llc may have, the newest first.
pub fn usual_llcs() -> impl Iterator<Item = PathBuf> {
    let numbered = (OLDEST..40).rev().map(|major| format!("llc-{major}").into());
    ["llc".into()].into_iter().chain(numbered)
}

/// The llc that is wanted, or the first on PATH that is new enough, and its version.
pub fn find_llc(wanted: Option<&Path>) -> Result<(PathBuf, String)> {
    let with_version = |path: PathBuf| version(&path).map(|version| (path, version));
    if let Some(path) = wanted {
        return with_version(path.into()).ok_or_else(|| {
            bad_input!("{} is not an llc of LLVM {OLDEST} or newer", path.display())
        });
    }
    usual_llcs().find_map(with_version).ok_or_else(|| {
        cannot_run!(
            "no llc of LLVM {OLDEST} or newer is on PATH; install one (Debian: apt install \
             llvm-{OLDEST}) or give --llc PATH"
        )
    })
}

/// `opt-19` for `llc-19`, and `bin/opt` for `bin/llc`.
pub fn beside(llc: &Path, tool: &str) -> PathBuf {
    let name = llc.file_name().unwrap_or_default().to_string_lossy();
    llc.with_file_name(name.replacen("llc", tool, 1))
}

/// A flag that llc needs for this IR. It would keep a kernel's `alloca` in workgroup memory, which the emulator lacks.
pub fn needed_flag(ir: &str) -> Option<&'static str> {
    (ir.contains("amdgpu_kernel") && ir.contains(" alloca "))
        .then_some("-disable-promote-alloca-to-lds")
}
