//! These checks stand before every device: what it supports, whether operands reach it, and what
//! naga folds.

use super::screen::{Screened, screen};
use super::stream::{Checking, Chunk, Stream};
use super::transport::{check_transport, copies, plainest_batch};
use super::{
    BlockCode, CompilerInput, Device, DeviceInfo, DeviceKind, Executor, Explanation, Fault,
    Listing, uniformly,
};
use crate::error::{Result, cannot_run};
use crate::float::Format;
use crate::search::halves;
use crate::shader::{Batch, BatchResults};
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};
use itertools::Itertools;
use std::collections::BTreeSet;

pub struct Checked {
    inner: Box<dyn Device>,
    /// The formats whose operands are known to reach the device and come back unchanged.
    carried: BTreeSet<Format>,
}

impl Checked {
    pub fn new(inner: Box<dyn Device>) -> Self {
        Self { inner, carried: BTreeSet::new() }
    }

    /// A device on which the plainest shader fails is a broken set-up, and has no findings to give.
    pub fn check_working(&mut self) -> Result<()> {
        let batch = plainest_batch(Mode::Default);
        let works = match self.info().executor() {
            Executor::None => return Ok(()),
            Executor::ConstantReader => self.run_accepted(&batch).map(drop),
            // A user's function is called as it is, and needs none of this shader's loads and stores.
            Executor::Emulator if self.info().kind == DeviceKind::Llc => {
                self.run_accepted(&batch).map(drop)
            }
            Executor::Device | Executor::Emulator => self.check_transport(batch.formats()),
        };
        let name = &self.info().name;
        let explain =
            |_, why: &str| cannot_run!("{name} fails on a shader that only copies a number: {why}");
        works.map_err(|fault| fault.into_error_with(explain))
    }

    fn check_transport(&mut self, formats: BTreeSet<Format>) -> Result<(), Fault> {
        for format in formats {
            // An abstract number counts as an f64, and never reaches the device as one.
            let is_sent = format == Format::F32 || self.info().types.contains(&format.into());
            if is_sent && self.info().executes() && !self.carried.contains(&format) {
                check_transport(&mut *self.inner, &copies(format, Variant::Runtime))?;
                self.carried.insert(format);
            }
        }
        Ok(())
    }

    /// Halves a refused batch until each refusal stands alone.
    fn run_accepted(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let (outcome, why) = match self.inner.run(batch) {
            Err(Fault::Batch(outcome @ (Outcome::Refused | Outcome::Unsupported), why)) => {
                (outcome, why)
            }
            other => return other,
        };
        match &batch.parts[..] {
            [only] if outcome == Outcome::Refused && only.copies(batch.variant) > 1 => {
                let half =
                    |cases: &[_]| Batch::of(&only.probe, batch.variant, batch.mode, cases.into());
                Ok(vec![self.run_each(halves(&only.cases).map(half))?.concat()])
            }
            [_] => Ok(uniformly(batch, &CaseResult::Missing(outcome, why))),
            // Starting llc costs more than compiling a function does.
            _ if batch.compiles_functions_apart() => self.run_each(batch.halves()),
            _ => self.run_each(batch.singly()),
        }
    }

    /// The results of each batch's parts, one batch after another.
    fn run_each(
        &mut self,
        batches: impl IntoIterator<Item = Batch>,
    ) -> Result<BatchResults, Fault> {
        batches.into_iter().map(|batch| self.run_accepted(&batch)).flatten_ok().collect()
    }
}

impl Device for Checked {
    fn info(&self) -> &DeviceInfo {
        self.inner.info()
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let screened = Screened::new(self.info(), batch);
        let rest = &screened.rest;
        if !rest.compiles_functions_apart() {
            self.check_transport(rest.formats())?;
        }
        let asked = if rest.parts.is_empty() { vec![] } else { self.run_accepted(rest)? };
        Ok(screened.with(asked))
    }

    fn run_spirv(&mut self, batch: &Batch, words: &[u32]) -> Result<BatchResults, Fault> {
        let known = batch.parts.iter().flat_map(|part| screen(self.info(), batch, part));
        // With a case left out, the results would not lie where that SPIR-V puts them.
        match known.flatten().next() {
            Some(_) => self.run(batch),
            None => self.inner.run_spirv(batch, words),
        }
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        let known = batch.parts.iter().flat_map(|part| screen(self.info(), batch, part));
        let has_no_code = |actual: &CaseResult| {
            actual.bits().is_none() && actual.outcome() != Outcome::NotExecuted
        };
        match known.flatten().find(has_no_code) {
            Some(actual) => Err(Fault::new(actual.outcome(), actual.note().unwrap_or_default())),
            None => self.inner.listings(batch),
        }
    }

    fn explain(&mut self, batch: &Batch) -> Result<Explanation, Fault> {
        self.inner.explain(batch)
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        self.inner.input(batch)
    }

    fn block_code(&mut self, batch: &Batch) -> Result<BlockCode, Fault> {
        self.check_transport(batch.formats())?;
        self.inner.block_code(batch)
    }

    fn stream(
        &mut self,
        stream: &Stream,
        check: &mut dyn FnMut(Chunk) -> Checking,
    ) -> Result<(), Fault> {
        self.check_transport(stream.formats.clone())?;
        self.inner.stream(stream, check)
    }
}
