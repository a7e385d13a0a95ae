//! `sweep` over whole ranges of inputs.

use crate::support::*;
use serde_json::{Value, json};

#[test]
fn the_guard_that_a_clamped_fract_needs() {
    let line = "sweep 'a - floor(a)' --against 'min(a - floor(a), 0x1.fffffep-1f)' --device none";
    let report = foldcheck(&format!("{line} --json")).exits(0).json();
    assert_eq!(report["summary"]["disagreements"], 872_415_232);
    let range = |range: &Value| json!([range["first"][0], range["last"][0], range["count"]]);
    assert_eq!(
        list(&report["sweeps"][0]["against"]["ranges"]).iter().map(range).collect::<Vec<_>>(),
        [
            json!(["0xffffffff", "0xff800001", 8_388_607]),
            json!(["0xff800000", "0xff800000", 1]),
            json!(["0xb3000000", "0x80000001", 855_638_016]),
            json!(["0x7f800000", "0x7f800000", 1]),
            json!(["0x7f800001", "0x7fffffff", 8_388_607]),
        ]
    );
}

#[test]
fn equal_results_have_one_digest_by_every_route() {
    let digest = |line: &str| {
        let report = foldcheck(&format!("sweep {line} --type f16 --json")).exits(0).json();
        assert_eq!(report["summary"]["results"], report["sweeps"][0]["inputs"]);
        report["sweeps"][0]["digest"].clone()
    };
    let reference = digest("'a * b' b=2 --range 1..100 --device none");
    for variant in ["runtime", "constant-b", "constant", "literal"] {
        let line = format!("'a * b' b=2 --range 1..100 --variant {variant} --device lavapipe");
        assert_eq!(digest(&line), reference, "{variant}");
    }
    assert_ne!(digest("'a * b' b=3 --range 1..100 --device none"), reference);
}

#[test]
fn samples_follow_their_seed() {
    let digest = |seed| {
        let line = format!("sweep fma --type f64 --samples 5000 --seed {seed} --json");
        let report = on_lavapipe(&line).exits(0).json();
        assert_eq!(report["summary"]["results"], 5000);
        report["sweeps"][0]["digest"].clone()
    };
    assert!(digest(1) == digest(1) && digest(1) != digest(2));
    on_lavapipe("sweep mul").refuses(2, "more than 2^32 inputs");
}

#[test]
fn the_worst_error_can_be_replayed() {
    let report = on_lavapipe("sweep exp2 --range 1..1.01 --json").exits(0).json();
    let worst = &report["sweeps"][0]["worst"];
    let operand = worst["example"]["operands"][0].as_str().unwrap();
    let again = on_lavapipe(&format!("eval exp2 a={operand} --json")).json();
    assert!(worst["ulp"].as_u64() > Some(0));
    assert_eq!(result(&again, "runtime")["ulp"], worst["ulp"]);
}

#[test]
fn every_half_goes_through_nagas_constant_evaluator() {
    let line = "sweep floor --type f16 --variant literal --device none --json";
    let outcomes = &foldcheck(line).exits(0).json()["summary"]["outcomes"];
    assert_eq!(*outcomes, json!({ "value": 63_488, "unsupported": 2048 }));
}
