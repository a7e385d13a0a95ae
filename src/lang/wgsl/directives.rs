//! Applies the `#` lines of the preprocessors that Bevy and Vello use.
//!
//! A file is read with the flags that it `#define`s itself and those that the caller sets, and no
//! others.

use super::token::{TokenClass, WgslToken, tokenize};
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct Preprocessed {
    pub tokens: Vec<WgslToken>,
    /// Each branch that is not taken. It may still hold whole functions, which can be tested.
    pub other_branches: Vec<Branch>,
    /// Every name in an `#import` line.
    pub imports: HashSet<String>,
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

/// Each flag with its value, which may be empty.
type Defines = HashMap<String, String>;

fn number(word: &str, defines: &Defines) -> Option<i64> {
    match defines.get(word).map_or(word, String::as_str) {
        "" | "true" => Some(1),
        "false" => Some(0),
        digits => digits.trim_end_matches(['u', 'i']).parse().ok(),
    }
}

/// A comparison with a flag that is not set does not hold.
fn holds(test: &[&str], defines: &Defines) -> bool {
    match *test {
        [] => true,
        ["ifdef", name, ..] => defines.contains_key(name),
        ["ifndef", name, ..] => !defines.contains_key(name),
        ["if", ref rest @ ..] => {
            let text = rest.concat();
            let is_mark = |c| "=!<>".contains(c);
            let (left, rest) = text.split_at(text.find(is_mark).unwrap_or(text.len()));
            let right = rest.trim_start_matches(is_mark);
            match (number(left, defines), &rest[..rest.len() - right.len()], number(right, defines))
            {
                (Some(a), "", _) => a != 0,
                (Some(a), "==", Some(b)) => a == b,
                (Some(a), "!=", Some(b)) => a != b,
                (Some(a), "<", Some(b)) => a < b,
                (Some(a), "<=", Some(b)) => a <= b,
                (Some(a), ">", Some(b)) => a > b,
                (Some(a), ">=", Some(b)) => a >= b,
                _ => false,
            }
        }
        _ => false,
    }
}

/// Puts a flag's value in place of the `#NAME` or `#{NAME}` with which the tokens end.
fn substitute(tokens: &mut Vec<WgslToken>, defines: &Defines) {
    let (length, name) = match &tokens[..] {
        [.., mark, open, name, close] if mark.is("#") && open.is("{") && close.is("}") => (4, name),
        [.., mark, name] if mark.is("#") => (2, name),
        _ => return,
    };
    if let Some(value) = defines.get(&name.text)
        && let [only] = &tokenize(value)[..]
    {
        let token = WgslToken { kind: only.kind, text: only.text.clone(), ..name.clone() };
        tokens.truncate(tokens.len() - length);
        tokens.push(WgslToken { is_joined: false, ..token });
    }
}

pub fn preprocess(tokens: Vec<WgslToken>, flags: &BTreeSet<String>) -> Preprocessed {
    let mut whole = Preprocessed::default();
    let mut open: Vec<OpenIf> = vec![];
    let mut defines: Defines = flags.iter().map(|flag| (flag.clone(), String::new())).collect();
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
        let line = token.text[1..].split("//").next().unwrap_or_default();
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            ["endif", ..] => drop(open.pop()),
            ["define", name, ref value @ ..] if other_branch.is_none() => {
                defines.insert(name.into(), value.concat());
            }
            ["import", ..] => {
                whole.imports.extend(tokenize(&token.text[1..]).into_iter().map(|word| word.text));
            }
            _ => {}
        }
        let (earlier, test) = match words[..] {
            ["if" | "ifdef" | "ifndef", ..] => (OpenIf::default(), &words[..]),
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
