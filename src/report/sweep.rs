//! What a sweep adds to a report.

use super::finding::shown;
use super::text::Text;
use super::{Example, Report};
use crate::float::Hex;
use crate::words::{count, join};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sweep {
    /// `probe/type/variant/mode`.
    pub id: String,
    pub inputs: u64,
    /// Fewer than `inputs` if the sweep was cut short. They are the first in order.
    pub checked: u64,
    pub sampled: bool,
    /// Of every result's bits, in order.
    pub digest: String,
    /// The result furthest from the reference, flushes apart.
    pub worst: Option<Worst>,
    /// The same among results for which something is promised.
    pub worst_in_domain: Option<Worst>,
    /// The largest distance for each exponent of the first operand that is swept.
    pub ulp_by_exponent: Vec<(i32, u64)>,
    pub against: Option<Disagreements>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worst {
    /// In representable steps from the reference.
    pub ulp: u64,
    pub example: Example,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Disagreements {
    pub probe: String,
    pub count: u64,
    /// By the classes of the operands that are swept.
    pub classes: BTreeMap<String, u64>,
    /// The first 1,000. A range never spans finite values, infinities and NaNs together.
    pub ranges: Vec<InputRange>,
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InputRange {
    pub first: Vec<Hex>,
    pub last: Vec<Hex>,
    pub count: u64,
}

fn counts<K: std::fmt::Display>(counts: &BTreeMap<K, u64>) -> String {
    join(counts.iter().map(|(key, n)| format!("{key}\u{a0}{}", count(*n))), "; ")
}

impl Sweep {
    pub fn probe_id(&self) -> String {
        join(self.id.split('/').take(2), "/")
    }

    pub(super) fn show(&self, report: &Report, all: bool, text: &mut Text) {
        let Some(info) = report.probes.get(&self.probe_id()) else { return };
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
            let in_domain =
                self.worst_in_domain.as_ref().filter(|_| self.worst_in_domain != self.worst);
            for (label, worst) in [("worst error", self.worst.as_ref()), ("in domain", in_domain)] {
                worst.iter().for_each(|worst| {
                    row(
                        label,
                        &format!(
                            "{} ULP at {}",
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
        if against.count > 0 {
            row("classes", &counts(&against.classes));
        }
        let shown = if all { against.ranges.len() } else { 12 };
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
        if against.ranges.len() > shown {
            row("", &format!("... --all shows {} ranges", count(against.ranges.len() as u64)));
        }
        if against.truncated {
            row("", "The list of ranges is cut short; the counts are whole.");
        }
    }
}
