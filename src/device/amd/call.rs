//! This file calls a user's function of LLVM IR on the emulator, with separate memory for each
//! case.

use super::convention::{
    Abi, CallPlan, Descriptor, ResultLocation, Word, carried, expected_mode, number_after,
};
use super::outputs::{Outputs, stopped_within};
use super::symbols::{library_call, relocated};
use crate::amd::{
    Buffer, CallSetup, Caller, Executable, Machine, Memory, Perturbation, Reach, Runs, Stop, Usage,
};
use crate::eval::Evaluator;
use crate::float::Format;
use crate::ir::{Case, Op};
use crate::lang::llvm::{Convention, Extension, FunctionText, Ty, UNWRITTEN};
use crate::probe::Probe;
use crate::shader::{Batch, Place};
use crate::softfloat::Policy;
use crate::vocabulary::{CaseResult, Mode, Outcome, Rule};
use itertools::iproduct;

/// The comment in which llc says how much private memory a function needs.
pub const FRAME_SIZE: &str = "; ScratchSize: ";

/// One copy of a function, compiled.
pub struct Callee<'a> {
    function: &'a FunctionText,
    probe: &'a Probe,
    mode: Mode,
    program: Executable,
    plan: CallPlan,
    frame_size: Option<u32>,
    /// The constants that its code reads from memory.
    constants: Buffer,
}

impl<'a> Callee<'a> {
    /// `text` is the function's assembly. The error is the result of every case.
    pub fn new(
        &Batch { variant, mode, .. }: &Batch,
        probe: &'a Probe,
        (function, text): (&'a FunctionText, &str),
        abi: &Abi,
        reach: Reach,
    ) -> Result<Self, Box<CaseResult>> {
        let descriptor = Descriptor::read(text);
        if function.convention == Convention::Kernel && descriptor.is_none() {
            let why = "llc printed no descriptor for this kernel that the emulator can follow";
            return Err(CaseResult::missing(Outcome::NotExecuted, why).into());
        } else if descriptor.and_then(|kernel| kernel.wave).is_some_and(|wave| wave != abi.isa.wave)
        {
            let why = "the kernel's descriptor asks for another size of wave than its code is for";
            return Err(CaseResult::BadCode(Rule::CallingConvention, why.into()).into());
        }
        if let Some(called) = library_call(text) {
            return Err(CaseResult::missing(Outcome::Unsupported, called.why_lacking()).into());
        } else if function.has_fnuz != abi.isa.has_fnuz
            && probe.ops().any(|op| op > Op::AmdgcnTrigPreop)
        {
            let why = "it was read for a chip whose 8-bit floats have other formats";
            return Err(CaseResult::missing(Outcome::Unsupported, why).into());
        }
        let plan = CallPlan::new(function, variant, descriptor, abi)
            .map_err(|why| CaseResult::missing(Outcome::Unsupported, why))?;
        let expected = expected_mode(&function.environment.in_mode(mode));
        let register = descriptor.map_or(expected, |kernel| kernel.mode);
        // A shader that returns a value runs on into an epilogue that the driver adds.
        let end = if function.convention.is_shader() { "\ns_endpgm\n" } else { "" };
        let (linked, constants) = relocated(text, Memory::address_of(1));
        let program = Executable::decode(&(linked + end), abi.isa, register, reach);
        let frame_size = number_after(text, FRAME_SIZE);
        Ok(Self {
            function,
            probe,
            mode,
            program,
            plan,
            frame_size,
            constants: Buffer::new(constants),
        })
    }

    fn frame(&self, call: usize) -> u32 {
        Memory::address_of(0) + (call * self.plan.frame) as u32
    }

    fn memory(&self, cases: &[&Case]) -> Buffer {
        let CallPlan { frame: size, inputs, pointers, fixed, .. } = &self.plan;
        let mut bytes = vec![UNWRITTEN; size * cases.len()];
        for (call, case) in cases.iter().enumerate() {
            let frame = &mut bytes[call * size..][..*size];
            for (range, input) in inputs {
                frame[range.clone()].copy_from_slice(&case[*input].to_le_bytes()[..range.len()]);
            }
            for &(at, target) in pointers {
                let address = u64::from(self.frame(call)) + target as u64;
                frame[at..at + 8].copy_from_slice(&address.to_le_bytes());
            }
            for (at, bytes) in fixed {
                frame[*at..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        Buffer::new(bytes)
    }

    /// The rule that one call broke, if any. `memory` is as it was before the calls, and after.
    fn violation(
        &self,
        call: usize,
        returned: &Buffer,
        memory: [&Buffer; 2],
    ) -> Option<CaseResult> {
        let plan = &self.plan;
        let [before, after] = memory.map(|buffer| &buffer.bytes[call * plan.frame..][..plan.frame]);
        let may_store = |at| plan.stores.iter().any(|range| range.contains(&at));
        let is_stray = |at: usize| before[at] != after[at] && !may_store(at);
        if (0..plan.frame).any(is_stray) {
            let why = "the code stores outside the function's results";
            return Some(CaseResult::BadCode(Rule::OnlyItsStores, why.into()));
        }
        let Ty::Lanes(kind, 1) = self.function.returns else { return None };
        if kind.format().is_some() || kind.free_bits() >= 32 || plan.caller == Caller::None {
            return None;
        }
        let word = returned.load(4 * call * plan.results.len(), 4)?.ok()?;
        let (extended, attribute) = match self.function.extension {
            Extension::Any => return None,
            Extension::Zero => (word & kind.mask() as u32, "zeroext"),
            Extension::Sign => (kind.signed(word.into()) as u32, "signext"),
        };
        let why = || format!("the result is `{attribute}`, but its register holds {word:#010x}");
        (word != extended).then(|| CaseResult::BadCode(Rule::CallingConvention, why()))
    }

    /// Gives the results as [`Place::packed`] has them, and notes each case's first violation.
    fn run_once(
        &self,
        machine: &mut Machine,
        cases: &[&Case],
        perturbation: Perturbation,
        violations: &mut [Option<CaseResult>],
    ) -> Result<(Buffer, Usage), Stop> {
        let plan = &self.plan;
        let column = |word: &Word| {
            cases.iter().zip(0..).map(|(case, call)| word.value(case, self.frame(call))).collect()
        };
        let values: Vec<Vec<_>> = plan.words.iter().map(column).collect();
        let before = self.memory(cases);
        machine.memory.buffers = vec![before.clone(), self.constants.clone()];
        let setup = CallSetup {
            words: values.iter().map(Vec::as_slice).collect(),
            calls: cases.len(),
            uniform: plan.locations.as_deref(),
            results: plan.results.clone(),
            caller: plan.caller,
            frame: self.frame_size,
            lent: plan.lent,
        };
        let (returned, usage) = machine.call(&self.program, &setup, perturbation)?;

        let memory = &machine.memory.buffers[0];
        let is_unpushed = [Perturbation::NONE, Perturbation::LEFTOVERS].contains(&perturbation);
        if self.program.reach == Reach::Everything && is_unpushed {
            for (call, found) in violations.iter_mut().enumerate() {
                *found =
                    found.take().or_else(|| self.violation(call, &returned, [&before, memory]));
            }
        }
        let ty = self.function.result();
        let kind = ty.scalar;
        let per_lane = kind.free_bits().div_ceil(32) as usize;
        let mut results = Buffer::new(vec![0; 4 * per_lane * ty.lanes * cases.len()]);
        let words = iproduct!(0..cases.len(), &plan.lanes, 0..per_lane);
        for (at, (call, &lane, word)) in words.enumerate() {
            let (loaded, shift) = match lane {
                ResultLocation::Register { at, shift } => {
                    let loaded = returned.load(4 * (call * plan.results.len() + at + word), 4);
                    let narrowed =
                        |word: u32| match kind.format().filter(|_| plan.narrow.widens(kind)) {
                            Some(format) => carried(word.into(), Format::F32, format) as u32,
                            None => word,
                        };
                    (loaded.map(|known| known.map(narrowed)), shift)
                }
                ResultLocation::Memory(offset) => {
                    (memory.load(call * plan.frame + offset + 4 * word, kind.bytes().min(4)), 0)
                }
            };
            let value = loaded.ok_or(Stop::RanOff)?.map(|bits| bits >> shift & kind.mask() as u32);
            results.store(4 * at, 4, value);
        }
        Ok((Buffer { unknowns: returned.unknowns, ..results }, usage))
    }

    /// Lanes that the IR leaves undefined may differ between two runs, so that is for the judge to
    /// see.
    fn call_in_step(&self, machine: &mut Machine, cases: &[&Case]) -> Vec<CaseResult> {
        let program = &self.program;
        let mut violations = vec![None; cases.len()];
        let run = |perturbation| self.run_once(machine, cases, perturbation, &mut violations);
        let runs = match Runs::of(run) {
            Ok(runs) => runs,
            Err(stop) => {
                let evaluator = self.evaluator();
                let steps =
                    |case: &&Case| evaluator.evaluation(case).map_or(usize::MAX, |ran| ran.steps);
                let most = cases.iter().map(steps).max().unwrap_or(0);
                return vec![stopped_within(most, program, stop); cases.len()];
            }
        };
        let ty = self.function.result();
        let stride = Place::packed(0, ty).elements(ty).len();
        let outputs = Outputs { program, runs, width: 32, stride };
        let result = |call| outputs.result_or_flaky(Place::packed(call, ty), ty);
        let violations = violations.into_iter().enumerate();
        violations.map(|(call, violation)| violation.unwrap_or_else(|| result(call))).collect()
    }

    pub fn call(&self, machine: &mut Machine, cases: &[&Case]) -> Vec<CaseResult> {
        // A case whose address is out of bounds would reach into the memory of its neighbours, or
        // into registers that they need.
        let indexes = self.function.has_computed_address || self.program.indexes_registers();
        let evaluator = indexes.then(|| self.evaluator());
        let may_stray = |case: &&Case| {
            evaluator.as_ref().is_some_and(|evaluator| {
                evaluator.evaluation(case).is_ok_and(|ran| {
                    ran.is_undefined || (!self.function.has_computed_address && ran.is_open())
                })
            })
        };
        let strays: Vec<_> = cases.iter().map(may_stray).collect();
        let safe: Vec<_> = cases
            .iter()
            .zip(&strays)
            .filter(|(_, strays)| !**strays)
            .map(|(&case, _)| case)
            .collect();
        let in_step = if self.plan.locations.is_some() { 16 } else { 512 };
        let mut results = safe.chunks(in_step).flat_map(|cases| self.call_in_step(machine, cases));
        let result = |&strays: &bool| match strays {
            true => Some(CaseResult::missing(Outcome::NotExecuted, CaseResult::UNDEFINED)),
            false => results.next(),
        };
        strays.iter().filter_map(result).collect()
    }

    fn evaluator(&self) -> Evaluator {
        Evaluator::of(&self.probe.body, self.mode, |_| Policy::IEEE)
    }
}
