//! Speaks the dEQP protocol, so that Mesa's deqp-runner can drive a run.
//!
//! A test is `foldcheck.PROBE.TYPE.MODE`, with all of its variants.

use super::args::{DeviceArgs, PlanArgs};
use super::common::{Status, print};
use crate::device::is_named;
use crate::error::{Error, Result, bad_input, excerpt};
use crate::files::{read_text, write};
use crate::probe::Catalogue;
use crate::report::{Finding, Report};
use crate::vocabulary::{CellId, FailOn, Level, Mode, Outcome, ProbeId, Variant};
use crate::words::join;
use crate::worker::Session;
use clap::Parser;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use strum::VariantArray;

#[derive(Parser)]
#[command(name = "foldcheck", args_override_self = true)]
struct Args {
    /// A file of test names, one a line
    #[arg(long)]
    deqp_caselist_file: Option<PathBuf>,
    /// A test's name, or a prefix and *
    #[arg(long)]
    deqp_case: Option<String>,
    /// stdout-caselist prints the names of the tests
    #[arg(long, value_parser = ["execute", "stdout-caselist"])]
    deqp_runmode: Option<String>,
    /// Gets the findings in full
    #[arg(long)]
    deqp_log_filename: Option<PathBuf>,
    /// The Vulkan device, counted from 1
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=100))]
    deqp_vk_device_id: Option<u8>,
    #[command(flatten)]
    plan: PlanArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Args {
    fn open(&self) -> Result<(DeviceArgs, Session)> {
        let named = self.device.device.last();
        // Runners pass the first id to targets that have no Vulkan device too.
        let is_vulkan = named.is_none_or(|name| name != "none" && !name.contains(':'));
        let Some(id) = self.deqp_vk_device_id.filter(|&id| id > 1 || is_vulkan) else {
            return Ok((self.device.clone(), self.device.open()?));
        };
        let index = (id - 1).to_string();
        let device = DeviceArgs { device: vec![index.clone()], ..self.device.clone() };
        let session = device.open().map_err(|error| {
            let place =
                format!("--deqp-vk-device-id {id} counts from 1, so it is device {index}: {error}");
            if matches!(error, Error::Input(_)) { Error::Input(place) } else { Error::Run(place) }
        })?;
        match named.filter(|name| **name != index && !is_named(session.info(), name)) {
            Some(name) => Err(bad_input!(
                "--deqp-vk-device-id {id} is {}, which is not --device {}; give one of them",
                session.info().name,
                excerpt(name)
            )),
            None => Ok((device, session)),
        }
    }
}

fn test_name(probe: &ProbeId, mode: Mode) -> String {
    format!("foldcheck.{}.{}.{mode}", probe.name(), probe.ty())
}

/// Whether some device could have this test.
fn is_known(name: &str, catalogue: &Catalogue) -> bool {
    let ["foldcheck", probe, ty, mode] = name.split('.').collect::<Vec<_>>()[..] else {
        return false;
    };
    let entry = catalogue.get(probe).zip(ty.parse().ok());
    mode.parse::<Mode>().is_ok() && entry.is_some_and(|(entry, ty)| entry.types.contains(&ty))
}

fn say(name: &str, status: &str, detail: &str) -> Result<()> {
    print(format!("\nTest case '{name}'..\n  {status} ({})\n", crate::error::printable(detail)))
        .map(drop)
}

pub fn serve(words: Vec<OsString>) -> Result<Status> {
    // The rest of dEQP's options are about images and shader caches.
    let known = ["case", "runmode", "log-filename", "vk-device-id"];
    let is_known_option = |option: &str| known.iter().any(|name| option.starts_with(name));
    let ignored =
        |word: &str| word.strip_prefix("--deqp-").is_some_and(|rest| !is_known_option(rest));
    let mut skip_value = false;
    let kept = words.into_iter().filter(|word| {
        let word = word.to_string_lossy();
        let is_value = std::mem::replace(&mut skip_value, ignored(&word) && !word.contains('='))
            && !word.starts_with('-');
        !ignored(&word) && !is_value
    });
    let args = Args::parse_from(kept);
    if args.plan.test.level == Level::Thorough {
        return Err(bad_input!(
            "--level thorough includes sweeps, which outlast deqp-runner's time-outs; use \
             `foldcheck run`"
        ));
    }
    args.deqp_log_filename.as_deref().map(crate::files::reserve_output).transpose()?;
    let (device, session) = args.open()?;
    let mut plan = args.plan.plan(&device, &session, None)?;
    let named = |(probe, mode)| (test_name(&probe, mode), (probe, mode));
    let tests: BTreeMap<_, _> = plan.tests().into_iter().map(named).collect();
    if args.deqp_runmode.as_deref() == Some("stdout-caselist") {
        return print(join(tests.keys().map(|name| format!("{name}\n")), ""));
    }
    let listed =
        args.deqp_caselist_file.as_deref().map(|path| read_text(path, 16 << 20)).transpose()?;
    let names = listed.iter().flat_map(|text| text.lines()).chain(args.deqp_case.as_deref());
    let about = format!("{}, {}", session.info().name, session.info().versions());
    let mut wanted = BTreeSet::new();
    for name in names.map(str::trim).filter(|name| !name.is_empty() && !name.starts_with('#')) {
        match name.strip_suffix('*') {
            Some(prefix) if tests.keys().any(|name| name.starts_with(prefix)) => {
                wanted.extend(tests.keys().filter(|name| name.starts_with(prefix)).cloned())
            }
            Some(_) => return Err(bad_input!("no test matches `{}`", excerpt(name))),
            None if tests.contains_key(name) => drop(wanted.insert(name.to_string())),
            None if name.contains(".info.") => say(name, "Pass", &about)?,
            None if is_known(name, &plan.catalogue) => {
                say(name, "NotSupported", "not on this device")?
            }
            None => say(name, "InternalError", "there is no such test")?,
        }
    }
    let cells = wanted.iter().map(|name| &tests[name]).flat_map(|(probe, mode)| {
        Variant::VARIANTS.iter().map(move |&variant| probe.cell(variant, *mode))
    });
    plan.only = Some(cells.collect());
    let report = crate::run::run(&plan, &session, crate::sweep::of_job, |job| {
        announce(job, args.plan.test.fail_on)
    })?;
    if let Some(path) = &args.deqp_log_filename {
        let mut log = report.show(false);
        report.violations().for_each(|finding| report.show_finding(finding, &mut log));
        write(path, log.0)?;
    }
    print("\nDONE!\n")
}

fn announce(job: &Report, fail_on: FailOn) {
    let name_of = |id: &CellId| test_name(&id.probe(), id.mode);
    let mut values = BTreeMap::<_, u64>::new();
    job.cells.iter().for_each(|cell| *values.entry(name_of(&cell.id)).or_default() += cell.values);
    for (name, values) in values {
        let is_of_test = |finding: &&Finding| name_of(&finding.cell_id()) == name;
        let findings = || job.findings.iter().filter(is_of_test);
        let failing =
            findings().filter(|finding| finding.fails(fail_on) && !job.is_excused(finding));
        let failure = job.shader_failures.iter().find(|failure| {
            !failure.flaky && failure.cells.iter().any(|cell| name_of(cell) == name)
        });
        let ours = findings().find(|finding| finding.outcome == Outcome::InternalError);
        let undecided = job.undecided().find(is_of_test);
        let (status, detail) = match failing.max_by_key(|finding| finding.outcome) {
            _ if let Some(failure) = failure => ("Crash", &*failure.message),
            _ if let Some(ours) = ours => ("InternalError", &*ours.id),
            Some(finding) if finding.outcome == Outcome::Timeout => ("Timeout", &*finding.id),
            Some(finding) if finding.outcome == Outcome::Crash => ("Crash", &*finding.id),
            Some(finding) => ("Fail", &*finding.id),
            None if values == 0 => ("NotSupported", "no variant gave a value"),
            None if let Some(finding) = undecided => ("QualityWarning", &*finding.id),
            None => ("Pass", "Pass"),
        };
        // A reader that has gone is noticed at the end.
        let _ = say(&name, status, detail);
    }
}
