//! AMD's compilers, with no card. `harness/test` knows the tests that need RADV by their prefix.

use crate::support::*;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde_json::{Value, json};

/// One chip for each instruction set, and each way of naming one.
const CHIPS: [&str; 5] = ["polaris10", "vega10", "navi10", "navi21", "gfx1100"];

fn llc(line: &str) -> Value {
    foldcheck(&format!("eval {line} --device llc:gfx1030 --no-emulate --json")).exits(0).json()
}

/// Every bit pattern that has a short encoding, and enough others to make 2,000.
fn constants(width: u32) -> Vec<u64> {
    let mask = u64::MAX >> (64 - width);
    let floats =
        [0.5f64, 1.0, 2.0, 4.0, 0.5 / std::f64::consts::PI].into_iter().flat_map(|x| [x, -x]);
    let floats = floats.flat_map(|x| [x.to_bits(), x.to_bits() - 1, (x as f32).to_bits().into()]);
    let short = (-17..=65).map(|n: i64| n as u64).chain(floats).chain([0x3c00, 0x3118, 0x8000]);
    let disguised = short.flat_map(|bits| {
        let low = bits as u32;
        [bits, !bits, bits << 32, bits.reverse_bits(), low.into(), low.reverse_bits().into()]
    });
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    disguised
        .chain(std::iter::repeat_with(|| rng.random()))
        .take(2000)
        .map(|bits| bits & mask)
        .collect()
}

fn assert_constants_read_back(device: &str) {
    // RADV offers no f16 on Polaris.
    let lacks_half = device.starts_with("radv") && device.ends_with("polaris10");
    for width in [16, 32, 64].into_iter().skip(lacks_half.into()) {
        let folder = Folder::new();
        let constants = constants(width);
        let sent = constants.as_chunks().0;
        let row = |[x, y, z, w]: &[u64; 4]| format!("\"{x:#x},{y:#x},{z:#x},{w:#x}\"\n");
        folder.write("cases", sent.iter().map(row).collect::<String>());
        let line = format!("eval copy --type f{width}x4 --variant constant --inputs cases --json");
        let evaluation =
            folder.run(&format!("{line} --device {device} --no-emulate")).exits(0).json();
        assert_eq!(list(&evaluation["cases"]).len(), sent.len());
        for case in list(&evaluation["cases"]) {
            assert_eq!(case["results"][0]["bits"], case["operands"][0], "{device}: {case}");
        }
    }
}

#[test]
fn radv_constants_read_back_from_aco() {
    CHIPS.iter().for_each(|chip| assert_constants_read_back(&format!("radv-aco:{chip}")));
}

#[test]
fn radv_constants_read_back_from_llvm() {
    CHIPS.iter().for_each(|chip| assert_constants_read_back(&format!("radv-llvm:{chip}")));
}

#[test]
fn constants_read_back_from_llc() {
    for chip in CHIPS.iter().chain(&["gfx700", "gfx1200", "gfx1030 --isel global"]) {
        assert_constants_read_back(&format!("llc:{chip}"));
    }
}

#[test]
fn radv_folds_a_subnormal_that_the_chip_would_flush() {
    for device in ["radv-aco:navi21", "radv-llvm:navi21"] {
        let line = format!("eval 'a * b' a=0x00000001 b=2 --isa --device {device} --no-emulate");
        foldcheck(&line)
            .says("nothing ran on hardware")
            .says("NIR")
            .says("unlike the predicted run time");
        let evaluation = foldcheck(&format!("{line} --json")).json();
        let [folded, unfolded] =
            ["constant", "runtime"].map(|variant| result(&evaluation, variant));
        assert_eq!([&folded["bits"], &folded["predicted"]], ["0x00000002", "0x00000000"]);
        assert_eq!([&folded["split"], &folded["isa"]["folded_away"]], [true, true]);
        assert_eq!(unfolded["outcome"], "not-executed");
        assert_eq!(unfolded["isa"]["instructions"], json!(["v_mul_f32"]));
    }
}

#[test]
fn radv_predicts_for_each_input_and_only_of_code_that_is_there() {
    let splits = |line: &str| {
        let line =
            format!("{line} --variant constant --device radv-aco:navi21 --no-emulate --json");
        foldcheck(&line).json()["summary"]["splits"].clone()
    };
    assert_eq!(splits("sweep 'a * b' b=2 --range 0x0..0x1f"), 31);
    assert_eq!(splits("eval 'a * 2' a=0x00000001"), 1);
    for copy in ["'a * 1'", "'max(a, a)'"] {
        assert_eq!(splits(&format!("eval {copy} a=0x00000001")), 0, "{copy}");
    }
    assert_eq!(splits("eval sign a=nan"), 0);
}

#[test]
fn radv_runs_every_mode_and_gives_a_reproducer_with_its_code() {
    let folder = Folder::new();
    let report = folder
        .run("run ^mul/f32/ --device radv-aco:vega10 --no-emulate --fail-on never --json")
        .json();
    assert_eq!(report["device"]["compile_only"], true);
    for mode in ["default", "strict", "preserve", "flush", "rtz"] {
        let id = format!("mul/f32/constant/{mode}");
        let cell = list(&report["cells"]).iter().find(|cell| cell["id"] == id).unwrap();
        assert!(cell["values"].as_u64() > Some(100), "{cell}");
    }
    folder
        .run("run ^mul/f32/constant/default --device radv-llvm:vega10 --no-emulate -o r")
        .exits(0);
    folder.run("repro mul/f32/constant/default/split --from r -o bug").exits(0);
    assert!(folder.read("bug/shader.isa").contains("s_endpgm"));
    assert!(folder.read("bug/shader.ll").contains("amdgpu_cs"));
}

#[test]
fn what_canonicalize_folds_to() {
    for (line, variant, bits) in [
        ("a=0 -O1", "undef", "0x7fc00000"),
        ("a=0 -O2", "undef", "0x00000000"),
        ("a=0x00000001 --mode preserve", "constant", "0x00000001"),
        ("a=0x00000001 --mode flush", "constant", "0x00000000"),
        ("a=0x80000001 --mode flush --isel global", "constant", "0x80000000"),
    ] {
        let evaluation = llc(&format!("canonicalize {line} --variant {variant}"));
        assert_eq!(result(&evaluation, variant)["bits"], bits, "{line}");
    }
}

#[test]
fn opt_turns_the_librarys_ldexp_into_the_intrinsic() {
    for suffix in ["", "_v2", "_v3", "_v4", "_v8", "_v16"] {
        let ir = |opt| {
            let line = format!("ldexp_library{suffix} a=1 b=2 --variant runtime --isa {opt}");
            result(&llc(&line), "runtime")["isa"]["ir"].as_str().unwrap().to_string()
        };
        let calls = |ir: String, name| ir.lines().any(|l| l.contains("call ") && l.contains(name));
        assert!(calls(ir(""), "@_Z5ldexp") && calls(ir("--opt"), "@llvm.ldexp"), "{suffix}");
    }
}

#[test]
fn the_spellings_of_isinf_are_listed_with_their_code() {
    let line = "run ^isinf_ --type f32 --mode strict --device llc:gfx1030";
    let report = foldcheck(&format!("{line} --json")).json();
    let code = |name: &str| {
        let id = format!("isinf_{name}/f32");
        list(&report["code"]).iter().find(|code| code["probe"] == id).unwrap()
    };

    for (name, infinities) in [
        ("ne_abs", json!([])),
        ("eq_neg_inf", json!(["-inf"])),
        ("ne_inf", json!(["+inf"])),
        ("compare", json!([])),
    ] {
        assert_eq!(code(name)["infinities"], infinities, "{name}");
        assert!(code(name)["instructions"].as_u64() > Some(4));
    }
}

#[test]
fn the_guarded_fract_becomes_the_instruction_without_an_infinity_guard() {
    let evaluation = llc("fract_nan_guarded a=inf --variant runtime --mode strict --isa");
    assert_eq!(result(&evaluation, "runtime")["isa"]["instructions"], json!(["v_fract_f32"]));
    let rewrite =
        list(&evaluation["rewrites"]).iter().find(|own| own["to"] == "fract_llvm").unwrap();
    assert_eq!(rewrite["verdict"], "violation");
    assert_eq!(rewrite["differs"], json!(["-inf", "+inf"]));
}

#[test]
fn without_a_class_instruction_zero_or_subnormal_is_one_test_of_the_exponent() {
    let line = "eval fpclass_llvm_zero_or_subnormal a=0 --type f16 --variant runtime --isa --json";
    let evaluation = foldcheck(&format!("{line} --device llc:gfx700")).json();
    let code = result(&evaluation, "runtime")["isa"]["text"].as_str().unwrap();
    assert!(code.contains("0x7c00") && code.matches("v_cmp").count() == 1, "{code}");
}

#[test]
fn what_needs_a_card_or_a_compiler_says_so() {
    on_lavapipe("run --model auto").refuses(2, "--model auto needs an AMD chip");
    on_lavapipe("run --compiler llvm").refuses(2, "--compiler chooses RADV's back end");
    on_lavapipe("eval canonicalize a=1").says("use --device llc:CHIP");
    foldcheck("eval a a=1 --device radv-aco:navi2").refuses(2, "Did you mean `navi21`?");
    foldcheck("eval a a=1 --device llc:gfx99").refuses(2, "the emulator does not know gfx99");
    foldcheck("eval a a=1 --device llc:gfx99 --no-emulate").refuses(3, "cannot compile for gfx99");
    let mut without_llvm = Folder::new().command("eval a a=1 --device llc:gfx1030");
    finish(without_llvm.current_dir(".").env("PATH", "")).refuses(3, "--llc PATH");
}
