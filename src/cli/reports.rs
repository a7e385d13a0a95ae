//! `diff`, `merge` and `report`, which need no device.

use super::args::{DiffArgs, MergeArgs, ReportArgs, ReportFormat};
use super::common::{Status, check_output, print, require_sound, status};
use super::run::read_baseline;
use crate::error::{Result, bad_input, cannot_run};
use crate::files;
use crate::render::{self, Matrix};
use crate::report::{self, Baseline, Changes, Report, Stored};
use rayon::prelude::*;
use std::path::PathBuf;

pub fn diff(args: &DiffArgs) -> Result<Status> {
    args.output.check([&*args.old, &args.new])?;
    let (old, new) = rayon::join(|| Report::read(&args.old), || Report::read(&args.new));
    let (old, new) = (old?, new?);
    let (baseline, names) = (Baseline::of(&old), [&args.old, &args.new].map(|path| path.display()));
    baseline.check_settings(
        &names[0].to_string(),
        new.settings.level.into(),
        &new.settings.model,
    )?;
    let changes = Changes {
        functions: report::function_changes(&old, &new),
        ..Changes::between(&baseline, &new)
    };
    if changes.compared == 0 && !changes.fails() {
        return Err(bad_input!(
            "{} and {} have no probe with the same operands in common",
            names[0],
            names[1]
        ));
    }
    args.output.put(&changes, |all| {
        let mut text = changes.show_with_versions(all, true);
        for (name, report) in names.iter().zip([&old, &new]) {
            if !report.complete || report.abridged {
                let state = if report.complete { "abridged" } else { "incomplete" };
                text.wrapped(0, &format!("{name} is {state}, so only part was compared."));
            }
        }
        if let Some(shard) = new.settings.shard.filter(|_| changes.left_out > 0) {
            text.wrapped(
                0,
                &format!(
                    "{} is only shard {}/{}; `merge` joins it with the others.",
                    names[1], shard.index, shard.count
                ),
            );
        }
        text
    })?;
    require_sound(&new.summary)?;
    if !new.complete && !changes.fails() {
        return Err(cannot_run!("{} is incomplete, so it cannot pass", names[1]));
    }
    Ok(Status::failed_if(changes.fails()))
}

pub fn merge(args: &MergeArgs) -> Result<Status> {
    args.output.check(args.files.iter().map(PathBuf::as_path).chain(args.baseline.files()))?;
    let shards =
        args.files.par_iter().map(|path| Ok((path.display().to_string(), Report::read(path)?)));
    let whole = report::merge(shards.collect::<Result<_>>()?)?;
    let changes =
        args.baseline.read(&whole.settings, &whole.device)?.conclude(&whole, &args.output)?;
    status(&whole, changes.is_some_and(|changes| changes.fails()))
}

pub fn report(args: &ReportArgs) -> Result<Status> {
    check_output(
        args.output.as_deref(),
        args.files.iter().chain(&args.baseline).map(PathBuf::as_path),
    )?;
    if args.baseline.is_some() && !matches!(args.format, ReportFormat::Junit) {
        return Err(bad_input!("--baseline applies only to --format junit"));
    }
    let stored =
        args.files.par_iter().map(|path| Stored::read(path)).collect::<Result<Vec<_>>>()?;
    let text = match args.format {
        ReportFormat::Html => render::html(&Matrix::new(&stored)),
        ReportFormat::Markdown => render::markdown(&Matrix::new(&stored)),
        ReportFormat::Csv => render::csv(&Matrix::new(&stored)),
        ReportFormat::Text => {
            crate::words::join(stored.iter().map(|file| file.show(args.all).0), "\n")
        }
        ReportFormat::Junit => {
            let mut suites = vec![];
            for (file, path) in stored.iter().zip(&args.files) {
                let report = file.report().ok_or_else(|| {
                    bad_input!("{} is a profile, which has no tests for JUnit", path.display())
                })?;
                let baseline = args
                    .baseline
                    .as_deref()
                    .map(|path| read_baseline(path, &report.settings))
                    .transpose()?;
                suites.push((report, baseline.map(|baseline| Changes::between(&baseline, report))));
            }
            render::junit(&suites)?
        }
    };
    match &args.output {
        Some(path) => files::write(path, text).map(|()| Status::Passed),
        None => print(text),
    }
}
