//! What a run saw of the compiler itself: the rewrites that it applies, and its machine code.
//!
//! A wide run names only the probes, and a narrow one or `--all` gives a line to each.

use super::text::{Text, listed};
use crate::report::{Applied, Report, RewriteUse};
use crate::vocabulary::{Mode, Verdict};
use crate::words::{counted, join};
use strum::VariantArray;

/// The most probes of a run that counts as narrow.
const NARROW: usize = 24;

impl RewriteUse {
    pub(super) fn inputs(&self) -> String {
        if self.differs.is_empty() { "no value".into() } else { join(&self.differs, ", ") }
    }
}

impl Report {
    pub(super) fn show_compiler(&self, all: bool, text: &mut Text) {
        let is_narrow = all || self.probes.len() <= NARROW;
        let applied: Vec<_> =
            self.rewrites.iter().filter(|rewrite| rewrite.applied == Applied::Yes).collect();
        if !applied.is_empty() {
            text.blank();
            text.heading("Rewrites that the compiler applies");
        }
        if is_narrow {
            applied.iter().for_each(|rewrite| self.show_rewrite(rewrite, text));
            self.show_code(all, text);
            return;
        }
        for &mode in Mode::VARIANTS {
            for (forbidden, word) in [(false, "may"), (true, "may NOT")] {
                let group = applied.iter().filter(|rewrite| {
                    rewrite.mode == mode && (rewrite.verdict == Verdict::Violation) == forbidden
                });
                let names = listed(group.map(|rewrite| rewrite.from.name()), 6);
                if !names.is_empty() {
                    text.wrapped(2, &format!("{mode}, where it {word}: {names}"));
                }
            }
        }
    }

    fn show_rewrite(&self, rewrite: &RewriteUse, text: &mut Text) {
        let RewriteUse { from, to, mode, verdict, .. } = rewrite;
        let is_refuted = self.false_notes.iter().any(|note| note.probe == *from && note.to == *to);
        let inputs = if is_refuted { "more than its note says".into() } else { rewrite.inputs() };
        text.wrapped(
            2,
            &format!("{from} becomes {to} in {mode}: {verdict}; they differ on {inputs}"),
        );
    }

    fn show_code(&self, all: bool, text: &mut Text) {
        if !self.code.is_empty() {
            text.blank();
            text.heading("Machine code for operands that are known only at run time");
        }
        for code in self.code.iter().filter(|code| all || code.mode == self.first_mode()) {
            let infinities = if code.infinities.is_empty() {
                "no infinity".into()
            } else {
                code.infinities.join(" ")
            };
            text.wrapped(
                2,
                &format!(
                    "{} {}: {}; holds {infinities} as a literal; {}",
                    code.probe,
                    code.mode,
                    counted(code.instructions as u64, "instruction"),
                    listed(&code.float_instructions, 4)
                ),
            );
        }
    }
}
