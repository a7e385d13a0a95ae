//! What `eval` finds: every variant's bits beside the reference, for each case.
//!
//! Scripts read its JSON, so fields are only ever added.

use super::{ProbeInfo, Summary, Tool};
use crate::device::{DeviceInfo, Listing};
use crate::float::Hex;
use crate::vocabulary::{Blame, Difference, Mode, Outcome, Rule, Variant, Verdict};
use serde::Serialize;

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename = "eval")]
pub struct Evaluation {
    pub format: u32,
    pub names: Vec<String>,
    pub probe: ProbeInfo,
    pub model: String,
    pub tool: Tool,
    pub device: DeviceInfo,
    pub summary: Summary,
    /// With TestFloat's lines: how many expected results are not the reference's, NaN bits apart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_mismatches: Option<usize>,
    /// Why some of those were not compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_note: Option<&'static str>,
    pub cases: Vec<EvalCase>,
    /// Rewrites that the machine code shows, with `--isa`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<super::RewriteUse>,
    /// If naga's own SPIR-V for the probe is invalid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invalid_spirv: Option<super::Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Box<Against>>,
}

/// The other form of `--against`.
#[derive(Debug, Serialize)]
pub struct Against {
    pub evaluation: Evaluation,
    /// The cases on which the forms part, in the first variant and mode.
    pub count: u64,
    #[serde(flatten)]
    pub equality: super::Equality,
}

#[derive(Debug, Serialize)]
pub struct EvalCase {
    pub operands: Vec<Hex>,
    pub reference: Hex,
    /// For LLVM IR: whether the result is poison or undefined, so that `reference` binds nobody.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub poison: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_matches: Option<bool>,
    pub results: Vec<EvalResult>,
}

#[derive(Debug, Serialize)]
pub struct EvalResult {
    pub variant: Variant,
    pub mode: Mode,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<Hex>,
    /// Only where this variant and mode have another reference than the case's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ulp: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blame: Option<Blame>,
    /// For a violation, the results that the rule permits, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permitted: Option<String>,
    pub split: bool,
    /// True if the emulator cannot know the last of the `bits`.
    pub approximate: bool,
    /// On a compile-only target, what the chip's model says the unfolded form would give.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isa: Option<Box<Listing>>,
}

impl Evaluation {
    /// Whether some result is neither right nor proved wrong, or was left unexecuted by the emulator.
    pub fn is_undecided(&self) -> bool {
        let is_open = |result: &EvalResult| {
            result.verdict == Some(Verdict::Undecided)
                || result.rule == Some(Rule::NowhereNear)
                || (self.device.emulated
                    && result.variant != Variant::Undef
                    && result.outcome == Outcome::NotExecuted)
        };
        self.cases.iter().filter(|case| !case.poison).flat_map(|case| &case.results).any(is_open)
            || self.against.as_ref().is_some_and(|other| {
                other.equality.is_undecided() || other.evaluation.is_undecided()
            })
    }
}
