//! Classifies how a result differs from the reference, such as by a flush or by a NaN's sign.

use crate::eval::Evaluator;
use crate::float::{Format, Lanes, Type};
use crate::ir::{Instruction, Op};
use crate::softfloat::OutputFlush::{AfterRounding, BeforeRounding, Never};
use crate::softfloat::Policy;
use crate::vocabulary::Difference;

/// The reference, and the same probe with one setting changed, to see which would explain a result.
pub struct Classifier {
    pub reference: Evaluator,
    result: Type,
    explanations: Vec<(Difference, Evaluator)>,
}

/// Further apart than half the format's precision, two numbers are not one value rounded two ways.
pub const fn nearby(format: Format) -> u64 {
    1 << format.fraction_bits().div_ceil(2)
}

pub fn is_nearby(format: Format, ulps: u64) -> bool {
    ulps <= nearby(format)
}

pub fn between_nans(format: Format, a: u64, b: u64) -> Difference {
    match format.magnitude(a ^ b) {
        0 => Difference::NanSign,
        changed if changed == format.quiet_bit() => Difference::NanQuieting,
        _ => Difference::NanPayload,
    }
}

impl Classifier {
    pub fn new(reference: Evaluator, result: Type) -> Self {
        use Difference::{Contraction, InputFlush, OutputFlush};
        let flushing = |inputs: Option<bool>, outputs: Option<_>| {
            reference.adjusted(|policy: &mut Policy| {
                policy.flush_inputs = inputs.unwrap_or(policy.flush_inputs);
                policy.flush_outputs = outputs.unwrap_or(policy.flush_outputs);
            })
        };
        let mut explanations = vec![
            (InputFlush, flushing(Some(true), None)),
            (OutputFlush, flushing(None, Some(AfterRounding))),
            (OutputFlush, flushing(None, Some(BeforeRounding))),
            (InputFlush, flushing(Some(true), Some(BeforeRounding))),
            (OutputFlush, flushing(None, Some(Never))),
            (InputFlush, flushing(Some(false), None)),
            (InputFlush, flushing(Some(false), Some(Never))),
        ];
        if reference.function.applied().any(|(op, _)| matches!(op, Op::Mul | Op::Fma)) {
            for fused in [false, true] {
                explanations.push((
                    Contraction,
                    reference
                        .adjusted(|policy| (policy.fused_fma, policy.contract) = (fused, fused)),
                ));
            }
        }
        Self { reference, result, explanations }
    }

    /// The difference in one lane, with its distance if it is one of rounding.
    pub fn name(
        &self,
        case: &[u64],
        lane: usize,
        reference: &Lanes,
        got: &Lanes,
    ) -> (Difference, Option<u64>) {
        let want = reference[lane];
        let got = got[lane];
        let format = self.result.scalar.format();
        let same_kind = |other: u64| {
            other == got
                || format
                    .is_some_and(|f| f.is_zero(other | got) || (f.is_nan(other) && f.is_nan(got)))
        };
        let difference = match format {
            _ if want == got => Difference::None,
            Some(f) if f.is_nan(want) && f.is_nan(got) => between_nans(f, want, got),
            Some(f) if f.is_zero(want | got) => Difference::ZeroSign,
            _ => {
                // Most results that differ have no tiny value anywhere, and need no flush tried.
                let function = &self.reference.function;
                let is_tiny = |(step, bits): (&Instruction, u64)| {
                    step.to().format().is_some_and(|f| f.magnitude(bits) <= f.min_normal())
                };
                let tiny = function.has_loop()
                    || function.instructions.iter().zip(self.reference.values(case)).any(is_tiny);
                let mut plausible = self
                    .explanations
                    .iter()
                    .filter(|(name, _)| tiny || *name == Difference::Contraction);
                match (plausible.find(|(_, other)| same_kind(other.evaluate(case)[lane])), format) {
                    (Some((difference, _)), _) => *difference,
                    (_, Some(f))
                        if !f.is_nan(want)
                            && !f.is_nan(got)
                            && is_nearby(f, f.ulp_distance(want, got)) =>
                    {
                        return (Difference::Rounding, Some(f.ulp_distance(want, got)));
                    }
                    _ => Difference::Value,
                }
            }
        };
        (difference, None)
    }
}
