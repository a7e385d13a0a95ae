//! Prepares a probe for the interpreter: scalarises it, and settles each instruction's policy.

use crate::error::{Result, bad_input};
use crate::float::Lanes;
use crate::ir::{Alu, Case, CaseOracle, Expansion, Function, Instruction, ValueId};
use crate::ir::{CaseRoute, Execution, Interpreter, ObservedTest, TooLong};
use crate::model::Model;
use crate::probe::Probe;
use crate::softfloat::Policy;
use crate::vocabulary::{Mode, Variant};
use smallvec::SmallVec;
use std::collections::HashMap;
use std::sync::Arc;

impl TooLong {
    pub const UNROLLING: Self = Self(crate::lang::wgsl::STEP_LIMIT);
}

#[derive(Clone, Debug)]
pub struct Evaluator {
    pub function: Arc<Function>,
    pub(super) alus: Vec<Alu>,
    /// Whether some value can be poison, or some case undefined.
    is_partial: bool,
    /// For a probe whose loops are unrolled anew for each case.
    looping: Option<Arc<(Probe, Model, Variant, Mode)>>,
}

impl Evaluator {
    /// A function that states its environment is held to that, and any other to the model.
    pub fn new(probe: &Probe, model: &Model, variant: Variant, mode: Mode) -> Self {
        let looping =
            probe.has_open_loop().then(|| (probe.clone(), model.clone(), variant, mode).into());
        let policy = |instruction: &_| model.policy(instruction, variant, mode);
        Self { looping, ..Self::of(&probe.body, mode, policy) }
    }

    pub fn ieee(probe: &Probe) -> Self {
        match probe.has_open_loop() {
            true => Self::new(probe, &Model::ieee(), Variant::Runtime, Mode::Default),
            false => Self::of(&probe.body, Mode::Default, |_| Policy::IEEE),
        }
    }

    pub fn of(function: &Function, mode: Mode, policy: impl Fn(&Instruction) -> Policy) -> Self {
        let function = function.scalarised(Expansion::Reference);
        let environment = function.environment.map(|stated| stated.in_mode(mode));
        let alu = |instruction: &Instruction| {
            instruction.alu(
                environment
                    .map_or_else(|| policy(instruction), |stated| stated.policy(instruction)),
            )
        };
        Self {
            alus: function.instructions.iter().map(alu).collect(),
            is_partial: !function.blocks.is_empty()
                || function.instructions.iter().any(Instruction::is_partial),
            function: function.into(),
            looping: None,
        }
    }

    /// The same, with every instruction's policy changed.
    pub fn adjusted(&self, change: impl Fn(&mut Policy)) -> Self {
        let mut adjusted = self.clone();
        adjusted.alus.iter_mut().for_each(|alu| change(&mut alu.fpu.policy));
        adjusted
    }

    fn interpreter<'a>(&'a self, case: &'a [u64]) -> Interpreter<'a> {
        Interpreter::new(&self.function, &self.alus, case, self.is_partial)
    }

    /// For a function with blocks, the way that a case takes, if it is defined and ends.
    pub fn route(&self, case: &[u64]) -> Option<CaseRoute> {
        self.interpreter(case).route()
    }

    /// For a probe with an open loop, the evaluator of the way that one case takes through it.
    fn unrolled(&self, case: &[u64]) -> Result<Option<Self>, TooLong> {
        let Some((probe, model, variant, mode)) = self.looping.as_deref() else { return Ok(None) };
        let policy = |instruction: &_| model.policy(instruction, *variant, *mode);
        let body = probe.unrolled(&mut CaseOracle::new(case, policy));
        Ok(Some(Self::of(&body.ok_or(TooLong::UNROLLING)?, *mode, policy)))
    }

    /// The value, together with which of its lanes are defined.
    pub fn evaluation(&self, case: &[u64]) -> Result<Execution, TooLong> {
        self.unrolled(case)?.as_ref().unwrap_or(self).interpreter(case).run(None)
    }

    /// Zero if the case does not end.
    pub fn evaluate(&self, case: &[u64]) -> Lanes {
        self.evaluation(case).map(|evaluation| evaluation.lanes).unwrap_or_default()
    }

    /// The same, if the case ends and some lane could be poison.
    pub fn partial_evaluation(&self, case: &[u64]) -> Option<Execution> {
        self.is_partial.then(|| self.evaluation(case).ok()).flatten()
    }

    /// Whether the source promises no lane of the result a value.
    pub fn is_open(&self, case: &[u64]) -> bool {
        self.partial_evaluation(case).is_some_and(|evaluation| evaluation.is_open())
    }

    /// Fails if a loop does not end within the step limit for one of the cases.
    pub fn require_end(&self, name: &str, cases: &[Case]) -> Result<()> {
        let has_loop = self.looping.is_some() || self.function.has_loop();
        let Some((case, why)) = cases
            .iter()
            .filter(|_| has_loop)
            .find_map(|case| Some((case, self.evaluation(case).err()?)))
        else {
            return Ok(());
        };
        let halt =
            self.looping.as_ref().and_then(|looping| looping.0.source.user_text()?.halt(case));
        let these = if cases.len() == 1 { "with these operands" } else { "for some operands" };
        Err(bad_input!(
            "{name}: {these}, {}",
            halt.map_or(why.to_string(), |halt| halt.to_string())
        ))
    }

    /// Each comparison that a case makes, in order. `None` if it does not end, or is undefined.
    pub fn comparisons(&self, case: &[u64]) -> Option<Vec<ObservedTest>> {
        let unrolled = self.unrolled(case).ok()?;
        let evaluator = unrolled.as_ref().unwrap_or(self);
        let mut found = vec![];
        let evaluation =
            evaluator.interpreter(case).run(Some(&mut |seen| found.push(seen))).ok()?;
        // Each case is unrolled in its own way, so there a comparison goes by its line and its turn.
        let mut turns = HashMap::<u32, usize>::new();
        for comparison in found.iter_mut().filter(|_| unrolled.is_some()) {
            let line = evaluator.function[ValueId::new(comparison.place[0])].line;
            let turn = turns.entry(line).or_default();
            comparison.place = [line as usize, std::mem::replace(turn, *turn + 1)];
        }
        (!evaluation.is_undefined).then_some(found)
    }

    /// The last bits of each value of [`Self::function`].
    pub fn values(&self, case: &[u64]) -> SmallVec<[u64; 16]> {
        let mut interpreter = self.interpreter(case);
        drop(interpreter.run(None));
        interpreter.values
    }
}
