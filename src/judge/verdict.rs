//! Judges the results of one probe in one variant and mode. The rest of the crate calls this.

use super::difference::Classifier;
use super::refusal::{Refusal, refusal};
use super::rules::llvm::LlvmRules;
use super::rules::wgsl::{Shortcut, WgslRules, every_path};
use super::rules::{Lane, Rulebook, Standard};
use super::set::Set;
use crate::eval::{CaseOracle, Definedness, Evaluator, Execution};
use crate::float::{Lanes, Type};
use crate::lang::llvm::legalise;
use crate::model::Model;
use crate::probe::Probe;
use crate::softfloat::{OutputFlush, Policy};
use crate::vocabulary::{CaseResult, Difference, Mode, Outcome, Rule, Variant, Verdict};
use crate::words::join;
use smallvec::SmallVec;
use std::cell::LazyCell;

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
    /// With nothing decided yet.
    pub fn blank(outcome: Outcome, reference: Lanes) -> Self {
        Self { outcome, reference, difference: None, ulp: None, verdict: None, rule: None }
    }
    /// Whether the result cannot be proved wrong, and yet must not pass.
    pub fn is_undecided(&self) -> bool {
        let is_far =
            self.difference == Some(Difference::Value) && self.rule == Some(Rule::Untraceable);
        self.verdict == Some(Verdict::Undecided) || self.rule == Some(Rule::NowhereNear) || is_far
    }
}

/// An exact result has no rule.
type Decision = (Verdict, Option<Rule>);

pub struct Judge {
    variant: Variant,
    mode: Mode,
    standard: Standard,
    result: Type,
    pub(super) model: Classifier,
    /// IEEE 754's view of what the compiler got, if that is not the reference. Rules are named from it.
    ieee: Option<Classifier>,
    pub(super) rules: Box<dyn Rulebook>,
    /// For a probe whose loops are unrolled anew for each case, and judged then.
    looping: Option<(Probe, Model)>,
    /// WGSL has neither f64 nor u64, so it says nothing of how they must be folded.
    beyond_wgsl: bool,
}

/// Whether a case can be given to a device: it must end with subnormals kept and with them flushed.
/// A compiler may assume that there is no NaN or infinity, so with one it must end on every path.
pub fn ends(probe: &Probe, case: &[u64], standard: Standard, mode: Mode) -> bool {
    let flushing =
        Policy { flush_inputs: true, flush_outputs: OutputFlush::AfterRounding, ..Policy::IEEE };
    let mut is_finite = true;
    for policy in [Policy::IEEE, flushing] {
        let mut oracle = CaseOracle::new(case, |_| policy);
        if probe.unrolled(&mut oracle).is_none() {
            return false;
        }
        is_finite &= oracle.is_finite;
    }
    is_finite || probe.unrolled(&mut every_path(case, standard, mode)).is_some()
}

/// The same for a function in SPIR-V that is known to end in the reference. It is asked only of one whose floats
/// can steer a loop or an index.
pub fn stays_in_bounds(probe: &Probe, standard: Standard, mode: Mode) -> impl Fn(&[u64]) -> bool {
    let body = &probe.body;
    let indices = body.instructions.iter().filter_map(|step| Some(step.indexed()?.0));
    let is_source =
        body.sources_of(body.switches().map(|(value, _)| value).chain(indices), |_, _| true);
    let is_steered = (body.has_loop() || body.has_indexing())
        && body.iter().any(|(id, step)| is_source[id] && step.has_float());
    let evaluator = is_steered.then(|| Evaluator::ieee(probe));
    let rules = evaluator.map(|ieee| (WgslRules::new(probe, &ieee.function, standard, mode), ieee));
    move |case| {
        rules.as_ref().is_none_or(|(rules, ieee)| {
            let mut values = ieee.function.instructions.iter().zip(ieee.values(case));
            values.all(|(step, bits)| step.args.is_empty() || step.to().is_finite(bits))
                || rules.follows(case)
        })
    }
}

impl Judge {
    pub fn new(
        probe: &Probe,
        model: &Model,
        variant: Variant,
        mode: Mode,
        standard: Standard,
    ) -> Self {
        let standard = match standard {
            Standard::Wgsl | Standard::Llvm if probe.traits().is_spirv => Standard::Vulkan,
            _ if variant.by_front_end() && !probe.traits().is_spirv => Standard::Wgsl,
            _ => standard,
        };
        let under = |model: &Model| Evaluator::new(probe, model, variant, mode);
        // llc is held to the IR that it gets, and so is a function that no device could be given.
        let is_ir = standard == Standard::Llvm || probe.body.environment.is_some();
        let legal = is_ir.then(|| legalise(&probe.body, mode)).flatten();
        let ieee = match &legal {
            Some(legal) => Evaluator::of(legal, mode, |_| Policy::IEEE),
            None => under(&Model::ieee()),
        };
        let rules: Box<dyn Rulebook> = match legal {
            Some(_) => Box::new(LlvmRules::new(&ieee.function, mode)),
            None => Box::new(WgslRules::new(probe, &ieee.function, standard, mode)),
        };
        // The reference is the same on every device, even where LLVM's form of a builtin has other bits.
        let is_reference = probe.traits().states_arithmetic || (model.is_ieee() && legal.is_none());
        let (named, ieee) = if is_reference { (ieee, None) } else { (under(model), Some(ieee)) };
        let classifier = |evaluator| Classifier::new(evaluator, probe.result());
        Self {
            variant,
            mode,
            standard,
            result: probe.result(),
            model: classifier(named),
            ieee: ieee.map(classifier),
            rules,
            looping: probe.has_open_loop().then(|| (probe.clone(), model.clone())),
            beyond_wgsl: !probe.is_abstract()
                && probe.scalars().iter().any(|scalar| scalar.width() == 64),
        }
    }

    pub fn evaluator(&self) -> &Evaluator {
        &self.model.reference
    }

    /// The evaluator that the rules go by, if it is not the reference's. A result that matches the
    /// reference but not this one still has to be judged.
    pub fn ieee_evaluator(&self) -> Option<&Evaluator> {
        self.ieee.as_ref().map(|classifier| &classifier.reference)
    }

    fn in_ieee(&self) -> &Evaluator {
        self.ieee_evaluator().unwrap_or(self.evaluator())
    }

    /// The judge of one case of a probe with an open loop. Where a permitted error could take a branch
    /// either way, both are kept. `None` if it has no such loop, or some path goes over the step limit.
    fn unrolled(&self, case: &[u64]) -> Option<Self> {
        let (probe, model) = self.looping.as_ref()?;
        let body = probe.source.user_text()?.unroll_for_any_device(
            &probe.params,
            &mut every_path(case, self.standard, self.mode),
        )?;
        let unrolled =
            Probe::new(&probe.name, probe.ty, probe.params.clone(), body.returning(&body.results));
        Some(Self::new(&unrolled, model, self.variant, self.mode, self.standard))
    }

    /// Whether some result would be reported for this case, so that a right one proves something.
    pub fn is_bounded(&self, case: &[u64]) -> bool {
        if self.looping.is_some() {
            return self.unrolled(case).is_some_and(|judge| judge.is_bounded(case));
        }
        // Almost any value is near if, say, a sine's error is magnified and only the fraction is kept.
        let is_narrow = |set: Set| set.is_narrow(self.result.scalar);
        let near = || self.rules.near(case).into_iter().flatten().flatten().any(is_narrow);
        self.rules.permitted(case).iter().any(Result::is_ok) || near()
    }

    /// The same, for a case that was judged exact.
    pub fn is_exact_bounded(&self, case: &[u64]) -> bool {
        self.rules.bounds_every_defined_case() || self.is_bounded(case)
    }

    pub fn shortcut(&self) -> Option<Shortcut> {
        let is_plain = self.ieee.is_none() && self.variant != Variant::Undef;
        Shortcut::new(&self.evaluator().function, self.standard, self.mode).filter(|_| is_plain)
    }

    /// A result with zero in each lane that is promised no value. Where none is, it has its first try's bits.
    pub fn settled(&self, case: &[u64], actual: CaseResult) -> CaseResult {
        if self.result.lanes == 1 && !matches!(actual, CaseResult::Flaky(..)) {
            return actual;
        }
        let Some(evaluation) = self.evaluator().partial_evaluation(case) else { return actual };
        let defined = |lanes| evaluation.defined_part(lanes);
        match actual {
            CaseResult::Flaky(once, _) if evaluation.is_open() => CaseResult::Bits(once),
            _ if evaluation.is_open() => actual,
            CaseResult::Flaky(once, again) if defined(once) != defined(again) => {
                CaseResult::BadCode(Rule::Returns, CaseResult::UNSET.into())
            }
            CaseResult::Bits(bits) | CaseResult::Flaky(bits, _) => CaseResult::Bits(defined(bits)),
            CaseResult::Approximate(bits, mut approximation) => {
                approximation.others.iter_mut().for_each(|other| *other = defined(*other));
                CaseResult::Approximate(defined(bits), approximation)
            }
            _ => actual,
        }
    }

    pub fn judge(&self, case: &[u64], actual: &CaseResult) -> Judgement {
        let evaluation = self.evaluator().evaluation(case).ok();
        let reference = evaluation.as_ref().map(|evaluation| evaluation.lanes).unwrap_or_default();
        let mut judgement = Judgement::blank(actual.outcome(), reference);
        if self.looping.is_some() {
            return self.judge_open_loop(case, actual, judgement);
        }
        let ruling = match (actual.bits(), actual.outcome()) {
            (Some(got), _) => {
                let ruling = self.value(case, evaluation.as_ref(), &got, &mut judgement);
                Some(self.over_all_tries(ruling, case, evaluation.as_ref(), actual, judgement))
            }
            (_, Outcome::Crash | Outcome::Timeout) => Some((Verdict::Violation, None)),
            (_, Outcome::NotWritten | Outcome::BadCode) if self.variant == Variant::Undef => {
                Some((Verdict::Unspecified, Some(self.rules.undefined_rule())))
            }
            (_, Outcome::NotWritten) => Some(self.rules.not_written(case, actual))
                .map(|(verdict, rule)| (verdict, Some(rule))),
            (_, Outcome::BadCode) => Some(self.bad_code(case, actual)),
            (_, Outcome::Refused) => self.refused(case),
            _ => None,
        };
        match ruling {
            // Such a shader hides its operands from naga, so it is our printing of it that was refused.
            Some((Verdict::Violation, _))
                if judgement.outcome == Outcome::Refused && !self.variant.by_front_end() =>
            {
                judgement.outcome = Outcome::InternalError;
            }
            Some((verdict, rule)) => (judgement.verdict, judgement.rule) = (Some(verdict), rule),
            None if judgement.outcome == Outcome::Refused => judgement.outcome = Outcome::NotFolded,
            None => {}
        }
        judgement
    }

    /// `blank` has the outcome and the reference.
    fn judge_open_loop(&self, case: &[u64], actual: &CaseResult, blank: Judgement) -> Judgement {
        let is_same = actual.bits().map(|bits| bits == blank.reference);
        let difference =
            is_same.map(|is_same| if is_same { Difference::None } else { Difference::Value });
        let untraced = Judgement {
            difference,
            verdict: Some(Verdict::Unexplained),
            rule: Some(Rule::Untraceable),
            ..blank
        };
        match blank.outcome {
            Outcome::Value
                if is_same == Some(true) && !actual.is_approximate() && self.ieee.is_none() =>
            {
                Judgement { difference, verdict: Some(Verdict::Exact), ..blank }
            }
            // A permitted error may have kept one case of the shader in its loop.
            Outcome::Timeout => untraced,
            Outcome::Unsupported | Outcome::NotExecuted | Outcome::InternalError => blank,
            Outcome::Crash | Outcome::BadCode => {
                Judgement { verdict: Some(Verdict::Violation), ..blank }
            }
            _ => self.unrolled(case).map_or(untraced, |judge| judge.judge(case, actual)),
        }
    }

    /// A result that the emulator cannot know is a violation only if no chip could make it right.
    /// If some could and some could not, it is undecided.
    fn over_all_tries(
        &self,
        first: Decision,
        case: &[u64],
        evaluation: Option<&Execution>,
        actual: &CaseResult,
        mut judgement: Judgement,
    ) -> Decision {
        let CaseResult::Approximate(_, approximation) = actual else { return first };
        let judged = |bits| self.value(case, evaluation, bits, &mut judgement);
        let others = approximation.others.iter().map(judged);
        let rulings: SmallVec<[_; 4]> = [first].into_iter().chain(others).collect();
        let is_wrong = |ruling: &&Decision| ruling.0 == Verdict::Violation;
        let Some(&(_, rule)) = rulings.iter().find(is_wrong) else { return first };
        // The tries of several unknowns are only the ends of a range.
        let may_lie_between = approximation.unknown.is_none()
            && actual.may_equal(&CaseResult::Bits(judgement.reference), self.result.scalar);
        let is_always_wrong = rulings.iter().all(|ruling| is_wrong(&ruling)) && !may_lie_between;
        if is_always_wrong || (approximation.is_refuted && is_wrong(&&first)) {
            first
        } else {
            (Verdict::Undecided, rule)
        }
    }

    /// Code may do anything for a case whose behaviour may be undefined.
    fn bad_code(&self, case: &[u64], actual: &CaseResult) -> Decision {
        let permitted = self.rules.permitted(case);
        let is_excuse = |rule: &Rule| {
            matches!(
                rule,
                Rule::LlvmPoison
                    | Rule::LlvmUndefined
                    | Rule::SpirvUndefined
                    | Rule::Undefined
                    | Rule::OutOfBounds
            )
        };
        match (permitted[0].as_ref().err().copied(), actual) {
            (Some(Rule::Untraceable), _) if self.evaluator().function.has_loop() => {
                (Verdict::Undecided, Some(Rule::Returns))
            }
            (excuse, _) if permitted.iter().all(|lane| lane.as_ref().is_err_and(is_excuse)) => {
                (Verdict::Unspecified, excuse)
            }
            (_, &CaseResult::BadCode(rule, _)) => (Verdict::Violation, Some(rule)),
            _ => (Verdict::Violation, Some(Rule::Returns)),
        }
    }

    /// The ruling that holds whatever the bits are, if there is one. `evaluation` is `None` if the case does not end.
    fn whatever_the_bits(
        &self,
        case: &[u64],
        evaluation: Option<&Execution>,
        got: &Lanes,
    ) -> Option<Decision> {
        let rule = match evaluation {
            None => return Some((Verdict::Unexplained, Some(Rule::Untraceable))),
            Some(open) if open.is_open() => {
                self.rules.open_rule(open.definedness.contains(&Definedness::Poison))
            }
            Some(defined) if defined.lanes == *got => self.rules.excuses_exact(case)?,
            _ => return None,
        };
        Some((Verdict::Unspecified, Some(rule)))
    }

    fn value(
        &self,
        case: &[u64],
        evaluation: Option<&Execution>,
        got: &Lanes,
        judgement: &mut Judgement,
    ) -> Decision {
        if self.variant != Variant::Undef
            && let Some(ruling) = self.whatever_the_bits(case, evaluation, got)
        {
            judgement.difference = Some(Difference::None);
            return ruling;
        }
        let plain = self.ieee_evaluator().map_or(judgement.reference, |ieee| ieee.evaluate(case));
        let permitted = LazyCell::new(|| self.rules.permitted(case));
        let lane = |index: usize| {
            let (difference, ulp) = self.model.name(case, index, &judgement.reference, got);
            let from_ieee =
                self.ieee.as_ref().map_or(difference, |ieee| ieee.name(case, index, &plain, got).0);
            let lane =
                Lane { case, index, got: got[index], difference: from_ieee, ieee: self.in_ieee() };
            let (verdict, rule) = match (difference, from_ieee) {
                _ if self.variant == Variant::Undef => {
                    (Verdict::Unspecified, Some(self.rules.undefined_rule()))
                }
                (Difference::None, Difference::None) => (Verdict::Exact, None),
                _ => match self.rules.ruling(lane, &permitted[index]) {
                    // A model's value is no excuse for what the rules count against it.
                    (verdict, rule)
                        if verdict != Verdict::Violation
                            && rule != Rule::NowhereNear
                            && difference == Difference::None =>
                    {
                        (Verdict::Exact, None)
                    }
                    // The default model's value is never an offence.
                    (Verdict::Violation | Verdict::Unexplained, _)
                        if from_ieee == Difference::None =>
                    {
                        (Verdict::Allowed, Some(self.rules.accuracy_rule()))
                    }
                    (verdict, rule) => (verdict, Some(rule)),
                },
            };
            (verdict, difference, ulp, rule)
        };
        let worst = (0..self.result.lanes).map(lane).max();
        let (verdict, difference, ulp, rule) = worst.expect("a result has a lane");
        (judgement.difference, judgement.ulp) = (Some(difference), ulp);
        if self.variant.by_front_end() && !self.beyond_wgsl {
            let is_finite = got.iter().all(|&bits| self.result.scalar.is_finite(bits));
            if !is_finite || refusal(self.in_ieee(), case) == Refusal::Required {
                return (Verdict::Violation, Some(Rule::ConstError));
            }
        }
        (verdict, rule)
    }

    fn refused(&self, case: &[u64]) -> Option<Decision> {
        let is_open = || self.rules.permitted(case).iter().any(Result::is_err);
        let verdict = match refusal(self.in_ieee(), case) {
            _ if self.beyond_wgsl => return Some((Verdict::Unspecified, None)),
            Refusal::OnlyUntaken => return None,
            Refusal::Forbidden if !is_open() => Verdict::Violation,
            _ => Verdict::Allowed,
        };
        Some((verdict, Some(Rule::ConstError)))
    }

    /// In words, what any device may give: each lane's numbers under the most generous reading that bounds it.
    pub fn permitted_range(&self, case: &[u64]) -> String {
        if self.looping.is_some() {
            return self.unrolled(case).map_or(
                "not known, since a permitted error can change its path".into(),
                |judge| judge.permitted_range(case),
            );
        }
        let (readings, scalar) = (self.rules.readings(case), self.result.scalar);
        let lane = |lane: usize| match readings.iter().find_map(|lanes| lanes[lane].as_ref().ok()) {
            Some(set) => set.describe_as(scalar, |bits| crate::float::decimal(scalar, bits)),
            None => format!(
                "any value, since {}",
                readings[readings.len() - 1][lane].as_ref().err().map_or("", |rule| rule.text())
            ),
        };
        let lanes: Vec<_> = (0..self.result.lanes).map(lane).collect();
        if lanes.iter().all(|words| *words == lanes[0]) {
            lanes[0].clone()
        } else {
            lanes.join("; ")
        }
    }

    /// In words, what a violation should have been: for each lane, the widest reading that rules it out.
    pub fn permitted(&self, case: &[u64], actual: &CaseResult, rule: Option<Rule>) -> String {
        if let Some(unrolled) = self.unrolled(case) {
            return unrolled.permitted(case, actual, rule);
        } else if rule == Some(Rule::ConstError) && actual.bits().is_some() {
            return "an error, and no value".into();
        }
        let Type { scalar, lanes } = self.in_ieee().function.result();
        let got = actual.bits();
        let readings = self.rules.readings(case);
        let lane = |lane: usize| {
            let sets = || readings.iter().filter_map(move |lanes| lanes[lane].as_ref().ok());
            let excluding =
                sets().find(|set| got.is_some_and(|got| !set.contains(scalar.rank(got[lane]))));
            let words = excluding
                .or(sets().next_back())
                .map_or("any value".into(), |set| set.describe(scalar));
            match lanes {
                1 => words,
                2..=4 if self.evaluator().function.blocks.is_empty() => {
                    format!("{}: {words}", &"xyzw"[lane..=lane])
                }
                _ => format!("lane {lane}: {words}"),
            }
        };
        join((0..lanes).map(lane), "; ")
    }
}
