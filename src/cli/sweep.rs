//! `sweep`: checks every input of a probe, or finds where two forms disagree.

use super::args::SweepArgs;
use super::common::{Status, files_for_replay, require_whole, settings, status_by};
use super::forms::{Forms, inapplicable};
use crate::device::{DeviceKind, Executor};
use crate::error::{Result, bad_input, cannot_run};
use crate::operands::{Assignments, Space};
use crate::render::Progress;
use crate::report::{Report, ReportKind};
use crate::sweep::{MOST_BATCHED, SweepJob};
use crate::vocabulary::{FailOn, Verdict};

pub fn sweep(args: &SweepArgs) -> Result<Status> {
    args.output.reserve()?;
    let catalogue = args.probe.catalogue.load()?;
    let given = Assignments::parse(&args.probe.operands)?;
    let forms = args.probe.forms(&args.against, &catalogue, &given, None)?;
    let variant = args.variant;
    let mode = args.mode;
    if !variant.applies(forms.probe.params.len(), mode) {
        return Err(inapplicable(variant, &forms.probe));
    }
    let space = Space::new(
        &forms.probe,
        &given.pins(&forms.probe)?,
        args.range.as_deref(),
        args.samples,
        args.seed,
    )?;
    let session = args.device.open()?;
    let (Forms { probe, origin, against }, model) = forms.on(session.info(), &args.probe)?;
    let against = against.map(|(other, origin)| (other, origin.argument()));
    let job = SweepJob {
        probe: probe.into(),
        against,
        ignores_nan_bits: args.against.ignore_nan_bits,
        variant,
        mode,
        model,
        space,
    };
    let is_unlimited = job.streams() || job.is_called();
    if job.probe.needs_subgroups() && (job.against.is_some() || job.space.count > MOST_BATCHED) {
        return Err(bad_input!(
            "a subgroup operation takes a workgroup for each case, so its sweep has no --against \
             and at most 65,536 inputs; use --range or --samples"
        ));
    } else if !is_unlimited && (job.against.is_some() || job.space.count > MOST_BATCHED) {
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
    let files = files_for_replay(&args.probe.catalogue, &args.probe.model);
    let replay = [args.device.for_replay(&session), files].concat();
    let empty = Report::new(
        ReportKind::Sweep,
        session.info().clone(),
        settings(&session, &catalogue, &job.model, args.seed, replay),
    );
    let progress = Progress::new("inputs", job.space.count);
    let report = job.run(&session, origin, empty, |checked| progress.reach(checked))?;
    drop(progress);
    args.output.put_report(&report, |all| report.show(all))?;
    require_whole(&report)?;
    let is_all_open = report.summary.verdicts.keys().eq([&Verdict::Unspecified]);
    if job.probe.ir.is_some() && is_all_open && args.fail_on != FailOn::Never {
        return Err(cannot_run!(
            "nothing was tested: the function promises no value for these inputs"
        ));
    }
    let status = status_by(args.fail_on, &report, report.summary.fails(args.fail_on))?;
    let mut equalities =
        report.sweeps.iter().filter_map(|sweep| sweep.against.as_ref()?.equality.as_ref());
    if status == Status::Passed
        && args.fail_on != FailOn::Never
        && equalities.any(|own| own.is_undecided())
    {
        return Err(cannot_run!("whether the forms are equal is undecided"));
    }
    Ok(status)
}
