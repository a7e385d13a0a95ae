//! Cuts one line of a table into cells, and takes off its comment.

use crate::float::{Scalar, parse_scalar};
use csv_core::{Reader, ReaderBuilder};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// A line's data, and the text of its comment.
///
/// A spreadsheet's `#NUM!` and an id such as `#1` are data. So a `#` starts a comment only before a
/// space, after a value and a space, or at the start of a line that has a word and no number.
pub fn split_comment(line: &str) -> (&str, &str) {
    let mut quoted = false;
    for (at, c) in line.char_indices() {
        quoted ^= c == '"';
        let (before, rest) = line.split_at(at);
        if quoted || !"#/".contains(c) || before.ends_with(|c: char| !c.is_whitespace()) {
            continue;
        }
        let text = rest.trim_start_matches(c);
        let is_comment = match c {
            '/' => rest.starts_with("//"),
            _ if text.is_empty() || text.starts_with(char::is_whitespace) => true,
            _ if before.trim().is_empty() => is_prose(text),
            _ => !before.trim_end_matches(' ').ends_with([',', ';', '\t']),
        };
        if is_comment {
            return (before, text);
        }
    }
    // A spreadsheet quotes a comment that has a comma in it.
    line.trim_start().strip_prefix("\"# ").map_or((line, ""), |text| ("", text))
}

fn is_prose(text: &str) -> bool {
    let cells = cells(text, delimiter_of(text));
    cells
        .first()
        .is_some_and(|first| first.contains(char::is_lowercase) && !first.ends_with(['!', '?']))
        && !cells.iter().any(|cell| is_number(cell))
}

/// Whether a cell is a number or a vector of them, however large and whatever its decimal mark.
pub fn is_number(cell: &str) -> bool {
    let first = cell.trim_start_matches(['(', '[']).split([',', ' ']).next().unwrap_or_default();
    first.parse::<f64>().is_ok()
        || [Scalar::F64, Scalar::Bool].iter().any(|&ty| parse_scalar(first, ty).is_ok())
}

pub fn cells(line: &str, delimiter: u8) -> Vec<String> {
    let mark = char::from(delimiter);
    let words =
        line.split(|c: char| c.is_whitespace() && c != mark).filter(|part| !part.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    let mut cells: Vec<String> = if line.contains('"') {
        // The reader wants a quote to come straight after the delimiter.
        let line = line.replace(&format!("{mark} \""), &format!("{mark}\""));
        quoted_cells(&line, delimiter)
    } else {
        line.split(mark).map(|cell| cell.trim().into()).collect()
    };
    cells.retain(|cell| delimiter != b' ' || !cell.is_empty());
    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    cells
}

fn quoted_cells(line: &str, delimiter: u8) -> Vec<String> {
    thread_local! {
        /// Building a reader costs far more than reading one line.
        static READERS: RefCell<BTreeMap<u8, Reader>> = RefCell::default();
    }
    let mut text = vec![0; line.len() + 1];
    let mut ends = vec![0; line.len() + 2];
    let (_, _, written, found) = READERS.with_borrow_mut(|readers| {
        let build = || ReaderBuilder::new().delimiter(delimiter).build();
        let reader = readers.entry(delimiter).or_insert_with(build);
        reader.reset();
        reader.read_record(line.as_bytes(), &mut text, &mut ends)
    });
    let ends = ends[..found].iter().copied().chain([written]);
    let spans = [0].into_iter().chain(ends.clone()).zip(ends);
    spans.map(|(start, end)| String::from_utf8_lossy(&text[start..end]).trim().into()).collect()
}

pub fn delimiter_of(line: &str) -> u8 {
    let unquoted: String = line.split('"').step_by(2).collect();
    [b';', b',', b'\t']
        .into_iter()
        .find(|&mark| match mark {
            b',' => unquoted.contains(',') && !unquoted.trim().replace(",\t", ",").contains('\t'),
            _ => unquoted.contains(mark as char),
        })
        .unwrap_or(b' ')
}
