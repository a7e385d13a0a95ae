//! Formats, bit patterns, classes, and numbers as text.
//!
//! A float is always carried as its bits in a `u64`, beside its [`Format`]. Host floats would
//! quiet signalling NaNs and cannot hold an f16.

mod class;
mod exact;
mod format;
mod parse;
mod print;
mod types;

pub use class::{Class, Kind};
pub use exact::{Exact, Rounding};
pub use format::Format;
pub use parse::{LONGEST_NUMBER, parse_number, parse_scalar, parse_value};
pub use print::{decimal, describe, hex_float};
pub use types::{Hex, Lanes, MOST_LANES, Scalar, Type, Value, lanes};
