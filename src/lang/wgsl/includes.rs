//! Reads a file with what it includes and what the user defines, as text that needs neither.

use super::directives::{Defines, preprocess};
use super::token::{TokenClass, WgslToken, on_their_lines, tokenize};
use crate::error::{Result, bad_input, excerpt};
use std::path::{Path, PathBuf};

const MOST_TOKENS: usize = 1 << 20;

struct Includer<'a> {
    folders: &'a [PathBuf],
    read: &'a dyn Fn(&Path) -> Result<String>,
    /// The files that are being read, and those that ask to be read only once.
    closed: Vec<PathBuf>,
    tokens: Vec<WgslToken>,
}

fn included_name(token: &WgslToken) -> Option<&str> {
    token
        .text
        .strip_prefix("#include")
        .filter(|_| token.kind == TokenClass::Directive)?
        .split(['"', '<', '>'])
        .nth(1)
}

impl Includer<'_> {
    /// All of an included file is put on one `line`, so that the others keep their numbers. A file that is
    /// missing keeps its `#include`, which may lie in a branch that is not taken.
    fn add(&mut self, path: &Path, text: &str, line: Option<u32>) -> Result<()> {
        let real = |path: &Path| path.canonicalize().unwrap_or(path.into());
        self.closed.push(real(path));
        for token in tokenize(text) {
            let line = line.unwrap_or(token.line);
            let folders =
                path.parent().into_iter().chain(self.folders.iter().map(PathBuf::as_path));
            match included_name(&token).and_then(|name| {
                folders.map(|folder| folder.join(name)).find(|file| file.is_file())
            }) {
                _ if self.tokens.len() > MOST_TOKENS => {
                    return Err(bad_input!(
                        "{} includes more than the limit of {MOST_TOKENS} tokens",
                        path.display()
                    ));
                }
                Some(file) if self.closed.contains(&real(&file)) => {}
                Some(file) => self.add(&file, &(self.read)(&file)?, Some(line))?,
                None => self.tokens.push(WgslToken { line, ..token }),
            }
        }
        self.closed.retain(|file| text.contains("#pragma once") || *file != real(path));
        Ok(())
    }
}

/// `defines` has the values of `-D`, and `folders` those of `-I`.
pub fn with_includes(
    path: &Path,
    defines: &[String],
    folders: &[PathBuf],
    read: &dyn Fn(&Path) -> Result<String>,
) -> Result<String> {
    let text = read(path)?;
    if defines.is_empty() && !text.contains("#include") {
        return Ok(text);
    }
    let mut includer = Includer { folders, read, closed: vec![], tokens: vec![] };
    includer.add(path, &text, None)?;
    let defines = defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1")));
    let resolved = preprocess(
        includer.tokens,
        defines.map(|(name, value)| (name.into(), tokenize(value))).collect::<Defines>(),
    );
    let Some(obstacle) = resolved.obstacle else { return Ok(on_their_lines(&resolved.tokens)) };
    let why = included_name(&obstacle)
        .map(|name| format!("there is no {} beside it; name its folder with -I", excerpt(name)));
    Err(bad_input!(
        "{}:{}:1: {}",
        path.display(),
        obstacle.line,
        why.unwrap_or_else(|| excerpt(&obstacle.text))
    ))
}
