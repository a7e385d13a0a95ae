//! Infers a model of a device from its results, and gives it as a profile.
//!
//! `observe.rs` runs the cases, and `fit.rs` finds the policy that explains one operation's
//! results. `infer.rs` joins those into a model, tests it on operands that it was not fitted to,
//! and keeps the evidence for each claim. `entry.rs` is what a survey's directory stores of it, and
//! `accuracy.rs` sweeps the functions that a model leaves out.

mod accuracy;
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
pub use accuracy::sweep_transcendentals;
pub use entry::{SurveyEntry, profile_file};
use observe::Observation;
pub use observe::{ProfileScope, SAMPLES};

/// `device_arguments` choose the device again, in the lines that replay an example.
pub fn profile(
    session: &Session,
    scope: &ProfileScope,
    device_arguments: Vec<String>,
) -> Result<Profile> {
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
    scope: &ProfileScope,
    device_arguments: Vec<String>,
) -> Result<Profile> {
    if observations.is_empty() {
        return Err(cannot_run!(
            "nothing could be measured: the device has none of those types, variants and modes"
        ));
    }
    Ok(Profile { device_arguments, ..infer::infer(observations, device, scope.seed) })
}
