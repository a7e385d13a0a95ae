//! Our own value for each constant expression that naga would fold.
//!
//! naga still parses such an expression: alone, and with every number hidden, so that it comes out
//! as operations for our softfloat. Abstract numbers are computed in f64 and rounded once, where
//! they meet a concrete type. Arithmetic on concrete types stays in the probe, as operations.

use super::assembly::{Assembly, HIDDEN, Hidden, MOST_TOKENS};
use super::lower::{Literals, Problem, RESULT, lower};
use super::token::{Token, TokenKind, added};
use super::{Op, Probe, Program, Purpose, Spelling, Unit};
use crate::error::Result;
use crate::float::{Format, Scalar, Type, Value, parse_number};
use crate::softfloat::{Fpu, Policy};
use std::collections::HashSet;
use std::ops::Range;

/// Constants that are defined by constants, in a chain.
const DEEPEST_CONSTANT: usize = 200;
const ALONE: &str = "fc_constant";
const VECTORS: [&str; 3] = ["vec2", "vec3", "vec4"];

fn value_of(probe: &Probe) -> Value {
    let (program, mut values) = (Program::new(probe, Purpose::Reference), vec![]);
    for step in &program.steps {
        values.push(step.nominal(&[], |reg| values[reg]));
    }
    Value::new(probe.result(), &program.results.iter().map(|&reg| values[reg]).collect::<Vec<_>>())
}

fn converted(value: Value, to: Scalar) -> Value {
    let from = value.ty.scalar;
    let format = from.format().or(to.format()).unwrap_or(Format::F32);
    let unit = Unit { fpu: Fpu { format, policy: Policy::IEEE }, from, to };
    let lanes = value.lanes.map(|bits| unit.convert(bits) & to.mask());
    Value::new(Type::new(to, value.ty.lanes), &lanes[..value.ty.lanes])
}

/// Whether a builtin makes floats even of integers.
fn is_float_builtin(name: &str) -> bool {
    let find = |first| Op::find(|known| matches!(known, Spelling::Call(own) if own == name), first);
    name.starts_with("unpack") || (find(Scalar::F32).is_some() && find(Scalar::I32).is_none())
}

impl Assembly<'_> {
    /// The function `entry`, once naga folds nothing of it any more.
    pub fn lower(mut self, entry: &str) -> Result<Probe> {
        loop {
            let module = self.parse()?;
            match lower(&module, entry, &self) {
                Ok((params, nodes)) => {
                    return Ok(Probe { name: entry.into(), ty: self.ty, params, nodes, ir: None });
                }
                Err(Problem::Unsupported(span, why)) => {
                    return Err(self.error(self.within(span), &why));
                }
                Err(Problem::Folded(found)) => self.hide(&found)?,
            }
        }
    }

    fn is(&self, at: usize, text: &str) -> bool {
        self.tokens.get(at).is_some_and(|placed| placed.token.is(text))
    }

    fn is_type(&self, name: &str) -> bool {
        let is_vector =
            name.get(..4).is_some_and(|start| VECTORS.contains(&start)) && name.len() <= 5;
        name.parse::<Scalar>().is_ok()
            || is_vector
            || self.items.iter().any(|item| item.name == name && item.tokens[0].is("alias"))
    }

    /// Whether a token is a float or makes one, through an alias too.
    fn is_float(&self, token: &Token) -> bool {
        let name = &*token.text;
        let alias = self.items.iter().find(|item| item.name == name && item.tokens[0].is("alias"));
        match alias {
            Some(alias) => alias.tokens[2..].iter().any(|token| self.is_float(token)),
            None if self.is_type(name) => name.starts_with('f') || name.ends_with(['f', 'h']),
            None => token.float_suffix().is_some() || is_float_builtin(name),
        }
    }

    /// Whether a token gives an expression a concrete type.
    fn is_concrete(&self, token: &Token) -> bool {
        match token.kind {
            TokenKind::Number => {
                token.float_suffix().map_or(token.text.ends_with(['i', 'u']), |end| !end.is_empty())
            }
            _ => {
                (self.is_type(&token.text) && !VECTORS.contains(&&*token.text))
                    || token.text.contains("pack")
            }
        }
    }

    /// The tokens of the type, which may be none, and of the value of the constant that a token names.
    fn definition(&self, at: usize) -> Option<[Range<usize>; 2]> {
        let name = &self.tokens[at].token;
        (name.kind == TokenKind::Name && !self.is(at.wrapping_sub(1), ".")).then_some(())?;
        // The nearest one above it in its own declaration, or else the module's.
        let declares = |&own: &usize| self.is(own, "const") && self.is(own + 1, &name.text);
        let in_function = (0..at).rev().take_while(|&own| !self.is(own, "fn")).find(declares);
        let at_top = |&own: &usize| {
            let first =
                self.items.iter().find(|item| item.name == name.text).map(|item| &item.tokens[0]);
            declares(&own) && first.is_some_and(|first| first.span == self.tokens[own].token.span)
        };
        let start = in_function.or_else(|| (0..self.tokens.len()).find(at_top))?;
        let equals = (start..self.tokens.len()).find(|&own| self.is(own, "="))?;
        let end = (equals..self.tokens.len()).find(|&own| self.is(own, ";"))?;
        Some([(start + 3).min(equals)..equals, equals + 1..end])
    }

    /// The tokens, with each constant's definition in place of its name.
    fn spelt_out(&self, tokens: Range<usize>) -> Result<Vec<Token>> {
        let mut whole = vec![];
        self.spell(tokens.clone(), DEEPEST_CONSTANT, &mut whole).map(|()| whole).ok_or_else(|| {
            self.error(
                tokens,
                &format!("written out, this constant is over the limit of {MOST_TOKENS} tokens"),
            )
        })
    }

    fn spell(&self, tokens: Range<usize>, depth: usize, whole: &mut Vec<Token>) -> Option<()> {
        for at in tokens {
            let Some([ty, value]) = self.definition(at) else {
                whole.push(self.tokens[at].token.clone());
                continue;
            };
            whole.extend(
                self.tokens[ty].iter().map(|placed| placed.token.clone()).chain(added("(")),
            );
            self.spell(value, depth.checked_sub(1)?, whole)?;
            whole.extend(added(")"));
        }
        (whole.len() <= MOST_TOKENS).then_some(())
    }

    /// naga builds a constant array whole, and each can hold the last one twice.
    pub fn check_arrays(&self) -> Result<()> {
        for at in (0..self.tokens.len()).filter(|&at| self.is(at, "array")) {
            if self.is(at + 1, "<") {
                return Err(self.error(at..at + 1, "a probe can use only scalars and vectors"));
            }
            self.spelt_out(at..self.arguments(at + 1).last().map_or(at, |last| last.end))?;
        }
        Ok(())
    }

    /// What lies between the commas of the brackets that open at `open`.
    fn arguments(&self, open: usize) -> Vec<Range<usize>> {
        let (mut arguments, mut start, mut depth) = (vec![], open + 1, 0);
        for at in (open..self.tokens.len()).take_while(|_| self.is(open, "(")) {
            depth += i32::from(self.is(at, "(")) - i32::from(self.is(at, ")"));
            if depth == 0 || (depth == 1 && self.is(at, ",")) {
                arguments.extend((start < at).then_some(start..at));
                start = at + 1;
            }
            if depth == 0 {
                break;
            }
        }
        arguments
    }

    /// naga's span of an expression may leave out a bracket at either end.
    fn balanced(&self, mut tokens: Range<usize>) -> Range<usize> {
        let (mut depth, mut lowest) = (0isize, 0);
        for at in tokens.clone() {
            depth += isize::from(self.is(at, "(")) - isize::from(self.is(at, ")"));
            lowest = lowest.min(depth);
        }
        tokens.start = tokens.start.saturating_sub(lowest.unsigned_abs());
        tokens.end = self.tokens.len().min(tokens.end + depth.abs_diff(lowest));
        tokens
    }

    /// An expression that names no constant, as the only function of an assembly.
    fn alone(&self, tokens: Vec<Token>) -> Self {
        let types = tokens.iter().map(|token| token.text.clone()).filter(|name| self.is_type(name));
        let types: Vec<_> = types.collect();
        let head = format!("fn {ALONE}() {{ let {RESULT} = (");
        let function: Vec<_> = added(&head).chain(tokens).chain(added("); }")).collect();
        Self::new(
            self.source,
            self.ty,
            &function,
            &types.iter().map(String::as_str).collect::<Vec<_>>(),
        )
    }

    /// The value of such an expression. An abstract float comes as an f64.
    fn evaluate(&self, tokens: Vec<Token>) -> Result<Value> {
        let is_abstract = !tokens.iter().any(|token| self.is_concrete(token));
        // naga has few builtins for f64, so around them it is told that the numbers are f32.
        let has_builtin = tokens.iter().any(|token| is_float_builtin(&token.text));
        let mut assembly = Self { is_abstract, ..self.alone(tokens) };
        for at in (0..assembly.tokens.len()).filter(|_| is_abstract) {
            if assembly.tokens[at].token.float_suffix().is_some() {
                assembly.hide_number(
                    at,
                    Format::F64,
                    if has_builtin { Format::F32 } else { Format::F64 },
                );
            }
        }
        assembly.lower(ALONE).map(|probe| value_of(&probe))
    }

    /// The same, as the type that the expression's context gives it.
    fn evaluate_as(&self, tokens: Vec<Token>, scalar: Scalar) -> Result<Value> {
        if tokens.iter().any(|token| self.is_float(token) || token.text.starts_with("vec")) {
            return self.evaluate(tokens).map(|value| converted(value, scalar));
        }
        // Left alone, an abstract integer would have to fit an i32.
        let widened = added("f64(").chain(tokens).chain(added(")")).collect();
        let probe = Self { is_abstract: true, ..self.alone(widened) }.lower(ALONE)?;
        Ok(converted(value_of(&probe), scalar))
    }

    /// The parts of a folded expression to hide, each with the type that it takes.
    fn parts(
        &self,
        folded: Range<usize>,
        scalar: Scalar,
    ) -> Result<Vec<(Range<usize>, Option<Scalar>)>> {
        let has = |tokens: &Range<usize>, test: fn(&Self, &Token) -> bool| {
            self.spelt_out(tokens.clone()).map(|all| all.iter().any(|token| test(self, token)))
        };
        if !self.is_abstract && !has(&folded, Self::is_concrete)? {
            return Ok(vec![(folded, Some(scalar))]);
        }
        let mut parts = vec![];
        for at in folded.clone() {
            let name = &self.tokens[at].token;
            if self.definition(at).is_some() && has(&(at..at + 1), Self::is_concrete)? {
                parts.extend(has(&(at..at + 1), Self::is_float)?.then_some((at..at + 1, None)));
                continue;
            }
            // A constructor gives its arguments their type, and a builtin such as `sqrt` makes them floats.
            let open = if self.is(at + 1, "<") { at + 4 } else { at + 1 };
            let to = match self.is_type(&name.text) && self.is(open, "(") {
                _ if self.is_abstract && is_float_builtin(&name.text) => Scalar::F64,
                true if open > at + 1 || self.is_concrete(name) => {
                    let zero = self.tokens[at..open].iter().map(|placed| placed.token.clone());
                    self.evaluate(zero.chain(added("()")).collect())?.ty.scalar
                }
                _ => continue,
            };
            for argument in self.arguments(open) {
                let is_wanted = match has(&argument, Self::is_float)? {
                    true => !self.is_abstract && !has(&argument, Self::is_concrete)?,
                    false => to.format().is_some(),
                };
                parts.extend(is_wanted.then_some((argument, Some(to))));
            }
        }
        Ok(parts)
    }

    pub fn hide(&mut self, folded: &[(naga::Span, Scalar)]) -> Result<()> {
        let folded: Vec<_> = folded
            .iter()
            .map(|&(span, scalar)| (self.balanced(self.within(span)), scalar))
            .collect();
        let mut is_stuck = true;
        for (tokens, scalar) in folded.iter().cloned() {
            for (part, to) in self.parts(tokens, scalar)? {
                let is_hidden = self
                    .hidden
                    .range(..part.end)
                    .next_back()
                    .is_some_and(|(_, last)| last.end > part.start);
                if part.is_empty() || is_hidden || self.tokens[part.start].in_const {
                    continue;
                }
                let spelt = self.spelt_out(part.clone())?;
                let value = match to {
                    Some(scalar) => self.evaluate_as(spelt, scalar)?,
                    None => self.evaluate(spelt)?,
                };
                let format = value.ty.scalar.format();
                if format
                    .is_some_and(|format| value.bits().iter().any(|&bits| !format.is_finite(bits)))
                {
                    return Err(
                        self.error(part, &format!("this is not a finite {}", value.ty.scalar))
                    );
                }
                let shown = if self.is_abstract {
                    Type::new(Format::F32, value.ty.lanes)
                } else {
                    value.ty
                };
                self.hidden.insert(part.start, Hidden { end: part.end, shown, value: Ok(value) });
                is_stuck = false;
            }
        }
        let why = "naga would fold this with its own arithmetic; give its numbers a float suffix, \
                   as in 1f / 3f, and use `let` in place of `const`";
        if is_stuck { Err(self.error(folded[0].0.clone(), why)) } else { Ok(()) }
    }

    /// Whether the tokens only name, negate, convert or gather numbers.
    fn is_plain(&self, tokens: &[Token]) -> bool {
        // A number that passes through one type on its way to another may be rounded by both.
        let names = tokens.iter().map(|token| &*token.text);
        let types: HashSet<_> =
            names.filter(|name| self.is_type(name) && !VECTORS.contains(name)).collect();
        if types.len() > 1 && tokens.iter().any(|token| token.float_suffix().is_some()) {
            return false;
        }
        (0..tokens.len()).all(|at| {
            let (before, after) = (at.checked_sub(1).map(|at| &tokens[at]), tokens.get(at + 1));
            match (tokens[at].kind, &*tokens[at].text) {
                (TokenKind::Name, name) => {
                    self.is_type(name) || after.is_none_or(|next| !next.is("("))
                }
                (_, "-") => before.is_none_or(|before| ["(", ",", "-"].contains(&&*before.text)),
                (_, "<") => before.is_some_and(|before| self.is_type(&before.text)),
                (_, ">") => after.is_some_and(|next| next.is("(")),
                (kind, text) => kind == TokenKind::Number || "(),".contains(text),
            }
        })
    }
}

impl Literals for Assembly<'_> {
    fn hidden(&self, function: &str) -> Option<Result<Value, String>> {
        Some(self.hidden.get(&function.strip_prefix(HIDDEN)?.parse().ok()?)?.value.clone())
    }

    fn is_users(&self, function: &str) -> bool {
        self.source.item(function).is_some()
    }

    fn vouch(&self, span: naga::Span, scalar: Scalar, bits: u64) -> Option<(Scalar, u64)> {
        let tokens = self.spelt_out(self.within(span)).ok()?;
        let is_float =
            |token: &Token| self.is_float(token) && !(self.is_abstract && token.is("f64"));
        // Integer arithmetic is exact.
        let is_exact = !tokens.iter().any(is_float);
        let Some(format) = scalar.format() else { return is_exact.then_some((scalar, bits)) };
        if self.is_abstract && is_exact {
            let value = format.to_f64(bits);
            if format == Format::F64 || value.abs() < 2f64.powi(format.fraction_bits() as i32 + 1) {
                return Some((Scalar::F64, value.to_bits()));
            }
        }
        let own_format = if self.is_abstract { Format::F64 } else { format };
        let numbers = tokens.iter().filter(|token| token.kind == TokenKind::Number);
        let own = numbers.filter_map(|token| {
            parse_number(token.text.to_lowercase().trim_end_matches(['u', 'i']), own_format)
        });
        // naga can be one step off, as it rounds through wider types.
        let magnitude = format.magnitude(bits);
        let distance = |own: &u64| format.nearest(own_format.to_f64(*own)).abs_diff(magnitude);
        let closest = own.chain((magnitude == 0).then_some(0)).min_by_key(distance)?;
        (self.is_plain(&tokens) && distance(&closest) <= 1)
            .then_some((own_format.into(), closest | own_format.sign(format.is_negative(bits))))
    }
}
