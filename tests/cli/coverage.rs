//! No night is green because it checked less, and none is red because foldcheck was upgraded.

use crate::support::*;

const RUN: &str = "run --level quick --device none --catalogue c";
const MINE: &str = "fn mine(a: T) -> T { return a * 3; }\n";

fn saved() -> Folder {
    let folder = Folder::new();
    folder.write("c/p.wgsl", format!("{MINE}fn mine_too(a: T) -> T {{ return a * 5; }}"));
    folder.run(&format!("{RUN} ^mine --save-baseline base")).exits(0);
    folder
}

#[test]
fn a_probe_or_a_type_that_vanishes_fails() {
    let folder = saved();
    let line = format!("{RUN} ^mine --baseline base");
    folder.run(&line).exits(0).says("No change");
    folder.write("c/p.wgsl", MINE).run(&line).exits(1).says("No longer run: mine_too");
    folder.write("c/p.wgsl", format!("/// @types f32\n{MINE}"));
    folder.run(&format!("{RUN} ^mine/ --baseline base")).exits(1).says("mine/f16, mine/f64");
}

#[test]
fn a_run_that_compares_or_tests_nothing_cannot_pass() {
    let folder = saved();
    folder.run(&format!("{RUN} ^neg/ --baseline base")).refuses(3, "nothing that this run tested");
    let line = "run ^add/f32/runtime --level quick --device llc:gfx1030 --no-emulate --save-baseline empty";
    folder.run(line).refuses(3, "nothing was tested");
    assert!(!folder.path("empty").exists());
    folder.run("run ^neg/ --variant runtime --device none").refuses(2, "no probe has");
}

#[test]
fn a_comparison_says_what_it_left_out_and_which_devices_it_compared() {
    let folder = saved();
    let line = "run ^mine/f32 --level quick --catalogue c";
    folder.on_lavapipe(&format!("{line} --baseline base")).refuses(2, "is the baseline of none");
    folder.on_lavapipe(&format!("{line} -o lavapipe")).exits(0);
    folder.run(&format!("{RUN} ^mine/f32 -o naga")).exits(0);
    folder.run("diff naga lavapipe").says("These are different devices");
    folder.run(&format!("{RUN} ^add/ ^floor/ ^sin/ -o whole")).exits(0);
    folder.run(&format!("{RUN} ^add/ ^floor/ ^sin/ --shard 1/2 -o part")).exits(0);
    folder.run("diff whole part").says(" left out").says("only shard 1/2");
}

#[cfg(unix)]
#[test]
fn a_crash_that_turns_into_a_refusal_is_not_fixed_and_rubbish_is_not_unsupported() {
    let folder = Folder::new();
    let line = "run ^add/f32/constant/default ^sub/f32/constant/default ^add/f64/constant/default \
                --level quick --device llc:gfx1030 --no-emulate --llc ./llc";
    let on_sub = |fault| format!("if [[ $ir == *'; sub/f32'$'\\n'* ]]; then {fault}; fi");
    folder.wrap_llc(&on_sub("kill -SEGV $$")).run(&format!("{line} --save-baseline base")).exits(0);
    folder.wrap_llc(&on_sub("echo 'LLVM ERROR: Cannot select: t1' >&2; exit 1"));
    folder.run(&format!("{line} --baseline base")).exits(1).says("0 fixed");
    folder.wrap_llc(&on_sub("exec > >(sed s/v_mov_b32/no_such/)"));
    folder.run(&format!("{line} --baseline base")).exits(1).says("0 fixed");
    folder.wrap_llc("if [[ $ir == *double* ]]; then echo rubbish; exit; fi");
    assert_ne!(folder.run(line).code, Some(0));
}

#[test]
fn every_value_of_an_every_note_is_tried() {
    let folder = Folder::new();
    folder.write(
        "c/p.wgsl",
        "/// @types f32\n/// @every n 0 65535\n\
         fn rare(a: T, n: u32) -> u32 { return select(0u, 1u, n == 54321u); }",
    );
    let line = "run ^rare/f32/runtime/default --catalogue c --level quick --json";
    let report = folder.on_lavapipe(line).exits(0).json();
    assert!(report["cells"][0]["values"].as_u64() >= Some(65_536), "{}", report["cells"]);
}

#[test]
fn two_runs_that_save_at_once_keep_each_others_entries_and_the_reasons() {
    let folder = saved();
    folder.write("base", folder.read("base").replace("\nend", "\n# ours\nend"));
    let names = ["neg", "abs", "floor", "ceil", "trunc", "sign"];
    let start = |name| {
        let mut command = folder.command(&format!("{RUN} ^{name}/f32/ --save-baseline base"));
        command.stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    for mut child in names.map(start) {
        assert!(child.wait().unwrap().success());
    }
    let base = folder.read("base");
    assert!(names.iter().all(|name| base.contains(&format!("\n{name}/f32/literal/"))), "{base}");
    assert!(base.contains("# ours") && base.contains("\nmine_too/"), "{base}");
}
