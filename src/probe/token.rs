//! Just enough of WGSL's lexical grammar to find declarations, names and literals.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    /// Any other single character.
    Mark,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub text: String,
    pub span: Range<usize>,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    /// For a float literal, its suffix, which may be empty.
    pub fn float_suffix(&self) -> Option<&'static str> {
        let text = self.text.to_lowercase();
        let suffix = ["lf", "f", "h"].into_iter().find(|suffix| text.ends_with(suffix));
        let found = match text.strip_prefix("0x") {
            Some(hex) if hex.contains('p') => Some(suffix.unwrap_or("")),
            Some(hex) => hex.contains('.').then_some(""),
            None => suffix.or(text.contains(['.', 'e']).then_some("")),
        };
        found.filter(|_| self.kind == TokenKind::Number)
    }
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn number_length(text: &str) -> usize {
    let marker = if text.starts_with("0x") || text.starts_with("0X") { 'p' } else { 'e' };
    let mut previous = ' ';
    let ends = |c: char| {
        let signs_exponent = matches!(c, '+' | '-') && previous.eq_ignore_ascii_case(&marker);
        previous = c;
        !(c.is_ascii_alphanumeric() || c == '.' || signs_exponent)
    };
    text.find(ends).unwrap_or(text.len())
}

/// `None` if the comment is never closed.
fn block_comment_length(text: &str) -> Option<usize> {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 1, 2);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

pub fn tokenize(text: &str) -> Vec<Token> {
    let (mut tokens, mut at) = (vec![], 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let starts_number =
            rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit());
        let (kind, length) = if first.is_whitespace() {
            (None, first.len_utf8())
        } else if rest.starts_with("//") {
            (None, rest.find('\n').unwrap_or(rest.len()))
        } else if rest.starts_with("/*") {
            block_comment_length(rest)
                .map_or((Some(TokenKind::Mark), rest.len()), |length| (None, length))
        } else if starts_number {
            (Some(TokenKind::Number), number_length(rest))
        } else if is_name_part(first) {
            // LLVM's intrinsics may be spelt with their dots.
            let dotted = rest.starts_with("llvm.");
            let ends = |c| !(is_name_part(c) || (dotted && c == '.'));
            (Some(TokenKind::Name), rest.find(ends).unwrap_or(rest.len()))
        } else {
            (Some(TokenKind::Mark), first.len_utf8())
        };
        if let Some(kind) = kind {
            let text = &rest[..length];
            let text = if kind == TokenKind::Name { text.replace('.', "_") } else { text.into() };
            tokens.push(Token { kind, text, span: at..at + length });
        }
        at += length;
    }
    tokens
}

/// Tokens that are not in the user's text, which their empty spans say.
pub fn added(text: &str) -> impl Iterator<Item = Token> + use<> {
    tokenize(text).into_iter().map(|token| Token { span: 0..0, ..token })
}

/// The text on one line, without its comments.
pub fn on_one_line(text: &str) -> String {
    let (mut line, mut end) = (String::new(), None);
    for Token { span, .. } in tokenize(text) {
        line.extend(end.filter(|&end| end < span.start).map(|_| ' '));
        end = Some(span.end);
        line += &text[span];
    }
    line
}
