//! Finds every function of some files and folders, for a catalogue.

use super::languages::{KINDS_OF_FILE, reader};
use super::origin::{split_function, with_part};
use super::readers::{FileFunction, cause, source_of_fold};
use super::{Origin, Probe, Witness};
use crate::error::{Error, bad_input};
use crate::files::{portable, read_text};
use crate::ir::{Instruction, Op};
use crate::lang::Language;
use crate::lang::llvm::{Frontend, needed_from_library};
use itertools::Itertools;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const UNLIKE: &str = "it and its source must take the same arguments, return the same type and store to \
                      the same places, and the source may load only what it does";

/// A function, by its file as it was typed or found and its name there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FunctionName {
    pub file: String,
    pub name: String,
    /// Whether it is a `tgt` whose file has its `src`.
    pub is_fold_target: bool,
}

/// One part of a function's results.
#[derive(Clone, Debug)]
pub struct FunctionProbe {
    pub of: FunctionName,
    pub probe: Arc<Probe>,
    pub origin: Origin,
    pub witness: Option<Witness>,
    /// Whether it was only found in a folder, and has no float to fold or is about atomics. Such a one
    /// gets few constants, which are costly.
    pub is_incidental: bool,
    /// For a fold's target: its source over the same operands, or why the two cannot be compared. For a
    /// shader whose compiler folded constants: the same with those left unfolded.
    pub source: Option<Result<Arc<Probe>, String>>,
}

#[derive(Default)]
pub struct FoundFunctions {
    pub probes: Vec<FunctionProbe>,
    /// With the cause. A file that gave no functions has an empty name.
    pub skipped: Vec<(FunctionName, String)>,
    /// Of the paths that were named, and not found in a folder.
    pub errors: Vec<Error>,
}

impl FoundFunctions {
    /// Skips each function for which `why` gives a cause.
    pub fn skip(&mut self, why: impl Fn(&FunctionProbe) -> Option<String>) {
        let skipped = &mut self.skipped;
        self.probes.retain(|function| {
            let Some(why) = why(function) else { return true };
            if skipped.last().is_none_or(|(last, _)| *last != function.of) {
                skipped.push((function.of.clone(), why));
            }
            false
        });
    }

    /// Skips those that need a library, where none is linked and no optimiser could take the call away.
    pub fn skip_library_calls(&mut self) {
        self.skip(|function| {
            let text = function.probe.source.text().filter(|_| !function.of.is_fold_target)?;
            Some(needed_from_library(text)?.why_lacking())
        });
    }
}

struct InputFile {
    path: PathBuf,
    /// What its ids start with: its path within the folder that was named, or else its file name.
    label: String,
    is_named: bool,
    /// From `FILE:FUNCTION`.
    only: Option<String>,
}

fn files(path: &Path, errors: &mut Vec<Error>) -> Vec<InputFile> {
    if !path.is_dir() {
        let (file, only) =
            path.to_str().and_then(split_function).filter(|_| !path.is_file()).unzip();
        let (path, only) = (file.map_or(path, Path::new), only.map(Into::into));
        let label = path.file_name().unwrap_or_default().to_string_lossy().into();
        return vec![InputFile { path: path.into(), label, is_named: true, only }];
    }
    // Editors and archivers leave hidden files with the same extension.
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let is_dangling = |link: &&Path| link.is_symlink() && !link.exists();
    let mut found = vec![];
    let walk = walkdir::WalkDir::new(path).follow_links(true);
    // A file that can be reached both ways goes by its real name, and not by a link's.
    let walk = walk.sort_by_key(|entry| (entry.path_is_symlink(), entry.file_name().to_owned()));
    for entry in walk.into_iter().filter_entry(is_visible) {
        let file = match entry {
            Ok(entry) => entry.into_path(),
            // What a link to a folder above holds is found anyway.
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(ref error) if let Some(link) = error.path().filter(is_dangling) => link.into(),
            Err(error) => {
                errors.push(bad_input!("{error}"));
                continue;
            }
        };
        if Language::of_file(&file).is_some() && !file.is_dir() {
            let label = portable(file.strip_prefix(path).unwrap_or(&file));
            found.push(InputFile { path: file, label, is_named: false, only: None });
        }
    }
    found
}

/// Whether it does more with the values that `counts` picks than to move them. That is asked only of
/// LLVM IR, of which whole test suites are given.
fn computes(probe: &Probe, counts: fn(&Instruction) -> bool) -> bool {
    let only_moves = |op| matches!(op, Op::Copy | Op::Require | Op::Reinterpret);
    !probe.traits().states_arithmetic
        || probe.body.applied().any(|(op, made)| !only_moves(op) && counts(made))
}

impl InputFile {
    fn add(&self, function: FileFunction, witness: Option<&Witness>, found: &mut FoundFunctions) {
        let is_fold_target = function.source.is_some() && source_of_fold(&function.name).is_some();
        let of = FunctionName { file: portable(&self.path), name: function.name, is_fold_target };
        let probes = match function.probes {
            Ok(probes)
                if !self.is_named
                    && !is_fold_target
                    && !probes.iter().any(|probe| computes(probe, |_| true)) =>
            {
                return found.skipped.push((of, "it computes nothing".into()));
            }
            Ok(probes) => probes,
            Err(why) => return found.skipped.push((of, why)),
        };
        let parts = probes.len();
        for (part, probe) in (1..).zip(probes) {
            let aligned = |source: &Result<Vec<Probe>, String>| {
                let source = source
                    .as_ref()
                    .map_err(|why| format!("its source cannot be read, since {why}"))?;
                let source = source
                    .get(part - 1)
                    .filter(|same| source.len() == parts && same.result() == probe.result());
                source
                    .and_then(|source| source.over_operands_of(&probe))
                    .map(Arc::new)
                    .ok_or(UNLIKE.into())
            };
            let source = function.source.as_ref().map(aligned);
            let origin = Origin::File {
                name: self.label.clone(),
                path: Some(of.file.clone()).filter(|path| *path != self.label),
                text: function.text.clone(),
                function: Some(with_part(&of.name, part)),
            };
            let (of, witness) = (of.clone(), witness.cloned());
            let is_incidental = !self.is_named
                && !is_fold_target
                && (!computes(&probe, Instruction::has_float)
                    || function.text.contains(" atomicrmw "));
            found.probes.push(FunctionProbe {
                of,
                probe: probe.into(),
                origin,
                witness,
                is_incidental,
                source,
            });
        }
    }

    /// Its functions, and its whole text.
    fn read(&self, frontend: &Frontend) -> Result<(Vec<FileFunction>, String), Error> {
        let text = || read_text(&self.path, crate::lang::llvm::FILE_LIMIT);
        let Some(language) = Language::of_named_file(&self.path) else {
            // That it is missing matters more than its name.
            if !self.path.exists() {
                text()?;
            }
            return Err(bad_input!("{} is not a {KINDS_OF_FILE} file", self.path.display()));
        };
        let functions =
            reader(language).functions(&self.path, &self.label, self.only.as_deref(), frontend)?;
        Ok((functions, text().unwrap_or_default()))
    }

    fn functions(&self, frontend: &Frontend) -> FoundFunctions {
        let mut found = FoundFunctions::default();
        match self.read(frontend) {
            Ok((functions, text)) => {
                let witnesses = Witness::all_in(&text);
                for function in functions {
                    let witness = witnesses.get(&*function.name);
                    self.add(function, witness, &mut found);
                }
            }
            Err(error) => {
                let file = portable(&self.path);
                let why = cause(&error, &file).replace(&file, "the file");
                found
                    .skipped
                    .push((FunctionName { name: String::new(), file, is_fold_target: false }, why));
                found.errors.extend(self.is_named.then_some(error));
            }
        }
        found
    }
}

pub fn find_functions(paths: &[impl AsRef<Path>], frontend: &Frontend) -> FoundFunctions {
    let mut whole = FoundFunctions::default();
    let all = paths.iter().flat_map(|path| files(path.as_ref(), &mut whole.errors));
    let real_path = |file: &InputFile| file.path.canonicalize().unwrap_or(file.path.clone());
    let mut all: Vec<_> = all.unique_by(|file| (real_path(file), file.only.clone())).collect();
    // Files whose labels would give the same ids go by their whole paths.
    let key = |file: &InputFile| file.label.replace(['/', '\\'], ".");
    let uses = all.iter().unique_by(|file| (key(file), &file.path)).counts_by(key);
    for file in all.iter_mut().filter(|file| uses[&key(file)] > 1) {
        file.label = portable(&file.path);
    }
    for found in all.par_iter().map(|file| file.functions(frontend)).collect::<Vec<_>>() {
        whole.probes.extend(found.probes);
        whole.skipped.extend(found.skipped);
        whole.errors.extend(found.errors);
    }
    whole
}

/// Those of the `.ll` files that lie directly in a folder, for `--catalogue`.
pub fn find_in_folder(folder: &Path) -> FoundFunctions {
    let paths = files(folder, &mut vec![]).into_iter().map(|file| file.path).filter(|path| {
        path.parent() == Some(folder) && Language::of_file(path) == Some(Language::Llvm)
    });
    find_functions(&paths.collect::<Vec<_>>(), &Frontend::default())
}
