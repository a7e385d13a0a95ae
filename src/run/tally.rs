//! Gathers the results of one `probe/type/variant/mode` into its findings and its cell.
//!
//! Only fixed cases reach what a baseline pins, so that no seed can change it.

use super::batching::Setup;
use super::examine::{Examined, Examiner};
use crate::device::may_be_reset;
use crate::error::Result;
use crate::float::Value;
use crate::ir::Case;
use crate::judge::Judgement;
use crate::operands::complexity;
use crate::probe::Probe;
use crate::report::{
    Cell, Departures, Example, Finding, InputDigest, Report, ResultDigest, Sample, Summary,
};
use crate::search::halves;
use crate::vocabulary::{CaseResult, Cause, Difference, Outcome, Variant, Verdict};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The example that stands for some results: the worst verdict, then a fixed case, then the simplest.
#[derive(Default)]
pub struct BestExample {
    pub best: Option<(Case, Examined)>,
    merit: Option<(Option<Verdict>, bool, Reverse<u32>)>,
}

impl BestExample {
    /// Returns whether the result became the example.
    pub fn offer(
        &mut self,
        examiner: &Examiner,
        case: &[u64],
        examined: &Examined,
        fixed: bool,
    ) -> bool {
        let merit =
            Some((examined.judgement.verdict, fixed, Reverse(complexity(&examiner.probe, case))));
        let better = merit > self.merit;
        if better {
            *self = Self { best: Some((case.into(), examined.clone())), merit };
        }
        better
    }
}

#[derive(Default)]
pub struct CauseTally {
    pub count: u64,
    pub splits: u64,
    violations: u64,
    undecided: u64,
    pub max_ulp: Option<u64>,
    best_example: BestExample,
    /// The cases that went down with a crash or with bad code, of which any may be the cause.
    bystanders: Vec<Case>,
}

/// Whether the cases that share a shader or a wave get this outcome from one of them.
pub fn takes_others_down(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Crash | Outcome::BadCode)
}

/// Runs cases again in a shader of their own, or gives no result.
type Rerun<'a> = &'a mut dyn FnMut(&[Case]) -> Result<Vec<Examined>>;

/// One of some cases that fails by itself, if halving them leads to one.
fn culprit(
    mut cases: Vec<Case>,
    outcome: Outcome,
    alone: Rerun,
) -> Result<Option<(Case, Examined)>> {
    let mut failing = |cases: &[Case]| {
        let results = cases.iter().cloned().zip(alone(cases)?);
        let fails =
            |examined: &Examined| examined.is_violation() && examined.judgement.outcome == outcome;
        Ok(results.filter(|(_, examined)| fails(examined)).collect::<Vec<_>>())
    };
    while cases.len() > 1 {
        let [first, second] = halves(&cases);
        let found = failing(first)?;
        let found = if found.is_empty() { failing(second)? } else { found };
        cases = found.into_iter().map(|(case, _)| case).collect();
    }
    if cases.is_empty() { Ok(None) } else { failing(&cases).map(|mut found| found.pop()) }
}

/// The finding of one violation that showed in a shader of its own, with nothing blamed yet.
pub fn lone_violation(
    probe: &Probe,
    (variant, mode): Setup,
    cause: Cause,
    judgement: Judgement,
    example: Example,
) -> Finding {
    Finding {
        id: probe.id().cell(variant, mode).finding(cause).to_string(),
        probe: probe.name.clone(),
        ty: probe.ty,
        variant,
        mode,
        outcome: judgement.outcome,
        difference: judgement.difference,
        verdict: judgement.verdict,
        rule: judgement.rule,
        blame: None,
        count: 1,
        splits: 0,
        violations: 1,
        undecided: 0,
        max_ulp: judgement.ulp,
        held_alone: Some(true),
        unpinned: false,
        listed: None,
        example,
    }
}

pub struct Tally<'a> {
    examiner: &'a Examiner,
    pub summary: Summary,
    groups: BTreeMap<Cause, CauseTally>,
    pub input_digest: InputDigest,
    pub result_digest: ResultDigest,
    /// Of the fixed cases: how many gave a value, and how many have each cause.
    values: u64,
    causes: BTreeMap<Cause, u64>,
    /// Each with its complexity.
    samples: BTreeMap<Cause, (u32, Sample)>,
    /// For a user's function, each result that is not the reference's, with the places of its cases.
    pub keeps_departures: bool,
    departures: BTreeMap<String, Vec<usize>>,
}

impl Summary {
    pub(super) fn count(&mut self, variant: Variant, examined: &Examined, count: u64) {
        let judgement = &examined.judgement;
        // An undefined operand has no reference to differ from, and so fails no bitwise check.
        if variant == Variant::Undef && !examined.is_violation() && judgement.verdict.is_some() {
            return *self.verdicts.entry(Verdict::Unspecified).or_default() += count;
        }
        *self.outcomes.entry(judgement.outcome).or_default() += count;
        if let Some(difference) = judgement.difference {
            *self.differences.entry(difference).or_default() += count;
            self.results += count;
            self.folded_results += count * u64::from(variant.all_constant());
        }
        if let Some(verdict) = judgement.verdict {
            *self.verdicts.entry(verdict).or_default() += count;
        }
        self.violations += count * u64::from(examined.is_violation());
        self.approximate += count * u64::from(examined.actual.is_approximate());
        self.splits += count * u64::from(examined.split_from.is_some());
        self.flaky += count * u64::from(matches!(examined.actual, CaseResult::Flaky(..)));
    }
}

impl<'a> Tally<'a> {
    pub fn new(examiner: &'a Examiner) -> Self {
        Self {
            examiner,
            summary: Summary::default(),
            groups: BTreeMap::new(),
            input_digest: InputDigest::new(&examiner.probe),
            result_digest: ResultDigest::default(),
            values: 0,
            causes: BTreeMap::new(),
            samples: BTreeMap::new(),
            keeps_departures: false,
            departures: BTreeMap::new(),
        }
    }

    /// Puts the fixed case at `index`, and its result, into the digests that a baseline pins.
    pub fn pin(&mut self, index: usize, case: &[u64], examined: &Examined) {
        let probe = &self.examiner.probe;
        let Judgement { outcome, difference, .. } = examined.judgement;
        self.input_digest.add_case(case);
        // An undefined operand may give other bits each time, and poison with each compiler.
        if examined.is_open || (self.examiner.variant == Variant::Undef && !examined.is_violation())
        {
            return;
        }
        let value = examined.actual.bits().map(|lanes| Value { ty: probe.result(), lanes });
        match value {
            Some(value) => self.result_digest.add_value(value.bits()),
            None => self.result_digest.add_outcome(outcome),
        }
        if self.keeps_departures && difference != Some(Difference::None) {
            let result = value.map_or(outcome.to_string(), |value| value.hex().to_string());
            self.departures.entry(result).or_default().push(index);
        }
        self.offer_sample(case, examined);
    }

    /// Keeps the simplest case of each cause, so that a later run can be told what it gave.
    fn offer_sample(&mut self, case: &[u64], examined: &Examined) {
        let Some(cause) = examined.cause().filter(|&cause| Sample::is_kept_for(cause)) else {
            return;
        };
        let rank = complexity(&self.examiner.probe, case);
        if self.samples.get(&cause).is_some_and(|&(simplest, _)| simplest <= rank) {
            return;
        }
        let result = self.examiner.probe.result();
        let bits = |lanes| Value { ty: result, lanes }.bits().to_vec();
        let sample = Sample {
            case: case.into(),
            reference: bits(examined.judgement.reference),
            bits: examined.actual.bits().map(bits),
        };
        self.samples.insert(cause, (rank, sample));
    }

    /// Adds `count` results like this one, and returns their group if they belong to a finding.
    pub fn add(
        &mut self,
        case: &[u64],
        examined: &Examined,
        fixed: bool,
        count: u64,
    ) -> Option<&mut CauseTally> {
        self.summary.count(self.examiner.variant, examined, count);
        self.values += count * u64::from(fixed && examined.actual.bits().is_some());
        let cause = examined.cause()?;
        if fixed
            && ![Cause::Split, Cause::Undecided].contains(&cause)
            && (self.examiner.variant != Variant::Undef || examined.is_violation())
        {
            *self.causes.entry(cause).or_default() += count;
        }
        let group = self.groups.entry(cause).or_default();
        group.count += count;
        group.splits += count * u64::from(examined.split_from.is_some());
        group.violations += count * u64::from(examined.is_violation());
        group.undecided += count * u64::from(examined.judgement.is_undecided());
        group.max_ulp = group.max_ulp.max(examined.judgement.ulp);
        group.best_example.offer(self.examiner, case, examined, fixed);
        if examined.is_violation() && takes_others_down(examined.judgement.outcome) {
            group.bystanders.push(case.into());
        }
        Some(group)
    }

    /// A hang or a lost device has already been narrowed to its probe, and is not risked once more.
    pub fn finish(self, report: &mut Report, alone: Rerun) -> Result<()> {
        let Examiner { probe, variant, mode, .. } = self.examiner;
        for (cause, mut group) in self.groups {
            let is_pinned = group.best_example.merit.is_some_and(|(_, is_fixed, _)| is_fixed);
            let Some((mut case, mut examined)) = group.best_example.best else { continue };
            let outcome = examined.judgement.outcome;
            let mut held_alone = None;
            let note = examined.actual.note().unwrap_or_default();
            if examined.is_violation() && !may_be_reset(outcome, &note) {
                let again = alone(std::slice::from_ref(&case))?.pop();
                // It may take other cases to show that no chip is right.
                held_alone = again
                    .filter(|again| !again.judgement.is_undecided())
                    .map(|again| again.is_violation());
            }
            if held_alone == Some(false) && takes_others_down(outcome) {
                group.bystanders.sort_by_cached_key(|case| complexity(probe, case));
                if let Some(found) = culprit(group.bystanders, outcome, alone)? {
                    ((case, examined), held_alone) = (found, Some(true));
                }
            }
            let mut example = self.examiner.example(&case, &examined);
            if outcome == Outcome::Timeout && variant.is_folded() && group.count > 1 {
                let doubt = ", with these constants or with others beside them";
                example.note = example.note.map(|why| why + doubt);
            }
            report.findings.push(Finding {
                blame: examined.blame,
                count: group.count,
                splits: group.splits,
                violations: group.violations,
                undecided: group.undecided,
                max_ulp: group.max_ulp,
                held_alone,
                unpinned: examined.is_violation() && !is_pinned,
                ..lone_violation(probe, self.examiner.setup(), cause, examined.judgement, example)
            });
        }
        let is_flaky = self.causes.contains_key(&Cause::Flaky);
        report.cells.push(Cell {
            id: probe.id().cell(*variant, *mode),
            input_digest: self.input_digest.finish(),
            result_digest: if is_flaky {
                ResultDigest::FLAKY.into()
            } else {
                self.result_digest.finish()
            },
            values: self.values,
            causes: self.causes,
            departures: Departures::new(&self.departures),
            samples: self.samples.into_iter().map(|(cause, (_, sample))| (cause, sample)).collect(),
        });
        report.summary.absorb(&self.summary);
        Ok(())
    }
}
