//! A function as the compiler gets it: the user's own text, behind a function that takes operands.

use super::assembly::{Assembly, PREFIX};
use super::lower::{Coverage, Meaning, Oracle, Output, Root, Unrolled};
use super::parse::{DIRECTIVES, parse_text, validate};
use super::shadow::RESULT;
use super::source::Item;
use crate::float::{Scalar, Type};
use crate::probe::Param;
use crate::words::join;
use naga::common::wgsl::{TryToWgsl, TypeContext};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Written {
    /// The user's declarations, and a function that takes the operands and calls the user's. Every
    /// name starts with a digest of the text, so that any two can share a shader.
    pub text: String,
    /// Of the function that takes the operands.
    pub name: String,
    /// The names of the operands that it takes.
    pub operands: Vec<String>,
    /// Every type that the text needs.
    pub scalars: BTreeSet<Scalar>,
    /// Which of how many parts of the function's results this is, from 0.
    pub part: usize,
    pub part_count: usize,
    /// Whether the probe's nodes give its value. If not, a loop's length depends on the operands.
    pub is_unrolled: bool,
    /// Whether it has only `let` and `if`, so that its nodes can be put to naga as one expression.
    pub is_expression: bool,
    pub meaning: Arc<Meaning>,
}

impl PartialEq for Written {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// The type that holds a result: a scalar, a vector, or past four lanes an array.
fn result_type(ty: Type) -> String {
    if ty.lanes > 4 { format!("array<{}, {}>", ty.scalar, ty.lanes) } else { ty.wgsl() }
}

/// An item's tokens on the lines that they had.
fn print(assembly: &Assembly, item: &Item, text: &mut String) {
    let mut depth = 0;
    let mut line = item.tokens[0].line;
    for token in &item.tokens {
        depth -= usize::from(token.is("}"));
        if token.line > line {
            *text += &format!("\n{}", "    ".repeat(depth));
        } else if !token.is_joined && !text.is_empty() && !text.ends_with('\n') {
            text.push(' ');
        }
        *text += &assembly.spelling(token);
        depth += usize::from(token.is("{"));
        line = line.max(token.line);
    }
    text.push('\n');
}

/// The type that stands for a buffer's in a private variable, which can hold neither an atomic nor
/// an array of unknown length. A function that reads one of those has been refused.
fn private_type(module: &naga::Module, ty: naga::Handle<naga::Type>) -> String {
    match module.types[ty].inner {
        naga::TypeInner::Atomic(_) => "u32".into(),
        naga::TypeInner::Array { base, size, .. } => {
            let length = if let naga::ArraySize::Constant(own) = size { own.get() } else { 1 };
            format!("array<{}, {length}>", private_type(module, base))
        }
        _ => module.to_ctx().type_to_string(ty),
    }
}

/// The declaration of a struct, if some member needs another type in a private variable.
fn private_struct(module: &naga::Module, item: &Item) -> Option<String> {
    let name = format!("{PREFIX}{}", item.name);
    let (_, ty) = module.types.iter().find(|(_, ty)| ty.name.as_ref() == Some(&name))?;
    let naga::TypeInner::Struct { members, .. } = &ty.inner else { return None };
    let is_kept = |own: &naga::StructMember| {
        private_type(module, own.ty) == module.to_ctx().type_to_string(own.ty)
    };
    if members.iter().all(is_kept) {
        return None;
    }
    let member = |own: &naga::StructMember| {
        format!("{}: {}", own.name.as_deref().unwrap_or_default(), private_type(module, own.ty))
    };
    Some(format!("struct {name} {{ {} }}\n", join(members.iter().map(member), ", ")))
}

/// A function's text, from which each part of its results gets a [`Written`].
pub struct Text<'a> {
    assembly: &'a Assembly<'a>,
    meaning: &'a Arc<Meaning>,
    roots: Vec<Root>,
    declarations: String,
}

impl<'a> Text<'a> {
    /// `returned` is the type of an expression, whose function declares none.
    pub fn new(
        assembly: &'a Assembly<'a>,
        meaning: &'a Arc<Meaning>,
        returned: Option<String>,
    ) -> Self {
        let mut text =
            Self { assembly, meaning, roots: meaning.roots(), declarations: String::new() };
        for item in assembly.items.iter().rev() {
            // Whatever a variable's address space was, each case now brings its own value.
            let is_variable = item.tokens[0].is("var") || item.tokens[0].is("override");
            match text
                .roots
                .iter()
                .find(|root| text.variable(root) == format!("{PREFIX}{}", item.name))
            {
                Some(root) if is_variable => {
                    text.declarations += &format!(
                        "var<private> {}: {};\n",
                        text.variable(root),
                        private_type(meaning.module(), root.ty)
                    )
                }
                _ if let Some(own) = private_struct(meaning.module(), item) => {
                    text.declarations += &own
                }
                _ => print(assembly, item, &mut text.declarations),
            }
        }
        if let Some(ty) = returned {
            let binding = format!("{{ let {RESULT} =");
            text.declarations = text.declarations.replace(&binding, &format!("-> {ty} {{ return"));
        }
        text
    }

    fn type_of(&self, root: &Root) -> String {
        self.meaning.module().to_ctx().type_to_string(root.ty)
    }

    /// The name of what holds a root in the caller.
    fn variable(&self, root: &Root) -> String {
        match root.is_parameter {
            true => format!("{PREFIX}0given_{}", root.name),
            false => root.declared(),
        }
    }

    fn caller(&self, name: &str, params: &[Param], outputs: &[Output], ty: Type) -> String {
        let mut outer = String::new();
        let mut body = String::new();
        let mut arguments = vec![];
        for root in self.roots.iter().filter(|root| root.is_parameter) {
            let declaration = format!("{}: {};\n", self.variable(root), self.type_of(root));
            match root.pointer {
                Some(naga::AddressSpace::Private) => {
                    outer += &format!("var<private> {declaration}")
                }
                _ => body += &format!("    var {declaration}"),
            }
            arguments.push(format!(
                "{}{}",
                if root.pointer.is_some() { "&" } else { "" },
                self.variable(root)
            ));
        }
        for (at, param) in params.iter().enumerate() {
            let within = |root: &Root| {
                let path = param.name.strip_prefix(&root.name)?;
                (path.is_empty() || path.starts_with(['.', '[']))
                    .then(|| self.variable(root) + path)
            };
            body.extend(
                self.roots
                    .iter()
                    .find_map(within)
                    .map(|place| format!("    {place} = operand{at};\n")),
            );
        }
        let returns = outputs.iter().any(|output| output.root.is_none());
        let binding = if returns {
            "let result = "
        } else if self.meaning.entry().1.result.is_some() {
            "_ = "
        } else {
            ""
        };
        body += &format!(
            "    {binding}{PREFIX}{}({});\n",
            self.assembly.items[0].name,
            arguments.join(", ")
        );
        let lane = |Output { root, path }: &Output| {
            root.map_or("result".into(), |at| self.variable(&self.roots[at])) + path
        };
        let operand = |(at, param): (usize, &Param)| format!("operand{at}: {}", param.ty.wgsl());
        // A call with no argument would be taken for an undefined operand.
        let operands = params
            .iter()
            .enumerate()
            .map(operand)
            .chain(params.is_empty().then(|| "unused: u32".into()));
        let ty = result_type(ty);
        format!(
            "{outer}fn {PREFIX}{name}({}) -> {ty} {{\n{body}    return {ty}({});\n}}\n",
            join(operands, ", "),
            join(outputs.iter().map(lane), ", ")
        )
    }

    /// Fails with naga's complaint if it refuses the text as it stands.
    pub fn written(&self, unrolled: &Unrolled, part: usize) -> Result<Written, String> {
        let (node, outputs) = &unrolled.results[part];
        let name = "0call";
        let caller = self.caller(name, &unrolled.params, outputs, unrolled.nodes[*node].ty);
        let text = format!("{}{caller}", self.declarations);
        let module = parse_text(&format!("{DIRECTIVES}{text}")).map_err(|(_, why)| why)?;
        validate(&module).map_err(|(_, why)| why)?;
        let scalars = module
            .types
            .iter()
            .filter_map(|(_, ty)| ty.inner.scalar()?.try_to_wgsl()?.parse().ok());
        let digest = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        let prefix = format!("u{:08x}_", digest >> 32);
        Ok(Written {
            text: text.replace(PREFIX, &prefix),
            name: format!("{prefix}{name}"),
            operands: unrolled.params.iter().map(|param| param.name.clone()).collect(),
            scalars: scalars.collect(),
            part,
            part_count: unrolled.results.len(),
            is_unrolled: true,
            is_expression: false,
            meaning: self.meaning.clone(),
        })
    }
}

impl Written {
    /// The steps of the one case that the oracle knows. `None` if they are over the step limit.
    pub fn unroll(&self, params: &[Param], oracle: &mut dyn Oracle) -> Option<Unrolled> {
        self.meaning.walk(Some(params), Coverage::OneCase(oracle)).ok()
    }
}
