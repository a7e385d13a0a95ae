//! Stand-in devices that test the contract from both sides: a legal one that it must never accuse,
//! and a faulty one that it must catch. They know the specifications' rules, and not its code.

mod faulty;
mod legal;
mod tree;

use super::{Judge, Standard};
use crate::float::{Format, Type};
use crate::model::Model;
use crate::operands::{edge_cases, generator, random_cases};
use crate::probe::{Case, Catalogue, Probe};
use crate::vocabulary::{CaseResult, Mode, Variant, Verdict};
use rand::{Rng, RngExt, rngs::ChaCha8Rng, seq::IndexedRandom};
use rayon::prelude::*;
use strum::VariantArray;
use tree::Tree;

/// What the contract made of a stand-in's results.
#[derive(Debug, Default)]
pub struct Trial {
    /// How many were judged.
    pub results: u64,
    /// A line for each that went the wrong way.
    pub failures: Vec<String>,
}

impl Trial {
    /// Adds another's results.
    pub fn absorb(&mut self, more: Self) {
        self.results += more.results;
        self.failures.extend(more.failures);
    }
}

/// A probe, with the tree that it was printed from if it is a random one.
struct Subject {
    probe: Probe,
    tree: Option<Tree>,
}

impl Subject {
    fn label(&self) -> String {
        let text = self.tree.as_ref().map_or(self.probe.name.clone(), Tree::to_string);
        format!("{text} at {}", self.probe.ty)
    }
}

/// The catalogue at each width, and as many random compound probes.
fn subjects(seed: u64) -> Vec<Subject> {
    let mut subjects = vec![];
    for entry in Catalogue::built_in().entries {
        let is_wanted = |ty: &&Type| ty.lanes == entry.types[0].lanes || entry.family == "geometry";
        let probes = entry.types.iter().filter(is_wanted).filter_map(|&ty| entry.probe(ty).ok());
        subjects.extend(
            probes.filter(|probe| !probe.needs_llvm()).map(|probe| Subject { probe, tree: None }),
        );
    }
    let mut rng = generator(seed, "compound probes");
    for format in Format::VARIANTS.iter().cycle().take(subjects.len()) {
        let size = rng.random_range(2..=6);
        let tree = Tree::random(&mut rng, size);
        subjects.extend(tree.probe(*format).map(|probe| Subject { probe, tree: Some(tree) }));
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

/// Gives `each` every subject in every mode, under one of the two routes to `strict`.
fn in_every_mode(
    seed: u64,
    each: impl Fn(&Subject, &Judge, &mut ChaCha8Rng, &mut Trial) + Sync,
) -> Trial {
    let one = |subject: &Subject| {
        let mut trial = Trial::default();
        let mut rng = generator(seed, &subject.label());
        for &mode in Mode::VARIANTS {
            let standard = if rng.random() { Standard::Vulkan } else { Standard::VulkanControls2 };
            let judge =
                Judge::new(&subject.probe, &Model::ieee(), Variant::Runtime, mode, standard);
            each(subject, &judge, &mut rng, &mut trial);
        }
        trial
    };
    subjects(seed).par_iter().map(one).reduce(Trial::default, |mut all, more| {
        all.absorb(more);
        all
    })
}

/// Judges what a device that makes any permitted choice gives for `cases` of each probe and mode,
/// and the reference's own values. A failure is a violation.
pub fn legal_choices(seed: u64, cases: usize) -> Trial {
    in_every_mode(seed, |subject, judge, rng, trial| {
        let probe = &subject.probe;
        let semantics = judge.semantics;
        let mut all = [edge_cases(probe, cases / 3), random_cases(probe, rng, cases / 3)].concat();
        all.resize_with(cases, || ordinary_case(probe, rng));
        let mut forms = vec![legal::Device::new(probe, semantics)];
        // What the front end has made one operation of must meet that operation's own bound.
        let may_rearrange = semantics.mode == Mode::Default && probe.ops().count() > 1;
        if may_rearrange {
            for tree in subject.tree.iter().cycle().take(4) {
                let rearranged =
                    tree.rearranged(rng).probe(probe.ty.scalar.format().unwrap_or(Format::F32));
                forms.extend(
                    rearranged
                        .map(|other| legal::Device::new(&other.over(&probe.params), semantics)),
                );
            }
        }
        for case in all {
            let Some(device) = forms.choose(rng) else { continue };
            trial.results += 1;
            // The judge excuses the reference's bits unseen, so the contract is asked directly.
            let permitted = judge.contract.permitted(&case, semantics);
            for got in [device.run(&case, rng), judge.evaluator().evaluate(&case)] {
                for (lane, tight) in permitted.iter().enumerate() {
                    let reference = judge.evaluator().evaluate(&case);
                    let difference = judge.model.name(&case, lane, &reference, &got).0;
                    if let (Verdict::Violation, rule) =
                        judge.lane(&case, lane, got[lane], difference, tight)
                    {
                        let label = subject.label();
                        trial.failures.push(format!(
                            "{label} {semantics:?} {case:x?} gave {got:x?}: {rule:?}"
                        ));
                    }
                }
            }
        }
    })
}

/// Judges what a device that corrupts one step gives for up to `cases` of each probe and mode.
/// A failure is a plainly wrong result that is not a violation.
pub fn corruptions(seed: u64, cases: usize) -> Trial {
    in_every_mode(seed, |subject, judge, rng, trial| {
        for _ in 0..cases {
            let case = ordinary_case(&subject.probe, rng);
            let Some(got) = faulty::plainly_wrong(judge.evaluator(), &case, rng) else {
                continue;
            };
            trial.results += 1;
            let judgement = judge.judge(&case, &CaseResult::Bits(got));
            if judgement.verdict != Some(Verdict::Violation) {
                let label = subject.label();
                let mode = judge.semantics.mode;
                trial
                    .failures
                    .push(format!("{label} {mode} {case:x?} gave {got:x?}: {judgement:x?}"));
            }
        }
    })
}
