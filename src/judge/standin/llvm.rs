//! This stand-in device makes any choice that LLVM permits, afresh at each instruction.

use super::super::bounds::ulp;
use super::wgsl::any;
use crate::float::{Format, Lanes, Rounding};
use crate::ir::{Environment, Flags, Function, Instruction, Op, Opcode, Values};
use crate::lang::llvm::{lacking, legalise};
use crate::probe::Probe;
use crate::softfloat::{GeneratedNan, MinMaxZero, OutputFlush, Policy};
use crate::vocabulary::Mode;
use rand::{Rng, RngExt};

/// A probe in LLVM's operations. `decorate` gives each float instruction its flags and its error bound.
pub fn in_llvm(probe: &Probe, mut decorate: impl FnMut(&mut Instruction)) -> Option<Probe> {
    let mut body =
        legalise(&probe.body, Mode::Strict).filter(|_| lacking(&probe.body).is_none())?;
    let takes_flags = |step: &&mut Instruction| {
        step.from == step.to()
            && step.has_float()
            && step.op().is_some_and(|op| op != Op::Reinterpret)
    };
    body.instructions.iter_mut().filter(takes_flags).for_each(&mut decorate);
    Some(Probe::new(&probe.name, probe.ty, probe.params.clone(), body))
}

/// Any flags but `reassoc` and `afn`, and now and then an `!fpmath`.
pub fn decorate(step: &mut Instruction, rng: &mut impl Rng) {
    for (flag, chance) in [
        (Flags::NSZ, 0.4),
        (Flags::ARCP, 0.4),
        (Flags::CONTRACT, 0.6),
        (Flags::NNAN, 0.1),
        (Flags::NINF, 0.1),
    ] {
        step.flags.set(flag, rng.random_bool(chance));
    }
    if matches!(step.op(), Some(Op::Div | Op::Sqrt)) {
        step.max_error = any(rng, &[None, None, Some(1.0), Some(2.5)]);
    } else if step.op() == Some(Op::Fma) && rng.random() {
        step.opcode = Opcode::Apply(Op::MulAdd);
    }
}

pub fn run(function: &Function, mode: Mode, case: &[u64], rng: &mut impl Rng) -> Lanes {
    let environment = function.environment.unwrap_or(Environment::USUAL).in_mode(mode);
    let mut values = Values::new();
    for step in &function.instructions {
        values.push(match step.op() {
            Some(op) => apply(function, op, step, environment.policy(step), &values, rng),
            None => step.value(&step.alu(Policy::IEEE), case, |_| 0),
        });
    }
    std::array::from_fn(|lane| function.results.get(lane).map_or(0, |&result| values[result]))
}

/// Operands must be flushed if the mode says so, and results may be. Only `canonicalize` must do all it can.
fn any_policy(op: Op, stated: Policy, rng: &mut impl Rng) -> Policy {
    if op.keeps_bits() || op == Op::Canonicalize {
        return stated;
    }
    let flushes = [OutputFlush::Never, stated.flush_outputs, OutputFlush::BeforeRounding];
    Policy {
        flush_outputs: if stated.flush_outputs == OutputFlush::Never {
            OutputFlush::Never
        } else {
            any(rng, &flushes)
        },
        generated_nan: any(rng, &[GeneratedNan::Positive, GeneratedNan::Negative]),
        keep_payload: rng.random(),
        quiet: rng.random(),
        fused_fma: op != Op::MulAdd || rng.random(),
        min_max_zero: any(rng, &[MinMaxZero::First, MinMaxZero::Second, MinMaxZero::Ordered]),
        ..stated
    }
}

fn apply(
    function: &Function,
    op: Op,
    step: &Instruction,
    stated: Policy,
    values: &Values<u64>,
    rng: &mut impl Rng,
) -> u64 {
    let alu = step.alu(any_policy(op, stated, rng));
    let (fpu, format) = (alu.fpu, step.format());
    let mut args = step.gather(|arg| values[arg]);
    for (at, bits) in args.iter_mut().enumerate().take(step.args.len()) {
        if step.flags.contains(Flags::NSZ)
            && step.argument(at).format().is_some_and(|format| format.is_zero(*bits))
        {
            *bits = format.sign(rng.random());
        }
    }
    let [a, b, _] = args;
    let product = &function[step.args[0]];
    let may_fuse =
        product.op() == Some(Op::Mul) && (step.flags & product.flags).contains(Flags::CONTRACT);
    let mut value = match op {
        Op::Add if may_fuse && rng.random() => {
            let [x, y, _] = product.gather(|arg| values[arg]);
            fpu.fused(x, y, b)
        }
        Op::Div if step.flags.contains(Flags::ARCP) && rng.random() => {
            fpu.mul(a, fpu.div(format.one(), b))
        }
        Op::Div | Op::Sqrt if let Some(ulps) = step.max_error => {
            let [x, y] = [a, b].map(|bits| format.to_f64(fpu.input(bits)));
            let exact = if op == Op::Div { x / y } else { x.sqrt() };
            within(format, exact, ulps.into(), rng).unwrap_or_else(|| op.apply(&alu, args))
        }
        // A signalling NaN may count as a quiet one.
        Op::MinNum if rng.random() => Op::MinimumNum.apply(&alu, args),
        Op::MaxNum if rng.random() => Op::MaximumNum.apply(&alu, args),
        _ => op.apply(&alu, args),
    };
    let Some(to) = step.to().format() else { return value };
    if op.is_transcendental() && to.is_normal(value) {
        value = within(to, to.to_f64(value), 3.0, rng).unwrap_or(value);
    }
    // A select's flags bear only on the arm that it takes.
    let operands = if op == Op::Select { 0 } else { step.args.len() };
    let is_poison = step.rules_out(step.to(), value)
        || (0..operands).any(|at| step.rules_out(step.argument(at), args[at]));
    match value {
        _ if is_poison => any(rng, &[value, 0, to.one()]),
        _ if to.is_nan(value) && !op.keeps_bits() => to.magnitude(value) | to.sign(rng.random()),
        _ if to.is_zero(value) && step.flags.contains(Flags::NSZ) => to.sign(rng.random()),
        _ => value,
    }
}

/// A normal number within so many ULP of another, and often at the very edge. An f64's exact value is not known here.
fn within(format: Format, exact: f64, ulps: f64, rng: &mut impl Rng) -> Option<u64> {
    let ulps = if format == Format::F64 { ulps - 0.5 } else { ulps };
    let (anywhere, above): (f64, bool) = (rng.random(), rng.random());
    let error = format.is_normal(format.nearest(exact)).then(|| ulps * ulp(format, exact))?;
    let offset = any(rng, &[anywhere, 1.0]) * if above { error } else { -error };
    let bits = format.round_f64(exact + offset, if above { Rounding::Down } else { Rounding::Up });
    Some(bits)
        .filter(|&bits| format.is_normal(bits) && (format.to_f64(bits) - exact).abs() <= error)
}
