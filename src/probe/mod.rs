//! Probes: WGSL functions, lowered once into a small typed expression.
//!
//! [`Probe`] is that expression. Shaders are printed from it, and the reference and the contract
//! evaluate its scalar form, a [`Program`]. What each operation means is in one table, [`Op`].

mod accuracy;
mod assembly;
mod catalogue;
#[cfg(test)]
mod catalogue_tests;
mod constants;
mod expression;
mod folders;
mod formula;
mod functions;
mod lower;
mod operation;
mod parse;
mod prelude;
mod program;
mod request;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod token;
mod translation;

pub use accuracy::{Accuracy, Bound, Tolerance};
pub use catalogue::{Catalogue, Entry, Rewrite};
pub use expression::{Case, Node, NodeKind, Param, Probe};
pub use folders::{FunctionName, find_functions};
pub use lower::literal_bits;
pub use operation::{Covers, Exchange, Nature, Reference, Spelling, Unit};
pub use program::{Program, Purpose, Step, StepKind};
pub use request::{Origin, Request};
pub use table::Op;

/// A test's expression over free names, all of one type.
#[cfg(test)]
pub fn expression(text: &str, ty: &str) -> std::sync::Arc<Probe> {
    let catalogue = Catalogue::built_in();
    let origin = Origin::find(text, &catalogue).unwrap();
    let request = Request { origin, ty: Some(ty.parse().unwrap()), typed: Default::default() };
    request.resolve(&catalogue).unwrap_or_else(|error| panic!("{error}")).into()
}
