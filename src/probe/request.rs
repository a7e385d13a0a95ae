//! Finds the probe that a user means by PROBE: a catalogue name, a file or an expression.

use super::languages::{KINDS_OF_FILE, reader};
use super::origin::split_function;
use super::readers::DEFAULT_TYPE;
use super::{Catalogue, Origin, Probe};
use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::float::{Scalar, Type};
use crate::ir::Param;
use crate::lang::Language;
use crate::lang::llvm::Frontend;
use crate::lang::wgsl::{TokenClass, file_of_expression, tokenize};
use crate::words::join;
use std::collections::BTreeMap;
use std::path::Path;

/// Whether some text names a file of a kind that foldcheck does not read.
fn is_other_file(path: &Path) -> bool {
    let known = ["geom", "tesc", "tese", "metal", "mir"];
    path.extension().is_some_and(|extension| {
        let extension = extension.to_string_lossy().to_lowercase();
        let is_swizzle = extension.chars().all(|c| "xyzwrgba".contains(c));
        known.contains(&&*extension) || (!is_swizzle && path.is_file())
    })
}

impl Origin {
    pub fn find(text: &str, catalogue: &Catalogue, frontend: &Frontend) -> Result<Self> {
        let of_other_file =
            || text.rsplit_once(':').filter(|(path, _)| is_other_file(path.as_ref()));
        let (path, function) = split_function(text).or_else(of_other_file).unzip();
        let path = Path::new(path.unwrap_or(text));
        let name: String = path.file_name().unwrap_or_default().to_string_lossy().into();
        if let Some(entry) = catalogue.get(text) {
            Ok(entry.origin())
        } else if let Some(language) = Language::of_named_file(path) {
            let (text, function) = reader(language).extract(path, function, frontend)?;
            let path = Some(crate::files::portable(path)).filter(|typed| *typed != name);
            Ok(Self::File { name, path, text, function })
        } else if is_other_file(path) {
            Err(bad_input!(
                "foldcheck does not read files like {}; a probe's file is a {KINDS_OF_FILE} file",
                excerpt(&name)
            ))
        } else {
            Ok(Self::Expression(text.into()))
        }
    }
}

pub struct Request {
    pub origin: Origin,
    /// Without it: f32, or a catalogue entry's first type if it has no scalar f32.
    pub ty: Option<Type>,
    /// The operands that the user has named, with the type of those that were given one.
    pub typed: BTreeMap<String, Option<Type>>,
}

impl Request {
    pub fn resolve(&self, catalogue: &Catalogue) -> Result<Probe> {
        let ty = self.ty.unwrap_or(DEFAULT_TYPE);
        if ty.scalar.format().is_none() {
            return Err(bad_input!(
                "--type must be a float type; type an operand itself, as in n:{ty}=1"
            ));
        }
        let language = self.origin.language();
        let mut types = self.ty.iter().chain(self.typed.values().flatten());
        if let Some(bfloat) = self.typed.values().flatten().find(|ty| ty.scalar == Scalar::Bf16)
            && ty.scalar != Scalar::Bf16
            && !language.traits().has_fixed_signatures
        {
            return Err(bad_input!("in WGSL only `T` can be a {bfloat}; give --type {bfloat}"));
        }
        let is_spelt = |ty: &Type| ty.is_in_wgsl() || (ty.scalar == Scalar::Bf16 && ty.lanes <= 4);
        if let Some(ty) = types.find(|ty| !is_spelt(ty) && !language.traits().has_fixed_signatures)
        {
            return Err(bad_input!(
                "`{ty}` is not a type of WGSL, as f16, i32, bool and f32x4 are"
            ));
        }
        let probe = match &self.origin {
            Origin::File { name, text, function, .. } => {
                let wanted: Vec<_> = self.typed.keys().map(String::as_str).collect();
                reader(language).probe(name, text, function.as_deref(), self.ty, &wanted)?
            }
            Origin::Catalogue(name) => self.catalogued(name, ty, catalogue)?,
            Origin::Expression(text) => {
                Probe::at_type(ty, |ty| self.expression(text, ty, catalogue))?
            }
        };
        for Param { name, ty } in &probe.params {
            if let Some(given) = self.type_of(name).filter(|given| given != ty) {
                return Err(bad_input!(
                    "operand `{name}` of `{}` is {ty}, not {given}",
                    probe.name
                ));
            }
        }
        Ok(probe)
    }

    fn type_of(&self, operand: &str) -> Option<Type> {
        *self.typed.get(operand)?
    }

    fn catalogued(&self, name: &str, ty: Type, catalogue: &Catalogue) -> Result<Probe> {
        let entry = catalogue.get(name).ok_or_else(|| {
            let name = excerpt(name);
            bad_input!("`{name}` is not in the catalogue; add its directory with --catalogue")
        })?;
        // A scalar --type also picks the narrowest vector of a probe that has no scalar form.
        let fits = |known: &Type| *known == ty || (ty.lanes == 1 && known.scalar == ty.scalar);
        entry.probe(
            entry
                .types
                .iter()
                .copied()
                .chain(entry.bfloat_types())
                .find(fits)
                .or(self.ty)
                .unwrap_or(entry.types[0]),
        )
    }

    fn expression(&self, text: &str, ty: Type, catalogue: &Catalogue) -> Result<Probe> {
        let tokens = tokenize(text);
        if tokens.is_empty() {
            return Err(bad_input!(
                "the probe is empty; give a catalogue name, a .wgsl or .ll file, or an expression"
            ));
        }
        if let [only] = &tokens[..]
            && only.kind == TokenClass::Name
            && only.text.len() > 1
            && !self.typed.contains_key(&only.text)
        {
            let (name, hint) = (excerpt(text), suggestion(text, catalogue.names()));
            return Err(bad_input!(
                "there is no probe `{name}`.{hint} `foldcheck list` shows them all"
            ));
        }
        let like_t = |given: Type| {
            if given.scalar == Scalar::Bf16 { Type::new(ty.scalar, given.lanes) } else { given }
        };
        let source = file_of_expression(text, ty, |operand| self.type_of(operand).map(like_t))?;
        let spelling = join(tokens.iter().map(|token| &token.text), " ");
        // An id cannot hold the expression itself, which may contain a slash.
        let name = format!("expr-{:08x}", xxhash_rust::xxh3::xxh3_64(spelling.as_bytes()) >> 32);
        Ok(Probe { name, ..Probe::from_wgsl(&source, &source.items[0], ty)?.swap_remove(0) })
    }
}
