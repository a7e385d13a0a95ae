//! What `hunt` prints: each cause once, with its smallest program.

use super::text::Text;
use crate::probe::Origin;
use crate::report::{HuntedFault, Report};
use crate::words::{count, counted};

impl Report {
    fn show_hunted(&self, fault: &HuntedFault, text: &mut Text) {
        let mark = if fault.known { "known" } else { "NEW" };
        text.blank();
        text.line(format!("{mark} {}, in {}", fault.cause, counted(fault.count, "program")));
        let Some(finding) = self.findings.iter().find(|finding| finding.id == fault.finding) else {
            return;
        };
        let Some(info) = self.probes.get(&finding.probe_id()) else { return };
        if let Origin::File { text: source, .. } = &info.origin {
            source
                .lines()
                .filter(|line| line.starts_with(' '))
                .for_each(|line| text.line(format!("    {}", line.trim())));
        }
        text.wrapped(2, &format!("{}.", self.sentence(finding)));
        text.line(format!("  {}", fault.report));
    }

    /// A known fault is shown only with `all`.
    pub(super) fn show_hunt(&self, faults: &[HuntedFault], all: bool, text: &mut Text) {
        faults
            .iter()
            .filter(|fault| all || !fault.known)
            .for_each(|fault| self.show_hunted(fault, text));
        let known = faults.iter().filter(|fault| fault.known).count() as u64;
        let emulated = if self.device.emulated { " on the emulator" } else { "" };
        text.blank();
        text.wrapped(
            0,
            &format!(
                "Tried {}{emulated}, with {}. Found {}, and {} known.",
                counted(self.programs.unwrap_or(0), "program"),
                counted(self.summary.results, "result"),
                counted(faults.len() as u64 - known, "new fault"),
                count(known)
            ),
        );
        for (programs, what) in [
            (self.unconfirmed, "failed beside others, but not in a shader of their own"),
            (self.unsorted, "failed too, but there was no time to find their causes"),
        ] {
            if programs > 0 {
                text.wrapped(0, &format!("{} {what}.", counted(programs, "program")));
            }
        }
    }
}
