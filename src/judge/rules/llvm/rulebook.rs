//! Gathers what LLVM's rules need to know of a whole function, once for all of its cases.

use super::contract::{LlvmTransfer, may_contract};
use crate::ir::{Environment, Flags, Function, Instruction, Op, ValueId};
use crate::judge::engine::{self, PermittedLanes};
use crate::vocabulary::Mode;
use std::sync::Arc;

pub struct LlvmRules {
    pub(super) function: Arc<Function>,
    pub(super) environment: Environment,
    pub(super) flags: Flags,
    /// Each `canonicalize` that LLVM may drop.
    pub(super) droppable: Vec<ValueId>,
    /// Whether there may be numbers for which it permits any result.
    pub(super) may_be_unbounded: bool,
    /// For each lane of the result.
    pub(super) freedoms: Vec<std::sync::OnceLock<Freedoms>>,
}

/// What the instructions behind one lane have among them.
#[derive(Clone, Copy, Default)]
pub struct Freedoms {
    pub flags: Flags,
    pub has_float: bool,
    pub has_amd_intrinsic: bool,
    pub has_fpmath: bool,
    pub has_muladd: bool,
    pub has_extreme: bool,
    pub has_droppable: bool,
    pub has_undef: bool,
}

/// Without those that change nothing on this instruction, and which a verdict should not cite.
fn flags_with_effect(step: &Instruction) -> Flags {
    let op = step.op().unwrap_or_default();
    let mut flags = step.flags;
    if op != Op::Div {
        flags -= Flags::ARCP;
    }
    if !may_contract(op) {
        flags -= Flags::CONTRACT;
    }
    flags
}

/// LangRef lets a `canonicalize` go if only float operations use its result, and so none of its bits
/// can be seen.
fn droppable(function: &Function) -> Vec<ValueId> {
    let canonical = function.iter().filter(|(_, step)| step.op() == Some(Op::Canonicalize));
    let mut canonical: Vec<_> = canonical.map(|(id, _)| id).collect();
    if !canonical.is_empty() {
        let lookers = function
            .applied()
            .filter(|(op, _)| matches!(op, Op::Reinterpret | Op::IsFpclass | Op::CopySign));
        let seen = lookers.flat_map(|(_, step)| &step.args).chain(&function.results).copied();
        let is_seen = function.sources_of(seen, |step, _| step.op().is_none_or(Op::keeps_bits));
        canonical.retain(|&id| !is_seen[id]);
    }
    canonical
}

impl LlvmRules {
    /// For a function whose operations are all LLVM's.
    pub fn new(function: &Arc<Function>, mode: Mode) -> Self {
        let flags = function.flags();
        Self {
            function: function.clone(),
            environment: function.environment.unwrap_or(Environment::USUAL).in_mode(mode),
            flags,
            droppable: droppable(function),
            may_be_unbounded: flags.intersects(Flags::AFN | Flags::REASSOC)
                || function.ops().any(|op| {
                    op == Op::Powi || op.is_transcendental() || op >= Op::AmdgcnTrigPreop
                })
                || flags.contains(Flags::LIBRARY),
            freedoms: vec![Default::default(); function.results.len()],
        }
    }

    pub(super) fn follow(&self, case: &[u64], expects_near: bool) -> PermittedLanes {
        let mut contract = LlvmTransfer {
            case,
            environment: self.environment,
            reassociates: self.flags.contains(Flags::REASSOC),
            has_nan_bits: false,
            expects_near,
            droppable: &self.droppable,
        };
        engine::permitted(&self.function, &mut contract)
    }

    pub(super) fn freedoms(&self, lane: usize) -> Freedoms {
        *self.freedoms[lane].get_or_init(|| {
            let function = &self.function;
            let roots = function.switches().map(|(value, _)| value).chain([function.results[lane]]);
            let is_source = function.sources_of(roots, |_, _| true);
            let steps =
                || function.iter().filter(|&(id, step)| is_source[id] && !step.args.is_empty());
            let has = |test: fn(Op) -> bool| steps().any(|(_, step)| step.op().is_some_and(test));
            Freedoms {
                flags: steps().map(|(_, step)| flags_with_effect(step)).collect(),
                has_float: function[function.results[lane]].has_float()
                    || steps().any(|(_, step)| step.has_float()),
                has_amd_intrinsic: has(Op::is_amdgcn),
                has_fpmath: steps().any(|(_, step)| step.max_error.is_some()),
                has_muladd: has(|op| op == Op::MulAdd),
                has_extreme: has(|op| op.is_extreme() && !op.is_integer()),
                has_droppable: steps().any(|(id, _)| self.droppable.contains(&id)),
                has_undef: has(|op| op == Op::CanonicalizeUndef),
            }
        })
    }

    /// Whether it has no flag, bound or denormal mode that lets it give more than one number.
    pub fn is_exact(&self) -> bool {
        let is_open = |(op, step): (Op, &Instruction)| {
            step.max_error.is_some()
                || matches!(op, Op::MulAdd | Op::CanonicalizeUndef)
                || (op.is_extreme() && !op.is_integer())
        };
        !self.flags.intersects(Flags::RELAXING)
            && !self.may_be_unbounded
            && self.environment.is_ieee_on_subnormals()
            && !self.function.applied().any(is_open)
    }
}
