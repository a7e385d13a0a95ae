//! Defines what the rest of the crate may ask of a user's function, whatever its language.

use crate::float::{Format, Scalar};
use crate::ir::Oracle;
use crate::ir::{Function, Guarantees, Param};
use crate::vocabulary::Variant;

/// Values of a case's integers under which a function is known to do its work.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct IntegerPins {
    /// For each entry of a case: first of those that lie in no buffer's array, and then of all.
    pub sizes: Vec<Option<u64>>,
    pub all: Vec<Option<u64>>,
}

/// A function that reaches the compiler as the user wrote it.
pub trait UserText {
    fn text(&self) -> &str;

    /// Into how many probes its results are split.
    fn part_count(&self) -> usize;

    /// Only functions of one family can share a module.
    fn family(&self) -> Option<&'static str> {
        None
    }

    /// Why a variant would compile nothing new of it, or could not be run, if that is so.
    fn lacks_variant(&self, variant: Variant, body: &Function) -> Option<&'static str>;

    fn uses_operand(&self, _operand: usize) -> bool {
        true
    }

    /// The types that the text needs, though its instructions may not.
    fn scalars(&self) -> Vec<Scalar> {
        vec![]
    }

    /// The scalars and vectors that a name stands for, which is no operand's own and is given so many values.
    fn leaves_of(&self, name: &str, values: usize) -> Option<Vec<Param>>;

    /// The bits of the operands that need no value from the user. `given` has those of the ones that got one.
    fn defaults(&self, _given: &dyn Fn(&str) -> Option<u64>) -> Vec<(String, Vec<u64>)> {
        vec![]
    }

    fn integer_pins(&self) -> &[IntegerPins] {
        &[]
    }

    /// What its module declares at each width, which a device must offer.
    fn float_controls(&self) -> &[(Format, Guarantees)] {
        &[]
    }

    /// What a reader of its results should know of how it ran.
    fn note(&self) -> Option<&str> {
        None
    }

    /// If its invocations run together, and make one case.
    fn workgroup(&self) -> Option<&crate::ir::Workgroup> {
        None
    }

    /// Why that workgroup gives no result for a case, if it gives none.
    fn halt(&self, _case: &[u64]) -> Option<crate::ir::Halt> {
        None
    }

    /// Like [`Self::unroll`], but a result is any that some device's subgroups lead to.
    fn unroll_for_any_device(&self, params: &[Param], oracle: &mut dyn Oracle) -> Option<Function> {
        self.unroll(params, oracle)
    }

    /// Whether a loop's length depends on the operands, so that only [`Self::unroll`] gives its value.
    fn has_open_loop(&self) -> bool {
        false
    }

    /// The instructions of the one case that the oracle knows, with the conditions that were decided
    /// on the way. `None` if they are over the step limit, or if its body has blocks of its own.
    fn unroll(&self, _params: &[Param], _oracle: &mut dyn Oracle) -> Option<Function> {
        None
    }
}
