//! The `#` lines of the preprocessors that Bevy and Vello use.
//!
//! A file is read as if no flag were set but those that it `#define`s itself.

use super::token::{Token, TokenKind};
use std::collections::HashSet;

#[derive(Default)]
pub struct Preprocessed {
    pub tokens: Vec<Token>,
    /// Each branch that is not taken. It may still hold whole functions, which can be tested.
    pub other_branches: Vec<Vec<Token>>,
    pub has_imports: bool,
}

/// An `#if` that has not ended yet.
struct Condition {
    was_met: bool,
    /// Where its present branch lies in `other_branches`, if that is not taken.
    other_branch: Option<usize>,
}

pub fn preprocess(tokens: Vec<Token>) -> Preprocessed {
    let mut whole = Preprocessed::default();
    let mut open: Vec<Condition> = vec![];
    let mut defined = HashSet::new();
    for token in tokens {
        let other_branch = open.iter().rev().find_map(|condition| condition.other_branch);
        if token.kind != TokenKind::Directive {
            other_branch.map_or(&mut whole.tokens, |at| &mut whole.other_branches[at]).push(token);
            continue;
        }
        let line = token.text[1..].split("//").next().unwrap_or_default();
        let words: Vec<_> = line.split_whitespace().collect();
        let (was_met, test) = match words[..] {
            ["if" | "ifdef" | "ifndef", ..] => (false, &words[..]),
            ["else", ..] => (open.pop().is_some_and(|condition| condition.was_met), &words[1..]),
            _ => {
                match words[..] {
                    ["endif", ..] => drop(open.pop()),
                    ["define", name, ..] if other_branch.is_none() => {
                        defined.insert(name.to_string());
                    }
                    ["import", ..] => whole.has_imports = true,
                    _ => {}
                }
                continue;
            }
        };
        let holds = match *test {
            [] => true,
            ["ifdef", name, ..] => defined.contains(name),
            ["ifndef", name, ..] => !defined.contains(name),
            _ => false,
        };
        let mut condition = Condition { was_met: was_met || holds, other_branch: None };
        if was_met || !holds {
            condition.other_branch = Some(whole.other_branches.len());
            whole.other_branches.push(vec![]);
        }
        open.push(condition);
    }
    whole
}
