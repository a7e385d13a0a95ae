//! This module draws conclusions from one report.
//!
//! `fault.rs` gathers its violations, with the help of `known.rs`. `basics.rs` says what the
//! device's arithmetic does, and `abridge.rs` keeps what the survey needs.

mod abridge;
mod basics;
mod fault;
mod known;

pub use basics::{Arithmetic, Measured, Nans, PassedNan};
pub use fault::{ReportedFault, faults};
pub use known::{KNOWN_FAULTS, KnownFault};
