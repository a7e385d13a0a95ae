//! From naga's IR to a probe's nodes: calls are inlined and branches become selects.

mod expressions;

use super::{Node, NodeKind, Op, Param, Spelling};
use crate::float::{Scalar, Type, Value};
use expressions::structure;
use naga::common::wgsl::TryToWgsl;
use naga::{Expression, Handle, Span, Statement};
use std::collections::HashMap;

const MOST_NODES: usize = 4096;
/// Counts inlined calls too, which can double at every level.
const MOST_WORK: usize = 100_000;
const DEEPEST_CALL: usize = 32;

/// The name under which a bare expression is bound, since its type is not known beforehand.
pub const RESULT: &str = "fc_result";

/// Tells a literal that was written from one that naga computed.
pub trait Literals {
    /// The constant that a call to `function` stands for, if it stands for one.
    fn hidden(&self, function: &str) -> Option<Result<Value, String>>;
    /// Whether the user wrote a function, whatever the prelude has under its name.
    fn is_users(&self, function: &str) -> bool;
    /// Our own reading of the literal at `span`, or `None` if naga's folder made it.
    fn vouch(&self, span: Span, scalar: Scalar, bits: u64) -> Option<(Scalar, u64)>;
}

pub enum Problem {
    Unsupported(Span, String),
    Folded(Vec<(Span, Scalar)>),
}

type Lowered<T> = Result<T, Problem>;

fn unsupported<T>(span: Span, what: &str) -> Lowered<T> {
    Err(Problem::Unsupported(span, what.into()))
}

struct Lowering<'a> {
    module: &'a naga::Module,
    literals: &'a dyn Literals,
    nodes: Vec<Node>,
    folded: Vec<(Span, Scalar)>,
    work: usize,
    depth: usize,
}

/// One call of one function.
#[derive(Default)]
struct Frame {
    arguments: Vec<usize>,
    values: HashMap<Handle<Expression>, usize>,
    /// naga turns `&&` and `||` into stores to unnamed variables.
    locals: HashMap<Handle<naga::LocalVariable>, usize>,
    /// Each `return`, with the condition under which it is reached.
    returns: Vec<(Option<usize>, usize)>,
}

/// The type and bits of a literal of one of the types that probes have.
pub fn literal_bits(literal: naga::Literal) -> Option<(Scalar, u64)> {
    Some(match literal {
        naga::Literal::F16(value) => (Scalar::F16, value.to_bits().into()),
        naga::Literal::F32(value) => (Scalar::F32, value.to_bits().into()),
        naga::Literal::F64(value) => (Scalar::F64, value.to_bits()),
        naga::Literal::I32(value) => (Scalar::I32, (value as u32).into()),
        naga::Literal::U32(value) => (Scalar::U32, value.into()),
        naga::Literal::U64(value) => (Scalar::U64, value),
        naga::Literal::Bool(value) => (Scalar::Bool, value.into()),
        _ => return None,
    })
}

const TYPES: &str =
    "a probe can use only scalars and vectors of f16, f32, f64, i32, u32, u64 and bool";

fn scalar_of(scalar: naga::Scalar, span: Span) -> Lowered<Scalar> {
    scalar
        .try_to_wgsl()
        .and_then(|name| name.parse().ok())
        .map_or_else(|| unsupported(span, TYPES), Ok)
}

pub fn lower(
    module: &naga::Module,
    entry: &str,
    literals: &dyn Literals,
) -> Lowered<(Vec<Param>, Vec<Node>)> {
    let Some((handle, function)) =
        module.functions.iter().find(|(_, f)| f.name.as_deref() == Some(entry))
    else {
        return unsupported(Span::UNDEFINED, "a probe is a plain function, not an entry point");
    };
    let span = module.functions.get_span(handle);
    let mut lowering =
        Lowering { module, literals, nodes: vec![], folded: vec![], work: 0, depth: 0 };
    let (mut params, mut arguments) = (vec![], vec![]);
    for (index, argument) in function.arguments.iter().enumerate() {
        let ty = lowering.type_of(argument.ty, span)?;
        params.push(Param { name: argument.name.clone().unwrap_or_default(), ty });
        arguments.push(lowering.push(ty, NodeKind::Operand(index), vec![]));
    }
    let result = lowering.call(function, arguments, span)?;
    if !lowering.folded.is_empty() {
        return Err(Problem::Folded(lowering.folded));
    }
    let nodes = live(lowering.nodes, result);
    if nodes.len() > MOST_NODES {
        return unsupported(
            span,
            &format!(
                "this is over the limit of {MOST_NODES} operations; split it into smaller probes"
            ),
        );
    }
    Ok((params, nodes))
}

/// The nodes that `result` depends on, renumbered.
pub(super) fn live(mut nodes: Vec<Node>, result: usize) -> Vec<Node> {
    nodes.truncate(result + 1);
    let mut needed = vec![false; result + 1];
    needed[result] = true;
    for index in (0..=result).rev() {
        for &arg in &nodes[index].args {
            needed[arg] |= needed[index];
        }
    }
    let (mut kept, mut renumbered) = (vec![], vec![]);
    for (node, needed) in nodes.into_iter().zip(needed) {
        renumbered.push(kept.len());
        if needed {
            kept.push(Node {
                args: node.args.iter().map(|&arg| renumbered[arg]).collect(),
                ..node
            });
        }
    }
    kept
}

impl Lowering<'_> {
    fn push(&mut self, ty: Type, kind: NodeKind, args: Vec<usize>) -> usize {
        self.nodes.push(Node { ty, kind, args });
        self.nodes.len() - 1
    }

    fn type_of(&self, ty: Handle<naga::Type>, span: Span) -> Lowered<Type> {
        match self.module.types[ty].inner {
            naga::TypeInner::Scalar(scalar) => Ok(Type::new(scalar_of(scalar, span)?, 1)),
            naga::TypeInner::Vector { size, scalar } => {
                Ok(Type::new(scalar_of(scalar, span)?, size as usize))
            }
            _ => unsupported(span, TYPES),
        }
    }

    fn compose(&mut self, lanes: Vec<usize>) -> usize {
        let count = lanes.iter().map(|&lane| self.nodes[lane].ty.lanes).sum();
        match lanes[..] {
            [only] => only,
            _ => self.push(
                Type::new(self.nodes[lanes[0]].ty.scalar, count),
                NodeKind::Compose,
                lanes,
            ),
        }
    }

    /// Looks through a constructor, so that the lanes which are not taken fall away.
    fn lane(&mut self, vector: usize, lane: usize) -> usize {
        if self.nodes[vector].kind == NodeKind::Compose {
            let parts = self.nodes[vector].args.iter();
            let mut lanes =
                parts.flat_map(|&part| (0..self.nodes[part].ty.lanes).map(move |at| (part, at)));
            if let Some((part, at)) = lanes.nth(lane) {
                return if self.nodes[part].ty.lanes == 1 { part } else { self.lane(part, at) };
            }
        }
        self.push(Type::new(self.nodes[vector].ty.scalar, 1), NodeKind::Lane(lane), vec![vector])
    }

    fn apply(&mut self, op: Op, args: Vec<usize>) -> usize {
        use Op::*;
        let lanes = args.iter().map(|&arg| self.nodes[arg].ty.lanes).max().unwrap_or(1);
        let first = self.nodes[args[0]].ty.scalar;
        let ty = match (op, op.row().spelling) {
            (_, Spelling::Convert(to)) => Type::new(to, lanes),
            (_, Spelling::Infix("==" | "!=" | "<" | "<=" | ">" | ">=")) => {
                Type::new(Scalar::Bool, lanes)
            }
            (Dot | Length | Distance | All | Any, _) => Type::new(first, 1),
            (FrexpExp, _) => Type::new(Scalar::I32, lanes),
            (_, Spelling::Call(name)) if name.starts_with("pack") => Type::new(Scalar::U32, 1),
            (_, Spelling::Call(name)) if name.starts_with("unpack") => {
                Type::new(Scalar::F32, if name.contains("4x8") { 4 } else { 2 })
            }
            _ => Type::new(first, lanes),
        };
        self.push(ty, NodeKind::Apply(op), args)
    }

    fn spelt(&mut self, spelling: Spelling, args: Vec<usize>, span: Span) -> Lowered<usize> {
        let first = self.nodes[args[0]].ty.scalar;
        match Op::find(|known| known == spelling, first) {
            Some(op) => Ok(self.apply(op, args)),
            None => unsupported(
                span,
                &format!("foldcheck has no reference for this operation on {first}"),
            ),
        }
    }

    fn call(
        &mut self,
        function: &naga::Function,
        arguments: Vec<usize>,
        span: Span,
    ) -> Lowered<usize> {
        self.depth += 1;
        self.work += function.expressions.len() + 1;
        if self.depth > DEEPEST_CALL || self.work > MOST_WORK {
            return unsupported(
                span,
                &format!(
                    "inlining these calls goes over the limit of {DEEPEST_CALL} levels or \
                     {MOST_WORK} expressions"
                ),
            );
        }
        if let Some((variable, _)) =
            function.local_variables.iter().find(|(_, local)| local.name.is_some())
        {
            return unsupported(
                function.local_variables.get_span(variable),
                "a probe cannot use `var`; use `let` and `select`",
            );
        }
        let mut frame = Frame { arguments, ..Frame::default() };
        self.block(function, &function.body, None, &mut frame)?;
        let mut result = match (
            function.named_expressions.iter().find(|(_, name)| *name == RESULT),
            frame.returns.pop(),
        ) {
            (Some((&bound, _)), _) => self.value(function, bound, &mut frame)?,
            (None, Some((_, last))) => last,
            (None, None) => return unsupported(span, "a probe's functions must return a value"),
        };
        while let Some((reached, value)) = frame.returns.pop() {
            result =
                reached.map_or(value, |test| self.apply(Op::Select, vec![result, value, test]));
        }
        self.depth -= 1;
        Ok(result)
    }

    fn block(
        &mut self,
        function: &naga::Function,
        block: &naga::Block,
        reached: Option<usize>,
        frame: &mut Frame,
    ) -> Lowered<()> {
        for (statement, &span) in block.span_iter() {
            match *statement {
                // In order, so that `value` never recurses far.
                Statement::Emit(ref range) => {
                    for handle in range
                        .clone()
                        .filter(|&handle| structure(&function.expressions[handle]).is_none())
                    {
                        self.value(function, handle, frame)?;
                    }
                }
                Statement::Block(ref inner) => self.block(function, inner, reached, frame)?,
                Statement::If { condition, ref accept, ref reject } => {
                    let test = self.value(function, condition, frame)?;
                    let before = frame.locals.clone();
                    let taken =
                        reached.map_or(test, |outer| self.apply(Op::And, vec![outer, test]));
                    self.block(function, accept, Some(taken), frame)?;
                    let accepted = std::mem::replace(&mut frame.locals, before);
                    // Returns are tried in order, so after one that is certain no negation is needed.
                    let mut otherwise = reached;
                    if frame.returns.last().is_none_or(|last| last.0 != Some(taken)) {
                        let not = self.apply(Op::Not, vec![test]);
                        otherwise = Some(
                            reached.map_or(not, |outer| self.apply(Op::And, vec![outer, not])),
                        );
                    }
                    self.block(function, reject, otherwise, frame)?;
                    for (local, _) in function.local_variables.iter() {
                        if let (Some(&yes), Some(&no)) =
                            (accepted.get(&local), frame.locals.get(&local))
                        {
                            let merged = if yes == no {
                                no
                            } else {
                                self.apply(Op::Select, vec![no, yes, test])
                            };
                            frame.locals.insert(local, merged);
                        }
                    }
                }
                Statement::Return { value: Some(value) } => {
                    let value = self.value(function, value, frame)?;
                    frame.returns.push((reached, value));
                }
                Statement::Return { value: None } => {}
                Statement::Store { pointer, value } => {
                    let Expression::LocalVariable(local) = function.expressions[pointer] else {
                        return unsupported(span, "a probe cannot assign; use `let`");
                    };
                    let value = self.value(function, value, frame)?;
                    frame.locals.insert(local, value);
                }
                Statement::Call { function: callee, ref arguments, result: Some(result) } => {
                    let arguments =
                        arguments.iter().map(|&argument| self.value(function, argument, frame));
                    let arguments = arguments.collect::<Lowered<_>>()?;
                    let value = self.callee(&self.module.functions[callee], arguments, span)?;
                    frame.values.insert(result, value);
                }
                Statement::SubgroupGather { .. }
                | Statement::SubgroupCollectiveOperation { .. } => {
                    return unsupported(
                        span,
                        "a probe must say what the other invocations hold; call a function such as \
                         subgroup_add(a, b), which `foldcheck list subgroup` shows",
                    );
                }
                _ => {
                    return unsupported(
                        span,
                        "a probe is straight-line code: `let`, `if`, `else`, `return` and calls \
                         that give a value",
                    );
                }
            }
        }
        Ok(())
    }

    fn callee(
        &mut self,
        function: &naga::Function,
        arguments: Vec<usize>,
        span: Span,
    ) -> Lowered<usize> {
        let name = function.name.as_deref().unwrap_or_default();
        if let Some(literal) = self.literals.hidden(name) {
            let value = literal.map_err(|why| Problem::Unsupported(span, why))?;
            let lane =
                |&bits| self.push(Type::new(value.ty.scalar, 1), NodeKind::Constant(bits), vec![]);
            let lanes = value.bits().iter().map(lane).collect();
            return Ok(self.compose(lanes));
        }
        let intrinsic = Op::of_prelude(name);
        match (intrinsic.filter(|_| !self.literals.is_users(name)), &function.result) {
            (Some(op), Some(result)) => {
                Ok(self.push(self.type_of(result.ty, span)?, NodeKind::Apply(op), arguments))
            }
            _ => self.call(function, arguments, span),
        }
    }
}
