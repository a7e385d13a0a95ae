//! The set of results that a specification permits, computed step by step.

use super::bounds::{as_single, bounded, mirrored};
use super::set::{Permitted, Set, Span};
use super::terms::{Flush, Latitude, Standard, Terms};
use crate::float::{Format, Rounding, Scalar};
use crate::probe::{Accuracy, Op, Probe, Program, Purpose, Reference, Step, StepKind};
use crate::softfloat::Policy;
use crate::terms::Rule;
use smallvec::SmallVec;

pub struct Contract {
    program: Program,
}

/// A step's permitted values, and its value in IEEE arithmetic, on which inherited bounds centre.
struct Register {
    permitted: Permitted,
    nominal: u64,
}

impl Contract {
    pub fn new(probe: &Probe, standard: Standard) -> Self {
        // LLVM is given the reference's own steps, so it has no formulas to inherit from.
        let purpose =
            if standard == Standard::Llvm { Purpose::Reference } else { Purpose::Contract };
        Self { program: Program::new(probe, purpose) }
    }

    /// The permitted values of each lane of the result.
    pub fn permitted(&self, case: &[u64], terms: Terms) -> SmallVec<[Permitted; 1]> {
        let mut registers: SmallVec<[Register; 4]> =
            SmallVec::with_capacity(self.program.steps.len());
        for step in &self.program.steps {
            let args = step.gather(|reg| registers[reg].nominal);
            let nominal = match step.kind {
                StepKind::Input(input) => case[input],
                StepKind::Constant(bits) => bits,
                StepKind::Apply(op) => op.apply(&step.unit(Policy::IEEE), args),
                StepKind::Finish(op) if step.args.len() > 1 => {
                    let own =
                        std::array::from_fn(
                            |at| if at + 1 < step.args.len() { args[at] } else { 0 },
                        );
                    op.apply(&step.unit(Policy::IEEE), own)
                }
                _ => args[0],
            };
            let permitted = permitted(step, &registers, nominal, terms);
            registers.push(Register { permitted, nominal });
        }
        let lane = |&reg: &usize| {
            let mut set = registers[reg].permitted.clone()?;
            admit(&mut set, self.program.steps[reg].to, terms.honours_specials(Op::Select), terms)?;
            Ok(set)
        };
        self.program.results.iter().map(lane).collect()
    }
}

/// Applies the rules on special values to what enters or leaves a step.
fn admit(set: &mut Set, scalar: Scalar, honours: bool, terms: Terms) -> Result<(), Rule> {
    let Some(format) = scalar.format() else { return Ok(()) };
    if !honours && !set.is_finite(format) {
        return Err(Rule::FiniteMath);
    }
    if !honours || terms.ignores_zero_sign() {
        set.ignore_zero_sign();
    }
    Ok(())
}

fn flush(set: &mut Set, scalar: Scalar, rule: Flush) {
    if let Some(format) =
        scalar.format().filter(|&format| rule != Flush::Never && set.has_subnormal(format))
    {
        set.add_zeros();
        if rule == Flush::Must {
            set.drop_subnormals(format);
        }
    }
}

fn permitted(step: &Step, registers: &[Register], nominal: u64, terms: Terms) -> Permitted {
    let arg = |at: usize| registers[step.args[at]].permitted.clone();
    let in_spirv = terms.latitude >= Latitude::Spirv && terms.standard == Standard::Vulkan;
    match step.kind {
        StepKind::Input(_) | StepKind::Constant(_) => {
            let mut set = Set::point(step.to.rank(nominal));
            // Vulkan does not promise a NaN's bits even across a copy.
            if let Some(format) = step
                .to
                .format()
                .filter(|format| format.is_nan(nominal) && terms.standard != Standard::Llvm)
            {
                set.add_nans(format);
            }
            Ok(set)
        }
        StepKind::EitherInSpirv if !in_spirv => arg(0),
        StepKind::Either | StepKind::EitherInSpirv => Ok(arg(0)?.union(&arg(1)?)),
        StepKind::UndefinedInSpirvIf if in_spirv && arg(1)?.contains(1) => Err(Rule::SpirvBounds),
        StepKind::UndefinedInSpirvIf => arg(0),
        StepKind::Finish(op) => {
            let (mut set, format) = (arg(step.args.len() - 1)?, step.format());
            let absolute = match op.row().accuracy {
                Accuracy::Inherited(_, absolute) => {
                    Some(absolute[usize::from(format != Format::F16)])
                }
                Accuracy::Formula => Some(0.0),
                _ => None,
            };
            // Where specials are honoured, no inherited error can make a number of one.
            let is_special = terms.honours_specials(op) && !set.has_number(format);
            if let Some(absolute) = absolute.filter(|_| !is_special) {
                set = mirrored(set, format, nominal, absolute, terms.latitude == Latitude::Hull)?;
                admit(&mut set, step.to, false, terms)?;
            }
            flush(&mut set, step.to, terms.output_flush(op, step));
            Ok(set)
        }
        StepKind::Apply(Op::Select) => {
            let (test, mut set) = (arg(2)?, Set::default());
            for side in [0, 1] {
                // Without the float controls even the arm that is not taken may be assumed finite.
                if test.contains(side as i64) || !terms.honours_specials(Op::Select) {
                    let mut arm = arg(side)?;
                    admit(&mut arm, step.to, terms.honours_specials(step.origin), terms)?;
                    set = if test.contains(side as i64) { set.union(&arm) } else { set };
                }
            }
            Ok(set)
        }
        StepKind::Apply(op) => {
            let args = (0..step.args.len()).map(arg).collect::<Result<SmallVec<[Set; 3]>, _>>()?;
            apply(op, step, args, terms)
        }
    }
}

/// The type of an operation's argument. Only ldexp and the class test mix floats and integers.
fn argument_type(op: Op, step: &Step, at: usize) -> Scalar {
    match op {
        Op::Ldexp | Op::LlvmLdexp | Op::LibraryLdexp if at > 0 => Scalar::I32,
        Op::IsFpclass | Op::Shl | Op::Shr if at > 0 => Scalar::U32,
        _ => step.from,
    }
}

fn apply(op: Op, step: &Step, mut args: SmallVec<[Set; 3]>, terms: Terms) -> Permitted {
    let (format, llvm) = (step.format(), terms.standard == Standard::Llvm);
    let has_nan = || step.from.format().is_some() && args.iter().any(|arg| arg.has_nan(format));
    match op {
        Op::Undefined => return Err(Rule::Undefined),
        Op::Ne if !llvm && has_nan() => return Err(Rule::SpirvNotEqual),
        Op::AmdgcnFmed3 if has_nan() => return Err(Rule::OutsideDomain),
        Op::FrexpFract | Op::FrexpExp
            if !args[0].is_finite(format) || (!llvm && args[0].has_subnormal(format)) =>
        {
            return Err(Rule::OutsideDomain);
        }
        Op::Ldexp if !llvm && args[1].hull().1 > i64::from(format.bias()) + 1 => {
            return Err(Rule::OutsideDomain);
        }
        _ if llvm && matches!(op.row().reference, Reference::Transcendental(_)) => {
            return Err(Rule::OutsideDomain);
        }
        _ => {}
    }
    let (mut set, honours) = (Set::default(), terms.honours_specials(step.origin));
    if op == Op::Ldexp && !llvm && args[1].hull().0 <= -i64::from(format.bias()) {
        set.add_zeros();
    }
    if matches!(op, Op::Min | Op::Max) {
        if llvm && args.iter().any(|arg| arg.has_signalling(format)) {
            set.add_nans(format);
        }
        if !llvm
            && terms.input_flush(op, step) == Flush::May
            && args.iter().all(|arg| arg.has_magnitude(0, format.min_normal() - 1))
        {
            // A comparison that flushes cannot tell a subnormal from a zero either.
            let (mut either, least) = (args[0].clone().union(&args[1]), format.min_normal() as i64);
            either.remove((least, i64::MAX - 1));
            either.remove((i64::MIN + 1, !least));
            set = set.union(&either);
        }
        if args.iter().all(|arg| arg.meets((-1, 0))) {
            args.iter_mut().for_each(Set::ignore_zero_sign);
        }
    }
    // Keeping both neighbours of a product apart is what rules out a fused result.
    let few = match op {
        _ if !is_monotonic(op) => 16,
        Op::Add | Op::Sub if terms.may_fuse(step) => 1,
        _ => 2,
    };
    // LLVM may drop an operation that would only canonicalize, such as `x * 1.0`, and its flush with it.
    let is_droppable = match op {
        Op::Add | Op::Sub => args.iter().any(|arg| arg.meets((-1, 0))),
        Op::Mul => args.iter().any(|arg| arg.has_magnitude(format.one(), format.one())),
        Op::Div => args[1].has_magnitude(format.one(), format.one()),
        _ => false,
    };
    let input_flush =
        terms.input_flush(op, step).min(if is_droppable { Flush::May } else { Flush::Must });
    let mut pieces: SmallVec<[SmallVec<[Span; 4]>; 3]> = SmallVec::new();
    for (at, arg) in args.iter_mut().enumerate() {
        let scalar = argument_type(op, step, at);
        admit(arg, scalar, honours, terms)?;
        flush(arg, scalar, input_flush);
        pieces.push(arg.pieces(scalar, few));
    }
    for mut choice in 0..pieces.iter().map(|pieces| pieces.len()).product() {
        let mut chosen: SmallVec<[Span; 3]> = SmallVec::new();
        for pieces in &pieces {
            chosen.push(pieces[choice % pieces.len()]);
            choice /= pieces.len();
        }
        on_pieces(op, step, &chosen, terms, &mut set)?;
    }
    admit(&mut set, step.to, honours, terms)?;
    flush(&mut set, step.to, terms.output_flush(op, step));
    Ok(set)
}

/// Whether the results on a piece lie between the results at its ends.
fn is_monotonic(op: Op) -> bool {
    use Op::*;
    !op.is_integer()
        && !matches!(op, Reinterpret | IsFpclass | FrexpFract | Rem | Fract | AmdgcnFract)
}

/// Adds the results for one piece of each argument.
fn on_pieces(
    op: Op,
    step: &Step,
    pieces: &[Span],
    terms: Terms,
    set: &mut Set,
) -> Result<(), Rule> {
    let format = step.format();
    let first = |at: usize| argument_type(op, step, at).at_rank(pieces[at].0);
    let wide = pieces.iter().any(|(low, high)| low != high);
    if wide && !is_monotonic(op) {
        let is_nan = step.from.format().is_some() && format.is_nan(first(0));
        // Too many values to follow: nothing can be proved.
        return Err(if is_nan { Rule::NanBits } else { Rule::Reassociation });
    }
    if let (Accuracy::Bounded(bound), false) = (op.row().accuracy, terms.standard == Standard::Llvm)
    {
        let is_special = |bits| format.is_zero(bits) || !format.is_finite(bits);
        // A quotient of special values is as IEEE 754 dictates, where they are honoured.
        if !(terms.honours_specials(step.origin) && (is_special(first(0)) || is_special(first(1))))
        {
            set.insert(bounded(op, bound, format, pieces)?);
            return Ok(());
        }
        if !is_special(first(1)) && !format.is_nan(first(0)) {
            let divisor = format.to_f64(first(1));
            (bound.tolerance)(format, 0.0, divisor).ok_or(Rule::OutsideDomain)?;
        }
    }
    if wide
        && matches!(op, Op::Eq | Op::Ne)
        && pieces[0].0 <= pieces[1].1
        && pieces[1].0 <= pieces[0].1
        && !format.is_nan(first(0))
    {
        set.insert((0, 1));
    }
    let (mut low, mut high) = (i64::MAX, i64::MIN);
    let is_corner = |corner: &usize| {
        (0..pieces.len()).all(|at| corner >> at & 1 == 0 || pieces[at].0 != pieces[at].1)
    };
    for corner in (0..1 << pieces.len()).filter(is_corner) {
        let end = |at: usize, (first, last): Span| {
            argument_type(op, step, at).at_rank(if corner >> at & 1 == 0 { first } else { last })
        };
        let args = std::array::from_fn(|at| pieces.get(at).map_or(0, |&piece| end(at, piece)));
        let rounded =
            |rounding: Rounding| op.apply(&step.unit(Policy { rounding, ..Policy::IEEE }), args);
        let [down, up] = terms.roundings(op, step).map(rounded);
        match step.to.format() {
            Some(to)
                if to.is_nan(up)
                    && !(terms.standard == Standard::Llvm
                        && matches!(op, Op::Reinterpret | Op::Neg | Op::Abs)
                        && !wide) =>
            {
                // In LLVM a result can be signalling only if an operand is.
                let signals = step.from.format().is_some()
                    && pieces.iter().any(|&piece| Set::of(piece).has_signalling(format));
                match terms.standard == Standard::Llvm && !signals {
                    true => set.add_quiet_nans(to),
                    false => set.add_nans(to),
                }
            }
            // An exact cancellation is +0, whichever way inexact results round.
            Some(to) if to.is_zero(down | up) => {
                (low, high) = (low.min(to.rank(up)), high.max(to.rank(up)));
                // A tiny result may be flushed before it is rounded, and a flush fixes no sign.
                let is_tiny = || !to.is_zero(rounded(Rounding::Down) | rounded(Rounding::Up));
                if terms.output_flush(op, step) != Flush::Never && is_tiny() {
                    set.add_zeros();
                }
            }
            to => {
                (low, high) = (low.min(step.to.rank(down)), high.max(step.to.rank(up)));
                // A result counts as subnormal if it is before it is rounded.
                let was_tiny = |to: Format| {
                    to.magnitude(up) == to.min_normal()
                        && to.is_subnormal(rounded(Rounding::TowardZero))
                };
                if to.is_some_and(was_tiny) && terms.output_flush(op, step) != Flush::Never {
                    set.add_zeros();
                }
            }
        }
    }
    if low <= high {
        set.insert(if terms.is_only_single(op, step) {
            as_single((low, high))
        } else {
            (low, high)
        });
    }
    Ok(())
}
