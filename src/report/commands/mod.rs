//! This module holds the results of `eval`, `hazards`, `trace` and `emulate`, which they print as JSON.

mod emulation;
mod eval;
mod hazards;
mod trace;

pub use emulation::{Emulation, Registers};
pub use eval::{Against, EvalCase, EvalResult, Evaluation};
pub use hazards::{FunctionHazards, Hazard, HazardKind, HazardReport, ModelResult, WorstError};
pub use trace::{
    DeviceResult, RaisedException, RewriteKind, Rewriting, Spread, Trace, TraceStep, WholeResult,
};
