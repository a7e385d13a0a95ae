//! This file starts code as RADV starts a compute shader, or as LLVM calls a function.

use super::chips::Generation;
use super::instruction::{Executable, Pc, Reach, Register};
use super::integer::mask;
use super::machine::{Machine, RETURN_ADDRESS, Termination};
use super::memory::{Buffer, Memory};
use super::perturbation::{Perturbation, Unknowns, Usage};
use super::registers::LaneId;
use super::stop::Stop;
use itertools::Itertools;
use std::ops::Range;

/// Enough lanes to repay decoding an instruction, and few enough to stay in the cache.
const LANES_IN_STEP: usize = 512;

const STACK_POINTER: Register = Register::Scalar(32);
/// The bytes of each lane's private memory that a function's callers have taken.
const CALLERS_FRAMES: u32 = 64;

/// What a function comes back to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caller {
    /// A kernel or a shader ends its wave.
    None,
    #[default]
    Function,
    /// The same up to LLVM 20, whose callees save every scalar register from s33 on.
    OlderFunction,
    /// `amdgpu_gfx`, which saves fewer scalar registers.
    Graphics,
}

/// Calls of a function that takes and returns words.
#[derive(Default)]
pub struct CallSetup<'a> {
    /// For each word, its value in each call. Under [`Reach::Constants`] they count as unknown.
    pub words: Vec<&'a [u32]>,
    pub calls: usize,
    /// If some arguments are in scalar registers, the register of each word. Each such call is a wave.
    pub uniform: Option<&'a [Register]>,
    /// The register of each word of the result. Scalar ones need `uniform`.
    pub results: Vec<Register>,
    pub caller: Caller,
    /// The bytes of private memory that the code says it needs, if it says.
    pub frame: Option<u32>,
    pub lent: Lent,
}

/// Some bytes of the first buffer that each call finds in its caller's private memory, and may change there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lent {
    /// Where the first call's are, and how much further the next call's.
    pub start: usize,
    pub stride: usize,
    /// A multiple of 64.
    pub bytes: usize,
}

impl Lent {
    /// Where they start in private memory.
    pub const ADDRESS: u32 = CALLERS_FRAMES;

    /// Where the callee's own frame starts.
    fn end(self) -> u32 {
        Self::ADDRESS + self.bytes as u32
    }
}

impl<'a> CallSetup<'a> {
    /// In the default calling convention, which returns words from v0 on.
    pub fn new(words: Vec<&'a [u32]>, calls: usize, result_words: usize) -> Self {
        let results = (0..result_words).map(Register::Vector).collect();
        Self { words, calls, results, ..Self::default() }
    }
}

/// Runs waves in groups, and a group whose waves diverge again one wave at a time.
fn in_step(
    waves: usize,
    most: usize,
    mut run: impl FnMut(Range<usize>) -> Result<Usage, Stop>,
) -> Result<Usage, Stop> {
    let mut usage = Usage::default();
    for first in (0..waves).step_by(most) {
        let group = first..waves.min(first + most);
        match run(group.clone()) {
            Err(Stop::Diverged) => {
                for wave in group {
                    usage = usage.and(run(wave..wave + 1)?);
                }
            }
            whole => usage = usage.and(whole?),
        }
    }
    Ok(usage)
}

impl Machine {
    /// Runs a compute shader over two buffers. Returns the second, which starts as `output`.
    pub fn dispatch(
        &mut self,
        program: &Executable,
        (workgroups, workgroup_size): (usize, usize),
        input: &[u8],
        output: Vec<u8>,
        perturbation: Perturbation,
    ) -> Result<(Buffer, Usage), Stop> {
        const DESCRIPTOR_SET: Register = Register::Scalar(2);
        let descriptor = |buffer, size: usize| [Memory::address_of(buffer), 0, size as u32, 0];
        let set = [descriptor(1, input.len()), descriptor(2, output.len())].concat();
        let buffers = [bytemuck::cast_slice(&set).into(), input.into(), output];
        self.memory.buffers = buffers.map(Buffer::new).into();

        self.memory.checks_high_words = false;
        let wave = program.isa.wave;
        let waves_a_group = workgroup_size / wave;
        let (waves, exec) = match program.reach {
            // One lane is enough for code that stores only constants.
            Reach::Constants => (1, 1),
            Reach::Everything => (workgroups * waves_a_group, mask(wave as u32)),
        };
        let usage = in_step(waves, LANES_IN_STEP / wave, |waves| {
            self.start(&vec![exec; waves.len()], program.mode, perturbation);
            let registers = &mut self.registers;
            registers.set(DESCRIPTOR_SET).fill(Memory::address_of(0));
            let group = match program.isa.generation {
                Generation::Gfx12 => Register::Scalar(Register::FIRST_TRAP_TEMPORARY + 9),
                _ => DESCRIPTOR_SET.plus(1),
            };
            for (id, number) in registers.set(group).iter_mut().zip(waves.clone()) {
                *id = (number / waves_a_group) as u32;
            }
            for (ids, number) in registers.set(Register::Vector(0)).chunks_mut(wave).zip(waves) {
                let first = (number % waves_a_group * wave) as u32;
                ids.iter_mut().zip(0..wave as u32).for_each(|(id, lane)| *id = first + lane);
            }
            self.run(program).map(|_| self.usage())
        })?;
        Ok((self.memory.buffers.pop().unwrap_or_default(), usage))
    }

    /// Returns the words of each call's result, one call after another.
    pub fn call(
        &mut self,
        program: &Executable,
        setup: &CallSetup,
        perturbation: Perturbation,
    ) -> Result<(Buffer, Usage), Stop> {
        let &CallSetup { calls, uniform, caller, .. } = setup;
        let result_words = setup.results.len();
        let wave = program.isa.wave;
        let (calls_a_wave, stride) = if uniform.is_some() { (1, wave) } else { (wave, 1) };
        let mut results = Buffer::new(vec![0; 4 * calls * result_words]);
        self.memory.checks_high_words = true;
        let usage = in_step(calls.div_ceil(calls_a_wave), LANES_IN_STEP / wave, |waves| {
            let group = waves.start * calls_a_wave..calls.min(waves.end * calls_a_wave);
            let lanes = |number: usize| (calls - number * calls_a_wave).min(calls_a_wave) as u32;
            let exec: Vec<_> = waves.map(lanes).map(mask).collect();
            self.start(&exec, program.mode, perturbation);
            self.pass(program, setup, group.clone());
            self.exchange(setup.lent, group.clone(), stride, true);
            // Waves that diverge start again, and must not find what they have stored.
            let before = (group.len() > calls_a_wave).then(|| self.memory.buffers.clone());
            let ending = self.run(program);
            if let (Err(_), Some(buffers)) = (ending, before) {
                self.memory.buffers = buffers;
            }
            match (ending?, caller == Caller::None) {
                (Termination::Ended, true) => {}
                (Termination::Returned, false) => self.check_restored(program, &exec, setup)?,
                _ => return Err(Stop::NoReturn),
            }
            self.exchange(setup.lent, group.clone(), stride, false);
            if !self.unknowns.is_empty() {
                results.unknowns.resize(calls, Unknowns::None);
                for (call, &unknowns) in group.clone().zip(self.unknowns.iter().step_by(stride)) {
                    results.unknowns[call] = unknowns;
                }
            }
            for (word, &register) in setup.results.iter().enumerate() {
                let stride = if register.is_scalar() { 1 } else { stride };
                let returned = self.registers.known(register);
                for (lane, call) in group.clone().enumerate() {
                    let value = returned.map(|words| words[lane * stride]);
                    results.store(4 * (call * result_words + word), 4, value);
                }
            }
            Ok(self.usage())
        })?;
        Ok((results, usage))
    }

    /// Copies what is lent into each call's private memory, or back. Calls lie `stride` lanes apart.
    fn exchange(&mut self, lent: Lent, calls: Range<usize>, stride: usize, is_inward: bool) {
        let lanes = self.registers.lanes();
        for ((lane, call), at) in calls.enumerate().cartesian_product(0..lent.bytes) {
            let in_buffer = lent.start + call * lent.stride + at;
            let outside = self.memory.buffers[0].load(in_buffer, 1);
            let private =
                self.memory.find_private(Lent::ADDRESS + at as u32, LaneId(lane * stride), lanes);
            let (Some((private, place)), Some(outside)) = (private, outside) else { continue };
            match private.load(place, 1).filter(|_| !is_inward) {
                Some(inside) => self.memory.buffers[0].store(in_buffer, 1, inside),
                None => private.store(place, 1, outside),
            };
        }
    }

    /// Fails if a function that has returned has not restored what its caller relies on.
    fn check_restored(
        &mut self,
        program: &Executable,
        exec: &[u64],
        setup: &CallSetup,
    ) -> Result<(), Stop> {
        if self.registers.exec().is_ok_and(|now| now != exec) {
            return Err(Stop::ChangedExec);
        } else if self.mode != program.mode {
            return Err(Stop::ChangedMode);
        }
        let is_saved = |&number: &usize| match setup.caller {
            Caller::Graphics => (4..30).contains(&number) || number >= 64,
            Caller::OlderFunction => number > 32,
            _ => number > 32 && number % 16 < 8,
        };
        let scalars = (0..Register::GENERAL_SCALARS).filter(is_saved);
        let homes = setup.uniform.unwrap_or_default();
        let vectors = (40..Register::GENERAL_VECTORS).filter(|number| number % 16 >= 8);
        let saved = scalars.map(Register::Scalar).chain(vectors.map(Register::Vector));
        let saved = saved.filter(|register| !homes.contains(register));
        let saved = saved.map(|register| (register, self.memory.leftover));
        let mut all = [(STACK_POINTER, program.stack_pointer(setup.lent))].into_iter().chain(saved);
        let changed = all.find(|&(register, before)| self.registers.differs_from(register, before));
        changed.map_or(Ok(()), |(register, _)| Err(Stop::ChangedRegister(register)))
    }

    /// Sets up LLVM's default calling convention.
    fn pass(&mut self, program: &Executable, setup: &CallSetup, calls: Range<usize>) {
        const STACK_DESCRIPTOR: Register = Register::Scalar(0);
        const RETURN_TO: Register = Register::Scalar(30);

        /// v31 holds the lane's ids, so later words are on the stack.
        const IN_REGISTERS: usize = 31;

        let lanes = self.registers.lanes();
        self.registers.set(STACK_DESCRIPTOR).fill(Memory::PRIVATE);
        self.registers.set(RETURN_TO).fill(RETURN_ADDRESS as u32);
        self.registers.set(RETURN_TO.plus(1)).fill((RETURN_ADDRESS >> 32) as u32);
        self.registers.set(STACK_POINTER).fill(program.stack_pointer(setup.lent));
        let first = if setup.caller == Caller::None { 0 } else { CALLERS_FRAMES };
        let on_stack = 4 * setup.words.len().saturating_sub(IN_REGISTERS) as u32;
        let end = setup.frame.map_or(u32::MAX, |size| {
            size.saturating_add(first + setup.lent.bytes as u32 + on_stack)
        });
        self.memory.frame = Some(first..end);
        self.registers.set(Register::Vector(IN_REGISTERS)).fill(0);
        for (at, values) in setup.words.iter().enumerate() {
            let values = &values[calls.clone()];
            let home = setup.uniform.map(|homes| homes[at]);
            if program.reach == Reach::Constants {
                let home = home.unwrap_or(Register::Vector(at.min(IN_REGISTERS)));
                self.registers.clobber(home, Pc::OPERAND);
            } else if let Some(home) = home {
                let words = self.registers.set(home);
                let waves = words.chunks_mut(words.len() / values.len());
                waves.zip(values).for_each(|(wave, &value)| wave.fill(value));
            } else if at < IN_REGISTERS {
                self.registers.set(Register::Vector(at))[..values.len()].copy_from_slice(values);
            } else {
                let offset = setup.lent.end() + 4 * (at - IN_REGISTERS) as u32;
                for (lane, &value) in values.iter().enumerate() {
                    let slot = self.memory.find_private(offset, LaneId(lane), lanes);
                    slot.and_then(|(stack, at)| stack.store(at, 4, Ok(value)));
                }
            }
        }
    }
}

impl Executable {
    /// `scratch_` instructions count the stack for one lane, and `buffer_` ones for a whole wave.
    fn stack_pointer(&self, lent: Lent) -> u32 {
        let has = |word| self.instructions.iter().any(|line| line.mnemonic.contains(word));
        // Code with only generic addresses divides by the wave's size, if it counts in that way.
        let is_by_lane = has("scratch_")
            || self.isa.generation >= Generation::Gfx11
            || !(has("buffer_") || has("lshr_b32") || has("lshrrev_b32"));
        lent.end() * if is_by_lane { 1 } else { self.isa.wave as u32 }
    }

    /// For a function that returns its `inreg` arguments, the registers that they come in. These
    /// differ between versions of LLVM.
    pub fn argument_registers(&self, words: usize) -> Option<Vec<Register>> {
        let scalars = (0..30).chain(40..Register::GENERAL_SCALARS).map(Register::Scalar);
        let all: Vec<_> = scalars.chain((0..words).map(Register::Vector)).collect();
        let numbers: Vec<_> = (0..all.len() as u32).collect();
        let mut setup = CallSetup::new(numbers.chunks(1).collect(), 1, words);
        setup.uniform = Some(&all);
        let (returned, _) = Machine::new(self.isa).call(self, &setup, Perturbation::NONE).ok()?;
        (0..words).map(|at| all.get(returned.load(4 * at, 4)?.ok()? as usize).copied()).collect()
    }
}
