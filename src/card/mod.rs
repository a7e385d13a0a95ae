//! Gathers results from other people's GPUs, by a page that they open or by the `card` command.
//!
//! `page.rs` makes the page by running the catalogue on a device that only notes what it is asked
//! (`recorder.rs`). `judge.rs` judges the saved file by running the catalogue again, on a device
//! that only repeats that file (`replay.rs`). So it is planned and judged exactly as any other run
//! is. `archive.rs` and `chip.rs` serve the command.

mod archive;
mod chip;
mod contents;
mod judge;
mod page;
mod questions;
mod recorder;
mod replay;
mod saved;

pub use archive::Archive;
pub use chip::{DigestJob, chip_facts};
pub use contents::PageScope;
pub use page::page;

use crate::error::{Result, bad_input};
use crate::survey::SurveyEntry;
use std::path::Path;

/// Far more than the page or `card` writes.
const MOST_BYTES: u64 = 64 << 20;

/// The devices in a file that the page or `card` saved. `name` is that of a page's GPU, if it is known.
pub fn read(path: &Path, name: Option<&str>) -> Result<Vec<SurveyEntry>> {
    let bytes = crate::files::read_bytes(path, MOST_BYTES)?;
    let entries = match (archive::is_archive(&bytes), name) {
        (true, None) => archive::read(&bytes),
        (true, Some(_)) => Err(bad_input!("an archive names its own GPU; leave out --name")),
        (false, _) => saved::read(&bytes).and_then(|saved| Ok(vec![judge::judge(&saved, name)?])),
    };
    entries.map_err(|why| bad_input!("{} cannot be added: {why}", path.display()))
}
