//! The narrow formats: bfloat, the 8-bit floats, dot products, and halves on gfx7.

use crate::support::*;

const FLOAT8: &str = "define <2 x float> @through(float %a, float %b, i32 %old) {
  %small = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %a, float %b, i32 %old, i1 true)
  %r = call <2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32 %small, i1 true)
  ret <2 x float> %r
}
define float @second_byte(i32 %word) {
  %r = call float @llvm.amdgcn.cvt.f32.bf8(i32 %word, i32 1)
  ret float %r
}
define i32 @low_half(float %a, float %b, i32 %old) {
  %r = call i32 @llvm.amdgcn.cvt.pk.bf8.f32(float %a, float %b, i32 %old, i1 false)
  ret i32 %r
}";

#[test]
fn bfloat_is_a_type_of_expressions_the_catalogue_and_sweeps() {
    let folder = Folder::new();
    // 1 + 2^-8 is a tie, and 0.1 is rounded once.
    assert_eq!(folder.reference("a+b a=1 b=0x1p-8 --type bf16"), "0x3f80");
    assert_eq!(folder.reference("a*0.1 a=1 --type bf16"), "0x3dcd");
    folder.run("run ^mul/bf16 --level quick --device llc:gfx1100").exits(0);
    folder.run("sweep floor --type bf16 --device llc:gfx1100").exits(0).says("65,536 of 65,536");
    folder
        .run("eval 'to_bits(a)' a=1 --type bf16 --device none")
        .refuses(2, "depends on its format");
    folder.on_lavapipe("sweep floor --type bf16").refuses(3, "has no bf16");
}

#[test]
fn an_integer_that_is_rounded_twice_on_its_way_to_bfloat_is_found() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "define bfloat @f(i32 %n) {\n%r = uitofp i32 %n to bfloat\nret bfloat %r\n}",
    );
    assert_eq!(folder.reference("f.ll n=0x02020001"), "0x4c01");
    folder.run("check f.ll --device llc:gfx1100").exits(1);
}

#[test]
fn eight_bit_floats_are_those_of_the_chip() {
    let folder = Folder::new();
    folder.write("f.ll", FLOAT8);
    for (chip, one) in [("gfx942", "0x4000"), ("gfx1200", "0x3c00")] {
        let device = format!("--device llc:{chip}");
        let evaluation =
            folder.run(&format!("eval f.ll:second_byte word={one} {device} --json")).json();
        assert_eq!(evaluation["cases"][0]["reference"], "0x3f800000");
        folder.run(&format!("check f.ll --level quick {device}")).exits(0).says("3 passed");
    }
    let both = "check f.ll:second_byte --level quick --device llc:gfx942 --device llc:gfx1200";
    folder.run(both).says("have other formats").exits(3);
}

#[test]
fn a_dot_product_is_exact_in_integers_and_undecided_where_a_chip_may_flush() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "define i32 @f(<2 x i16> %a, <2 x i16> %b, i32 %c) {
           %r = call i32 @llvm.amdgcn.sdot2(<2 x i16> %a, <2 x i16> %b, i32 %c, i1 false)
           ret i32 %r
         }",
    );
    assert_eq!(folder.reference("f.ll a=-1,2 b=3,4 c=5"), "0x0000000a");
    folder.run("check f.ll --level quick --device llc:gfx1030").exits(0);
    folder.copy("tests/llvm/pair_dot.ll");
    folder.run("check pair_dot.ll --device llc:gfx1030").says("only a real chip").exits(3);
}

#[test]
fn gfx7_passes_halves_as_its_llc_does() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "define <3 x half> @f(<3 x half> %a, <2 x i16> %unused, half %b) {
           %v = insertelement <3 x half> %a, half %b, i32 1
           %r = fmul <3 x half> %v, %a
           ret <3 x half> %r
         }",
    );
    folder.run("check f.ll --level quick --device llc:gfx700").exits(0).says("1 passed");
}

#[test]
fn debian_llvm_23s_code_runs_on_gfx7_gfx950_and_gfx1250() {
    let folder = Folder::new();
    folder
        .copy("docs/examples/patches/half_class.ll")
        .copy("tests/cli/memory.ll")
        .write("f.ll", FLOAT8);
    for (files, chip) in
        [("half_class.ll", "gfx700"), ("memory.ll f.ll", "gfx950"), ("memory.ll f.ll", "gfx1250")]
    {
        let line = format!("check {files} --level quick --variant runtime --device llc:{chip}");
        finish(&mut folder.with("llvm-23", &line)).exits(0).says("0 skipped");
    }
}
