//! `hunt` searches small programs for miscompiles, and writes a bug report for each cause.

use super::args::{DeviceArgs, seconds};
use super::common::{Status, print, require_whole, show, status};
use crate::device::Target;
use crate::error::{Result, bad_input, cannot_run};
use crate::hunt::{Budget, Folder, Hunt, KnownFaults};
use crate::model::Model;
use crate::probe::{Catalogue, Probe, find_functions};
use crate::report::{Report, ReportKind, Settings, Shard, json};
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct HuntArgs {
    /// Files or directories of your own, as for `check`, whose functions are mutated too
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How long to search [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "programs")]
    time: Option<Duration>,
    /// Try this many programs, which gives the same result on any number of cores
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    programs: Option<u64>,
    /// Of the random programs
    #[arg(long, default_value = "1")]
    seed: u64,
    /// Leave out the mutations of the built-in catalogue
    #[arg(long)]
    no_catalogue: bool,
    /// Fail only on causes that this file lacks. Each hunt writes one, as known.txt
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Do part I of N of the search. --time and --programs are for this part
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The directory for the faults and the report
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Show the known faults too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

const USUAL_TIME: Duration = Duration::from_secs(60);

/// The user's functions, and then the catalogue's probes at their narrowest.
fn seeds(args: &HuntArgs, catalogue: &Catalogue) -> Result<Vec<Probe>> {
    let found = find_functions(&args.paths, &args.device.frontend());
    if let Some(error) = found.errors.into_iter().next() {
        return Err(error);
    } else if !args.paths.is_empty() && found.probes.is_empty() {
        return Err(bad_input!(
            "none of the functions there can be taken; `foldcheck check` says why"
        ));
    }
    let mut seeds: Vec<_> = found.probes.iter().map(|function| (*function.probe).clone()).collect();
    for entry in &catalogue.entries {
        for &ty in entry.types.iter().filter(|ty| ty.lanes == 1) {
            seeds.push(entry.probe(ty)?);
        }
    }
    Ok(seeds)
}

pub fn hunt(args: &HuntArgs) -> Result<Status> {
    let start = Instant::now();
    let known = args.known.as_deref().map(KnownFaults::read).transpose()?.unwrap_or_default();
    let catalogue = if args.no_catalogue { Catalogue::default() } else { Catalogue::built_in() };
    let seeds = seeds(args, &catalogue)?;
    // A replay runs in the hunt's folder, where a relative path would lead nowhere.
    let device = &args.device;
    let mut sessions = device.open_each_by(Target::with_absolute_path)?;
    let (session, control) = (sessions.pop().expect("there is one at least"), sessions.pop());
    if control.as_ref().is_some_and(|control| control.info().kind != session.info().kind) {
        return Err(bad_input!(
            "a hunt compares two builds of one compiler, as in --device llc:CHIP@old/llc --device llc:CHIP@new/llc"
        ));
    }
    let folder = Folder::open(&args.output, args.shard, session.info())?;
    let usual = device.settings(&session, &catalogue, &Model::ieee());
    let settings = Settings { seed: args.seed, shard: args.shard, ..usual };
    let empty = Report::new(ReportKind::Hunt, session.info().clone(), settings);
    let end = start
        .checked_add(args.time.unwrap_or(USUAL_TIME))
        .ok_or_else(|| bad_input!("--time is too long"))?;
    let budget = args.programs.map_or(Budget::Until(end), Budget::Programs);
    let report = Hunt {
        session: &session,
        control: control.as_ref(),
        elsewhere: device.elsewhere(&session),
        empty,
        budget,
        seeds,
        known,
        folder,
    }
    .run()?;

    if args.json { print(json(&report)) } else { show(&report.show(args.all)) }?;
    if session.was_cut_off() {
        eprintln!(
            "note: the compiler was still busy when the time was up, and may hang; to find on \
             what, give a --timeout far shorter than --time"
        );
    }
    require_whole(&report)?;
    let has_new = report.hunt.has_new_fault();
    if !has_new && report.summary.results == 0 {
        return Err(cannot_run!(
            "nothing was tested: no program gave a value on this device in the time"
        ));
    }
    status(&report, has_new)
}
