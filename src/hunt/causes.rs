//! The causes that a hunt knows, each with the patterns by which it is recognised.

use super::pattern::{Likeness, Pattern, Way};
use super::program::Program;
use super::shrink::Shrunk;
use super::suspect::Suspect;

/// Past this many, a cause is recognised well enough, and memory must not grow.
const MOST_PATTERNS: usize = 64;

pub struct Cause {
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

impl Cause {
    pub fn new(id: String, patterns: Vec<Pattern>, example: Suspect) -> Self {
        Self { id, patterns, example, count: 1, avoided: 0, is_known: false }
    }
}

#[derive(Default)]
pub struct Causes(pub Vec<Cause>);

impl Causes {
    pub fn find(&mut self, program: &Program, way: Way, likeness: Likeness) -> Option<&mut Cause> {
        self.0.iter_mut().find(|cause| {
            cause.patterns.iter().any(|pattern| pattern.is_in(program, way, likeness))
        })
    }

    pub fn patterns(&self) -> Vec<&Pattern> {
        self.0.iter().flat_map(|cause| &cause.patterns).collect()
    }

    pub fn has_new(&self) -> bool {
        self.0.iter().any(|cause| !cause.is_known)
    }

    /// Counts a shrunk program for its cause. If it has none of these, returns a cause for it.
    pub fn count(&mut self, Shrunk { patterns, plainest }: Shrunk) -> Option<Cause> {
        let id = format!(
            "{}{}",
            plainest.pattern.cause(),
            if plainest.has_crashed { "-crash" } else { "" }
        );
        let compiled = plainest.as_compiled();
        let is_same = |cause: &Cause| {
            let holds = |known: &Pattern| {
                patterns
                    .iter()
                    .chain([&compiled])
                    .any(|own| known.is_in(&own.program, own.way, Likeness::Loose))
            };
            cause.example.has_crashed == plainest.has_crashed
                && (cause.id == id
                    || cause.example.is_like(&plainest)
                    || cause.patterns.iter().any(holds))
        };
        let Some(cause) = self.0.iter_mut().find(|cause| is_same(cause)) else {
            return Some(Cause::new(id, patterns, plainest));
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
