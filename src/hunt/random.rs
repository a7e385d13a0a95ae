//! Generates larger programs from a seed, and mutates others.
//!
//! Both favour what peephole rules look for: special constants, a value that is used twice,
//! negations, a select of what was compared, and flags.

use super::constants::{FEW_CONSTANTS, constants};
use super::forms::{Overload, bases};
use super::marks::Marks;
use super::program::{Arg, MOST_STEPS, Program, Step};
use crate::float::{Scalar, Type};
use crate::lang::Language;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

pub struct Generator<'a> {
    pub forms: &'a [&'static Overload],
    pub language: Language,
    pub rng: ChaCha8Rng,
}

impl Generator<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.random_range(0..100u32) < percent
    }

    fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count as u32) as usize
    }

    fn form(&mut self, fits: impl Fn(&Overload) -> bool) -> Option<&'static Overload> {
        let fitting: Vec<_> = self.forms.iter().copied().filter(|form| fits(form)).collect();
        fitting.choose_weighted(&mut self.rng, |form| form.operator().weight).ok().copied()
    }

    fn constant(&mut self, ty: Type) -> Option<Arg> {
        let mut all = constants(ty.scalar);
        if self.chance(65) {
            all.truncate(FEW_CONSTANTS);
        }
        all.choose(&mut self.rng).map(|&bits| Arg::Constant(bits, ty))
    }

    /// Something to use in the next step: more often than chance what the program already has.
    fn arg(&mut self, program: &Program, ty: Type) -> Arg {
        let steps = (0..program.steps.len()).map(Arg::Step).collect();
        let mut known = match self.below(100) {
            _ if ty.scalar == Scalar::U32 => return self.constant(ty).unwrap_or(program.fresh(ty)),
            0..26 => program.operands(),
            26..40 => steps,
            40..52 => program.constants(),
            52..78 => self.constant(ty).into_iter().collect(),
            _ => vec![],
        };
        known.retain(|&arg| program.type_of(arg) == ty);
        let operands: Vec<_> =
            program.operands().into_iter().filter(|&arg| program.type_of(arg) == ty).collect();
        // Few operands keep the cross of their classes small.
        let is_crowded = program.operands().len() >= 2 && self.chance(60);
        let other = if is_crowded { operands.choose(&mut self.rng) } else { None };
        known.choose(&mut self.rng).or(other).copied().unwrap_or(program.fresh(ty))
    }

    /// Adds a step that has `given` among its arguments, if the form has a place for it.
    fn add(&mut self, program: &mut Program, form: &Overload, given: Option<Arg>) -> Arg {
        let places: Vec<_> = (0..form.args.len())
            .filter(|&at| given.is_some_and(|arg| program.type_of(arg) == form.args[at]))
            .collect();
        let place = places.choose(&mut self.rng).copied();
        let mut args: Vec<Arg> = vec![];
        for (at, &ty) in form.args.iter().enumerate() {
            // A fresh operand must differ from those that this step has just taken.
            let mut so_far = program.clone();
            so_far
                .push(Step { result: Type::new(Scalar::U64, 1), ..Step::new(form, args.clone()) });
            args.push(given.filter(|_| place == Some(at)).unwrap_or_else(|| self.arg(&so_far, ty)));
        }
        if form.operator().signature.chooses() {
            self.relate(program, &mut args);
        }
        program.push(Step::new(form, args))
    }

    /// Makes a select's test a comparison, and mostly one of what it chooses between.
    fn relate(&mut self, program: &mut Program, args: &mut [Arg]) {
        let ty = program.type_of(args[1]);
        if let Arg::Step(test) = args[0] {
            let compared: Vec<_> = program.steps[test]
                .args
                .iter()
                .copied()
                .filter(|&arg| program.type_of(arg) == ty)
                .collect();
            for arm in &mut args[1..] {
                if !matches!(arm, Arg::Step(_)) && self.chance(70) {
                    *arm = compared.choose(&mut self.rng).copied().unwrap_or(*arm);
                }
            }
        } else if let Some(form) =
            self.form(|form| form.operator().signature.compares() && form.args[0] == ty)
        {
            let mut compared = vec![args[1], args[2]];
            if self.chance(50) {
                let at = self.below(2);
                compared[at] = self.arg(program, ty);
            }
            compared.rotate_left(self.below(2));
            args[0] = program.push(Step::new(form, compared));
        }
    }

    fn grow(&mut self, program: &mut Program) {
        let last = Arg::Step(program.steps.len() - 1);
        let ty = program.type_of(last);
        let is_strict = program.steps[0].operator().is_constrained();
        let fits = |form: &Overload| {
            let operator = form.operator();
            form.args.contains(&ty)
                && (operator.is_constrained() == is_strict || operator.is_quiet())
        };
        if let Some(form) = self.form(fits) {
            self.add(program, form, Some(last));
        }
    }

    /// Gives one of these marks to one step that can have it, or to all that can.
    fn mark(&mut self, program: &mut Program, among: Marks) {
        let possible: Vec<_> =
            program.steps.iter().map(|step| program.possible_marks(step) & among).collect();
        let choices: Vec<_> = possible
            .iter()
            .enumerate()
            .flat_map(|(at, marks)| marks.iter().map(move |mark| (at, mark)))
            .collect();
        let Some(&(only, mark)) = choices.choose(&mut self.rng) else { return };
        let is_everywhere = self.chance(30);
        for (at, step) in program.steps.iter_mut().enumerate() {
            if at == only || is_everywhere {
                step.marks |= mark & possible[at];
            }
        }
    }

    fn mark_some(&mut self, program: &mut Program) {
        let flags = Marks::FAST_MATH | Marks::WRAPPING | Marks::EXACT;
        let odds = [
            (flags, 22),
            (flags, 6),
            (Marks::BRANCH, 30),
            (Marks::promises(), 8),
            (Marks::INREG, 8),
            (Marks::KERNELS, 4),
        ];
        for (among, percent) in odds {
            if self.language.traits().states_arithmetic && self.chance(percent) {
                self.mark(program, among);
            }
        }
    }

    fn base(&mut self) -> Option<Type> {
        let all: Vec<_> = bases(self.language).collect();
        all.choose_weighted(&mut self.rng, |base| base.1).ok().map(|base| base.0)
    }

    fn finished(&self, program: Program) -> Option<Program> {
        let program = program.tidy();
        (program.steps.len() <= MOST_STEPS && program.is_valid(self.language)).then_some(program)
    }

    pub fn program(&mut self) -> Option<Program> {
        let base = self.base()?;
        let steps = [2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5][self.below(11)];
        let mut program = Program::default();
        // A second start gives a later step two computed arguments to choose from.
        for _ in 0..1 + usize::from(steps > 2 && self.chance(25)) {
            let form = self.form(|form| form.base == base)?;
            self.add(&mut program, form, None);
        }
        (program.steps.len()..steps).for_each(|_| self.grow(&mut program));
        self.mark_some(&mut program);
        self.finished(program)
    }

    pub fn mutation(&mut self, original: &Program) -> Option<Program> {
        let at = self.below(original.steps.len());
        let step = &original.steps[at];
        let place = self.below(step.args.len());
        let ty = original.type_of(step.args[place]);
        // The steps before the one that changes, which are all that it may use.
        let mut before = Program { steps: original.steps[..at].into() };
        let mut program = original.clone();
        match self.below(10) {
            0..3 => self.grow(&mut program),
            3 => self.mark_some(&mut program),
            4 | 5 => {
                let old = original.form(step, self.language)?;
                let other = self.form(|form| form.args == old.args && form.result == old.result)?;
                program.steps[at] = Step::new(other, step.args.clone());
            }
            6 => program.steps[at].args[place] = self.arg(&before, ty),
            7 => program = retyped(original, *original.numbers().first()?, self.base()?),
            _ => {
                let form = self.form(|form| form.result == ty && form.args.contains(&ty))?;
                let inserted = self.add(&mut before, form, Some(step.args[place]));
                let shift = before.steps.len() - at;
                program = original.map_args(|arg| match arg {
                    Arg::Step(step) if step >= at => Arg::Step(step + shift),
                    _ => arg,
                });
                program.steps[at].args[place] = inserted;
                program.steps.splice(..at, before.steps);
            }
        }
        self.finished(program)
    }
}

/// The program with `to` in place of the type `from`. Its constants keep their place among the special ones.
pub fn retyped(program: &Program, from: Type, to: Type) -> Program {
    let change = |ty: Type| match ty {
        _ if ty == from => to,
        Type { scalar: Scalar::U32, .. } => ty,
        Type { scalar, lanes } => {
            Type::new(scalar, if lanes == from.lanes { to.lanes } else { lanes })
        }
    };
    let mut changed = program.map_args(|arg| match arg {
        Arg::Operand(at, ty) => Arg::Operand(at, change(ty)),
        Arg::Constant(bits, ty) if ty == from => {
            let place = constants(from.scalar).iter().position(|&known| known == bits);
            let nearest = match (from.scalar.format(), to.scalar.format()) {
                (Some(old), Some(new)) => new.nearest(old.to_f64(bits)),
                _ => bits & to.scalar.mask(),
            };
            let alike = place.and_then(|at| constants(to.scalar).get(at).copied());
            Arg::Constant(alike.unwrap_or(nearest), to)
        }
        Arg::Constant(bits, ty) => Arg::Constant(bits, change(ty)),
        Arg::Step(_) => arg,
    });
    changed.steps.iter_mut().for_each(|step| step.result = change(step.result));
    changed
}
