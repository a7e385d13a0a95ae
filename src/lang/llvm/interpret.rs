//! Asks `lli` what a function gives on this machine's CPU, as a second opinion.

use super::tools::beside;
use std::io::Write;
use std::path::Path;
use std::process::Command;

/// The bytes of what `@probe0` returns. It must read no argument. `None` if there is no `lli`
/// beside this llc, or if the function needs an AMD GPU.
pub fn interpret(llc: &Path, ir: &str, returns: &str) -> Option<Vec<u8>> {
    let module: String =
        ir.split_inclusive('\n').filter(|line| !line.starts_with("target ")).collect();
    if ["amdgcn", "amdgpu", "denormal", "@_Z", "@__ocml"].iter().any(|word| module.contains(word)) {
        return None;
    }
    let main = format!(
        "declare i64 @write(i32, ptr, i64)
         define i32 @main() {{
           %bytes = alloca [256 x i8], align 256
           %result = call {returns} @probe0()
           store {returns} %result, ptr %bytes
           call i64 @write(i32 1, ptr %bytes, i64 256)
           ret i32 0
         }}"
    );
    let mut file = tempfile::NamedTempFile::new().ok()?;
    file.write_all((module + &main).as_bytes()).ok()?;
    let mut lli = Command::new(beside(llc, "lli"));
    let output = lli
        .args(["--jit-kind=mcjit", "-O0"])
        .arg(file.path())
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .output()
        .ok()?;
    (output.status.success() && output.stdout.len() == 256).then_some(output.stdout)
}
