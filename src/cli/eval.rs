//! `eval` and `sweep`, the commands that take one probe.

use super::args::{EvalArgs, ProbeArgs, SweepArgs};
use super::common::{Status, files_for_replay, require_sound, require_whole, settings, status};
use crate::device::{DeviceKind, Executor};
use crate::error::{Result, bad_input, cannot_run};
use crate::operands::{Assignments, Space, Table};
use crate::probe::{Catalogue, Origin, Probe, Request};
use crate::render::Progress;
use crate::report::{Report, ReportKind};
use crate::run::Question;
use crate::sweep::{MOST_BATCHED, SweepJob};
use crate::terms::{Mode, Variant};
use std::collections::BTreeSet;
use std::path::Path;
use strum::VariantArray;

impl ProbeArgs {
    /// Whatever may be a file.
    fn files(&self) -> impl Iterator<Item = &Path> {
        let without_function = self.probe.rsplit_once(':').map_or("", |(path, _)| path);
        [&self.probe, without_function, &self.model.model]
            .map(Path::new)
            .into_iter()
            .chain(self.catalogue.folders.iter().map(AsRef::as_ref))
    }

    fn resolve(
        &self,
        text: &str,
        catalogue: &Catalogue,
        given: &Assignments,
        table: Option<&Table>,
    ) -> Result<(Probe, Origin)> {
        let typed = table.map(Table::types).into_iter().flatten().chain(given.types()).collect();
        let request = Request { origin: Origin::find(text, catalogue)?, ty: self.ty, typed };
        Ok((request.resolve(catalogue)?, request.origin))
    }
}

fn ways(args: &EvalArgs, probe: &Probe) -> Result<Vec<(Variant, Mode)>> {
    let modes = if args.ways.modes.is_empty() {
        [Mode::Default].into()
    } else {
        BTreeSet::from_iter(args.ways.modes.clone())
    };
    let wanted =
        |variant: &&Variant| args.ways.variants.is_empty() || args.ways.variants.contains(variant);
    let all = modes.into_iter().flat_map(|mode| {
        Variant::VARIANTS.iter().filter(wanted).map(move |&variant| (variant, mode))
    });
    let ways: Vec<_> =
        all.filter(|(variant, mode)| variant.applies(probe.params.len(), *mode)).collect();
    match args.ways.variants.iter().find(|variant| !ways.iter().any(|way| way.0 == **variant)) {
        Some(&variant) => Err(inapplicable(variant, probe)),
        None => Ok(ways),
    }
}

fn inapplicable(variant: Variant, probe: &Probe) -> crate::error::Error {
    match variant.by_naga() {
        true => bad_input!(
            "`{variant}` runs in `default` mode only, since naga folds before any mode applies"
        ),
        false => bad_input!(
            "`{variant}` does not apply to a probe with {} operands; try `constant`",
            probe.params.len()
        ),
    }
}

pub fn eval(args: &EvalArgs) -> Result<Status> {
    // Standard input can be a file too.
    let inputs =
        args.inputs.as_deref().map(|path| if path == "-" { Path::new("/dev/stdin") } else { path });
    args.output.check(args.probe.files().chain(inputs))?;
    let (catalogue, given) =
        (args.probe.catalogue.load()?, Assignments::parse(&args.probe.operands)?);
    let table =
        args.inputs.as_deref().map(|path| Table::read(path, args.inputs_format)).transpose()?;
    let (probe, origin) =
        args.probe.resolve(&args.probe.probe, &catalogue, &given, table.as_ref())?;
    let (cases, expected) = match &table {
        Some(table) => {
            table.rows(&probe, &given.pins(&probe)?).map(|rows| (rows.cases, rows.expected))?
        }
        None => (vec![given.case(&probe)?], vec![]),
    };
    let (ways, session) = (ways(args, &probe)?, args.device.open()?);
    let model = args.probe.model.load(session.info())?;
    let (question, mut device) = (
        Question { probe: probe.into(), origin, model, cases, expected, ways, isa: args.isa },
        session.device(),
    );
    let mut evaluation = question.answer(&mut device)?;
    if let Some(entry) = catalogue
        .get(&args.probe.probe)
        .filter(|_| args.isa && session.info().shows_code() && question.probe.ty.lanes == 1)
    {
        question.add_rewrites(entry, &mut device, &mut evaluation)?;
    }
    args.output.put(&evaluation, |_| evaluation.show())?;
    require_sound(&evaluation.summary)?;
    if args.fail_on.is_some_and(|rule| rule != crate::terms::FailOn::Never)
        && evaluation.summary.is_empty()
    {
        return Err(cannot_run!("nothing was tested: no variant gave a value on this device"));
    }
    let wrong_expectation = evaluation.expected_mismatches.is_some_and(|count| count > 0)
        && args.fail_on != Some(crate::terms::FailOn::Never);
    Ok(Status::failed_if(
        wrong_expectation || args.fail_on.is_some_and(|rule| evaluation.summary.fails(rule)),
    ))
}

/// Both forms over one list of operands, which are matched by name.
fn align(probe: &Probe, other: &Probe) -> Result<(Probe, Probe)> {
    let mut params = probe.params.clone();
    for param in &other.params {
        match params.iter().find(|known| known.name == param.name) {
            Some(known) if known.ty != param.ty => {
                return Err(bad_input!(
                    "operand `{}` is {} in one form and {} in the other",
                    param.name,
                    known.ty,
                    param.ty
                ));
            }
            Some(_) => {}
            None => params.push(param.clone()),
        }
    }
    if params.len() > probe.params.len().max(other.params.len()) {
        return Err(bad_input!("the two forms name different operands; give them the same names"));
    } else if probe.result() != other.result() {
        return Err(bad_input!(
            "one form gives {} and the other {}; convert one of them",
            probe.result(),
            other.result()
        ));
    }
    Ok((probe.over(&params), other.over(&params)))
}

pub fn sweep(args: &SweepArgs) -> Result<Status> {
    args.output.check(args.probe.files().chain(args.against.as_deref().map(Path::new)))?;
    let (catalogue, given) =
        (args.probe.catalogue.load()?, Assignments::parse(&args.probe.operands)?);
    let (mut probe, origin) = args.probe.resolve(&args.probe.probe, &catalogue, &given, None)?;
    let (variant, mode, mut against) = (args.variant, args.mode, None);
    if let Some(text) = &args.against {
        let typed = probe
            .params
            .iter()
            .map(|param| (param.name.clone(), Some(param.ty)))
            .chain(given.types())
            .collect();
        let request =
            Request { origin: Origin::find(text, &catalogue)?, ty: Some(probe.ty), typed };
        let (first, second) = align(&probe, &request.resolve(&catalogue)?)?;
        (probe, against) = (first, Some((second, request.origin.argument())));
    }
    if !variant.applies(probe.params.len(), mode) {
        return Err(inapplicable(variant, &probe));
    }
    let space =
        Space::new(&probe, &given.pins(&probe)?, args.range.as_deref(), args.samples, args.seed)?;
    let session = args.device.open()?;
    let job = SweepJob {
        probe: probe.into(),
        against,
        variant,
        mode,
        model: args.probe.model.load(session.info())?,
        space,
    };
    if job.probe.needs_subgroups() && (job.against.is_some() || job.space.count > MOST_BATCHED) {
        return Err(bad_input!(
            "a subgroup operation takes a workgroup for each case, so its sweep has no --against \
             and at most 65,536 inputs; use --range or --samples"
        ));
    } else if !job.streams() && (job.against.is_some() || job.space.count > MOST_BATCHED) {
        let limit = match job.against {
            Some(_) => "has no --against; drop --variant",
            None => "takes at most 65,536 inputs; use --type f16, --range or --samples",
        };
        return Err(bad_input!(
            "`{variant}` compiles or dispatches each case by itself, so it {limit}, or pin the \
             constant operand"
        ));
    } else if job.streams() && session.info().executor() == Executor::ConstantReader {
        return Err(bad_input!(
            "a compile-only target runs nothing; add --emulate, or sweep what it folds with \
             --variant constant"
        ));
    }
    let only_reference = job.streams() && session.info().kind == DeviceKind::None;
    let mut forms = [&*job.probe].into_iter().chain(job.against.as_ref().map(|(other, _)| other));
    if let Some(why) = forms
        .find_map(|form| session.info().obstacle(form, variant, mode))
        .filter(|_| !only_reference)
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
    args.output.put(&report, |all| report.show(all))?;
    require_whole(&report)?;
    status(&report, report.summary.fails(args.fail_on))
}
