//! Describes floating-point formats and the types of probes, and reads and writes their values.
//!
//! A float is always carried as its bits in a `u64`, beside its [`Format`]. Host floats would
//! quiet signalling NaNs and cannot hold an f16. `format.rs` and `class.rs` take those bits apart,
//! and `exact.rs` does all rounding. `types.rs` adds integers and vectors, which `parse.rs` and
//! `print.rs` turn from and into text.

mod class;
mod exact;
mod float8;
mod format;
mod parse;
mod print;
mod types;

pub use class::{Class, Kind};
pub use exact::{Exact, Rounding};
pub use float8::Float8;
pub use format::Format;
pub use parse::{LONGEST_NUMBER, parse_number, parse_scalar, parse_value};
pub use print::{decimal, describe, exact_decimal, hex_float};
pub use types::{Hex, Lanes, MOST_LANES, Scalar, Type, Value, lanes};
