//! This module makes the survey's matrix of devices and behaviours, and the page that shows it.
//!
//! These files only arrange and label what reports and profiles hold. A result that was emulated
//! or predicted is labelled so, and what never ran is never shown as having passed.

mod chart;
mod column;
mod exhibit;
mod faults;
mod glossary;
mod heat;
mod html;
mod matrix;
mod pack;

pub use column::{Provenance, scope};
pub use html::html;
pub use matrix::{Matrix, MatrixRow};
pub use pack::{pack, pack_bytes};
