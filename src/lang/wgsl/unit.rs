//! Gathers a function with the declarations that it uses, and nothing else of its file.

use super::limits::{DEEPEST_NESTING, check_shape};
use super::prelude::prelude;
use super::source::{Item, SourceFile};
use super::token::{Binding, WgslToken};
use crate::error::Result;
use crate::float::Type;

/// Starts each module-scope name in the text that naga gets, so that nothing can shadow one.
pub const PREFIX: &str = "fcu_";

const FOREIGN: &str = "this name is from another file; copy its declaration into this one";

pub struct TranslationUnit<'a> {
    pub source: &'a SourceFile,
    /// What `T` stands for.
    pub ty: Type,
    /// The function comes first.
    pub items: Vec<&'a Item>,
}

impl<'a> TranslationUnit<'a> {
    pub fn new(source: &'a SourceFile, entry: &'a Item, ty: Type) -> Result<Self> {
        let mut unit = Self { source, ty, items: vec![] };
        unit.items = entry.with_all_it_uses(|name| unit.named(name));
        for item in &unit.items {
            unit.check(item)?;
        }
        Ok(unit)
    }

    fn check(&self, item: &Item) -> Result<()> {
        if let Some(span) = &item.duplicate {
            return Err(self.source.error(span.clone(), "this name is declared twice"));
        }
        let is_imported = |token: &WgslToken| {
            token.binding == Binding::Outer
                && self.source.imports.contains(&token.text)
                && self.source.item(&token.text).is_none()
        };
        for pair in item.tokens.windows(2) {
            let why = match [&*pair[0].text, &*pair[1].text] {
                // Left to naga, an imported `saturate` would be taken for the builtin.
                [_, "("] if is_imported(&pair[0]) => FOREIGN,
                [":", ":"] => FOREIGN,
                ["#", _] => "only a preprocessor knows this value; put a number in its place",
                _ => continue,
            };
            return Err(self.source.error(pair[0].span.start..pair[1].span.end, why));
        }
        check_shape(self.source, &item.tokens, DEEPEST_NESTING)
    }

    /// A file with imports does without the prelude, whose names it may mean otherwise.
    fn named(&self, name: &str) -> Option<&'a Item> {
        match self.source.item(name) {
            None if self.source.imports.is_empty() => prelude(self.ty).item(name),
            declared => declared,
        }
    }

    /// The module-scope declaration that a token names.
    pub fn declaration(&self, token: &WgslToken) -> Option<&'a Item> {
        if token.binding == Binding::Outer { self.named(&token.text) } else { None }
    }

    /// A token's text, with a name that cannot be shadowed if it is a constant's or the module's.
    pub fn spelling(&self, token: &WgslToken) -> String {
        match token.binding {
            Binding::LocalConstant(place) => format!("{PREFIX}{place}_{}", token.text),
            _ if self.declaration(token).is_some() => format!("{PREFIX}{}", token.text),
            // This is what naga used to call that address space.
            Binding::Outer if token.is("push_constant") => "immediate".into(),
            _ => token.text.clone(),
        }
    }
}

/// A message of naga's, with the user's names as the user wrote them.
pub fn unprefixed(message: &str) -> String {
    message.replace(PREFIX, "")
}
