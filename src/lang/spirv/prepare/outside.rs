//! Stands in for what a compute shader lacks: textures, derivatives and discarding.
//!
//! What the function would get from them is loaded from a variable, and what it would give them is stored to one.

use super::{Preparer, VariableRole};
use crate::float::{Format, Scalar};
use crate::lang::spirv::assembler::references;
use crate::lang::spirv::module::{Operands, SpirvModule};
use crate::lang::spirv::refusal::Taken;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, StorageClass, Word};
use std::collections::HashMap;

/// An instruction that runs more often than this takes its values in turn.
const MOST_TURNS: usize = 4;

/// For each instruction of a function, whether it lies in a loop.
fn in_loops(function: &[Instruction]) -> impl Iterator<Item = (&Instruction, bool)> {
    let mut ends = vec![];
    function.iter().map(move |made| {
        match made.op() {
            Op::LoopMerge => ends.extend(made.id(0)),
            Op::Label => ends.retain(|&end| Some(end) != made.result_id),
            _ => {}
        }
        (made, !ends.is_empty())
    })
}

/// How often each function may run, as far as that is counted.
fn turns_of_functions(module: &SpirvModule) -> HashMap<Word, usize> {
    let mut turns = HashMap::new();
    // Each round follows calls one level deeper.
    for _ in 0..module.functions.len().min(16) {
        let mut next = HashMap::from([(module.root(), 1)]);
        for function in &module.functions {
            let own = function[0].result_id.and_then(|id| turns.get(&id).copied()).unwrap_or(0);
            for (call, is_repeated) in
                in_loops(function).filter(|(call, _)| call.op() == Op::FunctionCall)
            {
                let count = next.entry(call.id(0).unwrap_or_default()).or_default();
                *count = MOST_TURNS.min(*count + if is_repeated { own * MOST_TURNS } else { own });
            }
        }
        turns = next;
    }
    turns
}

impl Preparer<'_> {
    pub(super) fn count_turns(&mut self) {
        self.turns = turns_of_functions(self.source);
    }

    /// The name of the variable from which an image comes.
    fn image_name(&self, image: Word) -> String {
        let earlier = |id: &Word| self.definitions.get(id)?.ids().next();
        let ids = std::iter::successors(Some(image), earlier).take(8);
        ids.filter_map(|id| self.prepared.names.get(&id)).last().cloned().unwrap_or("sample".into())
    }

    /// A pointer to a new variable or, if this runs several times, to another element of one each time.
    fn slot(&mut self, ty: Word, name: String, role: VariableRole, turns: usize) -> Word {
        if turns <= 1 {
            return self.new_variable(ty, name, role);
        }
        let (uint, [zero, one, count]) =
            (self.out.scalar(Scalar::U32), [0, 1, turns].map(|number| self.out.word(number)));
        let array = self.out.fresh(Op::TypeArray, None, references(&[ty, count]));
        let (all, to_uint) =
            (self.new_variable(array, name, role), self.out.pointer(StorageClass::Private, uint));
        let operands = [vec![StorageClass::Private.into()], references(&[zero])].concat();
        let counter = self.out.fresh(Op::Variable, Some(to_uint), operands);
        self.prepared.roles.insert(counter, VariableRole::Initialised);
        let turn = self.out.emit(Op::Load, uint, &[counter]);
        let next = self.out.emit(Op::IAdd, uint, &[turn, one]);
        let next = self.out.emit(Op::UMod, uint, &[next, count]);
        self.out.store(counter, next);
        let pointer = self.out.pointer(StorageClass::Private, ty);
        self.out.emit(Op::AccessChain, pointer, &[all, turn])
    }

    /// Makes a result of a value, unless it is only a constant or a global as it stands.
    fn observe(&mut self, value: Word, name: String, turns: usize) -> Taken<()> {
        let is_global = |id| self.source.head.iter().any(|made| made.result_id == Some(id));
        let is_loaded =
            |made: &&Instruction| made.op() == Op::Load && made.id(0).is_ok_and(is_global);
        if !is_global(value) && !self.definitions.get(&value).is_some_and(is_loaded) {
            let slot = self.slot(self.type_of(value)?, name, VariableRole::Observed, turns);
            self.out.store(slot, value);
        }
        Ok(())
    }

    /// Takes the place of an instruction that makes a value of its ids from `first` on.
    fn exchange(
        &mut self,
        made: &Instruction,
        first: usize,
        name: &str,
        turns: usize,
    ) -> Taken<()> {
        made.ids()
            .skip(first)
            .try_for_each(|asked| self.observe(asked, format!("{name}_at"), turns))?;
        let slot = self.slot(made.ty()?, name.into(), VariableRole::Shared, turns);
        self.out.body.push(Instruction::new(
            Op::Load,
            made.result_type,
            made.result_id,
            references(&[slot]),
        ));
        Ok(())
    }

    /// A discarded fragment goes on as a helper invocation would, from the end of the function.
    fn discard(&mut self, made: &Instruction, returned: Word) -> Taken<()> {
        let float = self.out.scalar(Scalar::F32);
        let one =
            self.out.shared(Op::Constant, Some(float), vec![(Format::F32.one() as u32).into()]);
        let flag = self.new_variable(float, "discarded".into(), VariableRole::Observed);
        self.out.store(flag, one);
        match self.prepared.types.cells(returned)? {
            _ if made.op() == Op::DemoteToHelperInvocation => {}
            0 => self.out.act(Op::Return, vec![]),
            _ => {
                let nothing = self.out.null(returned);
                self.out.act(Op::ReturnValue, references(&[nothing]));
            }
        }
        Ok(())
    }

    pub(super) fn without_outside(&mut self, function: &[Instruction]) -> Taken<Vec<Instruction>> {
        let calls = function[0].result_id.and_then(|id| self.turns.get(&id).copied());
        for (made, is_repeated) in in_loops(function) {
            let (name, turns) =
                (made.class.opname, if is_repeated { MOST_TURNS } else { calls.unwrap_or(1) });
            match made.op() {
                Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation => {
                    self.discard(made, function[0].ty()?)?
                }
                Op::ImageWrite => {
                    let (texel, name) = (made.id(2)?, self.image_name(made.id(0)?));
                    self.observe(made.id(1)?, format!("{name}_at"), turns)?;
                    let slot = self.slot(self.type_of(texel)?, name, VariableRole::Output, turns);
                    self.out.store(slot, texel);
                }
                Op::Image | Op::ImageTexelPointer => self.out.body.push(made.clone()),
                _ if name.starts_with("Image") && !name.contains("Sparse") => {
                    let asked = name
                        .strip_prefix("ImageQuery")
                        .map_or(String::new(), |what| format!("_{}", what.to_lowercase()));
                    self.exchange(made, 1, &(self.image_name(made.id(0)?) + &asked), turns)?
                }
                _ if name.starts_with("DPd") || name.starts_with("Fwidth") => self.exchange(
                    made,
                    0,
                    &name.replace("DPd", "dFd").replace("Fwidth", "fwidth"),
                    turns,
                )?,
                _ => self.out.body.push(made.clone()),
            }
        }
        Ok(std::mem::take(&mut self.out.body))
    }
}
