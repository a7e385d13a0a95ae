//! A [`Summary`] holds a report's totals, and says whether they fail a run.

use crate::vocabulary::{Difference, FailOn, Outcome, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A report's totals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// Values that were compared with the reference.
    pub results: u64,
    /// Those of them for which every operand was constant.
    pub folded_results: u64,
    /// Folded results that differ from the unfolded one. Predicted, on a compile-only target.
    pub splits: u64,
    /// Includes crashes, time-outs and outputs left unwritten where a value was promised.
    pub violations: u64,
    /// Results that changed between two tries.
    pub flaky: u64,
    /// Emulated results whose last bits cannot be known.
    #[serde(default)]
    pub approximate: u64,
    /// With `--against`, the inputs on which the two probes differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disagreements: Option<u64>,
    /// Every case, by outcome.
    pub outcomes: BTreeMap<Outcome, u64>,
    /// Every value, by difference.
    pub differences: BTreeMap<Difference, u64>,
    /// Every judged case, by verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
}

impl Summary {
    pub(crate) fn absorb(&mut self, other: &Self) {
        fn add<K: Ord + Copy>(sums: &mut BTreeMap<K, u64>, more: &BTreeMap<K, u64>) {
            more.iter().for_each(|(key, count)| *sums.entry(*key).or_default() += count);
        }
        self.results += other.results;
        self.folded_results += other.folded_results;
        self.splits += other.splits;
        self.violations += other.violations;
        self.flaky += other.flaky;
        self.approximate += other.approximate;
        self.disagreements =
            self.disagreements.into_iter().chain(other.disagreements).reduce(u64::saturating_add);
        add(&mut self.outcomes, &other.outcomes);
        add(&mut self.differences, &other.differences);
        add(&mut self.verdicts, &other.verdicts);
    }

    /// Those that belong to no single result.
    pub(crate) fn add_violations(&mut self, count: u64) {
        self.violations += count;
        if count > 0 {
            *self.verdicts.entry(Verdict::Violation).or_default() += count;
        }
    }

    pub(crate) fn fails(&self, rule: FailOn) -> bool {
        let differs = self.differences.keys().any(|&difference| difference != Difference::None)
            || self.outcomes.contains_key(&Outcome::NotWritten)
            || self.disagreements.is_some_and(|count| count > 0);
        let is_unexplained = self.verdicts.contains_key(&Verdict::Unexplained);
        rule.fails(self.violations, self.splits, is_unexplained, differs)
    }

    /// Whether anything at all was put to the test.
    pub(crate) fn is_empty(&self) -> bool {
        self.results == 0 && self.verdicts.is_empty()
    }
}

pub(super) fn is_zero(count: &u64) -> bool {
    *count == 0
}
