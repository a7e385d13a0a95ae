//! The results of a cell that are not the reference's, from which the rest follow.

use crate::words::join;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Departures {
    /// `PLACES=BITS` or `PLACES=OUTCOME`, by the place of each among the fixed cases, with commas
    /// between the places that share a result.
    results: String,
    /// Version 0.1 kept only so many. This is the first place that it left out, if it left out any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cut: Option<usize>,
    /// The same for those that differ only in a NaN's bits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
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
