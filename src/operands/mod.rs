//! Where operands come from: fixed edges, a seeded generator, whole ranges and users' files.
//!
//! The same probe, level and seed always give the same cases.

mod assignments;
mod boundaries;
mod cases;
mod cells;
mod edges;
mod function;
mod quotients;
mod random;
mod related;
mod space;
mod table;
#[cfg(test)]
mod table_tests;
mod testfloat;

pub use assignments::Assignments;
pub use boundaries::boundary_cases;
pub use cases::{Cases, complexity, edge_cases};
pub use edges::{Breadth, edges};
pub use function::function_cases;
pub use random::{generator, ordinary_cases, random_cases};
pub use related::{crossed_classes, crossed_hints, telling_cases};
pub use space::{Field, Source, Space};
pub use table::{Table, TableFormat};

pub use testfloat::Expected;
