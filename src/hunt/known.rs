//! Reads and writes the file of known faults, which has a line for each pattern of each cause.

use super::causes::{Causes, RootCause};
use super::pattern::Pattern;
use super::program::Program;
use crate::device::DeviceInfo;
use crate::error::{Result, bad_input};
use crate::files::read_text;
use crate::lang::Language;
use std::collections::BTreeMap;
use std::path::Path;

const LIMIT: u64 = 16 << 20;

const HEADING: &str = "# Give this to `foldcheck hunt --known`, so that only another cause fails.";

/// What people wrote above a line and after it.
#[derive(Clone, Default)]
struct Comments {
    above: Vec<String>,
    after: Option<String>,
}

#[derive(Clone)]
struct KnownLine {
    id: String,
    pattern: Option<Pattern>,
    comments: Comments,
}

#[derive(Clone, Default)]
pub struct KnownFaults {
    /// By their lines.
    entries: BTreeMap<String, KnownLine>,
    last_comments: Vec<String>,
}

fn add_new(lines: &mut Vec<String>, mut more: Vec<String>) {
    more.retain(|line| !lines.contains(line));
    lines.extend(more);
}

fn pattern(words: &[&str]) -> Option<Pattern> {
    let [variant, mode, steps @ ..] = words else { return None };
    let program = Program::parse(&steps.join(" "))?;
    let setup = (variant.parse().ok()?, mode.parse().ok()?);
    let is_valid =
        [Language::Wgsl, Language::Llvm].iter().any(|&language| program.is_valid(language));
    is_valid.then_some(Pattern { program, setup })
}

/// A fault's folder is named by its cause's id and four hex digits, and is no id itself.
fn is_id(word: &str) -> bool {
    let is_hash = |part: &str| {
        part.len() == 4 && part != "bf16" && part.chars().all(|c| c.is_ascii_hexdigit())
    };
    word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') && !word.split('-').any(is_hash)
}

impl KnownFaults {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_text(path, LIMIT)?)
    }

    fn add(&mut self, id: &str, pattern: Option<Pattern>, comments: Comments) {
        let line = match &pattern {
            Some(Pattern { program, setup: (variant, mode) }) => {
                format!("{id} {variant} {mode} {program}")
            }
            None => id.into(),
        };
        let blank = KnownLine { id: id.into(), pattern, comments: Comments::default() };
        let kept = &mut self.entries.entry(line).or_insert(blank).comments;
        add_new(&mut kept.above, comments.above);
        match (&kept.after, comments.after) {
            (Some(first), Some(second)) if *first != second => {
                add_new(&mut kept.above, vec![format!("#{second}")])
            }
            (_, after) => kept.after = kept.after.take().or(after),
        }
    }

    pub(super) fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut known = Self::default();
        let mut above = vec![];
        for (number, line) in (1..).zip(text.lines()) {
            // Files that `cat` has joined may each have begun with a byte order mark.
            let line = line.trim_start_matches('\u{feff}').trim();
            let (body, after) =
                line.split_once('#').map_or((line, None), |(body, after)| (body, Some(after)));
            let mut comments =
                || Comments { above: std::mem::take(&mut above), after: after.map(Into::into) };
            match body.split_whitespace().collect::<Vec<_>>()[..] {
                [] if line.is_empty() || line == HEADING => {}
                [] => above.push(line.into()),
                [id] if is_id(id) => known.add(id, None, comments()),
                [id, ref rest @ ..]
                    if is_id(id)
                        && let Some(pattern) = pattern(rest) =>
                {
                    known.add(id, Some(pattern), comments())
                }
                _ => {
                    return Err(bad_input!(
                        "{}:{number}: expected a cause's id, with no hash after it, or a line of the known.txt that `hunt` writes",
                        path.display()
                    ));
                }
            }
        }
        Ok(Self { last_comments: above, ..known })
    }

    /// Each cause's patterns that a device can run, by their ways and then the simplest first.
    pub(super) fn patterns_for(
        &self,
        device: &DeviceInfo,
        language: Language,
    ) -> Vec<(&str, Vec<&Pattern>)> {
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for KnownLine { id, pattern, .. } in self.entries.values() {
            if let Some(pattern) = pattern
                && pattern.program.is_valid(language)
                && device.has_variant(pattern.setup.0)
            {
                causes.entry(id.as_str()).or_default().push(pattern);
            }
        }
        for patterns in causes.values_mut() {
            patterns.sort_by_cached_key(|pattern| (pattern.setup, pattern.program.complexity()));
        }
        causes.into_iter().collect()
    }

    /// An id alone accepts every cause of that id. Any other line accepts only its own program, so
    /// that a fault which has been mended cannot excuse a new one.
    pub fn accepts(&self, cause: &RootCause) -> bool {
        self.entries.values().any(|KnownLine { id, pattern, .. }| match pattern {
            Some(pattern) => cause.patterns.contains(pattern),
            None => *id == cause.id,
        })
    }

    pub fn accepts_id(&self, id: &str) -> bool {
        self.entries.contains_key(id)
    }

    /// The same, with these causes and these bare ids as well.
    pub fn with<'a>(&self, causes: &Causes, ids: impl Iterator<Item = &'a String>) -> Self {
        let mut whole = self.clone();
        for cause in &causes.0 {
            for pattern in &cause.patterns {
                whole.add(&cause.id, Some(pattern.clone()), Comments::default());
            }
        }
        ids.for_each(|id| whole.add(id, None, Comments::default()));
        whole
    }

    pub(super) fn joined(mut self, other: Self) -> Self {
        for KnownLine { id, pattern, comments } in other.entries.into_values() {
            self.add(&id, pattern, comments);
        }
        add_new(&mut self.last_comments, other.last_comments);
        self
    }
}

impl std::fmt::Display for KnownFaults {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(f, "{HEADING}")?;
        for (line, KnownLine { comments, .. }) in &self.entries {
            comments.above.iter().try_for_each(|comment| writeln!(f, "{comment}"))?;
            match &comments.after {
                Some(after) => writeln!(f, "{line}  #{after}")?,
                None => writeln!(f, "{line}")?,
            }
        }
        self.last_comments.iter().try_for_each(|comment| writeln!(f, "{comment}"))
    }
}
