//! Emulated code for sweeps, whose operands and results come a block at a time.

use super::compiled::{Code, Compiled};
use super::emulated::{Outputs, stopped};
use super::execute::dispatch;
use super::{Executor, Fault};
use crate::amd::{Arguments, Caller, Dispatch, Machine, Program, Register, Stop, Tries};
use crate::float::Type;
use crate::model::{BLOCK, Column};
use crate::shader::{Batch, Place, WORKGROUP, loaded_words};
use crate::vocabulary::{CaseResult, Outcome};

/// One probe's code in one variant, decoded once and run on block after block of operands.
pub struct BlockCode {
    compiled: Compiled,
    result: Type,
    /// Each word that is loaded: its entry of a case, and its lowest bit there.
    words: Vec<(usize, u32)>,
}

/// The results of one block.
pub struct BlockResults<'a> {
    outputs: Outputs<'a>,
    result: Type,
    first: Place,
    /// Elements from one case's result to the next.
    stride: usize,
}

impl BlockCode {
    pub(super) fn new(compiled: Compiled, batch: &Batch) -> Result<Self, Fault> {
        let obstacle = match &compiled.code {
            Code::Shader(..) => None,
            Code::Functions { numbers, .. } => numbers[0][0].err(),
            Code::Calls(_) => Some("LLVM IR is not run a block at a time"),
        };
        if let Some(why) = obstacle {
            return Err(Fault::new(Outcome::Unsupported, why));
        }
        let probe = &batch.parts[0].probe;
        let words = loaded_words(probe, batch.variant);
        Ok(Self { compiled, result: probe.result(), words: words.collect() })
    }

    fn program(&self) -> &Program {
        match &self.compiled.code {
            Code::Shader(program, _) => program,
            Code::Functions { programs, .. } => &programs[0],
            Code::Calls(_) => unreachable!("`new` refuses them"),
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.program().digest == other.program().digest && self.words == other.words
    }

    /// One for each thread.
    pub fn machine(&self) -> Machine {
        Machine::new(self.program().isa)
    }

    /// Runs every case of `inputs`, which has a column for each entry of a case.
    pub fn run(&self, machine: &mut Machine, inputs: &[Column]) -> Result<BlockResults<'_>, Fault> {
        let word = |&(input, shift): &(usize, u32)| {
            if shift > 0 { &inputs[input].high[..] } else { &inputs[input].low }
        };
        let words: Vec<_> = self.words.iter().map(word).collect();
        let program = self.program();
        let code = (program, self.compiled.mode);
        let result = self.result;
        let (tries, width, first, stride) = match &self.compiled.code {
            Code::Shader(_, shader) => {
                let mut input = vec![0; BLOCK * words.len()];
                for (at, values) in words.iter().enumerate() {
                    let own = input[at..].iter_mut().step_by(words.len());
                    own.zip(*values).for_each(|(word, &value)| *word = value);
                }
                let launch = Dispatch {
                    workgroups: BLOCK / WORKGROUP as usize,
                    workgroup_size: WORKGROUP as usize,
                    input: bytemuck::cast_slice(&input),
                    is_one_lane: false,
                };
                let stride = shader.elements / WORKGROUP as usize;
                let tries = dispatch(machine, code, &launch, (shader.element, BLOCK * stride));
                (tries, shader.element, shader.places[0][0], stride)
            }
            _ => {
                let first = Place::packed(0, result);
                let words: Vec<_> = words.into_iter().map(Some).collect();
                let result_words = first.elements(result).len();
                let results = &Register::first_vectors(result_words);
                let arguments = Arguments {
                    words: &words,
                    calls: BLOCK,
                    uniform: None,
                    results,
                    caller: Caller::Function,
                    frame: None,
                };
                (
                    Tries::of(|attempt| machine.call(code, &arguments, attempt)),
                    32,
                    first,
                    result_words,
                )
            }
        };
        let not_executed = |stop| {
            let outcome = stopped(program, Executor::Emulator, stop).outcome();
            Fault::new(outcome, program.explain(stop))
        };
        let tries = tries.map_err(not_executed)?;
        if let Some(&culprit) = tries.first.unknown.values().next() {
            return Err(not_executed(Stop::Unknown(culprit)));
        }
        let outputs = Outputs { program, executor: Executor::Emulator, tries, width, stride };
        Ok(BlockResults { outputs, result, first, stride })
    }
}

impl BlockResults<'_> {
    /// Writes the first try's results, with a column for each lane.
    pub fn fill(&self, columns: &mut [Column]) {
        let output = self.outputs.output(&self.outputs.tries.first);
        for (lane, column) in columns.iter_mut().enumerate() {
            let elements = self.first.lane(lane);
            if output.width != 32 {
                let element = |at| output.element(elements.start + at * self.stride);
                (0..BLOCK).for_each(|at| column.set(at, element(at)));
                continue;
            }
            for (first, half) in elements.zip([&mut column.low, &mut column.high]) {
                let words = output.bytes.as_chunks().0[first..].iter();
                let copy = |(word, &bytes): (&mut u32, _)| *word = u32::from_le_bytes(bytes);
                // Without a stride it vectorises.
                match self.stride {
                    1 => half.iter_mut().zip(words).for_each(copy),
                    stride => half.iter_mut().zip(words.step_by(stride)).for_each(copy),
                }
            }
        }
    }

    /// Whether some case may have no value.
    pub fn is_doubtful(&self) -> bool {
        let Tries { first, second, .. } = &self.outputs.tries;
        second.as_ref().is_some_and(|second| second.bytes != first.bytes)
    }

    /// Whether a case's result changed when the approximate instructions were pushed.
    pub fn is_approximate(&self, at: usize) -> bool {
        let Tries { first, pushed, .. } = &self.outputs.tries;
        let size = self.outputs.width as usize / 8;
        let bytes = at * self.stride * size..(at + 1) * self.stride * size;
        pushed.iter().any(|other| other.bytes[bytes.clone()] != first.bytes[bytes.clone()])
    }

    pub fn has_approximations(&self) -> bool {
        !self.outputs.tries.pushed.is_empty()
    }

    /// Among the first `count`.
    pub fn approximate_cases(&self, count: usize) -> u64 {
        let count = if self.has_approximations() { count } else { 0 };
        (0..count).filter(|&at| self.is_approximate(at)).count() as u64
    }

    pub fn case_result(&self, at: usize) -> CaseResult {
        self.outputs.case_result(self.first.after(at * self.stride), self.result)
    }
}
