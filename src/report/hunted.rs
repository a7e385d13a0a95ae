//! What a hunt found: one entry for each cause.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HuntedFault {
    /// The id by which a file of known faults names it.
    pub cause: String,
    /// The smallest program and its bug report, as paths within the hunt's folder.
    pub file: String,
    pub report: String,
    pub operations: usize,
    /// The programs that failed for this cause, and those that were not run since they hold it.
    pub count: u64,
    pub avoided: u64,
    /// Whether the file of known faults has it, so that it fails nothing.
    pub known: bool,
    /// True if only an earlier hunt in the same folder found it. It then fails nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    /// The id of its finding in this report.
    pub finding: String,
    /// The arguments of a foldcheck command that exits 1 when it is run in the hunt's folder.
    pub replay: Vec<String>,
}

impl HuntedFault {
    pub fn is_new(&self) -> bool {
        !self.known && !self.earlier
    }
    /// Sorts them, and keeps the smallest program of each cause with the sum of its counts.
    pub(super) fn join(all: &mut Vec<Self>) {
        all.sort_by(|a, b| {
            (&a.cause, a.operations, &a.file).cmp(&(&b.cause, b.operations, &b.file))
        });
        all.dedup_by(|next, kept| {
            if next.cause == kept.cause {
                kept.count += next.count;
                kept.avoided += next.avoided;
                kept.known &= next.known;
                kept.earlier &= next.earlier;
            }
            next.cause == kept.cause
        });
    }
}
