//! The last screen of a run is enough with no manual, and what it says is so.

use crate::support::*;
use serde_json::Value;

const ESCAPE: char = '\u{1b}';

/// The summary, on one line. It starts at the last mention of the tools, after the device's name.
#[track_caller]
pub fn last_screen(out: &str) -> String {
    let versions = out.rfind("; foldcheck ").unwrap();
    let start = out[..versions].rfind("\n\n").map_or(0, |blank| blank + 2);
    let lines: Vec<_> = out[start..].lines().collect();
    assert!(lines.len() <= 40, "{}", &out[start..]);
    // A path cannot be broken, and so is not held to the width.
    let is_narrow = |line: &&str| line.chars().count() <= 80 || line.contains("--from");
    assert!(lines.iter().all(is_narrow), "{}", &out[start..]);
    unwrapped(&out[start..])
}

fn stored(device: &str) -> Value {
    let path = in_repository(&format!("results/{device}/run.json"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn screen_of(report: &Value) -> String {
    last_screen(&Folder::new().write("r", report.to_string()).run("report r").exits(0).out)
}

#[track_caller]
fn assert_says(screen: &str, sentences: &[&str]) {
    for sentence in sentences {
        assert!(screen.contains(sentence), "no `{sentence}` in\n{screen}");
    }
}

#[test]
fn every_stored_run_ends_in_one_screen_that_says_what_is_emulated() {
    for folder in in_repository("results").read_dir().unwrap().flatten() {
        if !folder.path().join("run.json").exists() {
            continue;
        }
        let report = stored(folder.file_name().to_str().unwrap());
        let screen = screen_of(&report);
        assert_says(&screen, &["Subnormals at run time", "1. known", "foldcheck repro"]);
        assert!(!screen.contains("NEW") && !screen.contains("folder"), "{screen}");
        for mark in ["ordinary shader, emulated", "(emulated)"] {
            assert_eq!(report["device"]["emulated"], screen.contains(mark), "{screen}");
        }
    }
}

#[test]
fn the_two_lavapipes_are_told_apart_in_sentences() {
    let old = screen_of(&stored("llvmpipe-mesa-22.3.6"));
    assert_says(
        &old,
        &[
            "Subnormals at run time and when folded: kept in f16, f32 and f64.",
            "NaNs at run time: in f16, f32 and f64, `inf * 0` is -NaN",
            "in f32 and f64, `inf * 0` is +0, and a NaN that is passed on keeps its payload and \
             can stay signalling",
            "`pack4x8snorm(-1, 0, 0, 0)` is 0xffffff81 when the driver folds it; it must be 0x81.",
            "no error on an f16 overflow; exponent of frexp.",
            "more (0 new)",
        ],
    );
    assert_eq!(old.matches("`unpack2x16float(").count(), 1, "{old}");
    assert_says(
        &screen_of(&stored("llvmpipe-mesa-26.2.3")),
        &["at run time: kept in f16; flushed to zero in f32 and f64.", "when folded: kept in f16,"],
    );
}

#[test]
fn an_unknown_drivers_faults_are_new_and_each_is_given_once() {
    let mut report = stored("llvmpipe-mesa-22.3.6");
    report["device"]["driver"] = "another".into();
    report["device"]["name"] = "a very long name ".repeat(200).into();
    let screen = screen_of(&report);
    assert_says(
        &screen,
        &["1. NEW", "(-2, 1). Also in round_trip", "naga's known faults", "Next,"],
    );
}

#[test]
fn the_sentences_agree_with_what_eval_gets() {
    let folder = Folder::new();
    for level in ["quick", "standard"] {
        let line = format!("run ^mul/f32/runtime/default --level {level}");
        let screen = last_screen(&folder.on_lavapipe(&line).exits(0).out);
        let bits = |operands| {
            let line = format!("eval mul {operands} --variant runtime --json");
            result(&folder.on_lavapipe(&line).json(), "runtime")["bits"].clone()
        };
        let fate =
            if bits("a=0x00000001 b=1") == "0x00000000" { "flushed to zero" } else { "kept" };
        let sign = if bits("a=inf b=0") == "0xffc00000" { "-" } else { "+" };
        assert_says(
            &screen,
            &[
                &format!("at run time: {fate} in f32; not measured in f16 and f64."),
                &format!("in f32, `inf * 0` is {sign}NaN"),
                "NaNs when folded: not measured",
                "No result breaks a rule",
            ],
        );
    }
    folder.on_lavapipe("run ^neg/f32/ --level quick").says("subnormals were not measured");
    folder.on_lavapipe("run ^add/f32/runtime/default").says("in addition").says("`inf + -inf` is");
    // Against a model that flushes, a difference is not a flush.
    let ran = folder.on_lavapipe("run ^mul/f16/runtime/default --model canonical");
    ran.says("NaNs at run time: not all as the model canonical says in f16");
}

#[test]
fn the_next_commands_lead_to_a_bug_report() {
    let folder = Folder::new();
    let out = folder.run("run ^to_f16/f32/ --level quick --seed 3 --device none").exits(1).out;
    let next = out.rsplit_once("repro/bug.md:\n").unwrap().1.replace("\\\n", " ");
    let commands = next.lines().map(|line| line.trim().strip_prefix("foldcheck ").unwrap());
    let codes: Vec<_> = commands.map(|line| folder.run(line).code).collect();
    assert_eq!(codes, [0, 1, 0].map(Some), "{next}");
    assert!(folder.read("repro/bug.md").contains("it must be a compile error"));
}

#[test]
fn colour_follows_the_conventions_and_is_only_ever_ours() {
    let mut report = stored("llvmpipe-mesa-22.3.6");
    report["device"]["name"] = "a\u{1b}]0;title\u{7}\u{1b}[5m".into();
    let folder = Folder::new();
    folder.write("r", report.to_string());
    let run = |line, set: &[&str]| {
        let mut command = folder.command(line);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        finish(command.envs(set.iter().map(|name| (name, "1")))).exits(0).out
    };
    let plain = run("report r", &[]);
    assert!(!plain.contains(ESCAPE));
    assert_eq!(run("report r", &["CLICOLOR_FORCE", "NO_COLOR"]), plain);
    let coloured = run("report r", &["CLICOLOR_FORCE"]);
    assert!(coloured.contains("\u{1b}[33mknown\u{1b}[0m"), "{coloured}");
    let ours = ["0", "1", "31", "32", "33", "36"].map(|code| format!("{ESCAPE}[{code}m"));
    assert_eq!(ours.iter().fold(coloured, |text, escape| text.replace(escape, "")), plain);
    run("report r -o saved", &["CLICOLOR_FORCE"]);
    assert_eq!(folder.read("saved"), plain);
}
