//! Gives naga one probe to parse, while keeping its folder away from the probe's literals.
//!
//! naga folds constant sub-expressions with host arithmetic as it parses, and none of that may
//! reach the reference. So a float literal is hidden behind a call, which naga cannot fold. One
//! without a suffix needs its context for a type, so it stays until naga is seen to fold it; then
//! it is hidden too and the probe is parsed again.

use super::lower::{Literals, Problem, lower};
use super::prelude::prelude;
use super::source::{Item, Source};
use super::token::{Token, TokenKind};
use super::{Op, Param, Probe};
use crate::error::{Error, Result, bad_input, suggestion};
use crate::float::{Format, Scalar, Type, parse_number};
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

const MOST_TOKENS: usize = 20_000;
const MOST_OPERANDS: usize = 8;
const HIDDEN: &str = "fc_literal_";

/// A token as naga sees it.
struct Placed<'a> {
    token: &'a Token,
    in_prelude: bool,
    /// A call cannot stand in a `const` declaration.
    in_const: bool,
    at: Range<usize>,
}

struct Assembly<'a> {
    source: &'a Source,
    ty: Type,
    items: Vec<&'a Item>,
    tokens: Vec<Placed<'a>>,
    hidden: BTreeMap<usize, Format>,
}

/// Lowers the function `entry` of `source`, with `T` standing for `ty`.
pub fn parse(source: &Source, entry: &str, ty: Type) -> Result<Probe> {
    let mut assembly = Assembly::new(source, entry, ty)?;
    loop {
        let module = assembly.parse()?;
        let (params, nodes) = match lower(&module, entry, &assembly) {
            Ok(lowered) => lowered,
            Err(Problem::Unsupported(span, why)) => return Err(assembly.error(span, &why)),
            Err(Problem::Folded(found)) => {
                assembly.hide(&found)?;
                continue;
            }
        };
        check_operands(&source.label, &params)?;
        let name = source.item(entry).map_or(entry, Item::probe_name);
        return Ok(Probe { name: name.into(), ty, params, nodes });
    }
}

fn check_operands(label: &str, params: &[Param]) -> Result<()> {
    if params.len() > MOST_OPERANDS {
        return Err(bad_input!(
            "{label}: the probe has {} operands, over the limit of {MOST_OPERANDS}; use vectors",
            params.len()
        ));
    }
    Ok(())
}

impl<'a> Assembly<'a> {
    /// Takes only what the entry mentions, since its neighbours need not be valid at this type.
    fn new(source: &'a Source, entry: &'a str, ty: Type) -> Result<Self> {
        let mut assembly =
            Self { source, ty, items: vec![], tokens: vec![], hidden: BTreeMap::new() };
        let (mut wanted, mut seen) = (vec![entry], HashSet::from([entry]));
        while let Some(name) = wanted.pop() {
            let Some(item) = source.item(name).or_else(|| prelude(ty).item(name)) else { continue };
            wanted.extend(item.mentions().filter(|name| seen.insert(name)));
            let (in_prelude, mut in_const) = (source.item(name).is_none(), false);
            for token in &item.tokens {
                in_const = token.is("const") || (in_const && !token.is(";"));
                let format = match token.float_suffix() {
                    Some("h") => Some(Format::F16),
                    Some("f") => Some(Format::F32),
                    Some("lf") => Some(Format::F64),
                    _ => None,
                };
                assembly.hidden.extend(
                    format.filter(|_| !in_const).map(|format| (assembly.tokens.len(), format)),
                );
                assembly.tokens.push(Placed { token, in_prelude, in_const, at: 0..0 });
            }
            assembly.items.push(item);
        }
        if assembly.tokens.len() > MOST_TOKENS {
            return Err(bad_input!(
                "{}: the probe is over the limit of {MOST_TOKENS} tokens; split it into smaller \
                 probes",
                source.label
            ));
        }
        // Each `else if` is one more level of naga's recursion.
        if assembly.tokens.iter().filter(|placed| placed.token.is("else")).count() > 100 {
            return Err(bad_input!(
                "{}: the probe is over the limit of 100 `else` branches; split it into smaller \
                 probes",
                source.label
            ));
        }
        Ok(assembly)
    }

    fn parse(&mut self) -> Result<naga::Module> {
        let (mut text, mut previous_end) =
            (String::from("enable f16; enable wgpu_f64;"), usize::MAX);
        for (index, placed) in self.tokens.iter_mut().enumerate() {
            if placed.token.span.start != previous_end || placed.token.span.is_empty() {
                text.push(' ');
            }
            let start = text.len();
            match self.hidden.contains_key(&index) {
                true => text += &format!("{HIDDEN}{index}()"),
                false => text += &placed.token.text,
            }
            (placed.at, previous_end) = (start..text.len(), placed.token.span.end);
        }
        for (index, format) in &self.hidden {
            text += &format!(" fn {HIDDEN}{index}() -> {format} {{ return {format}(); }}");
        }
        let parsed = crate::panics::quietly(|| naga::front::wgsl::parse_str(&text));
        let parsed = parsed.map_err(|_| {
            bad_input!(
                "{}: naga panicked while folding its constants; give float literals a suffix, as \
                 in 1.5f",
                self.source.label
            )
        })?;
        let module = parsed.map_err(|error| {
            let (span, label) = error.labels().next().unwrap_or_default();
            let detail =
                if error.message().contains(label) { String::new() } else { format!(" ({label})") };
            let unknown = self.tokens[self.within(span)]
                .first()
                .filter(|_| error.message().starts_with("no definition"));
            let hint = unknown
                .map(|name| suggestion(&name.token.text, Op::builtins()))
                .unwrap_or_default();
            let stop = if hint.is_empty() { "" } else { "." };
            self.error(span, &format!("{}{detail}{stop}{hint}", error.message()))
        })?;
        let mut validator = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::all(),
        );
        validator.validate(&module).map_err(|error| {
            let causes =
                std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| {
                    cause.source()
                });
            let span = error.spans().last().map(|(span, _)| *span).unwrap_or_default();
            self.error(
                span,
                &format!(
                    "not valid at type {}: {}",
                    self.ty,
                    causes.last().map(ToString::to_string).unwrap_or_default()
                ),
            )
        })?;
        Ok(module)
    }

    fn within(&self, span: naga::Span) -> Range<usize> {
        let span = span.to_range().unwrap_or(0..0);
        let first = self.tokens.partition_point(|placed| placed.at.end <= span.start);
        let mut end = self.tokens.partition_point(|placed| placed.at.start < span.end).max(first);
        // naga's span of a folded call stops at the function's name.
        let is = |at: usize, text| self.tokens.get(at).is_some_and(|placed| placed.token.is(text));
        if end > first && self.tokens[end - 1].token.kind == TokenKind::Name && is(end, "(") {
            let mut depth = 0;
            let closes = |&at: &usize| {
                depth += i32::from(is(at, "(")) - i32::from(is(at, ")"));
                depth == 0
            };
            end = (end..self.tokens.len()).find(closes).map_or(end, |last| last + 1);
        }
        first..end
    }

    fn error(&self, span: naga::Span, message: &str) -> Error {
        let own = |placed: &&Placed| !placed.in_prelude && !placed.token.span.is_empty();
        let tokens: Vec<_> = self.tokens[self.within(span)].iter().filter(own).collect();
        match (tokens.first(), tokens.last()) {
            (Some(first), Some(last)) => {
                self.source.error(first.token.span.start..last.token.span.end, message)
            }
            _ => bad_input!("{}: {message}", self.source.label),
        }
    }

    fn hide(&mut self, folded: &[(naga::Span, Scalar)]) -> Result<()> {
        let before = self.hidden.len();
        for &(span, scalar) in folded {
            let format = scalar.format().or(self.ty.scalar.format()).unwrap_or(Format::F32);
            for index in self.within(span) {
                let Placed { token, in_const, .. } = self.tokens[index];
                let is = |offset, text| {
                    self.tokens
                        .get(index.wrapping_add_signed(offset))
                        .is_some_and(|near| near.token.is(text))
                };
                // `sqrt(2)` and `T(1) / T(3)` hold floats, though they are spelt as integers.
                let lone =
                    token.text.bytes().all(|c| c.is_ascii_digit()) && is(-1, "(") && is(1, ")");
                if !in_const
                    && (token.float_suffix().is_some() || (lone && scalar.format().is_some()))
                {
                    let read = |format: Format| {
                        parse_number(&token.text.to_lowercase(), format)
                            .map(|bits| format.to_f64(bits))
                    };
                    if !self.hidden.contains_key(&index) && read(format) != read(Format::F64) {
                        let why = format!(
                            "WGSL would compute with this as an abstract float, since it has no \
                             suffix, but {format} cannot hold it; add a suffix, or write the \
                             result as one number"
                        );
                        return Err(self.error(span, &why));
                    }
                    self.hidden.entry(index).or_insert(format);
                }
            }
        }
        if self.hidden.len() > before {
            return Ok(());
        }
        let why = "naga would fold this with its own arithmetic; give its numbers a float suffix, \
                   as in 1f / 3f, and use `let` in place of `const`";
        Err(self.error(folded[0].0, why))
    }

    /// The tokens in a span, with each constant's name followed by its definition.
    fn spelt_out(&self, span: naga::Span) -> Vec<&Token> {
        let mut tokens: Vec<_> =
            self.tokens[self.within(span)].iter().map(|placed| placed.token).collect();
        let (mut seen, mut next) = (HashSet::new(), 0);
        while let Some(&name) = tokens.get(next) {
            next += 1;
            if name.kind == TokenKind::Name && seen.insert(&name.text) {
                let declares =
                    |pair: &[Placed]| pair[0].token.is("const") && pair[1].token.is(&name.text);
                for at in (0..self.tokens.len() - 1).filter(|&at| declares(&self.tokens[at..])) {
                    let declaration = self.tokens[at..].iter().map(|placed| placed.token);
                    tokens.extend(
                        declaration
                            .skip_while(|token| !token.is("="))
                            .take_while(|token| !token.is(";")),
                    );
                }
            }
        }
        tokens
    }

    /// Whether the tokens only name, negate, convert or gather numbers.
    fn is_plain(&self, tokens: &[&Token]) -> bool {
        let is_type = |name: &str| {
            name.parse::<Scalar>().is_ok()
                || name.starts_with("vec")
                || self.items.iter().any(|item| item.name == name && item.tokens[0].is("alias"))
        };
        // A number that passes through one type on its way to another may be rounded by both.
        let names = tokens.iter().map(|token| &*token.text);
        let types: HashSet<_> = names
            .filter(|name| is_type(name) && !["vec2", "vec3", "vec4"].contains(name))
            .collect();
        if types.len() > 1 && tokens.iter().any(|token| token.float_suffix().is_some()) {
            return false;
        }
        (0..tokens.len()).all(|at| {
            let (before, after) = (at.checked_sub(1).map(|at| tokens[at]), tokens.get(at + 1));
            match (tokens[at].kind, &*tokens[at].text) {
                (TokenKind::Name, name) => is_type(name) || after.is_none_or(|next| !next.is("(")),
                (_, "-") => {
                    before.is_none_or(|before| ["(", ",", "=", "-"].contains(&&*before.text))
                }
                (_, "<") => before.is_some_and(|before| is_type(&before.text)),
                (_, ">") => after.is_some_and(|next| next.is("(")),
                (kind, text) => kind == TokenKind::Number || "(),=".contains(text),
            }
        })
    }
}

impl Literals for Assembly<'_> {
    fn hidden(&self, function: &str) -> Option<Result<(Format, u64), String>> {
        let index = function.strip_prefix(HIDDEN)?.parse().ok()?;
        let (format, text) = (*self.hidden.get(&index)?, &self.tokens[index].token.text);
        let bits =
            parse_number(&text.to_lowercase(), format).filter(|&bits| format.is_finite(bits));
        Some(
            bits.map(|bits| (format, bits)).ok_or_else(|| format!("this is not a finite {format}")),
        )
    }

    fn vouch(&self, span: naga::Span, scalar: Scalar, bits: u64) -> Option<u64> {
        let tokens = self.spelt_out(span);
        let Some(format) = scalar.format() else {
            // Integer arithmetic is exact.
            return tokens.iter().all(|token| token.float_suffix().is_none()).then_some(bits);
        };
        let numbers = tokens.iter().filter(|token| token.kind == TokenKind::Number);
        let own = numbers.filter_map(|token| {
            parse_number(token.text.to_lowercase().trim_end_matches(['u', 'i']), format)
        });
        // naga can be one step off, as it rounds through wider types.
        let magnitude = format.magnitude(bits);
        let closest =
            own.chain((magnitude == 0).then_some(0)).min_by_key(|own| own.abs_diff(magnitude))?;
        (self.is_plain(&tokens) && closest.abs_diff(magnitude) <= 1)
            .then_some(closest | (bits & format.sign_bit()))
    }
}
