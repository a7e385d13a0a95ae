//! This module shows a sweep, and draws no conclusion from one that was cut short.

use super::layout::{Text, limit};
use crate::float::Hex;
use crate::render::wording::emulated;
use crate::report::{Disagreements, ProbeInfo, Report, Sweep};
use crate::words::{count, counted, join};
use std::collections::BTreeMap;

const MOST_RANGES: usize = 12;

fn counts<K: std::fmt::Display>(counts: &BTreeMap<K, u64>) -> String {
    join(counts.iter().map(|(key, n)| format!("{key}\u{a0}{}", count(*n))), "; ")
}

/// A no-break space keeps two words on one line, and is then printed as a space.
fn row(text: &mut Text, label: &str, value: &str) {
    let mut wrapped = Text::default();
    wrapped.row(12, label, value);
    text.0 += &wrapped.0.replace('\u{a0}', " ");
}

fn operands(info: &ProbeInfo, bits: &[Hex]) -> String {
    let named = info.named_operands(bits);
    join(named.iter().map(|(name, value)| format!("{name}\u{a0}=\u{a0}{value}")), ", ")
}

pub fn show_sweep(sweep: &Sweep, report: &Report, all: bool, text: &mut Text) {
    let Some(info) = report.probes.get(&sweep.id.probe()) else { return };
    let [checked, inputs] = [sweep.checked, sweep.inputs].map(count);
    let noun = if sweep.sampled { "samples" } else { "inputs" };
    row(text, "sweep", &format!("{} ({})", info.origin.argument(), sweep.id));
    row(text, "checked", &format!("{checked} of {inputs} {noun}"));
    // Where two forms agree, there is nothing to make one of.
    if sweep.digest.contains(|digit| digit != '0') {
        row(text, "digest", &sweep.digest);
    }
    let Some(against) = &sweep.against else { return show_errors(sweep, report, info, text) };
    row(text, "against", &against.probe);
    row(text, "result", &format!("{} disagreements", count(against.count)));
    if report.summary.approximate > 0 {
        let with_edges = against.equality.as_ref().map_or(0, |equality| equality.undecided);
        let inputs = counted(report.summary.approximate.max(with_edges), "input");
        let why = "which the last bits of an approximate instruction would decide";
        row(text, "undecided", &format!("{inputs}, {why}"));
    }
    // Samples are not neighbours, and the kinds say more than their classes or the first few do.
    if all || !sweep.sampled || against.equality.is_none() {
        show_ranges(against, info, limit(all, MOST_RANGES), text);
    }
    let Some(equality) = &against.equality else { return };
    equality.show_kinds(info, text);
    if sweep.checked < sweep.inputs {
        return text.line("There is no conclusion, since the sweep was cut short.");
    }
    let inputs = match sweep.sampled {
        true => format!("sampled, not proved: edges and {checked} random inputs"),
        false => format!("exhaustive: all {checked} inputs of this sweep"),
    };
    equality.show_conclusion(&inputs, &report.device, text);
}

fn show_errors(sweep: &Sweep, report: &Report, info: &ProbeInfo, text: &mut Text) {
    if report.sweeps.len() == 1 {
        row(text, "outcomes", &counts(&report.summary.outcomes));
        row(text, "differences", &counts(&report.summary.differences));
        row(text, "verdicts", &counts(&report.summary.verdicts));
    }
    let in_domain = sweep.worst_in_domain.as_ref().filter(|_| sweep.worst_in_domain != sweep.worst);
    for (label, worst) in [("worst error", sweep.worst.as_ref()), ("in domain", in_domain)] {
        let Some(worst) = worst else { continue };
        let at = operands(info, &worst.example.operands);
        row(text, label, &format!("{} ULP{} at {at}", count(worst.ulp), emulated(&report.device)));
    }
}

fn show_ranges(against: &Disagreements, info: &ProbeInfo, most: usize, text: &mut Text) {
    if against.count > 0 {
        row(text, "classes", &counts(&against.classes));
    }
    for range in against.ranges.iter().take(most) {
        let word = if range.count > 1 { "from" } else { "at" };
        row(text, &count(range.count), &format!("{word} {}", operands(info, &range.first)));
        if range.count > 1 {
            row(text, "", &format!("to {}", operands(info, &range.last)));
        }
    }
    if against.ranges.len() > most {
        row(text, "", &format!("... --all shows {} ranges", count(against.ranges.len() as u64)));
    }
    if against.truncated {
        row(text, "", "The list of ranges is cut short; the counts are whole.");
    }
}
