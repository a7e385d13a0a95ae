//! `trace` finds the step of a function at which devices diverge, or the steps that a compiler rewrote.
//!
//! `steps.rs` runs one case's instructions singly and in ranges, by way of the probes that `window.rs`
//! builds. `descent.rs` and `spread.rs` analyse the values, and `tracer.rs` puts the account together.

mod descent;
mod spread;
mod steps;
mod tracer;
mod window;

pub use tracer::Tracer;
