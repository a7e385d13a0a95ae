//! `run`, which tests the catalogue on a device, and `repro`, which writes up one of its findings.

use super::args::{BaselineArgs, DeviceArgs, ModelArgs, OutputArgs, PlanArgs, ReproArgs, RunArgs};
use super::common::{
    Status, files_for_replay, print, require_values, require_whole, settings, status,
};
use crate::device::{DeviceInfo, find_again};
use crate::error::{Result, bad_input, cannot_run, excerpt, suggestion};
use crate::files;
use crate::model::Model;
use crate::render::listed;
use crate::report::{Baseline, Changes, Finding, Report, Selection, Settings, Shard};
use crate::run::{Plan, Reproduced, reproduce};
use crate::vocabulary::{FailOn, Level};
use crate::worker::Session;
use clap::Parser;
use std::collections::HashSet;
use std::path::Path;

const MOST_REPROS: usize = 20;

impl PlanArgs {
    pub fn plan(
        &self,
        (device, session): (&DeviceArgs, &Session),
        shard: Option<Shard>,
    ) -> Result<Plan> {
        let replay =
            [device.for_replay(session), files_for_replay(&self.catalogue, &self.model)].concat();
        let catalogue = self.catalogue.load()?;
        let model = self.model.load(session.info())?;
        let selection = Selection {
            filters: self.filters.clone(),
            types: self.types.clone(),
            variants: self.test.ways.variants.clone(),
            modes: self.test.ways.modes.clone(),
        };
        let settings = Settings {
            level: self.test.level,
            selection,
            shard,
            ..settings(session, &catalogue, &model, self.test.seed, replay)
        };
        Plan::new(catalogue, model, settings, session.info().clone())
    }
}

/// The baseline to judge by, and the one to update.
pub struct Baselines<'a> {
    args: &'a BaselineArgs,
    known: Option<Baseline>,
    /// What a new file starts from.
    previous: Baseline,
}

pub fn read_baseline(path: &Path, settings: &Settings) -> Result<Baseline> {
    let baseline = Baseline::read(path)?;
    baseline
        .check_settings(&path.display().to_string(), settings.level.into(), &settings.model)
        .map(|()| baseline)
}

impl BaselineArgs {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.baseline.iter().chain(&self.save_baseline).map(|path| path.as_path())
    }

    /// Called before the work, so that a bad file costs none of it and is not overwritten.
    pub fn read(&self, settings: &Settings, device: &DeviceInfo) -> Result<Baselines<'_>> {
        self.save_baseline.as_deref().map(files::check_writable).transpose()?;
        let read = |path: &Path| read_baseline(path, settings);
        let existing = self.save_baseline.as_deref().filter(|path| files::has_content(path));
        let known = self.baseline.as_deref().map(read).transpose()?;
        let saved = existing.map(read).transpose()?;
        let overwritten = existing.zip(saved.as_ref().filter(|saved| !saved.is_of(device)));
        let mistaken = self
            .baseline
            .as_deref()
            .zip(known.as_ref().filter(|known| known.is_of_namesake(device)));
        if let Some((path, other)) = overwritten.or(mistaken) {
            return Err(bad_input!(
                "{} is the baseline of {} ({}), not of {} ({}), which is another chip or driver; \
                 check --device, or name another file",
                path.display(),
                excerpt(other.header("device")),
                excerpt(other.header("driver")),
                device.name,
                device.versions()
            ));
        }
        let previous = known.clone().filter(|known| known.is_of(device)).unwrap_or_default();
        Ok(Baselines { args: self, previous, known })
    }
}

impl Baselines<'_> {
    /// Shows and saves a report, and returns what has changed if there is a baseline to judge by.
    pub fn conclude(&self, report: &Report, output: &OutputArgs) -> Result<Option<Changes>> {
        let changes = self.known.as_ref().map(|known| Changes::between(known, report));
        output.put(report, |all| match &changes {
            Some(changes) if report.complete => {
                let mut text =
                    changes.show_with_versions(all, changes.fails() || !changes.fixed.is_empty());
                report.show_false_notes(&mut text);
                text
            }
            _ => report.show_saved(all, output.output.as_deref()),
        })?;
        if let Some(changes) = &changes
            && output.json
        {
            eprint!("{}", changes.show_with_versions(false, false).0);
        }
        require_whole(report)?;
        if let Some(path) = &self.args.save_baseline {
            require_values(report)?;
            Baseline::update_file(path, self.previous.clone(), report)?;
        } else if !report.cells.is_empty()
            && changes.as_ref().is_some_and(|changes| changes.compared == 0)
        {
            return Err(cannot_run!(
                "the baseline has nothing that this run tested; save it again with --save-baseline"
            ));
        }
        Ok(changes)
    }
}

pub fn run(args: &RunArgs) -> Result<Status> {
    let catalogues = args.plan.catalogue.folders.iter().map(AsRef::as_ref);
    args.output
        .check(args.baseline.files().chain(catalogues).chain([args.plan.model.model.as_ref()]))?;
    let session = args.device.open()?;
    let plan = args.plan.plan((&args.device, &session), args.shard)?;
    let baselines = args.baseline.read(&plan.settings, session.info())?;
    let sampled =
        plan.catalogue.entries.iter().filter(|entry| entry.is_users() && entry.every.is_some());
    let sampled = listed(sampled.map(|entry| &entry.name), 4);
    if !sampled.is_empty() && args.plan.test.level != Level::Thorough {
        eprintln!(
            "note: only `runtime` tries all `@every` values of {sampled}; --level thorough adds the driver's other variants"
        );
    }
    let report = crate::run::run(&plan, &session, crate::sweep::of_job, |_| ())?;
    let Some(changes) = baselines.conclude(&report, &args.output)? else {
        // Saving a baseline accepts what was found.
        return status(
            &report,
            args.baseline.save_baseline.is_none() && report.summary.fails(args.plan.test.fail_on),
        );
    };
    if let Some(folder) = &args.repros
        && let Some(known) = &baselines.known
    {
        let mut device = session.device();
        for finding in newest(&report, &changes, known) {
            let folder = folder.join(finding.id.replace('/', "."));
            let using = (&plan.catalogue, &plan.model);
            reproduce(Some(known), &report, finding, using, &mut device, &folder)?;
        }
    }
    status(&report, args.plan.test.fail_on != FailOn::Never && changes.fails())
}

/// New violations, then findings in cells that changed: one for each probe.
fn newest<'a>(report: &'a Report, changes: &Changes, known: &Baseline) -> Vec<&'a Finding> {
    let changed: HashSet<_> = changes.changed.values().flatten().collect();
    let violations = report
        .findings
        .iter()
        .filter(|finding| changes.new_violations.contains(&finding.finding_id()));
    let mut others: Vec<_> = report
        .findings
        .iter()
        .filter(|finding| finding.verdict.is_some() && changed.contains(&finding.cell_id()))
        .collect();
    // A cause that is as common as it was is least likely to be what changed. Then the worst.
    others.sort_by_cached_key(|finding| {
        let id = finding.cell_id();
        let counts = [known.cell(&id), report.cell(&id)]
            .map(|cell| cell.and_then(|cell| cell.causes.get(&finding.cause())));
        (counts[0] == counts[1], std::cmp::Reverse((finding.verdict, finding.difference)))
    });
    let mut probes = HashSet::new();
    violations
        .chain(others)
        .filter(|finding| probes.insert(&finding.probe))
        .take(MOST_REPROS)
        .collect()
}

#[derive(Parser)]
struct Recorded {
    #[command(flatten)]
    device: DeviceArgs,
}

/// The `--device` of the one here that a report was made on.
fn same_vulkan_device(report: &Report) -> Result<String> {
    let typed =
        report.settings.replay_arguments.iter().skip_while(|word| *word != "--device").nth(1);
    find_again(&Session::devices()?, &report.device, typed.and_then(|index| index.parse().ok()))
        .ok_or_else(|| {
            cannot_run!(
                "the report was made on {} ({}), which is not here; name another with --device",
                report.device.headline(),
                excerpt(&report.device.driver)
            )
        })
}

pub fn repro(args: &ReproArgs) -> Result<Status> {
    let report = Report::read(&args.from)?;
    let matching: Vec<_> =
        report.findings.iter().filter(|finding| finding.id.contains(&args.id)).collect();
    let finding = match (matching.iter().find(|finding| finding.id == args.id), &matching[..]) {
        (Some(finding), _) | (_, [finding]) => finding,
        (_, []) => {
            let hint = suggestion(&args.id, report.findings.iter().map(|finding| &*finding.id));
            return Err(bad_input!(
                "{} has no finding `{}`.{hint}",
                args.from.display(),
                excerpt(&args.id)
            ));
        }
        _ => {
            return Err(bad_input!(
                "`{}` matches several findings: {}",
                excerpt(&args.id),
                listed(matching.iter().map(|finding| &finding.id), 4)
            ));
        }
    };
    let mut device = args.device.clone();
    if device.device.is_empty() {
        let words =
            ["repro".to_string()].into_iter().chain(report.settings.device_arguments.clone());
        let recorded = Recorded::try_parse_from(words)
            .map_err(|_| {
                bad_input!(
                    "{} does not say how to open its device; give --device",
                    args.from.display()
                )
            })?
            .device;
        // The same driver, and never silently another. A path in a report is never run.
        let named =
            recorded.device.last().cloned().map_or_else(|| same_vulkan_device(&report), Ok)?;
        device = DeviceArgs {
            device: vec![named],
            verbose: device.verbose,
            llc: device.llc,
            timeout: device.timeout,
            emulate: device.emulate || recorded.emulate,
            ..recorded
        };
    }
    let recorded = &report.settings;
    let is_auto = recorded.replay_arguments.windows(2).any(|words| words == ["--model", "auto"]);
    let model = match &args.model {
        Some(name) => name,
        None if is_auto && args.device.device.is_empty() => "auto",
        None if Model::built_in(&recorded.model).is_some() => &recorded.model,
        None => {
            return Err(bad_input!(
                "the report was made with the model `{}`; give its file with --model",
                excerpt(&recorded.model)
            ));
        }
    };
    let model_args = ModelArgs { model: model.into() };
    let session = device.open()?;
    let model = model_args.load(session.info())?;
    // The replay line is for the device and the files that were asked now.
    let mut report = report.clone();
    report.settings.replay_arguments =
        [device.for_replay(&session), files_for_replay(&args.catalogue, &model_args)].concat();
    let Reproduced { confirmed, .. } = reproduce(
        None,
        &report,
        finding,
        (&args.catalogue.load()?, &model),
        &mut session.device(),
        &args.output,
    )?;
    let seen = if confirmed { "Reproduced" } else { "NOT reproduced" };
    let mut text = crate::render::Text::default();
    text.wrapped(
        0,
        &format!(
            "{seen} in a shader of its own on {}. Wrote {}",
            session.info().name,
            args.output.join("bug.md").display()
        ),
    );
    print(text.0).map(|_| Status::failed_if(!confirmed))
}
