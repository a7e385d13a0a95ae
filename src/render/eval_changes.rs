//! What changed between two files of `eval --json`, as text.
//!
//! Each changed result has its old bits beside its new, marked if they are emulated.

use super::changes::show_sides;
use super::example::{no_value, shown};
use super::text::{GOOD, Text};
use crate::report::{EvalChanges, StoredEval};
use crate::words::{count, counted, join};

const MOST_SHOWN: usize = 10;

impl EvalChanges {
    pub fn show(&self, old: &StoredEval, new: &StoredEval, all: bool) -> Text {
        let mut text = Text::default();
        show_sides([(&old.device, &old.tool), (&new.device, &new.tool)], &mut text);
        let [before, now] = [old, new].map(|side| side.probe.origin.argument());
        if before != now {
            text.wrapped(
                0,
                &format!("These are different probes: {now} is compared with {before}."),
            );
        }
        let compared = counted(self.compared as u64, "result");
        let left_out = match self.left_out {
            0 => String::new(),
            results => format!("; {} left out", count(results as u64)),
        };
        if self.changed.is_empty() {
            let line = format!("No change: {compared} compared{left_out}.");
            text.with_word("No change", GOOD, |text| text.line(line));
            return text;
        }
        text.heading(&format!(
            "{} of {compared} changed{left_out}.",
            count(self.changed.len() as u64)
        ));
        let most = if all { usize::MAX } else { MOST_SHOWN };
        for change in self.changed.iter().take(most) {
            let probe = new.form(change.against);
            let expression = probe.written_out(&probe.origin.argument(), &change.operands);
            text.blank();
            text.wrapped(
                0,
                &format!(
                    "`{expression}`, variant {}, mode {}",
                    change.new.variant, change.new.mode
                ),
            );
            for (label, side, result) in [("old", old, &change.old), ("new", new, &change.new)] {
                let mut facts = vec![match &result.bits {
                    Some(bits) => shown(bits, side.form(change.against).result),
                    None => no_value(result.outcome),
                }];
                facts.extend(result.verdict.map(|verdict| verdict.to_string()));
                if side.device.emulated && result.bits.is_some() {
                    facts.push("emulated".into());
                }
                if result.approximate {
                    facts.push("approximate".into());
                }
                text.labelled(&format!("  {label}  "), &join(facts, ", "));
            }
        }
        if self.changed.len() > most {
            text.line(format!("... and {} more; --all lists each.", self.changed.len() - most));
        }
        text
    }
}
