//! Lists the probes in `shaders/` and in users' folders, with what their doc comments declare.

use super::folders::{FoundFunctions, FunctionName, FunctionProbe, find_in_folder};
use super::readers::WGSL_FILE_LIMIT;
use super::{Origin, Probe, Source, Witness};
use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::files::read_text;
use crate::float::{Class, Format, Scalar, Type};
use crate::lang::Language;
use crate::lang::wgsl::{Item, SourceFile};
use crate::words::{count, join};
use itertools::{Itertools, iproduct};
use std::collections::{BTreeSet, HashMap};
use std::fs::DirEntry;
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

#[derive(Clone, Debug, Default)]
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
    /// Otherwise, its function's name in the file that it is read from.
    function: String,
    source: Arc<SourceFile>,
}

impl Entry {
    fn new(family: &str, item: &Item, source: &Arc<SourceFile>) -> Result<Self> {
        let refuse = |why: String| source.error_at(&item.tokens[0], &why);
        let wrong =
            |note, form| refuse(format!("write the `{note}` note above this as `{note} {form}`"));
        let known = ["@types", "@lanes", "@every", "@rewrite", "@flatten", "@abstract"];
        let mut firsts = item.doc.iter().filter_map(|line| line.split_whitespace().next());
        if let Some(note) = firsts.find(|word| word.starts_with('@') && !known.contains(word)) {
            let (note, known) = (excerpt(note), known.join(", "));
            return Err(refuse(format!("`{note}` above this is not one of {known}")));
        }
        if let Some(note) = known[..3].iter().find(|note| item.notes(note).count() > 1) {
            return Err(refuse(format!("`{note}` stands twice above this; give it once")));
        }
        // A function that names none of the prelude's types is the same at all of them.
        let is_alias = |name| source.item(name).is_none_or(|item| item.tokens[0].is("alias"));
        let generic =
            item.mentions().any(|name| ["T", "S", "W", "M"].contains(&name) && is_alias(name));
        let named = item.mentions().find_map(|name| name.parse().ok()).unwrap_or(Format::F32);
        let formats = match item.notes("@types").next() {
            Some(words) => parse_all(&words).ok_or_else(|| wrong("@types", "f16 f32 f64"))?,
            None if generic => Format::OF_SHADERS.into(),
            None => vec![named],
        };
        let lanes = parse_all(&item.notes("@lanes").next().unwrap_or(vec!["1"]))
            .filter(|lanes: &Vec<usize>| lanes.iter().all(|lanes| (1..=4).contains(lanes)))
            .ok_or_else(|| wrong("@lanes", "1 2 3 4"))?;
        let every = |words: Vec<_>| every(&words).ok_or_else(|| wrong("@every", "mask 0 1023"));
        let rewrite = |words: Vec<_>| {
            let form = "FUNCTION differs=-zero,inf nan-bits=snan flushing=subnormal";
            rewrite(&words)
                .filter(|rewrite| source.item(&rewrite.to).is_some_and(Item::is_function))
                .ok_or_else(|| wrong("@rewrite", form))
        };
        Ok(Self {
            name: item.probe_name().into(),
            function: item.name.clone(),
            family: family.into(),
            summary: summary(item, source),
            types: iproduct!(formats, lanes).map(|(format, n)| Type::new(format, n)).collect(),
            every: item.notes("@every").next().map(every).transpose()?,
            rewrites: item.notes("@rewrite").map(rewrite).collect::<Result<_>>()?,
            found: None,
            source: source.clone(),
        })
    }

    /// The bfloat types that it may have besides, which only LLVM takes.
    pub fn bfloat_types(&self) -> Vec<Type> {
        let is_generic = |lanes: &usize| {
            self.found.is_none()
                && [Scalar::F16, Scalar::F32]
                    .iter()
                    .all(|&scalar| self.types.contains(&Type::new(scalar, *lanes)))
        };
        (1..=4).filter(is_generic).map(|lanes| Type::new(Scalar::Bf16, lanes)).collect()
    }

    pub fn probe(&self, ty: Type) -> Result<Probe> {
        if !self.types.contains(&ty) && !self.bfloat_types().contains(&ty) {
            let (name, types) = (&self.name, join(&self.types, ", "));
            return Err(bad_input!("`{name}` has no type {ty}; give --type one of {types}"));
        }
        let probe = self.at_any_type(ty)?;
        self.check_every(&probe).map(|()| probe)
    }

    fn check_every(&self, probe: &Probe) -> Result<()> {
        let Some((name, range)) = &self.every else { return Ok(()) };
        let holds = |ty: Scalar, value: i64| ty.integer(value as u64 & ty.mask()) == value.into();
        let operand = probe.params.iter().find(|param| param.name == *name);
        let why = match operand.map(|param| param.ty) {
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
                let most = count(MOST_EVERY);
                format!("`@every` above this is over the limit of {most} values; use `sweep`")
            }
            Some(_) => return Ok(()),
        };
        Err(self.source.error_at(&self.item(&self.function).tokens[0], &why))
    }

    pub fn origin(&self) -> Origin {
        match &self.found {
            Some(function) => function.origin.clone(),
            None => Origin::Catalogue(self.name.clone()),
        }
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

    fn item(&self, name: &str) -> &Item {
        self.source.item(name).expect("entries and rewrites name functions of their file")
    }

    fn function(&self, name: &str, ty: Type) -> Result<Probe> {
        Probe::at_type(ty, |ty| self.function_in_wgsl(name, ty))
    }

    fn function_in_wgsl(&self, name: &str, ty: Type) -> Result<Probe> {
        let item = self.item(name);
        let mut parts = Probe::from_wgsl(&self.source, item, ty)?;
        if parts.len() > 1 {
            let why = "a catalogue's function gives numbers of one type, and at most 16; `check` takes any";
            return Err(self.source.error(item.span(), why));
        }
        let mut probe = parts.remove(0);
        if item.notes("@abstract").next().is_some() {
            probe.source = Source::Abstract;
        }
        Ok(probe)
    }

    pub fn rewritten(&self, rewrite: &Rewrite, ty: Type) -> Result<Probe> {
        let from = self.probe(ty)?;
        let to = self.function(&rewrite.to, ty)?;
        if !from.inputs().eq(to.inputs()) || from.result() != to.result() {
            let (file, from, to) = (&self.source.label, &self.name, to.name);
            return Err(bad_input!(
                "{file}: `{from}` and its rewrite `{to}` have different signatures"
            ));
        }
        Ok(to)
    }
}

/// The doc comment's prose or, without any, the function's body.
fn summary(item: &Item, source: &SourceFile) -> String {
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
    let all = words.iter().map(|word| word.trim_end_matches(',').parse().ok());
    let all: Vec<T> = all.collect::<Option<_>>()?;
    (!all.is_empty()).then(|| all.into_iter().sorted().dedup().collect())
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
            let added = catalogue.add(family, &format!("shaders/{family}.wgsl"), text);
            added.expect("the catalogue is part of the binary");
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
            let is_visible = |file: &DirEntry| !file.file_name().to_string_lossy().starts_with('.');
            let paths = listing.flatten().filter(is_visible).map(|file| file.path()).sorted();
            let known = catalogue.entries.len();
            for path in paths.filter(|path| Language::of_file(path) == Some(Language::Wgsl)) {
                let family = format!("{USERS}{}", path.file_stem().unwrap_or_default().display());
                let text = read_text(&path, WGSL_FILE_LIMIT)?;
                catalogue.add(&family, &path.display().to_string(), &text)?;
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
        let source = Arc::new(SourceFile::new(label, text)?);
        source.require_only_declarations()?;
        for item in source.functions().filter(|item| !item.is_helper()) {
            if let Some(other) = self.get(item.probe_name()) {
                let (name, file) = (&item.name, &other.source.label);
                let why = format!("`{name}` is already a probe in {file}; rename this one");
                return Err(source.error_at(&item.tokens[0], &why));
            }
            self.push(Entry::new(family, item, &source)?);
        }
        Ok(())
    }

    fn push(&mut self, entry: Entry) {
        self.index.insert(entry.name.clone(), self.entries.len());
        self.entries.push(entry);
    }

    pub fn add_functions(&mut self, found: FoundFunctions) {
        let family = |function: &FunctionProbe| {
            function
                .probe
                .source
                .user_text()
                .and_then(|text| text.family())
                .unwrap_or("wgsl-functions")
        };
        for function in found.probes.into_iter().sorted_by_key(family) {
            if self.get(&function.probe.name).is_some() {
                let why = "another file of this name has a function of this name";
                self.skipped.push((function.of, why.into()));
                continue;
            }
            self.push(Entry {
                name: function.probe.name.clone(),
                family: format!("{USERS}{}", family(&function)),
                summary: format!("@{} of {}", function.of.name, function.of.file),
                types: vec![function.probe.ty],
                found: Some(function),
                ..Entry::default()
            });
        }
        self.skipped.extend(found.skipped);
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.index.get(name).map(|&at| &self.entries[at])
    }

    /// Changes with any probe's text, so that shards of different catalogues are not merged.
    pub fn digest(&self) -> String {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        // Files of one name in two folders make one family.
        for file in
            self.entries.chunk_by(|a, b| (&a.family, &a.source.text) == (&b.family, &b.source.text))
        {
            hasher.update(file[0].source.text.as_bytes());
        }
        for function in self.entries.iter().flat_map(|entry| &entry.found) {
            if let Origin::File { text, .. } = &function.origin {
                hasher.update(text.as_bytes());
            }
        }
        format!("{:016x}", hasher.digest())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| &*entry.name)
    }
}
