//! Computes the reference: the one value that a function has for a case.
//!
//! An [`Evaluator`] runs a scalarised function an instruction at a time, along the path that the case
//! takes. Each instruction's value comes from the table in `ir`. For sweeps, a [`BlockEvaluator`] does
//! the same for many cases at once, with vectorised kernels that tests hold equal to that table.

mod block;
mod evaluator;
mod kernel;
mod progression;
mod real;
#[cfg(test)]
mod tests;

pub use crate::ir::{CaseOracle, Definedness, Execution, ObservedTest, STEP_LIMIT, TooLong};
pub use block::{BLOCK, BlockEvaluator, Column};
pub use evaluator::Evaluator;
pub use real::real_values;
