//! A sweep's part of a report, as text.
//!
//! It says how many inputs were checked, and draws no conclusion from a sweep that was cut short.

use super::example::shown;
use super::text::Text;
use crate::float::Hex;
use crate::report::{Report, Sweep};
use crate::words::{count, counted, join};
use std::collections::BTreeMap;

fn counts<K: std::fmt::Display>(counts: &BTreeMap<K, u64>) -> String {
    join(counts.iter().map(|(key, n)| format!("{key}\u{a0}{}", count(*n))), "; ")
}

impl Sweep {
    pub(super) fn show(&self, report: &Report, all: bool, text: &mut Text) {
        let Some(info) = report.probes.get(&self.id.probe()) else { return };
        let mut row = |label: &str, value: &str| {
            let mut wrapped = Text::default();
            wrapped.labelled(&format!("  {label:<12} "), value);
            text.0 += &wrapped.0.replace('\u{a0}', " ");
        };
        let operands = |bits: &[Hex]| {
            join(
                info.operands.iter().zip(bits).map(|(param, bits)| {
                    format!("{}\u{a0}=\u{a0}{}", param.name, shown(bits, param.ty))
                }),
                ", ",
            )
        };
        row("sweep", &format!("{} ({})", info.origin.argument(), self.id));
        row(
            "checked",
            &format!(
                "{} of {} {}",
                count(self.checked),
                count(self.inputs),
                if self.sampled { "samples" } else { "inputs" }
            ),
        );
        row("digest", &self.digest);
        let Some(against) = &self.against else {
            if report.sweeps.len() == 1 {
                row("outcomes", &counts(&report.summary.outcomes));
                row("differences", &counts(&report.summary.differences));
                row("verdicts", &counts(&report.summary.verdicts));
            }
            let in_domain = if self.worst_in_domain == self.worst {
                None
            } else {
                self.worst_in_domain.as_ref()
            };
            let basis = if report.device.emulated { " (emulated)" } else { "" };
            for (label, worst) in [("worst error", self.worst.as_ref()), ("in domain", in_domain)] {
                worst.iter().for_each(|worst| {
                    row(
                        label,
                        &format!(
                            "{} ULP{basis} at {}",
                            count(worst.ulp),
                            operands(&worst.example.operands)
                        ),
                    )
                });
            }
            return;
        };
        row("against", &against.probe);
        row("result", &format!("{} disagreements", count(against.count)));
        if report.summary.approximate > 0 {
            let with_edges = against.equality.as_ref().map_or(0, |own| own.undecided);
            let inputs = counted(report.summary.approximate.max(with_edges), "input");
            row(
                "undecided",
                &format!(
                    "{inputs}, which the last bits of an approximate instruction would decide"
                ),
            );
        }
        // Samples are not neighbours, and the kinds say more than their classes or the first few do.
        let is_listed = all || !self.sampled || against.equality.is_none();
        if against.count > 0 && is_listed {
            row("classes", &counts(&against.classes));
        }

        let shown = if all { against.ranges.len() } else { 12 * usize::from(is_listed) };
        for range in against.ranges.iter().take(shown) {
            row(
                &count(range.count),
                &format!(
                    "{} {}",
                    if range.count > 1 { "from" } else { "at" },
                    operands(&range.first)
                ),
            );
            if range.count > 1 {
                row("", &format!("to {}", operands(&range.last)));
            }
        }
        if against.ranges.len() > shown && is_listed {
            row("", &format!("... --all shows {} ranges", count(against.ranges.len() as u64)));
        }
        if against.truncated && is_listed {
            row("", "The list of ranges is cut short; the counts are whole.");
        }
        if let Some(equality) = &against.equality {
            let inputs = match count(self.checked) {
                checked if self.sampled => {
                    format!("sampled, not proved: edges and {checked} random inputs")
                }
                checked => format!("exhaustive: all {checked} inputs of this sweep"),
            };
            equality.show_kinds(info, text);
            if self.checked < self.inputs {
                text.line("There is no conclusion, since the sweep was cut short.");
            } else {
                equality.show_conclusion(&inputs, &report.device, text);
            }
        }
    }
}
