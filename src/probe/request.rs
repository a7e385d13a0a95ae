//! What a user means by PROBE: a catalogue name, a `.wgsl` or `.ll` file, or an expression.

use super::functions::{
    WGSL_FILE_LIMIT, choose, function_probe, is_llvm, is_wgsl, split_function, split_part,
};
use super::wgsl::{
    DEEPEST_NESTING, Item, RESULT, Source, Token, TokenKind, added, check_shape, on_one_line,
    parse, prelude, tokenize,
};
use super::{Catalogue, Probe};
use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::files::read_text;
use crate::float::{Format, Scalar, Type};
use crate::words::join;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const MOST_FREE_NAMES: usize = 8;

/// Where a probe came from, in enough detail to build it again without the user's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Catalogue(String),
    Expression(String),
    File {
        name: String,
        /// As it was typed, if that was with a folder.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        path: Option<String>,
        text: String,
        function: Option<String>,
    },
}

/// Whether some text names a file of a kind that foldcheck does not read.
fn is_other_file(path: &Path) -> bool {
    let known =
        ["spv", "spvasm", "frag", "vert", "comp", "glsl", "hlsl", "metal", "cl", "bc", "mir"];
    path.extension().is_some_and(|extension| {
        let extension = extension.to_string_lossy().to_lowercase();
        let is_swizzle = extension.chars().all(|c| "xyzwrgba".contains(c));
        known.contains(&&*extension) || (!is_swizzle && path.is_file())
    })
}

impl Origin {
    pub fn find(text: &str, catalogue: &Catalogue) -> Result<Self> {
        let of_other_file =
            || text.rsplit_once(':').filter(|(path, _)| is_other_file(path.as_ref()));
        let (path, function) = match split_function(text).or_else(of_other_file) {
            Some((path, function)) => (Path::new(path), Some(function)),
            None => (Path::new(text), None),
        };
        let name: String = path.file_name().unwrap_or_default().to_string_lossy().into();
        let typed = Some(crate::files::portable(path)).filter(|typed| *typed != name);
        if catalogue.get(text).is_some() {
            Ok(catalogue.origin(text))
        } else if is_wgsl(path) {
            Ok(Self::File {
                name,
                path: typed,
                text: read_text(path, WGSL_FILE_LIMIT)?,
                function: function.map(Into::into),
            })
        } else if is_llvm(path) {
            let definition = choose(path, function)?;
            let function = match function.map_or(1, |function| split_part(function).1) {
                1 => definition.name,
                part => format!("{}#{part}", definition.name),
            };
            Ok(Self::File { name, path: typed, text: definition.text, function: Some(function) })
        } else if is_other_file(path) {
            Err(bad_input!(
                "foldcheck does not read files like {}; a probe's file is WGSL (.wgsl) or the text of LLVM IR (.ll)",
                excerpt(&name)
            ))
        } else {
            Ok(Self::Expression(text.into()))
        }
    }

    pub fn is_llvm(&self) -> bool {
        matches!(self, Self::File { name, .. } if is_llvm(name.as_ref()))
    }

    /// The PROBE argument that names it.
    pub fn argument(&self) -> String {
        match self {
            Self::Catalogue(name) => name.clone(),
            Self::Expression(text) => on_one_line(text),
            Self::File { name, path, function, .. } => {
                join([path.as_ref().unwrap_or(name)].into_iter().chain(function), ":")
            }
        }
    }
}

pub struct Request {
    pub origin: Origin,
    /// Without it: f32, or a catalogue entry's first type if it has no scalar f32.
    pub ty: Option<Type>,
    /// The operands that the user has named, with the type of those that have their own.
    pub typed: BTreeMap<String, Option<Type>>,
}

impl Request {
    pub fn resolve(&self, catalogue: &Catalogue) -> Result<Probe> {
        let ty = self.ty.unwrap_or(Type::new(Format::F32, 1));
        if ty.scalar.format().is_none() {
            return Err(bad_input!(
                "--type must be a float type; type an operand itself, as in n:{ty}=1"
            ));
        }
        let mut types = self.ty.iter().chain(self.typed.values().flatten());
        if let Some(ty) = types.find(|ty| !ty.is_in_wgsl() && !self.origin.is_llvm()) {
            return Err(bad_input!(
                "`{ty}` is not a type of WGSL, as f16, i32, bool and f32x4 are"
            ));
        }
        let probe = match &self.origin {
            Origin::File { name, text, function, .. } if self.origin.is_llvm() => {
                let probe = function_probe(name, function.as_deref().unwrap_or_default(), text)?;
                if self.ty.is_some_and(|ty| ty != probe.ty) {
                    return Err(bad_input!(
                        "a function in LLVM IR has its own types; leave out --type"
                    ));
                }
                probe
            }
            Origin::Catalogue(name) => {
                let missing = || {
                    bad_input!(
                        "`{}` is not in the catalogue; add its directory with --catalogue",
                        excerpt(name)
                    )
                };
                let entry = catalogue.get(name).ok_or_else(missing)?;
                // A scalar --type also picks the narrowest vector of a probe that has no scalar form.
                let fits =
                    |known: &&Type| **known == ty || (ty.lanes == 1 && known.scalar == ty.scalar);
                entry.probe(
                    entry.types.iter().find(fits).copied().or(self.ty).unwrap_or(entry.types[0]),
                )?
            }
            Origin::File { name, text, function, .. } => {
                let source = Source::new(name, text)?;
                let (function, part) = function.as_deref().map_or((None, 1), |own| {
                    let (function, part) = split_part(own);
                    (Some(function), part)
                });
                let entry = entry_of(&source, function)?;
                let mut probe = one_part(parse(&source, entry, ty)?, part, name)?;
                if part > 1 {
                    probe.name += &format!("+{part}");
                }
                if ty.scalar != Scalar::F32 && !probe.scalars().contains(&ty.scalar) {
                    return Err(bad_input!(
                        "{name} does not use `T`, so it has no type {ty}; leave out --type"
                    ));
                }
                probe
            }
            Origin::Expression(text) => self.expression(text, ty, catalogue)?,
        };
        for param in &probe.params {
            if let Some(&Some(given)) =
                self.typed.get(&param.name).filter(|given| **given != Some(param.ty))
            {
                return Err(bad_input!(
                    "operand `{}` of `{}` is {}, not {given}",
                    param.name,
                    probe.name,
                    param.ty
                ));
            }
        }
        Ok(probe)
    }

    fn expression(&self, text: &str, ty: Type, catalogue: &Catalogue) -> Result<Probe> {
        let mut source = Source::empty("expression", text);
        let tokens = tokenize(text);
        check_shape(&source, &tokens, DEEPEST_NESTING)?;
        if let Some(token) =
            tokens.iter().find(|token| [";", "{", "}", "@"].contains(&&*token.text))
        {
            return Err(source.error(
                token.span.clone(),
                "this cannot be part of an expression; put functions in a .wgsl file",
            ));
        }
        match &tokens[..] {
            [] => {
                return Err(bad_input!(
                    "the probe is empty; give a catalogue name, a .wgsl or .ll file, or an expression"
                ));
            }
            [only]
                if only.kind == TokenKind::Name
                    && only.text.len() > 1
                    && !self.typed.contains_key(&only.text) =>
            {
                let hint = suggestion(text, catalogue.names());
                return Err(bad_input!(
                    "there is no probe `{}`.{hint} `foldcheck list` shows them all",
                    excerpt(text)
                ));
            }
            _ => {}
        }
        let names = free_names(&tokens, ty);
        if names.len() > MOST_FREE_NAMES {
            return Err(bad_input!(
                "the expression has {} operands, over the limit of {MOST_FREE_NAMES}; use vectors, or a .wgsl file",
                names.len()
            ));
        }
        let typed = |name: &&str| {
            format!("{name}: {}", self.typed.get(*name).copied().flatten().unwrap_or(ty).wgsl())
        };
        let head =
            format!("fn fc_probe({}) {{ let {RESULT} = (", join(names.iter().map(typed), ", "));
        source.declare(
            &added(&head).chain(tokens.iter().cloned()).chain(added("); }")).collect::<Vec<_>>(),
        );
        let spelling = join(tokens.iter().map(|token| &token.text), " ");
        // An id cannot hold the expression itself, which may contain a slash.
        let name = format!("expr-{:08x}", xxhash_rust::xxh3::xxh3_64(spelling.as_bytes()) >> 32);
        Ok(Probe { name, ..one_part(parse(&source, &source.items[0], ty)?, 1, "expression")? })
    }
}

fn one_part(mut parts: Vec<Probe>, part: usize, label: &str) -> Result<Probe> {
    if !(1..=parts.len()).contains(&part) {
        return Err(bad_input!(
            "{label}: there is no part {part}; the function's results make {}",
            parts.len()
        ));
    }
    Ok(parts.swap_remove(part - 1))
}

fn free_names(tokens: &[Token], ty: Type) -> BTreeSet<&str> {
    let is = |at: usize, text| tokens.get(at).is_some_and(|token| token.is(text));
    let templated = |at: usize| {
        let is_matrix =
            tokens.get(at).is_some_and(|token| token.text.starts_with("mat")) && is(at + 1, "<");
        is_matrix || ["bitcast", "array", "vec2", "vec3", "vec4"].iter().any(|name| is(at, name))
    };
    let is_free = |&(at, token): &(usize, &Token)| {
        let name = &*token.text;
        let is_constant =
            name.len() > 3 && prelude(ty).item(name).is_some_and(|item| !item.is_function());
        token.kind == TokenKind::Name
            && !(is(at + 1, "(") || is(at.wrapping_sub(1), ".") || templated(at) || is_constant)
            && !(is(at.wrapping_sub(1), "<") && templated(at.wrapping_sub(2)))
            && !name.parse().is_ok_and(Scalar::is_in_wgsl)
            && !["true", "false"].contains(&name)
    };
    tokens.iter().enumerate().filter(is_free).map(|(_, token)| &*token.text).collect()
}

/// The function named, or else the only one that no other calls.
fn entry_of<'a>(source: &'a Source, named: Option<&str>) -> Result<&'a Item> {
    let label = &source.label;
    if let Some(name) = named {
        if let Some(found) = source.functions().find(|item| item.name == name) {
            return Ok(found);
        }
        source.require_only_declarations()?;
        let hint = suggestion(name, source.functions().map(|item| &*item.name));
        return Err(bad_input!("{label} has no function `{}`.{hint}", excerpt(name)));
    }
    source.require_only_declarations()?;
    // An entry point gives no value, so what it calls is as good as uncalled.
    let returns = |item: &&Item| {
        item.tokens.iter().take_while(|token| !token.is("{")).any(|token| token.is("-"))
    };
    let callers = || {
        source
            .functions()
            .filter(|item| returns(item) || !source.functions().any(|own| returns(&own)))
    };
    let called: BTreeSet<_> =
        callers().flat_map(|item| item.mentions().filter(|name| *name != item.name)).collect();
    let roots: Vec<_> = callers()
        .filter(|item| !item.name.starts_with('_') && !called.contains(&*item.name))
        .collect();
    match roots[..] {
        [only] => Ok(only),
        [] => Err(bad_input!(
            "{label} has no function to run; a probe looks like `fn mul(a: T, b: T) -> T {{ \
             return a * b; }}`"
        )),
        [first, ..] => Err(bad_input!(
            "{label} has several probes ({}); name one, as in {label}:{}",
            excerpt(&join(roots.iter().map(|item| &item.name), ", ")),
            first.name
        )),
    }
}
