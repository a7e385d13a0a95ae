//! What `hunt` prints: each cause once, with its smallest program.

use super::text::Text;
use crate::probe::Origin;
use crate::report::{HuntedFault, Report};
use crate::words::{count, counted, join};

impl Report {
    fn show_hunted(&self, fault: &HuntedFault, text: &mut Text) {
        let mark = match (fault.earlier, fault.known) {
            (true, _) => "earlier",
            (_, true) => "known",
            _ => "NEW",
        };
        text.blank();
        text.line(format!("{mark} {}, in {}", fault.cause, counted(fault.count, "program")));
        let Some(finding) = self.findings.iter().find(|finding| finding.id == fault.finding) else {
            return;
        };
        let Some(info) = self.probes.get(&finding.probe_id()) else { return };
        if let Origin::File { text: source, .. } = &info.origin {
            let function = source.lines().skip_while(|line| !line.ends_with('{'));
            function.for_each(|line| text.line(format!("    {line}")));
        }
        text.wrapped(2, &format!("{}.", self.sentence(finding)));
        text.line(format!("  {}", fault.report));
    }

    /// A known fault is shown only with `all`.
    pub(super) fn show_hunt(&self, faults: &[HuntedFault], all: bool, text: &mut Text) {
        faults
            .iter()
            .filter(|fault| all || !fault.known || fault.earlier)
            .for_each(|fault| self.show_hunted(fault, text));
        let faults: Vec<_> = faults.iter().filter(|fault| !fault.earlier).collect();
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
            (self.untested, "gave no result, as when a compiler refuses one"),
            (self.undecided, "had a result that only a real chip could judge"),
            (self.unconfirmed, "failed beside others, but not alone"),
            (self.unsorted, "failed too late for a cause to be found"),
        ] {
            if programs > 0 {
                text.wrapped(0, &format!("{} {what}.", counted(programs, "program")));
            }
        }
        if !self.unsupported.is_empty() {
            let names = join(&self.unsupported, ", ");
            text.wrapped(0, &format!("These operations cannot be run here: {names}."));
        }
        self.unexecuted.iter().for_each(|why| text.wrapped(0, &format!("Not executed: {why}.")));
        if self.unexplained() > 0 {
            text.wrapped(
                0,
                "The failures with no cause are in the hunt's file `unexplained`, which `hunt` and \
                 `check` take.",
            );
        }
    }
}
