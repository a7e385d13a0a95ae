//! Stand-in devices that test each rulebook from both sides: a legal one that it must never accuse,
//! and a faulty one that it must catch. They know the specifications' rules, and not its code.

mod faulty;
mod llvm;
mod tree;
mod wgsl;

use super::rules::Lane;
use super::rules::wgsl::Semantics;
use super::{Judge, Standard};
use crate::float::{Format, Type};
use crate::ir::{Case, Flags};
use crate::lang::Language;
use crate::model::Model;
use crate::operands::{edge_cases, generator, random_cases};
use crate::probe::{Catalogue, Probe};
use crate::vocabulary::{CaseResult, Mode, Rule, Variant, Verdict};
use rand::{Rng, RngExt, rngs::ChaCha8Rng};
use rayon::prelude::*;
use strum::VariantArray;
use tree::Expression;

/// What the contract made of a stand-in's results.
#[derive(Debug, Default)]
pub struct Score {
    /// How many were judged.
    pub results: u64,
    /// A line for each that went the wrong way.
    pub failures: Vec<String>,
}

impl Score {
    /// Adds another's results.
    pub fn absorb(&mut self, more: Self) {
        self.results += more.results;
        self.failures.extend(more.failures);
    }
}

/// A probe, with the tree that it was printed from if it is a random one.
#[derive(Clone)]
struct TestProbe {
    probe: Probe,
    tree: Option<Expression>,
}

impl TestProbe {
    fn label(&self) -> String {
        let text = self.tree.as_ref().map_or(self.probe.name.clone(), Expression::to_string);
        format!("{text} at {}", self.probe.ty)
    }
}

/// The catalogue at each width, and as many random compound probes.
fn subjects(seed: u64) -> Vec<TestProbe> {
    let mut subjects = vec![];
    for entry in Catalogue::built_in().entries {
        let is_wanted = |ty: &&Type| ty.lanes == entry.types[0].lanes || entry.family == "geometry";
        let probes = entry.types.iter().filter(is_wanted).filter_map(|&ty| entry.probe(ty).ok());
        subjects.extend(
            probes.filter(|probe| !probe.needs_llvm()).map(|probe| TestProbe { probe, tree: None }),
        );
    }
    let mut rng = generator(seed, "compound probes");
    for format in Format::OF_SHADERS.iter().cycle().take(subjects.len()) {
        let size = rng.random_range(2..=6);
        let tree = Expression::random(&mut rng, size);
        subjects.extend(tree.probe(*format).map(|probe| TestProbe { probe, tree: Some(tree) }));
    }
    subjects
}

/// Floats from a quarter to four of either sign, and small integers.
fn ordinary_case(probe: &Probe, rng: &mut impl Rng) -> Case {
    let operand = |scalar: crate::float::Scalar| match scalar.format() {
        Some(f) => f.nearest(rng.random_range(-2.0..2.0f64).exp2()) | f.sign(rng.random()),
        None => rng.random_range(0..8) & scalar.mask(),
    };
    probe.inputs().map(operand).collect()
}

/// What `reassoc` needs beside it, for a compiler to rearrange as WGSL's may.
const REARRANGING: Flags = Flags::RELAXING.difference(Flags::AFN);

/// One subject in one mode, with the forms that a compiler may make of it.
struct Setting {
    subject: TestProbe,
    standard: Standard,
    mode: Mode,
    may_rearrange: bool,
    judge: Judge,
    rng: ChaCha8Rng,
}

impl Setting {
    /// WGSL gets one of the two routes to `strict`. LLVM gets random flags, or those that rearrange.
    fn new(language: Language, subject: &TestProbe, mode: Mode, seed: u64) -> Option<Self> {
        let mut rng = generator(seed, &format!("{} {mode}", subject.label()));
        let mut subject = subject.clone();
        // What the front end has made one operation of must meet that operation's own bound.
        let mut may_rearrange = mode == Mode::Default && subject.probe.ops().count() > 1;
        let mut standard = if rng.random() { Standard::Vulkan } else { Standard::VulkanControls2 };
        if language == Language::Llvm {
            may_rearrange &= subject.tree.is_some();
            subject.probe = llvm::in_llvm(&subject.probe, |step| match may_rearrange {
                true => step.flags = REARRANGING,
                false => llvm::decorate(step, &mut rng),
            })?;
            standard = Standard::Llvm;
        }
        let judge = Judge::new(&subject.probe, &Model::ieee(), Variant::Runtime, mode, standard);
        Some(Self { subject, standard, mode, may_rearrange, judge, rng })
    }

    /// The probe, and some rearrangements of it if those are permitted.
    fn forms(&mut self) -> Vec<Probe> {
        let TestProbe { probe, tree } = &self.subject;
        let mut forms = vec![probe.clone()];
        for tree in tree.iter().filter(|_| self.may_rearrange).cycle().take(4) {
            let other = tree
                .rearranged(&mut self.rng)
                .probe(probe.ty.scalar.format().unwrap_or(Format::F32));
            forms.extend(other.map(|other| other.over(&probe.params)).and_then(|other| {
                match self.standard {
                    Standard::Llvm => llvm::in_llvm(&other, |step| step.flags = REARRANGING),
                    _ => Some(other),
                }
            }));
        }
        forms
    }

    fn failure(&self, case: &[u64], got: &[u64], what: impl std::fmt::Debug) -> String {
        let (label, got) = (self.subject.label(), &got[..self.subject.probe.result().lanes]);
        format!("{label} {:?} {} {case:x?} gave {got:x?}: {what:?}", self.standard, self.mode)
    }
}

/// Gives `each` every subject in every mode.
fn in_every_mode(
    language: Language,
    seed: u64,
    each: impl Fn(&mut Setting, &mut Score) + Sync,
) -> Score {
    let one = |subject: &TestProbe| {
        let mut trial = Score::default();
        for &mode in Mode::VARIANTS {
            Setting::new(language, subject, mode, seed)
                .iter_mut()
                .for_each(|setting| each(setting, &mut trial));
        }
        trial
    };
    subjects(seed).par_iter().map(one).reduce(Score::default, |mut all, more| {
        all.absorb(more);
        all
    })
}

/// Judges what a device that makes any permitted choice gives for `cases` of each probe and mode,
/// and the reference's values. A failure is a violation.
pub fn legal_choices(language: Language, seed: u64, cases: usize) -> Score {
    in_every_mode(language, seed, |setting, trial| {
        let forms = setting.forms();
        let semantics = Semantics::new(setting.standard, setting.mode);
        let devices: Vec<_> =
            forms.iter().map(|form| wgsl::WgslStandIn::new(form, semantics)).collect();
        let (probe, mut rng) = (&forms[0], generator(setting.rng.random(), "cases"));
        let mut all =
            [edge_cases(probe, cases / 3), random_cases(probe, &mut rng, cases / 3)].concat();
        all.resize_with(cases, || ordinary_case(probe, &mut rng));
        let judge = &setting.judge;
        for case in &all {
            trial.results += 1;
            let form = rng.random_range(0..forms.len());
            let chosen = match language {
                Language::Wgsl | Language::Spirv => devices[form].run(case, &mut rng),
                Language::Llvm => llvm::run(&forms[form].body, setting.mode, case, &mut rng),
            };
            // The judge excuses the reference's bits unseen, so the rulebook is asked directly.
            let reference = judge.evaluator().evaluate(case);
            for (index, permitted) in judge.rules.permitted(case).iter().enumerate() {
                for got in [chosen, reference] {
                    let difference = judge.model.name(case, index, &reference, &got).0;
                    let lane =
                        Lane { case, index, got: got[index], difference, ieee: judge.evaluator() };
                    if let (Verdict::Violation, rule) = judge.rules.ruling(lane, permitted) {
                        trial.failures.push(setting.failure(case, &got, rule));
                    }
                }
            }
        }
    })
}

/// Judges what a device that corrupts one step gives for up to `cases` of each probe and mode. A
/// failure is a plainly wrong result that is no violation. Where LLVM sets no bound, it must not pass.
pub fn corruptions(language: Language, seed: u64, cases: usize) -> Score {
    in_every_mode(language, seed, |setting, trial| {
        for _ in 0..cases {
            let case = ordinary_case(&setting.subject.probe, &mut setting.rng);
            let Some(got) =
                faulty::plainly_wrong(setting.judge.evaluator(), &case, &mut setting.rng)
            else {
                continue;
            };
            trial.results += 1;
            let judgement = setting.judge.judge(&case, &CaseResult::Bits(got));
            let is_far = language == Language::Llvm && judgement.rule == Some(Rule::NowhereNear);
            if judgement.verdict != Some(Verdict::Violation) && !is_far {
                trial.failures.push(setting.failure(
                    &case,
                    &got,
                    (judgement.verdict, judgement.rule),
                ));
            }
        }
    })
}
