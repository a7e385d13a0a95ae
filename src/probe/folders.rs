//! Finding every function of some `.ll` and `.wgsl` files and folders, for a catalogue.

use super::functions::{
    WGSL_FILE_LIMIT, choose, function_probes, is_llvm, is_wgsl, probe_name, read_definitions,
    split_function, split_part,
};
use super::wgsl::{Item, Source, parse};
use super::witness::Witness;
use super::{Origin, Probe};
use crate::error::{Error, bad_input, excerpt};
use crate::files::portable;
use crate::files::read_text;
use crate::float::{Format, Type};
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
    pub witness: Option<Witness>,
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
        let named = path.to_str().and_then(split_function).filter(|_| !path.is_file());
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
    let walk = walkdir::WalkDir::new(path).follow_links(true);
    // A file that can be reached both ways goes by its own name, and not by a link's.
    let walk = walk.sort_by_key(|entry| (entry.path_is_symlink(), entry.file_name().to_owned()));
    for entry in walk.into_iter().filter_entry(is_visible) {
        let own = match entry {
            Ok(ref entry) => entry.path().to_owned(),
            // What a link to a folder above holds is found anyway.
            Err(ref error) if error.loop_ancestor().is_some() => continue,
            Err(ref error)
                if let Some(link) =
                    error.path().filter(|own| own.is_symlink() && !own.exists()) =>
            {
                link.into()
            }
            Err(error) => {
                errors.push(bad_input!("{error}"));
                continue;
            }
        };
        if (is_llvm(&own) || is_wgsl(&own)) && !own.is_dir() {
            let label = portable(own.strip_prefix(path).unwrap_or(&own));
            found.push(File { path: own, label, is_named: false, only: None });
        }
    }
    found
}

/// One function of a file, with the text from which it can be made again.
struct Candidate {
    name: String,
    text: String,
    /// One for each part of its results, or why it cannot be taken.
    probes: Result<Vec<Probe>, String>,
}

fn computes_floats(probe: &Probe) -> bool {
    probe.ir.as_ref().is_none_or(|function| function.computes_floats())
}

impl File {
    fn add(
        &self,
        Candidate { name, text, probes }: Candidate,
        witness: Option<&Witness>,
        found: &mut Found,
    ) {
        let of = FunctionName { file: portable(&self.path), name };
        let probes = match probes {
            // A compiler's test suite is mostly about other things.
            Ok(probes) if !self.is_named && !probes.iter().any(computes_floats) => {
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
            found.probes.push(FunctionProbe {
                of: of.clone(),
                probe: probe.into(),
                origin,
                witness: witness.cloned(),
            });
        }
    }

    fn in_llvm(&self) -> Result<Vec<Candidate>, Error> {
        let definitions = match &self.only {
            Some(name) => vec![choose(&self.path, Some(name))?],
            None => read_definitions(&self.path)?,
        };
        let candidate = |Definition { name, text }| Candidate {
            probes: function_probes(&self.label, &name, &text),
            name,
            text,
        };
        Ok(definitions.into_iter().map(candidate).collect())
    }

    fn in_wgsl(&self) -> Result<Vec<Candidate>, Error> {
        let label = self.path.display().to_string();
        let source = Source::new(&label, &read_text(&self.path, WGSL_FILE_LIMIT)?)?;
        let is_wanted =
            |name: &str| self.only.as_deref().is_none_or(|only| split_part(only).0 == name);
        let items: Vec<_> = source.functions().filter(|item| is_wanted(&item.name)).collect();
        if items.is_empty() {
            source.require_only_declarations()?;
            let name =
                self.only.as_deref().map_or(String::new(), |name| format!(" `{}`", excerpt(name)));
            return Err(bad_input!("{label} has no function{name}"));
        }
        let candidate = |item: &&Item| {
            let named =
                |(part, probe)| Probe { name: probe_name(&self.label, &item.name, part), ..probe };
            let probes = match parse(&source, item, Type::new(Format::F32, 1)) {
                Ok(probes) => Ok((1..).zip(probes).map(named).collect()),
                Err(error) => Err(cause(&error, &label)),
            };
            Candidate { name: item.name.clone(), text: source.text_for(item), probes }
        };
        Ok(items.par_iter().map(candidate).collect())
    }

    fn functions(&self) -> Found {
        let mut found = Found::default();
        let candidates = if is_wgsl(&self.path) {
            self.in_wgsl()
        } else if is_llvm(&self.path) || !self.path.exists() {
            self.in_llvm()
        } else {
            Err(bad_input!("{} is not a .ll or a .wgsl file", self.path.display()))
        };
        match candidates {
            Ok(all) => {
                let text = read_text(&self.path, crate::llvm::FILE_LIMIT).unwrap_or_default();
                let witnesses: HashMap<_, _> = Witness::all_in(&text).into_iter().collect();
                for candidate in all {
                    let witness = witnesses.get(&*candidate.name);
                    self.add(candidate, witness, &mut found);
                }
            }
            Err(error) => {
                let file = portable(&self.path);
                let why = cause(&error, &file).replace(&file, "the file");
                found.skipped.push((FunctionName { name: String::new(), file }, why));
                found.errors.extend(self.is_named.then_some(error));
            }
        }
        found
    }
}

/// An error's first line, with `line N:` in place of the file, the line and the column.
fn cause(error: &Error, file: &str) -> String {
    let message = error.to_string();
    let first = message.lines().next().unwrap_or_default();
    let placed = first.strip_prefix(file).and_then(|rest| rest.strip_prefix(':')?.split_once(' '));
    match placed.map(|(place, why)| (place.split_once(':'), why)) {
        Some((Some((line, _)), why)) => format!("line {line}: {why}"),
        Some((None, why)) => why.into(),
        None => first.into(),
    }
}

pub fn find_functions(paths: &[impl AsRef<Path>]) -> Found {
    let mut whole = Found::default();
    let mut seen = HashSet::new();
    let mut all: Vec<_> =
        paths.iter().flat_map(|path| files(path.as_ref(), &mut whole.errors)).collect();
    all.retain(|file| {
        seen.insert((file.path.canonicalize().unwrap_or(file.path.clone()), file.only.clone()))
    });
    let mut uses = HashMap::<_, HashSet<_>>::new();
    let key = |file: &File| file.label.replace(['/', '\\'], ".");
    all.iter().for_each(|file| _ = uses.entry(key(file)).or_default().insert(file.path.clone()));
    for file in all.iter_mut().filter(|file| uses[&key(file)].len() > 1) {
        file.label = portable(&file.path);
    }
    for found in all.par_iter().map(File::functions).collect::<Vec<_>>() {
        whole.probes.extend(found.probes);
        whole.skipped.extend(found.skipped);
        whole.errors.extend(found.errors);
    }
    whole
}

/// Those of one folder's own `.ll` files, for `--catalogue`.
pub fn find_in_folder(folder: &Path) -> Found {
    let own = files(folder, &mut vec![])
        .into_iter()
        .filter(|file| file.path.parent() == Some(folder) && is_llvm(&file.path));
    find_functions(&own.map(|file| file.path).collect::<Vec<_>>())
}
