//! Steps through a function's tokens, for the parser.

use super::Parsed;
use super::token::{Token, TokenKind, after_closing};
use crate::error::excerpt;

#[derive(Default)]
pub struct Cursor<'a> {
    pub tokens: &'a [Token<'a>],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn peek(&self) -> Option<&'a Token<'a>> {
        self.tokens.get(self.at)
    }

    pub fn is(&self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.is(text))
    }

    /// The token after the comma that is next, if one is.
    pub fn after_comma(&self) -> Option<&'a Token<'a>> {
        self.tokens.get(self.at + 1).filter(|_| self.is(","))
    }

    pub fn take(&mut self) -> Parsed<&'a Token<'a>> {
        let token = self.peek().ok_or("it is not valid IR: the function is never closed")?;
        self.at += 1;
        Ok(token)
    }

    /// Moves past this keyword or mark, if it is next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.is(text);
        self.at += usize::from(is_next);
        is_next
    }

    /// The same for any token of a kind.
    pub fn eat_kind(&mut self, kind: TokenKind) -> Option<&'a str> {
        let token = self.peek().filter(|token| token.kind == kind)?;
        self.at += 1;
        Some(token.text)
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        let found =
            self.peek().map_or("the end".into(), |token| format!("`{}`", excerpt(token.text)));
        Err(format!("it is not IR that foldcheck reads: {found} stands in place of {wanted}"))
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.unexpected(&format!("`{text}`")) }
    }

    pub fn expect_kind(&mut self, kind: TokenKind, wanted: &str) -> Parsed<&'a str> {
        self.eat_kind(kind).map_or_else(|| self.unexpected(wanted), Ok)
    }

    pub fn number(&mut self) -> Parsed<usize> {
        let number = self.peek().and_then(|token| token.text.parse().ok());
        match number {
            Some(number) => self.take().map(|_| number),
            None => self.unexpected("a number"),
        }
    }

    /// The tokens within the round brackets that come next, if any do.
    pub fn bracketed(&mut self) -> Parsed<&'a [Token<'a>]> {
        if !self.is("(") {
            return Ok(&[]);
        }
        let end = after_closing(self.tokens, self.at)
            .ok_or("it is not valid IR: a bracket is never closed")?;
        let inner = &self.tokens[self.at + 1..end - 1];
        self.at = end;
        Ok(inner)
    }

    /// Whether another item of a list comes before `closing`, which is then passed.
    pub fn has_item(&mut self, is_first: bool, closing: &str) -> Parsed<bool> {
        if self.eat(closing) {
            return Ok(false);
        }
        if is_first { Ok(true) } else { self.expect(",").map(|()| true) }
    }

    /// Where the last token that was taken ends in the text.
    pub fn end(&self) -> usize {
        self.tokens[self.at - 1].span.end
    }
}
