//! Names the stage of the compiler that is at fault, by comparing folded with unfolded results.

use super::verdict::Judgement;
use crate::float::Scalar;
use crate::vocabulary::{Blame, CaseResult, FrontEnd, Outcome, Rule, Variant, Verdict};

/// What the unfolded forms gave for the same operands.
#[derive(Clone, Copy)]
pub struct Controls<'a> {
    /// The type of the result's lanes.
    pub scalar: Scalar,
    pub front_end: FrontEnd,
    pub runtime: Option<&'a CaseResult>,
    /// The probe with its own constants and repeated operands hidden from the compiler.
    pub opaque: Option<&'a CaseResult>,
    /// Nothing was executed, so there is a value only where the compiler made one.
    pub only_constants: bool,
    /// In one of naga's variants: its IR holds a sound constant, and the device gave something else.
    pub is_drivers_doing: bool,
}

impl Controls<'_> {
    pub fn splits(&self, variant: Variant, actual: &CaseResult) -> bool {
        let runtime =
            self.runtime.filter(|runtime| runtime.bits().is_some() && actual.bits().is_some());
        variant.is_folded()
            && runtime.is_some_and(|runtime| !runtime.may_equal(actual, self.scalar))
    }
}

pub fn blame(
    variant: Variant,
    actual: &CaseResult,
    judgement: &Judgement,
    controls: Controls,
) -> Option<Blame> {
    let departs = |control: Option<&CaseResult>| {
        control.is_some_and(|control| !control.may_equal(actual, controls.scalar))
    };
    let is_fault =
        matches!(judgement.outcome, Outcome::Crash | Outcome::Timeout | Outcome::BadCode);
    let is_right = actual.bits() == Some(judgement.reference);
    Some(match variant {
        _ if matches!(
            judgement.outcome,
            Outcome::Unsupported | Outcome::NotExecuted | Outcome::InternalError
        ) =>
        {
            return None;
        }
        // When the folded result is the reference's, it is the unfolded one that strays.
        _ if is_right && controls.splits(variant, actual) && judgement.rule.is_none() => {
            Blame::Runtime
        }
        _ if controls.is_drivers_doing => Blame::DriverFolding,
        Variant::Literal | Variant::Override => controls.front_end.blame(),
        _ if is_fault && matches!(variant, Variant::Runtime | Variant::Uniform) => Blame::Runtime,
        _ if judgement.rule.is_some_and(Rule::is_nagas_choice) => Blame::NagaSpirv,
        Variant::Undef => Blame::DriverFolding,
        Variant::Constant | Variant::Specialized
            if departs(controls.runtime) || controls.only_constants =>
        {
            Blame::DriverFolding
        }
        _ if controls.only_constants || (variant.is_folded() && departs(controls.runtime)) => {
            Blame::DriverRewrite
        }
        // No instruction drops a conversion, or rearranges anything.
        _ if judgement.rule == Some(Rule::FusedConversion) => Blame::DriverRewrite,
        _ if judgement.rule == Some(Rule::Reassociation)
            && judgement.verdict == Some(Verdict::Allowed)
            && controls.opaque.is_some() =>
        {
            Blame::DriverRewrite
        }
        _ if departs(controls.opaque) && !departs(controls.runtime) => Blame::DriverRewrite,
        _ => Blame::Runtime,
    })
}
