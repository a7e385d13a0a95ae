//! `profile`, which infers a model of a device, and `survey`, which adds it to a folder of results.

use super::args::{ProfileArgs, SurveyArgs};
use super::common::{Status, print, require_values, require_whole, settings};
use crate::error::{Result, bad_input};
use crate::files::{JSON_LIMIT, create_folder, read_own, refuse_foreign, write};
use crate::model::Model;
use crate::probe::Catalogue;
use crate::render::{Matrix, html, markdown};
use crate::report::{Report, Selection, Stored};
use crate::run::Plan;
use crate::survey::{Entry, SAMPLES, Scope};
use crate::vocabulary::Level;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub fn profile(args: &ProfileArgs) -> Result<Status> {
    args.output.reserve()?;
    let selection = Selection {
        filters: vec![],
        types: args.types.clone(),
        variants: args.ways.variants.clone(),
        modes: args.ways.modes.clone(),
    };
    let session = args.device.open()?;
    let scope = Scope { selection, seed: args.seed, samples: args.samples as usize };
    let profile = crate::survey::profile(&session, &scope, args.device.for_replay(&session))?;
    args.output.put(&profile, |all| profile.show(all)).map(|()| Status::Passed)
}

/// The files beside the devices' directories. Each has the words `foldcheck survey`.
const INDEX: &str = "index.html";
const MARKDOWN_INDEX: &str = "index.md";
const CARD_PAGE: &str = "card.html";

fn measure(args: &SurveyArgs) -> Result<Entry> {
    let session = args.device.open()?;
    let catalogue = Catalogue::built_in();
    let model = Model::ieee();
    create_folder(&args.folder)?;
    let settings = settings(&session, &catalogue, &model, 1, args.device.for_replay(&session));
    let plan = Plan::new(catalogue, model, settings, session.info().clone())?;
    let report = crate::run::run(&plan, &session, crate::sweep::of_job, |_| ())?;
    require_whole(&report).and(require_values(&report))?;
    let scope = Scope { selection: Selection::default(), seed: 1, samples: SAMPLES as usize };
    let profile = crate::survey::profile(&session, &scope, plan.settings.replay_arguments)?;
    Ok(Entry::new(report, Some(profile)))
}

/// A stranger's results take the place of none but those of a test that was cut short.
fn refuse_replacing(entries: &[Entry], survey: &Path) -> Result<()> {
    let mut taken = HashSet::new();
    for entry in entries {
        let folder = survey.join(entry.report.device.slug());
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
fn stored_beside(entries: &[Entry], survey: &Path) -> Result<Vec<(PathBuf, Stored)>> {
    let mut files = vec![];
    let mut replaced = HashSet::new();
    for entry in entries {
        let folder = survey.join(entry.report.device.slug());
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
    Ok(files)
}

pub fn survey(args: &SurveyArgs) -> Result<Status> {
    let [page, index, card] = [INDEX, MARKDOWN_INDEX, CARD_PAGE].map(|name| args.folder.join(name));
    [&page, &index, &card]
        .into_iter()
        .try_for_each(|path| refuse_foreign(path, "foldcheck survey"))?;
    let entries = match &args.from {
        Some(file) => {
            let entries = crate::card::read(file, args.name.as_deref())?;
            refuse_replacing(&entries, &args.folder).map(|()| entries)?
        }
        None if args.index_only => vec![],
        None => vec![measure(args)?],
    };
    let write_entries = || {
        for entry in &entries {
            let folder = args.folder.join(entry.report.device.slug());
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
    // Our own run is kept whatever follows. A stranger's file changes nothing until all of it is shown.
    if args.from.is_none() {
        write_entries()?;
    }
    let (_, files): (Vec<_>, Vec<_>) = stored_beside(&entries, &args.folder)?.into_iter().unzip();
    if files.is_empty() {
        return Err(bad_input!(
            "{} has no device's directory with a report in it",
            args.folder.display()
        ));
    }
    let matrix = Matrix::new(&files);
    let texts = [markdown(&matrix, Some(CARD_PAGE)), html(&matrix, Some(CARD_PAGE))];
    if args.from.is_some() {
        write_entries()?;
    }
    [&index, &page].into_iter().zip(texts).try_for_each(|(path, text)| write(path, text))?;
    write(&card, crate::card::page(crate::card::Scope::new(Level::Standard, vec![], vec![]))?)?;
    print(format!("Wrote {}, with index.md and card.html beside it\n", page.display()))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
