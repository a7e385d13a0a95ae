//! Matrices as columns. Their products are dot products, whose accuracy WGSL gives them.

use super::Graph;
use crate::probe::Op;

impl Graph {
    pub(super) fn transpose(&mut self, columns: &[usize]) -> Vec<usize> {
        let rows = self.ty(columns[0]).lanes;
        let row = |row: usize| {
            let lanes = columns.iter().map(|&column| self.lane(column, row)).collect();
            self.compose(lanes)
        };
        (0..rows).map(row).collect()
    }

    /// The dot product of `vector` with each of `others`.
    pub(super) fn dots(&mut self, others: &[usize], vector: usize) -> usize {
        let lanes = others.iter().map(|&other| self.apply(Op::Dot, vec![other, vector])).collect();
        self.compose(lanes)
    }

    /// By cofactors of the first column. Neither WGSL nor Vulkan bounds its error.
    pub(super) fn determinant(&mut self, columns: &[usize]) -> usize {
        let rows: Vec<_> = (0..columns.len()).collect();
        let value = self.minor(columns, &rows);
        self.apply(Op::Unbounded, vec![value])
    }

    fn minor(&mut self, columns: &[usize], rows: &[usize]) -> usize {
        if let [row] = *rows {
            return self.lane(columns[0], row);
        }
        let term = |graph: &mut Self, at: usize| {
            let entry = graph.lane(columns[0], rows[at]);
            let rest = graph.minor(&columns[1..], &[&rows[..at], &rows[at + 1..]].concat());
            graph.apply(Op::Mul, vec![entry, rest])
        };
        let mut sum = term(self, 0);
        for at in 1..rows.len() {
            let next = term(self, at);
            sum = self.apply(if at % 2 == 0 { Op::Add } else { Op::Sub }, vec![sum, next]);
        }
        sum
    }
}
