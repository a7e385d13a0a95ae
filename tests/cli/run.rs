//! `run`: what it finds, and when it fails.

use crate::support::*;
use serde_json::Value;

/// Every driver's result is held to the right value. This one's known faults must be found too.
fn is_mesa_22(report: &Value) -> bool {
    let own = report["device"]["driver_version"].as_str().unwrap();
    own.starts_with("Mesa 22.")
}

#[test]
fn a_report_names_its_device_and_versions_and_no_place() {
    let folder = Folder::new();
    let ran = folder.on_lavapipe("run ^neg/ --level quick --seed 7 --fail-on never -o r --json");
    let report = ran.exits(0).json();
    let text = folder.read("r");
    assert_eq!(report, folder.json("r"));
    assert_eq!([&report["format"], &report["settings"]["seed"]], [1, 7]);
    assert!(report["device"]["name"].as_str().unwrap().starts_with("llvmpipe"));
    assert!(report["device"]["compiler"].as_str().unwrap().starts_with("LLVM"));
    let lock = std::fs::read_to_string(in_repository("Cargo.lock")).unwrap();
    for name in ["foldcheck", "wgpu", "naga"] {
        assert!(lock.contains(&format!("name = \"{name}\"\nversion = {}", report["tool"][name])));
    }
    assert!(report["summary"]["results"].as_u64() > report["summary"]["folded_results"].as_u64());
    assert!(!text.contains("\"/") && !text.contains(" /"), "a path is in the report");
    let read = foldcheck::Report::read(folder.path("r")).unwrap();
    assert_eq!(serde_json::to_value(read).unwrap(), report);
}

#[test]
fn a_wrong_packing_fold_is_a_violation_and_a_right_one_is_none() {
    let report = on_lavapipe("run ^pack4x8snorm/ --mode default --json").json();
    let violations = list(&report["findings"]).iter().filter(|found| found["violations"] != 0);
    assert!(violations.clone().all(|found| found["variant"] != "runtime"));
    let evaluation = on_lavapipe("eval pack4x8snorm a=-0.5,0,0,0 --json").json();
    let row = |variant| ["bits", "verdict"].map(|field| &result(&evaluation, variant)[field]);
    let [bits, verdict] = row("constant");
    let is_wrong = bits != "0x000000c0" && bits != "0x000000c1";
    assert_eq!([verdict == "violation", violations.count() > 0], [is_wrong; 2]);
    if is_wrong {
        let found = finding(&report, "pack4x8snorm/f32x4/constant/default/value");
        assert_eq!([&found["verdict"], &found["blame"]], ["violation", "driver-folder"]);
        assert_eq!(found["held_alone"], true);
    }
    assert!(row("runtime")[1] == "allowed" || row("runtime")[1] == "exact");
    assert!(bits == "0xffffffc0" || !is_mesa_22(&report), "Mesa 22 is known to fold it wrongly");
}

#[test]
fn a_lost_zero_sign_and_a_dropped_store_are_violations_only_in_strict() {
    let ask = |line: &str, mode| {
        on_lavapipe(&format!("eval {line} --variant constant-b --mode {mode} --json")).json()
    };
    for (line, right, outcome) in [
        ("'a * b' a=-0 b=0", "0x80000000", "value"),
        ("'a / b' a=1 b=0", "0x7f800000", "not-written"),
    ] {
        assert_ne!(result(&ask(line, "default"), "constant-b")["verdict"], "violation");
        let strict = ask(line, "strict");
        let found = result(&strict, "constant-b");
        let verdict = if found["bits"] == right { "exact" } else { "violation" };
        assert_eq!(found["verdict"], verdict, "{line}");
        let is_known_fault = found["outcome"] == outcome && verdict == "violation";
        assert!(is_known_fault || !is_mesa_22(&strict), "{line}");
    }
}

/// Without AVX-512, lavapipe really rounds f64 wrongly. The host's arithmetic must say so too.
fn is_misrounded(found: &Value) -> bool {
    let round = match found["probe"].as_str() {
        Some("round") => f64::round_ties_even,
        Some("trunc") => f64::trunc,
        _ => return false,
    };
    let lanes = |value: &Value| -> Vec<f64> {
        let text = value.to_string();
        let digits = text.split('"').filter_map(|word| word.strip_prefix("0x"));
        digits.map(|hex| f64::from_bits(u64::from_str_radix(hex, 16).unwrap())).collect()
    };
    let [operands, got] = ["operands", "bits"].map(|field| lanes(&found["example"][field]));
    found["type"].as_str().unwrap().starts_with("f64")
        && operands.into_iter().zip(got).any(|(a, got)| a.is_finite() && round(a) != got)
}

#[test]
fn the_whole_catalogue_runs_and_nothing_unfolded_is_falsely_accused() {
    let folder = Folder::new();
    let ran = folder.on_lavapipe("run --level quick --fail-on never -o r").exits(0);
    assert!(ran.out.lines().all(|line| line.chars().count() <= 80), "{}", ran.out);
    let screen = crate::summary::last_screen(&ran.out);
    for words in ["Subnormals at run time", "NaNs at run time", "worst first", "foldcheck repro"] {
        assert!(screen.contains(words), "{screen}");
    }
    assert!(!screen.contains("not measured"), "{screen}");
    let report = folder.json("r");
    let probes = foldcheck("list --json").json();
    for probe in list(&probes["probes"]).iter().filter(|probe| probe["llc_only"] == false) {
        for ty in list(&probe["types"]) {
            let id = format!("{}/{}", probe["name"].as_str().unwrap(), ty.as_str().unwrap());
            assert!(report["probes"][&id].is_object(), "{id} did not run");
        }
    }
    for found in list(&report["findings"]) {
        let verdict = found["verdict"].as_str();
        if found["outcome"] == "crash" {
            // A crash breaks no rule of a specification, and only naga's constant folding has one here.
            assert!(
                found["example"]["note"].as_str().unwrap().starts_with("naga panicked"),
                "{found}"
            );
        } else if matches!(verdict, Some("allowed" | "violation")) {
            let rule = found["rule"].as_str().unwrap_or_else(|| panic!("{found}"));
            assert!(report["rules"][rule]["section"].is_string());
        }
        if verdict == Some("violation") {
            assert!(found["blame"].is_string(), "{found}");
            assert!(found["blame"] != "runtime" || is_misrounded(found), "{found}");
            assert!(found["held_alone"].is_boolean(), "{found}");
        }
    }
}

#[test]
fn the_default_device_is_used_and_named() {
    foldcheck("eval a a=1").exits(0).says("GPU)");
    foldcheck("devices").exits(0).says("llvmpipe").says("llc:CHIP");
}

#[test]
fn a_users_own_probes_join_the_catalogue() {
    let folder = Folder::new();
    folder.write(
        "mine/halves.wgsl",
        "\u{feff}/// @types f32\r\n\
         /// @rewrite _halve\r\n\
         fn halve(a: T) -> T { return a / 2; }\r\n\
         fn _halve(a: T) -> T { return a * 0.5; }\r\n",
    );
    let report = folder.on_lavapipe("run halve/ --catalogue mine --fail-on never --json").json();
    assert_eq!(report["probes"]["halve/f32"]["result"], "f32");
    assert_eq!(report["rewrites"][0]["from"], "halve/f32");
    folder.write("mine/twice.wgsl", "fn mul(a: T) -> T { return a; }");
    folder.run("list --catalogue mine").refuses(2, "twice.wgsl:1:1: `mul` is already a probe");
}

#[test]
fn the_thorough_level_sweeps() {
    let line = "run ^floor/f16/runtime/default --level thorough --fail-on never --json";
    assert_eq!(on_lavapipe(line).json()["sweeps"][0]["checked"], 65_536);
}
