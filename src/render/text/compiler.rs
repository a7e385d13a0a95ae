//! This module shows a compiler's rewrites and machine code, and how the claims of its model fared.

use super::layout::Text;
use crate::render::wording::listed;
use crate::report::{Applied, Code, Report, RewriteUse};
use crate::vocabulary::{Mode, Verdict};
use crate::words::{counted, join};
use strum::VariantArray;

/// The most probes of a run that counts as narrow.
const NARROW: usize = 24;

/// The classes of operands on which a rewrite changes the value.
pub fn changed_inputs(rewrite: &RewriteUse) -> String {
    if rewrite.differs.is_empty() { "no value".into() } else { join(&rewrite.differs, ", ") }
}

/// A wide run names only the probes, and a narrow one or `--all` gives a line to each.
pub fn show_compiler(report: &Report, all: bool, text: &mut Text) {
    let is_narrow = all || report.probes.len() <= NARROW;
    let applied: Vec<_> =
        report.run.rewrites.iter().filter(|rewrite| rewrite.applied == Applied::Yes).collect();
    if !applied.is_empty() {
        text.section("Rewrites that the compiler applies");
    }
    if is_narrow {
        applied.iter().for_each(|rewrite| show_rewrite(report, rewrite, text));
        show_code(report, all, text);
        return;
    }
    for &mode in Mode::VARIANTS {
        for (forbidden, word) in [(false, "may"), (true, "may NOT")] {
            let group = applied.iter().filter(|rewrite| {
                rewrite.mode == mode && (rewrite.verdict == Verdict::Violation) == forbidden
            });
            let names = listed(group.map(|rewrite| rewrite.from.name()), 6);
            if !names.is_empty() {
                text.detail(format!("{mode}, where it {word}: {names}"));
            }
        }
    }
}

fn show_rewrite(report: &Report, rewrite: &RewriteUse, text: &mut Text) {
    let RewriteUse { from, to, mode, verdict, .. } = rewrite;
    let is_refuted =
        report.run.false_notes.iter().any(|note| note.probe == *from && note.to == *to);
    let inputs =
        if is_refuted { "more than its note says".into() } else { changed_inputs(rewrite) };
    text.detail(format!("{from} becomes {to} in {mode}: {verdict}; they differ on {inputs}"));
}

fn show_code(report: &Report, all: bool, text: &mut Text) {
    if !report.run.code.is_empty() {
        text.section("Machine code for operands that are known only at run time");
    }
    for code in report.run.code.iter().filter(|code| all || code.mode == report.first_mode()) {
        let Code { probe, mode, infinities, .. } = code;
        let literals =
            if infinities.is_empty() { "no infinity".into() } else { infinities.join(" ") };
        let length = counted(code.instructions as u64, "instruction");
        let floats = listed(&code.float_instructions, 4);
        text.detail(format!("{probe} {mode}: {length}; holds {literals} as a literal; {floats}"));
    }
}

/// Agreement with the emulator is never called a confirmation.
pub fn show_claims(report: &Report, text: &mut Text) {
    if !report.run.claims.is_empty() {
        let basis = if report.device.emulated { ", against the emulator and no card" } else { "" };
        text.section(&format!("Claims of {}{basis}", report.settings.model));
    }
    for check in &report.run.claims {
        let status = match (check.confirming, check.refuting) {
            (0, 0) => "untested",
            (_, 0) if report.device.emulated => "agrees",
            (_, 0) => "confirmed",
            _ => "REFUTED",
        };
        let measured = match &check.measured_on[..] {
            [] => "no published measurement".into(),
            chips => format!("others measured it on {}", chips.join(", ")),
        };
        let total = check.confirming + check.refuting;
        let claim = format!("{} ({} of {total}; {measured})", check.claim, check.confirming);
        text.row(9, status, &claim);
        check.counterexample.iter().for_each(|command| text.command(12, command));
    }
}
