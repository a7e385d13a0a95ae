//! A device is whatever can run a batch. It gives each case its bits or the reason that there are
//! none, and never judges them.
//!
//! `vulkan/`, `browser/` and `amd/` implement [`Device`] for a Vulkan driver, a browser, and one of
//! AMD's compilers without its hardware. A [`Target`] names one of these, and opens it behind
//! [`Checked`], which answers what needs no device and tests that operands survive the trip.

#[allow(unsafe_code)]
mod allocator;
mod amd;
mod backend;
pub mod browser;
mod checked;
mod controls;
mod fault;
mod identity;
mod info;
mod interface;
mod memory;
mod optimiser;
mod output;
mod screen;
#[cfg(test)]
pub mod soft;
mod spirv_opt;
mod stream;
mod target;
#[cfg(test)]
mod tests;
mod transport;
mod vulkan;
#[cfg(windows)]
#[allow(unsafe_code)]
pub mod windows;

pub use crate::amd::{Listing, Walkthrough};
pub use allocator::Allocator;
pub use amd::{BlockCode, BlockResults, Isel, LlcOptions};
pub use backend::{Backend, EnvVars};
pub use checked::Checked;
pub use controls::FloatControls;
pub use fault::{Fault, may_be_reset};
pub use identity::Identity;
pub use info::{DeviceInfo, DeviceKind, Executor};
pub use interface::{Bisection, CompilerInput, Device, Explanation, uniformly};
pub use memory::{KillCount, shortage, tells_of_no_memory};
pub use optimiser::Optimiser;
pub use output::{Output, result_at};
pub use screen::Screened;
pub use stream::{Checking, Chunk, Stream};
pub use target::{SCRATCH, Target, split_path};
pub use transport::{check_transport, copies};
pub use vulkan::select::{available, drivers_of_best_gpu, find_again, is_named};
pub use vulkan::{DeviceSetup, VALIDATION_LAYER};
