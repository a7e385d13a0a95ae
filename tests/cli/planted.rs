//! Faults that are planted in a real llc, and right code beside them that must raise no alarm.

use crate::support::*;

const PLANTED: &str = "--device llc:gfx1030@./llc";

fn functions() -> Folder {
    let folder = Folder::new();
    folder.copy("harness/planted.ll");
    folder
}

#[test]
fn debian_check_passes_no_planted_fault() {
    let ran =
        finish(&mut Folder::new().program(in_repository("harness/planted"), "llc-19")).exits(0);
    let with = |outcome| ran.out.lines().filter(|line| line.starts_with(outcome)).count();
    assert!(with("violation") >= 60 && with("undecided") <= 12, "{}", ran.out);
}

/// Every width of `fdiv`, `sqrt`, and integer division and remainder.
fn divisions() -> String {
    let binary = |name: &str, ty: &str| {
        format!(
            "define {ty} @{name}_{ty}({ty} %a, {ty} %b) {{\n %r = {name} {ty} %a, %b\n ret {ty} %r\n}}\n"
        )
    };
    let mut text = String::new();
    for ty in ["half", "float", "double"] {
        text += &[binary("fdiv", ty), binary("frem", ty)].concat();
        text += &format!(
            "define {ty} @sqrt_{ty}({ty} %a) {{\n %r = call {ty} @llvm.sqrt({ty} %a)\n ret {ty} %r\n}}\n"
        );
    }
    for ty in ["i8", "i16", "i32", "i64"] {
        text += &["sdiv", "udiv", "srem", "urem"].map(|name| binary(name, ty)).concat();
    }
    text
}

#[test]
fn debian_llvms_right_sequences_for_division_and_roots_pass() {
    let folder = Folder::new();
    folder.write("f.ll", divisions());
    for chip in ["gfx803", "gfx1030", "gfx1201"] {
        let line = format!("check f.ll --device llc:{chip} --variant runtime,uniform");
        finish(&mut folder.with("llvm-23", &line)).exits(0).says("25 passed");
        // LLVM 19 has known faults in `frem`, and divides halves with one bare reciprocal.
        let report = folder.run(&format!("{line} --llc llc-19 --json")).json();
        for function in list(&report["functions"]) {
            let status = match function["name"].as_str().unwrap() {
                name if name.starts_with("frem") => "violation",
                "fdiv_half" if function["status"] == "undecided" => continue,
                _ => "passed",
            };
            assert_eq!(function["status"], status, "{chip}: {function}");
        }
    }
}

#[test]
fn debian_a_kernel_of_llvm_23_is_executed() {
    for chip in ["gfx803", "gfx1030"] {
        let line = format!("check planted.ll:stored_product --device llc:{chip}");
        finish(&mut functions().with("llvm-23", &line)).exits(0).says("1 passed");
    }
}

#[test]
fn a_bare_reciprocal_is_refuted_though_its_last_bit_is_unknown() {
    let folder = functions();
    folder.wrap_llc("ir=$(sed -E 's/(= fdiv float .*)$/\\1, !fpmath !{float 2.5}/' <<<$ir)");
    folder
        .run(&format!("check planted.ll:quotient {PLANTED}"))
        .exits(1)
        .says("one value for one operand");
    let line = format!("eval planted.ll:quotient a=5 b=3 --variant runtime {PLANTED} --json");
    assert_eq!(result(&folder.run(&line).json(), "runtime")["verdict"], "violation");
}

#[test]
fn the_rule_that_is_cited_is_the_one_that_decided() {
    let folder = functions();
    let negated = "define float @negated(float %a) {\n %r = fneg float %a\n ret float %r\n}";
    folder.write("negated.ll", negated);
    for (edit, line, rule) in [
        ("sdiv/udiv", "planted.ll:whole_quotient a=-6 b=2", "llvm-integer"),
        ("fneg float %a/bitcast float %a to float", "negated.ll a=nan", "llvm-keeps-bits"),
        ("fadd/fsub", "planted.ll:sum a=1 b=2", "llvm-ieee"),
        (
            "fadd float %a, %b/fadd float %a, 1.0",
            "planted.ll:flushed_sum a=0 b=1e-45",
            "llvm-denormal",
        ),
    ] {
        folder.wrap_llc(&format!("ir=$(sed 's/{edit}/' <<<$ir)"));
        let evaluation =
            folder.run(&format!("eval {line} --variant runtime {PLANTED} --json")).json();
        let own = result(&evaluation, "runtime");
        assert_eq!([&own["verdict"], &own["rule"]], ["violation", rule], "{line}");
    }
}

#[test]
fn a_crash_is_shown_with_operands_that_crash() {
    let folder = functions();
    folder.wrap_llc("[[ $ir == *'%a, bitcast (i32 2139095040 '* ]] && kill -SEGV $$");
    let line = format!("check planted.ll:sum --variant constant-b {PLANTED} --json");
    let report = folder.run(&line).exits(1).json();
    let crash = finding(&report, "planted.ll:sum/f32/constant-b/default/crash");
    assert_eq!(crash["example"]["operands"][1], "0x7f800000");
}

#[test]
fn a_sweep_sees_the_high_word_of_a_wide_result() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "define double @wide(float %a) {\n %r = fpext float %a to double\n ret double %r\n}",
    );
    let line = format!("sweep f.ll --range 1..1.001 {PLANTED}");
    folder.wrap_llc("").run(&line).exits(0);
    folder
        .wrap_llc("ir=${ir//ret double %r/%n = fneg double %r$'\\n'ret double %n}")
        .run(&line)
        .exits(1);
}

#[test]
fn a_baseline_does_not_excuse_a_new_or_edited_function() {
    let folder = Folder::new();
    let function = |name: &str, operation: &str| {
        format!(
            "define float @{name}(float %a, float %b) {{\n %r = {operation} float %a, %b\n ret float %r\n}}\n"
        )
    };
    let line = format!("check f.ll --level quick {PLANTED}");
    folder.wrap_llc("ir=${ir//fmul/fadd}").write("f.ll", function("old", "fsub"));
    folder.run(&format!("{line} --save-baseline base")).exits(0);
    for (text, code) in [
        (function("old", "fsub") + &function("new", "fadd"), 0),
        (function("old", "fsub") + &function("new", "fmul"), 1),
        (function("old", "fmul"), 1),
    ] {
        folder.write("f.ll", text).run(&format!("{line} --baseline base")).exits(code);
    }
}

#[test]
fn diff_shows_a_change_however_late_its_case_comes() {
    let folder = functions();
    let line = format!("check planted.ll:up_to --variant runtime {PLANTED}");
    folder.wrap_llc("ir=${ir//fadd/fsub}").run(&format!("{line} -o old.json")).exits(1);
    folder.wrap_llc("ir=${ir//fadd/fsub}; ir=${ir//fcmp ole/fcmp ule}");
    folder.run(&format!("{line} -o new.json")).exits(1);
    folder.run("diff old.json new.json").exits(1).says("and now gives");
}

#[test]
fn repro_takes_the_llc_of_its_report_only_if_this_user_has_named_it() {
    let folder = functions();
    folder.wrap_llc("ir=${ir//fadd/fsub}");
    folder.run(&format!("check planted.ll:sum --level quick {PLANTED} -o r.json")).exits(1);
    let line = "repro sum/f32/runtime/default/value --from r.json -o bug";
    folder.run(line).exits(0).says("Reproduced in");
    std::fs::remove_dir_all(folder.path(".state")).unwrap();
    folder.run(line).refuses(2, "--llc");
}

#[test]
fn radv_22_saturates_a_negated_product_to_zero_in_a_default_run() {
    let report = foldcheck("run saturate --type f32 --device radv-aco:navi21 --json").json();
    let is_affected = report["device"]["driver_version"].as_str().unwrap().contains("22.");
    let is_found = |own: &serde_json::Value| {
        own["probe"] == "saturate_neg_mul" && own["verdict"] == "violation"
    };
    assert_eq!(list(&report["findings"]).iter().any(is_found), is_affected);
}

#[test]
fn a_baseline_of_older_rules_does_not_excuse_a_fault_on_operands_that_it_never_pinned() {
    let folder = functions();
    let line = format!("check planted.ll:two_constants {PLANTED}");
    folder.wrap_llc("").run(&format!("{line} --save-baseline base")).exits(0);
    let base = folder.read("base");
    let rules = base.lines().find(|line| line.starts_with("rules ")).unwrap();
    folder.write("base", base.replace(rules, "rules 2"));
    folder.run(&format!("{line} --baseline base")).exits(0);
    folder.wrap_llc("ir=${ir//float 1.0, float 0.0/float 0.0, float 0.0}");
    folder.run(&format!("{line} --baseline base")).exits(1);
}
