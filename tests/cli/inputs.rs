//! Users' own files as input, good and bad.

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
    let folder = Folder::new();
    let right = "3C00 3C00 4000 00\n7C00 FC00 FE00 10\n";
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
    let doubled = (1..=24).map(|n| format!("const c{n} = array(c{0}, c{0});\n", n - 1));
    let doubled = doubled.collect::<String>();
    let index = "[0]".repeat(24);
    folder.write(
        "doubled.wgsl",
        format!("const c0 = 1.0;\n{doubled}fn p(a: T) -> T {{ return a * c24{index}; }}"),
    );
    std::fs::File::create(folder.path("huge")).unwrap().set_len(8 << 30).unwrap();
    for line in [
        "eval deep.wgsl a=1 --device none",
        "eval long.wgsl a=1 --device none",
        "eval neg --inputs many --device none",
        "eval neg --inputs wide --device none",
        "eval neg --inputs huge --device none",
        "eval neg --inputs /dev/zero --device none",
        "report huge",
        "eval doubled.wgsl a=1 --device none",
    ] {
        let capped = format!("-c 'ulimit -v 400000; exec \"$FOLDCHECK\" {line}'");
        finish(&mut folder.program("bash", &capped)).refuses(2, "over the limit");
    }
}

#[test]
fn a_refusal_names_the_limit_that_was_passed() {
    foldcheck(&format!("eval neg a=0.{}", "1".repeat(2100))).refuses(2, "limit of 2000 characters");
    foldcheck("eval neg a=1 --timeout 1e30").refuses(2, "too large");
    for (note, cause) in [
        ("n 0 65536", "limit of 65,536 values"),
        ("m 0 5", "is no operand"),
        ("n 0 5\n/// @every n 7 9", "stands twice"),
    ] {
        let folder = Folder::new();
        folder.write(
            "c/p.wgsl",
            format!("/// @every {note}\nfn p(a: T, n: i32) -> T {{ return a; }}"),
        );
        folder.run("list --catalogue c").refuses(2, cause);
    }
}

#[test]
fn what_testfloat_defines_otherwise_is_no_disagreement() {
    for (probe, lines, why) in [
        (
            "to_i32",
            "4F800000 80000000 10\n3FC00000 00000001 01\n",
            "out of range were not compared",
        ),
        ("rem", "40400000 40000000 BF800000 00\n", "rem is another operation"),
    ] {
        let line = format!("eval {probe} --inputs t --inputs-format testfloat --device none");
        Folder::new().write("t", lines).run(&line).exits(0).says(why);
    }
}

#[test]
fn an_output_never_replaces_a_file_that_the_command_uses() {
    let folder = Folder::new();
    folder.write("kept", "1\n");
    for line in [
        "eval neg --inputs kept -o ./kept",
        "run ^neg/ --baseline kept -o ./kept",
        "run ^neg/ --save-baseline kept -o ./kept",
        "run ^neg/ --save-baseline new -o ./new",
    ] {
        folder.run(&format!("{line} --device none")).refuses(2, "would overwrite");
    }
    let shader = "fn p(a: T) -> T { return a; }";
    folder
        .write("c/p.wgsl", shader)
        .run("run ^p/ --catalogue c -o c/p.wgsl")
        .refuses(2, "would overwrite");
    let mut piped = folder.command("eval neg --inputs - -o kept --device none");
    finish(piped.stdin(std::fs::File::open(folder.path("kept")).unwrap()))
        .refuses(2, "would overwrite");
    assert_eq!((folder.read("kept").as_str(), folder.path("new").exists()), ("1\n", false));
}

#[test]
fn a_damaged_first_line_or_a_comment_in_another_order_is_never_passed_over() {
    for table in [
        "1.5x\n3,4\n",
        "1.0f0 2.0f0 3.0f0\n3 4\n",
        "1e,2e\na,b\n3,4\n",
        "Err:502,Err:502\na,b\n3,4\n",
        "# B, A\n1,2\n",
        "# first b, second a\n1,2\n",
    ] {
        Folder::new()
            .write("t", table)
            .run("eval 'a - b' --inputs t --device none")
            .refuses(2, "t:1");
    }
}
