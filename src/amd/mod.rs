//! This folder knows AMD's chips and their machine code, and emulates that code.
//!
//! The emulator knows instructions and a mode register. It never sees a probe, a model or a
//! reference value, so what it gives is what the compiler's code computes. It never guesses either:
//! whatever depends on an instruction that it does not know is marked, and names that instruction.
//!
//! `syntax.rs` parses assembly, and `decode.rs` makes an [`Executable`] of it, with the help of
//! `arithmetic.rs`, `access.rs` and the table in `families.rs`. A [`Machine`] then runs several
//! waves in step, a column of lanes at a time. `launch.rs` starts it as a driver or a caller would,
//! and `perturbation.rs` repeats a run to find which results depend on something unknown.

mod access;
mod alu;
mod arithmetic;
mod atomic;
mod chips;
mod compute;
mod decode;
mod division;
mod dot;
mod families;
mod float;
mod float8;
#[cfg(test)]
mod hardware_tests;
mod instruction;
mod integer;
mod launch;
mod listing;
mod machine;
mod memory;
mod mode;
mod operand;
mod perturbation;
mod products;
mod recover;
mod registers;
mod snippet;
mod stop;
mod syntax;
#[cfg(test)]
mod tests;
mod transcendental;
mod transfer;
mod waits;
mod walk;

pub use chips::{CHIPS, Chip, ChipNames, Generation};
pub use instruction::{Executable, Isa, Reach, Register};
pub use launch::{CallSetup, Caller, Lent};
pub use listing::Listing;
pub use machine::Machine;
pub use memory::{Buffer, Memory};
pub use mode::{Denormals, ModeRegister, ModeSettings, Round};
pub use perturbation::{Perturbation, Runs, Unknowns, Usage};
pub use snippet::{RegisterValues, Snippet};
pub use stop::{STEP_LIMIT, Stop};
pub use walk::Walkthrough;
