//! Finding every function of some `.ll` files and folders, for a catalogue.

use super::functions::{choose, function_probes, is_llvm, read_definitions};
use super::{Origin, Probe};
use crate::error::{Error, bad_input};
use crate::llvm::Definition;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A function, by its file as it was typed or found and its name there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FunctionName {
    pub file: String,
    pub name: String,
}

/// One part of a function's results.
#[derive(Clone, Debug)]
pub struct FunctionProbe {
    pub of: FunctionName,
    pub probe: Arc<Probe>,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Found {
    pub probes: Vec<FunctionProbe>,
    /// With the cause. A file that gave no functions has an empty name.
    pub skipped: Vec<(FunctionName, String)>,
    /// Of the paths that were named, and not found in a folder.
    pub errors: Vec<Error>,
}

struct File {
    path: PathBuf,
    /// What its ids start with: its path within the folder that was named, or else its own name.
    label: String,
    is_named: bool,
    /// From `FILE:FUNCTION`.
    only: Option<String>,
}

fn files(path: &Path, errors: &mut Vec<Error>) -> Vec<File> {
    if !path.is_dir() {
        let named = path
            .to_str()
            .and_then(|text| text.rsplit_once(':'))
            .filter(|(file, _)| is_llvm(file.as_ref()));
        let (path, only) =
            named.map_or((path, None), |(file, function)| (file.as_ref(), Some(function.into())));
        let label = path.file_name().unwrap_or_default().to_string_lossy().into();
        return vec![File { path: path.into(), label, is_named: true, only }];
    }
    // Editors and archivers leave hidden files with the same extension.
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut found = vec![];
    for entry in
        walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible)
    {
        match entry.map(walkdir::DirEntry::into_path) {
            Ok(own) if is_llvm(&own) && !own.is_dir() => {
                let label = own.strip_prefix(path).unwrap_or(&own).display().to_string();
                found.push(File { path: own, label, is_named: false, only: None });
            }
            Ok(_) => {}
            Err(error) => errors.push(bad_input!("{error}")),
        }
    }
    found
}

impl File {
    fn add(&self, Definition { name, text, .. }: Definition, found: &mut Found) {
        let of = FunctionName { file: self.path.display().to_string(), name };
        let computes =
            |probe: &Probe| probe.ir.as_ref().is_some_and(|function| function.computes_floats());
        let probes = match function_probes(&self.label, &of.name, &text) {
            // A compiler's test suite is mostly about other things.
            Ok(probes) if !self.is_named && !probes.iter().any(computes) => {
                return found.skipped.push((of, "it has no float operation".into()));
            }
            Ok(probes) => probes,
            Err(why) => return found.skipped.push((of, why)),
        };
        for (part, probe) in (1..).zip(probes) {
            let function =
                Some(if part == 1 { of.name.clone() } else { format!("{}#{part}", of.name) });
            let path = Some(of.file.clone()).filter(|path| *path != self.label);
            let origin =
                Origin::File { name: self.label.clone(), path, text: text.clone(), function };
            found.probes.push(FunctionProbe { of: of.clone(), probe: probe.into(), origin });
        }
    }

    fn functions(&self) -> Found {
        let (mut found, mut names) = (Found::default(), HashSet::new());
        let definitions = match is_llvm(&self.path) || !self.path.exists() {
            true if self.only.is_some() => {
                choose(&self.path, self.only.as_deref()).map(|own| vec![own])
            }
            true => read_definitions(&self.path),
            false => Err(bad_input!("{} is not a .ll file", self.path.display())),
        };
        match definitions {
            // Tests that hold several modules may use a name again.
            Ok(all) => all
                .into_iter()
                .filter(|own| names.insert(own.name.clone()))
                .for_each(|own| self.add(own, &mut found)),
            Err(error) => {
                let file = self.path.display().to_string();
                found.skipped.push((
                    FunctionName { name: String::new(), file: file.clone() },
                    error.to_string().replace(&file, "the file"),
                ));
                found.errors.extend(self.is_named.then_some(error));
            }
        }
        found
    }
}

pub fn find_functions(paths: &[impl AsRef<Path>]) -> Found {
    let (mut whole, mut seen) = (Found::default(), HashSet::new());
    let mut all: Vec<_> =
        paths.iter().flat_map(|path| files(path.as_ref(), &mut whole.errors)).collect();
    all.retain(|file| {
        seen.insert((file.path.canonicalize().unwrap_or(file.path.clone()), file.only.clone()))
    });
    let mut uses = HashMap::<_, HashSet<_>>::new();
    let key = |file: &File| file.label.replace(['/', '\\'], ".");
    all.iter().for_each(|file| _ = uses.entry(key(file)).or_default().insert(file.path.clone()));
    for file in all.iter_mut().filter(|file| uses[&key(file)].len() > 1) {
        file.label = file.path.display().to_string();
    }
    for found in all.par_iter().map(File::functions).collect::<Vec<_>>() {
        whole.probes.extend(found.probes);
        whole.skipped.extend(found.skipped);
        whole.errors.extend(found.errors);
    }
    whole
}

/// Those of one folder's own files, for `--catalogue`.
pub fn find_in_folder(folder: &Path) -> Found {
    let own =
        files(folder, &mut vec![]).into_iter().filter(|file| file.path.parent() == Some(folder));
    find_functions(&own.map(|file| file.path).collect::<Vec<_>>())
}
