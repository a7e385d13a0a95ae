//! This file runs code under each perturbation, and reads each case's result from what it leaves.

use crate::amd::{
    Buffer, CallSetup, Executable, Machine, Reach, Runs, STEP_LIMIT, Stop, Unknowns, Usage,
};
use crate::device::output::{Output, result_at, sentinel, sentinels};
use crate::float::Type;
use crate::shader::{Place, WORKGROUP};
use crate::vocabulary::{Approximation, CaseResult, Outcome, Rule};

/// What some code left in its output on each run.
pub struct Outputs<'a> {
    pub program: &'a Executable,
    pub runs: Runs<Buffer>,
    /// Of an element, in bits.
    pub width: u32,
    /// Elements from one call's result to the next.
    pub stride: usize,
}

fn not_executed(program: &Executable, why: impl FnOnce() -> String) -> CaseResult {
    match program.reach {
        Reach::Everything => CaseResult::Missing(Outcome::NotExecuted, why()),
        Reach::Constants => {
            CaseResult::missing(Outcome::NotExecuted, "--no-emulate executes nothing")
        }
    }
}

/// The result of code that the emulator could not run to its end. That is the code's own fault
/// unless the emulator lacks something.
pub fn stopped(program: &Executable, stop: Stop) -> CaseResult {
    let rule = match stop {
        _ if program.reach == Reach::Constants => None,
        Stop::Trap | Stop::NoReturn | Stop::RanOff => Some(Rule::Returns),
        Stop::Unwaited(_) => Some(Rule::WaitsForLoads),
        Stop::WildStore(_) => Some(Rule::OnlyItsStores),
        Stop::ChangedExec | Stop::ChangedMode | Stop::ChangedRegister(_) => {
            Some(Rule::CallingConvention)
        }
        Stop::Unknown(_) | Stop::Outside(_) | Stop::TooLong | Stop::Diverged => None,
    };
    match rule {
        Some(rule) => CaseResult::BadCode(rule, program.explain(stop)),
        None => not_executed(program, || program.explain(stop)),
    }
}

/// One step of a source can become a loop, as an f64 remainder does, but no longer one than this.
const MOST_INSTRUCTIONS_A_STEP: usize = 4000;

/// The same for code whose source takes at most so many steps, and which therefore has to end.
pub fn stopped_within(steps: usize, program: &Executable, stop: Stop) -> CaseResult {
    let is_short = steps <= STEP_LIMIT / MOST_INSTRUCTIONS_A_STEP;
    if stop == Stop::TooLong && is_short && program.reach == Reach::Everything {
        return CaseResult::BadCode(Rule::Returns, program.explain(stop));
    }
    stopped(program, stop)
}

fn holds_sentinel(bytes: &[u8], width: u32) -> bool {
    // Its lowest half is in each of its words. No early exit, so that it vectorises.
    let half = (sentinel(width, false) as u16).to_le_bytes();
    bytes.as_chunks().0.iter().fold(false, |found, pair| found | (*pair == half))
}

impl<'a> Outputs<'a> {
    /// Runs a shader over the sentinel. Only a second run can tell whether a result that equals it
    /// was written.
    pub fn of_shader(
        machine: &mut Machine,
        program: &'a Executable,
        (workgroups, input): (usize, &[u32]),
        (width, elements): (u32, usize),
    ) -> Result<Self, Stop> {
        let grid = (workgroups, WORKGROUP as usize);
        let input = bytemuck::cast_slice(input);
        let bytes = (elements * width as usize / 8) as u64;
        let runs = Runs::of(|perturbation| -> Result<_, Stop> {
            let filled = sentinels(width, perturbation.is_second, bytes);
            let (output, usage) = machine.dispatch(program, grid, input, filled, perturbation)?;
            let read_leftover = usage.read_leftover || holds_sentinel(&output.bytes, width);
            Ok((output, Usage { read_leftover, ..usage }))
        })?;
        Ok(Self { program, runs, width, stride: 1 })
    }

    pub fn of_calls(
        machine: &mut Machine,
        program: &'a Executable,
        setup: &CallSetup,
    ) -> Result<Self, Stop> {
        let runs = Runs::of(|perturbation| machine.call(program, setup, perturbation))?;
        Ok(Self { program, runs, width: 32, stride: setup.results.len() })
    }

    /// The one unknown on which a call's result hangs in every run, if there is only one.
    fn sole_unknown(&self, call: usize) -> Option<u64> {
        let Runs { first, pushed, .. } = &self.runs;
        let sole @ &Unknowns::One(unknown) = first.unknowns.get(call)? else { return None };
        pushed.iter().all(|other| other.unknowns.get(call) == Some(sole)).then_some(unknown)
    }

    pub fn case_result(&self, place: Place, ty: Type) -> CaseResult {
        match self.result_or_flaky(place, ty) {
            CaseResult::Flaky(..) => not_executed(self.program, || CaseResult::UNSET.into()),
            actual => actual,
        }
    }

    /// It is flaky if some bit comes from a register that was never written.
    pub fn result_or_flaky(&self, place: Place, ty: Type) -> CaseResult {
        let Runs { first, second, pushed } = &self.runs;
        let size = self.width as usize / 8;
        let elements = place.elements(ty);
        let culprit =
            |buffer: &Buffer| buffer.culprit(size * elements.start, size * elements.len());
        if let Some(culprit) = [first].into_iter().chain(pushed).find_map(culprit) {
            return stopped(self.program, Stop::Unknown(culprit));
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
