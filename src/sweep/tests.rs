use super::check::Checker;
use super::execute::execute;
use super::*;
use crate::device::{Chunk, Device, LlcOptions, Target};
use crate::eval::Evaluator;
use crate::float::parse_value;
use crate::judge::{Judge, Standard};
use crate::model::Model;
use crate::operands::Space;
use crate::probe::expression;
use crate::vocabulary::{Mode, Outcome, Variant, Verdict};
use std::collections::BTreeMap;

fn job(
    text: &str,
    ty: &str,
    pins: &[Option<&str>],
    range: Option<&str>,
    samples: Option<u64>,
) -> SweepJob {
    let probe = expression(text, ty);
    let pins: Vec<_> = pins
        .iter()
        .zip(&probe.params)
        .map(|(pin, param)| pin.map(|text| parse_value(text, param.ty).unwrap()))
        .collect();
    let space = Space::new(&probe, &pins, range, samples, 1).unwrap();
    SweepJob::new(probe, space)
}

fn open(name: &str) -> crate::device::Checked {
    Target::parse(Some(name), None, LlcOptions::default()).unwrap().open().unwrap()
}

#[test]
fn one_wrong_result_is_found_wherever_it_is() {
    let job = job("a * b", "f32", &[None, Some("2")], Some("0x3f800000..0x3f831234"), None);
    let checker = Checker::new(&job, open("none").info());
    let evaluator = Evaluator::ieee(&job.probe);
    let right: Vec<u32> =
        (0..1 << 18).map(|number| evaluator.evaluate(&job.space.case(number))[0] as u32).collect();
    let check = |output: &[u32], retried: Option<&[u32]>| {
        let [output, again] = [output, retried.unwrap_or(&[])].map(bytemuck::cast_slice);
        checker.chunk(
            Chunk { start: 0, output, sentinel: 7, retried: retried.map(|_| again) },
            right.len(),
        )
    };
    let clean = check(&right, None).unwrap();
    assert_eq!((clean.checked, clean.slots.len()), (0x31235, 1));
    for number in [0, 1, 1023, 1024, 65_535, 65_536, 0x31234] {
        let with = |bits| [&right[..number], &[bits], &right[number + 1..]].concat();
        assert!(check(&with(7), None).is_none(), "the sentinel needs a second try");
        for (tally, outcome) in [
            (check(&with(right[number] ^ 1), None), Outcome::Value),
            (check(&with(7), Some(&with(!7))), Outcome::NotWritten),
        ] {
            let tally = tally.unwrap();
            let wrong = tally
                .slots
                .iter()
                .find(|slot| slot.key.verdict == Some(Verdict::Violation))
                .unwrap();
            assert_eq!(
                (wrong.key.outcome, wrong.count, &wrong.sample.case),
                (outcome, 1, &job.space.case(number as u64))
            );
            assert_ne!(tally.digest, clean.digest);
        }
    }
}

#[test]
fn one_result_past_the_bound_is_found_among_approximate_ones() {
    let job = job("exp2", "f32", &[None], Some("0x3f000000..0x3f000fff"), None);
    let checker = Checker::new(&job, open("none").info());
    let evaluator = Evaluator::ieee(&job.probe);
    for number in [0, 1500, 4095] {
        let result = |at| {
            evaluator.evaluate(&job.space.case(at))[0] as u32 + if at == number { 5 } else { 2 }
        };
        let output: Vec<_> = (0..4096).map(result).collect();
        let chunk =
            Chunk { start: 0, output: bytemuck::cast_slice(&output), sentinel: 7, retried: None };
        let tally = checker.chunk(chunk, 4096).unwrap();
        let counts: BTreeMap<_, _> =
            tally.slots.iter().map(|slot| (slot.key.verdict.unwrap(), slot.count)).collect();
        assert_eq!(counts, [(Verdict::Allowed, 4095), (Verdict::Violation, 1)].into());
        assert_eq!(tally.worst.unwrap().1.case, job.space.case(number));
    }
}

#[test]
fn external_a_streamed_sweep_counts_what_judging_each_case_counts() {
    let mut device = open("lavapipe");
    let folded = SweepJob {
        variant: Variant::ConstantB,
        mode: Mode::Strict,
        ..job("div", "f16", &[None, Some("0")], None, None)
    };
    for job in [
        job("exp2", "f16", &[None], None, None),
        job("sin", "f32", &[None], None, Some(30_000)),
        job("sin", "f32", &[None], Some("3.139..3.144"), None),
        job("sin", "f32", &[None], Some("0x4cc90000..0x4cc93000"), None),
        job("exp2", "f32", &[None], Some("-126.05..-125.95"), None),
        job("log2", "f32", &[None], Some("1.999..2.001"), None),
        job("div", "f32", &[Some("3"), None], Some("0x7e7ff000..0x7e801000"), None),
        job("mul", "f64", &[None, Some("0.5")], Some("-0x1p-1060..0x1p-1060"), None),
        job("to_i32", "f32x2", &[None], None, Some(5000)),
        job("from_i32", "f32", &[None], Some("-5000..5000"), None),
        SweepJob {
            model: Model::load("radv-gfx11").unwrap(),
            ..job("mul", "f32", &[None, None], None, Some(20_000))
        },
        folded,
    ] {
        let cases: Vec<_> = (0..job.space.count).map(|number| job.space.case(number)).collect();
        let results = crate::run::batching::run_parts(
            &mut device,
            (job.variant, job.mode),
            &[crate::shader::Part { probe: job.probe.clone(), cases: cases.clone() }],
            |_| true,
        )
        .unwrap()
        .concat();
        let judge = Judge::new(&job.probe, &job.model, job.variant, job.mode, Standard::Vulkan);
        let mut one_by_one = BTreeMap::<_, u64>::new();
        let mut streamed = BTreeMap::new();
        for (case, actual) in cases.iter().zip(&results) {
            let found = judge.judge(case, actual);
            *one_by_one.entry((found.outcome, found.difference, found.verdict)).or_default() += 1;
        }
        for slot in execute(&job, &mut device, |_| ()).unwrap().slots {
            *streamed
                .entry((slot.key.outcome, slot.key.difference, slot.key.verdict))
                .or_default() += slot.count;
        }
        assert_eq!(streamed, one_by_one, "{}", job.probe.id());
    }
}

#[test]
fn external_the_device_and_the_reference_agree_on_where_two_forms_differ() {
    let other = (*expression("select(a, 0, abs(a) >= 1024 || (a > 1 && a < 2))", "f16")).clone();
    let job = SweepJob {
        against: Some((other, String::new())),
        ..job("a", "f16", &[None], Some("-2000..2000"), None)
    };
    for device in ["none", "lavapipe"] {
        let found = execute(&job, &mut open(device), |_| ()).unwrap().against(&job).unwrap();
        let ranges: Vec<_> = found
            .ranges
            .iter()
            .map(|range| format!("{}..{}", range.first[0], range.last[0]))
            .collect();
        assert_eq!(ranges, ["0xe7d0..0xe400", "0x3c01..0x3fff", "0x6400..0x67d0"], "{device}");
        assert_eq!((found.classes["-normal"], found.count, found.truncated), (977, 2977, false));
    }
}

#[test]
fn a_long_list_of_ranges_is_cut_short_and_the_count_is_not() {
    let other = (*expression("from_bits(to_bits(a) & 0xfffeu)", "f16")).clone();
    let job =
        SweepJob { against: Some((other, String::new())), ..job("a", "f16", &[None], None, None) };
    let found = execute(&job, &mut open("none"), |_| ()).unwrap().against(&job).unwrap();
    assert_eq!((found.count, found.ranges.len(), found.truncated), (32_768, 1000, true));
}
