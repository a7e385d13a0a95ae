//! Devices live in worker processes, and this folder starts those and talks to them.
//!
//! A worker only compiles and runs batches, and streams tasks. Planning and judging stay in the
//! parent, so a driver that crashes or hangs costs one batch, which is then narrowed to its probe.
//!
//! A [`Session`] lends out [`Remote`] devices, each behind a [`FaultIsolator`]. `process.rs` is the
//! parent's end of one worker, `serve.rs` is the worker's end, and `protocol.rs` is what they say.

mod group;
mod interrupt;
mod isolate;
mod process;
mod protocol;
mod remote;
mod resets;
mod serve;
mod session;

pub use interrupt::{catch_interrupts, defer_interrupts, interrupted};
pub use isolate::FaultIsolator;
pub use protocol::{Task, WORKER_COMMAND};
pub use remote::Remote;
pub use resets::RESETS;
pub use serve::{Handler, serve};
pub use session::{Session, WorkerOptions};
