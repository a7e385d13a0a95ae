//! `eval` gives every variant's bits beside the reference, for each case.

use crate::device::{DeviceInfo, Listing};
use crate::float::Hex;
use crate::report::records::{Equality, Finding, ProbeInfo, RewriteUse, Summary, Tool};
use crate::vocabulary::{Blame, Difference, Mode, Outcome, Rule, Variant, Verdict};
use serde::Serialize;
use serde_with::skip_serializing_none;

#[skip_serializing_none]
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
    pub expected_mismatches: Option<usize>,
    /// Why some of those were not compared.
    pub expected_note: Option<&'static str>,
    pub cases: Vec<EvalCase>,
    /// Rewrites that the machine code shows, with `--isa`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<RewriteUse>,
    /// If naga's SPIR-V for the probe is invalid.
    pub invalid_spirv: Option<Finding>,
    pub against: Option<Box<Against>>,
}

/// The other form of `--against`.
#[derive(Debug, Serialize)]
pub struct Against {
    pub evaluation: Evaluation,
    /// The cases on which the forms part, in the first variant and mode.
    pub count: u64,
    #[serde(flatten)]
    pub equality: Equality,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct EvalCase {
    pub operands: Vec<Hex>,
    pub reference: Hex,
    /// For LLVM IR: whether the result is poison or undefined, so that `reference` binds nobody.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub poison: bool,
    /// What a device may give at run time in the first mode, in words.
    pub permitted: Option<String>,
    pub expected: Option<Hex>,
    pub expected_matches: Option<bool>,
    pub results: Vec<EvalResult>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct EvalResult {
    pub variant: Variant,
    pub mode: Mode,
    pub outcome: Outcome,
    pub bits: Option<Hex>,
    /// Only where this variant and mode have another reference than the case's.
    pub reference: Option<Hex>,
    pub difference: Option<Difference>,
    pub ulp: Option<u64>,
    pub verdict: Option<Verdict>,
    pub rule: Option<Rule>,
    pub section: Option<&'static str>,
    pub blame: Option<Blame>,
    /// For a violation, the results that the rule permits, in words.
    pub permitted: Option<String>,
    pub split: bool,
    /// True if the emulator cannot know the last of the `bits`.
    pub approximate: bool,
    /// On a compile-only target, what the chip's model says the unfolded form would give.
    pub predicted: Option<Hex>,
    pub note: Option<String>,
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
