//! The exit code as a merge gate: a wrong result fails it, and a right one does not.

use crate::support::*;

const LLC: &str = "--device llc:gfx1030";
const GUARDED_FRACT: &str = "run ^fract_nan_guarded/ --type f32 --mode strict --level quick";
const REWRITE: &str = "fract_nan_guarded/f32/runtime/strict/rewrite";

#[cfg(unix)]
#[test]
fn a_compiler_that_subtracts_where_it_should_add_fails_the_gate() {
    let line = format!("eval 'a * b + c' a=2 b=3 c=100 {LLC} --llc ./llc --fail-on violation");
    for (filter, code) in [("ir=${ir//= fadd /= fsub }", 1), ("", 0)] {
        for flag in ["", "--no-emulate", "--emulate --variant runtime"] {
            Folder::new().wrap_llc(filter).run(&format!("{line} {flag}")).exits(code);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_violating_rewrite_is_a_finding_that_a_baseline_and_a_reproducer_know() {
    let folder = Folder::new();
    let line = format!("{GUARDED_FRACT} {LLC} --llc ./llc");
    folder.wrap_llc("").run(&line).exits(1);
    let line = format!("{line} --no-emulate");
    folder.run(&format!("{line} -o before")).exits(1).says("permitted 0x3f7fffff");
    assert_eq!(finding(&folder.json("before"), REWRITE)["example"]["operands"][0], "0x7f800000");
    folder.run(&format!("{line} --save-baseline base")).exits(0);
    folder.run(&format!("repro {REWRITE} --from before -o bug")).exits(0);
    assert!(folder.read("bug/bug.md").contains("a=0x7f800000"));

    for fault in ["kill -SEGV $$", "echo 'LLVM ERROR: Cannot select' >&2; exit 1"] {
        folder.wrap_llc(&format!("if [[ $ir == *amdgcn.fract* ]]; then {fault}; fi"));
        folder.run(&format!("{line} --baseline base")).exits(1).says("can no longer be checked");
    }

    folder.wrap_llc("if [[ $ir == *amdgcn.fract* ]] && mkdir once; then kill -SEGV $$; fi");
    folder.run(&format!("{line} --baseline base")).exits(0).says("1 known violation");

    // Without its optimiser, llc no longer matches the idiom.
    folder.wrap_llc("set -- \"${@/#-O2/-O0}\"");
    folder.run(&format!("{line} -o after --fail-on never")).exits(0);
    folder.run("diff before after --all").says(REWRITE).says("1 fixed");
    folder.run("diff after before").exits(1).says("1 new violation");
}

#[test]
fn a_users_rewrite_is_judged_and_a_false_note_is_an_error() {
    let probes = |note: &str| {
        format!(
            "/// @types f32\n/// @rewrite _negated {note}\n\
             fn from_zero(a: T, b: T) -> T {{ return (0 - a) * b; }}\n\
             fn _negated(a: T, b: T) -> T {{ return (-a) * b; }}\n"
        )
    };
    let folder = Folder::new();
    let line = "run ^from_zero/ --catalogue c --level quick";
    folder.write("c/p.wgsl", probes("differs=zero"));
    let report = folder.run(&format!("{line} --mode strict {LLC} --json")).exits(1).json();
    assert_eq!(finding(&report, "from_zero/f32/runtime/strict/rewrite")["verdict"], "violation");
    folder.write("c/p.wgsl", probes("differs=none"));
    folder.run(&format!("{line} --device none")).says("False note").refuses(2, "is false");
}

#[test]
fn a_wrong_fold_of_an_instruction_breaks_the_instructions_rule() {
    let line = format!("eval 'llvm.amdgcn.fmed3(a, b, c)' a=1 b=2 c=nan {LLC} --opt --json");
    let evaluation = foldcheck(&line).json();
    let folded = result(&evaluation, "constant");
    assert_eq!(result(&evaluation, "runtime")["bits"], "0x3f800000");
    match folded["bits"] == "0x3f800000" {
        true => assert_eq!(folded["verdict"], "exact"),
        false => {
            assert_eq!([&folded["verdict"], &folded["rule"]], ["violation", "amdgpu-instruction"])
        }
    }
}

#[test]
fn a_cancelled_term_is_put_down_to_the_rewrite_and_not_to_rounding() {
    let evaluation = on_lavapipe("eval 'b - ((a + b) - a)' a=16777216 b=0.75 --json").json();
    let fields =
        ["bits", "verdict", "rule", "blame"].map(|field| &result(&evaluation, "runtime")[field]);
    assert_eq!(fields, ["0x00000000", "allowed", "reassociation", "driver-rewrite"]);
}

#[cfg(unix)]
#[test]
fn what_llc_cannot_be_blamed_for_is_our_own_error() {
    let folder = Folder::new();
    folder.wrap_llc("ir=${ir//= fadd /= no_such_instruction }");
    let line = format!("run ^add/f32/constant/default --level quick {LLC} --llc ./llc --json");
    let report = folder.run(&line).exits(3).json();
    assert_eq!(report["summary"]["violations"], 0);
    assert!(report["summary"]["outcomes"]["internal-error"].as_u64() > Some(0));
}
