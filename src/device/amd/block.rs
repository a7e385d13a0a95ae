//! A sweep on the emulator decodes its code once, and runs it on block after block of operands.

use super::outputs::{Outputs, stopped};
use crate::amd::{CallSetup, Executable, Machine, Runs, Stop};
use crate::device::Fault;
use crate::eval::{BLOCK, Column};
use crate::float::Type;
use crate::shader::{Batch, Place, Shader, WORKGROUP, loaded_words};
use crate::vocabulary::CaseResult;

/// One probe's code in one variant.
pub struct BlockCode {
    program: Executable,
    /// Without it, the code is a function.
    shader: Option<Shader>,
    result: Type,
    /// Each word that is loaded: its entry of a case, and its lowest bit there.
    words: Vec<(usize, u32)>,
}

/// The results of one block.
pub struct BlockResults<'a> {
    outputs: Outputs<'a>,
    result: Type,
    first: Place,
}

impl BlockCode {
    pub(super) fn new(program: Executable, shader: Option<Shader>, batch: &Batch) -> Self {
        let probe = &batch.parts[0].probe;
        let words = loaded_words(probe, batch.variant).collect();
        Self { program, shader, result: probe.result(), words }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.program.digest == other.program.digest && self.words == other.words
    }

    /// One for each thread.
    pub fn machine(&self) -> Machine {
        Machine::new(self.program.isa)
    }

    /// Runs every case of `inputs`, which has a column for each entry of a case.
    pub fn run(&self, machine: &mut Machine, inputs: &[Column]) -> Result<BlockResults<'_>, Fault> {
        let &Self { ref program, result, .. } = self;
        let word = |&(input, shift): &(usize, u32)| {
            if shift > 0 { &inputs[input].high[..] } else { &inputs[input].low }
        };
        let words: Vec<_> = self.words.iter().map(word).collect();
        let first =
            self.shader.as_ref().map_or(Place::packed(0, result), |shader| shader.places[0][0]);
        let outputs = if let Some(shader) = &self.shader {
            let mut input = vec![0; BLOCK * words.len()];
            for (at, values) in words.iter().enumerate() {
                let column = input[at..].iter_mut().step_by(words.len());
                column.zip(*values).for_each(|(word, &value)| *word = value);
            }
            let stride = shader.elements / WORKGROUP as usize;
            let size = (shader.element, BLOCK * stride);
            Outputs::of_shader(machine, program, (BLOCK / WORKGROUP as usize, &input), size)
                .map(|outputs| Outputs { stride, ..outputs })
        } else {
            let setup = CallSetup::new(words, BLOCK, first.elements(result).len());
            Outputs::of_calls(machine, program, &setup)
        };
        let fault = |stop| Fault::new(stopped(program, stop).outcome(), program.explain(stop));
        let outputs = outputs.map_err(fault)?;
        match outputs.runs.first.unknown.values().next() {
            Some(&culprit) => Err(fault(Stop::Unknown(culprit))),
            None => Ok(BlockResults { outputs, result, first }),
        }
    }
}

impl BlockResults<'_> {
    /// Writes the first run's results, with a column for each lane.
    pub fn fill(&self, columns: &mut [Column]) {
        let stride = self.outputs.stride;
        let output = self.outputs.output(&self.outputs.runs.first);
        for (lane, column) in columns.iter_mut().enumerate() {
            let elements = self.first.lane(lane);
            if output.width != 32 {
                let element = |at| output.element(elements.start + at * stride);
                (0..BLOCK).for_each(|at| column.set(at, element(at)));
                continue;
            }
            for (first, half) in elements.zip([&mut column.low, &mut column.high]) {
                let words = output.bytes.as_chunks().0[first..].iter();
                let copy = |(word, &bytes): (&mut u32, _)| *word = u32::from_le_bytes(bytes);
                // Without a stride it vectorises.
                match stride {
                    1 => half.iter_mut().zip(words).for_each(copy),
                    stride => half.iter_mut().zip(words.step_by(stride)).for_each(copy),
                }
            }
        }
    }

    /// Whether some case may have no value.
    pub fn is_doubtful(&self) -> bool {
        let Runs { first, second, .. } = &self.outputs.runs;
        second.as_ref().is_some_and(|second| second.bytes != first.bytes)
    }

    /// Whether a case's result changed when the approximate instructions were pushed.
    pub fn is_approximate(&self, at: usize) -> bool {
        let Runs { first, pushed, .. } = &self.outputs.runs;
        let size = self.outputs.stride * self.outputs.width as usize / 8;
        let bytes = at * size..(at + 1) * size;
        pushed.iter().any(|other| other.bytes[bytes.clone()] != first.bytes[bytes.clone()])
    }

    pub fn has_approximations(&self) -> bool {
        !self.outputs.runs.pushed.is_empty()
    }

    /// Among the first `count`.
    pub fn approximate_cases(&self, count: usize) -> u64 {
        let count = if self.has_approximations() { count } else { 0 };
        (0..count).filter(|&at| self.is_approximate(at)).count() as u64
    }

    pub fn case_result(&self, at: usize) -> CaseResult {
        self.outputs.case_result(self.first.after(at * self.outputs.stride), self.result)
    }
}
