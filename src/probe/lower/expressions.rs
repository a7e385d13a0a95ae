//! Lowering one of naga's expressions.

use super::{Frame, Lowered, Lowering, TYPES, literal_bits, scalar_of, unsupported};
use crate::float::{Scalar, Type};
use crate::probe::{NodeKind, Op, Spelling};
use naga::common::wgsl::TryToWgsl;
use naga::{Expression, Handle, Span};

impl Lowering<'_> {
    /// The forms that a constant takes, in a function or at module scope.
    fn constant(
        &mut self,
        arena: &naga::Arena<Expression>,
        handle: Handle<Expression>,
        span: Span,
    ) -> Lowered<usize> {
        let globals = &self.module.global_expressions;
        let lanes = match arena[handle] {
            Expression::Literal(literal) => {
                let Some((scalar, bits)) = literal_bits(literal) else {
                    return unsupported(span, TYPES);
                };
                let vouched = self.literals.vouch(span, scalar, bits);
                self.folded.extend(vouched.is_none().then_some((span, scalar)));
                let (scalar, bits) = vouched.unwrap_or((scalar, 0));
                vec![self.push(Type::new(scalar, 1), NodeKind::Constant(bits), vec![])]
            }
            Expression::Constant(constant) => {
                vec![self.constant(globals, self.module.constants[constant].init, span)?]
            }
            Expression::ZeroValue(ty) => {
                let ty = self.type_of(ty, span)?;
                vec![self.push(Type::new(ty.scalar, 1), NodeKind::Constant(0), vec![]); ty.lanes]
            }
            Expression::Splat { size, value } => {
                vec![self.constant(arena, value, span)?; size as usize]
            }
            Expression::Compose { ty, ref components } => {
                self.type_of(ty, span)?;
                components
                    .iter()
                    .map(|&part| self.constant(arena, part, span))
                    .collect::<Lowered<_>>()?
            }
            _ => return unsupported(span, "a probe cannot use this kind of expression"),
        };
        Ok(self.compose(lanes))
    }

    pub(super) fn value(
        &mut self,
        function: &naga::Function,
        handle: Handle<Expression>,
        frame: &mut Frame,
    ) -> Lowered<usize> {
        if let Some(&known) = frame.values.get(&handle) {
            return Ok(known);
        }
        let (expressions, span) = (&function.expressions, function.expressions.get_span(handle));
        let mut values = |this: &mut Self, handles: &[Handle<Expression>]| {
            handles
                .iter()
                .map(|&handle| this.value(function, handle, frame))
                .collect::<Lowered<Vec<_>>>()
        };
        let (spelling, args) = match expressions[handle] {
            Expression::FunctionArgument(index) => return Ok(frame.arguments[index as usize]),
            Expression::Load { pointer } => match expressions[pointer] {
                Expression::LocalVariable(local) if frame.locals.contains_key(&local) => {
                    (None, vec![frame.locals[&local]])
                }
                _ => {
                    return unsupported(
                        span,
                        "a probe cannot read memory; pass the value as an operand",
                    );
                }
            },
            Expression::Compose { ty, ref components } => {
                self.type_of(ty, span)?;
                (None, values(self, components)?)
            }
            Expression::Splat { size, value } => {
                (None, values(self, &[value])?.repeat(size as usize))
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = values(self, &[vector])?[0];
                (
                    None,
                    pattern[..size as usize]
                        .iter()
                        .map(|&lane| self.lane(vector, lane as usize))
                        .collect(),
                )
            }
            Expression::AccessIndex { base, index } => match structure(&expressions[base]) {
                Some((builtin, arg)) => {
                    let is_member = |known| matches!(known, Spelling::Member(name, _, at) if name == builtin && at == index);
                    (
                        Op::find(is_member, Scalar::F32).map(|op| op.row().spelling),
                        values(self, &[arg])?,
                    )
                }
                None => {
                    let vector = values(self, &[base])?[0];
                    (None, vec![self.lane(vector, index as usize)])
                }
            },
            Expression::Unary { op, expr } => {
                let mark = match op {
                    naga::UnaryOperator::Negate => "-",
                    naga::UnaryOperator::LogicalNot => "!",
                    naga::UnaryOperator::BitwiseNot => "~",
                };
                (Some(Spelling::Prefix(mark)), values(self, &[expr])?)
            }
            Expression::Binary { op, left, right } => {
                let mark = match naga::back::binary_operation_str(op) {
                    "&&" => "&",
                    "||" => "|",
                    mark => mark,
                };
                (Some(Spelling::Infix(mark)), values(self, &[left, right])?)
            }
            Expression::Select { condition, accept, reject } => {
                (Some(Spelling::Call("select")), values(self, &[reject, accept, condition])?)
            }
            Expression::Relational { fun, argument } => {
                let name = if fun == naga::RelationalFunction::All { "all" } else { "any" };
                (Some(Spelling::Call(name)), values(self, &[argument])?)
            }
            ref whole if structure(whole).is_some() => {
                return unsupported(span, "take a member of this structure, such as `.fract`");
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let args: Vec<_> = [Some(arg), arg1, arg2].into_iter().flatten().collect();
                (Some(Spelling::Call(fun.try_to_wgsl().unwrap_or_default())), values(self, &args)?)
            }
            Expression::As { expr, target } => {
                let (args, to) = (values(self, &[expr])?, scalar_of(target, span)?);
                if (self.nodes[args[0]].ty.scalar, to) == (Scalar::I32, Scalar::U64) {
                    return unsupported(
                        span,
                        "naga folds and compiles this conversion differently; go through u32",
                    );
                }
                ((self.nodes[args[0]].ty.scalar != to).then_some(Spelling::Convert(to)), args)
            }
            Expression::Bitcast { expr, ty } => {
                let args = values(self, &[expr])?;
                (None, vec![self.push(self.type_of(ty, span)?, NodeKind::Apply(Op::Bitcast), args)])
            }
            _ => (None, vec![self.constant(expressions, handle, span)?]),
        };
        let node = match spelling {
            Some(spelling) => self.spelt(spelling, args, span)?,
            None => self.compose(args),
        };
        frame.values.insert(handle, node);
        Ok(node)
    }
}

/// The name and argument of a builtin that returns a structure.
pub fn structure(expression: &Expression) -> Option<(&'static str, Handle<Expression>)> {
    match *expression {
        Expression::Math { fun: naga::MathFunction::Modf, arg, .. } => Some(("modf", arg)),
        Expression::Math { fun: naga::MathFunction::Frexp, arg, .. } => Some(("frexp", arg)),
        _ => None,
    }
}
