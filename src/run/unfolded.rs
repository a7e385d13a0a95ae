//! Checks the constants that the compiler of a shader's source has folded. This needs no device.

use super::batching::Setup;
use super::tally::lone_violation;
use crate::eval::Evaluator;
use crate::judge::{Judge, Standard};
use crate::model::Model;
use crate::operands::{complexity, function_cases};
use crate::probe::Probe;
use crate::report::{Example, Finding, Settings};
use crate::vocabulary::{CaseResult, Cause, Difference, Variant, Verdict};

const NOTE: &str = "the compiler of its source folded a constant wrongly; the reference is that of the same source with its constants left unfolded";

/// The folded form's reference value is held to what the unfolded one permits.
pub fn misfolded(
    [unfolded, folded]: [&Probe; 2],
    setup: Setup,
    settings: &Settings,
) -> Option<Finding> {
    let (model, mode) = (Model::ieee(), setup.1);
    let judge = Judge::new(unfolded, &model, Variant::Runtime, mode, Standard::Vulkan);
    let evaluator = Evaluator::new(folded, &model, Variant::Runtime, mode);
    let judged = |case: Vec<u64>| {
        let actual =
            CaseResult::Bits(evaluator.evaluation(&case).ok().filter(|ran| !ran.is_open())?.lanes);
        let judgement = judge.judge(&case, &actual);
        // A compiler may fold more precisely than a device computes.
        let is_wrong = judgement.verdict == Some(Verdict::Violation)
            && judgement.difference == Some(Difference::Value);
        is_wrong.then_some((case, actual, judgement))
    };
    let cases = function_cases(folded, Variant::Runtime, settings.level, settings.seed).fixed;
    let wrong: Vec<_> =
        cases.into_iter().map(|case| folded.confined(case)).filter_map(judged).collect();
    let (case, actual, judgement) =
        wrong.iter().min_by_key(|(case, ..)| complexity(folded, case))?;
    let example = Example {
        operands: folded.hex_operands(case),
        reference: folded.hex_result(judgement.reference),
        bits: actual.bits().map(|bits| folded.hex_result(bits)),
        runtime: None,
        approximate: false,
        permitted: Some(judge.permitted(case, actual, judgement.rule)),
        note: Some(NOTE.into()),
    };
    let finding = lone_violation(folded, setup, Cause::NotRefined, *judgement, example);
    Some(Finding { count: wrong.len() as u64, held_alone: None, ..finding })
}
