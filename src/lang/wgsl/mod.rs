//! Reads WGSL into the IR, and writes the IR as WGSL.
//!
//! A file is cut into tokens (`token`, `directives`) and declarations (`source`, `scope`), and a
//! function takes only those that it uses (`unit`). naga parses them with their floats masked, so
//! that none of its folding reaches the reference (`masked`, `parse`), and `lower` turns naga's IR
//! into ours.
//!
//! A function of scalars and vectors with no statement but `let` is spelt again from its
//! instructions (`write`). Any other reaches the compiler as the user's text, in a
//! [`WrappedFunction`].

mod bare_expression;
mod directives;
mod entry_point;
mod includes;
mod limits;
mod lower;
mod masked;
mod parse;
mod prelude;
mod scope;
mod source;
mod token;
mod translate;
mod unit;
mod wrapper;
mod write;

pub use bare_expression::file_of_expression;
pub use entry_point::{entry_point_as_spirv, spirv_as_wgsl};
pub use includes::with_includes;
pub use lower::{STEP_LIMIT, literal_bits};
pub use source::{Item, SourceFile};
pub use token::{TokenClass, on_one_line, tokenize};
pub use translate::translate;
pub use wrapper::{FEW_PARTS, Statements, WrappedFunction};
pub use write::{definition, directives, expression, name_of};

use crate::error::Result;
use crate::float::Type;
use crate::ir::{Function, Op, Opcode, Param};
use lower::{Coverage, Problem, Unrolled};
use masked::MaskedUnit;
use parse::MaskedText;
use std::sync::Arc;
use unit::{TranslationUnit, unprefixed};
use wrapper::Wrapper;

/// A function that unrolls to more is walked anew for each case.
pub const MOST_INSTRUCTIONS: usize = 4096;
const MOST_PLAIN_OPERANDS: usize = 8;
const MOST_OPERAND_LANES: usize = 16_384;

/// The most that a function's statements do, as far as its text tells.
fn statements_of(unit: &TranslationUnit, module: &naga::Module) -> Statements {
    let mentions = |keywords: &[&str]| {
        let mut tokens = unit.items.iter().flat_map(|item| &item.tokens);
        tokens.any(|token| keywords.contains(&&*token.text))
    };
    let is_matrix = |(_, ty): (_, &naga::Type)| matches!(ty.inner, naga::TypeInner::Matrix { .. });
    let keywords = ["var", "override", "loop", "for", "while", "switch", "struct", "array", "ptr"];
    // `v[0]` alone is a lane like `v.x`.
    let mut expressions =
        module.functions.iter().flat_map(|(_, function)| function.expressions.iter());
    let is_indexed = expressions.any(|(_, made)| matches!(made, naga::Expression::Access { .. }));
    if mentions(&keywords) || module.types.iter().any(is_matrix) || is_indexed {
        Statements::FixedLoops
    } else if mentions(&["if"]) {
        Statements::Branches
    } else {
        Statements::Lets
    }
}

/// One part of a function's results.
pub struct Lowered {
    pub params: Vec<Param>,
    pub body: Function,
    /// `None` if its instructions say all that its text does.
    pub text: Option<WrappedFunction>,
}

/// Each part of the results of the function `entry`, with `T` standing for `ty`.
pub fn lower(source: &SourceFile, entry: &Item, ty: Type) -> Result<Vec<Lowered>> {
    let flagged = source.with_flags_for(entry);
    let source = flagged.as_ref().unwrap_or(source);
    let entry = source.item(&entry.name).unwrap_or(entry);
    let unit = TranslationUnit::new(source, entry, ty)?;
    let (parsed, module, info) = MaskedText::new(MaskedUnit::new(&unit)?)?;
    let mut statements = statements_of(&unit, &module);
    let mut masked = parsed.masked_module(module);
    let refuse = |why: &str| source.error(entry.span(), why);
    let explain = |problem| match problem {
        Problem::Unavailable(span, why) => parsed.error(span, &why),
        Problem::TooLong => {
            refuse(&format!("with its calls inlined, this is over the limit of {STEP_LIMIT} steps"))
        }
    };

    let Unrolled { params, written, .. } = masked.walk(&[], Coverage::Sketch).map_err(explain)?;
    masked.written = written;
    let lanes: usize = params.iter().map(|param| param.ty.lanes).sum();
    if lanes > MOST_OPERAND_LANES {
        let why = format!("this reads {lanes} numbers, over the limit of {MOST_OPERAND_LANES}");
        return Err(refuse(&why));
    }
    let is_flattened = entry.notes("@flatten").next().is_some();
    // The compiler gets a loop as it is written, so only the step limit bears on that.
    let may_be_long = statements >= Statements::FixedLoops && !is_flattened;
    let fits = |all: &Unrolled| {
        let size = |result| all.function.returning(&[result]).instructions.len();
        may_be_long || all.results.iter().all(|&(result, _)| size(result) <= MOST_INSTRUCTIONS)
    };
    let whole = masked.walk(&params, Coverage::AllCases).ok().filter(fits);
    let is_unrolled = whole.is_some();
    let unrolled = whole.map_or_else(|| masked.walk(&params, Coverage::Sketch), Ok);
    let unrolled = Unrolled { params, ..unrolled.map_err(explain)? };
    if unrolled.params.len() > MOST_PLAIN_OPERANDS
        || unrolled.results.len() > 1
        || unrolled.function[unrolled.results[0].0].ty.lanes > 4
    {
        statements = Statements::FixedLoops;
    }
    if !is_unrolled {
        if statements < Statements::FixedLoops || is_flattened {
            return Err(refuse(&format!(
                "this is over the limit of {MOST_INSTRUCTIONS} operations; split it into smaller probes"
            )));
        }
        statements = Statements::OpenLoops;
    }

    let masked = Arc::new(masked);
    let wrapper = Wrapper::new(&unit, &masked, &info);
    let mut parts = vec![];
    for (part, &(result, _)) in unrolled.results.iter().enumerate() {
        let mut body = unrolled.function.returning(&[result]);
        if !is_unrolled {
            body = unrolled.function.clone();
            let last = &unrolled.function[result];
            body.results = vec![body.push_like(last, last.args.clone())];
        }
        // What only the prelude can spell has no text, so its branches become selects.
        let has_text = !body.ops().any(Op::is_in_prelude);
        let wrap = || wrapper.wrap(&unrolled, part, statements);
        let mut text = None;
        if statements == Statements::Lets || is_flattened || (is_unrolled && !has_text) {
            flatten(&mut body);
            if has_text && !is_flattened && unrolled.has_constant_expression {
                text = wrap().ok();
            }
        } else if !has_text {
            return Err(refuse(
                "LLVM's and the subgroup operations cannot stand in a loop whose length is not fixed",
            ));
        } else {
            match wrap() {
                Ok(wrapped) => text = Some(wrapped),
                // naga refuses to fold some constants, such as `1f / 0f`, which only our writer hides.
                Err(_) if statements == Statements::Branches => flatten(&mut body),
                Err(why) => return Err(refuse(&refusal(&why))),
            }
        }
        if is_unrolled {
            check_constants(source, &body)?;
        }
        parts.push(Lowered { params: unrolled.params.clone(), body, text });
    }
    Ok(parts)
}

/// What the user is told when naga refuses the wrapped text.
fn refusal(why: &str) -> String {
    if why.contains("Abstract types may only") {
        return "naga cannot fold some builtin here whose numbers all lack a suffix; write one of them as in `1.0f`".into();
    }
    format!("naga refuses this as it is written: {}", unprefixed(why))
}

/// Turns the function's branches into selects, of which both arms are computed.
fn flatten(body: &mut Function) {
    for branch in body.instructions.iter_mut().filter(|made| made.op() == Some(Op::Branch)) {
        branch.opcode = Opcode::Apply(Op::Select);
    }
}

fn check_constants(source: &SourceFile, body: &Function) -> Result<()> {
    for constant in &body.instructions {
        if let (Opcode::Constant(bits), Some(format)) = (constant.opcode, constant.to().format())
            && !format.is_finite(bits)
        {
            let why = format!("a constant on line {} is not a finite {format}", constant.line);
            return Err(source.error(0..0, &why));
        }
    }
    Ok(())
}
