//! Reads a function's blocks, in place of a call of it.

use super::{Held, Lowerer, RootCells};
use crate::ir::{BlockId, Exit, Opcode, Phi, ValueId};
use crate::lang::spirv::module::Operands;
use crate::lang::spirv::refusal::{Taken, invalid, require, within_limit};
use itertools::Itertools;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};
use std::collections::HashMap;

const DEEPEST_CALL: usize = 64;

/// What belongs to one call.
#[derive(Default)]
struct InlinedCall<'a> {
    /// For each label, its first block and its last. A call in between starts another.
    firsts: HashMap<Word, BlockId>,
    lasts: HashMap<Word, BlockId>,
    phis: Vec<(BlockId, &'a Instruction, Vec<ValueId>)>,
    returned: Vec<ValueId>,
    /// Where the caller goes on, unless the callee is a single block.
    after: Option<BlockId>,
}

fn parameters(body: &[Instruction]) -> impl Iterator<Item = Word> {
    body.iter().filter(|made| made.op() == Op::FunctionParameter).filter_map(|made| made.result_id)
}

impl<'a> Lowerer<'a> {
    /// Gives each of its parameters cells, and others to what it returns.
    pub(super) fn call_root(&mut self, body: &[Instruction]) -> Taken<()> {
        let mut args = vec![];
        for id in parameters(body) {
            let (declared, ty) = (self.type_of(id)?, self.types.pointee(self.type_of(id)?)?);
            let reach = self.cells(ty, Opcode::Variable(0))?;
            self.out.roots.push(RootCells { id, ty, cells: reach.cells.clone() });
            self.current = None;
            args.push(if declared == ty {
                Held::Data(self.load(&reach)?)
            } else {
                Held::Pointer(reach)
            });
        }
        let (id, ty) = (body[0].result_id.unwrap_or_default(), body[0].ty()?);
        let returned = self.call(id, args)?;
        let reach = self.cells(ty, Opcode::Variable(0))?;
        self.out.roots.push(RootCells { id, ty, cells: reach.cells.clone() });
        self.store(&reach, returned)
    }

    pub(super) fn call(&mut self, id: Word, args: Vec<Held>) -> Taken<Vec<ValueId>> {
        let Some(&body) = self.bodies.get(&id) else { return invalid("a callee is missing") };
        require(!self.stack.contains(&id), "a function calls itself")?;
        within_limit(self.stack.len(), DEEPEST_CALL, "calls within each other")?;
        require(
            parameters(body).count() == args.len(),
            "a call has the wrong number of arguments",
        )?;
        parameters(body).zip(args).try_for_each(|(parameter, arg)| self.define(parameter, arg))?;
        self.stack.push(id);
        self.arguments += body.len();
        let line = self.line;
        let mut call = InlinedCall::default();
        if body.iter().filter(|made| made.op() == Op::Label).count() > 1
            || body.iter().any(|made| made.op() == Op::Unreachable)
        {
            (call.after, call.returned) =
                (Some(self.new_block()), self.leaves(body[0].ty()?, Opcode::Variable(0))?);
        }
        self.blocks(body, &mut call)?;
        self.connect(&call)?;
        if let Some(after) = call.after {
            require(self.block.is_none(), "a block does not end")?;
            self.enter(after);
        }
        self.stack.pop();
        self.line = line;
        require(self.block.is_some(), "a function does not return")?;
        self.require_type(&call.returned, body[0].ty()?)?;
        Ok(if self.out.controls.is_relaxed(id) {
            self.relaxed(call.returned)
        } else {
            call.returned
        })
    }

    fn target(&mut self, label: Word, call: &mut InlinedCall) -> BlockId {
        *call.firsts.entry(label).or_insert_with(|| self.new_block())
    }

    fn blocks(&mut self, body: &'a [Instruction], call: &mut InlinedCall<'a>) -> Taken<()> {
        let mut label = None;
        for made in body {
            let exit = match made.op() {
                Op::Function | Op::FunctionParameter | Op::FunctionEnd => continue,
                Op::Line | Op::NoLine => {
                    self.line = made.number(1).unwrap_or(0) as u32;
                    continue;
                }
                Op::Label => {
                    let id = made.result_id.unwrap_or_default();
                    // The first block goes on with the caller's.
                    if label.replace(id).is_some() {
                        require(
                            self.block.is_none() && !call.lasts.contains_key(&id),
                            "a block does not end",
                        )?;
                        let block = self.target(id, call);
                        self.enter(block);
                    }
                    continue;
                }
                _ if self.block.is_none() => {
                    return invalid("an instruction lies outside any block");
                }
                Op::Phi => {
                    let targets = self.leaves(made.ty()?, Opcode::Variable(0))?;
                    call.phis.push((self.block.unwrap_or_default(), made, targets.clone()));
                    self.define(made.result_id.unwrap_or_default(), Held::Data(targets))?;
                    continue;
                }
                Op::Branch => Exit::Jump(self.target(made.id(0)?, call)),
                Op::BranchConditional => {
                    let [yes, no] =
                        [made.id(1)?, made.id(2)?].map(|label| self.target(label, call));
                    Exit::Switch(self.integer(made.id(0)?)?, vec![(1, yes)], no)
                }
                Op::Switch => {
                    let value = self.integer(made.id(0)?)?;
                    let mask = self.kind(value).mask();
                    let case =
                        |at| Ok((made.number(at)? & mask, self.target(made.id(at + 1)?, call)));
                    let cases =
                        (2..made.operands.len()).step_by(2).map(case).collect::<Taken<_>>()?;
                    Exit::Switch(value, cases, self.target(made.id(1)?, call))
                }
                Op::Unreachable => Exit::Unreachable,
                Op::Return | Op::ReturnValue => {
                    let values = self.all_data(made, 0)?.concat();
                    self.require_type(&values, body[0].ty()?)?;
                    let Some(after) = call.after else {
                        call.returned = values;
                        return Ok(());
                    };
                    self.assign(&call.returned, &values);
                    Exit::Jump(after)
                }
                _ => {
                    self.read(made)?;
                    continue;
                }
            };
            call.lasts.insert(label.unwrap_or_default(), self.leave(exit)?);
        }
        Ok(())
    }

    /// Gives the phis their sources, some of which come later in the text.
    fn connect(&mut self, call: &InlinedCall) -> Taken<()> {
        for (block, made, targets) in &call.phis {
            for (value, label) in made.ids().tuples() {
                let sources = self.data(value)?;
                self.require_type(&sources, made.ty()?)?;
                let Some(&from) = call.lasts.get(&label) else {
                    return invalid("a phi names no block");
                };
                let phis = sources.into_iter().zip(targets).map(|(source, &target)| Phi {
                    from,
                    source,
                    target,
                });
                self.out.function.blocks[*block].phis.extend(phis);
            }
        }
        Ok(())
    }
}
