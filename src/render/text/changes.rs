//! This module shows what changed since a baseline.
//!
//! A change comes with one case's old and new bits, or says that the old ones are unknown. A probe
//! with a new violation is never also listed as not judged.

use super::functions::show_function_change;
use super::layout::{BAD, GOOD, Text, limit};
use crate::render::wording::{grouped, listed, was_and_is};
use crate::report::{Changes, stage};
use crate::vocabulary::FindingId;
use crate::words::{count, counted};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::BTreeSet;

const MOST_CAUSES: usize = 8;
const MOST_IDS: usize = 10;

/// A combination is a probe at one type, in one variant and mode.
fn combinations(n: usize) -> String {
    counted(n as u64, "combination")
}

/// How many things only one side has, as the end of a sentence.
pub fn left_out(n: usize) -> String {
    if n == 0 { String::new() } else { format!("; {} left out", count(n as u64)) }
}

impl Changes {
    /// One line on a quiet night. Otherwise the causes, the widest first, and with `all` each id.
    pub fn show_with_versions(&self, all: bool, versions: bool) -> Text {
        let mut text = if versions { self.versions() } else { Text::default() };
        self.note.iter().for_each(|note| text.paragraph(note));
        if self.other_device {
            let [old, new] = [&self.old, &self.new]
                .map(|headers| headers.get("device").map_or("", String::as_str));
            text.paragraph(format!("These are different devices: {new} is compared with {old}."));
        }
        self.show_totals(&mut text);
        for (title, ids) in [("New violations", &self.new_violations), ("Fixed", &self.fixed)] {
            let by_stage = ids.iter().map(|id| (stage(id.cell.variant), id.cell.name()));
            for (stage, probes) in grouped(by_stage).into_iter().sorted() {
                text.list(&format!("{title} {stage}"), &listed(probes, 8));
            }
        }
        self.show_causes(all, &mut text);
        self.show_unjudged(&mut text);
        self.functions.iter().for_each(|function| show_function_change(function, all, &mut text));
        if self.shader_failures > 0 {
            let shaders = counted(self.shader_failures as u64, "shader");
            text.line(format!("{shaders} crashed or hung only as a whole; see the report."));
        }
        let most = limit(all, MOST_IDS);
        for (mark, style, ids) in [("new", BAD, &self.new_violations), ("fixed", GOOD, &self.fixed)]
        {
            for id in ids.iter().take(most) {
                text.with_word(mark, style, |text| text.line(format!("  {mark:5} {id}")));
                if let Some(change) = self.bits.get(&id.to_string()) {
                    text.wrapped(8, &was_and_is(change, self.emulated));
                }
            }
        }
        for id in self.newly_judged.iter().take(most) {
            text.line(format!("  newly judged {id}"));
        }
        text
    }

    fn show_totals(&self, text: &mut Text) {
        let left_out = left_out(self.left_out);
        let n = |ids: &[FindingId]| ids.len() as u64;
        let compared = combinations(self.compared);
        if !self.fails() && self.compared == 0 {
            text.line("Nothing was compared: the two sides tested nothing in common.");
        } else if !self.fails() && self.fixed.is_empty() && self.functions.is_empty() {
            let known = counted(n(&self.known_violations), "known violation");
            let line = format!("No change: {compared} compared, {known}{left_out}.");
            text.with_word("No change", GOOD, |text| text.line(line));
        } else {
            let changed: BTreeSet<_> = self.changed.values().flatten().collect();
            text.heading(&format!(
                "{}, {} fixed; results changed in {} of {compared} of probe, type, variant and \
                 mode{left_out}.",
                counted(n(&self.new_violations), "new violation"),
                count(n(&self.fixed)),
                count(changed.len() as u64),
            ));
        }
    }

    fn show_causes(&self, all: bool, text: &mut Text) {
        let groups =
            self.changed.iter().sorted_by_key(|(_, cells)| Reverse(cells.len())).collect_vec();
        let shown = limit(all, MOST_CAUSES);
        for &(sentence, cells) in groups.iter().take(shown) {
            text.paragraph(format!("Changed: {sentence} ({})", combinations(cells.len())));
            if let Some(change) = self.bits.get(sentence) {
                text.wrapped(4, &was_and_is(change, self.emulated));
            } else if cells.iter().any(|cell| !self.lost.contains(cell)) {
                text.line("    No case was found whose old and new bits were both stored.");
            }
            if all {
                cells.iter().for_each(|cell| text.line(format!("  {cell}")));
            }
        }
        if groups.len() > shown {
            let more = groups.len() - shown;
            text.line(format!("... and {more} more causes; --all lists every cause and id."));
        }
    }

    fn show_unjudged(&self, text: &mut Text) {
        let names = |ids| Vec::from_iter(<[FindingId]>::iter(ids).map(|id| id.cell.name()));
        // Each probe is named once, under the most serious of these three headings.
        let new: BTreeSet<_> = names(&self.new_violations).into_iter().collect();
        let mut violating = names(&self.unjudged_violations);
        violating.retain(|name| !new.contains(name));
        let mut covered = self.new_coverage.iter().map(|id| id.name()).dedup().collect_vec();
        covered.retain(|name| !new.contains(name) && !violating.contains(name));
        let lost = self.lost.iter().map(|id| id.probe().to_string());
        text.list("No longer run", &listed(lost, 6));
        for (title, names) in [
            ("Newly judged a violation, with the same bits", names(&self.newly_judged)),
            ("Newly judged no violation, with the same bits", names(&self.no_longer_violations)),
            ("New coverage, not judged", covered),
            ("Violations that the old results do not cover, so not judged", violating),
            ("Flaky between two tries", self.flaky.iter().map(|id| id.name()).collect()),
        ] {
            text.list(title, &listed(names, 6));
        }
    }

    fn versions(&self) -> Text {
        let mut text = Text::default();
        for (label, headers) in [("Old", &self.old), ("New", &self.new)] {
            let get = |key| headers.get(key).map_or("", String::as_str);
            let [device, driver, tool, level] = ["device", "driver", "tool", "level"].map(get);
            text.paragraph(format!("{label}: {device}; {driver}; {tool}; level {level}"));
        }
        text
    }
}
