//! The source keeps the shape that the architecture page describes.

use crate::support::in_repository;
use itertools::Itertools;
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};

/// The names from the crate's root down to a module or an item.
type ItemPath = Vec<String>;

/// Each module's code, without its comments and its tests.
struct Crate(BTreeMap<ItemPath, String>);

/// The paths that a tree such as `a::{b, c::d}` starts with, and the text after it.
fn expand<'a>(prefix: &[String], text: &'a str) -> (Vec<ItemPath>, &'a str) {
    if let Some(mut rest) = text.strip_prefix('{') {
        let mut paths = vec![];
        while !rest.trim_start().starts_with('}') {
            let (more, after) = expand(prefix, rest.trim_start());
            paths.extend(more);
            rest = after[after.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        return (paths, &rest.trim_start()[1..]);
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let path = match &text[..end] {
        "crate" => vec![],
        "super" => prefix[..prefix.len() - 1].into(),
        "self" | "" => prefix.into(),
        name => [prefix, &[name.into()]].concat(),
    };
    match text[end..].strip_prefix("::") {
        Some(rest) => expand(&path, rest),
        None => (vec![path], &text[end..]),
    }
}

impl Crate {
    fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let module = |(file, text): (&str, &str)| {
            let names = file.trim_end_matches(".rs").split(['/', '\\']);
            let path = names.filter(|name| !["mod", "lib"].contains(name)).map(Into::into);
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
            (path.collect(), lines.format("\n").to_string())
        };
        Self(files.into_iter().map(module).collect())
    }

    fn ours() -> Self {
        let root = in_repository("src");
        let mut files = vec![];
        for entry in walkdir::WalkDir::new(&root).into_iter().flatten() {
            let file = entry.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            if file.ends_with(".rs") && !file.ends_with("tests.rs") && file != "main.rs" {
                files.push((file, std::fs::read_to_string(entry.path()).unwrap()));
            }
        }
        assert!(files.len() > 200);
        Self::of(files.iter().map(|(file, text)| (&**file, &**text)))
    }

    /// Each path in some of a module's code that starts at `crate`, `super` or a child module.
    fn paths(&self, module: &[String], code: &str) -> Vec<ItemPath> {
        let starts = Regex::new(r"(?:^|[^\w:])(\w+)::").unwrap();
        let is_ours = |name: &str| {
            ["crate", "super"].contains(&name)
                || self.0.contains_key(&[module, &[name.into()]].concat())
        };
        let names = starts.captures_iter(code).map(|found| found.get(1).unwrap());
        let names = names.filter(|name| is_ours(name.as_str()));
        names.flat_map(|name| expand(module, &code[name.start()..]).0).collect()
    }

    /// A module's re-exports, and the rest of its code.
    fn split(&self, module: &[String]) -> (String, String) {
        let exports = Regex::new(r"pub(\(\w+\))? use [^;]*;").unwrap();
        let code = &self.0[module];
        let all = exports.find_iter(code).map(|found| found.as_str()).join("\n");
        (all, exports.replace_all(code, "").into())
    }

    /// The module that defines an item, at the end of any re-exports.
    fn definer(&self, path: &[String]) -> ItemPath {
        let depth = (0..=path.len()).rfind(|&depth| self.0.contains_key(&path[..depth])).unwrap();
        let (module, name) = (&path[..depth], path.get(depth));
        let exports = self.paths(module, &self.split(module).0);
        let is_globbed = |export: &ItemPath| {
            let definition = |name| Regex::new(&format!(r"pub \w+ {name}\b")).unwrap();
            let code = self.0.get(export).zip(name);
            code.is_some_and(|(code, name)| definition(name).is_match(code))
        };
        match exports.iter().find(|export| export.last() == name || is_globbed(export)) {
            Some(export) if export.len() > depth => self.definer(export),
            _ => module.into(),
        }
    }

    fn imports(&self, module: &[String]) -> BTreeSet<ItemPath> {
        self.paths(module, &self.split(module).1).into_iter().collect()
    }

    /// Each import that is from a folder further down the root's list, or from the root itself.
    fn upward_imports(&self) -> Vec<String> {
        let declared = Regex::new(r"mod (\w+);").unwrap();
        let order = declared.captures_iter(&self.0[&vec![]]).map(|found| found[1].to_owned());
        let order = order.collect_vec();
        let place = |path: &[String]| order.iter().position(|name| Some(name) == path.first());
        let mut found = vec![];
        for module in self.0.keys().filter(|module| !module.is_empty()) {
            let is_upward = |path: &ItemPath| place(path).is_none() || place(path) > place(module);
            for path in self.imports(module).into_iter().filter(is_upward) {
                found.push(format!("{} imports {}", module.join("::"), path.join("::")));
            }
        }
        found
    }

    /// The imports that lie on a cycle of imports.
    fn cycles(&self) -> Vec<String> {
        let mut definers = BTreeMap::new();
        let mut edges = BTreeSet::new();
        for module in self.0.keys() {
            for path in self.imports(module) {
                let definer = definers.entry(path).or_insert_with_key(|path| self.definer(path));
                edges.extend((definer != module).then(|| (module.clone(), definer.clone())));
            }
        }
        let mut imported = BTreeMap::<_, Vec<_>>::new();
        edges.iter().for_each(|(from, to)| imported.entry(from).or_default().push(to));
        let leads_back = |(from, to): &&(ItemPath, ItemPath)| {
            let (mut seen, mut waiting) = (BTreeSet::new(), vec![to]);
            while let Some(module) = waiting.pop() {
                if seen.insert(module) {
                    waiting.extend(imported.get(module).into_iter().flatten());
                }
            }
            seen.contains(from)
        };
        let on_cycles = edges.iter().filter(leads_back);
        on_cycles.map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::"))).collect()
    }

    /// For each match of a pattern, its first group and its module.
    fn matches(&self, pattern: &str) -> Vec<(String, String)> {
        let pattern = Regex::new(pattern).unwrap();
        let mut found = vec![];
        for (module, code) in &self.0 {
            found.extend(pattern.captures_iter(code).map(|at| (at[1].into(), module.join("::"))));
        }
        found
    }
}

#[test]
fn each_folder_imports_only_from_those_above_it() {
    assert_eq!(Crate::ours().upward_imports(), [""; 0]);
}

#[test]
fn no_files_import_each_other() {
    assert_eq!(Crate::ours().cycles(), [""; 0]);
}

#[test]
fn these_checks_see_through_the_root_braces_and_re_exports() {
    let planted = Crate::of([
        ("lib.rs", "mod low;\nmod high;\npub use high::Report;"),
        ("low.rs", "use crate::Report;\nuse crate::{high::Sweep};"),
        ("high/mod.rs", "mod a;\nmod b;\npub use a::Report;\npub use b::*;"),
        ("high/a.rs", "use super::{Sweep};\npub struct Report;"),
        ("high/b.rs", "pub struct Sweep(crate::high::Report);"),
    ]);
    assert_eq!(planted.upward_imports(), ["low imports Report", "low imports high::Sweep"]);
    assert_eq!(planted.cycles(), ["high::a -> high::b", "high::b -> high::a"]);
}

#[test]
fn few_places_ask_for_a_language_and_all_of_them_read_or_write_one() {
    // An arm, a pattern or a comparison. Whatever else differs by language is among its `Traits`.
    let name = r"(?:Language|Source)::(?:Wgsl|Llvm)";
    let test = format!(r"{name}.*(?:=>|[=!]=| = )|(?:[=!]=|matches!).*{name}");
    let asks = format!(r"(?m)^(.*(?:{test}|source\.(?:wgsl|llvm)\(\)).*)$");
    let places = Crate::ours().matches(&asks);
    let places = places.iter().filter(|(_, module)| !module.starts_with("judge::standin"));
    let is_reader_or_writer = |module: &str| {
        ["lang", "probe", "shader"].iter().any(|folder| module.split("::").next() == Some(folder))
    };
    assert!((1..=15).contains(&places.clone().count()), "{:#?}", places.collect_vec());
    let elsewhere = places.filter(|(_, module)| !is_reader_or_writer(module)).collect_vec();
    assert!(elsewhere.is_empty(), "{elsewhere:#?}");
}

#[test]
fn no_two_types_share_a_name() {
    let types =
        Crate::ours().matches(r"(?m)^(?:pub(?:\(\w+\))? |    pub )?(?:struct|enum|trait) (\w+)");
    // The library's few wrappers have the names of what they wrap.
    let types = types.into_iter().filter(|(_, module)| module != "api").unique();
    let shared = types.into_group_map().into_iter().filter(|(_, modules)| modules.len() > 1);
    assert_eq!(shared.sorted().collect_vec(), []);
}
