//! Saving a baseline, and failing only on what has changed since.

use crate::support::*;

const RUN: &str = "run ^to_f16/f32/ ^mul/f32/ --level quick";
/// naga's fault, and so there on every driver.
const KNOWN: &str = "to_f16/f32/literal/default/not-refused";

fn saved() -> Folder {
    let folder = Folder::new();
    folder.on_lavapipe(&format!("{RUN} --save-baseline base -o first")).exits(0);
    folder
}

/// Changes the line of one cell, as if the device had given other results.
pub fn edit(folder: &Folder, cell: &str, change: impl Fn(Vec<&str>) -> String) {
    let line = |line: &str| match line.starts_with(&format!("{cell} ")) {
        true => change(line.split(' ').collect()) + "\n",
        false => format!("{line}\n"),
    };
    folder.write("base", folder.read("base").lines().map(line).collect::<String>());
}

pub fn other_results(fields: Vec<&str>) -> String {
    format!("{} {} 0000000000000000", fields[0], fields[1])
}

#[test]
fn a_quiet_night_is_one_line_for_any_seed_or_part() {
    let folder = saved();
    folder.on_lavapipe("run ^to_f16/f32/ --level quick").exits(0).says("naga's known faults");
    for line in [
        &format!("{RUN} -o second"),
        &format!("{RUN} --seed 99 --jobs 1"),
        &format!("{RUN} --shard 2/2"),
        "run ^mul/f32/constant-b --level quick",
    ] {
        let ran = folder.on_lavapipe(&format!("{line} --baseline base")).exits(0).says("No change");
        assert_eq!(ran.out.lines().count(), 1, "{}", ran.out);
    }
    assert_eq!(folder.read("first"), folder.read("second"));
    folder.run("diff first second").exits(0).says("No change");
}

#[test]
fn nagas_overflow_faults_are_known_whatever_the_seed() {
    let folder = Folder::new();
    let line = "run /f16 --device none";
    folder.run(&format!("{line} --save-baseline base")).exits(0);
    for seed in 2..12 {
        folder.run(&format!("{line} --baseline base --seed {seed}")).exits(0);
    }
}

#[test]
fn a_new_violation_fails_and_a_new_probe_does_not() {
    let folder = saved();
    let line = format!("{RUN} ^neg/f32/ --baseline base");
    folder.on_lavapipe(&line).exits(0).says("New coverage, not judged: neg");
    edit(&folder, KNOWN, |_| String::new());
    edit(&folder, "to_f16/f32/literal/default", other_results);
    folder.on_lavapipe(&line).exits(1).says(&format!("new {KNOWN}"));
}

#[test]
fn a_whole_run_cannot_pass_on_a_baseline_that_judges_none_of_it() {
    let ran = saved().on_lavapipe("run --level quick --shard 1/100 --baseline base");
    ran.says("Nothing was compared").refuses(3, "nothing that this run tested");
}

#[test]
fn an_update_keeps_reasons_and_what_the_run_left_out() {
    let folder = saved();
    edit(&folder, KNOWN, |fields| format!("# reported\n{}  # naga's bug", fields.join(" ")));
    let annotated = folder.read("base");
    folder.write("base", format!("\u{feff}{}", annotated.replace('\n', "\r\n")));
    folder.on_lavapipe("run ^to_f16/f32/ --level quick --save-baseline base").exits(0);
    assert_eq!(folder.read("base"), annotated);
    let elsewhere = "run ^mul/f32/ --level quick --device none --save-baseline base";
    folder.run(elsewhere).refuses(2, "base is the baseline of llvmpipe");
}

#[test]
fn a_bad_file_is_named_with_its_cause_and_left_alone() {
    let folder = saved();
    let base = folder.read("base");
    let report = folder.read("first");
    for (text, cause) in [
        (base[..base.len() - 4].to_string(), "bad is empty or truncated"),
        (base.replace("baseline 1", "baseline 2"), "bad:1: baseline format 2 is newer"),
        ("notes\n".into(), "bad:1: this is not a foldcheck baseline"),
        (base.replace("level quick", "level standard"), "bad was made with --level standard"),
    ] {
        folder
            .write("bad", &text)
            .on_lavapipe(&format!("{RUN} --save-baseline bad"))
            .refuses(2, cause);
        assert_eq!(folder.read("bad"), text);
    }
    for (text, cause) in [
        (report[..report.len() / 2].to_string(), "bad is empty or truncated"),
        (report.replacen("\"format\":1", "\"format\":2", 1), "bad has format 2, which is newer"),
        ("{\"name\": \"x\"}".into(), "bad is not a foldcheck report"),
        (base, "bad is not a foldcheck JSON file"),
    ] {
        folder.write("bad", text);
        for line in ["diff first bad", "merge bad", "report bad", "repro mul --from bad"] {
            folder.run(line).refuses(2, cause);
        }
    }
}

#[test]
fn the_two_stored_lavapipes_differ_as_their_first_screen_says() {
    let [old, new] = ["22.3.6", "26.2.3"]
        .map(|version| in_repository(&format!("results/llvmpipe-mesa-{version}/run.json")));
    let ran = finish(Folder::new().command("diff").args([old, new])).exits(1);
    let screen = unwrapped(&ran.out.lines().take(24).collect::<Vec<_>>().join(" "));
    assert!(screen.contains("Mesa 22.3.6") && screen.contains("Mesa 26.2.3"), "{screen}");
    assert!(screen.contains("f32 subnormals now flush at run time"), "{screen}");
    assert!(screen.split("Fixed when folded").nth(1).unwrap().contains("pack4x8snorm"), "{screen}");
}

#[test]
fn a_reproducer_is_shrunk_confirmed_and_can_be_replayed() {
    let folder = saved();
    let mut report = folder.json("first");
    let findings = report["findings"].as_array_mut().unwrap();
    let found = findings.iter_mut().find(|found| found["id"] == KNOWN).unwrap();
    found["example"]["operands"][0] = "0xd5abcdef".into();
    folder.write("first", report.to_string());
    folder
        .run(&format!("repro {KNOWN} --from first -o bug"))
        .exits(0)
        .says("Reproduced in a shader of its own");
    let bug = folder.read("bug/bug.md");
    assert!(bug.contains("naga") && bug.contains("WGSL") && !bug.contains("0xd5abcdef"), "{bug}");
    let replay = bug.lines().find_map(|line| line.strip_prefix("    foldcheck ")).unwrap();
    folder.run(&format!("{replay} --fail-on violation")).exits(1);
    assert!(folder.read("bug/shader.wgsl").contains("@compute"));
    assert!(folder.read("bug/shader.spvasm").contains("OpEntryPoint"));
    assert_eq!(std::fs::read(folder.path("bug/shader.spv")).unwrap()[..4], [3, 2, 0x23, 7]);
    folder.run("repro mul --from first").refuses(2, "matches several findings");
}
