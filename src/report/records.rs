//! The records that a report lists beside its findings.

use super::departures::Departures;
use super::finding::Example;
use super::sample::Sample;
use crate::device::Listing;
use crate::float::{Class, Hex, Kind};
use crate::probe::Probe;
use crate::vocabulary::{Cause, CellId, Mode, Outcome, ProbeId, Rule, Variant, Verdict};
use crate::words::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub text: String,
    pub section: String,
}

impl From<Rule> for Citation {
    fn from(rule: Rule) -> Self {
        Self { text: rule.text().into(), section: rule.section().into() }
    }
}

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

/// A scalar probe's `default` mode results for operands whose most special kind is `class`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClassTally {
    /// `probe/type`.
    pub probe: ProbeId,
    pub class: Kind,
    pub results: u64,
    pub differing: u64,
    /// The worst, with its example.
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<(Variant, Example)>,
}

words! {
    pub enum Applied { Yes, No, CannotTell }
}

/// Whether this device's compiler turns a probe into another form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RewriteUse {
    /// `probe/type`.
    pub from: ProbeId,
    pub to: String,
    pub mode: Mode,
    pub applied: Applied,
    /// The operand classes on which the two forms differ in value.
    pub differs: Vec<Class>,
    /// Whether the compiler may: the worst verdict on the new form's results.
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
}

/// A user's `@rewrite` note, and operands on which its forms differ though it says that they do not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FalseNote {
    pub probe: ProbeId,
    pub to: String,
    /// What follows `differs=`.
    pub declared: String,
    pub operands: Vec<Hex>,
    /// The probe's reference, and the other form's.
    pub results: [Hex; 2],
}

/// One claim of the model, against the cases that can tell it from its alternatives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClaimCheck {
    pub claim: String,
    pub source: String,
    /// The chips on which others have measured it.
    #[serde(default)]
    pub measured_on: Vec<String>,
    pub confirming: u64,
    pub refuting: u64,
    /// A command that shows a refuting case.
    pub counterexample: Option<String>,
}

/// What a compile-only target makes of a probe's `runtime` variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Code {
    /// `probe/type`.
    pub probe: ProbeId,
    pub mode: Mode,
    pub instructions: usize,
    /// The float instructions among them.
    pub float_instructions: Vec<String>,
    /// The infinities that the code holds as literals.
    pub infinities: Vec<String>,
    /// The code itself, for LLVM IR.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Code {
    pub fn new(probe: &Probe, mode: Mode, listing: &Listing) -> Self {
        Self {
            probe: probe.id(),
            mode,
            instructions: listing.instructions.as_ref().map_or(0, Vec::len),
            float_instructions: listing.floats().cloned().collect(),
            infinities: probe
                .ty
                .scalar
                .format()
                .map(|format| listing.infinities(format))
                .unwrap_or_default(),
            text: probe.ir.is_some().then(|| listing.text.clone()),
        }
    }
}

/// A crash or a hang that could not be pinned on one probe.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Incident")]
pub struct ShaderFailure {
    /// The `probe/type/variant/mode` of everything in the shader.
    pub cells: Vec<CellId>,
    pub outcome: Outcome,
    pub message: String,
    /// True if the second try passed. Otherwise the probes fail only together: a violation.
    pub flaky: bool,
}
