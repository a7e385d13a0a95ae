//! Defines what the rest of the crate may ask of a user's function, whatever its language.

use super::wgsl::{MaskedModule, Oracle};
use crate::float::Scalar;
use crate::ir::{Function, Param};
use crate::vocabulary::Variant;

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

    /// What knows the members of its structures, and the values that it gives to overrides.
    fn declarations(&self) -> Option<&MaskedModule> {
        None
    }

    /// The scalars and vectors that a name stands for, which is no operand's own.
    fn leaves_of(&self, name: &str) -> Option<Vec<Param>> {
        self.declarations()?.leaves_of(name)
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
