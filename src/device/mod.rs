//! Whatever can run a batch: a Vulkan device, a browser, a compiler without its hardware, or naga alone.
//!
//! A device gives each case its bits or the reason that there are none. It never judges them.

#[allow(unsafe_code)]
mod allocator;
mod backend;
mod block;
pub mod browser;
mod call;
mod checked;
mod compiled;
mod controls;
mod convention;
mod emulated;
mod execute;
mod gpu;
mod gpu_stream;
mod identity;
mod info;
mod inspect;
#[allow(unsafe_code)]
mod inspector;
mod llc;
mod memory;
mod offline;
mod output;
mod radv;
mod radv_mode;
mod screen;
mod select;
#[cfg(test)]
pub mod soft;
mod stream;
mod target;
#[cfg(test)]
mod tests;
mod transport;
#[allow(unsafe_code)]
mod vulkan;
#[cfg(windows)]
#[allow(unsafe_code)]
pub mod windows;

pub use allocator::Allocator;
pub use backend::{Backend, Environment};
pub use block::{BlockCode, BlockResults};
pub use checked::Checked;
pub use controls::FloatControls;
pub use gpu::Gpu;
pub use identity::Identity;
pub use info::{DeviceInfo, DeviceKind, Executor};
pub use inspector::Setup;
pub use llc::{Isel, LlcOptions};
pub use memory::{KillCount, shortage, tells_of_no_memory};
pub use output::{Output, result_at};
pub use screen::Screened;
pub use select::{available, drivers_of_best_gpu, find_again, is_named};
pub use stream::{Checking, Chunk, Stream};
pub use target::{SCRATCH, Target, split_path};
pub use transport::{check_transport, copies};
pub use vulkan::VALIDATION_LAYER;

pub use crate::amd::Listing;
use crate::probe::{Case, Probe};
use crate::shader::{Batch, BatchResults};
use crate::vocabulary::{CaseResult, Outcome, Variant};
use serde::{Deserialize, Serialize};

/// Why a whole batch gave no results.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fault {
    /// Its shader was refused, or killed or hung the compiler. Other batches can still run.
    Batch(Outcome, String),
    /// Nothing more can be run.
    Fatal(crate::error::Error),
}

/// A path's file name, with the quote or bracket before it. Anything else, such as `a/b`, stays.
fn without_folder(word: &str) -> String {
    let (mark, rest) = word.split_at(word.find(|c| !"'\"`([".contains(c)).unwrap_or(0));
    let is_path =
        ["/", "./", "../", "~/"].iter().any(|root| rest.starts_with(root)) || rest.contains(":\\");
    match rest.rsplit_once(['/', '\\']) {
        Some((folder, name)) if is_path && !folder.is_empty() && !name.is_empty() => {
            format!("{mark}{name}")
        }
        _ => word.into(),
    }
}

pub fn may_be_reset(outcome: Outcome, why: &str) -> bool {
    let why = why.to_lowercase();
    outcome == Outcome::Timeout || (why.contains("device") && why.contains("lost"))
}

impl Fault {
    pub fn new(outcome: Outcome, message: impl ToString) -> Self {
        // Drivers print the paths of their sources and of the user's files, which no report may hold.
        let text = crate::error::printable(&message.to_string());
        let words = text.split_whitespace().map(without_folder);
        Self::Batch(outcome, crate::words::join(words, " ").chars().take(300).collect())
    }

    /// A driver's or a compiler's failure, unless the machine's memory is to blame.
    pub fn crash(message: impl ToString) -> Self {
        let text = message.to_string();
        if tells_of_no_memory(&text) {
            Self::out_of_memory()
        } else {
            Self::new(Outcome::Crash, text)
        }
    }

    /// Whether a GPU's driver may have reset it, which any hang or loss of the device ends in.
    pub fn may_be_reset(&self) -> bool {
        matches!(self, Self::Batch(outcome, why) if may_be_reset(*outcome, why))
    }

    pub fn out_of_memory() -> Self {
        Self::Fatal(crate::error::cannot_run!(
            "the machine or the device ran out of memory, which says nothing about the driver; \
             free some, or use fewer --jobs"
        ))
    }

    pub fn into_error(self) -> crate::error::Error {
        match self {
            Self::Batch(outcome, why) => crate::error::cannot_run!("{outcome}: {why}"),
            Self::Fatal(error) => error,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum CompilerInput {
    Spirv(Vec<u32>),
    LlvmIr(String),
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
        Err(Fault::new(Outcome::Unsupported, "this driver does not offer its machine code"))
    }

    /// What the compiler is given for a batch.
    fn input(&mut self, _: &Batch) -> Result<CompilerInput, Fault> {
        Err(Fault::new(Outcome::Unsupported, "this target has no compiler"))
    }

    /// The code of a batch's first case, if the emulator can run it on a block of other operands.
    fn block_code(&mut self, _: &Batch) -> Result<BlockCode, Fault> {
        Err(Fault::new(Outcome::Unsupported, "this target is not emulated"))
    }

    /// Runs a sweep's shader chunk by chunk, and gives `check` each chunk's results in order.
    fn stream(&mut self, _: &Stream, _: &mut dyn FnMut(Chunk) -> Checking) -> Result<(), Fault> {
        Err(Fault::new(Outcome::Unsupported, "this target runs nothing"))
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
