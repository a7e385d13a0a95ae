//! This is LLVM's transfer function: what an instruction's flags, bound and denormal mode permit.

use super::exact::{Precision, converted};
use crate::float::{Float8, Format, Rounding, Scalar};
use crate::ir::Op::{MaximumNum, MinimumNum};
use crate::ir::{
    Category, DenormalKind, DenormalMode, Environment, Flags, Function, Instruction, Op, Opcode,
    ValueId,
};
use crate::judge::engine::{Fact, Transfer, ValueFacts};
use crate::judge::set::{Permitted, Set, ZEROS};
use crate::judge::terms::{RoundingError, Terms};
use crate::lang::llvm::HALF_FUNCTION_ULPS;
use crate::softfloat::Policy;
use crate::vocabulary::Rule;
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Default)]
pub struct LlvmNotes {
    /// Under `contract`, its value before it was rounded, as a set of f64.
    unrounded: Option<Permitted>,
    /// In a function with `reassoc`, the sums and products behind it. `None` within, if they have no bound.
    expansion: Option<Option<Terms>>,
}

/// One instruction, with the facts of its arguments.
#[derive(Clone, Copy)]
struct Node<'a> {
    step: &'a Instruction,
    args: &'a [&'a Fact<LlvmNotes>],
}

type Sets = SmallVec<[Set; 3]>;

pub struct LlvmTransfer<'a> {
    pub case: &'a [u64],
    pub environment: Environment,
    pub reassociates: bool,
    /// Whether a NaN whose bits are not fixed has become an integer.
    pub has_nan_bits: bool,
    /// Whether a step with no error bound is still taken to be near its true value.
    pub expects_near: bool,
    /// Each `canonicalize` that may be dropped.
    pub droppable: &'a [ValueId],
}

/// Applies `nnan`, `ninf` and `nsz` to what enters or leaves a step.
fn admit(step: &Instruction, scalar: Scalar, mut set: Set) -> Permitted {
    let Some(format) = scalar.format() else { return Ok(set) };
    let has_infinity = set.has_magnitude(format.infinity(), format.infinity());
    if (step.flags.contains(Flags::NNAN) && set.has_nan(format))
        || (step.flags.contains(Flags::NINF) && has_infinity)
    {
        return Err(Rule::LlvmPoison);
    } else if step.flags.contains(Flags::NSZ) {
        set.ignore_zero_sign();
    }
    Ok(set)
}

fn flush(set: &mut Set, format: Format, mode: DenormalKind, is_required: bool) {
    if mode == DenormalKind::Ieee || !set.has_subnormal(format) {
        return;
    }
    let last = format.min_normal() as i64 - 1;
    let has_positive = set.meets((1, last));
    let has_negative = set.meets((!last, !1));
    // AMD's chips have no mode that drops the sign, so `positive-zero` is read as either.
    let low = if has_negative { -1 } else { 0 };
    let high = if has_positive || mode != DenormalKind::PreserveSign { 0 } else { -1 };
    set.insert((low, high));
    if is_required && mode.flushes() {
        set.drop_subnormals(format);
    }
}

fn flush_arguments(step: &Instruction, sets: &mut [Set], mode: DenormalKind, is_required: bool) {
    for (at, set) in sets.iter_mut().enumerate() {
        if let Some(format) = step.argument(at).format() {
            flush(set, format, mode, is_required);
        }
    }
}

/// Only the engine sees the instructions that apply none.
fn op_of(step: &Instruction) -> Op {
    step.op().unwrap_or_default()
}

fn is_arithmetic(op: Op) -> bool {
    op.row().category.is_arithmetic() || matches!(op, Op::Fma | Op::MulAdd)
}

/// Whether `reassoc` can make more of it than a factor, as when `exp(a) * exp(b)` becomes `exp(a + b)`.
/// That has no bound, but is still near.
fn has_other_forms(op: Op) -> bool {
    matches!(op, Op::Sqrt | Op::Ldexp | Op::Powi | Op::Rootn) || op.is_transcendental()
}

pub fn may_contract(op: Op) -> bool {
    is_arithmetic(op) || op == Op::Sqrt || op.row().category == Category::Conversion
}

fn is_approximate_instruction(op: Op) -> bool {
    (Op::AmdgcnRcp..=Op::AmdgcnCos).contains(&op)
}

/// Whether one of AMD's instructions may get an operand for which its result is not published.
fn is_outside_domain(step: &Instruction, args: &[Set]) -> bool {
    match op_of(step) {
        Op::AmdgcnTrigPreop => {
            args[0].has_nan(Format::F64) || args[1].hull().0 < 0 || args[1].hull().1 > 2
        }
        Op::AmdgcnToFloat8 => {
            let (format, (first, last)) =
                (Float8::numbered(args[1].hull().0 as u64), args[0].hull());
            [first, last].iter().any(|&end| format.nearest(Format::F32.at_rank(end)).is_none())
        }
        _ => false,
    }
}

/// The same step as another operation, on that many arguments.
fn as_operation(step: &Instruction, op: Op, args: usize) -> Instruction {
    Instruction { opcode: Opcode::Apply(op), args: vec![ValueId::new(0); args], ..step.clone() }
}

impl Transfer for LlvmTransfer<'_> {
    type Notes = LlvmNotes;

    fn fact(
        &mut self,
        function: &Function,
        id: ValueId,
        facts: &ValueFacts<LlvmNotes>,
    ) -> Result<Fact<LlvmNotes>, Rule> {
        let step = &function[id];
        let mut notes = LlvmNotes::default();
        if step.args.is_empty() {
            let bits = || step.value(&step.alu(Policy::IEEE), self.case, |_| 0);
            let permitted = match step.opcode {
                Opcode::Undef | Opcode::Apply(_) => Err(Rule::LlvmUndefined),
                Opcode::Poison => Err(Rule::LlvmPoison),
                _ => Ok(Set::point(step.to().rank(bits()))),
            };
            return Ok(Fact { permitted, notes });
        }
        let args: SmallVec<[_; 3]> = step.args.iter().map(|&arg| &facts[arg]).collect();
        if let (Op::Require, Err(rule @ Rule::LlvmPoison)) = (op_of(step), &args[0].permitted) {
            return Err(*rule);
        } else if step.can_be_undefined() {
            let [a, b] = [args[0], args[args.len() - 1]].map(|arg| arg.permitted.clone());
            let (a, b) = (a?, b?);
            let ends = [a.hull().0, a.hull().1].map(|rank| step.from.at_rank(rank));
            let is_undefined = |divisor: i64| {
                let bits = step.from.at_rank(divisor);
                b.contains(divisor) && ends.iter().any(|&end| step.is_undefined([end, bits, 0]))
            };
            if [0, -1].into_iter().any(is_undefined) {
                return Err(Rule::LlvmPoison);
            }
        }
        let node = Node { step, args: &args };
        let mut permitted = self.permitted(node, self.droppable.contains(&id));
        permitted =
            permitted.and_then(|set| admit(step, step.to(), self.relaxed(node, set, &mut notes)?));
        if self.has_nan_bits && matches!(permitted, Err(Rule::Untraceable)) {
            permitted = Err(Rule::LlvmNanBits);
        }
        Ok(Fact { permitted, notes })
    }
}

impl LlvmTransfer<'_> {
    fn precision(&self, step: &Instruction) -> Precision {
        let format = step.format();
        let ulps = match op_of(step) {
            _ if step.flags.contains(Flags::LIBRARY) => step.max_error.unwrap_or(0.0),
            op if is_approximate_instruction(op) && format == Format::F64 => (1 << 29) as f32,
            Op::AmdgcnSin | Op::AmdgcnCos => 8.0,
            op if is_approximate_instruction(op) => 1.0,
            op if is_arithmetic(op) || op == Op::Sqrt || op.is_transcendental() => {
                step.max_error.unwrap_or(0.0)
            }
            _ => 0.0,
        };
        Precision {
            roundings: [Rounding::NearestEven; 2],
            ulps,
            may_flush: self.modes(step).1 != DenormalKind::Ieee,
            quiets: self.environment.is_ieee,
        }
    }

    /// What becomes of a step's subnormal operands, and of its subnormal results.
    fn modes(&self, step: &Instruction) -> (DenormalKind, DenormalKind) {
        let of = |scalar: Scalar| {
            scalar.format().map(|format| self.environment.denormals(format)).unwrap_or_default()
        };
        match op_of(step) {
            op if op.keeps_bits() => (DenormalKind::Ieee, DenormalKind::Ieee),
            op if (Op::AmdgcnRcp..=Op::AmdgcnExp2).contains(&op)
                && step.format() == Format::F32 =>
            {
                (DenormalKind::PreserveSign, DenormalKind::PreserveSign)
            }
            // OpenCL leaves the sign of a flushed zero open, and lets its rougher functions flush in any mode.
            _ if step.flags.contains(Flags::LIBRARY)
                && (of(step.from) != DenormalMode::default()
                    || step.max_error >= Some(HALF_FUNCTION_ULPS)) =>
            {
                (DenormalKind::Dynamic, DenormalKind::Dynamic)
            }
            // The instruction flushes in every mode, and the fma that may stand for it does not.
            Op::AmdgcnFmaLegacy => (DenormalKind::Dynamic, DenormalKind::Dynamic),
            _ => (of(step.from).input, of(step.to()).output),
        }
    }

    /// LangRef requires operands to flush, but LLVM's constant folding does so only for these. It also
    /// drops an operation that would only canonicalize, such as `x * 1.0`, and its flush with it.
    fn must_flush(step: &Instruction, args: &[Set]) -> bool {
        let is_one = |arg: &Set| arg.has_magnitude(step.format().one(), step.format().one());
        match op_of(step) {
            Op::Add | Op::Sub => !args.iter().any(|arg| arg.meets(ZEROS)),
            Op::Mul => !args.iter().any(is_one),
            Op::Div => !is_one(&args[1]),
            op => op == Op::Canonicalize || is_approximate_instruction(op),
        }
    }

    fn arguments(&self, Node { step, args }: Node) -> Result<Sets, Rule> {
        // Poison outweighs whatever else leaves a value open.
        if args.iter().any(|arg| matches!(arg.permitted, Err(Rule::LlvmPoison))) {
            return Err(Rule::LlvmPoison);
        }
        let admitted = |at: usize| admit(step, step.argument(at), args[at].permitted.clone()?);
        (0..args.len()).map(admitted).collect()
    }

    fn permitted(&mut self, node @ Node { step, args }: Node, is_droppable: bool) -> Permitted {
        use Op::*;
        let (op, format) = (op_of(step), step.format());
        match op {
            Select => return Self::selected(node),
            Undefined => return Err(Rule::LlvmUndefined),
            CanonicalizeUndef => {
                let mut any = Set::of((!(format.infinity() as i64), format.infinity() as i64));
                any.add_nans(format);
                return self.computed(&as_operation(step, Canonicalize, 1), smallvec![any]);
            }
            Freeze if matches!(args[0].permitted, Err(Rule::LlvmPoison)) => {
                return Err(Rule::LlvmUndefined);
            }
            _ => {}
        }
        let sets = self.arguments(node)?;
        let is_approximated = step.flags.contains(Flags::AFN)
            && (matches!(op, Div | Rem | Sqrt | Powi | Rootn)
                || op.is_transcendental()
                || is_approximate_instruction(op));
        let narrows_twice = step.flags.contains(Flags::AFN)
            && (step.from.width(), step.to().width()) == (64, 16)
            && step.to().format().is_some();
        let is_rough = is_approximated
            || narrows_twice
            || (op == Powi && !step.flags.contains(Flags::LIBRARY));
        // `reassoc` may trade a root for another form, such as `a / sqrt(a)`.
        let may_be_rewritten =
            self.expects_near && op == Sqrt && step.flags.contains(Flags::REASSOC);
        let is_unbounded =
            is_rough || may_be_rewritten || (op.is_transcendental() && step.max_error.is_none());
        match op {
            _ if is_unbounded && self.expects_near => self.approximated(step, sets),
            _ if is_rough => Err(Rule::LlvmApproximate),
            _ if is_unbounded => Err(Rule::LlvmIntrinsic),
            Canonicalize if is_droppable => Ok(self.computed(step, sets.clone())?.union(&sets[0])),
            Copy | Freeze | Require if step.flags.excluded_classes() == 0 => Ok(sets[0].clone()),
            LlvmFrexpExp if !sets[0].is_finite(format) => Err(Rule::LlvmIntrinsic),
            _ if is_outside_domain(step, &sets) => Err(Rule::AmdgpuInstruction),
            // OpenCL's rougher functions have smaller domains.
            Sin | Cos | Tan | Div
                if step.flags.contains(Flags::LIBRARY)
                    && step.max_error >= Some(HALF_FUNCTION_ULPS)
                    && sets.iter().any(|set| {
                        set.has_magnitude(
                            format.nearest(2f64.powi(if op == Div { 62 } else { 16 })) + 1,
                            format.max_finite(),
                        )
                    }) =>
            {
                Err(Rule::OpenclFunction)
            }
            // Before gfx9 the instructions take no more than 256 turns.
            Op::AmdgcnSin | Op::AmdgcnCos
                if sets[0].has_magnitude(format.nearest(256.0) + 1, format.max_finite()) =>
            {
                Err(Rule::AmdgpuInstruction)
            }
            MulAdd => {
                let product = self.computed(&as_operation(step, Mul, 2), sets[..2].into())?;
                let apart = self
                    .computed(&as_operation(step, Add, 2), [product, sets[2].clone()][..].into())?;
                Ok(self.computed(&as_operation(step, Fma, 3), sets)?.union(&apart))
            }
            _ => {
                let has_free_nan = step.from.format().is_some()
                    && sets[0].has_nan(format)
                    && sets[0].hull().0 != sets[0].hull().1;
                self.has_nan_bits |= op == Reinterpret && has_free_nan;
                self.computed(step, sets)
            }
        }
    }

    /// What a step with no error bound is expected to give. Under `afn` it may flush in any mode.
    fn approximated(&self, step: &Instruction, mut sets: Sets) -> Permitted {
        let format = step.to().format().unwrap_or(step.format());
        let flushing = match step.flags.contains(Flags::AFN) {
            true => DenormalKind::Dynamic,
            false => self.modes(step).1,
        };
        if step.flags.contains(Flags::AFN) {
            flush_arguments(step, &mut sets, flushing, false);
        }
        // Near a root other than zero, no relative error is small.
        let op = op_of(step);
        let has_roots = op.row().category == Category::Wave
            || matches!(
                op,
                Op::Tan | Op::Tanpi | Op::Acos | Op::Log | Op::Log2 | Op::Log10 | Op::Lgamma
            );
        // Every GPU divides by way of a reciprocal, and no language bounds that where it is subnormal.
        let largest = format.nearest(1.0 / format.to_f64(format.min_normal()));
        if op_of(step) == Op::Div && sets[1].has_magnitude(largest + 1, format.max_finite()) {
            return Err(Rule::LlvmApproximate);
        }
        let mut set = self.computed(step, sets)?;
        set.add_approximations(format, has_roots);
        flush(&mut set, format, flushing, false);
        Ok(set)
    }

    fn selected(Node { step, args }: Node) -> Permitted {
        let test = args[2].permitted.clone()?;
        let mut set = Set::default();
        for (arm, is_taken) in [(args[1], test.contains(1)), (args[0], test.contains(0))] {
            match arm.permitted.clone() {
                // LLVM holds both arms to the flags.
                Ok(values) => {
                    let values = admit(step, step.to(), values)?;
                    set = if is_taken { set.union(&values) } else { set };
                }
                Err(rule)
                    if is_taken
                        || (rule != Rule::LlvmPoison
                            && step.flags.intersects(Flags::NNAN | Flags::NINF)) =>
                {
                    return Err(rule);
                }
                Err(_) => {}
            }
        }
        Ok(set)
    }

    /// One operation, with its flushes and the choices that its definition leaves.
    fn computed(&self, step: &Instruction, mut sets: Sets) -> Permitted {
        let (format, precision, (input, output)) =
            (step.format(), self.precision(step), self.modes(step));
        let must_flush = Self::must_flush(step, &sets);
        flush_arguments(step, &mut sets, input, must_flush);
        // OpenCL does not tell the two kinds of NaN apart, so pow(sNaN, 0) may be 1.
        for (at, set) in sets.iter_mut().enumerate().filter(|_| step.flags.contains(Flags::LIBRARY))
        {
            if step.argument(at).format().is_some() && set.has_signalling(format) {
                set.add_quiet_nans(format);
            }
        }
        let mut set = precision.results(step, &sets)?;
        let under = |op| precision.results(&as_operation(step, op, 2), &sets[..2]);
        match op_of(step) {
            // A signalling NaN may count as a quiet one, and either zero may win.
            op @ (Op::MinNum | Op::MaxNum) => {
                set = set.union(&under(if op == Op::MinNum { MinimumNum } else { MaximumNum })?);
                if sets.iter().all(|arg| arg.meets(ZEROS)) {
                    set = set.union(&sets[0].within(ZEROS)).union(&sets[1].within(ZEROS));
                }
            }
            Op::AmdgcnFmed3 => {
                // In IEEE mode a signalling NaN wins each comparison.
                if sets.iter().any(|arg| arg.has_signalling(format)) {
                    set.add_nans(format);
                    set = set.union(&sets[2]);
                }
                // LLVM may commute the operands, and their order can decide between two zeros.
                if set.meets(ZEROS) {
                    for order in sets.iter().cloned().permutations(3) {
                        set = set.union(&precision.results(step, &order)?.within(ZEROS));
                    }
                }
            }
            // The instructions' results near a root are only as close as their operands are.
            Op::AmdgcnSin | Op::AmdgcnCos if set.meets(ZEROS) => {
                let least = format.nearest(f64::from(f32::EPSILON)) as i64;
                set.insert((!least, least));
            }
            _ => {}
        }
        if let Some(format) = step.to().format() {
            let is_required =
                op_of(step) == Op::Canonicalize || is_approximate_instruction(op_of(step));
            flush(&mut set, format, output, is_required);
        }
        Ok(set)
    }

    /// Adds what `arcp`, `contract` and `reassoc` permit, and notes what later steps need for those.
    fn relaxed(&self, node: Node, mut set: Set, notes: &mut LlvmNotes) -> Permitted {
        let (Node { step, args }, op) = (node, op_of(node.step));
        let (Some(format), Some(_)) = (step.to().format(), step.from.format()) else {
            return Ok(set);
        };
        if op == Op::Select {
            let test = args[2].permitted.as_ref().map_or((0, 1), Set::hull);
            let is_computed = args[..2].iter().any(|arm| arm.notes.expansion.is_some());
            notes.expansion = if test.0 == test.1 {
                args[usize::from(test.0 != 0)].notes.expansion
            } else {
                is_computed.then_some(None)
            };
            return Ok(set);
        }
        let sets = self.arguments(node)?;
        if op == Op::Div && step.flags.contains(Flags::ARCP) {
            let one = Set::point(format.rank(format.one()));
            let max_error = Some(step.max_error.unwrap_or(1.0).max(1.0));
            let inverse = Instruction { max_error, ..step.clone() };
            let reciprocal = self.computed(&inverse, smallvec![one, sets[1].clone()])?;
            // The division that gives it keeps the flags, so an infinite one may be poison.
            let reciprocal = admit(step, step.to(), reciprocal)?;
            let factors = smallvec![sets[0].clone(), reciprocal];
            set = set.union(&self.computed(&as_operation(step, Op::Mul, 2), factors)?);
        }
        notes.unrounded = self.unrounded(node, &sets, &set);
        if let Some(unrounded) = notes.unrounded.clone()
            && args.iter().any(|arg| arg.notes.unrounded.is_some())
            && step.flags.contains(Flags::CONTRACT)
        {
            let mut fused = converted(&unrounded?, Format::F64, format);
            // What f64 rounded outward to its least value may round to a zero of that sign.
            for (least, zero) in [(-2, -1), (1, 0)] {
                if format == Format::F64 && fused.contains(least) {
                    fused.insert((zero, zero));
                }
            }
            flush(&mut fused, format, self.modes(step).1, false);
            set = set.union(&fused);
        }
        if self.reassociates {
            notes.expansion = self.expansion(node, &sets);
            let is_two_steps = matches!(op, Op::Fma | Op::MulAdd);
            let is_compound = step.flags.contains(Flags::REASSOC)
                && (is_two_steps || args.iter().any(|arg| arg.notes.expansion.is_some()));
            // Another form may overflow or underflow where this one does not, or the other way round.
            let is_extreme = !set.is_finite(format) || set.has_magnitude(0, format.min_normal());
            if self.expects_near
                && has_other_forms(op)
                && is_extreme
                && step.flags.contains(Flags::REASSOC)
            {
                return Err(Rule::LlvmFlags);
            }
            let is_only_near = self.expects_near && !is_arithmetic(op);
            if is_compound && !op.keeps_bits() && !is_only_near {
                let span = if is_arithmetic(op) { notes.expansion.flatten() } else { None };
                let span = span.and_then(|whole| whole.span(format, self.loss(format)));
                set.insert(span.ok_or(Rule::LlvmFlags)?);
                set.ignore_zero_sign();
                flush(&mut set, format, self.modes(step).1, false);
            }
        }
        Ok(set)
    }

    /// The step in f64, rounded outward, on arguments that may not have been rounded either.
    fn unrounded(
        &self,
        Node { step, args }: Node,
        sets: &[Set],
        result: &Set,
    ) -> Option<Permitted> {
        use Op::*;
        let op = op_of(step);
        let is_conversion = op.row().category == Category::Conversion;
        // A compiler may drop such a step as `x * 1.0` or `min(x, x)`, and then fuse across it.
        let is_kept = |(arg, set): (&&Fact<LlvmNotes>, &Set)| {
            let (low, high) = set.hull();
            arg.notes.unrounded.is_some() && [(low, high), (!high, !low)].contains(&result.hull())
        };
        let may_vanish = (op.row().category.is_arithmetic() || op.is_extreme())
            && args.iter().zip(sets).any(is_kept);
        let passes_on =
            may_vanish || matches!(op, Fpext | Neg | Abs) && args[0].notes.unrounded.is_some();
        let contracts = step.flags.contains(Flags::CONTRACT) && may_contract(op);
        if !passes_on && !contracts {
            return None;
        }
        let format = step.format();
        let in_double = match op {
            _ if is_conversion => Copy,
            MulAdd => Fma,
            other => other,
        };
        let compute = || {
            let mut wide = Sets::new();
            for (arg, set) in args.iter().zip(sets) {
                let mut set = set.clone();
                flush(&mut set, format, self.modes(step).0, false);
                let widened = converted(&set, format, Format::F64);
                wide.push(
                    widened.union(&arg.notes.unrounded.clone().transpose()?.unwrap_or_default()),
                );
            }
            let roundings = [Rounding::Down, Rounding::Up];
            let precision = Precision { roundings, ulps: 0.0, may_flush: false, quiets: false };
            let (opcode, from) = (Opcode::Apply(in_double), Scalar::F64);
            let double = Instruction { opcode, from, ty: from.into(), ..step.clone() };
            let set = precision.results(&double, &wide)?;
            // f64 has nothing wider in which to keep what overflows.
            let overflows = set.has_magnitude(Format::F64.max_finite(), Format::F64.max_finite())
                && !set.is_finite(Format::F64);
            if overflows { Err(Rule::LlvmFlags) } else { Ok(set) }
        };
        Some(compute())
    }

    fn loss(&self, format: Format) -> RoundingError {
        let mode = self.environment.denormals(format);
        let keeps = [mode.input, mode.output] == [DenormalKind::Ieee; 2];
        RoundingError {
            relative: 0.5f64.powi(format.fraction_bits() as i32),
            underflow: format.to_f64(if keeps { 1 } else { format.min_normal() }),
        }
    }

    fn expansion(&self, Node { step, args }: Node, sets: &[Set]) -> Option<Option<Terms>> {
        use Op::*;
        let format = step.format();
        let of = |at: usize| {
            let mut set = sets[at].clone();
            flush(&mut set, format, self.modes(step).0, false);
            args[at].notes.expansion.unwrap_or_else(|| Terms::factor(&set, format))
        };
        let whole = || match op_of(step) {
            Add => Some(of(0)?.plus(of(1)?)),
            Sub => Some(of(0)?.plus(of(1)?.negated())),
            Mul => Some(of(0)?.times(of(1)?)),
            Div => Some(of(0)?.times(of(1)?.reciprocal(format, self.loss(format))?)),
            _ => Some(of(0)?.times(of(1)?).plus(of(2)?)),
        };
        match op_of(step) {
            Copy | Freeze | Fpext => args[0].notes.expansion,
            Neg => args[0].notes.expansion.map(|terms| terms.map(Terms::negated)),
            Abs => args[0].notes.expansion.map(|terms| terms.map(Terms::absolute)),
            op if is_arithmetic(op) => Some(whole()),
            op if has_other_forms(op) => (!self.expects_near).then_some(None),
            _ => None,
        }
    }
}
