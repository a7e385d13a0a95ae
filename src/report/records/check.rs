//! `check` records what became of each of a user's functions, and where two devices differ on it.

use crate::float::Hex;
use crate::vocabulary::{ProbeId, Variant};
use crate::words::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

words! {
    /// Where the parts of a function differ, the last of these counts.
    #[derive(Default)]
    pub enum FunctionStatus { #[default] Skipped, Passed, Undecided, Violation }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionResult {
    pub file: String,
    /// Empty for a file that gave no functions.
    pub name: String,
    pub status: FunctionStatus,
    /// If it was skipped or is undecided.
    pub why: Option<String>,
    /// One for each type of result that it returns or stores.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probes: Vec<ProbeId>,
    /// The results that were judged, and beside them those that prove nothing since they are poison or `undef`.
    pub results: u64,
    pub poison: u64,
    /// Nor do these, for which any value is permitted.
    pub unbounded: u64,
    /// Nor these, which can be neither passed nor proved wrong.
    #[serde(default)]
    pub undecided: u64,
    /// Each variant that did not run, or not in every case, with the cause.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped: BTreeMap<Variant, String>,
    /// In SPIR-V, the line of each float operation that bore on no result in any case, or 0 if it has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreached: Vec<u32>,
    /// For a `tgt`: the cases on which it was found to refine its `src`, if it does on all.
    pub refining_cases: Option<u64>,
    /// The id of its plainest violation or undecided result, and the machine code that gave it.
    pub finding: Option<String>,
    pub code: Option<String>,
}

impl FunctionResult {
    pub fn skipped(file: &str, name: &str, why: &str) -> Self {
        Self { file: file.into(), name: name.into(), why: Some(why.into()), ..Self::default() }
    }

    /// Sorts them, and joins those of one function's parts and modes.
    pub(super) fn join(all: &mut Vec<Self>) {
        all.sort_by(|a, b| {
            (&a.file, &a.name, b.status, &a.finding, &a.why)
                .cmp(&(&b.file, &b.name, a.status, &b.finding, &b.why))
        });
        all.dedup_by(|next, kept| {
            let is_same = (&next.file, &next.name) == (&kept.file, &kept.name);
            if is_same {
                kept.results += next.results;
                kept.poison += next.poison;
                kept.unbounded += next.unbounded;
                kept.undecided += next.undecided;
                kept.refining_cases = kept.refining_cases.min(next.refining_cases);
                if next.unreached.len() > kept.unreached.len() {
                    std::mem::swap(&mut kept.unreached, &mut next.unreached);
                }
                kept.dropped.append(&mut next.dropped);
                kept.probes.append(&mut next.probes);
                kept.probes.sort();
                kept.probes.dedup();
            }
            is_same
        });
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub file: String,
    pub name: String,
    pub probe: ProbeId,
    /// The cases for which both devices gave a value, and those of them that differ.
    pub compared: u64,
    pub differing: u64,
    pub widest: Option<WidestGap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WidestGap {
    pub operands: Vec<Hex>,
    /// False if the devices differ only on extreme operands or results.
    pub is_ordinary: bool,
    pub reference: Hex,
    /// The first device's and the second's.
    pub results: [Hex; 2],
    /// The command that names the step at which they part.
    pub trace: String,
}
