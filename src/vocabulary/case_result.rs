//! Holds what a device gave for one case: its bits, or the reason why it has none.

use super::rule::Rule;
use super::terms::Outcome;
use crate::float::{Lanes, MOST_LANES, Scalar};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CaseResult {
    Bits(#[serde(with = "trimmed")] Lanes),
    /// The emulator cannot know all of the bits. These are from correctly rounded steps.
    Approximate(#[serde(with = "trimmed")] Lanes, Approximation),
    /// Two tries gave different bits.
    Flaky(Lanes, Lanes),
    /// A vector of which some lane was not written, and the lanes that were.
    Partial(Vec<Option<u64>>),
    /// The machine code broke this rule, in this way, whatever value it may have left.
    BadCode(Rule, String),
    /// No value, and why.
    Missing(Outcome, String),
}

/// What else a real chip may give for a result of the emulator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approximation {
    /// From steps that are off by their whole error, or that take the other reading of a manual.
    pub others: Vec<Lanes>,
    /// If the result hangs on one instruction's value for one operand, a number for those two. There
    /// are then two `others`, for its highest value and its lowest, and no chip can give another.
    pub unknown: Option<u64>,
    /// Whether each of that unknown's values makes some case wrong.
    pub is_refuted: bool,
}

/// Lanes without their last zeros, since a worker sends millions of scalars.
mod trimmed {
    use crate::float::{Lanes, lanes};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(bits: &Lanes, to: S) -> Result<S::Ok, S::Error> {
        bits[..bits.iter().rposition(|&lane| lane != 0).map_or(0, |last| last + 1)].serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Lanes, D::Error> {
        Vec::deserialize(from).map(|bits| lanes(&bits))
    }
}

impl CaseResult {
    /// Why the emulator has no value where its two tries differ.
    pub const UNSET: &str = "the code takes this from a register that it never wrote";

    /// Why a case is kept from a device, though it is defined in the reference.
    pub const UNDEFINED: &str = "its behaviour is undefined";
    pub const ASTRAY: &str = "a NaN or an infinity could send a loop or an index astray";

    pub fn missing(outcome: Outcome, why: impl ToString) -> Self {
        Self::Missing(outcome, why.to_string())
    }

    pub fn bits(&self) -> Option<Lanes> {
        match self {
            Self::Bits(bits) | Self::Approximate(bits, _) | Self::Flaky(bits, _) => Some(*bits),
            Self::Partial(_) | Self::BadCode(..) | Self::Missing(..) => None,
        }
    }

    pub fn is_approximate(&self) -> bool {
        matches!(self, Self::Approximate(..))
    }

    /// The bits, and then whatever else a real chip may give.
    pub fn tries(&self) -> impl Iterator<Item = Lanes> {
        let others = if let Self::Approximate(_, more) = self { &more.others[..] } else { &[] };
        self.bits().into_iter().chain(others.iter().copied())
    }

    pub fn unknown(&self) -> Option<u64> {
        if let Self::Approximate(_, approximation) = self { approximation.unknown } else { None }
    }

    /// Whether both have the same bits on every real chip.
    pub fn must_equal(&self, other: &Self) -> bool {
        let are_exact = !self.is_approximate() && !other.is_approximate();
        let share_unknown = self.unknown().is_some() && self.unknown() == other.unknown();
        (are_exact || share_unknown) && self.tries().eq(other.tries())
    }

    /// The bits, if every one of them is known.
    pub fn exact_bits(&self) -> Option<Lanes> {
        if self.is_approximate() { None } else { self.bits() }
    }

    /// The ranks of the lowest and the highest value that a lane may have.
    fn range(&self, scalar: Scalar, lane: usize) -> Option<(i64, i64)> {
        self.tries().map(|bits| scalar.rank(bits[lane])).minmax().into_option()
    }

    /// Whether both could have the same bits on a real chip, or both have none.
    pub fn may_equal(&self, other: &Self, scalar: Scalar) -> bool {
        if !self.is_approximate() && !other.is_approximate() {
            return self.bits() == other.bits();
        }
        (0..MOST_LANES).all(|lane| match (self.range(scalar, lane), other.range(scalar, lane)) {
            (Some((low, high)), Some(other)) => low <= other.1 && other.0 <= high,
            _ => false,
        })
    }

    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Missing(outcome, _) => *outcome,
            Self::Partial(_) => Outcome::NotWritten,
            Self::BadCode(..) => Outcome::BadCode,
            _ => Outcome::Value,
        }
    }

    /// Its note, or else the name of its outcome.
    pub fn why_no_value(&self) -> String {
        self.note().unwrap_or(self.outcome().to_string())
    }

    pub fn note(&self) -> Option<String> {
        match self {
            Self::Missing(_, why) | Self::BadCode(_, why) if !why.is_empty() => Some(why.clone()),
            _ => None,
        }
    }
}
