//! `check`: a run whose catalogue is the functions of the user's files.

use super::args::CheckArgs;
use super::common::{Status, settings, status};
use crate::device::DeviceKind;
use crate::error::{Result, bad_input, cannot_run};
use crate::model::Model;
use crate::probe::{Catalogue, find_functions};
use crate::report::{FunctionStatus, Selection, Settings};
use crate::run::Plan;
use crate::terms::FailOn;

pub fn check(args: &CheckArgs) -> Result<Status> {
    args.output.check(args.baseline.files().chain(args.paths.iter().map(AsRef::as_ref)))?;
    let mut found = find_functions(&args.paths);
    let error = found.errors.drain(..).next();
    if found.probes.is_empty() && found.skipped.iter().all(|(function, _)| function.name.is_empty())
    {
        return Err(error.unwrap_or(bad_input!("there is no .ll file with a function in it there")));
    }
    let (session, model, mut catalogue) =
        (args.device.open()?, Model::ieee(), Catalogue::default());
    if session.info().kind == DeviceKind::None {
        return Err(bad_input!(
            "`check` needs a compiler; give --device llc:CHIP --emulate, or a Vulkan device"
        ));
    }
    catalogue.add_functions(found);
    let selection = Selection {
        variants: args.ways.variants.clone(),
        modes: args.ways.modes.clone(),
        ..Selection::default()
    };
    let usual = settings(&session, &catalogue, &model, args.seed, args.device.for_replay(&session));
    let settings = Settings { level: args.level, selection, shard: args.shard, ..usual };
    let baselines = args.baseline.read(&settings, session.info())?;
    let plan = Plan::new(catalogue, model, settings, session.info().clone())?;
    let report = crate::run::run(&plan, &session, crate::sweep::of_job, |_| ())?;
    let has_failed = match baselines.conclude(&report, &args.output)? {
        Some(changes) => args.fail_on != FailOn::Never && changes.fails(),
        // Saving a baseline accepts what was found.
        None => args.baseline.save_baseline.is_none() && report.summary.fails(args.fail_on),
    };
    let is_empty =
        report.functions.iter().all(|function| function.status == FunctionStatus::Skipped);
    match error {
        Some(error) if !has_failed => Err(error),
        _ if is_empty && !has_failed && args.shard.is_none() => {
            Err(cannot_run!("nothing was tested: every function was skipped"))
        }
        _ => status(&report, has_failed),
    }
}
