//! Reading each case's answer from what the emulator's tries left.

use super::Executor;
use super::output::{Output, answer_at};
use crate::amd::{Buffer, Program, Stop, Tries};
use crate::float::Type;
use crate::shader::Place;
use crate::vocabulary::{Answer, Outcome};

/// What some code left in its output on each try.
pub struct Outputs<'a> {
    pub program: &'a Program,
    pub executor: Executor,
    pub tries: Tries<Buffer>,
    /// Of an element, in bits.
    pub width: u32,
}

pub fn not_executed(program: &Program, executor: Executor, stop: Option<Stop>) -> Answer {
    let why = match (executor, stop) {
        (Executor::Emulator, Some(stop)) => program.explain(stop),
        (Executor::Emulator, None) => Answer::UNSET.into(),
        _ => "add --emulate to execute it".into(),
    };
    Answer::Missing(Outcome::NotExecuted, why)
}

impl Outputs<'_> {
    pub fn answer(&self, place: Place, ty: Type) -> Answer {
        match self.answer_or_flaky(place, ty) {
            Answer::Flaky(..) => not_executed(self.program, self.executor, None),
            answer => answer,
        }
    }

    /// It is flaky if some bit comes from a register that was never written.
    pub fn answer_or_flaky(&self, place: Place, ty: Type) -> Answer {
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
        match answer_at(place, ty, [first, second.as_ref().unwrap_or(first)].map(output)) {
            Answer::Bits(bits) => {
                let read = |buffer| place.read(ty, |at| output(buffer).element(at));
                let mut others: Vec<_> =
                    pushed.iter().map(read).filter(|other| *other != bits).collect();
                others.sort();
                others.dedup();
                if others.is_empty() {
                    Answer::Bits(bits)
                } else {
                    Answer::Approximate(bits, others)
                }
            }
            other => other,
        }
    }

    pub fn output<'b>(&self, buffer: &'b Buffer) -> Output<'b> {
        Output { bytes: &buffer.bytes, width: self.width }
    }
}
