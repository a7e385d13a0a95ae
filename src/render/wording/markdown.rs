//! This module escapes foreign text so that it stays text in Markdown.

use crate::error::printable;
use crate::words::join;

/// Text that Markdown shows as it is, in a table cell or outside one.
pub fn plain_markdown(text: &str) -> String {
    let text = printable(text);
    let escape = |(at, c): (usize, char)| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        // A bare address would become a link.
        ':' if text[at..].starts_with("://") => "&#58;".into(),
        '.' if text[..at].ends_with("www") => "&#46;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '!' | '$' | '@' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.char_indices().map(escape).collect()
}

/// A block that nothing in `source` can close.
pub fn fenced(language: &str, source: &str) -> String {
    let longest = source.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines = join(source.trim_end().lines().map(printable), "\n");
    format!("{fence}{language}\n{lines}\n{fence}\n\n")
}
