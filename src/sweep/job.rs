//! What one sweep asks.

use crate::model::Model;
use crate::operands::{Source, Space};
use crate::probe::Probe;
use crate::terms::{Mode, Variant};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most inputs for a variant that compiles or dispatches each case by itself.
pub const MOST_BATCHED: u64 = 1 << 16;
/// Enough to repay setting up a task's columns.
pub const BLOCKS_A_TASK: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct SweepJob {
    pub probe: Arc<Probe>,
    /// Another form over the same operands, and how the user named it.
    pub against: Option<(Probe, String)>,
    pub variant: Variant,
    pub mode: Mode,
    pub model: Model,
    pub space: Space,
}

impl SweepJob {
    /// Whether one shader can make all of the operands that vary.
    pub fn streams(&self) -> bool {
        let is_pinned = |operand| {
            self.space.fields[self.probe.lanes_of(operand)]
                .iter()
                .all(|field| matches!(field.source, Source::Pinned(_)))
        };
        let mut forms =
            [&*self.probe].into_iter().chain(self.against.as_ref().map(|(other, _)| other));
        !forms.any(Probe::needs_subgroups)
            && (self.variant == Variant::Runtime
                || self.variant.constant_operand().is_some_and(is_pinned))
    }
}
