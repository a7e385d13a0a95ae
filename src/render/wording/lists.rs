//! This module groups items, and cuts lists and foreign text to the room that there is.

use crate::words::join;
use itertools::Itertools;

/// The first few distinct names, and how many more there are.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let distinct = names.into_iter().map(|name| name.as_ref().to_string()).unique().collect_vec();
    let head = join(distinct.iter().take(most), ", ");
    if distinct.len() > most { format!("{head} and {} more", distinct.len() - most) } else { head }
}

/// Foreign text cut to `most` characters, where a screen has no room for more.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// The values of each key, with the keys in the order in which they first come.
pub fn grouped<K: PartialEq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = vec![];
    for (key, value) in pairs {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
