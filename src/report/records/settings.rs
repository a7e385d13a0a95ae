//! A report records the tool's versions and the run's settings, which are enough to run it again.

use crate::error::{Error, bad_input};
use crate::float::Type;
use crate::vocabulary::{Cause, CellId, Level, Mode, Variant};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub foldcheck: String,
    pub wgpu: String,
    pub naga: String,
    /// Goes up whenever a release judges the same bits differently.
    #[serde(default = "first_rules")]
    pub rules: u32,
}

pub fn first_rules() -> u32 {
    1
}

impl Tool {
    pub fn this() -> Self {
        // Cargo.toml pins both exactly, and a test holds this to it.
        let stack = "31.0.1";
        Self {
            foldcheck: env!("CARGO_PKG_VERSION").into(),
            wgpu: stack.into(),
            naga: stack.into(),
            rules: crate::judge::RULES_VERSION,
        }
    }
}

impl std::fmt::Display for Tool {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "foldcheck {}, wgpu {}, naga {}", self.foldcheck, self.wgpu, self.naga)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub level: Level,
    pub seed: u64,
    pub model: String,
    pub selection: Selection,
    pub shard: Option<Shard>,
    /// A digest of the catalogue, which shards must share.
    pub catalogue: String,
    /// The arguments that choose this device again, where it is not a card.
    pub device_arguments: Vec<String>,
    /// All that a replay needs: those, a card's name, and the user's own files as they were typed.
    /// They are only ever shown, and never run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replay_arguments: Vec<String>,
}

impl Settings {
    pub fn for_replay(&self) -> &[String] {
        match &self.replay_arguments[..] {
            [] => &self.device_arguments,
            arguments => arguments,
        }
    }
}

/// An empty list selects everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Selection {
    pub filters: Vec<String>,
    /// A scalar type also selects its vectors.
    pub types: Vec<Type>,
    pub variants: Vec<Variant>,
    pub modes: Vec<Mode>,
}

/// A filter without the cause that ends a finding's id, since causes are known only afterwards.
fn without_cause(filter: &str) -> &str {
    Cause::ending(filter).and_then(|cause| filter.strip_suffix(cause.as_str())).unwrap_or(filter)
}

impl Selection {
    /// `^` stands for the start of the id.
    pub fn matches(filter: &str, cell: &str) -> bool {
        format!("^{cell}/").contains(without_cause(filter))
    }

    pub fn selects(&self, cell: &CellId) -> bool {
        let is_named = |filter: &String| Self::matches(filter, cell.as_str());
        self.admits(cell.ty, cell.variant, cell.mode)
            && (self.filters.is_empty() || self.filters.iter().any(is_named))
    }

    /// By `--type`, `--variant` and `--mode` alone.
    pub fn admits(&self, ty: Type, variant: Variant, mode: Mode) -> bool {
        let has_type =
            |wanted: &Type| *wanted == ty || (wanted.lanes == 1 && wanted.scalar == ty.scalar);
        (self.types.is_empty() || self.types.iter().any(has_type))
            && (self.variants.is_empty() || self.variants.contains(&variant))
            && (self.modes.is_empty() || self.modes.contains(&mode))
    }
}

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: u16,
    pub count: u16,
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err(bad_input!("write a shard as I/N, with I from 1 to N, such as 2/4")),
        }
    }
}
