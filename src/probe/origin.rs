//! Records where a probe came from, and spells `FILE:FUNCTION#PART`.

use crate::lang::Language;
use crate::lang::wgsl::on_one_line;
use crate::words::join;
use serde::{Deserialize, Serialize};

/// Where a probe came from, in enough detail to build it again without the user's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Catalogue(String),
    Expression(String),
    File {
        name: String,
        /// As it was typed, if that was with a folder.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        path: Option<String>,
        text: String,
        function: Option<String>,
    },
}

impl Origin {
    pub fn language(&self) -> Language {
        match self {
            Self::File { name, .. } if let Some(known) = Language::of_named_file(name.as_ref()) => {
                known
            }
            _ => Language::Wgsl,
        }
    }

    /// The PROBE argument that names it.
    pub fn argument(&self) -> String {
        match self {
            Self::Catalogue(name) => name.clone(),
            Self::Expression(text) => on_one_line(text),
            Self::File { name, path, function, .. } => {
                join([path.as_ref().unwrap_or(name)].into_iter().chain(function), ":")
            }
        }
    }
}

/// `FILE:FUNCTION`, taken apart. Either may hold colons, as `C:\a.ll` and `ns::f` do.
pub fn split_function(text: &str) -> Option<(&str, &str)> {
    let parts = text.match_indices(':').map(|(at, _)| (&text[..at], &text[at + 1..]));
    { parts }.find(|(file, _)| Language::of_named_file(file.as_ref()).is_some())
}

/// A function's name, and which of its results is meant, from 1: `f`, or `f#2`.
pub fn split_part(function: &str) -> (&str, usize) {
    let parted =
        function.rsplit_once('#').and_then(|(name, part)| Some((name, part.parse().ok()?)));
    parted.unwrap_or((function, 1))
}

/// The opposite of [`split_part`].
pub fn with_part(name: &str, part: usize) -> String {
    if part == 1 { name.into() } else { format!("{name}#{part}") }
}
