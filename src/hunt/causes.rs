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
    /// The programs that failed for it.
    pub count: u64,
    /// Those that were not run, since they hold it.
    pub avoided: u64,
    /// Whether the file of known faults accepts it.
    pub is_known: bool,
}

impl RootCause {
    pub fn new(id: String, patterns: Vec<Pattern>, example: Suspect) -> Self {
        Self { id, patterns, example, count: 1, avoided: 0, is_known: false }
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
        cause.count += 1;
        for pattern in patterns {
            if cause.patterns.len() < MOST_PATTERNS && !cause.patterns.contains(&pattern) {
                cause.patterns.push(pattern);
            }
        }
        None
    }
}
