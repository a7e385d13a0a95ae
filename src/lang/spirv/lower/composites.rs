//! Reads constants, and the instructions that only put values together or take them apart.

use super::Lowerer;
use crate::float::Scalar;
use crate::ir::{Op, Opcode, ValueId};
use crate::lang::spirv::module::Operands;
use crate::lang::spirv::refusal::{Taken, invalid, require};
use itertools::iproduct;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op as Core, Word};
use std::ops::Range;

impl Lowerer<'_> {
    /// The cells of a value that an instruction's numbers lead to, from one of its operands on.
    fn cells_at(&self, whole: Word, made: &Instruction, first: usize) -> Taken<Range<usize>> {
        let (mut ty, mut start) = (self.type_of(whole)?, 0);
        for at in first..made.operands.len() {
            let (part, offset) = self.types.part(ty, made.number(at)? as usize)?;
            (ty, start) = (part, start + offset);
        }
        Ok(start..start + self.types.cells(ty)?)
    }

    /// A matrix's columns. A vector is one column.
    pub(super) fn columns(&self, id: Word) -> Taken<Vec<Vec<ValueId>>> {
        let (values, rows) =
            (self.data(id)?, self.types.cells(self.types.part(self.type_of(id)?, 0)?.0)?);
        Ok(values.chunks(if rows == 1 { values.len() } else { rows }).map(Vec::from).collect())
    }

    pub(super) fn rows(&self, id: Word) -> Taken<Vec<Vec<ValueId>>> {
        let columns = self.columns(id)?;
        let row = |at: usize| columns.iter().filter_map(|column| column.get(at).copied()).collect();
        Ok((0..columns[0].len()).map(row).collect())
    }

    pub(super) fn composite(&mut self, made: &Instruction) -> Taken<Vec<ValueId>> {
        let ty = made.ty()?;
        Ok(match made.op() {
            Core::Constant | Core::SpecConstant => {
                vec![self.constant(self.types.scalar(ty)?, made.number(0)?)]
            }
            Core::ConstantTrue | Core::SpecConstantTrue => vec![self.constant(Scalar::Bool, 1)],
            Core::ConstantFalse | Core::SpecConstantFalse => vec![self.constant(Scalar::Bool, 0)],
            Core::ConstantNull => self.leaves(ty, Opcode::Constant(0))?,
            Core::Undef => self.leaves(ty, Opcode::Undef)?,
            Core::ConstantComposite | Core::SpecConstantComposite | Core::CompositeConstruct => {
                let values = self.all_data(made, 0)?.concat();
                self.arguments += values.len();
                values
            }
            Core::CompositeExtract => {
                self.data(made.id(0)?)?[self.cells_at(made.id(0)?, made, 1)?].into()
            }
            Core::CompositeInsert => {
                let mut whole = self.data(made.id(1)?)?;
                self.arguments += whole.len();
                whole.splice(self.cells_at(made.id(1)?, made, 2)?, self.data(made.id(0)?)?);
                whole
            }
            Core::VectorShuffle => {
                let lanes = self.all_data(made, 0)?.concat();
                let Some(&first) = lanes.first() else { return invalid("an operand is missing") };
                let lane = |at| {
                    let chosen = lanes.get(made.number(at)? as usize).copied();
                    Ok(chosen
                        .unwrap_or_else(|| self.push(self.kind(first).into(), Opcode::Undef, &[])))
                };
                (2..made.operands.len()).map(lane).collect::<Taken<_>>()?
            }
            Core::VectorExtractDynamic => {
                let lanes = self.data(made.id(0)?)?;
                let index = self.index(self.integer(made.id(1)?)?, lanes.len());
                vec![self.push(
                    self.kind(lanes[0]).into(),
                    Opcode::Pick,
                    &[vec![index], lanes].concat(),
                )]
            }
            Core::VectorInsertDynamic => {
                let (lanes, new) = (self.data(made.id(0)?)?, self.data(made.id(1)?)?);
                let index = self.index(self.integer(made.id(2)?)?, lanes.len());
                let lane = |(at, old): (u64, ValueId)| {
                    let at = self.constant(Scalar::I32, at);
                    let is_meant = self.apply(Op::IntEq, Scalar::Bool, &[index, at]);
                    self.alike(Op::Select, &[old, new[0], is_meant])
                };
                (0..).zip(lanes).map(lane).collect()
            }
            Core::Select => {
                let [tests, yes, no] =
                    [self.data(made.id(0)?)?, self.data(made.id(1)?)?, self.data(made.id(2)?)?];
                require(
                    tests.iter().all(|&test| self.kind(test) == Scalar::Bool),
                    "a bool is needed",
                )?;
                self.require_type(&yes, ty)?;
                let lanes = no.into_iter().zip(yes).zip(tests.into_iter().cycle());
                lanes.map(|((no, yes), test)| self.alike(Op::Select, &[no, yes, test])).collect()
            }
            Core::Transpose => self.rows(made.id(0)?)?.concat(),
            Core::OuterProduct => {
                let [column, row] = [self.data(made.id(0)?)?, self.data(made.id(1)?)?];
                let products =
                    iproduct!(row, column).map(|(b, a)| self.step(Op::Mul, self.kind(a), &[a, b]));
                products.collect::<Taken<_>>()?
            }
            _ => self.arithmetic(made)?,
        })
    }
}
