//! This module holds what is measured of a device itself: its profile, and facts about its chip.

mod chip;
mod profile;

pub use chip::{Agreement, Answer, ChipFacts, Comparison, Digest, Mismatch};
pub use profile::{Behaviour, Claim, Evidence, Exception, NO_RULE, Nearest, Profile};
