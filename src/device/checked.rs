//! The checks that stand before every device: support, transport, and naga's folding.

use super::screen::{Screened, screen};
use super::stream::{Checking, Chunk, Stream};
use super::transport::{check_transport, copies};
use super::{
    BlockCode, CompilerInput, Device, DeviceInfo, DeviceKind, Executor, Fault, Listing, uniformly,
};
use crate::error::{Result, cannot_run};
use crate::float::{Format, Type};
use crate::probe::Probe;
use crate::shader::{Batch, BatchResults, Part};
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};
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
        let batch = Batch::of(
            &Probe::copy(Type::new(Format::F32, 1)).into(),
            Variant::Runtime,
            Mode::Default,
            vec![vec![0]],
        );
        let works = match self.info().executor() {
            Executor::None => return Ok(()),
            Executor::ConstantReader => self.run_accepted(&batch).map(drop),
            // A user's function is called as it is, and needs none of this shader's loads and stores.
            Executor::Emulator if self.info().kind == DeviceKind::Llc => {
                self.run_accepted(&batch).map(drop)
            }
            Executor::Device | Executor::Emulator => self.check_transport(batch.formats()),
        };
        works.map_err(|fault| match fault {
            Fault::Batch(_, why) => cannot_run!(
                "{} fails on a shader that only copies a number: {why}",
                self.info().name
            ),
            Fault::Fatal(error) => error,
        })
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
                let (first, second) = only.cases.split_at(only.cases.len() / 2);
                Ok(vec![
                    [self.run_accepted(&half(first))?, self.run_accepted(&half(second))?]
                        .concat()
                        .concat(),
                ])
            }
            [_] => Ok(uniformly(batch, &CaseResult::Missing(outcome, why))),
            // Starting llc costs more than compiling a function does.
            parts if batch.is_llvm() => {
                let half = |parts: &[Part]| Batch { parts: parts.into(), ..*batch };
                let (first, second) = parts.split_at(parts.len() / 2);
                Ok([self.run_accepted(&half(first))?, self.run_accepted(&half(second))?].concat())
            }
            _ => batch.singly().map(|single| Ok(self.run_accepted(&single)?.concat())).collect(),
        }
    }
}

impl Device for Checked {
    fn info(&self) -> &DeviceInfo {
        self.inner.info()
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let screened = Screened::new(self.info(), batch);
        let rest = &screened.rest;
        if !rest.is_llvm() {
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
        let info = self.info().clone();
        let mut known = batch.parts.iter().flat_map(|part| screen(&info, batch, part)).flatten();
        match known
            .find(|actual| actual.bits().is_none() && actual.outcome() != Outcome::NotExecuted)
        {
            Some(actual) => Err(Fault::new(actual.outcome(), actual.note().unwrap_or_default())),
            None => self.inner.listings(batch),
        }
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
