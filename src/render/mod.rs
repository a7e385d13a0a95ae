//! This module has every way in which results are shown.
//!
//! `text` writes for a terminal, `page` the survey, `bug` what `repro` leaves, and `export` for
//! other programs. All take their words from `wording`. Nothing here computes a result, and
//! whatever a user or a driver wrote stays text in each format.

mod bug;
mod export;
mod page;
mod text;
mod wording;

pub use bug::{BugReport, Opinion, Recipe, lit_test};
pub use export::{csv, junit, markdown, survey_index};
pub use page::{Matrix, html, pack, pack_bytes};
pub use text::{Progress, StatusLine, Text, end_signs_of_life, show_signs_of_life};
pub use wording::listed;

/// Where results are sent, once Cargo.toml names the project's repository.
pub fn address_for_results() -> Option<String> {
    let repository = env!("CARGO_PKG_REPOSITORY").trim_end_matches('/');
    (!repository.is_empty()).then(|| format!("{repository}/issues/new?template=results.yml"))
}
