use crate::support::*;

#[test]
fn a_spreadsheets_table_gives_what_a_clean_one_gives() {
    let folder = Folder::new();
    let saved =
        "\u{feff}Edge cases;\r\n\r\nb;a\r\n\"NaN\";1.0f\r\n# next\r\n0X3F80_0000;-Infinity\r\n";
    let wide: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.write("clean", "1 nan\n-inf 1\n").write("saved", saved).write("wide", wide);
    let cases = |name| folder.on_lavapipe(&format!("eval 'a / b' --inputs {name} --json")).json();
    let clean = cases("clean");
    assert_eq!(clean["cases"][1]["reference"], "0xff800000");
    assert_eq!([cases("saved"), cases("wide")], [clean.clone(), clean.clone()]);
    let mut piped = folder.command("eval 'a / b' --inputs - --json --device lavapipe");
    assert_eq!(
        finish(piped.stdin(std::fs::File::open(folder.path("saved")).unwrap())).json(),
        clean
    );
    folder.write("commas", "a;b\n1,5;2\n");
    folder.on_lavapipe("eval 'a / b' --inputs commas").refuses(2, "commas:2: the comma in `1,5`");
}

#[test]
fn testfloats_expected_results_are_checked() {
    let (folder, right) = (Folder::new(), "3C00 3C00 4000 00\n7C00 FC00 FE00 10\n");
    let line = "eval add --type f16 --inputs cases --inputs-format testfloat";
    folder
        .write("cases", right)
        .on_lavapipe(line)
        .exits(0)
        .says("0 of 2 expected results disagree");
    folder.write("cases", right.replace("4000", "4001")).on_lavapipe(line).exits(1).says("1 of 2");
}

#[test]
fn a_probe_can_be_a_file() {
    let folder = Folder::new();
    folder.write("p.wgsl", "fn p(z: T, n: i32) -> T {\r\n  return ldexp(z, n);\r\n}\r\n");
    let evaluation = folder.on_lavapipe("eval p.wgsl z=3 n=1 --json").json();
    assert_eq!(evaluation["names"], serde_json::json!(["z", "n"]));
    assert_eq!(result(&evaluation, "constant")["bits"], "0x40c00000");
}

#[cfg(target_os = "linux")]
#[test]
fn input_past_a_limit_is_refused_with_memory_capped() {
    let folder = Folder::new();
    folder
        .write("deep.wgsl", format!("fn p(a: T) -> T {{ return {}a; }}", "(".repeat(500_000)))
        .write("long.wgsl", format!("fn p(a: T) -> T {{ return a{}; }}", "+a".repeat(400_000)))
        .write("many", "1\n".repeat(20_000_000))
        .write("wide", "1,".repeat(20_000_000));
    std::fs::File::create(folder.path("huge")).unwrap().set_len(8 << 30).unwrap();
    for line in [
        "eval deep.wgsl a=1 --device none",
        "eval long.wgsl a=1 --device none",
        "eval neg --inputs many --device none",
        "eval neg --inputs wide --device none",
        "eval neg --inputs huge --device none",
        "eval neg --inputs /dev/zero --device none",
        "report huge",
    ] {
        let capped = format!("-c 'ulimit -v 400000; exec \"$FOLDCHECK\" {line}'");
        finish(&mut folder.program("bash", &capped)).refuses(2, "over the limit");
    }
}
