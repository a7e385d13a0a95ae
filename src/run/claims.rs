//! Holds each claim of a model to the unfolded results that can tell it from its alternatives.

use super::examine::Examiner;
use super::plan::Plan;
use super::rewrites::RewriteSubject;
use crate::eval::Evaluator;
use crate::model::{Model, Override};
use crate::probe::Origin;
use crate::report::{ClaimCheck, ProbeInfo};
use crate::softfloat::{Patch, Policy};
use crate::vocabulary::{Mode, Rule, Variant};

pub fn check(plan: &Plan, trials: &[RewriteSubject], mode: Mode) -> Vec<ClaimCheck> {
    if !plan.device.executes() {
        return vec![];
    }
    (0..plan.model.overrides.len()).filter_map(|at| check_one(plan, trials, mode, at)).collect()
}

/// The model with one setting of one override changed, in every possible way.
fn rivals(model: &Model, at: usize) -> Vec<Model> {
    let claimed = model.overrides[at].set;
    let is_rival = |other: &Patch| {
        let (name, value) = other.settings().remove(0);
        claimed.settings().iter().any(|setting| setting.0 == name && setting.1 != value)
    };
    let rival = |set: Patch| {
        let mut rival = model.clone();
        rival.overrides.insert(at + 1, Override { set, ..model.overrides[at].clone() });
        rival
    };
    Policy::choices().into_iter().flatten().filter(is_rival).map(rival).collect()
}

/// `None` if that override makes no claim.
fn check_one(plan: &Plan, trials: &[RewriteSubject], mode: Mode, at: usize) -> Option<ClaimCheck> {
    let claimant = &plan.model.overrides[at];
    let claim = claimant.claim.clone()?;
    let others = (0..plan.model.overrides.len()).filter(|&other| other != at);
    let elsewhere: Vec<_> = others.flat_map(|other| rivals(&plan.model, other)).collect();
    let rivals = rivals(&plan.model, at);
    let mut check = ClaimCheck {
        claim,
        source: claimant.source.clone().unwrap_or_default(),
        measured_on: claimant.measured_on.clone(),
        confirming: 0,
        refuting: 0,
        counterexample: None,
    };
    // A compound probe, or one with constants, would test the compiler and not the chip.
    let is_bare = |trial: &&RewriteSubject| {
        let probe = trial.probe;
        trial.wanted
            && probe.ops().count() == 1
            && crate::probe::OpaqueForm::of(probe).is_none()
            && !probe.needs_subgroups()
    };
    for RewriteSubject { probe, cases, runtime, .. } in trials.iter().filter(is_bare) {
        let evaluator = |model| Evaluator::new(probe, model, Variant::Runtime, mode);
        let claimed = evaluator(&plan.model);
        let is_exact = super::predict::is_predictable(&claimed)
            || probe.ops().any(|op| claimant.operations.contains(&op));
        let is_claimed = |(_, step)| claimant.matches(step, Variant::Runtime, mode);
        if !is_exact || !claimed.function.applied().any(is_claimed) {
            continue;
        }
        let rivals: Vec<_> = rivals.iter().map(evaluator).collect();
        // A result that another claim's failure would explain as well refutes neither.
        let suspects =
            std::cell::LazyCell::new(|| elsewhere.iter().map(evaluator).collect::<Vec<_>>());
        let has_another_cause =
            |case, got| suspects.iter().any(|other| other.evaluate(case) == got);
        let examiner = std::cell::LazyCell::new(|| {
            Examiner::new(probe, (Variant::Runtime, mode), &plan.model, &plan.device)
        });
        for (case, actual) in cases.iter().zip(*runtime) {
            let predicted = claimed.evaluate(case);
            let Some(got) = actual.exact_bits() else {
                continue;
            };
            let mut others =
                rivals.iter().map(|rival| rival.evaluate(case)).filter(|other| *other != predicted);
            if got == predicted {
                check.confirming += u64::from(others.next().is_some());
            } else if others.any(|other| other == got) && !has_another_cause(case, got) {
                let examined = examiner.examine(case, actual.clone(), None, None);
                // There a compiler may give anything, which says nothing of the chip.
                if examined.judgement.rule == Some(Rule::OutsideDomain) {
                    continue;
                }
                check.refuting += 1;
                check.counterexample.get_or_insert_with(|| {
                    let example = examiner.example(case, &examined);
                    let info = ProbeInfo::new(probe, Origin::Catalogue(probe.name.clone()));
                    info.replay(Variant::Runtime, mode, &example, plan.settings.for_replay())
                });
            }
        }
    }
    Some(check)
}
