//! AMD's machine code on the emulator. `harness/test` knows the tests that need RADV by their prefix.

use crate::support::*;
use serde_json::{Value, json};
use std::io::Write;

fn emulated(line: &str) -> Value {
    foldcheck(&format!("{line} --json")).json()
}

fn runtime(line: &str) -> Value {
    result(&emulated(&format!("eval {line} --variant runtime")), "runtime").clone()
}

#[test]
fn radv_flushes_at_run_time_what_it_keeps_when_it_folds() {
    for device in ["radv-aco:navi21", "radv-llvm:navi21"] {
        let evaluation = emulated(&format!("eval 'a * b' a=0x00000001 b=2 --device {device}"));
        let folded = result(&evaluation, "constant");
        assert_eq!(result(&evaluation, "runtime")["bits"], "0x00000000");
        assert_eq!(result(&evaluation, "uniform")["bits"], "0x00000000");
        assert_eq!([&folded["bits"], &folded["split"]], [&json!("0x00000002"), &json!(true)]);
        assert_eq!(folded["predicted"], Value::Null);
        assert_eq!(evaluation["device"]["emulated"], true);
    }
}

#[test]
fn radv_starts_each_shader_in_the_mode_that_it_declares() {
    for (line, bits) in [
        ("'a * b' a=0x00000001 b=2 --mode preserve", "0x00000002"),
        ("'a * b' a=0x0001 b=2 --type f16", "0x0002"),
        ("'a * b' a=0x0001 b=2 --type f16 --mode flush", "0x0000"),
        ("'a - b' a=1 b=1e-30 --mode rtz", "0x3f7fffff"),
        ("'a - b' a=1 b=1e-30 --mode strict", "0x3f800000"),
    ] {
        assert_eq!(runtime(&format!("{line} --device radv-aco:navi21"))["bits"], bits, "{line}");
    }
}

#[test]
fn radv_leaves_a_nan_signalling_and_llc_quiets_it() {
    for (device, bits) in [("radv-aco:navi31", "0x7f800001"), ("llc:gfx1100", "0x7fc00001")] {
        assert_eq!(runtime(&format!("'a * b' a=0x7f800001 b=1 --device {device}"))["bits"], bits);
    }
}

#[test]
fn radv_executes_every_run_time_result_of_the_catalogue() {
    for device in ["radv-aco:polaris10", "radv-aco:navi31", "radv-llvm:vega10"] {
        let line = format!("run --level quick --variant runtime --mode default --device {device}");
        let summary = &emulated(&line)["summary"];
        assert!(summary["results"].as_u64() > Some(50_000), "{device}: {summary}");
        assert_eq!(summary["outcomes"]["not-executed"], Value::Null, "{device}");
    }
}

#[test]
fn radv_models_predict_what_the_emulated_code_gives() {
    let arithmetic = ["mul", "add", "sub", "fma", "min", "max", "fract", "to_f16", "to_i32"];
    let probes = arithmetic.map(|name| format!("^{name}/")).join(" ")
        + " ^neg/f16/ ^neg/f32/ ^abs/f16/ ^abs/f32/";
    for chip in ["polaris10", "vega10", "navi10", "navi21", "navi31"] {
        let line =
            format!("run {probes} --level quick --variant runtime --mode default --model auto");
        let report = emulated(&format!("{line} --device radv-aco:{chip}"));
        for finding in list(&report["findings"]).iter().filter(|found| found["outcome"] == "value")
        {
            // ACO swaps the operands of a packed min or max, which shows when both are NaNs.
            let id = finding["id"].as_str().unwrap();
            let is_packed = id.starts_with("min/f16x") || id.starts_with("max/f16x");
            let is_nan = finding["difference"].as_str().unwrap().starts_with("nan-");
            assert!(is_packed && is_nan && chip != "polaris10", "{chip}: {finding}");
        }
        let claims = list(&report["claims"]);
        assert!(claims.iter().filter(|claim| claim["confirming"] != 0).count() > 8, "{chip}");
    }
}

#[test]
fn radv_sweeps_agree_with_single_cases() {
    let device = "--device radv-aco:navi21";
    let around_normal = format!("sweep 'a * b' b=2 --range 0x007ffc00..0x00800bff {device}");
    let flushed = emulated(&around_normal);
    assert_eq!(flushed["summary"]["differences"], json!({"none": 3072, "input-flush": 1024}));
    let kept = emulated(&format!("{around_normal} --mode preserve --variant constant-b"));
    assert_eq!(kept["summary"]["differences"], json!({"none": 4096}));
    let batched = emulated(&format!("{around_normal} --variant uniform"));
    assert_eq!(batched["sweeps"][0]["digest"], flushed["sweeps"][0]["digest"]);

    let roots = emulated(&format!("sweep sqrt --range 2..2.001 {device}"));
    assert_eq!(roots["summary"]["approximate"], roots["summary"]["results"]);
    let against = |other| {
        let line = format!("sweep 'sqrt(a)' --against '{other}' --range 2..2.001 {device}");
        emulated(&line)["summary"]["disagreements"].clone()
    };
    assert_eq!(against("a * inverseSqrt(a)"), 0);
    assert_eq!(against("-sqrt(a)"), roots["summary"]["results"]);
}

#[test]
fn the_guarded_fract_is_miscompiled_at_infinity() {
    let line =
        "eval fract_nan_guarded a=inf --device llc:gfx1030 --mode strict --fail-on violation";
    let evaluation = foldcheck(&format!("{line} --json")).exits(1).json();
    assert_eq!(evaluation["cases"][0]["reference"], "0x3f7fffff");
    assert_eq!(result(&evaluation, "runtime")["bits"], "0xffc00000");
}

#[test]
fn each_core_fold_runs_unfolded() {
    for (line, bits) in [
        ("canonicalize a=0x7f800001", "0x7fc00001"),
        ("fpclass_llvm_zero_or_subnormal a=0x00000001", "0x00000001"),
        ("fract_inf_guarded a=-0.25", "0x3f400000"),
        ("ldexp_library a=1.5 b=-130", "0x000c0000"),
        ("ldexp_library_v16 a=1.5 b=-130 --opt", "0x000c0000"),
        ("isinf_ne_abs a=0.5 b=-inf", "0x7f800000"),
    ] {
        assert_eq!(
            runtime(&format!("{line} --mode strict --device llc:gfx1030"))["bits"],
            bits,
            "{line}"
        );
    }
}

#[test]
fn llvms_division_is_correctly_rounded() {
    for chip in ["gfx803", "gfx900", "gfx1030", "gfx1201"] {
        let line = format!("--mode strict --device llc:{chip}");
        let edges = emulated(&format!("run ^div/ --variant runtime,uniform {line}"));
        let random = ["f16", "f32", "f64"]
            .map(|ty| emulated(&format!("sweep div --type {ty} --samples 100000 {line}")));
        for report in random.iter().chain([&edges]) {
            assert!(report["summary"]["results"].as_u64() > Some(5000), "{chip}");
            for finding in list(&report["findings"]) {
                let is_nan =
                    finding["difference"].as_str().is_some_and(|how| how.starts_with("nan-"));
                // LLVM 19 divides halves with one bare reciprocal, whose last bit decides a tie.
                let is_open = finding["id"].as_str().unwrap().starts_with("div/f16")
                    && finding["verdict"] == "undecided"
                    && finding["example"]["approximate"] == true;
                assert!(is_nan || is_open, "{chip}: {finding}");
            }
        }
    }
}

#[test]
fn what_llvm_permits_under_a_flushing_mode_is_no_violation() {
    for line in ["'a * 1' a=0x00000001", "'a * b' a=0x00800000 b=0x3f7fffff"] {
        let verdict = &runtime(&format!("{line} --mode flush --device llc:gfx1030"))["verdict"];
        assert_eq!(verdict, "allowed", "{line}");
    }
}

#[test]
fn last_bits_that_cannot_be_known_do_not_count_as_a_folding_difference() {
    let evaluation = emulated("eval 'log2(a) * 3' a=7 --device llc:gfx1030");
    assert_eq!(result(&evaluation, "runtime")["approximate"], true);
    assert_eq!(evaluation["summary"]["splits"], 0);
    assert_eq!(runtime("'log2(a)' a=0 --device llc:gfx1030")["approximate"], false);
}

#[test]
fn every_output_says_that_it_is_emulated_and_what_backs_the_chip() {
    let folder = Folder::new();
    let run = "run ^fract_nan_guarded/f32/runtime/strict --device llc:gfx900";
    let says_both = |ran: Ran| ran.says("emulated").says("No measurement backs this chip");
    says_both(folder.run(&format!("{run} -o r --save-baseline b")));
    says_both(folder.run("eval a a=1 --device llc:gfx900"));
    says_both(folder.run("sweep floor --type f16 --device llc:gfx900"));
    says_both(folder.run(
        "profile --type f32 --mode default --variant runtime --samples 10 --device llc:gfx900",
    ));
    says_both(folder.run("emulate gfx900 'v_mov_b32 v0, 1'"));
    for format in ["text", "html", "markdown", "junit", "csv"] {
        says_both(folder.run(&format!("report r --format {format}")));
    }
    says_both(folder.run(&format!("{run} --baseline b")));
    says_both(folder.run("diff r r"));
    folder.run("repro strict/value --from r -o bug").exits(0).says("emulated");
    assert!(folder.read("bug/bug.md").contains("No measurement backs this chip"));

    // It is another device than the compiler alone.
    let run = format!("{run} --no-emulate --save-baseline b");
    folder.run(&run).refuses(2, "baseline of emulated llc:gfx900");
    folder.run("eval 'a * a' a=1 --device llc:gfx900 --no-emulate").says("--no-emulate");
    on_lavapipe("eval a a=1 --emulate").refuses(2, "--emulate is about AMD's machine code");
}

#[test]
fn a_few_lines_of_assembly_run_on_given_registers() {
    let registers =
        |line: &str| foldcheck(&format!("emulate {line} --json")).json()["registers"].clone();
    let median = "gfx1030 'v_med3_f32 v0, v1, 0, 1.0' v1=0x7f800001";
    assert_eq!(registers(median), json!({"v0": "0x3f800000"}));
    assert_eq!(registers(&format!("{median} --ieee 0")), json!({"v0": "0x00000000"}));
    assert_eq!(
        registers(
            "navi31 'V_ADD_F64 v[0:1], v[2:3], v[4:5]' v2=0 v3=0x3ff00000 v[4:5]=1e-30 --round up"
        ),
        json!({"v0": "0x00000001", "v1": "0x3ff00000"})
    );
    let halved = "gfx900 'v_mul_f16 v0, 0.5, v1' v1:f16=0x0400 --denormals flush";
    assert_eq!(registers(halved), json!({"v0": "0x00000000"}));
    let root = "emulate gfx1201 'v_sqrt_f32 v0, v1' v1=2.0";
    assert_eq!(foldcheck(&format!("{root} --json")).json()["approximate"], true);
    foldcheck(root).says("v0 is approximate");

    let mut file = tempfile::tempfile().unwrap();
    file.write_all("\u{feff}s_mov_b32 s0, 3 // three\r\nv_add_nc_u32 v0, s0, v1\r\n".as_bytes())
        .unwrap();
    std::io::Seek::rewind(&mut file).unwrap();
    let folder = Folder::new();
    let piped = finish(folder.command("emulate gfx1030 - v1=4 --json").stdin(file)).json();
    assert_eq!(piped["registers"], json!({"v0": "0x00000007", "s0": "0x00000003"}));

    for (line, code, words) in [
        ("gfx1030 'v_future v0, v1' v1=0", 3, "`v_future`"),
        ("gfx1030 'v_mov_b32 v0, v1'", 2, "add v1=BITS"),
        ("gfx1030 'v_mov_b32 v0, v1' v1=40000000", 2, "hex or decimal"),
        ("gfx1030 'v_mov_b32 v0, v1' v1=0x100000000", 2, "too wide"),
        ("gfx1030 ''", 2, "no instruction"),
        ("gfx600 'v_mov_b32 v0, 0'", 2, "does not know gfx600"),
        ("navi2 'v_mov_b32 v0, 0'", 2, "Did you mean"),
    ] {
        foldcheck(&format!("emulate {line}")).refuses(code, words);
    }
}

#[test]
fn errors_that_could_cancel_are_still_approximate() {
    for ty in ["f32", "f32x2", "f32x4"] {
        let line = format!("'sin(a) - sin(b)' --type {ty} a=1.1 b=1.3 --device llc:gfx1030");
        assert_eq!(runtime(&line)["approximate"], true, "{ty}");
    }
    let line =
        "sweep 'sin(a)' --against 'cos(a - 1.5707964)' --range 1..1.0001 --device llc:gfx1030";
    foldcheck(line).says("undecided");
}

#[test]
fn assembly_means_what_an_assembler_takes_it_for_or_is_refused() {
    let written = |line: &str| {
        foldcheck(&format!("emulate gfx1030 {line} --json")).json()["registers"].clone()
    };
    for (line, register, bits) in [
        (
            "'v_add_f16 v0, v1, v1 dst_sel:WORD_1 src0_sel:WORD_1 src1_sel:WORD_1' v1=0x40003c00",
            "v0",
            json!("0x44000000"),
        ),
        ("'v_mul_f64 v[0:1], 0.1, 1.0'", "v0", json!("0x00000000")),
        ("'v_mul_f32 v0, 5e-1, 1.0'", "v0", json!("0x3f000000")),
        ("'v_mov_b32 v0, v1' v1=-0", "v0", json!("0x80000000")),
        ("'v_cmpx_lt_f32 v1, 0\nv_add_f32 v0, v1, v1' v1=1.0", "v0", Value::Null),
    ] {
        assert_eq!(written(line)[register], bits, "{line}");
    }
    for line in [
        "gfx1030 'v_add_f32 v0, 1.0, 1.0 clamp:0'",
        "gfx1030 'v_add_f32 v0, 1.0, 1.0 neg_lo:[1,0]'",
        "gfx1030 'v_pk_add_f16 v0, 1.0, 1.0 op_sel:[1,banana]'",
        "gfx1030 'v_maximum3_f32 v0, 1.0, 1.0, 1.0'",
        "gfx1030 'v_add_f32_f16 v0, 1.0, 1.0'",
        "gfx1030 's_add_u32 s0, v1, 1' v1=1",
        "gfx1200 's_sin_f32 s0, 1.0'",
        "gfx803 'v_med3_f16 v0, 1.0, 1.0, 1.0'",
    ] {
        foldcheck(&format!("emulate {line}")).refuses(3, "the emulator knows no");
    }
    foldcheck("emulate gfx9zz 'v_mov_b32 v0, 0'").exits(2);
    foldcheck("emulate gfx1030 '.long 0x7e0002f2'").refuses(2, "reads no encodings");
}
