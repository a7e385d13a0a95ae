//! `profile` infers a model of a device, and `survey` adds the device to a folder of results.

use super::args::{DeviceArgs, OutputArgs, SetupArgs};
use super::common::{Status, print, require_values, require_whole, run_plan};
use crate::card::PageScope;
use crate::error::{Result, bad_input, cannot_run};
use crate::files::{JSON_LIMIT, create_folder, read_own, refuse_foreign, write};
use crate::float::Type;
use crate::model::Model;
use crate::probe::Catalogue;
use crate::render::{Matrix, html, survey_index};
use crate::report::{Report, Selection, Stored, json};
use crate::run::Plan;
use crate::survey::{ProfileScope, SAMPLES, SurveyEntry, sweep_transcendentals};
use crate::vocabulary::Level;
use crate::worker::Session;
use itertools::Itertools;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct ProfileArgs {
    /// Only these widths
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<Type>,
    #[command(flatten)]
    setups: SetupArgs,
    /// Fresh cases on which each unfolded operation's model is tested
    #[arg(long, value_name = "N", default_value_t = SAMPLES, value_parser = clap::value_parser!(u32).range(10..=200_000))]
    samples: u32,
    /// Of the random operands
    #[arg(long, default_value = "1")]
    seed: u64,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(clap::Args)]
pub struct SurveyArgs {
    /// The directory of results
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Run nothing, and only rebuild the index
    #[arg(long)]
    index_only: bool,
    /// Run only the sweeps for the plots of ULP error, which take seconds
    #[arg(long, conflicts_with_all = ["index_only", "from"])]
    sweeps_only: bool,
    /// Run nothing, and add the device of a file that the page or `card` saved
    #[arg(long, value_name = "FILE", conflicts_with_all = ["index_only", "DeviceArgs"])]
    from: Option<PathBuf>,
    /// The name of the GPU in a page's file, since a browser tells only its family
    #[arg(long, requires = "from")]
    name: Option<String>,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn profile(args: &ProfileArgs) -> Result<Status> {
    args.output.reserve()?;
    let selection = Selection { types: args.types.clone(), ..args.setups.selection() };
    let session = args.device.open()?;
    let scope = ProfileScope { selection, seed: args.seed, samples: args.samples as usize };
    let profile = crate::survey::profile(&session, &scope, args.device.for_replay(&session))?;
    args.output.put(&profile, |all| profile.show(all)).map(|()| Status::Passed)
}

/// The files beside the devices' directories. Each has the words `foldcheck survey`.
const INDEX: &str = "index.html";
const MARKDOWN_INDEX: &str = "index.md";
const CARD_PAGE: &str = "card.html";

/// The sweeps go straight into the device's directory. The rest, if it is wanted, is returned.
fn measure(args: &SurveyArgs) -> Result<Option<SurveyEntry>> {
    let session = args.device.open()?;
    let catalogue = Catalogue::built_in();
    let model = Model::ieee();
    create_folder(&args.folder)?;
    let settings = args.device.settings(&session, &catalogue, &model);
    let sweeps = sweep_transcendentals(&session, &catalogue, settings.clone())?;
    let entry = if args.sweeps_only {
        None
    } else {
        let plan = Plan::new(catalogue, model, settings, session.info().clone())?;
        Some(run_and_profile(plan, &session)?)
    };
    if let Some(sweeps) = sweeps {
        let folder = args.folder.join(sweeps.device.slug());
        create_folder(&folder)?;
        let path = folder.join("sweeps.json");
        write(&path, json(&sweeps))?;
        print(format!("Wrote {}\n", path.display()))?;
    } else if args.sweeps_only {
        return Err(cannot_run!("this device executes no code, so there is nothing to sweep"));
    }
    Ok(entry)
}

fn run_and_profile(plan: Plan, session: &Session) -> Result<SurveyEntry> {
    let report = run_plan(&plan, session)?;
    require_whole(&report).and(require_values(&report))?;
    let scope =
        ProfileScope { selection: Selection::default(), seed: 1, samples: SAMPLES as usize };
    let profile = crate::survey::profile(session, &scope, plan.settings.replay_arguments)?;
    Ok(SurveyEntry::new(report, Some(profile)))
}

/// A stranger's results take the place of none but those of a test that was cut short.
fn refuse_replacing(entries: &[SurveyEntry], survey: &Path) -> Result<()> {
    let mut taken = HashSet::new();
    for entry in entries {
        let folder = entry.folder(survey);
        let is_there = |(name, text): &(&str, String)| {
            read_own(&folder.join(name), JSON_LIMIT).is_ok_and(|old| old == *text)
        };
        let old = read_own(&folder.join("run.json"), JSON_LIMIT).unwrap_or_default();
        let is_unfinished = serde_json::from_str(&old).is_ok_and(|old: Report| !old.complete);
        let is_free = !folder.exists()
            || (is_unfinished && entry.report.complete)
            || entry.files().iter().all(is_there);
        if !taken.insert(folder.clone()) || !is_free {
            return Err(bad_input!(
                "{} already holds other results of this device. Remove it to replace them, or tell \
                 a page's GPU from that one with --name",
                folder.display()
            ));
        }
    }
    Ok(())
}

/// The reports and profiles of a survey, but for those that `entries` replace.
fn stored_beside(entries: &[SurveyEntry], survey: &Path) -> Result<Vec<Stored>> {
    let mut files = vec![];
    let mut replaced = HashSet::new();
    for entry in entries {
        let folder = entry.folder(survey);
        files.push((folder.join("run.json"), Stored::Report(entry.report.clone().into())));
        let profile = entry.profile.clone().map(|profile| Stored::Profile(profile.into()));
        files.extend(profile.map(|profile| (folder.join("profile.json"), profile)));
        replaced.extend(entry.files().iter().map(|(name, _)| folder.join(name)));
    }
    for path in children(survey).iter().flat_map(|folder| children(folder)) {
        if path.extension().is_some_and(|end| end == "json") && !replaced.contains(&path) {
            files.push((path.clone(), Stored::read(&path)?));
        }
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(files.into_iter().map(|(_, stored)| stored).collect())
}

pub fn survey(args: &SurveyArgs) -> Result<Status> {
    let [page, index, card] = [INDEX, MARKDOWN_INDEX, CARD_PAGE].map(|name| args.folder.join(name));
    for path in [&page, &index, &card] {
        refuse_foreign(path, "foldcheck survey")?;
    }
    let entries = match &args.from {
        Some(file) => {
            let entries = crate::card::read(file, args.name.as_deref())?;
            refuse_replacing(&entries, &args.folder).map(|()| entries)?
        }
        None if args.index_only => vec![],
        None => Vec::from_iter(measure(args)?),
    };
    let write_entries = || {
        for entry in &entries {
            let folder = entry.folder(&args.folder);
            create_folder(&folder)?;
            entry.files().iter().try_for_each(|(name, text)| write(&folder.join(name), text))?;
            for (name, text) in &entry.chip_files {
                create_folder(&folder.join("chip"))?;
                write(&folder.join("chip").join(name), text)?;
            }
            print(format!("{}Wrote {}\n", entry.summary, folder.display()))?;
        }
        Ok(())
    };
    // Our run is kept whatever follows. A stranger's file changes nothing until all of it is shown.
    if args.from.is_none() {
        write_entries()?;
    }
    let files = stored_beside(&entries, &args.folder)?;
    if files.is_empty() {
        return Err(bad_input!(
            "{} has no device's directory with a report in it",
            args.folder.display()
        ));
    }
    let matrix = Matrix::new(&files);
    let texts = [survey_index(&matrix, INDEX, CARD_PAGE), html(&matrix, Some(CARD_PAGE))];
    if args.from.is_some() {
        write_entries()?;
    }
    [&index, &page].into_iter().zip(texts).try_for_each(|(path, text)| write(path, text))?;
    write(&card, crate::card::page(PageScope::new(Level::Standard, vec![], vec![]))?)?;
    print(format!("Wrote {}, with index.md and card.html beside it\n", page.display()))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).sorted().collect()
}
