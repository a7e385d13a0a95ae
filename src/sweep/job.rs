//! Says what one sweep is to run: its forms, variant, mode, model and inputs.

use crate::model::Model;
use crate::operands::{Field, Space};
use crate::probe::Probe;
use crate::vocabulary::{Mode, Variant};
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
    /// Whether any two NaNs count as equal in that comparison.
    pub ignores_nan_bits: bool,
    pub variant: Variant,
    pub mode: Mode,
    pub model: Model,
    pub space: Space,
}

impl SweepJob {
    /// One form at run time, in `default` mode and against the `ieee` model.
    pub fn new(probe: Arc<Probe>, space: Space) -> Self {
        Self {
            probe,
            against: None,
            ignores_nan_bits: false,
            variant: Variant::Runtime,
            mode: Mode::Default,
            model: Model::ieee(),
            space,
        }
    }

    pub fn other(&self) -> Option<&Probe> {
        self.against.as_ref().map(|(other, _)| other)
    }

    pub fn forms(&self) -> impl Iterator<Item = &Probe> {
        [&*self.probe].into_iter().chain(self.other())
    }

    /// Whether some form has blocks or an open loop, and so is called a batch at a time however
    /// many its inputs are.
    pub fn is_called(&self) -> bool {
        self.forms().any(|form| form.has_control_flow()) && self.variant == Variant::Runtime
    }

    /// The format of results that are equal if both are NaNs.
    pub fn equal_nans(&self) -> Option<crate::float::Format> {
        if self.ignores_nan_bits { self.probe.result().scalar.format() } else { None }
    }

    /// Whether one shader can make all of the operands that vary.
    pub fn streams(&self) -> bool {
        let is_pinned =
            |operand| self.space.fields[self.probe.lanes_of(operand)].iter().all(Field::is_pinned);
        !self.forms().any(|form| form.needs_subgroups() || form.has_control_flow())
            && (self.variant == Variant::Runtime
                || self.variant.constant_operand().is_some_and(is_pinned))
    }
}
