//! Cuts a WGSL file into its declarations, and makes the errors that point into it.
//!
//! A declaration is only looked into when a probe uses it, so the others may be anything.

use super::directives::preprocess;
use super::scope::{bind, declared_name};
use super::token::{Binding, TokenClass, WgslToken, after_closing, on_their_lines, tokenize};
use crate::error::{Error, Result, bad_input, excerpt, suggestion};
use crate::words::join;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

const KEYWORDS: [&str; 6] = ["fn", "const", "alias", "struct", "var", "override"];
/// These bear on no function's value.
const IGNORED: [&str; 6] = ["enable", "requires", "diagnostic", "const_assert", "import", ";"];

/// One module-scope declaration.
#[derive(Debug)]
pub struct Item {
    pub name: String,
    /// From its keyword on. Attributes are left out, since a probe has no buffers and no stage.
    pub tokens: Vec<WgslToken>,
    /// The same with them, if it has any.
    attributed: Option<Vec<WgslToken>>,
    /// Its place among the file's.
    pub order: usize,
    /// The `///` lines above it.
    pub doc: Vec<String>,
    /// The place of another declaration with its name.
    pub duplicate: Option<Range<usize>>,
    /// The preprocessor's flags without which the file does not have it.
    flags: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct SourceFile {
    pub label: String,
    pub text: String,
    pub items: Vec<Item>,
    /// The words of its imports, among which are the names that come from other files.
    pub imports: HashSet<String>,
    index: HashMap<String, usize>,
    /// The start of the first text that is no declaration.
    stray: Option<Range<usize>>,
}

fn without_attributes(tokens: &[WgslToken]) -> Vec<WgslToken> {
    let mut kept = vec![];
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        at += if token.is("@") { 2 } else { 1 };
        if !token.is("@") {
            kept.push(token.clone());
        } else if tokens.get(at).is_some_and(|next| next.is("(")) {
            at = after_closing(tokens, at, ["(", ")"]);
        }
    }
    kept
}

/// Cuts tokens into declarations. One that is never finished ends at the next `fn` or `struct`.
fn declarations(tokens: &[WgslToken]) -> Vec<&[WgslToken]> {
    let mut all = vec![];
    let mut start = 0;
    let mut depth = 0;
    let mut has_keyword = false;
    for (at, token) in tokens.iter().enumerate() {
        if has_keyword && (token.is("fn") || token.is("struct")) {
            all.push(&tokens[start..at]);
            (start, depth) = (at, 0);
        }
        has_keyword |= KEYWORDS.contains(&&*token.text);
        depth += i32::from(token.is("{")) - i32::from(token.is("}"));
        // A brace before any keyword is that of a `#{FLAG}` in an attribute, or of an import.
        if depth <= 0 && (token.is(";") || (token.is("}") && has_keyword)) {
            all.push(&tokens[start..=at]);
            (start, depth, has_keyword) = (at + 1, 0, false);
        }
    }
    all.extend((start < tokens.len()).then(|| &tokens[start..]));
    all
}

impl SourceFile {
    pub fn new(label: &str, text: &str) -> Result<Self> {
        Self::with_flags(label, text, &BTreeSet::new())
    }

    fn with_flags(label: &str, text: &str, flags: &BTreeSet<String>) -> Result<Self> {
        let mut source = Self::empty(label, text);
        let tokens = tokenize(text);
        if let Some(last) = tokens.last().filter(|last| last.text.starts_with("/*")) {
            return Err(source.error_at(last, "this comment is never closed"));
        }
        let preprocessed =
            preprocess(tokens, flags.iter().map(|flag| (flag.clone(), vec![])).collect());
        source.imports = preprocessed.imports;
        let mut spans = vec![];
        for tokens in declarations(&preprocessed.tokens) {
            source.declare(tokens);
            spans.push(tokens[0].span.start..tokens[tokens.len() - 1].span.end);
        }
        for branch in &preprocessed.other_branches {
            for tokens in declarations(&branch.tokens) {
                let start = tokens[0].span.start;
                let around = spans.get(spans.partition_point(|span| span.end <= start));
                if around.is_none_or(|span| !span.contains(&start))
                    && let Some(item) = source.item_of(tokens)
                    && source.item(&item.name).is_none()
                {
                    source.add(Item { flags: branch.flags.clone(), ..item });
                }
            }
        }
        Ok(source)
    }

    /// Text that errors can point into, with no declarations yet.
    pub fn empty(label: &str, text: &str) -> Self {
        Self { label: label.into(), text: text.into(), ..Self::default() }
    }

    pub fn declare(&mut self, tokens: &[WgslToken]) {
        if tokens[0].is("import") {
            self.imports.extend(tokens.iter().map(|token| token.text.clone()));
        }
        match self.item_of(tokens) {
            Some(item) => self.add(item),
            None if IGNORED.contains(&&*tokens[0].text) => {}
            None => self.stray = self.stray.take().or(Some(tokens[0].span.clone())),
        }
    }

    fn add(&mut self, item: Item) {
        match self.index.get(&item.name) {
            Some(&first) => self.items[first].duplicate = Some(item.span()),
            None => {
                self.index.insert(item.name.clone(), self.items.len());
                self.items.push(item);
            }
        }
    }

    fn item_of(&self, whole: &[WgslToken]) -> Option<Item> {
        let mut tokens = without_attributes(whole);
        KEYWORDS.contains(&&*tokens.first()?.text).then_some(())?;
        let name = tokens.get(declared_name(&tokens, 0))?;
        let name = (name.kind == TokenClass::Name).then(|| name.text.clone())?;
        bind(&mut tokens);
        let above = self.text[..whole[0].span.start].lines().rev().map(str::trim);
        let comments = above.take_while(|line| line.is_empty() || line.starts_with("//"));
        let mut doc: Vec<_> =
            comments.filter_map(|line| Some(line.strip_prefix("///")?.trim().into())).collect();
        doc.reverse();
        Some(Item {
            name,
            attributed: (whole.len() > tokens.len()).then(|| whole.into()),
            tokens,
            order: whole[0].span.start,
            doc,
            duplicate: None,
            flags: BTreeSet::new(),
        })
    }

    /// Fails if some text is no declaration, since it may have been meant for a probe.
    pub fn require_only_declarations(&self) -> Result<()> {
        match &self.stray {
            Some(span) => Err(self.error(span.clone(), "no WGSL declaration starts like this")),
            None => Ok(()),
        }
    }

    pub fn item(&self, name: &str) -> Option<&Item> {
        self.index.get(name).map(|&at| &self.items[at])
    }

    /// The file as it reads with the flags set that a function needs to exist, if it needs any.
    pub fn with_flags_for(&self, function: &Item) -> Option<Self> {
        let used = function.with_all_it_uses(|name| self.item(name));
        let flags: BTreeSet<_> = used.iter().flat_map(|item| item.flags.clone()).collect();
        if flags.is_empty() {
            return None;
        }
        Self::with_flags(&self.label, &self.text, &flags).ok()
    }

    /// The declarations that a function uses, on the lines that they have, and nothing else.
    pub fn text_for(&self, function: &Item) -> String {
        let flagged = self.with_flags_for(function);
        let source = flagged.as_ref().unwrap_or(self);
        let function = source.item(&function.name).unwrap_or(function);
        let mut used = function.with_all_it_uses(|name| source.item(name));
        used.sort_by_key(|item| item.order);
        on_their_lines(used.iter().flat_map(|item| &item.tokens))
    }

    pub fn functions(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_function())
    }

    /// The function named, or else the only one that no other calls.
    pub fn entry(&self, named: Option<&str>) -> Result<&Item> {
        if let Some(found) = self.functions().find(|item| Some(&*item.name) == named) {
            return Ok(found);
        }
        self.require_only_declarations()?;
        let label = &self.label;
        if let Some(name) = named {
            let hint = suggestion(name, self.functions().map(|item| &*item.name));
            return Err(bad_input!("{label} has no function `{}`.{hint}", excerpt(name)));
        }
        // An entry point gives no value, so what it calls is as good as uncalled.
        let none_returns = !self.functions().any(Item::returns);
        let callers = || self.functions().filter(|item| item.returns() || none_returns);
        let called: BTreeSet<_> =
            callers().flat_map(|item| item.mentions().filter(|name| *name != item.name)).collect();
        let roots: Vec<_> =
            callers().filter(|item| !item.is_helper() && !called.contains(&*item.name)).collect();
        match roots[..] {
            [only] => Ok(only),
            [] => Err(bad_input!(
                "{label} has no function to run; a probe looks like `fn mul(a: T, b: T) -> T {{ \
                 return a * b; }}`"
            )),
            [first, ..] => Err(bad_input!(
                "{label} has several probes ({}); name one, as in {label}:{}",
                excerpt(&join(roots.iter().map(|item| &item.name), ", ")),
                first.name
            )),
        }
    }

    pub fn error_at(&self, token: &WgslToken, message: &str) -> Error {
        self.error(token.span.clone(), message)
    }

    /// `FILE:LINE:COLUMN: message`, above the line with the place marked.
    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        if span.is_empty() {
            return bad_input!("{}: {message}", self.label);
        }
        let start = self.text[..span.start].rfind('\n').map_or(0, |at| at + 1);
        let line = self.text[start..].lines().next().unwrap_or_default();
        let row = self.text[..start].matches('\n').count() + 1;
        let column = self.text[start..span.start].chars().count() + 1;
        let mark =
            AnnotationKind::Primary.span(span.start - start..line.len().min(span.end - start));
        let snippet = Snippet::source(line).line_start(row).annotation(mark);
        let group = Group::with_level(Level::ERROR).element(snippet);
        let shown = Renderer::plain().term_width(78).render(&[group]);
        bad_input!("{}:{row}:{column}: {message}\n{shown}", self.label)
    }
}

impl Item {
    pub fn is_function(&self) -> bool {
        self.tokens[0].is("fn")
    }

    /// Its tokens, attributes and all.
    pub fn whole(&self) -> &[WgslToken] {
        self.attributed.as_ref().unwrap_or(&self.tokens)
    }

    pub fn is_entry_point(&self) -> bool {
        self.whole().windows(2).any(|pair| {
            pair[0].is("@") && ["compute", "fragment", "vertex"].contains(&&*pair[1].text)
        })
    }

    pub fn is_variable(&self) -> bool {
        self.tokens[0].is("var") || self.tokens[0].is("override")
    }

    pub fn is_type(&self) -> bool {
        self.tokens[0].is("alias") || self.tokens[0].is("struct")
    }

    /// Whether its name marks it as no probe.
    pub fn is_helper(&self) -> bool {
        self.name.starts_with('_')
    }

    fn returns(&self) -> bool {
        self.tokens.iter().take_while(|token| !token.is("{")).any(|token| token.is("-"))
    }

    /// The place of its name.
    pub fn span(&self) -> Range<usize> {
        self.tokens[declared_name(&self.tokens, 0)].span.clone()
    }

    /// A function that tests a builtin cannot have its name, so a last underscore is dropped.
    pub fn probe_name(&self) -> &str {
        self.name.strip_suffix('_').unwrap_or(&self.name)
    }

    /// The names in it that are not its operands, variables or members.
    pub fn mentions(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter(|token| token.binding == Binding::Outer).map(|token| &*token.text)
    }

    /// Itself first, and then each declaration that it needs, however indirectly.
    pub fn with_all_it_uses<'a>(
        &'a self,
        named: impl Fn(&str) -> Option<&'a Self>,
    ) -> Vec<&'a Self> {
        let mut used = vec![];
        let mut wanted = vec![self];
        let mut seen = HashSet::from([&*self.name]);
        while let Some(item) = wanted.pop() {
            wanted.extend(item.mentions().filter(|name| seen.insert(name)).filter_map(&named));
            used.push(item);
        }
        used
    }

    /// What follows `@key` on each line of the doc comment that starts with it.
    pub fn notes<'a>(&'a self, key: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
        let lines = self.doc.iter().map(|line| line.split_whitespace().collect::<Vec<_>>());
        lines.filter(move |words| words.first() == Some(&key)).map(|words| words[1..].into())
    }
}
