//! A model says, as data, what a device does where the specifications leave it a choice.
//!
//! A model gives each instruction a [`Policy`] of the softfloat, by its operation, width, mode and
//! variant. The evaluator computes the reference under those policies.

use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::float::Format;
use crate::ir::{ExecutionModes, Guarantees, Instruction, Op};
use crate::softfloat::{OutputFlush, Patch, Policy};
use crate::vocabulary::{Mode, Variant};
use serde::{Deserialize, Serialize};
use std::path::Path;

macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../models/", $name, ".json")))),*] };
}

const BUILT_IN: [(&str, &str); 8] = embedded![
    "ieee",
    "canonical",
    "radv-gfx8",
    "radv-gfx9",
    "radv-gfx10",
    "radv-gfx10.3",
    "radv-gfx11",
    "radv-gfx12"
];

/// What every generation of AMD's chips shares. It is no model of any one of them.
const RADV: (&str, &str) = embedded!["radv"][0];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Model {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// A built-in model whose base and overrides come before this one's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extends: Option<String>,
    /// Departures from the `ieee` policy.
    #[serde(default)]
    pub base: Patch,
    /// Applied in order, first those that name no mode, then the mode's own overlay, then the rest.
    #[serde(default)]
    pub overrides: Vec<Override>,
}

/// A change of policy for some steps. An empty list matches everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Override {
    /// What this says about the device, in a sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The chips on which others have measured it. Without any, it rests on its source alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measured_on: Vec<String>,
    /// Whether it is about ACO's choice of instructions, and so does not hold under LLVM.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_aco: bool,
    /// The type of the operand or, for a conversion from an integer, of the result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<Format>,
    /// Matches the operation itself, and also as a step of another's formula.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<Op>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<Mode>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
    /// Whether every operand is constant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folded: Option<bool>,
    pub set: Patch,
}

impl Override {
    pub fn matches(&self, step: &Instruction, variant: Variant, mode: Mode) -> bool {
        fn admits<T: PartialEq>(list: &[T], item: T) -> bool {
            list.is_empty() || list.contains(&item)
        }
        let is_named = step.op().is_some_and(|op| self.operations.contains(&op));
        admits(&self.types, step.format())
            && (is_named || admits(&self.operations, step.origin))
            && admits(&self.modes, mode)
            && admits(&self.variants, variant)
            && self.folded.is_none_or(|folded| folded == variant.all_constant())
    }
}

impl Model {
    pub fn ieee() -> Self {
        Self::built_in("ieee").expect("ieee is built in")
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    pub fn built_in(name: &str) -> Option<Self> {
        Self::embedded(BUILT_IN.iter().find(|(known, _)| *known == name)?.1)
    }

    fn embedded(text: &str) -> Option<Self> {
        serde_json::from_str::<Self>(text)
            .expect("built-in models are part of the binary")
            .flattened()
    }

    fn flattened(mut self) -> Option<Self> {
        if let Some(name) = self.extends.take() {
            let parent =
                if name == RADV.0 { Self::embedded(RADV.1) } else { Self::built_in(&name) }?;
            self.base = parent.base.and(&self.base);
            self.overrides.splice(0..0, parent.overrides);
        }
        Some(self)
    }

    /// A built-in model by name, or a model or profile file.
    pub fn load(name: &str) -> Result<Self> {
        if let Some(model) = Self::built_in(name) {
            return Ok(model);
        }
        let path = Path::new(name);
        let known = crate::words::join(Self::names(), ", ");
        if !path.exists() {
            let hint = suggestion(name, Self::names());
            return Err(bad_input!(
                "`{}` is neither a file nor a model.{hint} The models are {known}",
                excerpt(name)
            ));
        }
        let mut fields: serde_json::Map<String, serde_json::Value> =
            crate::files::read_json(path, &["model", "profile"])?;
        let body = fields.remove("model").unwrap_or(fields.clone().into());
        let allowed = ["format", "kind", "name", "description", "extends", "base", "overrides"];
        let mut keys = body.as_object().into_iter().flat_map(|body| body.keys());
        if let Some(key) = keys.find(|key| !allowed.contains(&key.as_str())) {
            let hint = suggestion(key, allowed);
            return Err(bad_input!("{name}: a model has no field `{}`.{hint}", excerpt(key)));
        }
        let model: Self = serde_json::from_value(body)
            .map_err(|error| bad_input!("{name} is not a valid model: {error}"))?;
        model.flattened().ok_or_else(|| bad_input!("{name}: `extends` must be one of {known}"))
    }

    /// The same chip as LLVM's calling convention sets it up, and with LLVM's own operations.
    pub fn under_llc(self) -> Self {
        self.with_changes(embedded!["llc"][0].1)
    }

    /// The same chip under RADV's LLVM back end.
    pub fn under_radv_llvm(mut self) -> Self {
        self.overrides.retain(|each| !each.only_aco);
        self.with_changes(embedded!["radv-llvm"][0].1)
    }

    fn with_changes(mut self, text: &str) -> Self {
        self.overrides
            .extend(Self::embedded(text).into_iter().flat_map(|changes| changes.overrides));
        self
    }

    pub fn is_ieee(&self) -> bool {
        self.overrides.is_empty() && Policy::IEEE.with(&self.base) == Policy::IEEE
    }

    pub fn policy(&self, step: &Instruction, variant: Variant, mode: Mode) -> Policy {
        let apply = |policy: Policy, names_modes: bool| {
            let overrides =
                self.overrides.iter().filter(|each| each.modes.is_empty() != names_modes);
            let matching = overrides.filter(|each| each.matches(step, variant, mode));
            matching.fold(policy, |policy, each| policy.with(&each.set))
        };
        let mut policy = apply(Policy::IEEE.with(&self.base), false);
        let (modes, given) = (step.origin.row().modes, step.guarantees.in_mode(mode));
        if given.contains(Guarantees::FLUSH) && modes.contains(ExecutionModes::FLUSH) {
            policy.flush_inputs = true;
            policy.flush_outputs = policy.flush_outputs.max(OutputFlush::AfterRounding);
        } else if given.contains(Guarantees::PRESERVE) && modes.contains(ExecutionModes::PRESERVE) {
            (policy.flush_inputs, policy.flush_outputs) = (false, OutputFlush::Never);
        }
        if let Some(rounding) = given.rounding().filter(|_| modes.contains(ExecutionModes::RTZ)) {
            policy.rounding = rounding;
        }
        apply(policy, true)
    }
}
