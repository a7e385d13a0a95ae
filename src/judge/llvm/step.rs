//! What LLVM permits of one step: its flags, its accuracy, and the function's denormal modes.

use super::exact::{Precision, converted};
use crate::float::{Format, Rounding};
use crate::judge::expansion::{Expansion, Loss};
use crate::judge::set::{Permitted, Set};
use crate::llvm::{Denormals, Environment, Flags, Instruction, Kind, Operation, Reg, Step};
use crate::softfloat::MinMaxNan;
use crate::vocabulary::Rule;
use smallvec::SmallVec;

/// What is known of one register.
#[derive(Clone)]
pub struct Known {
    pub permitted: Permitted,
    /// Under `contract`, its value before it was rounded, as a set of f64.
    unrounded: Option<Permitted>,
    /// In a function with `reassoc`, the sums and products behind it. `None` within, if they have no bound.
    expansion: Option<Option<Expansion>>,
}

impl Known {
    pub fn of(permitted: Permitted) -> Self {
        Self { permitted, unrounded: None, expansion: None }
    }
}

pub struct Reading<'a> {
    pub environment: Environment,
    pub reassociates: bool,
    /// Whether a NaN whose bits are not fixed has become an integer.
    pub has_nan_bits: bool,
    /// Whether a step with no error bound is still taken to be near its true value.
    pub expects_near: bool,
    /// The registers of each `canonicalize` that may be dropped.
    pub droppable: &'a [Reg],
}

type Sets = SmallVec<[Set; 3]>;

const ZEROS: (i64, i64) = (-1, 0);

/// Applies `nnan`, `ninf` and `nsz` to what enters or leaves a step.
fn admit(step: &Step, kind: Kind, mut set: Set) -> Permitted {
    let Some(format) = kind.format() else { return Ok(set) };
    let has_infinity = set.has_magnitude(format.infinity(), format.infinity());
    if (step.flags.contains(Flags::NNAN) && set.has_nan(format))
        || (step.flags.contains(Flags::NINF) && has_infinity)
    {
        return Err(Rule::LlvmPoison);
    } else if step.flags.contains(Flags::NSZ) {
        set.ignore_zero_sign();
    }
    Ok(set)
}

fn flush(set: &mut Set, format: Format, mode: Denormals, is_required: bool) {
    if mode == Denormals::Ieee || !set.has_subnormal(format) {
        return;
    }
    let last = format.min_normal() as i64 - 1;
    let has_positive = set.meets((1, last));
    let has_negative = set.meets((!last, !1));
    // AMD's chips have no mode that drops the sign, so `positive-zero` is read as either.
    let low = if has_negative { -1 } else { 0 };
    let high = if has_positive || mode != Denormals::PreserveSign { 0 } else { -1 };
    set.insert((low, high));
    if is_required && mode.flushes() {
        set.drop_subnormals(format);
    }
}

fn is_arithmetic(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, Add | Sub | Mul | Div | Fma | MulAdd)
}

/// The same step as another operation, on that many arguments.
fn as_operation(step: &Step, operation: Operation, args: usize) -> Step {
    Step { operation, args: vec![0; args], ..step.clone() }
}

impl Reading<'_> {
    /// Fails if the whole function's behaviour may be undefined.
    pub fn apply(&mut self, step: &Step, registers: &[Known]) -> Result<Known, Rule> {
        let args: SmallVec<[&Known; 3]> = step.args.iter().map(|&reg| &registers[reg]).collect();
        if let (Operation::Require, Err(rule @ Rule::LlvmPoison)) =
            (step.operation, &args[0].permitted)
        {
            return Err(*rule);
        } else if step.can_be_undefined() {
            let [a, b] = [args[0], args[args.len() - 1]].map(|arg| arg.permitted.clone());
            let a = a?;
            let b = b?;
            let ends = [a.hull().0, a.hull().1].map(|rank| step.from.at_rank(rank));
            let is_undefined = |divisor: i64| {
                b.contains(divisor)
                    && ends
                        .iter()
                        .any(|&end| step.is_undefined([end, step.from.at_rank(divisor), 0]))
            };
            if [0, -1].into_iter().any(is_undefined) {
                return Err(Rule::LlvmPoison);
            }
        }
        let mut known = Known::of(self.permitted(step, &args));
        if let Ok(set) = known.permitted.clone() {
            known.permitted = self
                .relaxed(step, &args, set, &mut known)
                .and_then(|set| admit(step, step.to, set));
        }
        if self.has_nan_bits && matches!(known.permitted, Err(Rule::Untraceable)) {
            known.permitted = Err(Rule::LlvmNanBits);
        }
        Ok(known)
    }

    fn precision(&self, step: &Step) -> Precision {
        let format = step.format();
        let ulps = match step.operation {
            Operation::Transcendental(_) => step.ulps,
            Operation::AmdApproximate(_) if format == Format::F64 => (1 << 29) as f32,
            Operation::AmdApproximate(Instruction::Sin | Instruction::Cos) => 8.0,
            Operation::AmdApproximate(_) => 1.0,
            operation if is_arithmetic(operation) || operation == Operation::Sqrt => step.ulps,
            _ => 0.0,
        };
        Precision {
            roundings: [Rounding::NearestEven; 2],
            ulps,
            may_flush: self.modes(step).1 != Denormals::Ieee,
            quiets: self.environment.is_ieee,
        }
    }

    /// What becomes of a step's subnormal operands, and of its subnormal results.
    fn modes(&self, step: &Step) -> (Denormals, Denormals) {
        let of = |kind: Kind| {
            kind.format().map(|format| self.environment.denormals(format)).unwrap_or_default()
        };
        match step.operation {
            operation if operation.keeps_bits() => (Denormals::Ieee, Denormals::Ieee),
            Operation::AmdApproximate(instruction) if instruction.flushes(step.format()) => {
                (Denormals::PreserveSign, Denormals::PreserveSign)
            }
            // The instruction flushes in every mode, and the fma that may stand for it does not.
            Operation::AmdLegacyFma => (Denormals::Dynamic, Denormals::Dynamic),
            _ => (of(step.from).input, of(step.to).output),
        }
    }

    /// LangRef requires operands to flush, but LLVM's constant folding does so only for these. It also
    /// drops an operation that would only canonicalize, such as `x * 1.0`, and its flush with it.
    fn must_flush(step: &Step, args: &[Set]) -> bool {
        let is_one = |arg: &Set| arg.has_magnitude(step.format().one(), step.format().one());
        match step.operation {
            Operation::Add | Operation::Sub => !args.iter().any(|arg| arg.meets(ZEROS)),
            Operation::Mul => !args.iter().any(is_one),
            Operation::Div => !is_one(&args[1]),
            Operation::Canonicalize | Operation::AmdApproximate(_) => true,
            _ => false,
        }
    }

    fn arguments(&self, step: &Step, args: &[&Known]) -> Result<Sets, Rule> {
        // Poison outweighs whatever else leaves a value open.
        if args.iter().any(|arg| matches!(arg.permitted, Err(Rule::LlvmPoison))) {
            return Err(Rule::LlvmPoison);
        }
        let admitted = args
            .iter()
            .enumerate()
            .map(|(at, arg)| admit(step, step.kind_of(at), arg.permitted.clone()?));
        admitted.collect()
    }

    fn permitted(&mut self, step: &Step, args: &[&Known]) -> Permitted {
        use Operation::*;
        let format = step.format();
        match step.operation {
            Select => return Self::selected(step, args),
            Freeze if matches!(args[0].permitted, Err(Rule::LlvmPoison)) => {
                return Err(Rule::LlvmUndefined);
            }
            _ => {}
        }
        let sets = self.arguments(step, args)?;
        let is_approximated = step.flags.contains(Flags::AFN)
            && matches!(step.operation, Div | Rem | Sqrt | Transcendental(_) | AmdApproximate(_));
        let narrows_twice = step.flags.contains(Flags::AFN)
            && (step.from.bits(), step.to) == (64, Kind::Float(Format::F16));
        let is_rough = is_approximated || narrows_twice || step.operation == Powi;
        let is_unbounded =
            is_rough || (matches!(step.operation, Transcendental(_)) && step.ulps == 0.0);
        match step.operation {
            _ if is_unbounded && self.expects_near => self.approximated(step, sets),
            _ if is_rough => Err(Rule::LlvmApproximate),
            _ if is_unbounded => Err(Rule::LlvmIntrinsic),
            Canonicalize if self.droppable.contains(&step.target) => {
                Ok(self.computed(step, sets.clone())?.union(&sets[0]))
            }
            Copy | Freeze | Require => Ok(sets[0].clone()),
            Exponent if !sets[0].is_finite(format) => Err(Rule::LlvmIntrinsic),
            // Before gfx9 the instructions take no more than 256 turns.
            AmdApproximate(Instruction::Sin | Instruction::Cos)
                if sets[0].has_magnitude(format.nearest(256.0) + 1, format.max_finite()) =>
            {
                Err(Rule::AmdgpuInstruction)
            }
            MulAdd => {
                let product = self.computed(&as_operation(step, Mul, 2), sets[..2].into())?;
                let apart = self
                    .computed(&as_operation(step, Add, 2), [product, sets[2].clone()][..].into())?;
                Ok(self.computed(&as_operation(step, Fma, 3), sets)?.union(&apart))
            }
            _ => {
                let has_free_nan = step.from.format().is_some()
                    && sets[0].has_nan(format)
                    && sets[0].hull().0 != sets[0].hull().1;
                self.has_nan_bits |= step.operation == Reinterpret && has_free_nan;
                self.computed(step, sets)
            }
        }
    }

    /// What a step with no error bound is expected to give. Under `afn` it may flush in any mode.
    fn approximated(&self, step: &Step, mut sets: Sets) -> Permitted {
        let format = step.to.format().unwrap_or(step.format());
        let flushing = match step.flags.contains(Flags::AFN) {
            true => Denormals::Dynamic,
            false => self.modes(step).1,
        };
        for (at, set) in sets.iter_mut().enumerate().filter(|_| step.flags.contains(Flags::AFN)) {
            step.kind_of(at).format().into_iter().for_each(|own| flush(set, own, flushing, false));
        }
        let has_roots = match step.operation {
            Operation::Transcendental(function) => function.has_roots(),
            operation => {
                matches!(operation, Operation::AmdApproximate(Instruction::Sin | Instruction::Cos))
            }
        };
        // Every GPU divides by way of a reciprocal, and no language bounds that where it is subnormal.
        let largest = format.nearest(1.0 / format.to_f64(format.min_normal()));
        if step.operation == Operation::Div
            && sets[1].has_magnitude(largest + 1, format.max_finite())
        {
            return Err(Rule::LlvmApproximate);
        }
        let mut set = self.computed(step, sets)?;
        set.add_approximations(format, has_roots);
        flush(&mut set, format, flushing, false);
        Ok(set)
    }

    fn selected(step: &Step, args: &[&Known]) -> Permitted {
        let test = args[2].permitted.clone()?;
        let mut set = Set::default();
        for (arm, is_taken) in [(args[0], test.contains(1)), (args[1], test.contains(0))] {
            match arm.permitted.clone() {
                // LLVM holds both arms to the flags.
                Ok(own) => {
                    let own = admit(step, step.to, own)?;
                    set = if is_taken { set.union(&own) } else { set };
                }
                Err(rule)
                    if is_taken
                        || (rule != Rule::LlvmPoison
                            && step.flags.intersects(Flags::NNAN | Flags::NINF)) =>
                {
                    return Err(rule);
                }
                Err(_) => {}
            }
        }
        Ok(set)
    }

    /// One operation, with its flushes and the choices that its definition leaves.
    fn computed(&self, step: &Step, mut sets: Sets) -> Permitted {
        let (format, precision, (input, output)) =
            (step.format(), self.precision(step), self.modes(step));
        let must_flush = Self::must_flush(step, &sets);
        for (at, set) in sets.iter_mut().enumerate() {
            step.kind_of(at)
                .format()
                .into_iter()
                .for_each(|format| flush(set, format, input, must_flush));
        }
        let mut set = precision.results(step, &sets)?;
        let under = |operation| precision.results(&as_operation(step, operation, 2), &sets[..2]);
        let zeros = |sets: &[Set]| {
            sets.iter().fold(Set::default(), |all, own| all.union(&own.within(ZEROS)))
        };
        match step.operation {
            // A signalling NaN may count as a quiet one, and either zero may win.
            Operation::Extreme { is_max, nan: MinMaxNan::NumberUnlessSignalling } => {
                set = set.union(&under(Operation::Extreme { is_max, nan: MinMaxNan::Number })?);
                if sets.iter().all(|own| own.meets(ZEROS)) {
                    set = set.union(&zeros(&sets));
                }
            }
            Operation::AmdMedian => {
                // In IEEE mode a signalling NaN wins each comparison.
                if sets.iter().any(|own| own.has_signalling(format)) {
                    set.add_nans(format);
                    set = set.union(&sets[2]);
                }
                if set.meets(ZEROS) {
                    set = set.union(&zeros(&sets));
                }
            }
            // The instructions' results near a root are only as close as their operands are.
            Operation::AmdApproximate(Instruction::Sin | Instruction::Cos) if set.meets(ZEROS) => {
                let least = format.nearest(f64::from(f32::EPSILON)) as i64;
                set.insert((!least, least));
            }
            _ => {}
        }
        if let Some(format) = step.to.format() {
            let is_required =
                matches!(step.operation, Operation::Canonicalize | Operation::AmdApproximate(_));
            flush(&mut set, format, output, is_required);
        }
        Ok(set)
    }

    /// Adds what `arcp`, `contract` and `reassoc` permit, and notes what later steps need for those.
    fn relaxed(&self, step: &Step, args: &[&Known], mut set: Set, known: &mut Known) -> Permitted {
        let (Some(format), Some(_)) = (step.to.format(), step.from.format()) else {
            return Ok(set);
        };
        if step.operation == Operation::Select {
            let test = args[2].permitted.as_ref().map_or((0, 1), Set::hull);
            let is_computed = args[..2].iter().any(|arm| arm.expansion.is_some());
            known.expansion = if test.0 == test.1 {
                args[usize::from(test.0 == 0)].expansion
            } else {
                is_computed.then_some(None)
            };
            return Ok(set);
        }
        let sets = self.arguments(step, args)?;
        if step.operation == Operation::Div && step.flags.contains(Flags::ARCP) {
            let one = Set::point(format.rank(format.one()));
            let reciprocal = self.computed(
                &Step { ulps: step.ulps.max(1.0), ..step.clone() },
                [one, sets[1].clone()][..].into(),
            )?;
            // The division that gives it keeps the flags, so an infinite one may be poison.
            let reciprocal = admit(step, step.to, reciprocal)?;
            set = set.union(&self.computed(
                &as_operation(step, Operation::Mul, 2),
                [sets[0].clone(), reciprocal][..].into(),
            )?);
        }
        known.unrounded = self.unrounded(step, args, &sets, &set);
        if let Some(unrounded) = known.unrounded.clone()
            && args.iter().any(|arg| arg.unrounded.is_some())
            && step.flags.contains(Flags::CONTRACT)
        {
            let mut fused = converted(&unrounded?, Format::F64, format);
            // What f64 rounded outward to its least value may round to a zero of that sign.
            for (least, zero) in [(-2, -1), (1, 0)] {
                if format == Format::F64 && fused.contains(least) {
                    fused.insert((zero, zero));
                }
            }
            flush(&mut fused, format, self.modes(step).1, false);
            set = set.union(&fused);
        }
        if self.reassociates {
            known.expansion = self.expansion(step, args, &sets);
            let is_two_steps = matches!(step.operation, Operation::Fma | Operation::MulAdd);
            let is_compound = step.flags.contains(Flags::REASSOC)
                && (is_two_steps || args.iter().any(|arg| arg.expansion.is_some()));
            if is_compound && !step.operation.keeps_bits() {
                let span =
                    if is_arithmetic(step.operation) { known.expansion.flatten() } else { None };
                set.insert(
                    span.and_then(|whole| whole.span(format, self.loss(format)))
                        .ok_or(Rule::LlvmFlags)?,
                );
                set.ignore_zero_sign();
                flush(&mut set, format, self.modes(step).1, false);
            }
        }
        Ok(set)
    }

    /// The step in f64, rounded outward, on arguments that may not have been rounded either.
    fn unrounded(
        &self,
        step: &Step,
        args: &[&Known],
        sets: &[Set],
        result: &Set,
    ) -> Option<Permitted> {
        use Operation::*;
        let is_widening = matches!(step.operation, Convert(_)) && step.from.bits() < step.to.bits();
        // A compiler may drop such a step as `x * 1.0` or `min(x, x)`, and then fuse across it.
        let is_kept = |(arg, set): (&&Known, &Set)| {
            let (low, high) = set.hull();
            arg.unrounded.is_some() && [(low, high), (!high, !low)].contains(&result.hull())
        };
        let may_vanish = matches!(step.operation, Add | Sub | Mul | Div | Extreme { .. })
            && args.iter().zip(sets).any(is_kept);
        let passes_on = may_vanish
            || (is_widening || matches!(step.operation, Neg | Abs)) && args[0].unrounded.is_some();
        let contracts = step.flags.contains(Flags::CONTRACT)
            && (is_arithmetic(step.operation) || matches!(step.operation, Sqrt | Convert(_)));
        if !passes_on && !contracts {
            return None;
        }
        let format = step.format();
        let double = Kind::Float(Format::F64);
        let operation = match step.operation {
            Convert(_) => Copy,
            MulAdd => Fma,
            other => other,
        };
        let compute = || {
            let mut wide = Sets::new();
            for (arg, set) in args.iter().zip(sets) {
                let mut set = set.clone();
                flush(&mut set, format, self.modes(step).0, false);
                let own = converted(&set, format, Format::F64);
                wide.push(
                    arg.unrounded.clone().map_or(Ok(own.clone()), |unrounded| {
                        Ok::<_, Rule>(own.union(&unrounded?))
                    })?,
                );
            }
            let precision = Precision {
                roundings: [Rounding::Down, Rounding::Up],
                ulps: 0.0,
                may_flush: false,
                quiets: false,
            };
            let set = precision
                .results(&Step { operation, from: double, to: double, ..step.clone() }, &wide)?;
            // f64 has nothing wider in which to keep what overflows.
            let overflows = set.has_magnitude(Format::F64.max_finite(), Format::F64.max_finite())
                && !set.is_finite(Format::F64);
            if overflows { Err(Rule::LlvmFlags) } else { Ok(set) }
        };
        Some(compute())
    }

    fn loss(&self, format: Format) -> Loss {
        let mode = self.environment.denormals(format);
        let keeps = [mode.input, mode.output] == [Denormals::Ieee; 2];
        Loss {
            relative: 0.5f64.powi(format.fraction_bits() as i32),
            underflow: format.to_f64(if keeps { 1 } else { format.min_normal() }),
        }
    }

    fn expansion(&self, step: &Step, args: &[&Known], sets: &[Set]) -> Option<Option<Expansion>> {
        use Operation::*;
        let format = step.format();
        let of = |at: usize| {
            let mut set = sets[at].clone();
            flush(&mut set, format, self.modes(step).0, false);
            args[at].expansion.unwrap_or_else(|| Expansion::factor(&set, format))
        };
        let whole = || match step.operation {
            Add => Some(of(0)?.plus(of(1)?)),
            Sub => Some(of(0)?.plus(of(1)?.negated())),
            Mul => Some(of(0)?.times(of(1)?)),
            Div => Some(of(0)?.times(of(1)?.reciprocal(format, self.loss(format))?)),
            Fma | MulAdd => Some(of(0)?.times(of(1)?).plus(of(2)?)),
            // Such as `exp(a) * exp(b)`, which has other forms that are no sums or products.
            _ => None,
        };
        match step.operation {
            Copy | Freeze | Exclude(_) => args[0].expansion,
            Convert(_) if step.from.bits() < step.to.bits() => args[0].expansion,
            Convert(_) => None,
            Neg => args[0].expansion.map(|own| own.map(Expansion::negated)),
            Abs => args[0].expansion.map(|own| own.map(Expansion::absolute)),
            operation
                if is_arithmetic(operation)
                    || matches!(operation, Sqrt | Ldexp | Transcendental(_)) =>
            {
                Some(whole())
            }
            _ => None,
        }
    }
}
