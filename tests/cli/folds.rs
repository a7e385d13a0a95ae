//! `check` of a fold that is written as `@src` and `@tgt`.

use crate::support::*;

const CHECK: &str = "--level quick --variant runtime --device llc:gfx1030";

fn with_folds() -> Folder {
    let folder = Folder::new();
    folder.copy("tests/cli/folds.ll");
    folder
}

#[test]
fn a_target_passes_only_if_it_refines_its_source() {
    let report = with_folds().run(&format!("check folds.ll {CHECK} --json")).exits(1).json();
    for (name, status) in [
        ("tgt", "passed"),
        ("tgt_allowed", "passed"),
        ("tgt_third", "violation"),
        ("tgt_flag", "violation"),
        ("tgt_point", "violation"),
        ("tgt_unlike", "undecided"),
        ("tgt_lost", "undecided"),
        ("tgt_guard", "violation"),
        ("tgt_misspelt", "undecided"),
        ("tgt_far", "undecided"),
        ("src_third", "passed"),
    ] {
        let function =
            list(&report["functions"]).iter().find(|found| found["name"] == name).unwrap();
        assert_eq!(function["status"], status, "{name}");
        let is_counted = function["refining_cases"].as_u64() > Some(1000);
        assert_eq!(is_counted, name.starts_with("tgt") && status == "passed", "{name}");
    }
    let example =
        &finding(&report, "folds.ll:tgt_point/f32/runtime/default/not-refined")["example"];
    assert_eq!([&example["operands"][0], &example["bits"]], ["0x449a5000", "0x00000000"]);
}

#[test]
fn a_target_that_is_named_alone_is_still_held_to_its_source_on_any_device() {
    let folder = with_folds();
    folder
        .on_lavapipe("check folds.ll:tgt_third --level quick -o r.json")
        .exits(1)
        .says("The fold is wrong");
    folder
        .on_lavapipe("check folds.ll:tgt --level quick")
        .exits(0)
        .says("it refines src on all of");
    folder.on_lavapipe("check folds.ll:tgt_lost").exits(3);
    folder
        .run("repro folds.ll:tgt_third/f32/runtime/default/not-refined --from r.json")
        .refuses(2, "a fault of the fold itself");
}

#[test]
fn a_baseline_does_not_excuse_a_fold_whose_source_was_edited() {
    let folder = with_folds();
    folder.run(&format!("check folds.ll:tgt {CHECK} --save-baseline b")).exits(0);
    folder.write("folds.ll", folder.read("folds.ll").replace("%x, 4.0", "%x, 5.0"));
    folder.run(&format!("check folds.ll:tgt {CHECK} --baseline b")).exits(1);
}

#[test]
fn passes_names_what_opt_runs() {
    let folder = with_folds();
    let code = |passes: &str| {
        let line = format!(
            "eval folds.ll:src x=1 --variant runtime --device llc:gfx1030 --isa --passes '{passes}'"
        );
        folder.run(&line)
    };
    code("instcombine, dce").exits(0).says("opt -passes=instcombine,dce").says("fmul float");
    code("dce").exits(0).says("fdiv float");
    code("instcombin").refuses(2, "unknown pass name 'instcombin'");
}
