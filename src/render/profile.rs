//! A profile as a person reads it: one screen for each width.
//!
//! Every value comes with its evidence, and with how many operations do otherwise.

use super::terminal::device_block;
use super::text::{Text, listed};
use crate::float::{Format, Scalar};
use crate::report::{Behaviour, Claim, Evidence, Profile};
use crate::vocabulary::{Mode, Variant};
use crate::words::{count, counted, join};
use strum::VariantArray;

impl std::fmt::Display for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // Rounded down, so that 100% means every case.
        let share = (1e5 * self.matching as f64 / self.total.max(1) as f64).floor() / 1e3;
        write!(f, "{} of {} ({share}%)", count(self.matching), count(self.total))
    }
}

/// Each setting's name, its label, and the words for false and true.
pub const SETTINGS: [(&str, &str, [&str; 2]); 24] = [
    ("flush_inputs", "subnormal operands", ["kept", "flush"]),
    ("flush_outputs", "results flush", ["", ""]),
    ("flushed_zero", "flushed zero", ["", ""]),
    ("generated_nan", "generated NaN", ["", ""]),
    ("keep_payload", "NaN payloads", ["replaced", "pass"]),
    ("keep_nan_sign", "replaced NaN sign", ["lost", "kept"]),
    ("quiet", "signalling NaNs", ["stay", "quieted"]),
    ("nan_order", "first NaN in order", ["", ""]),
    ("signalling_wins", "signalling NaN wins", ["no", "yes"]),
    ("sub_flips_nan", "a - NaN flips sign", ["no", "yes"]),
    ("invalid_product_wins", "fma(0, inf, NaN)", ["addend", "generated"]),
    ("arithmetic_sign", "-NaN and abs(NaN)", ["bits", "arithmetic"]),
    ("neg_flips_nan", "-NaN flips sign", ["no", "yes"]),
    ("min_max_nan", "min, max with NaN", ["", ""]),
    ("min_max_zero", "min, max of zeros", ["", ""]),
    ("fused_fma", "fma", ["not fused", "fused"]),
    ("contract", "a * b + c", ["apart", "fused"]),
    ("rounding", "rounding", ["", ""]),
    ("fract_below_one", "fract reaches", ["1", "below 1"]),
    ("ordered_not_equal", "NaN != x", ["true", "false"]),
    ("narrows_twice", "f64 to f16 rounds", ["once", "twice"]),
    ("integer_overflow", "integer overflow", ["", ""]),
    ("integer_nan", "NaN to integer", ["", ""]),
    ("pack_ties", "packing ties", ["", ""]),
];

const AT_FULL_PRECISION: &str = "at full precision";

impl Claim {
    pub fn in_words(&self, format: Format) -> String {
        value_in_words(&self.setting, &self.value, format)
    }
}

pub fn value_in_words(setting: &str, value: &str, format: Format) -> String {
    let hex = |bits| Scalar::from(format).hex(bits);
    let words = SETTINGS
        .iter()
        .find(|(name, ..)| *name == setting)
        .map_or(["no", "yes"], |(_, _, words)| *words);
    match (setting, value) {
        ("generated_nan", "positive") => hex(format.quiet_nan()),
        ("generated_nan", "negative") => hex(format.quiet_nan() | format.sign_bit()),
        ("generated_nan", "all-ones") => hex(format.sign_bit() - 1),
        (_, "number-unless-signalling") => "number, or sNaN".into(),
        (_, "after-unbounded-rounding") => AT_FULL_PRECISION.into(),
        (_, "last-common") => "largest exact int".into(),
        (_, "false") => words[0].into(),
        (_, "true") => words[1].into(),
        (_, value) => value.into(),
    }
}

/// Adds a note for each value in the text that does not explain itself.
pub fn explain_values(text: &mut Text) {
    if text.0.contains(AT_FULL_PRECISION) {
        text.wrapped(0, &format!(
            "\"{AT_FULL_PRECISION}\": a result flushes if it is still subnormal once rounded to \
             as many bits as a normal number has."
        ));
    }
    if text.0.contains("first NaN in order") {
        text.wrapped(0, "\"abc\", \"bac\": the order in which the operands are searched for the NaN to pass on.");
    }
}

/// The operations that agree on one value of a setting.
pub struct Consensus<'a> {
    pub value: String,
    pub evidence: Evidence,
    pub members: Vec<(&'a Behaviour, &'a Claim)>,
}

impl Profile {
    /// The values of a setting among the operations, the commonest first.
    pub fn consensus(
        &self,
        format: Format,
        mode: Mode,
        variant: Variant,
        setting: &str,
    ) -> Vec<Consensus<'_>> {
        let mut groups: Vec<Consensus> = vec![];
        for behaviour in self
            .behaviours
            .iter()
            .filter(|b| (b.format, b.mode, b.variant) == (format, mode, variant))
        {
            let Some(claim) = behaviour.claims.iter().find(|claim| claim.setting == setting) else {
                continue;
            };
            // A conversion's NaN is of another width.
            let result = self.probes.get(&behaviour.id).map(|info| info.result.scalar);
            if setting == "generated_nan" && result != Some(format.into()) {
                continue;
            }
            let value = claim.in_words(format);
            let at = groups.iter().position(|group| group.value == value).unwrap_or_else(|| {
                groups.push(Consensus { value, evidence: Evidence::default(), members: vec![] });
                groups.len() - 1
            });
            groups[at].evidence += claim.evidence;
            groups[at].members.push((behaviour, claim));
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
        groups
    }

    /// The modes that the driver advertises for a width.
    pub fn advertised(&self, format: Format) -> String {
        let modes = Mode::VARIANTS[1..]
            .iter()
            .filter(|&&mode| self.device.float_controls.widths(mode).contains(&format));
        let list = join(modes, ", ");
        if list.is_empty() { "none".into() } else { list }
    }

    pub fn show(&self, all: bool) -> Text {
        let mut text = device_block(&self.device, &self.tool);
        for (label, evidence) in
            [("run-time", self.runtime_predicted), ("folded", self.folded_predicted)]
        {
            if evidence.total > 0 {
                text.line(format!("The fitted model predicts {evidence} fresh {label} results."));
            }
        }
        text.line(format!(
            "Nearest built-in model: {}, with {}.",
            self.nearest.model, self.nearest.predicted
        ));
        let departures = self
            .nearest
            .departures
            .iter()
            .map(|(setting, probes)| format!("{setting} ({})", join(probes, " ")));
        if all && !self.nearest.departures.is_empty() {
            text.wrapped(0, &format!("It departs from that in {}.", join(departures, ", ")));
        } else if !self.nearest.departures.is_empty() {
            let settings = counted(self.nearest.departures.len() as u64, "setting");
            text.line(format!("It departs from that in {settings}, which --all lists."));
        }
        self.show_unfit(&mut text);
        let mode =
            self.behaviours.iter().map(|behaviour| behaviour.mode).min().unwrap_or(Mode::Default);
        for &format in Format::VARIANTS
            .iter()
            .filter(|&&format| self.behaviours.iter().any(|b| b.format == format))
        {
            text.blank();
            self.show_width(format, mode, &mut text);
        }
        text.blank();
        explain_values(&mut text);
        if all {
            self.behaviours.iter().for_each(|behaviour| self.show_behaviour(behaviour, &mut text));
        } else {
            text.line("Figures are matching/total cases. +N: that many operations do otherwise.");
            text.line("--all shows every operation, mode and variant, with each exception.");
        }
        text
    }

    fn show_width(&self, format: Format, mode: Mode, text: &mut Text) {
        let basis = if self.device.emulated { " (emulated)" } else { "" };
        let title = format!("{format}, {mode} mode");
        text.heading(&format!("{title:<21}{:<30}folded{basis}", format!("run time{basis}")));
        for (setting, label, _) in SETTINGS {
            let [unfolded, folded] =
                [Variant::Runtime, self.device.folded_variant()].map(|variant| {
                    let groups = self.consensus(format, mode, variant, setting);
                    let others =
                        groups.iter().skip(1).map(|group| group.members.len()).sum::<usize>();
                    let others = if others > 0 { format!(" +{others}") } else { String::new() };
                    let cell = |group: &Consensus| {
                        format!(
                            "{:.18}{others} {}/{}",
                            group.value, group.evidence.matching, group.evidence.total
                        )
                    };
                    groups.first().map_or("-".into(), cell)
                });
            if unfolded != "-" || folded != "-" {
                text.line(format!(" {label:<19} {unfolded:<29} {folded}"));
            }
        }
        text.line(format!(" {:<19} {}", "advertised modes", self.advertised(format)));
    }

    fn show_unfit(&self, text: &mut Text) {
        for (label, folded) in [("At run time", false), ("When folded", true)] {
            let unfit = self.behaviours.iter().filter(|behaviour| {
                behaviour.variant.is_folded() == folded && !behaviour.exceptions.is_empty()
            });
            let ids = listed(unfit.map(|behaviour| behaviour.id.as_str()), 8);
            if !ids.is_empty() {
                text.wrapped(0, &format!("{label}, no rule fits every result of {ids}."));
            }
        }
    }

    fn show_behaviour(&self, behaviour: &Behaviour, text: &mut Text) {
        let Behaviour { id, variant, mode, fresh, .. } = behaviour;
        text.line(format!("{id}/{variant}/{mode}: predicts {fresh}"));
        let claim = |claim: &Claim| {
            // Values appear as a model's file spells them, and these two do not explain themselves.
            let gloss = match claim.value.as_str() {
                "after-unbounded-rounding" | "last-common" => {
                    format!(" ({})", claim.in_words(behaviour.format))
                }
                _ => String::new(),
            };
            format!(
                "{}={}{gloss} {}/{}",
                claim.setting, claim.value, claim.evidence.matching, claim.evidence.total
            )
        };
        text.wrapped(2, &join(behaviour.claims.iter().map(claim), "; "));
        for exception in &behaviour.exceptions {
            text.line(format!(
                "  no rule fits {} results ({}), such as",
                count(exception.count),
                exception.difference
            ));
            self.probes.get(id).iter().for_each(|info| {
                text.command(
                    4,
                    &info.replay(*variant, *mode, &exception.example, &self.device_arguments),
                )
            });
        }
    }
}
