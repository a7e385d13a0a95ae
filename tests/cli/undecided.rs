//! What was not executed, or cannot be known, never passes and is never a violation.

use crate::support::*;

const LLC: &str = "--device llc:gfx1030";

fn with(path: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(path);
    folder
}

#[test]
fn machine_code_is_executed_unless_a_flag_says_otherwise() {
    let folder = with("docs/examples/fold.ll");
    for flag in ["", "--emulate"] {
        folder.run(&format!("check fold.ll {LLC} {flag}")).exits(1).says("VIOLATION fold.ll:src");
    }
    let line = format!("check fold.ll:src {LLC} --no-emulate");
    folder.run(&line).exits(3).says("0 passed").says("its run-time code was not judged");
}

#[test]
fn a_function_whose_code_was_not_executed_is_undecided_in_every_format() {
    let folder = with("tests/llvm/pair_dot.ll");
    let unknown = "exec > >(sed 's/v_dot2c_f32_f16\\|v_fma_mix_f32/v_unheard_of/')";
    folder.wrap_llc(unknown);
    let ran = folder.run(&format!("check pair_dot.ll {LLC} --llc ./llc -o r.json"));
    ran.says("not judged in runtime").says("v_unheard_of").refuses(3, "undecided: pair_dot");
    assert_eq!(folder.json("r.json")["functions"][0]["status"], "undecided");
    folder.run("report r.json --format junit").says("<error").says("v_unheard_of");
}

#[test]
fn a_pass_says_how_much_could_have_failed() {
    let folder = with("harness/planted.ll");
    let line = format!("check planted.ll:whole_quotient {LLC} --level quick");
    folder.run(&line).exits(0).says("results tested (").says("poison or undefined");
}

#[test]
fn debian_what_only_the_chip_can_tell_is_never_allowed() {
    let folder = with("tests/llvm/narrow_remainder.ll");
    let device = format!("{LLC} --llc llc-19");
    let line = format!("eval narrow_remainder.ll n=16777214 d=3 --variant runtime {device} --json");
    assert_eq!(result(&folder.run(&line).json(), "runtime")["verdict"], "undecided");
    folder.run(&format!("check narrow_remainder.ll {device}")).says("0 passed");
}

#[test]
fn forms_are_not_called_equal_on_inputs_that_are_undecided() {
    let line =
        format!("sweep 'sqrt(a)' --against '1/inverseSqrt(a)' {LLC} --range 1..4 --samples 2000");
    let ran = foldcheck(&line).says("Undecided").exits(3);
    assert!(!ran.out.contains("are equal"), "{}", ran.out);
}

#[test]
fn a_result_that_is_nowhere_near_is_reported_though_nothing_bounds_it() {
    let folder = Folder::new();
    let line = format!("run ^exp2/f32/ --level quick {LLC} --llc ./llc --json");
    folder.wrap_llc("").run(&line).exits(0);
    let report = folder.wrap_llc("ir=${ir//llvm.exp2/llvm.log2}").run(&line).exits(3).json();
    assert_eq!(finding(&report, "exp2/f32/runtime/default/value")["verdict"], "unexplained");
}

#[test]
fn a_sine_breaks_no_promise_of_llvms_however_far_off_it_is() {
    let folder = Folder::new();
    folder.write("f.ll", "define float @sine(float %x) {\n %r = call float @llvm.sin.f32(float %x)\n ret float %r\n}");
    folder.run(&format!("check f.ll {LLC}")).exits(3).says("0 violations").says("nowhere near");
}

#[test]
fn debian_a_canonicalize_that_only_float_operations_use_may_go() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "define half @narrowed(half %x) {
           %wide = fpext half %x to float
           %quiet = call float @llvm.canonicalize.f32(float %wide)
           %r = fptrunc float %quiet to half
           ret half %r
         }",
    );
    folder.run(&format!("check f.ll {LLC} --llc llc-19 --isel global")).exits(0);
}

#[test]
fn debian_a_product_that_is_rounded_once_where_the_source_rounds_twice() {
    let folder = with("tests/llvm/rounded_twice.ll");
    let verdict = |chip| {
        let line = format!(
            "eval rounded_twice.ll x=0x0401 --variant runtime --device llc:{chip}@llc-19 --json"
        );
        result(&folder.run(&line).json(), "runtime")["verdict"].clone()
    };
    // Only gfx10.3 and gfx11 have been measured.
    assert_eq!(
        ["gfx1030", "gfx1100", "gfx1010"].map(verdict),
        ["violation", "violation", "undecided"]
    );
}

#[test]
fn a_hunt_fails_on_code_that_traps_and_cannot_pass_on_code_that_is_not_executed() {
    let folder = Folder::new();
    let hunt = format!("hunt {LLC} --llc ./llc --no-catalogue --programs 200");
    folder.wrap_llc("").run(&format!("{hunt} -o real"));
    for (instruction, code, words) in
        [("s_trap 2", 1, "traps"), ("v_unheard_of v0", 3, "v_unheard_of")]
    {
        folder.wrap_llc(&format!("exec > >(sed 's/v_floor_f32.*/{instruction}/')"));
        folder.run(&format!("{hunt} --known real/known.txt -o {code}")).exits(code).says(words);
    }
}

#[test]
fn a_hanging_compiler_does_not_hold_a_hunt_past_its_time() {
    let folder = Folder::new();
    folder.wrap_llc("[[ $ir == *fmul* ]] && exec sleep 600");
    let line = format!("120 {FOLDCHECK} hunt {LLC} --llc ./llc --time 2 --timeout 500 -o found");
    finish(&mut folder.program("timeout", &line)).refuses(3, "still busy when the time was up");
}

#[test]
fn a_sweep_of_nothing_but_poison_cannot_pass() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "define float @f(float %x) {\n %r = fadd float %x, poison\n ret float %r\n}",
    );
    folder.run(&format!("sweep f.ll --samples 100 {LLC}")).refuses(3, "nothing was tested");
}

#[test]
fn debian_a_nan_that_a_permitted_fusion_passes_on_is_no_violation() {
    let line = format!("run ^face_forward/f64 --variant runtime --mode default {LLC} --llc llc-19");
    foldcheck(&line).exits(0);
}

#[test]
fn a_result_that_any_value_would_be_near_to_is_not_tested() {
    let folder = Folder::new();
    folder.write("noise.wgsl", "fn noise(a: f32) -> f32 { return fract(sin(a + 1) * 16384); }");
    folder.wrap_llc("ir=${ir//fadd/fsub}");
    let line = "check noise.wgsl --level quick --variant runtime --device llc:gfx1030@./llc";
    folder.run(line).exits(3).says("0 passed");
}

#[test]
fn on_llc_a_verdict_cites_a_rule_of_llvms_that_bears_on_it() {
    let on_llc = |line: &str| foldcheck(&format!("eval {line} --device llc:gfx1030 --json")).json();
    assert_eq!(result(&on_llc("mul a=1 b=1 --variant undef"), "undef")["rule"], "llvm-undefined");
    assert_eq!(result(&on_llc("rem a=1 b=inf --variant runtime"), "runtime")["rule"], "llvm-ieee");
}
