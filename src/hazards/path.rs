//! Gives the steps that one case takes through a function, as a function with no block.

use crate::eval::{CaseOracle, Evaluator};
use crate::float::Format;
use crate::ir::{Function, Opcode, Oracle, ValueId};
use crate::judge::Outlook;
use crate::probe::Probe;
use crate::softfloat::{OutputFlush, Policy};
use crate::vocabulary::Mode;
use std::sync::{Arc, OnceLock};

pub struct CasePath {
    pub evaluator: Evaluator,
    /// `None` for a function that states its own arithmetic.
    pub flushing: Option<Evaluator>,
    outlook: OnceLock<Outlook>,
    /// The least precise format that it computes in.
    pub narrowest: Format,
}

impl CasePath {
    fn new(line: &Function) -> Self {
        let evaluator = Evaluator::of(line, Mode::Default, |_| Policy::IEEE);
        let flush = |policy: &mut Policy| {
            (policy.flush_inputs, policy.flush_outputs) = (true, OutputFlush::AfterRounding)
        };
        let formats = evaluator.function.instructions.iter().filter_map(|step| step.to().format());
        Self {
            narrowest: formats.min_by_key(|format| format.fraction_bits()).unwrap_or(Format::F32),
            flushing: line.environment.is_none().then(|| evaluator.adjusted(flush)),
            outlook: OnceLock::new(),
            evaluator,
        }
    }

    pub fn outlook(&self) -> Option<&Outlook> {
        self.flushing
            .as_ref()
            .map(|_| self.outlook.get_or_init(|| Outlook::new(&self.evaluator.function)))
    }
}

pub struct Paths<'a> {
    probe: &'a Probe,
    whole: Evaluator,
    /// The one that every case takes which has these values in these entries, if there is such a one.
    usual: Option<(FixedEntries, Arc<CasePath>)>,
}

/// Places in a case, each with its value.
type FixedEntries = Vec<(usize, u64)>;

/// Notes what an unrolling hangs on.
struct Noting<O> {
    oracle: O,
    /// `None` once it has asked about anything but an operand.
    entries: Option<FixedEntries>,
}

impl<O: Oracle> Oracle for Noting<O> {
    fn decide(&mut self, function: &Function, value: ValueId) -> Option<u64> {
        let bits = self.oracle.decide(function, value)?;
        match (function[value].opcode, &mut self.entries) {
            (Opcode::Input(at), Some(entries)) => entries.push((at, bits)),
            _ => self.entries = None,
        }
        Some(bits)
    }
}

impl<'a> Paths<'a> {
    /// `sample` is any case.
    pub fn new(probe: &'a Probe, sample: &[u64]) -> Self {
        let mut noting =
            Noting { oracle: CaseOracle::new(sample, |_| Policy::IEEE), entries: Some(vec![]) };
        let line = if probe.has_open_loop() {
            probe.unrolled(&mut noting)
        } else {
            probe.body.blocks.is_empty().then(|| (*probe.body).clone())
        };
        let usual =
            noting.entries.zip(line).map(|(entries, line)| (entries, CasePath::new(&line).into()));
        Self { probe, whole: Evaluator::ieee(probe), usual }
    }

    pub fn is_usual(&self, case: &[u64]) -> bool {
        self.usual
            .as_ref()
            .is_some_and(|(entries, _)| entries.iter().all(|&(at, bits)| case[at] == bits))
    }

    /// `None` if the case does not end, or its behaviour is undefined.
    pub fn of(&self, case: &[u64]) -> Option<Arc<CasePath>> {
        if self.is_usual(case) {
            return self.usual.as_ref().map(|(_, path)| path.clone());
        } else if self.probe.has_open_loop() {
            return Some(
                CasePath::new(&self.probe.unrolled(&mut CaseOracle::new(case, |_| Policy::IEEE))?)
                    .into(),
            );
        }
        let body = &self.probe.body;
        let mut line = body.along(&self.whole.route(case)?);
        line.function.results = body.results.iter().map(|&result| line.last[result]).collect();
        Some(CasePath::new(&line.function).into())
    }
}
