//! The set of results that a specification permits, followed step by step through a probe.

use super::bounds::mirrored;
use super::expansion::{Expansion, Loss};
use super::operation::{Argument, admit, apply, flush};
use super::semantics::{Flush, Leniency, Order, Semantics, Standard};
use super::set::{Permitted, Set};
use crate::float::{Format, Scalar};
use crate::probe::{
    Accuracy, Builder, Nature, Node, Op, Oracle, Probe, Program, Purpose, Step, StepKind,
};
use crate::vocabulary::{Mode, Rule};
use smallvec::SmallVec;
use std::f64::consts::{LOG2_E, TAU};

pub struct Contract {
    program: Program,
}

struct Register {
    permitted: Permitted,
    /// The value in IEEE arithmetic, on which inherited bounds centre.
    nominal: u64,
    /// Whether a sum could be fused with it.
    is_product: bool,
    /// The sums and products behind it, if what uses it may be rearranged with them.
    expansion: Option<Expansion>,
}

/// One step, with the registers of those before it.
struct Context<'a> {
    step: &'a Step,
    steps: &'a [Step],
    registers: &'a [Register],
    nominal: u64,
    semantics: Semantics,
}

type Registers = SmallVec<[Register; 4]>;

/// Gives each step a register that has none yet.
#[inline]
fn advance(registers: &mut Registers, steps: &[Step], case: &[u64], semantics: Semantics) {
    for step in &steps[registers.len()..] {
        let nominal = step.nominal(case, |reg| registers[reg].nominal);
        registers.push(Context { step, steps, registers, nominal, semantics }.register());
    }
}

/// Decides a condition only if every permitted value takes one case the same way.
pub struct Ways<'a> {
    case: &'a [u64],
    semantics: Semantics,
    builder: Builder,
    registers: Registers,
}

impl<'a> Ways<'a> {
    pub fn new(probe: &Probe, case: &'a [u64], semantics: Semantics) -> Self {
        let builder = Builder::new(&probe.params, purpose(semantics.standard));
        Self { case, semantics, builder, registers: Registers::new() }
    }
}

impl Oracle for Ways<'_> {
    fn decide(&mut self, nodes: &[Node], node: usize) -> Option<u64> {
        advance(&mut self.registers, self.builder.extend(nodes), self.case, self.semantics);
        let register = &self.registers[self.builder.lanes(node)[0]];
        let (first, last) = register.permitted.as_ref().ok()?.hull();
        let bits = nodes[node].ty.scalar.at_rank(first);
        (first == last && bits == register.nominal).then_some(bits)
    }
}

/// LLVM is given the reference's own steps, so it has no formulas to inherit from.
fn purpose(standard: Standard) -> Purpose {
    if standard == Standard::Llvm { Purpose::Reference } else { Purpose::Contract }
}

impl Contract {
    pub fn new(probe: &Probe, standard: Standard) -> Self {
        Self { program: Program::new(probe, purpose(standard)) }
    }

    /// The permitted values of each lane of the result.
    pub fn permitted(&self, case: &[u64], semantics: Semantics) -> SmallVec<[Permitted; 1]> {
        let mut registers = Registers::with_capacity(self.program.steps.len());
        advance(&mut registers, &self.program.steps, case, semantics);
        let lane = |&reg: &usize| {
            let mut set = registers[reg].permitted.clone()?;
            admit(
                &mut set,
                self.program.steps[reg].to,
                semantics.honours_specials(Op::Select),
                semantics,
            )?;
            Ok(set)
        };
        self.program.results.iter().map(lane).collect()
    }
}

impl Context<'_> {
    fn arg(&self, at: usize) -> &Register {
        &self.registers[self.step.args[at]]
    }

    fn last(&self) -> &Register {
        self.arg(self.step.args.len() - 1)
    }

    fn register(&self) -> Register {
        let is_product = match self.step.kind {
            StepKind::Apply(op) if op.row().nature.is_sign_change() => self.arg(0).is_product,
            StepKind::Apply(Op::Branch) => self.arg(0).is_product || self.arg(1).is_product,
            StepKind::Apply(op) => matches!(op.row().nature, Nature::Product | Nature::Quotient),
            StepKind::Finish(_) => self.last().is_product,
            StepKind::Either => self.arg(0).is_product,
            _ => false,
        };
        let (permitted, expansion) = match self.rearranged() {
            Some(Ok((set, expansion))) => (Ok(set), Some(expansion)),
            Some(Err(rule)) => (Err(rule), None),
            None => (self.permitted(), self.passed_on()),
        };
        // LLVM is given no flag that lets it reassociate.
        let expansion =
            if self.semantics.is_llvm() || permitted.is_err() { None } else { expansion };
        Register { permitted, nominal: self.nominal, is_product, expansion }
    }

    /// An argument as a sum of terms. `None` if it may not be a number.
    fn expansion(&self, at: usize) -> Option<Expansion> {
        let (Register { permitted, expansion, .. }, format) = (self.arg(at), self.step.format());
        expansion.or_else(|| {
            let mut set = permitted.clone().ok()?;
            flush(&mut set, format.into(), self.semantics.input_flush(Op::Mul, self.step));
            Expansion::factor(&set, format)
        })
    }

    fn loss(&self, op: Op) -> Loss {
        let format = self.step.format();
        let semantics = self.semantics;
        let precise_as = if semantics.is_llvm() { format } else { format.min(Format::F32) };
        let flushes = semantics.output_flush(op, self.step) != Flush::Never;
        match semantics.order {
            Order::Any => Loss {
                relative: 0.5f64.powi(precise_as.fraction_bits() as i32),
                underflow: format.to_f64(if flushes { format.min_normal() } else { 1 }),
            },
            _ => Loss { relative: 0.0, underflow: 0.0 },
        }
    }

    /// What arithmetic on numbers can give in any order, if the rules let it be rearranged.
    fn rearranged(&self) -> Option<Result<(Set, Expansion), Rule>> {
        let StepKind::Apply(op) = self.step.kind else { return None };
        let nature = op.row().nature;
        let format = self.step.format();
        if !nature.is_arithmetic() || !self.semantics.may_rearrange(self.step) {
            return None;
        }
        let a = self.expansion(0)?;
        let b = self.expansion(1)?;
        let loss = self.loss(op);
        let whole = match nature {
            Nature::Sum => Some(a.plus(b)),
            Nature::Difference => Some(a.plus(b.negated())),
            Nature::Product => Some(a.times(b)),
            _ => b.reciprocal(format, loss).map(|reciprocal| a.times(reciprocal)),
        };
        let Some((whole, span)) = whole.and_then(|whole| Some((whole, whole.span(format, loss)?)))
        else {
            return Some(Err(Rule::Reassociation));
        };
        // Fusion, which is all that LLVM may do to these, needs only their neighbours.
        if self.semantics.is_llvm() && nature != Nature::Quotient {
            return None;
        }
        let mut set = Set::of(span);
        set.ignore_zero_sign();
        flush(&mut set, self.step.to, self.semantics.output_flush(op, self.step));
        Some(Ok((set, whole)))
    }

    /// The sums and products that a step hands on as they are, or with another sign.
    fn passed_on(&self) -> Option<Expansion> {
        if !self.semantics.may_rearrange(self.step) {
            return None;
        }
        match self.step.kind {
            StepKind::Either => Some(self.arg(0).expansion?.or(self.arg(1).expansion?)),
            StepKind::UndefinedInSpirvIf => self.arg(0).expansion,
            StepKind::Finish(op) => {
                let is_open = self.semantics.mode == Mode::Default
                    && self.absolute_error(op).unwrap_or(0.0) == 0.0;
                if is_open { self.last().expansion } else { None }
            }
            StepKind::Apply(op) => match op.row().nature {
                Nature::Negation => self.arg(0).expansion.map(Expansion::negated),
                Nature::Magnitude => self.arg(0).expansion.map(Expansion::absolute),
                Nature::Choice | Nature::Branch => {
                    let (first, last) = self.arg(2).permitted.as_ref().ok()?.hull();
                    if first == last {
                        return self.arg(first as usize).expansion;
                    }
                    let is_plain_choice = op.row().nature == Nature::Choice
                        && self.arg(0).expansion.is_none()
                        && self.arg(1).expansion.is_none();
                    if is_plain_choice || self.step.to.format().is_none() {
                        return None;
                    }
                    Some(self.expansion(0)?.or(self.expansion(1)?))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The values of an argument. Devices compute `exp` in base 2 and a wave in turns, and the factor
    /// that this takes may be moved into the sums and products of the operand.
    fn operand(&self, op: Op, at: usize) -> Permitted {
        let Register { permitted, expansion, .. } = self.arg(at);
        let scale = match op {
            Op::Exp => LOG2_E,
            Op::Sin | Op::Cos => TAU,
            _ => return permitted.clone(),
        };
        match expansion {
            Some(expansion) if self.semantics.may_rearrange(self.step) => {
                let span =
                    expansion.with_hidden_scale(scale).span(self.step.format(), self.loss(Op::Mul));
                Ok(permitted.clone()?.union(&Set::of(span.ok_or(Rule::Reassociation)?)))
            }
            _ => permitted.clone(),
        }
    }

    /// For an operation that inherits its accuracy, the error that it is allowed in any case.
    fn absolute_error(&self, op: Op) -> Option<f64> {
        match op.row().accuracy {
            Accuracy::Inherited(_, errors) => {
                Some(errors[usize::from(self.step.format() != Format::F16)])
            }
            Accuracy::Formula => Some(0.0),
            _ => None,
        }
    }

    fn permitted(&self) -> Permitted {
        let Self { step, semantics, nominal, .. } = *self;
        let arg = |at: usize| self.arg(at).permitted.clone();
        match step.kind {
            StepKind::Input(_) | StepKind::Constant(_) => {
                let mut set = Set::point(step.to.rank(nominal));
                // Vulkan does not promise a NaN's bits even across a copy.
                if let Some(format) =
                    step.to.format().filter(|f| f.is_nan(nominal) && !semantics.is_llvm())
                {
                    set.add_nans(format);
                }
                Ok(set)
            }
            StepKind::EitherInSpirv if !semantics.in_spirv() => arg(0),
            StepKind::Either | StepKind::EitherInSpirv => Ok(arg(0)?.union(&arg(1)?)),
            StepKind::UndefinedInSpirvIf if semantics.in_spirv() && arg(1)?.contains(1) => {
                Err(Rule::SpirvBounds)
            }
            StepKind::UndefinedInSpirvIf => arg(0),
            StepKind::Finish(op) => self.finished(op),
            StepKind::Apply(Op::Branch) => match arg(2)?.hull() {
                (first, last) if first == last => arg(first as usize),
                _ => Ok(arg(0)?.union(&arg(1)?)),
            },
            StepKind::Apply(op) if op.row().nature == Nature::Choice => {
                let test = arg(2)?;
                let mut set = Set::default();
                for side in [0, 1] {
                    // Without the float controls even the arm that is not taken may be assumed finite.
                    if test.contains(side as i64) || !semantics.honours_specials(op) {
                        let mut arm = arg(side)?;
                        admit(
                            &mut arm,
                            step.to,
                            semantics.honours_specials(step.origin),
                            semantics,
                        )?;
                        set = if test.contains(side as i64) { set.union(&arm) } else { set };
                    }
                }
                Ok(set)
            }
            StepKind::Apply(op) => {
                let argument = |at| {
                    Ok(Argument { set: self.operand(op, at)?, is_product: self.arg(at).is_product })
                };
                let args = (0..step.args.len()).map(argument).collect::<Result<_, _>>()?;
                let set = apply(op, step, args, semantics)?;
                if step.is_conversion() && semantics.may_fuse_conversions() {
                    Ok(set.union(&self.fused_conversions(op)?))
                } else {
                    Ok(set)
                }
            }
        }
    }

    /// The conversion whose result a register holds, and whether its sign has changed since. The
    /// steps between change nothing else in this case, so a compiler may have dropped them.
    fn conversion_behind(&self, reg: usize) -> Option<(&Step, bool)> {
        let scalar = self.steps[reg].to;
        let format = scalar.format()?;
        let value = self.registers[reg].nominal;
        let holds_it = |&arg: &usize| {
            self.steps[arg].to == scalar
                && format.magnitude(self.registers[arg].nominal) == format.magnitude(value)
        };
        let mut at = reg;
        while !self.steps[at].is_conversion() {
            // The latest, since an operand or a constant may have the same value.
            at = self.steps[at].args.iter().copied().filter(holds_it).max()?;
        }
        Some((&self.steps[at], self.registers[at].nominal != value))
    }

    /// What a conversion gives if it takes the operand of an earlier one, with no rounding between.
    fn fused_conversions(&self, op: Op) -> Permitted {
        let to = self.step.to;
        let mut all = Set::default();
        let mut reg = self.step.args[0];
        let mut is_negated = false;
        while let Some((inner, has_turned)) = self.conversion_behind(reg) {
            reg = inner.args[0];
            is_negated ^= has_turned;
            let mut set = self.registers[reg].permitted.clone()?;
            let negates_first = is_negated && inner.from.format().is_some();
            if negates_first {
                set = set.negated(inner.from);
            }
            if inner.from != to {
                let direct = Step { from: inner.from, ..self.step.clone() };
                let args = smallvec::smallvec![Argument { set, is_product: false }];
                set = apply(op, &direct, args, self.semantics)?;
            }
            if !is_negated || negates_first {
                all = all.union(&set);
            } else if to.format().is_some() || to == Scalar::I32 {
                all = all.union(&set.negated(to));
            }
        }
        Ok(all)
    }

    /// Whether a builtin's result follows from its operands' values in IEEE arithmetic: one of
    /// them is surely a NaN, or none can be anything else.
    fn has_sure_operands(&self) -> bool {
        let operands = &self.step.args[..self.step.args.len() - 1];
        let sets = || {
            let set = |&reg: &usize| (self.steps[reg].to, self.registers[reg].permitted.as_ref());
            operands.iter().map(set).filter_map(|(scalar, set)| Some((scalar, set.ok()?)))
        };
        let is_nan = |(scalar, set): (Scalar, &Set)| {
            scalar.format().is_some_and(|format| !set.has_magnitude(0, format.infinity()))
        };
        sets().any(is_nan) || sets().all(|(_, set)| set.hull().0 == set.hull().1)
    }

    /// From what an operation's formula can give to what the operation may.
    fn finished(&self, op: Op) -> Permitted {
        let Self { step, semantics, nominal, .. } = *self;
        let mut set = self.last().permitted.clone()?;
        let format = step.format();
        if let Some(absolute) = self.absolute_error(op) {
            let honours = semantics.honours_specials(op);
            if honours && !set.has_number(format) && !format.is_finite(nominal) {
                if !self.has_sure_operands() {
                    return Err(Rule::OutsideDomain);
                }
                // No inherited error can make a number of a special value.
                set.insert((format.rank(nominal), format.rank(nominal)));
            } else {
                let is_open = if honours { Rule::OutsideDomain } else { Rule::FiniteMath };
                if !set.is_finite(format) || !format.is_finite(nominal) {
                    return Err(is_open);
                }
                set =
                    mirrored(set, format, nominal, absolute, semantics.leniency == Leniency::Hull);
                // A formula's terms may be added to a zero of either sign.
                let keeps_signs = honours && matches!(op.row().accuracy, Accuracy::Inherited(..));
                admit(&mut set, step.to, keeps_signs, semantics).or(Err(is_open))?;
            }
        }
        flush(&mut set, step.to, semantics.output_flush(op, step));
        Ok(set)
    }
}
