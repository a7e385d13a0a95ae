//! How a report was made: the tool's versions and the run's settings, enough to run it again.

use super::selection::{Selection, Shard};
use crate::vocabulary::Level;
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
        if self.replay_arguments.is_empty() {
            &self.device_arguments
        } else {
            &self.replay_arguments
        }
    }
}
