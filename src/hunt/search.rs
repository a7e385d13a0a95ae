//! Runs the hunt in rounds: it tries some programs, then shrinks those that fail for no known
//! cause.
//!
//! A round's programs follow from the seed and from the rounds before it, and its results are taken
//! in a fixed order. So the outcome does not depend on the number of cores.

use super::causes::RootCause;
use super::folder::Folder;
use super::known::KnownFaults;
use super::program::Program;
use super::random::Generator;
use super::record::{confirm, record};
use super::shrink::Shrinker;
use super::supply::Supply;
use super::suspect::Suspect;
use super::tally::HuntTally;
use super::trial::{Effort, Trial, Tried};
use crate::device::{Device, DeviceInfo, DeviceKind, Listing};
use crate::error::Result;
use crate::float::Scalar;
use crate::probe::Probe;
use crate::report::Report;
use crate::run::batching::listings;
use crate::run::{Elsewhere, Setup};
use crate::vocabulary::{Mode, Variant};
use crate::worker::{FaultIsolator, Remote, Session, interrupted};
use std::time::{Duration, Instant};

const JOBS_A_ROUND: usize = 16;
const SHRUNK_AT_ONCE: usize = 4;
/// Suspects wait for their turn, the smallest first. Past this many, the largest are dropped.
const MOST_WAITING: usize = 2000;
/// Shrinking gets so many turns in each round, so that the search still goes on.
const TURNS_A_ROUND: usize = 4;
/// Shrinking goes on for so long after the time is up, while it may decide whether the hunt passes.
const OVERTIME: Duration = Duration::from_secs(60);

pub struct Hunt<'a> {
    pub session: &'a Session,
    /// Another build, which must get right whatever is reported.
    pub control: Option<&'a Session>,
    pub elsewhere: Elsewhere,
    /// With the device and the settings, and nothing else yet.
    pub empty: Report,
    pub budget: Budget,
    /// Functions whose pieces are tried, and mutated.
    pub seeds: Vec<Probe>,
    pub known: KnownFaults,
    pub folder: Folder,
}

#[derive(Clone, Copy)]
pub enum Budget {
    Until(Instant),
    Programs(u64),
}

struct ProgramBatch {
    programs: Vec<Program>,
    setup: Setup,
    effort: Effort,
}

pub struct Search<'a> {
    hunt: &'a Hunt<'a>,
    supply: Supply<'a>,
    /// The hunt's, and then the overtime.
    budget: Budget,
    tally: HuntTally,
    waiting: Vec<Suspect>,
    /// How many have taken their setup in turn.
    jobs: usize,
}

/// The setups, each as often as it should be. The first is where the contract is tightest.
fn setups(device: &DeviceInfo) -> Vec<Setup> {
    use {Mode::*, Variant::*};
    let usual = match device.kind {
        DeviceKind::None => {
            return vec![(Literal, Default), (Literal, Default), (Override, Default)];
        }
        DeviceKind::Llc => Default,
        _ if device.has_mode(Strict) => Strict,
        _ => Default,
    };
    let others = [
        (Constant, usual),
        (Runtime, Flush),
        (Uniform, usual),
        (Runtime, Default),
        (Runtime, Preserve),
        (Runtime, Rtz),
        (Constant, Flush),
    ];
    let is_wanted = |&(_, mode): &Setup| {
        device.has_mode(mode) && (device.kind != DeviceKind::Llc || mode != Preserve)
    };
    let mut all: Vec<_> =
        others.into_iter().filter(is_wanted).flat_map(|other| [(Runtime, usual), other]).collect();
    if !device.executes() {
        all.retain(|(variant, _)| *variant == Constant);
    }
    all
}

impl<'a> Search<'a> {
    pub fn new(hunt: &'a Hunt<'a>, supply: Supply<'a>) -> Self {
        let budget = hunt.budget;
        if let Budget::Until(end) = budget {
            hunt.session.stop_waiting_at(end);
        }
        Self { hunt, supply, budget, tally: HuntTally::default(), waiting: vec![], jobs: 0 }
    }

    fn is_out_of_time(&self) -> bool {
        interrupted()
            || self.hunt.session.was_cut_off()
            || matches!(self.budget, Budget::Until(end) if Instant::now() >= end)
    }

    fn remaining(&self) -> u64 {
        match self.budget {
            _ if self.is_out_of_time() => 0,
            Budget::Until(_) => u64::MAX,
            Budget::Programs(most) => most.saturating_sub(self.tally.programs),
        }
    }

    /// `None` for each item that could not start within `share` of the time that is left.
    fn in_order<J: Sync, R: Send>(
        &self,
        items: &[J],
        share: f64,
        work: impl Fn(&J, &mut FaultIsolator<Remote>) -> Result<R> + Sync,
    ) -> Result<Vec<Option<R>>> {
        let numbered: Vec<_> = items.iter().enumerate().collect();
        let mut results: Vec<_> = items.iter().map(|_| None).collect();
        let now = Instant::now();
        let end = match self.budget {
            Budget::Until(end) => Some(now + end.saturating_duration_since(now).mul_f64(share)),
            Budget::Programs(_) => None,
        };
        self.hunt.session.in_parallel(
            &numbered,
            |device, &(at, item)| {
                let is_late = end.is_some_and(|end| Instant::now() >= end);
                let result = match (!is_late).then(|| work(item, device)).transpose() {
                    Err(_) if self.hunt.session.was_cut_off() => None,
                    result => result?,
                };
                device.shader_failures.clear();
                Ok((at, result))
            },
            |(at, result)| results[at] = result,
        )?;
        Ok(results)
    }

    fn next_jobs(&mut self) -> Vec<ProgramBatch> {
        let setups = setups(self.hunt.session.info());
        let most = if self.supply.language().traits().compiles_functions_apart { 320 } else { 40 };
        // Jobs start small, since one operation that crashes the compiler costs its whole job.
        let size = most.min(16 + self.tally.programs / JOBS_A_ROUND as u64);
        let mut remaining = self.remaining();
        let mut jobs = vec![];
        for at in 0..JOBS_A_ROUND {
            // Three jobs in eight go through the list, in the first setup. The others take each setup in turn.
            let is_listed =
                [0, 3, 6].contains(&(at % 8)) || self.tally.programs < self.supply.opening;
            let setup = if is_listed { setups[0] } else { setups[self.jobs % setups.len()] };
            self.jobs += usize::from(!is_listed);
            let size = if setup.0 == Variant::Constant { size / 8 } else { size };
            let count = remaining.min(size) as usize;
            let programs = self.supply.take(count, is_listed, setup, &mut self.tally.causes);
            remaining -= programs.len() as u64;
            jobs.push(ProgramBatch { programs, setup, effort: Effort::Usual });
        }
        let again = self.supply.promising.len().saturating_sub(size as usize / 4);
        let programs = self.supply.promising.split_off(again);
        jobs.insert(0, ProgramBatch { programs, setup: setups[0], effort: Effort::Thorough });
        jobs.retain(|job| !job.programs.is_empty());
        jobs
    }

    /// Returns whether there was anything left to try.
    fn try_programs(&mut self) -> Result<bool> {
        let jobs = self.next_jobs();
        let language = self.supply.language();
        // The rest of the time is for shrinking whatever fails.
        let results = self.in_order(&jobs, 0.5, |job, device| {
            let trial = Trial {
                language,
                setup: job.setup,
                effort: job.effort,
                hints: &[],
                control: self.hunt.control,
            };
            let mut tried = trial.run(&job.programs, device)?;
            // Taken out, so that a round does not hold every job's probes at once.
            let probes: Vec<_> = tried.iter_mut().filter_map(|tried| tried.probe.take()).collect();
            let has_failed_whole = device.shader_failures.iter().any(|failure| !failure.flaky);
            let mut code: Vec<Option<Listing>> = vec![];
            // llc still has the code of a batch that it took whole, so asking for it costs nothing.
            let is_whole = tried.iter().all(Tried::has_run);
            if device.info().shows_code()
                && job.setup.0 == Variant::Runtime
                && job.effort == Effort::Usual
                && is_whole
            {
                let probes: Vec<_> = probes.iter().collect();
                code =
                    listings(device, &probes, job.setup.1)?.into_iter().map(Result::ok).collect();
            }
            Ok((tried, code, has_failed_whole))
        })?;
        for (job, (tried, code, has_failed_whole)) in
            jobs.iter().zip(results).filter_map(|(job, result)| Some((job, result?)))
        {
            self.tally.counts.unconfirmed += u64::from(has_failed_whole);
            for (program, listing) in job.programs.iter().zip(&code) {
                listing.iter().for_each(|listing| self.supply.note_code(program, listing));
            }
            for (program, tried) in job.programs.iter().zip(tried) {
                self.note(job, program, tried);
            }
        }
        Ok(!jobs.is_empty())
    }

    fn note(&mut self, job: &ProgramBatch, program: &Program, tried: Tried) {
        self.tally.add(&tried, job.effort == Effort::Usual);
        if !tried.has_run()
            && job.setup == setups(self.hunt.session.info())[0]
            && !job.setup.0.all_constant()
            && let Some(form) = self.supply.give_up(program)
        {
            let other = form
                .args
                .iter()
                .chain([&form.result])
                .find(|ty| **ty != form.base && ty.scalar != Scalar::Bool);
            let other = other.map_or(String::new(), |ty| format!("/{ty}"));
            let name = format!("{}/{}{other}", form.operator().name, form.base);
            self.tally.counts.unsupported.insert(name);
        }
        self.waiting.extend(tried.suspect);
    }

    /// Counts each suspect that holds a known cause, and keeps the others in order.
    fn sort_suspects(&mut self) {
        self.waiting.retain(|suspect| {
            self.tally.causes.explaining(suspect).map(|cause| cause.count += 1).is_none()
        });
        self.waiting.sort_by_cached_key(|suspect| suspect.pattern.program.complexity());
        let dropped = self.waiting.drain(MOST_WAITING.min(self.waiting.len())..);
        dropped.for_each(|suspect| self.tally.add_unsorted(suspect));
    }

    /// A cause counts only once it is on disk, so that the file of known faults lists none that nobody has seen.
    fn add(&mut self, mut cause: RootCause) -> Result<()> {
        cause.is_known = self.hunt.known.accepts(&cause);
        let Hunt { session, empty, folder, elsewhere, .. } = self.hunt;
        let confirmed = session.with_device(|device| confirm(&mut cause, empty.clone(), device));
        let is_same = |other: &&mut RootCause| {
            other.listed.is_some()
                && (other.listed, other.is_known) == (cause.listed, cause.is_known)
        };
        if let Some(same) = self.tally.causes.0.iter_mut().find(is_same) {
            same.last_words.extend(cause.last_words);
            same.add(cause.patterns);
            return Ok(());
        }
        let save = |confirmed| {
            session.with_device(|device| record(&cause, confirmed, &folder.path, elsewhere, device))
        };
        match confirmed.and_then(|confirmed| confirmed.map(save).transpose()) {
            Ok(Some(report)) => {
                self.tally.recorded.push(report);
                self.tally.causes.0.push(cause);
            }
            // An interrupt also ends the compiler, which is no fault of the hunt's.
            _ if interrupted() || session.was_cut_off() => self.tally.add_unsorted(cause.example),
            Ok(None) if cause.is_known => {}
            Ok(None) => self.tally.add_unconfirmed(cause.example),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn shrink_some(&mut self) -> Result<()> {
        // Suspects that look alike would most likely shrink to one cause.
        let mut chosen: Vec<Suspect> = vec![];
        self.waiting.retain(|suspect| {
            let is_alike = |other: &Suspect| {
                other.pattern.cause() == suspect.pattern.cause()
                    || (other.last_words.is_some() && other.last_words == suspect.last_words)
            };
            let is_chosen = chosen.len() < SHRUNK_AT_ONCE && !chosen.iter().any(is_alike);
            chosen.extend(is_chosen.then(|| suspect.clone()));
            !is_chosen
        });
        let Generator { forms, language, .. } = self.supply.generator;
        let known = &self.tally.causes.patterns();
        let results = self.in_order(&chosen, 1.0, |suspect, device| {
            Shrinker { language, forms, known, device, control: self.hunt.control }.shrink(suspect)
        })?;
        for (suspect, result) in chosen.into_iter().zip(results) {
            match result {
                Some(Some(shrunk)) => {
                    if let Some(cause) = self.tally.causes.count(shrunk) {
                        self.add(cause)?;
                    }
                }
                Some(None) => self.tally.add_unconfirmed(suspect),
                None => self.waiting.push(suspect),
            }
        }
        self.sort_suspects();
        Ok(())
    }

    /// Takes up each known cause with those of its patterns that still fail, so that no time is spent on it.
    pub fn recall(&mut self) -> Result<()> {
        let language = self.supply.language();
        let groups = self.hunt.known.patterns_for(self.hunt.session.info(), language);
        let results = self.in_order(&groups, 1.0, |(_, patterns), device| {
            let mut failing = vec![];
            for alike in patterns.chunk_by(|a, b| a.setup == b.setup) {
                let setup = alike[0].setup;
                let programs: Vec<_> =
                    alike.iter().map(|pattern| pattern.program.clone()).collect();
                let trial = Trial {
                    language,
                    setup,
                    effort: Effort::Thorough,
                    hints: &[],
                    control: self.hunt.control,
                };
                let tried = trial.run(&programs, device)?;
                failing.extend(tried.into_iter().filter_map(|tried| tried.suspect));
            }
            Ok(failing)
        })?;
        for ((id, _), failing) in groups.into_iter().zip(results) {
            let failing = failing.unwrap_or_default();
            let patterns = failing.iter().map(|suspect| suspect.pattern.clone()).collect();
            let last_words =
                failing.iter().filter_map(|suspect| suspect.last_words.clone()).collect();
            if let Some(example) = failing.into_iter().next() {
                self.add(RootCause { last_words, ..RootCause::new(id.into(), patterns, example) })?;
            }
        }
        Ok(())
    }

    fn can_shrink(&self) -> bool {
        !self.waiting.is_empty() && !self.is_out_of_time()
    }

    /// `progress` hears of the end of each round.
    pub fn run(mut self, progress: impl Fn(&HuntTally) -> Result<()>) -> Result<HuntTally> {
        while self.remaining() > 0 && self.try_programs()? {
            self.sort_suspects();
            for _ in 0..TURNS_A_ROUND {
                self.shrink_some()?;
            }
            progress(&self.tally)?;
        }
        while self.can_shrink() {
            self.shrink_some()?;
        }
        self.budget = Budget::Until(Instant::now() + OVERTIME);
        while self.can_shrink() && !self.tally.causes.has_new() {
            self.shrink_some()?;
        }
        self.waiting.drain(..).for_each(|suspect| self.tally.add_unsorted(suspect));
        // Some program of that shader may well hang the compiler.
        self.tally.counts.unsorted += u64::from(self.hunt.session.was_cut_off());
        Ok(self.tally)
    }
}
