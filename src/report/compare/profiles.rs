//! This module finds what changed between two profiles.
//!
//! A setting is compared where both sides measured it for one operation, width, mode and variant.

use crate::files::FORMAT;
use crate::float::{Format, Hex};
use crate::report::profiles::{Behaviour, Claim, Profile};
use crate::vocabulary::{Mode, ProbeId, Variant};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// One setting that went from one value to another, in some operations.
#[derive(Debug, Serialize)]
pub struct SettingChange {
    #[serde(rename = "type")]
    pub format: Format,
    pub mode: Mode,
    pub variant: Variant,
    pub setting: String,
    pub old: String,
    pub new: String,
    pub probes: Vec<ProbeId>,
    /// Present if both sides stored an example with the same operands.
    pub example: Option<SharedExample>,
}

#[derive(Debug, Serialize)]
pub struct SharedExample {
    pub probe: ProbeId,
    pub operands: Vec<Hex>,
    pub old: Hex,
    pub new: Hex,
}

#[derive(Debug, Default, Serialize)]
pub struct ProfileChanges {
    pub format: u32,
    /// How many operations, each in one width, mode and variant, both sides have or only one has.
    pub compared: usize,
    pub left_out: usize,
    /// By mode, and those in the most operations first.
    pub changed: Vec<SettingChange>,
    /// `probe/type/variant/mode`s of which some results now fit no rule, or all now fit one.
    pub now_unfit: Vec<String>,
    pub now_fit: Vec<String>,
    /// Whether the driver advertises other float controls.
    pub other_controls: bool,
}

fn shared_example(probe: &ProbeId, old: &Claim, new: &Claim) -> Option<SharedExample> {
    let old = old.example.as_ref()?;
    let new = new.example.as_ref()?;
    if old.operands != new.operands || old.bits == new.bits {
        return None;
    }
    Some(SharedExample {
        probe: probe.clone(),
        operands: new.operands.clone(),
        old: old.bits.clone()?,
        new: new.bits.clone()?,
    })
}

impl ProfileChanges {
    pub fn between(old: &Profile, new: &Profile) -> Self {
        let before: BTreeMap<_, _> =
            old.behaviours.iter().map(|then| (then.cell(), then)).collect();
        let after: BTreeSet<_> = new.behaviours.iter().map(Behaviour::cell).collect();
        let shared = after.iter().filter(|id| before.contains_key(id)).count();
        let mut changes = Self {
            format: FORMAT,
            left_out: before.len() + after.len() - 2 * shared,
            other_controls: old.device.float_controls != new.device.float_controls,
            ..Self::default()
        };
        // In the profile's order, which starts with the plainest operations.
        for now in &new.behaviours {
            let Some(then) = before.get(&now.cell()) else { continue };
            changes.compared += 1;
            match (then.exceptions.is_empty(), now.exceptions.is_empty()) {
                (true, false) => changes.now_unfit.push(now.cell().to_string()),
                (false, true) => changes.now_fit.push(now.cell().to_string()),
                _ => {}
            }
            for claim in &now.claims {
                let earlier = then.claims.iter().find(|earlier| earlier.setting == claim.setting);
                if let Some(earlier) = earlier.filter(|earlier| earlier.value != claim.value) {
                    changes.add(now, earlier, claim);
                }
            }
        }
        changes.changed.sort_by_key(|change| (change.mode, Reverse(change.probes.len())));
        changes
    }

    fn add(&mut self, behaviour: &Behaviour, old: &Claim, new: &Claim) {
        let &Behaviour { format, mode, variant, ref id, .. } = behaviour;
        let example = shared_example(id, old, new);
        let is_same = |change: &&mut SettingChange| {
            (change.format, change.mode, change.variant) == (format, mode, variant)
                && (&change.setting, &change.old, &change.new)
                    == (&new.setting, &old.value, &new.value)
        };
        if let Some(change) = self.changed.iter_mut().find(is_same) {
            change.probes.push(id.clone());
            change.example = change.example.take().or(example);
            return;
        }
        self.changed.push(SettingChange {
            format,
            mode,
            variant,
            setting: new.setting.clone(),
            old: old.value.clone(),
            new: new.value.clone(),
            probes: vec![id.clone()],
            example,
        });
    }

    pub fn fails(&self) -> bool {
        !(self.changed.is_empty() && self.now_unfit.is_empty() && self.now_fit.is_empty())
            || self.other_controls
    }
}
