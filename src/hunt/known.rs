//! The file of known faults: a line for each pattern, with its cause, its variant and its mode.

use super::causes::Causes;
use super::pattern::Pattern;
use super::program::Program;
use crate::error::{Result, bad_input};
use crate::files::read_text;
use std::path::Path;

const LIMIT: u64 = 16 << 20;

#[derive(Default)]
pub struct Known(pub Vec<(String, Option<Pattern>)>);

fn pattern(words: &[&str]) -> Option<Pattern> {
    let [variant, mode, steps @ ..] = words else { return None };
    Some(Pattern {
        program: Program::parse(&steps.join(" "))?,
        way: (variant.parse().ok()?, mode.parse().ok()?),
    })
}

impl Known {
    pub fn read(path: &Path) -> Result<Self> {
        let mut known = Self::default();
        for (number, line) in (1..).zip(read_text(path, LIMIT)?.lines()) {
            let words: Vec<_> =
                line.split('#').next().unwrap_or_default().split_whitespace().collect();
            let is_id = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            match words[..] {
                [] => {}
                [id] if is_id(id) => known.0.push((id.into(), None)),
                [id, ref rest @ ..]
                    if is_id(id)
                        && let Some(pattern) = pattern(rest) =>
                {
                    known.0.push((id.into(), Some(pattern)))
                }
                _ => {
                    return Err(bad_input!(
                        "{}:{number}: expected a cause's id, or a line of the known.txt that `hunt` writes",
                        path.display()
                    ));
                }
            }
        }
        Ok(known)
    }

    pub fn has(&self, id: &str) -> bool {
        self.0.iter().any(|(own, _)| own == id)
    }

    /// The file that accepts these causes as well.
    pub fn with(&self, causes: &Causes) -> String {
        let found = causes
            .0
            .iter()
            .flat_map(|cause| cause.patterns.iter().map(|pattern| (&cause.id, Some(pattern))));
        let line = |(id, pattern): (&String, Option<&Pattern>)| match pattern {
            Some(Pattern { program, way: (variant, mode) }) => {
                format!("{id} {variant} {mode} {program}\n")
            }
            None => format!("{id}\n"),
        };
        let lines: std::collections::BTreeSet<_> = self
            .0
            .iter()
            .map(|(id, pattern)| (id, pattern.as_ref()))
            .chain(found)
            .map(line)
            .collect();
        format!(
            "# Give this to `foldcheck hunt --known`, so that only another cause fails.\n{}",
            String::from_iter(lines)
        )
    }
}
