//! Findings, their examples, and what is needed to show and replay one.

use crate::float::{Hex, Type, describe};
use crate::probe::{Origin, Param, Probe};
use crate::terms::{Blame, Difference, FailOn, Mode, Outcome, Rule, Variant, Verdict};
use crate::words::join;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Results that share a cause: a difference, a split or an outcome.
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) max_ulp: Option<u64>,
    /// For a violation: whether its example was one again in a shader of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) held_alone: Option<bool>,
    pub(crate) example: Example,
}

impl Finding {
    pub(crate) fn probe_id(&self) -> String {
        format!("{}/{}", self.probe, self.ty)
    }

    pub(crate) fn fails(&self, rule: FailOn) -> bool {
        let differs = self.outcome == Outcome::NotWritten
            || self.difference.is_some_and(|difference| difference != Difference::None);
        rule.fails(self.violations, self.splits, differs && self.variant != Variant::Undef)
    }

    pub(crate) fn cause(&self) -> &str {
        self.id.rsplit('/').next().unwrap_or_default()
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

/// Bits, value and class or, from a damaged file, the text as it stands.
pub fn shown(hex: &Hex, ty: Type) -> String {
    hex.value(ty).map_or_else(|_| hex.to_string(), |value| describe(&value))
}

impl ProbeInfo {
    pub fn new(probe: &Probe, origin: Origin) -> Self {
        Self { origin, ty: probe.ty, operands: probe.params.clone(), result: probe.result() }
    }

    pub fn replay(
        &self,
        variant: Variant,
        mode: Mode,
        example: &Example,
        device: &[String],
    ) -> String {
        let operand = |(param, bits): (&Param, &Hex)| match self.origin {
            Origin::Expression(_) if param.ty != self.ty => {
                format!("{}:{}={bits}", param.name, param.ty)
            }
            _ => format!("{}={bits}", param.name),
        };
        let mut words = vec![self.origin.argument()];
        words.extend(self.operands.iter().zip(&example.operands).map(operand));
        words.extend(
            (self.ty.to_string() != "f32")
                .then(|| ["--type".into(), self.ty.to_string()])
                .into_iter()
                .flatten(),
        );
        words.extend(["--variant".into(), variant.to_string()]);
        words.extend(
            (mode != Mode::Default)
                .then(|| ["--mode".into(), mode.to_string()])
                .into_iter()
                .flatten(),
        );
        let quoted = words.iter().chain(device).map(|word| {
            let word = crate::error::printable(word);
            // shlex also quotes `=` and `,`, which mean nothing to a shell in an argument.
            let is_plain = !word.is_empty()
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "=,:._-".contains(c));
            if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into() }
        });
        format!("foldcheck eval {}", join(quoted, " "))
    }

    /// A label and a described value for each operand and each result of an example.
    pub fn lines(&self, example: &Example) -> Vec<(String, String)> {
        let operands = self
            .operands
            .iter()
            .zip(&example.operands)
            .map(|(param, bits)| (param.name.clone(), shown(bits, param.ty)));
        let results = [
            ("reference", Some(&example.reference)),
            ("got", example.bits.as_ref()),
            ("unfolded", example.runtime.as_ref()),
        ];
        let results = results
            .into_iter()
            .filter_map(|(label, bits)| Some((label.into(), shown(bits?, self.result))));
        operands
            .chain(results)
            .chain(example.note.clone().map(|note| ("note".into(), note)))
            .collect()
    }
}
