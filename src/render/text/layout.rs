//! [`Text`] lays out lines for a terminal of 80 columns.
//!
//! Colour is kept beside the text and never in it, so that files get none and foreign text adds none.

use crate::error::printable;
use crate::words::{join, shell_word};
use anstyle::{AnsiColor, Style};
use std::ops::Range;

const WIDTH: usize = 80;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
const COMMAND: Style = AnsiColor::Cyan.on_default();
pub const STRONG: Style = Style::new().bold();

/// Lines with no control characters in them, whatever a driver or a file supplied.
#[derive(Debug, Default)]
pub struct Text(pub String, Vec<(Range<usize>, Style)>);

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.0 += printable(line.as_ref()).trim_end();
        self.0.push('\n');
    }

    pub fn blank(&mut self) {
        self.0.push('\n');
    }

    pub fn heading(&mut self, heading: &str) {
        self.styled(STRONG, |text| text.wrapped(0, heading));
    }

    /// A heading after a blank line.
    pub fn section(&mut self, heading: &str) {
        self.blank();
        self.heading(heading);
    }

    /// Gives a style to all that `write` adds.
    pub fn styled(&mut self, style: Style, write: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        write(self);
        self.1.push((start..self.0.len(), style));
    }

    /// Gives a style to the first `word` in what `write` adds.
    pub fn with_word(&mut self, word: &str, style: Style, write: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        write(self);
        if let Some(at) = self.0[start..].find(word) {
            self.1.push((start + at..start + at + word.len(), style));
        }
    }

    pub fn append(&mut self, more: Self) {
        let by = self.0.len();
        self.0 += &more.0;
        self.1.extend(more.1.into_iter().map(|(at, style)| (at.start + by..at.end + by, style)));
    }

    pub fn height(&self) -> usize {
        self.0.lines().count()
    }

    /// The text with its styles as escapes. Each line resets them, so that a pager can cut anywhere.
    pub fn coloured(&self) -> String {
        let mut coloured = String::new();
        let mut done = 0;
        for (range, style) in &self.1 {
            // Of two styles for the same text, the first holds.
            let Some(before) = self.0.get(done..range.start) else { continue };
            let paint = |line: &str| match line {
                "" => String::new(),
                _ => format!("{style}{line}{style:#}"),
            };
            coloured += before;
            coloured += &join(self.0[range.clone()].split('\n').map(paint), "\n");
            done = range.end;
        }
        coloured + &self.0[done..]
    }

    /// A paragraph whose later lines hang two columns further in.
    pub fn wrapped(&mut self, indent: usize, paragraph: &str) {
        self.hanging(&" ".repeat(indent), indent + 2, paragraph);
    }

    pub fn paragraph(&mut self, paragraph: impl AsRef<str>) {
        self.wrapped(0, paragraph.as_ref());
    }

    /// A paragraph that belongs to the line above it.
    pub fn detail(&mut self, paragraph: impl AsRef<str>) {
        self.wrapped(2, paragraph.as_ref());
    }

    /// A title and its list, unless the list is empty.
    pub fn list(&mut self, title: &str, list: &str) {
        if !list.is_empty() {
            self.paragraph(format!("{title}: {list}"));
        }
    }

    /// An indented label in a column of `width`, and its value.
    pub fn row(&mut self, width: usize, label: &str, value: &str) {
        self.labelled(&format!("  {label:<width$} "), value);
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
        self.styled(COMMAND, |text| text.continued(indent, command));
    }

    fn continued(&mut self, indent: usize, command: &str) {
        let mut line = " ".repeat(indent);
        // cmd and PowerShell have no way in common to continue a line.
        if cfg!(windows) {
            return self.line(line + command);
        }
        let words = shlex::split(command).unwrap_or_default();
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

/// How many items of a list are shown: the `usual` number, or with `--all` every one.
pub fn limit(all: bool, usual: usize) -> usize {
    if all { usize::MAX } else { usual }
}
