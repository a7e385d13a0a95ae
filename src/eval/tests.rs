use super::*;
use crate::ir::Case;
use crate::model::Model;
use crate::operands::{Assignments, edge_cases, generator, random_cases};
use crate::probe::{Catalogue, Origin, Request, expression};
use crate::softfloat::{FlushedZero, GeneratedNan, Policy};
use crate::vocabulary::{Mode, Variant};
use rand::seq::IndexedRandom;

fn value(model: &str, mode: Mode, (text, ty, operands): (&str, &str, &str)) -> u64 {
    let given = Assignments::parse(&operands.split(' ').collect::<Vec<_>>()).unwrap();
    let request = Request {
        origin: Origin::Expression(text.into()),
        ty: ty.parse().ok(),
        typed: given.types().collect(),
    };
    let probe = request.resolve(&Catalogue::default()).unwrap();
    let evaluator = Evaluator::new(&probe, &Model::load(model).unwrap(), Variant::Runtime, mode);
    evaluator.evaluate(&given.case(&probe).unwrap())[0]
}

#[test]
fn answers_that_other_projects_got_wrong() {
    for (text, ty, operands, bits) in [
        // gfx-rs/wgpu#8942
        ("sign(a)", "f32", "a=0x00000000", 0x00000000),
        // gfx-rs/wgpu#7386
        ("u32(a)", "f32", "a=0x60ad78ec", 0xffffff00),
        // gfx-rs/wgpu#7387
        ("i32(a)", "f32", "a=0x60ad78ec", 0x7fffff80),
        // gfx-rs/naga#1267
        ("round(a)", "f32", "a=0x40200000", 0x40000000),
        // tracel-ai/burn#2089
        ("a != b", "f32", "a=0x7fc00000 b=0x3f800000", 0x00000001),
        // gpuweb/gpuweb#5192
        ("min(a, b)", "f32", "a=0x3f800000 b=0x7fc00000", 0x3f800000),
        // microsoft/DirectXShaderCompiler#6567
        ("a % b", "f32", "a=0x40b00000 b=0x00000000", 0x7fc00000),
        // sharpemu/sharpemu#145
        ("fma(a, b, c)", "f16", "a=0x4100 b=0x7522 c=0x04ea", 0x7a6b),
        // llvm/llvm-project#203566
        ("1.0f / a", "f32", "a=0x7f000000", 0x00400000),
        // llvm/llvm-project#214608
        ("a * b", "f32", "a=0x7f8a5a5a b=0x3f800000", 0x7fca5a5a),
        // llvm/llvm-project#59245
        ("a * b", "f32", "a=0x807fffff b=0x3f800000", 0x807fffff),
        // llvm/llvm-project#219515
        ("min(a - floor(a), 0x1.fffffep-1f)", "f32", "a=0x7f800000", 0x3f7fffff),
        // llvm/llvm-project#214544
        ("f16(a * b)", "f32", "a=0xbf800000 b=0x00000000", 0x8000),
        // llvm/llvm-project#65629
        ("round(a)", "f32", "a=0x80000000", 0x80000000),
        // gpuweb/cts#1791
        ("ldexp(a, b)", "f32", "a=0x807fffff b:i32=1", 0x80fffffe),
        // gpuweb/gpuweb#4562
        ("b - ((a + b) - a)", "f32", "a=0x501502f9 b=0x2edbe6ff", 0x2edbe6ff),
        // doitsujin/dxvk#2016
        ("a * b", "f32", "a=0x00000000 b=0xff800000", 0x7fc00000),
        // ggml-org/llama.cpp#10764
        ("f16(a)", "f32", "a=0x3f801800", 0x3c01),
        // gpuweb/gpuweb#2822
        ("fract(a)", "f32", "a=0x80800000", 0x3f800000),
        // gpuweb/gpuweb#4159
        ("pack4x8snorm(vec4(a, b, b, b))", "f32", "a=0xbf000000 b=0x00000000", 0x000000c1),
        // gpuweb/gpuweb#4149
        ("bitcast<u32>(a)", "f32", "a=0x00000032", 0x00000032),
        // narrowing twice, through f32, gives 0x3c00
        ("f16(a)", "f64", "a=0x3ff0020000001000", 0x3c01),
    ] {
        assert_eq!(
            value("ieee", Mode::Default, (text, ty, operands)),
            bits,
            "{text} at {operands}"
        );
    }
}

#[test]
fn canonical_replaces_only_the_nans_of_arithmetic() {
    let of = |text| value("canonical", Mode::Default, (text, "f32", "a=0xff800001"));
    assert_eq!(["a * 1", "min(a, a)", "floor(a)", "sqrt(a)"].map(of), [0x7fc0_0000; 4]);
    assert_eq!(["a", "select(a, a, true)", "bitcast<u32>(a)"].map(of), [0xff80_0001; 3]);
    assert_eq!(["-a", "abs(a)"].map(of), [0x7f80_0001; 2]);
}

#[test]
fn modes_overlay_only_what_vulkan_covers() {
    assert_eq!(value("ieee", Mode::Flush, ("a * b", "f32", "a=0x80000001 b=2")), 0x8000_0000);
    assert_eq!(value("ieee", Mode::Flush, ("ldexp(a, 1)", "f32", "a=0x00000001")), 2);
    assert_eq!(value("ieee", Mode::Rtz, ("f16(a)", "f32", "a=0x3f801800")), 0x3c00);
    assert_eq!(value("ieee", Mode::Rtz, ("quantizeToF16(a)", "f32", "a=0x3f801800")), 0x3f80_2000);
    assert_eq!(value("radv-gfx11", Mode::Preserve, ("a * b", "f32", "a=0x00000001 b=2")), 2);
}

#[test]
fn amd_generations_differ_where_their_sources_say() {
    let generations =
        ["radv-gfx8", "radv-gfx9", "radv-gfx10", "radv-gfx10.3", "radv-gfx11", "radv-gfx12"];
    let all = |call| generations.map(|model| value(model, Mode::Default, call));
    assert_eq!(all(("a * b", "f32", "a=0 b=inf")), [0xffc0_0000; 6]);
    assert_eq!(all(("a * b", "f32", "a=0x00800000 b=0x3f7fffff")), [0; 6]);
    assert_eq!(all(("a * b", "f16", "a=0x0001 b=2")), [2; 6]);
    assert_eq!(all(("fract(a)", "f32", "a=-0x1p-30")), [0x3f7f_ffff; 6]);
    assert_eq!(all(("max(a, b)", "f32", "a=0x00000001 b=0")), [1, 0, 0, 0, 0, 0]);
    let quiet_bits = all(("a * b", "f32", "a=0x7f8a5a5a b=1")).map(|bits| bits ^ 0x7f8a_5a5a);
    assert_eq!(quiet_bits, [0, 0, 0, 0, 0, 0x0040_0000]);
    let fused = all(("fma(a, a, b)", "f32", "a=0x3f800001 b=0xbf800002")).map(|bits| bits != 0);
    assert_eq!(fused, [false, false, false, true, true, true]);
    for model in generations.map(|name| Model::load(name).unwrap()) {
        assert!(model.description.contains("Unconfirmed on hardware"));
        assert!(model.overrides.iter().all(|each| each.claim.is_some() && each.source.is_some()));
    }
}

fn assert_blocks_match(label: &str, evaluator: &Evaluator, widths: &[u32], cases: &[Case]) {
    let mut blocks = BlockEvaluator::new(evaluator.clone());
    let mut inputs: Vec<_> = widths.iter().map(|&width| Column::new(width)).collect();
    for cases in cases.chunks(BLOCK) {
        for (at, case) in cases.iter().enumerate() {
            inputs.iter_mut().zip(case).for_each(|(column, &bits)| column.set(at, bits));
        }
        blocks.run(&inputs, cases.len());
        for (at, case) in cases.iter().enumerate() {
            for (lane, &bits) in
                evaluator.evaluate(case).iter().enumerate().take(evaluator.function.results.len())
            {
                let got = blocks.result(lane, &inputs).get(at);
                assert!(
                    got == bits,
                    "{label} at {case:x?}: {got:#x}, not {bits:#x}, under {:?}",
                    evaluator.alus.last()
                );
            }
        }
    }
}

#[test]
fn the_batch_path_is_bit_equal_to_the_scalar_one() {
    let mut rng = generator(1, "policies");
    let choices = Policy::choices();
    for entry in &Catalogue::built_in().entries {
        for &ty in entry.types.iter().filter(|ty| ty.lanes == entry.types[0].lanes) {
            let probe = entry.probe(ty).unwrap();
            let widths: Vec<_> = probe.inputs().map(|scalar| scalar.width()).collect();
            let is_bare = probe.ops().count() == 1;
            let count = if is_bare { 4000 } else { 300 };
            let cases = [edge_cases(&probe, count), random_cases(&probe, &mut rng, count)].concat();
            let ieee = Evaluator::ieee(&probe);
            for model in ["ieee", "canonical", "radv-gfx8", "radv-gfx12"]
                .map(|name| Model::load(name).unwrap())
            {
                let evaluator = Evaluator::new(&probe, &model, Variant::Runtime, Mode::Default);
                assert_blocks_match(probe.id().as_str(), &evaluator, &widths, &cases);
            }
            // A few changes at a time, since most policies drawn whole would have no kernel.
            for _ in 0..if is_bare { 12 } else { 0 } {
                let patches: Vec<_> = choices
                    .sample(&mut rng, 4)
                    .map(|values| values.choose(&mut rng).unwrap())
                    .collect();
                let changed = ieee.adjusted(|policy| {
                    *policy = patches.iter().copied().fold(*policy, Policy::with)
                });
                assert_blocks_match(probe.id().as_str(), &changed, &widths, &cases);
            }
            if widths == [16] && is_bare {
                assert_blocks_match(
                    probe.id().as_str(),
                    &ieee,
                    &widths,
                    &(0..1 << 16).map(|a| vec![a]).collect::<Vec<_>>(),
                );
            }
        }
    }
}

#[test]
fn the_common_steps_really_take_a_kernel() {
    let flushing =
        Policy { flush_inputs: true, generated_nan: GeneratedNan::AllOnes, ..Policy::IEEE };
    let unusual = Policy { flushed_zero: FlushedZero::Positive, ..Policy::IEEE };
    for name in ["add", "mul", "div", "sqrt", "floor", "min", "lt"] {
        let program = Evaluator::ieee(&expression(name, "f32")).function;
        let (op, step) = program.applied().next().unwrap();
        let taken = [Policy::IEEE, flushing, unusual]
            .map(|policy| kernel::run(op, &step.alu(policy), [&[0]; 3], &mut [0]));
        assert_eq!(taken, [true, true, false], "{name}");
    }
}
