//! Reading users' files within a size limit, and writing ours whole or not at all.

use crate::error::{Error, Result, bad_input, cannot_run};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

/// Reads text of at most `limit` bytes, without its byte-order mark and with `\n` line ends.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let name = path.display().to_string();
    if path.metadata().is_ok_and(|file| file.len() > limit) {
        return Err(too_long(&name, limit));
    }
    read_stream(std::fs::File::open(path).map_err(|error| unreadable(&name, error))?, &name, limit)
}

fn too_long(name: &str, limit: u64) -> Error {
    bad_input!("{name} is over the limit of {} MiB; split it", limit >> 20)
}

fn unreadable(name: &str, error: std::io::Error) -> Error {
    bad_input!("cannot read {name}: {error}")
}

/// The same for a source whose length is not known beforehand.
pub fn read_stream(source: impl Read, name: &str, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, error))?;
    if bytes.len() as u64 > limit {
        return Err(too_long(name, limit));
    }
    // A stray byte in a comment is harmless, and anywhere else the parser reports its line.
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into()
    })
}

/// Replaces `path` in one step, so that a killed process leaves the old file or the new one.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || {
        // Renaming over a pipe or a device such as /dev/stdout would replace it.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return std::fs::write(path, &contents);
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let mut file = atomic_write_file::AtomicWriteFile::open(target)?;
        file.write_all(contents.as_ref())?;
        file.commit()
    };
    attempt().map_err(|error| cannot_run!("cannot write {}: {error}", path.display()))
}

/// Refuses an output path before the work that would fill it has been done.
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

/// Refuses an output that would replace one of the command's other files. A folder among them
/// stands for its `.wgsl` files.
pub fn check_apart<'a>(output: &Path, others: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let is_stream = output.metadata().is_ok_and(|found| !found.is_file());
    let target = resolved(output);
    let is_shader = target.extension().is_some_and(|end| end.eq_ignore_ascii_case("wgsl"));
    let is_hit = |other: &&Path| {
        let other = resolved(other);
        other == target || (is_shader && target.parent() == Some(&other))
    };
    if is_stream {
        return Ok(());
    }
    match others.into_iter().find(is_hit) {
        Some(other) => Err(bad_input!(
            "-o {} would overwrite {}, which this command also uses; name another file",
            output.display(),
            other.display()
        )),
        None => Ok(()),
    }
}

pub fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// Waits for the turn to update a file. The folder is locked, since a write replaces the file itself.
pub fn lock_folder_of(path: &Path) -> Result<Option<std::fs::File>> {
    let lock = || {
        let folder = std::fs::File::open(folder_of(&resolved(path)))?;
        folder.lock().map(|()| folder)
    };
    let is_lockable = cfg!(unix) && !path.metadata().is_ok_and(|found| !found.is_file());
    is_lockable
        .then(lock)
        .transpose()
        .map_err(|error| cannot_run!("cannot lock the directory of {}: {error}", path.display()))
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

/// Files for one `.tar.gz`, with no owner's name or time in it.
pub struct Archive(tar::Builder<flate2::write::GzEncoder<Vec<u8>>>);

impl Default for Archive {
    fn default() -> Self {
        Self(tar::Builder::new(flate2::write::GzEncoder::new(vec![], Default::default())))
    }
}

impl Archive {
    pub fn add(&mut self, path: &str, text: String) -> Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        let added = self.0.append_data(&mut header, path, text.as_bytes());
        added.map_err(|error| cannot_run!("cannot pack {path}: {error}"))
    }

    pub fn write(self, path: &Path) -> Result<()> {
        let packed = self.0.into_inner().and_then(|zipped| zipped.finish());
        write(path, packed.map_err(|error| cannot_run!("cannot pack {}: {error}", path.display()))?)
    }
}
