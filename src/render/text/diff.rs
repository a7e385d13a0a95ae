//! This module shows what changed between two profiles, or between two files of `eval --json`.

use super::changes::left_out;
use super::layout::{GOOD, Text, limit};
use super::profile::explain_values;
use crate::device::DeviceInfo;
use crate::float::Format;
use crate::render::wording::{SETTINGS, emulated, listed, no_value, shown, value_in_words};
use crate::report::{EvalChanges, Profile, ProfileChanges, SettingChange, StoredEval, Tool, stage};
use crate::vocabulary::Variant;
use crate::words::{count, counted, join};
use std::collections::BTreeSet;

const MOST_SHOWN: usize = 10;

/// The two sides of a comparison, each with what a reader must know of it.
fn sides_block(sides: [(&DeviceInfo, &Tool); 2]) -> Text {
    let mut text = Text::default();
    for (label, (device, tool)) in ["Old", "New"].into_iter().zip(sides) {
        text.paragraph(format!("{label}: {}; {}; {tool}", device.headline(), device.versions()));
    }
    let notes: BTreeSet<_> = sides.iter().filter_map(|(device, _)| device.note.as_ref()).collect();
    notes.into_iter().for_each(|note| text.paragraph(note));
    text
}

fn show_rest(changes: usize, shown: usize, text: &mut Text) {
    if changes > shown {
        text.line(format!("... and {} more; --all lists each.", changes - shown));
    }
}

impl EvalChanges {
    pub fn show(&self, old: &StoredEval, new: &StoredEval, all: bool) -> Text {
        let mut text = sides_block([(&old.device, &old.tool), (&new.device, &new.tool)]);
        let [before, now] = [old, new].map(|side| side.probe.origin.argument());
        if before != now {
            text.paragraph(format!("These are different probes: {now} is compared with {before}."));
        }
        let compared = counted(self.compared as u64, "result");
        let left_out = left_out(self.left_out);
        if self.changed.is_empty() {
            let line = format!("No change: {compared} compared{left_out}.");
            text.with_word("No change", GOOD, |text| text.line(line));
            return text;
        }
        let changed = count(self.changed.len() as u64);
        text.heading(&format!("{changed} of {compared} changed{left_out}."));
        let most = limit(all, MOST_SHOWN);
        for change in self.changed.iter().take(most) {
            let probe = new.form(change.against);
            let expression = probe.written_out(&probe.origin.argument(), &change.operands);
            let (variant, mode) = (change.new.variant, change.new.mode);
            text.blank();
            text.paragraph(format!("`{expression}`, variant {variant}, mode {mode}"));
            for (label, side, result) in [("old", old, &change.old), ("new", new, &change.new)] {
                let mut facts = vec![match &result.bits {
                    Some(bits) => shown(bits, side.form(change.against).result),
                    None => no_value(result.outcome),
                }];
                facts.extend(result.verdict.map(|verdict| verdict.to_string()));
                facts.extend(
                    (side.device.emulated && result.bits.is_some()).then(|| "emulated".into()),
                );
                facts.extend(result.approximate.then(|| "approximate".into()));
                text.row(4, label, &join(facts, ", "));
            }
        }
        show_rest(self.changed.len(), most, &mut text);
        text
    }
}

impl ProfileChanges {
    pub fn show(&self, old: &Profile, new: &Profile, all: bool) -> Text {
        let mut text = sides_block([(&old.device, &old.tool), (&new.device, &new.tool)]);
        let combinations = counted(self.compared as u64, "combination");
        let compared = format!("{combinations} of operation, width, variant and mode");
        let left_out = left_out(self.left_out);
        if !self.fails() {
            let line = format!("No change in {compared}{left_out}.");
            text.with_word("No change", GOOD, |text| text.paragraph(line));
            return text;
        }
        let changes = counted(self.changed.len() as u64, "change");
        text.heading(&format!("{changes} of behaviour in {compared}{left_out}."));
        let [most, most_names] = if all { [usize::MAX; 2] } else { [MOST_SHOWN, 3] };
        let [old_basis, new_basis] = [old, new].map(|side| emulated(&side.device));
        for change in self.changed.iter().take(most) {
            let SettingChange { format, mode, variant, setting, .. } = change;
            let known = SETTINGS.iter().find(|(name, ..)| name == setting);
            let label = known.map_or(&**setting, |(_, label, _)| label);
            let [was, is] =
                [&change.old, &change.new].map(|value| value_in_words(setting, value, *format));
            let operands = if *variant == Variant::Uniform { " with uniform operands" } else { "" };
            let place = format!("{format} {}{operands}, {mode} mode", stage(*variant));
            let probes = listed(change.probes.iter().map(|probe| probe.name()), most_names);
            text.paragraph(format!(
                "{place}, {label}: was \"{was}\" and is now \"{is}\" in {probes}"
            ));
            let Some(example) = &change.example else { continue };
            let Some(info) = new.probes.get(&example.probe) else { continue };
            let expression = info.written_out(example.probe.name(), &example.operands);
            let (was, is) = (&example.old, &example.new);
            let bits = format!("`{expression}` was {was}{old_basis} and is now {is}{new_basis}");
            text.wrapped(4, &bits);
        }
        show_rest(self.changed.len(), most, &mut text);
        if self.changed.iter().take(most).any(|change| change.example.is_none()) {
            text.paragraph("Where no bits are shown, the two profiles store no common case.");
        }
        explain_values(&mut text);
        for (title, ids) in [
            ("Some results now fit no rule in", &self.now_unfit),
            ("Every result now fits a rule in", &self.now_fit),
        ] {
            if !ids.is_empty() {
                text.paragraph(format!("{title} {}.", listed(ids, most_names)));
            }
        }
        if self.other_controls {
            text.line("The driver advertises other float controls.");
        }
        for &format in Format::OF_SHADERS {
            let [was, is] = [old, new].map(|side| side.advertised(format));
            if was != is {
                text.detail(format!("The modes of {format} were {was} and are now {is}."));
            }
        }
        text
    }
}
