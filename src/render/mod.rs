//! Every way in which results are shown: text, a page, JUnit, tables and bug reports.
//!
//! Nothing here computes a result. Whatever a user or a driver wrote stays text in each of them.

mod against;
mod basics;
mod bug;
mod card;
mod changes;
mod claims;
mod compiler;
mod emulation;
mod eval;
mod eval_changes;
mod example;
mod fault_wording;
mod finding;
mod functions;
mod html;
mod hunt;
mod junit;
mod lit;
mod matrix;
mod page;
mod profile;
mod profile_changes;
mod progress;
mod recipe;
mod report;
mod sentence;
mod summary;
mod sweep;
mod tables;
mod terminal;
mod text;
mod trace;

pub use bug::BugReport;
pub use html::html;
pub use junit::junit;
pub use lit::lit_test;
pub use matrix::Matrix;
pub use page::{pack, pack_bytes};
pub use progress::{Progress, StatusLine};
pub use recipe::Recipe;
pub use tables::{csv, markdown};
pub use text::{Text, listed};

impl crate::report::Stored {
    /// `file` is where it lies.
    pub fn show(&self, all: bool, file: &std::path::Path) -> Text {
        match self {
            Self::Report(report) => report.show_saved(all, Some(file)),
            Self::Profile(profile) => profile.show(all),
        }
    }
}

/// Where results are sent, once Cargo.toml names the project's repository.
pub fn address_for_results() -> Option<String> {
    let repository = env!("CARGO_PKG_REPOSITORY").trim_end_matches('/');
    (!repository.is_empty()).then(|| format!("{repository}/issues/new?template=results.yml"))
}
