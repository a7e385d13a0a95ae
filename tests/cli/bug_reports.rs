//! A `bug.md` alone reproduces and explains its fault.

use crate::support::*;

/// The report of one finding of a run with these arguments.
fn bug(folder: &Folder, id: &str, arguments: &str) -> String {
    folder.run(&format!("run ^{id} {arguments} -o r")).exits(1);
    folder.run(&format!("repro {id} --from r")).exits(0);
    folder.read("repro/bug.md")
}

/// The first block of code that follows `after`.
fn block<'a>(bug: &'a str, after: &str) -> &'a str {
    let fenced = bug.split_once(after).unwrap().1.split("```").nth(1).unwrap();
    fenced.split_once('\n').unwrap().1
}

#[test]
fn a_missing_compile_error_is_one_line_of_wgsl_that_naga_accepts() {
    let bug = bug(&Folder::new(), "to_f16/f32/literal/default/not-refused", "--device none");
    let title =
        "# `f16(65536)` compiles and is inf when naga folds it; it must be a compile error\n";
    assert!(bug.starts_with(title), "{bug}");
    assert_eq!(block(&bug, "## Source"), "enable f16;\nconst x = f16(65536f);\n");
    assert!(naga::front::wgsl::parse_str(block(&bug, "## Source")).is_ok());
    for words in ["| expected | a compile error |", "| actual | no error", "naga bug.wgsl", "WGSL,"]
    {
        assert!(bug.contains(words), "{bug}");
    }
}

#[test]
fn a_drivers_fault_has_its_input_its_dispatch_and_spirv_that_assembles() {
    let folder = Folder::new();
    let bug = bug(&folder, "div/f32/constant-b/strict/not-written", "--device lavapipe");
    assert!(bug.starts_with("# `1 / 0` is never stored when its second operand is a"), "{bug}");
    for words in ["`0x3f800000`, 64 times", "Dispatch 1 workgroup", "from `results[0]`"] {
        assert!(bug.contains(words), "{bug}");
    }
    assert!(naga::front::wgsl::parse_str(block(&bug, "## Source")).is_ok());
    folder.write("bug.spvasm", block(&bug, "<summary>"));
    let arguments = bug.split_once("`spirv-as ").unwrap().1.split_once('`').unwrap().0;
    finish(&mut folder.program("spirv-as", arguments)).exits(0);
    finish(&mut folder.program("spirv-val", "bug.spv")).exits(0);
}

#[test]
fn debian_an_llvm_fault_has_the_command_that_prints_its_machine_code() {
    let folder = Folder::new();
    let id = "fract_nan_guarded/f32/runtime/strict/nan-quieting";
    let bug = bug(&folder, id, "--device llc:gfx1030");
    assert!(bug.lines().next().unwrap().contains("(emulated)"), "{bug}");
    folder.write("bug.ll", block(&bug, "## Source"));
    let command = block(&bug, "## To see it").replacen("llc", "llc-19", 1);
    finish(folder.program("sh", "-c").arg(command)).exits(0).says("v_fract_f32");
    assert!(block(&bug, "## Machine code").contains("v_fract_f32"), "{bug}");
}
