//! WGSL as users write it, from text to probes.
//!
//! A file is cut into declarations, and a function takes only those that it uses. naga parses them
//! with their floats hidden, so none of its folding reaches the reference. A function of scalars and
//! vectors with no statement but `let` is printed again from its nodes. Any other reaches the
//! compiler as it was written.

mod assembly;
mod directives;
mod limits;
mod lower;
mod parse;
mod prelude;
mod scope;
mod shadow;
mod source;
mod token;
mod written;

pub use limits::{DEEPEST_NESTING, check_shape};
pub use lower::{Oracle, STEP_LIMIT, Unrolled, literal_bits};
pub use prelude::prelude;
pub use shadow::RESULT;
pub use source::{Item, Source};
pub use token::{Token, TokenKind, added, on_one_line, tokenize};
pub use written::Written;

use super::expression::needed;
use super::{NodeKind, Op, Probe};
use crate::error::Result;
use crate::float::Type;
use assembly::{Assembly, unprefixed};
use lower::{Coverage, Meaning, Problem};
use naga::common::wgsl::TypeContext;
use parse::Parsed;
use shadow::Shadow;
use std::sync::Arc;
use written::Text;

/// A function that unrolls to more is walked anew for each case.
const MOST_NODES: usize = 4096;
const MOST_PLAIN_OPERANDS: usize = 8;
const MOST_OPERAND_LANES: usize = 1024;

/// How much of WGSL a function uses.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Breadth {
    /// Scalars and vectors, `let` and calls.
    StraightLine,
    /// Also `if`.
    Branches,
    Everything,
}

fn breadth(assembly: &Assembly, module: &naga::Module) -> Breadth {
    let mentions = |keywords: &[&str]| {
        let mut tokens = assembly.items.iter().flat_map(|item| &item.tokens);
        tokens.any(|token| keywords.contains(&&*token.text))
    };
    let is_matrix = |(_, ty): (_, &naga::Type)| matches!(ty.inner, naga::TypeInner::Matrix { .. });
    let keywords = ["var", "override", "loop", "for", "while", "switch", "struct", "array", "ptr"];
    // `v[0]` alone is a lane like `v.x`.
    let is_indexed = |(_, function): (_, &naga::Function)| {
        function.expressions.iter().any(|(_, own)| matches!(own, naga::Expression::Access { .. }))
    };
    if mentions(&keywords)
        || module.types.iter().any(is_matrix)
        || module.functions.iter().any(is_indexed)
    {
        Breadth::Everything
    } else if mentions(&["if"]) {
        Breadth::Branches
    } else {
        Breadth::StraightLine
    }
}

/// A probe for each part of the results of the function `entry`, with `T` standing for `ty`.
pub fn parse(source: &Source, entry: &Item, ty: Type) -> Result<Vec<Probe>> {
    let flagged = source.with_flags_for(entry);
    let source = flagged.as_ref().unwrap_or(source);
    let entry = source.item(&entry.name).unwrap_or(entry);
    let assembly = Assembly::new(source, entry, ty)?;
    let (parsed, module, info) = Parsed::new(Shadow::new(&assembly)?)?;
    let mut breadth = breadth(&assembly, &module);
    let mut meaning = parsed.meaning(module);
    let is_namesake = |item: &&Item| Op::of_prelude(&item.name).is_some();
    meaning.namesakes =
        source.functions().filter(is_namesake).map(|item| item.name.clone()).collect();
    let meaning = Arc::new(meaning);
    let refuse = |why: &str| source.error(entry.span(), why);
    let explain = |problem| match problem {
        Problem::Unavailable(span, why) => parsed.error(span, &why),
        Problem::TooLong => {
            refuse(&format!("with its calls inlined, this is over the limit of {STEP_LIMIT} steps"))
        }
    };

    let params = meaning.walk(None, Coverage::Sketch).map_err(explain)?.params;
    let lanes: usize = params.iter().map(|param| param.ty.lanes).sum();
    if lanes > MOST_OPERAND_LANES {
        return Err(refuse(&format!(
            "this reads {lanes} numbers, over the limit of {MOST_OPERAND_LANES}"
        )));
    }
    let fits = |all: &Unrolled| {
        all.results.iter().all(|&(result, _)| needed(&all.nodes, &[result]).0.len() <= MOST_NODES)
    };
    let whole = meaning.walk(Some(&params), Coverage::AllCases).ok().filter(fits);
    let is_unrolled = whole.is_some();
    let mut unrolled =
        whole.map_or_else(|| meaning.walk(Some(&params), Coverage::Sketch), Ok).map_err(explain)?;
    if params.len() > MOST_PLAIN_OPERANDS
        || unrolled.results.len() > 1
        || unrolled.nodes[unrolled.results[0].0].ty.lanes > 4
    {
        breadth = Breadth::Everything;
    }
    unrolled.params = params;
    let is_flattened = entry.notes("@flatten").next().is_some();
    if !is_unrolled && (breadth < Breadth::Everything || is_flattened) {
        return Err(refuse(&format!(
            "this is over the limit of {MOST_NODES} operations; split it into smaller probes"
        )));
    }

    let text = Text::new(&assembly, &meaning, expression_type(&meaning, &info));
    let mut probes = vec![];
    for (part, &(result, _)) in unrolled.results.iter().enumerate() {
        let nodes = match is_unrolled {
            true => needed(&unrolled.nodes, &[result]).0,
            false => [&unrolled.nodes[..], &unrolled.nodes[result..=result]].concat(),
        };
        let mut probe = Probe::new(entry.probe_name(), ty, unrolled.params.clone(), nodes);
        // What only the prelude can spell has no text of its own, so its branches become selects.
        let has_text = !probe.needs_llvm() && !probe.needs_subgroups();
        if breadth == Breadth::StraightLine || is_flattened || (is_unrolled && !has_text) {
            flatten(&mut probe);
            if has_text && !is_flattened && unrolled.has_constant_expression {
                let written = text.written(&unrolled, part).ok();
                probe.verbatim = written.map(|text| Written { is_expression: true, ..text }.into());
            }
        } else if !has_text {
            return Err(refuse(
                "LLVM's and the subgroup operations cannot stand in a loop whose length is not fixed",
            ));
        } else {
            match text.written(&unrolled, part) {
                Ok(written) => {
                    let is_expression = breadth == Breadth::Branches;
                    probe.written = Some(Written { is_unrolled, is_expression, ..written }.into());
                }
                // naga refuses to fold some constants, such as `1f / 0f`, which only nodes can hide.
                Err(_) if breadth == Breadth::Branches => flatten(&mut probe),
                Err(why) if why.contains("Abstract types may only") => {
                    return Err(refuse(
                        "naga cannot fold some builtin here whose numbers all lack a suffix; write one of them as in `1.0f`",
                    ));
                }
                Err(why) => {
                    return Err(refuse(&format!(
                        "naga refuses this as it is written: {}",
                        unprefixed(&why)
                    )));
                }
            }
        }
        check_constants(source, &probe)?;
        probes.push(probe);
    }
    Ok(probes)
}

/// Turns the function's branches into selects, of which both arms are computed.
fn flatten(probe: &mut Probe) {
    for node in probe.nodes.iter_mut().filter(|node| node.kind == NodeKind::Apply(Op::Branch)) {
        node.kind = NodeKind::Apply(Op::Select);
    }
}

/// The type of a bare expression, which is bound to a name and not returned.
fn expression_type(meaning: &Meaning, info: &naga::valid::ModuleInfo) -> Option<String> {
    let (handle, function) = meaning.entry();
    let (&bound, _) = function.named_expressions.iter().find(|(_, name)| *name == RESULT)?;
    Some(meaning.module().to_ctx().type_resolution_to_string(&info[handle][bound].ty))
}

fn check_constants(source: &Source, probe: &Probe) -> Result<()> {
    for node in &probe.nodes {
        if let (NodeKind::Constant(bits), Some(format)) = (&node.kind, node.ty.scalar.format())
            && !format.is_finite(*bits)
            && !probe.follows_each_case()
        {
            return Err(source.error(
                0..0,
                &format!("a constant on line {} is not a finite {format}", node.line),
            ));
        }
    }
    Ok(())
}
