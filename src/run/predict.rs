//! Predicts a chip's unfolded result from its model, for a target that compiles and does not
//! execute.

use super::batching::listings;
use crate::amd::{Chip, Generation};
use crate::device::{Device, DeviceInfo, DeviceKind, Executor};
use crate::error::Result;
use crate::eval::Evaluator;
use crate::ir::Op;
use crate::model::Model;
use crate::probe::Probe;
use crate::vocabulary::{CaseResult, Mode, Variant};
use std::sync::Arc;

#[derive(Clone)]
pub struct Prediction {
    probe: Arc<Probe>,
    chip: Evaluator,
}

/// The built-in model of an AMD device's chip, under its compiler. For a chip that is not in our
/// table, that of the nearest generation.
pub fn nearest_model(device: &DeviceInfo) -> Option<Model> {
    let chip = device.chip.as_deref()?;
    let generation = Generation::nearest(Chip::find(chip).map_or(chip, |known| known.llvm))?;
    let model = Model::built_in(generation.model()?)?;
    Some(match device.kind {
        DeviceKind::Llc => model.under_llc(),
        _ if device.is_radv_with_llvm() => model.under_radv_llvm(),
        _ => model,
    })
}

fn has(evaluator: &Evaluator, wanted: &[Op]) -> bool {
    evaluator.function.ops().any(|op| wanted.contains(&op))
}

/// Whether a model fixes every bit of a probe, so that no approximation or fusion can get in.
pub fn is_predictable(evaluator: &Evaluator) -> bool {
    let has = |wanted| has(evaluator, wanted);
    !(evaluator.function.ops().any(Op::is_transcendental)
        || has(&[Op::Div, Op::Rem, Op::Sqrt, Op::Sign, Op::UnpackScale, Op::PackRound])
        || (has(&[Op::Mul]) && has(&[Op::Add, Op::Sub])))
}

/// Whether the unfolded code still has a float instruction for each float operation. A model says
/// nothing of `a * 1` once the compiler has made a copy of it.
fn is_intact(probe: &Arc<Probe>, mode: Mode, device: &mut dyn Device) -> Result<bool> {
    let computes = |op: &Op| !op.is_integer() && !matches!(op, Op::Select | Op::Reinterpret);
    let ops: Vec<_> = probe.ops().filter(computes).collect();
    let only_signs = ops.iter().any(|op| matches!(op, Op::Neg | Op::Abs));
    if ops.len() <= 1 && !only_signs && crate::probe::OpaqueForm::of(probe).is_none() {
        return Ok(true);
    }
    let wanted = ops.len() * probe.ty.lanes;
    let code = listings(device, &[probe], mode)?.remove(0);
    Ok(code.is_ok_and(|code| code.floats().count() >= wanted))
}

impl Prediction {
    /// `None` unless the device is a compile-only target whose model bears on the probe's code.
    pub fn new(probe: &Arc<Probe>, mode: Mode, device: &mut dyn Device) -> Result<Option<Self>> {
        let info = device.info();
        let model = Some(info)
            .filter(|info| {
                info.executor() == Executor::ConstantReader
                    && info.amd_chip().is_some()
                    && probe.source.text().is_none()
            })
            .and_then(nearest_model);
        let chip = |model: Model| Evaluator::new(probe, &model, Variant::Runtime, mode);
        // Compilers build `sign` from integer instructions, each in its own way.
        let Some(chip) = model.map(chip).filter(|chip| !has(chip, &[Op::Sign])) else {
            return Ok(None);
        };
        Ok(is_intact(probe, mode, device)?.then(|| Self { probe: probe.clone(), chip }))
    }

    /// Of an approximate operation, a model can tell only that a subnormal operand is taken for zero.
    pub fn of(&self, case: &[u64]) -> Option<CaseResult> {
        let chip = &self.chip;
        let result = self.probe.result();
        let bits = chip.evaluate(case);
        let special = || {
            result.scalar.format().is_some_and(|format| {
                bits.iter().all(|&lane| !format.is_normal(lane) && !format.is_subnormal(lane))
            })
        };
        let flushed = || {
            chip.function.applied().count() == result.lanes
                && chip.adjusted(|policy| policy.flush_inputs = false).evaluate(case) != bits
        };
        (is_predictable(chip) || (special() && flushed())).then_some(CaseResult::Bits(bits))
    }
}
