//! Reads and writes the file of hazards that a project has accepted.

use crate::error::{Result, bad_input};
use crate::files::{read_text, update};
use crate::report::{HazardKind, HazardReport};
use std::collections::BTreeSet;
use std::path::Path;

const LIMIT: u64 = 16 << 20;
const HEADING: &str = "# Give this to `foldcheck hazards --known`. A line is a kind, a function and the text of its step.\n";

#[derive(Default)]
pub struct Accepted(BTreeSet<String>);

impl Accepted {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_text(path, LIMIT)?)
    }

    fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut ids = BTreeSet::new();
        for (number, line) in (1..).zip(text.lines()) {
            let words: Vec<_> = line
                .trim_start_matches('\u{feff}')
                .split_whitespace()
                .take_while(|word| !word.starts_with('#'))
                .collect();
            match words[..] {
                [] => {}
                [kind, _, _, ..] if kind.parse::<HazardKind>().is_ok() => {
                    ids.extend([words.join(" ")])
                }
                _ => {
                    return Err(bad_input!(
                        "{}:{number}: expected a line as `hazards --save-known` writes it",
                        path.display()
                    ));
                }
            }
        }
        Ok(Self(ids))
    }

    pub fn mark(&self, report: &mut HazardReport) {
        for hazard in report.functions.iter_mut().flat_map(|function| &mut function.hazards) {
            hazard.known = self.0.contains(&hazard.id);
        }
    }

    /// Adds a report's hazards to a file, and keeps all that it holds.
    pub fn save(path: &Path, report: &HazardReport) -> Result<()> {
        update(path, |old| {
            let mut text = old
                .filter(|text| !text.trim().is_empty())
                .map_or(HEADING.into(), |text| text.trim_end().to_owned() + "\n");
            let mut known = Self::parse(path, &text)?;
            for hazard in report.hazards().filter(|hazard| known.0.insert(hazard.id.clone())) {
                text += &format!("{}\n", hazard.id);
            }
            Ok(text)
        })
    }
}
