//! This module writes output for a terminal.
//!
//! Each file shows one kind of result by writing to a [`Text`]. A report starts in `report.rs`,
//! which calls on the others for its parts.

mod against;
mod basics;
mod blocks;
mod card;
mod changes;
mod compiler;
mod diff;
mod emulation;
mod eval;
mod functions;
mod hazards;
mod hunt;
mod layout;
mod profile;
mod progress;
mod report;
mod summary;
mod sweep;
mod trace;

pub use layout::Text;
pub use progress::{Progress, StatusLine, end_signs_of_life, show_signs_of_life};
