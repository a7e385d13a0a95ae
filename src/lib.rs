//! A floating-point differential tester for GPUs and their shader compilers.
//!
//! The `foldcheck` command does most jobs. This library evaluates a probe under a model, runs it
//! on a device, and reads a report.
//!
//! ```
//! use foldcheck::{Device, Mode, Model, Probe, Variant, Verdict};
//!
//! # fn main() -> Result<(), foldcheck::Error> {
//! let probe = Probe::new("a * b", "f32")?;
//! let smallest = 0x0000_0001;
//! let two = 0x4000_0000;
//!
//! let ieee = Model::load("ieee")?;
//! assert_eq!(probe.reference(&ieee, Mode::Default, &[smallest, two])?, [2]);
//! let flushing = Model::load("radv-gfx11")?;
//! assert_eq!(probe.reference(&flushing, Mode::Default, &[smallest, two])?, [0]);
//!
//! let mut device = Device::open(None)?;
//! let results = device.run(&probe, &ieee, Variant::Runtime, Mode::Default, &[vec![two, two]])?;
//! assert_eq!(results[0].verdict, Some(Verdict::Exact));
//! # Ok(()) }
//! ```
//!
//! ```no_run
//! let report = foldcheck::Report::read("tonight.json")?;
//! for finding in report.findings.iter().filter(|finding| finding.violations > 0) {
//!     println!("{} on {}", finding.id, report.device.name);
//! }
//! # Ok::<(), foldcheck::Error>(())
//! ```

// Each module imports only from those above it.
mod error;

mod panics;

mod search;
mod words;

mod files;

mod float;

mod vocabulary;

mod softfloat;

mod ir;

mod lang;

mod probe;

mod model;

mod eval;

mod operands;

mod judge;

mod shader;

mod amd;

mod device;

mod report;

mod render;

mod worker;

mod run;

mod sweep;
// Searching one function for what can go wrong.
mod hazards;

mod hunt;

mod survey;

mod card;

mod api;

mod cli;

#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod bench;

pub use api::{Device, Measurement, Model, Probe};
pub use device::DeviceInfo;
pub use error::Error;
pub use report::{Finding, Report, Summary};
pub use vocabulary::{Difference, Mode, Outcome, Variant, Verdict};

/// The `foldcheck` program. It is here only for the crate's own binary.
#[doc(hidden)]
pub use cli::main;

/// The program's allocator. It too is here only for that binary.
#[doc(hidden)]
pub use device::Allocator;
