//! The matrix as Markdown and as CSV. Foreign text stays text in both.

use super::matrix::{Entry, Matrix};
use super::page::scope;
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

fn entry_text(entry: &Entry) -> String {
    match entry {
        Ok(shown) if shown.detail.is_empty() => shown.value.clone(),
        Ok(shown) => format!("{} ({})", shown.value, shown.detail),
        Err(gap) => format!("{} ({})", gap.label, gap.reason),
    }
}

impl Matrix<'_> {
    fn headings(&self) -> impl Iterator<Item = String> {
        self.columns.iter().flat_map(|column| {
            ["run time", "folded"].map(|stage| format!("{}: {stage}", column.title()))
        })
    }
}

pub fn markdown(matrix: &Matrix, card_page: Option<&str>) -> String {
    let mut text = format!("# foldcheck survey\n\n{}\n\n", scope(&matrix.columns));
    if let Some(name) = card_page {
        text += &format!(
            "To test your own GPU, open [{name}]({name}) in a browser. If it is not beside this file, \
             take it from a release, or write it with `foldcheck card --page`.\n\n"
        );
    }
    for column in &matrix.columns {
        text += &format!(
            "- **{}**. {}\n",
            plain_markdown(column.title().trim()),
            plain_markdown(format!("{} {}", column.totals(), column.caveats()).trim())
        );
    }
    let line = |cells: Vec<String>| {
        format!("| {} |\n", join(cells.iter().map(|cell| plain_markdown(cell)), " | "))
    };
    for rows in matrix.rows.chunk_by(|a, b| a.section == b.section) {
        text += &format!("\n## {}\n\n", rows[0].section.title());
        text += &line([String::new()].into_iter().chain(matrix.headings()).collect());
        text += &format!("|{}\n", "---|".repeat(1 + 2 * matrix.columns.len()));
        for row in rows {
            text += &line(
                [format!("{} {}", row.width, row.label).trim().into()]
                    .into_iter()
                    .chain(row.entries.iter().flatten().map(entry_text))
                    .collect(),
            );
        }
    }
    text
}

pub fn csv(matrix: &Matrix) -> String {
    // A spreadsheet would run a cell that starts like a formula.
    let inert = |text: String| {
        if text.trim_start().starts_with(['=', '+', '-', '@']) {
            format!("'{}", printable(&text))
        } else {
            printable(&text)
        }
    };
    let head = ["section", "type", "behaviour"]
        .map(String::from)
        .into_iter()
        .chain(matrix.headings())
        .collect();
    let rows = matrix.rows.iter().map(|row| {
        [row.section.title().into(), row.width.clone(), row.label.clone()]
            .into_iter()
            .chain(row.entries.iter().flatten().map(entry_text))
            .collect()
    });
    let mut writer = csv::Writer::from_writer(vec![]);
    let notes = matrix.columns.iter().flat_map(|column| [column.caveats(), column.caveats()]);
    let notes = ["Notes", "", ""].map(String::from).into_iter().chain(notes).collect();
    let notes = matrix.columns.iter().any(|column| column.device.emulated).then_some(notes);
    for record in [head].into_iter().chain(rows).chain(notes).collect::<Vec<Vec<String>>>() {
        writer
            .write_record(record.into_iter().map(inert))
            .expect("rows have one length, and memory takes any write");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}
