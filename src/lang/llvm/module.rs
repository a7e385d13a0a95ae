//! Cuts a file into its function definitions, each rewritten to need nothing else of the file.
//!
//! Attribute groups and `!fpmath` are written out in place. Other metadata only gives a compiler
//! more to assume, and is left out. So are comments, and with them every `RUN:` line.

use super::token::{Token, TokenKind, after_closing, tokenize};
use std::collections::HashMap;

/// Generated tests are mostly comments, and run to megabytes.
pub const FILE_LIMIT: u64 = 32 << 20;

#[derive(Clone, Debug)]
pub struct Definition {
    /// A second one of the same name is `NAME~2`.
    pub name: String,

    pub text: String,
}

struct ModuleTables<'a> {
    text: &'a str,
    /// What stands between the braces of each `attributes #N` and each `!N`.
    groups: HashMap<&'a str, &'a [Token<'a>]>,
    nodes: HashMap<&'a str, &'a [Token<'a>]>,
}

/// The place after a definition's last token. One that is never closed ends before the next.
fn end_of_definition(tokens: &[Token], start: usize) -> usize {
    let next = tokens[start + 1..].iter().position(|token| token.is("define"));
    let within = &tokens[..next.map_or(tokens.len(), |length| start + 1 + length)];
    let closed = || {
        let name = (start..within.len()).find(|&at| within[at].kind == TokenKind::Global)?;
        // `!{` opens a node. After `!dbg !3` comes the body.
        let opens_node = |token: &Token| token.kind == TokenKind::Metadata && token.text.is_empty();
        let is_body = |&at: &usize| within[at].is("{") && !opens_node(&within[at - 1]);
        after_closing(within, (after_closing(within, name + 1)?..within.len()).find(is_body)?)
    };
    closed().unwrap_or(within.len())
}

impl ModuleTables<'_> {
    fn copy(&self, tokens: &[Token], out: &mut String) {
        let mut at = 0;
        let mut end = tokens.first().map_or(0, |first| first.span.start);
        while let Some(token) = tokens.get(at) {
            let next = |ahead: usize| tokens.get(at + ahead);
            if let Some(length) = self.attachment(&tokens[at..], out).or(left_out(&tokens[at..])) {
                at += length;
                continue;
            }
            if token.starts_line && at > 0 {
                let is_outer = token.kind == TokenKind::Label || next(1).is_none();
                *out += if is_outer { "\n" } else { "\n  " };
            } else if token.span.start > end {
                out.push(' ');
            }
            let group =
                if token.kind == TokenKind::Group { self.groups.get(token.text) } else { None };
            match group {
                Some(group) => {
                    Self { groups: HashMap::new(), nodes: HashMap::new(), ..*self }.copy(group, out)
                }
                // LLVM takes a group that is never defined for an empty one.
                None if token.kind == TokenKind::Group => {}
                None => *out += &self.text[token.span.clone()],
            }
            (at, end) = (at + 1, token.span.end);
        }
    }

    /// If the tokens start with attached metadata, how many that takes. `!fpmath` is written out.
    fn attachment(&self, tokens: &[Token], out: &mut String) -> Option<usize> {
        let at = usize::from(tokens[0].is(","));
        let name = tokens.get(at)?;
        let node = tokens.get(at + 1)?;
        if name.kind != TokenKind::Metadata
            || name.text.is_empty()
            || node.kind != TokenKind::Metadata
        {
            return None;
        }
        let (inner, length) = match tokens.get(at + 2) {
            Some(open) if node.text.is_empty() && open.is("{") => {
                let end = after_closing(tokens, at + 2)?;
                (Some(&tokens[at + 3..end - 1]), end)
            }
            _ => (self.nodes.get(node.text).copied(), at + 2),
        };
        if let (Some([ty, ulps]), "fpmath") = (inner, name.text) {
            *out += &format!(", !fpmath !{{{} {}}}", ty.text, ulps.text);
        }
        Some(length)
    }
}

/// If the tokens start with a debug record or a choice of chip, how many that takes. `--device`
/// chooses the chip, for the compiler and the emulator alike.
fn left_out(tokens: &[Token]) -> Option<usize> {
    match (tokens[0].kind, tokens[0].text) {
        (TokenKind::Text, "target-cpu" | "target-features") => Some(3),
        (TokenKind::Group, name) if name.starts_with("dbg_") => after_closing(tokens, 1),
        // Before LLVM 19, a debug record was a call.
        (TokenKind::Word, "call" | "tail") => {
            let callee = tokens.iter().take(4).position(|token| token.kind == TokenKind::Global)?;
            let is_debug = tokens[callee].text.starts_with("llvm.dbg.");
            let end = is_debug.then(|| after_closing(tokens, callee + 1))??;
            let is_group = |token: &Token| token.kind == TokenKind::Group && !token.starts_line;
            Some(end + usize::from(tokens.get(end).is_some_and(is_group)))
        }
        _ => None,
    }
}

pub fn definitions<'a>(text: &'a str) -> Vec<Definition> {
    let tokens = tokenize(text);
    let mut file = ModuleTables { text, groups: HashMap::new(), nodes: HashMap::new() };
    let mut at = 0;
    let mut found = vec![];
    while let Some(token) = tokens.get(at) {
        let is = |ahead: usize, text| tokens.get(at + ahead).is_some_and(|token| token.is(text));
        let open = if token.kind == TokenKind::Metadata { 3 } else { 2 };
        if token.is("define") {
            let end = end_of_definition(&tokens, at);
            found.push(&tokens[at..end]);
            at = end;
        } else if is(1, "=") && is(open, "{") {
            let end = after_closing(&tokens, at + open).unwrap_or(tokens.len() + 1);
            let table =
                if token.kind == TokenKind::Group { &mut file.groups } else { &mut file.nodes };
            if matches!(token.kind, TokenKind::Group | TokenKind::Metadata) {
                table.insert(token.text, &tokens[at + open + 1..end - 1]);
            }
            at = end;
        } else {
            at += 1;
        }
    }

    let mut uses = HashMap::<_, usize>::new();
    let define = |tokens: &[Token<'a>]| {
        let name = tokens.iter().find(|token| token.kind == TokenKind::Global)?.text;
        // A test that holds several modules may use a name again.
        let number = uses.entry(name).and_modify(|count| *count += 1).or_insert(1);
        let name = if *number == 1 { name.into() } else { format!("{name}~{number}") };
        let mut text = String::new();
        file.copy(tokens, &mut text);
        Some(Definition { name, text })
    };
    found.into_iter().filter_map(define).collect()
}
