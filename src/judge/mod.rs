//! From a device's result to a difference, a verdict and the rule behind it.
//!
//! The model decides only the difference. The verdict comes from the contract, which knows nothing
//! of models, so no model can excuse or accuse a result.

mod blame;
mod bounds;
mod contract;
mod difference;
mod expansion;
mod function;
mod llvm;
mod looping;
mod operation;
mod refusal;
mod ruling;
mod semantics;
mod set;
mod shortcut;
#[cfg(any(test, feature = "bench"))]
pub mod standin;
#[cfg(test)]
mod tests;

pub use blame::{Controls, blame};
pub use difference::Classifier;
pub use function::Breach;
pub use looping::{ends, every_way};
pub use refusal::may_be_refused;
pub use semantics::Standard;
pub use shortcut::Shortcut;

use crate::float::{Format, Lanes, Type};
use crate::model::{Evaluator, Model};
use crate::probe::{Accuracy, Nature, Op, Probe, Program, Reference};
use crate::vocabulary::{CaseResult, Difference, Mode, Outcome, Rule, Variant, Verdict};
use contract::Contract;
use llvm::FunctionContract;
use looping::Looping;
use refusal::{Refusal, refusal};
use semantics::{Leniency, Semantics};
use set::Permitted;
use smallvec::SmallVec;

/// Goes up whenever a release judges the same bits differently, which a baseline must then allow for.
pub const RULES_VERSION: u32 = 3;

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

impl Judgement {
    /// Whether the result cannot be proved wrong, and yet must not pass.
    pub fn is_undecided(&self) -> bool {
        let is_far =
            self.difference == Some(Difference::Value) && self.rule == Some(Rule::Untraceable);
        self.verdict == Some(Verdict::Undecided) || self.rule == Some(Rule::NowhereNear) || is_far
    }
}

type Ruling = (Verdict, Option<Rule>);

pub struct Judge {
    variant: Variant,
    semantics: Semantics,
    result: Type,
    model: Classifier,
    /// The default model's view, if another is in use. Rules are named from it.
    ieee: Option<Classifier>,
    contract: Contract,
    /// Takes the place of `contract` for LLVM IR.
    function: Option<FunctionContract>,
    /// For a probe whose loops are unrolled anew for each case, and judged then.
    looping: Option<Looping>,
    ops: Vec<Op>,
    uses_f64: bool,
    /// Whether some operation has no error bound for any operand.
    has_unbounded: bool,
    /// Whether it converts what it has just converted.
    has_round_trip: bool,
    /// WGSL has neither f64 nor u64, so it says nothing of how they must be folded.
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
        let standard = if variant.by_front_end() { Standard::Wgsl } else { standard };
        let classifier = |model: &Model| {
            Classifier::new(Evaluator::new(probe, model, variant, mode), probe.result())
        };
        let ops: Vec<_> =
            probe.ops().filter(|op| !matches!(op.row().accuracy, Accuracy::Bits)).collect();
        let rounds = |op: &Op| !matches!(op.row().accuracy, Accuracy::Correct | Accuracy::Defined);
        let compound = ops.len() > 1 && ops.iter().any(rounds);
        let model_namer = classifier(model);
        let program: &Program = &model_namer.reference.program;
        let in_formulas = program.applied().filter(|(op, step)| {
            rounds(op) && matches!(step.origin.row().accuracy, Accuracy::Formula)
        });
        let has_formula = in_formulas.count() > probe.result().lanes;
        let divides = program.applied().any(|(op, _)| op.row().nature == Nature::Quotient);
        Self {
            variant,
            semantics: Semantics::new(standard, mode),
            result: probe.result(),
            ieee: (!model.is_ieee()).then(|| classifier(&Model::ieee())),
            contract: Contract::new(probe, standard),
            function: probe.ir.as_ref().map(|function| FunctionContract::new(function, mode)),
            looping: probe.follows_each_case().then(|| Looping {
                probe: probe.clone(),
                model: model.clone(),
                variant,
                mode,
                standard,
            }),
            has_round_trip: program.steps.iter().filter(|step| step.is_conversion()).count() > 1,
            has_unbounded: probe.ops().any(|op| {
                let is_transcendental = matches!(op.row().reference, Reference::Transcendental(_));
                op.row().nature == Nature::Unbounded
                    || (standard == Standard::Llvm && is_transcendental)
            }),
            uses_f64: probe.formats().contains(&Format::F64),
            beyond_wgsl: !probe.is_abstract
                && probe.scalars().iter().any(|scalar| scalar.width() == 64),
            rearrangeable: match standard {
                Standard::Llvm => mode == Mode::Default && (compound || has_formula || divides),
                _ => has_formula || (mode == Mode::Default && compound),
            },
            ops,
            model: model_namer,
        }
    }

    pub fn evaluator(&self) -> &Evaluator {
        &self.model.reference
    }

    /// The default model's evaluator, if another is in use. A result that matches the model but
    /// not this one still has to be judged.
    pub fn ieee_evaluator(&self) -> Option<&Evaluator> {
        self.ieee.as_ref().map(|classifier| &classifier.reference)
    }

    /// Whether some result would be reported for this case, so that a right one proves something.
    pub fn is_bounded(&self, case: &[u64]) -> bool {
        match &self.looping {
            Some(looping) => looping.judge_of(case).is_some_and(|judge| judge.is_bounded(case)),
            None if let Some(function) = &self.function => {
                Self::is_function_bounded(function, case)
            }
            None => [self.semantics].into_iter().chain(self.near()).any(|semantics| {
                self.contract.permitted(case, semantics).iter().any(Result::is_ok)
            }),
        }
    }

    pub fn shortcut(&self) -> Option<Shortcut> {
        if self.ieee.is_some() || self.variant == Variant::Undef {
            return None;
        }
        Shortcut::new(&self.model.reference.program, self.semantics)
    }

    pub fn judge(&self, case: &[u64], actual: &CaseResult) -> Judgement {
        let reference = self.model.reference.evaluate(case);
        let mut judgement = Judgement {
            outcome: actual.outcome(),
            reference,
            difference: None,
            ulp: None,
            verdict: None,
            rule: None,
        };
        if let Some(looping) = &self.looping {
            return looping.judge(case, actual, judgement);
        }
        let ruling = match (actual.bits(), actual.outcome()) {
            (Some(got), _) => {
                let ruling = self.value(case, &got, &mut judgement);
                Some(self.over_all_tries(ruling, case, actual, judgement))
            }
            (_, Outcome::Crash | Outcome::Timeout) => Some((Verdict::Violation, None)),
            (_, Outcome::NotWritten | Outcome::BadCode) if self.variant == Variant::Undef => {
                Some((Verdict::Unspecified, Some(Rule::Undefined)))
            }
            (_, Outcome::NotWritten) => Some(self.not_written(case, actual)),
            (_, Outcome::BadCode) => Some(self.bad_code(case, actual)),
            (_, Outcome::Refused) => self.refused(case),
            _ => None,
        };
        match ruling {
            Some((verdict, rule)) => {
                let own = |rule: Rule| if self.semantics.is_llvm() { rule.in_llvm() } else { rule };
                (judgement.verdict, judgement.rule) = (Some(verdict), rule.map(own));
            }
            None if judgement.outcome == Outcome::Refused => judgement.outcome = Outcome::NotFolded,
            None => {}
        }
        // Such a shader hides its operands from naga, so it is our printing of it that was refused.
        if actual.outcome() == Outcome::Refused
            && !self.variant.by_front_end()
            && judgement.verdict == Some(Verdict::Violation)
        {
            return Judgement {
                outcome: Outcome::InternalError,
                verdict: None,
                rule: None,
                ..judgement
            };
        }
        judgement
    }

    /// A result that the emulator cannot know is a violation only if no chip could make it right.
    /// If some could and some could not, it is undecided.
    fn over_all_tries(
        &self,
        first: Ruling,
        case: &[u64],
        actual: &CaseResult,
        mut judgement: Judgement,
    ) -> Ruling {
        let CaseResult::Approximate(_, approximation) = actual else { return first };
        let others = approximation.others.iter().map(|bits| self.value(case, bits, &mut judgement));
        let rulings: SmallVec<[_; 4]> = [first].into_iter().chain(others).collect();
        let is_wrong = |ruling: &&Ruling| ruling.0 == Verdict::Violation;
        let Some(&(_, rule)) = rulings.iter().find(is_wrong) else { return first };
        // The tries of several unknowns are only the ends of a range.
        let may_lie_between = approximation.unknown.is_none()
            && actual.may_equal(&CaseResult::Bits(judgement.reference), self.result.scalar);
        let is_always_wrong = rulings.iter().all(|own| is_wrong(&own)) && !may_lie_between;
        if is_always_wrong || (approximation.is_refuted && is_wrong(&&first)) {
            first
        } else {
            (Verdict::Undecided, rule)
        }
    }

    /// Code may do anything for a case whose behaviour may be undefined.
    fn bad_code(&self, case: &[u64], actual: &CaseResult) -> Ruling {
        let permitted = match &self.function {
            Some(function) => function.permitted(case).into(),
            None => self.contract.permitted(case, self.semantics),
        };
        let is_excuse = |rule: &Rule| {
            matches!(
                rule,
                Rule::LlvmPoison | Rule::LlvmUndefined | Rule::Undefined | Rule::OutOfBounds
            )
        };
        let may_loop = self.function.as_ref().is_some_and(|own| own.function.has_loop());
        match (permitted[0].as_ref().err().copied(), actual) {
            (Some(Rule::Untraceable), _) if may_loop => (Verdict::Undecided, Some(Rule::Returns)),
            (excuse, _) if permitted.iter().all(|lane| lane.as_ref().is_err_and(is_excuse)) => {
                (Verdict::Unspecified, excuse)
            }
            (_, &CaseResult::BadCode(rule, _)) => (Verdict::Violation, Some(rule)),
            _ => (Verdict::Violation, Some(Rule::Returns)),
        }
    }

    fn value(&self, case: &[u64], got: &Lanes, judgement: &mut Judgement) -> Ruling {
        if self.variant != Variant::Undef
            && let Some(contract) = &self.function
        {
            return self.function_value(contract, case, got, judgement);
        }
        let named = |lane| self.model.name(case, lane, &judgement.reference, got);
        let plain =
            self.ieee.as_ref().map_or(judgement.reference, |ieee| ieee.reference.evaluate(case));
        let permitted = std::cell::LazyCell::new(|| self.contract.permitted(case, self.semantics));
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
        if self.variant.by_front_end() && !self.beyond_wgsl {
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
        let is_open = || self.contract.permitted(case, self.semantics).iter().any(Result::is_err);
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
        let at = |semantics| excuse(&self.contract.permitted(case, semantics));
        match at(self.semantics.with(Leniency::Hull)) {
            Some(rule) => (Verdict::Unspecified, Some(rule)),
            None if at(Semantics { mode: Mode::Default, ..self.semantics }).is_some() => {
                (Verdict::Violation, Some(Rule::SpecialsPreserved))
            }
            None => (Verdict::Violation, Some(self.accuracy_rule())),
        }
    }
}
