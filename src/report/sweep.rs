//! What a sweep adds to a report.

use super::Example;
use crate::float::Hex;
use crate::vocabulary::CellId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sweep {
    /// `probe/type/variant/mode`.
    pub id: CellId,
    pub inputs: u64,
    /// Fewer than `inputs` if the sweep was cut short. They are the first in order.
    pub checked: u64,
    pub sampled: bool,
    /// Of every result's bits, in order.
    pub digest: String,
    /// The result furthest from the reference, flushes apart.
    pub worst: Option<Worst>,
    /// The same among results for which something is promised.
    pub worst_in_domain: Option<Worst>,
    /// The largest distance for each exponent of the first operand that is swept.
    pub ulp_by_exponent: Vec<(i32, u64)>,
    pub against: Option<Disagreements>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worst {
    /// In representable steps from the reference.
    pub ulp: u64,
    pub example: Example,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Disagreements {
    pub probe: String,
    pub count: u64,
    /// By the classes of the operands that are swept.
    pub classes: BTreeMap<String, u64>,
    /// The first 1,000. A range never spans finite values, infinities and NaNs together.
    pub ranges: Vec<InputRange>,
    pub truncated: bool,
    /// Older reports lack it.
    #[serde(flatten)]
    pub equality: Option<super::Equality>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InputRange {
    pub first: Vec<Hex>,
    pub last: Vec<Hex>,
    pub count: u64,
}
