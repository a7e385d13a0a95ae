//! Whether a run can see: faults are put into a device's results, and must be found and named.

use super::*;
use crate::device::soft::{Faulty, Soft};
use crate::device::{Device, DeviceInfo, Fault};
use crate::float::{Format, lanes};
use crate::model::Model;
use crate::probe::Catalogue;
use crate::report::{Applied, Baseline, Changes, Finding, Selection, Settings};
use crate::shader::{Batch, BatchResults};
use crate::softfloat::{Fpu, Policy};
use crate::vocabulary::{
    Blame, CaseResult, Cause, CellId, FailOn, FindingId, Level, Mode, Outcome, Rule, Variant,
    Verdict,
};

fn run_under(model: Model, filter: &str, device: &mut dyn Device) -> Report {
    let settings = Settings {
        level: Level::Standard,
        seed: 1,
        model: model.name.clone(),
        selection: Selection {
            filters: format!("^{filter}").split(' ').map(Into::into).collect(),
            ..Selection::default()
        },
        shard: None,
        catalogue: String::new(),
        device_arguments: vec![],
        replay_arguments: vec![],
    };
    let plan = Plan::new(Catalogue::built_in(), model, settings, device.info().clone()).unwrap();
    let mut whole = plan.empty_report();
    plan.jobs().iter().for_each(|job| whole.absorb(job::run(&plan, job, device).unwrap()));
    whole.sort();
    whole
}

fn tampered(filter: &str, tamper: impl FnMut(&Batch, &[u64], &mut CaseResult)) -> Report {
    run_under(Model::ieee(), filter, &mut Faulty { inner: Soft::new(Model::ieee()), tamper })
}

/// A run in which one cell's first lanes are recomputed from the operands and the right result.
fn altered(cell: &str, change: impl Fn(&[u64], u64) -> u64) -> Report {
    let id: CellId = cell.parse().unwrap();
    let variant = id.variant;
    let operands = crate::probe::expression(id.name(), &id.ty.to_string()).inputs().count();
    tampered(cell, |batch, case, actual| match actual {
        CaseResult::Bits(bits) if batch.variant == variant && case.len() == operands => {
            bits[0] = change(case, bits[0])
        }
        _ => {}
    })
}

fn only(report: &Report) -> (&str, Verdict, Rule, Blame) {
    let [finding] = &report.findings[..] else { panic!("{:#?}", report.findings) };
    assert_eq!(finding.held_alone, (finding.violations > 0).then_some(true));
    (
        finding.cause().as_str(),
        finding.verdict.unwrap(),
        finding.rule.unwrap(),
        finding.blame.unwrap(),
    )
}

fn broken(report: &Report) -> Vec<(&str, Rule)> {
    report.violations().map(|finding| (finding.cause().as_str(), finding.rule.unwrap())).collect()
}

fn single(policy: Policy) -> Fpu {
    Fpu { format: Format::F32, policy }
}

#[test]
fn a_sound_device_has_no_findings() {
    let report = tampered("mul/f32/runtime", |_, _, _| ());
    assert!(report.findings.is_empty() && report.summary.results > 10_000);
}

#[test]
fn a_wrong_payload() {
    let report =
        altered(
            "mul/f32/runtime/strict",
            |_, bits| if Format::F32.is_nan(bits) { bits ^ 2 } else { bits },
        );
    assert_eq!(only(&report), ("nan-payload", Verdict::Allowed, Rule::NanBits, Blame::Runtime));
    assert!(!report.summary.fails(FailOn::Violation) && report.summary.fails(FailOn::Difference));
}

#[test]
fn a_lost_zero_sign() {
    let lose = |_: &[u64], bits| if bits == 0x8000_0000 { 0 } else { bits };
    let [default, strict] =
        ["mul/f32/constant/default", "mul/f32/constant-b/strict"].map(|cell| altered(cell, lose));
    assert_eq!(
        only(&default),
        ("zero-sign", Verdict::Allowed, Rule::ZeroSign, Blame::DriverFolding)
    );
    assert!(!default.summary.fails(FailOn::Violation) && default.summary.fails(FailOn::Split));
    assert_eq!(
        only(&strict),
        ("zero-sign", Verdict::Violation, Rule::SpecialsPreserved, Blame::DriverRewrite)
    );
}

#[test]
fn a_flush_under_preserve() {
    let flushing = single(Policy { flush_inputs: true, ..Policy::IEEE });
    let report = altered("add/f32/runtime/preserve", |case, _| flushing.add(case[0], case[1]));
    assert!(
        broken(&report).contains(&("input-flush", Rule::DenormPreserve)),
        "{:?}",
        broken(&report)
    );
}

#[test]
fn an_ignored_flush_and_an_ignored_rtz() {
    let plain = |case: &[u64], _| single(Policy::IEEE).mul(case[0], case[1]);
    assert!(
        broken(&altered("mul/f32/runtime/flush", plain))
            .contains(&("output-flush", Rule::DenormFlush))
    );
    assert!(
        broken(&altered("mul/f32/runtime/rtz", plain))
            .contains(&("rounding", Rule::RoundTowardZero))
    );
}

#[test]
fn one_ulp_past_the_bound() {
    // exp2(0.5) lies 0.2 ULP above its reference, and may be 4 ULP out.
    let off_by = |ulps| {
        altered("exp2/f32/runtime/default", move |case, bits| {
            bits + if case[0] == 0x3f00_0000 { ulps } else { 0 }
        })
    };
    assert_eq!(only(&off_by(4)), ("rounding", Verdict::Allowed, Rule::ErrorBound, Blame::Runtime));
    assert_eq!(
        only(&off_by(5)),
        ("rounding", Verdict::Violation, Rule::ErrorBound, Blame::Runtime)
    );
}

#[test]
fn a_rounding_twice() {
    let report = altered("to_f16/f64/runtime/default", |case, _| {
        let narrowed =
            Fpu { format: Format::F64, policy: Policy::IEEE }.to_format(case[0], Format::F32);
        single(Policy::IEEE).to_format(narrowed, Format::F16)
    });
    let rounding =
        report.findings.iter().find(|finding| finding.cause().as_str() == "rounding").unwrap();
    assert_eq!((rounding.verdict, rounding.max_ulp), (Some(Verdict::Allowed), Some(1)));
    assert!(broken(&report).is_empty());
}

#[test]
fn one_wrong_lane_in_a_million() {
    let probe = crate::probe::expression("add", "f32x4");
    let mut cases =
        crate::operands::random_cases(&probe, &mut crate::operands::generator(1, "lanes"), 250_000);
    cases[123_456] = vec![0x3f80_0000; 8];
    let tamper = |_: &Batch, case: &[u64], actual: &mut CaseResult| {
        if let (CaseResult::Bits(bits), true) = (actual, case == [0x3f80_0000; 8]) {
            bits[2] += 1;
        }
    };
    let origin = crate::probe::Origin::Catalogue("add".into());
    let setups = vec![(Variant::Runtime, Mode::Default)];
    let request = EvalRequest {
        probe,
        origin,
        model: Model::ieee(),
        cases,
        expected: vec![],
        setups,
        isa: false,
    };
    let evaluation =
        request.evaluate(&mut Faulty { inner: Soft::new(Model::ieee()), tamper }).unwrap();
    assert_eq!((evaluation.summary.results, evaluation.summary.violations), (250_000, 1));
    assert_eq!(evaluation.cases[123_456].results[0].difference, Some(crate::Difference::Rounding));
}

#[test]
fn an_unwritten_output_and_a_flaky_one() {
    let with = |fault: CaseResult| {
        tampered("neg/f32/runtime/default", move |_, case, actual| {
            if case == [0x3f80_0000] {
                *actual = fault.clone();
            }
        })
    };
    let unwritten = with(CaseResult::missing(Outcome::NotWritten, ""));
    assert_eq!(
        only(&unwritten),
        ("not-written", Verdict::Violation, Rule::CorrectResult, Blame::Runtime)
    );
    let flaky = with(CaseResult::Flaky(lanes(&[0xbf80_0000]), lanes(&[])));
    assert_eq!((flaky.findings[0].cause(), flaky.summary.flaky), (Cause::Flaky, 1));
    assert_eq!(flaky.summary.violations, 1, "the first try was right, and the second was not");
    assert!(flaky.show(false).0.contains("Flaky between two tries: neg"));
}

#[test]
fn a_rewrite_is_seen_where_it_is_applied_and_judged_by_mode() {
    let is_applied = |report: &Report| {
        report
            .run
            .rewrites
            .iter()
            .map(|rewrite| (rewrite.applied, rewrite.verdict))
            .take(2)
            .collect::<Vec<_>>()
    };
    let honest = tampered("add_zero/f32/runtime", |_, _, _| ());
    assert!(is_applied(&honest).iter().all(|(applied, _)| *applied == Applied::No));
    // The opaque form has two operands, and so is left alone.
    let dropping = tampered("add_zero/f32/runtime", |_, case, actual| {
        if let [a] = *case {
            *actual = CaseResult::Bits(lanes(&[a]));
        }
    });
    assert_eq!(
        is_applied(&dropping),
        [(Applied::Yes, Verdict::Allowed), (Applied::Yes, Verdict::Violation)]
    );
    assert!(dropping.violations().all(|finding| finding.blame == Some(Blame::DriverRewrite)));
}

#[test]
fn a_models_claims_are_confirmed_or_refuted_one_by_one() {
    let model = |name| Model::load(name).unwrap();
    let refuted = |device| {
        let report = run_under(
            model("radv-gfx11"),
            "mul/f32/runtime/default",
            &mut Soft::new(model(device)),
        );
        assert!(report.run.claims.iter().filter(|check| check.confirming > 0).count() >= 5);
        report
            .run
            .claims
            .into_iter()
            .filter(|check| check.refuting > 0)
            .map(|check| check.claim)
            .collect::<Vec<_>>()
    };
    assert_eq!(refuted("radv-gfx11"), [""; 0]);
    let claims = refuted("radv-gfx12");
    assert!(matches!(&claims[..], [claim] if claim.contains("signalling")), "{claims:?}");
}

/// Crashes on any batch that holds `sub`.
struct Crashing(Soft);

impl Device for Crashing {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        match batch.parts.iter().any(|part| part.probe.id().as_str() == "sub/f32") {
            true => Err(Fault::new(Outcome::Crash, "at /home/someone/mesa/nir.c:7")),
            false => self.0.run(batch),
        }
    }
}

#[test]
fn a_crash_is_narrowed_to_its_probe() {
    let report = run_under(
        Model::ieee(),
        "add/f32/runtime ^sub/f32/runtime",
        &mut FaultIsolator::new(Crashing(Soft::new(Model::ieee()))),
    );
    let crashes: Vec<&Finding> =
        report.findings.iter().filter(|finding| finding.outcome == Outcome::Crash).collect();
    assert!(
        !crashes.is_empty() && crashes.iter().all(|finding| finding.id.starts_with("sub/f32/"))
    );
    assert_eq!(crashes[0].example.note.as_deref(), Some("at nir.c:7"));
}

#[test]
fn a_baseline_sees_each_kind_of_change() {
    let cell = "mul/f32/runtime/default";
    let wrong = |actual| {
        altered(cell, move |case, bits| if case == [0x4000_0000; 2] { actual } else { bits })
    };
    let sound = altered(cell, |_, bits| bits);
    let failing = wrong(0x3f80_0000);
    let against = |old: &Report, new: &Report| {
        Changes::between(&Baseline::parse("b", &Baseline::of(old).to_string()).unwrap(), new)
    };
    let id: [FindingId; 1] = [format!("{cell}/value").parse().unwrap()];
    let cell_id = &id[0].cell;

    assert_eq!(against(&sound, &failing).new_violations, id);
    let known = against(&failing, &failing);
    let mended = against(&failing, &sound);
    assert!(known.known_violations == id && !known.fails());
    assert!(mended.fixed == id && !mended.fails());
    assert!(
        against(&failing, &wrong(0x3f00_0000))
            .changed
            .contains_key("f32 known violations give other results at run time")
    );

    let legal = single(Policy { flush_inputs: true, ..Policy::IEEE });
    let flushing = against(&sound, &altered(cell, |case, _| legal.mul(case[0], case[1])));
    assert!(
        flushing.new_violations.is_empty()
            && flushing.changed.contains_key("f32 subnormals now flush at run time")
    );

    let added = against(&altered("add/f32/runtime/default", |_, bits| bits), &failing);
    assert!(
        added.new_coverage == [cell_id.clone()]
            && added.unjudged_violations == id
            && !added.fails()
    );

    // As if only a random case had shown the violation.
    let mut by_chance = Report { cells: sound.cells.clone(), ..failing.clone() };
    assert_eq!(against(&sound, &by_chance).new_violations, id);
    by_chance.settings.seed = 2;
    assert!(Baseline::of(&by_chance).updated(&sound).violations(cell_id).contains(&id[0]));
    assert!(!Baseline::of(&failing).updated(&sound).violations(cell_id).contains(&id[0]));

    let with_failure = |flaky| {
        let failure = crate::report::ShaderFailure {
            cells: vec![cell_id.clone()],
            outcome: Outcome::Crash,
            message: String::new(),
            flaky,
        };
        Report { shader_failures: vec![failure], ..sound.clone() }
    };
    let once = with_failure(true);
    let always = with_failure(false);
    assert!(against(&sound, &once).flaky == [cell_id.clone()] && !against(&sound, &once).fails());
    assert!(against(&sound, &always).fails() && !against(&always, &always).fails());
}

/// Gives no value, so that a run costs little more than choosing its cases.
struct Mute(DeviceInfo);

impl Device for Mute {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        Ok(crate::device::uniformly(batch, &CaseResult::missing(Outcome::Unsupported, "")))
    }
}

#[test]
fn every_input_digest_of_the_last_release_is_unchanged() {
    use crate::device::DeviceKind::{Llc, Software};
    let mut asked = std::collections::BTreeMap::<_, (u32, u64)>::new();
    for (label, kind) in [("vulkan", Software), ("llc", Llc)] {
        let mut device = Mute(DeviceInfo::new("mute", kind, "", ""));
        for cell in run_under(Model::ieee(), "add/f32/runtime/default /default/", &mut device).cells
        {
            let (cells, sum) = asked.entry(format!("{label} {}", cell.id.name())).or_default();
            *cells += 1;
            *sum += u64::from_str_radix(&cell.input_digest, 16).unwrap();
        }
    }
    let asked: Vec<_> =
        asked.iter().map(|(name, (cells, sum))| format!("{name} {cells} {sum:x}")).collect();
    for line in include_str!("../../tests/releases/2b67e07/questions.txt").lines() {
        assert!(asked.iter().any(|other| other == line), "users' baselines hold `{line}`");
    }
}

#[test]
fn a_fault_after_naga_has_folded_soundly_is_the_drivers() {
    let report =
        altered(
            "neg/f32/literal/default",
            |case, bits| if case == [0x3f80_0000] { 0x4000_0000 } else { bits },
        );
    let found = report.violations().find(|found| found.id.ends_with("/value")).unwrap();
    assert_eq!(found.blame, Some(Blame::DriverFolding));
}
