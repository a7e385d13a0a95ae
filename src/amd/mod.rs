//! AMD's chips, their machine code, and an emulator of it.
//!
//! The emulator knows instructions and a mode register. It never sees a probe, a model or a
//! reference value, so what it gives is what the compiler's code computes. It never guesses either:
//! whatever depends on an instruction that it does not know is marked, and names that instruction.
//!
//! Text is decoded once into a [`Program`]. A [`Machine`] then runs several waves in step.

mod access;
mod arithmetic;
mod chips;
mod compute;
mod decode;
mod division;
mod families;
mod float;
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
mod recover;
mod registers;
mod snippet;
mod syntax;
#[cfg(test)]
mod tests;
mod transcendental;
mod transfer;
mod tries;
mod unit;
mod waits;

pub use chips::{CHIPS, Chip, Generation};
pub use decode::Reach;
pub use instruction::{Isa, Program, Register};
pub use launch::{Arguments, Caller, Dispatch};
pub use listing::Listing;
pub use machine::{Machine, STEP_LIMIT, Stop};
pub use memory::{Buffer, Memory};
pub use mode::{Denormals, ModeRegister, ModeSettings, Round};
pub use snippet::{Snippet, Written};
pub use tries::{Tries, Try, Unknowns, Usage};
