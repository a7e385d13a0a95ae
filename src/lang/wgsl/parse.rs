//! Has naga parse and validate the masked text, and turns its errors into ours.

use super::lower::{MaskedModule, is_exact, literal_bits};
use super::masked::{
    ABSTRACT, MaskedToken, MaskedUnit, Masking, NUMBER, TYPED_CONSTANT, TYPED_NUMBER,
};
use super::token::WgslToken;
use super::unit::{PREFIX, unprefixed};
use crate::error::{Error, Result, suggestion};
use crate::float::Format;
use crate::ir::Op;
use itertools::Itertools;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use std::cmp::Reverse;
use std::ops::Range;

pub const DIRECTIVES: &str = "enable f16; enable wgpu_f64;";

/// Masked tokens as the text that naga reads, with the way back from its spans to the user's.
pub struct MaskedText<'a> {
    masked: MaskedUnit<'a>,
    text: String,
    /// Where each token starts in the text.
    starts: Vec<usize>,
}

/// naga's module, or its complaint with the place that it is about.
pub fn parse_text(text: &str) -> Result<naga::Module, (naga::Span, String)> {
    let parsed = crate::panics::quietly(|| naga::front::wgsl::parse_str(text));
    let panicked =
        "naga panicked while folding its constants; give float literals a suffix, as in 1.5f";
    parsed.map_err(|_| (naga::Span::UNDEFINED, panicked.into()))?.map_err(|error| {
        let (span, label) = error.labels().next().unwrap_or_default();
        match error.message() {
            message if message.starts_with("Not implemented") => {
                (span, format!("foldcheck reads WGSL with naga, which says: {message}"))
            }
            message if message.contains(label) => (span, message.into()),
            message => (span, format!("{message} ({label})")),
        }
    })
}

/// The same for naga's validator. Attributes were left out, so bindings and layouts are not checked.
pub fn validate(module: &naga::Module) -> Result<ModuleInfo, (naga::Span, String)> {
    let flags =
        ValidationFlags::all() - ValidationFlags::BINDINGS - ValidationFlags::STRUCT_LAYOUTS;
    Validator::new(flags, Capabilities::all()).validate(module).map_err(|error| {
        let span = error.spans().last().map(|(span, _)| *span).unwrap_or_default();
        (span, crate::error::innermost(error.as_inner()))
    })
}

fn append(text: &mut String, token: &WgslToken) {
    if !token.is_joined {
        text.push(' ');
    }
    *text += &token.text;
}

impl<'a> MaskedText<'a> {
    /// `types` has a type for each token. Without it, numbers with no suffix are left to be seen.
    fn render(masked: MaskedUnit<'a>, types: Option<&[Format]>) -> Self {
        let mut text = String::from(DIRECTIVES);
        let mut starts = vec![];
        let mut depth = 0;
        for (at, MaskedToken { token, masking }) in masked.tokens.iter().enumerate() {
            starts.push(text.len());
            let format = types.map(|types| if depth > 0 { Format::F32 } else { types[at] });
            depth += i32::from(*masking == Masking::Open) - i32::from(*masking == Masking::Close);
            match (*masking, format) {
                (Masking::Number(bits), Some(format)) => {
                    text += &format!(" {NUMBER}{format}({bits}lu)")
                }
                (Masking::Open, Some(format)) => text += &format!(" {ABSTRACT}{format}(f64("),
                (Masking::Close, Some(_)) => text += "))",
                (Masking::Open | Masking::Close, None) => {}
                _ => append(&mut text, token),
            }
        }
        starts.push(text.len());
        masked.helpers.iter().for_each(|token| append(&mut text, token));
        for format in Format::OF_SHADERS {
            for kind in [NUMBER, TYPED_NUMBER, TYPED_CONSTANT, ABSTRACT] {
                let name = format!("{kind}{format}");
                let ty = if kind == ABSTRACT { "f64" } else { "u64" };
                if text.contains(&name) {
                    text += &format!(" fn {name}(x: {ty}) -> {format} {{ return {format}(); }}");
                }
            }
        }
        Self { masked, text, starts }
    }

    pub fn new(masked: MaskedUnit<'a>) -> Result<(Self, naga::Module, ModuleInfo)> {
        let (mut parsed, mut module) = Self::typed(masked)?;
        let inexact = parsed.literals(&module).filter(|&(_, format, bits)| !is_exact(format, bits));
        let rounded =
            inexact.map(|(places, ..)| places).sorted_by_key(|places| Reverse(places.start));
        if rounded.len() > 0 {
            rounded.dedup().for_each(|places| parsed.masked.keep_abstract(places));
            (parsed, module) = Self::typed(parsed.masked)?;
        }
        let info = validate(&module).map_err(|(span, why)| {
            parsed.error(span, &format!("not valid at type {}: {why}", parsed.masked.unit.ty))
        })?;
        Ok((parsed, module, info))
    }

    /// Parses once to learn the type of each number with no suffix, and again with those masked too.
    fn typed(masked: MaskedUnit<'a>) -> Result<(Self, naga::Module)> {
        let open = Self::render(masked, None);
        let module = open.module()?;
        if open.masked.tokens.iter().all(|token| token.masking == Masking::Plain) {
            return Ok((open, module));
        }
        let types = open.types(&module);
        let typed = Self::render(open.masked, Some(&types));
        typed.module().map(|module| (typed, module))
    }

    /// Each float that stands as a literal in a function, with the tokens that it came from.
    fn literals(&self, module: &naga::Module) -> impl Iterator<Item = (Range<usize>, Format, u64)> {
        let arenas = module.functions.iter().map(|(_, function)| &function.expressions);
        arenas.flat_map(move |arena| {
            arena.iter().filter_map(move |(handle, expression)| {
                let naga::Expression::Literal(literal) = *expression else { return None };
                let (scalar, bits) = literal_bits(literal)?;
                Some((self.places(arena.get_span(handle)), scalar.format()?, bits))
            })
        })
    }

    fn module(&self) -> Result<naga::Module> {
        parse_text(&self.text).map_err(|(span, message)| {
            let first = self.masked.tokens[self.places(span)].first();
            let undefined = first.filter(|_| message.starts_with("no definition"));
            let hint = undefined.and_then(|name| self.hint(&name.text)).unwrap_or_default();
            self.error(span, &format!("{message}{hint}"))
        })
    }

    /// What follows naga's message about a name that has no definition.
    fn hint(&self, name: &str) -> Option<String> {
        if !self.masked.unit.source.imports.is_empty() {
            return Some(". If it is from another file, copy its declaration into this one".into());
        }
        let close = suggestion(name, Op::builtins());
        (!close.is_empty()).then(|| format!(".{close}"))
    }

    /// For each token, the type of the constant that naga made of it, or else of the last before it.
    fn types(&self, module: &naga::Module) -> Vec<Format> {
        let mut literals: Vec<_> = self.literals(module).collect();
        // The narrowest is written last, and so wins.
        literals.sort_by_key(|(places, ..)| Reverse(places.len()));
        let mut types = vec![None; self.masked.tokens.len()];
        literals.into_iter().for_each(|(places, format, _)| types[places].fill(Some(format)));
        // An opening takes the type of what it stands before.
        for at in (1..types.len()).rev() {
            if self.masked.tokens[at - 1].masking == Masking::Open {
                types[at - 1] = types[at];
            }
        }
        let mut last = Format::F32;
        let settle = |(format, token): (Option<Format>, &MaskedToken)| {
            last = if token.is(";") { Format::F32 } else { format.unwrap_or(last) };
            last
        };
        types.into_iter().zip(&self.masked.tokens).map(settle).collect()
    }

    /// The tokens that a span of naga's touches.
    fn places(&self, span: naga::Span) -> Range<usize> {
        let span = span.to_range().unwrap_or(0..0);
        let first = self.starts[1..].partition_point(|&end| end <= span.start);
        let end = self.starts[..self.starts.len() - 1].partition_point(|&start| start < span.end);
        first..end.max(first)
    }

    pub fn error(&self, span: naga::Span, message: &str) -> Error {
        let tokens = self.masked.tokens[self.places(span)].iter().map(|masked| &masked.token);
        let users: Vec<_> = tokens.filter(|token| !token.span.is_empty()).collect();
        let place = match (users.first(), users.last()) {
            (Some(first), Some(last)) => first.span.start..last.span.end.max(first.span.end),
            _ => self.masked.unit.items[0].span(),
        };
        self.masked.unit.source.error(place, &unprefixed(message))
    }

    pub fn masked_module(&self, module: naga::Module) -> MaskedModule {
        let unit = self.masked.unit;
        let tokens = self.masked.tokens.iter().map(|masked| &masked.token).zip(&self.starts);
        // Our tokens have no line. Those that start a function of the prelude are kept to say so.
        let kept = tokens.filter(|(token, _)| token.line > 0 || token.is("fn"));
        let lines = kept.map(|(token, &start)| (start, token.line)).dedup_by(|a, b| a.1 == b.1);
        let names = unit.source.functions().map(|item| &item.name);
        MaskedModule {
            text: self.text.clone(),
            entry: format!("{PREFIX}{}", unit.items[0].name),
            lines: lines.collect(),
            namesakes: names.filter(|name| Op::of_prelude(name).is_some()).cloned().collect(),
            written: Default::default(),
            parsed: module.into(),
        }
    }
}
