//! Calling the code of a function of LLVM IR on the emulator, with memory of its own for each case.

use super::Executor;
use super::convention::{Abi, Descriptor, Found, Plan, expected_mode};
use super::emulated::{Outputs, stopped_within};
use crate::amd::{
    Arguments, Buffer, Caller, Isa, Machine, Memory, ModeRegister, Program, Stop, Tries, Try, Usage,
};
use crate::llvm::{Convention, Extension, Function, Kind, Policies, Ty, UNWRITTEN};
use crate::probe::Case;
use crate::shader::{Batch, BatchResults, Part, Place};
use crate::vocabulary::{CaseResult, Outcome, Rule};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// One copy of a function, compiled.
/// The comment in which llc says how much private memory a function needs.
pub const FRAME_SIZE: &str = "; ScratchSize: ";

struct Callee {
    frame_size: Option<u32>,
    function: Arc<Function>,
    policies: Policies,
    program: Program,
    mode: ModeRegister,
    plan: Plan,
}

/// One copy of a part's function or why it cannot be called, with the places of its cases.
type Instance = (Result<Callee, Box<CaseResult>>, Vec<usize>);

/// The code of a batch of functions.
pub struct Calls {
    isa: Isa,
    parts: Vec<Vec<Instance>>,
}

impl Calls {
    /// `numbers` has the function of each part and case, and `code` each function's assembly.
    pub fn new(
        batch: &Batch,
        (numbers, code): (&[Vec<Option<usize>>], &HashMap<usize, String>),
        isa: Isa,
        executor: Executor,
        abi: &Abi,
    ) -> Self {
        let callee = |function: &Arc<Function>, text: &str| {
            let descriptor = Descriptor::read(text);
            if function.convention == Convention::Kernel && descriptor.is_none() {
                let why = "llc printed no descriptor for this kernel that the emulator can follow";
                return Err(CaseResult::missing(Outcome::NotExecuted, why).into());
            }
            // A shader that returns a value runs on into an epilogue that the driver adds.
            let end = if function.convention.is_shader() { "\ns_endpgm\n" } else { "" };
            if descriptor.is_some_and(|own| own.wave.is_some_and(|wave| wave != isa.wave)) {
                let why =
                    "the kernel's descriptor asks for another size of wave than its code is for";
                return Err(CaseResult::BadCode(Rule::CallingConvention, why.into()).into());
            }
            Ok(Callee {
                function: function.clone(),
                frame_size: text
                    .split_once(FRAME_SIZE)
                    .and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok()),
                policies: function.environment.in_mode(batch.mode).policies(),
                plan: Plan::new(function, batch.variant, isa.generation, descriptor, abi)
                    .map_err(|why| CaseResult::missing(Outcome::Unsupported, why))?,
                program: Program::decode(&[text, end].concat(), isa, executor.reach()),
                mode: descriptor
                    .map_or(expected_mode(&function.environment.in_mode(batch.mode)), |own| {
                        own.mode
                    }),
            })
        };
        let no_code =
            || CaseResult::BadCode(Rule::Returns, "llc gave no code for it".into()).into();
        let of_part = |(part, numbers): (&Part, &Vec<Option<usize>>)| {
            let mut callers = BTreeMap::<_, Vec<_>>::new();
            numbers
                .iter()
                .enumerate()
                .for_each(|(at, &number)| callers.entry(number).or_default().push(at));
            let of_copy = |(number, cases): (Option<usize>, _)| {
                let found = part.probe.ir.as_ref().zip(number.and_then(|number| code.get(&number)));
                (
                    found.ok_or_else(no_code).and_then(|(function, text)| callee(function, text)),
                    cases,
                )
            };
            callers.into_iter().map(of_copy).collect()
        };
        Self { isa, parts: batch.parts.iter().zip(numbers).map(of_part).collect() }
    }

    pub fn execute(&self, batch: &Batch, executor: Executor) -> BatchResults {
        let mut machine = Machine::new(self.isa);
        let mut all = vec![];
        for (part, copies) in batch.parts.iter().zip(&self.parts) {
            let mut case_results =
                vec![CaseResult::missing(Outcome::NotExecuted, ""); part.cases.len()];
            for (callee, places) in copies {
                let cases: Vec<_> = places.iter().map(|&at| &part.cases[at]).collect();
                let own = match callee {
                    Ok(callee) => callee.call(&mut machine, &cases, executor),
                    Err(actual) => vec![(**actual).clone(); cases.len()],
                };
                places.iter().zip(own).for_each(|(&at, actual)| case_results[at] = actual);
            }
            all.push(case_results);
        }
        all
    }
}

impl Callee {
    fn frame(&self, call: usize) -> u32 {
        Memory::address_of(0) + (call * self.plan.frame) as u32
    }

    fn memory(&self, cases: &[&Case]) -> Buffer {
        let mut bytes = vec![UNWRITTEN; self.plan.frame * cases.len()];
        for (call, (frame, case)) in bytes.chunks_mut(self.plan.frame.max(1)).zip(cases).enumerate()
        {
            let inputs =
                self.plan.inputs.iter().map(|&(at, length, input)| (at, length, case[input]));
            let pointers = self
                .plan
                .pointers
                .iter()
                .map(|&(at, target)| (at, 8, u64::from(self.frame(call)) + target as u64));
            for (at, length, bits) in inputs.chain(pointers) {
                frame[at..at + length].copy_from_slice(&bits.to_le_bytes()[..length]);
            }
        }
        Buffer::new(bytes)
    }

    /// What one call did that it may not, beside leaving its result.
    fn misdeed(
        &self,
        call: usize,
        returned: &Buffer,
        [before, after]: [&Buffer; 2],
    ) -> Option<CaseResult> {
        let plan = &self.plan;
        let [before, after] =
            [before, after].map(|own| &own.bytes[call * plan.frame..][..plan.frame]);
        let is_stray =
            |at: usize| before[at] != after[at] && !plan.stores.iter().any(|own| own.contains(&at));
        if (0..plan.frame).any(is_stray) {
            let why = "the code stores outside the function's results";
            return Some(CaseResult::BadCode(Rule::OnlyItsStores, why.into()));
        }
        let (&Ty::Lanes(kind @ Kind::Integer(..32), 1), false) =
            (&self.function.returns, plan.caller == Caller::None)
        else {
            return None;
        };
        let word = returned.load(4 * call * plan.results.len(), 4)?.ok()?;
        let (extended, attribute) = match self.function.extension {
            Extension::Any => return None,
            Extension::Zero => (word & kind.mask() as u32, "zeroext"),
            Extension::Sign => (kind.signed(word.into()) as u32, "signext"),
        };
        let why = || format!("the result is `{attribute}`, but its register holds {word:#010x}");
        (word != extended).then(|| CaseResult::BadCode(Rule::CallingConvention, why()))
    }

    /// Gives the results as [`Place::packed`] has them, and adds to each case's `misdeeds`.
    fn try_once(
        &self,
        machine: &mut Machine,
        cases: &[&Case],
        executor: Executor,
        attempt: Try,
        misdeeds: &mut [Option<CaseResult>],
    ) -> Result<(Buffer, Usage), Stop> {
        let plan = &self.plan;
        let ty = self.function.result();
        let column = |word: &super::convention::Word| {
            cases
                .iter()
                .enumerate()
                .map(|(call, case)| word.value(case, self.frame(call)))
                .collect()
        };
        let values: Vec<Vec<_>> = plan.words.iter().map(column).collect();
        let words: Vec<_> =
            values.iter().map(|own| (executor == Executor::Emulator).then_some(&own[..])).collect();
        let before = self.memory(cases);
        machine.memory.buffers = vec![before.clone()];
        let arguments = Arguments {
            words: &words,
            calls: cases.len(),
            uniform: plan.homes.as_deref(),
            results: &plan.results,
            caller: plan.caller,
            frame: self.frame_size,
        };
        let (returned, usage) = machine.call((&self.program, self.mode), &arguments, attempt)?;

        let kind = Kind::of(ty.scalar);
        let memory = &machine.memory.buffers[0];
        if executor == Executor::Emulator && (attempt == Try::FIRST || attempt == Try::SECOND) {
            for (call, found) in misdeeds.iter_mut().enumerate().filter(|(_, own)| own.is_none()) {
                *found = self.misdeed(call, &returned, [&before, memory]);
            }
        }
        let per_lane = kind.bits().div_ceil(32) as usize;
        let mut results = Buffer::new(vec![0; 4 * per_lane * ty.lanes * cases.len()]);
        let lanes =
            (0..cases.len()).flat_map(|call| plan.lanes.iter().map(move |&lane| (call, lane)));
        for (at, (call, lane, word)) in lanes
            .flat_map(|(call, lane)| (0..per_lane).map(move |word| (call, lane, word)))
            .enumerate()
        {
            let (loaded, shift) = match lane {
                Found::Register { at, shift } => {
                    (returned.load(4 * (call * plan.results.len() + at + word), 4), shift)
                }
                Found::Memory(offset) => {
                    (memory.load(call * plan.frame + offset + 4 * word, kind.bytes().min(4)), 0)
                }
            };
            results.store(
                4 * at,
                4,
                loaded.ok_or(Stop::RanOff)?.map(|bits| bits >> shift & kind.mask() as u32),
            );
        }
        Ok((Buffer { unknowns: returned.unknowns, ..results }, usage))
    }

    /// Lanes that the IR leaves undefined may differ between two tries, so that is for the judge to see.
    fn call(&self, machine: &mut Machine, cases: &[&Case], executor: Executor) -> Vec<CaseResult> {
        let ty = self.function.result();
        let in_step = if self.plan.homes.is_some() { 16 } else { 512 };
        let mut case_results = vec![];
        for cases in cases.chunks(in_step) {
            let mut misdeeds = vec![None; cases.len()];
            match Tries::of(|attempt| {
                self.try_once(machine, cases, executor, attempt, &mut misdeeds)
            }) {
                Ok(tries) => {
                    let stride = Place::packed(0, ty).elements(ty).len();
                    let outputs =
                        Outputs { program: &self.program, executor, tries, width: 32, stride };
                    case_results.extend(misdeeds.into_iter().enumerate().map(|(call, misdeed)| {
                        misdeed
                            .unwrap_or_else(|| outputs.result_or_flaky(Place::packed(call, ty), ty))
                    }));
                }
                Err(stop) => {
                    let steps = |case: &&Case| {
                        self.function
                            .evaluate(case, &self.policies)
                            .map_or(usize::MAX, |own| own.steps)
                    };
                    let most = cases.iter().map(steps).max().unwrap_or(0);
                    case_results.extend(vec![
                        stopped_within(most, &self.program, executor, stop);
                        cases.len()
                    ]);
                }
            }
        }
        case_results
    }
}
