//! `hazards` names what can go wrong in a function, and is quiet about one that is safe.

use crate::support::*;
use serde_json::{Value, json};

fn hazards(folder: &Folder, line: &str) -> Vec<Value> {
    let ran = folder.run(&format!("hazards {line} --json"));
    let code = ran.code;
    let found = list(&ran.json()["functions"][0]["hazards"]).to_vec();
    assert_eq!(code, Some((!found.is_empty()).into()));
    found
}

fn replay(folder: &Folder, words: &Value, more: &[&str]) -> Ran {
    finish(
        folder.command("").args(list(words).iter().map(|word| word.as_str().unwrap())).args(more),
    )
    .exits(0)
}

#[test]
fn known_faults_are_named_and_replay_and_their_repairs_are_quiet() {
    let folder = Folder::new();
    let text = folder.copy("tests/cli/repairs.wgsl").read("repairs.wgsl");
    let lines: Vec<_> = text.lines().skip(3).collect();
    let (mut pairs, mut not_first, mut loud) = (0, vec![], vec![]);
    for pair in lines.windows(2).filter(|pair| pair[0].starts_with("// ")) {
        let words: Vec<_> = pair[0].split(' ').collect();
        let (name, ranges) = (pair[1][3..].split('(').next().unwrap(), words[3..].join(" "));
        let found = hazards(&folder, &format!("repairs.wgsl:{name} {ranges}"));
        let place =
            found.iter().position(|hazard| hazard["kind"] == words[1] && hazard["op"] == words[2]);
        not_first
            .extend((place.unwrap_or_else(|| panic!("{name}: {found:#?}")) > 0).then_some(name));
        for hazard in &found {
            let shown = replay(&folder, &hazard["replay"], &[]).out;
            let reference =
                shown.split("reference").nth(2).unwrap().split("permitted").next().unwrap();
            assert!(hazard["kind"] != "nan" || reference.contains("nan"), "{name}: {shown}");
        }
        loud.extend(
            (!hazards(&folder, &format!("repairs.wgsl:{name}_mended {ranges}")).is_empty())
                .then_some(name),
        );
        pairs += 1;
    }
    // Nearly parallel vectors lose digits more often than they make a NaN, and the wave's repair loses those of a tiny time.
    assert_eq!((pairs, not_first, loud), (20, vec!["angle"], vec!["wave"]));
}

#[test]
fn plain_arithmetic_is_quiet_and_a_range_takes_a_hazard_away() {
    let folder = Folder::new();
    folder.write(
        "a.wgsl",
        "fn mad(a: f32, b: f32, c: f32) -> f32 { return a * b + c; }\n\
         fn blend(a: vec3f, b: vec3f, t: f32) -> vec3f { return mix(a, b, saturate(t)); }\n\
         fn area(a: vec3f, b: vec3f) -> f32 { return length(cross(a, b)) + dot(a, b); }\n\
         fn moved(m: mat3x3f, v: vec3f) -> vec3f { return m * v; }\n\
         fn guarded(x: f32) -> f32 { if x > 0.0 { return log(x); } return floor(x * 0.1); }\n",
    );
    folder
        .run("hazards a.wgsl")
        .exits(0)
        .says("0 hazards in 5 functions. This is a search, and no proof.");
    folder.write("root.wgsl", "fn root(x: f32) -> f32 { return sqrt(x); }");
    assert_eq!(hazards(&folder, "root.wgsl")[0]["operands"], json!(["x=-1.0"]));
    assert_eq!(hazards(&folder, "root.wgsl x=0..9").len(), 0);
    folder.write("store.wgsl", "enable f16; fn f(x: f32) -> f16 { return f16(x * x); }");
    assert_eq!(hazards(&folder, "store.wgsl")[0]["kind"], "unbounded");
    folder.run("hazards root.wgsl y=0..9").refuses(2, "no function has an operand `y`");
    folder.run("hazards root.wgsl x=9..0").refuses(2, "is empty");
}

#[test]
fn a_hazard_has_its_line_and_its_threshold_and_is_traced_on_a_device() {
    let folder = Folder::new();
    folder.copy("docs/examples/layers.wgsl");
    let first = &hazards(&folder, "layers.wgsl:gelu")[0];
    assert_eq!(
        [&first["kind"], &first["line"], &first["threshold"]],
        [&json!("nan"), &json!(5), &json!("from x = 4.03 up")]
    );
    replay(&folder, &first["trace"], &["--device", "lavapipe"])
        .says("`exp` on line 4 overflows")
        .says("`/` on line 5 is the first step to make a NaN");
}

#[test]
fn each_language_is_searched() {
    let folder = Folder::new();
    folder.write("a.comp", "#version 450\nlayout(binding = 0) buffer B { float x[]; };\nvoid main() {\nx[0] = log(1.0 + exp(x[1]));\n}");
    let first = &hazards(&folder, "a.comp")[0];
    assert_eq!([&first["kind"], &first["line"]], [&json!("overflow"), &json!(4)]);
    replay(&folder, &first["replay"], &[]).says("inf");
    folder.write("a.ll", "define half @f(half %x) {\n  %s = fmul half %x, %x\n  %r = fmul half %s, 0xH1400\n  ret half %r\n}\n");
    assert_eq!(hazards(&folder, "a.ll")[0]["threshold"], "from x = 256.0 up");
    folder.write("atomic.wgsl", "@group(0) @binding(0) var<storage, read_write> n: atomic<u32>;\n@compute @workgroup_size(1) fn main() { atomicAdd(&n, 1u); }");
    folder.run("hazards atomic.wgsl").refuses(3, "nothing was searched in atomic.wgsl");
}

#[test]
fn accepted_hazards_outlast_an_edit_elsewhere_and_excuse_no_other() {
    let folder = Folder::new();
    let text = "fn f(x: f32, y: f32) -> f32 {\n    let r = sqrt(x);\n    return r + y;\n}\n";
    folder.write("a.wgsl", text).run("hazards a.wgsl --save-known known.txt").exits(0);
    let reasoned = format!("\u{feff}{}  # x is a length\r\n", folder.read("known.txt").trim_end());
    folder.write("known.txt", reasoned).write("a.wgsl", format!("// A note.\n{text}"));
    folder.run("hazards a.wgsl --known known.txt").exits(0).says("1 hazard (1 accepted)");
    folder.write("a.wgsl", text.replace("r + y", "r + log(y)"));
    folder.run("hazards a.wgsl --known known.txt").exits(1);
    folder.run("hazards a.wgsl --save-known known.txt").exits(0);
    assert!(folder.read("known.txt").contains("# x is a length"));
    folder
        .write("notes.txt", "my own notes\n")
        .run("hazards a.wgsl --save-known notes.txt")
        .refuses(2, "notes.txt:1");
    assert_eq!(folder.read("notes.txt"), "my own notes\n");
}

#[test]
fn other_commands_take_ranges_and_show_what_is_permitted() {
    let folder = Folder::new();
    folder.run("eval 'a + b' a=1 b=1e-8 --device none").says("permitted 1.0 or 1.0000001");
    folder.write("a.wgsl", "fn f(x: f32, y: f32) -> f32 { return sqrt(x) * y; }");
    let unbounded =
        |line| folder.on_lavapipe(line).json()["functions"][0]["unbounded"].as_u64().unwrap();
    assert!(unbounded("check a.wgsl --level quick --json") > 0);
    assert_eq!(unbounded("check a.wgsl x=1..2 y=-5..5 --level quick --json"), 0);
    let swept = folder.on_lavapipe("sweep 'a * b' a=1..2 b=3 --type f16 --json").json();
    assert_eq!(swept["summary"]["results"], 1025);
    folder.on_lavapipe("sweep 'a * b' a=1..2 b=1..2").refuses(2, "give --samples");
    folder.on_lavapipe("sweep 'a * b' a=1..2 b=1..2 --samples 4096").exits(0);
    let apart = folder
        .run("sweep 'a * a - 1' --against 'fma(a, a, -1)' a=1..2 --type f16 --device none")
        .says("The largest difference: ");
    assert!(!apart.out.contains("contraction"), "{}", apart.out);
}
