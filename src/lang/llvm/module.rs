//! Cuts a file into its function definitions, each rewritten to need nothing else of the file.
//!
//! Attribute groups, named types, scalar constants and `!fpmath` are written out in place. The
//! functions, constants and library declarations that it uses follow it. Other
//! metadata only gives a compiler more to assume, and is left out. So are comments, and with them
//! every `RUN:` line.

use super::library::LibraryFunction;
use super::text::FNUZ_ATTRIBUTE;
use super::token::{Token, TokenKind, after_closing, tokenize};
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

/// Generated tests are mostly comments, and run to megabytes.
pub const FILE_LIMIT: u64 = 32 << 20;

/// In a function, with all that it calls.
pub const MOST_TOKENS: usize = 100_000;

/// Types that hold each other many times over would otherwise fill the memory.
const DEEPEST_TYPE: usize = 8;
const LONGEST_EXPANSION: usize = 1 << 21;

#[derive(Clone, Debug)]
pub struct Definition {
    /// A second one of the same name is `NAME~2`.
    pub name: String,

    /// It, and then what it uses of the file.
    pub text: String,
}

impl Definition {
    /// Says in the text that its 8-bit floats are gfx942's, if it has any.
    pub fn mark_fnuz(&mut self) {
        let tokens = tokenize(&self.text);
        let converts = globals(&tokens).any(|name| {
            name.starts_with("llvm.amdgcn.cvt") && (name.contains("fp8") || name.contains("bf8"))
        });
        let name =
            tokens.iter().position(|token| token.kind == TokenKind::Global).filter(|_| converts);
        // Attributes that are strings may come last.
        let body = name.and_then(|name| {
            tokens[after_closing(&tokens, name + 1)?..].iter().find(|token| token.is("{"))
        });
        if let Some(at) = body.map(|body| body.span.start) {
            self.text.insert_str(at, &format!("\"{FNUZ_ATTRIBUTE}\" "));
        }
    }
}

#[derive(Default)]
struct ModuleTables<'a> {
    text: &'a str,
    /// What stands between the braces of each `attributes #N` and each `!N`.
    groups: HashMap<&'a str, &'a [Token<'a>]>,
    nodes: HashMap<&'a str, &'a [Token<'a>]>,
    /// The structure that each named type stands for, with its braces.
    types: HashMap<&'a str, &'a [Token<'a>]>,
    /// The type and value of each constant global that is one number.
    constants: HashMap<&'a str, [&'a str; 2]>,
    /// For every constant global, a name that follows from its contents, and its definition under that name.
    tables: HashMap<&'a str, (String, String)>,
    declarations: HashMap<&'a str, &'a [Token<'a>]>,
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
            if let Some(length) = self.constant_load(&tokens[at..], out) {
                (at, end) = (at + length, tokens[at + length - 1].span.end);
                continue;
            }
            let group =
                if token.kind == TokenKind::Group { self.groups.get(token.text) } else { None };
            match group {
                Some(group) => Self { text: self.text, ..Self::default() }.copy(group, out),
                // LLVM takes a group that is never defined for an empty one.
                None if token.kind == TokenKind::Group => {}
                None if let Some((name, _)) =
                    self.tables.get(token.text).filter(|_| token.kind == TokenKind::Global) =>
                {
                    *out += name
                }
                None if stands_for_type(tokens, at) => self.spell(token, 0, out),
                None => *out += &self.text[token.span.clone()],
            }
            (at, end) = (at + 1, token.span.end);
        }
    }

    /// Writes a token, or the structure that it names. A name that is left is refused later.
    fn spell(&self, token: &Token, depth: usize, out: &mut String) {
        let may_expand =
            token.kind == TokenKind::Local && depth < DEEPEST_TYPE && out.len() < LONGEST_EXPANSION;
        let Some(members) = may_expand.then(|| self.types.get(token.text)).flatten() else {
            return *out += &self.text[token.span.clone()];
        };
        for (at, member) in members.iter().enumerate() {
            if at > 0 && member.span.start > members[at - 1].span.end {
                out.push(' ');
            }
            self.spell(member, depth + 1, out);
        }
    }

    /// A constant's new name and definition, from what follows its name. Functions of many files share a module.
    fn table(&self, line: &[Token]) -> Option<(String, String)> {
        let start = initialiser(line)?;
        let is_space = |token: &Token| token.is("addrspace");
        let space = line[..start].iter().position(is_space).unwrap_or(start);
        // Of what follows the value, only the alignment is kept.
        let is_extra = |pair: &[Token]| {
            pair[0].is(",")
                && (pair[1].is("comdat")
                    || pair[1].is("section")
                    || pair[1].is("align")
                    || pair[1].kind == TokenKind::Metadata)
        };
        let end = line.windows(2).position(is_extra).unwrap_or(line.len());
        let alignment = line[end..].windows(2).find(|pair| pair[0].is("align"));
        let mut text = String::new();
        self.copy(line.get(space..end)?, &mut text);
        text += &alignment.map_or(String::new(), |pair| format!(", align {}", pair[1].text));
        let name = format!("@constant.{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
        let definition = format!("{name} = internal unnamed_addr {text}");
        Some((name, definition))
    }

    /// If the tokens start with a load of a scalar constant, how many that takes. Its value is written out.
    fn constant_load(&self, tokens: &[Token], out: &mut String) -> Option<usize> {
        tokens[0].is("load").then_some(())?;
        // `load T, ptr @name`, or the same with an address space.
        let name = tokens.iter().take(9).position(|token| token.kind == TokenKind::Global)?;
        let [ty, value] = self.constants.get(tokens[name].text)?;
        let is_direct = (name == 4 || (name == 8 && tokens[4].is("addrspace")))
            && tokens[1].is(ty)
            && tokens[3].is("ptr");
        is_direct.then(|| {
            *out += &format!("bitcast {ty} {value} to {ty}");
            let is_aligned = tokens.get(name + 2).is_some_and(|token| token.is("align"));
            (name + if is_aligned { 4 } else { 1 }).min(tokens.len())
        })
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

/// Whether the name at this place is a type's, since a value may have the same one. A type comes
/// before a value, or after the keyword of an instruction on memory.
fn stands_for_type(tokens: &[Token], at: usize) -> bool {
    let is_any = |token: &Token, words: &str| words.split(' ').any(|word| token.is(word));
    let is_value = |token: &Token| {
        matches!(token.kind, TokenKind::Local | TokenKind::Global)
            || is_any(token, "undef poison zeroinitializer {")
    };
    let is_in_brackets = at >= 2
        && tokens[at - 1].is("(")
        && is_any(&tokens[at - 2], "sret byval byref elementtype inbounds nuw getelementptr");
    let is_parameter =
        |next: &Token| is_any(next, "noundef inreg addrspace *") && !next.starts_line;
    tokens[at].kind == TokenKind::Local
        && (is_in_brackets
            || tokens.get(at + 1).is_some_and(is_parameter)
            || tokens.get(at + 1).is_some_and(|next| !next.starts_line && is_value(next))
            || tokens[..at].last().is_some_and(|before| {
                is_any(before, "phi alloca load getelementptr inbounds nuw nusw x constant")
            }))
}

/// If the tokens start with a debug record or a choice of chip, how many that takes. `--device`
/// chooses the chip, for the compiler and the emulator alike.
fn left_out(tokens: &[Token]) -> Option<usize> {
    match (tokens[0].kind, tokens[0].text) {
        (TokenKind::Text, "target-cpu" | "target-features") => Some(3),
        (TokenKind::Word, "comdat") if tokens.get(1).is_some_and(|next| next.is("(")) => {
            after_closing(tokens, 1)
        }
        (TokenKind::Word, "comdat") => Some(1),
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
    let mut file = ModuleTables { text, ..ModuleTables::default() };
    let mut at = 0;
    let (mut found, mut globals_lines) = (vec![], vec![]);
    while let Some(token) = tokens.get(at) {
        let is = |ahead: usize, text| tokens.get(at + ahead).is_some_and(|token| token.is(text));
        let open = if token.kind == TokenKind::Metadata { 3 } else { 2 };
        if token.is("define") {
            let end = end_of_definition(&tokens, at);
            found.push(&tokens[at..end]);
            at = end;
        } else if token.kind == TokenKind::Local
            && is(1, "=")
            && is(2, "type")
            && (is(3, "{") || is(3, "<"))
        {
            let is_packed = usize::from(is(3, "<"));
            let end = after_closing(&tokens, at + 3 + is_packed)
                .map_or(tokens.len(), |end| tokens.len().min(end + is_packed));
            file.types.insert(token.text, &tokens[at + 3..end]);
            at = end;
        } else if token.kind == TokenKind::Global && token.starts_line && is(1, "=") {
            let line = line_of(&tokens[at..]);
            file.constants.extend(scalar_constant(line).map(|constant| (token.text, constant)));
            globals_lines.push(line);
            at += line.len();
        } else if token.is("declare") {
            let line = line_of(&tokens[at..]);
            let name = name_of(line);
            file.declarations.extend(LibraryFunction::of_symbol(name).map(|_| (name, line)));
            at += 1;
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

    file.tables =
        globals_lines.iter().filter_map(|line| Some((line[0].text, file.table(line)?))).collect();
    let mut places = HashMap::<_, Vec<_>>::new();
    found.retain(|tokens| globals(tokens).next().is_some());
    for (at, tokens) in found.iter().enumerate() {
        places.entry(name_of(tokens)).or_default().push(at);
    }
    let define = |(at, tokens): (usize, &&[Token<'a>])| {
        // A test that holds several modules may use a name again.
        let name = name_of(tokens);
        let number = places[name].partition_point(|&other| other <= at);
        let name = if number == 1 { name.into() } else { format!("{name}~{number}") };
        let mut text = String::new();
        let included = with_callees(at, &found, &places);
        for &function in &included {
            text += if text.is_empty() { "" } else { "\n" };
            file.copy(found[function], &mut text);
        }
        let used = included.iter().flat_map(|&function| globals(found[function]));
        for global in used.unique().filter(|global| !places.contains_key(global)) {
            if let Some((_, definition)) =
                file.tables.get(global).filter(|(name, _)| text.contains(name))
            {
                text += &format!("\n{definition}");
            } else if let Some(declaration) = file.declarations.get(global) {
                text.push('\n');
                file.copy(declaration, &mut text);
            }
        }
        Definition { name, text }
    };
    found.iter().enumerate().map(define).collect()
}

/// The tokens up to the end of the first one's line, or of a bracket that is open there.
fn line_of<'a>(tokens: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let mut depth = 0;
    let ends = |pair: &[Token]| {
        let count = |marks: [&str; 2]| i64::from(marks.iter().any(|mark| pair[0].is(mark)));
        depth += count(["[", "{"]) - count(["]", "}"]);
        pair[1].starts_line && (depth <= 0 || pair[1].is("define"))
    };
    &tokens[..tokens.windows(2).position(ends).map_or(tokens.len(), |last| last + 1)]
}

/// The place of `constant` in the definition of a global that is set in the file, and cannot change.
fn initialiser(line: &[Token]) -> Option<usize> {
    let start = line.iter().position(|token| token.is("constant"))?;
    (!line[..start]
        .iter()
        .any(|token| token.kind == TokenKind::Word && token.text.starts_with("extern")))
    .then_some(start)
}

/// The type and value of such a global, if it is one number.
fn scalar_constant<'a>(line: &[Token<'a>]) -> Option<[&'a str; 2]> {
    let start = initialiser(line)?;
    let [ty, value, rest @ ..] = &line[start + 1..] else { return None };
    let is_number = ty.kind == TokenKind::Word
        && !ty.is("ptr")
        && value.kind == TokenKind::Word
        && rest.first().is_none_or(|next| next.is(","));
    is_number.then_some([ty.text, value.text])
}

fn globals<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.iter().filter(|token| token.kind == TokenKind::Global).map(|token| token.text)
}

fn name_of<'a>(definition: &[Token<'a>]) -> &'a str {
    globals(definition).next().unwrap_or_default()
}

/// A definition's place among `all`, and then those of the functions that it calls at any depth.
fn with_callees(root: usize, all: &[&[Token]], places: &HashMap<&str, Vec<usize>>) -> Vec<usize> {
    let (mut included, mut names) = (vec![root], HashSet::from([name_of(all[root])]));
    let (mut next, mut size) = (0, 0);
    // What is over the limit is refused anyway.
    while let Some(&at) = included.get(next).filter(|_| size <= MOST_TOKENS) {
        for name in globals(all[at]).filter(|name| names.insert(name)) {
            let nearest = places
                .get(name)
                .and_then(|all| all.iter().min_by_key(|other| other.abs_diff(root)));
            included.extend(nearest);
        }
        (next, size) = (next + 1, size + all[at].len());
    }
    included.truncate(next);
    included
}
