//! This is the rulebook of WGSL, and of Vulkan beneath it.
//!
//! WGSL states an accuracy for each builtin, and leaves a compiler free to rearrange. `semantics.rs`
//! says what each specification and mode leaves open, `contract.rs` and `operation.rs` follow that
//! through the instructions, and `ruling.rs` names the rule that permits or forbids a result.

mod contract;
mod operation;
mod outlook;
mod relaxed;
mod rulebook;
mod ruling;
mod semantics;
mod shortcut;

pub use contract::every_path;
pub use outlook::{Outlook, Prospect};
pub use rulebook::WgslRules;
#[cfg(any(test, feature = "bench"))]
pub use semantics::Semantics;
pub use shortcut::Shortcut;
