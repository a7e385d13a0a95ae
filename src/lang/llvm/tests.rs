use super::oracle_tests::random_function;
use super::*;
use crate::eval::{Evaluator, Execution, TooLong};
use crate::ir::Function;
use crate::softfloat::Policy;
use crate::vocabulary::{Mode, Variant};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

fn function(text: &str) -> (FunctionText, Function) {
    lower(&definitions(text)[0].text).unwrap_or_else(|why| panic!("{why}: {text}")).remove(0)
}

fn evaluation(body: &Function, case: &[u64]) -> Result<Execution, TooLong> {
    Evaluator::of(body, Mode::Default, |_| Policy::IEEE).evaluation(case)
}

/// `None` unless it is defined.
fn value(text: &str, case: &[u64]) -> Option<u64> {
    let evaluation = evaluation(&function(text).1, case).unwrap();
    (!evaluation.is_open()).then_some(evaluation.lanes[0])
}

#[test]
fn constants_are_read_as_llvm_19_to_23_write_them() {
    for (ty, text, bits) in [
        ("float", "1.500000e+00", 0x3fc0_0000),
        ("float", "0x7FF0000020000000", 0x7f80_0001),
        ("float", "0x36A0000000000000", 1),
        ("float", "f0x3F7FFFFF", 0x3f7f_ffff),
        ("float", "-inf", 0xff80_0000),
        ("float", "+qnan", 0x7fc0_0000),
        ("float", "-snan(0x1)", 0xff80_0001),
        ("float", "0x1.8p-3", 0x3e40_0000),
        ("float", "bitcast (i32 -1 to float)", 0xffff_ffff),
        ("half", "0xH7C01", 0x7c01),
        ("half", "-0.0", 0x8000),
        ("double", "0x0000000000000001", 1),
        ("i16", "-2", 0xfffe),
        ("i32", "u0xFF", 255),
        ("<2 x half>", "splat (half 1.0)", 0x3c00),
    ] {
        assert_eq!(
            value(&format!("define {ty} @f() {{ ret {ty} {text} }}"), &[]),
            Some(bits),
            "{text}"
        );
    }
}

#[test]
fn flags_and_attributes_make_poison_and_flush() {
    let nan = 0x7fc0_0000;
    let infinity = 0x7f80_0000;
    let doubled = |argument: &str, flags: &str, attributes: &str, bits| {
        let text = format!(
            "define float @f(float {argument} %x) #0 {{\n %r = fadd {flags} float %x, %x\n ret float %r\n}}\nattributes #0 = {{ {attributes} }}"
        );
        value(&text, &[bits])
    };
    assert_eq!(doubled("", "", "", 1), Some(2));
    assert_eq!(doubled("", "nnan", "", nan), None);
    assert_eq!(doubled("", "nnan", "", infinity), Some(infinity));
    assert_eq!(doubled("", "ninf", "", 0x7f7f_ffff), None);
    assert_eq!(doubled("", "", r#""no-nans-fp-math"="true""#, nan), None);
    assert_eq!(doubled("", "", r#""no-nans-fp-math"="false""#, nan), Some(nan));
    assert_eq!(doubled("nofpclass(sub nzero)", "", "", 0x8000_0000), None);
    assert_eq!(doubled("nofpclass(sub nzero)", "", "", 0), Some(0));
    for flushing in [
        r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
        "denormal_fpenv(float: preservesign)",
    ] {
        assert_eq!(doubled("", "", flushing, 0x8000_0001), Some(0x8000_0000));
    }
    assert_eq!(
        doubled("", "", r#""denormal-fp-math"="preserve-sign" "denormal-fp-math-f32"="ieee""#, 1),
        Some(2)
    );
}

#[test]
fn select_and_freeze_stop_poison_and_a_branch_on_it_is_undefined() {
    let with = |rest: &str| {
        value(
            &format!("define i32 @f(float %x, i1 %c) {{\n %p = fptosi float %x to i32\n {rest} }}"),
            &[0x7f80_0000, 0],
        )
    };
    assert_eq!(with("ret i32 %p"), None);
    assert_eq!(with("%r = select i1 %c, i32 %p, i32 7\n ret i32 %r"), Some(7));
    assert_eq!(with("%r = freeze i32 %p\n ret i32 %r"), None);
    assert_eq!(with("%t = icmp eq i32 %p, 0\n br i1 %t, label %a, label %a\na:\n ret i32 7"), None);
}

#[test]
fn noundef_binds_only_its_own_value() {
    let with = |result: &str, returned: &str| {
        let text = format!(
            "define {result} <2 x i32> @f(float noundef %x) {{\n %p = fptosi float %x to i32\n %r = insertelement <2 x i32> splat (i32 7), i32 {returned}, i32 1\n ret <2 x i32> %r }}"
        );
        value(&text, &[0x7f80_0000])
    };
    assert_eq!(
        [with("noundef", "1"), with("", "%p"), with("noundef", "%p")],
        [Some(7), Some(7), None]
    );
}

#[test]
fn a_kernels_loads_are_operands_and_its_stores_are_results() {
    let (kernel, body) = function(
        "define amdgpu_kernel void @f(ptr addrspace(1) %out, ptr addrspace(1) %in, float %y) {
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %at = getelementptr float, ptr addrspace(1) %in, i32 %id
           %x = load volatile float, ptr addrspace(1) %at, align 4, !tbaa !3
           %r = fsub float %x, %y
           store float %r, ptr addrspace(1) %out
           ret void
         }",
    );
    assert_eq!(
        kernel.operands.iter().map(|operand| &*operand.name).collect::<Vec<_>>(),
        ["y", "x"]
    );
    let case = [0x3f80_0000, 0x4040_0000];
    assert_eq!(evaluation(&body, &case).unwrap().lanes[0], 0x4000_0000);
    let folded =
        kernel.print("g", (Variant::Constant, Mode::Default), &case, DenormalSyntax::Quoted);
    assert!(!folded.contains("load"), "{folded}");
    assert_eq!(value(&folded, &[0]), Some(0x4000_0000));
}

#[test]
fn an_endless_loop_ends_at_the_limit() {
    let (_, endless) = function("define float @f(float %x) {\n br label %l\nl:\n br label %l\n}");
    assert!(endless.has_loop() && evaluation(&endless, &[0]).is_err());
}

#[test]
fn damaged_text_is_refused_or_can_be_evaluated_and_printed() {
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let kernel = "define amdgpu_kernel void @k(ptr addrspace(1) %o, [2 x i32], <2 x half> nofpclass(nan) %h) #0 {\n\
                  %p = getelementptr inbounds <2 x half>, ptr addrspace(1) %o, i64 1\n%l = load <2 x half>, ptr addrspace(1) %p, align 4\n\
                  %d = fdiv arcp <2 x half> %l, %h, !fpmath !0\n%e = call { <2 x half>, <2 x i32> } @llvm.frexp.v2f16.v2i32(<2 x half> %d)\n\
                  %m = extractvalue { <2 x half>, <2 x i32> } %e, 0\n%b = bitcast <2 x half> %m to i32\nstore i32 %b, ptr addrspace(1) %o\nret void\n}\n\
                  attributes #0 = { denormal_fpenv(ieee, float: preservesign|ieee) \"amdgpu-ieee\"=\"false\" }\n!0 = !{float 2.5}\n";
    let marks = "{ } ( ) [ ] < > , = ! # % @ \" é : 0 -1 99999999999999999999 i1 i64 half void ptr undef poison splat label x define \n";
    let marks: Vec<_> = marks.split(' ').collect();
    let mut lowered = 0;
    for round in 0..30_000 {
        let text = if round % 2 == 0 { kernel.into() } else { random_function(&mut rng, "f").0 };
        let mut words: Vec<_> = text.split_inclusive([' ', '(', ')', ',', '\n']).collect();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..words.len());
            let other = *words.choose(&mut rng).unwrap();
            words[at] = [other, "", marks.choose(&mut rng).unwrap()][rng.random_range(0..3)];
        }
        for (text, body) in definitions(&words.concat())
            .iter()
            .filter_map(|definition| lower(&definition.text).ok())
            .flatten()
        {
            let case = vec![1; text.operands.iter().map(|operand| operand.ty.lanes).sum()];
            let _ = evaluation(&body, &case);
            assert!(
                text.print("g", (Variant::Constant, Mode::Flush), &case, DenormalSyntax::Fpenv)
                    .contains("@g")
            );
            lowered += 1;
        }
    }
    assert!((100..25_000).contains(&lowered), "{lowered}");
}
