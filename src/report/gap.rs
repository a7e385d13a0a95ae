//! Where two devices differ most on one function.

use crate::float::Hex;
use crate::vocabulary::ProbeId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
