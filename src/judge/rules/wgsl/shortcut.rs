//! Judges a lone approximate builtin without building its permitted set, which speeds up sweeps.
//!
//! Most results of such a builtin differ from the reference, and nearly all lie well inside the
//! bound or outside its domain. Whatever is close or special is left to the contract.

use super::semantics::Semantics;
use crate::float::Format;
use crate::ir::{Accuracy, Function, Op, Opcode, Tolerance, ValueId};
use crate::judge::difference::{between_nans, is_nearby, nearby};
use crate::judge::rules::Standard;
use crate::vocabulary::{Difference, Mode, Verdict};

type ErrorLimit = fn(Format, f64, f64) -> Option<Tolerance>;

#[derive(Clone, Copy)]
pub struct Shortcut {
    format: Format,
    /// Whether nothing is promised of a result that should be a NaN.
    nan_is_open: bool,
    /// For a probe that is one approximate operation on its operands.
    bound: Option<ErrorLimit>,
    /// Where that operation's operands lie in a case.
    pub inputs: [usize; 2],
}

impl Shortcut {
    /// For a probe with operands and one float result.
    pub fn new(function: &Function, standard: Standard, mode: Mode) -> Option<Self> {
        let semantics = Semantics::new(standard, mode);
        let [result] = function.results[..] else { return None };
        let step = &function[result];
        let has_operands =
            function.instructions.iter().any(|step| matches!(step.opcode, Opcode::Input(_)));
        if !has_operands || !function.blocks.is_empty() || !semantics.is_vulkan() {
            return None;
        }
        let format = step.to().format()?;
        let input = |arg: Option<&ValueId>| match function[*arg?].opcode {
            Opcode::Input(input) => Some(input),
            _ => None,
        };
        let inputs = input(step.args.first()).zip(input(step.args.last()));
        let inputs = inputs.filter(|_| format != Format::F64);
        let bound = match (step.opcode, step.origin.row().accuracy) {
            // Its formula permits a little more than this.
            (Opcode::Apply(Op::Sqrt), Accuracy::Inherited(..)) => {
                Some((|_, _, _| Some(Tolerance::Ulp(2.0))) as ErrorLimit)
            }
            (Opcode::Apply(_), Accuracy::Bounded(bound)) => Some(bound.tolerance),
            _ => None,
        };
        let nan_is_open = !semantics.honours_specials(step.origin);
        Some(Self {
            format,
            nan_is_open,
            bound: inputs.and(bound),
            inputs: inputs.unwrap_or_default().into(),
        })
    }

    /// For a result that differs from the default model's `reference`.
    #[inline(always)]
    pub fn judge(
        &self,
        operands: [u64; 2],
        reference: u64,
        got: u64,
    ) -> Option<(Difference, Verdict)> {
        match self.format {
            Format::F16 => self.judge_in(Format::F16, operands, reference, got),
            Format::F32 => self.judge_in(Format::F32, operands, reference, got),
            Format::F64 => self.judge_in(Format::F64, operands, reference, got),
            Format::Bf16 => None,
        }
    }

    #[inline(always)]
    fn judge_in(
        &self,
        f: Format,
        [x, y]: [u64; 2],
        reference: u64,
        got: u64,
    ) -> Option<(Difference, Verdict)> {
        if self.nan_is_open && f.is_nan(reference) && f.is_nan(got) {
            return Some((between_nans(f, reference, got), Verdict::Unspecified));
        }
        let bound = self.bound?;
        let ordinary = |bits: u64| f.magnitude(bits) > f.min_normal() && f.is_finite(bits);
        // Near overflow the bound itself may reach infinity, which opens the result.
        let roomy = f.magnitude(reference) < f.infinity() - f.min_normal();
        if !(ordinary(x) && ordinary(y) && ordinary(reference) && roomy) {
            return None;
        }
        let nearby = !f.is_nan(got) && is_nearby(f, f.ulp_distance(reference, got));
        let difference = if nearby { Difference::Rounding } else { Difference::Value };
        let Some(tolerance) = bound(f, f.to_f64(x), f.to_f64(y)) else {
            return Some((difference, Verdict::Unspecified));
        };
        let [below, centre, above] =
            [-1, 0, 1].map(|step| f.to_f64(f.magnitude(reference).wrapping_add_signed(step)));
        // The exact value is within half a step of the reference.
        let error = (f.to_f64(got) - f.to_f64(reference)).abs() + (above - centre) / 2.0;
        (error <= tolerance.at(f, centre - below) && ordinary(got))
            .then_some((difference, Verdict::Allowed))
    }
}

/// The f32 results of a block that differ in one way: how many, and the largest distance.
#[derive(Clone, Copy, Default)]
pub struct DifferenceCount {
    pub count: u32,
    pub ulp: u32,
}

impl Shortcut {
    /// The verdict on all of a block's f32 results that differ, with those of `rounding` and those
    /// of `value`. `None` unless each operand stays in one binade and no result is close or special.
    pub fn judge_block(
        &self,
        operands: [&[u32]; 2],
        reference: &[u32],
        got: &[u32],
    ) -> Option<(Verdict, [DifferenceCount; 2])> {
        let f = self.format;
        if f != Format::F32 {
            return None;
        }
        let bound = self.bound?;
        let [xs, ys] = operands.map(|bits| {
            let [low, high] = extremes(bits).map(u64::from);
            let is_plain = (low ^ high) < f.min_normal()
                && f.is_normal(low)
                && f.magnitude(low) > f.min_normal();
            is_plain.then(|| [low, high].map(|bits| f.to_f64(bits)))
        });
        // Within a binade each bound is monotonic, and its domain is one interval.
        let xs = xs?;
        let ys = ys?;
        let mut corners = xs.into_iter().flat_map(|x| ys.map(|y| bound(f, x, y)));
        let first = corners.next()?;
        let least = corners.try_fold(first, |least, next| match (least, next) {
            (None, None) => Some(None),
            (Some(Tolerance::Ulp(a)), Some(Tolerance::Ulp(b))) => {
                Some(Some(Tolerance::Ulp(a.min(b))))
            }
            (Some(Tolerance::Absolute(a)), Some(Tolerance::Absolute(b))) => {
                Some(Some(Tolerance::Absolute(a.min(b))))
            }
            _ => None,
        })?;
        let (verdict, allowance) = match least {
            None => (Verdict::Unspecified, [0.0, f64::INFINITY]),
            Some(Tolerance::Ulp(ulps)) => (Verdict::Allowed, [ulps, 0.0]),
            Some(Tolerance::Absolute(error)) => (Verdict::Allowed, [0.0, error]),
        };
        sort_block(reference, got, allowance).map(|counts| (verdict, counts))
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn extremes(bits: &[u32]) -> [u32; 2] {
    let mut low = u32::MAX;
    let mut high = 0;
    for &bits in bits {
        (low, high) = (low.min(bits), high.max(bits));
    }
    [low, high]
}

/// `allowance` is in ULPs and then absolute. No branches, so that it vectorises.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn sort_block(reference: &[u32], got: &[u32], allowance: [f64; 2]) -> Option<[DifferenceCount; 2]> {
    const F: Format = Format::F32;
    let least = F.min_normal() as u32;
    let infinity = F.infinity() as u32;
    let number = |bits: u32| f64::from(f32::from_bits(bits));
    let mut near = DifferenceCount::default();
    let mut far = DifferenceCount::default();
    let mut doubtful = 0;
    for (&want, &got) in reference.iter().zip(got) {
        let x = want << 1 >> 1;
        let y = got << 1 >> 1;
        let centre = number(x);
        let above = number(x.wrapping_add(1));
        let below = number(x.wrapping_sub(1));
        let error = (number(got) - number(want)).abs() + (above - centre) / 2.0;
        let is_within = error <= allowance[0] * (centre - below) + allowance[1];
        let is_ordinary = (x > least)
            & (x < infinity - least)
            & (y < infinity)
            & ((y > least) | allowance[1].is_infinite());
        doubtful |= u32::from((want != got) & !(is_within & is_ordinary));
        let ulp = if (want ^ got) >> 31 == 0 { x.abs_diff(y) } else { x.wrapping_add(y) };
        let is_near = ulp <= nearby(F) as u32;
        near.count = near.count.wrapping_add(u32::from(is_near & (ulp != 0)));
        far.count = far.count.wrapping_add(u32::from(!is_near));
        near.ulp = near.ulp.max(if is_near { ulp } else { 0 });
        far.ulp = far.ulp.max(ulp);
    }
    (doubtful == 0).then_some([near, far])
}
