//! Whole shaders as users have them: `check` and `trace`, on one device and on two.

use crate::support::*;
use serde_json::Value;

fn renderer() -> Folder {
    let folder = Folder::new();
    folder.write("renderer.wgsl", include_str!("../shaders/renderer.wgsl"));
    folder
}

#[track_caller]
fn all_pass(report: &Value) {
    let functions = list(&report["functions"]);
    assert!(
        functions.len() == 17 && functions.iter().all(|own| own["status"] == "passed"),
        "{functions:#?}"
    );
    assert_eq!(report["summary"]["violations"], 0);
}

/// lavapipe and SwiftShader, side by side.
fn with_both(folder: &Folder, line: &str) -> Ran {
    let drivers =
        std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap().flatten().map(|entry| entry.path());
    let drivers = drivers.filter(|path| path.to_string_lossy().contains("lvp_icd"));
    let drivers =
        std::env::join_paths(drivers.chain(["/usr/lib/chromium/vk_swiftshader_icd.json".into()]))
            .unwrap();
    let mut command = folder.command(&format!("{line} --device lavapipe --device swiftshader"));
    finish(command.env("VK_DRIVER_FILES", drivers))
}

#[test]
fn debian_check_takes_every_function_of_a_renderer_and_finds_where_two_devices_differ_most() {
    let folder = renderer();
    let report =
        with_both(&folder, "check renderer.wgsl --level quick --variant runtime,constant --json")
            .exits(0)
            .json();
    all_pass(&report);
    all_pass(&report["second"]);
    let gap = |name: &str| list(&report["gaps"]).iter().find(|gap| gap["name"] == name).unwrap();
    assert!(gap("scramble")["differing"] == 0 && gap("scramble")["compared"].as_u64() > Some(500));
    let widest = &gap("disc_sample")["widest"];
    assert_eq!(widest["is_ordinary"], true);
    let line = widest["trace"].as_str().unwrap().strip_prefix("foldcheck ").unwrap();
    let trace = with_both(&folder, &format!("{} --json", line.split(" --device").next().unwrap()))
        .exits(0)
        .json();
    assert_eq!(
        [&trace["whole"][0]["bits"], &trace["whole"][1]["bits"]],
        [&widest["results"][0], &widest["results"][1]]
    );
}

#[test]
fn debian_check_raises_no_false_alarm_on_an_emulated_navi31() {
    let line =
        "check renderer.wgsl --level quick --variant runtime --device radv-aco:navi31 --json";
    all_pass(&finish(&mut renderer().with("radv-26", line)).exits(0).json());
}

#[test]
fn debian_trace_names_the_step_at_which_two_devices_part_and_what_magnifies_it() {
    let folder = Folder::new();
    folder.write("grain.wgsl", "fn grain(p: vec2f) -> f32 {\n  let wave = sin(dot(p, vec2f(23.0, 71.0)));\n  return fract(wave * 16384.0);\n}");
    let ran = with_both(&folder, "trace grain.wgsl p=300,90 -o trace.json").exits(0);
    ran.says("`sin` on line 2: it differs by")
        .says("`fract` on line 3 magnifies")
        .says("no accuracy is promised");
    let trace = folder.json("trace.json");
    let step = &trace["steps"][trace["first_difference"].as_u64().unwrap() as usize];
    assert!(
        step["op"] == "sin"
            && step["line"] == 2
            && step["results"][0]["bits"] != step["results"][1]["bits"],
        "{step}"
    );
}

#[test]
fn debian_trace_tells_the_first_difference_from_the_one_that_matters() {
    let folder = Folder::new();
    folder.write("two.wgsl", "fn two(x: f32, y: f32) -> f32 {\n  let a = sin(x) * 1e-20;\n  let b = sin(y);\n  return a + fract(b * 32768.0);\n}");
    with_both(&folder, "trace two.wgsl x=1 y=13500")
        .exits(0)
        .says("first step to differ is `sin` on line 2")
        .says("mostly because of `sin` on line 3")
        .says("`fract` on line 4 magnifies");
}

#[test]
fn trace_shows_only_the_steps_that_ran_and_names_the_rule_of_a_rewrite() {
    let folder = Folder::new();
    folder.write(
        "own.wgsl",
        "fn halvings(x: f32) -> u32 { var e = 1.0; var n = 0u; while x + e > x && n < 6u { e *= 0.5; n++; } return n; }
         fn lost(x: f32, y: f32) -> f32 { let t = x + y; if t - x == 0.0 { return 1.0; } return 2.0; }",
    );
    let trace = folder.on_lavapipe("trace own.wgsl:halvings x=16777216 --json").exits(0).json();
    assert!(list(&trace["steps"]).iter().all(|step| step["op"] != "mul"), "{trace}");
    folder.on_lavapipe("trace own.wgsl:lost x=16777216 y=0.75").exits(0).says("may be rearranged");
}

#[test]
fn trace_finds_the_lines_that_a_compiler_cancels() {
    let folder = Folder::new();
    folder.write(
        "rest.wgsl",
        "fn rest(large: f32, little: f32) -> f32 {\n  let term = sqrt(little);\n  var sum = large + term;\n  sum -= large;\n  return floor(sum * 8);\n}",
    );
    let ran =
        folder.on_lavapipe("trace rest.wgsl large=16777216 little=0.25 -o trace.json").exits(0);
    ran.says("every step agrees")
        .says("rewrote lines 3 to 4")
        .says("cancelled the terms")
        .says("`strict` keeps them");
    assert!(folder.json("trace.json")["first_difference"].is_null());
    folder
        .on_lavapipe("trace rest.wgsl large=16777216 little=0.25 --mode strict")
        .exits(0)
        .says("Every step, and the whole function");
}

#[test]
fn a_run_blames_the_step_that_is_wrong() {
    let folder = Folder::new();
    folder.write(
        "own.wgsl",
        "fn own(a: f32, b: f32) -> f32 {\n  let larger = max(a, b);\n  return floor(larger);\n}",
    );
    folder.wrap_llc("ir=${ir//llvm.floor/llvm.ceil}");
    let ran = folder
        .run("check own.wgsl --level quick --variant runtime --device llc:gfx1030 --llc ./llc");
    ran.exits(1).says("The first step to differ is `floor` on line 3").says("NOT allowed");
}

#[test]
fn the_compiler_sees_branches_and_a_loop_is_held_to_the_step_limit() {
    let folder = Folder::new();
    folder.write("halve.wgsl", "fn halvings(x: f32) -> u32 { var n = 0u; for (var y = x; y > 1; y /= 2) { n++; } return n; }");
    let evaluation = folder.on_lavapipe("eval halve.wgsl x=1000 --json").exits(0).json();
    assert!(
        ["runtime", "uniform", "constant"]
            .iter()
            .all(|variant| result(&evaluation, variant)["bits"] == "0x0000000a")
    );
    folder.on_lavapipe("eval halve.wgsl x=inf").refuses(2, "limit of 100,000 steps");
    folder.on_lavapipe("sweep halve.wgsl --range 3..3.001").exits(0);
    folder.on_lavapipe("check halve.wgsl --level quick").exits(0).says("1 passed");
}

#[test]
fn a_long_loop_of_one_case_does_not_cut_short_those_of_others() {
    let line = "check renderer.wgsl:march#2 --variant constant-a";
    renderer().on_lavapipe(line).exits(0).says("1 passed");
}

#[test]
fn radv_compiles_the_users_loop_as_a_loop() {
    let line = "eval renderer.wgsl:march origin=0,0,2 direction=0,0,-1 most_steps=9 --variant runtime --isa";
    renderer()
        .run(&format!("{line} --device radv-aco:navi21"))
        .exits(0)
        .says("s_cbranch")
        .says("0x3fc00000");
}

#[test]
fn the_integer_builtins_agree_with_a_driver() {
    let folder = Folder::new();
    let body = |(at, call): (usize, &&str)| {
        format!("fn f{at}(a: u32, b: u32, n: u32, m: u32) -> i32 {{ return i32({call}); }}\n")
    };
    let calls = [
        "countOneBits(a) + (countTrailingZeros(b) << 8)",
        "reverseBits(a) ^ firstTrailingBit(b) ^ (firstLeadingBit(n) << 8)",
        "firstLeadingBit(i32(a))",
        "extractBits(a, n % 40, m % 40) ^ u32(extractBits(i32(b), n % 40, m % 40))",
        "insertBits(a, b, n % 40, m % 40)",
        "dot(vec2(a, b), vec2(n, m)) + dot4U8Packed(a, b) + u32(dot4I8Packed(n, m))",
        "pack4xU8Clamp(vec4(a, b, n, m)) ^ pack4xI8Clamp(vec4i(vec4(a, b, n, m))) ^ pack4xI8(unpack4xI8(a).wzyx * 3)",
    ];
    folder.write("bits.wgsl", calls.iter().enumerate().map(body).collect::<String>());
    let line = "check bits.wgsl --variant runtime --fail-on difference";
    folder.on_lavapipe(line).exits(0).says("7 passed");
}
