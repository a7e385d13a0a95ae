//! Judges a device's result: how it differs from the reference, and whether a rule allows that.
//!
//! The *difference* says how a result departs from the reference, and so depends on the model. The
//! *verdict* says whether a specification allows that. It comes from the [`engine`], which follows sets
//! of values through a function, under one of the [`rules`]. Neither knows of models, so no model can
//! excuse or accuse a result.

mod blame;
mod bounds;
mod difference;
mod engine;
mod refinement;
mod refusal;
mod rules;
mod set;
#[cfg(any(test, feature = "bench"))]
pub mod standin;
mod terms;
#[cfg(test)]
mod tests;
mod verdict;

pub use blame::{Controls, blame};
pub use difference::{Classifier, is_nearby};
pub use refinement::{Counterexample, Refinement};
pub use refusal::may_be_refused;
pub use rules::Standard;
pub use rules::wgsl::{Outlook, Prospect, Shortcut, every_path};
pub use verdict::{Judge, Judgement, ends, stays_in_bounds};

/// Goes up whenever a release judges the same bits differently, which a baseline must then allow for.
pub const RULES_VERSION: u32 = 4;
