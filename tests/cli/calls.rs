//! LLVM IR with calls, private memory, attributes and typed pointers.

use crate::support::*;

fn with_calls() -> Folder {
    let folder = Folder::new();
    folder.copy("tests/cli/calls.ll");
    folder
}

#[test]
fn the_reference_follows_calls_and_private_memory() {
    let folder = with_calls();
    for (function, reference) in [
        // 1 + 0.5 + 1.5 + 3
        ("summed x=2", "0x40c00000"),
        ("summed x=1000", "0x41200000"),
        ("difference value=5 value.2=3", "0x40000000"),
        ("typed x=1", "0x40000000"),
        ("kept x=1", "0xbf800000"),
        // 0x345678ab - 0x78abcdef
        ("shifted a=0x12345678 b=0xabcdef01 n=40", "0xbbaaaabc"),
        ("shifted a=7 b=2 n=32", "0x00000005"),
    ] {
        let evaluation =
            folder.run(&format!("eval calls.ll:{function} --device none --json")).json();
        assert_eq!(evaluation["cases"][0]["reference"], reference, "{function}");
    }
    let outside = folder.run("eval calls.ll:shifted a=7 b=2 n=64 --device none --json").json();
    assert_eq!(outside["cases"][0]["poison"], true);
}

#[test]
fn llc_agrees_with_it_however_it_compiles() {
    let folder = with_calls();
    for way in ["gfx900", "gfx1030 -O0", "gfx1030 --opt", "gfx1100 --isel global", "gfx1201"] {
        let line = format!("check calls.ll --level quick --device llc:{way}");
        folder.run(&line).exits(0).says("8 passed");
    }
}

#[cfg(unix)]
#[test]
fn a_fault_in_a_callee_is_its_callers() {
    let folder = with_calls();
    folder.wrap_llc("ir=${ir//%x, 0.5/%x, 0.25}");
    folder.run("check calls.ll:summed --level quick --device llc:gfx1030@./llc").exits(1);
}

#[test]
fn what_cannot_be_followed_is_named() {
    let many: String = (0..40)
        .map(|at| {
            format!(
                "define void @g{at}() {{\n call void @g{0}()\n call void @g{0}()\n ret void\n}}\n",
                at + 1
            )
        })
        .collect();
    let others = format!(
        "{many}define void @g40() {{\n ret void\n}}\n\
         define float @again(float %x) {{\n %r = call float @f(float %x)\n ret float %r\n}}\n\
         define float @flushing(float %x) \"denormal-fp-math\"=\"preserve-sign\" {{\n ret float %x\n}}\n"
    );
    for (line, why) in [
        ("%r = call float @again(float %x)", "it calls `f` recursively"),
        ("%r = call float @absent(float %x)", "it calls `absent`, which is not defined"),
        ("%r = call float @flushing(float %x)", "another denormal mode"),
        ("%r = call float @again(float %x, float %x)", "too many arguments"),
        ("call void @g0()", "over the limit of 10,000 calls"),
        ("%r = alloca float, i32 1000000000, addrspace(5)", "over the limit of 8,192 bytes"),
        (
            "%p = alloca half, addrspace(5)\n store float %x, ptr addrspace(5) %p",
            "outside its `alloca`",
        ),
    ] {
        let folder = Folder::new();
        folder.write(
            "f.ll",
            format!("define float @f(float %x) {{\n {line}\n ret float %x\n}}\n{others}"),
        );
        folder.run("eval f.ll:f x=1 --device none").refuses(2, why);
    }
}
