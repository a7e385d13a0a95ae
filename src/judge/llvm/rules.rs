//! Which of LLVM's rules decides a lane of a result, going by the steps that compute that lane.

use super::FunctionContract;
use crate::judge::set::Set;
use crate::llvm::{Exit, Flags, Operation, Step};
use crate::softfloat::Policy;
use crate::vocabulary::{Difference, Rule};

/// What the steps behind one lane have among them.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    flags: Flags,
    has_float: bool,
    has_amd_intrinsic: bool,
    has_fpmath: bool,
    has_muladd: bool,
    has_extreme: bool,
    has_droppable: bool,
}

impl FunctionContract {
    fn find_traits(&self, lane: usize) -> Traits {
        let function = &self.function;
        let tested = function.blocks.iter().filter_map(|block| match block.exit {
            Exit::Switch(value, ..) => Some(value),
            _ => None,
        });
        let is_source =
            function.sources_of(tested.chain([function.outputs[lane].register]), |_| true);
        let steps = || function.steps().filter(|step| is_source[step.target]);
        let has = |test: &dyn Fn(&Step) -> bool| steps().any(test);
        Traits {
            flags: steps().map(|step| step.flags).collect(),
            has_float: has(&|step| step.from.format().or(step.to.format()).is_some()),
            has_amd_intrinsic: has(&|step| step.operation.is_amds()),
            has_fpmath: has(&|step| step.ulps > 0.0),
            has_muladd: has(&|step| step.operation == Operation::MulAdd),
            has_extreme: has(&|step| matches!(step.operation, Operation::Extreme { .. })),
            has_droppable: has(&|step| self.droppable.contains(&step.target)),
        }
    }

    fn traits(&self, lane: usize) -> Traits {
        *self.traits[lane].get_or_init(|| self.find_traits(lane))
    }

    /// The rule that says how far a number may be from IEEE 754's, if any lets it differ at all.
    fn accuracy_rule(&self, lane: usize, difference: Difference) -> Option<Rule> {
        let traits = self.traits(lane);
        let relaxes = traits.flags.intersects(Flags::ARCP | Flags::CONTRACT | Flags::REASSOC);
        Some(match difference {
            Difference::ZeroSign if traits.flags.contains(Flags::NSZ) => Rule::LlvmFlags,
            _ if traits.has_amd_intrinsic => Rule::AmdgpuInstruction,
            Difference::InputFlush | Difference::OutputFlush => Rule::LlvmDenormal,
            Difference::ZeroSign => return None,
            _ if traits.has_fpmath => Rule::LlvmFpmath,
            _ if relaxes => Rule::LlvmFlags,
            _ if traits.has_muladd => Rule::LlvmMulAdd,
            _ => return None,
        })
    }

    /// Why a lane may differ from the reference in this way.
    pub fn permitting_rule(&self, lane: usize, difference: Difference) -> Rule {
        let traits = self.traits(lane);
        match self.accuracy_rule(lane, difference) {
            _ if difference.is_of_nan_bits() => Rule::LlvmNanBits,
            Some(rule) => rule,
            None if traits.has_droppable => Rule::LlvmCanonicalize,
            None if traits.has_extreme => Rule::LlvmMinMax,
            None if traits.flags.intersects(Flags::FAST - Flags::NNAN - Flags::NINF) => {
                Rule::LlvmFlags
            }
            None if !self.environment.is_ieee_on_subnormals() => Rule::LlvmDenormal,
            None if traits.has_muladd => Rule::LlvmMulAdd,
            // All that is left open is a NaN's bits, which a bitcast or a copysign can show.
            None => Rule::LlvmNanBits,
        }
    }

    /// Why it may not, where `permitted` is what it may be.
    pub fn broken_rule(
        &self,
        case: &[u64],
        lane: usize,
        difference: Difference,
        permitted: &Set,
    ) -> Rule {
        let is_computed_nan = permitted.spans().iter().any(|(first, last)| first != last);
        match difference {
            Difference::NanSign => Rule::LlvmKeepsBits,
            _ if difference.is_of_nan_bits() && is_computed_nan && permitted.spans().len() > 1 => {
                Rule::LlvmQuietNan
            }
            _ if difference.is_of_nan_bits() => Rule::LlvmKeepsBits,
            _ if !self.traits(lane).has_float => Rule::LlvmInteger,
            _ if let Some(rule) = self.accuracy_rule(lane, difference) => rule,
            _ if self.hangs_on_flush(case, lane) => Rule::LlvmDenormal,
            _ => Rule::LlvmIeee,
        }
    }

    fn hangs_on_flush(&self, case: &[u64], lane: usize) -> bool {
        let value =
            |policies| self.function.evaluate(case, &policies).ok().map(|own| own.lanes[lane]);
        !self.environment.is_ieee_on_subnormals()
            && value(self.environment.policies()) != value([Policy::IEEE; 3])
    }
}
