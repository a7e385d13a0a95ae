//! A cell is one probe at one type, in one variant and mode. This is what a report keeps of it.

use super::ResultDigest;
use crate::error::{Error, bad_input, excerpt};
use crate::ir::Case;
use crate::vocabulary::{Cause, CellId, Difference};
use crate::words::join;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay, skip_serializing_none};
use std::collections::{BTreeMap, HashMap};

/// The fixed cases of one `probe/type/variant/mode`, which is what a baseline pins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    pub id: CellId,
    /// A digest of the probe and its operands. Results can be compared only if this is equal.
    #[serde(rename = "question")]
    pub input_digest: String,
    /// A digest of the results, or `flaky`.
    #[serde(rename = "answer")]
    pub result_digest: String,
    /// How many of the cases gave a value. Baselines leave this out.
    pub values: u64,
    /// How many of the cases have each cause.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub causes: BTreeMap<Cause, u64>,
    /// For a user's function, from which `diff` takes the old and the new bits. Baselines leave this out.
    #[serde(default, skip_serializing_if = "Departures::is_empty")]
    pub departures: Departures,
    /// For each cause, the simplest of the cases, from which a comparison takes the old bits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub samples: BTreeMap<Cause, Sample>,
}

impl Cell {
    pub fn count(&self, cause: Cause) -> u64 {
        self.causes.get(&cause).copied().unwrap_or(0)
    }

    pub fn is_flaky(&self) -> bool {
        self.result_digest == ResultDigest::FLAKY
    }
}

// The results of a cell that are not the reference's, from which the rest follow.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Departures {
    /// `PLACES=BITS` or `PLACES=OUTCOME`, by the place of each among the fixed cases, with commas
    /// between the places that share a result.
    results: String,
    /// Version 0.1 kept only so many. This is the first place that it left out, if it left out any.
    cut: Option<usize>,
    /// The same for those that differ only in a NaN's bits.
    nan_cut: Option<usize>,
}

impl Departures {
    pub fn new(places_by_result: &BTreeMap<String, Vec<usize>>) -> Self {
        let entry =
            |(result, places): (&String, &Vec<usize>)| format!("{}={result}", join(places, ","));
        Self { results: join(places_by_result.iter().map(entry), " "), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.results.is_empty()
    }

    pub fn by_place(&self) -> HashMap<usize, &str> {
        let entries = self.results.split(' ').filter_map(|entry| entry.split_once('='));
        let each = entries.flat_map(|(places, result)| {
            places.split(',').filter_map(move |place| Some((place.parse().ok()?, result)))
        });
        each.collect()
    }

    /// Whether a place that is not listed had the reference's result. `has_nan` is of the reference.
    pub fn reaches(&self, place: usize, has_nan: bool) -> bool {
        let is_before = |cut: Option<usize>| cut.is_none_or(|cut| place < cut);
        is_before(self.cut) && (!has_nan || is_before(self.nan_cut))
    }
}

// One case of a cell with its bits, in the few characters that a baseline can spare. Its text is
// `OPERANDS:REFERENCE:RESULT`, each a list of lanes in hex, and never changes.
#[derive(Clone, Debug, PartialEq, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String")]
pub struct Sample {
    pub case: Case,
    pub reference: Vec<u64>,
    /// `None` if the cause is an outcome with no value.
    pub bits: Option<Vec<u64>>,
}

impl Sample {
    /// Results with the reference's bits need no sample, and flaky ones have no bits to keep.
    pub fn is_kept_for(cause: Cause) -> bool {
        !matches!(
            cause,
            Cause::Split | Cause::Undecided | Cause::Flaky | Cause::Difference(Difference::None)
        )
    }
}

impl std::fmt::Display for Sample {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let hex = |lanes: &[u64]| join(lanes.iter().map(|bits| format!("{bits:x}")), ",");
        let bits = self.bits.as_deref().unwrap_or_default();
        write!(f, "{}:{}:{}", hex(&self.case), hex(&self.reference), hex(bits))
    }
}

impl std::str::FromStr for Sample {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lanes = |list: &str| -> Option<Vec<u64>> {
            list.split_terminator(',').map(|hex| u64::from_str_radix(hex, 16).ok()).collect()
        };
        let parts: Option<Vec<_>> = text.split(':').map(lanes).collect();
        let Some([case, reference, bits]) = parts.into_iter().flatten().collect_array() else {
            return Err(bad_input!("`{}` is not OPERANDS:REFERENCE:RESULT", excerpt(text)));
        };
        Ok(Self { case, reference, bits: (!bits.is_empty()).then_some(bits) })
    }
}
