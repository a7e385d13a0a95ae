//! Some waves that run one program in step, each instruction over all their lanes at once.

use super::compute::Sources;
use super::instruction::{
    Action, Condition, Destination, Isa, Operation, Place, Program, Register,
};
use super::integer::mask;
use super::memory::Memory;
use super::mode::ModeRegister;
use super::registers::{Culprit, Registers};
use super::transfer::{Addresses, Failure};
use super::tries::{Try, Unknowns, Usage};
use super::unit::Unit;
use crate::float::Format;

/// The most instructions that one wave may run.
pub const STEP_LIMIT: usize = 1_000_000;

/// What a function finds in place of its caller's address.
pub const RETURN_ADDRESS: u64 = 0x7f00_00c0_de00;

/// Why a program gave no results at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Nothing can be said past this instruction, or an address or a branch depends on it.
    Unknown(Culprit),
    /// This instruction reached outside the memory that was set up, as a load may do harmlessly.
    Outside(usize),
    /// This one stored there.
    WildStore(usize),
    Trap,
    /// This instruction reads a register before its load has been waited for.
    Unwaited(usize),
    /// A function ended its wave, or jumped to an address that is not its caller's.
    NoReturn,
    /// A function came back with this changed, which it must restore.
    Clobbered(Clobbered),
    TooLong,
    /// The code has no end.
    RanOff,
    /// The waves took different ways, and must be run one by one.
    Parted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clobbered {
    Exec,
    Mode,
    Register(Register),
}

/// How a program came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Returned,
    Ended,
}

pub struct Machine {
    pub registers: Registers,
    pub memory: Memory,
    pub mode: ModeRegister,
    attempt: Try,
    /// How many instructions have given an approximate value.
    approximations: usize,
    /// For each lane. Empty until an instruction gives an approximate value.
    pub(super) unknowns: Vec<Unknowns>,
    sources: Sources,
    results: Vec<Vec<u64>>,
    addresses: Addresses,
}

/// The value that all waves share.
fn shared<T: Copy + PartialEq>(mut values: impl Iterator<Item = T>) -> Result<T, Stop> {
    let first = values.next().ok_or(Stop::RanOff)?;
    if values.all(|value| value == first) { Ok(first) } else { Err(Stop::Parted) }
}

impl Machine {
    pub fn new(isa: Isa) -> Self {
        Self {
            registers: Registers::new(isa),
            memory: Memory::default(),
            mode: ModeRegister::LLVM,
            attempt: Try::FIRST,
            approximations: 0,
            unknowns: vec![],
            sources: Sources::default(),
            results: vec![],
            addresses: Addresses::default(),
        }
    }

    /// Starts one wave for each exec mask. The buffers stay as they are.
    pub fn start(&mut self, exec: &[u64], mode: ModeRegister, attempt: Try) {
        self.registers.reset(exec, attempt.leftover());
        (self.memory.private, self.memory.leftover) = (Default::default(), attempt.leftover());
        (self.mode, self.attempt, self.approximations) = (mode, attempt, 0);
        self.unknowns.clear();
    }

    /// What the code has met since the start that another try could change.
    pub fn usage(&self) -> Usage {
        Usage { approximations: self.approximations, read_leftover: self.registers.read_leftover }
    }

    pub fn run(&mut self, program: &Program) -> Result<Exit, Stop> {
        let wave = program.isa.wave;
        let mut next = 0;
        for _ in 0..STEP_LIMIT {
            let at = next;
            next += 1;
            match program.instructions.get(at).ok_or(Stop::RanOff)?.action {
                Action::Compute { ref operations, ref spoilt } => {
                    self.compute(program, operations)?;
                    spoilt.iter().try_for_each(|&register| self.spoil(register, at))?;
                }
                Action::Access(ref access) => {
                    let moved = self.addresses.transfer(
                        access,
                        &mut self.registers,
                        &mut self.memory,
                        wave,
                    );
                    moved.map_err(|failure| match failure {
                        Failure::Address(culprit) => Stop::Unknown(culprit),
                        Failure::Outside if access.is_store => Stop::WildStore(at),
                        Failure::Outside | Failure::StackTooDeep => Stop::Outside(at),
                    })?;
                }
                Action::ReadLane { to, from, lane } => {
                    if let Err(culprit) = self.read_lane(to, from, lane, wave) {
                        self.spoil(to, culprit)?;
                    }
                }
                Action::WriteLane { to, from, lane } => {
                    if let Err(culprit) = self.write_lane(to, from, lane, wave) {
                        self.spoil(to, culprit)?;
                    }
                }
                Action::SetMode { offset, size, value } => {
                    let value = shared(self.each_wave(value).map_err(Stop::Unknown)?.into_iter())?;
                    self.mode = self.mode.with_field(offset, size, value as u32);
                    if self.mode.0 & !ModeRegister::KNOWN != 0 {
                        return Err(Stop::Unknown(at));
                    }
                }
                Action::GetMode { offset, size, to } => {
                    let field = vec![
                        u64::from(self.mode.0) >> offset & mask(size);
                        self.registers.count(true)
                    ];
                    self.registers.write(Destination::whole(to, 32), &field);
                }
                Action::Branch { condition: Condition::Always, target } => next = target,
                Action::Branch { condition: Condition::Zero { register, bits, is }, target } => {
                    let values = self.registers.scalars(register, bits).map_err(Stop::Unknown)?;
                    if shared(values.iter().map(|&value| (value == 0) == is))? {
                        next = target;
                    }
                }
                Action::Return(address) => {
                    let address = self.registers.scalars(address, 64).map_err(Stop::Unknown)?[0];
                    return if address == RETURN_ADDRESS {
                        Ok(Exit::Returned)
                    } else {
                        Err(Stop::NoReturn)
                    };
                }
                Action::End => return Ok(Exit::Ended),
                Action::Unwaited => return Err(Stop::Unwaited(at)),
                Action::Trap => return Err(Stop::Trap),
                Action::Unknown => return Err(Stop::Unknown(at)),
            }
        }
        Err(Stop::TooLong)
    }

    fn spoil(&mut self, register: Register, culprit: Culprit) -> Result<(), Stop> {
        self.registers.spoil(register, culprit);
        let is_exec = [Register::EXEC, Register::EXEC.plus(1)].contains(&register);
        if is_exec { Err(Stop::Unknown(culprit)) } else { Ok(()) }
    }

    fn compute(&mut self, program: &Program, operations: &[Operation]) -> Result<(), Stop> {
        let mut results = std::mem::take(&mut self.results);
        results.resize_with(results.len().max(operations.len()), Vec::new);
        let mut culprits: smallvec::SmallVec<[_; 4]> = smallvec::SmallVec::new();
        for (operation, out) in operations.iter().zip(&mut results) {
            let (generation, &Operation { from, to, is_scalar, .. }) =
                (program.isa.generation, operation);
            let unit = Unit {
                generation,
                mode: self.mode,
                from,
                to,
                fpu: self
                    .mode
                    .fpu(from.format().or(to.format()).unwrap_or(Format::F32), generation),
                is_scalar,
                push: self.attempt.push(self.approximations),
                approximated: false.into(),
                tabulated: None.into(),
            };
            culprits.push(self.sources.compute(operation, &unit, &mut self.registers, out).err());
            if unit.approximated.get() {
                self.approximations += 1;
                self.note_unknowns(&unit, program.isa.wave);
            }
        }
        for ((operation, out), culprit) in operations.iter().zip(&mut results).zip(culprits) {
            let flag = operation.tests_result.then_some(Register::SCC);
            if let Some(culprit) = culprit {
                let mut written = self.registers.span(operation.destination).chain(flag);
                written.try_for_each(|register| self.spoil(register, culprit))?;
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
    fn note_unknowns(&mut self, unit: &Unit, wave: usize) {
        self.unknowns.resize(self.registers.lanes(), Unknowns::None);
        for (entry, &operand) in self.sources.first().iter().enumerate() {
            let unknown = unit.tabulated.get().map_or(Unknowns::Several, |function| {
                Unknowns::One(
                    u64::from(function) << 40 | u64::from(unit.from.bits()) << 32 | operand,
                )
            });
            let first = if unit.is_scalar { entry * wave } else { self.registers.lane(entry) };
            let lanes = &mut self.unknowns[first..][..if unit.is_scalar { wave } else { 1 }];
            lanes.iter_mut().for_each(|lane| *lane = lane.and(unknown));
        }
    }

    fn each_wave(&mut self, place: Place) -> Result<Vec<u64>, Culprit> {
        let mut values = vec![];
        self.registers.read(place, 32, true, &mut values).map(|()| values)
    }

    fn read_lane(
        &mut self,
        to: Register,
        from: Register,
        lane: Option<Place>,
        wave: usize,
    ) -> Result<(), Culprit> {
        let lanes = match lane {
            Some(lane) => self.each_wave(lane)?,
            None => {
                let masks = self.registers.scalars(Register::EXEC, wave as u32)?;
                masks.iter().map(|own| own.trailing_zeros().into()).collect()
            }
        };
        let words = self.registers.known(from)?.chunks(wave);
        let values: Vec<u64> =
            words.zip(lanes).map(|(own, lane)| own[lane as usize % wave].into()).collect();
        self.registers.write(Destination::whole(to, 32), &values);
        Ok(())
    }

    fn write_lane(
        &mut self,
        to: Register,
        from: Place,
        lane: Place,
        wave: usize,
    ) -> Result<(), Culprit> {
        let values = self.each_wave(from)?;
        let lanes = self.each_wave(lane)?;
        for ((own, value), lane) in self.registers.words(to).chunks_mut(wave).zip(values).zip(lanes)
        {
            own[lane as usize % wave] = value as u32;
        }
        Ok(())
    }
}
