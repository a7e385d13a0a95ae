//! The machine runs some waves of one program in step, each instruction over all their lanes at
//! once.

use super::alu::AluState;
use super::compute::Sources;
use super::instruction::{
    Action, AluOperation, Destination, Executable, Isa, Pc, Register, Storage, ZeroTest,
};
use super::integer::mask;
use super::memory::Memory;
use super::mode::ModeRegister;
use super::perturbation::{Perturbation, Unknowns, Usage};
use super::registers::RegisterFile;
use super::stop::{STEP_LIMIT, Stop};
use super::transfer::Addresses;
use super::walk::{Journal, Walkthrough};
use crate::float::Format;
use itertools::izip;

/// What a function finds in place of its caller's address.
pub const RETURN_ADDRESS: u64 = 0x7f00_00c0_de00;

/// How a program came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    Returned,
    Ended,
}

pub struct Machine {
    pub registers: RegisterFile,
    pub memory: Memory,
    pub mode: ModeRegister,
    perturbation: Perturbation,
    /// How many instructions have given an approximate value.
    approximations: usize,
    /// For each lane. Empty until an instruction gives an approximate value.
    pub(super) unknowns: Vec<Unknowns>,
    sources: Sources,
    results: Vec<Vec<u64>>,
    addresses: Addresses,
    journal: Option<Journal>,
}

/// The value that all waves share.
fn shared<T: Copy + PartialEq>(mut values: impl Iterator<Item = T>) -> Result<T, Stop> {
    let first = values.next().ok_or(Stop::RanOff)?;
    if values.all(|value| value == first) { Ok(first) } else { Err(Stop::Diverged) }
}

impl Machine {
    pub fn new(isa: Isa) -> Self {
        Self {
            registers: RegisterFile::new(isa),
            memory: Memory::default(),
            mode: ModeRegister::LLVM,
            perturbation: Perturbation::NONE,
            approximations: 0,
            unknowns: vec![],
            sources: Sources::default(),
            results: vec![],
            addresses: Addresses::default(),
            journal: None,
        }
    }

    /// The walk through the first code that `work` runs.
    pub fn walk<R>(isa: Isa, work: impl FnOnce(&mut Self) -> R) -> Walkthrough {
        let mut machine = Self { journal: Some(Journal::default()), ..Self::new(isa) };
        work(&mut machine);
        machine.journal.unwrap_or_default().walk
    }

    /// Starts one wave for each exec mask. The buffers stay as they are.
    pub fn start(&mut self, exec: &[u64], mode: ModeRegister, perturbation: Perturbation) {
        self.registers.reset(exec, perturbation.leftover());
        (self.memory.private, self.memory.leftover) = (Default::default(), perturbation.leftover());
        (self.mode, self.perturbation, self.approximations) = (mode, perturbation, 0);
        self.unknowns.clear();
    }

    /// What the code has met since the start that another perturbation could change.
    pub fn usage(&self) -> Usage {
        Usage { approximations: self.approximations, read_leftover: self.registers.read_leftover }
    }

    pub fn run(&mut self, program: &Executable) -> Result<Termination, Stop> {
        let ending = self.run_to_end(program);
        self.journal.iter_mut().for_each(|journal| journal.is_closed = true);
        ending
    }

    fn run_to_end(&mut self, program: &Executable) -> Result<Termination, Stop> {
        let mut next = Pc::new(0);
        for _ in 0..STEP_LIMIT {
            let at = next;
            next += 1;
            let action = &program.instructions.get(at).ok_or(Stop::RanOff)?.action;
            if let Some(journal @ Journal { is_closed: false, .. }) = &mut self.journal {
                journal.before(action, &mut self.registers);
            }
            match *action {
                ref action @ (Action::Compute { .. } | Action::Access(_)) => {
                    self.perform(program, action, at)?
                }
                Action::Atomic(ref steps) => {
                    steps.iter().try_for_each(|step| self.perform(program, step, at))?
                }
                Action::ReadLane { to, from, lane } => {
                    self.read_lane(to, from, lane).or_else(|culprit| self.clobber(to, culprit))?
                }
                Action::WriteLane { to, from, lane } => {
                    self.write_lane(to, from, lane).or_else(|culprit| self.clobber(to, culprit))?
                }
                Action::MoveIndexed { to, from, indexes_source } => {
                    self.move_indexed(to, from, indexes_source, at)?
                }
                Action::SetMode { offset, size, value } => {
                    let value = shared(self.registers.uniforms(value, 32)?.into_iter())?;
                    self.mode = self.mode.with_field(offset, size, value as u32);
                    if self.mode.0 & !ModeRegister::KNOWN != 0 {
                        return Err(Stop::Unknown(at));
                    }
                }
                Action::GetMode { offset, size, to } => {
                    let field = u64::from(self.mode.0) >> offset & mask(size);
                    let column = vec![field; self.registers.count(true)];
                    self.registers.write(Destination::whole(to, 32), &column);
                }
                Action::Branch { condition: None, target } => next = target,
                Action::Branch {
                    condition: Some(ZeroTest { register, bits, is_zero }),
                    target,
                } => {
                    let values = self.registers.scalars(register, bits)?;
                    if shared(values.iter().map(|&value| (value == 0) == is_zero))? {
                        next = target;
                    }
                }
                Action::Return(address) => match self.registers.scalars(address, 64)?[0] {
                    RETURN_ADDRESS => return Ok(Termination::Returned),
                    _ => return Err(Stop::NoReturn),
                },
                Action::End => return Ok(Termination::Ended),
                Action::Unwaited => return Err(Stop::Unwaited(at)),
                Action::Trap => return Err(Stop::Trap),
                Action::Unknown => return Err(Stop::Unknown(at)),
            }
            if let Some(journal @ Journal { is_closed: false, .. }) = &mut self.journal {
                journal.after(program, at, &mut self.registers, self.mode);
            }
        }
        Err(Stop::TooLong)
    }

    #[inline]
    fn perform(&mut self, program: &Executable, action: &Action, at: Pc) -> Result<(), Stop> {
        match action {
            Action::Compute { operations, clobbers } => {
                self.compute(program, operations)?;
                clobbers.iter().try_for_each(|&register| self.clobber(register, at))
            }
            Action::Access(access) => {
                self.addresses.transfer(access, at, &mut self.registers, &mut self.memory)
            }
            _ => Err(Stop::Unknown(at)),
        }
    }

    fn clobber(&mut self, register: Register, culprit: Pc) -> Result<(), Stop> {
        self.registers.clobber(register, culprit);
        if register.is_exec() { Err(Stop::Unknown(culprit)) } else { Ok(()) }
    }

    fn compute(&mut self, program: &Executable, operations: &[AluOperation]) -> Result<(), Stop> {
        let generation = program.isa.generation;
        let mut results = std::mem::take(&mut self.results);
        results.resize_with(results.len().max(operations.len()), Vec::new);
        let mut culprits: smallvec::SmallVec<[_; 4]> = smallvec::SmallVec::new();
        for (operation, out) in operations.iter().zip(&mut results) {
            let &AluOperation { from, to, is_scalar, .. } = operation;
            let format = from.format().or(to.format()).unwrap_or(Format::F32);
            let alu = AluState {
                generation,
                mode: self.mode,
                from,
                to,
                fpu: self.mode.fpu(format, generation),
                is_scalar,
                push: self.perturbation.push(self.approximations),
                approximated: false.into(),
                tabulated: None.into(),
            };
            culprits.push(self.sources.compute(operation, &alu, &mut self.registers, out).err());
            if alu.approximated.get() {
                self.approximations += 1;
                self.note_unknowns(&alu);
            }
        }
        for (operation, out, culprit) in izip!(operations, &mut results, culprits) {
            let flag = operation.tests_result.then_some(Register::SCC);
            if let Some(culprit) = culprit {
                let mut written = self.registers.span(operation.destination).chain(flag);
                written.try_for_each(|register| self.clobber(register, culprit))?;
                continue;
            }
            self.registers.write(operation.destination, out);
            if let Some(flag) = flag {
                let bits = mask(operation.destination.field.bits);
                out.iter_mut().for_each(|value| *value = (*value & bits != 0).into());
                self.registers.write(Destination::whole(flag, 32), out);
            }
        }
        self.results = results;
        Ok(())
    }

    /// Notes in each lane that the instruction which has just run gave it an approximate value.
    fn note_unknowns(&mut self, alu: &AluState) {
        let wave = self.registers.wave;
        let table = |function| u64::from(function) << 40 | u64::from(alu.from.bits()) << 32;
        let table = alu.tabulated.get().map(table);
        self.unknowns.resize(self.registers.lanes(), Unknowns::None);
        for (entry, &operand) in self.sources.first().iter().enumerate() {
            let unknown = table.map_or(Unknowns::Several, |table| Unknowns::One(table | operand));
            let first = if alu.is_scalar { entry * wave } else { self.registers.lane(entry).0 };
            let lanes = &mut self.unknowns[first..][..if alu.is_scalar { wave } else { 1 }];
            lanes.iter_mut().for_each(|lane| *lane = lane.and(unknown));
        }
    }

    fn move_indexed(
        &mut self,
        to: Register,
        from: Storage,
        indexes_source: bool,
        at: Pc,
    ) -> Result<(), Stop> {
        let index = shared(self.registers.scalars(Register::M0, 32)?.into_iter())? as usize;
        let indexed = |first: Register| match first.plus(index) {
            found @ (Register::Scalar(..Register::GENERAL_SCALARS)
            | Register::Vector(..Register::GENERAL_VECTORS)) => Ok(found),
            _ => Err(Stop::Unknown(at)),
        };
        let (to, from) = match from {
            Storage::Register(first) if indexes_source => (to, Storage::Register(indexed(first)?)),
            _ => (indexed(to)?, from),
        };
        let mut column = vec![];
        if let Err(culprit) = self.registers.read(from, 32, to.is_scalar(), &mut column) {
            return self.clobber(to, culprit);
        }
        self.registers.write(Destination::whole(to, 32), &column);
        Ok(())
    }

    fn read_lane(&mut self, to: Register, from: Register, lane: Option<Storage>) -> Result<(), Pc> {
        let wave = self.registers.wave;
        let lanes = match lane {
            Some(lane) => self.registers.uniforms(lane, 32)?,
            None => {
                self.registers.exec()?.iter().map(|exec| exec.trailing_zeros().into()).collect()
            }
        };
        let waves = self.registers.known(from)?.chunks(wave).zip(lanes);
        let values: Vec<_> =
            waves.map(|(words, lane)| words[lane as usize % wave].into()).collect();
        self.registers.write(Destination::whole(to, 32), &values);
        Ok(())
    }

    fn write_lane(&mut self, to: Register, from: Storage, lane: Storage) -> Result<(), Pc> {
        let wave = self.registers.wave;
        let values = self.registers.uniforms(from, 32)?;
        let lanes = self.registers.uniforms(lane, 32)?;
        for (words, value, lane) in izip!(self.registers.words(to).chunks_mut(wave), values, lanes)
        {
            words[lane as usize % wave] = value as u32;
        }
        Ok(())
    }
}
