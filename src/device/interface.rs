//! Every kind of device is reached through the trait in this file.

use super::amd::BlockCode;
use super::fault::Fault;
use super::info::DeviceInfo;
use super::stream::{Checking, Chunk, Stream};
use crate::amd::{Listing, Walkthrough};
use crate::ir::Case;
use crate::probe::Probe;
use crate::shader::{Batch, BatchResults};
use crate::vocabulary::{CaseResult, Variant};

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub enum CompilerInput {
    Spirv(Vec<u32>),
    LlvmIr(String),
}

/// The first of LLVM's optional passes with which a case gives what it gives with them all.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Bisection {
    /// `opt` or `llc`.
    pub tool: String,
    /// Its number and name, and the result without it. `None` if the required passes are enough.
    pub pass: Option<(usize, String, CaseResult)>,
}

/// What a compiler can show of how it treated one case.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Explanation {
    pub walk: Option<Walkthrough>,
    pub bisection: Option<Bisection>,
    /// The pass that was running when the compiler crashed.
    pub crashed_in: Option<String>,
    /// Each with a heading: the program at some stages within the compiler.
    pub stages: Vec<(String, String)>,
}

pub trait Device {
    fn info(&self) -> &DeviceInfo;

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault>;

    /// The same, where only some parts' results will be looked at. The rest keep them company.
    fn run_for(&mut self, batch: &Batch, _wanted: &[bool]) -> Result<BatchResults, Fault> {
        self.run(batch)
    }

    /// The same from another device's SPIR-V for the batch, on a target that can take that.
    fn run_spirv(&mut self, batch: &Batch, _: &[u32]) -> Result<BatchResults, Fault> {
        self.run(batch)
    }

    /// The machine code of each part, compiled alone.
    fn listings(&mut self, _: &Batch) -> Result<Vec<Listing>, Fault> {
        Err(Fault::unsupported("this driver does not offer its machine code"))
    }

    /// What the compiler is given for a batch.
    fn input(&mut self, _: &Batch) -> Result<CompilerInput, Fault> {
        Err(Fault::unsupported("this target has no compiler"))
    }

    /// For a batch of one case.
    fn explain(&mut self, _: &Batch) -> Result<Explanation, Fault> {
        Ok(Explanation::default())
    }

    /// The code of a batch's first case, if the emulator can run it on a block of other operands.
    fn block_code(&mut self, _: &Batch) -> Result<BlockCode, Fault> {
        Err(Fault::unsupported("this target is not emulated"))
    }

    /// Runs a sweep's shader chunk by chunk, and gives `check` each chunk's results in order.
    fn stream(&mut self, _: &Stream, _: &mut dyn FnMut(Chunk) -> Checking) -> Result<(), Fault> {
        Err(Fault::unsupported("this target runs nothing"))
    }

    /// If the device only repeats what a page saved, the cases of a probe for which it has results.
    fn recorded_cases(&self, _: &Probe, _: Variant) -> Option<Vec<Case>> {
        None
    }
}

/// The same result for every case.
pub fn uniformly(batch: &Batch, actual: &CaseResult) -> BatchResults {
    batch.parts.iter().map(|part| vec![actual.clone(); part.cases.len()]).collect()
}
