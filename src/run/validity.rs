//! Reports invalid SPIR-V from naga, which is a finding whatever the device makes of the mended
//! module.

use super::tally::lone_violation;
use crate::device::DeviceInfo;
use crate::eval::Evaluator;
use crate::judge::Judgement;
use crate::probe::Probe;
use crate::report::{Example, Finding};
use crate::shader::has_invalid_spirv;
use crate::vocabulary::{Blame, Cause, Mode, Outcome, Rule, Variant, Verdict};
use std::sync::Arc;

const NOTE: &str = "naga's SPIR-V for this is invalid, since it gives the exponent of frexp the \
                    float's width. The driver got a module with a 32-bit exponent in its place";

/// The finding for a variant that reaches the driver. A run reports it once for each probe and mode.
pub fn invalid_spirv(
    probe: &Arc<Probe>,
    variant: Variant,
    mode: Mode,
    device: &DeviceInfo,
) -> Option<Finding> {
    let is_sent = device.takes_shaders()
        && !device.webgpu
        && !variant.by_front_end()
        && device.obstacle(probe, variant, mode).is_none();
    if !is_sent || !has_invalid_spirv(probe) {
        return None;
    }
    let one = |scalar: crate::float::Scalar| scalar.format().map_or(1, |format| format.one());
    let case: Vec<_> = probe.inputs().map(one).collect();
    let reference = Evaluator::ieee(probe).evaluate(&case);
    let (verdict, rule) = (Some(Verdict::Violation), Some(Rule::ValidSpirv));
    let judgement = Judgement { verdict, rule, ..Judgement::blank(Outcome::Value, reference) };
    let example = Example {
        operands: probe.hex_operands(&case),
        reference: probe.hex_result(reference),
        bits: None,
        runtime: None,
        approximate: false,
        permitted: Some("valid SPIR-V".into()),
        note: Some(NOTE.into()),
    };
    let finding = lone_violation(probe, (variant, mode), Cause::InvalidSpirv, judgement, example);
    Some(Finding { blame: Some(Blame::NagaSpirv), ..finding })
}
