//! This module works out from a run what basic arithmetic does with subnormals and NaNs.
//!
//! Each fact follows from the counts and the examples of one probe. One that they leave open, as an
//! abridged report may, is `None`.

use crate::eval::Evaluator;
use crate::float::{Format, Type};
use crate::ir::Case;
use crate::operands::complexity;
use crate::probe::Probe;
use crate::report::records::{Cell, Finding, ProbeInfo, Report};
use crate::vocabulary::{Cause, Difference, Outcome, ProbeId, Variant, Verdict};

/// A probe that can speak for arithmetic.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub probe: &'static str,
    pub noun: &'static str,
    /// Its simplest operation that makes a NaN.
    pub invalid: &'static str,
}

/// The first that a run has is used.
const ARITHMETIC: [Arithmetic; 2] = [
    Arithmetic { probe: "mul", noun: "multiplication", invalid: "inf * 0" },
    Arithmetic { probe: "add", noun: "addition", invalid: "inf + -inf" },
];

impl Arithmetic {
    /// The probe that speaks for a run's arithmetic, if it ran one.
    pub fn of(report: &Report) -> Option<Self> {
        ARITHMETIC.into_iter().find(|arithmetic| {
            let mut cells = report.cells.iter().filter(|cell| cell.values > 0);
            cells.any(|cell| cell.id.name() == arithmetic.probe && cell.id.ty.lanes == 1)
        })
    }
}

/// What becomes of a NaN operand, where the result is a NaN too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PassedNan {
    Quieted,
    MayStaySignalling,
    MayLosePayload,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nans {
    /// The bits that the simplest invalid operation gives, which need not be a NaN's.
    pub new: Option<u64>,
    pub passed: Option<PassedNan>,
    /// Whether any result differs from the reference in a NaN's bits.
    pub differ: bool,
}

/// One width of the probe in one variant, with every case run.
pub struct Measured<'a> {
    report: &'a Report,
    cell: &'a Cell,
    info: &'a ProbeInfo,
    probe: Probe,
    format: Format,
    cases: Vec<Case>,
}

impl<'a> Measured<'a> {
    pub fn new(report: &'a Report, format: Format, variant: Variant) -> Option<Self> {
        let id = ProbeId::new(Arithmetic::of(report)?.probe, Type::new(format, 1));
        let cell = report.cell(&id.cell(variant, report.first_mode()))?;
        let has_gaps = cell.causes.keys().any(|cause| match cause {
            Cause::Difference(_) | Cause::NotRefused => false,
            Cause::Outcome(Outcome::Refused | Outcome::Unsupported) => !variant.by_front_end(),
            _ => true,
        });
        if cell.values == 0 || has_gaps {
            return None;
        }
        let info = report.probes.get(&id)?;
        let probe = info.rebuilt()?;
        let cases = info.fixed_cases(&probe, cell, report.settings.level)?;
        Some(Self { report, cell, info, probe, format, cases })
    }

    /// Whether subnormals fare otherwise than in the reference. `None` if that was not measured.
    pub fn flushes(&self) -> Option<bool> {
        let ieee = Evaluator::ieee(&self.probe);
        let is_tried =
            self.cases.iter().any(|case| self.format.is_subnormal(ieee.evaluate(case)[0]));
        let flushed = self.count(Difference::InputFlush) + self.count(Difference::OutputFlush);
        is_tried.then_some(flushed > 0)
    }

    /// `new` and `passed` hold only if the reference is IEEE's. `None` if NaNs were not measured.
    pub fn nans(&self) -> Option<Nans> {
        if self.cell.id.variant.by_front_end() || self.invalid().is_empty() {
            return None;
        }
        let differ = self.cell.causes.keys().any(
            |cause| matches!(cause, Cause::Difference(difference) if difference.is_of_nan_bits()),
        );
        Some(Nans { new: self.new_nan(), passed: self.passed_nan(), differ })
    }

    fn count(&self, difference: Difference) -> u64 {
        self.cell.count(Cause::Difference(difference))
    }

    fn nan_operands(&self, case: &[u64]) -> usize {
        case.iter().filter(|&&bits| self.format.is_nan(bits)).count()
    }

    fn example(&self, difference: Difference) -> Option<(&Finding, Case)> {
        let mut findings = self.report.findings_of(&self.cell.id);
        let finding = findings.find(|finding| finding.cause() == Cause::Difference(difference))?;
        Some((finding, self.info.case(&finding.example).ok()?))
    }

    /// The cases that make a NaN of numbers.
    fn invalid(&self) -> Vec<&Case> {
        let ieee = Evaluator::ieee(&self.probe);
        let makes_nan = |case: &&Case| {
            self.nan_operands(case) == 0 && self.format.is_nan(ieee.evaluate(case)[0])
        };
        self.cases.iter().filter(makes_nan).collect()
    }

    /// An example is the simplest case of its cause. So the simplest invalid operation either is
    /// one, or gave the reference's NaN if every example is less simple.
    fn new_nan(&self) -> Option<u64> {
        use Difference::{NanPayload, NanQuieting, NanSign, Value};
        let invalid = self.invalid();
        let least = invalid.iter().map(|case| complexity(&self.probe, case)).min()?;
        let mut is_open = false;
        for difference in [NanSign, NanPayload, NanQuieting, Value] {
            if self.count(difference) == 0 {
                continue;
            }
            let Some((finding, case)) = self.example(difference) else {
                is_open = true;
                continue;
            };
            let rank = complexity(&self.probe, &case);
            if rank == least && invalid.contains(&&case) {
                return Some(finding.example.bits.as_ref()?.value(self.info.result).ok()?.lanes[0]);
            }
            // A violation is preferred as an example to a simpler case that is none.
            is_open |= rank <= least || finding.verdict == Some(Verdict::Violation);
        }
        (!is_open).then_some(self.format.quiet_nan())
    }

    fn passed_nan(&self) -> Option<PassedNan> {
        let with_nans = |n| self.cases.iter().filter(move |case| self.nan_operands(case) == n);
        let replaced = self.count(Difference::NanPayload);
        if replaced > 0 {
            // Another new NaN, and the choice of the other of two NaNs, count as payloads too.
            let explained = with_nans(2).count() + self.invalid().len();
            let example = self.example(Difference::NanPayload);
            match example.map(|(_, case)| self.nan_operands(&case)) {
                Some(1) => return Some(PassedNan::MayLosePayload),
                Some(2) => {}
                _ if replaced > 2 * explained as u64 => return Some(PassedNan::MayLosePayload),
                _ => return None,
            }
        }
        if self.count(Difference::NanQuieting) > 0 {
            return Some(PassedNan::MayStaySignalling);
        }
        let has_signalling = with_nans(1).flatten().any(|&bits| self.format.is_signalling(bits));
        has_signalling.then_some(PassedNan::Quieted)
    }
}
