//! `sweep` records its worst errors or, with `--against`, where two forms disagree.

use super::Example;
use super::summary::is_zero;
use crate::float::Hex;
use crate::vocabulary::CellId;
use crate::words::words;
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
    pub equality: Option<Equality>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InputRange {
    pub first: Vec<Hex>,
    pub last: Vec<Hex>,
    pub count: u64,
}

words! {
    /// No operand is a NaN, nor the first form's result; none is infinite; a zero's sign does not count; subnormals are zero.
    pub enum Assumption { Nnan, Ninf, Nsz, Flushing }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Equality {
    /// The most serious first.
    pub kinds: Vec<DifferenceKind>,
    /// Between finite results. If the counts are estimated, only some inputs were looked at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub largest: Option<LargestDifference>,
    /// The fewest assumptions under which the forms are equal. Null if none are enough, or if that is undecided.
    pub equal_given: Option<Vec<Assumption>>,
    /// The inputs on which only a real chip could tell, if the conclusion hangs on them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub undecided: u64,
    /// True if there were too many disagreements to look at each, so that the kinds' counts are estimates.
    #[serde(rename = "estimated")]
    pub is_estimated: bool,
    /// True for two functions of LLVM IR, of which the second may be more defined than the first.
    #[serde(rename = "refinement")]
    pub is_refinement: bool,
    #[serde(rename = "nan_bits_ignored")]
    pub ignores_nan_bits: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DifferenceKind {
    /// A difference; `poison` where only the first form is promised a value; or `unbounded` where
    /// the forms are far apart but the first sets no bound, which `equal_given` leaves out.
    pub difference: String,
    pub count: u64,
    pub example: KindExample,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KindExample {
    pub operands: Vec<Hex>,
    /// Each form's, or null if it has none.
    pub results: [Option<Hex>; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LargestDifference {
    pub ulp: u64,
    pub example: KindExample,
}

impl Equality {
    pub fn is_undecided(&self) -> bool {
        let is_unbounded =
            self.kinds.iter().any(|kind| kind.difference == DifferenceKind::UNBOUNDED);
        self.undecided > 0 || (is_unbounded && self.equal_given.is_some())
    }
}

impl DifferenceKind {
    pub const UNBOUNDED: &str = "unbounded";
}
