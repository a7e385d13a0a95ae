//! Tests use these stand-ins: softfloat as a device, and any device with faults put into its
//! results.

use super::{Device, DeviceInfo, DeviceKind, Fault, FloatControls};
use crate::eval::Evaluator;
use crate::model::Model;
use crate::shader::{Batch, BatchResults, Part};
use crate::vocabulary::CaseResult;

pub struct Soft {
    model: Model,
    info: DeviceInfo,
}

impl Soft {
    /// It has every type and mode.
    pub fn new(model: Model) -> Self {
        let info = DeviceInfo::new("softfloat", DeviceKind::Software, "none", "");
        Self {
            model,
            info: DeviceInfo {
                float_controls: FloatControls::at(crate::float::Format::OF_SHADERS),
                ..info
            },
        }
    }
}

impl Device for Soft {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let results = |part: &Part| {
            let evaluator = Evaluator::new(&part.probe, &self.model, batch.variant, batch.mode);
            part.cases.iter().map(|case| CaseResult::Bits(evaluator.evaluate(case))).collect()
        };
        Ok(batch.parts.iter().map(results).collect())
    }
}

/// `tamper` gets each case with its result.
pub struct Faulty<D, F> {
    pub inner: D,
    pub tamper: F,
}

impl<D: Device, F: FnMut(&Batch, &[u64], &mut CaseResult)> Device for Faulty<D, F> {
    fn info(&self) -> &DeviceInfo {
        self.inner.info()
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let mut results = self.inner.run(batch)?;
        let cases = batch.parts.iter().flat_map(|part| &part.cases);
        for (case, actual) in cases.zip(results.iter_mut().flatten()) {
            (self.tamper)(batch, case, actual);
        }
        Ok(results)
    }
}
