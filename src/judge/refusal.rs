//! Decides whether WGSL requires, permits or forbids an error for a constant expression.

use crate::eval::Evaluator;
use crate::float::{Format, Rounding, Scalar};
use crate::ir::{Accuracy, Alu, Category, Function, Instruction, Op, Opcode, Values};
use crate::softfloat::{Fpu, Policy};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    /// Nothing in the expression is an error.
    Forbidden,
    /// Only a branch that is not taken is in error.
    OnlyUntaken,
    /// An error depends on rounding, or on how a builtin is computed.
    Permitted,
    Required,
}

/// Whether each step's value is the only one that is permitted.
fn sure_steps(function: &Function, values: &[u64]) -> Values<bool> {
    let mut is_sure = Values::new();
    for step in &function.instructions {
        let is_exact = match (step.opcode, step.origin.row().accuracy) {
            (Opcode::Apply(op), Accuracy::Rounded) => {
                let [down, up] = [Rounding::Down, Rounding::Up].map(|rounding| {
                    let alu = step.alu(Policy { rounding, ..Policy::IEEE });
                    op.apply(&alu, step.gather(|arg| values[arg.index()]))
                });
                down == up || step.to().format().is_some_and(|to| to.is_zero(down | up))
            }
            (Opcode::Apply(_), accuracy) => {
                matches!(accuracy, Accuracy::Bits | Accuracy::Correct)
            }
            _ => true,
        };
        is_sure.push(is_exact && step.args.iter().all(|&arg| is_sure[arg]));
    }
    is_sure
}

/// Whether a front end is likely to refuse a case, which is then best compiled apart from the rest.
pub fn may_be_refused(ieee: &Evaluator, case: &[u64]) -> bool {
    let values = ieee.values(case);
    let is_special = |(step, &bits): (&Instruction, &u64)| !step.to().is_finite(bits);
    ieee.function.instructions.iter().zip(&values).any(is_special)
        || refusal(ieee, case) == Refusal::Required
}

pub fn refusal(ieee: &Evaluator, case: &[u64]) -> Refusal {
    let steps = &*ieee.function;
    let values = ieee.values(case);
    let is_sure = sure_steps(steps, &values);
    let mut taken = index_vec::index_vec![false; values.len()];
    ieee.function.results.iter().for_each(|&arg| taken[arg] = true);
    let mut worst = Refusal::Forbidden;
    for (index, step) in steps.iter().rev() {
        let Opcode::Apply(op) = step.opcode else { continue };
        let args = step.gather(|arg| values[arg.index()]);
        for (at, &arg) in step.args.iter().enumerate() {
            taken[arg] |= taken[index]
                && !(matches!(op, Op::Select | Op::Branch)
                    && step.origin == op
                    && at == usize::from(args[2] == 0));
        }
        let fpu = Fpu { format: step.format(), policy: Policy::IEEE };
        // With a permitted error in an operand, there may be nothing to refuse.
        let is_certain = step.args.iter().all(|&arg| is_sure[arg]);
        let required = if is_certain { Refusal::Required } else { Refusal::Permitted };
        let found = match step.to().format() {
            // clamp is min(max(e, low), high).
            _ if (step.origin, op) == (Op::Clamp, Op::Min) => {
                let bounds = [steps[step.args[0]].args[1], step.args[1]];
                let low = values[bounds[0].index()];
                let reversed = fpu.compare(low, args[1]).is_some_and(|order| order.is_gt());
                // Subnormal bounds may both count as zero.
                let tiny = [low, args[1]]
                    .iter()
                    .all(|&bits| fpu.format.magnitude(bits) < fpu.format.min_normal());
                // A permitted error can put a computed bound on either side of the other.
                if bounds.iter().any(|&arg| !is_sure[arg]) || (reversed && tiny) {
                    Refusal::Permitted
                } else if reversed {
                    Refusal::Required
                } else {
                    Refusal::Forbidden
                }
            }
            // Rounding may not bring back what lies outside the finite range.
            Some(to)
                if op.row().category == Category::Conversion
                    && is_outside(step.from, args[0], to) =>
            {
                required
            }
            Some(to) if !to.is_finite(values[index.index()]) => {
                let edge = to.is_infinite(values[index.index()])
                    && may_round_down(op, step.from, to, args);
                // pow's domain excludes its NaNs, and a function may be computed without overflow.
                if op == step.origin && !edge { required } else { Refusal::Permitted }
            }
            // IEEE 754 has a value for some powers that WGSL leaves open.
            _ if op == Op::Pow && fpu.compare(args[0], 0).is_none_or(|order| order.is_le()) => {
                Refusal::Permitted
            }
            _ if step.origin.is_integer() && step.from != Scalar::Bool => Refusal::Permitted,
            _ => Refusal::Forbidden,
        };
        worst = worst.max(if taken[index] { found } else { found.min(Refusal::OnlyUntaken) });
    }
    worst
}

fn is_outside(from: Scalar, bits: u64, to: Format) -> bool {
    let value =
        from.format().map_or_else(|| from.integer(bits) as f64, |format| format.to_f64(bits));
    value.abs() > to.to_f64(to.max_finite())
}

/// Whether a result that overflows to nearest lies below the next power of two, or close enough to
/// it for an approximate builtin, so that the largest finite value is permitted too.
fn may_round_down(op: Op, from: Scalar, to: Format, args: [u64; 3]) -> bool {
    let fpu = Fpu {
        format: Format::F64,
        policy: Policy { rounding: Rounding::TowardZero, ..Policy::IEEE },
    };
    let widened =
        args.map(|bits| from.format().map_or(bits, |format| format.to_f64(bits).to_bits()));
    let alu = Alu { fpu, from: from.format().map_or(from, |_| Scalar::F64), to: Scalar::F64 };
    let margin = if matches!(op.row().accuracy, Accuracy::Rounded) { 1.0 } else { 1.1 };
    f64::from_bits(op.apply(&alu, widened)).abs() < margin * 2f64.powi(to.bias() + 1)
}
