//! Searches for operands with which a function goes wrong on some device that keeps every rule.
//!
//! `population` draws cases, and `path` gives the steps that each takes. `diagnosis` holds their values to real
//! arithmetic, to a device that flushes, and to the ranges that the judge permits. `search` keeps the
//! commonest hazards, for which `witness` finds plain operands.

mod accepted;
mod diagnosis;
mod domain;
mod luck;
mod path;
mod population;
mod search;
mod witness;

pub use accepted::Accepted;
pub use search::HazardSearch;
