//! Functions of LLVM IR, through llc and the emulator and through Vulkan.

#![cfg(unix)]

use crate::support::*;
use serde_json::Value;

const EMULATED: &str = "--device llc:gfx1030";

/// Each is wrong in LLVM 19 and 22.
const MISCOMPILED: &str = "
define float @negated(float %x, float %y) {
  %n = fsub float 0.0, %x
  %r = fmul float %n, %y
  ret float %r
}
define half @narrowed(float %x, float %y) {
  %p = fmul float %x, %y
  %r = fptrunc float %p to half
  ret half %r
}
define float @chosen(float %x) {
  %c = fcmp olt float %x, 0.0
  %r = select i1 %c, float %x, float 0.0
  ret float %r
}
";

/// One for each calling convention and each kind of freedom.
const SOUND: &str = r#"
; RUN: touch ran
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(1) %in, i8 %pad, double %y) {
  %x = load <3 x half>, ptr addrspace(1) %in
  %f = call <3 x half> @llvm.floor.v3f16(<3 x half> %x)
  store <3 x half> %f, ptr addrspace(1) %out
  %next = getelementptr i64, ptr addrspace(1) %out, i32 1
  %n = fptosi double %y to i64
  store i64 %n, ptr addrspace(1) %next
  ret void
}
define amdgpu_ps float @pixel(float inreg %x, float %unused, float %y) {
  %r = fsub float %x, %y
  ret float %r
}
define amdgpu_gfx double @graphics(double %x, double %y, double %z) {
  %p = fmul contract double %x, %y
  %r = fadd contract double %p, %z
  ret double %r
}
define <16 x float> @wide(<16 x float> %x, <16 x float> %y) #0 {
  %r = fadd <16 x float> %x, %y
  ret <16 x float> %r
}
define float @quotient(float %x, float %y) {
  %r = fdiv float %x, %y, !fpmath !0
  ret float %r
}
define float @reciprocal(float %x, float %y) "denormal-fp-math-f32"="preserve-sign" {
  %r = fdiv ninf arcp float %x, %y
  ret float %r
}
define float @loop(float %x, i1 %twice) {
  br label %again
again:
  %sum = phi float [ %x, %0 ], [ %next, %again ]
  %more = phi i1 [ %twice, %0 ], [ false, %again ]
  %next = fadd nnan float %sum, 1.0
  br i1 %more, label %again, label %done
done:
  ret float %next
}
attributes #0 = { "denormal-fp-math-f32"="ieee,ieee" }
!0 = !{float 2.5}
"#;

const SUM: &str =
    "define float @sum(float %x, float %y) {\n  %r = fadd float %x, %y\n  ret float %r\n}\n";

fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    list(&report["functions"]).iter().find(|own| own["name"] == name).unwrap()
}

#[test]
fn miscompiles_are_found_without_their_operands_and_replay() {
    let folder = Folder::new();
    folder.write("bad.ll", MISCOMPILED);
    folder
        .run(&format!("check bad.ll {EMULATED} -o r.json"))
        .exits(1)
        .says("3 with a violation")
        .says("v_fma_mixlo_f16");
    let report = folder.json("r.json");
    let found = finding(&report, function(&report, "chosen")["finding"].as_str().unwrap());
    assert_eq!(
        (&found["example"]["operands"][0], &found["example"]["bits"]),
        (&"0x80000000".into(), &"0x80000000".into())
    );
    folder
        .run(&format!("eval bad.ll:chosen x=-0 {EMULATED} --fail-on violation --isa"))
        .exits(1)
        .says("%c = fcmp olt float %x, 0.0");
}

#[test]
fn a_rewrite_that_the_flags_allow_is_no_violation() {
    let folder = Folder::new();
    folder.write(
        "flags.ll",
        "define float @fused_across_a_copy(float %a, float %b, float %c) {
           %p = fmul contract float %a, %b
           %same = fmul float %p, 1.0
           %r = fadd contract float %same, %c
           ret float %r
         }
         define float @factored(float %a) {
           %r = call reassoc float @llvm.fma.f32(float %a, float 0.0, float %a)
           ret float %r
         }
         define float @scaled_once(float %a, i32 %m, i32 %n) {
           %s = call reassoc float @llvm.ldexp.f32.i32(float %a, i32 %m)
           %r = call reassoc float @llvm.ldexp.f32.i32(float %s, i32 %n)
           ret float %r
         }",
    );
    let line = format!("check flags.ll --variant runtime {EMULATED} --opt");
    folder.run(&line).says("3 passed, 0 with a violation").says("with no bound");
}

#[test]
fn right_code_passes_in_every_convention_and_no_run_line_runs() {
    let folder = Folder::new();
    folder.write("good.ll", SOUND);
    for chip in ["gfx900", "gfx1030", "gfx1201"] {
        let line = format!("check good.ll --level quick --device llc:{chip} -o r.json");
        folder.run(&line).exits(0).says("7 passed, 0 with a violation, 0 skipped");
    }
    let report = folder.json("r.json");
    assert!(function(&report, "loop")["poison"].as_u64() > Some(0));
    assert_eq!(list(&function(&report, "kernel")["probes"]).len(), 2);
    assert!(!folder.path("ran").exists());
}

#[test]
fn a_compiler_that_changes_any_of_those_functions_is_caught() {
    let folder = Folder::new();
    folder.write("good.ll", SOUND).wrap_llc(
        "ir=${ir//fadd/fmul}; ir=${ir//fsub/fmul}; ir=${ir//floor/ceil}; ir=${ir//fdiv/fmul}",
    );
    folder
        .run(&format!("check good.ll --level quick {EMULATED} --llc ./llc"))
        .exits(1)
        .says("0 passed, 7 with a violation");
}

#[test]
fn a_bad_function_or_file_never_stops_the_rest() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("all/deep")).unwrap();
    let others = "define float @calls(float %x) {\n %r = call float @other(float %x)\n ret float %r\n}\n\
                  define float @endless(float %x) {\n %y = fneg float %x\n br label %l\nl:\n br label %l\n}\n\
                  define <32 x half> @long(<32 x half> %x) {\n ret <32 x half> %x\n}\n\
                  define float @invalid(float %x) {\n %5 = fadd float %x, %x\n %2 = fneg float %5\n ret float %2\n}\n\
                  define float @open(float %x) {\n";
    folder.write("all/deep/mixed.ll", format!("{others}{SUM}")).write("all/notes.ll", "no IR");
    folder
        .run(&format!("check all --level quick {EMULATED} -o r.json"))
        .exits(3)
        .says("calls: it calls `other`, which is not defined")
        .says("endless: a loop does not end within the limit of 20,000 steps")
        .says("long: a vector is outside the limit of 2 to 16 lanes")
        .says("invalid: llc refuses it")
        .says("1 passed, 0 with a violation, 1 undecided, 5 skipped");
    let junit = folder.run("report r.json --format junit").exits(0).out;
    assert_eq!(["<skipped", "<error"].map(|tag| junit.matches(tag).count()), [5, 1], "{junit}");
    let mixed = "all/deep/mixed.ll";
    folder.run("check all/notes.ll").refuses(2, "is not LLVM IR");
    folder.run(&format!("eval {mixed}:sun x=1")).refuses(2, "Did you mean `sum`?");
    folder.run(&format!("eval {mixed} x=1")).refuses(2, "has several functions");
    folder.run(&format!("eval {mixed}:endless x=1")).refuses(2, "does not end");
    for name in ["a.metal", "blur.geom"] {
        folder.run(&format!("eval {name} a=1")).refuses(2, "does not read files like");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let folder = Folder::new();
    let wide: Vec<u8> =
        format!("\u{feff}{SUM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [SUM.into(), format!("\u{feff}{}", SUM.replace('\n', "\r\n")).into_bytes(), wide];
    let cells = saved.map(|bytes| {
        folder
            .write("sum.ll", bytes)
            .run(&format!("check sum.ll --level quick {EMULATED} --json"))
            .exits(0)
            .json()["cells"]
            .take()
    });
    assert!(cells[0] == cells[1] && cells[0] == cells[2]);
}

#[test]
fn shards_merge_and_a_baseline_accepts_only_what_is_known() {
    let folder = Folder::new();
    folder
        .write("bad.ll", MISCOMPILED)
        .write("sum.ll", SUM)
        .write("good.ll", SOUND)
        .wrap_llc("[[ $ir == *'%r = fadd'* ]] && ir=${ir//fadd/fsub}");
    let line = format!("check bad.ll sum.ll good.ll --level quick {EMULATED}");
    folder.run(&format!("{line} --save-baseline b -o whole.json")).exits(0);
    for shard in [1, 2] {
        folder.run(&format!("{line} --shard {shard}/2 --baseline b -o {shard}.json")).exits(0);
    }
    folder.run("merge 1.json 2.json -o merged.json").exits(0);
    assert_eq!(folder.json("merged.json")["functions"], folder.json("whole.json")["functions"]);
    folder.run(&format!("{line} --baseline b --llc ./llc")).exits(1).says("sum.ll:sum");
}

#[test]
fn diff_shows_what_a_patch_changed_with_the_old_and_new_bits() {
    let folder = Folder::new();
    folder.write("sum.ll", SUM).wrap_llc("ir=${ir//fadd/fsub}");
    folder.run(&format!("check sum.ll {EMULATED} -o old.json")).exits(0);
    folder.run(&format!("check sum.ll {EMULATED} --llc ./llc -o new.json")).exits(1);
    folder.run("diff old.json old.json").exits(0).says("No change");
    folder
        .run("diff old.json new.json --all")
        .exits(1)
        .says("sum.ll:sum: passed, and now violation; its code changed")
        .says("x=0x00000000 y=0x3f800000 gave 0x3f800000 and now gives 0xbf800000")
        .says("+ v_sub_f32");
}

#[test]
fn debian_a_reproducer_is_a_lit_test_that_passes_without_foldcheck() {
    let folder = Folder::new();
    folder
        .write("bad.ll", MISCOMPILED)
        .run(&format!("check bad.ll --level quick {EMULATED} -o r.json"))
        .exits(1);
    std::fs::remove_file(folder.path("bad.ll")).unwrap();
    folder.run("repro negated/f32/runtime/default/zero-sign --from r.json -o bug").exits(0);
    let test = folder.read("bug/shader.ll");
    assert!(test.starts_with("; RUN: llc -O2 -mcpu=gfx1030 < %s | FileCheck %s"), "{test}");
    assert!(!folder.passes_lit("bug/shader.ll", "llc-19"), "{test}");
}

#[test]
fn llvm_ir_runs_on_a_vulkan_device() {
    let folder = Folder::new();
    folder.write("sum.ll", SUM).write("good.ll", SOUND);
    folder
        .on_lavapipe("check sum.ll good.ll --level quick --mode default --variant runtime")
        .says("passed sum.ll:sum")
        .says("passed good.ll:pixel")
        .says("passed good.ll:wide");
    folder
        .on_lavapipe("eval sum.ll x=1 y=2 --variant constant")
        .exits(0)
        .says("constant 0x40400000");
    folder
        .run(&format!("run sum.ll --catalogue . --level quick {EMULATED}"))
        .exits(0)
        .says("passed ./sum.ll:sum");
}
