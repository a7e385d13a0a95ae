//! This is WGSL's transfer function: what an instruction may give, given what its arguments may be.

use super::operation::{OperandSet, admit, apply, flush};
use super::relaxed;
use super::semantics::{Flush, Leniency, Order, Semantics};
use crate::float::{Format, Scalar};
use crate::ir::Oracle;
use crate::ir::{
    Accuracy, Category, Function, Guarantees, Instruction, Op, Opcode, Scalariser, ValueId,
};
use crate::judge::bounds::mirrored;
use crate::judge::engine::{self, Fact, PermittedLanes, Transfer, ValueFacts};
use crate::judge::rules::Standard;
use crate::judge::set::{Permitted, Set};
use crate::judge::terms::{RoundingError, Terms};
use crate::softfloat::Policy;
use crate::vocabulary::{Mode, Rule};
use std::f64::consts::{LOG2_E, TAU};

#[derive(Clone, Default)]
pub(super) struct WgslNotes {
    /// The value in IEEE arithmetic, on which inherited bounds centre.
    nominal: u64,
    /// Whether a sum could be fused with it.
    is_product: bool,
    /// The sums and products behind it, if what uses it may be rearranged with them.
    expansion: Option<Terms>,
    /// The step that computed it, before any copy.
    source: Option<ValueId>,
}

pub(super) struct WgslTransfer<'a> {
    pub case: &'a [u64],
    pub semantics: Semantics,
}

/// One instruction, with the facts of those before it.
struct Context<'a> {
    step: &'a Instruction,
    function: &'a Function,
    facts: &'a ValueFacts<WgslNotes>,
    nominal: u64,
    semantics: Semantics,
}

impl Transfer for WgslTransfer<'_> {
    type Notes = WgslNotes;

    #[inline]
    fn fact(
        &mut self,
        function: &Function,
        id: ValueId,
        facts: &ValueFacts<WgslNotes>,
    ) -> Result<Fact<WgslNotes>, Rule> {
        let step = &function[id];
        let nominal =
            step.value(&step.alu(Policy::IEEE), self.case, |arg| facts[arg].notes.nominal);
        let context =
            Context { step, function, facts, nominal, semantics: self.semantics.at(step) };
        if step.op() == Some(Op::Copy) {
            return Ok(context.copied());
        }
        let mut fact = context.fact();
        fact.notes.source = Some(id);
        match fact.permitted {
            Err(rule)
                if step.op() == Some(Op::Assume)
                    || (step.can_be_undefined() && rule == Rule::SpirvUndefined) =>
            {
                Err(rule)
            }
            _ => Ok(fact),
        }
    }
}

/// For a function whose formulas are written out.
pub fn permitted(function: &Function, case: &[u64], semantics: Semantics) -> PermittedLanes {
    let mut lanes = engine::permitted(function, &mut WgslTransfer { case, semantics });
    for (lane, &result) in lanes.iter_mut().zip(&function.results) {
        let semantics = semantics.at(&function[result]);
        let honours = semantics.honours_specials(Op::Select);
        // That is the engine's word for what is undefined.
        if matches!(lane, Err(Rule::LlvmPoison)) {
            *lane = Err(Rule::SpirvUndefined);
        } else if let Ok(set) = lane
            && let Err(rule) = admit(set, function[result].to(), honours, semantics)
        {
            *lane = Err(rule);
        }
    }
    lanes
}

/// Whether every way that the most generous reading lets a case take is defined, and ends.
pub fn is_followed(function: &Function, case: &[u64], semantics: Semantics) -> bool {
    engine::follow(function, &mut WgslTransfer { case, semantics }).is_ok()
}

/// Decides a condition only if every permitted value takes one case the same way.
struct EveryPath<'a> {
    contract: WgslTransfer<'a>,
    scalariser: Scalariser,
    facts: ValueFacts<WgslNotes>,
}

/// An oracle that leaves open each way that the most generous reading lets a case take.
pub fn every_path(case: &[u64], standard: Standard, mode: Mode) -> impl Oracle {
    let semantics =
        Semantics { order: Order::Any, ..Semantics::new(standard, mode).with(Leniency::Hull) };
    let scalariser = Scalariser::new(crate::ir::Expansion::Permitted);
    EveryPath { contract: WgslTransfer { case, semantics }, scalariser, facts: ValueFacts::new() }
}

impl Oracle for EveryPath<'_> {
    fn decide(&mut self, function: &Function, value: ValueId) -> Option<u64> {
        self.facts.extend(self.scalariser.extend(function), &mut self.contract).ok()?;
        let fact = &self.facts[self.scalariser.lanes(value)[0]];
        let (first, last) = fact.permitted.as_ref().ok()?.hull();
        let bits = function[value].to().at_rank(first);
        (first == last && bits == fact.notes.nominal).then_some(bits)
    }
}

impl Context<'_> {
    fn arg(&self, at: usize) -> &Fact<WgslNotes> {
        &self.facts[self.step.args[at]]
    }

    fn last(&self) -> &Fact<WgslNotes> {
        self.arg(self.step.args.len() - 1)
    }

    fn is_relaxed(&self) -> bool {
        self.semantics.has(Guarantees::RELAXED)
    }

    /// A compiler sees through a copy, so all that is known of the value passes it.
    fn copied(&self) -> Fact<WgslNotes> {
        let mut fact = self.arg(0).clone();
        if self.is_relaxed() {
            fact.permitted = fact.permitted.and_then(|set| relaxed::kept(&set, self.step.to()));
            fact.notes.expansion =
                fact.notes.expansion.filter(|_| fact.permitted.is_ok()).map(Terms::rounded);
        }
        fact
    }

    fn fact(&self) -> Fact<WgslNotes> {
        let is_product = match self.step.opcode {
            Opcode::Apply(op) if op.row().category.is_sign_change() => self.arg(0).notes.is_product,
            Opcode::Apply(Op::Branch) => {
                self.arg(0).notes.is_product || self.arg(1).notes.is_product
            }
            Opcode::Apply(op) => {
                matches!(op.row().category, Category::Product | Category::Quotient)
                    && !self.semantics.has(Guarantees::NO_FUSION)
            }
            Opcode::Finish(_) => self.last().notes.is_product,
            Opcode::Either => self.arg(0).notes.is_product,
            _ => false,
        };
        let (permitted, expansion) = match self.rearranged() {
            Some(Ok((set, expansion))) => (Ok(set), Some(expansion)),
            Some(Err(rule)) => (Err(rule), None),
            None => (self.permitted(), self.passed_on()),
        };
        let expansion = expansion.filter(|_| permitted.is_ok());
        Fact {
            permitted,
            notes: WgslNotes { nominal: self.nominal, is_product, expansion, source: None },
        }
    }

    /// An argument as a sum of terms. `None` if it may not be a number.
    fn expansion(&self, at: usize) -> Option<Terms> {
        let (Fact { permitted, notes: WgslNotes { expansion, .. } }, format) =
            (self.arg(at), self.step.format());
        expansion.or_else(|| {
            let mut set = permitted.clone().ok()?;
            flush(&mut set, format.into(), self.semantics.input_flush(self.step));
            Terms::factor(&set, format)
        })
    }

    fn loss(&self, op: Op) -> RoundingError {
        let format = self.step.format();
        let semantics = self.semantics;
        let precise_as = format.min(Format::F32);
        let flushes = semantics.output_flush(op, self.step) != Flush::Never;
        match semantics.order {
            // Both operands may be rounded to halves, and then the result.
            Order::Any if semantics.has_relaxed => RoundingError {
                relative: 3.0 / 1024.0,
                underflow: Format::F16.to_f64(Format::F16.min_normal()),
            },
            Order::Any => RoundingError {
                relative: 0.5f64.powi(precise_as.fraction_bits() as i32),
                underflow: format.to_f64(if flushes { format.min_normal() } else { 1 }),
            },
            _ => RoundingError { relative: 0.0, underflow: 0.0 },
        }
    }

    /// What arithmetic on numbers can give in any order, if the rules let it be rearranged.
    fn rearranged(&self) -> Option<Result<(Set, Terms), Rule>> {
        let Opcode::Apply(op) = self.step.opcode else { return None };
        let category = op.row().category;
        let format = self.step.format();
        if !category.is_arithmetic() || !self.semantics.may_rearrange(self.step) {
            return None;
        }
        let a = self.expansion(0)?;
        let b = self.expansion(1)?;
        let loss = self.loss(op);
        let whole = match category {
            Category::Sum => Some(a.plus(b)),
            Category::Difference => Some(a.plus(b.negated())),
            Category::Product => Some(a.times(b)),
            _ => b.reciprocal(format, loss).map(|reciprocal| a.times(reciprocal)),
        };
        let Some((whole, span)) = whole.and_then(|whole| Some((whole, whole.span(format, loss)?)))
        else {
            return Some(Err(Rule::Reassociation));
        };
        let mut set = Set::of(span);
        set.ignore_zero_sign();
        flush(&mut set, self.step.to(), self.semantics.output_flush(op, self.step));
        Some(Ok((set, whole)))
    }

    /// The sums and products that a step hands on as they are, or with another sign.
    fn passed_on(&self) -> Option<Terms> {
        if !self.semantics.may_rearrange(self.step) {
            return None;
        }
        match self.step.opcode {
            Opcode::Either => Some(self.arg(0).notes.expansion?.or(self.arg(1).notes.expansion?)),
            Opcode::UndefinedInSpirvIf => self.arg(0).notes.expansion,
            Opcode::Finish(op) => {
                let is_open = !self.semantics.has(Guarantees::AS_WRITTEN)
                    && self.absolute_error(op).unwrap_or(0.0) == 0.0;
                if is_open { self.last().notes.expansion } else { None }
            }
            Opcode::Apply(op) => match op.row().category {
                Category::Negation => self.arg(0).notes.expansion.map(Terms::negated),
                Category::Magnitude => self.arg(0).notes.expansion.map(Terms::absolute),
                Category::Choice | Category::Branch => {
                    let (first, last) = self.arg(2).permitted.as_ref().ok()?.hull();
                    if first == last {
                        return self.arg(first as usize).notes.expansion;
                    }
                    let is_plain_choice = op.row().category == Category::Choice
                        && self.arg(0).notes.expansion.is_none()
                        && self.arg(1).notes.expansion.is_none();
                    if is_plain_choice || self.step.to().format().is_none() {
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
        let Fact { permitted, notes: WgslNotes { expansion, .. } } = self.arg(at);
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
            Accuracy::Inherited(errors) => {
                Some(errors[usize::from(self.step.format() != Format::F16 && !self.is_relaxed())])
            }
            Accuracy::Formula => Some(0.0),
            _ => None,
        }
    }

    fn permitted(&self) -> Permitted {
        let Self { step, semantics, nominal, .. } = *self;
        let arg = |at: usize| self.arg(at).permitted.clone();
        match step.opcode {
            Opcode::Undef => Err(Rule::Undefined),
            Opcode::Input(_) | Opcode::Constant(_) | Opcode::Variable(_) => {
                let mut set = Set::point(step.to().rank(nominal));
                // Vulkan does not promise a NaN's bits even across a copy.
                if let Some(format) = step.to().format().filter(|f| f.is_nan(nominal)) {
                    set.add_nans(format);
                }
                Ok(set)
            }
            Opcode::EitherInSpirv if !semantics.in_spirv() => arg(0),
            Opcode::Either | Opcode::EitherInSpirv => Ok(arg(0)?.union(&arg(1)?)),
            Opcode::UndefinedInSpirvIf if semantics.in_spirv() && arg(1)?.contains(1) => {
                Err(Rule::SpirvBounds)
            }
            Opcode::UndefinedInSpirvIf => arg(0),
            Opcode::Finish(op) => self.finished(op),
            Opcode::Apply(Op::Branch) => match arg(2)?.hull() {
                (first, last) if first == last => arg(first as usize),
                _ => Ok(arg(0)?.union(&arg(1)?)),
            },
            Opcode::Apply(op) if op.row().category == Category::Choice => {
                let test = arg(2)?;
                let mut set = Set::default();
                for side in [0, 1] {
                    // Without the float controls even the arm that is not taken may be assumed finite.
                    if test.contains(side as i64) || !semantics.honours_specials(op) {
                        let mut arm = arg(side)?;
                        let honours = semantics.honours_specials(step.origin);
                        admit(&mut arm, step.to(), honours, semantics)?;
                        set = if test.contains(side as i64) { set.union(&arm) } else { set };
                    }
                }
                if self.is_relaxed() { relaxed::kept(&set, step.to()) } else { Ok(set) }
            }
            Opcode::Apply(op) => {
                let argument = |at| {
                    Ok(OperandSet {
                        set: self.operand(op, at)?,
                        is_product: self.arg(at).notes.is_product,
                    })
                };
                let args = || (0..step.args.len()).map(argument).collect::<Result<_, _>>();
                let mut set = apply(op, step, args()?, semantics)?;
                if self.is_relaxed() {
                    set = relaxed::computed(op, step, args()?, semantics, set)?;
                }
                if step.is_conversion() && semantics.may_fuse_conversions() {
                    Ok(set.union(&self.fused_conversions(op)?))
                } else {
                    Ok(set)
                }
            }
            _ => unreachable!(
                "the engine moves variables, and a scalarised shader has no poison or vector"
            ),
        }
    }

    /// The conversion whose result a value is, and whether its sign has changed since. The
    /// steps between change nothing else in this case, so a compiler may have dropped them.
    fn conversion_behind(&self, id: ValueId) -> Option<(&Instruction, bool)> {
        let scalar = self.function[id].to();
        let format = scalar.format()?;
        let value = self.facts[id].notes.nominal;
        let holds_it = |&arg: &ValueId| {
            self.function[arg].to() == scalar
                && format.magnitude(self.facts[arg].notes.nominal) == format.magnitude(value)
        };
        // In a loop, a value may come from a later step.
        let source = |id: ValueId| self.facts[id].notes.source.filter(|&source| source <= id);
        let mut at = source(id)?;
        while !self.function[at].is_conversion() {
            // The latest, since an operand or a constant may have the same value.
            at =
                self.function[at].args.iter().copied().filter(holds_it).filter_map(source).max()?;
        }
        Some((&self.function[at], self.facts[at].notes.nominal != value))
    }

    /// What a conversion gives if it takes the operand of an earlier one, with no rounding between.
    fn fused_conversions(&self, op: Op) -> Permitted {
        let to = self.step.to();
        let mut all = Set::default();
        let mut id = self.step.args[0];
        let mut is_negated = false;
        while let Some((inner, has_turned)) = self.conversion_behind(id) {
            id = inner.args[0];
            is_negated ^= has_turned;
            let mut set = self.facts[id].permitted.clone()?;
            let negates_first = is_negated && inner.from.format().is_some();
            if negates_first {
                set = set.negated(inner.from);
            }
            if inner.from != to {
                let direct = Instruction { from: inner.from, ..self.step.clone() };
                let args = smallvec::smallvec![OperandSet { set, is_product: false }];
                let op = if direct.has_float() { op } else { Op::ToI32 };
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
            let set = |&id: &ValueId| (self.function[id].to(), self.facts[id].permitted.as_ref());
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
                admit(&mut set, step.to(), keeps_signs, semantics).or(Err(is_open))?;
            }
        }
        flush(&mut set, step.to(), semantics.output_flush(op, step));
        Ok(set)
    }
}
