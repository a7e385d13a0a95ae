//! `check`: a run whose catalogue is the functions of the user's files.

use super::args::CheckArgs;
use super::common::{Status, require_whole, settings, status};
use crate::device::DeviceKind;
use crate::error::{Result, bad_input, cannot_run};
use crate::model::Model;
use crate::probe::{Catalogue, find_functions};
use crate::render::listed;
use crate::report::{FunctionResult, FunctionStatus, Report, Selection, Settings};
use crate::run::{Plan, widest_gap};
use crate::vocabulary::FailOn;
use crate::worker::{Session, interrupted};

fn plan(args: &CheckArgs, catalogue: &Catalogue, session: &Session) -> Result<Plan> {
    let has_ir = catalogue
        .entries
        .iter()
        .flat_map(|entry| &entry.found)
        .any(|function| function.probe.ir.is_some());
    if session.info().kind == DeviceKind::None && has_ir {
        return Err(bad_input!(
            "`check` needs a compiler; give --device llc:CHIP, or a Vulkan device"
        ));
    }
    let model = Model::ieee();
    let selection = Selection {
        variants: args.test.ways.variants.clone(),
        modes: args.test.ways.modes.clone(),
        ..Selection::default()
    };
    let usual =
        settings(session, catalogue, &model, args.test.seed, args.device.for_replay(session));
    let settings = Settings { level: args.test.level, selection, shard: args.shard, ..usual };
    Plan::new(catalogue.clone(), model, settings, session.info().clone())
}

/// Adds the second device's report, and where the two differ most on each function.
fn add_second(report: &mut Report, plans: &[Plan], sessions: &[Session]) -> Result<()> {
    let second = crate::run::run(&plans[1], &sessions[1], crate::sweep::of_job, |_| ())?;
    let names = [report.settings.for_replay(), second.settings.for_replay()].concat();
    let mut first_device = sessions[0].device();
    let mut second_device = sessions[1].device();
    for function in plans[0].catalogue.entries.iter().flat_map(|entry| &entry.found) {
        if report.probes.contains_key(&function.probe.id()) && !interrupted() {
            let gap =
                widest_gap(&plans[0], function, [&mut first_device, &mut second_device], &names)?;
            report.gaps.extend((gap.compared > 0).then_some(gap));
        }
    }
    report.complete &= second.complete && !interrupted();
    report.second = Some(second.into());
    Ok(())
}

pub fn check(args: &CheckArgs) -> Result<Status> {
    args.output.reserve()?;
    let mut found = find_functions(&args.paths);
    let error = found.errors.drain(..).next();
    if found.probes.is_empty() && found.skipped.iter().all(|(function, _)| function.name.is_empty())
    {
        return Err(error
            .unwrap_or(bad_input!("there is no .wgsl or .ll file with a function in it there")));
    } else if args.device.device.len() > 1
        && (args.shard.is_some() || args.baseline.files().next().is_some())
    {
        return Err(bad_input!("a baseline and a shard are of one device; give --device once"));
    }
    let mut catalogue = Catalogue::default();
    catalogue.add_functions(found);
    let sessions = args.device.open_each()?;
    let plans = sessions
        .iter()
        .map(|session| plan(args, &catalogue, session))
        .collect::<Result<Vec<_>>>()?;
    let baselines = args.baseline.read(&plans[0].settings, sessions[0].info())?;
    let mut report = crate::run::run(&plans[0], &sessions[0], crate::sweep::of_job, |_| ())?;
    if sessions.len() > 1 {
        add_second(&mut report, &plans, &sessions)?;
    }

    let both = || [&report].into_iter().chain(report.second.as_deref());
    let changes = baselines.conclude(&report, &args.output)?;
    // Saving a baseline accepts what was found.
    let is_saved = changes.is_none() && args.baseline.save_baseline.is_some();
    let rule = if is_saved { FailOn::Never } else { args.test.fail_on };
    let has_failed = match &changes {
        Some(changes) => rule != FailOn::Never && changes.fails(),
        None => both().any(|own| own.fails(rule)),
    };
    both().try_for_each(require_whole)?;
    let is_empty = both()
        .any(|own| own.functions.iter().all(|function| function.status == FunctionStatus::Skipped));
    // A baseline accepts the functions that it has.
    let is_new = |function: &FunctionResult| {
        changes.as_ref().is_none_or(|changes| {
            changes.new_coverage.iter().any(|cell| function.probes.contains(&cell.probe()))
        })
    };
    let undecided = both()
        .flat_map(|own| &own.functions)
        .filter(|own| own.status == FunctionStatus::Undecided && is_new(own));
    let undecided = listed(undecided.map(|function| &function.name), 5);
    match error {
        _ if has_failed => Ok(Status::Failed),
        Some(error) => Err(error),
        None if is_empty && args.shard.is_none() => {
            Err(cannot_run!("nothing was tested: every function was skipped"))
        }
        None if rule != FailOn::Never && !undecided.is_empty() => {
            Err(cannot_run!("nothing was proved wrong, but these are undecided: {undecided}"))
        }
        None => status(&report, false),
    }
}
