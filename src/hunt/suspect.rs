//! A program with a case on which it breaks a rule, and what that case shows of the cause.

use super::notation::operand_name;
use super::operators::Language;
use super::pattern::{Pattern, Way};
use super::program::{Arg, Program, Step};
use super::trial::{Hints, Tried};
use crate::float::{Lanes, Value};
use crate::model::Evaluator;
use crate::probe::{Case, Witness};
use crate::vocabulary::{Difference, Mode, Rule};
use crate::words::join;

#[derive(Clone, Debug)]
pub struct Suspect {
    pub pattern: Pattern,
    pub witness: Case,
    pub has_crashed: bool,
    difference: Option<Difference>,
    rule: Option<Rule>,
    pub actual: Option<Lanes>,
    /// Whether the result is what the last step was given, as if that step were not there.
    is_last_dropped: bool,
}

/// What IEEE 754 makes of one step.
fn step_value(program: &Program, at: usize, witness: &[u64], language: Language) -> Option<Value> {
    // The earlier steps have the first operands, so the start of the witness fits.
    let probe = Program { steps: program.steps[..=at].into() }.probe(language).ok()?;
    let lanes = Evaluator::ieee(&probe).evaluate(&witness[..probe.inputs().count()]);
    Some(Value { ty: program.steps[at].result, lanes })
}

impl Suspect {
    /// `None` if the program broke no rule.
    pub fn new(program: &Program, way: Way, tried: Tried, language: Language) -> Option<Self> {
        let witness = tried.witness?;
        let result = program.steps[program.steps.len() - 1].result;
        let is_nan = |bits| result.scalar.format().is_some_and(|format| format.is_nan(bits));
        let before_last = program.steps.len().checked_sub(2);
        let given = before_last.and_then(|at| step_value(program, at, &witness, language));
        let is_last_dropped = match (given, tried.actual) {
            (Some(given), Some(actual)) if given.ty == result => {
                given.bits().iter().zip(actual).all(|(&a, b)| a == b || (is_nan(a) && is_nan(b)))
            }
            _ => false,
        };
        Some(Self {
            pattern: Pattern { program: program.clone(), way },
            witness,
            has_crashed: tried.has_crashed,
            difference: tried.difference,
            rule: tried.rule,
            actual: tried.actual,
            is_last_dropped,
        })
    }

    /// The lanes that the witness gives one of the program's operands.
    fn witness_of(&self, operand: Arg) -> &[u64] {
        let program = &self.pattern.program;
        let before = program.operands().into_iter().take_while(|&own| own != operand);
        let start = before.map(|own| program.type_of(own).lanes).sum();
        &self.witness[start..][..program.type_of(operand).lanes]
    }

    /// What it takes to see it fail, for a comment in its file.
    pub fn note(&self) -> String {
        let Pattern { program, way: (variant, mode) } = &self.pattern;
        let operand = |(at, arg)| {
            let ty = program.type_of(arg);
            let lanes = self.witness_of(arg).iter().map(|&bits| ty.scalar.hex(bits));
            format!("{}={}", operand_name(at), join(lanes, ","))
        };
        let operands = program.operands().into_iter().enumerate().map(operand).collect();
        Witness { operands, variant: *variant, mode: *mode }.to_string()
    }

    /// The program as the compiler saw it: where the operands were constants, with the witness in their place.
    pub fn as_compiled(&self) -> Pattern {
        let Pattern { mut program, way } = self.pattern.clone();
        if way.0.all_constant() {
            for operand in program.operands() {
                if let &[bits] = self.witness_of(operand) {
                    program = program.with(operand, Arg::Constant(bits, program.type_of(operand)));
                }
            }
        }
        Pattern { program, way }
    }

    /// The last step on operands of its own, with the values that the witness gives it.
    pub fn last_step(&self, language: Language) -> Option<(Program, Hints)> {
        let program = &self.pattern.program;
        let last = program.steps.last()?;
        let mut hints = Hints::new();
        let mut args = vec![];
        for (place, &arg) in last.args.iter().enumerate() {
            let ty = program.type_of(arg);
            let lanes = match arg {
                Arg::Constant(bits, _) => vec![bits; ty.lanes],
                Arg::Step(at) => step_value(program, at, &self.witness, language)?.bits().into(),
                Arg::Operand(..) => self.witness_of(arg).into(),
            };
            hints.extend(lanes.into_iter().map(|bits| (ty.scalar, bits)));
            args.push(Arg::Operand(place, ty));
        }
        let alone = Program { steps: vec![Step { args, ..last.clone() }] };
        alone.is_valid(language).then_some((alone, hints))
    }

    /// Every value that the witness passes through.
    pub fn hints(&self, language: Language) -> Hints {
        let program = &self.pattern.program;
        let operands = program.operands().into_iter().map(|arg| program.type_of(arg));
        let scalars = operands.flat_map(|ty| vec![ty.scalar; ty.lanes]);
        let mut hints: Hints = scalars.zip(self.witness.iter().copied()).collect();
        let earlier = 0..program.steps.len() - 1;
        for value in earlier.map_while(|at| step_value(program, at, &self.witness, language)) {
            hints.extend(value.bits().iter().map(|&bits| (value.ty.scalar, bits)));
        }
        for arg in program.constants() {
            if let Arg::Constant(bits, ty) = arg {
                hints.push((ty.scalar, bits));
            }
        }
        // With a factor of 1, a product gives what another operator gave.
        hints.extend(
            program.floats().iter().filter_map(|ty| Some((ty.scalar, ty.scalar.format()?.one()))),
        );
        hints
    }

    /// Whether two shrunk programs go wrong in the same way, whatever their widths and flags.
    pub fn is_like(&self, other: &Self) -> bool {
        let (variant, mode) = self.pattern.way;
        let last_family =
            |own: &Self| own.pattern.program.steps.last().map(|step| step.operator().family);
        // Where every operand is a constant, the program's own tell nothing apart.
        let has_same_constants = variant.all_constant()
            || self.pattern.constant_kinds() == other.pattern.constant_kinds();
        let has_same_families = self.pattern.families() == other.pattern.families();
        if self.rule == Some(Rule::ConstError) && other.rule == self.rule {
            // A missing error has no wrong value to tell it by, and one check serves each width.
            self.pattern.widths() == other.pattern.widths()
        } else if has_same_families && self.is_last_dropped && other.is_last_dropped {
            // How the result then differs depends only on what the lost step had to do.
            true
        } else if (self.difference, variant.is_folded())
            != (other.difference, other.pattern.way.0.is_folded())
        {
            false
        } else if self.has_crashed {
            last_family(self) == last_family(other) && has_same_constants
        } else if self.difference.is_none_or(|own| own == Difference::Value) {
            // A value that is simply wrong says little of the cause, so the constants must agree as well.
            has_same_families && has_same_constants
        } else if variant.is_folded() && mode > Mode::Strict {
            // Constant folding that ignores a mode does so in many operations.
            mode == other.pattern.way.1
        } else {
            // An analysis that finds a step needless may have been misled by any operation before it.
            has_same_families
                || (self.is_last_dropped
                    && other.is_last_dropped
                    && last_family(self) == last_family(other))
        }
    }
}
