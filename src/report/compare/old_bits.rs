//! Where the digests say that a cell changed, this module finds one case with its old and new bits.
//!
//! A side's result is one that it stored, or the reference's where none of its causes can be that
//! case's. Anything else is unknown, and is never guessed.

use super::Baseline;
use crate::float::{Format, Hex, Value};
use crate::ir::Case;
use crate::operands::complexity;
use crate::probe::Probe;
use crate::report::records::{Cell, Finding, ProbeInfo, Report, Sample};
use crate::shader::written_out;
use crate::vocabulary::{Cause, CellId, Difference, FindingId, Outcome, Variant};
use serde::Serialize;
use std::cell::LazyCell;

#[derive(Clone, Debug, Serialize)]
pub struct BitsChange {
    pub cell: CellId,
    /// The operation on its operands, such as `inf * 0`.
    pub expression: String,
    pub operands: Vec<Hex>,
    /// Bits or an outcome. Null where the side's file does not tell.
    pub old: Option<String>,
    pub new: Option<String>,
}

/// What is compared. `old` is the report that the baseline was made of, if that is at hand.
pub struct Sides<'a> {
    pub baseline: &'a Baseline,
    pub old: Option<&'a Report>,
    pub new: &'a Report,
}

/// A case whose result one side stored.
struct KeptResult {
    cause: Cause,
    sample: Sample,
    /// Whether it is a finding's example, which may be a random case.
    is_example: bool,
}

/// One side's cell, with every result that it stored.
struct Side<'a> {
    cell: &'a Cell,
    stored: Vec<KeptResult>,
}

fn of_example(finding: &Finding, info: &ProbeInfo) -> Option<KeptResult> {
    let cause = finding.cause();
    // These examples are worked out, and are no results of the device's.
    if matches!(cause, Cause::Rewrite | Cause::InvalidSpirv | Cause::NotRefined | Cause::Flaky) {
        return None;
    }
    let lanes = |hex: &Hex| Some(hex.value(info.result).ok()?.bits().to_vec());
    let example = &finding.example;
    let bits = match &example.bits {
        Some(hex) => Some(lanes(hex)?),
        None => None,
    };
    let case = info.case(example).ok()?;
    let sample = Sample { case, reference: lanes(&example.reference)?, bits };
    Some(KeptResult { cause, sample, is_example: true })
}

impl<'a> Side<'a> {
    fn new(cell: &'a Cell, report: Option<&Report>, info: &ProbeInfo, probe: &Probe) -> Self {
        let findings = report.into_iter().flat_map(|report| report.findings_of(&cell.id));
        let mut stored: Vec<_> = findings.filter_map(|finding| of_example(finding, info)).collect();
        for (&cause, sample) in &cell.samples {
            stored.push(KeptResult { cause, sample: sample.clone(), is_example: false });
        }
        // A file that was edited may hold any number of lanes.
        let lanes = probe.result().lanes;
        stored.retain(|KeptResult { sample, .. }| {
            sample.case.len() == probe.inputs().count()
                && sample.reference.len() == lanes
                && sample.bits.as_ref().is_none_or(|bits| bits.len() == lanes)
        });
        Self { cell, stored }
    }

    /// Whether a fixed case that is not stored may be among those with `cause`.
    fn may_have(&self, cause: Cause, asked: &Sample, probe: &Probe) -> bool {
        let simplest =
            self.stored.iter().find(|stored| stored.cause == cause && !stored.is_example);
        if let Some(simplest) = simplest {
            let is_simpler =
                complexity(probe, &asked.case) < complexity(probe, &simplest.sample.case);
            if is_simpler || self.cell.count(cause) == 1 {
                return false;
            }
        }
        let has_lane = |is: fn(Format, u64) -> bool| {
            let format = probe.result().scalar.format();
            format.is_some_and(|format| asked.reference.iter().any(|&bits| is(format, bits)))
        };
        match cause {
            Cause::Difference(Difference::None) => false,
            Cause::Difference(difference) if difference.is_of_nan_bits() => {
                has_lane(Format::is_nan)
            }
            Cause::Difference(Difference::ZeroSign) => has_lane(Format::is_zero),
            _ => true,
        }
    }

    fn result(&self, asked: &Sample, probe: &Probe, is_fixed: impl Fn() -> bool) -> Option<String> {
        let hex = |lanes: &[u64]| Value::new(probe.result(), lanes).hex().to_string();
        if let Some(stored) = self.stored.iter().find(|stored| stored.sample.case == asked.case) {
            return Some(stored.sample.bits.as_deref().map_or(stored.cause.to_string(), hex));
        }
        let mut causes = self.cell.causes.keys();
        let is_open = causes.any(|&cause| {
            // What naga's variants cannot spell is the same on both sides, and has no result.
            let is_unspelt = cause == Cause::Outcome(Outcome::Unsupported)
                && self.cell.id.variant.by_front_end();
            !is_unspelt && self.may_have(cause, asked, probe)
        });
        (!is_open && is_fixed()).then(|| hex(&asked.reference))
    }
}

impl Sides<'_> {
    /// Each stored case with a cause that is meant, unless it is known to give the same on both
    /// sides. The simplest come first.
    fn changes(&self, id: &CellId, is_meant: impl Fn(Cause) -> bool) -> Option<Vec<BitsChange>> {
        let cells = [self.baseline.cell(id)?, self.new.cell(id)?];
        // An undefined operand's results are not pinned, and a flaky cell's are not to be trusted.
        if id.variant == Variant::Undef || cells.iter().any(|cell| cell.is_flaky()) {
            return None;
        }
        let info = self.new.probes.get(&id.probe())?;
        let probe = info.rebuilt()?;
        let old = Side::new(cells[0], self.old, info, &probe);
        let new = Side::new(cells[1], Some(self.new), info, &probe);
        let all = || new.stored.iter().chain(&old.stored);
        let fixed = LazyCell::new(|| info.fixed_cases(&probe, cells[1], self.new.settings.level));
        let is_fixed = |case: &Case| {
            all().any(|stored| !stored.is_example && stored.sample.case == *case)
                || fixed.as_ref().is_some_and(|cases| cases.contains(case))
        };
        let mut meant: Vec<_> = all().filter(|stored| is_meant(stored.cause)).collect();
        // A finding's example is the worst of its cause, and the one that its report shows.
        meant.sort_by_key(|stored| (!stored.is_example, complexity(&probe, &stored.sample.case)));
        let mut changes = vec![];
        for KeptResult { sample, .. } in meant {
            let [old, new] =
                [&old, &new].map(|side| side.result(sample, &probe, || is_fixed(&sample.case)));
            if old != new {
                let values = probe.operands(&sample.case);
                changes.push(BitsChange {
                    cell: id.clone(),
                    expression: written_out(id.name(), Some(&probe), &values),
                    operands: values.iter().map(Value::hex).collect(),
                    old,
                    new,
                });
            }
        }
        Some(changes)
    }

    /// The simplest case that is known to have changed, of those with a cause that is meant.
    pub fn simplest(&self, cell: &CellId, is_meant: impl Fn(Cause) -> bool) -> Option<BitsChange> {
        let mut changes = self.changes(cell, is_meant)?.into_iter();
        changes.find(|change| change.old.is_some() && change.new.is_some())
    }

    /// A case of one finding. One side's result may be unknown.
    pub fn of_finding(&self, id: &FindingId) -> Option<BitsChange> {
        let changes = self.changes(&id.cell, |cause| cause == id.cause)?;
        changes.into_iter().min_by_key(|change| change.old.is_none() || change.new.is_none())
    }
}
