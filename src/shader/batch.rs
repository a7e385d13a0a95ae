//! Defines a batch, which is the probes and cases that go into one shader.

use crate::float::Format;
use crate::ir::Case;
use crate::lang::llvm::FunctionText;
use crate::probe::Probe;
use crate::search::halves;
use crate::vocabulary::{CaseResult, Mode, Variant};
use foldhash::{HashMap, HashMapExt, HashSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// What goes into one shader.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub variant: Variant,
    pub mode: Mode,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub probe: Arc<Probe>,
    pub cases: Vec<Case>,
}

/// For each part of a batch, a result for each case.
pub type BatchResults = Vec<Vec<CaseResult>>;

impl Batch {
    pub fn of(probe: &Arc<Probe>, variant: Variant, mode: Mode, cases: Vec<Case>) -> Self {
        Self { variant, mode, parts: vec![Part { probe: probe.clone(), cases }] }
    }

    pub fn formats(&self) -> BTreeSet<Format> {
        self.parts.iter().flat_map(|part| part.probe.formats()).collect()
    }

    /// Those of its probes that are users' LLVM IR, which never shares a batch with WGSL.
    pub fn functions(&self) -> impl Iterator<Item = &FunctionText> {
        self.parts.iter().filter_map(Part::function)
    }

    pub fn compiles_functions_apart(&self) -> bool {
        self.parts.first().is_some_and(|part| part.probe.traits().compiles_functions_apart)
    }

    pub(super) fn has_subgroups(&self) -> bool {
        self.parts.iter().any(|part| part.probe.needs_subgroups())
    }

    /// Whether each row of loaded operands takes a whole workgroup, and not one invocation.
    pub fn is_by_workgroup(&self) -> bool {
        self.variant == Variant::Uniform
            || self.parts.iter().any(|part| part.probe.workgroup().is_some())
            || (self.has_subgroups() && !self.variant.all_constant())
    }

    pub fn halves(&self) -> [Self; 2] {
        halves(&self.parts).map(|parts| Self { parts: parts.into(), ..*self })
    }

    /// Each part as a separate batch.
    pub fn singly(&self) -> impl Iterator<Item = Self> {
        self.parts.iter().map(|part| Self { parts: vec![part.clone()], ..*self })
    }
}

/// A part's cases, split into what the compiler sees and what is loaded.
pub struct Instances {
    /// For each copy of the probe's code, a case that holds its constants.
    pub copies: Vec<usize>,
    /// For each invocation, a case that holds its loaded operands.
    pub rows: Vec<usize>,
    /// For each case, its copy and its row.
    pub places: Vec<(usize, usize)>,
}

pub fn is_constant(variant: Variant, operand: usize) -> bool {
    variant.all_constant() || variant.constant_operand() == Some(operand)
}

/// Each word that a variant loads, in order: its entry of a case, and its lowest bit there.
pub fn loaded_words(probe: &Probe, variant: Variant) -> impl Iterator<Item = (usize, u32)> {
    let is_loaded = move |&operand: &usize| {
        !is_constant(variant, operand) && (variant, operand) != (Variant::Undef, 0)
    };
    (0..probe.params.len()).filter(is_loaded).flat_map(|operand| {
        let shifts = (0..probe.params[operand].ty.scalar.width()).step_by(32);
        probe.lanes_of(operand).cartesian_product(shifts)
    })
}

impl Part {
    /// The user's LLVM IR, if llc gets that.
    pub fn function(&self) -> Option<&FunctionText> {
        self.probe.source.llvm()
    }
    /// The entries of a case that the compiler sees.
    fn constant_lanes(&self, variant: Variant) -> std::ops::Range<usize> {
        match variant.constant_operand() {
            Some(operand) => self.probe.lanes_of(operand),
            None if variant.all_constant() => 0..self.probe.inputs().count(),
            None => 0..0,
        }
    }

    pub(super) fn instances(&self, variant: Variant) -> Instances {
        let mut found = Instances { copies: vec![], rows: vec![], places: vec![] };
        let constant = self.constant_lanes(variant);
        let mut copies = HashMap::new();
        let mut rows = HashMap::with_capacity(self.cases.len());
        for (index, case) in self.cases.iter().enumerate() {
            let first_seen = |list: &mut Vec<usize>| {
                list.push(index);
                list.len() - 1
            };
            let seen = &case[constant.clone()];
            let loaded = (&case[..constant.start], &case[constant.end..]);
            let copy = *copies.entry(seen).or_insert_with(|| first_seen(&mut found.copies));
            let row = *rows.entry(loaded).or_insert_with(|| first_seen(&mut found.rows));
            found.places.push((copy, row));
        }
        found
    }

    /// How many times the probe's code is compiled.
    pub fn copies(&self, variant: Variant) -> usize {
        let constant = self.constant_lanes(variant);
        self.cases.iter().map(|case| &case[constant.clone()]).collect::<HashSet<_>>().len()
    }
}
