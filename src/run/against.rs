//! Two forms of one function: on which operands they part, how, and what would excuse it.

use super::batching::run_parts;
use crate::device::{Device, DeviceInfo, Executor};
use crate::error::{Result, cannot_run};
use crate::float::{Format, Lanes, Value};
use crate::judge::{Breach, Classifier, Judge};
use crate::model::{Evaluator, Model};
use crate::operands::complexity;
use crate::probe::{Case, Probe};
use crate::report::{Assumption, DifferenceKind, Equality, KindExample};
use crate::shader::Part;
use crate::softfloat::OutputFlush;
use crate::vocabulary::{CaseResult, Difference, Mode, Outcome, Variant};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;
use strum::VariantArray;

pub struct Forms {
    probes: [Arc<Probe>; 2],
    judges: [Judge; 2],
    /// Each form's reference with subnormals flushed.
    flushing: [Evaluator; 2],
    classifier: Classifier,
    way: (Variant, Mode),
    ignores_nan_bits: bool,
}

/// What comparing the forms on one case shows.
pub enum Agreement {
    Equal,
    /// Only a real chip could tell.
    Undecided,
    Different(Box<Disagreement>),
}

impl Agreement {
    pub fn disagreement(self) -> Option<Disagreement> {
        if let Self::Different(own) = self { Some(*own) } else { None }
    }
}

impl From<Option<Disagreement>> for Agreement {
    fn from(found: Option<Disagreement>) -> Self {
        found.map_or(Self::Equal, |own| Self::Different(own.into()))
    }
}

/// How the forms differ on one case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Disagreement {
    /// `None` if the second form is poison, or is promised no value.
    difference: Option<Difference>,
    /// Whether the first form sets no bound here, so that the difference may be a permitted one.
    is_unbounded: bool,
    results: [Option<Lanes>; 2],
    /// Each of which would rule the case out, as a bit at its place.
    excuses: u8,
}

impl Disagreement {
    fn name(&self) -> &'static str {
        if self.is_unbounded {
            DifferenceKind::UNBOUNDED
        } else {
            self.difference.map_or("poison", Into::into)
        }
    }

    /// Of forms that differ in one shader, and not when each is compiled alone.
    pub const UNSEEN: Self = Self {
        difference: Some(Difference::Value),
        is_unbounded: false,
        results: [None, None],
        excuses: 0,
    };
}

impl Forms {
    pub fn new(
        probes: [Arc<Probe>; 2],
        (variant, mode): (Variant, Mode),
        model: &Model,
        device: &DeviceInfo,
        ignores_nan_bits: bool,
    ) -> Self {
        let judges = probes
            .each_ref()
            .map(|probe| Judge::new(probe, model, variant, mode, device.standard()));
        let flushing = judges.each_ref().map(|judge| {
            judge.evaluator().adjusted(|policy| {
                (policy.flush_inputs, policy.flush_outputs) = (true, OutputFlush::AfterRounding)
            })
        });
        let classifier = Classifier::new(judges[0].evaluator().clone(), probes[0].result());
        Self { probes, judges, flushing, classifier, way: (variant, mode), ignores_nan_bits }
    }

    /// How each case parts, if it does: on the device, or by the references where nothing executes.
    pub fn compare(&self, cases: &[Case], device: &mut dyn Device) -> Result<Vec<Agreement>> {
        for (probe, judge) in self.probes.iter().zip(&self.judges) {
            judge.evaluator().require_end(&probe.name, cases)?;
        }
        if !matches!(device.info().executor(), Executor::Device | Executor::Emulator) {
            return Ok(cases.par_iter().map(|case| self.by_reference(case).into()).collect());
        }
        let mut both = [vec![], vec![]];
        for (probe, case_results) in self.probes.iter().zip(&mut both) {
            for cases in cases.chunks(if self.way.0 == Variant::Runtime { 32_768 } else { 256 }) {
                case_results.extend(
                    run_parts(
                        device,
                        self.way,
                        &[Part { probe: probe.clone(), cases: cases.into() }],
                        |_| true,
                    )?
                    .concat(),
                );
            }
        }
        let [first, second] = both;
        cases
            .iter()
            .zip(first.into_iter().zip(second))
            .map(|(case, case_results)| self.by_results(case, case_results.into()))
            .collect()
    }

    pub fn by_reference(&self, case: &[u64]) -> Option<Disagreement> {
        let [source, target] = &self.judges;
        let first = source.evaluator().evaluate(case);
        if self.probes.iter().all(|probe| probe.ir.is_some()) {
            return match source.unrefined(target, case)? {
                Breach::Poison => self.disagreement(case, first, None),
                Breach::Value(second) => self.disagreement(case, first, Some(second)),
                Breach::Unbounded(second) => self
                    .disagreement(case, first, Some(second))
                    .map(|own| Disagreement { is_unbounded: true, ..own }),
            };
        }
        let is_open = |judge: &Judge| matches!(judge.evaluator().evaluate_function(case), Some(Ok(own)) if own.is_open());
        if is_open(source) {
            return None;
        }
        let second = if is_open(target) { None } else { Some(target.evaluator().evaluate(case)) };
        self.disagreement(case, first, second)
    }

    fn by_results(&self, case: &[u64], case_results: [CaseResult; 2]) -> Result<Agreement> {
        let source = &self.judges[0];
        let promised = self.by_reference(case);
        // Whatever bits the second form's code gives, it may promise less than the first.
        if promised.as_ref().is_some_and(|own| own.difference.is_none()) {
            return Ok(promised.into());
        } else if matches!(source.evaluator().evaluate_function(case), Some(Ok(own)) if own.is_open())
        {
            return Ok(Agreement::Equal);
        }
        let [first, second] = case_results.map(|actual| source.settled(case, actual));
        let agreement = match (first.bits(), second.bits()) {
            (Some(_), Some(_)) if first.must_equal(&second) => Agreement::Equal,
            (Some(_), Some(_)) if first.may_equal(&second, self.probes[0].result().scalar) => {
                Agreement::Undecided
            }
            (Some(own), Some(other)) => self.disagreement(case, own, Some(other)).into(),
            _ => {
                let missing = if first.outcome() == Outcome::Value { second } else { first };
                return Err(cannot_run!(
                    "one form gives no value: {}",
                    missing.note().unwrap_or(missing.outcome().to_string())
                ));
            }
        };
        // A compiler that already makes a wrong fold gives both forms the same code.
        let is_refinement = self.probes.iter().all(|probe| probe.ir.is_some());
        Ok(match (agreement, promised.filter(|own| is_refinement && !own.is_unbounded)) {
            (Agreement::Equal | Agreement::Undecided, breach @ Some(_)) => breach.into(),
            (agreement, _) => agreement,
        })
    }

    fn disagreement(
        &self,
        case: &[u64],
        first: Lanes,
        second: Option<Lanes>,
    ) -> Option<Disagreement> {
        let probe = &self.probes[0];
        let result = self.probes[0].result();

        let mut difference = None;
        if let Some(second) = second {
            let lanes =
                (0..result.lanes).map(|lane| self.classifier.name(case, lane, &first, &second).0);
            difference = lanes.max().filter(|&worst| {
                worst != Difference::None && !(self.ignores_nan_bits && worst.is_of_nan_bits())
            });
            difference?;
        }
        // As a flag on the first form would: the second is what is being justified.
        let results = first.into_iter().take(result.lanes);
        let values = probe
            .inputs()
            .zip(case.iter().copied())
            .chain(results.map(|bits| (result.scalar, bits)));
        let floats: Vec<_> =
            values.filter_map(|(scalar, bits)| Some((scalar.format()?, bits))).collect();
        let has =
            |test: fn(Format, u64) -> bool| floats.iter().any(|&(format, bits)| test(format, bits));
        let excuses = |assumption| match assumption {
            Assumption::Nnan => has(Format::is_nan),
            Assumption::Ninf => has(Format::is_infinite),
            Assumption::Nsz => difference == Some(Difference::ZeroSign),
            Assumption::Flushing => {
                (has(Format::is_subnormal)
                    || matches!(difference, Some(Difference::InputFlush | Difference::OutputFlush)))
                    && second.is_some()
                    && self.agree_when_flushed(case)
            }
        };
        let bits = Assumption::VARIANTS
            .iter()
            .map(|&assumption| u8::from(excuses(assumption)) << assumption as u8);
        Some(Disagreement {
            difference,
            is_unbounded: false,
            results: [Some(first), second],
            excuses: bits.sum(),
        })
    }

    fn agree_when_flushed(&self, case: &[u64]) -> bool {
        let flushed = |(scalar, bits): (crate::float::Scalar, u64)| match scalar.format() {
            Some(format) if format.is_subnormal(bits) => bits & format.sign_bit(),
            _ => bits,
        };
        let case: Vec<_> = self.probes[0].inputs().zip(case.iter().copied()).map(flushed).collect();
        let scalar = self.probes[0].result().scalar;
        let [first, second] = self
            .flushing
            .each_ref()
            .map(|form| form.evaluate(&case).map(|bits| flushed((scalar, bits))));
        first == second
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Row {
    count: u64,
    complexity: u32,
    case: Case,
    disagreement: Disagreement,
}

/// Partings by their kind of difference, each kind with its simplest case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kinds {
    rows: Vec<Row>,
    /// Each set of excuses that some parting has.
    excuses: BTreeSet<u8>,
    /// The cases that are not known to part, nor to agree.
    pub undecided: u64,
}

impl Kinds {
    /// `count` cases that are taken to be like this one.
    pub fn add(&mut self, probe: &Probe, case: &[u64], disagreement: Disagreement, count: u64) {
        self.excuses.extend((!disagreement.is_unbounded).then_some(disagreement.excuses));
        self.add_row(Row {
            count,
            complexity: complexity(probe, case),
            case: case.into(),
            disagreement,
        });
    }

    fn add_row(&mut self, new: Row) {
        match self.rows.iter_mut().find(|row| row.disagreement.name() == new.disagreement.name()) {
            Some(row) if (new.complexity, &new.case) < (row.complexity, &row.case) => {
                *row = Row { count: row.count + new.count, ..new }
            }
            Some(row) => row.count += new.count,
            None => self.rows.push(new),
        }
    }

    pub fn append(&mut self, other: Self) {
        self.excuses.extend(other.excuses);
        self.undecided += other.undecided;
        other.rows.into_iter().for_each(|row| self.add_row(row));
    }

    pub fn equality(
        &self,
        [first, second]: [&Probe; 2],
        ignores_nan_bits: bool,
        is_estimated: bool,
    ) -> Equality {
        let is_refinement = first.ir.is_some() && second.ir.is_some();
        Equality {
            kinds: self.rows(first),
            equal_given: self.equal_given().filter(|_| self.undecided == 0),
            undecided: self.equal_given().map_or(0, |_| self.undecided),
            is_estimated,
            is_refinement,
            ignores_nan_bits,
        }
    }

    /// The most serious first.
    fn rows(&self, probe: &Probe) -> Vec<DifferenceKind> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|row| row.disagreement.difference.map(std::cmp::Reverse));
        let kind = |row: &Row| DifferenceKind {
            difference: row.disagreement.name().into(),
            count: row.count,
            example: KindExample {
                operands: probe.operands(&row.case).iter().map(Value::hex).collect(),
                results: row
                    .disagreement
                    .results
                    .map(|lanes| lanes.map(|lanes| Value { ty: probe.result(), lanes }.hex())),
            },
        };
        rows.into_iter().map(kind).collect()
    }

    /// The fewest assumptions that rule out every parting, if any do.
    fn equal_given(&self) -> Option<Vec<Assumption>> {
        let enough = (0..1u8 << Assumption::VARIANTS.len())
            .filter(|set| self.excuses.iter().all(|own| own & set != 0));
        let fewest = enough.min_by_key(|set| set.count_ones())?;
        Some(
            Assumption::VARIANTS
                .iter()
                .copied()
                .filter(|&assumption| fewest >> assumption as u8 & 1 == 1)
                .collect(),
        )
    }
}
