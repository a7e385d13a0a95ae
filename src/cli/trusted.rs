//! Keeps the list of the compilers and drivers that this user has named on a command line.
//!
//! A report records the path of its llc or driver, and `repro` needs that very one. But a report may
//! be a stranger's, so a path in it is run only if it is on this list.

use crate::files;
use etcetera::BaseStrategy;
use std::path::{Path, PathBuf};

const MOST_PATHS: usize = 500;
const MOST_BUILDS: usize = 8;

fn list_file() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.state_dir().unwrap_or(folders.cache_dir()).join("foldcheck").join("compilers"))
}

fn entry(path: &Path) -> Option<String> {
    Some(path.canonicalize().ok()?.to_str()?.into())
}

/// Such as `llc-19`, which is looked up on PATH.
fn is_installed_llc(path: &Path) -> bool {
    let version = path.to_str().and_then(|name| name.strip_prefix("llc"));
    version.is_some_and(|rest| rest.chars().all(|c| c == '-' || c.is_ascii_digit()))
}

/// The latest first.
fn list() -> String {
    list_file().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default()
}

pub fn is_trusted(path: &Path) -> bool {
    is_installed_llc(path)
        || entry(path).is_some_and(|path| list().lines().any(|line| line == path))
}

/// The builds of llc that were named last, and are still there.
pub fn latest_llcs() -> Vec<PathBuf> {
    let is_llc = |path: &PathBuf| {
        path.file_name().is_some_and(|name| is_installed_llc(name.as_ref())) && path.exists()
    };
    list().lines().map(PathBuf::from).filter(is_llc).take(MOST_BUILDS).collect()
}

/// If the list cannot be written, `repro` only has to be told the path again.
pub fn remember(path: &Path) {
    let Some((file, entry)) = list_file().zip(entry(path)).filter(|_| !is_installed_llc(path))
    else {
        return;
    };
    let _ = file.parent().map(std::fs::create_dir_all);
    let _ = files::update(&file, |list| {
        let list = list.unwrap_or_default();
        let latest = [&*entry]
            .into_iter()
            .chain(list.lines().filter(|line| *line != entry))
            .take(MOST_PATHS);
        Ok(latest.flat_map(|line| [line, "\n"]).collect())
    });
}
