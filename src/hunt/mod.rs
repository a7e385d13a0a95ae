//! `hunt`: searching small programs for miscompiles that no probe was written for.
//!
//! It knows no particular bug. Each fault that it reports has been shrunk, has failed again in a
//! shader of its own, and is on disk from the moment that it is found.

mod candidates;
mod causes;
mod enumerate;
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
#[cfg(test)]
mod tests;
mod trial;

pub use known::Known;
pub use search::Budget;

use crate::device::{DeviceInfo, DeviceKind};
use crate::error::Result;
use crate::files::write;
use crate::float::Scalar;
use crate::operands::generator;
use crate::probe::Probe;
use crate::render::StatusLine;
use crate::report::{Report, json};
use crate::words::{count, counted};
use crate::worker::{Session, interrupted};
use causes::{Cause, Causes};
use operators::{Form, Language, forms};
use random::Generator;
use search::{Counts, Search};
use std::cell::RefCell;
use std::path::Path;
use supply::Supply;

pub struct Hunt<'a> {
    pub session: &'a Session,
    /// With the device and the settings, and nothing else yet.
    pub empty: Report,
    pub budget: Budget,
    /// Functions whose pieces are tried, and mutated.
    pub seeds: Vec<Probe>,
    pub known: Known,
    pub folder: &'a Path,
}

fn language_of(device: &DeviceInfo) -> Language {
    if device.kind == DeviceKind::Llc { Language::Llvm } else { Language::Wgsl }
}

/// The forms whose types the device has. naga folds next to nothing in f64.
fn forms_for(device: &DeviceInfo) -> Vec<&'static Form> {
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
    // LLVM 19 cannot compile these for every type.
    let all: Vec<_> =
        forms(Language::Llvm).iter().filter(|form| form.operator().family != "minimum").collect();
    let mut generator =
        Generator { forms: &all, language: Language::Llvm, rng: generator(1, "sample") };
    let programs = std::iter::repeat_with(|| generator.program()).flatten().take(count);
    let named = |(at, program): (usize, program::Program)| {
        program.text(Language::Llvm).replace("@fault", &format!("@f{at}"))
    };
    programs.enumerate().map(named).collect()
}

impl Hunt<'_> {
    /// `recorded` has a report on each cause that has its folder.
    fn report(&self, recorded: &[Report], causes: &Causes, counts: Counts) -> Report {
        let mut whole =
            Report { faults: Some(vec![]), programs: Some(counts.programs), ..self.empty.clone() };
        recorded.iter().for_each(|own| whole.absorb(own.clone()));
        for fault in whole.faults.iter_mut().flatten() {
            fault.known = self.known.has(&fault.cause);
            if let Some(cause) = causes.0.iter().find(|cause| cause.id == fault.cause) {
                (fault.count, fault.avoided) = (cause.count, cause.avoided);
            }
        }
        whole.summary.results = counts.results;
        whole.unconfirmed =
            counts.unconfirmed + (causes.0.len() - whole.faults.iter().flatten().count()) as u64;
        whole.unsorted = counts.unsorted;
        whole.sort();
        whole
    }

    fn save(&self, report: &Report, causes: &Causes) -> Result<()> {
        let suffix =
            report.settings.shard.map_or(String::new(), |shard| format!("-{}", shard.index));
        write(&self.folder.join(format!("hunt{suffix}.json")), json(report))?;
        write(&self.folder.join(format!("known{suffix}.txt")), self.known.with(causes))
    }

    pub fn run(mut self) -> Result<Report> {
        let device = self.session.info();
        let language = language_of(device);
        let forms = forms_for(device);
        let settings = &self.empty.settings;
        let stream = format!("hunt {}", settings.shard.map_or(1, |shard| shard.index));
        let generator =
            Generator { forms: &forms, language, rng: generator(settings.seed, &stream) };
        let supply = Supply::new(
            generator,
            seeds::seeds(std::mem::take(&mut self.seeds), language),
            settings.shard,
        );
        let mut search = Search::new(self.session, language, &forms, supply, self.budget);

        let recorded = RefCell::new(vec![]);
        let mut found = |cause: &Cause| {
            let report = self.session.with_device(|device| {
                record::record(cause, language, self.empty.clone(), self.folder, device)
            });
            // An interrupt also ends the compiler, which is no fault of the hunt's.
            report
                .map(|report| recorded.borrow_mut().push(report))
                .or_else(|error| if interrupted() { Ok(()) } else { Err(error) })
        };
        let status = StatusLine::new();
        search.recall(&self.known, &mut found)?;
        search.run(&mut found, |search| {
            let report = Report {
                complete: false,
                ..self.report(&recorded.borrow(), &search.causes, search.counts)
            };
            let rate = count((search.counts.programs as f64 / status.seconds()) as u64);
            let faults = counted(search.causes.0.len() as u64, "fault");
            status.show(format!(
                "{}, {rate}/s, {faults}",
                counted(search.counts.programs, "program")
            ));
            self.save(&report, &search.causes)
        })?;
        let report = Report {
            complete: !interrupted(),
            ..self.report(&recorded.borrow(), &search.causes, search.counts)
        };
        self.save(&report, &search.causes).map(|()| report)
    }
}
