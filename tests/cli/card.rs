//! `harness/card`, with other devices standing in for a card.

#![cfg(unix)]

use crate::support::*;

const TRIAL: &str = "^mul/f32/ ^fma/f32/ ^sqrt/f32/ --type f32 --level quick -o out.tar.gz";

fn card(folder: &Folder, device: &str) -> Ran {
    finish(&mut folder.program(in_repository("harness/card"), &format!("{TRIAL} {device}")))
}

fn unpack(folder: &Folder) -> String {
    finish(&mut folder.program("tar", "xvzf out.tar.gz")).exits(0).out
}

#[test]
fn radv_emulated_chip_agrees_with_itself_and_its_model() {
    let folder = Folder::new();
    card(&folder, "--device radv-aco:navi21")
        .exits(0)
        .says("STAND-IN: no GPU ran")
        .says("and 0 differ")
        .says("0 did not")
        .says("f32 arithmetic, emulated NaNs at run time: not canonical")
        .says("a signalling NaN stays signalling")
        .says("Subnormals at run time: operands count as zero")
        .says("Subnormals when folded: operands are kept")
        .says("f16 was not measured")
        .says("The test worked.")
        .says("It holds no user name")
        .says("To add them to the survey");
    let files = unpack(&folder);
    assert!(
        ["verdict.txt", "claims.json", "emulator.json", "run.json"]
            .iter()
            .all(|name| files.contains(name))
    );
    assert!(folder.json("emulator.json")["same_bits"].as_u64() > Some(1000));
    folder.run("survey results --index-only").exits(0);
}

#[test]
fn radv_each_disagreement_names_its_instructions_and_replays() {
    let folder = Folder::new();
    card(&folder, "--device lavapipe --chip navi21")
        .exits(0)
        .says("STAND-IN")
        .says("ANOTHER COMPILER")
        .says("differ. 0 could not be compared")
        .says("Refuted: f32 subnormal")
        .says("v_mul_f32");
    unpack(&folder);
    // lavapipe's reciprocal is correctly rounded, so its digest can be worked out here.
    let results = (0x3f80_0000..0x4000_0000).map(|bits| (1.0 / f32::from_bits(bits)).to_bits());
    let fnv = |digest: u64, word| (digest ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
    let digest = format!("{:016x}", results.fold(0xcbf2_9ce4_8422_2325, fnv));
    let reciprocal = &folder.json("chip.json")["digests"][0];
    assert!(reciprocal["digest"] == *digest && reciprocal["published"] != *digest, "{reciprocal}");
    folder.run("survey added --from out.tar.gz").exits(0);
    let device =
        folder.path("added").read_dir().unwrap().flatten().find(|entry| entry.path().is_dir());
    assert_eq!(device.unwrap().path().join("chip").read_dir().unwrap().count(), 3);
    let comparison = folder.json("emulator.json");
    assert!(comparison["same_bits"].as_u64() > Some(1000));
    let mismatch = list(&comparison["mismatches"])
        .iter()
        .find(|own| own["cell"] == "mul/f32/runtime/default")
        .unwrap();
    assert!(mismatch["instructions"][0].as_str().unwrap().starts_with("v_mul_f32"));
    for (line, side) in list(&mismatch["replay"]).iter().zip(["device", "emulated"]) {
        let line = line.as_str().unwrap().strip_prefix("foldcheck ").unwrap();
        assert_eq!(
            result(&folder.run(&format!("{line} --json")).json(), "runtime")["bits"],
            mismatch[side]
        );
    }
}

#[test]
fn it_goes_on_past_a_step_that_fails_or_cannot_be_tried() {
    let folder = Folder::new();
    card(&folder, "--device lavapipe").exits(0).says("Left out the comparison with the emulator");
    let archive = || std::fs::read(folder.path("out.tar.gz")).unwrap();
    let finished = archive();
    // Claims are checked on the `runtime` variant, which this filter leaves out.
    let line = "card ^mul/f32/constant/ --type f32 --level quick --chip navi21 -o out.tar.gz";
    let ran = folder
        .on_lavapipe(line)
        .says("FAILED in the check of the chip's model")
        .says("NaNs at run time");
    ran.refuses(3, "the unfinished archive unfinished-out.tar.gz holds the rest");
    assert!(archive() == finished, "the finished archive was replaced");
    std::fs::rename(folder.path("unfinished-out.tar.gz"), folder.path("out.tar.gz")).unwrap();
    assert!(unpack(&folder).contains("profile.json"));
}

#[test]
fn without_a_card_nothing_stands_in_unasked() {
    let drivers =
        std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap().flatten().map(|file| file.path());
    let lavapipe = drivers.filter(|path| path.to_string_lossy().contains("lvp_icd"));
    let folder = Folder::new();
    let mut command = folder.command("card");
    finish(command.env("VK_DRIVER_FILES", std::env::join_paths(lavapipe).unwrap()))
        .refuses(3, "no GPU was found");
}

#[test]
fn debian_mesa_26_emulates_though_the_user_has_turned_its_cache_off() {
    let folder = Folder::new();
    let line = "eval mul a=2 b=3 --variant runtime --device radv-aco:navi21 --json";
    let ran = finish(folder.with("radv-26", line).env("RADV_DEBUG", "nocache")).exits(0);
    assert_eq!(result(&ran.json(), "runtime")["bits"], "0x40c00000");
}
