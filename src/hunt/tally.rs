//! Gathers what a hunt has tried and found, for its report and its files.

use super::causes::Causes;
use super::known::KnownFaults;
use super::suspect::Suspect;
use super::trial::Tried;
use crate::lang::Language;
use crate::report::{HuntPart, Report};
use crate::vocabulary::Outcome;
use std::collections::BTreeMap;

const MOST_UNEXPLAINED: usize = 100;

#[derive(Default)]
pub struct HuntTally {
    pub causes: Causes,
    /// A report on each cause.
    pub recorded: Vec<Report>,
    pub programs: u64,
    pub counts: HuntPart,
    results: u64,
    internal_errors: u64,
    /// Why the emulator could not execute some programs, by an id for the file of known faults.
    pub unexecuted: BTreeMap<String, String>,
    /// The first few programs that failed with no cause found. They fail a hunt.
    unexplained: Vec<Suspect>,
}

impl HuntTally {
    /// A program that is not new has been counted, and has only got more operands.
    pub fn add(&mut self, tried: &Tried, is_new: bool) {
        if is_new {
            self.programs += 1;
            self.counts.untested += u64::from(tried.is_unsupported());
            self.counts.undecided += u64::from(tried.is_undecided);
            self.counts.in_both += u64::from(tried.is_shared);
        }
        if let Some(why) = &tried.unexecuted {
            let instruction = why.split('`').nth(1).unwrap_or("code").replace('_', "");
            self.unexecuted.entry(format!("not-executed-{instruction}")).or_insert(why.clone());
        }
        self.results += tried.results;
        self.internal_errors += tried.internal_errors;
    }

    pub fn add_unconfirmed(&mut self, suspect: Suspect) {
        self.counts.unconfirmed += 1;
        self.unexplained.extend((self.unexplained.len() < MOST_UNEXPLAINED).then_some(suspect));
    }

    pub fn add_unsorted(&mut self, suspect: Suspect) {
        self.counts.unsorted += 1;
        self.unexplained.extend((self.unexplained.len() < MOST_UNEXPLAINED).then_some(suspect));
    }

    /// A file that `hunt` and `check` take, if there is anything to put in it.
    pub fn unexplained_file(&self, language: Language) -> Option<String> {
        let function = |(at, suspect): (usize, &Suspect)| {
            let function = suspect.pattern.program.function(language, &format!("failed{at}"));
            format!("\n{}{function}", language.comment(&suspect.note()))
        };
        let functions: String = self.unexplained.iter().enumerate().map(function).collect();
        let programs = self.unexplained.iter().map(|suspect| &suspect.pattern.program);
        (!functions.is_empty()).then(|| super::print::file(language, &functions, programs))
    }

    /// `empty` has the device and the settings.
    pub fn report(&self, empty: &Report, known: &KnownFaults) -> Report {
        let unexecuted = self.unexecuted.iter().filter(|(id, _)| !known.accepts_id(id));
        let hunt = HuntPart {
            faults: Some(vec![]),
            programs: Some(self.programs),
            unexecuted: unexecuted.map(|(_, why)| why.clone()).collect(),
            ..self.counts.clone()
        };
        let mut whole = Report { hunt, ..empty.clone() };
        self.recorded.iter().for_each(|report| whole.absorb(report.clone()));
        for (fault, cause) in whole.hunt.faults.iter_mut().flatten().zip(&self.causes.0) {
            (fault.count, fault.avoided) = (cause.count, cause.avoided);
        }
        whole.summary.results = self.results;
        if self.internal_errors > 0 {
            whole.summary.outcomes.insert(Outcome::InternalError, self.internal_errors);
        }
        whole.sort();
        whole
    }
}
