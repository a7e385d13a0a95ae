//! What the user wrote is what is read and tried: files, names, devices and comparisons.

use crate::support::*;

const LLC: &str = "--level quick --device llc:gfx1030";

fn sum(name: &str) -> String {
    format!(
        "define float @{name}(float %a, float %b) {{\n %r = fadd float %a, %b\n ret float %r\n}}\n"
    )
}

#[test]
fn debug_information_changes_nothing() {
    let folder = Folder::new();
    let plain = r#"define float @with_debug_info(float noundef %a, float noundef %b)
        "denormal-fp-math-f32"="preserve-sign" {
      %r = fmul float %a, %b
      ret float %r
    }"#;
    let line = format!("check planted.ll:with_debug_info {LLC} --json");
    let results = |folder: &Folder| {
        let report = folder.run(&line).exits(0).json();
        [report["summary"]["verdicts"].clone(), report["functions"][0]["results"].clone()]
    };
    assert_eq!(
        results(folder.copy("harness/planted.ll")),
        results(folder.write("planted.ll", plain))
    );
}

#[test]
fn a_linked_directory_and_a_second_definition_are_tested_too() {
    let folder = Folder::new();
    folder.write("elsewhere/f.ll", sum("twice") + &sum("twice")).write("all/g.ll", sum("once"));
    for (target, link) in [("elsewhere", "all/linked"), ("all", "elsewhere/back")] {
        std::os::unix::fs::symlink(folder.path(target), folder.path(link)).unwrap();
    }
    folder.run(&format!("check all {LLC}")).exits(0).says("f.ll:twice~2").says("3 passed");
}

#[test]
fn a_function_with_colons_in_its_name_replays() {
    let folder = Folder::new();
    folder.write("f.ll", sum("\"ns::f\"") + &sum("other")).wrap_llc("ir=${ir//fadd/fsub}");
    let out =
        folder.run(&format!("check f.ll {LLC} --llc ./llc")).exits(1).out.replace("\\\n", " ");
    let replay = out.lines().find_map(|line| line.trim().strip_prefix("foldcheck ")).unwrap();
    assert!(replay.contains("ns::f"), "{replay}");
    folder.run(&format!("{replay} --fail-on violation")).exits(1);
}

#[test]
fn each_device_has_its_own_compiler_and_what_is_ambiguous_is_refused() {
    let folder = Folder::new();
    folder.write("f.ll", sum("sum")).wrap_llc("");
    std::fs::rename(folder.path("llc"), folder.path("good")).unwrap();
    folder.wrap_llc("ir=${ir//fadd/fsub}");
    let line = format!("check f.ll {LLC}@./good --device llc:gfx1030@./llc");
    folder.run(&line).exits(1).says("they differ on").says("llc:gfx1030 A").says("llc:gfx1030 B");
    let line = format!("check f.ll {LLC} --llc ./good --device llc:gfx1030 --llc ./llc");
    folder.run(&line).refuses(2, "llc:CHIP@PATH");
    folder.run(&format!("check f.ll {LLC}@./good --llc ./llc")).exits(2);
}

#[test]
fn a_boundary_in_a_shader_is_tried_at_every_level() {
    let folder = Folder::new();
    folder.write(
        "f.wgsl",
        "fn capped(a: f32, b: f32, c: f32) -> f32 { return select(0.0, a + b, c <= 37.0); }",
    );
    for level in ["quick", "standard"] {
        let line =
            format!("check f.wgsl --level {level} --variant runtime --device llc:gfx1030@./llc");
        folder.wrap_llc("").run(&line).exits(0);
        folder.wrap_llc("ir=$(sed -E 's/(fcmp [a-z ]*)ole/\\1olt/' <<<$ir)").run(&line).exits(1);
    }
}

#[test]
fn an_assumption_is_never_about_the_second_forms_result() {
    let folder = Folder::new();
    let line = "sweep fract_pair.ll:src --against fract_pair.ll:tgt --samples 2000";
    folder.copy("tests/llvm/fract_pair.ll");
    // This llc makes the very fold, and so its code for both forms is the same.
    for device in ["none", "llc:gfx1030"] {
        folder.run(&format!("{line} --device {device}")).says("equal given ninf (");
    }
}

#[test]
fn the_library_gives_no_reference_for_a_loop_that_does_not_end() {
    let folder = Folder::new();
    folder.write(
        "f.wgsl",
        "fn halved(x: f32) -> f32 { var y = x; while y > 1 { y /= 2; } return y; }",
    );
    let probe = foldcheck::Probe::new(folder.path("f.wgsl").to_str().unwrap(), "f32").unwrap();
    let model = foldcheck::Model::load("ieee").unwrap();
    let reference = |bits| probe.reference(&model, foldcheck::Mode::Default, &[bits]);
    assert_eq!(reference(0x4080_0000).unwrap(), [0x3f80_0000]);
    assert!(reference(0x7f80_0000).is_err());
}

#[test]
fn what_cannot_be_called_as_it_is_meant_is_skipped_and_not_accused() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "define amdgpu_gfx float @chosen(i1 %c, float %a) {
           %r = select i1 %c, float %a, float 2.0
           ret float %r
         }
         define amdgpu_kernel void @nowhere(ptr addrspace(1) %out, float %a) {
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %poison = ashr i32 %id, 32
           %at = getelementptr float, ptr addrspace(1) %out, i32 %poison
           store float %a, ptr addrspace(1) %at
           ret void
         }",
    );
    folder
        .run(&format!("check f.ll {LLC}"))
        .says("0 passed, 0 with a violation, 1 undecided, 1 skipped");
}

#[test]
fn an_integer_of_any_width_may_stand_between_operands_and_result() {
    let folder = Folder::new();
    folder.write(
        "odd.ll",
        "define float @odd(i32 %a) {
           %short = trunc i32 %a to i24
           %r = sitofp i24 %short to float
           ret float %r
         }",
    );
    folder.run("check odd.ll --level quick --device llc:gfx1030").exits(0).says("1 passed");
}
