//! `eval`: each variant of one case beside the reference.

use crate::support::*;
use serde_json::json;

#[test]
fn each_variant_has_a_row_beside_the_reference() {
    let evaluation = on_lavapipe("eval 'b * a' a=1.5 b=-2 --json").exits(0).json();
    assert_eq!((&evaluation["format"], &evaluation["names"]), (&json!(1), &json!(["a", "b"])));
    let case = &evaluation["cases"][0];
    assert_eq!(case["operands"], json!(["0x3fc00000", "0xc0000000"]));
    assert_eq!(case["reference"], "0xc0400000");
    for variant in "runtime uniform literal override constant constant-a constant-b".split(' ') {
        let row = result(&evaluation, variant);
        let fields = ["mode", "outcome", "bits", "difference", "verdict"].map(|field| &row[field]);
        assert_eq!(fields, ["default", "value", "0xc0400000", "none", "exact"], "{variant}");
    }
    assert_eq!(result(&evaluation, "undef")["verdict"], "unspecified");
}

#[test]
fn numbers_show_as_bits_value_and_class() {
    on_lavapipe("eval 'a * b' a=0x7f800001 b=1")
        .exits(0)
        .says("a software device, not a GPU")
        .says("a 0x7f800001 (nan, snan) b 0x3f800000 (1.0, +normal) reference 0x7fc00001")
        .says("literal unsupported");
}

#[test]
fn bits_have_the_full_width_of_their_type() {
    for (line, bits) in [
        ("'a + b' a=1 b=0x0001 --type f16", json!("0x3c00")),
        ("'-a' a=0x1p-1022 --type f64", json!("0x8010000000000000")),
        ("'a < b' a=1 b=2", json!("0x00000001")),
        ("'ldexp(x, n)' x=1 n:i32=-3", json!("0x3e000000")),
        ("'a * 2' a=1,2 --type f32x2", json!(["0x40000000", "0x40800000"])),
    ] {
        let evaluation = on_lavapipe(&format!("eval {line} --json")).json();
        assert_eq!(evaluation["cases"][0]["reference"], bits, "{line}");
        assert_eq!(result(&evaluation, "runtime")["bits"], bits, "{line}");
    }
}

#[test]
fn not_equal_on_a_nan_is_no_drivers_fault() {
    for mode in ["default", "strict"] {
        let line = format!("eval 'a != b' a=nan b=1 --mode {mode} --fail-on violation --json");
        let evaluation = on_lavapipe(&line).exits(0).json();
        let fields = ["bits", "verdict", "blame"].map(|key| &result(&evaluation, "runtime")[key]);
        assert_eq!(fields, ["0x00000000", "unspecified", "naga-spirv"]);
    }
}

#[test]
fn a_mode_that_is_not_advertised_is_unsupported() {
    let evaluation = on_lavapipe("eval 'a * b' a=1 b=2 --mode rtz --json").json();
    assert_eq!(result(&evaluation, "constant")["outcome"], "unsupported");
    on_lavapipe("run ^mul/f32/ --mode rtz").refuses(3, "nothing was tested");
}

#[test]
fn a_model_and_fail_on_difference_make_a_bitwise_check() {
    let line = "eval 'a * b' a=0x7fc00001 b=1 --variant runtime";
    on_lavapipe(&format!("{line} --model canonical")).exits(0);
    on_lavapipe(&format!("{line} --model canonical --fail-on violation")).exits(0);
    on_lavapipe(&format!("{line} --model canonical --fail-on difference")).exits(1);
    on_lavapipe(&format!("{line} --model ieee --fail-on difference")).exits(0);
}

#[test]
fn naga_is_checked_with_no_driver_at_all() {
    let without_driver = |line| {
        let nowhere = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, "absent.json"));
        finish(Folder::new().command(line).envs(nowhere))
    };
    without_driver("eval a a=1").refuses(3, "no Vulkan driver was found");
    let evaluation = without_driver("eval 'a % b' a=1e10 b=3 --device none --json").exits(0).json();
    assert_eq!(evaluation["cases"][0]["reference"], "0x3f800000");
    let literal = result(&evaluation, "literal");
    assert_eq!([&literal["bits"], &literal["verdict"]], ["0x3f800000", "exact"]);
    assert_eq!(result(&evaluation, "runtime")["outcome"], "unsupported");
}

#[test]
fn a_refused_or_panicking_constant_costs_only_its_own_case() {
    let folder = Folder::new();
    folder.write("cases", "1 2\n1 0\n131072 1\n6 2\n");
    let line = "eval 'i32(f16(a / b))' --inputs cases --variant literal --json";
    let evaluation = folder.on_lavapipe(line).json();
    let results: Vec<_> =
        list(&evaluation["cases"]).iter().map(|case| &case["results"][0]).collect();
    let outcomes: Vec<_> = results.iter().map(|result| &result["outcome"]).collect();
    assert_eq!(outcomes, ["value", "refused", "crash", "value"]);
    assert_eq!(results[3]["bits"], "0x00000003");
}
