//! A profile holds what a device was measured to do, and the model that predicts it.
//!
//! Each claim carries its evidence, and every result that no rule fits is counted.

use crate::device::DeviceInfo;
use crate::float::Format;
use crate::model::Model;
use crate::report::records::{Example, ProbeInfo, Tool};
use crate::vocabulary::{CellId, Difference, Mode, ProbeId, Variant};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub format: u32,
    /// Always `profile`.
    pub kind: String,
    pub tool: Tool,
    pub device: DeviceInfo,
    pub device_arguments: Vec<String>,
    pub seed: u64,
    /// Fresh cases, not used in fitting, whose bits the model predicts: unfolded, then folded.
    pub runtime_predicted: Evidence,
    pub folded_predicted: Evidence,
    pub nearest: Nearest,
    pub behaviours: Vec<Behaviour>,
    /// By `probe/type`.
    pub probes: BTreeMap<ProbeId, ProbeInfo>,
    /// What `--model` reads.
    pub model: Model,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub matching: u64,
    pub total: u64,
}

impl std::ops::AddAssign for Evidence {
    fn add_assign(&mut self, other: Self) {
        self.matching = self.matching.saturating_add(other.matching);
        self.total = self.total.saturating_add(other.total);
    }
}

/// The built-in model that predicts the most, and where the device departs from it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Nearest {
    pub model: String,
    pub predicted: Evidence,
    /// From `setting=value` to the probes that show it.
    pub departures: BTreeMap<String, Vec<ProbeId>>,
}

/// One operation at one width, in one mode and variant.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Behaviour {
    pub probe: String,
    #[serde(rename = "type")]
    pub format: Format,
    /// The key of its entry in `probes`.
    pub id: ProbeId,
    pub mode: Mode,
    pub variant: Variant,
    pub fitted: Evidence,
    pub fresh: Evidence,
    pub claims: Vec<Claim>,
    /// Every result that no rule fits, by how it differs from the model's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<Exception>,
}

impl Behaviour {
    pub fn cell(&self) -> CellId {
        self.id.cell(self.variant, self.mode)
    }
}

/// A policy's setting, with the cases that another value of it would change.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub setting: String,
    pub value: String,
    pub evidence: Evidence,
    /// Its `reference` is what another value of the setting would give.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Exception {
    pub difference: Difference,
    pub count: u64,
    pub example: Example,
}

/// The value of a claim that half of its cases or more speak against.
pub const NO_RULE: &str = "no rule fits";
