//! `card`: every step that a card's owner can run, and one archive of what they found.

use super::args::{CardArgs, DeviceArgs};
use super::common::{Status, note_on_model, print, require_values, require_whole, settings};
use crate::amd::Chip;
use crate::device::{Backend, DeviceInfo, Executor, Target};
use crate::error::{Result, bad_input, cannot_run};
use crate::files::{Archive, check_writable, place_for_unfinished, reserve_output};
use crate::model::Model;
use crate::probe::Catalogue;
use crate::render::Text;
use crate::report::{Report, Selection, Settings, json};
use crate::run::{Plan, nearest_model};
use crate::survey::{SAMPLES, Scope};
use crate::vocabulary::{Level, Variant};
use crate::worker::{Session, interrupted};

/// Whether a step could be tried at all. The text says why not.
enum Step {
    Done,
    Skipped(String),
}

struct Visit<'a> {
    args: &'a CardArgs,
    session: Session,
    /// The device, with the chip that it is held to.
    chip: DeviceInfo,
    archive: Archive,
    /// What the steps found, and the verdict that comes after it.
    text: Text,
    verdict: Text,
}

/// The AMD card, or what `--device` puts in its place.
fn open(device: &DeviceArgs) -> Result<Session> {
    let session = device.open()?;
    let info = session.info();
    if device.device.is_empty() && !info.is_amd_card() {
        return Err(cannot_run!(
            "no AMD card was found; the best device here is {}. Check that the card's Vulkan driver \
             is installed (Debian: mesa-vulkan-drivers) and that you may use /dev/dri, or name \
             another device with --device",
            info.name
        ));
    } else if !info.executes() {
        return Err(bad_input!(
            "{} executes nothing; name a Vulkan device, or leave out --no-emulate",
            info.name
        ));
    }
    Ok(session)
}

impl Visit<'_> {
    fn plan(&self, model: Model, variants: Vec<Variant>) -> Result<Plan> {
        let args = self.args;
        let catalogue = Catalogue::built_in();
        let selection = Selection {
            filters: args.filters.clone(),
            types: args.types.clone(),
            variants,
            modes: vec![],
        };
        let usual =
            settings(&self.session, &catalogue, &model, 1, args.device.for_replay(&self.session));
        Plan::new(
            catalogue,
            model,
            Settings { level: args.level, selection, ..usual },
            self.session.info().clone(),
        )
    }

    fn run(&self, plan: &Plan) -> Result<Report> {
        let report = crate::run::run(plan, &self.session, crate::sweep::of_job, |_| ())?;
        require_whole(&report).and(require_values(&report)).map(|()| report)
    }

    /// The archive's `results` can be unpacked over a survey's folder.
    fn add_to_survey(&mut self, name: &str, text: String) -> Result<Step> {
        let path = format!("results/{}/{name}", self.session.info().slug());
        self.archive.add(&path, text).map(|()| Step::Done)
    }

    fn survey(&mut self) -> Result<Step> {
        let mut report = self.run(&self.plan(Model::ieee(), vec![])?)?;
        self.text.wrapped(0, &format!("The catalogue gave {}.", report.totals()));
        self.add_to_survey("summary.txt", report.show(false).0)?;
        report.abridge();
        self.add_to_survey("run.json", json(&report))
    }

    fn profile(&mut self) -> Result<Step> {
        let selection = Selection { types: self.args.types.clone(), ..Selection::default() };
        let samples = if self.args.level == Level::Quick { 100 } else { SAMPLES as usize };
        let replay = self.args.device.for_replay(&self.session);
        let profile =
            crate::survey::profile(&self.session, &Scope { selection, seed: 1, samples }, replay)?;
        profile.show_verdict(&mut self.verdict);
        self.add_to_survey("profile.json", json(&profile))
    }

    fn claims(&mut self) -> Result<Step> {
        let Some(model) = nearest_model(&self.chip) else {
            return Ok(Step::Skipped("there are models only of RADV's chips, from gfx8 on".into()));
        };
        note_on_model(&self.chip, &model).iter().for_each(|note| self.text.wrapped(0, note));
        let mut report = self.run(&self.plan(model, vec![Variant::Runtime])?)?;
        report.show_claims_briefly(&mut self.text);
        report.abridge();
        self.archive.add("claims.json", json(&report)).map(|()| Step::Done)
    }

    fn emulator(&mut self) -> Result<Step> {
        let Some(chip) = self.chip.amd_chip() else {
            return Ok(Step::Skipped(
                "it needs RADV, and a chip that foldcheck knows; --chip names one".into(),
            ));
        };
        let backend = if self.chip.is_radv_with_llvm() { Backend::Llvm } else { Backend::Aco };
        let manifest = self.session.target().path().map(Into::into);
        let target = Target::Radv { chip: chip.mesa.into(), backend, emulate: true, manifest };
        let emulator = match Session::open(target, self.args.device.worker_options()) {
            Ok(emulator) => emulator,
            Err(why) if Target::is_lacking(&why) => return Ok(Step::Skipped(why.to_string())),
            Err(why) => return Err(why),
        };
        let own = self.session.info();
        if own.versions() != emulator.info().versions() {
            self.text.wrapped(0, "ANOTHER COMPILER: the emulator's code is not the device's, so a difference below may be the compiler's and not an instruction's.");
        }
        let comparison =
            crate::run::compare(&self.plan(Model::ieee(), vec![])?, &self.session, &emulator)?;
        comparison.show(&mut self.text);
        self.archive.add("emulator.json", json(&comparison)).map(|()| Step::Done)
    }
}

pub fn card(args: &CardArgs) -> Result<Status> {
    args.output.as_deref().map(check_writable).transpose()?;
    let named = args.chip.as_deref().map(Chip::named).transpose()?;
    let session = open(&args.device)?;
    let info = session.info().clone();
    let path = args.output.clone().unwrap_or(format!("foldcheck-{}.tar.gz", info.slug()).into());
    reserve_output(&path)?;
    let chip = DeviceInfo {
        chip: named.map(|chip| chip.mesa.into()).or(info.chip.clone()),
        ..info.clone()
    };
    let mut visit = Visit {
        args,
        session,
        chip,
        archive: Archive::default(),
        text: Text::default(),
        verdict: Text::default(),
    };
    // A wrong filter is refused before any work.
    visit.plan(Model::ieee(), vec![])?;
    visit.text.wrapped(0, &format!("{}; {}", info.headline(), info.versions()));
    if !info.is_amd_card() {
        let kind = if info.executor() == Executor::Emulator {
            "An emulated chip"
        } else {
            "Another device"
        };
        visit.text.wrapped(
            0,
            &format!("STAND-IN: no AMD card ran. {kind} took its place in every step."),
        );
    }

    let steps: [(_, fn(&mut _) -> _); 4] = [
        ("the catalogue's run", Visit::survey),
        ("the profile", Visit::profile),
        ("the check of the chip's model", Visit::claims),
        ("the comparison with the emulator", Visit::emulator),
    ];
    let mut failed = vec![];
    for (number, (name, step)) in (1..).zip(steps) {
        eprintln!("Step {number} of 4: {name}");
        let outcome =
            if interrupted() { Err(cannot_run!("interrupted")) } else { step(&mut visit) };
        match outcome {
            Ok(Step::Done) => {}
            Ok(Step::Skipped(why)) => visit.text.wrapped(0, &format!("Left out {name}: {why}.")),
            Err(why) => {
                visit.text.wrapped(0, &format!("FAILED in {name}: {why}."));
                failed.push(name);
            }
        }
    }

    let summary = format!("{}\n{}", visit.text.0, visit.verdict.0);
    print(&summary)?;
    visit.archive.add("verdict.txt", summary)?;
    if failed.is_empty() {
        visit.archive.write(&path)?;
        return print(format!("\nSend in {}\n", path.display()));
    }
    let why = if interrupted() {
        "interrupted".into()
    } else {
        format!("{} failed", failed.join(" and "))
    };
    if failed.len() == steps.len() {
        return Err(cannot_run!("{why}, so no archive was written"));
    }
    let path = place_for_unfinished(&path);
    visit.archive.write(&path)?;
    Err(cannot_run!("{why}; the unfinished archive {} holds the rest", path.display()))
}
