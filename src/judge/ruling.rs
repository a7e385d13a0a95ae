//! Which reading of the contract first permits a value, or which rule it breaks.

use super::semantics::{Leniency, Order, Semantics};
use super::set::Permitted;
use super::{Judge, Ruling};
use crate::probe::{Accuracy, Nature, Op, Spelling};
use crate::vocabulary::{CaseResult, Difference, Mode, Rule, Verdict};
use crate::words::join;

/// One lane of one result.
struct Lane<'a> {
    judge: &'a Judge,
    case: &'a [u64],
    index: usize,
    got: u64,
    difference: Difference,
}

fn is_flush(difference: Difference) -> bool {
    matches!(difference, Difference::InputFlush | Difference::OutputFlush)
}

impl Lane<'_> {
    fn under(&self, semantics: Semantics) -> Permitted {
        self.judge.contract.permitted(self.case, semantics).swap_remove(self.index)
    }

    fn is_in(&self, permitted: &Permitted) -> bool {
        permitted.as_ref().is_ok_and(|set| set.contains(self.judge.result.scalar.rank(self.got)))
    }

    /// Whether it cannot be proved wrong.
    fn passes(&self, semantics: Semantics) -> bool {
        let permitted = self.under(semantics);
        permitted.is_err() || self.is_in(&permitted)
    }

    fn ruling(&self, tight: &Permitted) -> Ruling {
        let semantics = self.judge.semantics;
        let (verdict, rule) = match tight {
            Err(Rule::Untraceable) => (Verdict::Unexplained, Rule::Untraceable),
            Err(Rule::OutsideDomain) if self.is_nowhere_near() => {
                (Verdict::Unexplained, Rule::NowhereNear)
            }
            Err(rule) => (Verdict::Unspecified, *rule),
            _ if self.is_in(tight) => (Verdict::Allowed, self.permitting_rule()),
            _ if semantics.is_llvm() => self.in_llvm(),
            _ => self.in_wgsl(tight).unwrap_or_else(|| (Verdict::Violation, self.broken_rule())),
        };
        (verdict, Some(rule))
    }

    /// For a probe with an operation that has no error bound anywhere.
    fn is_nowhere_near(&self) -> bool {
        self.judge.near().is_some_and(|near| !self.passes(near))
    }

    /// Whether a NaN, an infinity or a zero's sign is at stake in the result.
    fn has_special(&self) -> bool {
        let evaluator = self.judge.ieee_evaluator().unwrap_or(self.judge.evaluator());
        let steps = evaluator.program.steps.iter().map(|step| step.to);
        let mut values =
            steps.zip(evaluator.trace(self.case)).chain([(self.judge.result.scalar, self.got)]);
        self.difference == Difference::ZeroSign
            || values
                .any(|(scalar, bits)| scalar.format().is_some_and(|format| !format.is_finite(bits)))
    }

    fn permitting_rule(&self) -> Rule {
        let judge = self.judge;
        let semantics = self.judge.semantics;
        let may_fuse = judge.ops.len() > 1 && semantics.mode == Mode::Default;
        match self.difference {
            Difference::NanSign | Difference::NanQuieting | Difference::NanPayload => Rule::NanBits,
            Difference::ZeroSign if semantics.ignores_zero_sign() || semantics.is_vulkan() => {
                Rule::ZeroSign
            }
            Difference::Contraction if may_fuse => Rule::Fusion,
            _ if judge.has_round_trip && !self.passes(semantics.with(Leniency::Stepwise)) => {
                Rule::FusedConversion
            }
            Difference::InputFlush | Difference::OutputFlush => Rule::MayFlush,
            _ if may_fuse && !self.passes(semantics.with(Leniency::Stepwise)) => Rule::Fusion,
            _ if semantics.is_llvm() => self.freedom_in_llvm(),
            _ => judge.accuracy_rule(),
        }
    }

    /// What lets a result differ where LLVM rounds each step as IEEE 754 does.
    fn freedom_in_llvm(&self) -> Rule {
        let judge = self.judge;
        match judge.accuracy_rule() {
            Rule::AmdgpuInstruction => Rule::AmdgpuInstruction,
            _ if judge.semantics.mode == Mode::Flush
                && !self.passes(Semantics { mode: Mode::Strict, ..judge.semantics }) =>
            {
                Rule::LlvmDenormal
            }
            _ if judge.ops.iter().any(|op| op.row().nature == Nature::Extreme) => Rule::LlvmMinMax,
            _ if judge.semantics.mode == Mode::Default => Rule::LlvmFastMath,
            _ => Rule::LlvmNanBits,
        }
    }

    fn in_llvm(&self) -> (Verdict, Rule) {
        let judge = self.judge;

        match self.difference {
            Difference::Contraction if judge.rearrangeable => {
                (Verdict::Allowed, Rule::LlvmFastMath)
            }
            _ if judge.rearrangeable && self.passes(judge.rearranged()) => {
                (Verdict::Unexplained, Rule::LlvmFastMath)
            }
            Difference::NanQuieting
                if judge.ops.iter().any(|op| !op.row().nature.is_sign_change()) =>
            {
                (Verdict::Violation, Rule::LlvmQuietNan)
            }
            difference if difference.is_of_nan_bits() => (Verdict::Violation, Rule::LlvmKeepsBits),

            _ if judge.rearrangeable => (Verdict::Violation, Rule::LlvmFastMath),
            difference if is_flush(difference) => (Verdict::Violation, Rule::LlvmDenormal),
            _ => (Verdict::Violation, judge.accuracy_rule()),
        }
    }

    /// The first of the more generous readings that leaves room for the value.
    fn in_wgsl(&self, tight: &Permitted) -> Option<(Verdict, Rule)> {
        let judge = self.judge;
        let semantics = self.judge.semantics;
        let in_spirv = self.under(semantics.with(Leniency::Spirv));
        match in_spirv {
            Err(Rule::Untraceable) => return Some((Verdict::Unexplained, Rule::Untraceable)),
            Err(rule) => return Some((Verdict::Allowed, rule)),
            Ok(_) if self.is_in(&in_spirv) => {
                let packs = |op: &Op| matches!(op.row().spelling, Spelling::Call(name) if name.ends_with("norm"));
                let rule = if judge.ops.iter().any(packs) {
                    Rule::SpirvPackRounding
                } else {
                    Rule::SpirvConvertFlush
                };
                return Some((Verdict::Allowed, rule));
            }
            Ok(_) => {}
        }
        // A flush or a fusion that is forbidden is no matter of precision.
        let is_numeric = matches!(self.difference, Difference::Rounding | Difference::Value);
        if judge.uses_f64 && is_numeric && self.is_in(&self.under(semantics.with(Leniency::Double)))
        {
            return Some((Verdict::Allowed, Rule::DoublePrecision));
        }
        // No order of a lone formula's steps turns an operand's NaN or infinity into a number.
        let loses_special = judge.ops.len() == 1
            && judge.result.scalar.format().is_some_and(|format| {
                format.is_finite(self.got)
                    && tight.as_ref().is_ok_and(|set| !set.has_number(format))
            });
        if judge.rearrangeable && !loses_special {
            if self.is_in(&self.under(Semantics { order: Order::Exact, ..semantics })) {
                return Some((Verdict::Allowed, Rule::Reassociation));
            } else if self.passes(judge.rearranged()) {
                return Some((Verdict::Unexplained, Rule::Reassociation));
            }
        }
        let is_inherited = is_numeric && self.passes(semantics.with(Leniency::Hull));
        is_inherited.then_some((Verdict::Unexplained, Rule::Inherited))
    }

    /// Whether the result is the wrong one of two zeros that a lone `min` or `max` was given.
    fn is_the_other_zero(&self) -> bool {
        let is_zero =
            |&bits: &u64| self.judge.result.scalar.format().is_some_and(|own| own.is_zero(bits));
        let lanes = self.judge.result.lanes;
        let operands: Vec<_> = self.case.iter().copied().skip(self.index).step_by(lanes).collect();
        matches!(self.judge.ops[..], [op] if op.row().nature == Nature::Extreme)
            && operands.iter().all(is_zero)
            && operands.contains(&self.got)
    }

    /// The rule of the weakest mode which forbids the result.
    fn broken_rule(&self) -> Rule {
        let judge = self.judge;
        let semantics = self.judge.semantics.with(Leniency::Spirv);
        let is_legal_in_strict = || self.passes(Semantics { mode: Mode::Strict, ..semantics });
        let loses_subnormal = judge.result.scalar.format().is_some_and(|format| {
            format.is_zero(self.got) && self.case.iter().any(|&bits| format.is_subnormal(bits))
        });
        let in_default = Semantics { mode: Mode::Default, ..semantics };
        let is_compound = judge.ops.len() > 1;
        match semantics.mode {
            Mode::Preserve if is_legal_in_strict() => Rule::DenormPreserve,
            Mode::Flush if is_legal_in_strict() => Rule::DenormFlush,
            Mode::Rtz if is_legal_in_strict() => Rule::RoundTowardZero,
            _ if judge.ops.is_empty() && (loses_subnormal || is_flush(self.difference)) => {
                Rule::KeepsSubnormals
            }
            _ if self.difference == Difference::ZeroSign && self.is_the_other_zero() => {
                Rule::OrderedZeros
            }
            _ if self.difference == Difference::ZeroSign
                || (self.under(in_default).is_err() && self.has_special()) =>
            {
                Rule::SpecialsPreserved
            }
            Mode::Default if is_compound && judge.rearrangeable => Rule::RearrangementBound,
            _ if is_compound
                && self.is_in(&self.under(Semantics { order: Order::Any, ..in_default })) =>
            {
                Rule::NoContraction
            }
            _ => judge.accuracy_rule(),
        }
    }
}

impl Judge {
    pub(super) fn lane(
        &self,
        case: &[u64],
        index: usize,
        got: u64,
        difference: Difference,
        tight: &Permitted,
    ) -> Ruling {
        Lane { judge: self, case, index, got, difference }.ruling(tight)
    }

    /// The reading under which an operation with no error bound must still be near, if the probe has one.
    pub(super) fn near(&self) -> Option<Semantics> {
        let mode = if self.semantics.is_llvm() { self.semantics.mode } else { Mode::Default };
        self.has_unbounded.then(|| Semantics { expects_near: true, mode, ..self.rearranged() })
    }

    /// The most generous reading.
    fn rearranged(&self) -> Semantics {
        Semantics { order: Order::Any, ..self.semantics.with(Leniency::Hull) }
    }

    /// The rule of the probe's least exact operation.
    pub(super) fn accuracy_rule(&self) -> Rule {
        let rule = |op: &Op| match (op.row().accuracy, op.row().nature) {
            _ if self.semantics.is_llvm() => match op.row().spelling {
                Spelling::Llvm(name) if name.starts_with("llvm_amdgcn") => {
                    (2, Rule::AmdgpuInstruction)
                }
                _ if op.is_integer() => (0, Rule::LlvmInteger),
                _ => (1, Rule::LlvmIeee),
            },
            (Accuracy::Defined, _) | (_, Nature::Extreme) => (1, Rule::Definition),
            (Accuracy::Bits | Accuracy::Correct, _) => (0, Rule::CorrectResult),
            (Accuracy::Rounded, _) => (2, Rule::CorrectlyRounded),
            (Accuracy::Bounded(_), _) => (3, Rule::ErrorBound),
            (Accuracy::Inherited(..) | Accuracy::Spelled(_) | Accuracy::Formula, _) => {
                (4, Rule::Inherited)
            }
        };
        let plainest = if self.semantics.is_llvm() { Rule::LlvmIeee } else { Rule::CorrectResult };
        self.ops.iter().map(rule).max().map_or(plainest, |(_, rule)| rule)
    }

    /// In words, what a violation should have been: for each lane, the widest reading that rules it out.
    pub fn permitted(&self, case: &[u64], actual: &CaseResult, rule: Option<Rule>) -> String {
        if let Some(unrolled) = self.looping.as_ref().and_then(|looping| looping.judge_of(case)) {
            return unrolled.permitted(case, actual, rule);
        } else if rule == Some(Rule::ConstError) && actual.bits().is_some() {
            return "an error, and no value".into();
        }
        let scalar = self.result.scalar;
        let got = actual.bits();
        let leniencies = [Leniency::Hull, Leniency::Double, Leniency::Spirv, Leniency::Fused];
        let readings = self.rearrangeable.then(|| self.rearranged()).into_iter();
        let readings = readings.chain(leniencies.map(|leniency| self.semantics.with(leniency)));
        let readings: Vec<_> = match &self.function {
            Some(function) => vec![function.permitted(case).into()],
            None => readings.map(|semantics| self.contract.permitted(case, semantics)).collect(),
        };
        let lane = |lane: usize| {
            let sets = || readings.iter().filter_map(move |lanes| lanes[lane].as_ref().ok());
            let excluding =
                sets().find(|set| got.is_some_and(|got| !set.contains(scalar.rank(got[lane]))));
            let words = excluding
                .or(sets().next_back())
                .map_or("any value".into(), |set| set.describe(scalar));
            match self.result.lanes {
                1 => words,
                _ if self.function.is_some() || self.result.lanes > 4 => {
                    format!("lane {lane}: {words}")
                }
                _ => format!("{}: {words}", &"xyzw"[lane..=lane]),
            }
        };
        join((0..self.result.lanes).map(lane), "; ")
    }
}
