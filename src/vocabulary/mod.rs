//! Names what every command and report shares. The spellings are stored in reports and baselines,
//! and so never change.
//!
//! `terms.rs` has the variants, modes, outcomes and verdicts, and `rule.rs` the rules that a
//! verdict cites. `id.rs` joins terms into ids. A [`CaseResult`] is what a device gave, before it
//! is judged.

mod case_result;
mod id;
mod rule;
mod terms;

pub use case_result::{Approximation, CaseResult};
pub use id::{Cause, CellId, FindingId, ProbeId};
pub use rule::Rule;
pub use terms::*;
