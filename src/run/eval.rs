//! `eval`: a few cases of one probe, through each variant.

use super::against::{Agreement, Forms, Kinds};
use super::examine::{Examined, Examiner};
use super::experiment::{ControlRuns, Experiment, Subject, examine_alone};
use super::rewrites::{Trial, study};
use super::tally::takes_others_down;
use super::validity::invalid_spirv;
use crate::device::{Device, Executor, Fault, Listing};
use crate::error::Result;
use crate::float::{Lanes, Value};
use crate::model::{Evaluator, Model};
use crate::operands::{Expected, edge_cases};
use crate::probe::{Case, Entry, Origin, Probe};
use crate::report::{Against, Applied, EvalCase, EvalResult, Evaluation, ProbeInfo, Summary, Tool};
use crate::shader::Batch;
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant, Verdict};
use std::sync::Arc;

/// So many cases that crashed together are each tried alone, to see which of them are the cause.
const MOST_RETRIES: usize = 200;

pub struct EvalRequest {
    pub probe: Arc<Probe>,
    pub origin: Origin,
    pub model: Model,
    pub cases: Vec<Case>,
    /// Empty, or what each case should give by another authority.
    pub expected: Vec<Expected>,
    pub ways: Vec<(Variant, Mode)>,
    pub isa: bool,
}

impl EvalRequest {
    pub fn evaluate(&self, device: &mut dyn Device) -> Result<Evaluation> {
        let probe = &self.probe;
        let info = device.info().clone();
        let mut cases = self.blank_cases();
        let mut summary = Summary::default();
        for ways in self.ways.chunk_by(|a, b| a.1 == b.1) {
            let variants: Vec<_> = ways.iter().map(|way| way.0).collect();
            let subjects =
                &[Subject::new(probe, &variants, &self.cases, ControlRuns::UnfoldedAndTwin)];
            let experiment = Experiment { subjects, mode: ways[0].1, model: &self.model };
            experiment.run(device, |results, device| {
                let way = (results.examiner.variant, results.examiner.mode);
                let mut retries = if cases.len() > 1 { MOST_RETRIES } else { 0 };
                for ((case, mut examined), shown) in results.examined.zip(&mut cases) {
                    if takes_others_down(examined.judgement.outcome) && retries > 0 {
                        retries -= 1;
                        let (case, controls) =
                            (std::slice::from_ref(case), ControlRuns::for_splits(way.0));
                        examined = examine_alone(probe, way, &self.model, case, controls, device)?
                            .remove(0);
                    }
                    summary.count(results.examiner.variant, &examined, 1);
                    let mut result = self.result(results.examiner, case, &examined, device)?;
                    result.reference.take_if(|own| *own == shown.reference);
                    shown.results.push(result);
                }
                Ok(())
            })?;
        }
        let invalid_spirv = self
            .ways
            .iter()
            .find_map(|&(variant, mode)| invalid_spirv(probe, variant, mode, &info));
        summary.add_violations(invalid_spirv.iter().len() as u64);
        let mismatches = cases.iter().filter(|case| case.expected_matches == Some(false)).count();
        Ok(Evaluation {
            format: crate::files::FORMAT,
            names: probe.params.iter().map(|param| param.name.clone()).collect(),
            probe: ProbeInfo::new(probe, self.origin.clone()),
            model: self.model.name.clone(),
            tool: Tool::this(),
            device: info,
            summary,
            expected_mismatches: (!self.expected.is_empty()).then_some(mismatches),
            expected_note: self.expected.iter().find_map(|expected| expected.exception),
            cases,
            rewrites: vec![],
            against: None,
            invalid_spirv,
        })
    }

    fn result(
        &self,
        examiner: &Examiner,
        case: &Case,
        examined: &Examined,
        device: &mut dyn Device,
    ) -> Result<EvalResult> {
        let variant = examiner.variant;
        let mode = examiner.mode;
        let example = examiner.example(case, examined);
        let judgement = examined.judgement;
        let (isa, no_isa) = self.code(device, (variant, mode), case, &examined.actual)?;
        let is_prediction = device.info().executor() == Executor::ConstantReader;
        Ok(EvalResult {
            variant,
            mode,
            outcome: judgement.outcome,
            reference: example.bits.is_some().then_some(example.reference),
            bits: example.bits,
            difference: judgement.difference,
            ulp: judgement.ulp,
            verdict: judgement.verdict,
            rule: judgement.rule,
            section: judgement.rule.map(|rule| rule.section()),
            blame: examined.blame,
            permitted: example.permitted,
            split: examined.split_from.is_some(),
            approximate: example.approximate,
            predicted: if is_prediction { example.runtime } else { None },
            note: example.note.or(no_isa),
            isa,
        })
    }

    /// The reference shown is that of the first variant and mode.
    fn blank_cases(&self) -> Vec<EvalCase> {
        let (variant, mode) = self.ways[0];
        let evaluator = Evaluator::new(&self.probe, &self.model, variant, mode);
        let ty = self.probe.result();
        let blank = |(at, case): (usize, &Case)| {
            let reference = evaluator.evaluate(case);
            let expected = self.expected.get(at);
            // TestFloat's NaNs are those of whichever machine it was built for.
            let both_nan = |other: &Lanes| {
                ty.scalar
                    .format()
                    .is_some_and(|format| format.is_nan(other[0]) && format.is_nan(reference[0]))
            };
            EvalCase {
                operands: self.probe.operands(case).iter().map(Value::hex).collect(),
                reference: Value { ty, lanes: reference }.hex(),
                poison: matches!(evaluator.evaluate_function(case), Some(Ok(own)) if own.is_open()),
                expected: expected.map(|expected| Value { ty, lanes: expected.lanes }.hex()),
                expected_matches: expected
                    .filter(|expected| expected.exception.is_none())
                    .map(|expected| expected.lanes == reference || both_nan(&expected.lanes)),
                results: vec![],
            }
        };
        self.cases.iter().enumerate().map(blank).collect()
    }

    /// A result's machine code, or why there is none.
    fn code(
        &self,
        device: &mut dyn Device,
        (variant, mode): (Variant, Mode),
        case: &Case,
        actual: &CaseResult,
    ) -> Result<(Option<Box<Listing>>, Option<String>)> {
        if !self.isa
            || !matches!(
                actual.outcome(),
                Outcome::Value | Outcome::NotExecuted | Outcome::NotWritten | Outcome::BadCode
            )
        {
            return Ok((None, None));
        }
        match device.listings(&Batch::of(&self.probe, variant, mode, vec![case.clone()])) {
            Ok(mut listings) => Ok((listings.pop().map(Box::new), None)),
            Err(Fault::Batch(_, why)) if self.ways[0] == (variant, mode) => Ok((None, Some(why))),
            Err(Fault::Batch(..)) => Ok((None, None)),
            Err(Fault::Fatal(error)) => Err(error),
        }
    }

    /// Adds another form's results for the same cases, and where the two part.
    pub fn add_against(
        &self,
        (other, origin): (Probe, Origin),
        ignores_nan_bits: bool,
        device: &mut dyn Device,
        evaluation: &mut Evaluation,
    ) -> Result<()> {
        let model = self.model.clone();
        let cases = self.cases.clone();
        let ways = self.ways.clone();
        let second = Self {
            probe: other.into(),
            origin,
            model,
            cases,
            expected: vec![],
            ways,
            isa: self.isa,
        };
        let forms = Forms::new(
            [self.probe.clone(), second.probe.clone()],
            self.ways[0],
            &self.model,
            device.info(),
            ignores_nan_bits,
        );
        let mut kinds = Kinds::default();
        let mut count = 0;
        for (case, agreement) in self.cases.iter().zip(forms.compare(&self.cases, device)?) {
            kinds.undecided += u64::from(matches!(agreement, Agreement::Undecided));
            if let Some(disagreement) = agreement.disagreement() {
                count += 1;
                kinds.add(&self.probe, case, disagreement, 1);
            }
        }
        let own = second.evaluate(device)?;
        evaluation.summary.absorb(&Summary { disagreements: Some(count), ..own.summary.clone() });
        let equality = kinds.equality([&self.probe, &second.probe], ignores_nan_bits, false);
        evaluation.against = Some(Box::new(Against { evaluation: own, count, equality }));
        Ok(())
    }

    /// Adds the entry's rewrites that a compile-only target's machine code shows.
    pub fn add_rewrites(
        &self,
        entry: &Entry,
        device: &mut dyn Device,
        evaluation: &mut Evaluation,
    ) -> Result<()> {
        let cases = edge_cases(&self.probe, 2800);
        let mut found = vec![];
        let trial = [Trial {
            entry,
            probe: &self.probe,
            cases: &cases,
            runtime: &[],
            opaque: &[],
            wanted: true,
        }];
        for ways in self.ways.chunk_by(|a, b| a.1 == b.1) {
            found.extend(study(&trial, ways[0].1, device)?.rewrites);
        }
        found.retain(|rewrite| rewrite.applied == Applied::Yes);
        let forbidden = found.iter().filter(|rewrite| rewrite.verdict == Verdict::Violation);
        evaluation.summary.add_violations(forbidden.count() as u64);
        evaluation.rewrites = found;
        Ok(())
    }
}
