//! `--against`: whether two forms are equal, and how they differ if they are not.

use crate::support::*;

const FOLD: &str = "
define half @src(half %x) {
  %r = fadd nsz half %x, 0.0
  ret half %r
}
define half @tgt(half %a) {
  %r = fmul half %a, 1.0
  ret half %r
}
define half @eager(half %a) {
  %r = fmul ninf half %a, 1.0
  ret half %r
}
define half @plain(half %x) {
  %r = fadd half %x, 0.0
  ret half %r
}
";

#[test]
fn each_kind_of_difference_shows_on_every_seed() {
    for seed in 1..=5 {
        let line =
            format!("sweep '-(a-b)' --against b-a --device none --samples 200000 --seed {seed}");
        foldcheck(&line)
            .says("zero-sign:")
            .says("a 0x00000000 (0.0, +zero) b 0x00000000 (0.0, +zero) first 0x80000000 (-0.0, -zero) second 0x00000000")
            .says("The forms are equal given nnan and nsz (sampled");
    }
}

#[test]
fn the_conclusion_names_the_fewest_assumptions_and_its_basis() {
    for (forms, conclusion) in [
        ("a+a --against a*2", "The forms are equal (exhaustive: all 65,536 inputs"),
        ("a+0 --against a --ignore-nan-bits", "equal given nsz, NaN bits aside"),
        ("a-a --against 'a*0' --ignore-nan-bits", "equal given nsz"),
        ("'select(a, 0 * a, abs(a) < 0x1p-14)' --against a", "equal given flushing"),
        ("a/3 --against 'a*0.3333'", "not equal, even given"),
    ] {
        foldcheck(&format!("sweep {forms} --type f16 --device none")).says(conclusion);
    }
}

#[test]
fn a_repeated_sample_counts_once() {
    let line = "sweep a --against 'abs(a)' --type f16 --range -1..-1 --samples 5000 --device none";
    foldcheck(line).says("result 1 disagreements");
}

#[test]
fn nan_bits_can_be_left_out_on_a_device_and_on_the_emulator() {
    for device in ["lavapipe", "llc:gfx1030"] {
        for ty in ["f16", "f32", "f64"] {
            let line = format!(
                "sweep a --against -a --type {ty} --range nan..nan --device {device} --fail-on difference"
            );
            foldcheck(&line).exits(1).says("nan-sign: 1 input").says("equal given nnan");
            foldcheck(&format!("{line} --ignore-nan-bits")).exits(0);
            foldcheck(&format!("{} --ignore-nan-bits", line.replace("nan..nan", "inf..inf")))
                .exits(1);
        }
    }
}

#[test]
fn a_target_in_llvm_ir_may_be_more_defined_than_its_source_and_not_less() {
    let folder = Folder::new();
    folder.write("fold.ll", FOLD);
    let sweep = |source, target| {
        folder.run(&format!(
            "sweep fold.ll:{source} --against fold.ll:{target} --device none --fail-on difference"
        ))
    };
    sweep("src", "tgt").exits(0).says("The second form may replace the first");
    sweep("eager", "tgt").exits(0);
    sweep("tgt", "eager").exits(1).says("poison: 2 inputs").says("equal given ninf");
    sweep("plain", "tgt").exits(1).says("zero-sign: 1 input").says("equal given nsz");
    folder
        .run("sweep fold.ll:plain --against fold.ll:tgt --device llc:gfx1030 --ignore-nan-bits")
        .says("equal given nsz")
        .says("emulated)");
    folder.run("sweep fold.ll:plain --device llc:gfx1030").exits(0).says("65,536 of 65,536");
}

#[test]
fn eval_compares_too() {
    let line = "eval '-(a-b)' --against b-a a=1 --device none --fail-on difference";
    foldcheck(&format!("{line} b=1")).exits(1).says("equal given nsz (only the 1 case given");
    assert_eq!(foldcheck(&format!("{line} b=2 --json")).exits(0).json()["against"]["count"], 0);
}

#[test]
fn no_wrong_fold_in_llvm_ir_is_called_right() {
    let folder = Folder::new();
    let compare = |signature: &str, [source, target]: [&str; 2], more: &str| {
        let (result, arguments) = signature.split_once('(').unwrap();
        let define = |name, body| format!("define {result} @{name}({arguments} {{\n{body}\n}}\n");
        folder.write("f.ll", define("src", source) + &define("tgt", target));
        folder.run(&format!(
            "sweep f.ll:src --against f.ll:tgt --samples 500 --fail-on difference --device {more}"
        ))
    };
    let unary = "half(half %x)";
    let itself = "ret half %x";
    let halved = "%r = fdiv fast half %x, 2.0\nret half %r";
    compare(unary, [halved, "ret half 42.0"], "none").exits(1).says("Undecided");
    compare(unary, [halved, "%r = fmul fast half %x, 0.5\nret half %r"], "none").exits(0);
    compare(unary, [itself, "ret half poison"], "llc:gfx1030").exits(1).says("may not replace");
    compare(unary, ["%r = freeze half poison\nret half %r", "ret half poison"], "none")
        .exits(1)
        .says("poison:");
    compare(unary, [itself, "br label %l\nl:\nbr label %l"], "none").refuses(2, "does not end");
    compare("i1(float %x)", ["ret i1 false", "%r = fcmp oeq float %x, 1234.5\nret i1 %r"], "none")
        .exits(1)
        .says("1234.5");
    compare("{half, i32}(half %x)", ["ret {half, i32} zeroinitializer"; 2], "none")
        .refuses(2, "make 2 parts");
    let loads = ["%a = load half, ptr %p\n", "%b = load half, ptr %q\n"];
    let difference = |[first, second]: [usize; 2], operands| {
        format!("{}{}%r = fsub half {operands}\nret half %r", loads[first], loads[second])
    };
    for (operands, code) in [("%a, %b", 0), ("%b, %a", 1)] {
        compare(
            "half(ptr %p, ptr %q)",
            [&difference([0, 1], "%a, %b"), &difference([1, 0], operands)],
            "none",
        )
        .exits(code);
    }
}
