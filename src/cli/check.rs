//! `check` tests the functions of the user's files, as a run whose catalogue they are.

use super::args::{BaselineArgs, DeviceArgs, OutputArgs, TestArgs};
use super::common::{Status, require_whole, run_plan, status};
use crate::device::DeviceKind;
use crate::error::{Result, bad_input, cannot_run};
use crate::model::Model;
use crate::probe::Catalogue;
use crate::render::listed;
use crate::report::{FunctionResult, FunctionStatus, Report, Shard};
use crate::run::{Plan, widest_gap};
use crate::vocabulary::FailOn;
use crate::worker::{Session, interrupted};
use itertools::Itertools;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct CheckArgs {
    /// A file of WGSL, SPIR-V, GLSL, HLSL, Slang, LLVM IR, C, OpenCL C or HIP (or FILE:FUNCTION), or a directory that holds shaders and .ll files at any depth. NAME=LO..HI keeps an operand within a range
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    test: TestArgs,
    /// Run only part I of N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

fn plan(args: &CheckArgs, catalogue: &Catalogue, session: &Session) -> Result<Plan> {
    let mut functions = catalogue.entries.iter().flat_map(|entry| &entry.found);
    let has_ir = functions.any(|function| function.probe.traits().states_arithmetic);
    if session.info().kind == DeviceKind::None && has_ir {
        return Err(bad_input!(
            "`check` needs a compiler; give --device llc:CHIP, or a Vulkan device"
        ));
    }
    let model = Model::ieee();
    let settings = args.test.settings(args.device.settings(session, catalogue, &model), args.shard);
    Plan::new(catalogue.clone(), model, settings, session.info().clone())
}

/// Adds the second device's report, and where the two differ most on each function.
fn add_second(report: &mut Report, plans: &[Plan], sessions: &[Session]) -> Result<()> {
    let mut second = run_plan(&plans[1], &sessions[1])?;
    sessions[1].with_device(|device| crate::hunt::mark_listed(&mut second, device))?;
    let names = [report.settings.for_replay(), second.settings.for_replay()].concat();
    let mut first_device = sessions[0].device();
    let mut second_device = sessions[1].device();
    for function in plans[0].catalogue.entries.iter().flat_map(|entry| &entry.found) {
        if report.probes.contains_key(&function.probe.id()) && !interrupted() {
            let gap =
                widest_gap(&plans[0], function, [&mut first_device, &mut second_device], &names)?;
            report.check.gaps.extend((gap.compared > 0).then_some(gap));
        }
    }
    report.complete &= second.complete && !interrupted();
    report.check.second = Some(second.into());
    Ok(())
}

pub fn check(args: &CheckArgs) -> Result<Status> {
    args.output.reserve()?;
    let mut found = super::forms::functions_within_ranges(&args.paths, args.device.frontend())?;
    let error = found.errors.drain(..).next();
    if found.probes.is_empty() && found.skipped.iter().all(|(function, _)| function.name.is_empty())
    {
        return Err(error
            .unwrap_or(bad_input!("there is no shader or LLVM IR with a function in it there")));
    } else if args.device.device.len() > 1
        && (args.shard.is_some() || args.baseline.files().next().is_some())
    {
        return Err(bad_input!("a baseline and a shard are of one device; give --device once"));
    }
    if args.device.leaves_library_calls() {
        found.skip_library_calls();
    }
    if args.device.has_no_compiler() {
        found.skip(|function| {
            function
                .probe
                .traits()
                .is_spirv
                .then(|| "it needs a Vulkan device, RADV or --opt".into())
        });
    }
    let mut catalogue = Catalogue::default();
    catalogue.add_functions(found);
    let sessions = args.device.open_each()?;
    let plans: Vec<_> =
        sessions.iter().map(|session| plan(args, &catalogue, session)).try_collect()?;
    let baselines = args.baseline.read(&plans[0].settings, sessions[0].info())?;
    let mut report = run_plan(&plans[0], &sessions[0])?;
    sessions[0].with_device(|device| crate::hunt::mark_listed(&mut report, device))?;
    if sessions.len() > 1 {
        add_second(&mut report, &plans, &sessions)?;
    }

    let both = || [&report].into_iter().chain(report.check.second.as_deref());
    let changes = baselines.conclude(&report, &args.output)?;
    let rule = args.baseline.rule(args.test.fail_on);
    let has_failed = match &changes {
        Some(changes) => rule != FailOn::Never && changes.fails(),
        None => both().any(|report| report.fails(rule)),
    };
    both().try_for_each(require_whole)?;
    let is_skipped = |function: &FunctionResult| function.status == FunctionStatus::Skipped;
    let is_empty = both().any(|report| report.check.functions.iter().all(is_skipped));
    // A baseline accepts the functions that it has.
    let is_new = |function: &FunctionResult| {
        changes.as_ref().is_none_or(|changes| {
            changes.new_coverage.iter().any(|cell| function.probes.contains(&cell.probe()))
        })
    };
    let undecided = both()
        .flat_map(|report| &report.check.functions)
        .filter(|function| function.status == FunctionStatus::Undecided && is_new(function));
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
