//! Picks a hunt's next programs: listed ones, random ones, and mutations of those that gave new
//! code.

use super::causes::Causes;
use super::enumerate::{Programs, in_turn, larger_programs, single_steps};
use super::forms::Overload;
use super::near_misses::near_misses;
use super::pattern::{Likeness, Pattern};
use super::program::Program;
use super::random::Generator;
use crate::device::Listing;
use crate::lang::Language;
use crate::report::Shard;
use crate::run::Setup;
use rand::RngExt;
use std::collections::BTreeSet;

const MOST_NOVEL: usize = 4096;
/// So many seeds come first. A whole test suite's would keep all else waiting.
const FIRST_SEEDS: usize = 600;
/// A job ends short if so many programs in a row are not worth running.
const MOST_TRIES: usize = 2000;

/// Remembers digests in a fixed room. It may take a new one for an old one, and forgets all when it fills.
struct Seen {
    bits: Vec<u64>,
    count: usize,
}

impl Seen {
    const WORDS: usize = 1 << 18;

    fn new() -> Self {
        // Not zeros, whose pages would be touched only bit by bit and look like growth.
        Self { bits: vec![u64::MAX; Self::WORDS], count: 0 }
    }

    /// Returns whether the text is new.
    fn insert(&mut self, text: &str) -> bool {
        if self.count > 4 * Self::WORDS {
            *self = Self::new();
        }
        let digest = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        let word = &mut self.bits[(digest >> 6) as usize % Self::WORDS];
        let bit = 1 << (digest % 64);
        let is_new = *word & bit != 0;
        *word &= !bit;
        self.count += usize::from(is_new);
        is_new
    }
}

pub struct Supply<'a> {
    listed: Programs<'a>,
    /// So many of those come before any program is invented, since they show which forms cannot be run.
    pub opening: u64,
    pub generator: Generator<'a>,
    /// From the catalogue and the user's files.
    seeds: Vec<Program>,
    /// The latest programs that compiled to a new shape.
    novel: std::collections::VecDeque<Program>,
    /// Those of them that have yet to get more operands.
    pub promising: Vec<Program>,
    /// The generator's forms, but for those that the compiler or the emulator cannot take.
    supported: foldhash::HashSet<&'static Overload>,
    programs: Seen,
    shapes: Seen,
}

/// The instructions of some code with their modifiers, but without its registers and numbers.
fn shape(listing: &Listing) -> BTreeSet<String> {
    let computes = |line: &&str| {
        listing.instructions.iter().flatten().any(|name| line.starts_with(name.as_str()))
    };
    let instruction = |line: &str| {
        let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
        let modifiers = ["-v", "|", "clamp", "mul:", "div:", "op_sel", "neg_", "sel:", "0x"];
        format!(
            "{mnemonic}{}",
            String::from_iter(modifiers.into_iter().filter(|modifier| operands.contains(modifier)))
        )
    };
    listing.text.lines().map(str::trim).filter(computes).map(instruction).collect()
}

impl<'a> Supply<'a> {
    pub fn new(generator: Generator<'a>, seeds: Vec<Program>, shard: Option<Shard>) -> Self {
        let (first, step) = shard.map_or((0, 1), |shard| (shard.index - 1, shard.count));
        let Generator { forms, language, .. } = generator;
        // The user's own code is tried as it is before any mutation of it.
        let mut later = seeds.clone();
        let early =
            later.drain(..seeds.len().min(FIRST_SEEDS)).chain(single_steps(forms, language));
        let early: Vec<_> = early.skip(first.into()).step_by(step.into()).collect();
        let beside =
            seeds.clone().into_iter().flat_map(move |seed| near_misses(&seed, forms, language));
        let listed = in_turn([
            Box::new(later.into_iter()) as Programs,
            Box::new(beside),
            larger_programs(forms, language),
        ]);
        Self {
            opening: early.len() as u64,
            listed: Box::new(
                early.into_iter().chain(listed.skip(first.into()).step_by(step.into())),
            ),
            generator,
            seeds,
            novel: Default::default(),
            promising: vec![],
            supported: forms.iter().copied().collect(),
            programs: Seen::new(),
            shapes: Seen::new(),
        }
    }

    pub fn language(&self) -> Language {
        self.generator.language
    }

    fn invented(&mut self) -> Option<Program> {
        let rng = &mut self.generator.rng;
        let source = rng.random_range(0..10u32);
        let at = rng.random::<u32>() as usize;
        let original = match source {
            0..4 if !self.novel.is_empty() => &self.novel[at % self.novel.len()],
            4 | 5 if !self.seeds.is_empty() => &self.seeds[at % self.seeds.len()],
            _ => return self.generator.program(),
        };
        self.generator.mutation(original)
    }

    /// Programs that have not been run in this way, and that hold no known cause.
    pub fn take(
        &mut self,
        count: usize,
        is_listed: bool,
        setup: Setup,
        causes: &mut Causes,
    ) -> Vec<Program> {
        let mut programs = vec![];
        let mut tries = 0;
        while programs.len() < count && tries < MOST_TRIES {
            tries += 1;
            let listed = if is_listed { self.listed.next() } else { None };
            let was_listed = listed.is_some();
            let Some(program) = listed.or_else(|| self.invented()) else { continue };
            let is_lacking = |form: &Overload| !self.supported.contains(form);
            let is_unsupported = program
                .steps
                .iter()
                .any(|step| program.form(step, self.language()).is_none_or(is_lacking));
            let is_new = self.programs.insert(&format!("{program} {setup:?}"));
            if is_unsupported || !(is_new || was_listed) {
                continue;
            }
            let pattern = Pattern { program, setup };
            match causes.find(&pattern, Likeness::Exact) {
                Some(cause) => cause.avoided += 1,
                None => {
                    programs.push(pattern.program);
                    tries = 0;
                }
            }
        }
        programs
    }

    /// Gives up the form of a program that cannot be run, if it is one bare step.
    pub fn give_up(&mut self, program: &Program) -> Option<&'static Overload> {
        let [step] = &program.steps[..] else { return None };
        // A library's function may be rewritten for some constants, though it cannot be run as it is.
        let is_bare = step.marks.is_empty()
            && program.constants().is_empty()
            && !step.operator().is_library();
        let form = program.form(step, self.language()).filter(|_| is_bare)?;
        self.supported.remove(form);
        Some(form)
    }

    /// A program earns more time if its code has a new instruction, or is a new and short mix of them.
    pub fn note_code(&mut self, program: &Program, listing: &Listing) {
        let shape = shape(listing);
        let new_instructions =
            shape.iter().filter(|instruction| self.shapes.insert(instruction)).count();
        let is_fused = shape.len() < program.steps.len();
        let is_new_mix = self.shapes.insert(&format!("{shape:?}"));
        if new_instructions > 0 || (is_new_mix && is_fused) {
            if self.novel.len() == MOST_NOVEL {
                self.novel.pop_front();
            }
            self.novel.push_back(program.clone());
            if program.operands().len() == 3 && self.promising.len() < MOST_NOVEL {
                self.promising.push(program.clone());
            }
        }
    }
}
