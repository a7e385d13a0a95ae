//! One case of a cell with its bits, in the few characters that a baseline can spare.
//!
//! Its text is `OPERANDS:REFERENCE:RESULT`, each a list of lanes in hex, and never changes.

use crate::error::{Error, bad_input, excerpt};
use crate::probe::Case;
use crate::vocabulary::{Cause, Difference};
use crate::words::join;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(into = "String", try_from = "String")]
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
        match parts.and_then(|parts| <[_; 3]>::try_from(parts).ok()) {
            Some([case, reference, bits]) => {
                Ok(Self { case, reference, bits: (!bits.is_empty()).then_some(bits) })
            }
            None => Err(bad_input!("`{}` is not OPERANDS:REFERENCE:RESULT", excerpt(text))),
        }
    }
}

impl From<Sample> for String {
    fn from(sample: Sample) -> Self {
        sample.to_string()
    }
}

impl TryFrom<String> for Sample {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}
