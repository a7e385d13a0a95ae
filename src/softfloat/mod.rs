//! Does IEEE 754 arithmetic in integers, written once for every format.
//!
//! Whatever differs between devices, such as flushing or a NaN's bits, is decided by a [`Policy`].
//! An [`Fpu`] is one format under one policy, and each other file gives it a family of operations.

mod arithmetic;
mod convert;
mod elementary;
mod fpu;
mod library;
#[cfg(test)]
mod oracle_tests;
mod order;
mod policy;

pub use convert::whole_part;
pub use elementary::Elementary;
pub use fpu::Fpu;
pub use library::two_over_pi;
pub use policy::*;
