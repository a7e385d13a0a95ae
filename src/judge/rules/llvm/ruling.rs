//! Names the rule of LLVM's that decides one lane of a result, from the instructions behind it.

use super::rulebook::LlvmRules;
use crate::eval::Evaluator;
use crate::ir::Flags;
use crate::judge::engine::PermittedLanes;
use crate::judge::rules::{Lane, Rulebook, Ruling};
use crate::judge::set::Set;
use crate::softfloat::Policy;
use crate::vocabulary::{Difference, Rule, Verdict};

impl Rulebook for LlvmRules {
    fn permitted(&self, case: &[u64]) -> PermittedLanes {
        self.follow(case, false)
    }

    fn near(&self, case: &[u64]) -> Option<PermittedLanes> {
        self.may_be_unbounded.then(|| self.follow(case, true))
    }

    fn bounded_ruling(&self, lane: Lane, permitted: &Set) -> Ruling {
        match lane.is_in(permitted) {
            true => (Verdict::Allowed, self.permitting_rule(lane.index, lane.difference)),
            false => (Verdict::Violation, self.broken_rule(lane, permitted)),
        }
    }

    fn undefined_rule(&self) -> Rule {
        Rule::LlvmUndefined
    }

    fn accuracy_rule(&self) -> Rule {
        Rule::LlvmIeee
    }

    fn excuses_exact(&self, case: &[u64]) -> Option<Rule> {
        let all_open = |lanes: &PermittedLanes| lanes.iter().all(Result::is_err);
        let permitted = self.may_be_unbounded.then(|| self.permitted(case)).filter(all_open)?;
        self.near(case).filter(all_open).and(permitted[0].as_ref().err().copied())
    }

    fn bounds_every_defined_case(&self) -> bool {
        !self.may_be_unbounded
    }
}

impl LlvmRules {
    /// The rule that says how far a number may be from IEEE 754's, if any lets it differ at all.
    fn tolerance_rule(&self, lane: usize, difference: Difference) -> Option<Rule> {
        let freedoms = self.freedoms(lane);
        let relaxes = freedoms.flags.intersects(Flags::ARCP | Flags::CONTRACT | Flags::REASSOC);
        Some(match difference {
            Difference::ZeroSign if freedoms.flags.contains(Flags::NSZ) => Rule::LlvmFlags,
            _ if freedoms.flags.contains(Flags::LIBRARY) => Rule::OpenclFunction,
            _ if freedoms.has_amd_intrinsic => Rule::AmdgpuInstruction,
            Difference::InputFlush | Difference::OutputFlush => Rule::LlvmDenormal,
            Difference::ZeroSign => return None,
            _ if freedoms.has_fpmath => Rule::LlvmFpmath,
            _ if relaxes => Rule::LlvmFlags,
            _ if freedoms.has_muladd => Rule::LlvmMulAdd,
            _ => return None,
        })
    }

    /// Why a lane may differ from the reference in this way.
    fn permitting_rule(&self, lane: usize, difference: Difference) -> Rule {
        let freedoms = self.freedoms(lane);
        match self.tolerance_rule(lane, difference) {
            _ if freedoms.has_undef => Rule::LlvmAnyCanonical,
            _ if difference.is_of_nan_bits() => Rule::LlvmNanBits,
            Some(rule) => rule,
            None if freedoms.has_droppable => Rule::LlvmCanonicalize,
            None if freedoms.has_extreme => Rule::LlvmMinMax,
            None if freedoms.flags.intersects(Flags::RELAXING) => Rule::LlvmFlags,
            None if !self.environment.is_ieee_on_subnormals() => Rule::LlvmDenormal,
            None if freedoms.has_muladd => Rule::LlvmMulAdd,
            // All that is left open is a NaN's bits, which a bitcast or a copysign can show.
            None => Rule::LlvmNanBits,
        }
    }

    /// Why it may not, where `permitted` is what it may be.
    fn broken_rule(&self, lane: Lane, permitted: &Set) -> Rule {
        let Lane { case, index: lane, difference, ieee, .. } = lane;
        let is_computed_nan = permitted.spans().iter().any(|(first, last)| first != last);
        match difference {
            Difference::NanSign => Rule::LlvmKeepsBits,
            _ if difference.is_of_nan_bits() && is_computed_nan && permitted.spans().len() > 1 => {
                Rule::LlvmQuietNan
            }
            _ if difference.is_of_nan_bits() => Rule::LlvmKeepsBits,
            _ if !self.freedoms(lane).has_float => Rule::LlvmInteger,
            _ if let Some(rule) = self.tolerance_rule(lane, difference) => rule,
            _ if self.hangs_on_flush(ieee, case, lane) => Rule::LlvmDenormal,
            _ => Rule::LlvmIeee,
        }
    }

    fn hangs_on_flush(&self, ieee: &Evaluator, case: &[u64], lane: usize) -> bool {
        let unflushed = || ieee.adjusted(|policy| *policy = Policy::IEEE).evaluate(case)[lane];
        !self.environment.is_ieee_on_subnormals() && ieee.evaluate(case)[lane] != unflushed()
    }
}
