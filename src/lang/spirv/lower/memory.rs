//! Reads variables, and what points into them, loads from them and stores to them.

use super::{Held, Lowerer, Pointee, RootCells};
use crate::float::Scalar;
use crate::ir::{Op, Opcode, ValueId};
use crate::lang::spirv::module::Operands;
use crate::lang::spirv::refusal::{Taken, invalid};
use crate::lang::spirv::types::TypeKind;
use itertools::iproduct;
use rspirv::dr::Instruction;
use rspirv::spirv::Word;

impl Lowerer<'_> {
    pub(super) fn pointer(&self, id: Word) -> Taken<Pointee> {
        if let Held::Pointer(reach) = self.held(id)? {
            Ok(reach)
        } else {
            invalid("a pointer is needed")
        }
    }

    pub(super) fn cells(&mut self, ty: Word, start: Opcode) -> Taken<Pointee> {
        Ok(Pointee {
            cells: self.leaves(ty, start)?.into(),
            ty,
            starts: vec![0],
            choice: None,
            is_relaxed: false,
        })
    }

    pub(super) fn variable(&mut self, made: &Instruction) -> Taken<Pointee> {
        let (ty, is_global) = (self.types.pointee(made.ty()?)?, self.stack.is_empty());
        let reach = self.cells(ty, if is_global { Opcode::Variable(0) } else { Opcode::Undef })?;
        if is_global {
            self.out.roots.push(RootCells {
                id: made.result_id.unwrap_or_default(),
                ty,
                cells: reach.cells.clone(),
            });
        }
        let Ok(initial) = made.id(1) else { return Ok(reach) };
        let values = self.data(initial)?;
        self.require_type(&values, ty)?;
        for (&cell, value) in reach.cells.iter().zip(values) {
            match self.out.function[value].opcode {
                // A table would otherwise take a step for each of its entries.
                Opcode::Constant(bits) if is_global => {
                    self.out.function.instructions[cell].opcode = Opcode::Variable(bits)
                }
                _ => self.assign(&[cell], &[value]),
            }
        }
        Ok(reach)
    }

    /// An index as an i32. A case in which it is out of bounds is undefined.
    pub(super) fn index(&mut self, index: ValueId, count: usize) -> ValueId {
        let wide = if self.kind(index).width() < 32 {
            self.resized(index, Op::Sext, Scalar::I32)
        } else {
            index
        };
        self.assume(Op::UnsignedLt, wide, count as u64);
        self.resized(wide, Op::Sext, Scalar::I32)
    }

    pub(super) fn access(&mut self, made: &Instruction) -> Taken<Pointee> {
        let mut reach = self.pointer(made.id(0)?)?;
        for id in made.ids().skip(1) {
            let index = self.integer(id)?;
            let known = if let Opcode::Constant(at) = self.out.function[index].opcode {
                Some(at)
            } else {
                None
            };
            let fixed =
                known.and_then(|at| Some((at, self.types.part(reach.ty, at as usize).ok()?)));
            reach.ty = match (fixed, self.types.kind(reach.ty)?) {
                (Some((at, (part, first))), _) => {
                    reach.is_relaxed |= self.relaxed_members.contains(&(reach.ty, at));
                    reach.starts.iter_mut().for_each(|start| *start += first);
                    part
                }
                (None, &(TypeKind::Vector(element, count) | TypeKind::Array(element, count))) => {
                    let (stride, mut choice) =
                        (self.types.cells(element)?, self.index(index, count));
                    if let Some(outer) = reach.choice {
                        let count = self.constant(Scalar::I32, count as u64);
                        let before = self.alike(Op::IntMul, &[outer, count]);
                        choice = self.alike(Op::IntAdd, &[before, choice]);
                    }
                    reach.starts = iproduct!(&reach.starts, 0..count)
                        .map(|(start, at)| start + at * stride)
                        .collect();
                    reach.choice = Some(choice);
                    self.arguments += reach.starts.len();
                    element
                }
                _ => return invalid("an index lies outside its type"),
            };
        }
        Ok(reach)
    }

    fn is_relaxed(&self, reach: &Pointee) -> bool {
        reach.is_relaxed || self.relaxed_members.iter().any(|&(ty, _)| ty == reach.ty)
    }

    pub(super) fn load(&mut self, from: &Pointee) -> Taken<Vec<ValueId>> {
        let count = self.types.cells(from.ty)?;
        let load = |at: usize| {
            let first = from.cells[from.starts[0] + at];
            match from.choice {
                // A later store must not change what was loaded.
                None => self.alike(Op::Copy, &[first]),
                Some(choice) => {
                    let args: Vec<_> = [choice].into_iter().chain(from.candidates(at)).collect();
                    self.push(self.kind(first).into(), Opcode::Pick, &args)
                }
            }
        };
        let values = (0..count).map(load).collect();
        Ok(if self.is_relaxed(from) { self.relaxed(values) } else { values })
    }

    pub(super) fn assign(&mut self, cells: &[ValueId], values: &[ValueId]) {
        for (&cell, &value) in cells.iter().zip(values) {
            self.push(self.kind(cell).into(), Opcode::Store(cell), &[value]);
        }
    }

    pub(super) fn store(&mut self, to: &Pointee, values: Vec<ValueId>) -> Taken<()> {
        self.require_type(&values, to.ty)?;
        let values = if self.is_relaxed(to) { self.relaxed(values) } else { values };
        let Some(choice) = to.choice else {
            self.assign(&to.cells[to.starts[0]..], &values);
            return Ok(());
        };
        for (at, value) in values.into_iter().enumerate() {
            let args: Vec<_> = [value, choice].into_iter().chain(to.candidates(at)).collect();
            self.push(self.kind(value).into(), Opcode::StoreAt, &args);
        }
        Ok(())
    }
}

impl Pointee {
    /// Each cell that may lie so far after its start.
    fn candidates(&self, at: usize) -> impl Iterator<Item = ValueId> {
        self.starts.iter().map(move |start| self.cells[start + at])
    }
}
