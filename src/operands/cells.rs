//! Cutting one line of a table into cells.

use csv_core::{Reader, ReaderBuilder};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// What spreadsheets write for a value that they could not compute.
const FAILURES: [&str; 7] = ["#NUM!", "#DIV/0!", "#N/A", "#VALUE!", "#REF!", "#NAME?", "#NULL!"];

pub fn without_comment(line: &str) -> &str {
    let (mut quoted, mut after_gap) = (false, true);
    for (at, c) in line.char_indices() {
        let rest = &line[at..];
        let is_mark = (c == '#' && !FAILURES.iter().any(|word| rest.starts_with(word)))
            || rest.starts_with("//");
        if is_mark && after_gap && !quoted {
            return &line[..at];
        }
        (quoted, after_gap) = (quoted ^ (c == '"'), c.is_whitespace());
    }
    line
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
    let (mut text, mut ends) = (vec![0; line.len() + 1], vec![0; line.len() + 2]);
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
