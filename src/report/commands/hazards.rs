//! `hazards` gives where each function can go wrong on a device that keeps every rule.

use crate::report::records::Tool;
use crate::words::words;
use serde::Serialize;

words! {
    pub enum HazardKind { Nan, Overflow, Cancellation, Unbounded, Subnormal }
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename = "hazards")]
pub struct HazardReport {
    pub format: u32,
    pub tool: Tool,
    pub functions: Vec<FunctionHazards>,
}

#[derive(Debug, Default, Serialize)]
pub struct FunctionHazards {
    pub file: String,
    pub name: String,
    /// Why it was not searched.
    pub skipped: Option<String>,
    /// How many were evaluated, and where their operands lay, in words.
    pub cases: u64,
    pub ranges: String,
    /// How many more were undefined, as by leaving an array, or did not end.
    pub left_out: u64,
    /// How an entry point ran.
    pub note: Option<String>,
    /// The worst first.
    pub hazards: Vec<Hazard>,
    pub worst_error: Option<WorstError>,
}

#[derive(Debug, Serialize)]
pub struct Hazard {
    /// Its line in a file of accepted ones.
    pub id: String,
    pub kind: HazardKind,
    pub line: Option<u32>,
    pub source: Option<String>,
    pub op: String,
    pub message: String,
    /// As `NAME=VALUE`. A long array is cut short.
    pub operands: Vec<String>,
    pub threshold: Option<String>,
    /// The share of the cases that showed it, and the same with each case weighed by how wrong it is.
    pub share: f64,
    pub rank: f64,
    pub models: Vec<ModelResult>,
    /// The arguments of a command that shows it with no device, and of one that traces it on the user's.
    pub replay: Vec<String>,
    pub trace: Vec<String>,
    pub known: bool,
}

/// What the model of an emulated chip gives.
#[derive(Debug, Serialize)]
pub struct ModelResult {
    pub model: String,
    pub result: String,
}

/// Of the reference against real arithmetic.
#[derive(Debug, Serialize)]
pub struct WorstError {
    pub ulp: u64,
    pub operands: Vec<String>,
    pub reference: String,
    pub real: String,
    pub replay: Vec<String>,
}

impl HazardReport {
    pub fn hazards(&self) -> impl Iterator<Item = &Hazard> {
        self.functions.iter().flat_map(|function| &function.hazards)
    }
}
