//! The file of known faults: a line for each pattern, with its cause, its variant and its mode.

use super::causes::{Cause, Causes};
use super::operators::Language;
use super::pattern::Pattern;
use super::program::Program;
use crate::device::DeviceInfo;
use crate::error::{Result, bad_input};
use crate::files::read_text;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const LIMIT: u64 = 16 << 20;

#[derive(Default)]
pub struct Known(Vec<(String, Option<Pattern>)>);

fn pattern(words: &[&str]) -> Option<Pattern> {
    let [variant, mode, steps @ ..] = words else { return None };
    let program = Program::parse(&steps.join(" "))?;
    let way = (variant.parse().ok()?, mode.parse().ok()?);
    let is_valid = program.is_valid(Language::Wgsl) || program.is_valid(Language::Llvm);
    is_valid.then_some(Pattern { program, way })
}

/// A fault's folder is named by its cause's id and four hex digits, and is no id itself.
fn is_id(word: &str) -> bool {
    let is_hash = |part: &str| part.len() == 4 && part.chars().all(|c| c.is_ascii_hexdigit());
    word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') && !word.split('-').any(is_hash)
}

impl Known {
    pub fn read(path: &Path) -> Result<Self> {
        let mut known = Self::default();
        for (number, line) in (1..).zip(read_text(path, LIMIT)?.lines()) {
            // Files that `cat` has joined may each have begun with a byte order mark.
            let line = line.trim_start_matches('\u{feff}');
            let words: Vec<_> =
                line.split('#').next().unwrap_or_default().split_whitespace().collect();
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
                        "{}:{number}: expected a cause's id, with no hash after it, or a line of the known.txt that `hunt` writes",
                        path.display()
                    ));
                }
            }
        }
        Ok(known)
    }

    /// Each cause's patterns that a device can run, by their ways and then the simplest first.
    pub(super) fn patterns_for(
        &self,
        device: &DeviceInfo,
        language: Language,
    ) -> Vec<(&str, Vec<&Pattern>)> {
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for (id, pattern) in &self.0 {
            if let Some(pattern) = pattern
                && pattern.program.is_valid(language)
                && device.has_variant(pattern.way.0)
            {
                causes.entry(id.as_str()).or_default().push(pattern);
            }
        }
        for patterns in causes.values_mut() {
            patterns.sort_by_cached_key(|pattern| (pattern.way, pattern.program.complexity()));
        }
        causes.into_iter().collect()
    }

    /// An id alone accepts every cause of that id. Any other line accepts only its own program, so
    /// that a fault which has been mended cannot excuse a new one.
    pub fn accepts(&self, cause: &Cause) -> bool {
        self.0.iter().any(|(id, pattern)| match pattern {
            Some(pattern) => cause.patterns.contains(pattern),
            None => *id == cause.id,
        })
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
        let lines: BTreeSet<_> = self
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
