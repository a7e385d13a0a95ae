//! From a program that fails to the smallest and plainest one that does.
//!
//! After its steps are cut away, its operators, types and constants are each traded for the first
//! that still fails. Programs with one cause so tend to end as the same program. A trade that
//! brings in another fault is refused, or that fault would hide this one.

use super::candidates::{plainer, respelt, smaller, with_ordinary_constants};
use super::operators::{Form, Language};
use super::pattern::{Likeness, Pattern, Way};
use super::program::Program;
use super::suspect::Suspect;
use super::trial::{Effort, Trial};
use crate::device::Device;
use crate::error::Result;
use crate::vocabulary::{Mode, Variant};

/// So many trades in a row may turn out to bring in another fault.
const MOST_REFUSED: usize = 6;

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

    /// Those that are valid and simpler than the suspect, the simplest first.
    fn simpler(&self, suspect: &Suspect, candidates: Vec<Program>) -> Vec<Program> {
        let complexity = suspect.pattern.program.complexity();
        let mut candidates: Vec<_> = candidates.iter().map(Program::tidy).collect();
        candidates.retain(|own| own.is_valid(self.language) && own.complexity() < complexity);
        candidates.sort_by_cached_key(|own| (own.complexity(), own.to_string()));
        candidates.dedup();
        candidates
    }

    fn best_of(
        &self,
        suspect: &Suspect,
        candidates: Vec<Program>,
        device: &mut dyn Device,
    ) -> Result<Option<Suspect>> {
        self.first_failing(suspect, &self.simpler(suspect, candidates), suspect.pattern.way, device)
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

    fn needs_every_step(&self, suspect: &Suspect, device: &mut dyn Device) -> Result<bool> {
        let program = &suspect.pattern.program;
        let mut shorter = smaller(program);
        shorter.retain(|own| own.tidy().steps.len() < program.steps.len());
        Ok(self.best_of(suspect, shorter, device)?.is_none())
    }

    /// A single step is itself what goes wrong. So it keeps its family, and its kinds of constant
    /// unless any constant will do.
    fn traded_step(&self, suspect: &Suspect, device: &mut dyn Device) -> Result<Option<Suspect>> {
        let Pattern { program, way } = &suspect.pattern;
        let ordinary = [with_ordinary_constants(program)];
        let takes_any_constant = self.first_failing(suspect, &ordinary, *way, device)?.is_some();
        let mut candidates = plainer(program, self.forms);
        candidates.retain(|own| {
            let own = Pattern { program: own.clone(), way: *way };
            own.families() == suspect.pattern.families()
                && (takes_any_constant || own.constant_kinds() == suspect.pattern.constant_kinds())
        });
        self.best_of(suspect, candidates, device)
    }

    /// The suspect with a plainer operator or constant. If that lets a step go, it has met another fault.
    fn traded(&self, suspect: &Suspect, device: &mut dyn Device) -> Result<Option<Suspect>> {
        let Pattern { program, way } = &suspect.pattern;
        if program.steps.len() == 1 {
            return self.traded_step(suspect, device);
        }
        let mut candidates = self.simpler(suspect, plainer(program, self.forms));
        for known in self.known.iter().filter(|own| own.program.steps.len() < program.steps.len()) {
            candidates.retain(|own| !known.is_in(own, *way, Likeness::Loose));
        }
        for _ in 0..MOST_REFUSED {
            let Some(next) = self.first_failing(suspect, &candidates, *way, device)? else { break };
            if self.needs_every_step(&next, device)? {
                return Ok(Some(next));
            }
            let tried = candidates.iter().take_while(|own| **own != next.pattern.program).count();
            candidates.drain(..=tried);
        }
        Ok(None)
    }

    /// The last step alone, if it gives the same wrong result on constants. The steps before it
    /// then only told the compiler its operands.
    fn folded(&self, suspect: &Suspect, device: &mut dyn Device) -> Result<Option<Suspect>> {
        let Pattern { program, way: (variant, mode) } = &suspect.pattern;
        if program.steps.len() == 1 || variant.all_constant() || suspect.has_crashed {
            return Ok(None);
        }
        let Some((last, hints)) = suspect.last_step(self.language) else { return Ok(None) };
        let way = (Variant::Constant, *mode);
        let trial = Trial { language: self.language, way, effort: Effort::Given, hints: &hints };
        let (_, tried) = trial.run(std::slice::from_ref(&last), device)?.remove(0);
        let folded = Suspect::new(&last, way, tried, self.language);
        Ok(folded.filter(|own| own.actual == suspect.actual))
    }

    /// `None` if the program does not fail again in a shader of its own.
    pub fn shrink(&self, suspect: &Suspect, device: &mut dyn Device) -> Result<Option<Shrunk>> {
        let mut confirmed = self.in_plainest_way(suspect, device)?;
        if confirmed.is_none() && !suspect.has_crashed {
            // Among the further operands that it now gets, some may crash the compiler.
            let mut crashing = suspect.clone();
            crashing.has_crashed = true;
            confirmed = self.in_plainest_way(&crashing, device)?;
        }
        let Some(mut plainest) = confirmed else { return Ok(None) };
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
            let spellings = respelt(&plainest.pattern.program, self.forms, self.language);
            let mut next = self.best_of(&plainest, spellings, device)?;
            if next.is_none() {
                next = self.folded(&plainest, device)?;
            }
            if next.is_none() {
                next = self.traded(&plainest, device)?;
            }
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
