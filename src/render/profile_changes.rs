//! What changed between two profiles, as text.
//!
//! A setting is named as a profile's table names it, with old and new bits where both sides have them.

use super::changes::show_sides;
use super::profile::{SETTINGS, explain_values, value_in_words};
use super::text::{GOOD, Text, listed};
use crate::float::Format;
use crate::report::{Profile, ProfileChanges, stage};
use crate::vocabulary::Variant;
use crate::words::{count, counted};
use strum::VariantArray;

const MOST_SHOWN: usize = 10;

impl ProfileChanges {
    pub fn show(&self, old: &Profile, new: &Profile, all: bool) -> Text {
        let mut text = Text::default();
        show_sides([(&old.device, &old.tool), (&new.device, &new.tool)], &mut text);
        let compared = format!(
            "{} of operation, width, variant and mode",
            counted(self.compared as u64, "combination")
        );
        let left_out = match self.left_out {
            0 => String::new(),
            operations => format!("; {} left out", count(operations as u64)),
        };
        if !self.fails() {
            let line = format!("No change in {compared}{left_out}.");
            text.with_word("No change", GOOD, |text| text.wrapped(0, &line));
            return text;
        }
        let changes = counted(self.changed.len() as u64, "change");
        text.heading(&format!("{changes} of behaviour in {compared}{left_out}."));
        let [most, most_names] = if all { [usize::MAX; 2] } else { [MOST_SHOWN, 3] };
        let [old_basis, new_basis] =
            [old, new].map(|side| if side.device.emulated { " (emulated)" } else { "" });
        for change in self.changed.iter().take(most) {
            let known = SETTINGS.iter().find(|(name, ..)| *name == change.setting);
            let label = known.map_or(&*change.setting, |(_, label, _)| label);
            let [was, is] = [&change.old, &change.new]
                .map(|value| value_in_words(&change.setting, value, change.format));
            let operands =
                if change.variant == Variant::Uniform { " with uniform operands" } else { "" };
            text.wrapped(
                0,
                &format!(
                    "{} {}{operands}, {} mode, {label}: was \"{was}\" and is now \"{is}\" in {}",
                    change.format,
                    stage(change.variant),
                    change.mode,
                    listed(change.probes.iter().map(|probe| probe.name()), most_names)
                ),
            );
            let Some(example) = &change.example else { continue };
            let Some(info) = new.probes.get(&example.probe) else { continue };
            text.wrapped(
                4,
                &format!(
                    "`{}` was {}{old_basis} and is now {}{new_basis}",
                    info.written_out(example.probe.name(), &example.operands),
                    example.old,
                    example.new
                ),
            );
        }
        if self.changed.len() > most {
            text.line(format!("... and {} more; --all lists each.", self.changed.len() - most));
        }
        if self.changed.iter().take(most).any(|change| change.example.is_none()) {
            text.wrapped(0, "Where no bits are shown, the two profiles store no common case.");
        }
        explain_values(&mut text);
        for (title, ids) in [
            ("Some results now fit no rule in", &self.now_unfit),
            ("Every result now fits a rule in", &self.now_fit),
        ] {
            if !ids.is_empty() {
                text.wrapped(0, &format!("{title} {}.", listed(ids, most_names)));
            }
        }
        if self.other_controls {
            text.line("The driver advertises other float controls.");
        }
        for &format in Format::VARIANTS {
            let [was, is] = [old, new].map(|side| side.advertised(format));
            if was != is {
                text.wrapped(2, &format!("The modes of {format} were {was} and are now {is}."));
            }
        }
        text
    }
}
