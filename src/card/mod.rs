//! Results from other people's GPUs: the page that they open, and the files that they send back.
//!
//! The page is made by running the catalogue on a device that only notes what it is asked. Its
//! saved file is judged by running the catalogue again, on a device that only repeats that file.
//! So it is planned and judged exactly as any other run is.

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
pub use contents::Scope;
pub use page::page;

use crate::error::{Result, bad_input};
use crate::survey::Entry;
use std::path::Path;

/// Far more than the page or `card` writes.
const MOST_BYTES: u64 = 64 << 20;

/// The devices in a file that the page or `card` saved. `name` is that of a page's GPU, if it is known.
pub fn read(path: &Path, name: Option<&str>) -> Result<Vec<Entry>> {
    let bytes = crate::files::read_bytes(path, MOST_BYTES)?;
    let entries = match (archive::is_archive(&bytes), name) {
        (true, None) => archive::read(&bytes),
        (true, Some(_)) => Err(bad_input!("an archive names its own GPU; leave out --name")),
        (false, _) => saved::read(&bytes).and_then(|saved| Ok(vec![judge::judge(&saved, name)?])),
    };
    entries.map_err(|why| bad_input!("{} cannot be added: {why}", path.display()))
}
