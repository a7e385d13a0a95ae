//! Makes a function of an expression from the command line. Its free names become the parameters.

use super::limits::{DEEPEST_NESTING, check_shape};
use super::masked::RESULT;
use super::prelude::prelude;
use super::source::SourceFile;
use super::token::{TokenClass, WgslToken, added, tokenize};
use crate::error::{Result, bad_input};
use crate::float::{Scalar, Type};
use crate::words::join;
use std::collections::BTreeSet;

const MOST_FREE_NAMES: usize = 8;

/// A file with that one function. An operand is of type `ty`, unless `type_of` gives it another.
pub fn file_of_expression(
    text: &str,
    ty: Type,
    type_of: impl Fn(&str) -> Option<Type>,
) -> Result<SourceFile> {
    let mut source = SourceFile::empty("expression", text);
    let tokens = tokenize(text);
    check_shape(&source, &tokens, DEEPEST_NESTING)?;
    if let Some(token) = tokens.iter().find(|token| [";", "{", "}", "@"].contains(&&*token.text)) {
        let why = "this cannot be part of an expression; put functions in a .wgsl file";
        return Err(source.error_at(token, why));
    }
    let names = free_names(&tokens, ty);
    if names.len() > MOST_FREE_NAMES {
        return Err(bad_input!(
            "the expression has {} operands, over the limit of {MOST_FREE_NAMES}; use vectors, or a .wgsl file",
            names.len()
        ));
    }
    let params = names.iter().map(|name| format!("{name}: {}", type_of(name).unwrap_or(ty).wgsl()));
    let head = format!("fn fc_probe({}) {{ let {RESULT} = (", join(params, ", "));
    source.declare(&added(&head).chain(tokens).chain(added("); }")).collect::<Vec<_>>());
    Ok(source)
}

fn free_names(tokens: &[WgslToken], ty: Type) -> BTreeSet<&str> {
    let is = |at: usize, text| tokens.get(at).is_some_and(|token| token.is(text));
    let templated = |at: usize| {
        let is_matrix =
            tokens.get(at).is_some_and(|token| token.text.starts_with("mat")) && is(at + 1, "<");
        is_matrix || ["bitcast", "array", "vec2", "vec3", "vec4"].iter().any(|name| is(at, name))
    };
    let is_free = |&(at, token): &(usize, &WgslToken)| {
        let name = &*token.text;
        let is_constant =
            name.len() > 3 && prelude(ty).item(name).is_some_and(|item| !item.is_function());
        token.kind == TokenClass::Name
            && !(is(at + 1, "(") || is(at.wrapping_sub(1), ".") || templated(at) || is_constant)
            && !(is(at.wrapping_sub(1), "<") && templated(at.wrapping_sub(2)))
            && !name.parse().is_ok_and(Scalar::is_in_wgsl)
            && !["true", "false"].contains(&name)
    };
    tokens.iter().enumerate().filter(is_free).map(|(_, token)| &*token.text).collect()
}
