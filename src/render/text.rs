//! Text for a terminal of 80 columns.

use crate::error::printable;
use crate::words::{join, shell_word};
use std::collections::HashSet;

const WIDTH: usize = 80;

/// Lines with no control characters in them, whatever a driver or a file supplied.
#[derive(Debug, Default)]
pub struct Text(pub String);

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.0 += printable(line.as_ref()).trim_end();
        self.0.push('\n');
    }

    pub fn blank(&mut self) {
        self.0.push('\n');
    }

    /// A paragraph whose later lines hang two columns further in.
    pub fn wrapped(&mut self, indent: usize, paragraph: &str) {
        self.hanging(&" ".repeat(indent), indent + 2, paragraph);
    }

    /// A label, and text that wraps beside it.
    pub fn labelled(&mut self, label: &str, text: &str) {
        self.hanging(label, label.chars().count(), text);
    }

    fn hanging(&mut self, first: &str, later: usize, text: &str) {
        let later = " ".repeat(later.min(WIDTH / 2));
        let options = textwrap::Options::new(WIDTH)
            .initial_indent(first)
            .subsequent_indent(&later)
            .break_words(false);
        let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::wrap(&printable(text), options).iter().for_each(|line| self.line(line));
    }

    /// A shell command, continued with backslashes so that it can still be pasted.
    pub fn command(&mut self, indent: usize, command: &str) {
        let (mut line, words) = (" ".repeat(indent), shlex::split(command).unwrap_or_default());
        let words: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
        // A flag stays beside its value.
        for word in words.chunk_by(|flag, value| flag.starts_with("--") && !value.starts_with("--"))
        {
            let word = word.join(" ");
            if line.len() + word.len() + 2 > WIDTH && !line.trim().is_empty() {
                self.line(line + "\\");
                line = " ".repeat(indent + 2);
            }
            line = line + &word + " ";
        }
        self.line(line);
    }
}

/// The first few distinct names, and how many more there are.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut seen = HashSet::new();
    let distinct: Vec<_> =
        names.into_iter().filter(|name| seen.insert(name.as_ref().to_string())).collect();
    let head = join(distinct.iter().take(most).map(AsRef::as_ref), ", ");
    if distinct.len() > most { format!("{head} and {} more", distinct.len() - most) } else { head }
}
