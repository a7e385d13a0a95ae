//! Turns a batch's crash or hang into answers, narrowed to the probes that cause it.

use crate::device::{Device, DeviceInfo, Fault, Listing, uniformly};
use crate::report::Incident;
use crate::shader::{Answers, Batch};
use crate::terms::{Answer, Outcome};

pub struct Guarded<D> {
    pub inner: D,
    pub incidents: Vec<Incident>,
}

impl<D: Device> Guarded<D> {
    pub fn new(inner: D) -> Self {
        Self { inner, incidents: vec![] }
    }

    fn record(&mut self, batch: &Batch, (outcome, message): (Outcome, String), flaky: bool) {
        let cells = batch.parts.iter().map(|part| part.probe.id().cell(batch.variant, batch.mode));
        self.incidents.push(Incident { cells: cells.collect(), outcome, message, flaky });
    }
}

impl<D: Device> Device for Guarded<D> {
    fn info(&self) -> &DeviceInfo {
        self.inner.info()
    }

    /// Fails only when nothing more can be run.
    fn run(&mut self, batch: &Batch) -> Result<Answers, Fault> {
        let fault = match self.inner.run(batch) {
            Err(Fault::Batch(outcome, why)) => (outcome, why),
            other => return other,
        };
        // The same batch first, since splitting it changes what the compiler does.
        let (outcome, why) = match self.inner.run(batch) {
            Err(Fault::Batch(outcome, why)) => (outcome, why),
            other => {
                self.record(batch, fault, true);
                return other;
            }
        };
        if batch.parts.len() == 1 {
            return Ok(uniformly(batch, &Answer::Missing(outcome, why)));
        }
        let (mut answers, mut pinned) = (vec![], false);
        for single in batch.singly() {
            answers.extend(match self.inner.run(&single) {
                Err(Fault::Batch(outcome, why)) => {
                    pinned = true;
                    uniformly(&single, &Answer::Missing(outcome, why))
                }
                other => other?,
            });
        }
        if !pinned {
            self.record(batch, (outcome, why), false);
        }
        Ok(answers)
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        self.inner.listings(batch)
    }
}
