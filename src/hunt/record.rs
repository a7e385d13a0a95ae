//! Writes the folder of a new cause: the function's file, and a bug report beside it.

use super::causes::RootCause;
use super::listed::listed_as;
use super::pattern::Pattern;
use super::print::{origin, probe_of};
use super::trial::is_fault;
use crate::device::Device;
use crate::error::{Result, cannot_run};
use crate::files::{create_folder, write};
use crate::model::Model;
use crate::probe::{Catalogue, Probe};
use crate::report::{HuntedFault, ProbeInfo, Report};
use crate::run::{ControlRuns, Elsewhere, Examiner, Reproducer, Tally, examine_alone};
use std::path::Path;
use std::sync::Arc;

/// A cause that has failed once more, with what its files will hold.
pub struct Confirmed {
    /// With its one finding.
    report: Report,
    info: ProbeInfo,
    stem: String,
    text: String,
}

/// `None` if it does not show again. Notes in the cause whether the findings list it.
pub fn confirm(
    cause: &mut RootCause,
    mut report: Report,
    device: &mut dyn Device,
) -> Result<Option<Confirmed>> {
    let Pattern { ref program, setup } = cause.example.pattern;
    let language = cause.example.language;
    // Shards may share a folder, and each may have its own program for a cause.
    let digest = xxhash_rust::xxh3::xxh3_64(program.to_string().as_bytes()) >> 48;
    let stem = crate::files::file_name(&format!("{}-{digest:04x}", cause.id));
    let text = language.comment(&cause.example.note()) + &program.text(language);
    let origin = origin(language, &stem, text.clone());
    let probe = Arc::new(Probe { name: stem.clone(), ..probe_of(origin.clone())? });

    let model = Model::ieee();
    let cases = std::slice::from_ref(&cause.example.witness);
    let controls = ControlRuns::UnfoldedAndOpaque;
    let examined = examine_alone(&probe, setup, &model, cases, controls, device)?.remove(0);
    if !is_fault(program, &examined) {
        return Ok(None);
    }
    let examiner = Examiner::new(&probe, setup, &model, device.info());
    let mut tally = Tally::new(&examiner);
    tally.add(&cases[0], &examined, true, 1);
    tally.finish(&mut report, &mut |_| Ok(vec![examined.clone()]))?;
    let info = ProbeInfo::new(&probe, origin);
    report.probes.insert(probe.id(), info.clone());
    cause.listed =
        listed_as(&cause.example, &report.findings[0], device.info()).map(|row| row.name);
    report.findings[0].listed = cause.listed.map(Into::into);
    Ok(Some(Confirmed { report, info, stem, text }))
}

/// Writes the folder, and returns the report on the fault alone.
pub fn record(
    cause: &RootCause,
    Confirmed { mut report, info, stem, text }: Confirmed,
    folder: &Path,
    elsewhere: &Elsewhere,
    device: &mut dyn Device,
) -> Result<Report> {
    let Pattern { ref program, setup: (variant, mode) } = cause.example.pattern;
    let language = cause.example.language;

    // An earlier hunt's report on this very program stays, with whatever was added to it since.
    let directory = folder.join(&stem);
    let scratch = directory.join("bug.md").exists().then(tempfile::tempdir).transpose();
    let scratch =
        scratch.map_err(|error| cannot_run!("cannot make a temporary directory: {error}"))?;
    let directory = scratch.as_ref().map_or(directory, |scratch| scratch.path().into());
    create_folder(&directory)?;
    let name = format!("{stem}.{}", language.traits().extensions[0]);
    write(&directory.join(&name), text)?;
    let (catalogue, model) = (&Catalogue::default(), &Model::ieee());
    // Nobody is about to file what has been accepted.
    let elsewhere = (!cause.is_known).then_some(elsewhere);
    let reproducer = Reproducer { report: &report, catalogue, model, baseline: None, elsewhere };
    let reproduced = reproducer.reproduce(&report.findings[0], device, &directory)?;
    report.findings[0].example = reproduced.example;

    let finding = &report.findings[0];
    let mut replay = vec!["eval".into()];
    replay.extend(info.arguments(&finding.example.operands, mode));
    replay.extend(
        ["--variant", variant.into(), "--fail-on", finding.least_fail_on().into()]
            .map(String::from),
    );
    replay.extend(report.settings.for_replay().iter().cloned());
    report.hunt.faults = Some(vec![HuntedFault {
        cause: cause.id.clone(),
        file: format!("{stem}/{name}"),
        report: format!("{stem}/bug.md"),
        operations: program.steps.len(),
        count: cause.count,
        avoided: cause.avoided,
        harm: Some(cause.example.harm()),
        rarity: cause.example.rarity(),
        known: cause.is_known || cause.listed.is_some(),
        unaccepted: !cause.is_known && cause.listed.is_some(),
        earlier: false,
        finding: finding.id.clone(),
        replay,
    }]);
    Ok(report)
}
