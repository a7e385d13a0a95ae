//! From a device's answer to a difference, a verdict and the rule behind it.
//!
//! The model decides only the difference. The verdict comes from the contract, which knows nothing
//! of models, so no model can excuse or accuse a result.

mod blame;
mod bounds;
mod contract;
mod difference;
mod refusal;
mod set;
mod shortcut;
mod terms;
#[cfg(test)]
mod tests;

pub use blame::{Controls, blame};
pub use shortcut::Shortcut;
pub use terms::Standard;

use crate::float::{Format, Lanes, Type};
use crate::model::{Evaluator, Model};
use crate::probe::{Accuracy, Op, Probe, Program, Purpose, Spelling};
use crate::terms::{Answer, Difference, Mode, Outcome, Rule, Variant, Verdict};
use contract::Contract;
use difference::Namer;
use refusal::{Refusal, refusal};
use set::Permitted;
use terms::{Latitude, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub outcome: Outcome,
    pub reference: Lanes,
    /// Only with a value.
    pub difference: Option<Difference>,
    pub ulp: Option<u64>,
    /// `None` where there is nothing to judge, as for an unsupported case.
    pub verdict: Option<Verdict>,
    pub rule: Option<Rule>,
}

type Ruling = (Verdict, Option<Rule>);

pub struct Judge {
    variant: Variant,
    terms: Terms,
    result: Type,
    model: Namer,
    /// The default model's view, if another is in use. Rules are named from it.
    ieee: Option<Namer>,
    contract: Contract,
    ops: Vec<Op>,
    uses_f64: bool,
    /// WGSL has neither f64 nor u64, so it says nothing of what a folder must do with them.
    beyond_wgsl: bool,
    /// Whether a compiler that may rearrange could reach values that the contract does not hold.
    rearrangeable: bool,
}

impl Judge {
    pub fn new(
        probe: &Probe,
        model: &Model,
        variant: Variant,
        mode: Mode,
        standard: Standard,
    ) -> Self {
        let standard = if variant.by_naga() { Standard::Wgsl } else { standard };
        let namer =
            |model: &Model| Namer::new(Evaluator::new(probe, model, variant, mode), probe.result());
        let ops: Vec<_> =
            probe.ops().filter(|op| !matches!(op.row().accuracy, Accuracy::Bits)).collect();
        let rounds = |op: &Op| !matches!(op.row().accuracy, Accuracy::Correct | Accuracy::Defined);
        let compound = ops.len() > 1 && ops.iter().any(rounds);
        let has_formula = ops.iter().any(|op| {
            matches!(op.row().accuracy, Accuracy::Formula)
                && !matches!(op, Op::Degrees | Op::Radians)
        });
        Self {
            variant,
            terms: Terms { standard, mode, latitude: Latitude::Tight },
            result: probe.result(),
            model: namer(model),
            ieee: (!model.is_ieee()).then(|| namer(&Model::ieee())),
            contract: Contract::new(probe, standard),
            uses_f64: probe.formats().contains(&Format::F64),
            beyond_wgsl: probe.scalars().iter().any(|scalar| scalar.width() == 64),
            rearrangeable: match standard {
                Standard::Llvm => {
                    let divides = Program::new(probe, Purpose::Reference)
                        .applied()
                        .any(|(op, _)| matches!(op, Op::Div | Op::UnpackScale));
                    mode == Mode::Default && (compound || has_formula || divides)
                }
                _ => has_formula || (mode == Mode::Default && compound),
            },
            ops,
        }
    }

    pub fn evaluator(&self) -> &Evaluator {
        &self.model.reference
    }

    /// The default model's evaluator, if another is in use. A result that matches the model but
    /// not this one still has to be judged.
    pub fn ieee_evaluator(&self) -> Option<&Evaluator> {
        self.ieee.as_ref().map(|namer| &namer.reference)
    }

    pub fn shortcut(&self) -> Option<Shortcut> {
        Shortcut::new(&self.model.reference.program, self.terms)
            .filter(|_| self.ieee.is_none() && self.variant != Variant::Undef)
    }

    pub fn judge(&self, case: &[u64], answer: &Answer) -> Judgement {
        let reference = self.model.reference.evaluate(case);
        let mut judgement = Judgement {
            outcome: answer.outcome(),
            reference,
            difference: None,
            ulp: None,
            verdict: None,
            rule: None,
        };
        let ruling = match (answer.bits(), answer.outcome()) {
            (Some(got), _) => {
                let ruling = self.value(case, &got, &mut judgement);
                Some(self.mildest(ruling, case, answer, judgement))
            }
            (_, Outcome::Crash | Outcome::Timeout) => Some((Verdict::Violation, None)),
            (_, Outcome::NotWritten) if self.variant == Variant::Undef => {
                Some((Verdict::Unspecified, Some(Rule::Undefined)))
            }
            (_, Outcome::NotWritten) => Some(self.not_written(case, answer)),
            (_, Outcome::Refused) => self.refused(case),
            _ => None,
        };
        match ruling {
            Some((verdict, rule)) => (judgement.verdict, judgement.rule) = (Some(verdict), rule),
            None if judgement.outcome == Outcome::Refused => judgement.outcome = Outcome::NotFolded,
            None => {}
        }
        judgement
    }

    /// An approximate result is held against the compiler only if every try is.
    fn mildest(
        &self,
        first: Ruling,
        case: &[u64],
        answer: &Answer,
        mut judgement: Judgement,
    ) -> Ruling {
        let Answer::Approximate(_, others) = answer else { return first };
        if first.0 < Verdict::Unexplained {
            return first;
        } else if answer.may_equal(&Answer::Bits(judgement.reference), self.result.scalar) {
            return (Verdict::Allowed, Some(self.accuracy_rule()));
        }
        let rulings = others.iter().map(|bits| self.value(case, bits, &mut judgement));
        rulings.fold(first, |mildest, next| if next.0 < mildest.0 { next } else { mildest })
    }

    fn value(&self, case: &[u64], got: &Lanes, judgement: &mut Judgement) -> Ruling {
        let named = |lane| self.model.name(case, lane, &judgement.reference, got);
        let plain =
            self.ieee.as_ref().map_or(judgement.reference, |ieee| ieee.reference.evaluate(case));
        let permitted = std::cell::LazyCell::new(|| self.contract.permitted(case, self.terms));
        let lane = |lane: usize| {
            let (difference, ulp) = named(lane);
            let from_ieee =
                self.ieee.as_ref().map_or(difference, |ieee| ieee.name(case, lane, &plain, got).0);
            let ruling = match (difference, from_ieee) {
                _ if self.variant == Variant::Undef => {
                    (Verdict::Unspecified, Some(Rule::Undefined))
                }
                (Difference::None, Difference::None) => (Verdict::Exact, None),
                _ => match self.lane(case, lane, got[lane], from_ieee, &permitted[lane]) {
                    (verdict, _)
                        if verdict != Verdict::Violation && difference == Difference::None =>
                    {
                        (Verdict::Exact, None)
                    }
                    // The default model's own value is never an offence.
                    (Verdict::Violation | Verdict::Unexplained, _)
                        if from_ieee == Difference::None =>
                    {
                        (Verdict::Allowed, Some(self.accuracy_rule()))
                    }
                    ruling => ruling,
                },
            };
            (ruling.0, difference, ulp, ruling.1)
        };
        let (verdict, difference, ulp, rule) = (0..self.result.lanes).map(lane).max().unwrap_or((
            Verdict::Exact,
            Difference::None,
            None,
            None,
        ));
        (judgement.difference, judgement.ulp) = (Some(difference), ulp);
        if self.variant.by_naga() && !self.beyond_wgsl {
            let finite = self
                .result
                .scalar
                .format()
                .is_none_or(|format| got.iter().all(|&bits| format.is_finite(bits)));
            if !finite || self.refusal(case) == Refusal::Required {
                return (Verdict::Violation, Some(Rule::ConstError));
            }
        }
        (verdict, rule)
    }

    fn refusal(&self, case: &[u64]) -> Refusal {
        refusal(self.ieee_evaluator().unwrap_or(&self.model.reference), case)
    }

    fn refused(&self, case: &[u64]) -> Option<Ruling> {
        let is_open = || self.contract.permitted(case, self.terms).iter().any(Result::is_err);
        let verdict = match self.refusal(case) {
            _ if self.beyond_wgsl => return Some((Verdict::Unspecified, None)),
            Refusal::OnlyUntaken => return None,
            Refusal::Forbidden if !is_open() => Verdict::Violation,
            _ => Verdict::Allowed,
        };
        Some((verdict, Some(Rule::ConstError)))
    }

    /// A lane's store may be dropped only if it was promised no value. If it is not known which
    /// lanes were dropped, one open lane could explain it.
    fn not_written(&self, case: &[u64], answer: &Answer) -> Ruling {
        let excuse = |permitted: &[Permitted]| {
            let is_broken = |(permitted, lane): (&Permitted, &Option<u64>)| {
                permitted.as_ref().is_ok_and(|set| {
                    lane.is_none_or(|bits| {
                        !self.rearrangeable && !set.contains(self.result.scalar.rank(bits))
                    })
                })
            };
            let broken = matches!(answer, Answer::Partial(lanes) if permitted.iter().zip(lanes).any(is_broken));
            permitted.iter().find_map(|lane| lane.as_ref().err().copied()).filter(|_| !broken)
        };
        let at = |terms| excuse(&self.contract.permitted(case, terms));
        match at(Terms { latitude: Latitude::Hull, ..self.terms }) {
            Some(rule) => (Verdict::Unspecified, Some(rule)),
            None if at(Terms { mode: Mode::Default, ..self.terms }).is_some() => {
                (Verdict::Violation, Some(Rule::SpecialsPreserved))
            }
            None => (Verdict::Violation, Some(self.accuracy_rule())),
        }
    }

    fn lane(
        &self,
        case: &[u64],
        lane: usize,
        got: u64,
        difference: Difference,
        tight: &Permitted,
    ) -> Ruling {
        let rank = self.result.scalar.rank(got);
        let under = |terms| self.contract.permitted(case, terms).swap_remove(lane);
        let admits = |terms| under(terms).map_or(true, |set| set.contains(rank));
        match tight {
            Err(Rule::Reassociation) => return (Verdict::Unexplained, Some(Rule::Reassociation)),
            Err(rule) => return (Verdict::Unspecified, Some(*rule)),
            Ok(set) if set.contains(rank) => {
                return (Verdict::Allowed, Some(self.permitting_rule(difference)));
            }
            Ok(_) => {}
        }
        if self.terms.standard == Standard::Llvm {
            return match difference {
                Difference::Contraction if self.rearrangeable => {
                    (Verdict::Allowed, Some(Rule::LlvmFastMath))
                }
                _ if self.rearrangeable => (Verdict::Unexplained, Some(Rule::LlvmFastMath)),
                Difference::InputFlush | Difference::OutputFlush => {
                    (Verdict::Violation, Some(Rule::LlvmDenormal))
                }
                _ => (Verdict::Violation, Some(Rule::LlvmIeee)),
            };
        }
        let with = |latitude| Terms { latitude, ..self.terms };
        match under(with(Latitude::Spirv)) {
            Err(rule) => return (Verdict::Allowed, Some(rule)),
            Ok(set) if set.contains(rank) => {
                let packs = self.ops.iter().any(|op| matches!(op.row().spelling, Spelling::Call(name) if name.ends_with("norm")));
                return (
                    Verdict::Allowed,
                    Some(if packs { Rule::SpirvPackRounding } else { Rule::SpirvConvertFlush }),
                );
            }
            Ok(_) => {}
        }
        // A flush or a fusion that is forbidden is no matter of precision.
        if self.uses_f64 && difference == Difference::Rounding && admits(with(Latitude::Double)) {
            return (Verdict::Allowed, Some(Rule::DoublePrecision));
        }
        // No order of a lone formula's steps turns an operand's NaN or infinity into a number.
        let loses_special = self.ops.len() == 1
            && self.result.scalar.format().is_some_and(|format| {
                format.is_finite(got) && tight.as_ref().is_ok_and(|set| !set.has_number(format))
            });
        if self.rearrangeable && !loses_special {
            return (Verdict::Unexplained, Some(Rule::Reassociation));
        }
        if matches!(difference, Difference::Rounding | Difference::Value)
            && admits(with(Latitude::Hull))
        {
            return (Verdict::Unexplained, Some(Rule::Inherited));
        }
        // The rule broken is that of the weakest mode which forbids the result.
        let in_mode = |mode| admits(Terms { mode, ..with(Latitude::Spirv) });
        let is_flush = matches!(difference, Difference::InputFlush | Difference::OutputFlush);
        let rule = match self.terms.mode {
            Mode::Preserve if in_mode(Mode::Strict) => Rule::DenormPreserve,
            Mode::Flush if in_mode(Mode::Strict) => Rule::DenormFlush,
            Mode::Rtz if in_mode(Mode::Strict) => Rule::RoundTowardZero,
            _ if self.ops.is_empty()
                && self.result.scalar.format().is_some_and(|f| {
                    f.is_zero(got) && case.iter().any(|&bits| f.is_subnormal(bits))
                }) =>
            {
                Rule::KeepsSubnormals
            }
            _ if is_flush && self.ops.is_empty() => Rule::KeepsSubnormals,
            _ => match under(Terms { mode: Mode::Default, ..with(Latitude::Spirv) }) {
                _ if difference == Difference::ZeroSign => Rule::SpecialsPreserved,
                Err(Rule::FiniteMath) => Rule::SpecialsPreserved,
                _ if self.ops.len() > 1 && self.terms.mode != Mode::Default => Rule::NoContraction,
                _ => self.accuracy_rule(),
            },
        };
        (Verdict::Violation, Some(rule))
    }

    fn permitting_rule(&self, difference: Difference) -> Rule {
        let llvm = self.terms.standard == Standard::Llvm;
        let either = |vulkan, in_llvm| if llvm { in_llvm } else { vulkan };
        match difference {
            Difference::NanSign | Difference::NanQuieting | Difference::NanPayload => {
                either(Rule::NanBits, Rule::LlvmNanBits)
            }
            Difference::ZeroSign => either(Rule::ZeroSign, Rule::LlvmFastMath),
            Difference::InputFlush | Difference::OutputFlush => {
                either(Rule::MayFlush, Rule::LlvmDenormal)
            }
            Difference::Contraction if self.ops.len() > 1 && self.terms.mode == Mode::Default => {
                Rule::Fusion
            }
            _ => self.accuracy_rule(),
        }
    }

    /// The rule of the probe's least exact operation.
    fn accuracy_rule(&self) -> Rule {
        let rule = |op: &Op| match op.row().accuracy {
            Accuracy::Bits | Accuracy::Correct if !matches!(op, Op::Min | Op::Max) => {
                (0, Rule::CorrectResult)
            }
            Accuracy::Rounded if *op != Op::Ldexp || self.ops.len() == 1 => {
                (2, Rule::CorrectlyRounded)
            }
            Accuracy::Bounded(_) => (3, Rule::ErrorBound),
            Accuracy::Inherited(..) | Accuracy::Spelled(_) | Accuracy::Formula => {
                (4, Rule::Inherited)
            }
            _ => (1, Rule::Definition),
        };
        match self.terms.standard {
            Standard::Llvm => Rule::LlvmIeee,
            _ => self.ops.iter().map(rule).max().map_or(Rule::CorrectResult, |(_, rule)| rule),
        }
    }
}
