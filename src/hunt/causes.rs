//! Keeps the causes that a hunt knows, each with the patterns by which it is recognised.

use super::pattern::{Likeness, Pattern};
use super::shrink::Shrunk;
use super::suspect::Suspect;

/// Past this many, a cause is recognised well enough, and memory must not grow.
const MOST_PATTERNS: usize = 64;

pub struct RootCause {
    pub id: String,
    pub patterns: Vec<Pattern>,
    pub example: Suspect,
    /// For a crash, each thing that the compiler has said of it.
    pub last_words: Vec<String>,
    /// The programs that failed for it.
    pub count: u64,
    /// Those that were not run, since they hold it.
    pub avoided: u64,
    /// Whether the file of known faults accepts it.
    pub is_known: bool,
    /// Its name in the findings.
    pub listed: Option<&'static str>,
}

impl RootCause {
    pub fn new(id: String, patterns: Vec<Pattern>, example: Suspect) -> Self {
        let last_words = Vec::from_iter(example.last_words.clone());
        Self {
            id,
            patterns,
            example,
            last_words,
            count: 1,
            avoided: 0,
            is_known: false,
            listed: None,
        }
    }

    /// Counts one more program, which shrank through these.
    pub fn add(&mut self, patterns: Vec<Pattern>) {
        self.count += 1;
        for pattern in patterns {
            if self.patterns.len() < MOST_PATTERNS && !self.patterns.contains(&pattern) {
                self.patterns.push(pattern);
            }
        }
    }

    fn is_in(&self, Pattern { program, setup }: &Pattern, likeness: Likeness) -> bool {
        self.patterns.iter().any(|known| known.is_in(program, *setup, likeness))
    }
}

#[derive(Default)]
pub struct Causes(pub Vec<RootCause>);

impl Causes {
    pub fn find(&mut self, found: &Pattern, likeness: Likeness) -> Option<&mut RootCause> {
        self.0.iter_mut().find(|cause| cause.is_in(found, likeness))
    }

    /// The cause that a suspect holds, or that crashes with the same words, so that it need not be shrunk.
    pub fn explaining(&mut self, suspect: &Suspect) -> Option<&mut RootCause> {
        self.0.iter_mut().find(|cause| {
            cause.example.has_crashed == suspect.has_crashed
                && (suspect
                    .last_words
                    .as_ref()
                    .is_some_and(|words| cause.last_words.contains(words))
                    || cause.is_in(&suspect.pattern, Likeness::Loose))
        })
    }

    pub fn patterns(&self) -> Vec<&Pattern> {
        self.0.iter().flat_map(|cause| &cause.patterns).collect()
    }

    pub fn has_new(&self) -> bool {
        self.0.iter().any(|cause| !cause.is_known)
    }

    /// Counts a shrunk program for its cause. If it has none of these, returns a cause for it.
    pub fn count(&mut self, Shrunk { patterns, plainest }: Shrunk) -> Option<RootCause> {
        let id = plainest.pattern.cause() + if plainest.has_crashed { "-crash" } else { "" };
        let compiled = plainest.as_compiled();
        let is_same = |cause: &RootCause| {
            let mut found = patterns.iter().chain([&compiled]);
            cause.example.has_crashed == plainest.has_crashed
                && (cause.id == id
                    || cause.example.is_like(&plainest)
                    || found.any(|found| cause.is_in(found, Likeness::Loose)))
        };
        let Some(cause) = self.0.iter_mut().find(|cause| is_same(cause)) else {
            return Some(RootCause::new(id, patterns, plainest));
        };
        cause.add(patterns);
        None
    }
}
