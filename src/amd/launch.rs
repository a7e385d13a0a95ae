//! How code is started: RADV's compute shaders, and LLVM's functions.

use super::chips::Generation;
use super::instruction::{Program, Register};
use super::integer::mask;
use super::machine::{Clobbered, Exit, Machine, RETURN_ADDRESS, STEP_LIMIT, Stop};
use super::memory::{Buffer, Memory};
use super::mode::ModeRegister;
use super::operand::name_of;
use super::tries::{Try, Unknowns, Usage};
use crate::words::count;
use std::ops::Range;

/// Enough lanes to repay decoding an instruction, and few enough to stay in the cache.
const LANES_IN_STEP: usize = 512;

const STACK_POINTER: Register = Register::Scalar(32);
/// The bytes of each lane's private memory that a function's callers have taken.
const CALLERS_FRAMES: u32 = 64;

/// A compute shader's run over two buffers.
pub struct Dispatch<'a> {
    pub workgroups: usize,
    pub workgroup_size: usize,
    pub input: &'a [u8],
    /// Only the first lane runs, which is enough for code that stores only constants.
    pub is_one_lane: bool,
}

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
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    /// For each word, its value in each call. `None` if it is not to be known.
    pub words: &'a [Option<&'a [u32]>],
    pub calls: usize,
    /// If some arguments are in scalar registers, the register of each word. Each such call is a wave.
    pub uniform: Option<&'a [Register]>,
    /// The register of each word of the result. Scalar ones need `uniform`.
    pub results: &'a [Register],
    pub caller: Caller,
    /// The bytes of private memory that the code says it needs, if it says.
    pub frame: Option<u32>,
}

/// Runs waves in groups, and a group whose waves part ways again one wave at a time.
fn in_step(
    waves: usize,
    most: usize,
    mut run: impl FnMut(Range<usize>) -> Result<Usage, Stop>,
) -> Result<Usage, Stop> {
    let mut usage = Usage::default();
    for first in (0..waves).step_by(most) {
        let group = first..waves.min(first + most);
        match run(group.clone()) {
            Err(Stop::Parted) => {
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
    /// Returns the output buffer, which starts as `output`.
    pub fn dispatch(
        &mut self,
        (program, mode): (&Program, ModeRegister),
        dispatch: &Dispatch,
        output: Vec<u8>,
        attempt: Try,
    ) -> Result<(Buffer, Usage), Stop> {
        const DESCRIPTOR_SET: Register = Register::Scalar(2);
        let descriptor = |buffer, size: usize| [Memory::address_of(buffer), 0, size as u32, 0];
        let set = [descriptor(1, dispatch.input.len()), descriptor(2, output.len())].concat();
        let buffers = [bytemuck::cast_slice(&set).into(), dispatch.input.into(), output];
        self.memory.buffers = buffers.map(Buffer::new).into();

        self.memory.checks_high_words = false;
        let wave = program.isa.wave;
        let waves_a_group = dispatch.workgroup_size / wave;
        let (waves, exec) = match dispatch.is_one_lane {
            true => (1, 1),
            false => (dispatch.workgroups * waves_a_group, mask(wave as u32)),
        };
        let usage = in_step(waves, LANES_IN_STEP / wave, |waves| {
            self.start(&vec![exec; waves.len()], mode, attempt);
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
        (program, mode): (&Program, ModeRegister),
        arguments: &Arguments,
        attempt: Try,
    ) -> Result<(Buffer, Usage), Stop> {
        let (Arguments { calls, uniform, .. }, result_words) =
            (*arguments, arguments.results.len());
        let wave = program.isa.wave;
        let (calls_a_wave, stride) = if uniform.is_some() { (1, wave) } else { (wave, 1) };
        let mut results = Buffer::new(vec![0; 4 * calls * result_words]);
        self.memory.checks_high_words = true;
        let usage = in_step(calls.div_ceil(calls_a_wave), LANES_IN_STEP / wave, |waves| {
            let own = waves.start * calls_a_wave..calls.min(waves.end * calls_a_wave);
            let lanes = |number: usize| (calls - number * calls_a_wave).min(calls_a_wave) as u32;
            let exec: Vec<_> = waves.map(lanes).map(mask).collect();
            self.start(&exec, mode, attempt);
            self.pass(program, arguments, own.clone());
            // Waves that part start again, and must not find what they have stored.
            let before = (own.len() > calls_a_wave).then(|| self.memory.buffers.clone());
            match self.run(program) {
                Err(stop) => {
                    before.into_iter().for_each(|buffers| self.memory.buffers = buffers);
                    return Err(stop);
                }
                Ok(exit) if (arguments.caller == Caller::None) != (exit == Exit::Ended) => {
                    return Err(Stop::NoReturn);
                }
                Ok(Exit::Returned) => {
                    let clobbered = self.clobbered((program, mode), &exec, arguments, attempt);
                    clobbered.map_or(Ok(()), |what| Err(Stop::Clobbered(what)))?;
                }
                Ok(Exit::Ended) => {}
            }
            if !self.unknowns.is_empty() {
                results.unknowns.resize(calls, Unknowns::None);
                for (call, &unknowns) in own.clone().zip(self.unknowns.iter().step_by(stride)) {
                    results.unknowns[call] = unknowns;
                }
            }
            for (word, &register) in arguments.results.iter().enumerate() {
                let stride = if matches!(register, Register::Vector(_)) { stride } else { 1 };
                let returned = self.registers.known(register);
                for (lane, call) in own.clone().enumerate() {
                    let value = returned.map(|words| words[lane * stride]);
                    results.store(4 * (call * result_words + word), 4, value);
                }
            }
            Ok(self.usage())
        })?;
        Ok((results, usage))
    }

    /// What a function that has returned has not restored.
    fn clobbered(
        &mut self,
        (program, mode): (&Program, ModeRegister),
        exec: &[u64],
        arguments: &Arguments,
        attempt: Try,
    ) -> Option<Clobbered> {
        if self
            .registers
            .scalars(Register::EXEC, program.isa.wave as u32)
            .is_ok_and(|now| now != exec)
        {
            return Some(Clobbered::Exec);
        } else if self.mode != mode {
            return Some(Clobbered::Mode);
        }
        let is_saved = |&number: &usize| match arguments.caller {
            Caller::Graphics => (4..30).contains(&number) || number >= 64,
            Caller::OlderFunction => number > 32,
            _ => number > 32 && number % 16 < 8,
        };
        let scalars = (0..Register::GENERAL_SCALARS).filter(is_saved);
        let homes = arguments.uniform.unwrap_or_default();
        let vectors = (40..Register::VECTORS).filter(|number| number % 16 >= 8);
        let saved = scalars.map(Register::Scalar).chain(vectors.map(Register::Vector));
        let saved = saved.filter(|own| !homes.contains(own)).map(|own| (own, attempt.leftover()));
        let mut all = [(STACK_POINTER, program.stack_pointer())].into_iter().chain(saved);
        all.find(|&(register, before)| self.registers.differs_from(register, before))
            .map(|(register, _)| Clobbered::Register(register))
    }

    /// Sets up LLVM's default calling convention.
    fn pass(&mut self, program: &Program, arguments: &Arguments, calls: Range<usize>) {
        const STACK_DESCRIPTOR: Register = Register::Scalar(0);
        const RETURN_TO: Register = Register::Scalar(30);

        /// v31 holds the lane's ids, so later words are on the stack.
        const IN_REGISTERS: usize = 31;

        let lanes = self.registers.lanes();
        self.registers.set(STACK_DESCRIPTOR).fill(Memory::PRIVATE);
        self.registers.set(RETURN_TO).fill(RETURN_ADDRESS as u32);
        self.registers.set(RETURN_TO.plus(1)).fill((RETURN_ADDRESS >> 32) as u32);
        self.registers.set(STACK_POINTER).fill(program.stack_pointer());
        let first = if arguments.caller == Caller::None { 0 } else { CALLERS_FRAMES };
        let on_stack = 4 * arguments.words.len().saturating_sub(IN_REGISTERS) as u32;
        self.memory.frame = Some(
            first..arguments.frame.map_or(u32::MAX, |size| size.saturating_add(first + on_stack)),
        );
        self.registers.set(Register::Vector(IN_REGISTERS)).fill(0);
        for (at, values) in arguments.words.iter().enumerate() {
            let Some(values) = values.map(|values| &values[calls.clone()]) else {
                let home = arguments
                    .uniform
                    .map_or(Register::Vector(at.min(IN_REGISTERS)), |homes| homes[at]);
                self.registers.spoil(home, Program::OPERAND);
                continue;
            };
            if let Some(homes) = arguments.uniform {
                let words = self.registers.set(homes[at]);
                let each = words.chunks_mut(words.len() / values.len());
                each.zip(values).for_each(|(own, &value)| own.fill(value));
            } else if at < IN_REGISTERS {
                self.registers.set(Register::Vector(at))[..values.len()].copy_from_slice(values);
            } else {
                for (lane, &value) in values.iter().enumerate() {
                    let slot = self.memory.find_private(
                        CALLERS_FRAMES + 4 * (at - IN_REGISTERS) as u32,
                        lane,
                        lanes,
                    );
                    slot.and_then(|(stack, offset)| stack.store(offset, 4, Ok(value)));
                }
            }
        }
    }
}

impl Register {
    /// Where a function returns so many words.
    pub fn first_vectors(words: usize) -> Vec<Self> {
        (0..words).map(Self::Vector).collect()
    }
}

impl Program {
    /// Stands for an instruction where a value is unknown because an operand is.
    pub const OPERAND: usize = usize::MAX;

    /// `scratch_` instructions count the stack for one lane, and `buffer_` ones for a whole wave.
    fn stack_pointer(&self) -> u32 {
        let is_by_lane = self.instructions.iter().any(|own| own.mnemonic.starts_with("scratch_"));
        CALLERS_FRAMES * if is_by_lane { 1 } else { self.isa.wave as u32 }
    }

    /// For a function that returns its `inreg` arguments, the registers that they come in. These
    /// differ between versions of LLVM.
    pub fn argument_registers(&self, words: usize) -> Option<Vec<Register>> {
        let scalars = (0..30).chain(40..Register::GENERAL_SCALARS).map(Register::Scalar);
        let all: Vec<_> = scalars.chain((0..words).map(Register::Vector)).collect();
        let numbers: Vec<_> = (0..all.len() as u32).collect();
        let given: Vec<_> = numbers.chunks(1).map(Some).collect();
        let results = &Register::first_vectors(words);
        let arguments = Arguments {
            words: &given,
            calls: 1,
            uniform: Some(&all),
            results,
            caller: Caller::Function,
            frame: None,
        };
        let called =
            Machine::new(self.isa).call((self, ModeRegister::LLVM), &arguments, Try::FIRST);
        let returned = called.ok()?.0;
        (0..words).map(|at| all.get(returned.load(4 * at, 4)?.ok()? as usize).copied()).collect()
    }

    /// The instruction at a place, if there is one.
    pub fn mnemonic(&self, at: usize) -> Option<&str> {
        self.instructions.get(at).map(|instruction| &*instruction.mnemonic)
    }

    /// Why the emulator gave no result.
    pub fn explain(&self, stop: Stop) -> String {
        let name = |at| self.mnemonic(at).unwrap_or_default();
        match stop {
            Stop::Unknown(at) => format!("the emulator does not know `{}` in this form", name(at)),
            Stop::Outside(at) => {
                format!("`{}` reaches memory that the emulator does not have", name(at))
            }
            Stop::WildStore(at) => {
                format!("`{}` stores to an address that is no result's", name(at))
            }
            Stop::Unwaited(at) => format!("`{}` does not wait for a load that it needs", name(at)),
            Stop::Trap => "the code traps".into(),
            Stop::NoReturn => "the code does not go back to where it was started from".into(),
            Stop::Clobbered(Clobbered::Exec) => "the code returns with another exec mask".into(),
            Stop::Clobbered(Clobbered::Mode) => "the code returns with another float mode".into(),
            Stop::Clobbered(Clobbered::Register(register)) => {
                format!("the code does not restore its caller's {}", name_of(register))
            }
            Stop::TooLong => {
                format!("the code has not ended after {} instructions", count(STEP_LIMIT as u64))
            }
            Stop::RanOff | Stop::Parted => "the code runs on past its last instruction".into(),
        }
    }
}
