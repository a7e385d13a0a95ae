//! LLVM IR as a user wrote it: from text to a function with a meaning, and back to its variants.
//!
//! A file is cut into [`Definition`]s that each stand alone. One is lowered into a [`Function`] of
//! scalar steps, which is evaluated along each case's own path. The compiler gets the text.

mod cursor;
mod environment;
mod evaluate;
mod excerpt;
mod function;
mod lower;
mod module;
mod operation;
#[cfg(test)]
mod oracle_tests;
mod semantics;
#[cfg(test)]
mod tests;
mod token;
mod types;
mod variants;

pub use environment::{DenormalSyntax, Denormals, Environment, Policies};
pub use evaluate::{Comparison, Definedness, Evaluation, STEP_LIMIT, TooLong};
pub use function::{Convention, Exit, Extension, Function, Home, Initial, Output, Reg, UNWRITTEN};
pub use lower::lower;
pub use module::{Definition, FILE_LIMIT, definitions};
pub use operation::{Flags, Instruction, Integer, Operation, Relations, Step, Transcendental};
pub use types::{Kind, Ty};

/// Why a function cannot be taken, in words that are the same for every function with that cause.
type Parsed<T> = Result<T, String>;
