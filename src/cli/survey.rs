//! `profile`, which infers a model of a device, and `survey`, which adds it to a folder of results.

use super::args::{ProfileArgs, SurveyArgs};
use super::common::{Status, print, require_values, require_whole, settings};
use crate::error::{Result, bad_input};
use crate::files::{create_folder, refuse_foreign, write};
use crate::model::Model;
use crate::probe::Catalogue;
use crate::render::{Matrix, html, markdown};
use crate::report::{Selection, Stored, json};
use crate::run::Plan;
use crate::survey::{SAMPLES, Scope};
use crate::vocabulary::Mode;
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

pub fn survey(args: &SurveyArgs) -> Result<Status> {
    let [page, index] = ["index.html", "index.md"].map(|name| args.folder.join(name));
    [&page, &index].into_iter().try_for_each(|path| refuse_foreign(path, "foldcheck survey"))?;
    if !args.index_only {
        let session = args.device.open()?;
        let catalogue = Catalogue::built_in();
        let model = Model::ieee();
        create_folder(&args.folder)?;
        let settings = settings(&session, &catalogue, &model, 1, args.device.for_replay(&session));
        let mut report = crate::run::run(
            &Plan::new(catalogue, model, settings, session.info().clone())?,
            &session,
            crate::sweep::of_job,
            |_| (),
        )?;
        require_whole(&report).and(require_values(&report))?;
        let mut profile = crate::survey::profile(
            &session,
            &Scope { selection: Selection::default(), seed: 1, samples: SAMPLES as usize },
            report.settings.replay_arguments.clone(),
        )?;
        let folder = args.folder.join(session.info().slug());
        let summary = report.show(false).0;
        let behaviours = profile.show(false).0;
        report.abridge();
        if report.device.emulated {
            // Five modes would make the file too long to review. The fitted model keeps them all.
            profile.behaviours.retain(|behaviour| behaviour.mode <= Mode::Strict);
        }
        create_folder(&folder)?;
        write(&folder.join("run.json"), json(&report))?;
        write(&folder.join("profile.json"), json(&profile))?;
        write(&folder.join("summary.txt"), format!("{summary}\n{behaviours}"))?;
        print(format!("{summary}Wrote {}\n", folder.display()))?;
    }
    let files = children(&args.folder)
        .iter()
        .flat_map(|folder| children(folder))
        .filter(|path| path.extension().is_some_and(|end| end == "json"))
        .map(|path| Stored::read(&path))
        .collect::<Result<Vec<_>>>()?;
    if files.is_empty() {
        return Err(bad_input!(
            "{} has no device's directory with a report in it",
            args.folder.display()
        ));
    }
    let matrix = Matrix::new(&files);
    write(&index, markdown(&matrix))?;
    write(&page, html(&matrix))?;
    print(format!("Wrote {}, and index.md beside it\n", page.display()))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
