//! Walking one of naga's expressions.

use super::values::{Index, Layout, Shape, Value, scalar_of};
use super::{Frame, Graph, Walk, Walked, is_exact, literal_bits};
use crate::float::Scalar;
use crate::probe::{NodeKind, Op, Spelling};
use naga::common::wgsl::TryToWgsl;
use naga::{BinaryOperator, Expression, Handle, MathFunction};

type Arena = naga::Arena<Expression>;

fn why_unavailable(expression: &Expression) -> &'static str {
    match expression {
        Expression::ImageSample { .. }
        | Expression::ImageLoad { .. }
        | Expression::ImageQuery { .. } => {
            "a texture has no reference; pass the value that is read from it as an operand"
        }
        Expression::Derivative { .. } => {
            "a derivative depends on other invocations; pass its value as an operand"
        }
        Expression::ArrayLength(_) => "a buffer's length is not known; pass it as an operand",
        _ => "foldcheck has no reference for this kind of expression",
    }
}

impl Walk<'_> {
    fn literal(&mut self, literal: naga::Literal) -> Walked<Value> {
        let Some((scalar, bits)) = literal_bits(literal) else {
            return self.refuse("a probe's numbers are f16, f32, f64, i32, u32, u64 and bool");
        };
        Ok(Value::Node(match scalar.format() {
            None => self.graph.constant(scalar, bits),
            // naga saw no float, so this is an integer that has met one.
            Some(format) if is_exact(format, bits) => {
                self.graph.number(format, format.to_f64(bits).to_bits())
            }
            Some(_) => {
                return self.refuse("naga would round this integer itself; write it as a float");
            }
        }))
    }

    /// The forms that gather values, in a function or at module scope.
    fn gathered(
        &mut self,
        expression: &Expression,
        mut part: impl FnMut(&mut Self, Handle<Expression>) -> Walked<Value>,
    ) -> Walked<Value> {
        match *expression {
            Expression::Literal(literal) => self.literal(literal),
            Expression::ZeroValue(ty) => self.zero(Shape::Of(ty)),
            Expression::Constant(constant) => {
                self.global(&self.module.global_expressions, self.module.constants[constant].init)
            }
            Expression::Splat { size, value } => {
                let lane = part(self, value).and_then(|value| self.node(&value))?;
                Ok(Value::Node(self.graph.compose(vec![lane; size as usize])))
            }
            Expression::Compose { ty, ref components } => {
                let parts = components
                    .iter()
                    .map(|&handle| part(self, handle))
                    .collect::<Walked<Vec<_>>>()?;
                if let Layout::Parts(_) = self.layout(Shape::Of(ty))? {
                    return Ok(Value::Parts(parts.into()));
                }
                let lanes = parts.iter().map(|part| self.node(part)).collect::<Walked<_>>()?;
                Ok(Value::Node(self.graph.compose(lanes)))
            }
            _ => self.refuse(why_unavailable(expression)),
        }
    }

    fn global(&mut self, arena: &Arena, handle: Handle<Expression>) -> Walked<Value> {
        self.spend(1)?;
        self.gathered(&arena[handle], |walk, part| walk.global(arena, part))
    }

    pub(super) fn value(&mut self, frame: &mut Frame, handle: Handle<Expression>) -> Walked<Value> {
        match &frame.values[handle.index()] {
            Some(known) => Ok(known.clone()),
            None => self.emit(frame, handle),
        }
    }

    pub(super) fn scalar_or_vector(
        &mut self,
        frame: &mut Frame,
        handle: Handle<Expression>,
    ) -> Walked<usize> {
        let value = self.value(frame, handle)?;
        self.node(&value)
    }

    /// Evaluates an expression anew, as each turn of a loop must.
    pub(super) fn emit(&mut self, frame: &mut Frame, handle: Handle<Expression>) -> Walked<Value> {
        let outer = self.move_to(frame.function.expressions.get_span(handle));
        self.spend(1)?;
        let value = self.expression(frame, &frame.function.expressions[handle])?;
        self.bind(frame, handle, value.clone());
        self.move_to(outer);
        Ok(value)
    }

    pub(super) fn bind(&mut self, frame: &mut Frame, handle: Handle<Expression>, value: Value) {
        if frame.function.named_expressions.contains_key(&handle) {
            self.each_node(&value, Graph::seal);
        }
        frame.values[handle.index()] = Some(value);
    }

    fn expression(&mut self, frame: &mut Frame, expression: &Expression) -> Walked<Value> {
        let node = match *expression {
            Expression::FunctionArgument(index) => {
                return Ok(frame.arguments[index as usize].clone());
            }
            Expression::LocalVariable(local) => {
                return Ok(Value::Pointer(frame.first_local + local.index(), [].into()));
            }
            Expression::GlobalVariable(global) => return self.variable(global),
            Expression::Override(own) => return Ok(self.overrides[own.index()].clone()),
            Expression::Load { pointer } => {
                let pointer = self.value(frame, pointer)?;
                return self.load(&pointer);
            }
            Expression::AccessIndex { base, index } => {
                return self.access(frame, base, Index::Fixed(index as usize));
            }
            Expression::Access { base, index } => {
                let node = self.scalar_or_vector(frame, index)?;
                let index =
                    self.decide(node).map_or(Index::Computed(node), |at| Index::Fixed(at as usize));
                return self.access(frame, base, index);
            }
            Expression::Binary { op, left, right } => {
                let operands = [self.value(frame, left)?, self.value(frame, right)?];
                return self.binary(op, &operands);
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let handles = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                let args =
                    handles.map(|handle| self.value(frame, handle)).collect::<Walked<Vec<_>>>()?;
                return self.builtin(fun, &args);
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.scalar_or_vector(frame, vector)?;
                let lanes = pattern[..size as usize]
                    .iter()
                    .map(|&lane| self.graph.lane(vector, lane as usize));
                let lanes = lanes.collect();
                self.graph.compose(lanes)
            }
            Expression::Unary { op, expr } => {
                let mark = match op {
                    naga::UnaryOperator::Negate => "-",
                    naga::UnaryOperator::LogicalNot => "!",
                    naga::UnaryOperator::BitwiseNot => "~",
                };
                let operand = self.value(frame, expr)?;
                self.spelt(Spelling::Prefix(mark), &[operand])?
            }
            Expression::Select { condition, accept, reject } => {
                let args = [reject, accept, condition].map(|handle| self.value(frame, handle));
                self.spelt(
                    Spelling::Call("select"),
                    &args.into_iter().collect::<Walked<Vec<_>>>()?,
                )?
            }
            Expression::Relational { fun, argument } => {
                let name = if fun == naga::RelationalFunction::All { "all" } else { "any" };
                let argument = self.value(frame, argument)?;
                self.spelt(Spelling::Call(name), &[argument])?
            }
            Expression::As { expr, target } => {
                let operand = self.value(frame, expr)?;
                return self.convert(&operand, scalar_of(target).or_else(|why| self.refuse(why))?);
            }
            Expression::Bitcast { expr, ty } => {
                let bits = self.scalar_or_vector(frame, expr)?;
                let Layout::Leaf(ty) = self.layout(Shape::Of(ty))? else {
                    return self.refuse("this has no bits");
                };
                self.graph.push(ty, NodeKind::Apply(Op::Bitcast), vec![bits])
            }
            _ => return self.gathered(expression, |walk, part| walk.value(frame, part)),
        };
        Ok(Value::Node(node))
    }

    fn variable(&mut self, global: Handle<naga::GlobalVariable>) -> Walked<Value> {
        match self.module.global_variables[global].space {
            naga::AddressSpace::WorkGroup => self.refuse(
                "workgroup memory depends on other invocations; pass the value as an operand",
            ),
            naga::AddressSpace::Handle => Ok(self.memory[global.index()].clone()),
            _ => Ok(Value::Pointer(global.index(), [].into())),
        }
    }

    pub(super) fn load(&mut self, pointer: &Value) -> Walked<Value> {
        let Value::Pointer(variable, path) = pointer else {
            return self.refuse("this is no pointer");
        };
        let mut value = self.memory[*variable].clone();
        for &index in path.iter() {
            value = self.index(&value, index)?;
        }
        Ok(self.leaf(&value)?.map_or(value, Value::Node))
    }

    fn access(
        &mut self,
        frame: &mut Frame,
        base: Handle<Expression>,
        index: Index,
    ) -> Walked<Value> {
        match self.value(frame, base)? {
            Value::Pointer(variable, path) => {
                Ok(Value::Pointer(variable, [&path[..], &[index]].concat().into()))
            }
            whole => self.index(&whole, index),
        }
    }

    fn spelt(&mut self, spelling: Spelling, args: &[Value]) -> Walked<usize> {
        let args = args.iter().map(|arg| self.node(arg)).collect::<Walked<Vec<_>>>()?;
        let first = self.graph.ty(args[0]).scalar;
        match Op::find(|known| known == spelling, first) {
            Some(op) => Ok(self.graph.apply(op, args)),
            None => {
                self.refuse(&format!("foldcheck has no reference for this operation on {first}"))
            }
        }
    }

    fn convert(&mut self, value: &Value, to: Scalar) -> Walked<Value> {
        let Some(node) = self.leaf(value)? else {
            let columns = self.parts(value)?;
            return columns
                .iter()
                .map(|column| self.convert(column, to))
                .collect::<Walked<_>>()
                .map(Value::Parts);
        };
        match (self.graph.ty(node).scalar, to) {
            (from, to) if from == to => Ok(Value::Node(node)),
            (Scalar::I32, Scalar::U64) => {
                self.refuse("naga folds and compiles this conversion differently; go through u32")
            }
            _ => self.spelt(Spelling::Convert(to), &[Value::Node(node)]).map(Value::Node),
        }
    }

    fn binary(&mut self, op: BinaryOperator, operands: &[Value; 2]) -> Walked<Value> {
        let spelling = Spelling::Infix(match naga::back::binary_operation_str(op) {
            "&&" => "&",
            "||" => "|",
            mark => mark,
        });
        let left = self.leaves(&operands[0])?;
        let right = self.leaves(&operands[1])?;
        let is_scalar = |nodes: &[usize]| self.graph.ty(nodes[0]).lanes == 1;
        let is_product = op == BinaryOperator::Multiply && !is_scalar(&left) && !is_scalar(&right);
        let count = left.len().max(right.len());
        let columns: Vec<_> = match (&left[..], &right[..]) {
            ([_], [_]) => return self.spelt(spelling, operands).map(Value::Node),
            (&[vector], columns) if is_product => {
                return Ok(Value::Node(self.graph.dots(columns, vector)));
            }
            (columns, vectors) if is_product => {
                let rows = self.graph.transpose(columns);
                vectors.iter().map(|&vector| self.graph.dots(&rows, vector)).collect()
            }
            _ => {
                let pair =
                    |at: usize| [left[at % left.len()], right[at % right.len()]].map(Value::Node);
                (0..count).map(|at| self.spelt(spelling, &pair(at))).collect::<Walked<_>>()?
            }
        };
        Ok(match columns[..] {
            [vector] => Value::Node(vector),
            _ => Value::Parts(columns.into_iter().map(Value::Node).collect()),
        })
    }

    fn builtin(&mut self, builtin: MathFunction, args: &[Value]) -> Walked<Value> {
        let name = builtin.try_to_wgsl().unwrap_or_default();
        match builtin {
            MathFunction::Modf | MathFunction::Frexp => {
                Ok(Value::Members(name, self.node(&args[0])?))
            }
            MathFunction::Transpose => {
                let columns = self.leaves(&args[0])?;
                Ok(Value::Parts(
                    self.graph.transpose(&columns).into_iter().map(Value::Node).collect(),
                ))
            }
            MathFunction::Determinant => {
                let columns = self.leaves(&args[0])?;
                Ok(Value::Node(self.graph.determinant(&columns)))
            }
            _ => self.spelt(Spelling::Call(name), args).map(Value::Node),
        }
    }
}
