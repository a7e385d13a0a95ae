//! Plans a run, executes it on a device, and judges its results.
//!
//! Every command runs its cases as an [`Experiment`], so a result is judged the same way wherever
//! its probe and operands come from.

mod against;
pub mod batching;
mod claims;
mod compare;
mod declarations;
mod elsewhere;
mod emulate;
mod eval;
mod examine;
mod experiment;
mod fold;
mod functions;
mod gaps;
mod job;
mod plan;
mod predict;
mod refutation;
mod repro;
mod rewrites;
mod tally;
#[cfg(test)]
mod tests;
mod trace;
mod unfolded;
mod validity;

pub use against::{Disagreement, Equivalence, Forms, Kinds};
pub use batching::Setup;
pub use compare::compare;
pub use elsewhere::Elsewhere;
pub use emulate::emulate;
pub use eval::EvalRequest;
pub use examine::{Examined, Examiner};
pub use experiment::{ControlRuns, Experiment, Subject, examine_alone};
pub use gaps::widest_gap;
pub use job::run as run_job;
pub use plan::{Job, Plan};
pub use predict::nearest_model;
pub use repro::{Reproduced, Reproducer};
pub use tally::Tally;
pub use trace::Tracer;
pub use validity::invalid_spirv;

use crate::error::Result;
use crate::render::Progress;
use crate::report::Report;
use crate::worker::{FaultIsolator, RESETS, Remote, Session, interrupted};

/// Runs a plan's jobs on every worker. `sweep` does those that are sweeps, and `each` sees every
/// job's own report as it arrives.
pub fn run(
    plan: &Plan,
    session: &Session,
    sweep: fn(&Plan, &Job, &mut Remote) -> Result<Report>,
    mut each: impl FnMut(&Report),
) -> Result<Report> {
    let mut jobs = plan.jobs();
    // A long job that began last would leave the other cores idle.
    jobs.sort_by_cached_key(|job| (job.is_sweep, std::cmp::Reverse(job.size())));
    let mut whole = plan.empty_report();
    let progress = Progress::new("jobs", jobs.len() as u64);
    let work = |device: &mut FaultIsolator<Remote>, job: &Job| {
        let finished = match job.is_sweep {
            true => sweep(plan, job, &mut device.inner),
            false => job::run(plan, job, device),
        };
        let mut report = match finished {
            // What made the GPU hang is worth keeping, with all that ran before.
            Err(_) if RESETS.are_spent() => Report { complete: false, ..plan.empty_report() },
            other => other?,
        };
        device.shader_failures.drain(..).for_each(|failure| report.add_shader_failure(failure));
        Ok(report)
    };
    session.in_parallel(&jobs, work, |report| {
        each(&report);
        whole.absorb(report);
        progress.advance(1);
    })?;
    whole.check.functions.extend(plan.skipped());
    whole.complete &= !interrupted();
    whole.sort();
    Ok(whole)
}
