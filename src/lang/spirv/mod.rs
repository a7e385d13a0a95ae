//! Reads and writes SPIR-V.
//!
//! `frontend` turns a file into a module, and `extract` cuts one function out of that with what it
//! needs. `prepare` gives it private variables in place of buffers, stage inputs and textures, so that
//! it can be called like any function. `lower` turns that into the IR, and `discover` finds which
//! parts of the variables are operands and results. `kernel` does that for a whole workgroup.
//!
//! The driver gets the prepared module, with the user's instructions and decorations, and a `main` from
//! `wrapper`. The other way, `write` spells any function of the IR as a module, which is then read back.

mod assembler;
mod controls;
mod discover;
mod extract;
mod frontend;
mod kernel;
mod lower;
mod module;
mod naming;
mod prepare;
mod read;
mod refusal;
mod spelling;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod unfold;
mod unroll;
mod wrapper;
mod write;

pub use extract::ModuleFunctions;
pub use frontend::{SOURCE_EXTENSIONS, ShaderFile};
pub use module::SpirvModule;
pub use read::{read, read_program};
pub use spelling::name_of;
pub use text::FunctionModule;
pub use wrapper::{OperandFeed, RowLayout};
pub use write::write;
