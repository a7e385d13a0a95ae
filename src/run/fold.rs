//! Checks that the target of a user's fold refines its source. This needs no device.

use super::batching::Setup;
use super::tally::lone_violation;
use crate::eval::Evaluator;
use crate::ir::{Case, Opcode};
use crate::judge::{Counterexample, Judgement, Refinement};
use crate::operands::{
    Cases, boundary_cases, complexity, function_cases, generator, ordinary_cases, random_cases,
};
use crate::probe::Probe;
use crate::report::{Example, Finding, FunctionResult, FunctionStatus, Report, Settings};
use crate::softfloat::Policy;
use crate::vocabulary::{Cause, Level, Mode, Outcome, Rule, Variant, Verdict};
use itertools::Itertools;
use std::sync::Arc;

pub enum FoldVerdict {
    /// On so many cases for which the source is defined.
    Refines(u64),
    Violation(Box<Finding>),
    Undecided(String),
}

impl FoldVerdict {
    /// Adds it to what became of the target on the device.
    pub fn record(self, function: &mut FunctionResult, report: &mut Report) {
        match self {
            Self::Refines(cases) => function.refining_cases = Some(cases),
            Self::Undecided(_) if function.status == FunctionStatus::Violation => {}
            Self::Undecided(why) => {
                function.status = FunctionStatus::Undecided;
                function.why = Some(format!("the fold was not judged: {why}"));
            }
            Self::Violation(finding) => {
                (function.status, function.why) = (FunctionStatus::Violation, None);
                (function.finding, function.code) = (Some(finding.id.clone()), None);
                report.summary.add_violations(1);
                report.findings.push(*finding);
            }
        }
    }
}

/// Each form's constants and comparisons suggest operands. Nothing is compiled for them, so there can be many.
fn cases(forms: [&Probe; 2], settings: &Settings) -> Vec<Case> {
    let count = settings.level.pick([2_000, 20_000, 200_000]);
    let mut rng = generator(settings.seed, "refinement");
    let mut all =
        [ordinary_cases(forms[1], &mut rng, count), random_cases(forms[1], &mut rng, count)]
            .concat();
    let level = settings.level.max(Level::Standard);
    for form in forms {
        let Cases { fixed, random, extra } =
            function_cases(form, Variant::Runtime, level, settings.seed);
        all.extend([fixed, random, extra, boundary_cases(form, level)].concat());
    }
    all.into_iter().unique().collect()
}

/// The same function where one operand is poison.
fn with_poison(form: &Probe, operand: usize) -> Probe {
    let mut changed = form.clone();
    for leaf in &mut Arc::make_mut(&mut changed.body).instructions {
        if matches!(leaf.opcode, Opcode::Input(input) if form.operand_of(input) == operand) {
            leaf.opcode = Opcode::Poison;
        }
    }
    changed
}

/// A case, with the operand of it that makes the target poison and not the source if it is poison itself.
fn spreading_poison(forms: [&Probe; 2], mode: Mode, cases: &[Case]) -> Option<(Case, usize)> {
    const MOST_CASES: usize = 1000;
    (0..forms[1].params.len()).find_map(|operand| {
        let [source, target] = forms.map(|form| with_poison(form, operand));
        let refinement = Refinement::new([&source, &target], mode)?;
        let spreads =
            |case: &&Case| matches!(refinement.counterexample(case), Some(Counterexample::Poison));
        let some = cases.iter().step_by(cases.len().div_ceil(MOST_CASES));
        Some((some.filter(spreads).min_by_key(|case| complexity(&target, case))?.clone(), operand))
    })
}

/// The source takes the target's operands. `setup` names the cell that a finding belongs to.
pub fn check_fold(
    forms @ [source, target]: [&Probe; 2],
    setup: Setup,
    settings: &Settings,
) -> FoldVerdict {
    let refinement = Refinement::new(forms, setup.1).expect("both are LLVM IR");
    let [before, after] = forms.map(|form| Evaluator::of(&form.body, setup.1, |_| Policy::IEEE));
    let (mut defined, mut doubt, mut wrong) = (0, None, vec![]);
    let all: Vec<_> =
        cases(forms, settings).into_iter().map(|case| forms[1].confined(case)).collect();
    for case in all.iter().cloned() {
        let Ok(execution) = before.evaluation(&case) else { continue };
        if execution.is_undefined && source.body.has_indexing() {
            doubt = Some("its source may reach past the elements that an argument is given");
        }
        if execution.is_open() {
            continue;
        }
        match refinement.counterexample(&case) {
            Some(Counterexample::Value(bits)) => wrong.push((case, Some(bits))),
            Some(Counterexample::Poison) => wrong.push((case, None)),
            Some(Counterexample::Unbounded(_)) => {
                doubt = Some("it is far from its source, which promises no bound")
            }
            None if after.evaluation(&case).is_err() => {
                doubt = Some("its loop does not end where its source's does")
            }
            None => defined += 1,
        }
    }
    let mut note = None;
    if wrong.is_empty()
        && let Some((case, operand)) = spreading_poison(forms, setup.1, &all)
    {
        note =
            Some(format!("this is with poison in the place of `{}`", target.params[operand].name));
        wrong.push((case, None));
    }
    let count = wrong.len() as u64;
    // Another NaN says less than another number.
    let is_nan = |case: &Case| source.result().scalar.is_nan(before.evaluate(case)[0]);
    let simplest =
        wrong.into_iter().min_by_key(|(case, _)| (is_nan(case), complexity(target, case)));
    let Some((case, bits)) = simplest else {
        let doubt =
            doubt.or((defined == 0).then_some("its source is poison or undefined for every case"));
        return doubt
            .map_or(FoldVerdict::Refines(defined), |why| FoldVerdict::Undecided(why.into()));
    };
    let reference = before.evaluate(&case);
    let (verdict, rule) = (Some(Verdict::Violation), Some(Rule::LlvmRefinement));
    let judgement = Judgement { verdict, rule, ..Judgement::blank(Outcome::Value, reference) };
    let example = Example {
        operands: target.hex_operands(&case),
        reference: target.hex_result(reference),
        bits: bits.map(|bits| target.hex_result(bits)),
        runtime: None,
        approximate: false,
        permitted: None,
        note,
    };
    let finding = lone_violation(target, setup, Cause::NotRefined, judgement, example);
    FoldVerdict::Violation(Box::new(Finding { count, held_alone: None, ..finding }))
}
