//! Doing the work: plans, jobs and sweeps, on devices that live in worker processes.
//!
//! A worker only compiles and runs batches, and streams sweeps. Planning and judging stay in the
//! parent, so a driver that crashes or hangs costs one batch, which is then narrowed to its probe.

pub mod batching;
mod claims;
mod eval;
mod examine;
mod guarded;
mod job;
mod plan;
mod predict;
mod progress;
mod protocol;
mod remote;
mod repro;
mod rewrites;
mod session;
pub mod sweep;
mod tally;
#[cfg(test)]
mod tests;
mod worker;

pub use eval::Question;
pub use plan::Plan;
pub use predict::chip_model;
pub use progress::{Progress, catch_interrupts, interrupted};
pub use repro::reproduce;
pub use session::Session;
pub use worker::{WORKER_COMMAND, serve};

use crate::error::Result;
use crate::report::Report;

/// Runs a plan's jobs on every worker. `each` sees every job's own report as it arrives.
pub fn run(plan: &Plan, session: &Session, mut each: impl FnMut(&Report)) -> Result<Report> {
    let (jobs, mut whole) = (plan.jobs(), plan.empty_report());
    let progress = Progress::new("jobs", jobs.len() as u64);
    let work = |device: &mut guarded::Guarded<remote::Remote>, job: &plan::Job| {
        let mut report = match job.is_sweep {
            true => sweep::of_job(plan, job, &mut device.inner)?,
            false => job::run(plan, job, device)?,
        };
        for incident in device.incidents.drain(..) {
            report.summary.violations += u64::from(!incident.flaky);
            report.incidents.push(incident);
        }
        Ok(report)
    };
    session.in_parallel(&jobs, work, |report| {
        each(&report);
        whole.absorb(report);
        progress.advance(1);
    })?;
    whole.complete = !interrupted();
    whole.sort();
    Ok(whole)
}
