//! A device that runs nothing, and gives the results that a page saved.

use super::contents::{PartRecord, ProbeRecord, Purpose, read_runs};
use super::saved::Saved;
use crate::device::{Device, DeviceInfo, Fault, Output, Screened, result_at};
use crate::probe::{Case, Probe};
use crate::shader::{Batch, BatchResults, Part, Place};
use crate::vocabulary::{CaseResult, Outcome, Variant};
use foldhash::{HashMap, HashSet};

/// A part of a shader that ran: its place in the log, and its place in that shader.
#[derive(Clone, Copy)]
struct Found {
    ran: usize,
    part: usize,
}

/// The results that were run for one purpose.
pub struct Recording<'a> {
    saved: &'a Saved,
    parts: HashMap<(&'a ProbeRecord, Variant), Vec<Found>>,
}

pub struct Replay<'a> {
    pub recording: &'a Recording<'a>,
    pub info: &'a DeviceInfo,
}

impl<'a> Recording<'a> {
    pub fn new(saved: &'a Saved, purpose: Purpose) -> Self {
        let mut parts = HashMap::<_, Vec<_>>::default();
        let shaders = saved.log.ran.iter().map(|ran| &saved.contents.shaders[ran.shader]);
        for (ran, shader) in shaders.enumerate().filter(|(_, own)| own.purpose == purpose) {
            for (part, record) in shader.parts.iter().enumerate() {
                let key = (&saved.contents.probes[record.probe], shader.variant);
                parts.entry(key).or_default().push(Found { ran, part });
            }
        }
        Self { saved, parts }
    }

    fn parts_beside(&self, found: Found) -> &'a [PartRecord] {
        &self.saved.contents.shaders[self.saved.log.ran[found.ran].shader].parts
    }

    /// Each probe and variant that was under test.
    pub fn subjects(&self) -> impl Iterator<Item = (&'a ProbeRecord, Variant)> {
        let is_subject = |found: &Found| !self.parts_beside(*found)[found.part].is_control;
        self.parts.iter().filter(move |(_, all)| all.iter().any(is_subject)).map(|(key, _)| *key)
    }

    fn find(&self, probe: &Probe, variant: Variant) -> Vec<Found> {
        self.parts.get(&(&ProbeRecord::new(probe), variant)).cloned().unwrap_or_default()
    }

    fn cases(&self, found: Found) -> Vec<Case> {
        let part = &self.parts_beside(found)[found.part];
        part.cases(&self.saved.contents.probes[part.probe], &self.saved.operands)
    }

    fn results(&self, found: Found) -> Vec<CaseResult> {
        let Saved { contents, log, results, .. } = self.saved;
        let ran = &log.ran[found.ran];
        let shader = &contents.shaders[ran.shader];
        let part = &shader.parts[found.part];
        let ty = contents.probes[part.probe].result;
        let size = shader.element as usize / 8;
        let bytes = ran.results[found.part].each_ref().map(|runs| {
            let words = read_runs(runs, results);
            words.flat_map(|word| word.to_le_bytes().into_iter().take(size)).collect::<Vec<_>>()
        });
        let tries = bytes.each_ref().map(|bytes| Output { bytes, width: shader.element });
        let mut results: Vec<_> =
            (0..part.cases).map(|at| result_at(Place::packed(at, ty), ty, tries)).collect();
        let before: usize = shader.parts[..found.part].iter().map(|part| part.cases).sum();
        for failed in &ran.failures {
            let cases = match failed.piece.checked_sub(before) {
                Some(case) if shader.is_by_case && case < part.cases => case..case + 1,
                _ if !shader.is_by_case && failed.piece == found.part => 0..part.cases,
                _ => continue,
            };
            // What would end a run of ours is here only the end of one piece.
            let no_memory =
                || CaseResult::missing(Outcome::NotExecuted, "the browser ran out of memory");
            results[cases].fill(failed.result(shader.variant).unwrap_or_else(|_| no_memory()));
        }
        results
    }

    /// A case may have run in several shaders, with other results in each. Those that are most
    /// like the one that is asked for come first.
    fn replay(&self, part: &Part, batch: &Batch) -> Vec<CaseResult> {
        let wanted: HashSet<_> = part.cases.iter().collect();
        let found = self.find(&part.probe, batch.variant).into_iter();
        let mut found: Vec<_> = found.map(|found| (found, self.cases(found))).collect();
        found.sort_by_cached_key(|(found, cases)| {
            let is_same =
                cases.len() == wanted.len() && cases.iter().all(|own| wanted.contains(own));
            (!is_same, self.parts_beside(*found).len().abs_diff(batch.parts.len()))
        });
        let mut known = HashMap::default();
        for (found, cases) in &found {
            if known.len() < wanted.len() {
                for (case, actual) in cases.iter().zip(self.results(*found)) {
                    if wanted.contains(case) {
                        known.entry(case).or_insert(actual);
                    }
                }
            }
        }
        let absent = CaseResult::missing(Outcome::NotExecuted, "the page did not run it");
        part.cases.iter().map(|case| known.get(case).unwrap_or(&absent).clone()).collect()
    }
}

impl Device for Replay<'_> {
    fn info(&self) -> &DeviceInfo {
        self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let screened = Screened::new(self.info, batch);
        let rest = &screened.rest;
        let results = rest.parts.iter().map(|part| self.recording.replay(part, rest));
        let results = results.collect();
        Ok(screened.with(results))
    }

    fn recorded_cases(&self, probe: &Probe, variant: Variant) -> Option<Vec<Case>> {
        let recording = self.recording;
        let found = recording.find(probe, variant).into_iter();
        let tested = found.filter(|&found| !recording.parts_beside(found)[found.part].is_control);
        let mut seen = HashSet::default();
        let cases = tested.flat_map(|found| recording.cases(found));
        Some(cases.filter(|case| seen.insert(case.clone())).collect())
    }
}
