//! Finds out which declaration each name in a declaration refers to.
//!
//! With that known, a function pulls in only what it uses, and a name can be replaced safely.

use super::token::{Binding, TokenClass, WgslToken, after_closing};
use std::collections::HashMap;

#[derive(Default)]
struct BlockScope {
    names: HashMap<String, Binding>,
    /// That of a `for` ends with its body.
    is_header: bool,
}

/// The place of the name that the keyword at `at` declares.
pub fn declared_name(tokens: &[WgslToken], at: usize) -> usize {
    match tokens.get(at + 1) {
        Some(next) if next.is("<") => after_closing(tokens, at + 1, ["<", ">"]),
        _ => at + 1,
    }
}

/// Sets the binding of each name among the tokens of one module-scope declaration.
pub fn bind(tokens: &mut [WgslToken]) {
    let is_function = tokens[0].is("fn");
    let is_struct = tokens[0].is("struct");
    let mut scopes = vec![BlockScope::default()];
    // A name is in scope only after its statement, and an operand only in the body.
    let mut pending = vec![];
    let mut declared = None;
    for at in 0..tokens.len() {
        let has_type = tokens.get(at + 1).is_some_and(|next| next.is(":"));
        match &*tokens[at].text {
            mark @ (";" | "{") => {
                if let Some(scope) = scopes.last_mut() {
                    scope.names.extend(pending.drain(..));
                }
                if mark == "{" {
                    scopes.push(BlockScope::default());
                }
            }
            "}" => {
                scopes.pop();
                scopes.pop_if(|scope| scope.is_header);
            }
            "for" => scopes.push(BlockScope { is_header: true, ..BlockScope::default() }),
            "const" if is_function => declared = Some((at + 1, Binding::LocalConstant(at + 1))),
            "let" | "var" if is_function => {
                declared = Some((declared_name(tokens, at), Binding::Local))
            }
            _ if tokens[at].kind != TokenClass::Name => {}
            _ if (at > 0 && tokens[at - 1].is(".")) || (is_struct && has_type) => {}
            name => {
                let is_operand = is_function && has_type && scopes.len() == 1;
                let new = match declared {
                    Some((place, binding)) if place == at => Some(binding),
                    _ => is_operand.then_some(Binding::Local),
                };
                let known = || scopes.iter().rev().find_map(|scope| scope.names.get(name).copied());
                pending.extend(new.map(|binding| (name.to_string(), binding)));
                tokens[at].binding = new.or_else(known).unwrap_or(Binding::Outer);
            }
        }
    }
}
