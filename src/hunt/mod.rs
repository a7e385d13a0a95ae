//! `hunt` is a fuzzer: it searches small programs for miscompiles that no probe was written for.
//!
//! It knows no particular bug. Each fault that it reports has been shrunk, has failed again in a
//! shader of its own, and is on disk from the moment that it is found.

mod candidates;
mod causes;
mod constants;
mod enumerate;
mod folder;
mod forms;
mod known;
mod listed;
mod llvm;
mod lower;
mod marks;
mod near_misses;
mod notation;
mod operators;
mod pattern;
mod print;
mod program;
mod random;
mod record;
mod search;
mod seeds;
mod shrink;
mod supply;
mod suspect;
mod tally;
#[cfg(test)]
mod tests;
mod trial;

pub use folder::Folder;
pub use known::KnownFaults;
pub use listed::mark_listed;
pub use search::{Budget, Hunt};

use crate::device::{DeviceInfo, DeviceKind};
use crate::error::Result;
use crate::float::Scalar;
use crate::operands::generator;
use crate::render::StatusLine;
use crate::report::Report;
use crate::words::{count, counted};
use crate::worker::interrupted;
use forms::{Overload, forms, language_of};
use random::Generator;
use search::Search;
use supply::Supply;
use tally::HuntTally;

/// The forms whose types the device has. naga folds next to nothing in f64.
fn forms_for(device: &DeviceInfo) -> Vec<&'static Overload> {
    let has = |scalar: Scalar| {
        scalar == Scalar::F32
            || (device.types.contains(&scalar)
                && (scalar, device.kind) != (Scalar::F64, DeviceKind::None))
    };
    // Only `opt` makes anything of a library's calls.
    let has_opt = device.compiler.as_deref().is_some_and(|tools| tools.starts_with("opt "));
    forms(language_of(device))
        .iter()
        .filter(|form| form.formats().all(|format| has(format.into())))
        .filter(|form| has_opt || !form.operator().is_library())
        .collect()
}

/// Some random programs that a device compiles, as one file.
#[cfg(feature = "bench")]
pub fn sample_module(count: usize, device: &mut dyn crate::device::Device) -> Result<String> {
    let (language, forms) = (language_of(device.info()), forms_for(device.info()));
    let mut generator = Generator { forms: &forms, language, rng: generator(1, "sample") };
    let setup = (crate::vocabulary::Variant::Runtime, crate::vocabulary::Mode::Default);
    let trial =
        trial::Trial { language, setup, effort: trial::Effort::Usual, hints: &[], control: None };
    let mut sample = vec![];
    while sample.len() < count {
        let programs: Vec<_> =
            std::iter::repeat_with(|| generator.program()).flatten().take(100).collect();
        let tried = trial.run(&programs, device)?;
        sample.extend(
            programs
                .into_iter()
                .zip(tried)
                .filter(|(_, tried)| tried.has_run())
                .map(|(program, _)| program),
        );
    }
    let functions = sample
        .iter()
        .take(count)
        .enumerate()
        .map(|(at, program)| program.function(language, &format!("f{at}")));
    Ok(print::file(language, &functions.collect::<String>(), &sample))
}

impl Hunt<'_> {
    /// Writes the report so far and the files beside it, and returns that report.
    fn save(&self, tally: &HuntTally, complete: bool) -> Result<Report> {
        let report = Report { complete, ..tally.report(&self.empty, &self.known) };
        let known = self.known.with(&tally.causes, tally.unexecuted.keys());
        let unexplained = tally.unexplained_file(language_of(&report.device));
        self.folder.save(&report, known, unexplained).map(|()| report)
    }

    pub fn run(mut self) -> Result<Report> {
        let device = self.session.info();
        let language = language_of(device);
        let forms = forms_for(device);
        let settings = &self.empty.settings;
        let stream = format!("hunt {}", settings.shard.map_or(1, |shard| shard.index));
        let generator =
            Generator { forms: &forms, language, rng: generator(settings.seed, &stream) };
        let seeds = seeds::seeds(std::mem::take(&mut self.seeds), language);
        let mut search = Search::new(&self, Supply::new(generator, seeds, settings.shard));

        let status = StatusLine::new();
        search.recall()?;
        let tally = search.run(|tally| {
            let rate = count((tally.programs as f64 / status.seconds()) as u64);
            let faults = counted(tally.causes.0.len() as u64, "fault");
            status.show(format!("{}, {rate}/s, {faults}", counted(tally.programs, "program")));
            self.save(tally, false).map(drop)
        })?;
        self.save(&tally, !interrupted())
    }
}
