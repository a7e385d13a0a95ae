//! This module puts a profile's settings in words, and gathers the operations that agree on each.

use super::lists::grouped;
use crate::float::{Format, Scalar};
use crate::report::{Behaviour, Claim, Evidence, Profile};
use crate::vocabulary::{Mode, Variant};
use crate::words::join;
use itertools::Itertools;
use std::cmp::Reverse;
use strum::VariantArray;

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

pub const AT_FULL_PRECISION: &str = "at full precision";

pub fn value_in_words(setting: &str, value: &str, format: Format) -> String {
    let hex = |bits| Scalar::from(format).hex(bits);
    let known = SETTINGS.iter().find(|(name, ..)| *name == setting);
    let words = known.map_or(["no", "yes"], |(.., words)| *words);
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

/// The operations that agree on one value of a setting.
pub struct Consensus<'a> {
    pub value: String,
    pub evidence: Evidence,
    pub members: Vec<(&'a Behaviour, &'a Claim)>,
}

impl<'a> Consensus<'a> {
    pub fn probes(&self) -> impl Iterator<Item = &'a String> {
        self.members.iter().map(|(behaviour, _)| &behaviour.probe)
    }
}

impl Profile {
    /// The behaviours of one width, mode and variant.
    pub fn behaviours_in(
        &self,
        format: Format,
        mode: Mode,
        variant: Variant,
    ) -> impl Iterator<Item = &Behaviour> {
        let wanted = (format, mode, variant);
        self.behaviours
            .iter()
            .filter(move |found| (found.format, found.mode, found.variant) == wanted)
    }

    /// The values of a setting among the operations, the commonest first.
    pub fn consensus(
        &self,
        format: Format,
        mode: Mode,
        variant: Variant,
        setting: &str,
    ) -> Vec<Consensus<'_>> {
        let claims = self.behaviours_in(format, mode, variant).filter_map(|behaviour| {
            let claim = behaviour.claims.iter().find(|claim| claim.setting == setting)?;
            // A conversion's NaN is of another width.
            let result = self.probes.get(&behaviour.id).map(|info| info.result.scalar);
            (setting != "generated_nan" || result == Some(format.into()))
                .then(|| (value_in_words(setting, &claim.value, format), (behaviour, claim)))
        });
        let groups = grouped(claims).into_iter().map(|(value, members)| {
            let mut evidence = Evidence::default();
            members.iter().for_each(|(_, claim)| evidence += claim.evidence);
            Consensus { value, evidence, members }
        });
        groups.sorted_by_key(|group| Reverse(group.members.len())).collect()
    }

    /// The modes that the driver advertises for a width.
    pub fn advertised(&self, format: Format) -> String {
        let is_advertised =
            |mode: &&Mode| self.device.float_controls.widths(**mode).contains(&format);
        let list = join(Mode::VARIANTS[1..].iter().filter(is_advertised), ", ");
        if list.is_empty() { "none".into() } else { list }
    }
}
