//! This module writes the survey's matrix as Markdown and as CSV, with foreign text kept inert.

use crate::error::printable;
use crate::render::page::{Matrix, MatrixRow, scope};
use crate::render::wording::plain_markdown;
use crate::words::join;
use itertools::Itertools;
use std::iter::chain;

/// A row's cells after its labels.
fn cells(row: &MatrixRow) -> impl Iterator<Item = String> {
    row.entries.iter().flatten().map(|entry| match entry {
        Ok(shown) if shown.detail.is_empty() => shown.value.clone(),
        Ok(shown) => format!("{} ({})", shown.value, shown.detail),
        Err(gap) => format!("{} ({})", gap.label, gap.reason),
    })
}

fn headings(matrix: &Matrix) -> impl Iterator<Item = String> {
    let stages = matrix.columns.iter().cartesian_product(["run time", "folded"]);
    stages.map(|(column, stage)| format!("{}: {stage}", column.title()))
}

fn markdown_row(label: &str, cells: impl Iterator<Item = String>) -> String {
    let cells = chain([label.into()], cells).map(|cell| plain_markdown(&cell));
    format!("| {} |\n", join(cells, " | "))
}

pub fn markdown(matrix: &Matrix) -> String {
    let mut text = format!("# foldcheck survey\n\n{}\n\n", scope(&matrix.columns));
    for column in &matrix.columns {
        text += &format!(
            "- **{}**. {}\n",
            plain_markdown(column.title_with_product().trim()),
            plain_markdown(format!("{} {}", column.totals(), column.caveats()).trim())
        );
    }
    for rows in matrix.rows.chunk_by(|a, b| a.section == b.section) {
        text += &format!("\n## {}\n\n", rows[0].section.title());
        text += &markdown_row("", headings(matrix));
        text += &format!("|{}\n", "---|".repeat(1 + 2 * matrix.columns.len()));
        for row in rows {
            text += &markdown_row(format!("{} {}", row.width, row.label).trim(), cells(row));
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
    let mut writer = csv::Writer::from_writer(vec![]);
    let mut write = |labels: [&str; 3], cells: Vec<String>| {
        let record = chain(labels.map(String::from), cells).map(inert);
        writer.write_record(record).expect("rows have one length, and memory takes any write");
    };
    write(["section", "type", "behaviour"], headings(matrix).collect());
    for row in &matrix.rows {
        write([row.section.title(), &row.width, &row.label], cells(row).collect());
    }
    if matrix.columns.iter().any(|column| column.device.emulated) {
        let notes = matrix.columns.iter().flat_map(|column| [column.caveats(), column.caveats()]);
        write(["Notes", "", ""], notes.collect());
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}
