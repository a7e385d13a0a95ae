//! The table of known faults: its page, its versions, and what `hunt` and `check` make of it.

use crate::support::*;

fn harness(arguments: &str) -> Ran {
    finish(
        &mut Folder::new().program(in_repository("harness/findings").to_str().unwrap(), arguments),
    )
}

#[test]
#[cfg_attr(not(unix), ignore)]
fn the_page_is_what_the_table_makes() {
    let page = std::fs::read_to_string(in_repository("docs/findings.md")).unwrap();
    assert!(harness("--page").exits(0).out == page, "run harness/findings --write");
    assert!(page.contains("| saturated_short | 23 |"));
}

#[test]
fn debian_each_of_llvms_faults_is_in_the_versions_that_the_table_says() {
    harness("^LLVM").exits(0).says("0 of the rows");
}

#[test]
fn debian_a_hunt_puts_the_worst_first_and_names_what_is_known() {
    let folder = Folder::new();
    let line =
        format!("hunt --device llc:gfx1030@{} --no-catalogue --programs 250 -o found", llc_23());
    folder.run(&line).exits(1).says("Found 0 new faults").says("222247");
    let report = folder.json("found/hunt.json");
    let faults = list(&report["faults"]);
    let saturating =
        faults.iter().take(3).find(|fault| fault["cause"] == "to-int-sat-i16").unwrap();
    assert!(saturating["operations"] == 1 && faults.iter().all(|fault| fault["known"] == true));
}

#[test]
fn debian_check_calls_a_fault_known_only_if_that_one_explains_it() {
    let folder = Folder::new();
    folder.write(
        "own.ll",
        "define half @layer(float %x, float %weight, float %gain) {
           %scaled = fmul float %x, %gain
           %product = fmul float %scaled, %weight
           %r = fptrunc float %product to half
           ret half %r
         }",
    );
    let line = "check own.ll --device llc:gfx1030 --variant runtime --level quick";
    folder
        .run(&format!("{line} --llc llc-19"))
        .exits(1)
        .says("(known: narrowed_product)")
        .says("pull/214544");
    folder.wrap_llc("ir=${ir/fmul float %x/fadd float %x}");
    let planted = folder.run(&format!("{line} --llc ./llc")).exits(1);
    assert!(!planted.out.contains("known"), "{}", planted.out);
}

#[test]
fn debian_a_hunt_on_two_builds_reports_only_what_the_first_gets_right() {
    let folder = Folder::new();
    folder.wrap_llc(
        r"ir=$(sed -E 's/call float @llvm.floor.f32.*/bitcast float 0.0 to float/' <<<$ir)",
    );
    let line = "hunt --device llc:gfx1030@llc-19 --device llc:gfx1030@./llc --no-catalogue --programs 250 -o found --json";
    let report = folder.run(line).exits(1).json();
    let causes: Vec<_> = list(&report["faults"]).iter().map(|fault| &fault["cause"]).collect();
    assert!(causes == ["round"] && report["in_both"].as_u64() > Some(0), "{causes:?}");
}

#[test]
fn debian_each_fault_of_the_shader_compilers_is_in_the_versions_that_the_table_says() {
    harness("'^(naga|Tint|lavapipe|RADV|SwiftShader)'").exits(0).says("0 of the rows");
}
