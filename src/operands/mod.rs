//! Chooses the operands of probes. The same probe, level and seed always give the same cases.
//!
//! `edges.rs`, `random.rs`, `related.rs`, `quotients.rs`, `reach.rs` and `boundaries.rs` each find values in
//! one way. `cases.rs` mixes them for a probe of the catalogue, and `function.rs` for a user's
//! function. `space.rs` numbers a sweep's inputs. The other files read the operands that users
//! give.

mod assignments;
mod boundaries;
mod cases;
mod cells;
mod edges;
mod function;
mod numpy;
mod quotients;
mod random;
mod reach;
mod related;
mod space;
mod steering;
mod table;
#[cfg(test)]
mod table_tests;
mod testfloat;

pub use assignments::{Assignments, array_of, as_typed};
pub use boundaries::boundary_cases;
pub use cases::{Cases, complexity, edge_cases, plainness};
pub use edges::{Breadth, edges};
pub use function::function_cases;
pub use random::{generator, ordinary_cases, random_cases};
pub use reach::{Reached, reach};
pub use related::{crossed_classes, crossed_hints, telling_cases};
pub use space::{Field, FieldSource, Space, case_at};
pub use table::{Table, TableFormat};
pub use testfloat::Expected;
