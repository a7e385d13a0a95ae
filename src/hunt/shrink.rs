//! Reduces a program that fails to the smallest and plainest one that does.
//!
//! After its steps are cut away, its operators, types and constants are each traded for the first
//! that still fails. Programs with one cause so tend to end as the same program. A trade that
//! brings in another fault is refused, or that fault would hide this one.

use super::candidates::{plainer, respelt, smaller, with_ordinary_constants};
use super::forms::Overload;
use super::pattern::{Likeness, Pattern};
use super::program::Program;
use super::suspect::Suspect;
use super::trial::{Effort, Trial};
use crate::device::Device;
use crate::error::Result;
use crate::lang::Language;
use crate::run::Setup;
use crate::vocabulary::{Mode, Variant};
use crate::worker::Session;
use itertools::{Itertools, iproduct};

/// So many trades in a row may turn out to bring in another fault.
const MOST_REFUSED: usize = 6;

pub struct Shrunk {
    /// The program with no step to spare, and each plainer one after it. The last is `plainest`'s.
    pub patterns: Vec<Pattern>,
    pub plainest: Suspect,
}

pub struct Shrinker<'a> {
    pub language: Language,
    pub forms: &'a [&'static Overload],
    /// Of the causes that are known. Shrinking ends as soon as it arrives at one.
    pub known: &'a [&'a Pattern],
    pub device: &'a mut dyn Device,
    pub control: Option<&'a Session>,
}

/// A program that still fails, if there is one among those tried.
type Failing = Result<Option<Suspect>>;

impl Shrinker<'_> {
    /// The first of the programs that fails as the suspect does.
    fn first_failing(&mut self, suspect: &Suspect, programs: &[Program], setup: Setup) -> Failing {
        let hints = &suspect.hints();
        let trial = Trial {
            language: self.language,
            setup,
            effort: Effort::Thorough,
            hints,
            control: self.control,
        };
        // One crash takes a whole batch with it, and a driver compiles slowly.
        let at_once = if self.language.traits().compiles_functions_apart { 48 } else { 8 };
        let at_once = if suspect.has_crashed { 1 } else { at_once };
        for programs in programs.chunks(at_once) {
            let mut failing =
                trial.run(programs, self.device)?.into_iter().filter_map(|tried| tried.suspect);
            if let Some(found) = failing.find(|found| found.has_crashed == suspect.has_crashed) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Those that are valid and simpler than the suspect, the simplest first.
    fn simpler(&self, suspect: &Suspect, candidates: Vec<Program>) -> Vec<Program> {
        let complexity = suspect.pattern.program.complexity();
        let mut candidates: Vec<_> = candidates.iter().map(Program::tidy).collect();
        candidates.retain(|other| other.is_valid(self.language) && other.complexity() < complexity);
        candidates.sort_by_cached_key(|other| (other.complexity(), other.to_string()));
        candidates.dedup();
        candidates
    }

    fn best_of(&mut self, suspect: &Suspect, candidates: Vec<Program>) -> Failing {
        let simpler = self.simpler(suspect, candidates);
        self.first_failing(suspect, &simpler, suspect.pattern.setup)
    }

    fn is_known(&self, Pattern { program, setup }: &Pattern) -> bool {
        self.known.iter().any(|known| known.is_in(program, *setup, Likeness::Loose))
    }

    /// The suspect in the plainest way of running in which it fails, in a shader of its own.
    fn in_plainest_setup(&mut self, suspect: &Suspect) -> Failing {
        let Pattern { program, setup: (variant, mode) } = &suspect.pattern;
        let is_possible = |&(plain_variant, plain_mode): &Setup| {
            self.device.info().has_variant(plain_variant)
                && plain_mode <= *mode
                && (plain_mode != Mode::Strict || !self.language.traits().states_arithmetic)
        };
        let setups = iproduct!([Variant::Runtime, *variant], [Mode::Default, Mode::Strict, *mode]);
        for setup in setups.filter(is_possible).unique().collect_vec() {
            let failing = self.first_failing(suspect, std::slice::from_ref(program), setup)?;
            if failing.is_some() {
                return Ok(failing);
            }
        }
        Ok(None)
    }

    fn needs_every_step(&mut self, suspect: &Suspect) -> Result<bool> {
        let program = &suspect.pattern.program;
        let mut shorter = smaller(program);
        shorter.retain(|other| other.tidy().steps.len() < program.steps.len());
        Ok(self.best_of(suspect, shorter)?.is_none())
    }

    /// A single step is itself what goes wrong. So it keeps its family, and its kinds of constant
    /// unless any constant will do.
    fn traded_step(&mut self, suspect: &Suspect) -> Failing {
        let Pattern { program, setup } = &suspect.pattern;
        let ordinary = [with_ordinary_constants(program)];
        let takes_any_constant = self.first_failing(suspect, &ordinary, *setup)?.is_some();
        let mut candidates = plainer(program, self.forms);
        candidates.retain(|other| {
            let other = Pattern { program: other.clone(), setup: *setup };
            other.families() == suspect.pattern.families()
                && (takes_any_constant
                    || other.constant_kinds() == suspect.pattern.constant_kinds())
        });
        self.best_of(suspect, candidates)
    }

    /// The suspect with a plainer operator or constant. If that lets a step go, it has met another fault.
    fn traded(&mut self, suspect: &Suspect) -> Failing {
        let Pattern { program, setup } = &suspect.pattern;
        if program.steps.len() == 1 {
            return self.traded_step(suspect);
        }
        let mut candidates = self.simpler(suspect, plainer(program, self.forms));
        for known in
            self.known.iter().filter(|known| known.program.steps.len() < program.steps.len())
        {
            candidates.retain(|other| !known.is_in(other, *setup, Likeness::Loose));
        }
        for _ in 0..MOST_REFUSED {
            let Some(next) = self.first_failing(suspect, &candidates, *setup)? else {
                break;
            };
            if self.needs_every_step(&next)? {
                return Ok(Some(next));
            }
            let tried =
                candidates.iter().take_while(|other| **other != next.pattern.program).count();
            candidates.drain(..=tried);
        }
        Ok(None)
    }

    /// The last step alone, if it gives the same wrong result on constants. The steps before it
    /// then only told the compiler its operands.
    fn folded(&mut self, suspect: &Suspect) -> Failing {
        let Pattern { program, setup: (variant, mode) } = &suspect.pattern;
        if program.steps.len() == 1 || variant.all_constant() || suspect.has_crashed {
            return Ok(None);
        }
        let Some((last, hints)) = suspect.last_step() else { return Ok(None) };
        let setup = (Variant::Constant, *mode);
        let trial = Trial {
            language: self.language,
            setup,
            effort: Effort::Given,
            hints: &hints,
            control: self.control,
        };
        let folded = trial.run(&[last], self.device)?.remove(0).suspect;
        Ok(folded.filter(|folded| folded.actual == suspect.actual))
    }

    /// `None` if the program does not fail again in a shader of its own.
    pub fn shrink(&mut self, suspect: &Suspect) -> Result<Option<Shrunk>> {
        let mut confirmed = self.in_plainest_setup(suspect)?;
        if confirmed.is_none() && !suspect.has_crashed {
            // Among the further operands that it now gets, some may crash the compiler.
            let crashing = Suspect { has_crashed: true, ..suspect.clone() };
            confirmed = self.in_plainest_setup(&crashing)?;
        }
        let Some(mut plainest) = confirmed else { return Ok(None) };
        let mut patterns = vec![];
        loop {
            while let Some(next) = self.best_of(&plainest, smaller(&plainest.pattern.program))? {
                plainest = next;
            }
            patterns.push(plainest.pattern.clone());
            if self.is_known(&plainest.pattern) {
                break;
            }
            let spellings = respelt(&plainest.pattern.program, self.forms, self.language);
            let mut next = self.best_of(&plainest, spellings)?;
            if next.is_none() {
                next = self.folded(&plainest)?;
            }
            if next.is_none() {
                next = self.traded(&plainest)?;
            }
            if next.is_none() {
                // The smaller program may no longer need the mode or the constants.
                next = self.in_plainest_setup(&plainest)?;
                next.take_if(|next| next.pattern.setup == plainest.pattern.setup);
            }
            let Some(next) = next else { break };
            plainest = next;
        }
        Ok(Some(Shrunk { patterns, plainest }))
    }
}
