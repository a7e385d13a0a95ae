//! Makes probes of functions and files, with a reader for each language.

use super::origin::{split_part, with_part};
use super::{Probe, Source};
use crate::error::{Error, Result, bad_input, excerpt, suggestion};
use crate::files::read_text;
use crate::float::{Format, Scalar, Type};
use crate::ir::{Function, Param};
use crate::lang::llvm::{self, Definition, Frontend};
use crate::lang::spirv::{self, FunctionModule, ModuleFunctions, SpirvModule};
use crate::lang::wgsl::{self, Item, SourceFile};
use crate::words::join;
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::Path;

pub const WGSL_FILE_LIMIT: u64 = 1 << 20;
/// What `T` stands for, unless the user says otherwise.
pub const DEFAULT_TYPE: Type = Type { scalar: Scalar::F32, lanes: 1 };

/// One function of a file, with the text from which it can be made again.
pub struct FileFunction {
    pub name: String,
    pub text: String,
    /// One for each part of its results, or why it cannot be taken.
    pub probes: Result<Vec<Probe>, String>,
    /// If it is the target of a fold: the same of that fold's source.
    pub source: Option<Result<Vec<Probe>, String>>,
}

/// The name of a fold's source, if this one is a target's: `src` for `tgt`, and `src_NAME` for `tgt_NAME`.
pub fn source_of_fold(target: &str) -> Option<String> {
    target.strip_prefix("tgt").map(|rest| format!("src{rest}"))
}

pub trait Reader {
    /// The text and the function's name that an origin keeps of `FILE` or `FILE:FUNCTION`.
    fn extract(
        &self,
        path: &Path,
        function: Option<&str>,
        frontend: &Frontend,
    ) -> Result<(String, Option<String>)>;

    /// The probe of what was kept. `ty` is the user's `--type`, and `wanted` has the operands that are named.
    fn probe(
        &self,
        file: &str,
        text: &str,
        function: Option<&str>,
        ty: Option<Type>,
        wanted: &[&str],
    ) -> Result<Probe>;

    /// Every function of a file, or `only` that one. Their probes' names start with `label`.
    fn functions(
        &self,
        path: &Path,
        label: &str,
        only: Option<&str>,
        frontend: &Frontend,
    ) -> Result<Vec<FileFunction>>;
}

impl Probe {
    /// One for each part of the results of a WGSL function, with `T` standing for `ty`.
    pub(super) fn from_wgsl(file: &SourceFile, entry: &Item, ty: Type) -> Result<Vec<Self>> {
        let probe = |part: wgsl::Lowered| Self {
            source: part.text.into(),
            ..Self::new(entry.probe_name(), ty, part.params, part.body)
        };
        Ok(wgsl::lower(file, entry, ty)?.into_iter().map(probe).collect())
    }

    /// One for each part of the results of a module's first function, or why it cannot be taken.
    pub(super) fn from_spirv(
        module: &SpirvModule,
        wanted: &[&str],
        name: impl Fn(usize) -> String,
    ) -> Result<Vec<Self>, String> {
        let probe = |(part, (text, body)): (usize, (FunctionModule, Function))| {
            let params = text.operands.iter().map(|operand| operand.param.clone()).collect();
            let first = body.applied().find(|(op, made)| !op.keeps_bits() && made.has_float());
            let ty = Type::new(first.map_or(Format::F32, |(_, first)| first.format()), 1);
            Self { source: Source::Spirv(text.into()), ..Self::new(&name(part), ty, params, body) }
        };
        Ok((1..).zip(spirv::read(module, wanted)?).map(probe).collect())
    }

    /// The same for a definition in LLVM IR, or why it cannot be taken. `name` gives that of each part, from 1.
    pub(super) fn from_llvm(
        text: &str,
        name: impl Fn(usize) -> String,
    ) -> Result<Vec<Self>, String> {
        let probe = |(part, (text, body)): (usize, (llvm::FunctionText, Function))| {
            let operands = text.operands.iter();
            let params =
                operands.map(|operand| Param { name: operand.name.clone(), ty: operand.ty });
            let first =
                body.instructions.iter().find(|made| !made.args.is_empty() && made.has_float());
            let ty = Type::new(first.map_or(Format::F32, |first| first.format()), 1);
            let probe = Self::new(&name(part), ty, params.collect(), body);
            Self { source: Source::Llvm(text.into()), ..probe }
        };
        Ok((1..).zip(llvm::lower(text)?).map(probe).collect())
    }
}

/// The parts of a WGSL function. An entry point that WGSL's reader refuses, as for a buffer or a texture, goes to SPIR-V's.
fn wgsl_parts(file: &SourceFile, entry: &Item, ty: Type, wanted: &[&str]) -> Result<Vec<Probe>> {
    Probe::from_wgsl(file, entry, ty).or_else(|refusal| {
        let read = |words: Vec<u32>| {
            let module = SpirvModule::parse(&words)?;
            let all = ModuleFunctions::new(&module, None)?;
            let root = all
                .names
                .iter()
                .find(|&&(_, id)| all.is_entry(id))
                .ok_or("it is no entry point")?
                .1;
            let mut probes =
                Probe::from_spirv(&all.extract(root)?, wanted, |_| entry.probe_name().into())?;
            for probe in &mut probes {
                if let Source::Spirv(text) = &mut probe.source {
                    std::sync::Arc::make_mut(text).is_of_wgsl = true;
                }
            }
            Ok::<_, String>(probes)
        };
        let compiled = wgsl::entry_point_as_spirv(file, entry).ok_or(refusal)??;
        read(compiled).map_err(|why| bad_input!("{}: {why}", file.label))
    })
}

fn read_wgsl(path: &Path, frontend: &Frontend) -> Result<String> {
    wgsl::with_includes(path, &frontend.defines, &frontend.includes, &|path| {
        read_text(path, WGSL_FILE_LIMIT)
    })
}

pub struct WgslReader;

impl Reader for WgslReader {
    fn extract(
        &self,
        path: &Path,
        function: Option<&str>,
        frontend: &Frontend,
    ) -> Result<(String, Option<String>)> {
        Ok((read_wgsl(path, frontend)?, function.map(Into::into)))
    }

    fn probe(
        &self,
        file: &str,
        text: &str,
        function: Option<&str>,
        ty: Option<Type>,
        wanted: &[&str],
    ) -> Result<Probe> {
        let (source, ty) = (SourceFile::new(file, text)?, ty.unwrap_or(DEFAULT_TYPE));
        let (function, part) = function.map(split_part).unzip();
        let part = part.unwrap_or(1);
        let mut probe = Probe::at_type(ty, |ty| {
            take_part(wgsl_parts(&source, source.entry(function)?, ty, wanted)?, part).map_err(
                |count| {
                    bad_input!(
                        "{file}: there is no part {part}; the function's results make {count}"
                    )
                },
            )
        })?;
        if part > 1 {
            probe.name += &format!("+{part}");
        }
        if ty.scalar != Scalar::F32 && !probe.scalars().contains(&ty.scalar) {
            return Err(bad_input!(
                "{file} does not use `T`, so it has no type {ty}; leave out --type"
            ));
        }
        Ok(probe)
    }

    fn functions(
        &self,
        path: &Path,
        label: &str,
        only: Option<&str>,
        frontend: &Frontend,
    ) -> Result<Vec<FileFunction>> {
        let file = path.display().to_string();
        let source = SourceFile::new(&file, &read_wgsl(path, frontend)?)?;
        let is_wanted = |item: &&Item| only.is_none_or(|only| split_part(only).0 == item.name);
        let items: Vec<_> = source.functions().filter(is_wanted).collect();
        if items.is_empty() {
            source.require_only_declarations()?;
            let name = only.map_or(String::new(), |name| format!(" `{}`", excerpt(name)));
            return Err(bad_input!("{file} has no function{name}"));
        }
        let function = |item: &&Item| {
            let named =
                |(part, probe)| Probe { name: probe_name(label, &item.name, part), ..probe };
            let probes: Result<Vec<_>, _> =
                match wgsl_parts(&source, item, DEFAULT_TYPE, &frontend.wanted()) {
                    Ok(probes) => Ok((1..).zip(probes).map(named).collect()),
                    Err(error) => Err(cause(&error, &file)),
                };
            let is_compiled = probes.iter().flatten().any(|probe: &Probe| probe.traits().is_spirv);
            FileFunction {
                name: item.name.clone(),
                text: if is_compiled { source.text.clone() } else { source.text_for(item) },
                probes,
                source: None,
            }
        };
        Ok(items.par_iter().map(function).collect())
    }
}

/// The named part of a function whose language fixes its types. `read` gives all the parts of a function.
pub fn typed_part(
    file: &str,
    function: Option<&str>,
    ty: Option<Type>,
    language: &str,
    read: impl FnOnce(&str) -> Result<Vec<Probe>, String>,
) -> Result<Probe> {
    let (name, part) = split_part(function.unwrap_or_default());
    let refuse = |why: String| bad_input!("{file}: `{}` {why}", excerpt(name));
    let parts = read(name).map_err(|why| refuse(format!("cannot be tested, since {why}")))?;
    let probe = take_part(parts, part)
        .map_err(|count| refuse(format!("has no part {part}; its results make {count}")))?;
    if ty.is_some_and(|ty| ty != probe.ty) {
        return Err(bad_input!("a function in {language} has its own types; leave out --type"));
    }
    Ok(probe)
}

pub struct LlvmReader;

impl Reader for LlvmReader {
    fn extract(
        &self,
        path: &Path,
        function: Option<&str>,
        frontend: &Frontend,
    ) -> Result<(String, Option<String>)> {
        let Definition { name, text } =
            chosen(&read_definitions(path, frontend)?, path, function)?.clone();
        let part = function.map_or(1, |function| split_part(function).1);
        Ok((text, Some(with_part(&name, part))))
    }

    fn probe(
        &self,
        file: &str,
        text: &str,
        function: Option<&str>,
        ty: Option<Type>,
        _: &[&str],
    ) -> Result<Probe> {
        typed_part(file, function, ty, "LLVM IR", |name| {
            Probe::from_llvm(text, |part| probe_name(file, name, part))
        })
    }

    fn functions(
        &self,
        path: &Path,
        label: &str,
        only: Option<&str>,
        frontend: &Frontend,
    ) -> Result<Vec<FileFunction>> {
        let all = read_definitions(path, frontend)?;
        let wanted =
            if only.is_some() { std::slice::from_ref(chosen(&all, path, only)?) } else { &all };
        let texts: HashMap<_, _> =
            all.iter().map(|definition| (&definition.name, &definition.text)).collect();
        let has_sources = texts.keys().any(|name| name.starts_with("src"));
        let function = |Definition { name, text }: &Definition| {
            let read = |text: &String| Probe::from_llvm(text, |part| probe_name(label, name, part));
            let source = source_of_fold(name).and_then(|source| match texts.get(&source) {
                Some(text) => Some(read(text)),
                None => (has_sources && (name == "tgt" || name.starts_with("tgt_")))
                    .then(|| Err(format!("the file has no `{source}`"))),
            });
            FileFunction { name: name.clone(), probes: read(text), text: text.clone(), source }
        };
        Ok(wanted.iter().map(function).collect())
    }
}

/// Every definition of a file, of which there is at least one.
fn read_definitions(path: &Path, frontend: &Frontend) -> Result<Vec<Definition>> {
    let all = Some(frontend.definitions(path)?).filter(|all| !all.is_empty());
    all.ok_or_else(|| {
        bad_input!("{} is not LLVM IR with a function in it: it has no `define`", path.display())
    })
}

fn chosen<'a>(
    all: &'a [Definition],
    path: &Path,
    function: Option<&str>,
) -> Result<&'a Definition> {
    Ok(&all[choose(&all.iter().map(|definition| &*definition.name).collect_vec(), path, function)?])
}

/// The place of the function that is named, or else of the only one. A function of C++ also goes by the name in
/// its source, if no other has that.
pub fn choose(all: &[&str], path: &Path, function: Option<&str>) -> Result<usize> {
    let file = path.display();
    let names = || all.iter().copied();
    let list = || excerpt(&join(names(), ", "));
    let at = match function {
        Some(function) => {
            let wanted = split_part(function).0.trim_start_matches('@').trim_matches('"');
            let mangled = format!("_Z{}{wanted}", wanted.len());
            let of_cpp = || names().positions(|name| name.starts_with(&mangled)).exactly_one().ok();
            names().position(|name| name == wanted).or_else(of_cpp).ok_or_else(|| {
                let hint = suggestion(wanted, names());
                bad_input!("{file} has no function `{}`.{hint} It has {}", excerpt(wanted), list())
            })?
        }
        None if all.len() == 1 => 0,
        None => {
            let (list, first) = (list(), excerpt(all.first().unwrap_or(&"")));
            return Err(bad_input!(
                "{file} has several functions ({list}); name one, as in {file}:{first}"
            ));
        }
    };
    Ok(at)
}

/// The probe of one part, from 1, or else how many parts there are.
fn take_part(parts: Vec<Probe>, part: usize) -> Result<Probe, usize> {
    let count = parts.len();
    part.checked_sub(1).and_then(|at| parts.into_iter().nth(at)).ok_or(count)
}

/// `FILE:FUNCTION`, without what would break an id or a baseline's line.
pub fn probe_name(file: &str, function: &str, part: usize) -> String {
    let whole = format!("{}:{function}", file.replace(['/', '\\'], "."));
    let mut name = whole.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-:$".contains(c), "_");
    if name != whole {
        name += &format!("-{:04x}", xxhash_rust::xxh3::xxh3_64(whole.as_bytes()) >> 48);
    }
    if part > 1 { format!("{name}+{part}") } else { name }
}

/// An error's first line, with `line N:` in place of the file, the line and the column.
pub fn cause(error: &Error, file: &str) -> String {
    let message = error.to_string();
    let first = message.lines().next().unwrap_or_default();
    let placed = first.strip_prefix(file).and_then(|rest| rest.strip_prefix(':')?.split_once(' '));
    match placed.map(|(place, why)| (place.split_once(':'), why)) {
        Some((Some((line, _)), why)) => format!("line {line}: {why}"),
        Some((None, why)) => why.into(),
        None => first.into(),
    }
}
