//! Applies the `#` lines of C's preprocessor, and of those that Bevy and Vello use.
//!
//! A file is read with the names that it `#define`s itself and those that the caller gives, and no others. A
//! macro has no parameters.

use super::token::{TokenClass, WgslToken, on_one_line, tokenize};
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct Preprocessed {
    pub tokens: Vec<WgslToken>,
    /// Each branch that is not taken. It may still hold whole functions, which can be tested.
    pub other_branches: Vec<Branch>,
    /// Every name in an `#import` line.
    pub imports: HashSet<String>,
    /// The first `#include` or `#error` in a branch that is taken.
    pub obstacle: Option<WgslToken>,
}

pub struct Branch {
    pub tokens: Vec<WgslToken>,
    /// The flags that are set wherever it is taken.
    pub flags: BTreeSet<String>,
}

/// An `#if` that has not ended yet.
#[derive(Default)]
struct OpenIf {
    was_met: bool,
    /// Where its present branch lies in `other_branches`, if that is not taken.
    other_branch: Option<usize>,
    /// The flags that its present branch needs, and those that each later one does.
    flags: Vec<String>,
    later_flags: Vec<String>,
}

/// Each name with its value, which may be empty.
pub type Defines = HashMap<String, Vec<WgslToken>>;

/// Macros that double each other's text stop here.
const MOST_EXPANDED: usize = 2000;

/// Adds a token, or what it is defined as. `within` has the macros that are being expanded.
fn expand<'a>(
    token: &'a WgslToken,
    defines: &'a Defines,
    within: &mut Vec<&'a str>,
    out: &mut Vec<WgslToken>,
) {
    match defines
        .get(&token.text)
        .filter(|value| !value.is_empty() && !within.contains(&&*token.text))
    {
        Some(value) if out.len() < MOST_EXPANDED && within.len() < 64 => {
            within.push(&token.text);
            value.iter().for_each(|token| expand(token, defines, within, out));
            within.pop();
        }
        _ => out.push(token.clone()),
    }
}

/// The tokens that stand for a name, in its place.
fn expanded(name: &WgslToken, defines: &Defines) -> Vec<WgslToken> {
    let mut tokens = vec![];
    expand(name, defines, &mut vec![], &mut tokens);
    for (at, token) in tokens.iter_mut().enumerate() {
        (token.span, token.line, token.is_joined) =
            (name.span.clone(), name.line, token.is_joined && at > 0);
    }
    tokens
}

/// As in C, but that a comparison with a name which is not set does not hold, as in Bevy.
fn is_true(condition: &str, defines: &Defines) -> bool {
    let (mut text, mut is_asked, mut has_unset) = (String::new(), false, false);
    for token in tokenize(condition) {
        if token.is("defined") || (is_asked && token.kind == TokenClass::Name) {
            text += ["0", "1", ""]
                [if token.is("defined") { 2 } else { defines.contains_key(&token.text).into() }];
            is_asked = token.is("defined");
            continue;
        }
        for part in expanded(&token, defines) {
            let is_set = part.is("true") || defines.contains_key(&part.text);
            has_unset |= part.kind == TokenClass::Name && !is_set && !part.is("false");
            text += if token.is_joined || part.is_joined { "" } else { " " };
            text += if part.kind == TokenClass::Name {
                ["0", "1"][usize::from(is_set)]
            } else {
                part.text.trim_end_matches(['u', 'i'])
            };
        }
    }
    let source = format!("#if {text}\nyes\n#endif\n");
    let is_kept =
        || pp_rs::pp::Preprocessor::new(&source).next().is_some_and(|token| token.is_ok());
    !(has_unset && text.contains(['=', '<', '>']) && !condition.contains("defined"))
        && text.len() < MOST_EXPANDED
        && crate::panics::quietly(is_kept).unwrap_or(false)
}

fn holds(test: &[&str], defines: &Defines) -> bool {
    match *test {
        [] => true,
        ["ifdef", name, ..] => defines.contains_key(name),
        ["ifndef", name, ..] => !defines.contains_key(name),
        ["if" | "elif", ref rest @ ..] => is_true(&rest.join(" "), defines),
        _ => false,
    }
}

/// Puts its value in place of the `NAME`, `#NAME` or `#{NAME}` with which the tokens end.
fn substitute(tokens: &mut Vec<WgslToken>, defines: &Defines) {
    let (length, name) = match &tokens[..] {
        [.., mark, open, name, close] if mark.is("#") && open.is("{") && close.is("}") => (4, name),
        [.., mark, name] if mark.is("#") => (2, name),
        [.., mark, open, _] if mark.is("#") && open.is("{") => return,
        // In Bevy a constant may have the name of the flag from which it takes its value.
        [.., before, _] if before.is("const") || before.is("override") => return,
        [.., name] => (1, name),
        [] => return,
    };
    if defines.get(&name.text).is_some_and(|value| !value.is_empty()) {
        let value = expanded(name, defines);
        tokens.splice(tokens.len() - length.., value);
    }
}

pub fn preprocess(tokens: Vec<WgslToken>, mut defines: Defines) -> Preprocessed {
    // What a file defines is its default, which a value from the user takes the place of.
    let given: HashSet<_> = defines
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, _)| name.clone())
        .collect();
    let mut whole = Preprocessed::default();
    let mut open: Vec<OpenIf> = vec![];
    for token in tokens {
        let other_branch = open.iter().rev().find_map(|condition| condition.other_branch);
        if token.kind != TokenClass::Directive {
            let kept = match other_branch {
                Some(at) => &mut whole.other_branches[at].tokens,
                None => &mut whole.tokens,
            };
            kept.push(token);
            substitute(kept, &defines);
            continue;
        }
        let line = on_one_line(&token.text[1..].replace("\\\n", " ").replace("\\\r\n", " "))
            .replacen("if(", "if (", 1);
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            ["endif", ..] => drop(open.pop()),
            ["define", name, ref value @ ..] if other_branch.is_none() && !given.contains(name) => {
                defines.insert(name.into(), tokenize(&value.join(" ")));
            }
            ["undef", name, ..] if other_branch.is_none() => drop(defines.remove(name)),
            ["include" | "error", ..] if other_branch.is_none() => {
                whole.obstacle.get_or_insert(token.clone());
            }
            ["import", ..] => {
                whole.imports.extend(tokenize(&token.text[1..]).into_iter().map(|word| word.text));
            }
            _ => {}
        }
        let (earlier, test) = match words[..] {
            ["if" | "ifdef" | "ifndef", ..] => (OpenIf::default(), &words[..]),
            ["elif", ..] => (open.pop().unwrap_or_default(), &words[..]),
            ["else", ..] => (open.pop().unwrap_or_default(), &words[1..]),
            _ => continue,
        };
        let is_met = holds(test, &defines);
        let mut condition = OpenIf {
            was_met: earlier.was_met || is_met,
            other_branch: None,
            flags: earlier.later_flags.clone(),
            later_flags: earlier.later_flags,
        };
        match *test {
            ["ifdef", name, ..] => condition.flags.push(name.into()),
            ["ifndef", name, ..] => condition.later_flags.push(name.into()),
            _ => {}
        }
        if earlier.was_met || !is_met {
            condition.other_branch = Some(whole.other_branches.len());
            let flags = open.iter().chain([&condition]).flat_map(|open| open.flags.clone());
            whole.other_branches.push(Branch { tokens: vec![], flags: flags.collect() });
        }
        open.push(condition);
    }
    whole
}
