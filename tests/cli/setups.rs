//! Other drivers, newer compilers, and set-ups that are broken.

#![cfg(target_os = "linux")]

use crate::support::*;
use std::process::Command;

/// Shows the validation layer's messages of every kind, in place of the tests' own log of them.
fn verbose(folder: &Folder, command: &mut Command) -> Ran {
    folder.write("vk_layer_settings.txt", "khronos_validation.report_flags = error,warn,info\nkhronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n");
    let ran = finish(
        command
            .arg("--verbose")
            .env_remove("VK_INSTANCE_LAYERS")
            .env("VK_LAYER_SETTINGS_PATH", folder.path("")),
    );
    assert!(ran.err.contains("Validation Layer Active"), "{}", ran.err);
    assert!(
        !["Validation Error", "Validation Warning", "VUID-"]
            .iter()
            .any(|sign| ran.err.contains(sign)),
        "{}",
        ran.err
    );
    ran
}

#[test]
fn nagas_invalid_frexp_is_its_fault_and_never_reaches_the_driver() {
    let folder = Folder::new();
    let line = "run ^frexp_exp/ --level quick --device lavapipe -o r.json";
    verbose(&folder, &mut folder.command(line))
        .exits(0)
        .says("naga's known faults, since it compiles the WGSL: exponent of frexp");
    folder
        .run("report r.json --all")
        .says("`i32(frexp(1).exp)` makes naga write invalid SPIR-V")
        .says("points to naga's SPIR-V");
    let report = folder.json("r.json");
    let accused = list(&report["findings"]).iter().filter(|own| own["verdict"] == "violation");
    assert!(accused.into_iter().all(|own| own["blame"] == "naga-spirv" && !own["id"].as_str().unwrap().contains("f32")));
    folder.run("repro frexp_exp/f64/runtime/default/invalid-spirv --from r.json").exits(0);
    on_lavapipe("run ^frexp_exp/f16/constant/ --level quick --all")
        .says("makes naga write invalid SPIR-V");
    let ran = on_lavapipe("eval frexp_exp a=6 --type f16 --variant runtime --fail-on violation");
    ran.exits(1).says("runtime 0x00000003").says("naga's SPIR-V for this is invalid");
}

#[test]
fn subgroup_operations_reach_the_other_invocation() {
    for (probe, ty, bits) in [
        ("subgroup_add", "f32", "0x40a00000"),
        ("subgroup_exclusive_mul", "f64", "0x4000000000000000"),
        ("quad_swap_y", "f16", "0x4000"),
    ] {
        let evaluation = on_lavapipe(&format!("eval {probe} a=2 b=3 --type {ty} --json")).json();
        for variant in ["runtime", "uniform", "constant", "constant-a"] {
            assert_eq!(result(&evaluation, variant)["bits"], bits, "{probe} {variant}");
        }
    }
    on_lavapipe("eval 'subgroup_inclusive_add(subgroup_mul(a, b), a)' a=2 b=3 --variant runtime")
        .says("runtime 0x41000000");
    on_lavapipe("sweep subgroup_add_uniform --samples 500").exits(0).says("500 results");
    for filter in ["subgroup_add", "^subgroup_add/f32/"] {
        foldcheck(&format!("run {filter} --device none")).refuses(2, "has subgroup operations");
    }
}

#[test]
fn a_baseline_is_refused_on_another_chip_of_the_same_name() {
    let folder = Folder::new();
    folder.on_lavapipe("run ^neg/f32/ --level quick --shard 1/1 -o shard.json").exits(0);
    for chip in ["RENOIR", "PHOENIX"] {
        let mut shard = folder.json("shard.json");
        shard["device"]["name"] = format!("AMD Radeon Graphics (RADV {chip})").into();
        folder.write(chip, shard.to_string());
        shard["device"]["name"] = format!("AMD Radeon 780M Graphics (RADV {chip})").into();
        folder.write(&format!("{chip}-renamed"), shard.to_string());
    }
    folder.run("merge RENOIR --save-baseline b").exits(0);
    folder.run("merge RENOIR --baseline b").exits(0).says("No change");
    folder.run("merge RENOIR-renamed --baseline b").exits(0).says("No change");
    folder.run("merge PHOENIX-renamed --baseline b").refuses(2, "another chip or driver");
    for flag in ["--baseline", "--save-baseline"] {
        folder.run(&format!("merge PHOENIX {flag} b")).refuses(2, "another chip or driver");
    }
}

#[test]
fn a_lack_of_memory_is_no_finding() {
    let folder = Folder::new();
    folder.wrap_llc(
        "if [[ $ir == *probe0* ]]; then echo 'LLVM ERROR: out of memory' >&2; kill -ABRT $$; fi",
    );
    folder.run("run ^add/f32 --device llc:gfx1030 --llc ./llc").refuses(3, "ran out of memory");
}

#[test]
fn a_small_address_space_is_named_as_the_cause() {
    let folder = Folder::new();
    for (limit, device) in [(150, "lavapipe"), (340, "lavapipe"), (140, "llc:gfx1030")] {
        let script = format!(
            "ulimit -v {limit}000; exec \"$0\" run ^add/f32/ --level quick --device {device}"
        );
        let mut shell = folder.program("sh", "-c");
        finish(shell.args([&script, env!("CARGO_BIN_EXE_foldcheck")])).refuses(3, "out of memory");
    }
}

#[test]
fn debian_radv_says_truly_why_it_cannot_compile() {
    let folder = Folder::new();
    for (mesa, device, cause) in [
        ("radv-25", "radv-llvm:navi48", "LLVM doesn't support gfx1201"),
        ("radv-25", "radv-aco:navi48", "prints no assembly"),
        ("radv-26", "radv-llvm:navi21", "a RADV with that back end"),
        ("radv-26", "radv-aco:gfx1153", "does not know the chip"),
    ] {
        let line = format!("run ^add/f32/ --level quick --device {device}");
        finish(&mut folder.with(mesa, &line)).refuses(3, cause);
    }
}

#[test]
fn an_llc_that_ignores_the_denormal_mode_gives_no_flush_result() {
    let folder = Folder::new();
    folder.wrap_llc("ir=${ir//denormal/ignored}");
    let line =
        "eval canonicalize a=0x00000001 --device llc:gfx1030 --llc ./llc --fail-on violation";
    folder.run(&format!("{line} --mode flush")).refuses(3, "no `flush` result could be trusted");
    folder.run(&format!("{line} --mode strict")).exits(0);
}

#[test]
fn the_cause_of_an_empty_run_is_the_true_one() {
    foldcheck("run ^acos/ ^add/f32 --mode rtz --device llc:gfx1030")
        .refuses(3, "tested: the device does not offer `rtz`");
}

#[test]
fn auto_takes_the_nearest_model_for_a_chip_that_is_not_in_the_table() {
    let ran = foldcheck("eval mul a=1 b=2 --device llc:gfx805 --model auto --json");
    assert!(ran.err.contains("nearest generation"), "{ran:?}");
    assert_eq!(ran.json()["model"], "radv-gfx8");
}

#[test]
fn radv_with_llvm_is_not_held_to_acos_claims() {
    let line = "run ^neg/ ^abs/ ^to_f16/ ^mul/ ^sub/ --variant runtime --level quick --model auto --fail-on never";
    let out = foldcheck(&format!("{line} --device radv-llvm:navi21")).exits(0).says("agrees").out;
    assert!(!out.contains("REFUTED") && !out.contains("multiplications by -1"), "{out}");
}

#[test]
fn debian_llvm_23_flushes_when_asked() {
    let line = "eval canonicalize a=0x00000001 --mode flush --device llc:gfx1030 --json --fail-on violation";
    let evaluation = finish(&mut Folder::new().with("llvm-23", line)).exits(0).json();
    assert!(evaluation["device"]["driver_version"].as_str().unwrap().starts_with("23."));
    assert_eq!(result(&evaluation, "constant")["bits"], "0x00000000");
}

#[test]
fn debian_radv_26_compiles_valid_vulkan_over_drm_shim() {
    let folder = Folder::new();
    let line =
        "run ^mul/ ^frexp_exp/f16/ ^to_f16/ --level quick --device radv-aco:navi48 --fail-on never";
    verbose(&folder, &mut folder.with("radv-26", line)).exits(0).says("radv Mesa 26.");
}

#[test]
fn debian_radv_26_as_a_card_that_executes_nothing_is_no_finding() {
    let folder = Folder::new();
    finish(&mut folder.with("radv-26", "--version")).exits(0);
    let tools = in_repository("target/tools/radv-26");
    let programs = tools
        .read_dir()
        .unwrap()
        .flatten()
        .filter(|file| file.file_name().to_string_lossy().starts_with("foldcheck-"));
    let newest = programs.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap();
    let on_card = |line| {
        let mut command = folder.program(newest.path(), line);
        command
            .env("LD_PRELOAD", tools.join("shim/libamdgpu_noop_drm_shim.so"))
            .env("AMDGPU_GPU_ID", "renoir");
        finish(
            command
                .env("VK_DRIVER_FILES", tools.join("driver.json"))
                .env_remove("VK_INSTANCE_LAYERS"),
        )
    };
    on_card("run ^add/f32").refuses(3, "(RADV RENOIR) executes nothing");
    // With no shim on the library path, the card's own driver compiles for the emulator.
    on_card("eval mul a=0x00000001 b=2 --device radv-aco:renoir")
        .exits(0)
        .says("runtime 0x00000000");
}

#[test]
fn debian_swiftshader_has_a_version_and_a_fault_of_its_own() {
    let folder = Folder::new();
    let line = "eval quantize_to_f16 a=0x387fffff --variant runtime --json";
    let evaluation = finish(&mut folder.with("swiftshader", line)).json();
    assert!(evaluation["device"]["driver_version"].as_str().unwrap().starts_with(char::is_numeric));
    let own = result(&evaluation, "runtime");
    assert!(own["bits"] == "0x387fe000" && own["verdict"] == "violation", "{own}");
    let ran = finish(&mut folder.with("swiftshader", "run --device lavapipe"));
    assert!(!ran.err.contains("Did you mean"));
    ran.refuses(3, "VK_DRIVER_FILES is set");
}

#[test]
fn debian_deqps_device_id_picks_the_device() {
    let drivers = format!(
        "/usr/lib/chromium/vk_swiftshader_icd.json:/usr/share/vulkan/icd.d/lvp_icd.{}.json",
        std::env::consts::ARCH
    );
    let folder = Folder::new();
    let run = |line: &str| finish(folder.command(line).env("VK_DRIVER_FILES", &drivers));
    let devices = run("devices --json").json();
    assert_eq!(list(&devices["devices"]).len(), 2);
    for (id, device) in (1..).zip(list(&devices["devices"])) {
        let line = format!("--deqp-case=dEQP-VK.info.device --deqp-vk-device-id={id}");
        run(&line).says(device["name"].as_str().unwrap());
    }
    run("--deqp-case=dEQP-VK.info.device --deqp-vk-device-id 3")
        .refuses(3, "--deqp-vk-device-id 3 counts from 1");
    run("--deqp-case=dEQP-VK.info.device --deqp-vk-device-id 2 --device 0")
        .refuses(2, "give one of them");
}
