//! Reading each case's result from what the emulator's tries left.

use super::Executor;
use super::output::{Output, result_at};
use crate::amd::{Buffer, Program, STEP_LIMIT, Stop, Tries, Unknowns};
use crate::float::Type;
use crate::shader::Place;
use crate::vocabulary::{Approximation, CaseResult, Outcome, Rule};

/// What some code left in its output on each try.
pub struct Outputs<'a> {
    pub program: &'a Program,
    pub executor: Executor,
    pub tries: Tries<Buffer>,
    /// Of an element, in bits.
    pub width: u32,
    /// Elements from one call's result to the next.
    pub stride: usize,
}

pub fn not_executed(program: &Program, executor: Executor, stop: Option<Stop>) -> CaseResult {
    let why = match (executor, stop) {
        (Executor::Emulator, Some(stop)) => program.explain(stop),
        (Executor::Emulator, None) => CaseResult::UNSET.into(),
        _ => "--no-emulate executes nothing".into(),
    };
    CaseResult::Missing(Outcome::NotExecuted, why)
}

/// The result of code that the emulator could not run to its end. That is the code's own fault
/// unless the emulator lacks something.
pub fn stopped(program: &Program, executor: Executor, stop: Stop) -> CaseResult {
    let rule = match stop {
        _ if executor != Executor::Emulator => None,
        Stop::Trap | Stop::NoReturn | Stop::RanOff => Some(Rule::Returns),
        Stop::Unwaited(_) => Some(Rule::WaitsForLoads),
        Stop::WildStore(_) => Some(Rule::OnlyItsStores),
        Stop::Clobbered(_) => Some(Rule::CallingConvention),
        Stop::Unknown(_) | Stop::Outside(_) | Stop::TooLong | Stop::Parted => None,
    };
    match rule {
        Some(rule) => CaseResult::BadCode(rule, program.explain(stop)),
        None => not_executed(program, executor, Some(stop)),
    }
}

/// One step of a source can become a loop, as an f64 remainder does, but no longer one than this.
const MOST_INSTRUCTIONS_A_STEP: usize = 4000;

/// The same for code whose source takes at most so many steps, and which therefore has to end.
pub fn stopped_within(
    steps: usize,
    program: &Program,
    executor: Executor,
    stop: Stop,
) -> CaseResult {
    let must_end = executor == Executor::Emulator && steps <= STEP_LIMIT / MOST_INSTRUCTIONS_A_STEP;
    match stop {
        Stop::TooLong if must_end => CaseResult::BadCode(Rule::Returns, program.explain(stop)),
        _ => stopped(program, executor, stop),
    }
}

impl Outputs<'_> {
    /// The one unknown on which a call's result hangs in every try, if there is only one.
    fn sole_unknown(&self, call: usize) -> Option<u64> {
        let Tries { first, pushed, .. } = &self.tries;
        let own = first.unknowns.get(call)?;
        let is_alike = pushed.iter().all(|other| other.unknowns.get(call) == Some(own));
        if let (&Unknowns::One(unknown), true) = (own, is_alike) { Some(unknown) } else { None }
    }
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
                let mut others: Vec<_> = pushed.iter().map(read).collect();
                if others.iter().all(|other| *other == bits) {
                    return CaseResult::Bits(bits);
                }
                let unknown = self.sole_unknown(elements.start / self.stride);
                if unknown.is_some() {
                    others.truncate(2);
                } else {
                    others.retain(|other| *other != bits);
                    others.sort();
                    others.dedup();
                }
                CaseResult::Approximate(bits, Approximation { others, unknown, is_refuted: false })
            }
            other => other,
        }
    }

    pub fn output<'b>(&self, buffer: &'b Buffer) -> Output<'b> {
        Output { bytes: &buffer.bytes, width: self.width }
    }
}
