//! What changed since a baseline, as text.

use super::text::{Text, listed};
use crate::report::{Changes, stage};
use crate::terms::FindingId;
use crate::words::{count, counted};
use std::collections::{BTreeMap, BTreeSet};

impl Changes {
    /// One line on a quiet night. Otherwise the causes, the widest first, and with `all` each id.
    pub fn show_with_versions(&self, all: bool, versions: bool) -> Text {
        let mut text = if versions { self.versions() } else { Text::default() };
        self.note.iter().for_each(|note| text.wrapped(0, note));
        if self.other_device {
            let [old, new] = [&self.old, &self.new]
                .map(|headers| headers.get("device").map_or("", String::as_str));
            text.wrapped(0, &format!("These are different devices: {new} is compared with {old}."));
        }
        let left_out = match self.left_out {
            0 => String::new(),
            cells => format!("; {} left out", counted(cells as u64, "cell")),
        };
        let n = |ids: &[FindingId]| count(ids.len() as u64);
        let changed: BTreeSet<_> = self.changed.values().flatten().collect();
        if !self.fails() && self.compared == 0 {
            text.line("Nothing was compared: the two sides have no cell in common.");
        } else if !self.fails() && self.fixed.is_empty() && self.functions.is_empty() {
            text.line(format!(
                "No change: {} cells compared, {} known violations{left_out}.",
                count(self.compared as u64),
                n(&self.known_violations)
            ));
        } else {
            text.line(format!(
                "{} new violations, {} fixed; {} of {} cells changed{left_out}.",
                n(&self.new_violations),
                n(&self.fixed),
                count(changed.len() as u64),
                count(self.compared as u64)
            ));
        }
        for (title, ids) in [("New violations", &self.new_violations), ("Fixed", &self.fixed)] {
            let mut by_stage = BTreeMap::<_, Vec<_>>::new();
            for id in ids {
                by_stage.entry(stage(id.cell.variant)).or_default().push(id.cell.name());
            }
            by_stage.into_iter().for_each(|(stage, probes)| {
                text.wrapped(0, &format!("{title} {stage}: {}", listed(probes, 8)))
            });
        }
        let mut groups: Vec<_> = self.changed.iter().collect();
        groups.sort_by_key(|(_, cells)| std::cmp::Reverse(cells.len()));
        let shown = if all { groups.len() } else { 8 };
        for (sentence, cells) in groups.iter().take(shown) {
            text.wrapped(
                0,
                &format!("Changed: {sentence} ({})", counted(cells.len() as u64, "cell")),
            );
            cells.iter().filter(|_| all).for_each(|cell| text.line(format!("  {cell}")));
        }
        if groups.len() > shown {
            text.line(format!(
                "... and {} more causes; --all lists every cause and id.",
                groups.len() - shown
            ));
        }
        let unjudged = self.unjudged_violations.iter().map(|id| id.cell.name());
        for (title, names) in [
            ("No longer run", listed(self.lost.iter().map(|id| id.probe().to_string()), 6)),
            (
                "Newly judged a violation, with the same bits",
                listed(self.newly_judged.iter().map(|id| id.cell.name()), 6),
            ),
            (
                "Newly judged no violation, with the same bits",
                listed(self.no_longer_violations.iter().map(|id| id.cell.name()), 6),
            ),
            ("New coverage, not judged", listed(self.new_coverage.iter().map(|id| id.name()), 6)),
            ("Violations not in the baseline, not judged", listed(unjudged, 6)),
            ("Flaky between two tries", listed(self.flaky.iter().map(|id| id.name()), 6)),
        ] {
            if !names.is_empty() {
                text.wrapped(0, &format!("{title}: {names}"));
            }
        }
        self.functions.iter().for_each(|function| function.show(all, &mut text));
        if self.incidents > 0 {
            text.line(format!(
                "{} shaders crashed or hung only as a whole; see the report.",
                self.incidents
            ));
        }
        for (mark, ids) in [
            ("new", &self.new_violations),
            ("fixed", &self.fixed),
            ("newly judged", &self.newly_judged),
        ] {
            let most = if all { usize::MAX } else { 10 };
            ids.iter().take(most).for_each(|id| text.line(format!("  {mark:5} {id}")));
        }
        text
    }

    fn versions(&self) -> Text {
        let mut text = Text::default();
        for (label, headers) in [("Old", &self.old), ("New", &self.new)] {
            let get = |key| headers.get(key).map_or("", String::as_str);
            text.wrapped(
                0,
                &format!(
                    "{label}: {}; {}; {}; level {}",
                    get("device"),
                    get("driver"),
                    get("tool"),
                    get("level")
                ),
            );
        }
        text
    }
}
