//! What a step gives in IEEE arithmetic for every choice among sets of arguments.

use crate::float::{Format, Rounding, Scalar};
use crate::judge::set::{Permitted, Set, Span};
use crate::llvm::{Instruction, Kind, Operation, Step, Transcendental};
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
fn is_monotonic(step: &Step) -> bool {
    use Operation::*;
    match step.operation {
        Rem | Significand | AmdFract | Integer(_) | Powi => false,
        Transcendental(function) => !matches!(
            function,
            self::Transcendental::Sin | self::Transcendental::Cos | self::Transcendental::Tan
        ),
        AmdApproximate(instruction) => !matches!(instruction, Instruction::Sin | Instruction::Cos),
        Resize { .. } => step.from.bits() <= step.to.bits(),
        _ => true,
    }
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

impl Precision {
    pub fn results(self, step: &Step, args: &[Set]) -> Permitted {
        // Between two neighbours that were rounded outward lies what they stand for.
        let few = match (is_monotonic(step), self.roundings[0] == self.roundings[1]) {
            (false, _) => 16,
            (true, true) => 2,
            (true, false) => 1,
        };
        let cut = |(at, arg): (usize, &Set)| {
            arg.pieces(step.kind_of(at).format().map_or(Scalar::I64, Into::into), few)
        };
        let pieces: SmallVec<[_; 3]> = args.iter().enumerate().map(cut).collect();
        let mut set = Set::default();
        for mut choice in 0..pieces.iter().map(|own| own.len()).product() {
            let mut chosen: SmallVec<[Span; 3]> = SmallVec::new();
            for own in &pieces {
                chosen.push(own[choice % own.len()]);
                choice /= own.len();
            }
            self.on_pieces(step, &chosen, &mut set)?;
        }
        Ok(set)
    }

    fn on_pieces(self, step: &Step, pieces: &[Span], set: &mut Set) -> Result<(), Rule> {
        let is_nan = |at: usize| {
            step.kind_of(at).format().is_some_and(|format| Set::of(pieces[at]).has_nan(format))
        };
        let is_wide = (0..pieces.len()).any(|at| pieces[at].0 != pieces[at].1 && !is_nan(at));
        if is_wide && !is_monotonic(step) {
            return Err(Rule::Untraceable);
        }
        if let (Operation::Compare(_) | Operation::IntegerCompare { .. }, true) =
            (step.operation, is_wide && Set::of(pieces[0]).meets(pieces[pieces.len() - 1]))
        {
            set.insert((0, 1));
        }
        let mut low = i64::MAX;
        let mut high = i64::MIN;
        let mut is_dictated = true;
        let is_corner = |corner: &usize| {
            (0..pieces.len()).all(|at| corner >> at & 1 == 0 || pieces[at].0 != pieces[at].1)
        };
        for corner in (0..1 << pieces.len()).filter(is_corner) {
            let end = |at: usize, (first, last): Span| {
                step.kind_of(at).at_rank(if corner >> at & 1 == 0 { first } else { last })
            };
            let args = std::array::from_fn(|at| pieces.get(at).map_or(0, |&piece| end(at, piece)));
            if step.is_poison(args) {
                return Err(Rule::LlvmPoison);
            }
            let Some([down, up]) = self.at_corner(step, args, set) else { continue };
            (low, high) = (low.min(step.to.rank(down)), high.max(step.to.rank(up)));
            let is_special = |format: Format, bits| format.is_zero(bits) || !format.is_finite(bits);
            let has_special =
                args[..pieces.len()].iter().any(|&bits| is_special(step.format(), bits));
            is_dictated &= self.ulps == 0.0 || (has_special && is_special(step.format(), up));
        }
        match step.to {
            _ if low > high => {}
            Kind::Float(format) if !is_dictated => {
                let signs = [(low, high.min(-1)), (low.max(0), high)]
                    .into_iter()
                    .filter(|(first, last)| first <= last);
                signs.for_each(|span| set.insert(widened(format, span, self.ulps)));
            }
            // As signed numbers, these wrap.
            _ if low < 0
                && high >= 0
                && matches!(step.operation, Operation::ToInteger { is_signed: false, .. }) =>
            {
                return Err(Rule::Untraceable);
            }
            _ => set.insert((low, high)),
        }
        Ok(())
    }

    /// The lowest and the highest result, or `None` once a NaN's have been added to the set.
    fn at_corner(self, step: &Step, args: [u64; 3], set: &mut Set) -> Option<[u64; 2]> {
        let rounded = |rounding| {
            let policies = [Policy { rounding, ..Policy::IEEE }; 3];
            match step.operation {
                Operation::Convert(Rounding::NearestEven) => {
                    Step { operation: Operation::Convert(rounding), ..step.clone() }
                        .value(args, &policies)
                }
                _ => step.value(args, &policies),
            }
        };
        let up = rounded(self.roundings[1]);
        let format = match step.to.format() {
            Some(format) if !step.operation.keeps_bits() => format,
            _ => return Some([up; 2]),
        };
        if format.is_nan(up) {
            let signals = |at: usize| {
                step.kind_of(at).format().is_some_and(|own| own.is_signalling(args[at]))
            };
            let must_quiet = self.quiets && step.operation == Operation::Canonicalize;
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
    let mut own = Set::default();
    set.within((!infinity, infinity))
        .spans()
        .iter()
        .for_each(|&(first, last)| own.insert((rank(first), rank(last))));
    own
}
