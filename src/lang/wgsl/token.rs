//! Splits WGSL into tokens, as far as is needed to find declarations, names and numbers.
//!
//! Everything else about the text is naga's to parse.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    Name,
    Number,
    /// A preprocessor's line, such as `#import` or `#ifdef`.
    Directive,
    /// Any other single character.
    Mark,
}

/// What a name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// The token is no name, or is a member's.
    None,
    /// A declaration of the module, a keyword or a builtin.
    Outer,
    /// An operand, a `let` or a `var` of the function.
    Local,
    /// A `const` of the function, with the place of its name among the function's tokens.
    LocalConstant(usize),
}

#[derive(Clone, Debug)]
pub struct WgslToken {
    pub kind: TokenClass,
    pub text: String,
    /// Empty if the token is not in the user's text. Its line is then 0.
    pub span: Range<usize>,
    pub line: u32,
    /// Whether it follows the last token with no space, as the second half of `<=` does.
    pub is_joined: bool,
    pub binding: Binding,
}

impl WgslToken {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    /// For a float literal, its suffix, which may be empty.
    pub fn float_suffix(&self) -> Option<&'static str> {
        if self.kind != TokenClass::Number {
            return None;
        }
        let text = self.text.to_lowercase();
        let suffix = ["lf", "f", "h"].into_iter().find(|suffix| text.ends_with(suffix));
        match text.strip_prefix("0x") {
            Some(hex) if hex.contains('p') => Some(suffix.unwrap_or("")),
            Some(hex) => hex.contains('.').then_some(""),
            None => suffix.or(text.contains(['.', 'e']).then_some("")),
        }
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
    let mut depth = 1;
    let mut at = 2;
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// To the end of the line, or of the braces in which an `#import` lists its names.
fn directive_length(text: &str) -> usize {
    let (mut depth, mut last) = (0, ' ');
    let ends = |c: char| {
        let goes_on = last == '\\';
        last = if c == '\r' { last } else { c };
        if text.starts_with("#import") {
            depth += i32::from(c == '{') - i32::from(c == '}');
        }
        c == '\n' && depth <= 0 && !goes_on
    };
    text.find(ends).unwrap_or(text.len())
}

/// The kind and the length of what the text starts with. Spaces and comments have no kind.
fn next(text: &str, first: char) -> (Option<TokenClass>, usize) {
    let is_digit = |c: char| c.is_ascii_digit();
    if first.is_whitespace() {
        (None, first.len_utf8())
    } else if text.starts_with("//") {
        (None, text.find('\n').unwrap_or(text.len()))
    } else if text.starts_with("/*") {
        block_comment_length(text).map_or((Some(TokenClass::Mark), text.len()), |end| (None, end))
    } else if first == '#' && text[1..].starts_with(|c: char| c.is_ascii_lowercase()) {
        (Some(TokenClass::Directive), directive_length(text))
    } else if text.strip_prefix('.').unwrap_or(text).starts_with(is_digit) {
        (Some(TokenClass::Number), number_length(text))
    } else if is_name_part(first) {
        // LLVM's intrinsics may be spelt with their dots.
        let is_dotted = text.starts_with("llvm.");
        let ends = |c| !(is_name_part(c) || (is_dotted && c == '.'));
        (Some(TokenClass::Name), text.find(ends).unwrap_or(text.len()))
    } else {
        (Some(TokenClass::Mark), first.len_utf8())
    }
}

pub fn tokenize(text: &str) -> Vec<WgslToken> {
    let mut tokens: Vec<WgslToken> = vec![];
    let mut at = 0;
    let mut line = 1;
    while let Some(first) = text[at..].chars().next() {
        let (kind, length) = next(&text[at..], first);
        let lexeme = &text[at..at + length];
        if let Some(kind) = kind {
            tokens.push(WgslToken {
                kind,
                text: if kind == TokenClass::Name {
                    lexeme.replace('.', "_")
                } else {
                    lexeme.into()
                },
                span: at..at + length,
                line,
                is_joined: tokens.last().is_some_and(|last| last.span.end == at),
                binding: Binding::None,
            });
        }
        line += lexeme.matches('\n').count() as u32;
        at += length;
    }
    tokens
}

/// Tokens that are not in the user's text.
pub fn added(text: &str) -> impl Iterator<Item = WgslToken> + use<> {
    tokenize(text).into_iter().map(|token| WgslToken { span: 0..0, line: 0, ..token })
}

/// The place after the bracket that closes the one at `open`.
pub fn after_closing(tokens: &[WgslToken], open: usize, [left, right]: [&str; 2]) -> usize {
    let mut depth = 0;
    let closes = |token: &WgslToken| {
        depth += i32::from(token.is(left)) - i32::from(token.is(right));
        depth <= 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len(), |last| open + last + 1)
}

/// The text on one line, without its comments.
pub fn on_one_line(text: &str) -> String {
    let mut line = String::new();
    for token in tokenize(text) {
        if !token.is_joined && !line.is_empty() {
            line.push(' ');
        }
        line += &text[token.span];
    }
    line
}

/// Text in which each token is on the line that it says.
pub fn on_their_lines<'a>(tokens: impl IntoIterator<Item = &'a WgslToken>) -> String {
    let (mut text, mut line) = (String::new(), 1);
    for token in tokens {
        text += &"\n".repeat(token.line.saturating_sub(line) as usize);
        if !token.is_joined && token.line <= line && !text.is_empty() {
            text.push(' ');
        }
        text += &token.text;
        line = line.max(token.line);
    }
    text + "\n"
}
