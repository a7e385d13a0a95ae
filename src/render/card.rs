//! What a card's owner is told: its NaNs and subnormals, its model's claims, and the emulator's match.
//!
//! A stand-in's results are marked as emulated, and a width that did not run as not measured.

use super::profile::Consensus;
use super::text::{Text, listed};
use crate::float::Format;
use crate::report::{ChipFacts, Comparison, Mismatch, NO_RULE, Profile, Report};
use crate::vocabulary::{Mode, Variant};
use crate::words::{count, counted, join};
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;

/// The most groups of mismatches that are shown.
const MOST_GROUPS: usize = 10;

/// One width of a profile, in one mode and variant.
struct View<'a> {
    profile: &'a Profile,
    format: Format,
    mode: Mode,
    variant: Variant,
}

fn subject(setting: &str) -> &str {
    match setting {
        "keep_payload" => "an operand's payload",
        "quiet" => "signalling NaNs",
        "generated_nan" => "new NaNs",
        "flush_inputs" => "operands",
        _ => "results",
    }
}

impl View<'_> {
    /// What multiplication does about a setting, and which operations do otherwise.
    fn clause(&self, setting: &str, words: impl Fn(&str) -> String) -> Option<String> {
        let groups = self.profile.consensus(self.format, self.mode, self.variant, setting);
        let names = |group: &Consensus| {
            group.members.iter().map(|(behaviour, _)| behaviour.probe.clone()).collect::<Vec<_>>()
        };
        let main = groups.iter().find(|group| names(group).contains(&"mul".into()))?;
        if main.value == NO_RULE {
            return Some(format!("no one rule fits {}", subject(setting)));
        }
        let others = groups.iter().filter(|group| words(&group.value) != words(&main.value));
        let except = listed(others.flat_map(names), 4);
        let except = if except.is_empty() { except } else { format!(" (but not in {except})") };
        Some(words(&main.value) + &except)
    }

    fn either(&self, setting: &str, value: &str, [yes, no]: [&str; 2]) -> Option<String> {
        self.clause(setting, |own| if own == value { yes } else { no }.into())
    }

    fn nans(&self) -> Option<String> {
        let signs = self.profile.consensus(self.format, self.mode, self.variant, "keep_nan_sign");
        let canonical = if signs.iter().any(|group| group.value == "kept") {
            "not canonical, since an operand's payload is dropped but its sign can be passed on"
        } else {
            "canonical, since any NaN operand gives one fixed NaN"
        };
        let kept = "not canonical, since an operand's payload is passed on";
        let clauses = [
            Some(self.either("keep_payload", "pass", [kept, canonical])?),
            self.either(
                "quiet",
                "stay",
                ["a signalling NaN stays signalling", "a signalling NaN is quieted"],
            ),
            self.clause("generated_nan", |bits| format!("a new NaN is {bits}")),
        ];
        Some(join(clauses.into_iter().flatten(), "; "))
    }

    fn subnormals(&self) -> Option<String> {
        let operands =
            self.either("flush_inputs", "kept", ["operands are kept", "operands count as zero"]);
        let results =
            self.either("flush_outputs", "never", ["results are kept", "results become zero"]);
        let both = join([operands, results].into_iter().flatten(), "; ");
        (!both.is_empty()).then_some(both)
    }
}

impl Profile {
    /// For each width, whether NaNs are canonical and whether subnormals survive.
    pub fn show_verdict(&self, text: &mut Text) {
        for &format in Format::VARIANTS {
            let view = |mode, variant| View { profile: self, format, mode, variant };
            let runtime = view(Mode::Default, Variant::Runtime);
            let folded = view(Mode::Default, Variant::Constant);
            let lines = [
                ("NaNs at run time", runtime.nans()),
                ("NaNs when folded", folded.nans()),
                ("Subnormals at run time", runtime.subnormals()),
                ("Subnormals when folded", folded.subnormals()),
                (
                    "Subnormals at run time in `preserve` mode",
                    view(Mode::Preserve, Variant::Runtime).subnormals(),
                ),
                (
                    "Subnormals at run time in `flush` mode",
                    view(Mode::Flush, Variant::Runtime).subnormals(),
                ),
            ];
            if lines.iter().all(|(_, words)| words.is_none()) {
                text.line(format!("{format} was not measured."));
                continue;
            }
            text.line(format!(
                "{format} arithmetic{}",
                if self.device.emulated { ", emulated" } else { "" }
            ));
            for (label, words) in lines {
                words.iter().for_each(|words| text.wrapped(2, &format!("{label}: {words}.")));
            }
        }
    }
}

impl Report {
    /// How the model's claims fared, with each one that is refuted.
    pub fn show_claims_briefly(&self, text: &mut Text) {
        let refuted: Vec<_> = self.claims.iter().filter(|check| check.refuting > 0).collect();
        let untested =
            self.claims.iter().filter(|check| check.confirming + check.refuting == 0).count();
        text.wrapped(
            0,
            &format!(
                "Of the {} of {}, {} held, {} did not and {untested} went untested.",
                counted(self.claims.len() as u64, "claim"),
                self.settings.model,
                self.claims.len() - refuted.len() - untested,
                refuted.len()
            ),
        );
        refuted.iter().for_each(|check| text.wrapped(2, &format!("Refuted: {}", check.claim)));
    }
}

impl Comparison {
    pub fn show(&self, text: &mut Text) {
        let counts = self.counts;
        let [same, close, different, others] =
            [counts.same_bits, counts.within_error, counts.different, counts.not_compared]
                .map(count);
        text.wrapped(0, &format!(
            "Against {} ({}), {same} results have the same bits, {close} are within an approximate \
             instruction's error, and {different} differ. {others} could not be compared.",
            self.emulator.name,
            self.emulator.versions()
        ));
        let mut groups = BTreeMap::<BTreeSet<_>, Vec<&Mismatch>>::new();
        for mismatch in &self.mismatches {
            groups.entry(mismatch.instructions.iter().collect()).or_default().push(mismatch);
        }
        // One instruction alone says the most, and what is folded says nothing of the emulator.
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(instructions, cells)| {
            (instructions.is_empty(), instructions.len(), std::cmp::Reverse(cells.len()))
        });
        for (instructions, cells) in groups.iter().take(MOST_GROUPS) {
            let Mismatch { cell, operands, device, emulated, .. } = cells[0];
            let name = if instructions.is_empty() {
                "No float instruction".into()
            } else {
                join(instructions, ", ")
            };
            text.wrapped(
                2,
                &format!(
                    "{name}: {}. In {cell}, {} gives {device}, and {emulated} emulated.",
                    counted(cells.iter().map(|mismatch| mismatch.count).sum(), "result"),
                    join(operands, " ")
                ),
            );
        }
        if groups.len() > MOST_GROUPS {
            text.line(format!("  emulator.json has {} more groups.", groups.len() - MOST_GROUPS));
        }
    }
}

impl ChipFacts {
    pub fn show(&self, text: &mut Text) {
        let differing = self.digests.iter().filter(|own| own.digest != own.published);
        let differing = join(differing.map(|own| format!("`{}`", own.expression)), ", ");
        let published = "what AMD published for RDNA3 and RDNA4";
        text.wrapped(
            0,
            &match &*differing {
                "" => format!("The reciprocal, roots, log2 and exp2 have just the bits of {published}."),
                _ => format!(
                    "The bits of {differing} are not {published}. That is no fault: another chip, or \
                     other instructions, may give others."
                ),
            },
        );
        for answer in &self.answers {
            if let Some(meaning) = answer.meaning {
                text.wrapped(0, &format!("This chip's {} {meaning}.", answer.instruction));
            }
        }
    }
}
