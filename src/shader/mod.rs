//! Writes the code that a compiler is given: a probe's variants as WGSL and as LLVM IR, and its
//! modes as SPIR-V.
//!
//! Every variant is printed from the same probe, so they differ only in how the operands arrive.
//!
//! A [`Batch`] becomes a [`Shader`] (`layout`, with the spellings of `print`), which naga compiles
//! (`fold`, `frexp`, `spirv`), or it becomes LLVM's [`Functions`]. A sweep has a shader that makes
//! its operands itself (`sweep`). `spell` writes probes for people, and not for compilers.

mod batch;
mod fold;
mod frexp;
mod layout;
mod llvm;
mod of_spirv;
mod print;
mod spell;
mod spirv;
mod sweep;
#[cfg(test)]
mod tests;

pub use batch::{Batch, BatchResults, Part, loaded_words};
pub use fold::{ConstEvaluator, compile, too_big_to_fold, unspellable};
pub use frexp::has_invalid_spirv;
pub use layout::{Piece, Place, Shader, Stores, WORKGROUP};
pub use llvm::Functions;
pub use spell::{folded_constant, plain_number, with_names, written_out};
pub use spirv::{Declared, disassemble, to_spirv, with_controls};
pub use sweep::SweepShader;
