use super::*;
use crate::float::{Rounding, lanes};
use crate::ir::ExecutionModes;
use crate::lang::Language;
use crate::model::Model;
use crate::operands::{edge_cases, generator, random_cases};
use crate::probe::{Catalogue, Probe, expression};
use crate::softfloat::{OutputFlush, Policy};
use crate::vocabulary::{CaseResult, Difference, Mode, Outcome, Rule, Variant, Verdict};
use Mode::{Default as Plain, Flush, Preserve, Rtz, Strict};
use Verdict::{Allowed, Unexplained, Unspecified, Violation};
use rand::{RngExt, seq::IndexedRandom};
use strum::VariantArray;

const ONE: u64 = 0x3f80_0000;
const TWO: u64 = 0x4000_0000;
const MINUS: u64 = 0x8000_0000;
const INF: u64 = 0x7f80_0000;
const NAN: u64 = 0x7fc0_0000;

fn judge(text: &str, variant: Variant, mode: Mode) -> Judge {
    let (text, ty) = text.split_once('@').unwrap_or((text, "f32"));
    Judge::new(&expression(text, ty), &Model::ieee(), variant, mode, Standard::Vulkan)
}

fn bits(value: u64) -> CaseResult {
    CaseResult::Bits(lanes(&[value]))
}

#[test]
fn verdicts_and_their_rules() {
    use Rule::*;
    for (text, mode, case, got, verdict, rule) in [
        ("rem", Plain, &[0x5015_02f9, 0x4040_0000][..], 0, Allowed, Inherited),
        ("mul", Plain, &[0, INF], NAN | MINUS, Unspecified, FiniteMath),
        ("mul", Strict, &[0, INF], NAN | MINUS, Allowed, NanBits),
        ("mul", Strict, &[0, INF], 0, Violation, SpecialsPreserved),
        ("mul", Plain, &[MINUS, 0], 0, Allowed, ZeroSign),
        ("mul", Strict, &[MINUS, 0], 0, Violation, SpecialsPreserved),
        ("mul", Plain, &[1, TWO], 0, Allowed, MayFlush),
        // A flush permits a zero, and nothing on the way to it.
        ("mul", Plain, &[0x10, TWO], 0x10, Violation, CorrectlyRounded),
        ("mul", Preserve, &[1, TWO], 0, Violation, DenormPreserve),
        ("mul", Flush, &[1, TWO], 2, Violation, DenormFlush),
        ("mul", Flush, &[0x0040_0000, 0x4080_0000], 0x0100_0000, Allowed, MayFlush),
        ("add", Plain, &[ONE, 0x3380_0000], ONE + 1, Allowed, CorrectlyRounded),
        ("add", Plain, &[ONE, 0x3380_0000], ONE + 2, Violation, CorrectlyRounded),
        ("add", Plain, &[ONE, ONE], TWO + 1, Violation, CorrectlyRounded),
        ("add", Rtz, &[ONE, 0x33c0_0000], ONE + 1, Violation, RoundTowardZero),
        ("div", Plain, &[0x4040_0000, TWO], 0x3fc0_0002, Allowed, ErrorBound),
        ("div", Plain, &[0x4040_0000, TWO], 0x3fc0_0003, Violation, ErrorBound),
        ("div", Plain, &[ONE, 0x7f00_0000], 0, Unspecified, OutsideDomain),
        ("sin", Plain, &[0x4100_0000], 0, Unspecified, OutsideDomain),
        ("sin", Plain, &[0], 0x3a00_0000, Allowed, ErrorBound),
        ("sin", Plain, &[0], 0x3a00_0001, Violation, ErrorBound),
        ("fma@f16", Plain, &[0x4100, 0x7522, 0x04ea], 0x7a6a, Allowed, Inherited),
        ("fract", Plain, &[0x8080_0000], ONE - 1, Allowed, Inherited),
        ("ldexp", Plain, &[0x807f_ffff, 1], 0x80ff_ffff, Violation, CorrectlyRounded),
        ("ldexp", Plain, &[0x7f00_0000, 0xffff_ff81], 0, Allowed, CorrectlyRounded),
        ("max", Strict, &[MINUS, MINUS | 0x0040_0000], MINUS | 0x0040_0000, Allowed, Definition),
        (
            "max",
            Preserve,
            &[MINUS, MINUS | 0x0040_0000],
            MINUS | 0x0040_0000,
            Violation,
            DenormPreserve,
        ),
        ("div@f64", Plain, &[0x3ff0 << 48, 0x0010 << 48], 0, Unspecified, OutsideDomain),
        ("clamp", Plain, &[0, TWO, ONE], TWO, Allowed, SpirvBounds),
        ("dot", Strict, &[INF, ONE, 0, ONE], ONE, Violation, SpecialsPreserved),
        ("dot", Plain, &[INF, ONE, 0, ONE], ONE, Unspecified, FiniteMath),
        ("ne", Strict, &[NAN, ONE], 0, Unspecified, SpirvNotEqual),
        ("lt", Strict, &[NAN, ONE], 1, Violation, SpecialsPreserved),
        ("copy", Plain, &[1], 0, Violation, KeepsSubnormals),
        ("pack4x8snorm", Plain, &[0xbf00_0000, 0, 0, 0], 0xc0, Allowed, SpirvPackRounding),
        ("pack4x8snorm", Plain, &[0xbf00_0000, 0, 0, 0], 0xffff_ffc0, Violation, Definition),
        ("mul_add", Plain, &[ONE + 1, ONE + 1, 0xbf80_0002], 0x2880_0000, Allowed, Fusion),
        (
            "mul_add",
            Strict,
            &[ONE + 1, ONE + 1, 0xbf80_0002],
            0x2880_0000,
            Violation,
            NoContraction,
        ),
        ("(a + b) - a", Plain, &[0x5015_02f9, ONE], 0xc000_0000, Unexplained, Reassociation),
        (
            "mul_add",
            Plain,
            &[TWO, 0x4040_0000, 0x42c8_0000],
            0xc2bc_0000,
            Violation,
            RearrangementBound,
        ),
        ("b - ((a + b) - a)", Plain, &[0x4b80_0000, 0x3f40_0000], 0, Allowed, Reassociation),
        ("dot", Plain, &[ONE, TWO, ONE, TWO], TWO, Violation, Inherited),
        ("mix", Strict, &[ONE, TWO, 0x3f00_0000], TWO, Violation, Inherited),
        ("length@f32x2", Plain, &[0x4040_0000, 0x4080_0000], TWO, Violation, Inherited),
        // Just above 1, the second division's ULP is twice that at the start of its range.
        ("reciprocal_twice", Strict, &[ONE + 1], ONE - 3, Allowed, ErrorBound),
        ("round_trip_f16", Plain, &[ONE + 1], ONE + 1, Allowed, FusedConversion),
        ("round_trip_f16", Plain, &[ONE + 1], ONE + 2, Violation, RearrangementBound),
        ("f32(f16(f64(a)))", Plain, &[ONE + 1], ONE + 1, Allowed, FusedConversion),
        ("f32(f16(f64(a)))", Plain, &[ONE + 1], ONE + 2, Violation, RearrangementBound),
        (
            "f64(f16(f32(a)))@f64",
            Plain,
            &[1023 << 52 | 1],
            1023 << 52 | 1,
            Allowed,
            FusedConversion,
        ),
        ("f32(abs(f16(a)))", Plain, &[MINUS | (ONE + 1)], ONE + 1, Allowed, FusedConversion),
        ("f32(-f16(a))", Plain, &[ONE + 1], ONE + 1, Violation, RearrangementBound),
        ("f32(-f16(u32(a)))", Plain, &[0x4500_1000], 0xc500_1000, Allowed, FusedConversion),
        ("f32(max(f16(a), 0))", Plain, &[ONE + 1], ONE + 1, Allowed, FusedConversion),
        // The factor inside a function may move into its operand's product, and overflow there.
        ("exp(a * b)", Plain, &[0x7f60_0000, 0], NAN, Unexplained, Reassociation),
        ("exp(a * b)", Plain, &[0x7e60_0000, 0], 0x6000_0000, Violation, RearrangementBound),
        ("sin(a * b)", Plain, &[0x0180_0000, 0x7c80_0000], 0, Unexplained, Reassociation),
        ("sin(a * b)", Plain, &[0x3e80_0000, ONE], 0, Violation, RearrangementBound),
        // A compiler may see through a select, whichever way its condition goes.
        (
            "select(a * b, a * b, a * b < c) * 2",
            Plain,
            &[0, 0x7f60_0000, 0],
            NAN,
            Unexplained,
            Reassociation,
        ),
        ("round_trip_from_i32", Plain, &[0x0100_0001], 0x0100_0001, Allowed, FusedConversion),
        ("subgroup_add", Strict, &[ONE, TWO], TWO, Violation, Definition),
        ("subgroup_shuffle", Plain, &[ONE, TWO], TWO, Violation, Definition),
        ("ldexp", Rtz, &[0x3fe0_0000, 0xffff_ff6b], 2, Violation, RoundTowardZero),
        ("pow", Plain, &[0xbf33_3333, TWO], NAN, Unspecified, OutsideDomain),
        ("div", Strict, &[0, 0], 0, Unspecified, OutsideDomain),
        (
            "trunc@f64",
            Plain,
            &[0x41e0_0000_0000_0001],
            0x41e0_0000_0000_0001,
            Allowed,
            DoublePrecision,
        ),
        ("round@f64", Plain, &[0x3ff8 << 48], 0x3ff0 << 48, Violation, CorrectResult),
        (
            "u32(i32((exp2(a) - 1.5) * 1e9))",
            Strict,
            &[0x3f15_c013],
            0xffff_fe9b,
            Allowed,
            ErrorBound,
        ),
        ("add@f64", Plain, &[0x3ff0 << 48, 0x3e10 << 48], 0x3ff0 << 48, Allowed, DoublePrecision),
    ] {
        let found = judge(text, Variant::Runtime, mode).judge(case, &bits(got));
        assert_eq!(
            (found.verdict, found.rule),
            (Some(verdict), Some(rule)),
            "{text} {mode} {case:x?} {got:#x}"
        );
    }
    assert_eq!(
        judge("fract", Variant::Runtime, Plain).judge(&[0x8080_0000], &bits(ONE)).verdict,
        Some(Verdict::Exact)
    );
}

#[test]
fn an_error_is_required_only_where_no_permitted_operand_avoids_it() {
    for (text, case, is_violation) in [
        ("c / (inverseSqrt(a) - b)", [0, ONE - 1, ONE], false),
        ("c / (a * a - b)", [0, TWO, 0x4080_0000], true),
    ] {
        let probe = expression(text, "f32");
        let operand = |name| case[["c", "a", "b"].iter().position(|known| *known == name).unwrap()];
        let case: Vec<_> = probe.params.iter().map(|param| operand(param.name.as_str())).collect();
        let judge = Judge::new(&probe, &Model::ieee(), Variant::Literal, Plain, Standard::Wgsl);
        assert_eq!(judge.judge(&case, &bits(0)).verdict == Some(Violation), is_violation, "{text}");
    }
}

#[test]
fn float_controls2_binds_the_glsl_functions_too() {
    for (text, case) in [("ldexp", [INF, 0]), ("max", [MINUS, MINUS | ONE])] {
        let verdict = |standard| {
            let probe = expression(text, "f32");
            let judge = Judge::new(&probe, &Model::ieee(), Variant::Constant, Strict, standard);
            judge.judge(&case, &bits(0)).verdict
        };
        assert_ne!(verdict(Standard::Vulkan), Some(Violation), "{text}");
        assert_eq!(verdict(Standard::VulkanControls2), Some(Violation), "{text}");
    }
}

#[test]
fn a_special_result_is_not_required_of_an_operand_that_is_unsure() {
    let probe = expression("tanh(step(a, b) * c)", "f32");
    let standard = Standard::VulkanControls2;
    let judge = Judge::new(&probe, &Model::ieee(), Variant::Runtime, Strict, standard);
    // The subnormal may count as zero, and then the product is an infinity and no NaN.
    assert_eq!(judge.judge(&[1, 0, INF], &bits(ONE)).verdict, Some(Unspecified));
    assert_eq!(judge.judge(&[ONE, 0, INF], &bits(ONE)).verdict, Some(Violation));
}

#[test]
fn each_difference_is_named() {
    use Difference::*;
    for (text, case, got, difference) in [
        ("mul", &[0, INF][..], NAN | MINUS, NanSign),
        ("mul", &[NAN | 1, ONE], NAN, NanPayload),
        ("mul", &[INF | 1, ONE], INF | 1, NanQuieting),
        ("mul", &[MINUS, ONE], 0, ZeroSign),
        ("mul", &[1, 0x7f00_0000], 0, InputFlush),
        ("mul", &[0x0080_0000, 0x3f00_0000], 0, OutputFlush),
        ("fma@f16", &[0x4100, 0x7522, 0x04ea], 0x7a6a, Contraction),
        ("sqrt", &[TWO], 0x3fb5_04f5, Rounding),
        ("sqrt", &[TWO], ONE, Value),
    ] {
        let found = judge(text, Variant::Runtime, Plain).judge(case, &bits(got));
        assert_eq!(
            (found.difference, found.ulp),
            (Some(difference), (difference == Rounding).then_some(2)),
            "{text}"
        );
    }
}

#[test]
fn what_naga_must_refuse_and_what_it_must_not() {
    let refused = CaseResult::missing(Outcome::Refused, "");
    let ruling = |text, case: &[u64], actual: &CaseResult| {
        let found = judge(text, Variant::Literal, Plain).judge(case, actual);
        (found.outcome, found.verdict)
    };
    assert_eq!(ruling("div", &[ONE, 0], &refused), (Outcome::Refused, Some(Allowed)));
    assert_eq!(ruling("div", &[ONE, TWO], &refused), (Outcome::Refused, Some(Violation)));
    assert_eq!(ruling("clamp(0, i32(a), i32(b))", &[TWO, ONE], &refused).1, Some(Allowed));
    assert_eq!(ruling("to_f16", &[0x4800_0000], &bits(0x7c00)), (Outcome::Value, Some(Violation)));
    // Beyond the finite range is an error, even where rounding would give the largest value.
    assert_eq!(ruling("to_f16", &[0x477f_e600], &bits(0x7bff)).1, Some(Violation));
    assert_eq!(ruling("from_i32@f16", &[65_510], &bits(0x7bff)).1, Some(Violation));
    assert_eq!(
        ruling("select(sqrt(a), 0, a < 0)", &[ONE | MINUS], &refused),
        (Outcome::NotFolded, None)
    );
}

#[test]
fn a_dropped_store_is_a_violation_only_where_a_value_was_promised() {
    let verdict = |mode, case: [u64; 2]| {
        judge("div", Variant::ConstantB, mode)
            .judge(&case, &CaseResult::missing(Outcome::NotWritten, ""))
            .verdict
            .unwrap()
    };
    assert_eq!(
        [verdict(Plain, [ONE, 0]), verdict(Strict, [ONE, 0]), verdict(Plain, [ONE, TWO])],
        [Unspecified, Violation, Violation]
    );
}

#[test]
fn an_open_lane_does_not_excuse_its_neighbour() {
    let judge = judge("vec2(a / b, a)", Variant::ConstantB, Plain);
    let verdict = |copy| {
        judge
            .judge(&[ONE, 0], &CaseResult::Partial([None, copy, None, None].into()))
            .verdict
            .unwrap()
    };
    assert_eq!([Some(ONE), Some(TWO), None].map(verdict), [Unspecified, Violation, Violation]);
}

fn all_probes() -> impl Iterator<Item = Probe> {
    let narrowest = |entry: crate::probe::Entry| {
        let types = entry
            .types
            .iter()
            .filter(|ty| ty.lanes == entry.types[0].lanes || entry.family == "geometry");
        types.map(|&ty| entry.probe(ty).unwrap()).collect::<Vec<_>>()
    };
    Catalogue::built_in()
        .entries
        .into_iter()
        .flat_map(narrowest)
        .filter(|probe| !probe.needs_llvm())
}

/// Any policy, less what the mode forbids the probe's operations.
fn legal_policy(rng: &mut impl rand::Rng, probe: &Probe, mode: Mode) -> Policy {
    let patches: Vec<_> =
        Policy::choices().iter().map(|values| *values.choose(rng).unwrap()).collect();
    let mut policy = patches.iter().fold(Policy::IEEE, Policy::with);
    let covered = |control| probe.ops().any(|op| op.row().modes.contains(control));
    policy.integer_overflow = Policy::IEEE.integer_overflow;
    // Stopping short of 1 is a rounding, and rounding down must not make x - x into -0.
    if mode != Plain {
        policy.contract = false;
        policy.rounding =
            if policy.rounding == Rounding::Down { Rounding::Up } else { policy.rounding };
    }
    match mode {
        Preserve if covered(ExecutionModes::PRESERVE) => {
            (policy.flush_inputs, policy.flush_outputs) = (false, OutputFlush::Never)
        }
        Flush => policy.flush_outputs = policy.flush_outputs.max(OutputFlush::AfterRounding),
        Rtz => policy.rounding = Rounding::TowardZero,
        _ => {}
    }
    policy
}

#[test]
fn softfloat_under_any_legal_policy_draws_no_violation() {
    let mut rng = generator(1, "legal");
    let mut alarms = vec![];
    for probe in all_probes() {
        let count = 1200 / (1 + probe.body.instructions.len() / 10) / probe.ty.lanes;
        let cases = [edge_cases(&probe, count), random_cases(&probe, &mut rng, count / 2)].concat();
        for &mode in Mode::VARIANTS {
            let judge =
                Judge::new(&probe, &Model::ieee(), Variant::Runtime, mode, Standard::Vulkan);
            let alarm = (0..if mode == Plain { 8 } else { 3 }).find_map(|_| {
                let policy = legal_policy(&mut rng, &probe, mode);
                let device = judge.evaluator().adjusted(|used| *used = policy);
                let mut judged = cases.iter().map(|case| {
                    (case, judge.judge(case, &CaseResult::Bits(device.evaluate(case))))
                });
                let (case, found) = judged.find(|(_, found)| found.verdict == Some(Violation))?;
                Some(format!(
                    "{} {mode} {case:x?}: {:x?}, {:?}, {} {} {}",
                    probe.id(),
                    device.evaluate(case),
                    found.rule,
                    policy.rounding,
                    policy.flush_inputs,
                    policy.flush_outputs
                ))
            });
            alarms.extend(alarm);
        }
    }
    assert!(alarms.is_empty(), "{}", alarms.join("\n"));
}

#[test]
fn a_model_never_turns_a_result_into_a_violation_or_out_of_one() {
    let mut rng = generator(1, "models");
    let models = ["ieee", "canonical", "radv-gfx9"].map(|name| Model::load(name).unwrap());
    for probe in all_probes().filter(|probe| probe.ops().count() <= 2) {
        for &mode in Mode::VARIANTS {
            let judges = models
                .each_ref()
                .map(|model| Judge::new(&probe, model, Variant::Runtime, mode, Standard::Vulkan));
            for case in edge_cases(&probe, 100) {
                let mut got = judges.choose(&mut rng).unwrap().evaluator().evaluate(&case);
                got[0] ^= rng.random_range(0..2);
                let accused = judges.each_ref().map(|judge| {
                    judge.judge(&case, &CaseResult::Bits(got)).verdict == Some(Violation)
                });
                assert_eq!(accused, [accused[0]; 3], "{} {mode} {case:x?} {got:x?}", probe.id());
            }
        }
    }
}

#[test]
fn the_shortcut_says_what_the_contract_says() {
    let mut rng = generator(1, "shortcut");
    let mut taken = 0;
    for probe in all_probes().filter(|probe| probe.ops().count() <= 3) {
        for mode in [Plain, Strict, Flush] {
            let judge =
                Judge::new(&probe, &Model::ieee(), Variant::Runtime, mode, Standard::Vulkan);
            let Some(shortcut) = judge.shortcut() else { continue };
            for case in [edge_cases(&probe, 500), random_cases(&probe, &mut rng, 2000)].concat() {
                let reference = judge.evaluator().evaluate(&case)[0];
                let mask = probe.result().scalar.mask();
                let reach = 1 << rng.random_range(0..16);
                let near = reference.wrapping_add_signed(rng.random_range(-reach..=reach));
                let got = [near, near, 0, rng.random()].choose(&mut rng).unwrap() & mask;
                let quick =
                    shortcut.judge(shortcut.inputs.map(|input| case[input]), reference, got);
                if got != reference
                    && let Some((difference, verdict)) = quick
                {
                    let full = judge.judge(&case, &bits(got));
                    assert_eq!(
                        (Some(difference), Some(verdict)),
                        (full.difference, full.verdict),
                        "{} {mode} {case:x?} {got:#x}",
                        probe.id()
                    );
                    taken += 1;
                }
            }
        }
    }
    assert!(taken > 10_000);
}

#[test]
fn a_device_that_makes_any_permitted_choice_is_never_accused() {
    for (language, cases, least) in
        [(Language::Wgsl, 60, 200_000), (Language::Llvm, 180, 1_000_000)]
    {
        let trial = standin::legal_choices(language, 1, cases);
        assert!(trial.failures.is_empty(), "{}", trial.failures.join("\n"));
        assert!(trial.results > least, "{language:?}: {}", trial.results);
    }
}

#[test]
fn a_device_that_corrupts_one_step_is_caught() {
    for language in [Language::Wgsl, Language::Llvm] {
        let standin::Score { results, failures } = standin::corruptions(language, 1, 20);
        let missed = failures.len() as u64;
        assert!(
            results > 20_000 && 100 * missed <= results,
            "{}\n{missed} of {results}",
            failures.join("\n")
        );
    }
}

#[test]
fn only_float_controls2_orders_the_zeros_of_min_and_max() {
    for (name, right) in [("min", MINUS), ("max", 0)] {
        let verdict = |standard| {
            let judge = Judge::new(
                &expression(name, "f32"),
                &Model::ieee(),
                Variant::Runtime,
                Strict,
                standard,
            );
            let judgement = judge.judge(&[MINUS, 0], &bits(right ^ MINUS));
            (judgement.verdict == Some(Violation)).then_some(judgement.rule).flatten()
        };
        assert_eq!(
            [Standard::Vulkan, Standard::VulkanControls2].map(verdict),
            [None, Some(Rule::OrderedZeros)]
        );
    }
}
