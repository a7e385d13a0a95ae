//! Nothing that was read is written, and no finished result is replaced by an unfinished one.

use crate::support::*;

const SUM: &str =
    "define float @f(float %a, float %b) {\n %r = fadd float %a, %b\n ret float %r\n}\n";
const HUNT: &str = "hunt --device llc:gfx1030@./llc --no-catalogue -o h";

#[test]
fn no_command_writes_a_file_that_it_reads() {
    let folder = Folder::new();
    folder.write("dir/x.ll", SUM).write("cases.csv", "1,2\n").copy("docs/examples/model.json");
    folder.write("site/index.md", "My own page\n");
    std::os::unix::fs::symlink(folder.path("dir/x.ll"), folder.path("link.json")).unwrap();
    let run = "run ^neg/f32/ --level quick --device none";
    folder.run(&format!("{run} -o r.json --save-baseline base")).exits(0);
    for (line, kept) in [
        ("check dir/x.ll:f -o dir/x.ll", "dir/x.ll"),
        ("check dir -o ./dir/../dir/x.ll", "dir/x.ll"),
        ("check dir -o link.json", "dir/x.ll"),
        ("check dir --save-baseline dir/x.ll", "dir/x.ll"),
        ("sweep dir/x.ll b=1 -o dir/x.ll", "dir/x.ll"),
        ("trace dir/x.ll a=1 b=2 -o dir/x.ll", "dir/x.ll"),
        ("eval mul --inputs cases.csv -o cases.csv", "cases.csv"),
        ("eval mul a=1 b=2 --model model.json -o model.json", "model.json"),
        (&format!("{run} --baseline base -o base"), "base"),
        ("report r.json --format junit -o r.json", "r.json"),
        ("survey site --device none", "site/index.md"),
    ] {
        let before = folder.read(kept);
        folder.run(line).exits(2);
        assert_eq!(folder.read(kept), before, "{line}");
    }
}

#[test]
fn a_second_hunt_adds_to_the_first_and_keeps_its_input() {
    let folder = Folder::new();
    folder.wrap_llc(
        "ir=$(sed -E 's/call float @llvm.floor.f32.*/bitcast float 0.0 to float/' <<<$ir)",
    );
    folder.run(&format!("{HUNT} --programs 300")).exits(1);
    let known = format!("# Reported upstream.\n{}", folder.read("h/known.txt"));
    let causes = || {
        let report = folder.json("h/hunt.json");
        list(&report["faults"]).iter().map(|fault| fault["cause"].to_string()).collect::<Vec<_>>()
    };
    let first = causes();
    folder.write("h/known.txt", &known).write("h/unexplained.ll", SUM);
    folder.run(&format!("{HUNT} h/unexplained.ll --programs 1"));
    assert_eq!(folder.read("h/unexplained.ll"), SUM);
    assert!(known.lines().all(|line| folder.read("h/known.txt").contains(line)));
    assert!(!first.is_empty() && first.iter().all(|cause| causes().contains(cause)));
    folder.run("hunt --device none --programs 1 -o h").refuses(2, "name another directory");
}

#[test]
fn a_fault_that_a_hunt_found_fails_a_bare_check_of_its_file() {
    let folder = Folder::new();
    let comment = "; It failed with a=0x4049abcd b=0x00000000\n";
    folder.wrap_llc("ir=${ir//ret float %r/%bits = bitcast float %a to i32$'\\n'%rare = icmp eq i32 %bits, 1078569933$'\\n'%s = select i1 %rare, float 0.0, float %r$'\\n'ret float %s}");
    let line = "check f.ll --level quick --device llc:gfx1030@./llc";
    folder.write("f.ll", SUM).run(line).exits(0);
    folder.write("f.ll", [comment, SUM].concat()).run(line).exits(1);
}

#[test]
fn a_reproducer_keeps_its_source_its_notes_and_an_earlier_success() {
    let folder = Folder::new();
    let device = "--level quick --device llc:gfx1030@./llc";
    let repro =
        |from: &str| folder.run(&format!("repro f32/runtime/default/value --from {from} -o bug"));
    folder.write("f.ll", SUM).wrap_llc("ir=${ir//fadd/fsub}");
    folder.run(&format!("check f.ll {device} -o first.json")).exits(1);
    repro("first.json").exits(0);
    repro("first.json").exits(0);
    let noted = folder.read("bug/bug.md") + "Filed upstream.\n";
    folder.write("bug/bug.md", &noted);
    repro("first.json").exits(0);
    assert_eq!(folder.read("bug/bug.edited-1.md"), noted);

    folder.run(&format!("check bug/shader.ll {device} -o second.json")).exits(1);
    repro("second.json").refuses(2, "would overwrite bug/shader.ll");
    let confirmed = folder.read("bug/bug.md");
    folder.wrap_llc("");
    repro("first.json").exits(1).says("bug/not-reproduced/bug.md");
    assert_eq!(folder.read("bug/bug.md"), confirmed);
}
