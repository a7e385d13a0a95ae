//! The results of a cell that are not the reference's, from which the rest follow.
//!
//! Only so many are kept, and a result past that cut is unknown, never taken for the reference's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many are kept: of other values, and of other NaNs.
const MOST: [usize; 2] = [64, 12];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Departures {
    /// `INDEX=BITS` or `INDEX=OUTCOME`, by the place of each among the fixed cases.
    results: String,
    /// The first place that is left out, if any is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cut: Option<usize>,
    /// The same for those that differ only in a NaN's bits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nan_cut: Option<usize>,
    #[serde(skip)]
    counts: [usize; 2],
}

impl Departures {
    pub fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    pub fn add(&mut self, index: usize, is_nan_bits: bool, result: impl FnOnce() -> String) {
        let kind = usize::from(is_nan_bits);
        if self.counts[kind] == MOST[kind] {
            (if is_nan_bits { &mut self.nan_cut } else { &mut self.cut }).get_or_insert(index);
            return;
        }
        self.counts[kind] += 1;
        self.results += &format!("{}{index}={}", if self.is_empty() { "" } else { " " }, result());
    }

    /// The result at a place, if it can be told. `has_nan` is of the reference.
    pub fn result(&self, index: usize, reference: &str, has_nan: bool) -> Option<String> {
        let key = format!("{index}=");
        let is_before = |cut: Option<usize>| cut.is_none_or(|cut| index < cut);
        let is_whole = is_before(self.cut) && (!has_nan || is_before(self.nan_cut));
        let kept = self.results.split(' ').find_map(|entry| entry.strip_prefix(&key));
        kept.or(is_whole.then_some(reference)).map(Into::into)
    }
}
