//! Holds a rulebook for each specification, which says what each instruction may give.
//!
//! A rulebook gives the [engine](super::engine) a `Transfer`, and then explains what the engine finds.
//! It never sees a model. WGSL's also serves for Vulkan, which only tightens and loosens it.

mod book;
pub mod llvm;
pub mod wgsl;

pub use book::{Lane, Rulebook, Ruling, Standard};
