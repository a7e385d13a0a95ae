//! A WGSL file as a list of declarations, and errors that point into it.

use super::token::{Token, TokenKind, tokenize};
use crate::error::{Error, Result, bad_input, printable};
use crate::float::LONGEST_NUMBER;
use std::collections::HashMap;
use std::ops::Range;

/// naga's parser recurses on each bracket and on each operator of a statement.
const DEEPEST_NESTING: usize = 64;
const LONGEST_STATEMENT: usize = 2000;

/// One module-scope declaration.
#[derive(Debug)]
pub struct Item {
    pub name: String,
    pub is_function: bool,
    pub tokens: Vec<Token>,
    /// The `///` lines above it.
    pub doc: Vec<String>,
}

#[derive(Debug)]
pub struct Source {
    pub label: String,
    pub text: String,
    pub items: Vec<Item>,
    index: HashMap<String, usize>,
}

impl Source {
    pub fn new(label: &str, text: &str) -> Result<Self> {
        let mut source = Self::empty(label, text);
        let tokens = tokenize(text);
        source.check_shape(&tokens)?;
        let (mut depth, mut current, mut previous_end) = (0, vec![], 0);
        for token in tokens {
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            let (ends, end) = (depth == 0 && (token.is(";") || token.is("}")), token.span.end);
            current.push(token);
            if ends {
                source.declare(std::mem::take(&mut current), previous_end)?;
                previous_end = end;
            }
        }
        match current.first() {
            Some(token) => {
                Err(source.error(token.span.clone(), "this declaration is never finished"))
            }
            None => Ok(source),
        }
    }

    /// Text that errors can point into, with no declarations yet.
    pub fn empty(label: &str, text: &str) -> Self {
        Self { label: label.into(), text: text.into(), items: vec![], index: HashMap::new() }
    }

    pub fn declare(&mut self, tokens: Vec<Token>, comments_from: usize) -> Result<()> {
        let keyword =
            tokens.iter().position(|token| ["fn", "const", "alias"].contains(&&*token.text));
        let first = &tokens[0];
        if ["enable", "requires", "diagnostic", "const_assert", ";"].contains(&&*first.text) {
            return Ok(());
        }
        let Some((keyword, name)) = keyword.and_then(|at| Some((&tokens[at], tokens.get(at + 1)?)))
        else {
            return Err(self.error(
                first.span.clone(),
                "a probe's file can declare only `fn`, `const` and `alias`",
            ));
        };
        if self.index.insert(name.text.clone(), self.items.len()).is_some() {
            return Err(self.error(name.span.clone(), "this name is declared twice"));
        }
        let comments = self.text.get(comments_from..first.span.start).unwrap_or("").lines();
        let doc = comments
            .filter_map(|line| Some(line.trim().strip_prefix("///")?.trim().into()))
            .collect();
        self.items.push(Item {
            name: name.text.clone(),
            is_function: keyword.is("fn"),
            doc,
            tokens,
        });
        Ok(())
    }

    /// Refuses unbalanced brackets, and anything deep or long enough to exhaust naga's stack.
    pub fn check_shape(&self, tokens: &[Token]) -> Result<()> {
        let (mut open, mut length): (Vec<&Token>, _) = (vec![], 0);
        for token in tokens {
            let fail = |why: &str| Err(self.error(token.span.clone(), why));
            length = if [";", "{", "}"].contains(&&*token.text) { 0 } else { length + 1 };
            match &*token.text {
                "(" | "[" | "{" => open.push(token),
                ")" | "]" | "}" => {
                    let pair = open.pop().map(|opening| format!("{}{}", opening.text, token.text));
                    if !matches!(pair.as_deref(), Some("()" | "[]" | "{}")) {
                        return fail("this bracket has no partner");
                    }
                }
                text if token.kind == TokenKind::Number && text.len() > LONGEST_NUMBER => {
                    return fail(&format!(
                        "a number is over the limit of {LONGEST_NUMBER} characters"
                    ));
                }
                text if text.starts_with("/*") => return fail("this comment is never closed"),
                _ => {}
            }
            if open.len() > DEEPEST_NESTING {
                return fail(&format!(
                    "nesting is over the limit of {DEEPEST_NESTING}; name the parts with `let` in \
                     a .wgsl file"
                ));
            }
            if length > LONGEST_STATEMENT {
                return fail(&format!(
                    "a statement is over the limit of {LONGEST_STATEMENT} tokens; name the parts \
                     with `let` in a .wgsl file"
                ));
            }
        }
        open.pop().map_or(Ok(()), |token| {
            Err(self.error(token.span.clone(), "this bracket is never closed"))
        })
    }

    pub fn item(&self, name: &str) -> Option<&Item> {
        self.index.get(name).map(|&at| &self.items[at])
    }

    /// The functions that are probes and not helpers, whose names start with an underscore.
    pub fn probes(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_function && !item.name.starts_with('_'))
    }

    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        let start = self.text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let end = self.text[span.start..].find('\n').map_or(self.text.len(), |at| span.start + at);
        let column = self.text[start..span.start].chars().count();
        let skipped = column.saturating_sub(50);
        let line: String =
            printable(&self.text[start..end]).chars().skip(skipped).take(76).collect();
        let indent = column - skipped;
        let carets = self.text[span.start..span.end.clamp(span.start, end)]
            .chars()
            .count()
            .clamp(1, 76 - indent);
        let row = self.text[..start].matches('\n').count() + 1;
        let (label, pad, marks) = (&self.label, " ".repeat(indent), "^".repeat(carets));
        bad_input!("{label}:{row}:{}: {message}\n  {line}\n  {pad}{marks}", column + 1)
    }
}

impl Item {
    /// A function that tests a builtin cannot have its name, so a last underscore is dropped.
    pub fn probe_name(&self) -> &str {
        self.name.strip_suffix('_').unwrap_or(&self.name)
    }

    pub fn mentions(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter(|token| token.kind == TokenKind::Name).map(|token| &*token.text)
    }

    /// What follows `@key` on each line of the doc comment that starts with it.
    pub fn notes<'a>(&'a self, key: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
        let lines = self.doc.iter().map(|line| line.split_whitespace().collect::<Vec<_>>());
        lines.filter(move |words| words.first() == Some(&key)).map(|words| words[1..].into())
    }
}
