//! Small pieces of wording that every layer uses: lists, counts, shell arguments, and enumerations
//! whose members are spelt the same in JSON and on the command line.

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

/// Text as one argument of a shell's command.
pub fn shell_word(text: &str) -> String {
    let word = crate::error::printable(text);
    // shlex also quotes `=` and `,`, which mean nothing to a shell in an argument.
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "=,:._-".contains(c));
    if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into() }
}
