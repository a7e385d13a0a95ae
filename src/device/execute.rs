//! Running compiled code on the emulator.

use super::compiled::{Code, Compiled};
use super::emulated::{Outputs, stopped, stopped_within};
use super::output::{sentinel, sentinels};
use super::{Executor, uniformly};
use crate::amd::{
    Arguments, Buffer, Caller, Dispatch, Machine, ModeRegister, Program, Register, Stop, Tries,
    Try, Usage,
};

use crate::shader::{Batch, BatchResults, Functions, Part, Place, WORKGROUP, loaded_words};
use crate::vocabulary::{CaseResult, Outcome, Variant};
use std::collections::BTreeMap;

/// Runs a shader over the sentinel. Only a second try can tell whether a result that equals it was written.
pub fn dispatch(
    machine: &mut Machine,
    code: (&Program, ModeRegister),
    dispatch: &Dispatch,
    (width, elements): (u32, usize),
) -> Result<Tries<Buffer>, Stop> {
    let bytes = (elements * width as usize / 8) as u64;
    Tries::of(|attempt: Try| {
        let filled = sentinels(width, attempt.is_second, bytes);
        let (output, usage) = machine.dispatch(code, dispatch, filled, attempt)?;
        let is_doubtful = holds_sentinel(&output.bytes, width);
        Ok((output, Usage { read_leftover: usage.read_leftover || is_doubtful, ..usage }))
    })
}

fn holds_sentinel(bytes: &[u8], width: u32) -> bool {
    // Its lowest half is in each of its words. No early exit, so that it vectorises.
    let half = (sentinel(width, false) as u16).to_le_bytes();
    bytes.as_chunks().0.iter().fold(false, |found, own| found | (*own == half))
}

fn call_part(
    machine: &mut Machine,
    (compiled, executor): (&Compiled, Executor),
    (part, variant): (&Part, Variant),
    numbers: &[Result<usize, &str>],
) -> Vec<CaseResult> {
    let Code::Functions { programs, uniform, .. } = &compiled.code else { return vec![] };
    let ty = part.probe.result();
    let results = &Register::first_vectors(Functions::result_words(&part.probe));
    let mut case_results = vec![];
    let mut callers = BTreeMap::<usize, Vec<usize>>::new();
    for (at, number) in numbers.iter().enumerate() {
        case_results
            .push(CaseResult::missing(Outcome::Unsupported, number.err().unwrap_or_default()));
        number.iter().for_each(|&number| callers.entry(number).or_default().push(at));
    }
    if uniform
        .as_ref()
        .is_some_and(|homes| loaded_words(&part.probe, variant).count() > homes.len())
    {
        let why = "the emulator cannot pass so many `inreg` operands";
        return vec![CaseResult::missing(Outcome::NotExecuted, why); numbers.len()];
    }
    let is_emulated = executor == Executor::Emulator;
    for (number, cases) in callers {
        let program = &programs[number];
        let word = |(input, shift): (usize, u32)| {
            cases.iter().map(|&at| (part.cases[at][input] >> shift) as u32).collect()
        };
        let values: Vec<Vec<_>> = loaded_words(&part.probe, variant).map(word).collect();
        let words: Vec<_> =
            values.iter().map(|values| is_emulated.then_some(&values[..])).collect();
        // What the reader finds does not depend on the operands.
        let calls = if is_emulated { cases.len() } else { 1 };
        let arguments = Arguments {
            words: &words,
            calls,
            uniform: uniform.as_deref(),
            results,
            caller: Caller::Function,
            frame: None,
        };
        let tries =
            Tries::of(|attempt| machine.call((program, compiled.mode), &arguments, attempt));
        let outputs = tries.map(|tries| Outputs {
            program,
            executor,
            tries,
            width: 32,
            stride: results.len(),
        });
        for (call, at) in cases.into_iter().enumerate() {
            case_results[at] = match &outputs {
                Ok(outputs) => outputs.case_result(Place::packed(call % calls, ty), ty),
                Err(stop) => {
                    stopped_within(part.probe.nodes.len() * ty.lanes, program, executor, *stop)
                }
            };
        }
    }
    case_results
}

pub fn execute(compiled: &Compiled, batch: &Batch, executor: Executor) -> BatchResults {
    match &compiled.code {
        Code::Shader(program, shader) => {
            let launch = Dispatch {
                workgroups: shader.workgroups as usize,
                workgroup_size: WORKGROUP as usize,
                input: bytemuck::cast_slice(&shader.input),
                is_one_lane: executor != Executor::Emulator,
            };
            let code = (program, compiled.mode);
            let size = (shader.element, shader.elements);
            let outputs = match dispatch(&mut Machine::new(program.isa), code, &launch, size) {
                Ok(tries) => Outputs { program, executor, tries, width: shader.element, stride: 1 },
                Err(stop) => return uniformly(batch, &stopped(program, executor, stop)),
            };
            let parts = batch.parts.iter().zip(&shader.places).map(|(part, places)| {
                places
                    .iter()
                    .map(|&place| outputs.case_result(place, part.probe.result()))
                    .collect()
            });
            parts.collect()
        }
        Code::Calls(calls) => calls.execute(batch, executor),
        Code::Functions { numbers, isa, .. } => {
            let mut machine = Machine::new(*isa);
            let parts = batch.parts.iter().zip(numbers);
            parts
                .map(|(part, numbers)| {
                    call_part(&mut machine, (compiled, executor), (part, batch.variant), numbers)
                })
                .collect()
        }
    }
}
