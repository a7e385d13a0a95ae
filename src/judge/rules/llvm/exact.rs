//! Computes what an instruction gives in IEEE arithmetic for every choice among sets of arguments.

use crate::float::{Format, Rounding, Scalar};
use crate::ir::{Category, Flags, Instruction, Op};
use crate::judge::engine::{combinations, corners};
use crate::judge::set::{Permitted, Set, Span};
use crate::softfloat::Policy;
use crate::vocabulary::Rule;
use smallvec::SmallVec;

/// How a step's results are found from its arguments' ends.
#[derive(Clone, Copy)]
pub struct Precision {
    /// For the lowest and the highest result.
    pub roundings: [Rounding; 2],
    /// The error that is permitted beyond that, in ULP.
    pub ulps: f32,
    /// Whether a result that is tiny before it is rounded may become zero.
    pub may_flush: bool,
    /// Whether `canonicalize` must quiet a NaN.
    pub quiets: bool,
}

/// Whether the results for a range of arguments of one sign lie between those at its ends.
fn is_monotonic(op: Op) -> bool {
    use Category::*;
    let turns = matches!(op.row().category, Erratic | Wave | Significand | IntegerPower);
    !turns && (!op.is_integer() || op.is_comparison())
}

/// A span of one sign, with an error each way.
fn widened(format: Format, (first, last): Span, ulps: f32) -> Span {
    // Half a step more, since the ends are themselves rounded.
    let steps = (f64::from(ulps) + 0.5).floor() as i64;
    let [small, large] = if first < 0 { [!last, !first] } else { [first, last] };
    // Below a power of two, the steps are half as long.
    let crosses = format.fraction(small as u64) < steps as u64;
    let least = (small - steps * (1 + i64::from(crosses))).max(0);
    let most = large.saturating_add(steps).min(format.infinity() as i64);
    if first < 0 { (!most, !least) } else { (least, most) }
}

/// Whether a result must be exact, whatever error is permitted elsewhere.
fn is_special_value(op: Op, step: &Instruction, args: [u64; 3], result: u64) -> bool {
    let format = step.format();
    let is_special = |bits| format.is_zero(bits) || !format.is_finite(bits);
    let is_special_argument = |at: usize| match step.argument(at).format() {
        Some(_) => is_special(args[at]),
        None => args[at] == 0,
    };
    let has_special = (0..step.args.len()).any(is_special_argument);
    if !step.flags.contains(Flags::LIBRARY) {
        return has_special && is_special(result);
    }
    // OpenCL lists these, with C's Annex F: exp(0) is 1, log(1) is 0, sinpi(3) is 0, pow(1, y) is 1.
    let is_one = |bits| format.magnitude(bits) == format.one();
    let may_be_inexact = matches!(op, Op::Div | Op::Sqrt | Op::InverseSqrt | Op::Erfc);
    let has_exact_roots =
        (is_one(args[0]) && op != Op::Div) || matches!(op, Op::Sinpi | Op::Cospi | Op::Tanpi);
    (is_special(result) && (has_special || has_exact_roots))
        || (is_one(result) && has_special && !may_be_inexact)
        || (matches!(op, Op::Pow | Op::Powr) && args[0] == format.one())
}

impl Precision {
    pub fn results(self, step: &Instruction, args: &[Set]) -> Permitted {
        let op = step.op().unwrap_or_default();
        // Between two neighbours that were rounded outward lies what they stand for.
        let few = match (is_monotonic(op), self.roundings[0] == self.roundings[1]) {
            (false, _) => 16,
            (true, true) => 2,
            (true, false) => 1,
        };
        let cut = |(at, arg): (usize, &Set)| {
            arg.pieces(step.argument(at).format().map_or(Scalar::I64, Into::into), few)
        };
        let pieces: SmallVec<[_; 3]> = args.iter().enumerate().map(cut).collect();
        let mut set = Set::default();
        combinations(&pieces).try_for_each(|chosen| self.on_pieces(op, step, &chosen, &mut set))?;
        Ok(set)
    }

    fn on_pieces(
        self,
        op: Op,
        step: &Instruction,
        pieces: &[Span],
        set: &mut Set,
    ) -> Result<(), Rule> {
        let is_nan = |at: usize| {
            step.argument(at).format().is_some_and(|format| Set::of(pieces[at]).has_nan(format))
        };
        let is_wide = (0..pieces.len()).any(|at| pieces[at].0 != pieces[at].1 && !is_nan(at));
        if is_wide && !is_monotonic(op) {
            return Err(Rule::Untraceable);
        }
        if op.is_comparison() && is_wide && Set::of(pieces[0]).meets(pieces[1]) {
            set.insert((0, 1));
        }
        let mut low = i64::MAX;
        let mut high = i64::MIN;
        let mut is_dictated = true;
        for args in corners(step, pieces) {
            if step.is_poison(args) {
                return Err(Rule::LlvmPoison);
            }
            let Some([down, up]) = self.at_corner(op, step, args, set) else { continue };
            (low, high) = (low.min(step.to().rank(down)), high.max(step.to().rank(up)));
            is_dictated &= self.ulps == 0.0 || is_special_value(op, step, args, up);
        }
        match step.to().format() {
            _ if low > high => {}
            Some(format) if !is_dictated => {
                let signs = [(low, high.min(-1)), (low.max(0), high)]
                    .into_iter()
                    .filter(|(first, last)| first <= last);
                signs.for_each(|span| set.insert(widened(format, span, self.ulps)));
            }
            // As signed numbers, these wrap.
            _ if low < 0 && high >= 0 && matches!(op, Op::Fptoui | Op::FptouiSat) => {
                return Err(Rule::Untraceable);
            }
            _ => set.insert((low, high)),
        }
        Ok(())
    }

    /// The lowest and the highest result, or `None` once a NaN's have been added to the set.
    fn at_corner(
        self,
        op: Op,
        step: &Instruction,
        args: [u64; 3],
        set: &mut Set,
    ) -> Option<[u64; 2]> {
        let rounded = |rounding| op.apply(&step.alu(Policy { rounding, ..Policy::IEEE }), args);
        let up = rounded(self.roundings[1]);
        let format = match step.to().format() {
            Some(format) if !op.keeps_bits() => format,
            _ => return Some([up; 2]),
        };
        if format.is_nan(up) {
            let signals = |at: usize| {
                step.argument(at).format().is_some_and(|from| from.is_signalling(args[at]))
            };
            let must_quiet = self.quiets && op == Op::Canonicalize;
            if (0..step.args.len()).any(signals) && !must_quiet {
                set.add_nans(format)
            } else {
                set.add_quiet_nans(format)
            }
            return None;
        }
        if self.may_flush
            && format.magnitude(up) == format.min_normal()
            && format.is_subnormal(rounded(Rounding::TowardZero))
        {
            set.insert((format.rank(up & format.sign_bit()), format.rank(up & format.sign_bit())));
        }
        let down =
            if self.roundings[0] == self.roundings[1] { up } else { rounded(self.roundings[0]) };
        // An exact cancellation is +0, whichever way inexact results round.
        Some([if format.is_zero(down | up) { up } else { down }, up])
    }
}

/// Each number of a set in another format. NaNs are left out.
pub fn converted(set: &Set, from: Format, to: Format) -> Set {
    let infinity = from.infinity() as i64;
    let rank = |rank| to.rank(to.nearest(from.to_f64(from.at_rank(rank))));
    let mut converted = Set::default();
    for &(first, last) in set.within((!infinity, infinity)).spans() {
        converted.insert((rank(first), rank(last)));
    }
    converted
}
