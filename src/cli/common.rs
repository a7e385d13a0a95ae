//! Holds the steps that commands share: planning a run, printing it, and deciding its status.

use super::args::{CatalogueArgs, DeviceArgs, ModelArgs, OutputArgs, SetupArgs, TestArgs};
use crate::device::DeviceInfo;
use crate::error::{Result, bad_input, cannot_run, excerpt};
use crate::files;
use crate::model::Model;
use crate::probe::Catalogue;
use crate::render::{Text, listed};
use crate::report::{Report, Selection, Settings, Shard, Summary, json};
use crate::run::{Plan, nearest_model};
use crate::vocabulary::{FailOn, Level, Outcome};
use crate::words::counted;
use crate::worker::{RESETS, Session, interrupted};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
}

impl Status {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Passed }
    }
}

/// A reader that has seen enough and closed the pipe is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<Status> {
    crate::render::end_signs_of_life();
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(cannot_run!("cannot write the output: {error}"))
        }
        _ => Ok(Status::Passed),
    }
}

/// Prints in colour if standard output is a terminal, or as `NO_COLOR` and `CLICOLOR_FORCE` say.
pub fn show(text: &Text) -> Result<Status> {
    // This also turns escapes on in a console of Windows.
    let out = anstream::AutoStream::auto(std::io::stdout());
    if out.current_choice() == anstream::ColorChoice::AlwaysAnsi {
        print(text.coloured())
    } else {
        print(&text.0)
    }
}

impl CatalogueArgs {
    pub fn load(&self) -> Result<Catalogue> {
        Catalogue::with_folders(&self.folders)
    }
}

impl ModelArgs {
    pub fn load(&self, device: &DeviceInfo) -> Result<Model> {
        if self.model != "auto" {
            return Model::load(&self.model);
        }
        let model = nearest_model(device).ok_or_else(|| {
            bad_input!(
                "--model auto needs an AMD chip of gfx8 or newer, under RADV or llc, but this is {}; \
                 name a model, or make one with `foldcheck profile`",
                device.name
            )
        })?;
        note_on_model(device, &model).iter().for_each(|note| eprintln!("note: {note}"));
        Ok(model)
    }
}

/// What must be said if a device's model is only that of the nearest generation.
pub fn note_on_model(device: &DeviceInfo, model: &Model) -> Option<String> {
    if device.amd_chip().is_some() {
        return None;
    }
    let chip = device.chip.as_deref()?;
    Some(format!(
        "foldcheck does not know the chip {}, so it takes {}, the model of the nearest generation.",
        excerpt(chip),
        model.name
    ))
}

/// The arguments that load the same catalogue and model again.
pub fn files_for_replay(catalogue: &CatalogueArgs, model: &ModelArgs) -> Vec<String> {
    let folders =
        catalogue.folders.iter().map(|folder| ("--catalogue", folder.display().to_string()));
    let model = (model.model != "ieee").then(|| ("--model", model.model.clone()));
    folders.chain(model).flat_map(|(flag, value)| [flag.into(), value]).collect()
}

impl DeviceArgs {
    /// The settings of a run on this device with no other flag.
    pub fn settings(&self, session: &Session, catalogue: &Catalogue, model: &Model) -> Settings {
        Settings {
            level: Level::Standard,
            seed: 1,
            model: model.name.clone(),
            selection: Selection::default(),
            shard: None,
            catalogue: catalogue.digest(),
            device_arguments: session.target().arguments(),
            replay_arguments: self.for_replay(session),
        }
    }
}

impl SetupArgs {
    pub fn selection(&self) -> Selection {
        let (variants, modes) = (self.variants.clone(), self.modes.clone());
        Selection { variants, modes, ..Selection::default() }
    }
}

impl TestArgs {
    pub fn settings(&self, usual: Settings, shard: Option<Shard>) -> Settings {
        let selection = self.setups.selection();
        Settings { level: self.level, seed: self.seed, selection, shard, ..usual }
    }
}

pub fn run_plan(plan: &Plan, session: &Session) -> Result<Report> {
    crate::run::run(plan, session, crate::sweep::of_job, |_| ())
}

impl OutputArgs {
    /// Refuses an output before any work is done.
    pub fn reserve(&self) -> Result<()> {
        self.output.as_deref().map_or(Ok(()), files::reserve_output)
    }

    /// Where a report is saved. One that is not complete never takes a complete one's place.
    pub fn place_of(&self, report: &Report) -> Option<PathBuf> {
        let path = self.output.as_deref()?;
        Some(if report.complete { path.into() } else { files::place_for_unfinished(path) })
    }

    pub fn put_report(&self, report: &Report, text: impl FnOnce(bool) -> Text) -> Result<()> {
        let output = self.place_of(report);
        if let Some(other) = output.as_ref().filter(|_| output != self.output) {
            eprintln!("note: the earlier report is kept, and this one is {}", other.display());
        }
        Self { output, ..*self }.put(report, text)
    }

    /// Prints even if the file cannot be written, so that the work is not lost.
    pub fn put(
        &self,
        value: &impl serde::Serialize,
        text: impl FnOnce(bool) -> Text,
    ) -> Result<()> {
        let written = self.output.as_deref().map_or(Ok(()), |path| files::write(path, json(value)));
        if self.json {
            print(json(value))?;
        } else {
            show(&text(self.all))?;
        }
        written
    }
}

/// Fails if foldcheck itself went wrong, which must neither pass nor be held against a driver.
pub fn require_sound(summary: &Summary) -> Result<()> {
    match summary.outcomes.get(&Outcome::InternalError) {
        Some(&cases) => Err(cannot_run!(
            "foldcheck itself went wrong on {}, which says nothing about the device; please report it",
            counted(cases, "case")
        )),
        None => Ok(()),
    }
}

/// Fails for a report that cannot pass, whatever it holds.
pub fn require_whole(report: &Report) -> Result<()> {
    if !report.complete {
        let why = match () {
            _ if interrupted() => "interrupted",
            _ if RESETS.are_spent() => "the GPU hung or was lost too often to go on safely",
            _ => "cut short",
        };
        return Err(cannot_run!("{why}; the report is marked incomplete"));
    }
    require_sound(&report.summary)
}

/// Fails for a report in which no case gave a value, unless it is a shard that had nothing to do.
pub fn require_values(report: &Report) -> Result<()> {
    if report.has_values() || (report.settings.shard.is_some() && report.cells.is_empty()) {
        return Ok(());
    }
    let mut causes = BTreeMap::<_, u64>::new();
    for finding in &report.findings {
        let why = match (finding.outcome, &finding.example.note) {
            (Outcome::NotFolded | Outcome::Refused, _) => {
                format!("{} folds none of these probes", report.device.front_end())
            }
            (outcome, note) => note.clone().unwrap_or_else(|| format!("the cases are {outcome}")),
        };
        // Any run has some cases that a variant cannot spell, so those explain least.
        let is_usual = finding.outcome == Outcome::Unsupported && finding.variant.by_front_end();
        *causes.entry((is_usual, why)).or_default() += finding.count;
    }
    let are_all_usual = causes.keys().all(|(is_usual, _)| *is_usual);
    causes.retain(|(is_usual, _), _| are_all_usual || !is_usual);
    let commonest = causes.iter().sorted_by_key(|(_, cases)| std::cmp::Reverse(**cases));
    let why = commonest.take(3).map(|((_, why), _)| why).join("; ");
    let why = if why.is_empty() { "no case gave a value on this device" } else { &why };
    Err(cannot_run!("nothing was tested: {why}"))
}

/// The status of a whole report, which passes only if it tested something and its notes are true.
pub fn status(report: &Report, has_failed: bool) -> Result<Status> {
    match report.run.false_notes.first() {
        _ if has_failed => Ok(Status::Failed),
        Some(note) => {
            Err(bad_input!("a `@rewrite` note of {} is false; correct its `differs=`", note.probe))
        }
        None if report.hunt.unexplained() > 0 => Err(cannot_run!(
            "the hunt cannot pass, since no cause was found for {}",
            counted(report.hunt.unexplained(), "failure")
        )),
        None if !report.hunt.unexecuted.is_empty() => Err(cannot_run!(
            "the hunt cannot pass, since some of its programs were not executed; its known.txt \
             accepts that"
        )),
        None => require_values(report).map(|()| Status::Passed),
    }
}

/// The same for a command that fails by `rule`, and so cannot pass with undecided results.
pub fn status_by(rule: FailOn, report: &Report, has_failed: bool) -> Result<Status> {
    let status = status(report, has_failed)?;
    let undecided = listed(report.undecided().map(|finding| &finding.probe), 5);
    if status == Status::Passed && rule != FailOn::Never && !undecided.is_empty() {
        return Err(cannot_run!(
            "nothing was proved wrong, but some results of {undecided} could not be judged right; \
             --all shows them"
        ));
    }
    Ok(status)
}
