//! Has naga parse and validate a [`Shadow`], and turns its errors into ours.

use super::assembly::unprefixed;
use super::lower::{Meaning, is_exact, literal_bits};
use super::shadow::{ABSTRACT, NUMBER, Piece, Role, Shadow, TYPED_CONSTANT, TYPED_NUMBER};
use super::token::Token;
use crate::error::{Error, Result, suggestion};
use crate::float::Format;
use crate::probe::Op;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use std::ops::Range;
use strum::VariantArray;

pub const DIRECTIVES: &str = "enable f16; enable wgpu_f64;";

/// A shadow as naga has read it.
pub struct Parsed<'a> {
    shadow: Shadow<'a>,
    text: String,
    /// Where each piece starts in the text.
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

fn append(text: &mut String, token: &Token, spelling: &str) {
    if !token.is_joined {
        text.push(' ');
    }
    *text += spelling;
}

impl<'a> Parsed<'a> {
    /// `types` has a type for each piece. Without it, numbers with no suffix are left to be seen.
    fn render(shadow: Shadow<'a>, types: Option<&[Format]>) -> Self {
        let mut text = String::from(DIRECTIVES);
        let mut starts = vec![];
        let mut depth = 0;
        for (at, Piece { token, role }) in shadow.pieces.iter().enumerate() {
            starts.push(text.len());
            let format = types.map(|types| if depth > 0 { Format::F32 } else { types[at] });
            depth += i32::from(*role == Role::Open) - i32::from(*role == Role::Close);
            match (*role, format) {
                (Role::Number(bits), Some(format)) => {
                    text += &format!(" {NUMBER}{format}({bits}lu)")
                }
                (Role::Open, Some(format)) => text += &format!(" {ABSTRACT}{format}(f64("),
                (Role::Close, Some(_)) => text += "))",
                (Role::Open | Role::Close, None) => {}
                _ => append(&mut text, token, &token.text),
            }
        }
        starts.push(text.len());
        shadow.helpers.iter().for_each(|token| append(&mut text, token, &token.text));
        for format in Format::VARIANTS {
            for kind in [NUMBER, TYPED_NUMBER, TYPED_CONSTANT, ABSTRACT] {
                let name = format!("{kind}{format}");
                let ty = if kind == ABSTRACT { "f64" } else { "u64" };
                if text.contains(&name) {
                    text += &format!(" fn {name}(x: {ty}) -> {format} {{ return {format}(); }}");
                }
            }
        }
        Self { shadow, text, starts }
    }

    pub fn new(shadow: Shadow<'a>) -> Result<(Self, naga::Module, ModuleInfo)> {
        let (mut parsed, mut module) = Self::hidden(shadow)?;
        let mut rounded: Vec<_> = parsed
            .literals(&module)
            .filter(|(_, format, bits)| !is_exact(*format, *bits))
            .map(|(pieces, ..)| pieces)
            .collect();
        if !rounded.is_empty() {
            rounded.sort_by_key(|pieces| std::cmp::Reverse(pieces.start));
            rounded.dedup();
            rounded.into_iter().for_each(|pieces| parsed.shadow.keep_abstract(pieces));
            (parsed, module) = Self::hidden(parsed.shadow)?;
        }
        let info = validate(&module).map_err(|(span, why)| {
            parsed.error(span, &format!("not valid at type {}: {why}", parsed.shadow.assembly.ty))
        })?;
        Ok((parsed, module, info))
    }

    fn hidden(shadow: Shadow<'a>) -> Result<(Self, naga::Module)> {
        let open = Self::render(shadow, None);
        let module = open.module()?;
        if open.shadow.pieces.iter().all(|piece| piece.role == Role::Plain) {
            return Ok((open, module));
        }
        let types = open.types(&module);
        let hidden = Self::render(open.shadow, Some(&types));
        hidden.module().map(|module| (hidden, module))
    }

    /// Each float that stands as a literal in a function, with the pieces that it came from.
    fn literals(&self, module: &naga::Module) -> impl Iterator<Item = (Range<usize>, Format, u64)> {
        let arenas = module.functions.iter().map(|(_, function)| &function.expressions);
        arenas.flat_map(move |arena| {
            arena.iter().filter_map(move |(handle, expression)| {
                let naga::Expression::Literal(literal) = *expression else { return None };
                let (scalar, bits) = literal_bits(literal)?;
                Some((self.pieces(arena.get_span(handle)), scalar.format()?, bits))
            })
        })
    }

    fn module(&self) -> Result<naga::Module> {
        parse_text(&self.text).map_err(|(span, message)| {
            let first = self.shadow.pieces[self.pieces(span)].first();
            let hint = match first {
                Some(name) if message.starts_with("no definition") => {
                    match suggestion(&name.token.text, Op::builtins()) {
                        _ if !self.shadow.assembly.source.imports.is_empty() => {
                            ". If it is from another file, copy its declaration into this one"
                                .into()
                        }
                        close if close.is_empty() => close,
                        close => format!(".{close}"),
                    }
                }
                _ => String::new(),
            };
            self.error(span, &format!("{message}{hint}"))
        })
    }

    /// For each piece, the type of the constant that naga made of it, or else of the last before it.
    fn types(&self, module: &naga::Module) -> Vec<Format> {
        let mut literals: Vec<_> = self.literals(module).collect();
        // The narrowest is written last, and so wins.
        literals.sort_by_key(|(pieces, ..)| std::cmp::Reverse(pieces.len()));
        let mut types = vec![None; self.shadow.pieces.len()];
        literals.into_iter().for_each(|(pieces, format, _)| types[pieces].fill(Some(format)));
        // An opening takes the type of what it stands before.
        for at in (1..types.len()).rev() {
            if self.shadow.pieces[at - 1].role == Role::Open {
                types[at - 1] = types[at];
            }
        }
        let mut last = Format::F32;
        let settle = |(own, piece): (Option<Format>, &Piece)| {
            last = if piece.token.is(";") { Format::F32 } else { own.unwrap_or(last) };
            last
        };
        types.into_iter().zip(&self.shadow.pieces).map(settle).collect()
    }

    /// The pieces that a span of naga's touches.
    fn pieces(&self, span: naga::Span) -> Range<usize> {
        let span = span.to_range().unwrap_or(0..0);
        let first = self.starts[1..].partition_point(|&end| end <= span.start);
        let end = self.starts[..self.starts.len() - 1].partition_point(|&start| start < span.end);
        first..end.max(first)
    }

    pub fn error(&self, span: naga::Span, message: &str) -> Error {
        let tokens = self.shadow.pieces[self.pieces(span)].iter().map(|piece| &piece.token);
        let own: Vec<_> = tokens.filter(|token| !token.span.is_empty()).collect();
        let place = match (own.first(), own.last()) {
            (Some(first), Some(last)) => first.span.start..last.span.end.max(first.span.end),
            _ => self.shadow.assembly.items[0].span(),
        };
        self.shadow.assembly.source.error(place, &unprefixed(message))
    }

    pub fn meaning(&self, module: naga::Module) -> Meaning {
        let lines = self
            .starts
            .iter()
            .zip(&self.shadow.pieces)
            .map(|(&start, piece)| (start, piece.token.line));
        // Our own tokens have no line. Those that start a function of the prelude are kept to say so.
        let starts_function = self.shadow.pieces.iter().map(|piece| piece.token.is("fn"));
        let mut lines: Vec<_> = lines
            .zip(starts_function)
            .filter(|&((_, line), starts)| line > 0 || starts)
            .map(|(line, _)| line)
            .collect();
        lines.dedup_by_key(|&mut (_, line)| line);
        Meaning::new(self.text.clone(), &self.shadow.assembly.items[0].name, lines, module)
    }
}
