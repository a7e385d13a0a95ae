//! Sweeps: every input of a probe, checked as fast as the device can produce results.
//!
//! Results are tallied as they stream past, and get the verdicts that a run would give them.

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
