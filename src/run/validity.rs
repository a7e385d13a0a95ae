//! Invalid SPIR-V from naga, which is a finding whatever the device makes of the mended module.

use crate::device::DeviceInfo;
use crate::float::Value;
use crate::model::Evaluator;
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
    let reference = Value { ty: probe.result(), lanes: Evaluator::ieee(probe).evaluate(&case) };
    Some(Finding {
        id: probe.id().cell(variant, mode).finding(Cause::InvalidSpirv).to_string(),
        probe: probe.name.clone(),
        ty: probe.ty,
        variant,
        mode,
        outcome: Outcome::Value,
        difference: None,
        verdict: Some(Verdict::Violation),
        rule: Some(Rule::ValidSpirv),
        blame: Some(Blame::NagaSpirv),
        count: 1,
        splits: 0,
        violations: 1,
        undecided: 0,
        max_ulp: None,
        held_alone: Some(true),
        unpinned: false,
        example: Example {
            operands: probe.operands(&case).iter().map(Value::hex).collect(),
            reference: reference.hex(),
            bits: None,
            runtime: None,
            approximate: false,
            permitted: Some("valid SPIR-V".into()),
            note: Some(NOTE.into()),
        },
    })
}
