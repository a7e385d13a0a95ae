//! This file runs the functions that llc made of a batch, each once for all of its cases.

use super::call::Callee;
use super::convention::Abi;
use super::outputs::{Outputs, stopped_within};
use crate::amd::Register;
use crate::amd::{CallSetup, Executable, Machine, ModeRegister, Reach};
use crate::ir::Case;
use crate::probe::Probe;
use crate::shader::{Batch, BatchResults, Functions, Part, Place, loaded_words};
use crate::vocabulary::{CaseResult, Mode, Outcome, Rule};
use itertools::Itertools;
use std::collections::HashMap;

pub const UNWRITABLE: &str = "LLVM needs a constant here, or has no form for an integer operation";

pub struct CompiledFunctions<'a> {
    pub batch: &'a Batch,
    /// By part and case, the number of the function that computes it, if that could be written.
    pub numbers: Vec<Vec<Option<usize>>>,
    /// The assembly of each function, by its number.
    pub code: HashMap<usize, String>,
    /// The registers of each one's `inreg` arguments, if any is passed.
    pub uniform: HashMap<usize, Vec<Register>>,
    pub abi: Abi,
    pub reach: Reach,
}

impl CompiledFunctions<'_> {
    pub fn execute(&self) -> BatchResults {
        self.execute_on(&mut Machine::new(self.abi.isa))
    }

    pub fn execute_on(&self, machine: &mut Machine) -> BatchResults {
        let of_part = |(part, numbers): (&Part, &Vec<Option<usize>>)| {
            let function = part.function();
            let mut results = vec![CaseResult::missing(Outcome::NotExecuted, ""); numbers.len()];
            for (number, places) in numbers.iter().zip(0usize..).into_group_map() {
                let text = number.and_then(|number| self.code.get(&number)).map(String::as_str);
                let cases: Vec<_> = places.iter().map(|&at| &part.cases[at]).collect();
                let uniform = number.and_then(|number| self.uniform.get(&number));
                let abi = Abi { uniform: uniform.cloned(), ..self.abi };
                let no_code =
                    || CaseResult::BadCode(Rule::Returns, "llc gave no code for it".into());
                let called = match (function, text) {
                    (Some(function), Some(text)) => {
                        Callee::new(self.batch, &part.probe, (function, text), &abi, self.reach)
                            .map(|callee| callee.call(machine, &cases))
                    }
                    (Some(_), None) => Err(no_code().into()),
                    (None, _) => self.call_generated(machine, &part.probe, text, &abi, &cases),
                };
                let called = called.unwrap_or_else(|same| vec![*same; cases.len()]);
                places.into_iter().zip(called).for_each(|(at, actual)| results[at] = actual);
            }
            results
        };
        self.batch.parts.iter().zip(&self.numbers).map(of_part).collect()
    }

    /// A function that foldcheck wrote has the default convention, and the batch's mode.
    pub fn decode_generated(&self, text: &str) -> Executable {
        let denormals = if self.batch.mode == Mode::Flush { 0 } else { 3 };
        let mode = ModeRegister::new([0; 2], [denormals; 2], true, true);
        Executable::decode(text, self.abi.isa, mode, self.reach)
    }

    /// The error is the result of every case.
    fn call_generated(
        &self,
        machine: &mut Machine,
        probe: &Probe,
        text: Option<&str>,
        abi: &Abi,
        cases: &[&Case],
    ) -> Result<Vec<CaseResult>, Box<CaseResult>> {
        let word = |(input, shift): (usize, u32)| {
            cases.iter().map(|case| (case[input] >> shift) as u32).collect_vec()
        };
        let values: Vec<_> = loaded_words(probe, self.batch.variant).map(word).collect();
        let uniform = abi.uniform.as_deref();
        if uniform.is_some_and(|homes| values.len() > homes.len()) {
            let why = "the emulator cannot pass so many `inreg` operands";
            return Err(CaseResult::missing(Outcome::NotExecuted, why).into());
        }
        let text = text.ok_or_else(|| CaseResult::missing(Outcome::Unsupported, UNWRITABLE))?;
        let program = &self.decode_generated(text);
        // What the constant reader finds does not depend on the operands.
        let calls = if self.reach == Reach::Everything { cases.len() } else { 1 };
        let words = values.iter().map(Vec::as_slice).collect();
        let setup = CallSetup::new(words, calls, Functions::result_words(probe));
        let ty = probe.result();
        let outputs = Outputs::of_calls(machine, program, &CallSetup { uniform, ..setup })
            .map_err(|stop| {
                stopped_within(probe.body.instructions.len() * ty.lanes, program, stop)
            })?;
        let result = |call| outputs.case_result(Place::packed(call % calls, ty), ty);
        Ok((0..cases.len()).map(result).collect())
    }
}
