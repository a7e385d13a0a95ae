//! What the commands share: opening a device, loading a model, and putting results out.

use super::args::{CatalogueArgs, DeviceArgs, ModelArgs, OutputArgs};
use crate::device::{DeviceInfo, LlcOptions, Target};
use crate::error::{Result, bad_input, cannot_run};
use crate::files;
use crate::model::Model;
use crate::probe::Catalogue;
use crate::render::Text;
use crate::report::{Report, Selection, Settings, json};
use crate::run::chip_model;
use crate::terms::Level;
use crate::worker::{Session, interrupted};
use std::io::Write;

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
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(cannot_run!("cannot write the output: {error}"))
        }
        _ => Ok(Status::Passed),
    }
}

impl DeviceArgs {
    pub fn open(&self) -> Result<Session> {
        let options = LlcOptions {
            path: self.llc.clone(),
            level: self.llc_level,
            isel: self.isel,
            opt: self.opt,
        };
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(16));
        let target = Target::parse(self.device.as_deref(), self.compiler, options)?;
        Session::open(
            if self.emulate { target.emulated()? } else { target },
            self.timeout,
            self.jobs.map_or(cores, Into::into),
        )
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
        chip_model(device).ok_or_else(|| {
            bad_input!(
                "--model auto needs an AMD chip that foldcheck knows, under RADV, but this is {}; \
                 name a model, or make one with `foldcheck profile`",
                device.name
            )
        })
    }
}

pub fn settings(session: &Session, catalogue: &Catalogue, model: &Model, seed: u64) -> Settings {
    Settings {
        level: Level::Standard,
        seed,
        model: model.name.clone(),
        selection: Selection::default(),
        shard: None,
        catalogue: catalogue.digest(),
        device_arguments: session.target().arguments(),
    }
}

impl OutputArgs {
    pub fn check(&self) -> Result<()> {
        self.output.as_deref().map_or(Ok(()), files::check_writable)
    }

    /// Prints even if the file cannot be written, so that the work is not lost.
    pub fn put(
        &self,
        value: &impl serde::Serialize,
        text: impl FnOnce(bool) -> Text,
    ) -> Result<()> {
        let written = self.output.as_deref().map_or(Ok(()), |path| files::write(path, json(value)));
        print(if self.json { json(value) } else { text(self.all).0 })?;
        written
    }
}

/// Fails for a report that cannot pass, whatever it holds.
pub fn require_whole(report: &Report) -> Result<()> {
    let idle_shard = report.settings.shard.is_some() && report.cells.is_empty();
    if !report.complete {
        let why = if interrupted() { "interrupted" } else { "cut short" };
        Err(cannot_run!("{why}; the report is marked incomplete"))
    } else if report.summary.is_empty() && !idle_shard {
        let why = report.findings.iter().find_map(|finding| finding.example.note.as_deref());
        Err(cannot_run!(
            "nothing was tested: {}",
            why.unwrap_or("no case gave a value on this device")
        ))
    } else {
        Ok(())
    }
}
