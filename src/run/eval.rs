//! `eval`: a few cases of one probe, through each variant.

use super::batching::ask;
use super::examine::Examiner;
use super::predict::Prediction;
use super::rewrites::{Trial, study};
use crate::device::{Device, Fault, Listing};
use crate::error::Result;
use crate::float::{Lanes, Value};
use crate::model::{Evaluator, Model};
use crate::operands::edge_cases;
use crate::probe::{Case, Entry, Origin, Probe};
use crate::report::{
    Applied, EvalCase, EvalResult, Evaluation, ProbeInfo, RewriteUse, Summary, Tool,
};
use crate::shader::Batch;
use crate::terms::{Answer, Mode, Outcome, Variant};
use std::sync::Arc;

pub struct Question {
    pub probe: Arc<Probe>,
    pub origin: Origin,
    pub model: Model,
    pub cases: Vec<Case>,
    /// Empty, or what each case should give by another authority.
    pub expected: Vec<Lanes>,
    pub ways: Vec<(Variant, Mode)>,
    pub isa: bool,
}

impl Question {
    pub fn answer(&self, device: &mut dyn Device) -> Result<Evaluation> {
        let (probe, info) = (&self.probe, device.info().clone());
        let (mut cases, mut summary) = (self.blank_cases(), Summary::default());
        for ways in self.ways.chunk_by(|a, b| a.1 == b.1) {
            let mode = ways[0].1;
            let runtime = ask(device, probe, Variant::Runtime, mode, &self.cases)?;
            let opaque = match probe
                .opaque_twin()
                .filter(|twin| !info.compile_only && twin.probe.params.len() <= 16)
            {
                Some(twin) => {
                    let cases: Vec<_> = self.cases.iter().map(|case| twin.case(case)).collect();
                    ask(device, &twin.probe.into(), Variant::Runtime, mode, &cases)?
                }
                None => vec![],
            };
            let prediction = Prediction::new(probe, mode, device)?;
            for &(variant, _) in ways {
                let examiner = Examiner::new(probe, variant, mode, &self.model, &info)
                    .predicting(prediction.clone());
                let answers = if variant == Variant::Runtime {
                    runtime.clone()
                } else {
                    ask(device, probe, variant, mode, &self.cases)?
                };
                for (at, answer) in answers.into_iter().enumerate() {
                    let examined =
                        examiner.examine(&self.cases[at], answer, runtime.get(at), opaque.get(at));
                    summary.count(variant, &examined, 1);
                    let (example, judgement) =
                        (examiner.example(&self.cases[at], &examined), examined.judgement);
                    let (isa, no_isa) = self.code(device, (variant, mode), at, &examined.answer)?;
                    let reference = Some(example.reference)
                        .filter(|own| *own != cases[at].reference && example.bits.is_some());
                    cases[at].results.push(EvalResult {
                        variant,
                        mode,
                        outcome: judgement.outcome,
                        bits: example.bits,
                        reference,
                        difference: judgement.difference,
                        ulp: judgement.ulp,
                        verdict: judgement.verdict,
                        rule: judgement.rule,
                        section: judgement.rule.map(|rule| rule.section()),
                        blame: examined.blame,
                        split: examined.split_from.is_some(),
                        predicted: example.runtime.filter(|_| info.compile_only),
                        note: example.note.or(no_isa),
                        isa,
                    });
                }
            }
        }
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
            cases,
            rewrites: vec![],
        })
    }

    /// The reference shown is that of the first variant and mode.
    fn blank_cases(&self) -> Vec<EvalCase> {
        let (variant, mode) = self.ways[0];
        let (evaluator, ty) =
            (Evaluator::new(&self.probe, &self.model, variant, mode), self.probe.result());
        let blank = |(at, case): (usize, &Case)| {
            let (reference, expected) = (evaluator.evaluate(case), self.expected.get(at));
            // TestFloat's NaNs are those of whichever machine it was built for.
            let both_nan = |other: &Lanes| {
                ty.scalar
                    .format()
                    .is_some_and(|format| format.is_nan(other[0]) && format.is_nan(reference[0]))
            };
            EvalCase {
                operands: self.probe.operands(case).iter().map(Value::hex).collect(),
                reference: Value { ty, lanes: reference }.hex(),
                expected: expected.map(|&lanes| Value { ty, lanes }.hex()),
                expected_matches: expected
                    .map(|expected| *expected == reference || both_nan(expected)),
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
        at: usize,
        answer: &Answer,
    ) -> Result<(Option<Box<Listing>>, Option<String>)> {
        if !self.isa
            || !matches!(
                answer.outcome(),
                Outcome::Value | Outcome::NotExecuted | Outcome::NotWritten
            )
        {
            return Ok((None, None));
        }
        match device.listings(&Batch::of(&self.probe, variant, mode, vec![self.cases[at].clone()]))
        {
            Ok(mut listings) => Ok((listings.pop().map(Box::new), None)),
            Err(Fault::Batch(_, why)) => {
                Ok((None, Some(why).filter(|_| self.ways[0] == (variant, mode))))
            }
            Err(Fault::Fatal(error)) => Err(error),
        }
    }

    /// The entry's rewrites that a compile-only target's machine code shows.
    pub fn rewrites(&self, entry: &Entry, device: &mut dyn Device) -> Result<Vec<RewriteUse>> {
        let (cases, mut found) = (edge_cases(&self.probe, 2800), vec![]);
        let trial = [Trial {
            entry,
            probe: &self.probe,
            cases: &cases,
            runtime: &[],
            opaque: &[],
            wanted: true,
        }];
        for ways in self.ways.chunk_by(|a, b| a.1 == b.1) {
            found.extend(study(&trial, ways[0].1, device)?.0);
        }
        found.retain(|rewrite| rewrite.applied == Applied::Yes);
        Ok(found)
    }
}
