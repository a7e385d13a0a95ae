//! What a device gave for one case.

use super::Outcome;
use crate::float::{Lanes, MOST_LANES, Scalar};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CaseResult {
    Bits(#[serde(with = "trimmed")] Lanes),
    /// The emulator cannot know the last bits. These are from correctly rounded steps, and the
    /// others from steps that are off by their whole error.
    Approximate(#[serde(with = "trimmed")] Lanes, Vec<Lanes>),
    /// Two tries gave different bits.
    Flaky(Lanes, Lanes),
    /// A vector of which some lane was not written, and the lanes that were.
    Partial([Option<u64>; 4]),
    /// No value, and why.
    Missing(Outcome, String),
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

    pub fn missing(outcome: Outcome, why: impl ToString) -> Self {
        Self::Missing(outcome, why.to_string())
    }

    pub fn bits(&self) -> Option<Lanes> {
        match self {
            Self::Bits(bits) | Self::Approximate(bits, _) | Self::Flaky(bits, _) => Some(*bits),
            Self::Partial(_) | Self::Missing(..) => None,
        }
    }

    pub fn is_approximate(&self) -> bool {
        matches!(self, Self::Approximate(..))
    }

    /// The bits, if every one of them is known.
    pub fn exact_bits(&self) -> Option<Lanes> {
        if self.is_approximate() { None } else { self.bits() }
    }

    /// The ranks of the lowest and the highest value that a lane may have.
    fn range(&self, scalar: Scalar, lane: usize) -> Option<(i64, i64)> {
        let first = scalar.rank(self.bits()?[lane]);
        let others = if let Self::Approximate(_, others) = self { &others[..] } else { &[] };
        let ranks = others.iter().map(|bits| scalar.rank(bits[lane]));
        Some(ranks.fold((first, first), |(low, high), rank| (low.min(rank), high.max(rank))))
    }

    /// Whether both could have the same bits on a real chip, or both have none.
    pub fn may_equal(&self, other: &Self, scalar: Scalar) -> bool {
        if !self.is_approximate() && !other.is_approximate() {
            return self.bits() == other.bits();
        }
        (0..MOST_LANES).all(|lane| match (self.range(scalar, lane), other.range(scalar, lane)) {
            (Some(own), Some(other)) => own.0 <= other.1 && other.0 <= own.1,
            _ => false,
        })
    }

    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Missing(outcome, _) => *outcome,
            Self::Partial(_) => Outcome::NotWritten,
            _ => Outcome::Value,
        }
    }

    pub fn note(&self) -> Option<String> {
        match self {
            Self::Missing(_, why) if !why.is_empty() => Some(why.clone()),
            _ => None,
        }
    }
}
