//! A whole run is cut down here to what the survey shows and a person can review.

use super::Arithmetic;
use crate::float::{Scalar, Type};
use crate::report::records::{Applied, DIFFERENCE_GROUPS, Report, RunPart};
use crate::vocabulary::{Cause, Mode, Variant, Verdict};
use std::collections::HashSet;

impl Report {
    /// Keeps the totals, every violation, and for each probe and width one example of each group
    /// of differences.
    pub(crate) fn abridge(&mut self) {
        let charted: HashSet<_> =
            self.run.classes.iter().map(|tally| tally.probe.clone()).collect();
        let variants = [Variant::Runtime, self.device.folded_variant()];
        let is_plain = |variant, mode| mode == Mode::Default && variants.contains(&variant);

        let mut seen = HashSet::new();
        let arithmetic = Arithmetic::of(self).map(|arithmetic| arithmetic.probe);
        self.findings.retain(|finding| {
            let group = DIFFERENCE_GROUPS.iter().position(|(_, differences)| {
                finding.difference.is_some_and(|difference| differences.contains(&difference))
            });
            // Ids are sorted, so a probe's narrowest type comes first.
            let is_first = group.is_some()
                && is_plain(finding.variant, finding.mode)
                && seen.insert((finding.probe.clone(), finding.ty.scalar, finding.variant, group));
            // The summary says what the device does with NaNs from these.
            let is_basic = is_plain(finding.variant, finding.mode)
                && Some(&*finding.probe) == arithmetic
                && finding.ty.lanes == 1;
            is_first
                || is_basic
                || finding.verdict >= Some(Verdict::Undecided)
                || finding.cause() == Cause::Flaky
        });

        let accused: HashSet<_> = self.violations().map(|finding| finding.cell_id()).collect();
        self.cells.retain(|cell| {
            let id = &cell.id;
            accused.contains(id) || (is_plain(id.variant, id.mode) && charted.contains(&id.probe()))
        });

        let RunPart { rewrites, code, .. } = &mut self.run;
        rewrites.retain(|rewrite| rewrite.applied == Applied::Yes && rewrite.mode <= Mode::Strict);
        code.retain(|code| {
            code.mode == Mode::Default && code.probe.ty() == Type::new(Scalar::F32, 1)
        });
        let named: HashSet<_> = self.findings.iter().map(|finding| finding.probe_id()).collect();
        self.probes.retain(|id, _| charted.contains(id) || named.contains(id));
        self.abridged = true;
        self.sort();
    }
}
