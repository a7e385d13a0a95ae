//! A program with a case on which it breaks a rule, and what that case shows of the cause.

use super::operators::Language;
use super::pattern::{Pattern, Way};
use super::program::{Arg, Program};
use super::trial::{Hints, Tried};
use crate::float::Value;
use crate::model::Evaluator;
use crate::probe::Case;
use crate::vocabulary::{Difference, Mode};

#[derive(Clone, Debug)]
pub struct Suspect {
    pub pattern: Pattern,
    pub witness: Case,
    pub has_crashed: bool,
    difference: Option<Difference>,
    /// Whether the result is what the last step was given, as if that step were not there.
    is_last_dropped: bool,
}

/// What IEEE 754 makes of each step but the last.
fn step_values(program: &Program, witness: &[u64], language: Language) -> Vec<Value> {
    let value = |last: usize| {
        // The earlier steps have the first operands, so the start of the witness fits.
        let probe = Program { steps: program.steps[..=last].into() }.probe(language).ok()?;
        let lanes = Evaluator::ieee(&probe).evaluate(&witness[..probe.inputs().count()]);
        Some(Value { ty: program.steps[last].result, lanes })
    };
    (0..program.steps.len() - 1).map_while(value).collect()
}

impl Suspect {
    /// `None` if the program broke no rule.
    pub fn new(program: &Program, way: Way, tried: Tried, language: Language) -> Option<Self> {
        let witness = tried.witness?;
        let result = program.steps[program.steps.len() - 1].result;
        let is_nan = |bits| result.scalar.format().is_some_and(|format| format.is_nan(bits));
        let is_last_dropped = match (step_values(program, &witness, language).last(), tried.actual)
        {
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
            is_last_dropped,
        })
    }

    /// Every value that the witness passes through.
    pub fn hints(&self, language: Language) -> Hints {
        let program = &self.pattern.program;
        let operands = program.operands().into_iter().map(|arg| program.type_of(arg));
        let scalars = operands.flat_map(|ty| vec![ty.scalar; ty.lanes]);
        let mut hints: Hints = scalars.zip(self.witness.iter().copied()).collect();
        for value in step_values(program, &self.witness, language) {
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
        let has_same_constants = self.pattern.constant_kinds() == other.pattern.constant_kinds();
        let has_same_families = self.pattern.families() == other.pattern.families();
        if (self.difference, variant.is_folded())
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
