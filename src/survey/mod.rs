//! Infers a model of a device from its results, and gives it as a profile.
//!
//! The model is then tested on operands that it was not fitted to, and each claim keeps its
//! evidence.

mod entry;
mod fit;
mod infer;
mod observe;
#[cfg(test)]
mod tests;

use crate::device::DeviceInfo;
use crate::error::{Result, cannot_run};
use crate::probe::Catalogue;
use crate::render::Progress;
use crate::report::Profile;
use crate::worker::{Session, interrupted};
pub use entry::Entry;
use observe::Observation;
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
    }
    profile_of(observations, session.info(), scope, device_arguments)
}

pub fn profile_of(
    observations: Vec<Observation>,
    device: &DeviceInfo,
    scope: &Scope,
    device_arguments: Vec<String>,
) -> Result<Profile> {
    if observations.is_empty() {
        return Err(cannot_run!(
            "nothing could be measured: the device has none of those types, variants and modes"
        ));
    }
    Ok(Profile { device_arguments, ..infer::infer(observations, device, scope.seed) })
}
