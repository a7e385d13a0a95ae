//! This module writes results in formats that other programs read: JUnit, CSV and Markdown.

mod junit;
mod tables;

pub use junit::junit;
pub use tables::{csv, markdown};
