//! Finds a shrunk program inside a larger one, and names what shrunk programs have in common.

use super::program::{Arg, Program, Step};
use crate::float::{Kind, Type};
use crate::run::Setup;
use crate::vocabulary::{Mode, Variant};
use crate::words::join;
use itertools::chain;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub program: Program,
    pub setup: Setup,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    /// The same operators, types and constants. Such a program is not worth running.
    Exact,
    /// Operators of the same families, and constants of the same kinds. If such a program fails, it
    /// is taken to fail for the same cause.
    Loose,
}

fn kind(bits: u64, ty: Type) -> &'static str {
    match ty.scalar.format().map(|format| Kind::of(format, bits)) {
        None | Some(Kind::Normal) => "constant",
        Some(kind) => kind.into(),
    }
}

struct Matcher<'a> {
    pattern: &'a Program,
    program: &'a Program,
    likeness: Likeness,
}

/// What each of the pattern's operands and steps has been found to be.
type Bindings = Vec<(Arg, Arg)>;

impl Matcher<'_> {
    fn arg(&self, wanted: Arg, found: Arg, bindings: &mut Bindings) -> bool {
        if let Some(&(_, bound)) = bindings.iter().find(|(bound_arg, _)| *bound_arg == wanted) {
            return bound == found;
        }
        let is_exact = self.likeness == Likeness::Exact;
        let matches = match (wanted, found) {
            (Arg::Constant(..), _) if is_exact => return wanted == found,
            (Arg::Constant(a, ty), Arg::Constant(b, other)) => {
                return kind(a, ty) == kind(b, other);
            }
            // With a constant there, the compiler may take another course.
            (Arg::Operand(..), Arg::Constant(..)) => !is_exact,
            (Arg::Operand(..), _) => true,
            (Arg::Step(step), Arg::Step(other)) => {
                self.step(&self.pattern.steps[step], &self.program.steps[other], bindings)
            }
            _ => false,
        };
        bindings.push((wanted, found));
        matches
    }

    fn step(&self, wanted: &Step, found: &Step, bindings: &mut Bindings) -> bool {
        let is_alike = match self.likeness {
            Likeness::Exact => {
                let types =
                    [self.pattern.type_of(wanted.args[0]), self.program.type_of(found.args[0])];
                (wanted.operator, wanted.result, wanted.marks)
                    == (found.operator, found.result, found.marks)
                    && types[0] == types[1]
            }
            Likeness::Loose => {
                // A fault that needs another width than f32 says nothing of the others.
                let fits = |wanted: Type, found: Type| {
                    (wanted.scalar.width() == 32 || wanted.scalar == found.scalar)
                        && wanted.lanes <= found.lanes
                };
                let is_wide_enough = fits(wanted.result, found.result)
                    && fits(
                        self.pattern.type_of(wanted.args[0]),
                        self.program.type_of(found.args[0]),
                    );
                wanted.operator().family == found.operator().family
                    && is_wide_enough
                    && found.marks.contains(wanted.marks)
            }
        };
        if !is_alike || wanted.args.len() != found.args.len() {
            return false;
        }
        let count = wanted.args.len();
        let swaps = self.likeness == Likeness::Loose
            && count > 1
            && !matches!(
                wanted.operator().family,
                "sub" | "div" | "rem" | "ldexp" | "shift" | "int-div"
            );
        let first = usize::from(wanted.operator().signature.chooses());
        let before = bindings.len();
        (0..if swaps { count - first } else { 1 }).any(|turn| {
            bindings.truncate(before);
            let place = |at: usize| {
                if at < first { at } else { first + (at - first + turn) % (count - first) }
            };
            (0..count).all(|at| self.arg(wanted.args[at], found.args[place(at)], bindings))
        })
    }
}

impl Pattern {
    /// Whether some step of the program is this one's result.
    pub fn is_in(&self, program: &Program, (variant, mode): Setup, likeness: Likeness) -> bool {
        let (own_variant, own_mode) = self.setup;
        // What goes wrong at run time, and with no control on subnormals or rounding, goes wrong in the other ways too.
        let is_same_setup = match likeness {
            Likeness::Exact => {
                own_variant == variant
                    && (own_mode == mode || own_mode <= Mode::Strict && mode > Mode::Strict)
            }
            Likeness::Loose => {
                [Variant::Runtime, variant].contains(&own_variant)
                    && (own_mode <= Mode::Strict || own_mode == mode)
            }
        };
        let matcher = Matcher { pattern: &self.program, program, likeness };
        let root = &self.program.steps[self.program.steps.len() - 1];
        is_same_setup && program.steps.iter().any(|step| matcher.step(root, step, &mut vec![]))
    }

    pub fn families(&self) -> BTreeSet<&'static str> {
        self.program.steps.iter().map(|step| step.operator().family).collect()
    }

    pub fn constant_kinds(&self) -> BTreeSet<&'static str> {
        let constant =
            |arg| if let Arg::Constant(bits, ty) = arg { Some(kind(bits, ty)) } else { None };
        self.program.args().filter_map(constant).collect()
    }

    /// Its types that are not of 32 bits.
    pub fn widths(&self) -> BTreeSet<&'static str> {
        let others = self.program.types().filter(|ty| ty.scalar.width() != 32);
        others.map(|ty| ty.scalar.into()).collect()
    }

    /// The id of its cause, such as `compare-select-zero`: its families, then whatever else it needs.
    pub fn cause(&self) -> String {
        let Self { program, setup: (variant, mode) } = self;
        let marks: BTreeSet<_> = program.marks().names().collect();
        let lanes = program
            .types()
            .map(|ty| ty.lanes)
            .max()
            .filter(|&lanes| lanes > 2)
            .map(|lanes| format!("x{lanes}"));
        let setup = [
            (*variant != Variant::Runtime)
                .then(|| if variant.is_folded() { "folded" } else { variant.into() }),
            (*mode > Mode::Strict).then(|| mode.into()),
        ];
        let parts = chain!(
            self.families(),
            self.constant_kinds(),
            marks.iter().map(String::as_str),
            self.widths(),
            lanes.as_deref()
        );
        join(parts.chain(setup.into_iter().flatten()), "-")
    }
}
