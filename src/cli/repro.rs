//! `repro` runs one finding of a report again, and writes the files for a bug report.

use super::args::{CatalogueArgs, DeviceArgs, ModelArgs};
use super::common::{Status, files_for_replay, print};
use super::trusted::is_trusted;
use crate::device::{find_again, split_path};
use crate::error::{Result, bad_input, cannot_run, excerpt, suggestion};
use crate::files::note_input;
use crate::model::Model;
use crate::probe::Origin;
use crate::render::listed;
use crate::report::{Finding, Report};
use crate::run::{Reproduced, Reproducer};
use crate::worker::Session;
use clap::Parser;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ReproArgs {
    /// A finding's id, or a part of it that no other has
    id: String,
    /// The report that holds the finding
    #[arg(long, value_name = "FILE")]
    from: PathBuf,
    /// The directory to write
    #[arg(short, long, value_name = "DIR", default_value = "repro")]
    output: PathBuf,
    /// The model's file, if the report was made with one
    #[arg(long, value_name = "NAME|FILE")]
    model: Option<String>,
    #[command(flatten)]
    catalogue: CatalogueArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(Parser)]
struct Recorded {
    #[command(flatten)]
    device: DeviceArgs,
}

/// What followed a flag in the command that made a report.
fn typed<'a>(report: &'a Report, flag: &str) -> Option<&'a str> {
    let words = report.settings.replay_arguments.iter().map(String::as_str);
    words.skip_while(|word| *word != flag).nth(1)
}

/// The `--device` of the one here that a report was made on.
fn same_vulkan_device(report: &Report) -> Result<String> {
    let typed = typed(report, "--device");
    find_again(&Session::devices()?, &report.device, typed.and_then(|index| index.parse().ok()))
        .ok_or_else(|| {
            cannot_run!(
                "the report was made on {} ({}), which is not here; name another with --device",
                report.device.headline(),
                excerpt(&report.device.driver)
            )
        })
}

/// The compiler or the driver that made a report, and never silently another.
fn recorded_device(args: &ReproArgs, report: &Report) -> Result<DeviceArgs> {
    let file = args.from.display();
    let words = ["repro".to_string()].into_iter().chain(report.settings.device_arguments.clone());
    let recorded = Recorded::try_parse_from(words)
        .ok()
        .filter(|recorded| !recorded.device.device.concat().contains('@'))
        .ok_or_else(|| bad_input!("{file} does not say how to open its device; give --device"))?
        .device;
    // A flag can make llc load a plugin, or write any file.
    if recorded.llc_flags != args.device.llc_flags && !recorded.llc_flags.is_empty() {
        let flags = excerpt(&recorded.llc_flags.join(" "));
        return Err(bad_input!(
            "{file} was made with further flags for llc: {flags}. If you trust them, give each with --llc-flag"
        ));
    }
    let (typed_name, after_name) = split_path(typed(report, "--device").unwrap_or_default());
    let path = after_name.or(typed(report, "--llc")).filter(|_| args.device.llc.is_empty());
    let name = match (recorded.device.last(), path) {
        (Some(name), _) => name.clone(),
        (None, Some(_)) => typed_name.into(),
        (None, None) => same_vulkan_device(report)?,
    };
    let name = match path {
        Some(path) if is_trusted(path.as_ref()) => format!("{name}@{path}"),
        Some(path) => {
            return Err(bad_input!(
                "{file} was made with {}, which is missing or which you have never given to \
                 foldcheck here, so it is not run; if you trust it, name it with --llc PATH or \
                 --device DEVICE@PATH",
                excerpt(path)
            ));
        }
        None => name,
    };
    let given = &args.device;
    let was_compile_only = report.device.compile_only && !report.device.emulated;
    Ok(DeviceArgs {
        device: vec![name],
        verbose: given.verbose,
        llc: given.llc.clone(),
        source: given.source.clone(),
        timeout: given.timeout,
        emulate: given.emulate,
        no_emulate: given.no_emulate || (was_compile_only && !given.emulate),
        ..recorded
    })
}

/// The finding with the id that was typed, or the only one whose id holds it.
fn find<'a>(args: &ReproArgs, report: &'a Report) -> Result<&'a Finding> {
    let shown = excerpt(&args.id);
    let matching: Vec<_> =
        report.findings.iter().filter(|finding| finding.id.contains(&args.id)).collect();
    match (matching.iter().find(|finding| finding.id == args.id), &matching[..]) {
        (Some(&finding), _) | (_, &[finding]) => Ok(finding),
        (_, []) => {
            let hint = suggestion(&args.id, report.findings.iter().map(|finding| &*finding.id));
            Err(bad_input!("{} has no finding `{shown}`.{hint}", args.from.display()))
        }
        _ => {
            let ids = listed(matching.iter().map(|finding| &finding.id), 4);
            Err(bad_input!("`{shown}` matches several findings: {ids}"))
        }
    }
}

pub fn repro(args: &ReproArgs) -> Result<Status> {
    let report = Report::read(&args.from)?;
    let finding = find(args, &report)?;
    if let Some(Origin::File { name, path, .. }) =
        report.probes.get(&finding.probe_id()).map(|info| &info.origin)
    {
        note_input(path.as_ref().unwrap_or(name).as_ref())?;
    }
    let device = match args.device.device[..] {
        [] => recorded_device(args, &report)?,
        _ => args.device.clone(),
    };
    let recorded = &report.settings;
    let is_auto = recorded.replay_arguments.windows(2).any(|words| words == ["--model", "auto"]);
    let model = match &args.model {
        Some(name) => name,
        None if is_auto && args.device.device.is_empty() => "auto",
        None if Model::built_in(&recorded.model).is_some() => &recorded.model,
        None => {
            return Err(bad_input!(
                "the report was made with the model `{}`; give its file with --model",
                excerpt(&recorded.model)
            ));
        }
    };
    let model_args = ModelArgs { model: model.into() };
    let session = device.open()?;
    let model = model_args.load(session.info())?;
    // The replay line is for the device and the files that were asked now.
    let mut report = report.clone();
    report.settings.replay_arguments =
        [device.for_replay(&session), files_for_replay(&args.catalogue, &model_args)].concat();
    let (catalogue, elsewhere) = (&args.catalogue.load()?, Some(&device.elsewhere(&session)));
    let reproducer =
        Reproducer { report: &report, catalogue, model: &model, baseline: None, elsewhere };
    let Reproduced { confirmed, file, .. } =
        reproducer.reproduce(finding, &mut session.device(), &args.output)?;
    let seen = if confirmed { "Reproduced" } else { "NOT reproduced" };
    let on = format!("{} ({})", session.info().name, session.info().versions());
    let mut text = crate::render::Text::default();
    text.wrapped(0, &format!("{seen} in a shader of its own on {on}. Wrote {}", file.display()));
    print(text.0).map(|_| Status::failed_if(!confirmed))
}
