//! The fault isolator turns a batch's crash or hang into results, narrowed to the probes that cause
//! it.

use crate::device::{
    CompilerInput, Device, DeviceInfo, Explanation, Fault, Listing, may_be_reset, uniformly,
};
use crate::report::ShaderFailure;
use crate::shader::{Batch, BatchResults, Part};
use crate::vocabulary::{CaseResult, Outcome, ProbeId};
use std::collections::HashSet;

/// A hunt's programs all go by one name, so their texts tell them apart.
type FunctionKey = (ProbeId, u64);

fn key(part: &Part) -> FunctionKey {
    let text = part.probe.source.user_text().map_or("", |text| text.text());
    (part.probe.id(), xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

pub struct FaultIsolator<D> {
    pub inner: D,
    pub shader_failures: Vec<ShaderFailure>,
    /// The functions on which a compiler that takes each by itself has failed.
    culprits: HashSet<FunctionKey>,
}

impl<D: Device> FaultIsolator<D> {
    pub fn new(inner: D) -> Self {
        Self { inner, shader_failures: vec![], culprits: HashSet::new() }
    }

    /// Runs each known culprit alone and the rest together, which saves finding them again in every variant.
    fn around_culprits(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let is_culprit: Vec<_> =
            batch.parts.iter().map(|part| self.culprits.contains(&key(part))).collect();
        let rest = batch.singly().zip(&is_culprit).filter(|(_, is_culprit)| !**is_culprit);
        let rest = Batch { parts: rest.flat_map(|(single, _)| single.parts).collect(), ..*batch };
        let mut others = if rest.parts.is_empty() { vec![] } else { self.run(&rest)? }.into_iter();
        let mut results = vec![];
        for (single, is_culprit) in batch.singly().zip(is_culprit) {
            results.push(if is_culprit {
                self.alone(&single)?.0
            } else {
                others.next().unwrap_or_default()
            });
        }
        Ok(results)
    }

    /// The results of a batch of one probe, and whether it failed.
    fn alone(&mut self, single: &Batch) -> Result<(Vec<CaseResult>, bool), Fault> {
        match self.inner.run(single) {
            Err(Fault::Batch(outcome, why)) => {
                self.culprits
                    .extend(single.compiles_functions_apart().then(|| key(&single.parts[0])));
                Ok((uniformly(single, &CaseResult::Missing(outcome, why)).concat(), true))
            }
            other => Ok((other?.concat(), false)),
        }
    }

    fn record(&mut self, batch: &Batch, (outcome, message): (Outcome, String), flaky: bool) {
        let cells = batch.parts.iter().map(|part| part.probe.id().cell(batch.variant, batch.mode));
        let cells = cells.collect();
        self.shader_failures.push(ShaderFailure { cells, outcome, message, flaky });
    }
}

impl<D: Device> Device for FaultIsolator<D> {
    fn info(&self) -> &DeviceInfo {
        self.inner.info()
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        self.run_for(batch, &vec![true; batch.parts.len()])
    }

    /// Fails only when nothing more can be run.
    fn run_for(&mut self, batch: &Batch, wanted: &[bool]) -> Result<BatchResults, Fault> {
        if batch.parts.len() > 1
            && !self.culprits.is_empty()
            && batch.parts.iter().any(|part| self.culprits.contains(&key(part)))
        {
            return self.around_culprits(batch);
        }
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
        let mut results = uniformly(batch, &CaseResult::Missing(outcome, why.clone()));
        if batch.parts.len() == 1 {
            return Ok(results);
        }
        // Finding the probe would reset the GPU again for each try.
        if self.info().is_gpu() && may_be_reset(outcome, &why) {
            self.record(batch, (outcome, why), false);
            let why = "a shader that it shares with others hangs the GPU";
            return Ok(uniformly(batch, &CaseResult::missing(Outcome::NotExecuted, why)));
        }
        // llc compiles each function by itself, so a crash or a refusal is found by halves. A hang costs too much for that.
        if batch.compiles_functions_apart()
            && matches!(outcome, Outcome::Crash | Outcome::Unsupported)
            && batch.parts.len() > 8
            && !wanted.contains(&false)
        {
            let [first, second] = batch.halves().map(|half| self.run(&half));
            let results = [first?, second?].concat();
            if results.iter().flatten().all(|actual| actual.outcome() != outcome) {
                self.record(batch, (outcome, why), false);
            }
            return Ok(results);
        }
        let mut is_pinned = false;
        let mut others = Batch { parts: vec![], ..*batch };
        for ((single, of_part), &is_wanted) in batch.singly().zip(&mut results).zip(wanted) {
            if !is_wanted {
                others.parts.extend(single.parts);
                continue;
            }
            let has_failed;
            (*of_part, has_failed) = self.alone(&single)?;
            is_pinned |= has_failed;
        }
        // Each try may cost a time-out, so those that were not asked for get one between them.
        if !is_pinned && !others.parts.is_empty() {
            is_pinned = match self.inner.run(&others) {
                Err(Fault::Batch(..)) => true,
                other => other.map(|_| false)?,
            };
        }
        if !is_pinned {
            self.record(batch, (outcome, why), false);
        }
        Ok(results)
    }

    fn explain(&mut self, batch: &Batch) -> Result<Explanation, Fault> {
        self.inner.explain(batch)
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        self.inner.input(batch)
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        match self.inner.listings(batch) {
            Err(Fault::Batch(outcome @ (Outcome::Crash | Outcome::Timeout), why)) => {
                let again = self.inner.listings(batch);
                if again.is_ok() {
                    self.record(batch, (outcome, why), true);
                }
                again
            }
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::DeviceKind;
    use crate::probe::expression;
    use crate::vocabulary::{Mode, Variant};

    struct Hanging {
        info: DeviceInfo,
        tries: usize,
    }

    impl Device for Hanging {
        fn info(&self) -> &DeviceInfo {
            &self.info
        }

        fn run(&mut self, _: &Batch) -> Result<BatchResults, Fault> {
            self.tries += 1;
            Err(Fault::new(Outcome::Timeout, "no answer"))
        }
    }

    #[test]
    fn a_hang_is_narrowed_in_software_and_never_on_a_gpu() {
        let of = |name| {
            Batch::of(&expression(name, "f32"), Variant::Runtime, Mode::Default, vec![vec![0]])
        };
        let parts = ["neg", "abs", "sqrt"].into_iter().flat_map(|name| of(name).parts).collect();
        let batch = Batch { parts, ..of("neg") };
        let run = |kind| {
            let info = DeviceInfo::new("A device", kind, "", "");
            let mut device = FaultIsolator::new(Hanging { info, tries: 0 });
            let outcome = device.run(&batch).unwrap()[0][0].outcome();
            (device.inner.tries, outcome, device.shader_failures.len())
        };
        assert_eq!(run(DeviceKind::Software), (5, Outcome::Timeout, 0));
        assert_eq!(run(DeviceKind::Discrete), (2, Outcome::NotExecuted, 1));
    }
}
