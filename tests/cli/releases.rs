//! What earlier releases stored still opens whole, and still compares cell for cell.

use crate::support::*;
use serde_json::Value;

fn released() -> Folder {
    files_of("2b67e07")
}

fn files_of(release: &str) -> Folder {
    let folder = Folder::new();
    for file in in_repository("tests/releases").join(release).read_dir().unwrap().flatten() {
        folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    folder
}

/// Whether `new` has all that `old` has. Fields may be added.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| holds(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn reports_profiles_and_models_open_whole() {
    let folder = released();
    let reports = ["naga-run", "lavapipe-run", "counted-sweep", "sampled-sweep", "against"];
    for name in reports.map(|name| format!("{name}.json")) {
        let report = foldcheck::Report::read(folder.path(&name)).unwrap();
        assert!(holds(&serde_json::to_value(report).unwrap(), &folder.json(&name)), "{name}");
        for format in ["text", "html", "markdown", "csv", "junit"] {
            folder.run(&format!("report {name} --format {format}")).exits(0);
        }
    }
    folder.run("report profile.json --all").exits(0).says("mul/f32/runtime/default");
    for (model, reference) in [("profile.json", "0x00000002"), ("model.json", "0x00000000")] {
        let line = format!("eval mul a=0x00000001 b=2 --device none --model {model} --json");
        assert_eq!(folder.run(&line).json()["cases"][0]["reference"], reference, "{model}");
    }
}

#[test]
fn a_baseline_of_naga_compares_every_cell() {
    let line = "run ^pack4x8snorm/ ^atanh/ ^fract_nan_guarded/ ^to_f16/ --device none";
    let ran = released().run(&format!("{line} --baseline naga.baseline"));
    ran.exits(0).says("No change: 16 combinations compared");
}

/// The results are the driver's, so on another version of it cells change. All are still compared.
#[test]
fn baselines_of_lavapipe_and_llc_compare_every_cell() {
    let lavapipe = "^pack4x8snorm/ ^div/f32/ ^fract_nan_guarded/f32/ --device lavapipe";
    let llc = "^fract_nan_guarded/f32/ ^canonicalize/f32/ --device llc:gfx1030 --no-emulate";
    for (line, name, cells) in [(lavapipe, "lavapipe", 28), (llc, "llc", 32)] {
        assert_compares(&released(), &format!("run {line}"), name, cells);
    }
}

#[test]
fn radv_baseline_compares_every_cell() {
    let line =
        "^unpack2x16unorm/ ^mul/f32/ ^fract_nan_guarded/f32/ --device radv-aco:navi21 --no-emulate";
    assert_compares(&released(), &format!("run {line}"), "radv", 64);
}

fn assert_compares(folder: &Folder, line: &str, name: &str, cells: usize) {
    let ran = folder.run(&format!("{line} --baseline {name}.baseline -o now.json"));
    let version = folder.json("now.json")["device"]["driver_version"].clone();
    if folder.read(&format!("{name}.baseline")).contains(version.as_str().unwrap()) {
        ran.exits(0).says(&format!("No change: {cells} combinations compared"));
    } else {
        ran.says(&format!(" {cells} combinations"));
    }
}

#[test]
fn sweeps_take_the_same_inputs_and_get_the_same_digests() {
    let folder = released();
    for (line, name) in [
        ("'a * b' b=2 --type f16 --device lavapipe", "counted-sweep.json"),
        ("floor --samples 5000 --range 1..100 --device lavapipe", "sampled-sweep.json"),
        ("fract_sub --against fract_clamped --type f16 --device none", "against.json"),
    ] {
        folder.run(&format!("sweep {line} -o now.json")).exits(0);
        folder.run(&format!("diff {name} now.json")).exits(0).says("No change: 1 combination");
    }
}

#[test]
fn eval_keeps_its_fields() {
    let now = on_lavapipe("eval 'a * b' a=0x7f800001 b=1 --json").json();
    let then = released().json("eval.json");
    for field in ["format", "names", "probe", "model"] {
        assert!(holds(&now[field], &then[field]), "{field}");
    }
    for (now, then) in [(&now, &then), (result(&now, "runtime"), result(&then, "runtime"))] {
        assert!(then.as_object().unwrap().keys().all(|key| now.get(key).is_some()), "{now}");
    }
}

/// llc applied this rewrite then too, and gave the same bits. It has since become a finding.
#[test]
fn a_verdict_that_alone_has_changed_is_newly_judged_and_fails_nothing() {
    let folder = released();
    let line =
        "run ^fract_nan_guarded/f32/ --device llc:gfx1030 --no-emulate --baseline llc.baseline";
    let ran = folder.run(&format!("{line} -o now.json"));
    let version = folder.json("now.json")["device"]["driver_version"].clone();
    let is_same_llc = folder.read("llc.baseline").contains(version.as_str().unwrap());
    assert!(ran.code == Some(0) || !is_same_llc, "{ran:?}");
    ran.says("Newly judged");
}

#[test]
fn a_baseline_of_a_compiler_alone_names_the_flag_that_it_needs() {
    let line = "run ^canonicalize/f32/ --device llc:gfx1030 --baseline llc.baseline";
    released().run(line).refuses(2, "--no-emulate");
}

#[test]
fn reports_of_functions_and_hunts_open_whole() {
    let folder = files_of("78b08e7");
    for name in ["lavapipe-run", "emulated-run", "check-ir", "check-wgsl", "hunt"] {
        let name = format!("{name}.json");
        let report = foldcheck::Report::read(folder.path(&name)).unwrap();
        assert!(holds(&serde_json::to_value(report).unwrap(), &folder.json(&name)), "{name}");
        for format in ["text", "html", "markdown", "csv", "junit"] {
            folder.run(&format!("report {name} --format {format}")).exits(0);
        }
    }
}

#[test]
fn radv_baselines_of_functions_and_of_the_emulator_compare_every_cell() {
    let folder = files_of("78b08e7");
    for (line, name, cells) in [
        (
            "run ^div/f32/ ^fract_nan_guarded/f32/ ^pack4x8snorm/ --device lavapipe",
            "lavapipe-22.3.6",
            28,
        ),
        (
            "run ^mul/f32/ ^fract_nan_guarded/f32/ --device radv-aco:navi21 --emulate",
            "emulated-radv-aco-navi21",
            54,
        ),
        ("check fold.ll --device llc:gfx1030 --emulate", "check-llc-19", 12),
        ("check shader.wgsl --level quick --device lavapipe", "check-wgsl", 16),
    ] {
        assert_compares(&folder, line, name, cells);
    }
}
