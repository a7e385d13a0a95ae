//! The reference values of a block of cases at once, a step at a time.

use super::{Evaluator, kernel};
use crate::probe::StepKind;

/// Small enough for a probe's columns to stay in the first-level cache.
pub const BLOCK: usize = 1024;

/// One value for each case of a block. `high` is empty unless the type has 64 bits.
#[derive(Clone, Debug, Default)]
pub struct Column {
    pub low: Vec<u32>,
    pub high: Vec<u32>,
}

impl Column {
    pub fn new(width: u32) -> Self {
        Self { low: vec![0; BLOCK], high: vec![0; if width == 64 { BLOCK } else { 0 }] }
    }

    #[inline]
    pub fn get(&self, at: usize) -> u64 {
        u64::from(self.low[at]) | self.high.get(at).map_or(0, |&high| u64::from(high) << 32)
    }

    #[inline]
    pub fn set(&mut self, at: usize, bits: u64) {
        self.low[at] = bits as u32;
        if let Some(high) = self.high.get_mut(at) {
            *high = (bits >> 32) as u32;
        }
    }

    pub fn fill(&mut self, bits: u64) {
        self.low.fill(bits as u32);
        self.high.fill((bits >> 32) as u32);
    }
}

#[derive(Clone)]
pub struct BlockEvaluator {
    evaluator: Evaluator,
    columns: Vec<Column>,
}

impl BlockEvaluator {
    pub fn new(evaluator: Evaluator) -> Self {
        let mut columns = vec![];
        for step in &evaluator.program.steps {
            let mut column = Column::default();
            if !matches!(step.kind, StepKind::Input(_)) {
                column = Column::new(step.to.width());
            }
            if let StepKind::Constant(bits) = step.kind {
                column.fill(bits);
            }
            columns.push(column);
        }
        Self { evaluator, columns }
    }

    /// Evaluates the first `count` cases of `inputs`, which has a column for each entry of a case.
    pub fn run(&mut self, inputs: &[Column], count: usize) {
        let steps = &self.evaluator.program.steps;
        for (index, step) in steps.iter().enumerate() {
            let StepKind::Apply(op) = step.kind else { continue };
            let (earlier, rest) = self.columns.split_at_mut(index);
            let column = |reg: usize| match steps[reg].kind {
                StepKind::Input(input) => &inputs[input],
                _ => &earlier[reg],
            };
            let vectorised = step.args.first().is_some_and(|first| {
                let args =
                    [0, 1, 2].map(|at| &column(*step.args.get(at).unwrap_or(first)).low[..count]);
                kernel::run(op, &self.evaluator.units[index], args, &mut rest[0].low[..count])
            });
            if !vectorised {
                for at in 0..count {
                    rest[0].set(at, self.evaluator.step(index, |reg| column(reg).get(at)));
                }
            }
        }
    }

    /// One lane of the results of the last run, which was given `inputs`.
    pub fn result<'a>(&'a self, lane: usize, inputs: &'a [Column]) -> &'a Column {
        let reg = self.evaluator.program.results[lane];
        match self.evaluator.program.steps[reg].kind {
            StepKind::Input(input) => &inputs[input],
            _ => &self.columns[reg],
        }
    }
}
