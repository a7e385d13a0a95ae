//! Compares two forms of one function: where they differ, how, and which flags would excuse it.

use super::batching::{Setup, run_cases};
use crate::device::{Device, DeviceInfo, Executor};
use crate::error::{Result, cannot_run};
use crate::eval::Evaluator;
use crate::float::{Format, Lanes, Type, Value};
use crate::ir::Case;
use crate::judge::{Classifier, Counterexample, Judge, Refinement, is_nearby};
use crate::model::Model;
use crate::operands::complexity;
use crate::probe::Probe;
use crate::report::{Assumption, DifferenceKind, Equality, KindExample, LargestDifference};
use crate::softfloat::{OutputFlush, Policy};
use crate::vocabulary::{CaseResult, Difference, Outcome, Variant};
use itertools::izip;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;
use strum::VariantArray;

pub struct Forms {
    probes: [Arc<Probe>; 2],
    judges: [Judge; 2],
    refinement: Option<Refinement>,
    /// Each form's reference with subnormals flushed.
    flushing: [Evaluator; 2],
    classifier: Classifier,
    setup: Setup,
    ignores_nan_bits: bool,
    /// Whether the results are a device's, which may flush or fuse.
    is_executed: bool,
}

/// What comparing the forms on one case shows.
pub enum Equivalence {
    Equal,
    /// Only a real chip could tell.
    Undecided,
    Different(Box<Disagreement>),
}

impl Equivalence {
    pub fn disagreement(self) -> Option<Disagreement> {
        if let Self::Different(found) = self { Some(*found) } else { None }
    }
}

impl From<Option<Disagreement>> for Equivalence {
    fn from(found: Option<Disagreement>) -> Self {
        found.map_or(Self::Equal, |found| Self::Different(found.into()))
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

/// In ULP, if both are finite.
fn distance(ty: Type, results: [Lanes; 2]) -> Option<u64> {
    let [first, second] = results.map(|lanes| Value { ty, lanes });
    first
        .ulp_distance(&second)
        .filter(|_| results.as_flattened().iter().all(|&bits| ty.scalar.is_finite(bits)))
}

impl Forms {
    pub fn new(
        probes: [Arc<Probe>; 2],
        setup @ (variant, mode): Setup,
        model: &Model,
        device: &DeviceInfo,
        ignores_nan_bits: bool,
    ) -> Self {
        let judge = |probe| Judge::new(probe, model, variant, mode, device.standard());
        let judges = [judge(&probes[0]), judge(&probes[1])];
        let flush = |policy: &mut Policy| {
            (policy.flush_inputs, policy.flush_outputs) = (true, OutputFlush::AfterRounding)
        };
        let flushing = judges.each_ref().map(|judge| judge.evaluator().adjusted(flush));
        let classifier = Classifier::new(judges[0].evaluator().clone(), probes[0].result());
        let refinement = Refinement::new([&probes[0], &probes[1]], mode);
        let is_executed = matches!(device.executor(), Executor::Device | Executor::Emulator);
        Self {
            probes,
            refinement,
            judges,
            flushing,
            classifier,
            setup,
            ignores_nan_bits,
            is_executed,
        }
    }

    /// How the forms differ on each case, if they do: on the device, or by the references where nothing executes.
    pub fn compare(&self, cases: &[Case], device: &mut dyn Device) -> Result<Vec<Equivalence>> {
        for (probe, judge) in self.probes.iter().zip(&self.judges) {
            judge.evaluator().require_end(&probe.name, cases)?;
        }
        if !self.is_executed {
            return Ok(cases.par_iter().map(|case| self.by_reference(case).into()).collect());
        }
        let mut both = [vec![], vec![]];
        for (probe, results) in self.probes.iter().zip(&mut both) {
            for cases in cases.chunks(if self.setup.0 == Variant::Runtime { 32_768 } else { 256 }) {
                results.extend(run_cases(device, self.setup, probe.clone(), cases.into())?);
            }
        }
        let [first, second] = both;
        izip!(cases, first, second).map(|(case, a, b)| self.by_results(case, [a, b])).collect()
    }

    pub fn by_reference(&self, case: &[u64]) -> Option<Disagreement> {
        let [source, target] = &self.judges;
        let first = source.evaluator().evaluate(case);
        if let Some(refinement) = &self.refinement {
            return match refinement.counterexample(case)? {
                Counterexample::Poison => self.disagreement(case, first, None),
                Counterexample::Value(second) => self.disagreement(case, first, Some(second)),
                Counterexample::Unbounded(second) => self
                    .disagreement(case, first, Some(second))
                    .map(|found| Disagreement { is_unbounded: true, ..found }),
            };
        }
        let is_open = |judge: &Judge| judge.evaluator().is_open(case);
        if is_open(source) {
            return None;
        }
        let second = if is_open(target) { None } else { Some(target.evaluator().evaluate(case)) };
        self.disagreement(case, first, second)
    }

    fn by_results(&self, case: &[u64], results: [CaseResult; 2]) -> Result<Equivalence> {
        let source = &self.judges[0];
        let promised = self.by_reference(case);
        // Whatever bits the second form's code gives, it may promise less than the first.
        if promised.as_ref().is_some_and(|found| found.difference.is_none()) {
            return Ok(promised.into());
        } else if source.evaluator().is_open(case) {
            return Ok(Equivalence::Equal);
        }
        let [first, second] = results.map(|actual| source.settled(case, actual));
        let agreement = match (first.bits(), second.bits()) {
            (Some(_), Some(_)) if first.must_equal(&second) => Equivalence::Equal,
            (Some(_), Some(_)) if first.may_equal(&second, self.probes[0].result().scalar) => {
                Equivalence::Undecided
            }
            (Some(a), Some(b)) => self.disagreement(case, a, Some(b)).into(),
            _ => {
                let missing = if first.outcome() == Outcome::Value { second } else { first };
                return Err(cannot_run!("one form gives no value: {}", missing.why_no_value()));
            }
        };
        // A compiler that already makes a wrong fold gives both forms the same code.
        let is_refinement = self.refinement.is_some();
        Ok(match (agreement, promised.filter(|found| is_refinement && !found.is_unbounded)) {
            (Equivalence::Equal | Equivalence::Undecided, found @ Some(_)) => found.into(),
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
        let operands = probe.inputs().zip(case.iter().copied());
        let values = operands.chain(results.map(|bits| (result.scalar, bits)));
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
        let bit = |&assumption: &Assumption| u8::from(excuses(assumption)) << assumption as u8;
        let excuses = Assumption::VARIANTS.iter().map(bit).sum();
        let needs_device = matches!(
            difference,
            Some(Difference::InputFlush | Difference::OutputFlush | Difference::Contraction)
        );
        if needs_device && !self.is_executed {
            let ulp = second
                .and_then(|second| distance(result, [first, second]))
                .zip(result.scalar.format());
            let is_near = ulp.is_some_and(|(ulp, format)| is_nearby(format, ulp));
            difference = Some(if is_near { Difference::Rounding } else { Difference::Value });
        }
        Some(Disagreement {
            difference,
            is_unbounded: false,
            results: [Some(first), second],
            excuses,
        })
    }

    fn agree_when_flushed(&self, case: &[u64]) -> bool {
        let flushed = |(scalar, bits): (crate::float::Scalar, u64)| match scalar.format() {
            Some(format) if format.is_subnormal(bits) => bits & format.sign_bit(),
            _ => bits,
        };
        let case: Vec<_> = self.probes[0].inputs().zip(case.iter().copied()).map(flushed).collect();
        let scalar = self.probes[0].result().scalar;
        let result = |form: &Evaluator| form.evaluate(&case).map(|bits| flushed((scalar, bits)));
        result(&self.flushing[0]) == result(&self.flushing[1])
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct KindTally {
    count: u64,
    complexity: u32,
    case: Case,
    disagreement: Disagreement,
}

/// Disagreements by their kind of difference, each kind with its simplest case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kinds {
    rows: Vec<KindTally>,
    /// Each set of excuses that some disagreement has.
    excuses: BTreeSet<u8>,
    /// The cases that are not known to differ, nor to agree.
    pub undecided: u64,
    /// The finite results that are the most ULP apart, with their case.
    largest: Option<(u64, Case, [Lanes; 2])>,
}

impl Kinds {
    /// `count` cases that are taken to be like this one.
    pub fn add(&mut self, probe: &Probe, case: &[u64], disagreement: Disagreement, count: u64) {
        self.excuses.extend((!disagreement.is_unbounded).then_some(disagreement.excuses));
        if let [Some(first), Some(second)] = disagreement.results
            && let Some(ulp) = distance(probe.result(), [first, second])
                .filter(|&ulp| ulp >= self.largest.as_ref().map_or(1, |largest| largest.0))
        {
            self.largest = self.largest.take().max(Some((ulp, case.into(), [first, second])));
        }
        let complexity = complexity(probe, case);
        self.add_row(KindTally { count, complexity, case: case.into(), disagreement });
    }

    fn add_row(&mut self, new: KindTally) {
        match self.rows.iter_mut().find(|row| row.disagreement.name() == new.disagreement.name()) {
            Some(row) if (new.complexity, &new.case) < (row.complexity, &row.case) => {
                *row = KindTally { count: row.count + new.count, ..new }
            }
            Some(row) => row.count += new.count,
            None => self.rows.push(new),
        }
    }

    pub fn append(&mut self, other: Self) {
        self.excuses.extend(other.excuses);
        self.undecided += other.undecided;
        self.largest = self.largest.take().max(other.largest);
        other.rows.into_iter().for_each(|row| self.add_row(row));
    }

    pub fn equality(
        &self,
        [first, second]: [&Probe; 2],
        ignores_nan_bits: bool,
        is_estimated: bool,
    ) -> Equality {
        let is_refinement = [first, second].iter().all(|form| form.traits().states_arithmetic);
        Equality {
            kinds: self.rows(first),
            largest: self.largest.as_ref().map(|(ulp, case, results)| LargestDifference {
                ulp: *ulp,
                example: KindExample {
                    operands: first.hex_operands(case),
                    results: results.map(|lanes| Some(first.hex_result(lanes))),
                },
            }),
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
        let hex = |lanes| probe.hex_result(lanes);
        let kind = |row: &KindTally| DifferenceKind {
            difference: row.disagreement.name().into(),
            count: row.count,
            example: KindExample {
                operands: probe.hex_operands(&row.case),
                results: row.disagreement.results.map(|lanes| lanes.map(hex)),
            },
        };
        rows.into_iter().map(kind).collect()
    }

    /// The fewest assumptions that rule out every disagreement, if any do.
    fn equal_given(&self) -> Option<Vec<Assumption>> {
        let enough = (0..1u8 << Assumption::VARIANTS.len())
            .filter(|set| self.excuses.iter().all(|excuses| excuses & set != 0));
        let fewest = enough.min_by_key(|set| set.count_ones())?;
        let is_needed = |&assumption: &Assumption| fewest >> assumption as u8 & 1 == 1;
        Some(Assumption::VARIANTS.iter().copied().filter(is_needed).collect())
    }
}
