//! The probes in `shaders/`, and a user's own, with what their doc comments declare.

use super::Origin;
use super::Probe;
use super::folders::{Found, FunctionName, FunctionProbe, find_in_folder};
use super::functions::{WGSL_FILE_LIMIT, is_wgsl};
use super::wgsl::{Item, Source, parse};
use super::witness::Witness;
use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::files::read_text;
use crate::float::{Class, Format, Scalar, Type};
use crate::words::{count, join};
use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use strum::VariantArray;

const MOST_EVERY: u64 = 1 << 16;
/// Starts the family of a probe that is not built in.
const USERS: &str = "user:";

macro_rules! embedded {
    ($($family:literal),*) => { [$(($family, include_str!(concat!("../../shaders/", $family, ".wgsl")))),*] };
}

const FAMILIES: [(&str, &str); 18] = embedded![
    "arithmetic",
    "conversion",
    "builtin",
    "transcendental",
    "geometry",
    "packing",
    "canonicalize",
    "fpclass",
    "ldexp",
    "fract",
    "isinf",
    "rewrites",
    "round_trip",
    "subgroup",
    "matrix",
    "abstract",
    "branches",
    "hunted"
];

/// A form that compilers turn a probe into, and the operand classes on which that shows.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Rewrite {
    pub to: String,
    /// The forms differ in value only if some operand is in one of these classes.
    pub differs: BTreeSet<Class>,
    /// Whether the note has a `differs=` at all.
    #[serde(skip)]
    pub is_declared: bool,
    /// Likewise where both give a NaN, with different bits.
    pub nan_bits: BTreeSet<Class>,
    /// Takes the place of `differs` when subnormals flush.
    pub flushing: Option<BTreeSet<Class>>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub family: String,
    pub summary: String,
    pub types: Vec<Type>,
    /// An integer operand of which every value in a range is to be tried.
    pub every: Option<(String, RangeInclusive<i64>)>,
    pub rewrites: Vec<Rewrite>,
    /// If it is a function that was found in a file, and is reported as one.
    pub found: Option<FunctionProbe>,
    function: String,
    source: Arc<Source>,
}

impl Entry {
    fn new(family: &str, item: &Item, source: &Arc<Source>) -> Result<Self> {
        let wrong = |note: &str, form: &str| {
            source.error(
                item.tokens[0].span.clone(),
                &format!("write the `{note}` note above this as `{note} {form}`"),
            )
        };
        let known = ["@types", "@lanes", "@every", "@rewrite", "@flatten", "@abstract"];
        let mut notes = item
            .doc
            .iter()
            .filter_map(|line| line.split_whitespace().next().filter(|word| word.starts_with('@')));
        if let Some(note) = notes.find(|note| !known.contains(note)) {
            let why = format!("`{}` above this is not one of {}", excerpt(note), known.join(", "));
            return Err(source.error(item.tokens[0].span.clone(), &why));
        }
        if let Some(note) = known[..3].iter().find(|note| item.notes(note).count() > 1) {
            let why = format!("`{note}` stands twice above this; give it once");
            return Err(source.error(item.tokens[0].span.clone(), &why));
        }
        // A function that names none of the prelude's types is the same at all of them.
        let generic = item.mentions().any(|name| {
            ["T", "S", "W", "M"].contains(&name)
                && source.item(name).is_none_or(|own| own.tokens[0].is("alias"))
        });
        let named = item.mentions().find_map(|name| name.parse().ok()).unwrap_or(Format::F32);
        let formats = match item.notes("@types").next() {
            Some(words) => parse_all(&words).ok_or_else(|| wrong("@types", "f16 f32 f64"))?,
            None if generic => Format::VARIANTS.into(),
            None => vec![named],
        };
        let lanes = parse_all(&item.notes("@lanes").next().unwrap_or(vec!["1"]))
            .filter(|lanes: &Vec<usize>| lanes.iter().all(|lanes| (1..=4).contains(lanes)))
            .ok_or_else(|| wrong("@lanes", "1 2 3 4"))?;
        let every = item
            .notes("@every")
            .next()
            .map(|words| every(&words).ok_or_else(|| wrong("@every", "mask 0 1023")));
        let rewrite = |words: Vec<&str>| {
            rewrite(&words)
                .filter(|rewrite| source.item(&rewrite.to).is_some_and(Item::is_function))
                .ok_or_else(|| {
                    wrong("@rewrite", "FUNCTION differs=-zero,inf nan-bits=snan flushing=subnormal")
                })
        };
        Ok(Self {
            name: item.probe_name().into(),
            function: item.name.clone(),
            family: family.into(),
            summary: summary(item, source),
            types: formats
                .iter()
                .flat_map(|&format| lanes.iter().map(move |&lanes| Type::new(format, lanes)))
                .collect(),
            every: every.transpose()?,
            rewrites: item.notes("@rewrite").map(rewrite).collect::<Result<_>>()?,
            found: None,
            source: source.clone(),
        })
    }

    pub fn probe(&self, ty: Type) -> Result<Probe> {
        if !self.types.contains(&ty) {
            return Err(bad_input!(
                "`{}` has no type {ty}; give --type one of {}",
                self.name,
                join(&self.types, ", ")
            ));
        }
        let probe = self.at_any_type(ty)?;
        self.check_every(&probe).map(|()| probe)
    }

    fn check_every(&self, probe: &Probe) -> Result<()> {
        let Some((name, range)) = &self.every else { return Ok(()) };
        let holds = |ty: Scalar, value: i64| ty.integer(value as u64 & ty.mask()) == value.into();
        let why = match probe.params.iter().find(|param| param.name == *name).map(|param| param.ty)
        {
            None => {
                let hint = suggestion(name, probe.params.iter().map(|param| &*param.name));
                format!("`@every` above this names `{}`, which is no operand.{hint}", excerpt(name))
            }
            Some(ty) if ty.lanes > 1 || ty.scalar.format().is_some() => {
                format!("`@every` above this needs an integer operand, and `{name}` is {ty}")
            }
            Some(ty) if !holds(ty.scalar, *range.start()) || !holds(ty.scalar, *range.end()) => {
                format!("`@every` above this has values that {ty} cannot hold")
            }
            Some(_) if range.end().abs_diff(*range.start()) >= MOST_EVERY => {
                format!(
                    "`@every` above this is over the limit of {} values; use `sweep`",
                    count(MOST_EVERY)
                )
            }
            Some(_) => return Ok(()),
        };
        let at = self.source.item(&self.function).map_or(0..0, |item| item.tokens[0].span.clone());
        Err(self.source.error(at, &why))
    }

    pub fn origin(&self) -> Origin {
        self.found.as_ref().map_or_else(
            || Origin::Catalogue(self.name.clone()),
            |function| function.origin.clone(),
        )
    }

    pub fn witness(&self) -> Option<&Witness> {
        self.found.as_ref()?.witness.as_ref()
    }

    pub fn is_users(&self) -> bool {
        self.family.starts_with(USERS)
    }

    pub(super) fn at_any_type(&self, ty: Type) -> Result<Probe> {
        match &self.found {
            Some(function) => Ok((*function.probe).clone()),
            None => self.function(&self.function, ty),
        }
    }

    fn function(&self, name: &str, ty: Type) -> Result<Probe> {
        let item =
            self.source.item(name).expect("entries and rewrites name functions of their file");
        let mut parts = parse(&self.source, item, ty)?;
        if parts.len() > 1 {
            let why = "a catalogue's function gives numbers of one type, and at most 16; `check` takes any";
            return Err(self.source.error(item.span(), why));
        }
        Ok(Probe { is_abstract: item.notes("@abstract").next().is_some(), ..parts.remove(0) })
    }

    pub fn rewritten(&self, rewrite: &Rewrite, ty: Type) -> Result<Probe> {
        let from = self.probe(ty)?;
        let to = self.function(&rewrite.to, ty)?;
        if !from.inputs().eq(to.inputs()) || from.result() != to.result() {
            return Err(bad_input!(
                "{}: `{}` and its rewrite `{}` have different signatures",
                self.source.label,
                self.name,
                to.name
            ));
        }
        Ok(to)
    }
}

/// The doc comment's prose or, without any, the function's body.
fn summary(item: &Item, source: &Source) -> String {
    let prose = join(item.doc.iter().filter(|line| !line.starts_with('@')), " ");
    let body = item.tokens.iter().find(|token| token.is("{")).zip(item.tokens.last());
    let body = body.map_or("", |(open, close)| &source.text[open.span.end..close.span.start]);
    let body = join(body.split_whitespace(), " ");
    if prose.is_empty() {
        body.trim_start_matches("return ").trim_end_matches(';').into()
    } else {
        prose
    }
}

fn parse_all<T: std::str::FromStr + Ord>(words: &[&str]) -> Option<Vec<T>> {
    let all: BTreeSet<T> =
        words.iter().map(|word| word.trim_end_matches(',').parse().ok()).collect::<Option<_>>()?;
    (!all.is_empty()).then(|| all.into_iter().collect())
}

fn every(words: &[&str]) -> Option<(String, RangeInclusive<i64>)> {
    let [name, low, high] = words else { return None };
    let low = low.parse().ok()?;
    let high = high.parse().ok()?;
    (low <= high).then(|| (name.to_string(), low..=high))
}

fn rewrite(words: &[&str]) -> Option<Rewrite> {
    let mut rewrite = Rewrite { to: words.first()?.to_string(), ..Rewrite::default() };
    for word in &words[1..] {
        let (key, names) = word.split_once('=')?;
        let mut classes = BTreeSet::new();
        for name in names.split(',').filter(|name| *name != "none") {
            let matches =
                |class: &Class| class.to_string() == name || class.kind().to_string() == name;
            classes.insert(Class::VARIANTS.iter().copied().find(matches)?);
            classes.extend(Class::VARIANTS.iter().copied().filter(matches));
        }
        match key {
            "differs" => (rewrite.differs, rewrite.is_declared) = (classes, true),
            "nan-bits" => rewrite.nan_bits = classes,
            "flushing" => rewrite.flushing = Some(classes),
            _ => return None,
        }
    }
    Some(rewrite)
}

#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    pub entries: Vec<Entry>,
    /// The functions of `.ll` files that cannot be probes, each with the cause.
    pub skipped: Vec<(FunctionName, String)>,
    index: HashMap<String, usize>,
}

impl Catalogue {
    pub fn built_in() -> Self {
        let mut catalogue = Self::default();
        for (family, text) in FAMILIES {
            catalogue
                .add(family, &format!("shaders/{family}.wgsl"), text)
                .expect("the catalogue is part of the binary");
        }
        catalogue
    }

    /// The built-in probes, and those of every `.wgsl` and `.ll` file in the folders.
    pub fn with_folders(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let mut catalogue = Self::built_in();
        for folder in folders.iter().map(AsRef::as_ref) {
            let listing = folder.read_dir().map_err(|error| {
                bad_input!("cannot read the directory {}: {error}", folder.display())
            })?;
            // Editors and archivers leave hidden files with the same extension.
            let visible = listing
                .flatten()
                .filter(|file| !file.file_name().to_string_lossy().starts_with('.'));
            let paths: BTreeSet<_> =
                visible.map(|file| file.path()).filter(|path| is_wgsl(path)).collect();
            let known = catalogue.entries.len();
            for path in paths {
                let family = path.file_stem().unwrap_or_default().to_string_lossy();
                catalogue.add(
                    &format!("{USERS}{family}"),
                    &path.display().to_string(),
                    &read_text(&path, WGSL_FILE_LIMIT)?,
                )?;
            }
            catalogue.add_functions(find_in_folder(folder));
            if catalogue.entries.len() == known {
                return Err(bad_input!(
                    "{} holds no .wgsl file with a function in it, and no .ll file with one that can be tested",
                    folder.display()
                ));
            }
        }
        Ok(catalogue)
    }

    fn add(&mut self, family: &str, label: &str, text: &str) -> Result<()> {
        let source = Arc::new(Source::new(label, text)?);
        source.require_only_declarations()?;
        for item in source.probes() {
            if let Some(other) = self.get(item.probe_name()) {
                let why = format!(
                    "`{}` is already a probe in {}; rename this one",
                    item.name, other.source.label
                );
                return Err(source.error(item.tokens[0].span.clone(), &why));
            }
            self.index.insert(item.probe_name().into(), self.entries.len());
            self.entries.push(Entry::new(family, item, &source)?);
        }
        Ok(())
    }

    pub fn add_functions(&mut self, Found { mut probes, skipped, .. }: Found) {
        // One module holds a family's functions, and shaders need another triple than the rest.
        let family = |own: &FunctionProbe| match &own.probe.ir {
            Some(function) if function.triple().ends_with("pal") => "llvm-shaders",
            Some(_) => "llvm-functions",
            None => "wgsl-functions",
        };
        probes.sort_by_key(family);
        let source = Arc::new(Source::empty("LLVM IR", ""));
        for own in probes {
            if self.get(&own.probe.name).is_some() {
                self.skipped
                    .push((own.of, "another file of this name has a function of this name".into()));
                continue;
            }
            self.index.insert(own.probe.name.clone(), self.entries.len());
            self.entries.push(Entry {
                name: own.probe.name.clone(),
                family: format!("{USERS}{}", family(&own)),
                summary: format!("@{} of {}", own.of.name, own.of.file),
                types: vec![own.probe.ty],
                every: None,
                rewrites: vec![],
                found: Some(own),
                function: String::new(),
                source: source.clone(),
            });
        }
        self.skipped.extend(skipped);
    }

    pub fn origin(&self, name: &str) -> Origin {
        self.get(name).map_or_else(|| Origin::Catalogue(name.into()), Entry::origin)
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.index.get(name).map(|&at| &self.entries[at])
    }

    /// Changes with any probe's text, so that shards of different catalogues are not merged.
    pub fn digest(&self) -> String {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        self.entries
            .chunk_by(|a, b| a.family == b.family)
            .for_each(|family| hasher.update(family[0].source.text.as_bytes()));
        let functions = self.entries.iter().flat_map(|entry| &entry.found);
        for own in functions {
            if let Origin::File { text, .. } = &own.origin {
                hasher.update(text.as_bytes());
            }
        }
        format!("{:016x}", hasher.digest())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| &*entry.name)
    }
}
