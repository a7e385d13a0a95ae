//! The source keeps the shape that the architecture page describes.

use crate::support::in_repository;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Every source file but the tests, with its code.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = vec![];
    for path in folder.read_dir().unwrap().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            found.extend(sources(&path));
        } else if !path.to_string_lossy().ends_with("tests.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            found.push((path, text.split("#[cfg(test)]\nmod tests {").next().unwrap().into()));
        }
    }
    found
}

/// The names that follow `prefix`.
fn named<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let name = |rest: &'a str| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next();
    code.split(prefix).skip(1).filter_map(name)
}

#[test]
fn each_module_imports_only_from_those_above_it() {
    let root = in_repository("src");
    let library = std::fs::read_to_string(root.join("lib.rs")).unwrap();
    let order: Vec<_> = named(&library, "\nmod ").collect();
    assert!(order.len() > 10, "{order:?}");
    let place = |name: &str| order.iter().position(|known| *known == name);
    for (path, code) in sources(&root) {
        let top = path.strip_prefix(&root).unwrap().iter().next().unwrap();
        let Some(own) = place(top.to_str().unwrap().trim_end_matches(".rs")) else { continue };
        for name in named(&code, "crate::") {
            assert!(place(name) <= Some(own), "{} imports {name}", path.display());
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let mut imports: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
    for (path, code) in sources(&in_repository("src")) {
        let siblings =
            named(&code, "super::").map(|name| path.with_file_name(format!("{name}.rs")));
        imports.insert(path.clone(), siblings.filter(|sibling| *sibling != path).collect());
    }
    // Files that import none of those left are taken away, until only cycles remain.
    while let Some(leaf) = imports
        .iter()
        .find(|(_, wanted)| !wanted.iter().any(|path| imports.contains_key(path)))
        .map(|(path, _)| path.clone())
    {
        imports.remove(&leaf);
    }
    assert!(imports.is_empty(), "these are in a cycle, or import one: {:#?}", imports.keys());
}
