//! `sweep` checks every input of a probe, or finds where two forms disagree.

use super::args::{AgainstArgs, DeviceArgs, OutputArgs, ProbeArgs, word};
use super::common::{Status, files_for_replay, require_whole, status_by};
use super::forms::{GivenForms, inapplicable};
use crate::device::{DeviceKind, Executor};
use crate::error::{Result, bad_input, cannot_run};
use crate::operands::{Assignments, Space};
use crate::render::Progress;
use crate::report::{Report, ReportKind, Settings};
use crate::sweep::{MOST_BATCHED, SweepJob};
use crate::vocabulary::{FailOn, Mode, Variant, Verdict};

/// The most inputs for which LLVM IR reaches a Vulkan device as SPIR-V.
const MOST_CALLED: u64 = 1 << 22;

#[derive(clap::Args)]
pub struct SweepArgs {
    #[command(flatten)]
    probe: ProbeArgs,
    #[command(flatten)]
    against: AgainstArgs,
    /// Limit the one operand that is not pinned, in IEEE total order, both ends included
    #[arg(long, value_name = "LO..HI", allow_hyphen_values = true)]
    range: Option<String>,
    /// Try this many seeded inputs and not all of them
    #[arg(long, value_name = "N")]
    samples: Option<u64>,
    /// Of the samples
    #[arg(long, default_value = "1")]
    seed: u64,
    /// constant-b and its like need that operand pinned. The other folded ones take up to 65,536 inputs
    #[arg(long, default_value = "runtime", value_parser = word::<Variant>())]
    variant: Variant,
    /// The float controls to declare
    #[arg(long, default_value = "default", value_parser = word::<Mode>())]
    mode: Mode,
    /// What makes the exit code 1. split is a folded result that differs from run time. With --against, difference fails on any disagreement
    #[arg(long, default_value = "violation", value_parser = word::<FailOn>())]
    fail_on: FailOn,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn sweep(args: &SweepArgs) -> Result<Status> {
    args.output.reserve()?;
    let catalogue = args.probe.catalogue.load()?;
    let given = Assignments::parse(&args.probe.operands)?;
    let forms =
        args.probe.forms(&args.against, &catalogue, &given, None, &args.device.frontend())?;
    let SweepArgs { variant, mode, seed, fail_on, .. } = *args;
    if !variant.applies(forms.probe.params.len(), mode) {
        return Err(inapplicable(variant, &forms.probe));
    }
    let space = Space::within(
        &forms.probe,
        &given.bounds(&forms.probe)?,
        args.range.as_deref(),
        args.samples,
        seed,
    )?;
    let session = args.device.open()?;
    let forms = if session.info().takes_shaders() && space.count > MOST_CALLED {
        forms.streamable()
    } else {
        forms
    };
    let (GivenForms { probe, origin, against }, model) = forms.on(session.info(), &args.probe)?;
    let against = against.map(|(other, origin)| (other, origin.argument()));
    let ignores_nan_bits = args.against.ignore_nan_bits;
    let job =
        SweepJob { probe: probe.into(), against, ignores_nan_bits, variant, mode, model, space };
    let exceeds_batches = job.against.is_some() || job.space.count > MOST_BATCHED;
    let is_unlimited = job.streams() || job.is_called();
    if job.probe.needs_subgroups() && exceeds_batches {
        return Err(bad_input!(
            "a subgroup operation takes a workgroup for each case, so its sweep has no --against \
             and at most 65,536 inputs; use --range or --samples"
        ));
    } else if !is_unlimited && exceeds_batches {
        let limit = match job.against {
            Some(_) => "has no --against; drop --variant",
            None => "takes at most 65,536 inputs; use --type f16, --range or --samples",
        };
        return Err(bad_input!(
            "`{variant}` compiles or dispatches each case by itself, so it {limit}, or pin the \
             constant operand"
        ));
    } else if is_unlimited && session.info().executor() == Executor::ConstantReader {
        return Err(bad_input!(
            "a compile-only target runs nothing; leave out --no-emulate, or sweep what it folds with \
             --variant constant"
        ));
    }
    let only_reference = (job.streams() || (job.is_called() && job.against.is_some()))
        && session.info().kind == DeviceKind::None;
    if !only_reference
        && let Some(why) = job.forms().find_map(|form| session.info().obstacle(form, variant, mode))
    {
        return Err(cannot_run!("unsupported: {why}"));
    }
    if let Some(finding) = crate::run::invalid_spirv(&job.probe, variant, mode, session.info()) {
        eprintln!("note: {}.", finding.example.note.unwrap_or_default());
    }
    let mut settings = Settings { seed, ..args.device.settings(&session, &catalogue, &job.model) };
    settings.replay_arguments.extend(files_for_replay(&args.probe.catalogue, &args.probe.model));
    let empty = Report::new(ReportKind::Sweep, session.info().clone(), settings);
    let progress = Progress::new("inputs", job.space.count);
    let report = job.run(&session, origin, empty, |checked| progress.reach(checked))?;
    drop(progress);
    args.output.put_report(&report, |all| report.show(all))?;
    require_whole(&report)?;
    let is_all_open = report.summary.verdicts.keys().eq([&Verdict::Unspecified]);
    if job.probe.traits().states_arithmetic && is_all_open && fail_on != FailOn::Never {
        return Err(cannot_run!(
            "nothing was tested: the function promises no value for these inputs"
        ));
    }
    let status = status_by(fail_on, &report, report.summary.fails(fail_on))?;
    let mut equalities =
        report.sweeps.iter().filter_map(|sweep| sweep.against.as_ref()?.equality.as_ref());
    let is_undecided = equalities.any(|equality| equality.is_undecided());
    if status == Status::Passed && fail_on != FailOn::Never && is_undecided {
        return Err(cannot_run!("whether the forms are equal is undecided"));
    }
    Ok(status)
}
