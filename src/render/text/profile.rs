//! This module shows a profile, with one screen for each width.
//!
//! Every value comes with its evidence, and with how many operations do otherwise.

use super::blocks::device_block;
use super::layout::Text;
use crate::float::Format;
use crate::render::wording::{
    AT_FULL_PRECISION, Consensus, SETTINGS, emulated, listed, value_in_words,
};
use crate::report::{Behaviour, Claim, Evidence, Exception, Nearest, Profile};
use crate::vocabulary::{Mode, Variant};
use crate::words::{count, counted, join};
use itertools::Itertools;

impl std::fmt::Display for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // Rounded down, so that 100% means every case.
        let share = (1e5 * self.matching as f64 / self.total.max(1) as f64).floor() / 1e3;
        write!(f, "{} of {} ({share}%)", count(self.matching), count(self.total))
    }
}

/// Adds a note for each value in the text that does not explain itself.
pub fn explain_values(text: &mut Text) {
    if text.0.contains(AT_FULL_PRECISION) {
        text.paragraph(format!(
            "\"{AT_FULL_PRECISION}\": a result flushes if it is still subnormal once rounded to \
             as many bits as a normal number has."
        ));
    }
    if text.0.contains("first NaN in order") {
        text.paragraph("\"abc\", \"bac\": the order in which the operands are searched for the NaN to pass on.");
    }
}

impl Profile {
    pub fn show(&self, all: bool) -> Text {
        let mut text = device_block(&self.device, &self.tool);
        for (label, evidence) in
            [("run-time", self.runtime_predicted), ("folded", self.folded_predicted)]
        {
            if evidence.total > 0 {
                text.line(format!("The fitted model predicts {evidence} fresh {label} results."));
            }
        }
        let Nearest { model, predicted, departures } = &self.nearest;
        text.line(format!("Nearest built-in model: {model}, with {predicted}."));
        if all && !departures.is_empty() {
            let each = departures
                .iter()
                .map(|(setting, probes)| format!("{setting} ({})", join(probes, " ")));
            text.paragraph(format!("It departs from that in {}.", join(each, ", ")));
        } else if !departures.is_empty() {
            let settings = counted(departures.len() as u64, "setting");
            text.line(format!("It departs from that in {settings}, which --all lists."));
        }
        self.show_unfit(&mut text);
        let mode =
            self.behaviours.iter().map(|behaviour| behaviour.mode).min().unwrap_or(Mode::Default);
        for format in self.behaviours.iter().map(|behaviour| behaviour.format).sorted().dedup() {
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
        let basis = emulated(&self.device);
        let title = format!("{format}, {mode} mode");
        text.heading(&format!("{title:<21}{:<30}folded{basis}", format!("run time{basis}")));
        for (setting, label, _) in SETTINGS {
            let cell = |variant| {
                let groups = self.consensus(format, mode, variant, setting);
                let [Consensus { value, evidence, .. }, others @ ..] = &groups[..] else {
                    return "-".into();
                };
                let others: usize = others.iter().map(|group| group.members.len()).sum();
                let others = if others > 0 { format!(" +{others}") } else { String::new() };
                format!("{value:.18}{others} {}/{}", evidence.matching, evidence.total)
            };
            let [unfolded, folded] = [Variant::Runtime, self.device.folded_variant()].map(cell);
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
                text.paragraph(format!("{label}, no rule fits every result of {ids}."));
            }
        }
    }

    fn show_behaviour(&self, behaviour: &Behaviour, text: &mut Text) {
        let Behaviour { id, variant, mode, fresh, .. } = behaviour;
        text.line(format!("{id}/{variant}/{mode}: predicts {fresh}"));
        let claim = |Claim { setting, value, evidence, .. }: &Claim| {
            // Values appear as a model's file spells them, and these two do not explain themselves.
            let gloss = match value.as_str() {
                "after-unbounded-rounding" | "last-common" => {
                    format!(" ({})", value_in_words(setting, value, behaviour.format))
                }
                _ => String::new(),
            };
            format!("{setting}={value}{gloss} {}/{}", evidence.matching, evidence.total)
        };
        text.detail(join(behaviour.claims.iter().map(claim), "; "));
        for Exception { difference, count: results, example } in &behaviour.exceptions {
            text.line(format!(
                "  no rule fits {} results ({difference}), such as",
                count(*results)
            ));
            if let Some(info) = self.probes.get(id) {
                text.command(4, &info.replay(*variant, *mode, example, &self.device_arguments));
            }
        }
    }
}
