//! Probes: WGSL functions, lowered once into a small typed expression.
//!
//! [`Probe`] is that expression. Shaders are printed from it, and the reference and the contract
//! evaluate its scalar form, a [`Program`]. What each operation means is in one table, [`Op`].

mod accuracy;
mod catalogue;
#[cfg(test)]
mod catalogue_tests;
mod expression;
mod folders;
mod formula;
mod functions;
mod integer;
mod operation;
mod program;
mod request;
mod table;
#[cfg(test)]
mod tests;
mod translation;
mod wgsl;
mod witness;

pub use accuracy::{Accuracy, Bound, Tolerance};
pub use catalogue::{Catalogue, Entry, Rewrite};
pub use expression::{Case, Node, NodeKind, Param, Probe, needed};
pub use folders::{FunctionName, FunctionProbe, find_functions};
pub use functions::function_probe;
pub use operation::{Covers, Exchange, Nature, Reference, Spelling, Unit};
pub use program::{Builder, Program, Purpose, Step, StepKind};
pub use request::{Origin, Request};
pub use table::Op;
pub use wgsl::{Oracle, STEP_LIMIT, literal_bits};
pub use witness::Witness;

/// A test's expression over free names, all of one type.
#[cfg(test)]
pub fn expression(text: &str, ty: &str) -> std::sync::Arc<Probe> {
    let catalogue = Catalogue::built_in();
    let origin = Origin::find(text, &catalogue).unwrap();
    let request = Request { origin, ty: Some(ty.parse().unwrap()), typed: Default::default() };
    request.resolve(&catalogue).unwrap_or_else(|error| panic!("{error}")).into()
}
