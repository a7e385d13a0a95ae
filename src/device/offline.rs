//! A device made of one of AMD's compilers and an executor of ours.

use super::block::BlockCode;
use super::compiled::Compiler;
use super::execute::execute;
use super::{CompilerInput, Device, DeviceInfo, Executor, Fault, Listing};
use crate::shader::{Batch, BatchResults};

pub struct Offline<C> {
    compiler: C,
    info: DeviceInfo,
}

impl<C: Compiler> Offline<C> {
    pub fn new(compiler: C, emulate: bool) -> Self {
        let mut info = compiler.info().clone();
        let basis = if emulate {
            // The name is what baselines and the survey's folders know a device by.
            (info.name, info.emulated) = (format!("emulated {}", info.name), true);
            format!("Results are emulated from machine code. {}", compiler.generation().caveat())
        } else {
            "Nothing ran on hardware: results were read from machine code.".into()
        };
        info.note = Some(crate::words::join([basis].into_iter().chain(info.note), " "));
        Self { compiler, info }
    }
}

impl<C: Compiler> Device for Offline<C> {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let executor = self.info.executor();
        Ok(execute(&self.compiler.compile(batch, executor)?, batch, executor))
    }

    fn run_spirv(&mut self, batch: &Batch, words: &[u32]) -> Result<BatchResults, Fault> {
        Ok(execute(&self.compiler.compile_spirv(batch, words)?, batch, Executor::Emulator))
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        self.compiler.listings(batch, self.info.executor())
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        self.compiler.input(batch, self.info.executor())
    }

    fn block_code(&mut self, batch: &Batch) -> Result<BlockCode, Fault> {
        BlockCode::new(self.compiler.compile(batch, self.info.executor())?, batch)
    }
}
