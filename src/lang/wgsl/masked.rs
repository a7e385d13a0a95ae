//! Masks every float in the user's text, so that naga can parse it but cannot fold it.
//!
//! naga folds constants with host arithmetic as it parses, and none of that may reach the
//! reference. So every float literal is masked by a call, every constant is written out where it is
//! used, and every constructor of floats passes through a call. naga then has nothing to fold but
//! integers, and hands the rest over as operations.
//!
//! A call needs a type, which a number without a suffix takes from its context. naga is asked for
//! that too, in a first parse that leaves such numbers as they are.

use super::limits::check_shape;
use super::scope::declared_name;
use super::source::Item;
use super::token::{Binding, TokenClass, WgslToken, added, after_closing};
use super::unit::{PREFIX, TranslationUnit};
use crate::error::Result;
use crate::float::{Format, Scalar, parse_number};
use crate::ir::{Op, Spelling};
use std::ops::Range;

/// Starts the name of a call that stands for a number, which is its argument as the bits of an f64.
pub const NUMBER: &str = "fc_number_";
/// The same for a literal with a suffix, in a function's body and in a constant's definition.
pub const TYPED_NUMBER: &str = "fc_typed_";
pub const TYPED_CONSTANT: &str = "fc_constant_";
/// Starts the name of a call that leaves its argument an abstract number.
pub const ABSTRACT: &str = "fc_abstract_";
/// Starts the name of a call that gives its argument a concrete type.
pub const CONCRETE: &str = "fc_concrete_";
/// Starts the name of a function that binds a variable's initial value to [`RESULT`].
pub const INITIAL: &str = "fc_initial_";
/// The name of a value whose type is not known beforehand.
pub const RESULT: &str = "fc_result";

const MOST_TOKENS: usize = 200_000;
/// Of brackets, once constants are written out. naga's own limit is near 190.
const DEEPEST_EXPANSION: usize = 150;

/// What a token becomes once its type is known.
#[derive(Clone, Copy, PartialEq)]
pub enum Masking {
    Plain,
    /// A float literal with no suffix, as the bits of an f64.
    Number(u64),
    /// These go around an expression that is to become an abstract float.
    Open,
    Close,
}

#[derive(derive_more::Deref)]
pub struct MaskedToken {
    #[deref]
    pub token: WgslToken,
    pub masking: Masking,
}

/// A function and its declarations, as tokens in which no float can be folded.
pub struct MaskedUnit<'a> {
    pub unit: &'a TranslationUnit<'a>,
    pub tokens: Vec<MaskedToken>,
    /// Our declarations, which follow the user's.
    pub helpers: Vec<WgslToken>,
    depth: usize,
}

/// The start of a `const` declaration among an item's tokens.
#[derive(Clone, Copy)]
struct Constant<'a> {
    item: &'a Item,
    at: usize,
}

fn find(tokens: &[WgslToken], mut places: Range<usize>, text: &str) -> Option<usize> {
    places.find(|&at| tokens[at].is(text))
}

/// The places of the type, which may be empty, and of the value in `const NAME: TYPE = VALUE;`.
fn parts_of(tokens: &[WgslToken], name: usize) -> Option<[Range<usize>; 2]> {
    let end = find(tokens, name..tokens.len(), ";")?;
    let equals = find(tokens, name..end, "=")?;
    Some([(name + 2).min(equals)..equals, equals + 1..end])
}

fn is_builtin_type(name: &str) -> bool {
    let is_shaped = |start: &str| {
        name.strip_prefix(start)
            .is_some_and(|rest| rest.starts_with(['2', '3', '4']) && rest.len() < 5)
    };
    name.parse::<Scalar>().is_ok() || name == "array" || is_shaped("vec") || is_shaped("mat")
}

/// Whether a builtin makes floats even of integers.
fn makes_floats(name: &str) -> bool {
    let is_called = |spelling| matches!(spelling, Spelling::Call(call) if call == name);
    let takes = |first| Op::find(is_called, first).is_some();
    let is_bare_matrix = name.starts_with("mat") && is_builtin_type(name) && name.len() == 6;
    is_bare_matrix || (takes(Scalar::F32) && !takes(Scalar::I32))
}

impl<'a> MaskedUnit<'a> {
    pub fn new(unit: &'a TranslationUnit<'a>) -> Result<Self> {
        let mut masked = Self { unit, tokens: vec![], helpers: vec![], depth: 0 };
        for &item in &unit.items {
            let all = 0..item.tokens.len();
            if item.is_function() {
                let body = find(&item.tokens, all.clone(), "{").unwrap_or(0);
                masked.copy(item, 0..body);
                masked.expand(item, body..all.end, false)?;
                continue;
            }
            if item.tokens[0].is("const") {
                masked.keep_constant(item, all)?;
                continue;
            }
            masked.copy(item, all);
            let name = declared_name(&item.tokens, 0);
            let initialiser = parts_of(&item.tokens, name).filter(|_| item.is_variable());
            if let Some([_, value]) = initialiser {
                masked.add(&format!("fn {INITIAL}{PREFIX}{}() {{ let {RESULT}", item.name));
                masked.copy(item, name + 1..value.start);
                masked.expand(item, value, true)?;
                masked.add("; }");
            }
        }
        let tokens = masked.tokens.iter().map(|masked| &masked.token);
        check_shape(unit.source, tokens, DEEPEST_EXPANSION).map(|()| masked)
    }

    /// Has an integer expression reach us as an f64, and not as naga rounds it to a narrower float.
    pub fn keep_abstract(&mut self, places: Range<usize>) {
        let count =
            |text| self.tokens[places.clone()].iter().filter(|token| token.is(text)).count();
        // naga's span of an expression may leave out a bracket at either end.
        let start = places.start.saturating_sub(count(")").saturating_sub(count("(")));
        let end = self.tokens.len().min(places.end + count("(").saturating_sub(count(")")));
        let is_integer =
            |token: &MaskedToken| token.masking == Masking::Plain && !is_builtin_type(&token.text);
        if start < end && self.tokens[start..end].iter().all(is_integer) {
            let token = self.tokens[start].token.clone();
            self.tokens.insert(end, MaskedToken { token: token.clone(), masking: Masking::Close });
            self.tokens.insert(start, MaskedToken { token, masking: Masking::Open });
        }
    }

    fn push(&mut self, token: WgslToken, masking: Masking) {
        self.tokens.push(MaskedToken { token, masking });
    }

    fn add(&mut self, text: &str) {
        added(text).for_each(|token| self.push(token, Masking::Plain));
    }

    fn respelt(&self, token: &WgslToken) -> WgslToken {
        WgslToken { text: self.unit.spelling(token), ..token.clone() }
    }

    fn copy(&mut self, item: &Item, places: Range<usize>) {
        for token in &item.tokens[places] {
            self.push(self.respelt(token), Masking::Plain);
        }
    }

    fn constant(&self, item: &'a Item, token: &WgslToken) -> Option<Constant<'a>> {
        match (token.binding, self.unit.declaration(token)) {
            (Binding::LocalConstant(at), _) => Some(Constant { item, at }),
            (_, Some(item)) if item.tokens[0].is("const") => Some(Constant { item, at: 1 }),
            _ => None,
        }
    }

    /// Whether some token passes a test, here or in a constant or a type that is named here.
    fn has(&self, item: &'a Item, places: Range<usize>, test: impl Fn(&WgslToken) -> bool) -> bool {
        let mut wanted = vec![(item, places)];
        let mut seen = std::collections::HashSet::new();
        while let Some((item, places)) = wanted.pop() {
            for token in &item.tokens[places] {
                let inner = match (self.constant(item, token), self.unit.declaration(token)) {
                    (Some(Constant { item, at }), _) => {
                        parts_of(&item.tokens, at).map(|[_, value]| (item, at + 1..value.end))
                    }
                    (_, Some(ty)) if ty.is_type() => Some((ty, 2..ty.tokens.len())),
                    _ if test(token) => return true,
                    _ => None,
                };
                wanted.extend(inner.filter(|(item, part)| seen.insert((&item.name, part.start))));
            }
        }
        false
    }

    fn has_floats(&self, item: &'a Item, places: Range<usize>) -> bool {
        self.has(item, places, |token| {
            let name = &*token.text;
            let is_float_type =
                is_builtin_type(name) && (name.starts_with('f') || name.ends_with(['f', 'h']));
            let is_builtin =
                token.binding == Binding::Outer && (is_float_type || makes_floats(name));
            is_builtin || token.float_suffix().is_some()
        })
    }

    /// Among tokens whose constants and types are written out, whether this one is not constant.
    fn is_variable(&self, token: &WgslToken) -> bool {
        token.binding == Binding::Local || self.unit.declaration(token).is_some()
    }

    /// Whether the tokens make one number out of literals and constants.
    fn is_constant_scalar(&self, item: &'a Item, places: Range<usize>) -> bool {
        !self.has(item, places, |token| {
            let is_shaped = is_builtin_type(&token.text) && token.text.parse::<Scalar>().is_err();
            let is_opaque = token.is("bitcast") || token.text.contains("pack");
            self.is_variable(token) || is_shaped || is_opaque
        })
    }

    /// Opens a call that gives its argument the type at `ty`.
    fn open_concrete(&mut self, item: &Item, ty: Range<usize>) {
        let name = format!("{CONCRETE}{}", self.helpers.len());
        let ty: Vec<_> = item.tokens[ty].iter().map(|token| self.respelt(token)).collect();
        self.helpers.extend(added(&format!("fn {name}(x:")).chain(ty.clone()));
        self.helpers.extend(added(") ->").chain(ty).chain(added("{ return x; }")));
        self.add(&format!("{name}("));
    }

    fn expand(&mut self, item: &'a Item, places: Range<usize>, in_constant: bool) -> Result<()> {
        self.depth += 1;
        let mut at = places.start;
        while at < places.end {
            let token = &item.tokens[at];
            if self.depth > DEEPEST_EXPANSION || self.tokens.len() > MOST_TOKENS {
                let why = format!(
                    "with its constants written out, this is over the limit of {MOST_TOKENS} tokens \
                     or {DEEPEST_EXPANSION} levels"
                );
                return Err(self.unit.source.error_at(token, &why));
            }
            at = if token.is("const") || token.is("const_assert") {
                let end = find(&item.tokens, at..places.end, ";").unwrap_or(places.end);
                self.keep_constant(item, at..end)?;
                end
            } else if let Some(constant) = self.constant(item, token) {
                self.write_out(constant, token)?;
                at + 1
            } else if let Some(suffix) = token.float_suffix() {
                self.mask_number(token, suffix, in_constant)?;
                at + 1
            } else {
                self.call(item, at, in_constant)?
            };
        }
        self.depth -= 1;
        Ok(())
    }

    /// A constant's declaration stays for the sizes of arrays, once it is known to be within limits.
    fn keep_constant(&mut self, item: &'a Item, places: Range<usize>) -> Result<()> {
        let start = self.tokens.len();
        self.expand(item, (places.start + 2).min(places.end)..places.end, true)?;
        self.tokens.truncate(start);
        self.copy(item, places);
        Ok(())
    }

    fn write_out(&mut self, Constant { item, at }: Constant<'a>, name: &WgslToken) -> Result<()> {
        match parts_of(&item.tokens, at) {
            Some([ty, value]) if ty.is_empty() || self.has_floats(item, at + 1..value.end) => {
                if ty.is_empty() {
                    self.add("(");
                } else {
                    self.open_concrete(item, ty);
                }
                let start = self.tokens.len();
                self.expand(item, value, true)?;
                // A step of a constant is shown at the line that uses it.
                self.tokens[start..].iter_mut().for_each(|masked| masked.token.line = name.line);
                self.add(")");
            }
            _ => self.push(self.respelt(name), Masking::Plain),
        }
        Ok(())
    }

    fn mask_number(&mut self, token: &WgslToken, suffix: &str, in_constant: bool) -> Result<()> {
        let format = match suffix {
            "h" => Format::F16,
            "f" => Format::F32,
            _ => Format::F64,
        };
        let bits = parse_number(&token.text.to_lowercase(), format);
        let Some(bits) = bits.filter(|&bits| format.is_finite(bits)) else {
            let why = format!("this is not a finite {format}");
            return Err(self.unit.source.error_at(token, &why));
        };
        if suffix.is_empty() {
            self.push(token.clone(), Masking::Number(bits));
        } else {
            let kind = if in_constant { TYPED_CONSTANT } else { TYPED_NUMBER };
            let text = format!("{kind}{format}({}lu)", format.to_f64(bits).to_bits());
            self.push(WgslToken { text, ..token.clone() }, Masking::Plain);
        }
        Ok(())
    }

    /// Takes a call that makes floats, or else one token. Returns the place after it.
    fn call(&mut self, item: &'a Item, at: usize, in_constant: bool) -> Result<usize> {
        let tokens = &item.tokens;
        let declaration = self.unit.declaration(&tokens[at]);
        let is_builtin = tokens[at].binding == Binding::Outer && declaration.is_none();
        let is_type = declaration.is_some_and(Item::is_type)
            || (is_builtin && is_builtin_type(&tokens[at].text));
        let is = |at: usize, text| tokens.get(at).is_some_and(|token| token.is(text));
        let open = if is_type && is(at + 1, "<") {
            after_closing(tokens, at + 1, ["<", ">"])
        } else {
            at + 1
        };
        let is_float_builtin = is_builtin && open == at + 1 && makes_floats(&tokens[at].text);
        if !is(open, "(") || !(is_float_builtin || (is_type && self.has_floats(item, at..open))) {
            self.copy(item, at..open);
            return Ok(open);
        }
        let end = after_closing(tokens, open, ["(", ")"]);
        // naga has few builtins for f64, so a constant one is shown to it as being of f32.
        let is_constant = is_float_builtin && self.is_constant_scalar(item, at..end);
        let is_abstract = is_constant && !self.has(item, at..end, is_typed);
        if is_abstract {
            self.push(tokens[at].clone(), Masking::Open);
        } else if !is_float_builtin {
            self.open_concrete(item, at..open);
        }
        self.copy(item, at..open + 1);
        let stops_folding =
            |token: &WgslToken| self.is_variable(token) || token.float_suffix().is_some();
        let would_fold = match is_float_builtin {
            true => !self.has(item, open..end, stops_folding),
            // One digit is exact in every type, and the members of an aggregate may be integers.
            false => {
                let is_digit = end == open + 3
                    && tokens[open + 1].kind == TokenClass::Number
                    && tokens[open + 1].text.len() == 1;
                !is_digit && !self.has(item, at..open, |token| token.is("array") || token.is("{"))
            }
        };
        match would_fold {
            true => self.arguments(item, open + 1..end - 1, in_constant)?,
            false => self.expand(item, open + 1..end - 1, in_constant)?,
        }
        self.add(")");
        if is_abstract {
            self.push(tokens[at].clone(), Masking::Close);
        } else if !is_float_builtin {
            self.add(")");
        }
        Ok(end)
    }

    /// Expands the arguments of a call that naga would fold. Its integers become abstract floats.
    fn arguments(&mut self, item: &'a Item, places: Range<usize>, in_constant: bool) -> Result<()> {
        let mut start = places.start;
        let mut depth = 0;
        for at in places.start..=places.end {
            let token = &item.tokens[at];
            if at < places.end && (depth > 0 || !token.is(",")) {
                depth += i32::from(token.is("(")) - i32::from(token.is(")"));
                continue;
            }
            let is_vector =
                item.tokens[start].text.starts_with("vec") && item.tokens[start + 1].is("(");
            let is_exponent = start > places.start && item.tokens[places.start - 2].is("ldexp");
            if is_vector && after_closing(&item.tokens, start + 1, ["(", ")"]) == at {
                self.copy(item, start..start + 2);
                self.arguments(item, start + 2..at - 1, in_constant)?;
                self.add(")");
            } else if start < at
                && !is_exponent
                && self.is_constant_scalar(item, start..at)
                && !self.has_floats(item, start..at)
            {
                self.push(item.tokens[start].clone(), Masking::Open);
                self.expand(item, start..at, in_constant)?;
                self.push(item.tokens[start].clone(), Masking::Close);
            } else {
                self.expand(item, start..at, in_constant)?;
            }
            self.copy(item, at..places.end.min(at + 1));
            start = at + 1;
        }
        Ok(())
    }
}

/// Whether a token gives a number a concrete type.
fn is_typed(token: &WgslToken) -> bool {
    token.text.parse::<Scalar>().is_ok()
        || token.float_suffix().is_some_and(|suffix| !suffix.is_empty())
}
