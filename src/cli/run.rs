//! `run` tests the catalogue on a device. Its baselines serve `check` and `merge` too.

use super::args::{BaselineArgs, DeviceArgs, OutputArgs, PlanArgs};
use super::common::{
    Status, files_for_replay, require_values, require_whole, run_plan, status, status_by,
};
use crate::device::DeviceInfo;
use crate::error::{Result, cannot_run};
use crate::files;
use crate::render::listed;
use crate::report::{Baseline, Changes, Finding, Report, Settings, Shard};
use crate::run::{Plan, Reproducer};
use crate::vocabulary::{Cause, FailOn, Level};
use crate::worker::Session;
use itertools::Itertools;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    plan: PlanArgs,
    /// Run only part I of N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    baseline: BaselineArgs,
    /// Write reproducers of up to 20 findings that are new since the baseline
    #[arg(long, value_name = "DIR", requires = "baseline")]
    repros: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

const MOST_REPROS: usize = 20;

impl PlanArgs {
    pub fn plan(
        &self,
        device: &DeviceArgs,
        session: &Session,
        shard: Option<Shard>,
    ) -> Result<Plan> {
        let catalogue = self.catalogue.load()?;
        let model = self.model.load(session.info())?;
        let mut settings = self.test.settings(device.settings(session, &catalogue, &model), shard);
        settings.selection.filters = self.filters.clone();
        settings.selection.types = self.types.clone();
        settings.replay_arguments.extend(files_for_replay(&self.catalogue, &self.model));
        Plan::new(catalogue, model, settings, session.info().clone())
    }
}

/// The baseline to judge by, and the one to update.
pub struct Baselines<'a> {
    args: &'a BaselineArgs,
    known: Option<Baseline>,
}

/// Refuses a baseline whose results could not be compared with those of this device and run.
pub fn read_baseline(path: &Path, settings: &Settings, device: &DeviceInfo) -> Result<Baseline> {
    let baseline = Baseline::read(path)?;
    let name = path.display().to_string();
    baseline.check_device(&name, device)?;
    baseline.check_settings(&name, settings.level.into(), &settings.model).map(|()| baseline)
}

impl BaselineArgs {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.baseline.iter().chain(&self.save_baseline).map(|path| path.as_path())
    }

    /// What fails the command. Saving a first baseline accepts what was found.
    pub fn rule(&self, asked: FailOn) -> FailOn {
        if self.baseline.is_none() && self.save_baseline.is_some() { FailOn::Never } else { asked }
    }

    /// Called before the work, so that a bad file costs none of it and is not overwritten.
    pub fn read(&self, settings: &Settings, device: &DeviceInfo) -> Result<Baselines<'_>> {
        let read = |path: &Path| read_baseline(path, settings, device);
        let known = self.baseline.as_deref().map(read).transpose()?;
        match self.save_baseline.as_deref() {
            Some(path) if files::has_content(path) => drop(read(path)?),
            Some(path) => files::reserve_output(path)?,
            None => {}
        }
        Ok(Baselines { args: self, known })
    }
}

impl Baselines<'_> {
    /// Shows and saves a report, and returns what has changed if there is a baseline to judge by.
    pub fn conclude(&self, report: &Report, output: &OutputArgs) -> Result<Option<Changes>> {
        let changes = self.known.as_ref().map(|known| Changes::between(known, report));
        output.put_report(report, |all| match &changes {
            Some(changes) if report.complete => {
                let mut text =
                    changes.show_with_versions(all, changes.fails() || !changes.fixed.is_empty());
                report.show_false_notes(&mut text);
                text
            }
            _ => report.show_saved(all, output.place_of(report).as_deref()),
        })?;
        if let Some(changes) = &changes
            && output.json
        {
            eprint!("{}", changes.show_with_versions(false, false).0);
        }
        require_whole(report)?;
        if let Some(path) = &self.args.save_baseline {
            require_values(report)?;
            Baseline::update_file(path, self.known.clone().unwrap_or_default(), report)?;
            if self.args.baseline.is_none() {
                eprintln!("Saved the baseline to {}", path.display());
            }
        } else if !report.cells.is_empty()
            && changes.as_ref().is_some_and(|changes| changes.compared == 0 && !changes.fails())
        {
            return Err(cannot_run!(
                "the baseline has nothing that this run tested; save it again with --save-baseline"
            ));
        }
        Ok(changes)
    }
}

pub fn run(args: &RunArgs) -> Result<Status> {
    args.output.reserve()?;
    let session = args.device.open()?;
    let plan = args.plan.plan(&args.device, &session, args.shard)?;
    let baselines = args.baseline.read(&plan.settings, session.info())?;
    let sampled =
        plan.catalogue.entries.iter().filter(|entry| entry.is_users() && entry.every.is_some());
    let sampled = listed(sampled.map(|entry| &entry.name), 4);
    if !sampled.is_empty() && args.plan.test.level != Level::Thorough {
        eprintln!(
            "note: only `runtime` tries all `@every` values of {sampled}; --level thorough adds the driver's other variants"
        );
    }
    let report = run_plan(&plan, &session)?;
    let rule = args.baseline.rule(args.plan.test.fail_on);
    let Some(changes) = baselines.conclude(&report, &args.output)? else {
        return status_by(rule, &report, report.fails(rule));
    };
    if let Some(folder) = &args.repros
        && let Some(known) = &baselines.known
    {
        let mut device = session.device();
        let elsewhere = Some(&args.device.elsewhere(&session));
        let reproducer = Reproducer {
            report: &report,
            catalogue: &plan.catalogue,
            model: &plan.model,
            baseline: Some(known),
            elsewhere,
        };
        let is_compilers = |finding: &&Finding| finding.cause() != Cause::NotRefined;
        for finding in newest(&report, &changes, known).into_iter().filter(is_compilers) {
            let folder = folder.join(files::file_name(&finding.id.replace('/', ".")));
            reproducer.reproduce(finding, &mut device, &folder)?;
        }
    }
    status(&report, rule != FailOn::Never && changes.fails())
}

/// New violations, then findings in cells that changed: one for each probe.
fn newest<'a>(report: &'a Report, changes: &Changes, known: &Baseline) -> Vec<&'a Finding> {
    let changed: HashSet<_> = changes.changed.values().flatten().collect();
    let is_new = |finding: &&Finding| changes.new_violations.contains(&finding.finding_id());
    let has_changed =
        |finding: &&Finding| finding.verdict.is_some() && changed.contains(&finding.cell_id());
    // A cause that is as common as it was is least likely to be what changed. Then the worst.
    let others = report.findings.iter().filter(has_changed).sorted_by_cached_key(|finding| {
        let id = finding.cell_id();
        let counts = [known.cell(&id), report.cell(&id)]
            .map(|cell| cell.and_then(|cell| cell.causes.get(&finding.cause())));
        (counts[0] == counts[1], std::cmp::Reverse((finding.verdict, finding.difference)))
    });
    let all = report.findings.iter().filter(is_new).chain(others);
    all.unique_by(|&finding| &finding.probe).take(MOST_REPROS).collect()
}
