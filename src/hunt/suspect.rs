//! A suspect is a program with a case on which it breaks a rule. This says what that case shows.

use super::marks::Marks;
use super::notation::operand_name;
use super::pattern::Pattern;
use super::program::{Arg, Program, Step};
use crate::eval::Evaluator;
use crate::float::{Lanes, Scalar, Value};
use crate::ir::Case;
use crate::lang::Language;
use crate::probe::Witness;
use crate::report::Harm;
use crate::vocabulary::{Difference, Mode, Rule, Variant};
use crate::words::join;

/// Values on which a program like these has failed.
pub type Hints = Vec<(Scalar, u64)>;

#[derive(Clone, Debug)]
pub struct Suspect {
    pub pattern: Pattern,
    pub language: Language,
    pub witness: Case,
    pub has_crashed: bool,
    /// What the compiler said as it crashed, if that tells one crash from another.
    pub last_words: Option<String>,
    /// How its result differs from the reference.
    pub difference: Option<Difference>,
    pub rule: Option<Rule>,
    pub actual: Option<Lanes>,
}

/// A compiler's own words on a crash, without the numbers of its values.
pub fn last_words(note: &str) -> Option<String> {
    let said = note.split_once("LLVM ERROR: ").or(note.split_once("Assertion"))?.1;
    let (result, instruction) = said.split_once(" = ").unwrap_or((said, ""));
    let is_plain = |word: &&str| !word.starts_with(['%', 't']) || !word.contains(':');
    let ty = result.rsplit_once('(').map_or("", |(_, ty)| ty);
    let words = result.split(' ').filter(is_plain).chain([ty]).chain(instruction.split(' ').next());
    Some(join(words, " "))
}

impl Suspect {
    /// What IEEE 754 makes of one step.
    fn step_value(&self, at: usize) -> Option<Value> {
        let steps = &self.pattern.program.steps;
        // The earlier steps have the first operands, so the start of the witness fits.
        let mut start = Program { steps: steps[..=at].into() };
        start.steps.iter_mut().for_each(|step| step.marks &= !(Marks::KERNELS | Marks::BRANCH));
        let probe = start.probe(self.language).ok()?;
        let lanes = Evaluator::ieee(&probe).evaluate(&self.witness[..probe.inputs().count()]);
        Some(Value { ty: steps[at].result, lanes })
    }

    /// Whether the result is what the last step was given, as if that step were not there.
    fn is_last_dropped(&self) -> bool {
        let steps = &self.pattern.program.steps;
        let ([.., before, last], Some(actual)) = (&steps[..], self.actual) else { return false };
        let is_nan = |bits| last.result.scalar.is_nan(bits);
        let is_same = |(&a, b): (&u64, u64)| a == b || (is_nan(a) && is_nan(b));
        let is_actual = |given: Value| given.bits().iter().zip(actual).all(is_same);
        before.result == last.result && self.step_value(steps.len() - 2).is_some_and(is_actual)
    }

    /// The lanes that the witness gives one of the program's operands.
    fn witness_of(&self, operand: Arg) -> &[u64] {
        let program = &self.pattern.program;
        let before = program.operands().into_iter().take_while(|&arg| arg != operand);
        let start = before.map(|arg| program.type_of(arg).lanes).sum();
        &self.witness[start..][..program.type_of(operand).lanes]
    }

    /// What it takes to see it fail, for a comment in its file.
    pub fn note(&self) -> String {
        let Pattern { program, setup: (variant, mode) } = &self.pattern;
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
        let Pattern { mut program, setup } = self.pattern.clone();
        if setup.0.all_constant() {
            for operand in program.operands() {
                if let &[bits] = self.witness_of(operand) {
                    program = program.with(operand, Arg::Constant(bits, program.type_of(operand)));
                }
            }
        }
        Pattern { program, setup }
    }

    /// The last step on operands of its own, with the values that the witness gives it.
    pub fn last_step(&self) -> Option<(Program, Hints)> {
        let program = &self.pattern.program;
        let last = program.steps.last()?;
        let mut hints = Hints::new();
        let mut args = vec![];
        for (place, &arg) in last.args.iter().enumerate() {
            let ty = program.type_of(arg);
            let lanes = match arg {
                Arg::Constant(bits, _) => vec![bits; ty.lanes],
                Arg::Step(at) => self.step_value(at)?.bits().into(),
                Arg::Operand(..) => self.witness_of(arg).into(),
            };
            hints.extend(lanes.into_iter().map(|bits| (ty.scalar, bits)));
            args.push(Arg::Operand(place, ty));
        }
        let alone = Program { steps: vec![Step { args, ..last.clone() }] };
        alone.is_valid(self.language).then_some((alone, hints))
    }

    /// Every value that the witness passes through.
    pub fn hints(&self) -> Hints {
        let program = &self.pattern.program;
        let operands = program.operands().into_iter().map(|arg| program.type_of(arg));
        let scalars = operands.flat_map(|ty| vec![ty.scalar; ty.lanes]);
        let mut hints: Hints = scalars.zip(self.witness.iter().copied()).collect();
        let earlier = 0..program.steps.len() - 1;
        for value in earlier.map_while(|at| self.step_value(at)) {
            hints.extend(value.bits().iter().map(|&bits| (value.ty.scalar, bits)));
        }
        for arg in program.constants() {
            if let Arg::Constant(bits, ty) = arg {
                hints.push((ty.scalar, bits));
            }
        }
        // With a factor of 1, a product gives what another operator gave.
        hints.extend(
            program.numbers().iter().filter_map(|ty| Some((ty.scalar, ty.scalar.format()?.one()))),
        );
        hints
    }

    pub fn harm(&self) -> Harm {
        let is_special = |&(scalar, bits): &(Scalar, u64)| {
            scalar.format().is_some_and(|format| !format.is_normal(bits) && !format.is_zero(bits))
        };
        let result = self.step_value(self.pattern.program.steps.len() - 1);
        let results = result
            .iter()
            .flat_map(|value| value.bits().iter().map(|&bits| (value.ty.scalar, bits)));
        match self.difference {
            _ if self.has_crashed => Harm::Crash,
            Some(Difference::ZeroSign) => Harm::ZeroSign,
            _ if self.hints().into_iter().chain(results).any(|value| is_special(&value)) => {
                Harm::Special
            }
            Some(Difference::Rounding | Difference::Contraction) => Harm::LastBits,
            _ => Harm::WrongValue,
        }
    }

    /// Among faults of one harm and size, those that more programs meet come first.
    pub fn rarity(&self) -> u64 {
        let Pattern { program, setup } = &self.pattern;
        let [_, lanes_and_marks, constants, widths, ..] = program.complexity();
        let is_plain_setup = setup.0 == Variant::Runtime && setup.1 <= Mode::Strict;
        let large_operands = self.witness.iter().filter(|&&bits| bits.count_ones() > 8).count();
        (lanes_and_marks
            + constants
            + widths
            + large_operands
            + usize::from(!is_plain_setup)
            + 2 * usize::from(self.actual.is_none())) as u64
    }

    /// Whether two shrunk programs go wrong in the same way, whatever their widths and flags.
    pub fn is_like(&self, other: &Self) -> bool {
        let (variant, mode) = self.pattern.setup;
        let last_family = |suspect: &Self| {
            suspect.pattern.program.steps.last().map(|step| step.operator().family)
        };
        // Where every operand is a constant, the program's own tell nothing apart.
        let has_same_constants = variant.all_constant()
            || self.pattern.constant_kinds() == other.pattern.constant_kinds();
        let has_same_families = self.pattern.families() == other.pattern.families();
        let both_drop_last = || self.is_last_dropped() && other.is_last_dropped();
        if self.rule == Some(Rule::ConstError) && other.rule == self.rule {
            // A missing error has no wrong value to tell it by, and one check serves each width.
            self.pattern.widths() == other.pattern.widths()
        } else if has_same_families && both_drop_last() {
            // How the result then differs depends only on what the lost step had to do.
            true
        } else if (self.difference, variant.is_folded())
            != (other.difference, other.pattern.setup.0.is_folded())
        {
            false
        } else if self.last_words.is_some() && other.last_words.is_some() {
            self.last_words == other.last_words
        } else if self.has_crashed {
            last_family(self) == last_family(other) && has_same_constants
        } else if self.difference.is_none_or(|difference| difference == Difference::Value) {
            // A value that is simply wrong says little of the cause, so the constants must agree as well.
            has_same_families && has_same_constants
        } else if variant.is_folded() && mode > Mode::Strict {
            // Constant folding that ignores a mode does so in many operations.
            mode == other.pattern.setup.1
        } else {
            // An analysis that finds a step needless may have been misled by any operation before it.
            has_same_families || (last_family(self) == last_family(other) && both_drop_last())
        }
    }
}
