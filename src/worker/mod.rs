//! Devices that live in worker processes, and the protocol that reaches them.
//!
//! A worker only compiles and runs batches, and streams tasks. Planning and judging stay in the
//! parent, so a driver that crashes or hangs costs one batch, which is then narrowed to its probe.

mod group;
mod guarded;
mod interrupt;
mod process;
mod protocol;
mod remote;
mod resets;
mod serve;
mod session;

pub use guarded::Guarded;
pub use interrupt::{catch_interrupts, defer_interrupts, interrupted};
pub use protocol::{Task, WORKER_COMMAND};
pub use remote::Remote;
pub use resets::RESETS;
pub use serve::{Handler, serve};
pub use session::{Session, WorkerOptions};
