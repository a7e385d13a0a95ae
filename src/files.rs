//! Reads users' files within a size limit, and writes ours whole or not at all.
//!
//! Every command's files pass through here, which is what keeps two promises: a file that the
//! process has read is never written, and a finished result is never replaced by an unfinished one.

use crate::error::{Error, Result, bad_input, cannot_run};
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

#[derive(Clone, Copy, PartialEq, Eq)]
enum FileRole {
    Input,
    /// Named as an output, whether or not it has been written yet.
    Output,
}

/// What each file is to this process, by [`resolved`] path.
static ROLES: Mutex<BTreeMap<PathBuf, FileRole>> = Mutex::new(BTreeMap::new());

fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

fn role_of(path: &Path) -> Option<FileRole> {
    ROLES.lock().ok()?.get(&resolved(path)).copied()
}

fn refuse_role(path: &Path, other: FileRole) -> Result<()> {
    if is_stream(path) || role_of(path) != Some(other) {
        return Ok(());
    }
    Err(bad_input!(
        "the output would overwrite {}, which this command also uses; name another file",
        path.display()
    ))
}

fn assign_role(path: &Path, role: FileRole) {
    if let Ok(mut roles) = ROLES.lock() {
        roles.insert(resolved(path), role);
    }
}

/// Keeps a file from being written. Reading one here does so too.
pub fn note_input(path: &Path) -> Result<()> {
    refuse_role(path, FileRole::Output).map(|()| assign_role(path, FileRole::Input))
}

/// Refuses an output before the work that would fill it is done: one that cannot be written, or
/// that the command also reads or writes in another way.
pub fn reserve_output(path: &Path) -> Result<()> {
    refuse_role(path, FileRole::Input)?;
    refuse_role(path, FileRole::Output)?;
    if is_source(path) {
        return Err(bad_input!(
            "the output would overwrite {}, which has the name of a source file; name another file",
            path.display()
        ));
    }
    check_writable(path).map(|()| assign_role(path, FileRole::Output))
}

fn is_source(path: &Path) -> bool {
    let extension = resolved(path).extension().unwrap_or_default().to_ascii_lowercase();
    "wgsl ll bc c cl hip spv spvasm comp frag vert glsl hlsl slang"
        .split(' ')
        .any(|source| extension == source)
}

/// Reads text of at most `limit` bytes, without its byte-order mark and with `\n` line ends.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    note_input(path)?;
    read_own(path, limit)
}

/// The same for an earlier output, which is read in order to be carried over into the new one.
pub fn read_own(path: &Path, limit: u64) -> Result<String> {
    let name = path.display();
    if path.metadata().is_ok_and(|file| file.len() > limit) {
        return Err(bad_input!("{name} is over the limit of {} MiB; split it", limit >> 20));
    }
    read_own_bytes(path, limit).map(|bytes| text_of(&bytes))
}

fn unreadable(name: &str, error: std::io::Error) -> Error {
    bad_input!("cannot read {name}: {error}")
}

/// Reads text as [`read_text`] does, from a source whose length is not known beforehand.
pub fn read_stream(source: impl Read, name: &str, limit: u64) -> Result<String> {
    limited(source, name, limit).map(|bytes| text_of(&bytes))
}

/// Reads a file of at most `limit` bytes as it is.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    note_input(path)?;
    read_own_bytes(path, limit)
}

/// The same for a file that foldcheck or a tool has made.
pub fn read_own_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let name = path.display().to_string();
    limited(std::fs::File::open(path).map_err(|error| unreadable(&name, error))?, &name, limit)
}

pub fn limited(source: impl Read, name: &str, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, error))?;
    if bytes.len() as u64 > limit {
        return Err(bad_input!("{name} is over the limit of {} MiB", limit >> 20));
    }
    Ok(bytes)
}

pub fn text_of(bytes: &[u8]) -> String {
    // A stray byte in a comment is harmless, and anywhere else the parser reports its line.
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}

/// Replaces `path` in one step, so that a killed process leaves the old file or the new one.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    refuse_role(path, FileRole::Input)?;
    replace(path, contents)
}

/// Refuses to let a file of a fixed name be replaced unless it has the `mark` that ours always has.
pub fn refuse_foreign(path: &Path, mark: &str) -> Result<()> {
    if has_content(path) && !read_own(path, JSON_LIMIT)?.contains(mark) {
        return Err(bad_input!(
            "the output would overwrite {}, which foldcheck did not write; name another directory",
            path.display()
        ));
    }
    Ok(())
}

/// Writes Markdown that people add notes to, with a last line by which such an edit shows. An earlier
/// file that was edited is kept, as `NAME.edited-N.md`.
pub fn write_sealed(path: &Path, text: &str) -> Result<()> {
    const MARK: &str = "<!-- foldcheck ";
    let seal =
        |text: &str| format!("{MARK}{:016x} -->\n", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
    let is_intact = |old: &str| old.rfind(MARK).is_some_and(|at| old[at..] == seal(&old[..at]));
    if let Ok(old) = read_own(path, JSON_LIMIT)
        && !is_intact(&old)
    {
        let mut copies = (1..).map(|number| path.with_extension(format!("edited-{number}.md")));
        write(&copies.find(|copy| !copy.exists()).unwrap_or_default(), old)?;
    }
    let text = format!("{text}\n");
    write(path, [text.as_str(), &seal(&text)].concat())
}

/// Removes an earlier output, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    refuse_role(path, FileRole::Input).map(|()| drop(std::fs::remove_file(path)))
}

/// Changes a file that other processes may be changing too. `change` gets its text, if it has any,
/// and must keep what people wrote there. That is why this file may be an input as well.
pub fn update(path: &Path, change: impl FnOnce(Option<String>) -> Result<String>) -> Result<()> {
    let _turn = lock_folder_of(path)?;
    let old = has_content(path).then(|| read_own(path, JSON_LIMIT)).transpose()?;
    replace(path, change(old)?)
}

/// Whether a file holds something other than a report that is marked incomplete.
fn is_finished(path: &Path) -> bool {
    #[derive(serde::Deserialize)]
    struct Head {
        complete: bool,
    }
    let head = || serde_json::from_str::<Head>(&read_own(path, JSON_LIMIT).ok()?).ok();
    has_content(path) && head().is_none_or(|head| head.complete)
}

/// Where a result goes that is not finished: to `path`, unless a finished one lies there. Then it
/// goes beside that, with `unfinished-` before its name.
pub fn place_for_unfinished(path: &Path) -> PathBuf {
    if !is_finished(path) {
        return path.into();
    }
    let mut name = std::ffi::OsString::from("unfinished-");
    name.push(path.file_name().unwrap_or_default());
    path.with_file_name(name)
}

fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || {
        // Renaming over a pipe or a device such as /dev/stdout would replace it.
        if is_stream(path) {
            return std::fs::write(path, &contents);
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let mut file = atomic_write_file::AtomicWriteFile::open(target)?;
        file.write_all(contents.as_ref())?;
        file.commit()
    };
    attempt().map_err(|error| cannot_run!("cannot write {}: {error}", path.display()))
}

pub fn check_writable(path: &Path) -> Result<()> {
    let name = path.display();
    if path.is_dir() {
        return Err(bad_input!("cannot write {name}: it is a directory; name a file"));
    }
    if path.exists() {
        return Ok(());
    }
    tempfile::tempfile_in(folder_of(path)).map(drop).map_err(|error| {
        bad_input!("cannot write {name}: its directory is unusable: {}", error.kind())
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where a write to `path` lands, however that is spelt or linked.
fn resolved(path: &Path) -> PathBuf {
    let unborn = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unborn).unwrap_or(path.into())
}

pub fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// Waits for the turn to update a file. The folder is locked, since a write replaces the file itself.
fn lock_folder_of(path: &Path) -> Result<Option<std::fs::File>> {
    let lock = || {
        let folder = std::fs::File::open(folder_of(&resolved(path)))?;
        folder.lock().map(|()| folder)
    };
    let is_lockable = cfg!(unix) && !is_stream(path);
    is_lockable
        .then(lock)
        .transpose()
        .map_err(|error| cannot_run!("cannot lock the directory of {}: {error}", path.display()))
}

/// A path as a report holds it: with `/` on every system, so that ids and baselines carry over.
pub fn portable(path: &Path) -> String {
    path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Any text as the name of one file or directory, which every system takes and which leads nowhere else.
pub fn file_name(text: &str) -> String {
    const LONGEST: usize = 200;
    let plain = |c: char| if c.is_ascii_alphanumeric() || "-.#".contains(c) { c } else { '_' };
    let name: String = text.chars().take(LONGEST).map(plain).collect();
    let name = name.trim_matches('.');
    // Windows keeps these for devices, whatever follows a dot.
    let stem = name.split('.').next().unwrap_or_default().to_lowercase();
    let stem = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_reserved = ["con", "prn", "aux", "nul", "com", "lpt"].contains(&stem);
    if is_reserved || name.is_empty() { format!("_{name}") } else { name.into() }
}

pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path)
        .map_err(|error| bad_input!("cannot create the directory {}: {error}", path.display()))
}

/// Reads one of our JSON files, after checking that it is of a `kind` and `format` that we know.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path, kinds: &[&str]) -> Result<T> {
    let text = read_text(path, JSON_LIMIT)?;
    parse_json(&text, &kind_of(&text, path)?, path, kinds)
}

pub const JSON_LIMIT: u64 = 512 << 20;

/// The version of every file format that this release writes.
pub const FORMAT: u32 = 1;

/// The `kind` field of one of our JSON files.
pub fn kind_of(text: &str, path: &Path) -> Result<String> {
    #[derive(serde::Deserialize)]
    struct Head {
        format: Option<u32>,
        kind: Option<String>,
    }
    let name = path.display();
    match serde_json::from_str(text) {
        Err(error) if error.is_eof() => Err(bad_input!("{name} is empty or truncated: {error}")),
        Err(error) => Err(bad_input!("{name} is not a foldcheck JSON file: {error}")),
        Ok(Head { format: Some(format), .. }) if format > FORMAT => Err(bad_input!(
            "{name} has format {format}, which is newer than this foldcheck reads ({FORMAT}); \
             upgrade foldcheck"
        )),
        Ok(Head { format: Some(FORMAT), kind: Some(kind) }) => Ok(kind),
        Ok(_) => Err(bad_input!(
            "{name} is not a foldcheck report, profile or model: it lacks `format` or `kind`"
        )),
    }
}

pub fn parse_json<T: serde::de::DeserializeOwned>(
    text: &str,
    kind: &str,
    path: &Path,
    kinds: &[&str],
) -> Result<T> {
    let name = path.display();
    if !kinds.contains(&kind) {
        let kind = crate::error::excerpt(kind);
        let wanted = kinds.join("` or `");
        return Err(bad_input!("{name} is of kind `{kind}`, but `{wanted}` is needed here"));
    }
    serde_json::from_str(text)
        .map_err(|error| bad_input!("{name} is not a valid {kind} file: {error}"))
}

/// A path that no tool takes for an option.
pub fn as_argument(path: &Path) -> PathBuf {
    if path.to_string_lossy().starts_with(['-', '@']) {
        Path::new(".").join(path)
    } else {
        path.into()
    }
}

pub fn temporary_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir()
        .map_err(|error| crate::error::cannot_run!("cannot make a temporary folder: {error}"))
}
