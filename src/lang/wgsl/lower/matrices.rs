//! Builds operations on matrices from their columns. A product is dot products, as in WGSL's rules.

use super::builder::IrBuilder;
use crate::ir::{Op, ValueId};

impl IrBuilder {
    pub(super) fn transpose(&mut self, columns: &[ValueId]) -> Vec<ValueId> {
        let rows = self.ty(columns[0]).lanes;
        let row = |row: usize| {
            let lanes = columns.iter().map(|&column| self.lane(column, row)).collect();
            self.compose(lanes)
        };
        (0..rows).map(row).collect()
    }

    /// The dot product of `vector` with each of `others`.
    pub(super) fn dots(&mut self, others: &[ValueId], vector: ValueId) -> ValueId {
        let lanes = others.iter().map(|&other| self.apply(Op::Dot, vec![other, vector])).collect();
        self.compose(lanes)
    }

    /// By cofactors of the first column. Neither WGSL nor Vulkan bounds its error.
    pub(super) fn determinant(&mut self, columns: &[ValueId]) -> ValueId {
        let rows: Vec<_> = (0..columns.len()).collect();
        let value = self.minor(columns, &rows);
        self.apply(Op::Unbounded, vec![value])
    }

    fn minor(&mut self, columns: &[ValueId], rows: &[usize]) -> ValueId {
        if let [row] = *rows {
            return self.lane(columns[0], row);
        }
        let term = |ir: &mut Self, at: usize| {
            let entry = ir.lane(columns[0], rows[at]);
            let rest = ir.minor(&columns[1..], &[&rows[..at], &rows[at + 1..]].concat());
            ir.apply(Op::Mul, vec![entry, rest])
        };
        let mut sum = term(self, 0);
        for at in 1..rows.len() {
            let next = term(self, at);
            sum = self.apply(if at % 2 == 0 { Op::Add } else { Op::Sub }, vec![sum, next]);
        }
        sum
    }
}
