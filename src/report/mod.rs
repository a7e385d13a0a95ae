//! This module has what foldcheck stores, and compares two stored results.
//!
//! `records` has the report, `profiles` the profile, and `commands` the results of the other
//! commands. `analysis` draws conclusions from one report, and `compare` from two. Each file that
//! foldcheck writes outlives its release, so fields are only ever added.

mod analysis;
mod commands;
mod compare;
mod json;
mod profiles;
mod records;
mod stored;

pub use analysis::*;
pub use commands::*;
pub use compare::*;
pub use json::json;
pub use profiles::*;
pub use records::*;
pub use stored::{Comparable, Stored};
