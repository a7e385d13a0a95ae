//! `hazards` finds where functions hang on NaNs, overflow, subnormals or the device, and needs no device.

use super::args::{OutputArgs, SourceArgs, word};
use super::common::Status;
use super::forms::functions_within_ranges;
use crate::error::{Result, bad_input, cannot_run};
use crate::hazards::{Accepted, HazardSearch};
use crate::render::{Progress, listed};
use crate::report::{FunctionHazards, HazardReport, Tool};
use crate::vocabulary::Level;
use crate::worker::interrupted;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct HazardsArgs {
    /// Files or directories as for `check`, and then ranges such as x=0..1, scores=-inf..20 or n=256
    #[arg(value_name = "PATH[:FUNCTION] | NAME=LO..HI", required = true)]
    words: Vec<PathBuf>,
    /// How many operands to try
    #[arg(long, default_value = "standard", value_parser = word::<Level>())]
    level: Level,
    /// Of the operands
    #[arg(long, default_value = "1")]
    seed: u64,
    /// Fail only on hazards that this file lacks
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Accept what is found, and add it to this file
    #[arg(long, value_name = "FILE")]
    save_known: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn hazards(args: &HazardsArgs) -> Result<Status> {
    args.output.reserve()?;
    let accepted = args
        .known
        .as_deref()
        .filter(|&path| path.exists() || args.save_known.as_deref() != Some(path));
    let mut accepted = accepted.map(Accepted::read).transpose()?.unwrap_or_default();
    let mut found = functions_within_ranges(&args.words, args.source.frontend())?;
    if let Some(error) = found.errors.drain(..).next() {
        return Err(error);
    } else if found.probes.is_empty() && found.skipped.is_empty() {
        return Err(bad_input!("there is no shader or LLVM IR with a function in it there"));
    }
    let (arguments, mut functions) = (args.source.words(), vec![]);
    let all: Vec<_> = found.probes.chunk_by(|a, b| a.of == b.of).collect();
    let progress = Progress::new("functions", all.len() as u64);
    for parts in all {
        if interrupted() {
            return Err(cannot_run!("interrupted"));
        }
        let search =
            HazardSearch { parts, level: args.level, seed: args.seed, arguments: &arguments };
        functions.push(search.run());
        progress.reach(functions.len() as u64);
    }
    drop(progress);
    let skipped = found.skipped.into_iter();
    functions.extend(skipped.map(|(of, why)| FunctionHazards {
        file: of.file,
        name: of.name,
        skipped: Some(why),
        ..FunctionHazards::default()
    }));
    let mut report = HazardReport { format: crate::files::FORMAT, tool: Tool::this(), functions };
    if let Some(path) = &args.save_known {
        Accepted::save(path, &report)?;
        accepted = Accepted::read(path)?;
    }
    accepted.mark(&mut report);
    args.output.put(&report, |all| report.show(all))?;
    // A helper that cannot run alone is searched as a part of what calls it.
    let is_searched = |file: &String| {
        report.functions.iter().any(|function| function.file == *file && function.skipped.is_none())
    };
    let files =
        report.functions.iter().map(|function| &function.file).filter(|file| !is_searched(file));
    match listed(itertools::Itertools::unique(files), 5) {
        _ if report.hazards().any(|hazard| !hazard.known) => Ok(Status::Failed),
        files if !files.is_empty() => Err(cannot_run!("nothing was searched in {files}")),
        _ => Ok(Status::Passed),
    }
}
