//! An [`Error`] says why a command could not finish: bad input, or a machine that could not run it.
//!
//! Each has its own exit code, and its message names the cause and the way out.

/// Why foldcheck could not do what was asked. The message names the cause and the way out.
#[derive(Clone, Debug, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// An argument, a probe or a file is wrong.
    #[error("{0}")]
    Input(String),
    /// The request is sound, but the device or the machine could not carry it out.
    #[error("{0}")]
    Run(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! bad_input {
    ($($text:tt)*) => { $crate::error::Error::Input(format!($($text)*)) };
}
macro_rules! cannot_run {
    ($($text:tt)*) => { $crate::error::Error::Run(format!($($text)*)) };
}
pub(crate) use {bad_input, cannot_run};

/// " Did you mean `x`?" for the closest known name, or nothing if none is close.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= (typed.len() + 1) / 3)
        .min_by_key(|&(distance, name)| (distance, !name.starts_with(&typed), name))
        .map_or_else(String::new, |(_, name)| format!(" Did you mean `{name}`?"))
}

/// Users' text as it is quoted in a message: short, and without control characters.
pub fn excerpt(text: &str) -> String {
    let mut short = printable(&text.chars().take(60).collect::<String>());
    if text.chars().nth(60).is_some() {
        short.push_str("...");
    }
    short
}

/// Foreign text on one line, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The message of the last error in a chain of causes.
pub fn innermost(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}
