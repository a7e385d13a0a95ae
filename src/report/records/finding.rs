//! A finding counts the results of one cell that share a cause, and keeps one as an example.

use super::summary::is_zero;
use crate::float::{Hex, Type};
use crate::vocabulary::{
    Blame, Cause, CellId, Difference, FailOn, FindingId, Mode, Outcome, ProbeId, Rule, Variant,
    Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// Results that share a cause, such as one kind of difference from the reference, or a crash.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// `probe/type/variant/mode/cause`, the same for every seed, shard and driver.
    pub id: String,
    /// The probe's name.
    pub probe: String,
    #[serde(rename = "type")]
    pub(crate) ty: Type,
    /// How the operands reached the probe.
    pub variant: Variant,
    /// The float controls that the shader declared.
    pub mode: Mode,
    /// Whether there was a value.
    pub outcome: Outcome,
    /// How the values differ from the reference, if there are values.
    #[serialize_always]
    pub difference: Option<Difference>,
    /// The worst verdict among the results, which is the example's.
    #[serialize_always]
    pub verdict: Option<Verdict>,
    pub(crate) rule: Option<Rule>,
    pub(crate) blame: Option<Blame>,
    /// How many results share the cause.
    pub count: u64,
    /// How many of them differ from the unfolded result.
    pub splits: u64,
    /// How many of them are violations.
    pub violations: u64,
    /// How many of them can be neither passed nor proved wrong.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) undecided: u64,
    pub(crate) max_ulp: Option<u64>,
    /// For a violation: whether its example also fails in a shader of its own.
    pub(crate) held_alone: Option<bool>,
    /// True if the example is none of the cases that a baseline pins, since none of those is as bad.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unpinned: bool,
    /// For a function from a file or a hunt: the name of the known fault that explains it.
    pub(crate) listed: Option<String>,
    pub(crate) example: Example,
}

impl Finding {
    pub(crate) fn probe_id(&self) -> ProbeId {
        ProbeId::new(&self.probe, self.ty)
    }

    pub(crate) fn cell_id(&self) -> CellId {
        self.probe_id().cell(self.variant, self.mode)
    }

    /// The public field `id`, taken apart.
    pub(crate) fn finding_id(&self) -> FindingId {
        self.cell_id().finding(self.cause())
    }

    pub(crate) fn fails(&self, rule: FailOn) -> bool {
        let differs = self.outcome == Outcome::NotWritten
            || self.difference.is_some_and(|difference| difference != Difference::None);
        let is_defined = self.variant != Variant::Undef;
        let is_unexplained = self.verdict == Some(Verdict::Unexplained);
        rule.fails(self.violations, self.splits, is_unexplained, differs && is_defined)
    }

    /// The `--fail-on` under which a hunt's finding fails.
    pub(crate) fn least_fail_on(&self) -> FailOn {
        if self.violations > 0 { FailOn::Violation } else { FailOn::Unexplained }
    }

    /// Whether it keeps its probe from passing, though it is not proved wrong.
    pub(crate) fn is_undecided(&self) -> bool {
        self.undecided > 0
    }

    pub(crate) fn cause(&self) -> Cause {
        Cause::ending(&self.id).unwrap_or(Cause::Outcome(self.outcome))
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Example {
    pub operands: Vec<Hex>,
    pub reference: Hex,
    pub bits: Option<Hex>,
    /// The unfolded result, if it is different. On a compile-only target it is a prediction.
    pub runtime: Option<Hex>,
    /// True if the emulator cannot know the last of the `bits`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub approximate: bool,
    /// For a violation, the results that the rule permits, in words.
    pub permitted: Option<String>,
    pub note: Option<String>,
}

/// The differences from the reference in five broad groups. Each but `none` is in exactly one.
pub const DIFFERENCE_GROUPS: [(&str, &[Difference]); 5] = [
    ("subnormals flush", &[Difference::InputFlush, Difference::OutputFlush]),
    (
        "NaN sign, payload or quieting",
        &[Difference::NanSign, Difference::NanPayload, Difference::NanQuieting],
    ),
    ("sign of zero", &[Difference::ZeroSign]),
    ("rounding or fusion", &[Difference::Rounding, Difference::Contraction]),
    ("another value", &[Difference::Value]),
];
