//! What changed between a baseline, or an older report, and a new report.

use super::selection::split_id;
use super::text::{Text, listed};
use super::{Baseline, Cell, Report};
use crate::terms::Variant;
use crate::words::{count, counted};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub format: u32,
    pub old: BTreeMap<String, String>,
    pub new: BTreeMap<String, String>,
    /// How many cells were compared.
    pub compared: usize,
    /// Findings' ids.
    pub new_violations: Vec<String>,
    pub known_violations: Vec<String>,
    pub fixed: Vec<String>,
    /// Cells' ids, under a sentence that names the cause.
    pub changed: BTreeMap<String, Vec<String>>,
    /// Cells that the old side lacks, or asked with other operands.
    pub new_coverage: Vec<String>,
    /// Violations that fail nothing: in new coverage, or beside a known one and from another seed.
    pub unjudged_violations: Vec<String>,
    /// Cells that were flaky on either side, or in a shader that crashed or hung only once.
    pub flaky: Vec<String>,
    /// Faults of shaders that belong to no cell, which no baseline can excuse.
    pub incidents: usize,
}

fn stage(variant: Variant) -> &'static str {
    match variant {
        Variant::Runtime | Variant::Uniform => "at run time",
        Variant::Literal | Variant::Override => "in naga's folder",
        Variant::Constant => "when folded",
        Variant::Undef => "with an undefined operand",
        _ => "with one constant operand",
    }
}

/// What is said of a cause that has appeared, or vanished.
fn phrase(cause: &str, appeared: bool) -> String {
    let when = if appeared { "now" } else { "no longer" };
    match cause {
        "input-flush" | "output-flush" => format!("subnormals {when} flush"),
        "nan-sign" | "nan-payload" | "nan-quieting" => {
            format!("NaN bits {when} differ from the reference")
        }
        "zero-sign" => format!("zero signs {when} differ from the reference"),
        "contraction" => format!("fusion {when} differs from the reference"),
        "rounding" | "value" => format!("values {when} differ from the reference"),
        outcome => format!("cases are {when} {outcome}"),
    }
}

fn sentences(old: &Cell, new: &Cell) -> BTreeSet<String> {
    let kinds = |cell: &Cell, appeared| {
        cell.causes.keys().map(|cause| phrase(cause, appeared)).collect::<BTreeSet<_>>()
    };
    let mut found =
        &(&kinds(new, true) - &kinds(old, true)) | &(&kinds(old, false) - &kinds(new, false));
    if found.is_empty() {
        found.insert("results differ as before, but in other bits".into());
    }
    found
}

impl Changes {
    pub fn between(old: &Baseline, report: &Report) -> Self {
        let new = Baseline::of(report);
        let (once, always): (Vec<_>, Vec<_>) =
            report.incidents.iter().partition(|incident| incident.flaky);
        let incidents =
            always.iter().filter(|incident| report.incident_ids(incident).is_empty()).count();
        let same_seed = old.header("seed") == new.header("seed");
        let mut changes = Self {
            format: crate::files::FORMAT,
            old: old.headers.clone(),
            new: new.headers.clone(),
            incidents,
            flaky: once.into_iter().flat_map(|incident| incident.cells.clone()).collect(),
            ..Self::default()
        };
        let violations = |baseline: &Baseline, cell: &str| -> BTreeSet<String> {
            baseline
                .entries
                .range(format!("{cell}/")..format!("{cell}0"))
                .map(|(id, _)| id.clone())
                .collect()
        };
        for cell in &report.cells {
            let known = old.entries.get(&cell.id).and_then(|entry| entry.cell.as_ref());
            let Some(before) = known.filter(|before| before.question == cell.question) else {
                changes.new_coverage.push(cell.id.clone());
                changes.unjudged_violations.extend(violations(&new, &cell.id));
                continue;
            };
            changes.compared += 1;
            let (was, is) = (violations(old, &cell.id), violations(&new, &cell.id));
            let flaky = before.answer == "flaky" || cell.answer == "flaky";
            let same = flaky || before.answer == cell.answer;
            changes.flaky.extend(flaky.then(|| cell.id.clone()));
            // Another seed can show a known fault under another cause, though no fixed case moved.
            let is_new = |id: &String| {
                let is_fault =
                    ["/crash", "/timeout", "/incident"].iter().any(|end| id.ends_with(end));
                !same || was.is_empty() || is_fault || (same_seed && cell.answer != "flaky")
            };
            let (fresh, unjudged): (Vec<_>, Vec<_>) = (&is - &was).into_iter().partition(is_new);
            // A violation that has only changed its cause is not fixed.
            if fresh.is_empty() && !flaky && (same_seed || !same) {
                changes.fixed.extend(&was - &is);
            }
            changes.new_violations.extend(fresh);
            changes.known_violations.extend(&is & &was);
            changes.unjudged_violations.extend(unjudged);
            if same {
                continue;
            }

            let total = |cell: &Cell| {
                cell.causes.values().fold(0, |sum: u64, count| sum.saturating_add(*count))
            };
            let crashed =
                ["crash", "timeout"].iter().any(|cause| before.causes.contains_key(*cause));
            let only_fixed =
                !was.is_empty() && is.is_empty() && (crashed || total(cell) <= total(before));
            if !was.is_disjoint(&is) {
                changes.note(&cell.id, "known violations give other answers");
            } else if !only_fixed {
                sentences(before, cell)
                    .iter()
                    .for_each(|sentence| changes.note(&cell.id, sentence));
            }
        }
        let lost = old.entries.iter().filter(|(id, entry)| {
            entry.cell.is_some() && !new.entries.contains_key(*id) && report.has_lost(id)
        });
        for (id, _) in lost {
            changes.compared += 1;
            changes.note(id, "probes no longer run");
        }
        changes
    }

    fn note(&mut self, cell: &str, what: &str) {
        let sentence = split_id(cell).map_or(what.into(), |(_, ty, variant, _)| {
            format!("{} {what} {}", ty.scalar, stage(variant))
        });
        self.changed.entry(sentence).or_default().push(cell.into());
    }

    pub fn fails(&self) -> bool {
        !self.new_violations.is_empty() || !self.changed.is_empty() || self.incidents > 0
    }

    /// One line on a quiet night. Otherwise the causes, the widest first, and with `all` each id.
    pub fn show_with_versions(&self, all: bool, versions: bool) -> Text {
        let mut text = if versions { self.versions() } else { Text::default() };
        let n = |ids: &[String]| count(ids.len() as u64);
        let changed: BTreeSet<_> = self.changed.values().flatten().collect();
        if !self.fails() && self.compared == 0 {
            text.line("Nothing was compared: the two sides have no cell in common.");
        } else if !self.fails() && self.fixed.is_empty() {
            text.line(format!(
                "No change: {} cells compared, {} known violations.",
                count(self.compared as u64),
                n(&self.known_violations)
            ));
        } else {
            text.line(format!(
                "{} new violations, {} fixed; {} of {} cells changed.",
                n(&self.new_violations),
                n(&self.fixed),
                count(changed.len() as u64),
                count(self.compared as u64)
            ));
        }
        for (title, ids) in [("New violations", &self.new_violations), ("Fixed", &self.fixed)] {
            let mut by_stage = BTreeMap::<_, Vec<_>>::new();
            ids.iter().filter_map(|id| split_id(id)).for_each(|(probe, _, variant, _)| {
                by_stage.entry(stage(variant)).or_default().push(probe)
            });
            by_stage.into_iter().for_each(|(stage, probes)| {
                text.wrapped(0, &format!("{title} {stage}: {}", listed(probes, 8)))
            });
        }
        let mut groups: Vec<_> = self.changed.iter().collect();
        groups.sort_by_key(|(_, cells)| std::cmp::Reverse(cells.len()));
        let shown = if all { groups.len() } else { 8 };
        for (sentence, cells) in groups.iter().take(shown) {
            text.wrapped(
                0,
                &format!("Changed: {sentence} ({})", counted(cells.len() as u64, "cell")),
            );
            cells.iter().filter(|_| all).for_each(|cell| text.line(format!("  {cell}")));
        }
        if groups.len() > shown {
            text.line(format!(
                "... and {} more causes; --all lists every cause and id.",
                groups.len() - shown
            ));
        }
        for (title, ids) in [
            ("New coverage, not judged", &self.new_coverage),
            ("Violations not in the baseline, not judged", &self.unjudged_violations),
            ("Flaky between two tries", &self.flaky),
        ] {
            if !ids.is_empty() {
                text.wrapped(
                    0,
                    &format!(
                        "{title}: {}",
                        listed(ids.iter().filter_map(|id| id.split('/').next()), 6)
                    ),
                );
            }
        }
        if self.incidents > 0 {
            text.line(format!(
                "{} shaders crashed or hung only as a whole; see the report.",
                self.incidents
            ));
        }
        for (mark, ids) in [("new", &self.new_violations), ("fixed", &self.fixed)] {
            let most = if all { usize::MAX } else { 10 };
            ids.iter().take(most).for_each(|id| text.line(format!("  {mark:5} {id}")));
        }
        text
    }

    fn versions(&self) -> Text {
        let mut text = Text::default();
        for (label, headers) in [("Old", &self.old), ("New", &self.new)] {
            let get = |key| headers.get(key).map_or("", String::as_str);
            text.wrapped(
                0,
                &format!(
                    "{label}: {}; {}; {}; level {}",
                    get("device"),
                    get("driver"),
                    get("tool"),
                    get("level")
                ),
            );
        }
        text
    }
}
