//! Holds an entry point whose invocations work together, and unrolls it for one case.

use crate::float::Scalar;
use crate::ir::{CaseOracle, Function, Halt, Op, Opcode, Oracle, ValueId, Workgroup, WorkgroupRun};
use crate::softfloat::Policy;
use rspirv::spirv::Word;
use serde::{Deserialize, Serialize};

/// The reference has the first. A device may have any.
pub const SUBGROUP_SIZES: [usize; 5] = [32, 4, 8, 16, 64];

/// An entry point whose invocations work together.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct JointEntry {
    pub workgroup: Workgroup,
    /// The variables that tell an invocation which it is, each with the number of its built-in.
    pub(super) identities: Vec<(Word, u32)>,
    /// The sizes that it was read with, and how it runs with those for each size of subgroup that matters.
    pub(super) usual_sizes: Vec<u64>,
    pub(super) usual_runs: Vec<WorkgroupRun>,
}

impl JointEntry {
    /// Why a case has no result, if it has none.
    pub fn halt(&self, case: &[u64]) -> Option<Halt> {
        let size = |&cell: &ValueId| {
            if let Opcode::Input(at) = self.workgroup.function[cell].opcode { case[at] } else { 0 }
        };
        let sizes: Vec<_> = self.workgroup.sizes.iter().map(size).collect();
        self.workgroup
            .run(&sizes, SUBGROUP_SIZES[0], &mut CaseOracle::new(case, |_| Policy::IEEE))
            .err()
    }

    /// Its usual steps, with a result of these cells' type. This only lists what it computes.
    pub fn sketch(&self, cells: &[(ValueId, Scalar)]) -> Function {
        let mut function = self.usual_runs[0].line.clone();
        function.results = cells.iter().map(|&(_, shown)| function.constant(shown, 0)).collect();
        function
    }
    /// The steps of the case that an oracle knows, for the first few sizes of subgroup. It has no results
    /// yet, and beside it are the values that the cells may have.
    pub fn unrolled<O: Oracle + ?Sized>(
        &self,
        cells: &[(ValueId, Scalar)],
        count: usize,
        oracle: &mut O,
    ) -> Option<(Function, Vec<ValueId>)> {
        let mut whole =
            Growing { function: self.workgroup.function.empty_like(), start: 0, oracle };
        let mut sizes = vec![];
        for &size in &self.workgroup.sizes {
            let input = whole.function.push_like(&self.workgroup.function[size], vec![]);
            sizes.push(whole.oracle.decide(&whole.function, input)?);
        }
        let mut results: Vec<ValueId> = vec![];
        for (usual, subgroup) in self.usual_runs.iter().zip(SUBGROUP_SIZES).take(count) {
            whole.start = whole.function.instructions.len();
            let own = match usual.is_by_sizes && sizes == self.usual_sizes {
                true => None,
                false => Some(self.workgroup.run(&sizes, subgroup, &mut whole).ok()?),
            };
            let run = own.as_ref().unwrap_or(usual);
            whole.catch_up(&run.line);
            for (lane, &(cell, shown)) in cells.iter().enumerate() {
                let function = &mut whole.function;
                let mut value = match (run.written.get(&cell), &self.workgroup.function[cell]) {
                    (Some(&written), _) => written + whole.start,
                    (None, input) if matches!(input.opcode, Opcode::Input(_)) => {
                        function.push_like(input, vec![])
                    }
                    (None, zero) => function.constant(zero.to(), 0),
                };
                if function[value].to() != shown {
                    value = function.apply(Op::Reinterpret, shown, &[value]);
                }
                match results.get_mut(lane) {
                    Some(other) => {
                        *other = function.push(shown.into(), Opcode::Either, &[*other, value])
                    }
                    None => results.push(value),
                }
            }
        }
        Some((whole.function, results))
    }
}

/// Lets an oracle that follows one function answer for several, each of which is added to that one.
struct Growing<'a, O: ?Sized> {
    function: Function,
    /// Where the latest starts.
    start: usize,
    oracle: &'a mut O,
}

impl<O: ?Sized> Growing<'_, O> {
    fn catch_up(&mut self, latest: &Function) {
        for step in &latest.instructions.raw[self.function.instructions.len() - self.start..] {
            self.function.push_like(step, step.args.iter().map(|&arg| arg + self.start).collect());
        }
    }
}

impl<O: Oracle + ?Sized> Oracle for Growing<'_, O> {
    fn decide(&mut self, latest: &Function, value: ValueId) -> Option<u64> {
        self.catch_up(latest);
        self.oracle.decide(&self.function, value + self.start)
    }
}
