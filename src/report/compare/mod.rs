//! This module has baselines, and finds what changed between two stored results.
//!
//! A report is compared with a baseline by its cells' digests, in `changes.rs`. `old_bits.rs` and
//! `functions.rs` then look for a case that shows each change.

mod baseline;
mod changes;
mod evals;
mod functions;
mod old_bits;
mod profiles;

pub use baseline::Baseline;
pub use changes::{Changes, stage};
pub use evals::{EvalChanges, StoredEval};
pub use functions::FunctionChange;
pub use old_bits::{BitsChange, Sides};
pub use profiles::{ProfileChanges, SettingChange};
