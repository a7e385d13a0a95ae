//! `hunt`.

use super::args::HuntArgs;
use super::common::{Status, print, require_whole, settings, show, status};
use crate::error::{Result, bad_input, cannot_run};
use crate::hunt::{Budget, Folder, Hunt, Known};
use crate::model::Model;
use crate::probe::{Catalogue, Probe, find_functions};
use crate::report::{Report, ReportKind, Settings, json};
use std::time::{Duration, Instant};

const USUAL_TIME: Duration = Duration::from_secs(60);

/// The user's functions, and then the catalogue's probes at their narrowest.
fn seeds(args: &HuntArgs, catalogue: &Catalogue) -> Result<Vec<Probe>> {
    let found = find_functions(&args.paths);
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
    let known = args.known.as_deref().map(Known::read).transpose()?.unwrap_or_default();
    let catalogue = if args.no_catalogue { Catalogue::default() } else { Catalogue::built_in() };
    let seeds = seeds(args, &catalogue)?;
    // A replay runs in the hunt's folder, where a relative path would lead nowhere.
    let device = &args.device;
    let session = device.open_target(device.target()?.with_absolute_path())?;
    let folder = Folder::open(&args.output, args.shard, session.info())?;
    let usual =
        settings(&session, &catalogue, &Model::ieee(), args.seed, device.for_replay(&session));
    let empty = Report::new(
        ReportKind::Hunt,
        session.info().clone(),
        Settings { shard: args.shard, ..usual },
    );
    let end = start
        .checked_add(args.time.unwrap_or(USUAL_TIME))
        .ok_or_else(|| bad_input!("--time is too long"))?;
    let budget = args.programs.map_or(Budget::Until(end), Budget::Programs);
    let report = Hunt { session: &session, empty, budget, seeds, known, folder }.run()?;

    if args.json { print(json(&report)) } else { show(&report.show(args.all)) }?;
    if session.was_cut_off() {
        eprintln!(
            "note: the compiler was still busy when the time was up, and may hang; to find on \
             what, give a --timeout far shorter than --time"
        );
    }
    require_whole(&report)?;
    let has_new = report.has_new_fault();
    if !has_new && report.summary.results == 0 {
        return Err(cannot_run!(
            "nothing was tested: no program gave a value on this device in the time"
        ));
    }
    status(&report, has_new)
}
