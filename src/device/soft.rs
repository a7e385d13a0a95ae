//! Stand-ins for tests: softfloat as a device, and any device with faults put into its results.

use super::{Device, DeviceInfo, DeviceKind, Fault, FloatControls};
use crate::float::Format;
use crate::model::{Evaluator, Model};
use crate::shader::{Batch, BatchResults, Part};
use crate::vocabulary::CaseResult;
use strum::VariantArray;

pub struct Soft {
    model: Model,
    info: DeviceInfo,
}

impl Soft {
    /// It has every type and mode.
    pub fn new(model: Model) -> Self {
        let all = || Format::VARIANTS.to_vec();
        let float_controls = FloatControls {
            signed_zero_inf_nan_preserve: all(),
            denorm_preserve: all(),
            denorm_flush_to_zero: all(),
            rounding_mode_rtz: all(),
            formats: all(),
            ..FloatControls::default()
        };
        Self {
            model,
            info: DeviceInfo {
                float_controls,
                ..DeviceInfo::new("softfloat", DeviceKind::Software, "none", "")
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
        for (case, actual) in
            batch.parts.iter().flat_map(|part| &part.cases).zip(results.iter_mut().flatten())
        {
            (self.tamper)(batch, case, actual);
        }
        Ok(results)
    }
}
