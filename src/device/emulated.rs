//! Reading each case's result from what the emulator's tries left.

use super::Executor;
use super::output::{Output, result_at};
use crate::amd::{Buffer, Program, Stop, Tries};
use crate::float::Type;
use crate::shader::Place;
use crate::vocabulary::{CaseResult, Outcome};

/// What some code left in its output on each try.
pub struct Outputs<'a> {
    pub program: &'a Program,
    pub executor: Executor,
    pub tries: Tries<Buffer>,
    /// Of an element, in bits.
    pub width: u32,
}

pub fn not_executed(program: &Program, executor: Executor, stop: Option<Stop>) -> CaseResult {
    let why = match (executor, stop) {
        (Executor::Emulator, Some(stop)) => program.explain(stop),
        (Executor::Emulator, None) => CaseResult::UNSET.into(),
        _ => "add --emulate to execute it".into(),
    };
    CaseResult::Missing(Outcome::NotExecuted, why)
}

impl Outputs<'_> {
    pub fn case_result(&self, place: Place, ty: Type) -> CaseResult {
        match self.result_or_flaky(place, ty) {
            CaseResult::Flaky(..) => not_executed(self.program, self.executor, None),
            actual => actual,
        }
    }

    /// It is flaky if some bit comes from a register that was never written.
    pub fn result_or_flaky(&self, place: Place, ty: Type) -> CaseResult {
        let Tries { first, second, pushed } = &self.tries;
        let size = self.width as usize / 8;
        let elements = place.elements(ty);
        let mut all = [first].into_iter().chain(pushed);
        if let Some(culprit) =
            all.find_map(|own| own.culprit(size * elements.start, size * elements.len()))
        {
            return not_executed(self.program, self.executor, Some(Stop::Unknown(culprit)));
        }
        let output = |buffer| self.output(buffer);
        match result_at(place, ty, [first, second.as_ref().unwrap_or(first)].map(output)) {
            CaseResult::Bits(bits) => {
                let read = |buffer| place.read(ty, |at| output(buffer).element(at));
                let mut others: Vec<_> =
                    pushed.iter().map(read).filter(|other| *other != bits).collect();
                others.sort();
                others.dedup();
                if others.is_empty() {
                    CaseResult::Bits(bits)
                } else {
                    CaseResult::Approximate(bits, others)
                }
            }
            other => other,
        }
    }

    pub fn output<'b>(&self, buffer: &'b Buffer) -> Output<'b> {
        Output { bytes: &buffer.bytes, width: self.width }
    }
}
