//! A sweep checks every input of a probe, as fast as the device can produce results. They are
//! tallied as they stream past, and get the verdicts that a run would give them.
//!
//! `summary.rs` sends a [`SweepJob`] to a worker, and makes a report of the tally that comes back.
//! There `execute.rs` runs it. One form's results go to `check.rs`. Two forms' results are compared
//! in `against.rs`, and `kinds.rs` and `disagreements.rs` describe the inputs on which they differ.

mod against;
mod check;
mod disagreements;
mod execute;
mod job;
mod kinds;
mod plane;
mod summary;
mod tally;
#[cfg(test)]
mod tests;

#[cfg(feature = "bench")]
pub use execute::{execute, floor};
pub use job::{MOST_BATCHED, SweepJob};
pub use summary::of_job;
