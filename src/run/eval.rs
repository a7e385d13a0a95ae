//! Implements `eval`, which runs a few cases of one probe through each variant.

use super::against::{Equivalence, Forms, Kinds};
use super::batching::{Setup, listing};
use super::examine::{Examined, Examiner};
use super::experiment::{ControlRuns, Experiment, Subject, examine_alone};
use super::rewrites::{RewriteSubject, study};
use super::tally::takes_others_down;
use super::validity::invalid_spirv;
use crate::device::{Device, Executor};
use crate::error::Result;
use crate::eval::Evaluator;
use crate::float::{Lanes, Value};
use crate::ir::Case;
use crate::judge::{Judge, Standard};
use crate::model::Model;
use crate::operands::{Expected, edge_cases};
use crate::probe::{Entry, Origin, Probe};
use crate::report::{Against, Applied, EvalCase, EvalResult, Evaluation, ProbeInfo, Summary, Tool};
use crate::vocabulary::{Outcome, Variant, Verdict};
use std::sync::Arc;

/// So many cases that crashed together are each tried alone, to see which of them are the cause.
const MOST_RETRIES: usize = 200;

/// A longer table is shown without what is permitted of each case.
const MOST_RANGES: usize = 10_000;

#[derive(Clone)]
pub struct EvalRequest {
    pub probe: Arc<Probe>,
    pub origin: Origin,
    pub model: Model,
    pub cases: Vec<Case>,
    /// Empty, or what each case should give by another authority.
    pub expected: Vec<Expected>,
    pub setups: Vec<Setup>,
    pub isa: bool,
}

impl EvalRequest {
    pub fn evaluate(&self, device: &mut dyn Device) -> Result<Evaluation> {
        let probe = &self.probe;
        let info = device.info().clone();
        let mut cases = self.blank_cases(info.standard());
        let mut summary = Summary::default();
        for setups in self.setups.chunk_by(|a, b| a.1 == b.1) {
            let variants: Vec<_> = setups.iter().map(|setup| setup.0).collect();
            let subjects =
                &[Subject::new(probe, &variants, &self.cases, ControlRuns::UnfoldedAndOpaque)];
            let experiment = Experiment { subjects, mode: setups[0].1, model: &self.model };
            experiment.run(device, |results, device| {
                let setup = results.examiner.setup();
                let mut retries = if cases.len() > 1 { MOST_RETRIES } else { 0 };
                for ((case, mut examined), shown) in results.examined.zip(&mut cases) {
                    if takes_others_down(examined.judgement.outcome) && retries > 0 {
                        retries -= 1;
                        let (case, controls) =
                            (std::slice::from_ref(case), ControlRuns::for_splits(setup.0));
                        examined =
                            examine_alone(probe, setup, &self.model, case, controls, device)?
                                .remove(0);
                    }
                    summary.count(results.examiner.variant, &examined, 1);
                    let mut result = self.result(results.examiner, case, &examined, device)?;
                    result.reference.take_if(|reference| *reference == shown.reference);
                    shown.results.push(result);
                }
                Ok(())
            })?;
        }
        let invalid_spirv =
            self.setups.iter().find_map(|setup| invalid_spirv(probe, setup.0, setup.1, &info));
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
        let setup @ (variant, mode) = examiner.setup();
        let example = examiner.example(case, examined);
        let judgement = examined.judgement;
        let has_code = matches!(
            examined.actual.outcome(),
            Outcome::Value | Outcome::NotExecuted | Outcome::NotWritten | Outcome::BadCode
        );
        let code = if self.isa && has_code {
            listing(device, setup, &self.probe, case)?
        } else {
            Ok(None)
        };
        // Why there is no code is said once.
        let no_isa = code.as_ref().err().filter(|_| self.setups[0] == setup).cloned();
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
            section: judgement.rule.map(|rule| rule.section_for(self.probe.traits().is_spirv)),
            blame: examined.blame,
            permitted: example.permitted,
            split: examined.split_from.is_some(),
            approximate: example.approximate,
            predicted: if is_prediction { example.runtime } else { None },
            note: example.note.or(no_isa),
            isa: code.unwrap_or_default().map(Box::new),
        })
    }

    /// The reference shown is that of the first variant and mode.
    fn blank_cases(&self, standard: Standard) -> Vec<EvalCase> {
        let (variant, mode) = self.setups[0];
        let evaluator = Evaluator::new(&self.probe, &self.model, variant, mode);
        let judge = (self.cases.len() <= MOST_RANGES)
            .then(|| Judge::new(&self.probe, &self.model, Variant::Runtime, mode, standard));
        let ty = self.probe.result();
        let blank = |(at, case): (usize, &Case)| {
            let reference = evaluator.evaluate(case);
            let expected = self.expected.get(at);
            // TestFloat's NaNs are those of whichever machine it was built for.
            let both_nan =
                |other: &Lanes| ty.scalar.is_nan(other[0]) && ty.scalar.is_nan(reference[0]);
            EvalCase {
                operands: self.probe.hex_operands(case),
                reference: Value { ty, lanes: reference }.hex(),
                poison: evaluator.is_open(case),
                permitted: judge.as_ref().map(|judge| judge.permitted_range(case)),
                expected: expected.map(|expected| Value { ty, lanes: expected.lanes }.hex()),
                expected_matches: expected
                    .filter(|expected| expected.exception.is_none())
                    .map(|expected| expected.lanes == reference || both_nan(&expected.lanes)),
                results: vec![],
            }
        };
        self.cases.iter().enumerate().map(blank).collect()
    }

    /// Adds another form's results for the same cases, and where the two part.
    pub fn add_against(
        &self,
        (other, origin): (Probe, Origin),
        ignores_nan_bits: bool,
        device: &mut dyn Device,
        evaluation: &mut Evaluation,
    ) -> Result<()> {
        let second = Self { probe: other.into(), origin, expected: vec![], ..self.clone() };
        let probes = [self.probe.clone(), second.probe.clone()];
        let forms =
            Forms::new(probes, self.setups[0], &self.model, device.info(), ignores_nan_bits);
        let mut kinds = Kinds::default();
        let mut count = 0;
        for (case, agreement) in self.cases.iter().zip(forms.compare(&self.cases, device)?) {
            kinds.undecided += u64::from(matches!(agreement, Equivalence::Undecided));
            if let Some(disagreement) = agreement.disagreement() {
                count += 1;
                kinds.add(&self.probe, case, disagreement, 1);
            }
        }
        let other = second.evaluate(device)?;
        evaluation.summary.absorb(&Summary { disagreements: Some(count), ..other.summary.clone() });
        let equality = kinds.equality([&self.probe, &second.probe], ignores_nan_bits, false);
        evaluation.against = Some(Box::new(Against { evaluation: other, count, equality }));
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
        let trial = [RewriteSubject::by_code(entry, &self.probe, &cases)];
        for setups in self.setups.chunk_by(|a, b| a.1 == b.1) {
            found.extend(study(&trial, setups[0].1, device)?.rewrites);
        }
        found.retain(|rewrite| rewrite.applied == Applied::Yes);
        let forbidden = found.iter().filter(|rewrite| rewrite.verdict == Verdict::Violation);
        evaluation.summary.add_violations(forbidden.count() as u64);
        evaluation.rewrites = found;
        Ok(())
    }
}
