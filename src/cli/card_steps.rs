//! Declares the arguments of `card`, and takes its steps on one driver of a GPU.

use super::args::{DeviceArgs, word};
use super::common::{note_on_model, require_values, require_whole, run_plan};
use crate::card::{Archive, chip_facts};
use crate::device::{Backend, DeviceInfo, DeviceSetup, Executor, Target};
use crate::error::{Error, Result, cannot_run};
use crate::float::Type;
use crate::model::Model;
use crate::probe::Catalogue;
use crate::render::Text;
use crate::report::{Profile, Report, Selection, Settings, json};
use crate::run::{Plan, nearest_model};
use crate::survey::{ProfileScope, SAMPLES, SurveyEntry, profile_file};
use crate::vocabulary::{Level, Variant};
use crate::worker::{Session, interrupted};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct CardArgs {
    /// For a trial: only these parts of the catalogue, as for `run`
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Only these types
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    pub types: Vec<Type>,
    /// How many operands to try
    #[arg(long, default_value = "standard", value_parser = word::<Level>())]
    pub level: Level,
    /// The chip whose model and emulator the device is held to [default: its own]
    #[arg(long)]
    pub chip: Option<String>,
    /// Run nothing, and write a web page that tests the GPU of whoever opens it
    #[arg(long, value_name = "FILE.html", conflicts_with_all = ["chip", "output", "DeviceArgs"])]
    pub page: Option<PathBuf>,
    /// The archive to write [default: foldcheck-DEVICE.tar.gz]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

/// Whether a step could be tried at all. The text says why not.
enum StepOutcome {
    Done,
    Skipped(String),
}

pub struct Visit<'a> {
    args: &'a CardArgs,
    session: Session,
    /// The device, with the chip that it is held to.
    chip: DeviceInfo,
    /// What goes before the names of its files in the archive, if it is not the first driver.
    prefix: String,
    archive: &'a mut Archive,
    report: Option<Report>,
    profile: Option<Profile>,
    text: Text,
}

/// What came of one driver's steps.
pub struct Visited {
    pub text: Text,
    pub failed: Vec<&'static str>,
    pub has_results: bool,
    pub violations: u64,
}

impl Visited {
    pub fn unopened(why: Error) -> Self {
        const STEP: &str = "opening another driver of this GPU";
        let mut text = Text::default();
        text.wrapped(0, &format!("FAILED in {STEP}: {why}."));
        Self { text, failed: vec![STEP], has_results: false, violations: 0 }
    }
}

impl<'a> Visit<'a> {
    pub fn new(
        args: &'a CardArgs,
        session: Session,
        chip: Option<&str>,
        (archive, is_first): (&'a mut Archive, bool),
    ) -> Result<Self> {
        let info = session.info();
        let chip = DeviceInfo { chip: chip.map(Into::into).or(info.chip.clone()), ..info.clone() };
        let prefix = if is_first { String::new() } else { format!("{}/", info.slug()) };
        let text = Text::default();
        let visit =
            Self { args, session, chip, prefix, archive, report: None, profile: None, text };
        // A wrong filter is refused before any work.
        visit.plan(Model::ieee(), vec![]).map(|_| visit)
    }

    /// Goes on past a step that fails.
    pub fn take_steps(mut self) -> Visited {
        let info = self.session.info().clone();
        self.text.wrapped(0, &format!("{}; {}", info.headline(), info.versions()));
        if !info.is_gpu() {
            let kind = match info.executor() {
                Executor::Emulator => "An emulated chip",
                _ => "Software",
            };
            self.text
                .wrapped(0, &format!("STAND-IN: no GPU ran. {kind} took its place in every step."));
        }
        let steps: [(_, fn(&mut _) -> _); 5] = [
            ("the catalogue's run", Self::survey),
            ("the profile", Self::profile),
            ("the check of the chip's model", Self::claims),
            ("the comparison with the emulator", Self::emulator),
            ("the questions that only an AMD chip can answer", Self::chip_facts),
        ];
        let mut failed = vec![];
        for (number, (name, step)) in (1..).zip(steps) {
            eprintln!("Step {number} of {}: {name}", steps.len());
            let outcome =
                if interrupted() { Err(cannot_run!("interrupted")) } else { step(&mut self) };
            match outcome {
                Ok(StepOutcome::Done) => {}
                Ok(StepOutcome::Skipped(why)) => {
                    self.text.wrapped(0, &format!("Left out {name}: {why}."))
                }
                Err(why) => {
                    self.text.wrapped(0, &format!("FAILED in {name}: {why}."));
                    failed.push(name);
                }
            }
        }
        self.finish(failed)
    }

    /// The archive's `results` can be unpacked over a survey's directory.
    fn finish(mut self, failed: Vec<&'static str>) -> Visited {
        if let Some(profile) = &self.profile {
            self.text.blank();
            profile.show_verdict(&mut self.text);
        }
        let violations = self.report.as_ref().map_or(0, |report| report.summary.violations);
        let files = match (self.report, self.profile) {
            (Some(report), profile) => SurveyEntry::new(report, profile).files(),
            (None, profile) => profile.iter().map(profile_file).collect(),
        };
        let has_results = !files.is_empty();
        for (name, text) in files {
            self.archive.add(&format!("results/{}/{name}", self.session.info().slug()), text);
        }
        Visited { text: self.text, failed, has_results, violations }
    }

    fn add(&mut self, name: &str, value: &impl serde::Serialize) -> Result<StepOutcome> {
        self.archive.add(&format!("{}{name}", self.prefix), json(value));
        Ok(StepOutcome::Done)
    }

    fn plan(&self, model: Model, variants: Vec<Variant>) -> Result<Plan> {
        let catalogue = Catalogue::built_in();
        let (filters, types) = (self.args.filters.clone(), self.args.types.clone());
        let selection = Selection { filters, types, variants, modes: vec![] };
        let usual = self.args.device.settings(&self.session, &catalogue, &model);
        let settings = Settings { level: self.args.level, selection, ..usual };
        Plan::new(catalogue, model, settings, self.session.info().clone())
    }

    fn survey(&mut self) -> Result<StepOutcome> {
        let report = run_plan(&self.plan(Model::ieee(), vec![])?, &self.session)?;
        let whole = require_whole(&report).and(require_values(&report));
        // A run that a hanging shader cut short names that shader.
        if whole.is_ok() || (!report.shader_failures.is_empty() && !interrupted()) {
            self.text.wrapped(0, &format!("The catalogue gave {}.", report.totals()));
            self.report = Some(report);
        }
        whole.map(|()| StepOutcome::Done)
    }

    fn profile(&mut self) -> Result<StepOutcome> {
        let selection = Selection { types: self.args.types.clone(), ..Selection::default() };
        let samples = if self.args.level == Level::Quick { 100 } else { SAMPLES as usize };
        let replay = self.args.device.for_replay(&self.session);
        let scope = ProfileScope { selection, seed: 1, samples };
        self.profile = Some(crate::survey::profile(&self.session, &scope, replay)?);
        Ok(StepOutcome::Done)
    }

    fn claims(&mut self) -> Result<StepOutcome> {
        let Some(model) = nearest_model(&self.chip) else {
            return Ok(StepOutcome::Skipped(
                "there are models only of RADV's chips, from gfx8 on".into(),
            ));
        };
        note_on_model(&self.chip, &model).iter().for_each(|note| self.text.wrapped(0, note));
        let mut report = run_plan(&self.plan(model, vec![Variant::Runtime])?, &self.session)?;
        require_whole(&report).and(require_values(&report))?;
        report.show_claims_briefly(&mut self.text);
        report.abridge();
        self.add("claims.json", &report)
    }

    fn emulator(&mut self) -> Result<StepOutcome> {
        let Some(chip) = self.chip.amd_chip().filter(|_| !self.chip.webgpu) else {
            return Ok(StepOutcome::Skipped(
                "it needs RADV, and a chip that foldcheck knows; --chip names one".into(),
            ));
        };
        let target = Target::Radv {
            chip: chip.mesa.into(),
            backend: if self.chip.is_radv_with_llvm() { Backend::Llvm } else { Backend::Aco },
            emulate: true,
            optimises: false,
            manifest: self.session.target().path().map(Into::into),
            setup: if self.chip.emulated { DeviceSetup::Plain } else { DeviceSetup::AsWgpu },
        };
        let emulator = match Session::open(target, self.args.device.worker_options()) {
            Ok(emulator) => emulator,
            Err(why) if Target::is_lacking(&why) => {
                return Ok(StepOutcome::Skipped(why.to_string()));
            }
            Err(why) => return Err(why),
        };
        if self.session.info().versions() != emulator.info().versions() {
            self.text.wrapped(0, "ANOTHER COMPILER: the emulator's code is not the device's, so a difference below may be the compiler's and not an instruction's.");
        }
        let comparison =
            crate::run::compare(&self.plan(Model::ieee(), vec![])?, &self.session, &emulator)?;
        comparison.show(&mut self.text);
        self.add("emulator.json", &comparison)
    }

    fn chip_facts(&mut self) -> Result<StepOutcome> {
        if self.chip.emulated {
            return Ok(StepOutcome::Skipped(
                "the emulator would only repeat its own guesses".into(),
            ));
        } else if !self.chip.is_amd_card() && self.args.chip.is_none() {
            return Ok(StepOutcome::Skipped("this device is no AMD GPU".into()));
        }
        let facts = chip_facts(&self.session)?;
        facts.show(&mut self.text);
        self.add("chip.json", &facts)
    }
}
