//! Finds the strictest reading of WGSL's rules that permits a value, or the rule that it breaks.

use super::rulebook::WgslRules;
use super::semantics::{Leniency, Order, Semantics};
use crate::ir::{Accuracy, Category, Guarantees, Op, Spelling};
use crate::judge::engine::PermittedLanes;
use crate::judge::rules::{Lane, Rulebook, Ruling};
use crate::judge::set::{Permitted, Set};
use crate::vocabulary::{CaseResult, Difference, Mode, Rule, Verdict};

/// One lane, with the rules that it is held to.
struct LaneJudge<'a> {
    rules: &'a WgslRules,
    lane: Lane<'a>,
}

fn is_flush(difference: Difference) -> bool {
    matches!(difference, Difference::InputFlush | Difference::OutputFlush)
}

impl LaneJudge<'_> {
    fn under(&self, semantics: Semantics) -> Permitted {
        self.rules.under(self.lane.case, semantics).swap_remove(self.lane.index)
    }

    /// Whether a reading bounds it, and it is within that bound.
    fn is_within(&self, semantics: Semantics) -> bool {
        self.under(semantics).is_ok_and(|set| self.lane.is_in(&set))
    }

    /// Whether it cannot be proved wrong.
    fn passes(&self, semantics: Semantics) -> bool {
        self.under(semantics).ok().is_none_or(|set| self.lane.is_in(&set))
    }

    /// Whether a NaN, an infinity or a zero's sign is at stake in the result.
    fn has_special(&self) -> bool {
        let ieee = self.lane.ieee;
        let scalars = ieee.function.instructions.iter().map(|step| step.to());
        let mut values = scalars
            .zip(ieee.values(self.lane.case))
            .chain([(self.rules.result.scalar, self.lane.got)]);
        self.lane.difference == Difference::ZeroSign
            || values.any(|(scalar, bits)| !scalar.is_finite(bits))
    }

    fn permitting_rule(&self) -> Rule {
        let rules = self.rules;
        let semantics = self.rules.semantics;
        let may_fuse = rules.ops.len() > 1 && semantics.mode == Mode::Default;
        match self.lane.difference {
            Difference::NanSign | Difference::NanQuieting | Difference::NanPayload => Rule::NanBits,
            Difference::ZeroSign if semantics.ignores_zero_sign() || semantics.is_vulkan() => {
                Rule::ZeroSign
            }
            _ if semantics.has_relaxed
                && !self.passes(Semantics { ignored: Guarantees::RELAXED, ..semantics }) =>
            {
                Rule::RelaxedPrecision
            }
            Difference::Contraction if may_fuse => Rule::Fusion,
            _ if rules.has_round_trip && !self.passes(semantics.with(Leniency::Stepwise)) => {
                Rule::FusedConversion
            }
            Difference::InputFlush | Difference::OutputFlush => Rule::MayFlush,
            _ if may_fuse && !self.passes(semantics.with(Leniency::Stepwise)) => Rule::Fusion,
            _ => rules.accuracy_rule(),
        }
    }

    /// The first of the more generous readings that leaves room for the value.
    fn more_generously(&self, tight: &Set) -> Option<Ruling> {
        let rules = self.rules;
        let semantics = self.rules.semantics;
        match self.under(semantics.with(Leniency::Spirv)) {
            Err(Rule::Untraceable) => return Some((Verdict::Unexplained, Rule::Untraceable)),
            Err(rule) => return Some((Verdict::Allowed, rule)),
            Ok(set) if self.lane.is_in(&set) => {
                let packs = |op: &Op| matches!(op.row().spelling, Spelling::Call(name) if name.ends_with("norm"));
                let rule = if rules.ops.iter().any(packs) {
                    Rule::SpirvPackRounding
                } else {
                    Rule::SpirvConvertFlush
                };
                return Some((Verdict::Allowed, rule));
            }
            Ok(_) => {}
        }
        // A flush or a fusion that is forbidden is no matter of precision.
        let is_numeric = matches!(self.lane.difference, Difference::Rounding | Difference::Value);
        if rules.uses_f64 && is_numeric && self.is_within(semantics.with(Leniency::Double)) {
            return Some((Verdict::Allowed, Rule::DoublePrecision));
        }
        // No order of a lone formula's steps turns an operand's NaN or infinity into a number.
        let loses_special =
            rules.ops.len() == 1
                && rules.result.scalar.format().is_some_and(|format| {
                    format.is_finite(self.lane.got) && !tight.has_number(format)
                });
        if rules.rearrangeable && !loses_special {
            if self.is_within(Semantics { order: Order::Exact, ..semantics }) {
                return Some((Verdict::Allowed, Rule::Reassociation));
            } else if self.passes(rules.rearranged()) {
                return Some((Verdict::Unexplained, Rule::Reassociation));
            }
        }
        let is_inherited = is_numeric && self.passes(semantics.with(Leniency::Hull));
        is_inherited.then_some((Verdict::Unexplained, Rule::Inherited))
    }

    /// Whether the result is the wrong one of two zeros that a lone `min` or `max` was given.
    fn is_the_other_zero(&self) -> bool {
        let is_zero = |&bits: &u64| {
            self.rules.result.scalar.format().is_some_and(|format| format.is_zero(bits))
        };
        let lanes = self.rules.result.lanes;
        let operands: Vec<_> =
            self.lane.case.iter().copied().skip(self.lane.index).step_by(lanes).collect();
        matches!(self.rules.ops[..], [op] if op.row().category == Category::Extreme)
            && operands.iter().all(is_zero)
            && operands.contains(&self.lane.got)
    }

    /// That of the module's own float controls without which the result would be permitted.
    fn broken_control(&self) -> Option<Rule> {
        let semantics = self.rules.semantics;
        let controls = [
            (Guarantees::PRESERVE, Rule::DenormPreserve),
            (Guarantees::FLUSH, Rule::DenormFlush),
            (Guarantees::ROUNDINGS, Rule::RoundingMode),
            (Guarantees::SPECIALS, Rule::SpecialsPreserved),
        ];
        let needed = controls
            .into_iter()
            .find(|&(ignored, _)| self.passes(Semantics { ignored, ..semantics }));
        let is_rearranged = || {
            self.passes(Semantics { ignored: Guarantees::AS_WRITTEN, ..self.rules.rearranged() })
        };
        needed.map(|(_, rule)| rule).or_else(|| {
            (self.rules.ops.len() > 1 && is_rearranged()).then_some(Rule::NoContraction)
        })
    }

    /// The rule of the weakest mode which forbids the result.
    fn broken_rule(&self) -> Rule {
        let declares_its_own =
            self.rules.semantics.is_spirv && self.rules.semantics.mode == Mode::Default;
        if let Some(rule) = declares_its_own.then(|| self.broken_control()).flatten() {
            return rule;
        }
        let rules = self.rules;
        let semantics = self.rules.semantics.with(Leniency::Spirv);
        let is_legal_in_strict = || self.passes(Semantics { mode: Mode::Strict, ..semantics });
        let loses_subnormal = rules.result.scalar.format().is_some_and(|format| {
            format.is_zero(self.lane.got)
                && self.lane.case.iter().any(|&bits| format.is_subnormal(bits))
        });
        let in_default = Semantics { mode: Mode::Default, ..semantics };
        let is_compound = rules.ops.len() > 1;
        match semantics.mode {
            Mode::Preserve if is_legal_in_strict() => Rule::DenormPreserve,
            Mode::Flush if is_legal_in_strict() => Rule::DenormFlush,
            Mode::Rtz if is_legal_in_strict() => Rule::RoundTowardZero,
            _ if rules.ops.is_empty() && (loses_subnormal || is_flush(self.lane.difference)) => {
                Rule::KeepsSubnormals
            }
            _ if self.lane.difference == Difference::ZeroSign && self.is_the_other_zero() => {
                Rule::OrderedZeros
            }
            _ if self.lane.difference == Difference::ZeroSign
                || (self.under(in_default).is_err() && self.has_special()) =>
            {
                Rule::SpecialsPreserved
            }
            Mode::Default if is_compound && rules.rearrangeable => Rule::RearrangementBound,
            _ if is_compound && self.is_within(Semantics { order: Order::Any, ..in_default }) => {
                Rule::NoContraction
            }
            _ => rules.accuracy_rule(),
        }
    }
}

impl Rulebook for WgslRules {
    fn permitted(&self, case: &[u64]) -> PermittedLanes {
        self.under(case, self.semantics)
    }

    fn near(&self, case: &[u64]) -> Option<PermittedLanes> {
        let near = Semantics { expects_near: true, mode: Mode::Default, ..self.rearranged() };
        self.has_unbounded.then(|| self.under(case, near))
    }

    fn bounded_ruling(&self, lane: Lane, permitted: &Set) -> Ruling {
        let judge = LaneJudge { rules: self, lane };
        if lane.is_in(permitted) {
            return (Verdict::Allowed, judge.permitting_rule());
        }
        judge
            .more_generously(permitted)
            .unwrap_or_else(|| (Verdict::Violation, judge.broken_rule()))
    }

    fn open_rule(&self, _is_poison: bool) -> Rule {
        Rule::SpirvUndefined
    }

    fn accuracy_rule(&self) -> Rule {
        let rule = |op: &Op| match (op.row().accuracy, op.row().category) {
            (Accuracy::Defined, _) | (_, Category::Extreme) => (1, Rule::Definition),
            (Accuracy::Bits | Accuracy::Correct, _) => (0, Rule::CorrectResult),
            (Accuracy::Rounded, _) => (2, Rule::CorrectlyRounded),
            (Accuracy::Bounded(_), _) => (3, Rule::ErrorBound),
            (Accuracy::Inherited(..) | Accuracy::Spelled | Accuracy::Formula, _) => {
                (4, Rule::Inherited)
            }
        };
        self.ops.iter().map(rule).max().map_or(Rule::CorrectResult, |(_, rule)| rule)
    }

    /// A lane's store may be dropped only if it was promised no value. If it is not known which
    /// lanes were dropped, one open lane could explain it.
    fn not_written(&self, case: &[u64], actual: &CaseResult) -> Ruling {
        let excuse = |permitted: &[Permitted]| {
            let is_broken = |(permitted, lane): (&Permitted, &Option<u64>)| {
                permitted.as_ref().is_ok_and(|set| {
                    lane.is_none_or(|bits| {
                        !self.rearrangeable && !set.contains(self.result.scalar.rank(bits))
                    })
                })
            };
            let broken = matches!(actual, CaseResult::Partial(lanes) if permitted.iter().zip(lanes).any(is_broken));
            if broken {
                None
            } else {
                permitted.iter().find_map(|lane| lane.as_ref().err().copied())
            }
        };
        let at = |semantics| excuse(&self.under(case, semantics));
        match at(self.semantics.with(Leniency::Hull)) {
            Some(rule) => (Verdict::Unspecified, rule),
            None if at(Semantics { mode: Mode::Default, ..self.semantics }).is_some() => {
                (Verdict::Violation, Rule::SpecialsPreserved)
            }
            None => (Verdict::Violation, self.accuracy_rule()),
        }
    }

    fn readings(&self, case: &[u64]) -> Vec<PermittedLanes> {
        let leniencies = [Leniency::Hull, Leniency::Double, Leniency::Spirv, Leniency::Fused];
        let readings = self.rearrangeable.then(|| self.rearranged()).into_iter();
        let readings = readings.chain(leniencies.map(|leniency| self.semantics.with(leniency)));
        readings.map(|semantics| self.under(case, semantics)).collect()
    }
}
