//! This stand-in device gets one instruction wrong, and a rulebook must catch it.

use crate::eval::Evaluator;
use crate::float::Lanes;
use crate::ir::{Accuracy, Category, Instruction, Op, Opcode, ValueId, Values};
use crate::softfloat::Policy;
use rand::{Rng, RngExt, seq::IndexedRandom};

/// The step's value with the wrong sign, the wrong exponent, its operands swapped, one of them
/// dropped, or another operation.
fn corrupted(op: Op, step: &Instruction, args: [u64; 3], rng: &mut impl Rng) -> u64 {
    let alu = step.alu(Policy::IEEE);
    let format = step.format();
    let right = op.apply(&alu, args);
    let [a, b, c] = args;
    let other = match op {
        Op::Add => Op::Sub,
        Op::Mul => Op::Div,
        Op::Min => Op::Max,
        _ if step.args.len() == 1 => Op::Floor,
        _ => Op::Add,
    };
    match rng.random_range(0..5) {
        0 => right ^ format.sign_bit(),
        1 => alu.fpu.ldexp(right, if rng.random() { 1 } else { -1 }),
        2 if step.args.len() > 1 && step.argument(1) == step.from => op.apply(&alu, [b, a, c]),
        3 => a,
        _ => other.apply(&alu, args),
    }
}

/// Whether a step is finite and inside its domain, and keeps at least a quarter of what it adds.
fn is_ordinary(step: &Instruction, value: u64, args: [u64; 3]) -> bool {
    let (Opcode::Apply(op), Some(format)) = (step.opcode, step.to().format()) else { return true };
    let [x, y, z] = args.map(|bits| step.format().to_f64(bits));
    let result = format.to_f64(value);
    let largest_term = match (op, op.row().category) {
        (Op::Fma, _) => (x * y).abs().max(z.abs()),
        (Op::Rem | Op::Fract, _) => x.abs(),
        (_, Category::Sum | Category::Difference) => x.abs().max(y.abs()),
        // A logarithm near 1, or a sine near its zeros, cancels as a sum does.
        (Op::Log | Op::Log2, _) | (_, Category::Wave) => 1.0,
        _ => 0.0,
    };
    let is_in_domain = match op.row().accuracy {
        Accuracy::Bounded(bound) => (bound.tolerance)(format, x, y).is_some(),
        _ => op != Op::Pow || x > 0.0,
    };
    result.is_finite() && is_in_domain && result.abs() >= largest_term / 4.0
}

/// The result with one step corrupted, if the case is an ordinary one and that is off by over 1%.
pub fn plainly_wrong(reference: &Evaluator, case: &[u64], rng: &mut impl Rng) -> Option<Lanes> {
    let function = &reference.function;
    let right: Values<u64> = reference.values(case).into_iter().collect();
    let steps = || function.iter();
    steps()
        .all(|(at, step)| is_ordinary(step, right[at], step.gather(|reg| right[reg])))
        .then_some(())?;
    let computes = |(at, step): (ValueId, &Instruction)| match step.opcode {
        Opcode::Apply(op) if step.from == step.to() && step.to().format().is_some() => {
            Some((at, op))
        }
        _ => None,
    };
    let &(victim, op) = steps().filter_map(computes).collect::<Vec<_>>().choose(rng)?;
    let mut values = Values::new();
    for (at, step) in steps() {
        values.push(match at == victim {
            true => corrupted(op, step, step.gather(|reg| values[reg]), rng),
            false => step.value(&step.alu(Policy::IEEE), case, |reg| values[reg]),
        });
    }
    let is_off = |&reg: &ValueId| match function[reg].to().format() {
        Some(f) => {
            (f.to_f64(values[reg]) - f.to_f64(right[reg])).abs() > 0.01 * f.to_f64(right[reg]).abs()
        }
        None => values[reg] != right[reg],
    };
    let lanes =
        std::array::from_fn(|lane| function.results.get(lane).map_or(0, |&reg| values[reg]));
    function.results.iter().any(is_off).then_some(lanes)
}
