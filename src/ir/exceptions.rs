//! Finds the steps at which a case leaves the finite numbers.

use super::{Category, Function, Instruction, Op, ValueId, Values};
use crate::words::words;

words! {
    /// IEEE 754's, but for those that only round.
    pub enum FloatException { Nan, Overflow, DivisionByZero }
}

impl Instruction {
    /// Whether it is a choice of one argument by the third.
    pub fn is_choice(&self) -> bool {
        self.op().is_some_and(|op| matches!(op.row().category, Category::Choice | Category::Branch))
    }
}

impl Function {
    /// For a scalarised function with no block, given each value's bits: those that bear on `results`.
    pub fn bearing_on(&self, results: &[ValueId], bits: &[u64]) -> Values<bool> {
        self.sources_of(results.iter().copied(), |step, at| {
            !step.is_choice() || at != usize::from(bits[step.args[2].index()] == 0)
        })
    }

    /// What a step raises, if its value is a NaN or an infinity that none of its arguments passed on.
    pub fn exception(&self, id: ValueId, bits: &[u64]) -> Option<FloatException> {
        let (step, own) = (&self[id], bits[id.index()]);
        let (format, op) =
            (step.to().format().filter(|format| !format.is_finite(own))?, step.op()?);
        let args = || {
            step.args.iter().filter_map(|&arg| Some((self[arg].to().format()?, bits[arg.index()])))
        };
        if format.is_nan(own) {
            return args()
                .all(|(format, bits)| !format.is_nan(bits))
                .then_some(FloatException::Nan);
        }
        let is_pole = op == Op::Atanh || args().any(|(format, bits)| format.is_zero(bits));
        let exception =
            if is_pole { FloatException::DivisionByZero } else { FloatException::Overflow };
        args().all(|(format, bits)| format.is_finite(bits)).then_some(exception)
    }

    /// The first step that raises each exception, among those that count.
    pub fn first_exceptions(
        &self,
        counts: &Values<bool>,
        bits: &[u64],
    ) -> Vec<(FloatException, ValueId)> {
        let raised = self.instructions.indices().filter(|&id| counts[id]);
        let raised = raised.filter_map(|id| Some((self.exception(id, bits)?, id)));
        itertools::Itertools::unique_by(raised, |(exception, _)| *exception as u8).collect()
    }
}
