//! Prepares the user's own text for the compiler, behind a function that takes the operands.

use super::lower::{Coverage, MaskedModule, RETURNED, Root, Unrolled, path_from};
use super::masked::RESULT;
use super::parse::{DIRECTIVES, parse_text, validate};
use super::source::Item;
use super::unit::{PREFIX, TranslationUnit};
use crate::float::{Scalar, Type};
use crate::ir::{Function, Opcode, Oracle, Param, ValueId};
use crate::lang::UserText;
use crate::vocabulary::Variant;
use crate::words::join;
use itertools::Itertools;
use naga::common::wgsl::{TryToWgsl, TypeContext};
use naga::{AddressSpace, valid::ModuleInfo};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The wrapper's name. No name of the user's starts with a digit.
const WRAPPER: &str = "0call";
/// A function with more parts than this is costly, since each part compiles all of it.
pub const FEW_PARTS: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrappedFunction {
    /// The user's declarations, and a function that takes the operands and calls the user's. Every
    /// name starts with a digest of the text, so that any two can share a shader.
    pub text: String,
    /// Of the function that takes the operands.
    pub name: String,
    /// The names of the operands that it takes.
    pub operands: Vec<String>,
    /// The places of the probe's other operands.
    pub unread: Vec<usize>,
    /// Every type that the text needs.
    pub scalars: BTreeSet<Scalar>,
    /// Which of how many parts of the function's results this is, from 0.
    pub part: usize,
    pub part_count: usize,
    pub statements: Statements,
    pub masked: Arc<MaskedModule>,
}

/// The most that a function's statements do.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Statements {
    /// Scalars and vectors, `let` and calls.
    Lets,
    /// With `if` too, it is still one expression that a front end can fold.
    Branches,
    /// Anything else that can be unrolled once for all cases.
    FixedLoops,
    /// A loop's length depends on the operands, so it is unrolled anew for each case.
    OpenLoops,
}

impl PartialEq for WrappedFunction {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// The type that holds a result: a scalar, a vector, or past four lanes an array.
fn result_type(ty: Type) -> String {
    if ty.lanes > 4 { format!("array<{}, {}>", ty.scalar, ty.lanes) } else { ty.wgsl() }
}

/// The operands that a part of the results is given. Where there are many parts, each gets only those
/// that it hangs on, and zeros for the rest. With all of them, compiling would grow as the square.
fn taken(unrolled: &Unrolled, result: ValueId, statements: Statements) -> Vec<Param> {
    if unrolled.results.len() <= FEW_PARTS || statements == Statements::OpenLoops {
        return unrolled.params.clone();
    }
    let body = unrolled.function.returning(&[result]);
    let read = body.instructions.iter().filter_map(|instruction| match instruction.opcode {
        Opcode::Input(input) => Some(Param::of_input(&unrolled.params, input).0),
        _ => None,
    });
    read.sorted().dedup().map(|at| unrolled.params[at].clone()).collect()
}

/// An item's tokens on the lines that they had.
fn print(unit: &TranslationUnit, item: &Item, text: &mut String) {
    let mut depth = 0;
    let mut line = item.tokens[0].line;
    for token in &item.tokens {
        depth -= usize::from(token.is("}"));
        if token.line > line {
            *text += &format!("\n{}", "    ".repeat(depth));
        } else if !token.is_joined && !text.is_empty() && !text.ends_with('\n') {
            text.push(' ');
        }
        *text += &unit.spelling(token);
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
            let length = if let naga::ArraySize::Constant(size) = size { size.get() } else { 1 };
            format!("array<{}, {length}>", private_type(module, base))
        }
        _ => module.to_ctx().type_to_string(ty),
    }
}

/// The declaration of a struct, if some member needs another type in a private variable.
fn private_struct(module: &naga::Module, name: &str) -> Option<String> {
    let (_, ty) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name))?;
    let naga::TypeInner::Struct { members, .. } = &ty.inner else { return None };
    let is_changed = |ty| private_type(module, ty) != module.to_ctx().type_to_string(ty);
    let declared = members.iter().map(|naga::StructMember { name, ty, .. }| {
        format!("{}: {}", name.as_deref().unwrap_or_default(), private_type(module, *ty))
    });
    let is_needed = members.iter().any(|member| is_changed(member.ty));
    is_needed.then(|| format!("struct {name} {{ {} }}\n", join(declared, ", ")))
}

/// A function's declarations, from which each part of its results gets a [`WrappedFunction`].
pub struct Wrapper<'a> {
    masked: &'a Arc<MaskedModule>,
    roots: Vec<Root>,
    declarations: String,
}

impl<'a> Wrapper<'a> {
    pub fn new(unit: &TranslationUnit, masked: &'a Arc<MaskedModule>, info: &ModuleInfo) -> Self {
        let (module, roots) = (masked.module(), masked.roots());
        let mut declarations = String::new();
        for item in unit.items.iter().rev() {
            let name = format!("{PREFIX}{}", item.name);
            match roots.iter().find(|root| root.variable() == name) {
                // Whatever a variable's address space was, each case now brings its value.
                Some(root) if item.is_variable() => {
                    declarations +=
                        &format!("var<private> {name}: {};\n", private_type(module, root.ty))
                }
                _ if let Some(changed) = private_struct(module, &name) => declarations += &changed,
                _ => print(unit, item, &mut declarations),
            }
        }
        // A bare expression is bound to a name, since its type was not known. Now it can be returned.
        let (handle, function) = masked.entry();
        if let Some((&bound, _)) =
            function.named_expressions.iter().find(|(_, name)| *name == RESULT)
        {
            let ty = module.to_ctx().type_resolution_to_string(&info[handle][bound].ty);
            let binding = format!("{{ let {RESULT} =");
            declarations = declarations.replace(&binding, &format!("-> {ty} {{ return"));
        }
        Self { masked, roots, declarations }
    }

    /// The function that takes `params`, calls the user's, and returns `lanes` as a `ty`.
    fn caller(&self, params: &[Param], lanes: &[String], ty: Type) -> String {
        let mut outer = String::new();
        let mut body = String::new();
        let mut arguments = vec![];
        for root in self.roots.iter().filter(|root| root.is_parameter) {
            let (name, ty) =
                (root.variable(), self.masked.module().to_ctx().type_to_string(root.ty));
            match root.pointer {
                Some(AddressSpace::Private) => outer += &format!("var<private> {name}: {ty};\n"),
                _ => body += &format!("    var {name}: {ty};\n"),
            }
            arguments.push(if root.pointer.is_some() { format!("&{name}") } else { name });
        }
        let mut operands = vec![];
        for (at, param) in params.iter().enumerate() {
            operands.push(format!("operand{at}: {}", param.ty.wgsl()));
            let within = |root: &Root| Some(root.variable() + path_from(&root.name, &param.name)?);
            if let Some(place) = self.roots.iter().find_map(within) {
                body += &format!("    {place} = operand{at};\n");
            }
        }
        // A call with no argument would be taken for an undefined operand.
        operands.extend(params.is_empty().then(|| "unused: u32".into()));
        let binding = match self.masked.entry().1.result {
            _ if lanes.iter().any(|lane| lane.starts_with(RETURNED)) => {
                &format!("let {RETURNED} = ")
            }
            Some(_) => "_ = ",
            None => "",
        };
        body += &format!("    {binding}{}({});\n", self.masked.entry, arguments.join(", "));
        let ty = result_type(ty);
        body += &format!("    return {ty}({});\n", lanes.join(", "));
        format!("{outer}fn {PREFIX}{WRAPPER}({}) -> {ty} {{\n{body}}}\n", operands.join(", "))
    }

    /// Fails with naga's complaint if it refuses the text as it stands.
    pub fn wrap(
        &self,
        unrolled: &Unrolled,
        part: usize,
        statements: Statements,
    ) -> Result<WrappedFunction, String> {
        let (result, lanes) = &unrolled.results[part];
        let params = taken(unrolled, *result, statements);
        let caller = self.caller(&params, lanes, unrolled.function[*result].ty);
        let text = format!("{}{caller}", self.declarations);
        let module = parse_text(&format!("{DIRECTIVES}{text}")).map_err(|(_, why)| why)?;
        validate(&module).map_err(|(_, why)| why)?;
        let scalars = module.types.iter().filter_map(|(_, ty)| ty.inner.scalar()?.try_to_wgsl());
        let prefix = format!("u{:08x}_", xxhash_rust::xxh3::xxh3_64(text.as_bytes()) >> 32);
        Ok(WrappedFunction {
            text: text.replace(PREFIX, &prefix),
            name: format!("{prefix}{WRAPPER}"),
            operands: params.iter().map(|param| param.name.clone()).collect(),
            unread: unrolled.params.iter().positions(|param| !params.contains(param)).collect(),
            scalars: scalars.filter_map(|name| name.parse().ok()).collect(),
            part,
            part_count: unrolled.results.len(),
            statements,
            masked: self.masked.clone(),
        })
    }
}

impl UserText for WrappedFunction {
    fn text(&self) -> &str {
        &self.text
    }

    fn part_count(&self) -> usize {
        self.part_count
    }

    fn scalars(&self) -> Vec<Scalar> {
        self.scalars.iter().copied().collect()
    }

    fn leaves_of(&self, name: &str, _: usize) -> Option<Vec<Param>> {
        self.masked.leaves_of(name)
    }

    fn defaults(&self, given: &dyn Fn(&str) -> Option<u64>) -> Vec<(String, Vec<u64>)> {
        self.masked.initial_values(given)
    }

    fn has_open_loop(&self) -> bool {
        self.statements == Statements::OpenLoops
    }

    fn lacks_variant(&self, variant: Variant, _: &Function) -> Option<&'static str> {
        match variant {
            _ if variant.constant_operand().is_some_and(|at| self.unread.contains(&at)) => {
                Some("this part of its results does not hang on that operand")
            }
            _ if self.statements <= Statements::Branches => None,
            Variant::Undef => Some("a loop or an index may go astray on an undefined operand"),
            _ => {
                variant.by_front_end().then_some("no front end folds a variable, a loop or a call")
            }
        }
    }

    fn unroll(&self, params: &[Param], oracle: &mut dyn Oracle) -> Option<Function> {
        let unrolled = self.masked.walk(params, Coverage::OneCase(oracle)).ok()?;
        let roots = [&[unrolled.results[self.part].0], &unrolled.decisions[..]].concat();
        let mut function = unrolled.function.returning(&roots);
        function.results.truncate(1);
        Some(function)
    }
}
