//! `hunt`: searching small programs for miscompiles that no probe was written for.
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
#[cfg(test)]
mod tests;
mod trial;
mod unexplained;

pub use folder::Folder;
pub use known::Known;
pub use search::Budget;

use crate::device::{DeviceInfo, DeviceKind};
use crate::error::Result;
use crate::float::Scalar;
use crate::operands::generator;
use crate::probe::Probe;
use crate::render::StatusLine;
use crate::report::Report;
use crate::vocabulary::Outcome;
use crate::words::{count, counted};
use crate::worker::{Session, interrupted};
use causes::Cause;
use operators::{Form, Language, forms};
use random::Generator;
use search::Search;
use std::cell::RefCell;
use supply::Supply;

pub struct Hunt<'a> {
    pub session: &'a Session,
    /// With the device and the settings, and nothing else yet.
    pub empty: Report,
    pub budget: Budget,
    /// Functions whose pieces are tried, and mutated.
    pub seeds: Vec<Probe>,
    pub known: Known,
    pub folder: Folder,
}

/// The forms whose types the device has. naga folds next to nothing in f64.
fn forms_for(device: &DeviceInfo) -> Vec<&'static Form> {
    let has = |scalar: Scalar| {
        scalar == Scalar::F32
            || (device.types.contains(&scalar)
                && (scalar, device.kind) != (Scalar::F64, DeviceKind::None))
    };
    forms(Language::of(device))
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
    programs.enumerate().map(|(at, own)| own.function(Language::Llvm, &format!("f{at}"))).collect()
}

impl Hunt<'_> {
    /// `recorded` has a report on each cause.
    fn report(&self, recorded: &[Report], search: &Search) -> Report {
        let Search { causes, counts, unexplained, supply, .. } = search;
        let name = |form: &&Form| format!("{}/{}", form.operator().name, form.float);
        let mut whole = Report {
            faults: Some(vec![]),
            programs: Some(counts.programs),
            untested: counts.untested,
            undecided: counts.undecided,
            unexecuted: (search.unexecuted.iter())
                .filter(|(id, _)| !self.known.accepts_id(id))
                .map(|(_, why)| why.clone())
                .collect(),
            unsupported: supply.unsupported.iter().map(name).collect(),
            unconfirmed: unexplained.unconfirmed,
            unsorted: unexplained.unsorted,
            ..self.empty.clone()
        };
        recorded.iter().for_each(|own| whole.absorb(own.clone()));
        for (fault, cause) in whole.faults.iter_mut().flatten().zip(&causes.0) {
            (fault.count, fault.avoided) = (cause.count, cause.avoided);
        }
        whole.summary.results = counts.results;
        if counts.internal_errors > 0 {
            whole.summary.outcomes.insert(Outcome::InternalError, counts.internal_errors);
        }
        whole.sort();
        whole
    }

    fn save(&self, report: &Report, search: &Search) -> Result<()> {
        let known = self.known.with(&search.causes, search.unexecuted.keys());
        self.folder.save(report, known, search.unexplained.file(Language::of(&report.device)))
    }

    pub fn run(mut self) -> Result<Report> {
        let device = self.session.info();
        let language = Language::of(device);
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
        let mut search =
            Search::new(self.session, language, &forms, supply, self.budget, &self.known);

        let recorded = RefCell::new(vec![]);
        let record = |cause: &Cause| {
            let report = self.session.with_device(|device| {
                record::record(cause, language, self.empty.clone(), &self.folder.path, device)
            })?;
            let has_shown = report.is_some();
            recorded.borrow_mut().extend(report);
            Ok(has_shown)
        };
        let status = StatusLine::new();
        search.recall(&record)?;
        search.run(&record, |search| {
            let report = Report { complete: false, ..self.report(&recorded.borrow(), search) };
            let rate = count((search.counts.programs as f64 / status.seconds()) as u64);
            let faults = counted(search.causes.0.len() as u64, "fault");
            status.show(format!(
                "{}, {rate}/s, {faults}",
                counted(search.counts.programs, "program")
            ));
            self.save(&report, search)
        })?;
        let report =
            Report { complete: !interrupted(), ..self.report(&recorded.borrow(), &search) };
        self.save(&report, &search).map(|()| report)
    }
}
