//! Cuts LLVM's assembly into tokens.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword, a type or a number.
    Word,
    /// After `%`.
    Local,
    /// After `@`.
    Global,
    /// After `!`. The name is empty before a node or a string.
    Metadata,
    /// After `#`.
    Group,
    Text,
    /// Before `:`.
    Label,
    Mark,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// Without its sigil, quotes or colon.
    pub text: &'a str,
    pub span: Range<usize>,
    pub starts_line: bool,
}

impl Token<'_> {
    /// Whether it is this keyword or mark.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Mark) && self.text == text
    }
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.$+-".contains(c)
}

/// The name or the quoted text at the start, and its length with any quotes.
fn name(rest: &str) -> (&str, usize) {
    match rest.strip_prefix('"') {
        Some(inner) => {
            let end = inner.find(['"', '\n']).unwrap_or(inner.len());
            (&inner[..end], 1 + end + usize::from(inner[end..].starts_with('"')))
        }
        None => {
            let end = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
            (&rest[..end], end)
        }
    }
}

/// Any text gives tokens. What is no IR is refused by whatever reads them.
pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    let mut tokens = vec![];
    let mut at = 0;
    let mut starts_line = true;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if first.is_whitespace() || first == ';' || rest.starts_with("/*") {
            starts_line |= first == '\n';
            at += match first {
                ';' => rest.find('\n').unwrap_or(rest.len()),
                '/' => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                _ => first.len_utf8(),
            };
            continue;
        }
        let after_sigil = |kind| {
            let (name, length) = name(&rest[1..]);
            (kind, name, 1 + length)
        };
        let (kind, word, length) = match first {
            '%' => after_sigil(TokenKind::Local),
            '@' => after_sigil(TokenKind::Global),
            '#' => after_sigil(TokenKind::Group),
            '!' if rest.starts_with("!\"") => (TokenKind::Metadata, "", 1),
            '!' => after_sigil(TokenKind::Metadata),
            _ if first == '"' || is_name(first) => match name(rest) {
                (word, length) if rest[length..].starts_with(':') => {
                    (TokenKind::Label, word, length + 1)
                }
                (word, length) if first == '"' => (TokenKind::Text, word, length),
                (word, length) => (TokenKind::Word, word, length),
            },
            _ => (TokenKind::Mark, &rest[..first.len_utf8()], first.len_utf8()),
        };
        tokens.push(Token { kind, text: word, span: at..at + length, starts_line });
        (at, starts_line) = (at + length, false);
    }
    tokens
}

/// The place after the bracket that closes the one at `open`.
pub fn after_closing(tokens: &[Token], open: usize) -> Option<usize> {
    let opening = tokens.get(open)?.text;
    let closing = match opening {
        "(" => ")",
        "[" => "]",
        _ => "}",
    };
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i64::from(token.is(opening)) - i64::from(token.is(closing));
        depth == 0
    };
    tokens[open..].iter().position(closes).map(|length| open + length + 1)
}
