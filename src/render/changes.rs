//! What changed since a baseline, as text.
//!
//! A change comes with one case's old and new bits, or says that the old ones are unknown. A probe
//! with a new violation is never also listed as not judged.

use super::text::{BAD, GOOD, Text, listed};
use crate::device::DeviceInfo;
use crate::report::{BitsChange, Changes, Tool, stage};
use crate::vocabulary::FindingId;
use crate::words::{count, counted};
use std::collections::{BTreeMap, BTreeSet};

const MOST_CAUSES: usize = 8;
const MOST_IDS: usize = 10;

/// Such as "`inf * 0` was 0x7fc00000 and is now 0x00000000".
pub fn was_and_is(change: &BitsChange, is_emulated: bool) -> String {
    let expression = &change.expression;
    let basis = if is_emulated { " (emulated)" } else { "" };
    match (&change.old, &change.new) {
        (Some(old), Some(new)) => format!("`{expression}` was {old} and is now {new}{basis}"),
        (None, Some(new)) => {
            format!("`{expression}` is now {new}{basis}; the old bits were not stored")
        }
        (Some(old), None) => {
            format!("`{expression}` was {old}{basis}; the new bits were not stored")
        }
        (None, None) => format!("the bits of `{expression}` were not stored"),
    }
}

/// A combination is a probe at one type, in one variant and mode.
fn combinations(n: usize) -> String {
    counted(n as u64, "combination")
}

impl Changes {
    /// One line on a quiet night. Otherwise the causes, the widest first, and with `all` each id.
    pub fn show_with_versions(&self, all: bool, versions: bool) -> Text {
        let mut text = if versions { self.versions() } else { Text::default() };
        if let Some(note) = &self.note {
            text.wrapped(0, note);
        }
        if self.other_device {
            let [old, new] = [&self.old, &self.new]
                .map(|headers| headers.get("device").map_or("", String::as_str));
            text.wrapped(0, &format!("These are different devices: {new} is compared with {old}."));
        }
        self.show_totals(&mut text);
        for (title, ids) in [("New violations", &self.new_violations), ("Fixed", &self.fixed)] {
            let mut by_stage = BTreeMap::<_, Vec<_>>::new();
            for id in ids {
                by_stage.entry(stage(id.cell.variant)).or_default().push(id.cell.name());
            }
            for (stage, probes) in by_stage {
                text.wrapped(0, &format!("{title} {stage}: {}", listed(probes, 8)));
            }
        }
        self.show_causes(all, &mut text);
        self.show_unjudged(&mut text);
        self.functions.iter().for_each(|function| function.show(all, &mut text));
        if self.shader_failures > 0 {
            let shaders = counted(self.shader_failures as u64, "shader");
            text.line(format!("{shaders} crashed or hung only as a whole; see the report."));
        }
        let most = if all { usize::MAX } else { MOST_IDS };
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
        let left_out = match self.left_out {
            0 => String::new(),
            cells => format!("; {} left out", count(cells as u64)),
        };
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
        let mut groups: Vec<_> = self.changed.iter().collect();
        groups.sort_by_key(|(_, cells)| std::cmp::Reverse(cells.len()));
        let shown = if all { groups.len() } else { MOST_CAUSES };
        for &(sentence, cells) in groups.iter().take(shown) {
            text.wrapped(0, &format!("Changed: {sentence} ({})", combinations(cells.len())));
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
        let mut covered: Vec<_> = self.new_coverage.iter().map(|id| id.name()).collect();
        covered.dedup();
        covered.retain(|name| !new.contains(name) && !violating.contains(name));
        for (title, names) in [
            ("No longer run", listed(self.lost.iter().map(|id| id.probe().to_string()), 6)),
            ("Newly judged a violation, with the same bits", listed(names(&self.newly_judged), 6)),
            (
                "Newly judged no violation, with the same bits",
                listed(names(&self.no_longer_violations), 6),
            ),
            ("New coverage, not judged", listed(covered, 6)),
            ("Violations with no old result to compare, not judged", listed(violating, 6)),
            ("Flaky between two tries", listed(self.flaky.iter().map(|id| id.name()), 6)),
        ] {
            if !names.is_empty() {
                text.wrapped(0, &format!("{title}: {names}"));
            }
        }
    }

    fn versions(&self) -> Text {
        let mut text = Text::default();
        for (label, headers) in [("Old", &self.old), ("New", &self.new)] {
            let get = |key| headers.get(key).map_or("", String::as_str);
            let [device, driver, tool, level] = ["device", "driver", "tool", "level"].map(get);
            text.wrapped(0, &format!("{label}: {device}; {driver}; {tool}; level {level}"));
        }
        text
    }
}

/// The two sides of a comparison, each with what a reader must know of it.
pub fn show_sides(sides: [(&DeviceInfo, &Tool); 2], text: &mut Text) {
    for (label, (device, tool)) in ["Old", "New"].into_iter().zip(sides) {
        text.wrapped(0, &format!("{label}: {}; {}; {tool}", device.headline(), device.versions()));
    }
    let notes: BTreeSet<_> = sides.iter().filter_map(|(device, _)| device.note.as_ref()).collect();
    notes.into_iter().for_each(|note| text.wrapped(0, note));
}
