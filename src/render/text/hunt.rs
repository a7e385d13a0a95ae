//! This module shows what `hunt` found: each cause once, with its smallest program.

use super::layout::Text;
use crate::probe::Origin;
use crate::render::wording::{listing_note, sentence_of};
use crate::report::{Harm, HuntedFault, Report};
use crate::words::{count, counted, join};

fn show_hunted(report: &Report, fault: &HuntedFault, text: &mut Text) {
    let mark = match (fault.earlier, fault.known) {
        (true, _) => "earlier",
        (_, true) => "known",
        _ => "NEW",
    };
    text.blank();
    let harm = fault.harm.map_or("", |harm| match harm {
        Harm::WrongValue => ": a wrong value on ordinary operands",
        Harm::LastBits => ": wrong last bits on ordinary operands",
        Harm::Crash => ": a crash",
        Harm::Special => ": wrong with an infinity, a NaN or a subnormal",
        Harm::ZeroSign => ": the wrong sign of zero",
    });
    text.line(format!("{mark} {}, in {}{harm}", fault.cause, counted(fault.count, "program")));
    let Some(finding) = report.findings.iter().find(|finding| finding.id == fault.finding) else {
        return;
    };
    let Some(info) = report.probe_of(finding) else { return };
    if let Origin::File { text: source, .. } = &info.origin {
        let function = source
            .lines()
            .skip_while(|line| !line.ends_with('{'))
            .filter(|line| !line.starts_with("declare"));
        function.for_each(|line| text.line(format!("    {line}")));
    }
    text.detail(format!("{}.", sentence_of(report, finding)));
    report.known_as(finding).into_iter().for_each(|known| text.detail(listing_note(known)));
    text.line(format!("  {}", fault.report));
}

/// The worst come first. One that the file of known faults accepts is shown only with `all`.
pub fn show_hunt(report: &Report, faults: &[HuntedFault], all: bool, text: &mut Text) {
    for fault in faults.iter().filter(|fault| all || !fault.is_accepted() || fault.earlier) {
        show_hunted(report, fault, text);
    }
    let faults: Vec<_> = faults.iter().filter(|fault| !fault.earlier).collect();
    let known = faults.iter().filter(|fault| fault.known).count() as u64;
    let emulated = if report.device.emulated { " on the emulator" } else { "" };
    text.blank();
    text.paragraph(format!(
        "Tried {}{emulated}, with {}. Found {}, and {} known.",
        counted(report.hunt.programs.unwrap_or(0), "program"),
        counted(report.summary.results, "result"),
        counted(faults.len() as u64 - known, "new fault"),
        count(known)
    ));
    for (programs, what) in [
        (report.hunt.untested, "gave no result, as when a compiler refuses one"),
        (report.hunt.undecided, "had a result that only a real chip could judge"),
        (report.hunt.in_both, "failed on both builds, which is not reported"),
        (report.hunt.unconfirmed, "failed beside others, but not alone"),
        (report.hunt.unsorted, "failed too late for a cause to be found"),
    ] {
        if programs > 0 {
            text.paragraph(format!("{} {what}.", counted(programs, "program")));
        }
    }
    if !report.hunt.unsupported.is_empty() {
        let names = join(&report.hunt.unsupported, ", ");
        text.paragraph(format!("These operations cannot be run here: {names}."));
    }
    report.hunt.unexecuted.iter().for_each(|why| text.paragraph(format!("Not executed: {why}.")));
    if report.hunt.unexplained() > 0 {
        text.paragraph(
            "The failures with no cause are in the hunt's file `unexplained`, which `hunt` and \
             `check` take.",
        );
    }
}
