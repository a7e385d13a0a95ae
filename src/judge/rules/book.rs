//! Defines the trait that every rulebook implements.

use crate::eval::Evaluator;
use crate::judge::engine::PermittedLanes;
use crate::judge::set::{Permitted, Set};
use crate::vocabulary::{CaseResult, Difference, Rule, Verdict};

/// The specification that a device is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    /// WGSL alone: for what a front end folds, and for all that a browser does.
    Wgsl,
    /// WGSL, tightened by Vulkan's float controls and loosened by the SPIR-V that naga picks.
    Vulkan,
    /// The same on a device with float_controls2, where each mode but `default` declares
    /// FPFastMathDefault with no flag.
    VulkanControls2,
    Llvm,
}

pub type Ruling = (Verdict, Rule);

/// One lane of a result that is not the reference's.
#[derive(Clone, Copy)]
pub struct Lane<'a> {
    pub case: &'a [u64],
    pub index: usize,
    pub got: u64,
    /// How it differs from what `ieee` gives.
    pub difference: Difference,
    pub ieee: &'a Evaluator,
}

impl Lane<'_> {
    pub fn is_in(&self, set: &Set) -> bool {
        let function = &self.ieee.function;
        set.contains(function[function.results[0]].to().rank(self.got))
    }
}

/// For one function, in one mode.
pub trait Rulebook: Send + Sync {
    fn permitted(&self, case: &[u64]) -> PermittedLanes;

    /// The same if each operation that has no error bound is still near its true value. `None` if there is none.
    fn near(&self, case: &[u64]) -> Option<PermittedLanes>;

    /// The rule under which an undefined operand promises nothing.
    fn undefined_rule(&self) -> Rule {
        Rule::Undefined
    }

    /// The rule under which a case proves nothing, if the reference gives it no value.
    fn open_rule(&self, is_poison: bool) -> Rule {
        if is_poison { Rule::LlvmPoison } else { Rule::LlvmUndefined }
    }

    /// The verdict on a lane that [`Self::permitted`] bounds, whether or not it is in that set.
    fn bounded_ruling(&self, lane: Lane, permitted: &Set) -> Ruling;

    /// The same for any lane.
    fn ruling(&self, lane: Lane, permitted: &Permitted) -> Ruling {
        use Rule::{LlvmApproximate, LlvmFlags, LlvmIntrinsic, OutsideDomain};
        let is_far =
            |near: PermittedLanes| near[lane.index].as_ref().is_ok_and(|set| !lane.is_in(set));
        match permitted {
            Err(Rule::Untraceable) => (Verdict::Unexplained, Rule::Untraceable),
            Err(OutsideDomain | LlvmApproximate | LlvmIntrinsic | LlvmFlags)
                if self.near(lane.case).is_some_and(is_far) =>
            {
                (Verdict::Unexplained, Rule::NowhereNear)
            }
            Err(rule) => (Verdict::Unspecified, *rule),
            Ok(set) => self.bounded_ruling(lane, set),
        }
    }

    /// The rule of the function's least exact operation.
    fn accuracy_rule(&self) -> Rule;

    /// The rule under which the reference's bits prove nothing, since no others would have been wrong.
    fn excuses_exact(&self, _case: &[u64]) -> Option<Rule> {
        None
    }

    /// Whether that is known without asking [`Self::permitted`] of each.
    fn bounds_every_defined_case(&self) -> bool {
        false
    }

    /// The verdict on a result that was not stored.
    fn not_written(&self, _case: &[u64], _: &CaseResult) -> Ruling {
        (Verdict::Violation, self.accuracy_rule())
    }

    /// What each reading of the rules permits, the most generous first.
    fn readings(&self, case: &[u64]) -> Vec<PermittedLanes> {
        vec![self.permitted(case)]
    }
}
