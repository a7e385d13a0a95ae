//! C, OpenCL C, HIP and bitcode, and the files that `--link` names.

use crate::support::*;

const LLC: &str = "--level quick --device llc:gfx1030";

fn with_sources() -> Folder {
    let folder = Folder::new();
    folder.write("include/gain.h", "#define GAIN (2 * STEP)\n");
    folder.write("gain.c", "#include \"gain.h\"\nfloat amplified(float x) { return x * GAIN; }\n");
    folder.write(
        "rows.cl",
        "kernel void summed(global const float *in, global float *out) {
             float sum = 0;
             for (int i = 0; i < 3; i++) sum += in[i];
             out[get_global_id(0)] = sum;
         }",
    );
    folder.write(
        "rows.hip",
        "__device__ float halved(float x) { return x * 0.5f; }
         __global__ void scaled(const float *in, float *out, int n) {
             int i = blockIdx.x * blockDim.x + threadIdx.x;
             if (i < n) out[i] = halved(in[i]);
         }",
    );
    folder
}

#[test]
fn each_language_has_the_value_that_its_source_says() {
    let folder = with_sources();
    assert_eq!(folder.reference("gain.c x=3 -I include -D STEP=2"), "0x41400000");
    assert_eq!(folder.reference("rows.cl in=1,2,4"), "0x40e00000");
    assert_eq!(folder.reference("rows.hip:halved x=3"), "0x3fc00000");
}

#[test]
fn they_pass_with_and_without_the_optimiser() {
    let folder = with_sources();
    for way in ["gfx1030", "gfx1030 --opt", "gfx1030 -O0", "gfx942 -O0", "gfx1100 -O0"] {
        let line = format!(
            "check gain.c rows.cl rows.hip -I include -D STEP=2 --level quick --device llc:{way}"
        );
        folder.run(&line).exits(0).says("4 passed");
    }
}

#[test]
fn a_replay_compiles_the_file_in_the_same_way() {
    let folder = with_sources();
    let report = folder.run(&format!("check gain.c -I include -D STEP=2 {LLC} --json")).json();
    let replay = report["settings"]["replay_arguments"].to_string();
    assert!(replay.contains("-DSTEP=2") && replay.contains("-Iinclude"), "{replay}");
}

#[test]
fn a_linked_file_defines_the_callees_and_is_not_itself_tested() {
    let folder = Folder::new();
    let function = |name: &str, line: &str| {
        format!("define linkonce_odr float @{name}(float %x) {{\n %r = {line}\n ret float %r\n}}\n")
    };
    let calling = |name, callee| {
        format!("declare float @{callee}(float)\n")
            + &function(name, &format!("call float @{callee}(float %x)"))
    };
    folder.write("f.ll", calling("f", "g"));
    folder.write("g.ll", calling("g", "h"));
    folder.write("h.ll", function("h", "fmul float %x, 3.0"));
    assert_eq!(folder.reference("f.ll x=2 --link h.ll --link g.ll"), "0x40c00000");
    folder.run(&format!("check f.ll --link g.ll --link h.ll {LLC}")).exits(0).says("1 passed");
    folder.run("eval f.ll x=2 --link g.ll --device none").refuses(2, "it calls `h`");
    folder.run("eval f.ll x=2 --link absent.bc --device none").refuses(2, "absent.bc");
}

#[test]
fn what_a_tool_does_not_take_gets_its_message() {
    let folder = with_sources();
    folder.write("cut.bc", b"BC\xc0\xde\x35\x14\0\0");
    folder.run("eval cut.bc x=1 --device none").refuses(2, "cut.bc");
    folder.run("eval gain.c x=1 --device none").refuses(2, "'gain.h' file not found");
    folder.run("eval absent.c x=1 --device none").refuses(2, "absent.c");
    folder.run(&format!("check gain.c {LLC} -o rows.cl")).refuses(2, "the name of a source file");
}

#[cfg(unix)]
#[test]
fn a_missing_clang_is_named() {
    let folder = with_sources();
    folder.wrap_llc(":");
    folder.run("check rows.cl --device llc:gfx1030@./llc").refuses(3, "rows.cl needs ./clang");
}

#[test]
fn opencls_small_built_ins_have_their_values_and_need_no_library() {
    let folder = Folder::new();
    let functions = [
        ("float f(float x) { return clamp(x, 0.0f, 6.0f); }", "x=7", "0x40c00000"),
        ("float f(float2 v) { return max(v, 2.0f).x + length(v); }", "v=0,3", "0x40a00000"),
        ("float f(float2 v) { return dot(normalize(v), v); }", "v=0,4", "0x40800000"),
        (
            "float f(float x) { return mix(2.0f, 6.0f, x) + step(0.25f, x); }",
            "x=0.25",
            "0x40800000",
        ),
        ("int f(int n) { return min((uint)n, 5u) + max(n, -2); }", "n=-7", "0x00000003"),
        ("int f(float2 v) { return isnan(v).x + isinf(v.y) * 4; }", "v=nan,inf", "0x00000003"),
        (
            "int f(float x) { return convert_uchar_sat(x * 200) + convert_int_rte(x); }",
            "x=3.5",
            "0x00000103",
        ),
        ("float f(uchar n) { return convert_float(n); }", "n=0xff", "0x437f0000"),
        ("float f(global const half *p) { return vload_half(0, p); }", "p=1.5", "0x3fc00000"),
        (
            "void f(global float *p, float x) { vstore_half(x, 0, (global half *)p); }",
            "x=1.5",
            "0x3e00",
        ),
    ];
    for (at, (source, operands, expected)) in functions.iter().enumerate() {
        folder.write(&format!("{at}.cl"), source);
        assert_eq!(folder.reference(&format!("{at}.cl {operands}")), *expected, "{source}");
    }
    folder
        .run(&format!("check 1.cl 4.cl 6.cl 9.cl {LLC} --variant runtime"))
        .exits(0)
        .says("4 passed");
}

#[test]
fn hip_compiles_as_it_is_written_for_the_runtime() {
    let folder = Folder::new();
    folder.write(
        "table.hip",
        "#include <hip/hip_runtime.h>
         __constant__ float steps[4] = {1, 2, 4, 8};
         static __device__ float stepped(uint8_t n, float x) { return fmaxf(steps[n & 3], x); }",
    );
    assert_eq!(folder.reference("table.hip n=6 x=3"), "0x40800000");
    folder.run(&format!("check table.hip {LLC}")).exits(0).says("1 passed");
}
