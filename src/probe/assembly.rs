//! The text that naga is given for a probe: its declarations, with some tokens hidden behind calls.

use super::Op;
use super::prelude::prelude;
use super::source::{Item, Source};
use super::token::{Token, TokenKind};
use crate::error::{Error, Result, bad_input, suggestion};
use crate::float::{Format, Type, Value, parse_number};
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

pub const MOST_TOKENS: usize = 20_000;
pub const HIDDEN: &str = "fc_literal_";

/// A token as naga sees it.
pub struct Placed {
    pub token: Token,
    in_prelude: bool,
    /// A call cannot stand in a `const` declaration.
    pub in_const: bool,
    at: Range<usize>,
}

/// Some tokens that naga sees as one call.
pub struct Hidden {
    pub end: usize,
    /// The type that the call seems to have.
    pub shown: Type,
    pub value: Result<Value, String>,
}

pub struct Assembly<'a> {
    pub source: &'a Source,
    pub ty: Type,
    pub items: Vec<&'a Item>,
    pub tokens: Vec<Placed>,
    /// By the first token.
    pub hidden: BTreeMap<usize, Hidden>,
    /// Whether this is an abstract expression, whose floats are f64 whatever naga takes them for.
    pub is_abstract: bool,
}

impl<'a> Assembly<'a> {
    /// Some tokens, and the declarations that `wanted` leads to. Only those are taken, since their
    /// neighbours need not be valid at this type.
    pub fn new(source: &'a Source, ty: Type, tokens: &[Token], wanted: &[&str]) -> Self {
        let mut assembly = Self {
            source,
            ty,
            items: vec![],
            tokens: vec![],
            hidden: BTreeMap::new(),
            is_abstract: false,
        };
        assembly.place(tokens, false);
        let (mut wanted, mut seen) = (wanted.to_vec(), HashSet::new());
        wanted.retain(|name| seen.insert(*name));
        while let Some(name) = wanted.pop() {
            let Some(item) = source.item(name).or_else(|| prelude(ty).item(name)) else { continue };
            wanted.extend(item.mentions().filter(|name| seen.insert(name)));
            assembly.place(&item.tokens, source.item(name).is_none());
            assembly.items.push(item);
        }
        assembly
    }

    fn place(&mut self, tokens: &[Token], in_prelude: bool) {
        let mut in_const = false;
        for token in tokens {
            in_const = token.is("const") || (in_const && !token.is(";"));
            self.tokens.push(Placed { token: token.clone(), in_prelude, in_const, at: 0..0 });
            let format = match token.float_suffix().filter(|_| !in_const) {
                Some("h") => Format::F16,
                Some("f") => Format::F32,
                Some("lf") => Format::F64,
                _ => continue,
            };
            self.hide_number(self.tokens.len() - 1, format, format);
        }
    }

    pub fn hide_number(&mut self, at: usize, format: Format, shown: Format) {
        let bits = parse_number(&self.tokens[at].token.text.to_lowercase(), format);
        let value = bits
            .filter(|&bits| format.is_finite(bits))
            .map(|bits| Value::new(Type::new(format, 1), &[bits]));
        let value = value.ok_or_else(|| format!("this is not a finite {format}"));
        self.hidden.insert(at, Hidden { end: at + 1, shown: Type::new(shown, 1), value });
    }

    pub fn check_size(&self) -> Result<()> {
        if self.tokens.len() > MOST_TOKENS {
            return Err(bad_input!(
                "{}: the probe is over the limit of {MOST_TOKENS} tokens; split it into smaller \
                 probes",
                self.source.label
            ));
        }
        // Each `else if` is one more level of naga's recursion.
        if self.tokens.iter().filter(|placed| placed.token.is("else")).count() > 100 {
            return Err(bad_input!(
                "{}: the probe is over the limit of 100 `else` branches; split it into smaller \
                 probes",
                self.source.label
            ));
        }
        Ok(())
    }

    pub fn parse(&mut self) -> Result<naga::Module> {
        let (mut text, mut previous_end) =
            (String::from("enable f16; enable wgpu_f64;"), usize::MAX);
        let (mut call, mut hidden_until) = (0..0, 0);
        for (index, placed) in self.tokens.iter_mut().enumerate() {
            if index < hidden_until {
                placed.at = call.clone();
                continue;
            } else if placed.token.span.start != previous_end || placed.token.span.is_empty() {
                text.push(' ');
            }
            let start = text.len();
            match self.hidden.get(&index) {
                Some(hidden) => {
                    text += &format!("{HIDDEN}{index}()");
                    hidden_until = hidden.end;
                }
                None => text += &placed.token.text,
            }
            (call, previous_end) = (start..text.len(), placed.token.span.end);
            placed.at = call.clone();
        }
        for (index, hidden) in &self.hidden {
            text +=
                &format!(" fn {HIDDEN}{index}() -> {0} {{ return {0}(); }}", hidden.shown.wgsl());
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
            self.error(self.within(span), &format!("{}{detail}{stop}{hint}", error.message()))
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
                self.within(span),
                &format!(
                    "not valid at type {}: {}",
                    self.ty,
                    causes.last().map(ToString::to_string).unwrap_or_default()
                ),
            )
        })?;
        Ok(module)
    }

    pub fn within(&self, span: naga::Span) -> Range<usize> {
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

    pub fn error(&self, tokens: Range<usize>, message: &str) -> Error {
        let own = |placed: &&Placed| !placed.in_prelude && !placed.token.span.is_empty();
        let tokens: Vec<_> = self.tokens[tokens].iter().filter(own).collect();
        match (tokens.first(), tokens.last()) {
            (Some(first), Some(last)) => {
                self.source.error(first.token.span.start..last.token.span.end, message)
            }
            _ => bad_input!("{}: {message}", self.source.label),
        }
    }
}
