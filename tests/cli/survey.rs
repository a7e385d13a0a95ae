//! A profile of a real driver predicts that driver.

use crate::support::*;

#[test]
fn a_profile_is_a_model_that_predicts_the_device() {
    let folder = Folder::new();
    let line =
        "profile --type f32 --mode default --variant runtime,constant --samples 2000 -o mine";
    let ran = folder.on_lavapipe(line).exits(0).says("Nearest built-in model").says("advertised");
    let table = ran.out.split("\n\n").find(|part| part.starts_with("f32")).unwrap();
    assert!(table.lines().count() <= 24 && table.lines().all(|line| line.len() <= 80), "{table}");

    let profile = folder.json("mine");
    let unfolded = list(&profile["behaviours"]).iter().filter(|each| each["variant"] == "runtime");
    for name in ["add", "sub", "mul", "min", "max", "lt", "to_f64"] {
        let fresh = &unfolded.clone().find(|each| each["probe"] == name).unwrap()["fresh"];
        assert_eq!([&fresh["matching"], &fresh["total"]], [2000, 2000], "{name}");
    }
    let check = "sweep mul --samples 100000 --seed 5 --fail-on difference";
    folder.on_lavapipe(&format!("{check} --model mine")).exits(0);
    folder.on_lavapipe(&format!("{check} --model canonical")).exits(1);
}
