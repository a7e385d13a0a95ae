//! This module has the words for values, findings and settings that every format shares.

mod causes;
mod example;
mod lists;
mod markdown;
mod sentence;
mod settings;

pub use causes::{cause_name, fault_phrase, listing_note};
pub use example::{emulated, no_value, shown, was_and_is};
pub use lists::{clipped, grouped, listed};
pub use markdown::{fenced, plain_markdown};
pub use sentence::{operand_values, plain_result, sentence, sentence_about, sentence_of};
pub use settings::{AT_FULL_PRECISION, Consensus, SETTINGS, value_in_words};
