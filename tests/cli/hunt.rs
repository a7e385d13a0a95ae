//! `hunt`, on a real llc with wrong peepholes planted in front of it, and on the WGSL compilers.

use crate::support::*;
use serde_json::Value;

const ON_LLC: &str = "--device llc:gfx1030 --emulate --llc ./llc --no-catalogue";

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
    finish(folder.command(line).current_dir(folder.path(output))).exits(1);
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
        let check = format!("check {file} --device llc:gfx1030 --emulate");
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
