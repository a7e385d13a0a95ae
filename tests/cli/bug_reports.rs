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
        "# naga: `f16(65536)` compiles and is inf when naga folds it; it must be a compile error\n";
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
    assert!(
        bug.starts_with("# lavapipe: `1 / 0` is never stored when its second operand is a"),
        "{bug}"
    );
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

#[test]
fn debian_an_llvm_report_answers_what_triage_would_ask() {
    let folder = Folder::new();
    let own = folder.path("own.ll").display().to_string();
    folder.write("own.ll", "define i16 @f(float %x) {\n  %r = call i16 @llvm.fptosi.sat.i16.f32(float %x)\n  ret i16 %r\n}\n");
    folder
        .run(&format!("check {own} --device llc:gfx1030@{} --level quick -o r", llc_23()))
        .exits(1);
    folder.run("repro runtime/default/value --from r").exits(0);
    let bug = folder.read("repro/bug.md");
    for words in [
        "# [AMDGPU] gfx1030: `llvm.fptosi.sat.i16.f32` of +0 is 32767 (emulated); it must be 0\n",
        "v_med3_i32 v0, v0, v1, 0x7fff  ; v0 = 0x00007fff",
        "-opt-bisect-limit=0",
        "gfx1030, SelectionDAG | 0x0000 (0, i16) | right |",
        "gfx1100, SelectionDAG | 0x0000 (0, i16) | right |",
        "gfx900, SelectionDAG | 0x7fff (32767, i16) | wrong |",
        "| lli -O0",
    ] {
        assert!(bug.contains(words), "no {words} in {bug}");
    }
    for words in [&own, &llc_23(), "naga", "wgpu", "run-time instructions"] {
        assert!(!bug.contains(words), "{words} in {bug}");
    }
    let passes = [&llc_23(), "llc-19"].map(|llc| folder.passes_lit("repro/shader.ll", llc));
    assert_eq!(passes, [false, true]);
}

#[test]
fn debian_a_report_names_the_first_bad_pass_and_takes_a_quiet_nan() {
    let folder = Folder::new();
    for (function, needs, words) in [
        ("legacy_product", "--opt", "# [InstCombine] gfx1030"),
        ("clamped_fraction", "", "\"AMDGPU IR optimizations\" brings this result about"),
        ("magnitude_of_max", "", "| x | 0x7fc00000"),
    ] {
        let file = in_repository("docs/findings/llvm.ll");
        let line = format!(
            "check {}:{function} {needs} --variant runtime --device llc:gfx1030@llc-19 -o r",
            file.display()
        );
        folder.run(&line).exits(1);
        let id = folder.json("r")["functions"][0]["finding"].as_str().unwrap().to_string();
        folder.run(&format!("repro {id} --from r")).exits(0);
        let bug = folder.read("repro/bug.md");
        assert!(bug.contains(words), "{bug}");
    }
}

#[test]
fn radv_a_report_has_the_nir_and_the_registers() {
    let folder = Folder::new();
    folder.run("run ^rem/f64/constant/default --device radv-aco:navi21 -o r").exits(1);
    folder.run("repro rem/f64/constant/default/value --from r").exits(0);
    let bug = folder.read("repro/bug.md");
    for words in ["# radv/aco on navi21:", "NIR before", "NIR after", "0xfff00000", "; v0 = "] {
        assert!(bug.contains(words), "no {words} in {bug}");
    }
}
