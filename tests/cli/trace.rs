//! `trace` of LLVM IR, and of steps whose last bits the emulator cannot know.

use crate::support::*;

const LLC: &str = "--device llc:gfx1030";

#[test]
fn unknown_bits_end_in_a_range_and_what_magnifies_it() {
    let folder = Folder::new();
    folder.write(
        "f.wgsl",
        "fn hash(x: f32) -> f32 {\n let wave = sin(x);\n return fract(wave * 43758.5);\n}",
    );
    let line = format!("trace f.wgsl x=1 --device lavapipe {LLC}");
    let ran = folder.run(&line).exits(0).says("may lie anywhere from");
    let ran = ran.says("mostly from `sin` on line 2").says("which `fract` on line 3 magnifies");
    assert!(!ran.out.contains("~same") && !ran.out.contains("Every step"), "{}", ran.out);
    let trace = folder.run(&format!("{line} --json")).json();
    let [low, high] = [0, 1].map(|end| trace["whole"][1]["spread"]["range"][end].as_str().unwrap());
    assert!(low < high && trace["whole"][0]["spread"].is_null(), "{}", trace["whole"]);
}

#[test]
fn each_instruction_keeps_its_flags_and_its_denormal_mode() {
    let folder = Folder::new();
    folder.copy("harness/planted.ll");
    let step = |line: &str| {
        folder.run(&format!("trace planted.ll:{line} {LLC} --json")).json()["steps"][0].take()
    };
    for (line, bits) in
        [("sum a=1e-45 b=0", "0x00000001"), ("flushed_sum a=1e-45 b=0", "0x00000000")]
    {
        let step = step(line);
        assert_eq!([&step["reference"], &step["results"][0]["bits"]], [bits; 2], "{line}");
    }
    assert_eq!(step("quotient a=5 b=3")["results"][0]["approximate"], false);
    assert_eq!(step("rough_quotient a=5 b=3")["results"][0]["approximate"], true);
}

#[test]
fn every_kind_of_instruction_can_run_as_a_step() {
    let folder = Folder::new();
    folder.copy("tests/llvm/every_step.ll");
    let trace = folder.run(&format!("trace every_step.ll x=2.5 n=-7 {LLC} --json")).exits(0).json();
    let whole =
        folder.run(&format!("eval every_step.ll x=2.5 n=-7 --variant runtime {LLC} --json")).json();
    assert_eq!(trace["reference"], whole["cases"][0]["reference"]);
    assert!(list(&trace["steps"]).len() > 35 && trace["first_difference"].is_null(), "{trace}");
}
