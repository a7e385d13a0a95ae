//! Kernels as they are written: whole workgroups, the preprocessor, and NumPy's arrays.

use crate::support::*;
use serde_json::json;

fn kernel(size: u32, statements: &str) -> String {
    format!(
        "enable subgroups;\n@group(0) @binding(0) var<storage, read> a: array<f32>;\n\
         @group(0) @binding(1) var<storage, read_write> r: array<f32>;\nvar<workgroup> s: array<f32, {size}>;\n\
         @compute @workgroup_size({size}) fn main(@builtin(local_invocation_index) i: u32, @builtin(subgroup_size) n: u32) {{\n{statements}\n}}"
    )
}

fn npy(shape: &str, is_fortran: bool, values: &[f32]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!(
        "{:<117}\n",
        format!("{{'descr': '<f4', 'fortran_order': {order}, 'shape': ({shape}), }}")
    );
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), bytemuck::cast_slice(values)].concat()
}

#[test]
fn a_softmax_runs_as_one_workgroup_in_the_reference_and_on_a_device() {
    let folder = Folder::new();
    folder.copy("docs/examples/softmax.wgsl");
    let evaluation =
        folder.on_lavapipe("eval softmax.wgsl scores=1,1,1,1,-200 count=5 --json").json();
    let right = json!(["0x3e800000", "0x3e800000", "0x3e800000", "0x3e800000", "0x00000000"]);
    assert_eq!(
        [&evaluation["cases"][0]["reference"], &result(&evaluation, "runtime")["bits"]],
        [&right; 2]
    );
    folder.on_lavapipe("check softmax.wgsl --level quick").exits(0).says("one workgroup of 64");
    folder.run("hazards softmax.wgsl count=40 --level quick").exits(0);
    folder.run("hazards softmax.wgsl scores=-inf..9").exits(1).says("nan on line 12");
}

#[test]
#[cfg(unix)]
fn a_fault_in_what_any_invocation_computes_is_found() {
    let folder = Folder::new();
    folder.write(
        "a.wgsl",
        kernel(8, "s[i] = a[i]; workgroupBarrier();\nif i == 7 { r[0] = s[0] - s[3]; }"),
    );
    crate::spirv::with_edit(&folder, "", "check a.wgsl --level quick --device lavapipe").exits(0);
    crate::spirv::with_edit(
        &folder,
        "s/OpFSub/OpFAdd/",
        "check a.wgsl --level quick --device lavapipe",
    )
    .exits(1);
}

#[test]
fn a_race_and_a_barrier_that_some_skip_are_refused_with_their_lines() {
    let folder = Folder::new();
    for (statements, words) in [
        (
            "s[i] = a[i];\nr[i] = s[3 - i];",
            "race: one invocation writes on line 6 what another uses on line 7",
        ),
        ("s[i] = a[i]; workgroupBarrier();\nr[0] = s[i];", "race: one invocation writes on line 7"),
        (
            "s[i] = a[i]; storageBarrier();\nr[i] = s[3 - i];",
            "race: one invocation writes on line 6",
        ),
        (
            "r[i] = a[i]; workgroupBarrier();\nr[4 + i] = r[3 - i];",
            "race: one invocation writes on line 6",
        ),
        (
            "if a[i] > 5 { s[0] = a[i]; }\nworkgroupBarrier(); r[i] = s[0];",
            "race: one invocation writes on line 6",
        ),
        ("s[i] = a[i];\nif i < 2 { workgroupBarrier(); }\nr[i] = s[i];", "the barrier on line 7"),
    ] {
        folder
            .write("a.wgsl", kernel(4, statements))
            .run("eval a.wgsl a=1 --device none")
            .refuses(2, words);
    }
}

#[test]
fn a_subgroup_may_have_any_size_and_add_in_any_order() {
    let folder = Folder::new();
    let total = "let sum = subgroupAdd(a[i]); if i % n == 0 { s[i / n] = sum; } workgroupBarrier();\n\
                 if i == 0 { var t = 0.0; for (var k = 0u; k < 16; k++) { t += s[k]; } r[0] = t; }";
    folder.write("total.wgsl", kernel(16, total));
    assert_eq!(folder.reference("total.wgsl a=1"), "0x41800000");
    folder.write(
        "own.wgsl",
        kernel(
            16,
            "r[i] = subgroupMax(a[i]) + subgroupExclusiveAdd(a[i]) * subgroupShuffleXor(a[i], 1u);",
        ),
    );
    let report =
        folder.on_lavapipe("check total.wgsl own.wgsl --level quick --json").exits(0).json();
    assert!(
        list(&report["functions"]).iter().all(|function| function["results"].as_u64() > Some(40)),
        "{report}"
    );
    #[cfg(unix)]
    crate::spirv::with_edit(
        &folder,
        "s/NonUniformFAdd/NonUniformFMax/",
        "check total.wgsl --level quick --device lavapipe",
    )
    .exits(1);
}

#[test]
fn a_wgsl_file_is_preprocessed_and_keeps_its_lines() {
    let folder = Folder::new();
    folder.write(
        "lib/twice.h",
        "#pragma once\r\n// A note\r\nfn twice(x: Real) -> Real {\r\n  return x * TWO;\r\n}\r\n",
    );
    folder.write(
        "a.wgsl",
        "#define Real f32\n#define ONE 1.0\n#define TWO (ONE + \\\n ONE)\n#include \"twice.h\"\n#include \"twice.h\"\n\
         fn f(x: Real) -> Real {\n#if defined(ROOT) && ROOT > 1\n  return sqrt(twice(x));\n#elif !defined(ROOT) || ROOT == 0\n  return twice(x);\n\
         #else\n#error choose another ROOT\n#endif\n}\n",
    );
    assert_eq!(folder.reference("a.wgsl:f x=8 -I lib"), "0x41800000");
    assert_eq!(folder.reference("a.wgsl:f x=8 -I lib -D ONE=4.0 -D ROOT=2"), "0x41000000");
    folder.run("hazards a.wgsl:f -I lib -D ROOT=2").exits(1).says("nan on line 9").says("-DROOT=2");
    folder
        .run("eval a.wgsl:f x=8 -I lib -D ROOT")
        .refuses(2, "a.wgsl:13:1: #error choose another ROOT");
    folder.run("eval a.wgsl:f x=8").refuses(2, "there is no twice.h beside it");
}

#[test]
fn numpys_arrays_are_tables_and_operands() {
    let folder = Folder::new();
    folder.write("rows.npy", npy("3, 2", false, &[5.0, 1.0, 7.0, 4.0, 1.0, 0.0]));
    folder.write("columns.npy", npy("3, 2", true, &[5.0, 7.0, 1.0, 1.0, 4.0, 0.0]));
    for file in ["rows", "columns"] {
        let evaluation =
            folder.run(&format!("eval 'a - b' --inputs {file}.npy --device none --json")).json();
        let references: Vec<_> =
            list(&evaluation["cases"]).iter().map(|case| &case["reference"]).collect();
        assert_eq!(references, ["0x40800000", "0x40400000", "0x3f800000"]);
    }
    folder
        .run("eval 'a + b + c + d' --inputs rows.npy")
        .refuses(2, "has the shape (3, 2), but a case has 4 numbers");
    folder
        .write("cut.npy", &npy("3, 2", false, &[1.0; 6])[..140])
        .run("eval 'a - b' --inputs cut.npy")
        .refuses(2, "cannot be read as NumPy's");

    folder.write("long.npy", npy("4096,", false, &[0.5; 4096]));
    folder.write("dot.wgsl", "fn f(a: array<f32, 4096>, b: array<f32, 4096>) -> f32 { var s = 0.0; for (var i = 0; i < 4096; i++) { s += a[i] * b[i]; } return s; }");
    folder.write(
        "dot.comp",
        "#version 450\nlayout(binding = 0) buffer A { float a[]; };\nlayout(binding = 1) buffer B { uint n; float r, b[]; };\n\
         void main() { float s = 0; for (uint i = 0; i < n; i++) s += a[i] * b[i]; r = s; }",
    );
    for probe in ["dot.wgsl", "dot.comp n=4096"] {
        assert_eq!(folder.reference(&format!("{probe} a=long.npy b=long.npy")), "0x44800000");
    }
}

#[test]
fn a_workgroup_runs_in_a_browser() {
    let folder = Folder::new();
    folder.copy("docs/examples/softmax.wgsl");
    let evaluation =
        folder.run("eval softmax.wgsl scores=3,3 count=2 --device chromium --json").json();
    assert_eq!(result(&evaluation, "runtime")["bits"], json!(["0x3f000000", "0x3f000000"]));
}

#[test]
fn a_race_that_needs_no_workgroup_memory_or_few_operands_never_passes() {
    let folder = Folder::new();
    folder.write(
        "sum.wgsl",
        kernel(4, "r[0] += a[i];").replace(", @builtin(subgroup_size) n: u32", ""),
    );
    folder.run("hazards sum.wgsl").exits(3).says("it has a race");
    folder.write(
        "rare.wgsl",
        kernel(4, "if a[i] > 400 { s[0] = a[i]; }\nworkgroupBarrier(); r[i] = s[0] + a[i];"),
    );
    folder.run("hazards rare.wgsl").exits(3).says("it has a race");
    folder.on_lavapipe("check rare.wgsl --level quick").exits(3).says("it has a race");
    folder.run("eval rare.wgsl a=500,600,0,0 --device none").refuses(2, "writes on line 6");
}

#[test]
fn a_result_that_hangs_on_the_subgroups_size_or_on_unwritten_memory_is_a_hazard() {
    let folder = Folder::new();
    folder.write("wide.wgsl", kernel(32, "r[i] = a[i] - subgroupMax(a[i]);"));
    folder.run("hazards wide.wgsl --level quick").exits(1).says("with subgroups of 32");
    folder.write("a.comp", "#version 450\nlayout(local_size_x = 2) in;\nlayout(binding = 0) buffer B { float a[]; };\nshared float s[4];\n\
        void main() { uint i = gl_LocalInvocationIndex; s[i] = a[i]; barrier(); a[i] = s[i] + s[i + 2]; }");
    folder.run("hazards a.comp --level quick").exits(1).says("never written");
}
