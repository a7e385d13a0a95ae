//! Refuses text whose shape would make naga's parser exhaust its stack.

use super::source::SourceFile;
use super::token::{TokenClass, WgslToken};
use crate::error::Result;
use crate::float::LONGEST_NUMBER;

pub const DEEPEST_NESTING: usize = 64;
const LONGEST_EXPRESSION: usize = 2000;
const MOST_ELSE_BRANCHES: usize = 100;

/// A bracket that is open, with a bound on how far naga recurses inside it.
#[derive(Default)]
struct Bracket<'a> {
    opening: Option<&'a WgslToken>,
    /// The tokens of its present argument or statement.
    length: usize,
    deepest_inner: usize,
    deepest: usize,
}

/// Refuses unbalanced brackets, and anything too deep or too long.
pub fn check_shape<'a>(
    source: &SourceFile,
    tokens: impl IntoIterator<Item = &'a WgslToken>,
    deepest_nesting: usize,
) -> Result<()> {
    let mut outer = vec![];
    let mut level = Bracket::default();
    let mut else_branches = 0;
    for token in tokens {
        let fail = |why: &str| Err(source.error_at(token, why));
        let over = |what: &str, limit: usize, advice: &str| {
            fail(&format!("{what} is over the limit of {limit}{advice}"))
        };
        match &*token.text {
            "(" | "[" | "{" => {
                let inner = Bracket { opening: Some(token), ..Bracket::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            closing @ (")" | "]" | "}") => {
                let pair = level.opening.map(|opening| format!("{}{closing}", opening.text));
                if !matches!(pair.as_deref(), Some("()" | "[]" | "{}")) {
                    return fail("this bracket has no partner");
                }
                let inner = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.deepest_inner = level.deepest_inner.max(inner.deepest + 1);
                level.length = if closing == "}" { 0 } else { level.length + 1 };
            }
            ";" | "," => (level.length, level.deepest_inner) = (0, 0),
            "else" => else_branches += 1,
            "fn" => else_branches = 0,
            text if token.kind == TokenClass::Number && text.len() > LONGEST_NUMBER => {
                return over("a number", LONGEST_NUMBER, " characters");
            }
            text if text.starts_with("/*") => return fail("this comment is never closed"),
            _ => level.length += usize::from(token.line > 0),
        }
        level.deepest = level.deepest.max(level.length + level.deepest_inner);
        if outer.len() > deepest_nesting {
            return over("nesting", deepest_nesting, "; name the parts with `let` in a .wgsl file");
        } else if level.deepest > LONGEST_EXPRESSION {
            let advice = " tokens; name the parts with `let` in a .wgsl file";
            return over("an expression", LONGEST_EXPRESSION, advice);
        } else if else_branches > MOST_ELSE_BRANCHES {
            return over("a function", MOST_ELSE_BRANCHES, " `else` branches; use `switch`");
        }
    }
    match level.opening {
        Some(token) => Err(source.error_at(token, "this bracket is never closed")),
        None => Ok(()),
    }
}
