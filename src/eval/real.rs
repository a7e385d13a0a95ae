//! Evaluates a function as real arithmetic would, for which f64 stands in.

use crate::float::{Format, Scalar};
use crate::ir::{Alu, Category, Function, Instruction, Op, Opcode};
use crate::softfloat::{Fpu, Policy};

/// Whether its value hangs on the format's own bits, and not only on the numbers.
fn needs_format(op: Op) -> bool {
    use Category::*;
    matches!(op.row().category, SameBits | ClassTest) || op.is_amdgcn() || op == Op::NextAfter
}

fn wide(scalar: Scalar) -> Scalar {
    if scalar.format().is_some() { Scalar::F64 } else { scalar }
}

fn widened(scalar: Scalar, bits: u64) -> u64 {
    scalar.format().map_or(bits, |format| format.to_f64(bits).to_bits())
}

fn value(function: &Function, step: &Instruction, op: Op, values: &[u64]) -> u64 {
    if needs_format(op) {
        let narrowed = |arg: crate::ir::ValueId| {
            let bits = values[arg.index()];
            function[arg].to().format().map_or(bits, |format| format.nearest(f64::from_bits(bits)))
        };
        return widened(step.to(), op.apply(&step.alu(Policy::IEEE), step.gather(narrowed)));
    }
    let fpu = Fpu { format: Format::F64, policy: Policy::IEEE };
    op.apply(
        &Alu { fpu, from: wide(step.from), to: wide(step.to()) },
        step.gather(|arg| values[arg.index()]),
    )
}

/// Each value of a scalarised function with no block, of which only the floats' mean anything. Each float
/// of the case is first multiplied by what `scale` gives for its place.
pub fn real_values(function: &Function, case: &[u64], scale: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut values = Vec::with_capacity(function.instructions.len());
    for step in &function.instructions {
        values.push(match step.opcode {
            Opcode::Input(at) if let Some(format) = step.to().format() => {
                (format.to_f64(case[at]) * scale(at)).to_bits()
            }
            Opcode::Input(at) => case[at],
            Opcode::Constant(bits) | Opcode::Variable(bits) => widened(step.to(), bits),
            Opcode::Apply(op) => value(function, step, op, &values),
            _ => step.args.first().map_or(0, |first| values[first.index()]),
        });
    }
    values.into_iter().map(f64::from_bits).collect()
}
