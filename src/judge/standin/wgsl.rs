//! This stand-in device makes any choice that WGSL and Vulkan permit, afresh at each instruction.

use super::super::bounds::ulp;
use super::super::rules::wgsl::Semantics;
use crate::float::{Format, Lanes, Rounding};
use crate::ir::{
    Accuracy, Category, ExecutionModes, Expansion, Function, Instruction, Op, Opcode, Values,
};
use crate::probe::Probe;
use crate::softfloat::{FlushedZero, MinMaxNan, MinMaxZero, OutputFlush, Policy};
use crate::vocabulary::Mode;
use rand::{Rng, RngExt};
use strum::VariantArray;

pub struct WgslStandIn {
    /// With the formulas that builtins inherit their accuracy from, any of which it may follow.
    function: Function,
    semantics: Semantics,
}

pub fn any<T: Copy>(rng: &mut impl Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

impl WgslStandIn {
    pub fn new(probe: &Probe, semantics: Semantics) -> Self {
        Self { function: probe.body.scalarised(Expansion::Permitted), semantics }
    }

    pub fn run(&self, case: &[u64], rng: &mut impl Rng) -> Lanes {
        let mut values = Values::new();
        for step in &self.function.instructions {
            let args = step.gather(|reg| values[reg]);
            values.push(match step.opcode {
                Opcode::Input(input) => case[input],
                Opcode::Constant(bits) => bits,
                Opcode::Either | Opcode::EitherInSpirv => any(rng, &args[..2]),
                Opcode::Finish(op) => {
                    let value = step.args.last().map_or(0, |&reg| values[reg]);
                    self.flushed(op, step, value)
                }
                Opcode::Apply(op) => self.flushed(op, step, self.apply(op, step, &values, rng)),
                _ => args[0],
            });
        }
        std::array::from_fn(|lane| self.function.results.get(lane).map_or(0, |&reg| values[reg]))
    }

    /// What `flush` demands of an operation's result.
    fn flushed(&self, op: Op, step: &Instruction, value: u64) -> u64 {
        let must = self.semantics.mode == Mode::Flush
            && op == step.origin
            && op.row().modes.contains(ExecutionModes::FLUSH);
        match step.to().format() {
            Some(format) if must && format.is_subnormal(value) => value & format.sign_bit(),
            _ => value,
        }
    }

    fn policy(&self, step: &Instruction, rng: &mut impl Rng) -> Policy {
        let mode = self.semantics.mode;
        let origin = step.origin.row();
        let is_preserved =
            mode == Mode::Preserve && origin.modes.contains(ExecutionModes::PRESERVE);
        let may_flush = !is_preserved && !matches!(origin.accuracy, Accuracy::Bits);
        let is_toward_zero = mode == Mode::Rtz && origin.modes.contains(ExecutionModes::RTZ);
        Policy {
            rounding: if is_toward_zero {
                Rounding::TowardZero
            } else {
                any(rng, Rounding::VARIANTS)
            },
            flush_inputs: may_flush && rng.random(),
            flush_outputs: if may_flush {
                any(rng, OutputFlush::VARIANTS)
            } else {
                OutputFlush::Never
            },
            flushed_zero: any(rng, FlushedZero::VARIANTS),
            keep_payload: rng.random(),
            quiet: rng.random(),
            min_max_nan: any(rng, MinMaxNan::VARIANTS),
            min_max_zero: match self.semantics.orders_zeros(step.origin) {
                true => Policy::IEEE.min_max_zero,
                false => any(rng, MinMaxZero::VARIANTS),
            },
            ordered_not_equal: true,
            ..Policy::IEEE
        }
    }

    fn apply(&self, op: Op, step: &Instruction, values: &Values<u64>, rng: &mut impl Rng) -> u64 {
        let policy = self.policy(step, rng);
        let args = step.gather(|reg| values[reg]);
        let may_fuse = op == Op::Add
            && (self.semantics.mode == Mode::Default || step.origin != op)
            && rng.random();
        let product = step.args.first().map(|&reg| &self.function[reg]);
        let factors =
            product.filter(|product| may_fuse && product.opcode == Opcode::Apply(Op::Mul));
        let compute = |policy| match factors.map(|product| product.gather(|reg| values[reg])) {
            Some([x, y, _]) => step.alu(policy).fpu.fused(x, y, args[1]),
            None => op.apply(&step.alu(policy), args),
        };
        let mut value = compute(policy);
        let Some(format) = step.to().format() else { return value };
        // An exact cancellation is +0 however the rest rounds.
        if format.is_zero(value) && policy.rounding == Rounding::Down {
            value = compute(Policy { rounding: Rounding::TowardZero, ..policy });
        }
        if let Accuracy::Bounded(_) = op.row().accuracy {
            value =
                approximated(op, format, args.map(|bits| step.alu(policy).fpu.input(bits)), rng)
                    .unwrap_or(value);
        }
        let is_loose = !self.semantics.honours_specials(step.origin)
            && op.row().category != Category::SameBits;
        match value {
            _ if is_loose && !format.is_finite(value) => any(rng, &[value, 0, format.one()]),
            _ if is_loose && format.is_zero(value) => format.sign(rng.random()),
            _ => value,
        }
    }
}

/// A value anywhere within the operation's bound, and often at its very edge. `None` for a special case.
fn approximated(op: Op, format: Format, args: [u64; 3], rng: &mut impl Rng) -> Option<u64> {
    let Accuracy::Bounded(bound) = op.row().accuracy else { return None };
    let [x, y, _] = args.map(|bits| format.to_f64(bits));
    let ideal = Some((bound.ideal)(x, y)).filter(|ideal| ideal.is_normal() && x.is_finite())?;
    let error = (bound.tolerance)(format, x, y)?.at(format, ulp(format, ideal));
    let anywhere: f64 = rng.random();
    let above: bool = rng.random();
    let offset = any(rng, &[anywhere, 1.0]) * if above { error } else { -error };
    let bits = format.round_f64(ideal + offset, if above { Rounding::Down } else { Rounding::Up });
    let is_within = (format.to_f64(bits) - ideal).abs() <= error;
    Some(if is_within { bits } else { format.nearest(ideal) })
}
