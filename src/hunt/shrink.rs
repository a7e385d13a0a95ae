//! From a program that fails to the smallest and plainest one that does.
//!
//! After its steps are cut away, its operators, types and constants are each traded for the first
//! that still fails. Programs with one cause so tend to end as the same program.

use super::candidates::{plainer, respelt, smaller};
use super::operators::{Form, Language};
use super::pattern::{Likeness, Pattern, Way};
use super::program::Program;
use super::suspect::Suspect;
use super::trial::{Effort, Trial};
use crate::device::Device;
use crate::error::Result;
use crate::vocabulary::{Mode, Variant};

pub struct Shrunk {
    /// The program with no step to spare, and each plainer one after it. The last is `plainest`'s.
    pub patterns: Vec<Pattern>,
    pub plainest: Suspect,
}

pub struct Shrinker<'a> {
    pub language: Language,
    pub forms: &'a [&'static Form],
    /// Of the causes that are known. Shrinking ends as soon as it arrives at one.
    pub known: &'a [&'a Pattern],
}

impl Shrinker<'_> {
    /// The first of the programs that fails as the suspect does.
    fn first_failing(
        &self,
        suspect: &Suspect,
        programs: &[Program],
        way: Way,
        device: &mut dyn Device,
    ) -> Result<Option<Suspect>> {
        let trial = Trial {
            language: self.language,
            way,
            effort: Effort::Thorough,
            hints: &suspect.hints(self.language),
        };
        // One crash takes a whole batch with it, and a driver compiles slowly.
        let at_once = if suspect.has_crashed {
            1
        } else if self.language == Language::Llvm {
            48
        } else {
            8
        };
        for programs in programs.chunks(at_once) {
            for (program, (_, tried)) in programs.iter().zip(trial.run(programs, device)?) {
                if tried.witness.is_some() && tried.has_crashed == suspect.has_crashed {
                    return Ok(Suspect::new(program, way, tried, self.language));
                }
            }
        }
        Ok(None)
    }

    fn best_of(
        &self,
        suspect: &Suspect,
        candidates: Vec<Program>,
        device: &mut dyn Device,
    ) -> Result<Option<Suspect>> {
        let Pattern { program, way } = &suspect.pattern;
        let mut candidates: Vec<_> = candidates.iter().map(Program::tidy).collect();
        candidates
            .retain(|own| own.is_valid(self.language) && own.complexity() < program.complexity());
        candidates.sort_by_cached_key(|own| (own.complexity(), own.to_string()));
        candidates.dedup();
        self.first_failing(suspect, &candidates, *way, device)
    }

    fn is_known(&self, Pattern { program, way }: &Pattern) -> bool {
        self.known.iter().any(|known| known.is_in(program, *way, Likeness::Loose))
    }

    /// The suspect in the plainest way of running in which it fails, in a shader of its own.
    fn in_plainest_way(
        &self,
        suspect: &Suspect,
        device: &mut dyn Device,
    ) -> Result<Option<Suspect>> {
        let Pattern { program, way: (variant, mode) } = &suspect.pattern;
        let mut ways = vec![];
        for own_variant in [Variant::Runtime, *variant] {
            for own_mode in [Mode::Default, Mode::Strict, *mode] {
                let is_possible = device.info().has_variant(own_variant)
                    && own_mode <= *mode
                    && (own_mode != Mode::Strict || self.language == Language::Wgsl);
                if is_possible && !ways.contains(&(own_variant, own_mode)) {
                    ways.push((own_variant, own_mode));
                }
            }
        }
        for way in ways {
            let failing =
                self.first_failing(suspect, std::slice::from_ref(program), way, device)?;
            if failing.is_some() {
                return Ok(failing);
            }
        }
        Ok(None)
    }

    /// Programs of no more steps that may show the same fault more plainly.
    fn alternatives(&self, Pattern { program, way }: &Pattern) -> Vec<Program> {
        let mut all = plainer(program, self.forms);
        // A step that is wrong by itself would make any program fail, and hide this fault.
        let singles = || self.known.iter().filter(|known| known.program.steps.len() == 1);
        all.retain(|own| !singles().any(|known| known.is_in(own, *way, Likeness::Loose)));
        all.extend(respelt(program, self.forms, self.language));
        all
    }

    /// `None` if the program does not fail again in a shader of its own.
    pub fn shrink(&self, suspect: &Suspect, device: &mut dyn Device) -> Result<Option<Shrunk>> {
        let Some(mut plainest) = self.in_plainest_way(suspect, device)? else { return Ok(None) };
        let mut patterns = vec![];
        loop {
            while let Some(next) =
                self.best_of(&plainest, smaller(&plainest.pattern.program), device)?
            {
                plainest = next;
            }
            patterns.push(plainest.pattern.clone());
            if self.is_known(&plainest.pattern) {
                break;
            }
            let mut next = self.best_of(&plainest, self.alternatives(&plainest.pattern), device)?;
            if next.is_none() {
                // The smaller program may no longer need the mode or the constants.
                next = self.in_plainest_way(&plainest, device)?;
                next.take_if(|own| own.pattern.way == plainest.pattern.way);
            }
            let Some(next) = next else { break };
            plainest = next;
        }
        Ok(Some(Shrunk { patterns, plainest }))
    }
}
