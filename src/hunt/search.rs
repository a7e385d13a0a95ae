//! The hunt itself, in rounds: run a round's programs, then shrink those that fail for no known cause.
//!
//! A round's programs follow from the seed and from the rounds before it, and its results are taken
//! in a fixed order. So the outcome does not depend on the number of cores.

use super::causes::{Cause, Causes};
use super::known::Known;
use super::operators::{Form, Language};
use super::pattern::{Likeness, Way};
use super::program::Program;
use super::shrink::Shrinker;
use super::supply::Supply;
use super::suspect::Suspect;
use super::trial::{Effort, Trial, Tried};
use super::unexplained::Unexplained;
use crate::device::{Device, DeviceInfo, DeviceKind, Listing};
use crate::error::Result;
use crate::run::batching::listings;
use crate::vocabulary::{Mode, Variant};
use crate::worker::{Guarded, Remote, Session, interrupted};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const JOBS_A_ROUND: usize = 16;
/// So many programs come from the list before any is invented.
const FIRST_LISTED: u64 = 600;
const SHRUNK_AT_ONCE: usize = 4;
/// Suspects wait for their turn, the smallest first. Past this many, the largest are dropped.
const MOST_WAITING: usize = 2000;
/// Shrinking gets so many turns in each round, so that the search still goes on.
const TURNS_A_ROUND: usize = 4;
/// Shrinking goes on for so long after the time is up, while it may decide whether the hunt passes.
const OVERTIME: Duration = Duration::from_secs(60);

/// Saves a cause, and returns whether its fault showed once more.
pub type Record<'a> = &'a dyn Fn(&Cause) -> Result<bool>;

#[derive(Clone, Copy)]
pub enum Budget {
    Until(Instant),
    Programs(u64),
}

struct Job {
    programs: Vec<Program>,
    way: Way,
    effort: Effort,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub programs: u64,
    pub results: u64,
    /// Programs that gave no result.
    pub untested: u64,
    /// Those with a result that only the chip could judge.
    pub undecided: u64,
    pub internal_errors: u64,
}

pub struct Search<'a> {
    session: &'a Session,
    language: Language,
    forms: &'a [&'static Form],
    pub supply: Supply<'a>,
    budget: Budget,
    known: &'a Known,
    pub causes: Causes,
    pub counts: Counts,
    pub unexplained: Unexplained,
    /// Why the emulator could not execute some programs, by an id for the file of known faults.
    pub unexecuted: BTreeMap<String, String>,
    waiting: Vec<Suspect>,
    /// How many have taken their way in turn.
    jobs: usize,
}

/// The ways of running, each as often as it should be. The first is where the contract is tightest.
fn ways(device: &DeviceInfo) -> Vec<Way> {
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
    let is_wanted = |&(_, mode): &Way| {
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
    pub fn new(
        session: &'a Session,
        language: Language,
        forms: &'a [&'static Form],
        supply: Supply<'a>,
        budget: Budget,
        known: &'a Known,
    ) -> Self {
        if let Budget::Until(end) = budget {
            session.stop_waiting_at(end);
        }
        Self {
            session,
            language,
            forms,
            supply,
            budget,
            known,
            causes: Causes::default(),
            counts: Counts::default(),
            unexplained: Unexplained::default(),
            unexecuted: BTreeMap::new(),
            waiting: vec![],
            jobs: 0,
        }
    }

    fn is_out_of_time(&self) -> bool {
        interrupted()
            || self.session.was_cut_off()
            || matches!(self.budget, Budget::Until(end) if Instant::now() >= end)
    }

    fn remaining(&self) -> u64 {
        match self.budget {
            _ if self.is_out_of_time() => 0,
            Budget::Until(_) => u64::MAX,
            Budget::Programs(most) => most.saturating_sub(self.counts.programs),
        }
    }

    /// `None` for each item that could not start within `share` of the time that is left.
    fn in_order<J: Sync, R: Send>(
        &self,
        items: &[J],
        share: f64,
        work: impl Fn(&J, &mut Guarded<Remote>) -> Result<R> + Sync,
    ) -> Result<Vec<Option<R>>> {
        let numbered: Vec<_> = items.iter().enumerate().collect();
        let mut results: Vec<_> = items.iter().map(|_| None).collect();
        let now = Instant::now();
        let end = match self.budget {
            Budget::Until(end) => Some(now + end.saturating_duration_since(now).mul_f64(share)),
            Budget::Programs(_) => None,
        };
        self.session.in_parallel(
            &numbered,
            |device, &(at, item)| {
                let is_late = end.is_some_and(|end| Instant::now() >= end);
                let result = match (!is_late).then(|| work(item, device)).transpose() {
                    Err(_) if self.session.was_cut_off() => None,
                    result => result?,
                };
                device.shader_failures.clear();
                Ok((at, result))
            },
            |(at, result)| results[at] = result,
        )?;
        Ok(results)
    }

    fn next_jobs(&mut self) -> Vec<Job> {
        let ways = ways(self.session.info());
        let most = if self.language == Language::Llvm { 320 } else { 40 };
        // Jobs start small, since one operation that crashes the compiler spoils its whole job.
        let size = most.min(16 + self.counts.programs / JOBS_A_ROUND as u64);
        let mut remaining = self.remaining();
        let mut jobs = vec![];
        for at in 0..JOBS_A_ROUND {
            // Three jobs in eight go through the list, in the first way. The others take each way in turn.
            let is_listed = [0, 3, 6].contains(&(at % 8)) || self.counts.programs < FIRST_LISTED;
            let way = if is_listed { ways[0] } else { ways[self.jobs % ways.len()] };
            self.jobs += usize::from(!is_listed);
            let size = if way.0 == Variant::Constant { size / 8 } else { size };
            let programs =
                self.supply.take(remaining.min(size) as usize, is_listed, way, &mut self.causes);
            remaining -= programs.len() as u64;
            jobs.push(Job { programs, way, effort: Effort::Usual });
        }
        let again = self.supply.promising.len().saturating_sub(size as usize / 4);
        jobs.insert(
            0,
            Job {
                programs: self.supply.promising.split_off(again),
                way: ways[0],
                effort: Effort::Thorough,
            },
        );
        jobs.retain(|job| !job.programs.is_empty());
        jobs
    }

    /// Returns whether there was anything left to try.
    fn try_programs(&mut self) -> Result<bool> {
        let jobs = self.next_jobs();
        let language = self.language;
        // The rest of the time is for shrinking whatever fails.
        let results = self.in_order(&jobs, 0.5, |job, device| {
            let trial = Trial { language, way: job.way, effort: job.effort, hints: &[] };
            let (probes, tried): (Vec<_>, Vec<_>) =
                trial.run(&job.programs, device)?.into_iter().unzip();
            let has_failed_whole = device.shader_failures.iter().any(|failure| !failure.flaky);
            let mut code: Vec<Option<Listing>> = vec![];
            // llc still has the code of a batch that it took whole, so asking for it costs nothing.
            let is_whole = tried.iter().all(|own| !own.is_unsupported && !own.has_crashed);
            if device.info().shows_code()
                && job.way.0 == Variant::Runtime
                && job.effort == Effort::Usual
                && is_whole
            {
                let probes: Vec<_> = probes.iter().flatten().collect();
                code = listings(device, &probes, job.way.1)?.into_iter().map(Result::ok).collect();
            }
            Ok((tried, code, has_failed_whole))
        })?;
        for (job, (tried, code, has_failed_whole)) in
            jobs.iter().zip(results).filter_map(|(job, result)| Some((job, result?)))
        {
            self.unexplained.unconfirmed += u64::from(has_failed_whole);
            for (program, listing) in job.programs.iter().zip(&code) {
                listing.iter().for_each(|listing| self.supply.note_code(program, listing));
            }
            job.programs
                .iter()
                .zip(tried)
                .for_each(|(program, tried)| self.note(job, program, tried));
        }
        Ok(!jobs.is_empty())
    }

    fn note(&mut self, job: &Job, program: &Program, tried: Tried) {
        if job.effort == Effort::Usual {
            self.counts.programs += 1;
            self.counts.untested += u64::from(tried.is_unsupported);
            self.counts.undecided += u64::from(tried.is_undecided);
        }
        if let Some(why) = &tried.unexecuted {
            let instruction = why.split('`').nth(1).unwrap_or("code").replace('_', "");
            self.unexecuted.entry(format!("not-executed-{instruction}")).or_insert(why.clone());
        }
        self.counts.results += tried.results;
        self.counts.internal_errors += tried.internal_errors;
        if (tried.is_unsupported || tried.has_crashed)
            && job.way == ways(self.session.info())[0]
            && !job.way.0.all_constant()
        {
            self.supply.note_unsupported(program);
        }
        self.waiting.extend(Suspect::new(program, job.way, tried, self.language));
    }

    /// Counts each suspect that holds a known cause, and keeps the others in order.
    fn sort_suspects(&mut self) {
        self.waiting.retain(|Suspect { pattern, has_crashed, .. }| {
            let cause = self.causes.find(&pattern.program, pattern.way, Likeness::Loose);
            let cause = cause.filter(|cause| cause.example.has_crashed == *has_crashed);
            cause.map(|cause| cause.count += 1).is_none()
        });
        self.waiting.sort_by_cached_key(|suspect| suspect.pattern.program.complexity());
        let dropped = self.waiting.drain(MOST_WAITING.min(self.waiting.len())..);
        dropped.for_each(|suspect| self.unexplained.add_unsorted(suspect));
    }

    /// A cause counts only once it is on disk, so that the file of known faults lists none that nobody has seen.
    fn add(&mut self, mut cause: Cause, record: Record) -> Result<()> {
        cause.is_known = self.known.accepts(&cause);
        match record(&cause) {
            Ok(true) => self.causes.0.push(cause),
            // An interrupt also ends the compiler, which is no fault of the hunt's.
            _ if interrupted() || self.session.was_cut_off() => {
                self.unexplained.add_unsorted(cause.example)
            }
            Ok(false) if cause.is_known => {}
            Ok(false) => self.unexplained.add_unconfirmed(cause.example),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn shrink_some(&mut self, record: Record) -> Result<()> {
        // Suspects that look alike would most likely shrink to one cause.
        let mut chosen: Vec<Suspect> = vec![];
        self.waiting.retain(|suspect| {
            let is_alike = |own: &Suspect| own.pattern.cause() == suspect.pattern.cause();
            let is_chosen = chosen.len() < SHRUNK_AT_ONCE && !chosen.iter().any(is_alike);
            chosen.extend(is_chosen.then(|| suspect.clone()));
            !is_chosen
        });
        let shrinker =
            Shrinker { language: self.language, forms: self.forms, known: &self.causes.patterns() };
        let results =
            self.in_order(&chosen, 1.0, |suspect, device| shrinker.shrink(suspect, device))?;
        for (suspect, result) in chosen.into_iter().zip(results) {
            match result {
                Some(Some(shrunk)) => {
                    if let Some(cause) = self.causes.count(shrunk) {
                        self.add(cause, record)?;
                    }
                }
                Some(None) => self.unexplained.add_unconfirmed(suspect),
                None => self.waiting.push(suspect),
            }
        }
        self.sort_suspects();
        Ok(())
    }

    /// Takes up each known cause with those of its patterns that still fail, so that no time is spent on it.
    pub fn recall(&mut self, record: Record) -> Result<()> {
        let groups = self.known.patterns_for(self.session.info(), self.language);
        let language = self.language;
        let results = self.in_order(&groups, 1.0, |(_, patterns), device| {
            let mut failing = vec![];
            for alike in patterns.chunk_by(|a, b| a.way == b.way) {
                let way = alike[0].way;
                let programs: Vec<_> = alike.iter().map(|own| own.program.clone()).collect();
                let trial = Trial { language, way, effort: Effort::Thorough, hints: &[] };
                for (program, (_, tried)) in programs.iter().zip(trial.run(&programs, device)?) {
                    failing.extend(Suspect::new(program, way, tried, language));
                }
            }
            Ok(failing)
        })?;
        for ((id, _), failing) in groups.into_iter().zip(results) {
            let failing = failing.unwrap_or_default();
            let patterns = failing.iter().map(|suspect| suspect.pattern.clone()).collect();
            if let Some(example) = failing.into_iter().next() {
                self.add(Cause::new(id.into(), patterns, example), record)?;
            }
        }
        Ok(())
    }

    fn can_shrink(&self) -> bool {
        !self.waiting.is_empty() && !self.is_out_of_time()
    }

    /// `record` hears of each new cause at once, and `progress` of the end of each round.
    pub fn run(
        &mut self,
        record: Record,
        mut progress: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        while self.remaining() > 0 && self.try_programs()? {
            self.sort_suspects();
            for _ in 0..TURNS_A_ROUND {
                self.shrink_some(record)?;
            }
            progress(self)?;
        }
        while self.can_shrink() {
            self.shrink_some(record)?;
        }
        self.budget = Budget::Until(Instant::now() + OVERTIME);
        while self.can_shrink() && !self.causes.has_new() {
            self.shrink_some(record)?;
        }
        self.waiting.drain(..).for_each(|suspect| self.unexplained.add_unsorted(suspect));
        // Some program of that shader may well hang the compiler.
        self.unexplained.unsorted += u64::from(self.session.was_cut_off());
        Ok(())
    }
}
