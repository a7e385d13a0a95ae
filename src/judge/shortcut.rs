//! Verdicts on an approximate builtin without computing the set of permitted results.
//!
//! Most results of such a builtin differ from the reference, and nearly all lie well inside the
//! bound or outside its domain. Whatever is close or special is left to the contract.

use super::difference::{between_nans, is_nearby};
use super::terms::{Standard, Terms};
use crate::float::Format;
use crate::probe::{Accuracy, Op, Program, StepKind, Tolerance};
use crate::terms::{Difference, Verdict};

type Bound = fn(Format, f64, f64) -> Option<Tolerance>;

#[derive(Clone, Copy)]
pub struct Shortcut {
    format: Format,
    /// Whether nothing is promised of a result that should be a NaN.
    nan_is_open: bool,
    /// For a probe that is one approximate operation on its operands.
    bound: Option<Bound>,
    /// Where that operation's operands lie in a case.
    pub inputs: [usize; 2],
}

impl Shortcut {
    /// For a probe with operands and one float result.
    pub fn new(program: &Program, terms: Terms) -> Option<Self> {
        let [result] = program.results[..] else { return None };
        let step = &program.steps[result];
        let has_operands = program.steps.iter().any(|step| matches!(step.kind, StepKind::Input(_)));
        let format =
            step.to.format().filter(|_| has_operands && terms.standard == Standard::Vulkan)?;
        let input = |reg: Option<&usize>| match program.steps[*reg?].kind {
            StepKind::Input(input) => Some(input),
            _ => None,
        };
        let inputs =
            input(step.args.first()).zip(input(step.args.last())).filter(|_| format != Format::F64);
        let bound = match (step.kind, step.origin.row().accuracy) {
            // Its formula permits a little more than this.
            (StepKind::Apply(Op::Sqrt), Accuracy::Inherited(..)) => {
                Some((|_, _, _| Some(Tolerance::Ulp(2.0))) as Bound)
            }
            (StepKind::Apply(_), Accuracy::Bounded(bound)) => Some(bound.tolerance),
            _ => None,
        };
        let nan_is_open = !terms.honours_specials(step.origin);
        Some(Self {
            format,
            nan_is_open,
            bound: bound.filter(|_| inputs.is_some()),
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
