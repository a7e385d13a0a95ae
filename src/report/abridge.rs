//! Cutting a whole run down to what the survey shows and a person can review.

use super::terminal::HABITS;
use super::{Applied, Report, split_id};
use crate::terms::{Mode, Variant, Verdict};
use std::collections::HashSet;

impl Report {
    /// Keeps the totals, every violation, and one example of each habit of each probe and width.
    pub(crate) fn abridge(&mut self) {
        let charted: HashSet<_> = self.classes.iter().map(|tally| tally.probe.clone()).collect();
        let variants = [Variant::Runtime, self.folded_variant()];
        let is_plain = |variant, mode| mode == Mode::Default && variants.contains(&variant);

        let mut habits = HashSet::new();
        self.findings.retain(|finding| {
            let habit = HABITS.iter().position(|(_, differences)| {
                finding.difference.is_some_and(|difference| differences.contains(&difference))
            });
            // Ids are sorted, so a probe's narrowest type comes first.
            let is_first = habit.is_some()
                && is_plain(finding.variant, finding.mode)
                && habits.insert((
                    finding.probe.clone(),
                    finding.ty.scalar,
                    finding.variant,
                    habit,
                ));
            is_first || finding.verdict >= Some(Verdict::Unexplained) || finding.cause() == "flaky"
        });

        let accused: HashSet<_> = self
            .violations()
            .filter_map(|finding| Some(finding.id.rsplit_once('/')?.0.to_string()))
            .collect();
        self.cells.retain(|cell| {
            accused.contains(&cell.id)
                || split_id(&cell.id).is_some_and(|(probe, ty, variant, mode)| {
                    is_plain(variant, mode) && charted.contains(&format!("{probe}/{ty}"))
                })
        });

        self.rewrites
            .retain(|rewrite| rewrite.applied == Applied::Yes && rewrite.mode <= Mode::Strict);
        self.code.retain(|code| code.mode == Mode::Default && code.probe.ends_with("/f32"));
        let named: HashSet<_> = self.findings.iter().map(|finding| finding.probe_id()).collect();
        self.probes.retain(|id, _| charted.contains(id) || named.contains(id));
        self.abridged = true;
        self.sort();
    }
}
