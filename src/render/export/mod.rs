//! This module writes results in formats that other programs read: JUnit, CSV and Markdown.

mod index;
mod junit;
mod tables;

pub use index::survey_index;
pub use junit::junit;
pub use tables::{csv, markdown};
