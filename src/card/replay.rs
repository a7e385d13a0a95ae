//! A [`Recording`] is a device that runs nothing, and gives the results that a page saved.

use super::contents::{PartRecord, ProbeRecord, Purpose, ShaderRecord, read_runs};
use super::saved::{Ran, Saved};
use crate::device::{Device, DeviceInfo, Fault, Output, Screened, result_at};
use crate::ir::Case;
use crate::probe::Probe;
use crate::shader::{Batch, BatchResults, Part, Place};
use crate::vocabulary::{CaseResult, Outcome, Variant};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

/// A part of a shader that ran.
#[derive(Clone, Copy)]
struct RanPart<'a> {
    ran: &'a Ran,
    shader: &'a ShaderRecord,
    /// The part's place in that shader.
    at: usize,
    part: &'a PartRecord,
}

/// The results that were run for one purpose.
pub struct Recording<'a> {
    saved: &'a Saved,
    info: &'a DeviceInfo,
    parts: HashMap<(&'a ProbeRecord, Variant), Vec<RanPart<'a>>>,
}

impl<'a> Recording<'a> {
    pub fn new(saved: &'a Saved, info: &'a DeviceInfo, purpose: Purpose) -> Self {
        let mut parts = HashMap::<_, Vec<_>>::default();
        let shaders = saved.log.ran.iter().map(|ran| (ran, &saved.contents.shaders[ran.shader]));
        for (ran, shader) in shaders.filter(|(_, shader)| shader.purpose == purpose) {
            for (at, part) in shader.parts.iter().enumerate() {
                let key = (&saved.contents.probes[part.probe], shader.variant);
                parts.entry(key).or_default().push(RanPart { ran, shader, at, part });
            }
        }
        Self { saved, info, parts }
    }

    /// Each probe and variant that was under test.
    pub fn subjects(&self) -> impl Iterator<Item = (&'a ProbeRecord, Variant)> {
        let is_subject = |found: &RanPart| !found.part.is_control;
        self.parts.iter().filter(move |(_, all)| all.iter().any(is_subject)).map(|(key, _)| *key)
    }

    fn find(&self, probe: &Probe, variant: Variant) -> Vec<RanPart<'a>> {
        self.parts.get(&(&ProbeRecord::new(probe), variant)).cloned().unwrap_or_default()
    }

    fn cases(&self, RanPart { part, .. }: RanPart) -> Vec<Case> {
        part.cases(&self.saved.contents.probes[part.probe], &self.saved.operands)
    }

    fn results(&self, RanPart { ran, shader, at, part }: RanPart) -> Vec<CaseResult> {
        let ty = self.saved.contents.probes[part.probe].result;
        let size = shader.element as usize / 8;
        let bytes = ran.results[at].each_ref().map(|runs| {
            let words = read_runs(runs, &self.saved.results);
            words.flat_map(|word| word.to_le_bytes().into_iter().take(size)).collect::<Vec<_>>()
        });
        let tries = bytes.each_ref().map(|bytes| Output { bytes, width: shader.element });
        let mut results: Vec<_> =
            (0..part.cases).map(|case| result_at(Place::packed(case, ty), ty, tries)).collect();
        let before: usize = shader.parts[..at].iter().map(|part| part.cases).sum();
        for failed in &ran.failures {
            let cases = match failed.piece.checked_sub(before) {
                Some(case) if shader.is_by_case && case < part.cases => case..case + 1,
                _ if !shader.is_by_case && failed.piece == at => 0..part.cases,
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
                cases.len() == wanted.len() && cases.iter().all(|case| wanted.contains(case));
            (!is_same, found.shader.parts.len().abs_diff(batch.parts.len()))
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

impl Device for &Recording<'_> {
    fn info(&self) -> &DeviceInfo {
        self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let screened = Screened::new(self.info, batch);
        let rest = &screened.rest;
        let results = rest.parts.iter().map(|part| self.replay(part, rest));
        let results = results.collect();
        Ok(screened.with(results))
    }

    fn recorded_cases(&self, probe: &Probe, variant: Variant) -> Option<Vec<Case>> {
        let tested = self.find(probe, variant).into_iter().filter(|found| !found.part.is_control);
        Some(tested.flat_map(|found| self.cases(found)).unique().collect())
    }
}
