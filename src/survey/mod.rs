//! Infers a model of a device from its results, and gives it as a profile.
//!
//! The model is then tested on operands that it was not fitted to, and each claim keeps its
//! evidence.

mod fit;
mod infer;
mod observe;
#[cfg(test)]
mod tests;

use crate::error::{Result, cannot_run};
use crate::probe::Catalogue;
use crate::render::Progress;
use crate::report::Profile;
use crate::worker::{Session, interrupted};
pub use observe::{SAMPLES, Scope};

/// `device_arguments` choose the device again, in the lines that replay an example.
pub fn profile(session: &Session, scope: &Scope, device_arguments: Vec<String>) -> Result<Profile> {
    let catalogue = Catalogue::built_in();
    let jobs = scope.jobs(session.info());
    let progress = Progress::new("jobs", jobs.len() as u64);
    let mut observations = vec![];
    session.in_parallel(
        &jobs,
        |device, job| scope.observe(&catalogue, *job, device),
        |more| {
            observations.extend(more);
            progress.advance(1);
        },
    )?;
    if interrupted() {
        return Err(cannot_run!("interrupted; a profile is written only whole"));
    } else if observations.is_empty() {
        return Err(cannot_run!(
            "nothing could be measured: the device has none of those types, variants and modes"
        ));
    }
    Ok(Profile { device_arguments, ..infer::infer(observations, session.info(), scope.seed) })
}
