//! Every way in which results are shown: text, a page, JUnit, tables and bug reports.
//!
//! Nothing here computes a result. Whatever a user or a driver wrote stays text in each of them.

mod against;
mod bug;
mod card;
mod changes;
mod emulation;
mod eval;
mod example;
mod functions;
mod html;
mod junit;
mod lit;
mod matrix;
mod page;
mod profile;
mod progress;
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
pub use progress::Progress;
pub use tables::{csv, markdown};
pub use text::{Text, listed};

impl crate::report::Stored {
    pub fn show(&self, all: bool) -> Text {
        match self {
            Self::Report(report) => report.show(all),
            Self::Profile(profile) => profile.show(all),
        }
    }
}
