//! The results that one operation may give for sets of operands, by its row of the table.

use super::bounds::{as_single, bounded};
use super::semantics::{Flush, Semantics};
use super::set::{Permitted, Set, Span};
use crate::float::{Format, Rounding, Scalar};
use crate::probe::{Accuracy, Bound, Nature, Op, Reference, Step};
use crate::softfloat::{MinMaxNan, Policy};
use crate::vocabulary::Rule;
use smallvec::SmallVec;

pub struct Argument {
    pub set: Set,
    /// Whether a sum could be fused with it.
    pub is_product: bool,
}

const ZEROS: Span = (-1, 0);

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

struct Operation<'a> {
    op: Op,
    nature: Nature,
    step: &'a Step,
    format: Format,
    semantics: Semantics,
    honours: bool,
}

pub fn apply(
    op: Op,
    step: &Step,
    mut args: SmallVec<[Argument; 3]>,
    semantics: Semantics,
) -> Permitted {
    let nature = op.row().nature;
    let honours = semantics.honours_specials(step.origin);
    let operation = Operation { op, nature, step, format: step.format(), semantics, honours };
    operation.check_domain(&args)?;
    let mut set = operation.alternatives(&mut args);
    let input_flush = operation.input_flush(&args);
    let mut pieces: SmallVec<[SmallVec<[Span; 4]>; 3]> = SmallVec::new();
    let mut fuses_inexact = false;
    for (at, Argument { set: arg, is_product }) in args.iter_mut().enumerate() {
        // Keeping both neighbours of a value apart is what rules out a fused result.
        let few = match nature {
            _ if !step.is_monotonic(op) => 16,
            Nature::Sum | Nature::Difference if semantics.may_fuse(op, step, *is_product) => {
                fuses_inexact |= arg.hull().0 != arg.hull().1;
                1
            }
            _ => 2,
        };
        let scalar = step.argument(op, at);
        admit(arg, scalar, honours, semantics)?;
        flush(arg, scalar, input_flush);
        pieces.push(arg.pieces(scalar, few));
    }
    for mut choice in 0..pieces.iter().map(|pieces| pieces.len()).product() {
        let mut chosen: SmallVec<[Span; 3]> = SmallVec::new();
        for pieces in &pieces {
            chosen.push(pieces[choice % pieces.len()]);
            choice /= pieces.len();
        }
        operation.on_pieces(&chosen, &mut set)?;
    }
    // A fused sum can be too small to hold where the rounded one cancels, and then keeps its sign.
    if fuses_inexact && set.meets(ZEROS) {
        set.add_zeros();
    }
    if semantics.is_llvm() && operation.is_transcendental() {
        let has_roots = nature == Nature::Wave || matches!(op, Op::Log | Op::Log2);
        set.add_approximations(operation.format, has_roots);
    }
    if nature == Nature::Signum && !semantics.is_llvm() {
        set.ignore_zero_sign();
    }
    admit(&mut set, step.to, honours, semantics)?;
    flush(&mut set, step.to, semantics.output_flush(op, step));
    Ok(set)
}

impl Operation<'_> {
    fn is_transcendental(&self) -> bool {
        matches!(self.op.row().reference, Reference::Transcendental(_))
    }
    /// The rule under which nothing is promised for some of these operands.
    fn check_domain(&self, args: &[Argument]) -> Result<(), Rule> {
        let format = self.format;
        let llvm = self.semantics.is_llvm();
        let has_nan = || args.iter().any(|arg| arg.set.has_nan(format));
        let is_outside = match self.nature {
            Nature::Undefined => return Err(Rule::Undefined),
            Nature::OutOfBounds => return Err(Rule::OutOfBounds),
            Nature::Unbounded => !self.semantics.expects_near,
            Nature::Inequality if self.semantics.is_vulkan() && has_nan() => {
                return Err(Rule::SpirvNotEqual);
            }
            Nature::Exponent if llvm => !args[0].set.is_finite(format),
            _ if llvm => self.is_transcendental() && !self.semantics.expects_near,
            Nature::Signum => self.honours && has_nan(),
            Nature::Significand | Nature::Exponent => {
                !args[0].set.is_finite(format) || args[0].set.has_subnormal(format)
            }
            Nature::Scaling => args[1].set.hull().1 > i64::from(format.bias()) + 1,
            _ => false,
        };
        if is_outside { Err(Rule::OutsideDomain) } else { Ok(()) }
    }

    /// The results that its definition permits beside the reference's.
    fn alternatives(&self, args: &mut [Argument]) -> Set {
        let format = self.format;
        let llvm = self.semantics.is_llvm();
        let mut set = Set::default();
        match (self.nature, args) {
            (Nature::Scaling, [_, n]) if !llvm && n.set.hull().0 <= -i64::from(format.bias()) => {
                set.add_zeros()
            }
            (Nature::Extreme, [Argument { set: a, .. }, Argument { set: b, .. }]) => {
                // SPIR-V may give either operand if one is a NaN, and LLVM if one is signalling.
                let may_win =
                    |arg: &Set| if llvm { arg.has_signalling(format) } else { arg.has_nan(format) };
                if may_win(a) || may_win(b) {
                    set.add_nans(format);
                }
                let is_tiny = |arg: &Set| arg.has_magnitude(0, format.min_normal() - 1);
                if !llvm
                    && self.semantics.input_flush(self.op, self.step) == Flush::May
                    && is_tiny(a)
                    && is_tiny(b)
                    && (a.has_subnormal(format) || b.has_subnormal(format))
                {
                    // A comparison that flushes cannot tell a subnormal from a zero either.
                    let mut either = a.clone().union(b);
                    let least = format.min_normal() as i64;
                    either.remove((least, i64::MAX));
                    either.remove((i64::MIN, !least));
                    set = set.union(&either);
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

    /// LLVM may drop an operation that would only canonicalize, such as `x * 1.0`, and its flush with it.
    fn input_flush(&self, args: &[Argument]) -> Flush {
        let is_one = |arg: &Argument| arg.set.has_magnitude(self.format.one(), self.format.one());
        let is_droppable = || match self.nature {
            Nature::Sum | Nature::Difference => args.iter().any(|arg| arg.set.meets(ZEROS)),
            Nature::Product => args.iter().any(is_one),
            Nature::Quotient => is_one(&args[1]),
            _ => false,
        };
        match self.semantics.input_flush(self.op, self.step) {
            Flush::Must if is_droppable() => Flush::May,
            rule => rule,
        }
    }

    fn first(&self, pieces: &[Span], at: usize) -> u64 {
        pieces.get(at).map_or(0, |piece| self.step.argument(self.op, at).at_rank(piece.0))
    }

    /// Adds the results for one piece of each argument.
    fn on_pieces(&self, pieces: &[Span], set: &mut Set) -> Result<(), Rule> {
        let is_wide = pieces.iter().any(|(low, high)| low != high);
        let is_nan = self.step.from.format().is_some() && self.format.is_nan(self.first(pieces, 0));
        if is_wide && !self.step.is_monotonic(self.op) {
            return Err(if is_nan { Rule::NanBits } else { Rule::Untraceable });
        }
        if let (Accuracy::Bounded(bound), false) =
            (self.op.row().accuracy, self.semantics.is_llvm())
            && !self.is_dictated(bound, pieces)?
        {
            let span = bounded(self.op, bound, self.format, pieces);
            set.insert(span.map_err(|rule| if self.honours { Rule::OutsideDomain } else { rule })?);
            return Ok(());
        }
        let is_equality = matches!(self.nature, Nature::Equality | Nature::Inequality);
        if is_wide && is_equality && Set::of(pieces[0]).meets(pieces[1]) && !is_nan {
            set.insert((0, 1));
        }
        self.at_corners(pieces, Policy::IEEE, set)?;
        if self.nature == Nature::Median {
            // In IEEE mode a signalling NaN wins each comparison, though LLVM may take it for a quiet one.
            let min_max_nan = MinMaxNan::NumberUnlessSignalling;
            self.at_corners(pieces, Policy { min_max_nan, ..Policy::IEEE }, set)?;
        }
        Ok(())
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
        match self.nature {
            // Vulkan leaves open what has no mathematical value, and its tests do not ask for this one.
            Nature::Quotient if format.is_zero(x | y) => Err(Rule::OutsideDomain),
            Nature::Quotient if !is_special(y) && !format.is_nan(x) => {
                (bound.tolerance)(format, 0.0, format.to_f64(y))
                    .map(|_| true)
                    .ok_or(Rule::OutsideDomain)
            }
            Nature::Quotient => Ok(true),
            // An absolute error cannot tell the zeros apart.
            _ => {
                let result = self.op.apply(&self.step.unit(Policy::IEEE), args);
                Ok(!format.is_finite(result) || (format.is_zero(result) && format.is_infinite(x)))
            }
        }
    }

    /// Adds everything between the results at the pieces' ends.
    fn at_corners(&self, pieces: &[Span], policy: Policy, set: &mut Set) -> Result<(), Rule> {
        let Self { op, step, semantics, .. } = *self;
        let may_flush = semantics.output_flush(op, step) != Flush::Never;
        let mut low = i64::MAX;
        let mut high = i64::MIN;
        let is_corner = |corner: &usize| {
            (0..pieces.len()).all(|at| corner >> at & 1 == 0 || pieces[at].0 != pieces[at].1)
        };
        for corner in (0..1 << pieces.len()).filter(is_corner) {
            let end = |at: usize, (first, last): Span| {
                step.argument(op, at).at_rank(if corner >> at & 1 == 0 { first } else { last })
            };
            let args = std::array::from_fn(|at| pieces.get(at).map_or(0, |&piece| end(at, piece)));
            let rounded = |rounding| op.apply(&step.unit(Policy { rounding, ..policy }), args);
            let [mut down, up] = semantics.roundings(step).map(rounded);
            if let Some(to) = step.to.format() {
                if to.is_nan(up) && !self.keeps_nan_bits(pieces) {
                    self.add_nans(to, pieces, set);
                    continue;
                } else if self.nature == Nature::Scaling && self.overflows(args, &rounded) {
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
            (low, high) = (low.min(step.to.rank(down)), high.max(step.to.rank(up)));
        }
        if low <= high {
            set.insert(if semantics.is_only_single(op, step) {
                as_single((low, high))
            } else {
                (low, high)
            });
        }
        Ok(())
    }

    /// GLSL leaves the result of `ldexp` open if it is too large.
    fn overflows(&self, args: [u64; 3], rounded: &impl Fn(Rounding) -> u64) -> bool {
        let away = if self.format.is_negative(args[0]) { Rounding::Down } else { Rounding::Up };
        !self.semantics.is_llvm()
            && self.format.is_finite(args[0])
            && self.format.is_infinite(rounded(away))
    }

    fn keeps_nan_bits(&self, pieces: &[Span]) -> bool {
        let moves_bits = self.nature == Nature::SameBits || self.nature.is_sign_change();
        self.semantics.is_llvm() && moves_bits && pieces[0].0 == pieces[0].1
    }

    /// In LLVM a result can be signalling only if an operand is.
    fn add_nans(&self, to: Format, pieces: &[Span], set: &mut Set) {
        let signals = |(at, &piece): (usize, &Span)| {
            let format = self.step.argument(self.op, at).format();
            format.map_or(self.nature == Nature::SameBits, |format| {
                Set::of(piece).has_signalling(format)
            })
        };
        if self.semantics.is_llvm() && !pieces.iter().enumerate().any(signals) {
            set.add_quiet_nans(to);
        } else {
            set.add_nans(to);
        }
    }
}
