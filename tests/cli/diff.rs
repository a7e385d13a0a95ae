//! Comparisons show the old bits beside the new, for every kind of file.

use crate::support::*;

fn lavapipes(file: &str) -> Ran {
    let files = ["22.3.6", "26.2.3"]
        .map(|version| in_repository(&format!("results/llvmpipe-mesa-{version}/{file}")));
    finish(Folder::new().command("diff").args(files)).exits(1)
}

#[test]
fn two_reports_show_old_and_new_bits_and_judge_nothing_both_ways() {
    let ran = lavapipes("run.json")
        .says("New violations when folded: rem")
        .says("`abs(-0)` was 0x80000000 and is now 0x00000000")
        .says("was 0xc0000000,0x00000000 and is now 0xc0000000,0x3f800000");
    // An entry's later lines are indented.
    let entries = ran.out.replace("\n  ", " ");
    let unjudged: Vec<_> = entries.lines().filter(|line| line.contains("not judged")).collect();
    assert!(!unjudged.is_empty());
    let listed_or_counted = |line: &&str| {
        let (names, more) = line.split_once(" and ").unwrap_or((line, "0"));
        assert!(!names.contains(" rem"), "{line}");
        names.split(": ").nth(1).unwrap().split(", ").count()
            + more.split(' ').next().unwrap().parse::<usize>().unwrap()
    };
    // Nor is it among the "more": these are the probes of the JSON's list that have no new violation.
    let files = ["22.3.6", "26.2.3"]
        .map(|version| in_repository(&format!("results/llvmpipe-mesa-{version}/run.json")));
    let changes = finish(Folder::new().command("diff --json").args(files)).json();
    let ids = list(&changes["new_coverage"]).iter().map(|id| id.as_str().unwrap());
    let mut probes: std::collections::BTreeSet<_> = ids.map(|id| id.split('/').next()).collect();
    assert!(probes.contains(&Some("rem")));
    for id in list(&changes["new_violations"]) {
        probes.remove(&id.as_str().unwrap().split('/').next());
    }
    assert_eq!(unjudged.iter().map(listed_or_counted).sum::<usize>(), probes.len());
}

#[cfg(unix)]
#[test]
fn a_nightly_run_and_its_reproducer_take_the_old_bits_from_the_baseline() {
    let folder = Folder::new();
    let line = "run ^add/f32/constant/strict --level quick --device llc:gfx1030 --llc ./llc";
    folder.wrap_llc("ir=${ir//= fadd /= fsub }").run(&format!("{line} --save-baseline b")).exits(0);
    // Neither side gives the reference's 2, so the old bits can only come from the file.
    folder.wrap_llc("ir=${ir//= fadd /= fmul }");
    let change = "`1 + 1` was 0x00000000 and is now 0x3f800000";
    folder.run(&format!("{line} --baseline b --repros bugs")).exits(1).says(change);
    let bug = folder.read("bugs/add.f32.constant.strict.value/bug.md");
    assert!(bug.contains(change), "{bug}");

    // The first release kept no samples.
    let bare = |line: &str| {
        let fields: Vec<_> = line.split(' ').filter(|field| !field.contains('@')).collect();
        fields.join(" ") + "\n"
    };
    folder.write("b", folder.read("b").lines().map(bare).collect::<String>());
    let ran = folder.run(&format!("{line} --baseline b --repros bugs")).exits(1);
    assert!(!ran.out.contains("was 0x00000000"), "{}", ran.out);
    let bug = folder.read("bugs/add.f32.constant.strict.value/bug.md");
    assert!(bug.contains("the old bits were not stored"), "{bug}");
}

#[test]
fn two_profiles_differ_in_their_settings() {
    lavapipes("profile.json")
        .says(
            "f32 at run time, default mode, subnormal operands: was \"kept\" and is now \"flush\"",
        )
        .says("`0 * inf` was 0x00000000 and is now 0xffc00000");
    let same = in_repository("tests/releases/2b67e07/profile.json");
    finish(Folder::new().command("diff").args([&same, &same])).exits(0).says("No change");
}

#[test]
fn two_evals_differ_in_their_bits_and_the_first_releases_opens() {
    let folder = Folder::new();
    let old = std::fs::read(in_repository("tests/releases/2b67e07/eval.json")).unwrap();
    folder.write("old", old).run("diff old old").exits(0).says("No change: 8 results");
    folder.on_lavapipe("eval 'a * b' a=0x7f800001 b=1 --variant runtime -o new").exits(0);
    let mut new = folder.json("new");
    assert_eq!(new["kind"], "eval");
    new["cases"][0]["results"][0]["bits"] = "0x7fffffff".into();
    folder
        .write("new", new.to_string())
        .run("diff old new")
        .exits(1)
        .says("1 of 1 result changed; 7 left out")
        .says("`sNaN * 1`, variant runtime, mode default old 0x7fc00001 (nan, qnan), exact new 0x7fffffff");
    folder.run("eval 'a * b' a=2 b=1 --device none -o other").exits(0);
    folder.run("diff old other").refuses(2, "have no result with the same operands");
    folder.run("run ^neg/f32/ --device none -o report").exits(0);
    folder.run("diff old report").refuses(2, "give two files of one kind");
}
