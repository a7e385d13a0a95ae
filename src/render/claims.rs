//! How each claim of a model fared against a run.
//!
//! Agreement with the emulator is never called a confirmation.

use super::text::Text;
use crate::report::Report;

impl Report {
    pub(super) fn show_claims(&self, text: &mut Text) {
        if !self.claims.is_empty() {
            text.blank();
            let basis =
                if self.device.emulated { ", against the emulator and no card" } else { "" };
            text.heading(&format!("Claims of {}{basis}", self.settings.model));
        }
        for check in &self.claims {
            let status = match (check.confirming, check.refuting) {
                (0, 0) => "untested ",
                (_, 0) if self.device.emulated => "agrees   ",
                (_, 0) => "confirmed",
                _ => "REFUTED  ",
            };
            let measured = match &check.measured_on[..] {
                [] => "no published measurement".into(),
                chips => format!("others measured it on {}", chips.join(", ")),
            };
            text.labelled(
                &format!("  {status} "),
                &format!(
                    "{} ({} of {}; {measured})",
                    check.claim,
                    check.confirming,
                    check.confirming + check.refuting
                ),
            );
            check.counterexample.iter().for_each(|command| text.command(12, command));
        }
    }
}
