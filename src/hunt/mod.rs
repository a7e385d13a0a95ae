//! `hunt` is a fuzzer: it searches small programs for miscompiles that no probe was written for.
//!
//! It knows no particular bug. Each fault that it reports has been shrunk, has failed again in a
//! shader of its own, and is on disk from the moment that it is found.

mod candidates;
mod causes;
mod enumerate;
mod folder;
mod known;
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
pub use search::{Budget, Hunt};

use crate::device::{DeviceInfo, DeviceKind};
use crate::error::Result;
use crate::float::Scalar;
use crate::operands::generator;
use crate::render::StatusLine;
use crate::report::Report;
use crate::words::{count, counted};
use crate::worker::interrupted;
use operators::{Overload, forms, language_of};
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
    forms(language_of(device))
        .iter()
        .filter(|form| form.formats().all(|format| has(format.into())))
        .collect()
}

/// Some programs as one module of LLVM IR, as a hunt's first rounds would have them.
#[cfg(feature = "bench")]
pub fn sample_module(count: usize) -> String {
    let language = crate::lang::Language::Llvm;
    // LLVM 19 cannot compile these for every type.
    let is_compiled = |form: &&Overload| form.operator().family != "minimum";
    let forms: Vec<_> = forms(language).iter().filter(is_compiled).collect();
    let mut generator = Generator { forms: &forms, language, rng: generator(1, "sample") };
    let programs = std::iter::repeat_with(|| generator.program()).flatten().take(count);
    programs
        .enumerate()
        .map(|(at, program)| program.function(language, &format!("f{at}")))
        .collect()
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
