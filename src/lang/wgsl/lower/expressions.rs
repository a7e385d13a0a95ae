//! Lowers one of naga's expressions to the instructions that compute it.

use super::builder::IrBuilder;
use super::types::{Composition, Shape, UNKNOWN_SCALAR, is_exact, literal_bits, scalar_of};
use super::walk::{ExprId, Frame, Index, Tree, Walk, Walked};
use crate::float::Scalar;
use crate::ir::{Op, Opcode, Spelling, ValueId};
use naga::common::wgsl::TryToWgsl;
use naga::{BinaryOperator, Expression, Handle, MathFunction};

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
    fn literal(&mut self, literal: naga::Literal) -> Walked<Tree> {
        let Some((scalar, bits)) = literal_bits(literal) else {
            return self.refuse(UNKNOWN_SCALAR);
        };
        Ok(Tree::Leaf(match scalar.format() {
            None => self.ir.constant(scalar, bits),
            // naga saw no float, so this is an integer that has met one.
            Some(format) if is_exact(format, bits) => {
                self.ir.number(format, format.to_f64(bits).to_bits())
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
        mut part: impl FnMut(&mut Self, ExprId) -> Walked<Tree>,
    ) -> Walked<Tree> {
        match *expression {
            Expression::Literal(literal) => self.literal(literal),
            Expression::ZeroValue(ty) => self.zero(Shape::Of(ty)),
            Expression::Constant(constant) => self.global(self.module.constants[constant].init),
            Expression::Splat { size, value } => {
                let lane = part(self, value).and_then(|value| self.id_of(&value))?;
                Ok(Tree::Leaf(self.ir.compose(vec![lane; size as usize])))
            }
            Expression::Compose { ty, ref components } => {
                let parts = components.iter().map(|&handle| part(self, handle));
                let parts: Vec<_> = parts.collect::<Walked<_>>()?;
                if let Composition::Parts(_) = self.composition(Shape::Of(ty))? {
                    return Ok(Tree::Parts(parts.into()));
                }
                let lanes = self.ids_of(&parts)?;
                Ok(Tree::Leaf(self.ir.compose(lanes)))
            }
            _ => self.refuse(why_unavailable(expression)),
        }
    }

    fn global(&mut self, handle: ExprId) -> Walked<Tree> {
        self.spend(1)?;
        self.gathered(&self.module.global_expressions[handle], Self::global)
    }

    pub(super) fn value(&mut self, frame: &mut Frame, handle: ExprId) -> Walked<Tree> {
        match &frame.values[handle.index()] {
            Some(known) => Ok(known.clone()),
            None => self.emit(frame, handle),
        }
    }

    pub(super) fn values(&mut self, frame: &mut Frame, handles: &[ExprId]) -> Walked<Vec<Tree>> {
        handles.iter().map(|&handle| self.value(frame, handle)).collect()
    }

    pub(super) fn scalar_or_vector(
        &mut self,
        frame: &mut Frame,
        handle: ExprId,
    ) -> Walked<ValueId> {
        let value = self.value(frame, handle)?;
        self.id_of(&value)
    }

    /// Evaluates an expression anew, as each turn of a loop must.
    pub(super) fn emit(&mut self, frame: &mut Frame, handle: ExprId) -> Walked<Tree> {
        let outer = self.move_to(frame.function.expressions.get_span(handle));
        self.spend(1)?;
        let value = self.expression(frame, &frame.function.expressions[handle])?;
        self.bind(frame, handle, value.clone());
        self.move_to(outer);
        Ok(value)
    }

    pub(super) fn bind(&mut self, frame: &mut Frame, handle: ExprId, value: Tree) {
        if frame.function.named_expressions.contains_key(&handle) {
            self.each_leaf(&value, IrBuilder::seal);
        }
        frame.values[handle.index()] = Some(value);
    }

    fn expression(&mut self, frame: &mut Frame, expression: &Expression) -> Walked<Tree> {
        let id = match *expression {
            Expression::FunctionArgument(index) => {
                return Ok(frame.arguments[index as usize].clone());
            }
            Expression::LocalVariable(local) => {
                return Ok(Tree::Pointer(frame.first_local + local.index(), [].into()));
            }
            Expression::GlobalVariable(global) => return self.variable(global),
            Expression::Override(handle) => return Ok(self.overrides[handle.index()].clone()),
            Expression::Load { pointer } => {
                let pointer = self.value(frame, pointer)?;
                return self.load(&pointer);
            }
            Expression::AccessIndex { base, index } => {
                return self.access(frame, base, Index::Fixed(index as usize));
            }
            Expression::Access { base, index } => {
                let id = self.scalar_or_vector(frame, index)?;
                let index =
                    self.decide(id).map_or(Index::Computed(id), |at| Index::Fixed(at as usize));
                return self.access(frame, base, index);
            }
            Expression::Binary { op, left, right } => {
                let operands = [self.value(frame, left)?, self.value(frame, right)?];
                return self.binary(op, &operands);
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let handles: Vec<_> = [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                let args = self.values(frame, &handles)?;
                return self.builtin(fun, &args);
            }
            Expression::Swizzle { size, vector, pattern } => {
                let vector = self.scalar_or_vector(frame, vector)?;
                let picked = &pattern[..size as usize];
                let lanes =
                    picked.iter().map(|&lane| self.ir.lane(vector, lane as usize)).collect();
                self.ir.compose(lanes)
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
                let args = self.values(frame, &[reject, accept, condition])?;
                self.spelt(Spelling::Call("select"), &args)?
            }
            Expression::Relational { fun, argument } => {
                let name = if fun == naga::RelationalFunction::All { "all" } else { "any" };
                let argument = self.value(frame, argument)?;
                self.spelt(Spelling::Call(name), &[argument])?
            }
            Expression::As { expr, target } => {
                let operand = self.value(frame, expr)?;
                let to = scalar_of(target).or_else(|why| self.refuse(why))?;
                return self.map_leaves(&operand, &|walk, id| walk.convert(id, to));
            }
            Expression::Bitcast { expr, ty } => {
                let bits = self.scalar_or_vector(frame, expr)?;
                let Composition::Leaf(ty) = self.composition(Shape::Of(ty))? else {
                    return self.refuse("this has no bits");
                };
                self.ir.push(ty, Opcode::Apply(Op::Bitcast), vec![bits])
            }
            _ => return self.gathered(expression, |walk, part| walk.value(frame, part)),
        };
        Ok(Tree::Leaf(id))
    }

    fn variable(&mut self, global: Handle<naga::GlobalVariable>) -> Walked<Tree> {
        match self.module.global_variables[global].space {
            naga::AddressSpace::WorkGroup => self.refuse(
                "workgroup memory depends on other invocations; pass the value as an operand",
            ),
            naga::AddressSpace::Handle => Ok(self.memory[global.index()].clone()),
            _ => Ok(Tree::Pointer(global.index().into(), [].into())),
        }
    }

    fn load(&mut self, pointer: &Tree) -> Walked<Tree> {
        let Tree::Pointer(variable, path) = pointer else {
            return self.refuse("this is no pointer");
        };
        let mut value = self.memory[*variable].clone();
        for &index in path.iter() {
            value = self.index(&value, index)?;
        }
        Ok(self.leaf(&value)?.map_or(value, Tree::Leaf))
    }

    fn access(&mut self, frame: &mut Frame, base: ExprId, index: Index) -> Walked<Tree> {
        match self.value(frame, base)? {
            Tree::Pointer(variable, path) => {
                Ok(Tree::Pointer(variable, [&path[..], &[index]].concat().into()))
            }
            whole => self.index(&whole, index),
        }
    }

    fn spelt(&mut self, spelling: Spelling, args: &[Tree]) -> Walked<ValueId> {
        let args = self.ids_of(args)?;
        let first = self.ir.ty(args[0]).scalar;
        match Op::find(|known| known == spelling, first) {
            Some(op) => Ok(self.ir.apply(op, args)),
            None => {
                self.refuse(&format!("foldcheck has no reference for this operation on {first}"))
            }
        }
    }

    fn convert(&mut self, id: ValueId, to: Scalar) -> Walked<ValueId> {
        match (self.ir.ty(id).scalar, to) {
            (from, to) if from == to => Ok(id),
            (Scalar::I32, Scalar::U64) => {
                self.refuse("naga folds and compiles this conversion differently; go through u32")
            }
            _ => self.spelt(Spelling::Convert(to), &[Tree::Leaf(id)]),
        }
    }

    fn binary(&mut self, op: BinaryOperator, operands: &[Tree; 2]) -> Walked<Tree> {
        let spelling = Spelling::Infix(match naga::back::binary_operation_str(op) {
            "&&" => "&",
            "||" => "|",
            mark => mark,
        });
        let left = self.leaves(&operands[0])?;
        let right = self.leaves(&operands[1])?;
        let is_scalar = |ids: &[ValueId]| self.ir.ty(ids[0]).lanes == 1;
        let is_product = op == BinaryOperator::Multiply && !is_scalar(&left) && !is_scalar(&right);
        let count = left.len().max(right.len());
        let columns: Vec<_> = match (&left[..], &right[..]) {
            ([_], [_]) => return self.spelt(spelling, operands).map(Tree::Leaf),
            (&[vector], columns) if is_product => {
                return Ok(Tree::Leaf(self.ir.dots(columns, vector)));
            }
            (columns, vectors) if is_product => {
                let rows = self.ir.transpose(columns);
                vectors.iter().map(|&vector| self.ir.dots(&rows, vector)).collect()
            }
            _ => {
                let pair =
                    |at: usize| [left[at % left.len()], right[at % right.len()]].map(Tree::Leaf);
                (0..count).map(|at| self.spelt(spelling, &pair(at))).collect::<Walked<_>>()?
            }
        };
        Ok(match columns[..] {
            [vector] => Tree::Leaf(vector),
            _ => Tree::Parts(columns.into_iter().map(Tree::Leaf).collect()),
        })
    }

    fn builtin(&mut self, builtin: MathFunction, args: &[Tree]) -> Walked<Tree> {
        let name = builtin.try_to_wgsl().unwrap_or_default();
        match builtin {
            MathFunction::Modf | MathFunction::Frexp => {
                Ok(Tree::Members(name, self.id_of(&args[0])?))
            }
            MathFunction::Transpose => {
                let columns = self.leaves(&args[0])?;
                let rows = self.ir.transpose(&columns);
                Ok(Tree::Parts(rows.into_iter().map(Tree::Leaf).collect()))
            }
            MathFunction::Determinant => {
                let columns = self.leaves(&args[0])?;
                Ok(Tree::Leaf(self.ir.determinant(&columns)))
            }
            _ => self.spelt(Spelling::Call(name), args).map(Tree::Leaf),
        }
    }
}
