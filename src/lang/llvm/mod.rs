//! Reads and writes LLVM IR.
//!
//! A file is cut into [`Definition`]s that each stand alone. [`lower`] turns one into a function of
//! scalar instructions in blocks, which gives the reference, and a [`FunctionText`], from which each
//! variant is made. So the compiler gets the user's text, with its flags and attributes.
//!
//! The other way, [`legalise`] rewrites any function in LLVM's operations, and the writer spells
//! that. The parser is ours, since building needs no LLVM and the text must survive to be compiled.

mod builtins;
mod cursor;
mod denormals;
mod frontend;
mod hip;
mod interpret;
pub mod launch;
mod legalise;
mod library;
mod linking;
mod lower;
mod module;
#[cfg(test)]
mod oracle_tests;
mod spelling;
#[cfg(test)]
mod tests;
mod text;
mod token;
pub mod tools;
mod types;
mod variants;
mod write;

pub use denormals::DenormalSyntax;
pub use frontend::{Frontend, SOURCE_EXTENSIONS};
pub use interpret::interpret;
pub use legalise::{as_words, lacking, legalise};
pub use library::{HALF_FUNCTION_ULPS, LibraryFunction};
pub use linking::{needed_from_library, with_library_bodies};
pub use lower::lower;
#[cfg(test)]
pub use module::definitions;
pub use module::{Definition, FILE_LIMIT};
pub use spelling::name_of;
pub use text::{Argument, Convention, Extension, FunctionText, Location, OutputLane, UNWRITTEN};
pub use types::{Ty, type_name};
pub use write::{Writer, definition, exact_constant, mangled, splat};

/// Why a function cannot be taken, in words that are the same for every function with that cause.
type Parsed<T> = Result<T, String>;
