//! Findings, their examples, and what is needed to show and replay one.

use crate::float::{Hex, Type};

use crate::probe::{Case, Origin, Param, Probe};
use crate::vocabulary::{
    Blame, Cause, CellId, Difference, FailOn, FindingId, Mode, Outcome, ProbeId, Rule, Variant,
    Verdict,
};
use crate::words::{join, shell_word};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Results that share a cause, such as one kind of difference from the reference, or a crash.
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
    pub difference: Option<Difference>,
    /// The worst verdict among the results, which is the example's.
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rule: Option<Rule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) blame: Option<Blame>,
    /// How many results share the cause.
    pub count: u64,
    /// How many of them differ from the unfolded result.
    pub splits: u64,
    /// How many of them are violations.
    pub violations: u64,
    /// How many of them can be neither passed nor proved wrong.
    #[serde(default, skip_serializing_if = "super::summary::is_zero")]
    pub(crate) undecided: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_ulp: Option<u64>,
    /// For a violation: whether its example also fails in a shader of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) held_alone: Option<bool>,
    /// True if the example is none of the cases that a baseline pins, since none of those is as bad.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unpinned: bool,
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
        let is_unexplained = self.verdict == Some(Verdict::Unexplained);
        rule.fails(
            self.violations,
            self.splits,
            is_unexplained,
            differs && self.variant != Variant::Undef,
        )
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Example {
    pub operands: Vec<Hex>,
    pub reference: Hex,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bits: Option<Hex>,
    /// The unfolded result, if it is different. On a compile-only target it is a prediction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Hex>,
    /// True if the emulator cannot know the last of the `bits`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub approximate: bool,
    /// For a violation, the results that the rule permits, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permitted: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProbeInfo {
    pub origin: Origin,
    #[serde(rename = "type")]
    pub ty: Type,
    pub operands: Vec<Param>,
    pub result: Type,
}

impl ProbeInfo {
    pub fn new(probe: &Probe, origin: Origin) -> Self {
        Self { origin, ty: probe.ty, operands: probe.params.clone(), result: probe.result() }
    }

    /// An example's operands as a case.
    pub fn case(&self, example: &Example) -> crate::error::Result<Case> {
        let values = self
            .operands
            .iter()
            .zip(&example.operands)
            .map(|(param, bits)| Ok(bits.value(param.ty)?.bits().to_vec()));
        values.collect::<Result<Vec<_>, _>>().map(|values| values.concat())
    }

    /// The arguments that name the probe and give it these operands.
    pub fn arguments(&self, operands: &[Hex], mode: Mode) -> Vec<String> {
        let operand = |(param, bits): (&Param, &Hex)| match self.origin {
            Origin::Expression(_) if param.ty != self.ty => {
                format!("{}:{}={bits}", param.name, param.ty)
            }
            _ => format!("{}={bits}", param.name),
        };
        let mut words = vec![self.origin.argument()];
        words.extend(self.operands.iter().zip(operands).map(operand));
        if self.ty.to_string() != "f32" {
            words.extend(["--type".into(), self.ty.to_string()]);
        }
        if mode != Mode::Default {
            words.extend(["--mode".into(), mode.to_string()]);
        }
        words
    }

    pub fn replay(
        &self,
        variant: Variant,
        mode: Mode,
        example: &Example,
        device: &[String],
    ) -> String {
        let mut words = self.arguments(&example.operands, Mode::Default);
        words.extend(["--variant".into(), variant.to_string()]);
        if mode != Mode::Default {
            words.extend(["--mode".into(), mode.to_string()]);
        }
        format!(
            "foldcheck eval {}",
            join(words.iter().chain(device).map(|word| shell_word(word)), " ")
        )
    }
}
