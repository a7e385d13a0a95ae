//! `hunt`, on a real llc with wrong peepholes planted in front of it, and on the WGSL compilers.

use crate::support::*;
use serde_json::Value;

const ON_LLC: &str = "--device llc:gfx1030 --llc ./llc --no-catalogue";

/// `x - x` becomes 0, and so does `floor(x)`.
fn planted() -> Folder {
    let folder = Folder::new();
    let zero = "bitcast float 0.0 to float";
    folder.wrap_llc(&format!(
        r#"ir=$(sed -E 's/fsub float (%\w+), \1$/{zero}/; s/call float @llvm.floor.f32.*/{zero}/' <<<$ir)"#
    ));
    folder
}

fn causes(report: &Value) -> Vec<&str> {
    list(&report["faults"]).iter().map(|fault| fault["cause"].as_str().unwrap()).collect()
}

/// Runs a fault's replay, and the one in its bug report, where the hunt left its files.
fn replays(folder: &Folder, output: &str, fault: &Value) {
    let words = list(&fault["replay"]).iter().map(|word| word.as_str().unwrap());
    finish(folder.command("").args(words).current_dir(folder.path(output))).exits(1);
    let bug = folder.read(&format!("{output}/{}", fault["report"].as_str().unwrap()));
    let line = bug.lines().find_map(|line| line.strip_prefix("    foldcheck ")).unwrap();
    let line = line.replace("path/to/llc", folder.path("llc").to_str().unwrap());
    finish(folder.command(&line).current_dir(folder.path(output))).exits(1);
    assert!(fault["operations"].as_u64() <= Some(6));
}

#[test]
fn planted_peepholes_are_found_once_each_on_any_number_of_cores_and_then_known() {
    let folder = planted();
    let line = format!("hunt {ON_LLC} --programs 300 --json");
    let report = folder.run(&format!("{line} --jobs 2 -o two")).exits(1).json();
    for (cause, source) in [("sub", "fsub float %a, %a"), ("round", "@llvm.floor.f32(float %a)")] {
        let own: Vec<_> =
            list(&report["faults"]).iter().filter(|own| own["cause"] == cause).collect();
        assert!(own.len() == 1 && own[0]["operations"] == 1, "{:?}", causes(&report));
        let file = format!("two/{}", own[0]["file"].as_str().unwrap());
        assert!(folder.read(&file).contains(source));
        replays(&folder, "two", own[0]);
        let check = format!("check {file} --device llc:gfx1030");
        folder.run(&check).exits(0);
        folder.run(&format!("{check} --llc ./llc")).exits(1);
    }

    let alone = folder.run(&format!("{line} --jobs 1 -o one")).exits(1).json();
    assert_eq!([&alone["faults"], &alone["summary"]], [&report["faults"], &report["summary"]]);

    // As an editor on Windows saves it.
    let known = format!("\u{feff}{}", folder.read("two/known.txt").replace('\n', "\r\n"));
    folder.write("known.txt", &known);
    let line = format!("hunt {ON_LLC} --programs 100 -o again --known known.txt");
    folder.run(&line).exits(0).says("Found 0 new faults");
    let others: String = known
        .lines()
        .filter(|line| !line.starts_with("round "))
        .map(|line| format!("{line}\n"))
        .collect();
    folder
        .write("known.txt", others)
        .run(&line)
        .exits(1)
        .says("NEW round,")
        .says("Found 1 new fault");
    folder.write("known.txt", "round runtime\n").run(&line).refuses(2, "known.txt:1");
}

#[test]
fn shards_share_the_search_and_merge_with_each_cause_once() {
    let folder = planted();
    let mut all = vec![];
    for shard in [1, 2] {
        let line = format!("hunt {ON_LLC} --programs 60 --shard {shard}/2 -o found --json");
        all.extend(causes(&folder.run(&line).json()).into_iter().map(String::from));
    }
    all.sort();
    all.dedup();
    folder.run("merge found/hunt-1.json found/hunt-2.json -o merged.json").exits(1);
    let merged = folder.json("merged.json");
    assert!(causes(&merged) == all && all.contains(&"round".into()), "{all:?}");
    assert_eq!(merged["programs"], 120);
}

/// Plants a wrong peephole in each of some one-operand intrinsics.
fn breaking(folder: &Folder, intrinsics: &str) {
    folder.wrap_llc(&format!(
        "ir=$(sed -E 's/call float @llvm.({intrinsics}).f32.*/bitcast float 0.0 to float/' <<<$ir)"
    ));
}

#[test]
fn one_fault_does_not_hide_another_while_it_is_shrunk() {
    let folder = Folder::new();
    // A select is wrong by itself if it compares with `olt`, and only before `fabs` if with `oge`.
    folder.wrap_llc(
        r"ir=$(sed -Ez 's/call float @llvm.(floor|sqrt).f32[^\n]*/bitcast float 0.0 to float/g
            s/fcmp olt/fcmp ogt/g
            s/fcmp oge([^\n]*\n[^\n]*select[^\n]*\n[^\n]*fabs)/fcmp ole\1/g' <<<$ir)",
    );
    folder.write(
        "own.wgsl",
        "fn one(x: f32) -> f32 { return floor(x); }
         fn two(x: f32) -> f32 { return sqrt(x); }
         fn three(x: f32, y: f32) -> f32 { return abs(select(y, x, x >= y)); }",
    );
    let line = format!("hunt own.wgsl {ON_LLC} --programs 5 -o found --json");
    assert_eq!(causes(&folder.run(&line).exits(1).json()), ["round", "sqrt", "abs-compare-select"]);
}

#[test]
fn debian_a_wrong_fold_is_one_fault_however_its_operands_became_known() {
    let folder = Folder::new();
    // With `opt` in front, `x & 0` is 0 by the time that llc sees it.
    folder.wrap_llc(r"ir=$(sed -E 's/^( *ret float) 3.0+e\+00/\1 0.0/' <<<$ir)");
    folder.write("opt", "#!/bin/sh\nexec opt-19 \"$@\"\n");
    std::fs::set_permissions(
        folder.path("opt"),
        folder.path("llc").metadata().unwrap().permissions(),
    )
    .unwrap();
    folder.write("own.wgsl", "fn own(n: i32) -> f32 { return ldexp(3.0f, n & 0); }");
    let line = format!("hunt own.wgsl {ON_LLC} --opt --programs 1 -o found --json");
    let report = folder.run(&line).exits(1).json();
    assert!(matches!(causes(&report)[..], [cause] if cause.ends_with("-folded")), "{report}");
    assert_eq!(report["faults"][0]["operations"], 1);
}

#[test]
fn a_known_fault_excuses_only_what_it_still_explains() {
    let folder = Folder::new();
    folder.write("own.wgsl", "fn own(x: f32) -> f32 { return trunc(x); }");
    let line = format!("hunt own.wgsl {ON_LLC} --programs 1 --known known.txt -o found");
    let floor = "round runtime default f32=floor(f32:a)\n";
    breaking(&folder, "trunc");
    folder.write("known.txt", floor).run(&line).exits(1).says("NEW round");
    folder.write("known.txt", "round\n").run(&line).exits(0);

    // As `cat` joins two files that were saved on Windows.
    let both = format!("\u{feff}{floor}\u{feff}{}", floor.replace("floor", "trunc"));
    let line = line.replace("own.wgsl", "");
    folder.write("known.txt", both).run(&line).exits(0).says("and 1 known");
    folder.run("report found/hunt.json --format junit").exits(0).says(r#"failures="0""#);

    for wrong in ["round-12ab", "round runtime default f32=floor(f32:a,f32:b)"] {
        folder.write("known.txt", wrong).run(&line).refuses(2, "known.txt:1");
    }
    folder.run(&line.replace("known.txt", "found/known.txt")).refuses(2, "would overwrite");
}

#[test]
fn a_failure_with_no_cause_is_kept_and_lets_no_hunt_or_merge_pass() {
    let folder = Folder::new();
    folder.wrap_llc("[ $(grep -c ^define <<<$ir) -gt 3 ] && ir=${ir//fmul float/fadd float}");
    for shard in [1, 2] {
        folder.run(&format!("hunt {ON_LLC} --programs 6 --shard {shard}/2 -o found")).exits(3);
    }
    assert!(folder.read("found/unexplained-1.ll").contains("fmul float %a, %a"));
    folder.run("check found/unexplained-1.ll --device llc:gfx1030").exits(0);
    folder.run("merge found/hunt-1.json found/hunt-2.json").exits(3).says("beside others");
}

#[test]
fn an_operation_that_the_compiler_refuses_is_named() {
    let folder = Folder::new();
    folder.wrap_llc(
        "[[ $ir == *'fadd float'* ]] && { echo 'error: x: in function f: unsupported' >&2; exit 1; }
         [[ $ir == *'fsub float'* ]] && { echo 'error: Illegal instruction detected' >&2; exit 1; }",
    );
    let line = format!("hunt {ON_LLC} --programs 6 -o found --json");
    let report = folder.run(&line).exits(1).json();
    assert_eq!(causes(&report), ["sub-crash"]);
    assert_eq!(list(&report["unsupported"])[..], ["add/f32", "sub/f32"]);
    assert_eq!(report["untested"], 2);
}

#[test]
fn an_interrupt_makes_no_fault_known_that_it_did_not_save() {
    let folder = Folder::new();
    // The hunt is the parent of the worker that starts llc. It is stopped while it writes its second fault.
    folder.wrap_llc(
        r"ir=$(sed -E 's/f(mul|add) float/fsub float/' <<<$ir)
          if [ $(compgen -G 'found/*/*-*.ll' | wc -l) = 2 ]; then
              kill -TERM $(cut -d' ' -f4 /proc/$PPID/stat) && exec sleep 600
          fi",
    );
    folder.run(&format!("hunt {ON_LLC} --programs 4 -o found")).exits(3);
    assert_eq!(causes(&folder.json("found/hunt.json")), ["mul"]);
    let known = folder.read("found/known.txt");
    assert!(known.lines().skip(1).all(|line| line.starts_with("mul ")), "{known}");
    assert!(folder.read("found/unexplained.ll").contains("fadd float"));
}

#[test]
fn a_crash_of_the_compiler_is_a_fault() {
    let folder = Folder::new();
    folder.wrap_llc("[[ $ir == *'call float @llvm.fabs.f32'* ]] && kill -SEGV $$");
    let report =
        folder.run(&format!("hunt {ON_LLC} --programs 12 -o found --json")).exits(1).json();
    assert_eq!(causes(&report), ["abs-crash"]);
    replays(&folder, "found", &report["faults"][0]);
}

#[test]
fn a_users_function_is_tried_first_and_shrunk() {
    let folder = planted();
    folder
        .write("own.wgsl", "fn own(x: f32, y: f32) -> f32 { return abs(floor(x * y) + 2.0) * y; }");
    let report =
        folder.run(&format!("hunt own.wgsl {ON_LLC} --programs 4 -o found --json")).exits(1).json();
    assert_eq!(causes(&report), ["round"]);
    assert!(report["faults"][0]["count"].as_u64() > Some(1));
}

#[test]
fn a_compile_error_that_a_permitted_result_explains_is_no_fault() {
    // An error in a lane that is not used is not judged, so that nothing is tested.
    for (line, code) in
        [("'clamp(0.0, a, tanh(a))' a=-2.9802326e-8", 0), ("'pow(vec2(a, 1.0), vec2(a)).y' a=0", 3)]
    {
        let line = format!("eval {line} --device none --variant literal --fail-on violation");
        foldcheck(&line).exits(code).says("built-in function");
    }
}

#[test]
fn a_hunt_in_wgsl_finds_what_is_wrong_in_naga_and_in_a_driver() {
    for (device, programs) in [("none", 200), ("lavapipe", 400)] {
        let folder = Folder::new();
        folder.write("own.wgsl", "enable f16;\nfn own(x: f32) -> f16 { return f16(x); }\nfn other(x: f32) -> f32 { return x / 0.0; }");
        let line = format!(
            "hunt own.wgsl --no-catalogue --device {device} --programs {programs} -o found --json"
        );
        let report = folder.run(&line).exits(1).json();
        list(&report["faults"]).iter().for_each(|fault| replays(&folder, "found", fault));
    }
}
