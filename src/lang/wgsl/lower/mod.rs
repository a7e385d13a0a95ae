//! Lowers naga's IR of a function to ours. Calls are inlined, loops are unrolled, and every value
//! is split into scalars and vectors.
//!
//! A walk (`walk`) executes a [`MaskedModule`] symbolically, and gives each operation to an IR
//! builder (`builder`, `matrices`). `signature` starts and ends it, and `statements`, `expressions`
//! and `values` hold its steps. One walk serves all cases unless a loop's length depends on the
//! operands. Then each case is walked apart, and an [`Oracle`] decides the conditions.

mod builder;
mod expressions;
mod matrices;
mod module;
mod signature;
mod statements;
mod types;
mod values;
mod walk;

pub use module::{MaskedModule, Root, path_from};
pub use signature::{RETURNED, Unrolled};
pub use types::{is_exact, literal_bits};
pub use walk::{Coverage, Problem, STEP_LIMIT};
