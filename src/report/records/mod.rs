//! This module defines a report and the records in it.
//!
//! `report.rs` has the part that every report has, and `run.rs`, `check.rs`, `sweep.rs` and
//! `hunt.rs` what each of those commands adds. The doc comments of these types are printed by
//! `foldcheck schema`, and the order of their fields is that of the JSON.

mod cell;
mod check;
mod digest;
mod finding;
mod hunt;
mod merge;
mod probe_info;
mod report;
mod run;
mod settings;
mod summary;
mod sweep;

pub use cell::{Cell, Departures, Sample};
pub use check::{FunctionResult, FunctionStatus, Gap, WidestGap};
pub use digest::{InputDigest, ResultDigest};
pub use finding::{DIFFERENCE_GROUPS, Example, Finding};
pub use hunt::{Harm, HuntPart, HuntedFault};
pub use merge::merge;
pub use probe_info::ProbeInfo;
pub use report::{Report, ReportKind, ShaderFailure};
pub use run::{Applied, ClaimCheck, ClassTally, Code, FalseNote, RewriteUse, RunPart};
pub use settings::{Selection, Settings, Shard, Tool, first_rules};
pub use summary::Summary;
pub use sweep::{
    Assumption, DifferenceKind, Disagreements, Equality, InputRange, KindExample,
    LargestDifference, Sweep, Worst,
};
