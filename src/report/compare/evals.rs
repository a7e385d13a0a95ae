//! This module finds what changed between two files of `eval --json`.
//!
//! Results are paired by operands, variant and mode. Bits that nothing defines are not compared.

use crate::device::DeviceInfo;
use crate::files::FORMAT;
use crate::float::Hex;
use crate::report::records::{ProbeInfo, Tool};
use crate::vocabulary::{Mode, Outcome, Variant, Verdict};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The fields of an [`crate::report::Evaluation`] that every release has written and a comparison needs.
#[derive(Deserialize)]
pub struct StoredEval {
    pub format: u32,
    pub probe: ProbeInfo,
    pub tool: Tool,
    pub device: DeviceInfo,
    cases: Vec<StoredCase>,
    against: Option<Box<OtherForm>>,
}

#[derive(Deserialize)]
struct OtherForm {
    evaluation: StoredEval,
}

#[derive(Deserialize)]
struct StoredCase {
    operands: Vec<Hex>,
    #[serde(default)]
    poison: bool,
    results: Vec<StoredResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredResult {
    pub variant: Variant,
    pub mode: Mode,
    pub outcome: Outcome,
    pub bits: Option<Hex>,
    pub verdict: Option<Verdict>,
    #[serde(default)]
    pub approximate: bool,
}

#[derive(Debug, Serialize)]
pub struct EvalChange {
    /// True for a result of the form that `--against` named.
    pub against: bool,
    pub operands: Vec<Hex>,
    pub old: StoredResult,
    pub new: StoredResult,
}

#[derive(Debug, Serialize)]
pub struct EvalChanges {
    pub format: u32,
    /// How many results both sides have, and how many only one has.
    pub compared: usize,
    pub left_out: usize,
    pub changed: Vec<EvalChange>,
}

type ResultKey<'a> = (bool, &'a [Hex], Mode, Variant);

impl StoredEval {
    /// The probe of the first form, or of the one that `--against` named.
    pub fn form(&self, against: bool) -> &ProbeInfo {
        match &self.against {
            Some(other) if against => &other.evaluation.probe,
            _ => &self.probe,
        }
    }

    /// Each result, and whether its bits mean anything.
    fn results(&self) -> BTreeMap<ResultKey<'_>, (&StoredResult, bool)> {
        let other = self.against.iter().map(|other| (true, &other.evaluation));
        let mut results = BTreeMap::new();
        for (against, form) in [(false, self)].into_iter().chain(other) {
            for case in &form.cases {
                for result in &case.results {
                    let is_defined = !case.poison && result.variant != Variant::Undef;
                    let key = (against, &case.operands[..], result.mode, result.variant);
                    results.insert(key, (result, is_defined));
                }
            }
        }
        results
    }
}

impl EvalChanges {
    pub fn between(old: &StoredEval, new: &StoredEval) -> Self {
        let before = old.results();
        let after = new.results();
        let mut compared = 0;
        let mut changed = vec![];
        for (key, &(new, is_defined)) in &after {
            let Some(&(old, was_defined)) = before.get(key) else { continue };
            compared += 1;
            if old.outcome != new.outcome || (was_defined && is_defined && old.bits != new.bits) {
                let &(against, operands, ..) = key;
                let (old, new) = (old.clone(), new.clone());
                changed.push(EvalChange { against, operands: operands.into(), old, new });
            }
        }
        let left_out = before.len() + after.len() - 2 * compared;
        Self { format: FORMAT, compared, left_out, changed }
    }
}
