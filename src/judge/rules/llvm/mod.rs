//! This is the rulebook of LLVM's Language Reference, with AMD's manuals for its intrinsics.
//!
//! Each instruction is held to its own flags and error bound. `contract.rs` says what those permit,
//! `exact.rs` computes an operation over sets, and `ruling.rs` names the rule that decides a result.

mod contract;
mod exact;
mod rulebook;
mod ruling;

pub use rulebook::LlvmRules;
