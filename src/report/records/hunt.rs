//! `hunt` records how its programs fared, and one entry for each cause of failure.

use super::summary::is_zero;
use crate::words::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What `hunt` adds to a report.
#[serde_with::apply(
    Option => #[serde(skip_serializing_if = "Option::is_none")],
    u64 => #[serde(default, skip_serializing_if = "is_zero")],
    BTreeSet => #[serde(default, skip_serializing_if = "BTreeSet::is_empty")],
)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HuntPart {
    /// After `hunt`: how many programs were tried, and the causes for which some failed.
    pub programs: Option<u64>,
    pub faults: Option<Vec<HuntedFault>>,
    /// A hunt's programs that gave no result, as when the compiler refuses them.
    pub untested: u64,
    /// Those with a result that only the chip could judge.
    pub undecided: u64,
    /// With two builds: those that failed, and that the other build does not get right either.
    pub in_both: u64,
    /// Why the emulator could not execute some of them, unless the file of known faults accepts that.
    pub unexecuted: BTreeSet<String>,
    /// The operations that a hunt gave up, since the compiler or the emulator cannot take them.
    pub unsupported: BTreeSet<String>,
    /// A hunt's programs that failed, but not again in a shader of their own.
    pub unconfirmed: u64,
    /// Those that failed, and for which there was no time to find a cause.
    pub unsorted: u64,
}

impl HuntPart {
    /// Whether it found a cause that its file of known faults lacks.
    pub fn has_new_fault(&self) -> bool {
        self.faults.iter().flatten().any(HuntedFault::fails)
    }

    /// How many of its failures have no cause.
    pub fn unexplained(&self) -> u64 {
        self.unconfirmed + self.unsorted
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.programs = self.programs.into_iter().chain(other.programs).reduce(u64::saturating_add);
        if let Some(faults) = other.faults {
            self.faults.get_or_insert_default().extend(faults);
        }
        self.untested += other.untested;
        self.undecided += other.undecided;
        self.in_both += other.in_both;
        self.unexecuted.extend(other.unexecuted);
        self.unsupported.extend(other.unsupported);
        self.unconfirmed += other.unconfirmed;
        self.unsorted += other.unsorted;
    }
}

words! {
    /// What a fault does to a program, the worst first.
    pub enum Harm {
        /// Ordinary operands give quite another value.
        WrongValue,
        /// Ordinary operands give a value whose last bits are wrong.
        LastBits,
        /// The compiler crashes or hangs.
        Crash,
        /// It takes an infinity, a NaN or a subnormal.
        Special,
        /// A zero has the wrong sign.
        ZeroSign,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HuntedFault {
    /// The id by which a file of known faults names it.
    pub cause: String,
    /// The smallest program and its bug report, as paths within the hunt's folder.
    pub file: String,
    pub report: String,
    pub operations: usize,
    /// How far its operands and types are from the commonest, where 0 is none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rarity: u64,
    /// The programs that failed for this cause, and those that were not run since they hold it.
    pub count: u64,
    pub avoided: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub harm: Option<Harm>,
    /// Whether the findings list it, or the file of known faults has it.
    pub known: bool,
    /// True if only the findings list it. It then fails a hunt, as a new one does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unaccepted: bool,
    /// True if only an earlier hunt in the same folder found it. It then fails nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    /// The id of its finding in this report.
    pub finding: String,
    /// The arguments of a foldcheck command that exits 1 when it is run in the hunt's folder.
    pub replay: Vec<String>,
}

impl HuntedFault {
    pub fn is_accepted(&self) -> bool {
        self.known && !self.unaccepted
    }

    pub fn fails(&self) -> bool {
        !self.is_accepted() && !self.earlier
    }

    /// Keeps the smallest program of each cause with the sum of its counts, and puts the worst first.
    pub(super) fn join(all: &mut Vec<Self>) {
        all.sort_by(|a, b| {
            (&a.cause, a.operations, &a.file).cmp(&(&b.cause, b.operations, &b.file))
        });
        all.dedup_by(|next, kept| {
            if next.cause == kept.cause {
                kept.count += next.count;
                kept.avoided += next.avoided;
                kept.known &= next.known;
                kept.unaccepted |= next.unaccepted;
                kept.earlier &= next.earlier;
            }
            next.cause == kept.cause
        });
        all.sort_by_key(|fault| (fault.harm, fault.operations, fault.rarity));
    }
}
