//! This module holds the results of `eval`, `trace` and `emulate`, which they print as JSON.

mod emulation;
mod eval;
mod trace;

pub use emulation::{Emulation, Registers};
pub use eval::{Against, EvalCase, EvalResult, Evaluation};
pub use trace::{DeviceResult, RewriteKind, Rewriting, Spread, Trace, TraceStep, WholeResult};
