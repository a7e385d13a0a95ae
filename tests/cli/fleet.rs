//! Runs as a CI fleet drives them: in shards, and through deqp-runner.

use crate::baselines::{edit, other_results};
use crate::support::*;

const RUN: &str = "run ^to_f16/ ^neg/ ^floor/f32/ --level quick --fail-on never";

#[test]
fn merged_shards_equal_the_whole_run() {
    let folder = Folder::new();
    folder.on_lavapipe(&format!("{RUN} -o whole")).exits(0);
    for index in 1..=3 {
        folder.on_lavapipe(&format!("{RUN} --shard {index}/3 -o s{index}")).exits(0);
    }
    folder.run("merge s3 s1 s2 -o merged").exits(0);
    assert_eq!(folder.read("merged"), folder.read("whole"));

    folder.run("merge s1 s3").refuses(2, "missing: 2/3");
    folder.run("merge s1 s1 s2 s3").refuses(2, "both shard 1/3");
    folder.on_lavapipe(&format!("{RUN} --shard 2/3 --seed 2 -o seeded")).exits(0);
    folder.run("merge s1 seeded s3").refuses(2, "different --seed");
    folder.run(&format!("{RUN} --shard 2/3 --device none -o elsewhere")).exits(0);
    folder.run("merge s1 elsewhere s3").refuses(2, "different device");
}

#[test]
fn deqp_runner_drives_a_run_with_its_own_baseline_and_skips() {
    let folder = Folder::new();
    let names =
        folder.on_lavapipe("--deqp-runmode=stdout-caselist ^to_f16/f32/ ^neg/f32/").exits(0);
    folder.write("cases.txt", names.out).write("skips.txt", "neg.f32.strict\n");
    let drive = |options: &str| {
        let runner = format!("run --caselist cases.txt --skips skips.txt --output out {options}");
        let mut command = folder.program("deqp-runner", &runner);
        finish(command.args(["--deqp", FOLDCHECK, "--", "--device=none", "--level=quick"]))
    };
    drive("").exits(1);
    assert_eq!(folder.read("out/failures.csv"), "foldcheck.to_f16.f32.default,Fail\n");
    let results = folder.read("out/results.csv");
    for line in ["neg.f32.default,Pass", "neg.f32.strict,Skip"] {
        assert!(results.contains(line), "{results}");
    }
    folder.write("fails.txt", folder.read("out/failures.csv"));
    drive("--baseline fails.txt").exits(0);
}

#[cfg(unix)]
#[test]
fn a_night_insists_on_its_device_and_files_what_it_finds() {
    let folder = Folder::new();
    let part = "^to_f16/f32/ --level quick";
    folder.on_lavapipe(&format!("run {part} --save-baseline base")).exits(0);
    let night = |device: &str, results: &str| {
        let line = format!("{device} base {part}");
        let mut command = folder.program(in_repository("harness/nightly"), &line);
        finish(command.env("FOLDCHECK_RESULTS", folder.path(results)))
    };
    let filed = |results: &str, name: &str| {
        let mut nights = folder.path(results).join("nightly/lavapipe").read_dir().unwrap();
        std::fs::read_to_string(nights.next().unwrap().unwrap().path().join(name)).unwrap()
    };
    night("absent-card", "none").refuses(3, "no device matches `absent-card`");
    night("0", "none").refuses(2, "name the device");

    night("lavapipe", "quiet").exits(0).says("No change");
    assert!(filed("quiet", "junit.xml").contains("failures=\"0\""));

    let id = "to_f16/f32/literal/default/not-refused";
    edit(&folder, id, |_| String::new());
    edit(&folder, "to_f16/f32/literal/default", other_results);
    night("lavapipe", "bad").exits(1).says(id);
    assert!(filed("bad", "junit.xml").contains("failures=\"1\""));
    assert!(filed("bad", "run.json").contains(id));
    let bug = filed("bad", &format!("repros/{}/bug.md", id.replace('/', ".")));
    assert!(bug.contains("Replay") && bug.contains("Since the baseline"), "{bug}");
}
