//! Computes the reference values of many cases at once, one instruction at a time, for sweeps.

use super::{Evaluator, kernel};
use crate::ir::value_of;
use crate::ir::{Instruction, Opcode, ValueId, Values};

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

/// For a function with no block, in which no value is poison.
#[derive(Clone)]
pub struct BlockEvaluator {
    evaluator: Evaluator,
    columns: Values<Column>,
}

impl BlockEvaluator {
    pub fn new(evaluator: Evaluator) -> Self {
        let column = |instruction: &Instruction| {
            let mut column = Column::default();
            if !matches!(instruction.opcode, Opcode::Input(_)) {
                column = Column::new(instruction.to().width());
            }
            if let Opcode::Constant(bits) = instruction.opcode {
                column.fill(bits);
            }
            column
        };
        Self { columns: evaluator.function.instructions.iter().map(column).collect(), evaluator }
    }

    /// Evaluates the first `count` cases of `inputs`, which has a column for each entry of a case.
    pub fn run(&mut self, inputs: &[Column], count: usize) {
        let Evaluator { function, alus, .. } = &self.evaluator;
        for ((id, instruction), alu) in function.iter().zip(alus) {
            let Some(op) = instruction.op() else { continue };
            let (earlier, rest) = self.columns.raw.split_at_mut(id.index());
            let column = |value: ValueId| match function[value].opcode {
                Opcode::Input(input) => &inputs[input],
                _ => &earlier[value.index()],
            };
            let vectorised = instruction.args.first().is_some_and(|first| {
                let args = [0, 1, 2]
                    .map(|at| &column(*instruction.args.get(at).unwrap_or(first)).low[..count]);
                kernel::run(op, alu, args, &mut rest[0].low[..count])
            });
            if !vectorised {
                for at in 0..count {
                    rest[0].set(at, value_of(function, id, alu, &[], |arg| column(arg).get(at)));
                }
            }
        }
    }

    /// One lane of the results of the last run, which was given `inputs`.
    pub fn result<'a>(&'a self, lane: usize, inputs: &'a [Column]) -> &'a Column {
        let value = self.evaluator.function.results[lane];
        match self.evaluator.function[value].opcode {
            Opcode::Input(input) => &inputs[input],
            _ => &self.columns[value],
        }
    }
}
