//! This module writes what `repro` leaves: a bug report with its recipe, and a test for LLVM.

mod evidence;
mod lit;
mod recipe;
mod report;
mod title;

pub use evidence::Opinion;
pub use lit::lit_test;
pub use recipe::Recipe;
pub use report::BugReport;
