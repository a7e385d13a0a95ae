//! From a program that fails to the smallest and plainest one that does.
//!
//! After its steps are cut away, its operators, types and constants are each traded for the first
//! that still fails. Programs with one cause so tend to end as the same program.

use super::operators::{FLOATS, Form, Language, constants};
use super::pattern::{Likeness, Pattern, Way};
use super::program::{Arg, Program, Step};
use super::random::retyped;
use super::trial::{Effort, Hints, Trial};
use crate::device::Device;
use crate::error::Result;
use crate::float::Type;
use crate::model::Evaluator;
use crate::probe::Case;
use crate::vocabulary::{Mode, Variant};

/// A program with a case that breaks a rule.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub pattern: Pattern,
    pub witness: Case,
    pub has_crashed: bool,
}

pub struct Shrunk {
    /// The program with no step to spare, and each plainer one after it. The last is `plainest`'s.
    pub patterns: Vec<Pattern>,
    pub plainest: Suspect,
}

pub struct Shrinker<'a> {
    pub language: Language,
    pub forms: &'a [&'static Form],
    /// Of the causes that are known. Shrinking ends as soon as it arrives at one.
    pub known: &'a [&'a Pattern],
}

/// With a step less, or with a constant, a flag or a shared operand less.
fn smaller(program: &Program) -> Vec<Program> {
    let last = program.steps.len() - 1;
    let mut all: Vec<_> = (0..last).map(|at| program.ending_at(at)).collect();
    for (at, step) in program.steps.iter().enumerate() {
        if at < last {
            let stand_ins =
                step.args.iter().copied().filter(|&arg| program.type_of(arg) == step.result);
            let known = constants(step.result.scalar)
                .into_iter()
                .take(8)
                .map(|bits| Arg::Constant(bits, step.result));
            let stand_ins = stand_ins.chain([program.fresh(step.result)]).chain(known);
            all.extend(stand_ins.map(|new| program.with(Arg::Step(at), new)));
        }
        let mut plain = program.clone();
        plain.steps[at].flag = None;
        all.push(plain);
        for (place, &arg) in step.args.iter().enumerate() {
            let mut apart = program.clone();
            apart.steps[at].args[place] = program.fresh(program.type_of(arg));
            all.push(apart);
        }
    }
    all.extend(
        program
            .constants()
            .into_iter()
            .map(|arg| program.with(arg, program.fresh(program.type_of(arg)))),
    );
    let mut unflagged = program.clone();
    unflagged.steps.iter_mut().for_each(|step| step.flag = None);
    let own = program.steps.iter().map(|step| step.result).find(|ty| ty.scalar.format().is_some());
    all.extend([unflagged, retyped(program, FLOATS[0])]);
    all.extend(
        program
            .operands()
            .first()
            .map(|&arg| program.type_of(arg))
            .into_iter()
            .chain(own)
            .map(|ty| retyped(program, Type::new(ty.scalar, 1))),
    );
    all
}

impl Shrinker<'_> {
    /// With one operator or one constant traded for an earlier one.
    fn plainer(&self, program: &Program) -> Vec<Program> {
        let mut all = vec![];
        for (at, step) in program.steps.iter().enumerate() {
            let is_last = at + 1 == program.steps.len();
            let first = step.args.iter().copied().find(|arg| matches!(arg, Arg::Step(_)));
            for form in self.forms.iter().filter(|form| {
                form.operator < step.operator && (is_last || form.result == step.result)
            }) {
                let mut other = program.clone();
                other.steps[at] = Step { flag: step.flag, ..Step::new(form, step.args.clone()) };
                all.push(other.clone());
                // A step that only passes a wrong value on can be any other, on that value or on operands alone.
                other.steps[at] = Step::new(form, vec![]);
                for (place, &ty) in form.args.iter().enumerate() {
                    let arg = first
                        .filter(|&arg| place == 0 && program.type_of(arg) == ty)
                        .unwrap_or(other.fresh(ty));
                    other.steps[at].args.push(arg);
                }
                if program.steps.len() > 1
                    && form.operator < PLAINEST_OPERATORS
                    && other.tidy().steps.len() == program.steps.len()
                {
                    all.push(other);
                }
            }
        }
        for arg in program.constants() {
            let Arg::Constant(bits, ty) = arg else { continue };
            let earlier = constants(ty.scalar).into_iter().take_while(|&own| own != bits);
            all.extend(earlier.map(|own| program.with(arg, Arg::Constant(own, ty))));
        }
        all
    }

    /// Every value that the witness passes through.
    fn hints(&self, suspect: &Suspect) -> Hints {
        let program = &suspect.pattern.program;
        let mut hints = vec![];
        let mut rest = &suspect.witness[..];
        let mut values = vec![];
        for arg in program.operands() {
            let ty = program.type_of(arg);
            let own;
            (own, rest) = rest.split_at(ty.lanes);
            hints.extend(own.iter().map(|&bits| (ty.scalar, bits)));
            values.push(own);
        }
        for last in 0..program.steps.len() - 1 {
            // The earlier steps keep their operands, so the witness still fits.
            let start = Program { steps: program.steps[..=last].into() };
            let case = start
                .operands()
                .iter()
                .zip(&values)
                .flat_map(|(_, own)| own.to_vec())
                .collect::<Vec<_>>();
            let ty = program.steps[last].result;
            if let Ok(probe) = start.probe(self.language) {
                hints.extend(
                    Evaluator::ieee(&probe).evaluate(&case)[..ty.lanes]
                        .iter()
                        .map(|&bits| (ty.scalar, bits)),
                );
            }
        }
        hints.extend(program.args().filter_map(|arg| {
            if let Arg::Constant(bits, ty) = arg { Some((ty.scalar, bits)) } else { None }
        }));
        hints
    }

    /// The first of the programs that fails as the suspect does.
    fn first_failing(
        &self,
        suspect: &Suspect,
        programs: &[Program],
        way: Way,
        device: &mut dyn Device,
    ) -> Result<Option<Suspect>> {
        let trial = Trial {
            language: self.language,
            way,
            effort: Effort::Thorough,
            hints: &self.hints(suspect),
        };
        // One crash takes a whole batch with it, and a driver compiles slowly.
        let at_once = if suspect.has_crashed {
            1
        } else if self.language == Language::Llvm {
            48
        } else {
            8
        };
        for programs in programs.chunks(at_once) {
            for (program, (_, tried)) in programs.iter().zip(trial.run(programs, device)?) {
                if let (Some(witness), true) =
                    (tried.witness, tried.has_crashed == suspect.has_crashed)
                {
                    return Ok(Some(Suspect {
                        pattern: Pattern { program: program.clone(), way },
                        witness,
                        has_crashed: tried.has_crashed,
                    }));
                }
            }
        }
        Ok(None)
    }

    fn best_of(
        &self,
        suspect: &Suspect,
        candidates: Vec<Program>,
        device: &mut dyn Device,
    ) -> Result<Option<Suspect>> {
        let Pattern { program, way } = &suspect.pattern;
        let mut candidates: Vec<_> = candidates.iter().map(Program::tidy).collect();
        candidates
            .retain(|own| own.is_valid(self.language) && own.complexity() < program.complexity());
        candidates.sort_by_cached_key(|own| (own.complexity(), own.to_string()));
        candidates.dedup();
        self.first_failing(suspect, &candidates, *way, device)
    }

    fn is_known(&self, Pattern { program, way }: &Pattern) -> bool {
        self.known.iter().any(|known| known.is_in(program, *way, Likeness::Loose))
    }

    /// `None` if the program does not fail again in a shader of its own.
    pub fn shrink(&self, suspect: &Suspect, device: &mut dyn Device) -> Result<Option<Shrunk>> {
        let Pattern { program, way: (variant, mode) } = &suspect.pattern;
        let mut ways = vec![
            (Variant::Runtime, Mode::Default),
            (Variant::Runtime, Mode::Strict),
            (Variant::Runtime, *mode),
            (*variant, Mode::Default),
            (*variant, *mode),
        ];
        ways.retain(|&(variant, own)| {
            device.info().has_variant(variant)
                && own <= *mode
                && (own != Mode::Strict || self.language == Language::Wgsl)
        });
        ways.dedup();
        let mut alone = None;
        for way in ways {
            alone = self.first_failing(suspect, std::slice::from_ref(program), way, device)?;
            if alone.is_some() {
                break;
            }
        }
        let Some(mut plainest) = alone else { return Ok(None) };
        let mut patterns = vec![];
        loop {
            while let Some(next) =
                self.best_of(&plainest, smaller(&plainest.pattern.program), device)?
            {
                plainest = next;
            }
            patterns.push(plainest.pattern.clone());
            if self.is_known(&plainest.pattern) {
                break;
            }
            // A step that is wrong by itself would make any program fail, and hide this fault.
            let mut others = self.plainer(&plainest.pattern.program);
            let singles = || self.known.iter().filter(|known| known.program.steps.len() == 1);
            others.retain(|own| {
                !singles().any(|known| known.is_in(own, plainest.pattern.way, Likeness::Loose))
            });
            match self.best_of(&plainest, others, device)? {
                Some(next) => plainest = next,
                None => break,
            }
        }
        Ok(Some(Shrunk { patterns, plainest }))
    }
}

/// The first few operators, from multiplication to `abs`, which pass on whatever they are given.
const PLAINEST_OPERATORS: usize = 5;
