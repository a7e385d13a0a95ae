//! OpenCL's functions: their meaning, `opt`'s rewrites of them, and the library that is linked in.

use crate::support::*;

const LLC: &str = "--level quick --device llc:gfx1030";

fn calling(symbol: &str, more: &str, types: &str) -> String {
    format!(
        "define float @f(float %x) {{\n %r = call float @{symbol}(float %x{more})\n ret float %r\n}}\n\
         declare float @{symbol}(float{types})\n"
    )
}

/// A library whose square root is so many steps too large, where it is a positive number.
fn library(name: &str, steps: u32) -> String {
    format!(
        "define linkonce_odr float @__ocml_{name}_f32(float %x) {{
           %root = call float @llvm.sqrt.f32(float %x)
           %bits = bitcast float %root to i32
           %more = add i32 %bits, {steps}
           %off = bitcast i32 %more to float
           %is_plain = call i1 @llvm.is.fpclass.f32(float %root, i32 256)
           %r = select i1 %is_plain, float %off, float %root
           ret float %r
         }}"
    )
}

#[test]
fn each_function_has_opencls_special_values() {
    let folder = Folder::new();
    for (symbol, second, x, expected) in [
        ("_Z5rootnfi", "i32 -2", "-0", "0x7f800000"),
        ("_Z5rootnfi", "i32 -3", "-0", "0xff800000"),
        ("_Z5rootnfi", "i32 3", "-27", "0xc0400000"),
        ("_Z5rootnfi", "i32 2", "-4", "0x7fc00000"),
        ("_Z3powff", "float 0.5", "-inf", "0x7f800000"),
        ("_Z4powrff", "float 2.0", "-3", "0x7fc00000"),
        ("_Z4powrff", "float 0.0", "inf", "0x7fc00000"),
        ("_Z4pownfi", "i32 0", "nan", "0x3f800000"),
        ("_Z9nextafterff", "float -1.0", "0", "0x80000001"),
        ("_Z4fdimff", "float 5.0", "3", "0x00000000"),
        ("_Z5sinpif", "", "-3", "0x80000000"),
        ("_Z5cospif", "", "-1.5", "0x00000000"),
        ("_Z5tanpif", "", "1.5", "0xff800000"),
        ("_Z5tanpif", "", "1", "0x80000000"),
        ("_Z5rsqrtf", "", "-0", "0xff800000"),
        ("_Z4logbf", "", "0x00000001", "0xc3150000"),
        ("__ocml_erf_f32", "", "-inf", "0xbf800000"),
    ] {
        let [more, types] = [second, second.split(' ').next().unwrap()]
            .map(|text| if text.is_empty() { String::new() } else { format!(", {text}") });
        folder.write("f.ll", calling(symbol, &more, &types));
        assert_eq!(folder.reference(&format!("f.ll x={x}")), expected, "{symbol} {x} {second}");
    }
}

#[test]
fn a_wrong_rewrite_of_a_call_is_a_violation() {
    let folder = Folder::new();
    folder.write("f.ll", calling("_Z5rootnfi", ", i32 -2", ", i32"));
    folder.run(&format!("check f.ll {LLC} --opt")).exits(1).says("OpenCL C");
    folder.write("f.ll", calling("_Z4pownfi", ", i32 2", ", i32"));
    folder.run(&format!("check f.ll {LLC} --opt")).exits(0).says("1 passed");
}

#[test]
fn a_call_that_is_left_needs_a_library_and_is_held_to_its_bound() {
    let folder = Folder::new();
    folder.write("f.ll", calling("_Z4cbrtf", "", ""));
    folder.run(&format!("check f.ll {LLC}")).says("--link ocml.bc").exits(3);
    let sweep = "sweep f.ll --link lib.ll --samples 3000 --device llc:gfx1030";
    for (symbol, name, bound) in [
        ("_Z4sqrtf", "sqrt", 3),
        ("__ocml_sqrt_f32", "sqrt", 3),
        ("_Z9half_sqrtf", "half_sqrt", 8192),
    ] {
        folder.write("f.ll", calling(symbol, "", ""));
        folder.write("lib.ll", library(name, 3));
        folder.run(sweep).exits(0).says("3 ULP");
        folder.write("lib.ll", library(name, 2 * bound + 1));
        folder.run(&format!("check f.ll --link lib.ll {LLC}")).exits(1);
    }
    folder.write("f.ll", calling("_Z11native_sqrtf", "", ""));
    folder.write("lib.ll", library("native_sqrt", 20_000));
    folder.run(&format!("check f.ll --link lib.ll {LLC}")).says("0 with a violation");
}

#[test]
fn a_library_may_take_a_signalling_nan_for_a_quiet_one() {
    let folder = Folder::new();
    folder.write("f.ll", calling("_Z3powff", ", float 0.0", ", float"));
    folder.write("lib.ll", "define float @__ocml_pow_f32(float %x, float %y) { ret float 1.0 }");
    folder.run(&format!("check f.ll --link lib.ll {LLC}")).exits(0);
}

#[test]
fn a_second_result_and_a_vector_reach_the_library() {
    let folder = Folder::new();
    folder.write(
        "f.cl",
        "float2 parts(float2 x, global int2 *exponent) { return frexp(x, exponent); }",
    );
    folder.write(
        "lib.ll",
        "define float @__ocml_frexp_f32(float %x, ptr addrspace(5) %out) {
           %exponent = call i32 @llvm.amdgcn.frexp.exp.i32.f32(float %x)
           store i32 %exponent, ptr addrspace(5) %out
           %r = call float @llvm.amdgcn.frexp.mant.f32(float %x)
           ret float %r
         }",
    );
    folder.run(&format!("check f.cl --link lib.ll {LLC}")).exits(0).says("1 passed");
}

#[test]
fn further_flags_reach_llc_and_are_not_taken_from_a_report() {
    let folder = Folder::new();
    folder.copy("docs/examples/fold.ll");
    let wide = "--llc-flag=-mattr=+wavefrontsize64";
    folder.write("f.ll", "define float @f(float %x) {\n%t = fcmp olt float %x, 2.0\n%r = select i1 %t, float %x, float 4.0\nret float %r\n}");
    folder.run(&format!("check f.ll {LLC} {wide}")).exits(0).says("wavefrontsize64");
    folder.run(&format!("check f.ll {LLC} --llc-flag=-unheard-of")).refuses(2, "-unheard-of");
    folder
        .run(&format!("check f.ll {LLC} --llc-flag=-enable-no-nans-fp-math"))
        .refuses(2, "state it in the IR");
    folder.run(&format!("check fold.ll:src {LLC} {wide} -o r.json")).exits(1);
    let report = folder.json("r.json");
    let repro = format!("repro --from r.json {}", report["functions"][0]["finding"]);
    folder.run(&repro).refuses(2, "If you trust them");
    folder.run(&format!("{repro} {wide}")).says("Reproduced");
}

#[test]
fn scalar_arguments_are_found_in_a_function_that_opt_saw_with_a_call() {
    let folder = Folder::new();
    folder.write("f.ll", calling("_Z4sqrtf", "", ""));
    folder
        .run("check f.ll --level quick --variant uniform,runtime --opt --device llc:gfx1030")
        .exits(0);
}
