//! The hunt itself, in rounds: run a round's programs, then shrink those that fail for no known cause.
//!
//! A round's programs follow from the seed and from the rounds before it, and its results are taken
//! in a fixed order. So the outcome does not depend on the number of cores.

use super::causes::{Cause, Causes};
use super::known::Known;
use super::operators::{Form, Language};
use super::pattern::{Likeness, Pattern, Way};
use super::program::Program;
use super::shrink::Shrinker;
use super::supply::Supply;
use super::suspect::Suspect;
use super::trial::{Effort, Trial, Tried};
use crate::device::{Device, DeviceInfo, DeviceKind, Listing};
use crate::error::Result;
use crate::run::batching::listings;
use crate::vocabulary::{Mode, Variant};
use crate::worker::{Session, interrupted};
use std::time::Instant;

const JOBS_A_ROUND: usize = 16;
/// So many programs come from the list before any is invented.
const FIRST_LISTED: u64 = 600;
const SHRUNK_AT_ONCE: usize = 4;
/// Suspects wait for their turn, the smallest first. Past this many, the largest are dropped.
const MOST_WAITING: usize = 2000;
/// Shrinking gets so many turns in each round, so that the search still goes on.
const TURNS_A_ROUND: usize = 4;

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
    /// Programs that failed only in the company of others.
    pub unconfirmed: u64,
    /// Programs that failed, and for which there was no time to find a cause.
    pub unsorted: u64,
}

pub struct Search<'a> {
    session: &'a Session,
    language: Language,
    forms: &'a [&'static Form],
    supply: Supply<'a>,
    budget: Budget,
    pub causes: Causes,
    pub counts: Counts,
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
    ) -> Self {
        Self {
            session,
            language,
            forms,
            supply,
            budget,
            causes: Causes::default(),
            counts: Counts::default(),
            waiting: vec![],
            jobs: 0,
        }
    }

    fn is_out_of_time(&self) -> bool {
        interrupted() || matches!(self.budget, Budget::Until(end) if Instant::now() >= end)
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
        work: impl Fn(&J, &mut dyn Device) -> Result<R> + Sync,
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
                let result = if end.is_some_and(|end| Instant::now() >= end) {
                    None
                } else {
                    Some(work(item, device)?)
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
            Ok((tried, code))
        })?;
        for (job, (tried, code)) in
            jobs.iter().zip(results).filter_map(|(job, result)| Some((job, result?)))
        {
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
        self.counts.programs += u64::from(job.effort == Effort::Usual);
        self.counts.results += tried.results;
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
        self.counts.unsorted += self.waiting.len().saturating_sub(MOST_WAITING) as u64;
        self.waiting.truncate(MOST_WAITING);
    }

    fn shrink_some(&mut self, found: &mut impl FnMut(&Cause) -> Result<()>) -> Result<()> {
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
        for result in
            self.in_order(&chosen, 1.0, |suspect, device| shrinker.shrink(suspect, device))?
        {
            match result {
                Some(Some(shrunk)) => self.causes.add(shrunk).map_or(Ok(()), &mut *found)?,
                Some(None) => self.counts.unconfirmed += 1,
                None => self.counts.unsorted += 1,
            }
        }
        self.sort_suspects();
        Ok(())
    }

    /// Takes up each known cause of which some pattern still fails, so that no time is spent on it.
    pub fn recall(
        &mut self,
        known: &Known,
        found: &mut impl FnMut(&Cause) -> Result<()>,
    ) -> Result<()> {
        let is_possible = |pattern: &Pattern| {
            pattern.program.is_valid(self.language)
                && self.session.info().has_variant(pattern.way.0)
        };
        let mut patterns: Vec<_> =
            known.0.iter().filter_map(|(id, pattern)| Some((id, pattern.as_ref()?))).collect();
        patterns.retain(|(_, pattern)| is_possible(pattern));
        patterns
            .sort_by_cached_key(|(id, pattern)| (*id, pattern.way, pattern.program.complexity()));
        let groups: Vec<_> = patterns.chunk_by(|a, b| a.0 == b.0).collect();
        let language = self.language;
        let examples = self.in_order(&groups, 1.0, |group, device| {
            let pattern = group[0].1;
            let trial = Trial { language, way: pattern.way, effort: Effort::Thorough, hints: &[] };
            let (_, tried) = trial.run(std::slice::from_ref(&pattern.program), device)?.remove(0);
            Ok(Suspect::new(&pattern.program, pattern.way, tried, language))
        })?;
        for (group, example) in groups.iter().zip(examples) {
            let Some(example) = example.flatten() else { continue };
            let patterns = group.iter().map(|(_, pattern)| (*pattern).clone()).collect();
            let cause = Cause { id: group[0].0.clone(), patterns, example, count: 1, avoided: 0 };
            found(&cause)?;
            self.causes.0.push(cause);
        }
        Ok(())
    }

    /// `found` hears of each new cause at once, and `progress` of the end of each round.
    pub fn run(
        &mut self,
        found: &mut impl FnMut(&Cause) -> Result<()>,
        mut progress: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        while self.remaining() > 0 && self.try_programs()? {
            self.sort_suspects();
            for _ in 0..TURNS_A_ROUND {
                self.shrink_some(found)?;
            }
            progress(self)?;
        }
        while !self.waiting.is_empty() && !self.is_out_of_time() {
            self.shrink_some(found)?;
        }
        self.counts.unsorted += std::mem::take(&mut self.waiting).len() as u64;
        Ok(())
    }
}
