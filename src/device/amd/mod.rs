//! These devices are AMD's compilers with no card behind them. The emulator runs their code.
//!
//! `radv.rs` compiles a batch as one shader, and `llc.rs` as functions, which `functions.rs` runs.
//! A user's function is called by `call.rs`, as `convention.rs` plans it. `outputs.rs` turns what
//! any of them leaves into results, and `block.rs` runs the same code for sweeps.

mod bisect;
mod block;
mod call;
mod complaints;
mod convention;
mod functions;
mod llc;
mod offline;
mod outputs;
pub mod radv;
mod radv_mode;
mod symbols;

pub use block::{BlockCode, BlockResults};
pub use llc::{Isel, Llc, LlcOptions};
