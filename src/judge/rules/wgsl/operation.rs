//! Computes what one primitive operation may give for sets of operands, by its row of the table.

use super::semantics::{Flush, Semantics};
use crate::float::{Format, Rounding, Scalar};
use crate::ir::{Accuracy, Bound, Category, Instruction, Op};
use crate::judge::bounds::{as_single, bounded};
use crate::judge::engine::{combinations, corners};
use crate::judge::set::{Permitted, Set, Span, ZEROS};
use crate::softfloat::Policy;
use crate::vocabulary::Rule;
use smallvec::SmallVec;

/// Whether the results for a range of operands of one sign lie between those at its ends.
fn is_monotonic(op: Op, step: &Instruction) -> bool {
    match op.row().category {
        Category::Erratic | Category::SameBits | Category::ClassTest | Category::Significand => {
            false
        }
        // Dropping a word makes it wrap again and again.
        Category::Conversion => {
            step.has_float() || (step.from != Scalar::U64 && op != Op::IntTrunc)
        }
        _ => !op.is_integer(),
    }
}

pub struct OperandSet {
    pub set: Set,
    /// Whether a sum could be fused with it.
    pub is_product: bool,
}

/// Applies the rules on special values to what enters or leaves a step.
pub fn admit(
    set: &mut Set,
    scalar: Scalar,
    honours: bool,
    semantics: Semantics,
) -> Result<(), Rule> {
    let Some(format) = scalar.format() else { return Ok(()) };
    if !honours && !set.is_finite(format) {
        return Err(Rule::FiniteMath);
    }
    if !honours || semantics.ignores_zero_sign() {
        set.ignore_zero_sign();
    }
    Ok(())
}

pub fn flush(set: &mut Set, scalar: Scalar, rule: Flush) {
    if let Some(format) =
        scalar.format().filter(|&format| rule != Flush::Never && set.has_subnormal(format))
    {
        set.add_zeros();
        if rule == Flush::Must {
            set.drop_subnormals(format);
        }
    }
}

struct Application<'a> {
    op: Op,
    category: Category,
    step: &'a Instruction,
    format: Format,
    semantics: Semantics,
    honours: bool,
}

pub fn apply(
    op: Op,
    step: &Instruction,
    mut args: SmallVec<[OperandSet; 3]>,
    semantics: Semantics,
) -> Permitted {
    let category = op.row().category;
    let honours = semantics.honours_specials(step.origin);
    let operation = Application { op, category, step, format: step.format(), semantics, honours };
    operation.check_domain(&args)?;
    let mut set = operation.alternatives(&mut args);
    let input_flush = semantics.input_flush(step);
    let mut pieces: SmallVec<[SmallVec<[Span; 4]>; 3]> = SmallVec::new();
    let mut fuses_inexact = false;
    for (at, OperandSet { set: arg, is_product }) in args.iter_mut().enumerate() {
        // Keeping both neighbours of a value apart is what rules out a fused result.
        let few = match category {
            _ if !is_monotonic(op, step) => 16,
            Category::Sum | Category::Difference if semantics.may_fuse(op, step, *is_product) => {
                fuses_inexact |= arg.hull().0 != arg.hull().1;
                1
            }
            _ => 2,
        };
        let scalar = step.argument(at);
        admit(arg, scalar, honours, semantics)?;
        flush(arg, scalar, input_flush);
        pieces.push(arg.pieces(scalar, few));
    }
    combinations(&pieces).try_for_each(|chosen| operation.on_pieces(&chosen, &mut set))?;
    // A fused sum can be too small to hold where the rounded one cancels, and then keeps its sign.
    if fuses_inexact && set.meets(ZEROS) {
        set.add_zeros();
    }
    if category == Category::Signum {
        set.ignore_zero_sign();
    }
    admit(&mut set, step.to(), honours, semantics)?;
    flush(&mut set, step.to(), semantics.output_flush(op, step));
    Ok(set)
}

impl Application<'_> {
    /// The rule under which nothing is promised for some of these operands.
    fn check_domain(&self, args: &[OperandSet]) -> Result<(), Rule> {
        let format = self.format;
        let has_nan = || args.iter().any(|arg| arg.set.has_nan(format));
        let is_outside = match self.category {
            Category::Undefined => return Err(Rule::Undefined),
            Category::OutOfBounds => return Err(Rule::OutOfBounds),
            Category::Unbounded => !self.semantics.expects_near,
            Category::Inequality if self.semantics.is_vulkan() && has_nan() => {
                return Err(Rule::SpirvNotEqual);
            }
            Category::Signum => self.honours && has_nan(),
            Category::Significand | Category::Exponent => {
                !args[0].set.is_finite(format) || args[0].set.has_subnormal(format)
            }
            Category::Scaling => args[1].set.hull().1 > i64::from(format.bias()) + 1,
            _ => false,
        };
        if is_outside { Err(Rule::OutsideDomain) } else { Ok(()) }
    }

    /// The results that its definition permits beside the reference's.
    fn alternatives(&self, args: &mut [OperandSet]) -> Set {
        let format = self.format;
        let mut set = Set::default();
        match (self.category, args) {
            (Category::Scaling, [_, n]) if n.set.hull().0 <= -i64::from(format.bias()) => {
                set.add_zeros()
            }
            (Category::Extreme, [OperandSet { set: a, .. }, OperandSet { set: b, .. }]) => {
                // SPIR-V may give either operand if one is a NaN.
                let takes_number = matches!(self.op, Op::MinimumNum | Op::MaximumNum);
                if (a.has_nan(format) || b.has_nan(format)) && !takes_number {
                    set.add_nans(format);
                }
                let is_tiny = |arg: &Set| arg.has_magnitude(0, format.min_normal() - 1);
                if self.semantics.input_flush(self.step) == Flush::May
                    && is_tiny(a)
                    && is_tiny(b)
                    && (a.has_subnormal(format) || b.has_subnormal(format))
                {
                    // A comparison that flushes cannot tell a subnormal from a zero either.
                    let largest = format.min_normal() as i64 - 1;
                    set = set.union(&a.clone().union(b).within((!largest, largest)));
                }
                if a.meets(ZEROS)
                    && b.meets(ZEROS)
                    && !self.semantics.orders_zeros(self.step.origin)
                {
                    set = set.union(&a.within(ZEROS)).union(&b.within(ZEROS));
                }
            }
            _ => {}
        }
        set
    }

    fn first(&self, pieces: &[Span], at: usize) -> u64 {
        pieces.get(at).map_or(0, |piece| self.step.argument(at).at_rank(piece.0))
    }

    /// Adds the results for one piece of each argument.
    fn on_pieces(&self, pieces: &[Span], set: &mut Set) -> Result<(), Rule> {
        let is_wide = pieces.iter().any(|(low, high)| low != high);
        let is_nan = self.step.from.format().is_some() && self.format.is_nan(self.first(pieces, 0));
        if is_wide && !is_monotonic(self.op, self.step) {
            return Err(if is_nan { Rule::NanBits } else { Rule::Untraceable });
        }
        if let Accuracy::Bounded(bound) = self.op.row().accuracy
            && !self.is_dictated(bound, pieces)?
        {
            let span = bounded(self.op, bound, self.format, pieces);
            set.insert(span.map_err(|rule| if self.honours { Rule::OutsideDomain } else { rule })?);
            return Ok(());
        }
        let is_equality = matches!(self.category, Category::Equality | Category::Inequality)
            || matches!(self.op, Op::OrderedNe | Op::UnorderedEq | Op::UnorderedNe);
        if is_wide && is_equality && Set::of(pieces[0]).meets(pieces[1]) && !is_nan {
            set.insert((0, 1));
        }
        self.at_corners(pieces, set)
    }

    /// Whether IEEE 754 dictates an approximate operation's result: where special values are
    /// honoured, and it makes one of another.
    fn is_dictated(&self, bound: Bound, pieces: &[Span]) -> Result<bool, Rule> {
        let format = self.format;
        let args = [0, 1, 2].map(|at| self.first(pieces, at));
        let is_special = |bits| format.is_zero(bits) || !format.is_finite(bits);
        if !self.honours || !args[..pieces.len()].iter().any(|&bits| is_special(bits)) {
            return Ok(false);
        }
        let [x, y, _] = args;
        match self.category {
            // Vulkan leaves open what has no mathematical value, and its tests do not ask for this one.
            Category::Quotient if format.is_zero(x | y) => Err(Rule::OutsideDomain),
            Category::Quotient if !is_special(y) && !format.is_nan(x) => {
                (bound.tolerance)(format, 0.0, format.to_f64(y))
                    .map(|_| true)
                    .ok_or(Rule::OutsideDomain)
            }
            Category::Quotient => Ok(true),
            // An absolute error cannot tell the zeros apart.
            _ => {
                let result = self.op.apply(&self.step.alu(Policy::IEEE), args);
                Ok(!format.is_finite(result) || (format.is_zero(result) && format.is_infinite(x)))
            }
        }
    }

    /// Adds everything between the results at the pieces' ends.
    fn at_corners(&self, pieces: &[Span], set: &mut Set) -> Result<(), Rule> {
        let Self { op, step, semantics, .. } = *self;
        let may_flush = semantics.output_flush(op, step) != Flush::Never;
        let mut low = i64::MAX;
        let mut high = i64::MIN;
        for args in corners(step, pieces) {
            if semantics.is_spirv && (step.is_poison(args) || step.is_undefined(args)) {
                return Err(Rule::SpirvUndefined);
            }
            let rounded = |rounding| op.apply(&step.alu(Policy { rounding, ..Policy::IEEE }), args);
            let [mut down, up] = semantics.roundings(step).map(rounded);
            if let Some(to) = step.to().format() {
                if to.is_nan(up) {
                    set.add_nans(to);
                    continue;
                } else if self.category == Category::Scaling && self.overflows(args, &rounded) {
                    return Err(if self.honours { Rule::OutsideDomain } else { Rule::FiniteMath });
                }
                // A result may be flushed if it is tiny before it is rounded, and a flush fixes no sign.
                let is_tiny = || {
                    let [down, up] = [Rounding::Down, Rounding::Up].map(rounded);
                    to.is_subnormal(down) || to.is_subnormal(up)
                };
                if may_flush && to.magnitude(up) <= to.min_normal() && is_tiny() {
                    set.add_zeros();
                }
                // An exact cancellation is +0, whichever way inexact results round.
                down = if to.is_zero(down | up) { up } else { down };
            }
            (low, high) = (low.min(step.to().rank(down)), high.max(step.to().rank(up)));
        }
        if low <= high {
            let span = (low, high);
            set.insert(if semantics.is_only_single(op, step) { as_single(span) } else { span });
        }
        Ok(())
    }

    /// GLSL leaves the result of `ldexp` open if it is too large.
    fn overflows(&self, args: [u64; 3], rounded: &impl Fn(Rounding) -> u64) -> bool {
        let away = if self.format.is_negative(args[0]) { Rounding::Down } else { Rounding::Up };
        self.format.is_finite(args[0]) && self.format.is_infinite(rounded(away))
    }
}
