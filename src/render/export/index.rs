//! This module writes a survey's `index.md`: a line for each device, and the way to the page.

use crate::render::page::{Matrix, Provenance, scope};
use crate::render::wording::plain_markdown;
use crate::words::counted;

fn heading(source: Provenance) -> &'static str {
    match source {
        Provenance::Hardware => "## GPUs\n",
        Provenance::Software => "## Software drivers\n\nThese run on the CPU.\n",
        Provenance::Emulated => {
            "## Emulated targets\n\nA real compiler's code ran on foldcheck's emulator. None of the \
             products named was tested.\n"
        }
        Provenance::CompileOnly => "## Compile-only targets\n\nNothing was executed.\n",
    }
}

/// `page` and `card_page` are the files beside it.
pub fn survey_index(matrix: &Matrix, page: &str, card_page: &str) -> String {
    let mut text = format!(
        "# foldcheck survey\n\n{}\n\n\
         - **To see the results,** open [{page}]({page}) in a browser, and search for your GPU.\n\
         - **To test your own GPU,** open [{card_page}]({card_page}).\n\n\
         If they are not beside this file, `foldcheck survey DIR --index-only` writes both, where \
         DIR is this directory.\n",
        scope(&matrix.columns)
    );
    for columns in matrix.columns.chunk_by(|a, b| a.source() == b.source()) {
        text += &format!("\n{}\n", heading(columns[0].source()));
        for column in columns {
            let title = plain_markdown(column.title_with_product().trim());
            let violations = column.reports().map(|report| report.summary.violations);
            let found = violations.reduce(u64::saturating_add);
            let found = found.map_or("only a profile".into(), |sum| counted(sum, "violation"));
            let is_only_swept = column.run.is_none() && !column.sweeps.is_empty();
            let among = if is_only_swept { " in its sweeps, and no run" } else { "" };
            let line = format!("{found}{among}. {}", column.omissions().join(" "));
            text += &format!("- [{title}]({}/): {}\n", column.device.slug(), line.trim());
        }
    }
    text + "\nA violation is a result that WGSL, Vulkan or LLVM does not allow.\n"
}
