//! This module shows each function's hazards, the worst first.

use super::layout::{BAD, Text, limit};
use crate::render::wording::{clipped, grouped};
use crate::report::{FunctionHazards, Hazard, HazardReport};
use crate::words::{count, counted, join, shell_words};

const MOST_HAZARDS: usize = 4;
const LONGEST_COMMAND: usize = 600;

impl Hazard {
    fn show(&self, all: bool, text: &mut Text) {
        let place = self.line.map_or(String::new(), |line| format!(" on line {line}"));
        let source = self
            .source
            .as_ref()
            .map_or(String::new(), |source| format!(": {}", clipped(source, 100)));
        let (kind, known) = (self.kind.to_string(), if self.known { " (accepted)" } else { "" });
        text.with_word(&kind, BAD, |text| text.line(format!("  {kind}{known}{place}{source}")));
        text.wrapped(4, &self.message);
        let share =
            if self.share < 0.01 { "under 1".into() } else { format!("{:.0}", 100.0 * self.share) };
        let threshold =
            self.threshold.as_ref().map_or(String::new(), |threshold| format!(", and {threshold}"));
        if !self.operands.is_empty() {
            text.wrapped(
                4,
                &format!("With {}{threshold}; in {share}% of the cases.", self.operands.join(" ")),
            );
        }
        let results = grouped(self.models.iter().map(|found| (&found.result, &found.model)));
        let results = results
            .into_iter()
            .map(|(result, models)| format!("{result} on {}", join(models, ", ")));
        if !self.models.is_empty() {
            text.wrapped(4, &format!("Models of emulated chips give {}.", join(results, "; ")));
        }
        match format!("foldcheck {}", shell_words(&self.trace)) {
            command if all || command.len() <= LONGEST_COMMAND => text.command(4, &command),
            _ => text.wrapped(4, "--all shows the command that traces it."),
        }
    }
}

impl FunctionHazards {
    fn show(&self, all: bool, text: &mut Text) {
        let name = if self.name.is_empty() {
            self.file.clone()
        } else {
            format!("{}:{}", self.file, self.name)
        };
        if let Some(why) = &self.skipped {
            return text.paragraph(format!("{name}: skipped, since {why}"));
        }
        let found = if self.hazards.is_empty() {
            "no hazard".into()
        } else {
            counted(self.hazards.len() as u64, "hazard")
        };
        text.line(format!("{name}: {found} in {}", counted(self.cases, "case")));
        let most = limit(all, MOST_HAZARDS);
        // One that fails the command is never hidden behind those that are accepted.
        let (known, new): (Vec<_>, Vec<_>) = self.hazards.iter().partition(|hazard| hazard.known);
        new.iter().chain(&known).take(most).for_each(|hazard| hazard.show(all, text));
        if self.hazards.len() > most {
            text.line("  --all shows the rest.");
        }
        if let Some(worst) = self.worst_error.as_ref().filter(|worst| worst.ulp > 0) {
            let with = if worst.operands.is_empty() {
                String::new()
            } else {
                format!(", with {}", clipped(&worst.operands.join(" "), 200))
            };
            text.detail(format!(
                "The worst error is {} ULP: {} for {}{with}.",
                count(worst.ulp),
                worst.reference,
                worst.real
            ));
        }
        self.note.iter().for_each(|note| text.detail(note));
        if self.left_out > 0 {
            text.detail(format!(
                "{} left an array, were undefined or did not end, and were not searched.",
                counted(self.left_out, "more case")
            ));
        }
        if !self.ranges.is_empty() {
            text.detail(format!("Tried: {}.", self.ranges));
        }
    }
}

impl HazardReport {
    pub fn show(&self, all: bool) -> Text {
        let mut text = Text::default();
        for function in &self.functions {
            function.show(all, &mut text);
            text.blank();
        }
        let (known, found) = (
            self.hazards().filter(|hazard| hazard.known).count() as u64,
            self.hazards().count() as u64,
        );
        let skipped =
            self.functions.iter().filter(|function| function.skipped.is_some()).count() as u64;
        let searched = counted(self.functions.len() as u64 - skipped, "function");
        let accepted =
            if known > 0 { format!(" ({} accepted)", count(known)) } else { String::new() };
        let skipped =
            if skipped > 0 { format!(", and {} skipped", count(skipped)) } else { String::new() };
        text.paragraph(format!(
            "{}{accepted} in {searched}{skipped}. This is a search, and no proof.",
            counted(found, "hazard")
        ));
        text
    }
}
