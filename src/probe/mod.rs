//! Probes are the functions that are under test.
//!
//! A [`Probe`] is one function's operands, its meaning in the [IR](crate::ir), and the [`Source`]
//! that a compiler gets. Probes come from the built-in [`Catalogue`], from an expression on the
//! command line, and from users' files. A [`Request`] names one by its [`Origin`], which a report
//! can store. `folders` finds users' files, and `readers` and `writers` have what differs between
//! languages.

mod bfloat;
mod catalogue;
#[cfg(test)]
mod catalogue_tests;
mod folders;
mod languages;
mod opaque;
mod origin;
mod readers;
mod request;
mod source;
mod spirv_reader;
mod subject;
#[cfg(test)]
mod tests;
mod witness;
mod writers;

pub use catalogue::{Catalogue, Entry, Rewrite};
pub use folders::{FoundFunctions, FunctionName, FunctionProbe, find_functions};
pub use opaque::OpaqueForm;
pub use origin::Origin;
pub use readers::source_of_fold;
pub use request::Request;
pub use source::Source;
pub use subject::{Bounds, Probe};
pub use witness::Witness;

/// A test's expression over free names, all of one type.
#[cfg(test)]
pub fn expression(text: &str, ty: &str) -> std::sync::Arc<Probe> {
    let catalogue = Catalogue::built_in();
    let origin = Origin::find(text, &catalogue, &Default::default()).unwrap();
    let request = Request { origin, ty: Some(ty.parse().unwrap()), typed: Default::default() };
    request.resolve(&catalogue).unwrap_or_else(|error| panic!("{error}")).into()
}
