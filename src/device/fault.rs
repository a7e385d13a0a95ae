//! A fault is the reason why a whole batch gave no results.

use super::memory::tells_of_no_memory;
use crate::error::{Error, cannot_run, printable};
use crate::vocabulary::Outcome;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, derive_more::From)]
pub enum Fault {
    /// Its shader was refused, or killed or hung the compiler. Other batches can still run.
    Batch(Outcome, String),
    /// Nothing more can be run.
    #[from]
    Fatal(Error),
}

/// A path's file name, with the quote or bracket before it. Anything else, such as `a/b`, stays.
fn without_folder(word: &str) -> String {
    let (mark, rest) = word.split_at(word.find(|c| !"'\"`([".contains(c)).unwrap_or(0));
    let is_path =
        ["/", "./", "../", "~/"].iter().any(|root| rest.starts_with(root)) || rest.contains(":\\");
    match rest.rsplit_once(['/', '\\']) {
        Some((folder, name)) if is_path && !folder.is_empty() && !name.is_empty() => {
            format!("{mark}{name}")
        }
        _ => word.into(),
    }
}

pub fn may_be_reset(outcome: Outcome, why: &str) -> bool {
    let why = why.to_lowercase();
    outcome == Outcome::Timeout || (why.contains("device") && why.contains("lost"))
}

impl Fault {
    pub fn new(outcome: Outcome, message: impl ToString) -> Self {
        // Drivers print the paths of their sources and of the user's files, which no report may hold.
        let text = printable(&message.to_string());
        let text = text.split_whitespace().map(without_folder).join(" ");
        Self::Batch(outcome, text.chars().take(300).collect())
    }

    pub fn unsupported(why: impl ToString) -> Self {
        Self::new(Outcome::Unsupported, why)
    }

    /// A driver's or a compiler's failure, unless the machine's memory is to blame.
    pub fn crash(message: impl ToString) -> Self {
        let text = message.to_string();
        if tells_of_no_memory(&text) {
            Self::out_of_memory()
        } else {
            Self::new(Outcome::Crash, text)
        }
    }

    /// Whether a GPU's driver may have reset it, which any hang or loss of the device ends in.
    pub fn may_be_reset(&self) -> bool {
        matches!(self, Self::Batch(outcome, why) if may_be_reset(*outcome, why))
    }

    pub fn out_of_memory() -> Self {
        Self::Fatal(cannot_run!(
            "the machine or the device ran out of memory, which says nothing about the driver; \
             free some, or use fewer --jobs"
        ))
    }

    pub fn into_error(self) -> Error {
        self.into_error_with(|outcome, why| cannot_run!("{outcome}: {why}"))
    }

    /// The same, where `explain` words a fault that is not fatal.
    pub fn into_error_with(self, explain: impl FnOnce(Outcome, &str) -> Error) -> Error {
        match self {
            Self::Batch(outcome, why) => explain(outcome, &why),
            Self::Fatal(error) => error,
        }
    }
}
