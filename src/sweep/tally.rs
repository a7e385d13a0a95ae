//! Holds what a sweep has found, in a size that does not grow with its inputs.

use super::disagreements::DisagreementTally;
use crate::ir::Case;
use crate::vocabulary::{CaseResult, Difference, Outcome, Rule, Verdict};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One case and its results, from which the report makes an example.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Specimen {
    pub case: Case,
    pub actual: CaseResult,
    pub runtime: Option<CaseResult>,
}

/// What makes results alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotKey {
    pub outcome: Outcome,
    pub difference: Option<Difference>,
    pub verdict: Option<Verdict>,
    /// The shortcut names none.
    pub rule: Option<Rule>,
    /// From the unfolded form.
    pub splits: bool,
    pub is_flaky: bool,
}

impl SlotKey {
    pub const fn of_value(difference: Difference, verdict: Verdict) -> Self {
        let difference = Some(difference);
        let verdict = Some(verdict);
        Self {
            outcome: Outcome::Value,
            difference,
            verdict,
            rule: None,
            splits: false,
            is_flaky: false,
        }
    }
}

pub const EXACT: SlotKey = SlotKey::of_value(Difference::None, Verdict::Exact);

/// Results that are alike, and the first of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slot {
    pub key: SlotKey,
    pub count: u64,
    pub max_ulp: Option<u64>,
    pub sample: Specimen,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SweepTally {
    pub checked: u64,
    /// Emulated results whose last bits cannot be known.
    pub approximate: u64,
    /// A sum over blocks of a hash that is seeded by the block's number, so chunks can be any size.
    pub digest: u64,
    pub slots: Vec<Slot>,
    pub worst: Option<(u64, Specimen)>,
    pub worst_in_domain: Option<(u64, Specimen)>,
    pub ulp_by_exponent: BTreeMap<i32, u64>,
    pub disagreements: DisagreementTally,
    pub kinds: crate::run::Kinds,
    /// Whether some disagreements were not looked at, but taken to be like a neighbour.
    pub is_estimated: bool,
}

impl SweepTally {
    /// Adds results that are alike. `sample` gives the one with the largest distance, `ulp`.
    pub fn add(
        &mut self,
        key: SlotKey,
        count: u64,
        ulp: Option<u64>,
        sample: impl Fn() -> Specimen,
    ) {
        let rounding = if key.difference == Some(Difference::Rounding) { ulp } else { None };
        self.add_to_slot(key, count, rounding, &sample);
        let promised = key.verdict != Some(Verdict::Unspecified);
        for (worst, counts) in [(&mut self.worst, true), (&mut self.worst_in_domain, promised)] {
            if counts && ulp > worst.as_ref().map(|(most, _)| *most) {
                *worst = ulp.map(|ulp| (ulp, sample()));
            }
        }
    }

    fn add_to_slot(
        &mut self,
        key: SlotKey,
        count: u64,
        ulp: Option<u64>,
        sample: impl FnOnce() -> Specimen,
    ) {
        match self.slots.iter_mut().find(|slot| slot.key == key) {
            Some(slot) => (slot.count, slot.max_ulp) = (slot.count + count, slot.max_ulp.max(ulp)),
            None => self.slots.push(Slot { key, count, max_ulp: ulp, sample: sample() }),
        }
    }

    /// With `--against`: so many inputs hang on bits that the emulator cannot know.
    pub fn with_undecided(mut self, inputs: u64) -> Self {
        self.approximate += inputs;
        self.kinds.undecided += inputs;
        self
    }

    pub fn note_exponent(&mut self, exponent: Option<i32>, ulp: u64) {
        let Some(exponent) = exponent else { return };
        let most = self.ulp_by_exponent.entry(exponent).or_default();
        *most = ulp.max(*most);
    }

    /// Appends the tally of the inputs that come next.
    pub fn then(mut self, next: Self) -> Self {
        self.checked += next.checked;
        self.approximate += next.approximate;
        self.digest = self.digest.wrapping_add(next.digest);
        for Slot { key, count, max_ulp, sample } in next.slots {
            self.add_to_slot(key, count, max_ulp, || sample);
        }
        let worsts = [&mut self.worst, &mut self.worst_in_domain];
        for (worst, more) in worsts.into_iter().zip([next.worst, next.worst_in_domain]) {
            if more.as_ref().map(|more| more.0) > worst.as_ref().map(|worst| worst.0) {
                *worst = more;
            }
        }
        for (exponent, ulp) in next.ulp_by_exponent {
            self.note_exponent(Some(exponent), ulp);
        }
        self.disagreements.append(next.disagreements);
        self.kinds.append(next.kinds);
        self.is_estimated |= next.is_estimated;
        self
    }
}
