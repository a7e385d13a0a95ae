//! Finds what is wrong with one case, and the step that is to blame.
//!
//! Rounding alone is never a hazard, nor is an error that rounding the operands would cause as well.

use super::domain::{complaint, overflows_tanh};
use super::luck::values_on;
use super::path::CasePath;
use crate::eval::real_values;
use crate::float::Format;
use crate::ir::{FloatException, Function, Guarantees, Op, Opcode, ValueId, Values};
use crate::judge::Prospect;
use crate::report::HazardKind;
use std::cell::OnceCell;

/// An error counts if it is so many times what the last bit of the operands is worth.
const BEYOND_OPERANDS: f64 = 32.0;
/// An error never counts if it is below this share of the operands, or of 1 if they are larger.
const NEGLIGIBLE: f64 = 1e-5;
/// Permitted results are far apart if they span this share of the result, and of 1.
const WIDE: f64 = 0.1;
/// So many made-up ones must bear that out.
const DEVICES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ailment {
    /// With the step whose infinity leads to it, if there is one.
    Nan(Option<(FloatException, ValueId)>),
    DroppedNan,
    NanTest,
    Overflow,
    Pole,
    LostDigits,
    Underflow,
    /// With the operands for which nothing is promised, and whether only a permitted error leads to them.
    Domain(&'static str, bool),
    Tanh,
    /// The true result is too large for its type.
    TooLarge,
    Unwritten,
    Poison,
    Spread([f64; 2]),
    /// With what a device gives that flushes.
    Flush(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Symptom {
    pub cause: Ailment,
    pub step: ValueId,
    /// The place of the result that shows it.
    pub lane: usize,
    /// From 0 to 1.
    pub harm: f64,
}

impl Ailment {
    /// Tells apart the hazards of one kind that a step can have.
    pub fn variety(self) -> (std::mem::Discriminant<Self>, &'static str) {
        (std::mem::discriminant(&self), if let Self::Domain(words, _) = self { words } else { "" })
    }

    pub fn kind(self) -> HazardKind {
        match self {
            Self::Nan(_) => HazardKind::Nan,
            Self::Overflow => HazardKind::Overflow,
            Self::LostDigits | Self::Underflow => HazardKind::Cancellation,
            Self::Flush(_) => HazardKind::Subnormal,
            _ => HazardKind::Unbounded,
        }
    }
}

pub struct Diagnosis<'a> {
    path: &'a CasePath,
    pub function: &'a Function,
    case: &'a [u64],
    pub bits: Vec<u64>,
    pub real: Vec<f64>,
    is_live: Values<bool>,
    /// Whether the user has said that such operands occur.
    has_ranges: bool,
    /// The worth of the last bit of a number near 1.
    epsilon: f64,
    /// The largest magnitude of an operand, up to 1.
    scale: f64,
    /// For each result, how far it moves if the operands move by their last bit.
    noise: OnceCell<Vec<f64>>,
}

impl<'a> Diagnosis<'a> {
    /// `None` if the bits of an integer operand are those of a NaN or an infinity.
    pub fn new(path: &'a CasePath, case: &'a [u64], has_ranges: bool) -> Option<Self> {
        let function = &*path.evaluator.function;
        let bits = path.evaluator.values(case).into_vec();
        let is_live = function.bearing_on(&function.results, &bits);
        let mut scale = 0.0f64;
        for (id, step) in function.iter().filter(|&(id, _)| is_live[id]) {
            match (step.opcode, step.to().format()) {
                (Opcode::Input(at), Some(format)) => {
                    scale = scale.max(format.to_f64(case[at]).abs())
                }
                (Opcode::Apply(Op::Reinterpret), Some(format))
                    if step.from.format().is_none() && !format.is_finite(bits[id.index()]) =>
                {
                    let is_source = function.sources_of([id], |_, _| true);
                    function
                        .iter()
                        .all(|(id, step)| {
                            !is_source[id] || !matches!(step.opcode, Opcode::Input(_))
                        })
                        .then_some(())?
                }
                _ => {}
            }
        }
        let epsilon = 0.5f64.powi(path.narrowest.fraction_bits() as i32);
        let real = real_values(function, case, |_| 1.0);
        Some(Self {
            path,
            function,
            case,
            bits,
            real,
            is_live,
            has_ranges,
            epsilon,
            scale: scale.min(1.0),
            noise: OnceCell::new(),
        })
    }

    /// Zero for an integer.
    pub fn number(&self, id: ValueId) -> f64 {
        self.function[id].to().format().map_or(0.0, |format| format.to_f64(self.bits[id.index()]))
    }

    /// Each float result, with its place.
    fn lanes(&self) -> impl Iterator<Item = (usize, ValueId, Format)> {
        let all = self.function.results.iter().enumerate();
        all.filter_map(|(lane, &id)| Some((lane, id, self.function[id].to().format()?)))
    }

    fn live(&self) -> impl Iterator<Item = ValueId> {
        self.is_live.indices().filter(|&id| self.is_live[id])
    }

    fn noise(&self, lane: usize) -> f64 {
        let all = self.noise.get_or_init(|| {
            let mut noise = vec![0.0f64; self.function.results.len()];
            for pattern in 0..6u64 {
                let is_up = |at: usize| {
                    xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes()[..4], pattern / 2) & 1
                        == pattern & 1
                };
                let moved = real_values(self.function, self.case, |at| {
                    1.0 + if is_up(at) { self.epsilon } else { -self.epsilon }
                });
                for (noise, id) in noise.iter_mut().zip(&self.function.results) {
                    *noise = noise.max((moved[id.index()] - self.real[id.index()]).abs());
                }
            }
            noise
        });
        all[lane]
    }

    /// Whether one number would not do for another. An error that is tiny beside the operands never counts.
    fn is_far(&self, got: f64, right: f64, format: Format) -> bool {
        let least = (4.0 * format.to_f64(format.min_normal()))
            .max(NEGLIGIBLE.max(4.0 * self.epsilon) * self.scale);
        got.is_nan()
            || (got - right).abs() > least.max(right.abs() * 0.01f64.max(64.0 * self.epsilon))
    }

    /// Whether real arithmetic gives a result that its format can hold.
    fn is_in_range(&self, id: ValueId, format: Format) -> bool {
        format.is_finite(format.nearest(self.real[id.index()] * (1.0 + 16.0 * self.epsilon)))
    }

    /// The largest error of a result that is a number, in ULP, with its place.
    pub fn worst_error(&self) -> Option<(u64, usize)> {
        let has_bound = |&(_, id, format): &(usize, ValueId, Format)| {
            format != Format::F64 && self.is_in_range(id, format) && self.number(id).is_finite()
        };
        let error = |(lane, id, format): (usize, ValueId, Format)| {
            (
                format.ulp_distance(self.bits[id.index()], format.nearest(self.real[id.index()])),
                lane,
            )
        };
        self.lanes().filter(has_bound).map(error).max()
    }

    /// The step on the way to a result whose relative error is the most times its arguments'.
    fn magnifier(&self, result: ValueId, error: impl Fn(ValueId) -> f64) -> ValueId {
        let is_source = self.function.bearing_on(&[result], &self.bits);
        let error =
            |id: ValueId| self.function[id].to().format().map_or(0.0, |_| error(id).min(1.0));
        let growth = |&id: &ValueId| {
            error(id)
                / self.function[id].args.iter().map(|&arg| error(arg)).fold(self.epsilon, f64::max)
        };
        let steps =
            is_source.indices().filter(|&id| is_source[id] && self.function[id].op().is_some());
        steps.max_by(|a, b| growth(a).total_cmp(&growth(b))).unwrap_or(result)
    }

    /// What is wrong with a result of the reference.
    fn of_result(&self, (lane, id, format): (usize, ValueId, Format)) -> Option<Symptom> {
        let (got, right) = (self.number(id), self.real[id.index()]);
        let is_wrong = self.is_in_range(id, format) && self.is_far(got, right, format);
        if got.is_finite() && !is_wrong {
            return None;
        }
        let raised = self
            .function
            .first_exceptions(&self.function.bearing_on(&[id], &self.bits), &self.bits);
        let first = |wanted| {
            raised.iter().find(|(exception, _)| *exception == wanted).map(|&(_, step)| step)
        };
        let found = |cause, step, harm| Some(Symptom { cause, step, lane, harm });
        match (
            first(FloatException::Nan),
            first(FloatException::Overflow),
            first(FloatException::DivisionByZero),
        ) {
            (Some(step), ..)
                if self.function[step].op() == Some(Op::Pow) && self.path.flushing.is_some() =>
            {
                found(Ailment::Domain("a negative base", false), step, 1.0)
            }
            (Some(step), ..) if got.is_nan() => found(
                Ailment::Nan(raised.first().copied().filter(|first| first.1 != step)),
                step,
                1.0,
            ),
            (_, Some(step), _) if is_wrong => found(Ailment::Overflow, step, 1.0),
            (_, Some(step), _)
                if got.is_infinite()
                    && (self.has_ranges || self.function[step].is_conversion()) =>
            {
                found(Ailment::TooLarge, step, 0.2)
            }
            (_, _, Some(step)) if !is_wrong => found(Ailment::Pole, step, 0.5),
            _ if is_wrong && (got - right).abs() > BEYOND_OPERANDS * self.noise(lane) => {
                let error = |id: ValueId| {
                    (self.number(id) - self.real[id.index()]).abs()
                        / self.real[id.index()].abs().max(f64::MIN_POSITIVE)
                };
                let step = self.magnifier(id, error);
                let least = self.function[step]
                    .to()
                    .format()
                    .map_or(0.0, |format| format.to_f64(format.min_normal()));
                let is_tiny = (f64::MIN_POSITIVE..least).contains(&self.real[step.index()].abs());
                found(
                    if is_tiny { Ailment::Underflow } else { Ailment::LostDigits },
                    step,
                    0.5 * error(id).min(1.0),
                )
            }
            _ => None,
        }
    }

    /// The first result on which a step bears.
    fn lane_of(&self, step: ValueId) -> usize {
        let results = &self.function.results;
        let count = (1..results.len()).collect::<Vec<_>>();
        count.partition_point(|&count| {
            !self.function.bearing_on(&results[..count], &self.bits)[step]
        })
    }

    /// What a result hangs on, though it may look right.
    fn of_steps(&self) -> Option<(Ailment, ValueId)> {
        let is_stated = self.path.flushing.is_none();
        self.live().find_map(|id| {
            let step = &self.function[id];
            let honours_nans = is_stated || step.guarantees.contains(Guarantees::NANS);
            let args = step.gather(|arg| self.bits[arg.index()]);
            let cause = match step.op()? {
                _ if step.has_float()
                    && (step.is_poison(args)
                        || step.rules_out(step.to(), self.bits[id.index()])) =>
                {
                    Ailment::Poison
                }
                _ if !step.is_choice()
                    && step.args.iter().any(|&arg| self.function[arg].opcode == Opcode::Undef) =>
                {
                    Ailment::Unwritten
                }
                _ if honours_nans => return None,
                Op::IsNan | Op::IsInf => Ailment::NanTest,
                op if op.is_comparison() && step.has_float() && step.args[0] == step.args[1] => {
                    Ailment::NanTest
                }
                Op::Tanh if overflows_tanh(step.format(), self.number(step.args[0])) => {
                    Ailment::Tanh
                }
                _ if self.function.exception(id, &self.bits) == Some(FloatException::Nan) => {
                    Ailment::DroppedNan
                }
                _ => return None,
            };
            Some((cause, id))
        })
    }

    fn of_flushing(&self) -> Option<Symptom> {
        let is_subnormal = |id: ValueId| {
            self.function[id]
                .to()
                .format()
                .is_some_and(|format| format.is_subnormal(self.bits[id.index()]))
        };
        self.live().find(|&id| is_subnormal(id))?;
        let flushed = self.path.flushing.as_ref()?.values(self.case);
        let (lane, result, _) = self.lanes().find(|&(_, id, format)| {
            self.number(id).is_finite()
                && self.is_far(format.to_f64(flushed[id.index()]), self.number(id), format)
        })?;
        let is_source = self.function.bearing_on(&[result], &self.bits);
        let is_touched = |&id: &ValueId| {
            let step = &self.function[id];
            is_source[id]
                && step.op().is_some()
                && (is_subnormal(id) || step.args.iter().any(|&arg| is_subnormal(arg)))
        };
        let step = self
            .live()
            .filter(is_touched)
            .find(|id| flushed[id.index()] != self.bits[id.index()])?;
        let is_kept =
            self.function[step].guarantees.intersects(Guarantees::PRESERVE | Guarantees::FLUSH);
        (!is_kept).then_some(Symptom {
            cause: Ailment::Flush(flushed[result.index()]),
            step,
            lane,
            harm: 0.3,
        })
    }

    /// Whether some comparison looks at a value, which may then be guarded.
    fn is_tested(&self, value: ValueId) -> bool {
        let is_it = |&arg: &ValueId| {
            arg == value
                || (self.function[arg].op() == Some(Op::Abs) && self.function[arg].args[0] == value)
        };
        self.function.applied().any(|(op, step)| op.is_comparison() && step.args.iter().any(is_it))
    }

    fn of_domain(&self, id: ValueId, prospects: &[Prospect]) -> Option<Ailment> {
        let step = &self.function[id];
        let args = [*step.args.first()?, *step.args.last()?];
        let of = |ranges| complaint(step.op()?, step.format(), ranges);
        if args.iter().any(|&arg| !self.number(arg).is_finite()) {
            return None;
        } else if let Some(words) = of(args.map(|arg| [self.number(arg); 2])) {
            return Some(Ailment::Domain(words, false));
        }
        let words = of(args.map(|arg| prospects[arg.index()].range))?;
        (!args.iter().any(|&arg| self.is_tested(arg))).then_some(Ailment::Domain(words, true))
    }

    fn of_permitted(&self) -> Option<Symptom> {
        let prospects = self.path.outlook()?.prospects(self.case, &self.bits);
        let mut open = self.live().filter(|id| prospects[id.index()].is_open);
        if let Some((cause, step)) = open.find_map(|id| Some((self.of_domain(id, &prospects)?, id)))
        {
            // What only a permitted error leads to is the least likely to be met.
            let harm = if matches!(cause, Ailment::Domain(_, true)) { 0.1 } else { 0.5 };
            return Some(Symptom { cause, step, lane: self.lane_of(step), harm });
        }
        // What is permitted after an overflow is not known.
        self.live().all(|id| self.number(id).is_finite()).then_some(())?;
        let is_wide = |lane: usize, id: ValueId, [low, high]: [f64; 2]| {
            high - low > WIDE.max(256.0 * self.epsilon) * self.number(id).abs().max(1.0)
                && high - low > BEYOND_OPERANDS * self.noise(lane)
        };
        self.lanes().find(|&(lane, id, _)| is_wide(lane, id, prospects[id.index()].range))?;
        let devices: Vec<_> =
            (0..DEVICES).map(|device| values_on(device, self.function, self.case)).collect();
        let range = |id: ValueId| {
            let numbers = devices.iter().filter_map(|values| {
                Some(self.function[id].to().format()?.to_f64(values[id.index()]))
            });
            numbers
                .filter(|number| number.is_finite())
                .fold([self.number(id); 2], |[low, high], number| {
                    [low.min(number), high.max(number)]
                })
        };
        let (lane, id, _) = self.lanes().find(|&(lane, id, _)| is_wide(lane, id, range(id)))?;
        let step = self.magnifier(id, |id| {
            (range(id)[1] - range(id)[0]) / self.number(id).abs().max(f64::MIN_POSITIVE)
        });
        Some(Symptom { cause: Ailment::Spread(range(id)), step, lane, harm: 0.1 })
    }

    /// The gravest, since one fault often has several.
    pub fn symptom(&self) -> Option<Symptom> {
        let of_steps = || {
            self.of_steps().map(|(cause, step)| Symptom {
                cause,
                step,
                lane: self.lane_of(step),
                harm: if cause == Ailment::NanTest { 0.05 } else { 0.5 },
            })
        };
        let is_finite = || self.lanes().all(|(_, id, _)| self.number(id).is_finite());
        let of_results = self.lanes().find_map(|lane| self.of_result(lane));
        of_results.or_else(|| {
            is_finite().then(|| {
                of_steps().or_else(|| self.of_flushing()).or_else(|| self.of_permitted())
            })?
        })
    }
}
