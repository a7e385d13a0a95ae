//! Writes the lists, counts and shell arguments that messages need. The `words!` macro declares an
//! enumeration whose members are spelt the same in JSON and on the command line.

macro_rules! words {
    ($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* }) => {
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, schemars::JsonSchema,
            strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
        )]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        $(#[$meta])*
        pub enum $name { $($body)* }
    };
}
pub(crate) use words;

/// The items, written out with `separator` between them.
pub fn join<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Such as "f16, f32 and f64".
pub fn and_list<T: ToString>(items: &[T]) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => {
            format!("{} and {}", join(rest.iter().map(T::to_string), ", "), last.to_string())
        }
        _ => join(items.iter().map(T::to_string), ""),
    }
}

/// Such as "1 case" or "1,024 cases".
pub fn counted(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { "s" })
}

/// A count with thousands separators.
pub fn count(n: u64) -> String {
    indicatif::HumanCount(n).to_string()
}

/// Text as one argument of a command, for this system's shell.
pub fn shell_word(text: &str) -> String {
    let word = crate::error::printable(text);
    if cfg!(windows) { windows_word(&word) } else { posix_word(&word) }
}

/// Arguments as they are typed in a shell.
pub fn shell_words<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    join(words.into_iter().map(|word| shell_word(word)), " ")
}

fn is_plain(word: &str, marks: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

fn posix_word(word: &str) -> String {
    // shlex also quotes `=` and `,`, which mean nothing to a shell in an argument.
    match is_plain(word, "=,:._-") {
        true => word.into(),
        false => shlex::try_quote(word).unwrap_or_default().into(),
    }
}

/// cmd and PowerShell both take double quotes, unless the text has what one of them expands there.
/// Only PowerShell can then be given it, in single quotes.
fn windows_word(word: &str) -> String {
    // PowerShell takes typographic quotes for plain ones.
    let is_expanded = word.contains(['"', '$', '`', '\u{201c}', '\u{201d}', '\u{201e}'])
        || word.matches('%').count() > 1
        || word.ends_with('\\');
    if is_plain(word, r"=:._-/\") {
        word.into()
    } else if is_expanded {
        let is_quote = |c: char| c == '\'' || ('\u{2018}'..='\u{201b}').contains(&c);
        let doubled =
            word.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(is_quote(c))));
        format!("'{}'", String::from_iter(doubled))
    } else {
        format!("\"{word}\"")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_gets_the_quotes_that_keep_a_word_whole() {
        for (word, quoted) in [
            (r"C:\shaders\x.wgsl:f", r"C:\shaders\x.wgsl:f"),
            ("a=1,2", r#""a=1,2""#),
            ("^mul/f32/", r#""^mul/f32/""#),
            ("a % b & c", r#""a % b & c""#),
            ("", r#""""#),
            ("%PATH%.wgsl", "'%PATH%.wgsl'"),
            ("it's $(x).ll", "'it''s $(x).ll'"),
        ] {
            assert_eq!(super::windows_word(word), quoted);
        }
    }
}
