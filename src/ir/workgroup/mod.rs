//! Runs every invocation of a workgroup, and writes down what they compute as one function with no block.
//!
//! Integers that follow from the sizes and the invocation's id are computed on the spot. So what is left is
//! the arithmetic on the data, which the evaluator and the judge take like any other.

mod halt;
mod memory;
mod recorder;
mod subgroup;

use super::{BlockId, Exit, Function, Meeting, Op, Opcode, Oracle, ValueId, Values};
pub use halt::Halt;
use halt::MOST_STEPS;
use memory::SharedMemory;
use recorder::{Known, StepRecorder};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum InvocationId {
    /// Along one axis.
    Local(usize),
    Index,
    Lane,
    Subgroup,
    SubgroupSize,
    SubgroupCount,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workgroup {
    /// What each invocation runs.
    pub function: Function,
    pub size: [usize; 3],
    /// The variables that all of them share, each with whether it lies in a buffer.
    pub shared: Vec<(ValueId, bool)>,
    pub ids: Vec<(ValueId, InvocationId)>,
    /// The inputs, among the shared variables, that give sizes and strides.
    pub sizes: Vec<ValueId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkgroupRun {
    /// It has no results yet.
    pub line: Function,
    /// The shared variables that were read before they were written.
    pub read: Vec<ValueId>,
    /// For each that was written, the value in `line` that it has at the end.
    pub written: BTreeMap<ValueId, ValueId>,
    /// Whether any case with the same sizes runs in the same way.
    pub is_by_sizes: bool,
}

/// Where a value of the function is kept.
#[derive(Clone, Copy)]
enum Home {
    Fixed(Known),
    Own(usize),
    Shared(usize),
}

struct Invocation {
    index: usize,
    own: Vec<Known>,
    /// `None` once it has returned.
    block: Option<BlockId>,
    /// The instruction that it runs next, or at which it waits.
    next: ValueId,
}

struct Group<'a> {
    function: &'a Function,
    homes: Values<Home>,
    memory: SharedMemory,
    recorder: StepRecorder<'a>,
    steps: usize,
}

impl Workgroup {
    pub fn invocations(&self) -> usize {
        self.size.iter().product()
    }

    /// Whether what it does can hang on the size of a subgroup.
    pub fn has_subgroups(&self) -> bool {
        let is_exchange = |opcode| matches!(opcode, Opcode::Meet(meeting) if !matches!(meeting, Meeting::Barrier(_)));
        self.function.instructions.iter().any(|step| is_exchange(step.opcode))
            || self
                .ids
                .iter()
                .any(|(_, id)| !matches!(id, InvocationId::Local(_) | InvocationId::Index))
    }

    fn id(&self, which: InvocationId, index: usize, subgroup: usize) -> usize {
        match which {
            InvocationId::Local(axis) => {
                index / self.size[..axis].iter().product::<usize>() % self.size[axis]
            }
            InvocationId::Index => index,
            InvocationId::Lane => index % subgroup,
            InvocationId::Subgroup => index / subgroup,
            InvocationId::SubgroupSize => subgroup,
            InvocationId::SubgroupCount => self.invocations().div_ceil(subgroup),
        }
    }

    /// `sizes` has the value of each of [`Self::sizes`], and `subgroup` is the number of lanes in one.
    pub fn run(
        &self,
        sizes: &[u64],
        subgroup: usize,
        oracle: &mut dyn Oracle,
    ) -> Result<WorkgroupRun, Halt> {
        let function = &self.function;
        let mut recorder = StepRecorder::new(function, oracle);
        let mut starts: Values<_> = function.iter().map(|(id, _)| recorder.start(id)).collect();
        self.sizes.iter().zip(sizes).for_each(|(&input, &bits)| starts[input] = Known::Bits(bits));
        let mut homes: Values<_> = starts.iter().copied().map(Home::Fixed).collect();
        self.shared
            .iter()
            .enumerate()
            .for_each(|(at, &(variable, _))| homes[variable] = Home::Shared(at));
        let mut own = vec![];
        for (id, step) in function.iter() {
            if matches!(homes[id], Home::Fixed(_)) && !matches!(step.opcode, Opcode::Constant(_)) {
                homes[id] = Home::Own(own.len());
                own.push(starts[id]);
            }
        }
        let memory = SharedMemory::new(
            self.shared
                .iter()
                .map(|&(variable, is_in_buffer)| (variable, starts[variable], is_in_buffer)),
        );
        let mut group = Group { function, homes, memory, recorder, steps: 0 };
        let mut all = vec![];
        for index in 0..self.invocations() {
            let first = BlockId::new(0);
            let mut invocation = Invocation {
                index,
                own: own.clone(),
                block: Some(first),
                next: function.blocks[first].instructions.start,
            };
            for &(variable, which) in &self.ids {
                group.set(
                    &mut invocation,
                    variable,
                    Known::Bits(self.id(which, index, subgroup) as u64),
                    0,
                )?;
            }
            all.push(invocation);
        }
        while group.round(&mut all, subgroup)? {}
        let Group { memory, mut recorder, .. } = group;
        let written = memory
            .written()
            .map(|(variable, known)| (variable, recorder.made(known, function[variable].to())))
            .collect();
        Ok(WorkgroupRun {
            read: memory.read().collect(),
            written,
            is_by_sizes: !recorder.has_asked,
            line: recorder.line,
        })
    }
}

impl Group<'_> {
    fn get(&mut self, invocation: &Invocation, id: ValueId, line: u32) -> Result<Known, Halt> {
        match self.homes[id] {
            Home::Fixed(known) => Ok(known),
            Home::Own(at) => Ok(invocation.own[at]),
            Home::Shared(at) => self.memory.load(at, invocation.index, line),
        }
    }

    fn set(
        &mut self,
        invocation: &mut Invocation,
        id: ValueId,
        known: Known,
        line: u32,
    ) -> Result<(), Halt> {
        match self.homes[id] {
            Home::Shared(at) => return self.memory.store(at, known, invocation.index, line),
            Home::Own(at) => invocation.own[at] = known,
            Home::Fixed(_) => {}
        }
        Ok(())
    }

    fn decided(&mut self, invocation: &Invocation, id: ValueId) -> Result<u64, Halt> {
        let known = self.get(invocation, id, 0)?;
        self.recorder.decided(known)
    }

    fn execute(&mut self, invocation: &mut Invocation, id: ValueId) -> Result<(), Halt> {
        let step = &self.function[id];
        let line = step.line;
        let (target, source) = match (step.opcode, step.indexed()) {
            (opcode, Some((index, values))) => {
                let &chosen = values
                    .get(self.decided(invocation, index)? as usize)
                    .ok_or(Halt::Undefined(line))?;
                if opcode == Opcode::Pick { (id, chosen) } else { (chosen, step.args[0]) }
            }
            (Opcode::Store(variable), _) => (variable, step.args[0]),
            (Opcode::Apply(Op::Assume), _) => {
                return if self.decided(invocation, step.args[0])? == 0 {
                    Err(Halt::Undefined(line))
                } else {
                    Ok(())
                };
            }
            _ => {
                let args = step
                    .args
                    .iter()
                    .map(|&arg| self.get(invocation, arg, line))
                    .collect::<Result<_, _>>()?;
                let known = self.recorder.computed(id, step, args)?;
                return self.set(invocation, id, known, line);
            }
        };
        let known = self.get(invocation, source, line)?;
        self.set(invocation, target, known, line)
    }

    /// Runs it until it returns, or must wait for others.
    fn advance(&mut self, invocation: &mut Invocation) -> Result<(), Halt> {
        let function = self.function;
        while let Some(at) = invocation.block {
            let block = &function.blocks[at];
            self.steps += 1 + block.instructions.end.index() - invocation.next.index();
            if self.steps > MOST_STEPS {
                return Err(Halt::TooLong);
            }
            while invocation.next < block.instructions.end {
                match &function[invocation.next] {
                    step if step.args.is_empty() => {}
                    step if matches!(step.opcode, Opcode::Meet(_)) => return Ok(()),
                    _ => self.execute(invocation, invocation.next)?,
                }
                invocation.next += 1;
            }
            invocation.block = match block.exit {
                Exit::Return => None,
                Exit::Jump(target) => Some(target),
                Exit::Switch(value, ref cases, otherwise) => {
                    let bits = self.decided(invocation, value)?;
                    Some(cases.iter().find(|case| case.0 == bits).map_or(otherwise, |case| case.1))
                }
                Exit::Unreachable => return Err(Halt::Undefined(0)),
            };
            if let Some(next) = invocation.block.map(|next| &function.blocks[next]) {
                let moves: Vec<_> = next
                    .phis_from(at)
                    .map(|phi| (phi.target, self.get(invocation, phi.source, 0)))
                    .collect();
                moves
                    .into_iter()
                    .try_for_each(|(target, known)| self.set(invocation, target, known?, 0))?;
                invocation.next = next.instructions.start;
            }
        }
        Ok(())
    }

    /// Runs all of them to the next barrier, and says whether there is one.
    fn round(&mut self, all: &mut [Invocation], subgroup: usize) -> Result<bool, Halt> {
        for lanes in all.chunks_mut(subgroup) {
            loop {
                lanes.iter_mut().try_for_each(|invocation| self.advance(invocation))?;
                if !self.exchange(lanes)? {
                    break;
                }
            }
        }
        let Some(barrier) = all.iter().find_map(Invocation::waits_at) else { return Ok(false) };
        if all.iter().any(|invocation| invocation.waits_at() != Some(barrier)) {
            return Err(Halt::Divergent(self.function[barrier].line));
        }
        all.iter_mut().for_each(|invocation| invocation.next += 1);
        if let Opcode::Meet(Meeting::Barrier(orders)) = self.function[barrier].opcode {
            self.memory.pass_barrier(orders);
        }
        Ok(true)
    }
}

impl Invocation {
    fn waits_at(&self) -> Option<ValueId> {
        self.block.map(|_| self.next)
    }
}
