//! Searches for the operands on which two devices' results of a function lie furthest apart.

use super::batching::run_cases;
use super::plan::Plan;
use crate::device::Device;
use crate::error::Result;
use crate::eval::Evaluator;
use crate::float::Lanes;
use crate::ir::Case;
use crate::operands::{function_cases, generator, ordinary_cases};
use crate::probe::{FunctionProbe, Origin, Probe};
use crate::report::{Gap, ProbeInfo, WidestGap};
use crate::vocabulary::{Mode, Variant};
use crate::words::shell_words;
use rand::RngExt;

/// After the first cases, each round tries others near the best so far.
const ROUNDS: usize = 2;
const CASES_A_ROUND: usize = 512;

struct Divergence {
    /// Ordinary operands and results come first, and then the larger distance.
    merit: (bool, f64),
    case: Case,
    results: [Lanes; 2],
}

fn is_ordinary(probe: &Probe, case: &[u64], results: &[Lanes; 2]) -> bool {
    let is_moderate = |(scalar, &bits): (crate::float::Scalar, &u64)| {
        scalar.format().is_none_or(|format| {
            format.is_zero(bits) || (1e-4..1e4).contains(&format.to_f64(bits).abs())
        })
    };
    let is_finite = |&bits: &u64| probe.result().scalar.is_finite(bits);
    probe.inputs().zip(case).all(is_moderate) && results.iter().flatten().all(is_finite)
}

/// Absolute below 1 and relative above it, so that a result near zero does not win by its ULP alone.
fn distance(probe: &Probe, [first, second]: &[Lanes; 2]) -> f64 {
    let scalar = probe.result().scalar;
    let number =
        |bits| scalar.format().map_or(scalar.integer(bits) as f64, |format| format.to_f64(bits));
    let lane = |(&a, &b): (&u64, &u64)| match (number(a), number(b)) {
        (x, y) if a == b || (x.is_nan() && y.is_nan()) => 0.0,
        (x, y) if !x.is_finite() || !y.is_finite() => f64::INFINITY,
        (x, y) => (x - y).abs() / x.abs().max(y.abs()).max(1.0),
    };
    first.iter().zip(second).map(lane).fold(0.0, f64::max)
}

/// `devices` are the arguments that name both again.
pub fn widest_gap(
    plan: &Plan,
    function: &FunctionProbe,
    mut both: [&mut dyn Device; 2],
    devices: &[String],
) -> Result<Gap> {
    let probe = &function.probe;
    let mode = plan.settings.selection.modes.first().copied().unwrap_or(Mode::Default);
    let mut gap = Gap {
        file: function.of.file.clone(),
        name: match &function.origin {
            Origin::File { function: Some(with_part), .. } => with_part.clone(),
            _ => function.of.name.clone(),
        },
        probe: probe.id(),
        compared: 0,
        differing: 0,
        widest: None,
    };
    let mut rng = generator(plan.settings.seed, "gaps");
    let mut cases = ordinary_cases(probe, &mut rng, CASES_A_ROUND);
    cases.extend(
        function_cases(probe, Variant::Runtime, plan.settings.level, plan.settings.seed).fixed,
    );
    let evaluator = Evaluator::new(probe, &plan.model, Variant::Runtime, mode);
    let mut best: Option<Divergence> = None;
    for _ in 0..=ROUNDS {
        cases = cases.into_iter().map(|case| probe.confined(case)).collect();
        let [first, second] = both.each_mut().map(|device| {
            let probe = device.info().taking((**probe).clone());
            run_cases(*device, (Variant::Runtime, mode), probe, cases.clone())
        });
        for (case, first, second) in itertools::izip!(cases, first?, second?) {
            let is_open = evaluator.is_open(&case);
            let (Some(a), Some(b), false) = (first.bits(), second.bits(), is_open) else {
                continue;
            };
            gap.compared += 1;
            if first.may_equal(&second, probe.result().scalar) {
                continue;
            }
            gap.differing += 1;
            let merit = (is_ordinary(probe, &case, &[a, b]), distance(probe, &[a, b]));
            if best.as_ref().is_none_or(|best| merit > best.merit) {
                best = Some(Divergence { merit, case, results: [a, b] });
            }
        }
        let Some(Divergence { case, merit: (true, _), .. }) = &best else { break };
        let mut nudged = |(scalar, &bits): (crate::float::Scalar, &u64)| {
            let factor = 1.0 + rng.random_range(-1.0..1.0) * 0.5f64.powi(rng.random_range(2..14));
            scalar.format().map_or(bits, |format| format.nearest(format.to_f64(bits) * factor))
        };
        let nearby = |_| probe.inputs().zip(case).map(&mut nudged).collect();
        cases = (0..CASES_A_ROUND).map(nearby).collect();
    }
    gap.widest = best.map(|Divergence { merit, case, results }| {
        let hex = |lanes| probe.hex_result(lanes);
        let operands: Vec<_> = probe.hex_operands(&case);
        let words = ProbeInfo::new(probe, function.origin.clone()).arguments(&operands, mode);
        let words = shell_words(words.iter().chain(devices));
        WidestGap {
            operands,
            is_ordinary: merit.0,
            reference: hex(evaluator.evaluate(&case)),
            results: results.map(hex),
            trace: format!("foldcheck trace {words}"),
        }
    });
    Ok(gap)
}
