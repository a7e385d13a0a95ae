//! `diff`, `merge` and `report` work on saved files, and need no device.
//!
//! `diff` exits 1 on a change, and refuses two files that have nothing to compare.

use super::args::{BaselineArgs, OutputArgs};
use super::common::{Status, print, require_sound, show, status};
use super::run::read_baseline;
use crate::error::{Error, Result, bad_input, cannot_run};
use crate::files;
use crate::render::{self, Matrix, Text};
use crate::report::{
    self, Baseline, Changes, Comparable, EvalChanges, Profile, ProfileChanges, Report, Shard,
    Stored, StoredEval,
};
use rayon::prelude::*;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct DiffArgs {
    /// The earlier report
    old: PathBuf,
    /// The later report
    new: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// The report of each shard
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ReportFormat {
    Html,
    Markdown,
    Junit,
    Csv,
    Text,
}

#[derive(clap::Args)]
pub struct ReportArgs {
    /// Reports and profiles
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// text is what the command that made the file printed
    #[arg(long, default_value = "text")]
    format: ReportFormat,
    /// For junit: fail only what is new or changed since this baseline
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// For text: show everything, and not only a summary
    #[arg(long)]
    all: bool,
    /// Write to a file
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

pub fn diff(args: &DiffArgs) -> Result<Status> {
    args.output.reserve()?;
    let (old, new) = rayon::join(|| Comparable::read(&args.old), || Comparable::read(&args.new));
    match (old?, new?) {
        (Comparable::Report(old), Comparable::Report(new)) => diff_reports(args, &old, &new),
        (Comparable::Profile(old), Comparable::Profile(new)) => diff_profiles(args, &old, &new),
        (Comparable::Eval(old), Comparable::Eval(new)) => diff_evals(args, &old, &new),
        (old, new) => Err(bad_input!(
            "{} is {} and {} is {}; give two files of one kind",
            args.old.display(),
            old.noun(),
            args.new.display(),
            new.noun()
        )),
    }
}

fn nothing_in_common(args: &DiffArgs, what: &str) -> Error {
    bad_input!("{} and {} have no {what} in common", args.old.display(), args.new.display())
}

fn diff_profiles(args: &DiffArgs, old: &Profile, new: &Profile) -> Result<Status> {
    let changes = ProfileChanges::between(old, new);
    if changes.compared == 0 {
        return Err(nothing_in_common(args, "operation at the same width, mode and variant"));
    }
    args.output.put(&changes, |all| changes.show(old, new, all))?;
    Ok(Status::failed_if(changes.fails()))
}

fn diff_evals(args: &DiffArgs, old: &StoredEval, new: &StoredEval) -> Result<Status> {
    let changes = EvalChanges::between(old, new);
    if changes.compared == 0 {
        return Err(nothing_in_common(args, "result with the same operands, variant and mode"));
    }
    args.output.put(&changes, |all| changes.show(old, new, all))?;
    Ok(Status::failed_if(!changes.changed.is_empty()))
}

fn diff_reports(args: &DiffArgs, old: &Report, new: &Report) -> Result<Status> {
    let baseline = Baseline::of(old);
    let [old_name, new_name] = [&args.old, &args.new].map(|path| path.display().to_string());
    baseline.check_settings(&old_name, new.settings.level.into(), &new.settings.model)?;
    let changes = Changes::between_reports(&baseline, old, new);
    if changes.compared == 0 && !changes.fails() {
        return Err(nothing_in_common(args, "probe with the same operands"));
    }
    args.output.put(&changes, |all| {
        let mut text = changes.show_with_versions(all, true);
        for (name, report) in [(&old_name, old), (&new_name, new)] {
            if !report.complete || report.abridged {
                let state = if report.complete { "abridged" } else { "incomplete" };
                text.wrapped(0, &format!("{name} is {state}, so only part was compared."));
            }
        }
        if let Some(Shard { index, count }) = new.settings.shard
            && changes.left_out > 0
        {
            let advice = "`merge` joins it with the others";
            text.wrapped(0, &format!("{new_name} is only shard {index}/{count}; {advice}."));
        }
        text
    })?;
    require_sound(&new.summary)?;
    if !new.complete && !changes.fails() {
        return Err(cannot_run!("{new_name} is incomplete, so it cannot pass"));
    }
    Ok(Status::failed_if(changes.fails()))
}

pub fn merge(args: &MergeArgs) -> Result<Status> {
    args.output.reserve()?;
    let shards =
        args.files.par_iter().map(|path| Ok((path.display().to_string(), Report::read(path)?)));
    let whole = report::merge(shards.collect::<Result<_>>()?)?;
    let changes =
        args.baseline.read(&whole.settings, &whole.device)?.conclude(&whole, &args.output)?;
    status(&whole, whole.hunt.has_new_fault() || changes.is_some_and(|changes| changes.fails()))
}

pub fn report(args: &ReportArgs) -> Result<Status> {
    args.output.as_deref().map(files::reserve_output).transpose()?;
    if args.baseline.is_some() && !matches!(args.format, ReportFormat::Junit) {
        return Err(bad_input!("--baseline applies only to --format junit"));
    }
    let stored =
        args.files.par_iter().map(|path| Stored::read(path)).collect::<Result<Vec<_>>>()?;
    let text = match args.format {
        ReportFormat::Html => render::html(&Matrix::new(&stored), None),
        ReportFormat::Markdown => render::markdown(&Matrix::new(&stored)),
        ReportFormat::Csv => render::csv(&Matrix::new(&stored)),
        ReportFormat::Text => {
            let mut text = Text::default();
            for (file, path) in stored.iter().zip(&args.files) {
                if !text.0.is_empty() {
                    text.blank();
                }
                text.append(file.show(args.all, path));
            }
            if args.output.is_none() {
                return show(&text);
            }
            text.0
        }
        ReportFormat::Junit => {
            let mut suites = vec![];
            for (file, path) in stored.iter().zip(&args.files) {
                let report = file.report().ok_or_else(|| {
                    bad_input!("{} is a profile, which has no tests for JUnit", path.display())
                })?;
                let read = |path| read_baseline(path, &report.settings, &report.device);
                let baseline = args.baseline.as_deref().map(read).transpose()?;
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
