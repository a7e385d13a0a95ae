//! This module tells a card's owner of its NaNs and subnormals, and how the emulator matches it.
//!
//! A stand-in's results are marked as emulated, and a width that did not run as not measured.

use super::layout::Text;
use crate::float::Format;
use crate::render::wording::{Consensus, listed};
use crate::report::{ChipFacts, Comparison, Mismatch, NO_RULE, Profile};
use crate::vocabulary::{Mode, Variant};
use crate::words::{count, counted, join};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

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
        let main = groups.iter().find(|group| group.probes().any(|probe| probe == "mul"))?;
        if main.value == NO_RULE {
            return Some(format!("no one rule fits {}", subject(setting)));
        }
        let others = groups.iter().filter(|group| words(&group.value) != words(&main.value));
        let except = listed(others.flat_map(Consensus::probes), 4);
        let except = if except.is_empty() { except } else { format!(" (but not in {except})") };
        Some(words(&main.value) + &except)
    }

    fn either(&self, setting: &str, value: &str, [yes, no]: [&str; 2]) -> Option<String> {
        self.clause(setting, |found| if found == value { yes } else { no }.into())
    }

    fn nans(&self) -> Option<String> {
        let signs = self.profile.consensus(self.format, self.mode, self.variant, "keep_nan_sign");
        let canonical = if signs.iter().any(|group| group.value == "kept") {
            "not canonical, since an operand's payload is dropped but its sign can be passed on"
        } else {
            "canonical, since any NaN operand gives one fixed NaN"
        };
        let kept = "not canonical, since an operand's payload is passed on";
        let payload = self.either("keep_payload", "pass", [kept, canonical])?;
        let signalling = ["a signalling NaN stays signalling", "a signalling NaN is quieted"];
        let quiet = self.either("quiet", "stay", signalling);
        let new = self.clause("generated_nan", |bits| format!("a new NaN is {bits}"));
        Some(join([Some(payload), quiet, new].into_iter().flatten(), "; "))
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
        for &format in Format::OF_SHADERS {
            let view = |mode, variant| View { profile: self, format, mode, variant };
            let runtime = view(Mode::Default, Variant::Runtime);
            let folded = view(Mode::Default, Variant::Constant);
            let in_mode = |mode| view(mode, Variant::Runtime).subnormals();
            let lines = [
                ("NaNs at run time", runtime.nans()),
                ("NaNs when folded", folded.nans()),
                ("Subnormals at run time", runtime.subnormals()),
                ("Subnormals when folded", folded.subnormals()),
                ("Subnormals at run time in `preserve` mode", in_mode(Mode::Preserve)),
                ("Subnormals at run time in `flush` mode", in_mode(Mode::Flush)),
            ];
            if lines.iter().all(|(_, words)| words.is_none()) {
                text.line(format!("{format} was not measured."));
                continue;
            }
            let basis = if self.device.emulated { ", emulated" } else { "" };
            text.line(format!("{format} arithmetic{basis}"));
            for (label, words) in lines {
                words.iter().for_each(|words| text.detail(format!("{label}: {words}.")));
            }
        }
    }
}

impl Comparison {
    pub fn show(&self, text: &mut Text) {
        let counts = self.counts;
        let [same, close, different, others] =
            [counts.same_bits, counts.within_error, counts.different, counts.not_compared]
                .map(count);
        text.paragraph(format!(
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
            (instructions.is_empty(), instructions.len(), Reverse(cells.len()))
        });
        for (instructions, cells) in groups.iter().take(MOST_GROUPS) {
            let Mismatch { cell, operands, device, emulated, .. } = cells[0];
            let name = if instructions.is_empty() {
                "No float instruction".into()
            } else {
                join(instructions, ", ")
            };
            text.detail(format!(
                "{name}: {}. In {cell}, {} gives {device}, and {emulated} emulated.",
                counted(cells.iter().map(|mismatch| mismatch.count).sum(), "result"),
                join(operands, " ")
            ));
        }
        if groups.len() > MOST_GROUPS {
            text.line(format!("  emulator.json has {} more groups.", groups.len() - MOST_GROUPS));
        }
    }
}

impl ChipFacts {
    pub fn show(&self, text: &mut Text) {
        let differing = self.digests.iter().filter(|digest| digest.digest != digest.published);
        let differing = join(differing.map(|digest| format!("`{}`", digest.expression)), ", ");
        let published = "what AMD published for RDNA3 and RDNA4";
        text.paragraph(match &*differing {
            "" => {
                format!("The reciprocal, roots, log2 and exp2 have just the bits of {published}.")
            }
            _ => format!(
                "The bits of {differing} are not {published}. That is no fault: another chip, or \
                 other instructions, may give others."
            ),
        });
        for answer in &self.answers {
            if let Some(meaning) = answer.meaning {
                text.paragraph(format!("This chip's {} {meaning}.", answer.instruction));
            }
        }
    }
}
